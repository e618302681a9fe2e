/* SPDX-License-Identifier: GPL-2.0 */
/* The send window, which limits how many messages to one peer await a response. */
#ifndef IB_CM_WINDOW_H
#define IB_CM_WINDOW_H

#include <linux/atomic.h>
#include <linux/list.h>
#include <linux/workqueue.h>

#include "codec.h"

struct ibcm_id;
struct ibcm_peer_key;

enum ibcm_slot_state {
	IBCM_SLOT_NONE,
	IBCM_SLOT_QUEUED,	/* waits for a slot; the queue holds a reference to the id */
	IBCM_SLOT_IN_FLIGHT,	/* has a slot */
};

/**
 * struct ibcm_window_slot - the place of an id's pending message in the window
 * @node: in the peer's queue or in its in_flight list
 * @seq: the message's position in the order of sending to this peer
 * @qpn: the id's local QP number
 * @kind: the message's enum ibcm_kind
 * @state: an enum ibcm_slot_state
 * @blocks_req: this is a DREQ, and a REQ that reuses its QP number waits for it
 *
 * The peer's lock guards every field.
 */
struct ibcm_window_slot {
	struct list_head node;
	u32 seq;
	u32 qpn;
	u8 kind;
	u8 state;
	bool blocks_req;	/* a REQ waits for this DREQ's QP number */
};

/**
 * struct ibcm_port_window - the requests that a port has in flight to all of its peers
 * @slots_used: the sum over its peers that are not silent
 * @busy_peers: how many of them have a request in flight
 * @answered_at: when a request was last answered, in jiffies
 * @delay: the smoothed time that answers take, in eighths of a jiffy
 *
 * No lock guards them. The last two are estimates, and an update may be lost.
 */
struct ibcm_port_window {
	atomic_t slots_used;
	atomic_t busy_peers;
	unsigned long answered_at;
	unsigned long delay;
};

/* Takes the peer's lock. */
void ibcm_window_set_credit(const struct ibcm_peer_key *key, u32 credit);

/* The functions of the peer's work items. */
void ibcm_window_admit_work(struct work_struct *work);
void ibcm_window_free_withdrawn_work(struct work_struct *work);

/* These need the id's lock. */
bool ibcm_window_enter(struct ibcm_id *id, enum ibcm_kind kind);
void ibcm_window_leave(struct ibcm_id *id, bool answered);
void ibcm_window_acknowledge(struct ibcm_id *id);
void ibcm_window_time_out(struct ibcm_id *id);
void ibcm_window_withdraw(struct ibcm_id *id, unsigned long slot_time);
bool ibcm_window_peer_is_progressing(struct ibcm_id *id, unsigned long *answered_at,
				     unsigned long *slot_freed);
unsigned long ibcm_window_queueing_delay(struct ibcm_id *id, unsigned long slot_time);
bool ibcm_window_allows_forced_copy(struct ibcm_id *id, unsigned long period);

#endif /* IB_CM_WINDOW_H */
