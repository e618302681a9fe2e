/* SPDX-License-Identifier: GPL-2.0 */
/* A two-level round-robin queue, for the messages that wait for a peer's window. */
#ifndef IB_CM_FAIR_QUEUE_H
#define IB_CM_FAIR_QUEUE_H

#include <linux/list.h>
#include <linux/rbtree.h>

/**
 * struct ibcm_fair_queue - entries grouped by user, and within a user by service
 * @round_robin: the users, or one user's services, in the order in which they are
 *	served
 * @by_key: the same users or services, for lookup
 *
 * An entry is a list_head, and is removed with list_del_init(). The queue's owner provides
 * the locking, and may free the queue only after ibcm_fair_queue_next() has returned NULL.
 */
struct ibcm_fair_queue {
	struct list_head round_robin;
	struct rb_root by_key;
};

void ibcm_fair_queue_init(struct ibcm_fair_queue *queue);
bool ibcm_fair_queue_has_user(struct ibcm_fair_queue *queue, u32 user);

/* Do all entries belong to one user and one service? */
bool ibcm_fair_queue_has_one_flow(const struct ibcm_fair_queue *queue);

/* Never sleeps. Returns false if an allocation fails. */
bool ibcm_fair_queue_add(struct ibcm_fair_queue *queue, u32 user, u64 service,
			 struct list_head *entry);

/*
 * Returns the oldest entry of the service whose turn it is, and moves on to the next turn.
 * The entry stays in the queue.
 */
struct list_head *ibcm_fair_queue_next(struct ibcm_fair_queue *queue);

/* Returns false while ibcm_fair_queue_next() has entries to return or memory to free. */
static inline bool ibcm_fair_queue_is_idle(const struct ibcm_fair_queue *queue)
{
	return list_empty(&queue->round_robin);
}

#endif /* IB_CM_FAIR_QUEUE_H */
