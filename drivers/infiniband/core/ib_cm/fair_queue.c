// SPDX-License-Identifier: GPL-2.0
/*
 * The queue in front of a peer's window. Users are served round robin, and so are the
 * services of each user. A backlog for one service therefore delays no other service, and
 * one user's backlog delays no other user, however many services it is spread over.
 */
#include <linux/slab.h>

#include "fair_queue.h"

/**
 * struct ibcm_flow - one user, or one service of a user; under the lock of the whole queue
 * @by_key: in the parent's tree
 * @node: in the parent's round-robin list
 * @key: the uid or the service id
 * @queue: a user's services. A service keeps its entries on this queue's round_robin
 *	list.
 */
struct ibcm_flow {
	struct rb_node by_key;
	struct list_head node;
	u64 key;
	struct ibcm_fair_queue queue;
};

void ibcm_fair_queue_init(struct ibcm_fair_queue *queue)
{
	INIT_LIST_HEAD(&queue->round_robin);
	queue->by_key = RB_ROOT;
}

static int ibcm_flow_compare(const void *key, const struct rb_node *node)
{
	u64 wanted = *(const u64 *)key, found = rb_entry(node, struct ibcm_flow, by_key)->key;

	return (wanted > found) - (wanted < found);
}

static bool ibcm_flow_less(struct rb_node *node, const struct rb_node *other)
{
	return ibcm_flow_compare(&rb_entry(node, struct ibcm_flow, by_key)->key, other) < 0;
}

static struct ibcm_flow *ibcm_flow_find(struct ibcm_fair_queue *parent, u64 key)
{
	return rb_entry_safe(rb_find(&key, &parent->by_key, ibcm_flow_compare), struct ibcm_flow,
			     by_key);
}

static struct ibcm_flow *ibcm_flow_get(struct ibcm_fair_queue *parent, u64 key)
{
	struct ibcm_flow *flow = ibcm_flow_find(parent, key);

	if (flow)
		return flow;
	flow = kmalloc(sizeof(*flow), GFP_ATOMIC | __GFP_NOWARN);
	if (!flow)
		return NULL;
	flow->key = key;
	ibcm_fair_queue_init(&flow->queue);
	rb_add(&flow->by_key, &parent->by_key, ibcm_flow_less);
	list_add_tail(&flow->node, &parent->round_robin);
	return flow;
}

/*
 * Returns the next flow that is not empty and moves it to the tail. Frees the empty flows
 * before it.
 */
static struct ibcm_flow *ibcm_flow_next(struct ibcm_fair_queue *parent)
{
	struct ibcm_flow *flow, *next;

	list_for_each_entry_safe(flow, next, &parent->round_robin, node) {
		if (!ibcm_fair_queue_is_idle(&flow->queue)) {
			list_move_tail(&flow->node, &parent->round_robin);
			return flow;
		}
		rb_erase(&flow->by_key, &parent->by_key);
		list_del(&flow->node);
		kfree(flow);
	}
	return NULL;
}

bool ibcm_fair_queue_has_user(struct ibcm_fair_queue *queue, u32 user)
{
	return ibcm_flow_find(queue, user);
}

bool ibcm_fair_queue_has_one_flow(const struct ibcm_fair_queue *queue)
{
	const struct ibcm_flow *user =
		list_first_entry(&queue->round_robin, struct ibcm_flow, node);

	return list_is_singular(&queue->round_robin) && list_is_singular(&user->queue.round_robin);
}

bool ibcm_fair_queue_add(struct ibcm_fair_queue *queue, u32 user, u64 service,
			 struct list_head *entry)
{
	struct ibcm_flow *flow = ibcm_flow_get(queue, user);

	if (flow)
		flow = ibcm_flow_get(&flow->queue, service);
	if (flow)
		list_add_tail(entry, &flow->queue.round_robin);
	return flow;
}

struct list_head *ibcm_fair_queue_next(struct ibcm_fair_queue *queue)
{
	struct ibcm_flow *user, *service;

	while ((user = ibcm_flow_next(queue))) {
		service = ibcm_flow_next(&user->queue);
		if (service)
			return service->queue.round_robin.next;
	}
	return NULL;
}
