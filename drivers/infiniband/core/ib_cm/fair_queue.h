/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_CM_FAIR_QUEUE_H
#define IB_CM_FAIR_QUEUE_H

#include <linux/list.h>
#include <linux/rbtree.h>

/**
 * struct ibcm_fair_queue - entries by user and service, served in turn at both levels
 * @round_robin: the users, or one user's services, in the order in which they are served
 * @by_key: the same, for lookup
 *
 * An entry is a list_head, and leaves by list_del_init(). The queue's owner locks it,
 * and may free it only after ibcm_fair_queue_next() has returned NULL.
 */
struct ibcm_fair_queue {
	struct list_head round_robin;
	struct rb_root by_key;
};

void ibcm_fair_queue_init(struct ibcm_fair_queue *queue);
bool ibcm_fair_queue_has_user(struct ibcm_fair_queue *queue, u32 user);

/* Never sleeps. False if memory is short. */
bool ibcm_fair_queue_add(struct ibcm_fair_queue *queue, u32 user, u64 service,
			 struct list_head *entry);

/* The oldest entry of the service whose turn it is, which ends that turn. It stays queued. */
struct list_head *ibcm_fair_queue_next(struct ibcm_fair_queue *queue);

/* False for as long as ibcm_fair_queue_next() has entries to give or memory to free. */
static inline bool ibcm_fair_queue_is_idle(const struct ibcm_fair_queue *queue)
{
	return list_empty(&queue->round_robin);
}

#endif /* IB_CM_FAIR_QUEUE_H */
