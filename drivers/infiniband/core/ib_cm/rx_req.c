// SPDX-License-Identifier: GPL-2.0
/*
 * Receiving a REQ or SIDR REQ. A duplicate is passed to the id that has the original. A new
 * request gets a child id, is validated, and is queued for its listener.
 */
#include <cm_common/ib_cm_exports.h>
#include <linux/jhash.h>
#include <rdma/ib_cache.h>

#include "apm.h"
#include "backoff.h"
#include "codec.h"
#include "hash.h"
#include "id.h"
#include "listen.h"
#include "negotiate.h"
#include "path.h"
#include "peer.h"
#include "reply_path.h"
#include "rx.h"
#include "stale.h"
#include "state.h"
#include "stats.h"
#include "step.h"
#include "words.h"

/* The reasons for which a request is rejected, and the code that the REJ then carries. */
static const struct {
	enum cm_reason reason;
	enum ib_cm_rej_reason code;
} ibcm_rej_codes[] = {
	{ CM_REASON_NO_LISTENER,	IB_CM_REJ_INVALID_SERVICE_ID },
	{ CM_REASON_STALE_CONNECTION,	IB_CM_REJ_STALE_CONN },
	{ CM_REASON_REQ_BAD_TRANSPORT,	IB_CM_REJ_INVALID_TRANSPORT_TYPE },
	{ CM_REASON_REQ_BAD_MTU,	IB_CM_REJ_INVALID_MTU },
	{ CM_REASON_REQ_BAD_GID,	IB_CM_REJ_INVALID_GID },
	{ CM_REASON_ENDPOINT_NOT_NAMED,	IB_CM_REJ_INVALID_GID },
	{ CM_REASON_REQ_BAD_ALTERNATE,	IB_CM_REJ_INVALID_ALT_GID },
	{ CM_REASON_NO_SOURCE_GID,	IB_CM_REJ_INVALID_GID },
	{ CM_REASON_GID_SLOT_TOO_HIGH,	IB_CM_REJ_INVALID_GID },
	{ CM_REASON_NO_RDMA_PORT,	IB_CM_REJ_INVALID_GID },
	{ CM_REASON_NO_PKEY,		IB_CM_REJ_INVALID_GID },
	{ CM_REASON_BAD_PATH,		IB_CM_REJ_INVALID_GID },
};

/*
 * Refuses a request and destroys its child. A reason that is not in the table is temporary,
 * so no REJ is sent and the peer retransmits. An early copy is never rejected either: a
 * server that is restarting may be listening again by the time of the standard
 * retransmission.
 */
static void ibcm_req_reject(struct ibcm_rx *rx, enum cm_reason reason)
{
	struct ib_cm_sidr_rep_param no_service = { .status = IB_SIDR_UNSUPPORTED };
	struct ib_cm_id *child = &rx->child->pub;
	size_t i;

	ibcm_report_refusal(rx, reason);
	for (i = 0; i < ARRAY_SIZE(ibcm_rej_codes) && !rx->early; i++) {
		if (ibcm_rej_codes[i].reason != reason)
			continue;
		ib_cm_prepare_send(child);
		if (rx->msg.kind == IBCM_SIDR_REQ)
			ib_send_cm_sidr_rep(child, &no_service);
		else
			ib_send_cm_rej(child, ibcm_rej_codes[i].code, NULL, 0, NULL, 0);
	}
	ibcm_id_destroy(rx->child, true);
}

/* Returns the type of QP that serves @req, or IB_QPT_SMI if its transport is not supported. */
static enum ib_qp_type ibcm_req_local_qp_type(const struct ibcm_req *req)
{
	if (req->transport == IBCM_TRANSPORT_RC)
		return IB_QPT_RC;
	if (req->transport == IBCM_TRANSPORT_UC)
		return IB_QPT_UC;
	if (req->transport == IBCM_TRANSPORT_EXTENDED &&
	    req->extended_transport == IBCM_EXTENDED_XRC)
		return IB_QPT_XRC_TGT;
	return IB_QPT_SMI;
}

/* Builds the primary path as seen from this end, adding what only the packet's headers tell. */
static void ibcm_req_parse_primary_path(struct ibcm_rx *rx)
{
	const struct ibcm_req *req = &rx->msg.req;
	struct sa_path_rec *path = &rx->path;

	*path = (struct sa_path_rec) {
		.rec_type = sa_conv_gid_to_pathrec_type(rx->gid_type),
		.service_id = cpu_to_be64(req->service_id),
		.pkey = cpu_to_be16(req->pkey),
		.mtu = req->mtu,
	};
	ibcm_path_from_wire(&req->primary, rx->wc->wc, path);
	if (!sa_path_is_roce(path))
		return;
	path->hop_limit = rx->reply_path.ah.grh.hop_limit;
	path->roce.route_resolved = true;
	sa_path_set_dmac(path, rx->reply_path.ah.roce.dmac);
}

static enum cm_reason ibcm_req_parse_alternate_path(struct ibcm_rx *rx)
{
	const struct ibcm_wire_path *wire = &rx->msg.req.alternate;
	enum cm_reason reason;

	/*
	 * On RoCE the alternate path is ignored, because no packet has shown us its RoCE
	 * version or its MAC address.
	 */
	if (!wire->local_lid || sa_path_is_roce(&rx->path))
		return CM_REASON_NONE;
	rx->alternate_path = rx->path;
	reason = ibcm_apm_parse_path(rx, wire);
	if (!reason || reason == CM_REASON_NO_MEMORY)
		return reason;
	ibcm_fail(rx->child, reason, 0);
	return CM_REASON_REQ_BAD_ALTERNATE;
}

/*
 * The REQ's path ends at another device, for which we may be the proxy. Builds a route for
 * the consumer to pass on, with our own port, P_Key index and source GID entry in place of
 * those of the other device.
 */
static enum cm_reason ibcm_req_init_proxy_route(struct ibcm_rx *rx, struct ibcm_route *route)
{
	const struct ib_gid_attr *gid = rx->reply_path.ah.grh.sgid_attr;
	struct ibcm_port *port = rx->sender.port;
	int ret;

	rx->child->for_other = true;
	route->pkey_index = rx->reply_path.pkey_index;
	if (gid)
		rdma_hold_gid_attr(gid);
	else
		gid = rdma_get_gid_attr(port->dev->ibdev, port->num, 0);
	if (IS_ERR(gid))
		return CM_REASON_NO_SOURCE_GID;
	ret = ib_init_ah_attr_from_path(port->dev->ibdev, port->num, &rx->path, &route->ah, gid);
	rdma_put_gid_attr(gid);
	return ret ? CM_REASON_BAD_PATH : CM_REASON_NONE;
}

/* Validates a REQ's transport and paths, and builds the route for its QP. May sleep. */
static enum cm_reason ibcm_req_init_data_route(struct ibcm_rx *rx, struct ibcm_route *route)
{
	bool roce = rx->reply_path.ah.type == RDMA_AH_ATTR_TYPE_ROCE;
	struct ibcm_port *port = rx->sender.port;
	struct sa_path_rec *path = &rx->path;
	enum cm_reason reason;

	if (ibcm_req_local_qp_type(&rx->msg.req) == IB_QPT_SMI)
		return CM_REASON_REQ_BAD_TRANSPORT;
	ibcm_req_parse_primary_path(rx);
	if (!path->mtu ||
	    (path->mtu > IB_MTU_4096 && !rdma_cap_opa_mad(port->dev->ibdev, port->num)))
		return CM_REASON_REQ_BAD_MTU;
	/*
	 * On RoCE, the only MAC address and GID entry that we have are those of the packet,
	 * so the path must have the packet's GIDs.
	 */
	if (roce && memcmp(&path->sgid, &rx->local_gid, sizeof(path->sgid)))
		return ibcm_req_init_proxy_route(rx, route);
	if (roce && memcmp(&path->dgid, &rx->sender.gid, sizeof(path->dgid)))
		return CM_REASON_REQ_BAD_GID;
	ibcm_route_init(route, port->dev, path, roce ? rx->reply_path.ah.grh.sgid_attr : NULL,
			&reason);
	if (reason == CM_REASON_NO_SOURCE_GID)
		return ibcm_req_init_proxy_route(rx, route);
	return reason ?: ibcm_req_parse_alternate_path(rx);
}

static void ibcm_req_copy_to_child(struct ibcm_id *child, struct ibcm_rx *rx)
{
	const struct ibcm_req *req = &rx->msg.req;

	child->qp = (struct ibcm_qp) {
		.type = ibcm_req_local_qp_type(req),
		.remote_qpn = req->qp.qpn,
		.sq_psn = req->qp.starting_psn,
		.mtu = req->mtu,
		.ack_timeout = req->primary.ack_timeout,
		.responder_resources = req->qp.initiator_depth,
		.initiator_depth = req->qp.responder_resources,
		.retry_count = req->retry_count,
		.rnr_retry_count = req->qp.rnr_retry_count,
	};
	child->retransmit.interval_ms = ibcm_exponent_to_ms(req->local_response_timeout);
	child->retransmit.max_retries = req->max_cm_retries;
	ibcm_negotiate_req_received(child);
	child->qp.ignored_alternate = req->alternate.local_lid && !rx->alternate;
	rx->has_alternate = rx->alternate;
	swap(child->alternate, rx->alternate);
	if (!(rdma_ah_get_ah_flags(&child->cm_route.ah) & IB_AH_GRH))
		memcpy(&child->cm_route.ah.grh.dgid, req->primary.local_gid, IBCM_GID_SIZE);
}

static u32 ibcm_req_tid_hash(const struct ibcm_rx *rx)
{
	return jhash_2words(lower_32_bits(rx->msg.tid), upper_32_bits(rx->msg.tid), 0);
}

static u64 ibcm_req_service_id(const struct ibcm_msg *request)
{
	return request->kind == IBCM_SIDR_REQ ? request->sidr_req.service_id :
						request->req.service_id;
}

/*
 * Moves the child into its first state. This is done for an invalid request too, because
 * only a child can send the REJ. Returns what is wrong with the request, if anything.
 */
static enum cm_reason ibcm_req_init_child(struct ibcm_rx *rx, struct ibcm_peer *peer,
					  u32 request_hash)
{
	bool is_sidr = rx->msg.kind == IBCM_SIDR_REQ;
	enum ibcm_input input = is_sidr ? IBCM_NEW_SIDR_REQ : IBCM_NEW_REQ;
	enum cm_reason reason = CM_REASON_NONE;
	struct ibcm_id *child = rx->child;
	struct ibcm_route data_route = {};
	bool use_data_route;

	if (!is_sidr)
		reason = ibcm_req_init_data_route(rx, &data_route);
	/*
	 * On RoCE, send our MADs on the data route. The completion does not show which
	 * priority the peer chose, but the REQ does.
	 */
	use_data_route = !is_sidr && !reason && !child->for_other &&
		    data_route.ah.type == RDMA_AH_ATTR_TYPE_ROCE;
	child->sender_key = (struct ibcm_sender_key) { peer, rx->msg.local_id, is_sidr };
	child->request_hash = request_hash;
	kref_get(&child->ref);

	spin_lock_irq(&child->lock);
	cm_evq_pause(&child->evq);
	child->passive = true;
	child->original_expected = rx->early;
	child->reply_hints = rx->reply_hints;
	child->peer = peer;
	child->tid = rx->msg.tid;
	child->dup_filter.key = ibcm_req_tid_hash(rx);
	ibcm_duplicate_filter_arm(&child->dup_filter, is_sidr ? 0 :
				  ibcm_exponent_to_ms(rx->msg.req.remote_response_timeout) / 2);
	child->pub.remote_id = cpu_to_be32(rx->msg.local_id);
	child->pub.service_id = cpu_to_be64(ibcm_req_service_id(&rx->msg));
	child->cm_route.pkey_index = rx->reply_path.pkey_index;
	rdma_copy_ah_attr(&child->cm_route.ah,
			  use_data_route ? &data_route.ah : &rx->reply_path.ah);
	child->data_route = data_route;
	child->separate_cm_path = !ibcm_route_leads_to(&data_route, &rx->sender);
	if (!is_sidr)
		ibcm_req_copy_to_child(child, rx);
	rx->event = ibcm_state_cell(ibcm_id_state(child), input)->event;
	ibcm_step(child, input, NULL);
	spin_unlock_irq(&child->lock);
	return reason;
}

/*
 * Hashes the child, and decides whether the request may go to @listener. The check for a
 * stale connection comes last, so that a request which is refused for another reason never
 * ends an existing connection.
 */
static enum cm_reason ibcm_req_hash_and_check(struct ibcm_rx *rx, struct ibcm_id *listener,
					      enum cm_reason parse_error)
{
	struct ibcm_id *child = rx->child;
	struct ibcm_id *existing;

	lockdep_assert_held(ibcm_hash_lock(child));
	existing = ibcm_hash_add_sender(child);
	if (IS_ERR(existing))
		return CM_REASON_NO_MEMORY;
	if (existing) {
		ibcm_id_put(existing);
		return CM_REASON_WRONG_COMM_ID;
	}
	if (parse_error)
		return parse_error;
	if (!listener)
		return CM_REASON_NO_LISTENER;
	if (child->for_other && !READ_ONCE(listener->listen.for_others))
		return CM_REASON_ENDPOINT_NOT_NAMED;
	if (rx->msg.kind == IBCM_SIDR_REQ)
		return CM_REASON_NONE;
	return ibcm_check_stale(child, rx, rx->msg.req.qp.ca_guid, rx->msg.req.qp.qpn);
}

/* Creates a child for a request that is not a duplicate, and queues or refuses the request. */
static enum ibcm_rx_result ibcm_rx_new_req(struct ibcm_rx *rx, u32 request_hash)
{
	struct ibcm_id *child, *listener;
	enum cm_reason reason;
	struct ibcm_peer *peer;
	enum ibcm_rx_result result;

	if (!ibcm_reply_path_resolve(rx, &result))
		return result;
	ibcm_rx_supersede_deferred(rx);
	peer = ibcm_peer_get(&rx->sender);
	if (!peer)
		return ibcm_rx_drop(NULL, CM_REASON_NO_MEMORY);
	child = ibcm_id_create(rx->sender.port->dev->ibdev, NULL, NULL);
	if (IS_ERR(child)) {
		ibcm_peer_put(peer);
		return IBCM_RX_DONE;
	}
	rx->child = child;

	listener = ibcm_listener_find(child->pub.device, ibcm_req_service_id(&rx->msg));
	mutex_lock(ibcm_hash_lock(child));
	reason = ibcm_req_hash_and_check(rx, listener, ibcm_req_init_child(rx, peer, request_hash));
	mutex_unlock(ibcm_hash_lock(child));
	reason = reason ?: ibcm_listen_queue_add(listener, rx);
	if (listener)
		ibcm_id_put(listener);
	if (!reason)
		return IBCM_RX_QUEUED;
	ibcm_req_reject(rx, reason);
	return IBCM_RX_DONE;
}

/*
 * Is @rx a duplicate of the request that created @original? The caller has found that both
 * have the same sender, communication id and contents.
 *
 * While @original is live, the answer is yes. The transaction id is ignored then, because
 * some peers change it for each retransmission, and others only for each new attempt.
 *
 * Once @original has finished, the transaction id must match too. If @original has no
 * rejection to send again, a sender that still retransmits is served as a new request. The
 * exceptions are an early copy, and a request that arrives too soon to be a retransmission:
 * both are late duplicates.
 */
static bool ibcm_req_is_duplicate(struct ibcm_id *original, const struct ibcm_rx *rx)
{
	enum ibcm_kind answer = rx->msg.kind == IBCM_REQ ? IBCM_REJ : IBCM_SIDR_REP;
	bool duplicate = true;

	spin_lock_irq(&original->lock);
	if (ibcm_state_is_finished(original->pub.state) || original->orphan)
		duplicate = original->dup_filter.key == ibcm_req_tid_hash(rx) &&
			    ((original->last_mad && ibcm_mad_kind(original->last_mad) == answer) ||
			     rx->early || ibcm_duplicate_filter_is_armed(&original->dup_filter));
	spin_unlock_irq(&original->lock);
	return duplicate;
}

enum ibcm_rx_result ibcm_rx_req(struct ibcm_rx *rx)
{
	u32 request_hash = ibcm_hash_words(rx->wc->recv_buf.mad->data, IB_MGMT_MAD_DATA);
	struct ibcm_id *original;
	enum ibcm_rx_result result;

	original = ibcm_hash_find_by_sender(&rx->sender, rx->msg.local_id,
					    rx->msg.kind == IBCM_SIDR_REQ);
	/*
	 * Compare the contents too. A duplicate is identical to the original, whereas a
	 * peer with Linux's own CM makes new attempts under an old communication id.
	 */
	if (original && original->request_hash == request_hash &&
	    ibcm_req_is_duplicate(original, rx))
		result = ibcm_rx_msg_apply(original, rx);
	else
		result = ibcm_rx_new_req(rx, request_hash);
	if (original)
		ibcm_id_put(original);
	return result;
}
