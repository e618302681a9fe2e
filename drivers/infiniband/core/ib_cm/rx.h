/* SPDX-License-Identifier: GPL-2.0 */
/* The receive path: rx.c, rx_req.c and rx_msg.c. */
#ifndef IB_CM_RX_H
#define IB_CM_RX_H

#include "id.h"

/**
 * struct ibcm_rx - a received message, which then serves as the event that it causes
 * @node: in an id's event queue
 * @event: the type of the event; set when it is queued
 * @child: for a REQ or SIDR REQ, the new id. This struct holds one reference to it,
 *	beside the one that goes to the consumer. The child's event queue stays paused until
 *	this struct is freed.
 * @path: for a REQ, the primary path as seen from this end
 * @alternate_path: the alternate path as seen from this end, for a LAP or if
 *	@has_alternate
 * @alternate: the route built from @alternate_path, until the id takes it over
 * @has_alternate: the REQ has an alternate path that we can use
 * @wc: the received MAD, which @msg points into; NULL for an event without a message
 * @msg: the parsed MAD
 * @early: the MAD was marked as an early copy
 * @bundled: the MAD came in a bundle, and @wc is part of this allocation
 * @reply_hints: the IBCM_TX_* hints for the response
 * @sender: who sent the MAD, and to which of our ports
 * @local_gid: on RoCE, the GID to which the MAD was sent
 * @gid_type: on RoCE, the version of RoCE in which it was sent
 * @reply_path: the route back to the sender; valid if @has_reply_path
 * @has_reply_path: ibcm_reply_path_resolve() or a neighbour lookup has completed
 *	@reply_path
 * @claimed_gid: on InfiniBand, the GID that the sender must have for the message to be
 *	valid; see lid_change.c
 * @sender_confirmed: the SA has confirmed that the sender has @claimed_gid
 *
 * The struct has one owner at a time and needs no lock.
 */
struct ibcm_rx {
	struct list_head node;
	enum ib_cm_event_type event;
	struct ibcm_id *child;
	struct sa_path_rec path;
	struct sa_path_rec alternate_path;
	struct ibcm_alternate *alternate;
	bool has_alternate;
	struct ib_mad_recv_wc *wc;
	struct ibcm_msg msg;
	bool early;
	bool bundled;
	u8 reply_hints;
	struct ibcm_peer_key sender;
	union ib_gid local_gid;
	enum ib_gid_type gid_type;
	struct ibcm_route reply_path;
	bool has_reply_path;
	union ib_gid claimed_gid;
	bool sender_confirmed;
};

/* What a function that handles a struct ibcm_rx has done with it. */
enum ibcm_rx_result {
	IBCM_RX_DONE,		/* it is finished, and the caller frees it */
	IBCM_RX_QUEUED,		/* an event queue owns it now */
	IBCM_RX_DEFER,		/* it needs a lookup first: pass it to ibcm_rx_defer() */
};

/* Is it one of the two messages that create a new id? */
static inline bool ibcm_rx_is_request(const struct ibcm_rx *rx)
{
	return rx->msg.kind == IBCM_REQ || rx->msg.kind == IBCM_SIDR_REQ;
}

/* rx.c */
void ibcm_rx_mad(struct ib_mad_agent *agent, struct ib_mad_send_buf *sent,
		 struct ib_mad_recv_wc *wc);
struct ibcm_rx *ibcm_rx_alloc_bundled(struct ibcm_port *port, const struct ib_wc *wc,
				      const struct ib_grh *grh);
void ibcm_rx_bundle(struct ibcm_port *port, const struct ib_wc *wc, const struct ib_grh *grh,
		    const void *bundle, u16 length);
void ibcm_rx_dispatch(struct ibcm_rx *rx);
void ibcm_rx_free(struct ibcm_rx *rx);
enum ibcm_rx_result ibcm_rx_drop(const struct ibcm_id *id, enum cm_reason reason);

/* rx_req.c */
enum ibcm_rx_result ibcm_rx_req(struct ibcm_rx *rx);

/* rx_msg.c */
enum ibcm_rx_result ibcm_rx_msg(struct ibcm_rx *rx);
enum ibcm_rx_result ibcm_rx_msg_apply(struct ibcm_id *id, struct ibcm_rx *rx);
bool ibcm_rx_is_from_peer(const struct ibcm_id *id, const struct ibcm_rx *rx);

#endif /* IB_CM_RX_H */
