/* SPDX-License-Identifier: GPL-2.0 */
/* Listeners, and the queues in which their requests wait. The callers hold no lock. */
#ifndef IB_CM_LISTEN_H
#define IB_CM_LISTEN_H

#include <cm_common/reason.h>
#include <rdma/ib_verbs.h>

struct ibcm_id;
struct ibcm_rx;

/**
 * struct ibcm_listen - the fields of an id that listens
 * @node: in the table of listeners
 * @queues: its listen queues; under the id's lock
 * @owners: how many consumers share it through ib_cm_insert_listen()
 * @for_others: it also takes requests whose path ends at another device
 *
 * ibcm_listeners_lock guards @node and @owners. @for_others is set once, without a lock.
 */
struct ibcm_listen {
	struct hlist_node node;
	struct hlist_head queues;
	unsigned int owners;
	bool for_others;
};

/**
 * struct ibcm_listen_queue - the fields of an id that queues requests for a listener
 * @node: in the listener's list of queues
 * @listener: the listener, which outlives its queues
 * @key: the local address that this queue serves; see ibcm_listen_queue_key()
 * @backlog: how many requests are waiting or being delivered; under this id's lock
 *
 * The first three fields are set once, under the listener's lock.
 */
struct ibcm_listen_queue {
	struct hlist_node node;
	struct ibcm_id *listener;
	u32 key;
	u32 backlog;
};

struct ibcm_id *ibcm_listener_find(struct ib_device *ibdev, u64 service_id);
bool ibcm_listener_drop_owner(struct ibcm_id *id);
enum cm_reason ibcm_listen_queue_add(struct ibcm_id *listener, struct ibcm_rx *rx);
void ibcm_listen_queues_destroy(struct ibcm_id *listener);

#endif /* IB_CM_LISTEN_H */
