/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SDP_CM_H
#define SDP_CM_H

#include <rdma/rdma_cm_sdp.h>

#include "sdp.h"

/* Requests that a listener keeps waiting when its backlog is full; likewise TCP clients. */
#define SDP_MAX_DEFERRED	1024
#define SDP_RESOLVE_TIMEOUT_MS	5000

enum sdp_cm_event {
	SDP_CM_ROUTE_READY,
	SDP_CM_RESPONSE,
	SDP_CM_ESTABLISHED,
	SDP_CM_ENDED,		/* stays set */
};

/**
 * struct sdp_cm - an rdma_cm id, and what its handler has heard
 * @id: constant
 * @owner: whose work item is told; the id's handler lock. It outlives the id.
 * @reservation: holds TCP's port of the id's number, or is NULL; the owner's lock
 * @node: in its owner's queue, while it is a request
 * @events: atomic bits. Each of the fields below is written before the bit that needs it.
 * @error: why it has ended, as an errno for connect()
 * @reason: the same, for the trace
 * @is_responder: a Responder, which ends if its request cannot be kept; set before the handoff
 * @ord: how many RDMA Reads the peer lets us have outstanding
 * @ird: how many it wants served
 * @data_len: of @data
 * @data: of the request or response
 */
struct sdp_cm {
	struct rdma_cm_id *id;
	struct sdp_sock *owner;
	struct socket *reservation;
	struct list_head node;
	unsigned long events;
	int error;
	enum cm_reason reason;
	bool is_responder;
	u8 ord;
	u8 ird;
	u8 data_len;
	u8 data[SDP_MAX_HELLO_SIZE];
};

struct sdp_cm *sdp_cm_create(struct sdp_sock *ssk);
void sdp_cm_destroy(struct sdp_cm *cm);
void sdp_cm_set_owner(struct sdp_cm *cm, struct sdp_sock *owner);
bool sdp_cm_has_ended(struct sdp_cm *cm);
bool sdp_cm_is_iwarp(struct sdp_cm *cm);
bool sdp_cm_matches_bound_dev(struct sdp_cm *cm, struct sdp_sock *ssk);
int sdp_cm_connect(struct sdp_cm *cm, const void *data, u8 len);
int sdp_cm_accept(struct sdp_cm *cm, const void *data, u8 len);
int sdp_cm_send_rtu(struct sdp_cm *cm);
void sdp_cm_collect_requests(struct sdp_sock *ssk);
void sdp_cm_dequeue_request(struct sdp_sock *ssk, struct sdp_cm *request);
void sdp_cm_reject_requests(struct sdp_sock *ssk);

#endif /* SDP_CM_H */
