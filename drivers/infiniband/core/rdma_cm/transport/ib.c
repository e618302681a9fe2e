// SPDX-License-Identifier: GPL-2.0
/*
 * The transport for connected QPs on InfiniBand and RoCE: turning calls into ib_cm's messages,
 * and its events into inputs of our state table. Incoming requests are in ib_req.c.
 */
#include <cm_common/ib_cm_exports.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_cm_path.h>

#include "../cm_path/hooks.h"
#include "../core.h"
#include "../namespace.h"
#include "../route/route.h"
#include "ib.h"
#include "ip_header.h"

#define MAX_RETRY_COUNT 7

void *rcm_ib_listen(struct rcm_id *id)
{
	struct ib_cm_id *lower;

	/* All our listeners for this service ID on the device share one ib_cm listener. */
	lower = ib_cm_insert_listen(id->pub.device, rcm_ib_listen_event,
				    rdma_get_service_id(&id->pub, &rcm_src(&id->pub)->any));
	if (IS_ERR(lower))
		return rcm_lower_create_failed(id, lower);
	if (rcm_proxy(id->parent ?: id))
		ib_cm_listen_for_others(lower);
	if (rcm_is_user(id))
		ib_cm_set_prompt_handler(lower, rcm_ib_prompt_listen_event);
	return lower;
}

struct ib_cm_id *rcm_ib_create_lower(struct rcm_id *id)
{
	struct ib_cm_id *lower = ib_create_cm_id(id->pub.device, NULL, NULL);

	if (IS_ERR(lower))
		return rcm_lower_create_failed(id, lower);
	rcm_ib_own_lower(id, lower);
	return lower;
}

static void rcm_ib_retransmit_now(void *conn)
{
	ib_cm_retransmit_now(conn);
}

bool rcm_ib_abort_connect(void *conn)
{
	return ib_cm_abort_connect(conn);
}

int rcm_ib_notify(void *conn, enum ib_event_type event)
{
	return ib_cm_notify(conn, event);
}

u8 rcm_ib_get_retransmits(void *conn, bool *acknowledged)
{
	return ib_cm_get_retransmits(conn, acknowledged);
}

void rcm_ib_release(void *conn)
{
	ib_destroy_cm_id(conn);
}

/* The return value of a connect whose request was sent with @status. An error destroys @lower. */
void *rcm_ib_lower_or_error(struct ib_cm_id *lower, int status)
{
	if (!status)
		return lower;
	ib_destroy_cm_id(lower);
	return ERR_PTR(status);
}

static void rcm_ib_put_ip_header(struct rcm_id *id, u8 *data)
{
	const union rcm_address *src = rcm_src(&id->pub), *dst = rcm_dst(&id->pub);
	struct rcm_ip_header header = { .source_port = rcm_address_port(src) };

	if (src->any.sa_family == AF_INET) {
		header.ip_version = 4;
		memcpy(header.source, &src->v4.sin_addr, sizeof(src->v4.sin_addr));
		memcpy(header.destination, &dst->v4.sin_addr, sizeof(dst->v4.sin_addr));
	} else {
		header.ip_version = 6;
		memcpy(header.source, &src->v6.sin6_addr, sizeof(src->v6.sin6_addr));
		memcpy(header.destination, &dst->v6.sin6_addr, sizeof(dst->v6.sin6_addr));
	}
	rcm_ip_header_encode(rcm_ps(id)->ip_header, &header, data);
}

/* Fill all @size bytes of a request's private data. */
int rcm_ib_request_data(struct rcm_id *id, const struct rdma_conn_param *param, u8 *data,
			size_t size)
{
	bool has_ip = rcm_src(&id->pub)->any.sa_family != AF_IB;
	size_t start = has_ip ? rcm_ps(id)->ip_header->prefix_size : 0;

	if (!param)
		return rcm_fail(id, CM_REASON_NO_PARAMETERS, -EINVAL);
	if (param->private_data_len > size - start)
		return rcm_fail(id, CM_REASON_DATA_TOO_LONG, -EINVAL);
	memset(data, 0, size);
	if (param->private_data)
		memcpy(data + start, param->private_data, param->private_data_len);
	if (has_ip)
		rcm_ib_put_ip_header(id, data);
	else
		data[0] = 0;	/* the peer reads it as the header's version */
	return 0;
}

/* Fill in the parts of @req, and of its private @data, that depend on the id's route. */
void rcm_ib_set_req_route(struct rcm_id *id, struct ib_cm_req_param *req, u8 *data)
{
	struct rdma_route *route = &id->pub.route;

	req->primary_path = route->path_rec;
	req->primary_path_inbound = route->path_rec_inbound;
	req->primary_path_outbound = route->path_rec_outbound;
	req->alternate_path = route->num_pri_alt_paths == 2 ? &route->path_rec[1] : NULL;
	req->ppath_sgid_attr = rcm_dev_addr(id)->sgid_attr;
	req->private_data = data;
	if (rcm_src(&id->pub)->any.sa_family != AF_IB)
		rcm_ib_put_ip_header(id, data);
}

/* Send a REQ along the id's own route. */
int rcm_ib_send_req(struct rcm_id *id, struct ib_cm_id *lower, struct ib_cm_req_param *req)
{
	int ret = ib_send_cm_req(lower, req);

	if (!ret && id->path_query)
		rcm_path_query_req_sent(id, req);
	return ret;
}

static void *rcm_ib_connect(struct rcm_id *id, const struct rdma_conn_param *param,
			    const struct rdma_ucm_ece *ece)
{
	u8 data[IB_CM_REQ_PRIVATE_DATA_SIZE];
	struct ib_cm_req_param req;
	struct ib_cm_id *lower;
	int ret;

	ret = rcm_ib_request_data(id, param, data, sizeof(data));
	if (ret)
		return ERR_PTR(ret);
	req = (struct ib_cm_req_param) {
		.service_id = rdma_get_service_id(&id->pub, &rcm_dst(&id->pub)->any),
		.qp_type = id->pub.qp_type,
		.qp_num = id->qp_num.value,
		.srq = id->has_srq,
		.starting_psn = id->psn,
		.responder_resources = param->responder_resources,
		.initiator_depth = param->initiator_depth,
		.flow_control = param->flow_control,
		.retry_count = min_t(u8, param->retry_count, MAX_RETRY_COUNT),
		.rnr_retry_count = min_t(u8, param->rnr_retry_count, MAX_RETRY_COUNT),
		.local_cm_response_timeout = RCM_RESPONSE_TIMEOUT,
		.remote_cm_response_timeout = RCM_RESPONSE_TIMEOUT,
		.max_cm_retries = RCM_MAX_CM_RETRIES,
		.private_data_len = sizeof(data),
		.ece = *ece,
	};
	rcm_ib_set_req_route(id, &req, data);

	lower = rcm_ib_create_lower(id);
	if (IS_ERR(lower))
		return lower;
	if (rcm_cm_path_in_use(id))
		ret = rcm_cm_path_connect(id, lower, &req);
	else
		ret = rcm_ib_send_req(id, lower, &req);
	return rcm_ib_lower_or_error(lower, ret);
}

static int rcm_ib_send_rtu(struct rcm_id *id, struct ib_cm_id *lower)
{
	return rcm_qp_advance(id, lower, IB_QPS_RTS, NULL) ?: ib_send_cm_rtu(lower, NULL, 0);
}

static int rcm_ib_accept(struct rcm_id *id, void *conn, const struct rdma_conn_param *param,
			 const struct rdma_ucm_ece *ece)
{
	struct ib_cm_rep_param rep;

	ib_cm_prepare_send(conn);
	if (!param)
		return rcm_ib_send_rtu(id, conn);
	rep = (struct ib_cm_rep_param) {
		.qp_num = id->qp_num.value,
		.srq = id->has_srq,
		.starting_psn = id->psn,
		.responder_resources = param->responder_resources,
		.initiator_depth = param->initiator_depth,
		.flow_control = param->flow_control,
		.rnr_retry_count = min_t(u8, param->rnr_retry_count, MAX_RETRY_COUNT),
		.private_data = param->private_data,
		.private_data_len = param->private_data_len,
		.ece = *ece,
	};
	if (ib_cm_is_for_other(conn))
		return rcm_proxy_reply(id, conn, &rep);
	return rcm_qp_advance(id, conn, IB_QPS_RTS, param) ?: ib_send_cm_rep(conn, &rep);
}

static int rcm_ib_reject(struct rcm_id *id, void *conn, const void *data, u8 len, u8 reason)
{
	return ib_send_cm_rej(conn, reason, NULL, 0, data, len);
}

/* In any other state there is no message to send, and that is not an error. */
static void rcm_ib_send_disconnect(struct ib_cm_id *lower)
{
	ib_cm_prepare_send(lower);
	if (READ_ONCE(lower->state) == IB_CM_ESTABLISHED)
		ib_send_cm_dreq(lower, NULL, 0);
	if (READ_ONCE(lower->state) == IB_CM_DREQ_RCVD)
		ib_send_cm_drep(lower, NULL, 0);
}

int rcm_ib_disconnect(struct rcm_id *id, void *conn)
{
	int ret = rcm_qp_to_error(id);

	if (!ret)
		rcm_ib_send_disconnect(conn);
	return ret;
}

static bool rcm_ib_is_established(void *conn)
{
	return READ_ONCE(((struct ib_cm_id *)conn)->state) == IB_CM_ESTABLISHED;
}

static void rcm_ib_abort(struct rcm_id *id, void *conn)
{
	rcm_qp_force_error(id, conn);
	rcm_ib_send_disconnect(conn);
}

static enum cm_reason rcm_ib_find_fault(struct rcm_id *id, void *conn)
{
	return rcm_qp_has_failed(id) ? CM_REASON_QP_ERROR : CM_REASON_NONE;
}

static void rcm_ib_set_keepalive(struct rcm_id *id, void *conn, u32 period_ms)
{
	ib_cm_set_keepalive(conn, period_ms);
}

/* The attributes that every QP needs for INIT, before there is a connection. */
int rcm_ib_port_attr(struct rcm_id *id, struct ib_qp_attr *attr, int *mask)
{
	struct rdma_cm_id *pub = &id->pub;
	u16 pkey = rdma_cap_eth_ah(pub->device, pub->port_num) ? IB_DEFAULT_PKEY_FULL :
		   ib_addr_get_pkey(rcm_dev_addr(id));
	int ret = ib_find_cached_pkey(pub->device, pub->port_num, pkey, &attr->pkey_index);

	if (ret)
		return rcm_fail(id, CM_REASON_NO_PKEY, ret);
	attr->port_num = pub->port_num;
	*mask = IB_QP_STATE | IB_QP_PKEY_INDEX | IB_QP_PORT;
	return 0;
}

static int rcm_ib_qp_attr(struct rcm_id *id, void *conn, struct ib_qp_attr *attr, int *mask)
{
	int ret;

	/* On the passive side, ib_cm learns our PSN only from the REP. */
	if (conn) {
		ret = ib_cm_init_qp_attr(conn, attr, mask);
		if (!ret && (*mask & IB_QP_RQ_PSN))
			attr->rq_psn = id->psn;
		return ret;
	}
	ret = rcm_ib_port_attr(id, attr, mask);
	if (ret)
		return ret;
	attr->qp_access_flags = 0;
	*mask |= IB_QP_ACCESS_FLAGS;
	return 0;
}

const struct rcm_transport rcm_ib_transport = {
	.listen = rcm_ib_listen,
	.connect = rcm_ib_connect,
	.accept = rcm_ib_accept,
	.reject = rcm_ib_reject,
	.disconnect = rcm_ib_disconnect,
	.abort = rcm_ib_abort,
	.is_established = rcm_ib_is_established,
	.find_fault = rcm_ib_find_fault,
	.set_keepalive = rcm_ib_set_keepalive,
	.notify = rcm_ib_notify,
	.retransmit_now = rcm_ib_retransmit_now,
	.abort_connect = rcm_ib_abort_connect,
	.qp_attr = rcm_ib_qp_attr,
	.get_retransmits = rcm_ib_get_retransmits,
	.release = rcm_ib_release,
	.reject_msg = ibcm_reject_msg,
	.consumer_reject_status = IB_CM_REJ_CONSUMER_DEFINED,
	.sends_reject_reason = true,
	.has_path_record = true,
	.has_cm_path = true,
	.has_multicast = true,
	.request_name = "req",
};

static enum rcm_input rcm_ib_rep_received(struct rcm_id *id, struct ib_cm_id *lower,
					  const struct ib_cm_event *ib_event,
					  struct rdma_cm_event *event)
{
	const struct ib_cm_rep_event_param *rep = &ib_event->param.rep_rcvd;

	rcm_ib_apply_terms(id, lower, rep);
	event->ece = rep->ece;
	event->param.conn = (struct rdma_conn_param) {
		.private_data = ib_event->private_data,
		.private_data_len = IB_CM_REP_PRIVATE_DATA_SIZE,
		.qp_num = rep->remote_qpn,
		.srq = rep->srq,
		.responder_resources = rep->responder_resources,
		.initiator_depth = rep->initiator_depth,
		.flow_control = rep->flow_control,
		.rnr_retry_count = rep->rnr_retry_count,
	};
	if (!id->pub.qp || rcm_ps(id)->consumer_sends_rtu || !rcm_allows(id, RCM_GOT_RESPONSE))
		return RCM_GOT_RESPONSE;

	event->status = rcm_ib_send_rtu(id, lower);
	if (!event->status)
		return RCM_GOT_ESTABLISHED;
	rcm_qp_to_error(id);
	rcm_ib_reject(id, lower, NULL, 0, IB_CM_REJ_CONSUMER_DEFINED);
	return RCM_GOT_ERROR;
}

static enum rcm_input rcm_ib_rej_received(struct rcm_id *id, struct ib_cm_id *lower,
					  const struct ib_cm_event *ib_event,
					  struct rdma_cm_event *event)
{
	const struct ib_cm_rej_event_param *rej = &ib_event->param.rej_rcvd;
	struct rcm_failure_ctx ctx = {
		.info = rej->ari,
		.info_len = rej->ari_length,
		.with_data = memchr_inv(ib_event->private_data, 0, IB_CM_REJ_PRIVATE_DATA_SIZE),
	};
	enum cm_reason why;

	if (rcm_follow_redirect(id, lower, rej, &why))
		return RCM_INPUTS;
	event->status = rej->reason;
	event->param.conn.private_data = ib_event->private_data;
	event->param.conn.private_data_len = IB_CM_REJ_PRIVATE_DATA_SIZE;
	/* After a final event, the consumer may have freed the QP. */
	if (rcm_allows(id, RCM_GOT_REJECT)) {
		rcm_qp_to_error(id);
		if (why)
			rcm_record_failure(id, why, rej->reason, &ctx);
	}
	return RCM_GOT_REJECT;
}

/* Returns RCM_INPUTS for an event that needs no transition. */
static enum rcm_input rcm_ib_translate_event(struct rcm_id *id, struct ib_cm_id *lower,
					     const struct ib_cm_event *ib_event,
					     struct rdma_cm_event *event)
{
	switch (ib_event->event) {
	case IB_CM_REQ_ERROR:
	case IB_CM_REP_ERROR:
	case IB_CM_SIDR_REQ_ERROR:
		event->status = -ETIMEDOUT;
		return RCM_GOT_NO_ANSWER;
	case IB_CM_REP_RECEIVED:
		return rcm_ib_rep_received(id, lower, ib_event, event);
	case IB_CM_SIDR_REP_RECEIVED:
		return rcm_sidr_rep_received(id, ib_event, event);
	case IB_CM_REJ_RECEIVED:
		return rcm_ib_rej_received(id, lower, ib_event, event);
	case IB_CM_RTU_RECEIVED:
	case IB_CM_USER_ESTABLISHED:
		return RCM_GOT_ESTABLISHED;
	case IB_CM_DREQ_ERROR:
		event->status = -ETIMEDOUT;
		return RCM_GOT_DISCONNECT;
	case IB_CM_DREQ_RECEIVED:
		/* It has crossed ours, and the consumer has had its last event. */
		if (id->aborted)
			rcm_ib_send_disconnect(lower);
		return RCM_GOT_DISCONNECT;
	case IB_CM_DREP_RECEIVED:
		return RCM_GOT_DISCONNECT;
	case IB_CM_LAP_RECEIVED:
		ib_send_cm_apr(lower, IB_CM_APR_UNSUPPORTED, NULL, 0, NULL, 0);
		return RCM_INPUTS;
	case IB_CM_TIMEWAIT_EXIT:
		return RCM_TIMEWAIT_OVER;
	default:
		return RCM_INPUTS;
	}
}

/* Ends the event that the caller has begun. */
static int rcm_ib_deliver_event(struct rcm_id *id, struct ib_cm_id *lower,
				const struct ib_cm_event *ib_event)
{
	struct rdma_cm_event event = {};
	enum rcm_input input;

	if (ib_event->event == IB_CM_PEER_SILENT)
		return rcm_end_lower_event(id, rcm_abort(id, CM_REASON_PEER_SILENT, -ETIMEDOUT));
	if (ib_event->event == IB_CM_PEER_FORGOT)
		return rcm_end_lower_event(id, rcm_abort(id, CM_REASON_PEER_FORGOT, -ECONNRESET));
	rcm_path_query_peer_responded(id, ib_event);
	input = rcm_ib_translate_event(id, lower, ib_event, &event);
	return rcm_end_lower_event(id,
				   input == RCM_INPUTS ? 0 : rcm_deliver_event(id, input, &event));
}

static int rcm_ib_event(struct ib_cm_id *lower, const struct ib_cm_event *ib_event)
{
	struct rcm_id *id = lower->context;

	return rcm_begin_event(id) ? rcm_ib_deliver_event(id, lower, ib_event) : 0;
}

/*
 * Called from ib_cm's receive path, which must not block. So it takes only the events of a
 * plain connection; a REJ, for example, may start an address resolution.
 */
static int rcm_ib_prompt_event(struct ib_cm_id *lower, const struct ib_cm_event *ib_event)
{
	struct rcm_id *id = lower->context;

	switch (ib_event->event) {
	case IB_CM_REP_RECEIVED:
	case IB_CM_RTU_RECEIVED:
	case IB_CM_DREQ_RECEIVED:
	case IB_CM_DREP_RECEIVED:
		if (!id->pub.qp && rcm_begin_prompt_event(id))
			return rcm_ib_deliver_event(id, lower, ib_event);
		fallthrough;
	default:
		return -EWOULDBLOCK;
	}
}

void rcm_ib_own_lower(struct rcm_id *id, struct ib_cm_id *lower)
{
	lower->cm_handler = rcm_ib_event;
	lower->context = id;
	ib_cm_set_tag(lower, rcm_tag(id));
	ib_cm_set_user(lower, id->user);
	if (rcm_is_user(id))
		ib_cm_set_prompt_handler(lower, rcm_ib_prompt_event);
}
