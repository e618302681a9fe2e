/* SPDX-License-Identifier: GPL-2.0 */
/* The wrapper around an rdma_cm id, and the functions of cm.c. */
#ifndef SDP_CM_H
#define SDP_CM_H

#include <rdma/rdma_cm_sdp.h>

#include "sdp.h"

/* How many requests a listener defers when its backlog is full; also the limit on TCP clients. */
#define SDP_MAX_DEFERRED	1024
#define SDP_RESOLVE_TIMEOUT_MS	5000

enum sdp_cm_event {
	SDP_CM_ROUTE_READY,
	SDP_CM_RESPONSE,
	SDP_CM_ESTABLISHED,
	SDP_CM_ENDED,		/* the id has failed or disconnected; this bit is never cleared */
};

/**
 * struct sdp_cm - an rdma_cm id, and the events that its handler has recorded
 * @id: the id; constant
 * @owner: the socket whose work item handles the events. It outlives the id. Guarded by the id's
 *	handler lock.
 * @reservation: the TCP socket that reserves the id's port number (see port.c), or NULL. Guarded by
 *	the owner's lock.
 * @node: in the owner's accept queue, while this is a connect request
 * @events: atomic bits of enum sdp_cm_event. Each field below is written before the bit is set that
 *	makes it valid.
 * @error: why the id has ended, as a positive errno for connect()
 * @reason: why the id has ended, for the tracepoint and the journal
 * @is_responder: the id is an MPA Responder for one socket, so it ends if its request cannot be
 *	queued. Set before the handoff.
 * @ord: how many RDMA Reads the peer lets us have outstanding
 * @ird: how many RDMA Reads the peer wants us to serve at a time
 * @data_len: the length of @data
 * @data: the private data of the request or the response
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
bool sdp_cm_pass_request(struct sdp_sock *ssk, struct sdp_cm *request);
void sdp_cm_collect_requests(struct sdp_sock *ssk);
void sdp_cm_dequeue_request(struct sdp_sock *ssk, struct sdp_cm *request);
void sdp_cm_reject_requests(struct sdp_sock *ssk);

#endif /* SDP_CM_H */
