// SPDX-License-Identifier: GPL-2.0
/*
 * The iWARP transport: turning calls into iw_cm's, and its events into inputs of our state
 * table.
 */
#include <cm_common/iw_cm_exports.h>

#include "../namespace.h"
#include "../route/route.h"
#include "iwarp.h"

static struct rdma_conn_param rcm_iwarp_event_conn_param(const struct iw_cm_event *iw_event)
{
	return (struct rdma_conn_param) {
		.private_data = iw_event->private_data,
		.private_data_len = iw_event->private_data_len,
		.initiator_depth = iw_event->ird,
		.responder_resources = iw_event->ord,
	};
}

static enum rcm_input rcm_iwarp_event_input(const struct iw_cm_event *iw_event)
{
	if (iw_event->event == IW_CM_EVENT_CLOSE)
		return RCM_GOT_DISCONNECT;
	if (iw_event->event == IW_CM_EVENT_ESTABLISHED || !iw_event->status)
		return RCM_GOT_ESTABLISHED;
	if (iw_event->status == -ECONNREFUSED || iw_event->status == -ECONNRESET)
		return RCM_GOT_REJECT;
	return iw_event->status == -ETIMEDOUT ? RCM_GOT_NO_ANSWER : RCM_GOT_ERROR;
}

/* Even an orderly close is an error if it comes in place of the reply. */
static int rcm_iwarp_close_status(struct rcm_id *id, int status)
{
	if (!status && rcm_allows(id, RCM_GOT_RESPONSE))
		status = -ECONNRESET;
	if (status && rcm_allows(id, RCM_GOT_DISCONNECT))
		rcm_fail(id, status == -ETIMEDOUT && rcm_is_connected(id) ?
			     CM_REASON_PEER_SILENT : CM_REASON_CONNECTION_RESET, status);
	/* The QP has closed it. librdmacm disconnects that way; a kernel consumer would tell us. */
	else if (rcm_is_connected(id) && !iw_cm_peer_has_closed(rcm_conn(id)))
		rcm_record_end(id, rcm_is_user(id) ? CM_REASON_ENDED_BY_DISCONNECT :
						     CM_REASON_QP_ERROR, 0);
	return status;
}

/* Called inside an event, which it ends. */
static int rcm_iwarp_deliver_event(struct rcm_id *id, struct iw_cm_event *iw_event)
{
	enum rcm_input input = rcm_iwarp_event_input(iw_event);
	struct rdma_cm_event event = {};

	event.status = iw_event->status;
	event.param.conn = rcm_iwarp_event_conn_param(iw_event);
	/* A rejecting MPA Reply may say which depths would work. Stock hides those of a driver. */
	if (input != RCM_GOT_ESTABLISHED && !id->uses_handoff) {
		event.param.conn.initiator_depth = 0;
		event.param.conn.responder_resources = 0;
	}
	if (input == RCM_GOT_DISCONNECT)
		event.status = rcm_iwarp_close_status(id, event.status);
	return rcm_end_lower_event(id, rcm_deliver_event(id, input, &event));
}

int rcm_iwarp_event(struct iw_cm_id *lower, struct iw_cm_event *iw_event)
{
	struct rcm_id *id = lower->context;

	return rcm_begin_event(id) ? rcm_iwarp_deliver_event(id, iw_event) : 0;
}

static int rcm_iwarp_prompt_event(struct iw_cm_id *lower, struct iw_cm_event *iw_event)
{
	struct rcm_id *id = lower->context;

	return rcm_begin_prompt_event(id) ? rcm_iwarp_deliver_event(id, iw_event) : -EWOULDBLOCK;
}

static void rcm_iwarp_set_prompt_handler(struct rcm_id *id, struct iw_cm_id *lower,
					 iw_cm_handler handler)
{
	if (rcm_is_user(id) && !id->uses_handoff)
		iw_cm_set_prompt_handler(lower, handler);
}

/*
 * The child stays on the device that has the connection, even if its address is on another
 * netdev.
 */
static void rcm_iwarp_find_source(struct rcm_id *child, struct rcm_id *on_device,
				  struct rcm_source *source)
{
	struct ib_device *ibdev = on_device->pub.device;
	struct net_device *ndev;
	u32 port_num;

	ndev = dev_get_by_index(rcm_net(child), rcm_dev_addr(child)->bound_dev_if);
	port_num = ndev ? rcm_iwarp_port_for(ibdev, ndev) : 0;
	dev_put(ndev);
	rcm_source_hold(source, on_device->dev,
			port_num ?: on_device->pub.port_num ?: rdma_start_port(ibdev), NULL);
}

static int rcm_iwarp_offer_child(struct rcm_id *listener, struct rcm_id *on_device,
				 struct iw_cm_id *lower, struct iw_cm_event *iw_event,
				 struct rdma_cm_event *event)
{
	struct rcm_source source;
	union rcm_address *src;
	enum cm_reason reason;
	struct rcm_id *child;
	int ret;

	if (!rcm_allows(listener, RCM_GOT_REQUEST))
		return rcm_fail(listener, CM_REASON_NO_LISTENER, -ECONNREFUSED);
	child = rcm_id_create_like(listener, IB_QPT_RC);
	if (IS_ERR(child))
		return PTR_ERR(child);
	/* A wildcard listener of that space listens here too, but no iWARP port accepts its ids. */
	if (rcm_ps(child)->infiniband_only)
		child->pub.ps = RDMA_PS_TCP;
	src = rcm_src(&child->pub);
	rcm_address_import(src, (struct sockaddr *)&iw_event->local_addr);
	rcm_address_import(rcm_dst(&child->pub), (struct sockaddr *)&iw_event->remote_addr);
	if (rcm_address_is_link_local(src))
		rcm_dev_addr(child)->bound_dev_if = src->v6.sin6_scope_id;
	reason = rcm_iwarp_loopback_request(on_device, child);
	ret = reason ? -ECONNREFUSED : rdma_translate_ip(&src->any, rcm_dev_addr(child));
	if (ret) {
		rdma_destroy_id(&child->pub);
		return rcm_fail(listener, reason ?: CM_REASON_ADDRESS_NOT_LOCAL, ret);
	}

	rcm_iwarp_find_source(child, on_device, &source);
	event->param.conn = rcm_iwarp_event_conn_param(iw_event);
	lower->cm_handler = rcm_iwarp_event;
	lower->context = child;
	iw_cm_set_tag(lower, rcm_tag(child));
	rcm_iwarp_set_prompt_handler(listener, lower, rcm_iwarp_prompt_event);
	return rcm_offer_child(child, &source, lower, event);
}

static int rcm_iwarp_handle_request(struct iw_cm_id *lower, struct iw_cm_event *iw_event,
				    bool prompt)
{
	struct rcm_id *on_device = lower->context;
	struct rcm_id *listener = on_device->parent ?: on_device;
	struct rdma_cm_event event = {};
	int ret;

	if (prompt && !rcm_begin_prompt_event(listener))
		return -EWOULDBLOCK;
	if (!prompt && !rcm_begin_event(listener))
		return rcm_fail(NULL, CM_REASON_NO_LISTENER, -ECONNREFUSED);
	ret = rcm_iwarp_offer_child(listener, on_device, lower, iw_event, &event);
	/*
	 * A handoff Responder gets one event for each socket. If it has seen no request for
	 * this one, have iw_cm report the error. Userspace never sees a request that rdma_ucm
	 * has refused.
	 */
	if (listener->uses_handoff &&
	    (event.event != RDMA_CM_EVENT_CONNECT_REQUEST || rcm_is_user(listener)))
		iw_event->status = ret;
	rcm_end_event(listener, 0);
	return ret;
}

/* An error makes iw_cm reject the request. */
int rcm_iwarp_listen_event(struct iw_cm_id *lower, struct iw_cm_event *iw_event)
{
	return rcm_iwarp_handle_request(lower, iw_event, false);
}

static int rcm_iwarp_prompt_listen_event(struct iw_cm_id *lower, struct iw_cm_event *iw_event)
{
	return rcm_iwarp_handle_request(lower, iw_event, true);
}

struct iw_cm_id *rcm_iwarp_create_lower(struct rcm_id *id, iw_cm_handler handler)
{
	struct iw_cm_id *lower = iw_create_cm_id(id->pub.device, handler, id);
	struct rcm_options options = rcm_options(id);

	if (IS_ERR(lower))
		return rcm_lower_create_failed(id, lower);
	iw_cm_set_tag(lower, rcm_tag(id));
	lower->local_addr = id->pub.route.addr.src_addr;
	lower->tos = options.tos;
	lower->tos_set = options.tos_set;
	if (!net_eq(rcm_net(id), &init_net))
		iw_cm_leave_unmapped(lower);
	return lower;
}

static void *rcm_iwarp_lower_or_error(struct iw_cm_id *lower, int status)
{
	if (!status)
		return lower;
	iw_destroy_cm_id(lower);
	return ERR_PTR(status);
}

static void *rcm_iwarp_listen(struct rcm_id *id)
{
	struct iw_cm_id *lower;

	if (rcm_ps(id)->iwarp_by_handoff)
		return NULL;
	lower = rcm_iwarp_create_lower(id, rcm_iwarp_listen_event);
	if (IS_ERR(lower))
		return lower;
	lower->afonly = rcm_options(id).afonly;
	rcm_iwarp_set_prompt_handler(id, lower, rcm_iwarp_prompt_listen_event);
	/* Its clients do not ask a port mapper. */
	if (rcm_address_is_loopback(rcm_src(&id->pub)))
		iw_cm_leave_unmapped(lower);
	return rcm_iwarp_lower_or_error(lower, iw_cm_listen(lower, id->backlog));
}

static struct iw_cm_conn_param rcm_iwarp_conn_param(struct rcm_id *id,
						    const struct rdma_conn_param *param)
{
	struct iw_cm_conn_param iw_param = { .qpn = id->qp_num.value };

	if (param) {
		iw_param.private_data = param->private_data;
		iw_param.private_data_len = param->private_data ? param->private_data_len : 0;
		iw_param.ord = param->initiator_depth;
		iw_param.ird = param->responder_resources;
	}
	return iw_param;
}

static int rcm_iwarp_connect_lower(struct rcm_id *id, struct iw_cm_id *lower,
				   const struct rdma_conn_param *param)
{
	struct iw_cm_conn_param iw_param = rcm_iwarp_conn_param(id, param);

	return rcm_qp_advance(id, lower, IB_QPS_RTR, NULL) ?: iw_cm_connect(lower, &iw_param);
}

static void *rcm_iwarp_connect(struct rcm_id *id, const struct rdma_conn_param *param,
			       const struct rdma_ucm_ece *ece)
{
	struct iw_cm_id *lower = rcm_conn(id);

	/* After a handoff the lower id exists, and keeps its socket even if this call fails. */
	if (lower)
		return ERR_PTR(rcm_iwarp_connect_lower(id, lower, param)) ?: lower;
	lower = rcm_iwarp_create_lower(id, rcm_iwarp_event);
	if (IS_ERR(lower))
		return lower;
	lower->remote_addr = id->pub.route.addr.dst_addr;
	rcm_iwarp_set_prompt_handler(id, lower, rcm_iwarp_prompt_event);
	return rcm_iwarp_lower_or_error(lower, rcm_iwarp_loopback_connect(id, lower) ?:
					       rcm_iwarp_connect_lower(id, lower, param));
}

static int rcm_iwarp_accept(struct rcm_id *id, void *conn, const struct rdma_conn_param *param,
			    const struct rdma_ucm_ece *ece)
{
	struct iw_cm_conn_param iw_param = rcm_iwarp_conn_param(id, param);

	if (!param)
		return rcm_fail(id, CM_REASON_NO_PARAMETERS, -EINVAL);
	return rcm_qp_advance(id, conn, IB_QPS_RTR, NULL) ?: iw_cm_accept(conn, &iw_param);
}

static int rcm_iwarp_reject(struct rcm_id *id, void *conn, const void *data, u8 len, u8 reason)
{
	int ret = iw_cm_reject(conn, data, data ? len : 0);

	/* A driver may be asked only once to answer a request, even if that fails. */
	if (ret && READ_ONCE(id->state) == RCM_REQUESTED)
		rcm_step(id, RCM_REJECT);
	return ret;
}

static int rcm_iwarp_disconnect(struct rcm_id *id, void *conn)
{
	return iw_cm_disconnect(conn, 0);
}

static void rcm_iwarp_abort(struct rcm_id *id, void *conn)
{
	iw_cm_disconnect(conn, 1);
}

static bool rcm_iwarp_is_established(void *conn)
{
	return iw_cm_is_established(conn);
}

static enum cm_reason rcm_iwarp_find_fault(struct rcm_id *id, void *conn)
{
	return iw_cm_is_stalled(conn, rcm_net(id), rcm_dev_addr(id)->bound_dev_if) ?
	       CM_REASON_DATA_UNACKNOWLEDGED : CM_REASON_NONE;
}

static void rcm_iwarp_set_keepalive(struct rcm_id *id, void *conn, u32 period_ms)
{
	int ret = iw_cm_set_keepalive(conn, rcm_net(id), rcm_dev_addr(id)->bound_dev_if, period_ms);

	if (ret)
		rcm_fail(id, CM_REASON_DRIVER_NO_KEEPALIVE, ret);
}

static bool rcm_iwarp_abort_connect(void *conn)
{
	return iw_cm_abort_connect(conn);
}

static int rcm_iwarp_qp_attr(struct rcm_id *id, void *conn, struct ib_qp_attr *attr, int *mask)
{
	int ret = 0;

	if (conn) {
		ret = iw_cm_init_qp_attr(conn, attr, mask);
	} else {
		attr->qp_access_flags = 0;
		*mask = IB_QP_STATE | IB_QP_ACCESS_FLAGS;
	}
	if (ret)
		return ret;
	attr->port_num = id->pub.port_num;
	*mask |= IB_QP_PORT;
	return 0;
}

static void rcm_iwarp_release(void *conn)
{
	iw_destroy_cm_id(conn);
}

const struct rcm_transport rcm_iwarp_transport = {
	.listen = rcm_iwarp_listen,
	.connect = rcm_iwarp_connect,
	.accept = rcm_iwarp_accept,
	.reject = rcm_iwarp_reject,
	.disconnect = rcm_iwarp_disconnect,
	.abort = rcm_iwarp_abort,
	.is_established = rcm_iwarp_is_established,
	.find_fault = rcm_iwarp_find_fault,
	.set_keepalive = rcm_iwarp_set_keepalive,
	.abort_connect = rcm_iwarp_abort_connect,
	.qp_attr = rcm_iwarp_qp_attr,
	.release = rcm_iwarp_release,
	.reject_msg = iwcm_reject_msg,
	.consumer_reject_status = -ECONNREFUSED,
	.request_name = "request",
};

struct iw_cm_id *rdma_iw_cm_id(struct rdma_cm_id *pub)
{
	struct rcm_id *id = to_rcm_id(pub);
	void *conn = rcm_conn(id);

	return conn && id->transport == &rcm_iwarp_transport ? conn : NULL;
}
EXPORT_SYMBOL(rdma_iw_cm_id);
