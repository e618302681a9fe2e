/* SPDX-License-Identifier: GPL-2.0 */
/* Retransmission of the message that an id awaits a response to. */
#ifndef IB_CM_RETRANSMIT_H
#define IB_CM_RETRANSMIT_H

#include <rdma/ib_verbs.h>

#include "backoff.h"
#include "window.h"

/**
 * struct ibcm_retransmit - the retransmission state of an id's pending message
 * @slot: the message's place in the peer's window; under the peer's lock
 * @first_sent: when it was first sent, in jiffies
 * @deadline: when the next standard retransmission is due, or the id gives up
 * @extra_deadline: when the next early copy is due, or a failed send is tried again
 * @backoff: how many retransmissions and early copies have been sent, and are left
 * @interval_ms: the declared time between retransmissions, for this message and later
 *	ones
 * @max_retries: the declared number of retransmissions, for this message and later
 *	ones
 * @response_timeout: the CM response timeout that our REQ granted the peer, as an
 *	exponent
 * @queued: the message waits in the window's queue and has not been sent. The window
 *	also reads this under the peer's lock alone.
 * @was_posted: the device has accepted at least one send of the message
 * @mra_received: the peer has sent an MRA for the message
 * @send_status: IB_WC_SUCCESS, or the reason why the message cannot be sent
 *
 * The id's lock guards every field but @slot.
 */
struct ibcm_retransmit {
	struct ibcm_window_slot slot;
	unsigned long first_sent;
	unsigned long deadline;
	unsigned long extra_deadline;
	struct ibcm_backoff backoff;
	u32 interval_ms;
	u8 max_retries;
	u8 response_timeout;
	bool queued;
	bool was_posted;
	bool mra_received;
	u8 send_status;
};

/* The module's parameter early_retries. */
extern bool ibcm_early_retries;

/* All of these need the id's lock. */
int ibcm_retransmit_start(struct ibcm_id *id, const struct ibcm_mad *mad);
void ibcm_retransmit_send_queued(struct ibcm_id *id);
bool ibcm_retransmit_timer_expired(struct ibcm_id *id);
void ibcm_retransmit_mra_received(struct ibcm_id *id, u8 service_timeout, bool early);
void ibcm_retransmit_abort(struct ibcm_id *id, enum ib_wc_status status);
void ibcm_retransmit_orphaned(struct ibcm_id *id);
void ibcm_retransmit_stop(struct ibcm_id *id, bool answered);

bool ibcm_early_copy_allowed(struct ibcm_id *id);
void ibcm_early_copy_force(struct ibcm_id *id);
void ibcm_early_copies_stop(struct ibcm_id *id);

#endif /* IB_CM_RETRANSMIT_H */
