/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_CM_RX_H
#define IB_CM_RX_H

#include "id.h"

/**
 * struct ibcm_rx - a message that has arrived, and then the event that it causes
 * @node: in an event queue
 * @event: an enum ib_cm_event_type; set when it is posted
 * @child: for a request, the new id, with the consumer's reference and one of
 *	our own. Its event queue is held until this is freed.
 * @path: for a REQ, the primary path as seen from here
 * @alternate_path: likewise the other one, for a LAP or if @has_alternate
 * @alternate: made from it, until the id takes it
 * @has_alternate: the REQ has one that we can use
 * @wc: the MAD that @msg points into; NULL for an event without a message
 * @msg: the parsed MAD
 * @early: it came as an early copy
 * @sender: who sent it, and to which port
 * @local_gid: on RoCE, where it was sent
 * @gid_type: on RoCE, in which version
 * @reply_path: the way to the sender, once @has_reply_path
 * @has_reply_path: see ibcm_reply_path_resolve()
 * @claimed_gid: on InfiniBand, whose message this would have to be; see moved.c
 * @sender_confirmed: the sender has that GID
 *
 * It has one owner at a time and needs no lock.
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
	struct ibcm_peer_key sender;
	union ib_gid local_gid;
	enum ib_gid_type gid_type;
	struct ibcm_route reply_path;
	bool has_reply_path;
	union ib_gid claimed_gid;
	bool sender_confirmed;
};

/* How many lookups of a neighbour or a LID a port has going at most. */
#define IBCM_MAX_PENDING_LOOKUPS 1024

/**
 * struct ibcm_lid_check - a question to the subnet administrator: has this LID that GID?
 * @work: the asker's; queued once there is an answer, or none will come
 * @sender: the LID, and the port to ask from
 * @gid: the GID
 * @confirmed: the answer
 *
 * Owned by ib_core from ibcm_lid_check_start() until @work runs.
 */
struct ibcm_lid_check {
	struct work_struct work;
	struct ibcm_peer_key sender;
	union ib_gid gid;
	bool confirmed;
};

/* What becomes of a struct ibcm_rx after an attempt to handle it. */
enum ibcm_rx_result {
	IBCM_RX_DONE,		/* the caller frees it */
	IBCM_RX_QUEUED,		/* an event queue has it */
	IBCM_RX_DEFER,		/* nothing has changed; again after ibcm_rx_defer() */
};

static inline bool ibcm_rx_is_request(const struct ibcm_rx *rx)
{
	return rx->msg.kind == IBCM_REQ || rx->msg.kind == IBCM_SIDR_REQ;
}

/* receive.c */
void ibcm_rx_mad(struct ib_mad_agent *agent, struct ib_mad_send_buf *sent,
		 struct ib_mad_recv_wc *wc);
void ibcm_rx_dispatch(struct ibcm_rx *rx);
void ibcm_rx_free(struct ibcm_rx *rx);
enum ibcm_rx_result ibcm_rx_drop(const struct ibcm_id *id, enum cm_reason reason);

/* report.c; any kind of message, but only a request is more than counted */
void ibcm_report_refusal(const struct ibcm_rx *rx, enum cm_reason reason);

/* message.c */
enum ibcm_rx_result ibcm_rx_msg(struct ibcm_rx *rx);
enum ibcm_rx_result ibcm_rx_msg_apply(struct ibcm_id *id, struct ibcm_rx *rx);
bool ibcm_rx_is_from_peer(const struct ibcm_id *id, const struct ibcm_rx *rx);

/* stale.c */
enum cm_reason ibcm_check_stale(struct ibcm_id *id, const struct ibcm_rx *rx, u64 ca_guid, u32 qpn);

/* incoming.c */
enum ibcm_rx_result ibcm_rx_req(struct ibcm_rx *rx);

/* hello.c */
void ibcm_hello_receive(struct ibcm_rx *rx, const struct ibcm_hello *hello);

/* alternate.c */
enum cm_reason ibcm_apm_parse_path(struct ibcm_rx *rx, const struct ibcm_wire_path *wire);
enum cm_reason ibcm_apm_parse_lap(struct ibcm_id *id, struct ibcm_rx *rx);

/* moved.c */
void ibcm_lid_change_init(void);
void ibcm_lid_change_exit(void);
bool ibcm_lid_may_have_changed(const struct ibcm_id *id, struct ibcm_rx *rx);
enum cm_reason ibcm_rx_defer_for_lid_check(struct ibcm_rx *rx);
enum cm_reason ibcm_lid_check_start(struct ibcm_lid_check *check);
void ibcm_update_peer_lid(struct ibcm_id *id, const struct ibcm_peer_key *sender,
			  const union ib_gid *gid, u32 slid);

/* desk.c */
enum cm_reason ibcm_listen_queue_add(struct ibcm_id *listener, struct ibcm_rx *rx);
void ibcm_listen_queues_destroy(struct ibcm_id *listener);

/* way_back.c */
bool ibcm_rx_identify_sender(struct ibcm_rx *rx, struct ibcm_port *port);
bool ibcm_reply_path_resolve(struct ibcm_rx *rx, enum ibcm_rx_result *otherwise);
void ibcm_rx_supersede_deferred(const struct ibcm_rx *rx);
void ibcm_rx_defer(struct ibcm_rx *rx);

#endif /* IB_CM_RX_H */
