/* SPDX-License-Identifier: GPL-2.0 */
/* Pacing a port's path queries by the responses of the subnet administrator (SA). */
#ifndef RDMA_CM_SA_PACER_H
#define RDMA_CM_SA_PACER_H

#include <linux/rbtree.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>

/**
 * struct rcm_paced_query - a query that may have to wait before it is sent
 * @node: in its pacer's @held, or cleared; under the pacer's lock
 * @due: constant: by then it is sent, with or without credit. In jiffies.
 */
struct rcm_paced_query {
	struct rb_node node;
	unsigned long due;
};

/**
 * struct rcm_sa_pacer - one port's credit for path queries
 * @send: constant: sends a query that has been held. It may sleep.
 * @work: calls @send
 * @lock: guards the rest; nests inside the lock of a struct rcm_sa_path
 * @credit: how many queries may be sent now
 * @refill_at: when the credit is renewed if the SA has not responded, in jiffies
 * @held: the queries that wait, by their due time
 */
struct rcm_sa_pacer {
	void (*send)(struct rcm_paced_query *query);
	struct delayed_work work;
	spinlock_t lock;	/* see above */
	unsigned int credit;
	unsigned long refill_at;
	struct rb_root_cached held;
};

void rcm_sa_pacer_init(struct rcm_sa_pacer *pacer, void (*send)(struct rcm_paced_query *query));
void rcm_sa_pacer_exit(struct rcm_sa_pacer *pacer);
bool rcm_sa_pacer_admit(struct rcm_sa_pacer *pacer, struct rcm_paced_query *query,
			unsigned long timeout_ms);
bool rcm_sa_pacer_cancel(struct rcm_sa_pacer *pacer, struct rcm_paced_query *query);
void rcm_sa_pacer_query_ended(struct rcm_sa_pacer *pacer);
void rcm_sa_pacer_query_abandoned(struct rcm_sa_pacer *pacer);

#endif /* RDMA_CM_SA_PACER_H */
