// SPDX-License-Identifier: GPL-2.0
/*
 * SDP's rdma_cm ids. Their event handler takes no socket lock. It records each event in the struct
 * sdp_cm and queues the socket's work item, which acts on it in connect.c or listen.c.
 */
#include <cm_common/rdma_cm_exports.h>
#include <net/l3mdev.h>

#include "cm.h"
#include "namespace.h"

#define SDP_MAX_READ_DEPTH	4
/* Not 7, which rxe takes to mean no limit, so that it would never detect a dead peer. */
#define SDP_RETRY_COUNT		6
/*
 * Credits rule out RNR NAKs. With 7 we would wait for ever on a peer that lies about its credits.
 */
#define SDP_RNR_RETRY_COUNT	6

static void sdp_cm_post_event(struct sdp_cm *cm, enum sdp_cm_event event)
{
	/* Publish the event's fields before its bit. Pairs with the acquire of the bit's reader. */
	smp_mb__before_atomic();
	set_bit(event, &cm->events);
	sdp_queue_work(cm->owner);
}

static void sdp_cm_set_ended(struct sdp_cm *cm, enum cm_reason reason, int error)
{
	if (test_bit(SDP_CM_ENDED, &cm->events))
		return;
	cm->reason = reason;
	cm->error = error;
	sdp_cm_post_event(cm, SDP_CM_ENDED);
}

static void sdp_cm_save_conn_param(struct sdp_cm *cm, const struct rdma_conn_param *param)
{
	cm->ord = param->initiator_depth;
	cm->ird = param->responder_resources;
	cm->data_len = min_t(size_t, param->private_data_len, sizeof(cm->data));
	if (cm->data_len)
		memcpy(cm->data, param->private_data, cm->data_len);
}

static int sdp_cm_check_backlog(struct sdp_sock *ssk)
{
	u32 limit = READ_ONCE(sdp_to_sk(ssk)->sk_max_ack_backlog) + SDP_MAX_DEFERRED;

	if (atomic_read(&ssk->accept_queue.nr_requests) < limit)
		return 0;
	sdp_count(ssk, SDP_LISTEN_DROPS, 1);
	return sdp_fail(ssk, CM_REASON_BACKLOG_FULL, -ENOBUFS);
}

static void sdp_cm_add_request(struct sdp_sock *ssk, struct sdp_cm *request)
{
	struct sdp_accept_queue *queue = &ssk->accept_queue;

	atomic_inc(&queue->nr_requests);
	spin_lock(&queue->lock);
	list_add_tail(&request->node, &queue->requests);
	spin_unlock(&queue->lock);
	sdp_queue_work(ssk);
}

/* Give a dequeued request to another listener, which the caller has locked. */
bool sdp_cm_pass_request(struct sdp_sock *ssk, struct sdp_cm *request)
{
	if (sdp_cm_check_backlog(ssk))
		return false;
	sdp_cm_set_owner(request, ssk);
	sdp_cm_add_request(ssk, request);
	return true;
}

static int sdp_cm_queue_request(struct sdp_sock *ssk, struct rdma_cm_id *id,
				struct rdma_cm_event *event)
{
	struct sdp_cm *cm;

	if (sdp_cm_check_backlog(ssk))
		return -ENOBUFS;
	cm = kzalloc(sizeof(*cm), GFP_KERNEL);
	if (!cm)
		return sdp_fail(ssk, CM_REASON_NO_MEMORY, -ENOMEM);
	cm->id = id;
	cm->owner = ssk;
	sdp_cm_save_conn_param(cm, &event->param.conn);
	id->context = cm;
	sdp_cm_add_request(ssk, cm);
	return 0;
}

static int sdp_cm_event_handler(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct sdp_cm *cm = id->context;
	int ret;

	switch (event->event) {
	case RDMA_CM_EVENT_CONNECT_REQUEST:
		ret = sdp_cm_queue_request(cm->owner, id, event);
		if (ret && cm->is_responder)
			sdp_cm_set_ended(cm, CM_REASON_NO_MEMORY, ENOBUFS);
		return ret;
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		if (rdma_resolve_route(id, SDP_RESOLVE_TIMEOUT_MS))
			sdp_cm_set_ended(cm, CM_REASON_SDP_CONNECT_FAILED, EHOSTUNREACH);
		break;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		sdp_cm_post_event(cm, SDP_CM_ROUTE_READY);
		break;
	case RDMA_CM_EVENT_CONNECT_RESPONSE:
		sdp_cm_save_conn_param(cm, &event->param.conn);
		sdp_cm_post_event(cm, SDP_CM_RESPONSE);
		break;
	case RDMA_CM_EVENT_ESTABLISHED:
		sdp_cm_post_event(cm, SDP_CM_ESTABLISHED);
		break;
	case RDMA_CM_EVENT_ADDR_ERROR:
		sdp_cm_set_ended(cm, CM_REASON_SDP_CONNECT_FAILED,
				 event->status == -ETIMEDOUT || event->status == -EHOSTUNREACH ?
					 EHOSTUNREACH :
					 ENETUNREACH);
		break;
	case RDMA_CM_EVENT_ROUTE_ERROR:
		sdp_cm_set_ended(cm, CM_REASON_SDP_CONNECT_FAILED, EHOSTUNREACH);
		break;
	case RDMA_CM_EVENT_UNREACHABLE:
		sdp_cm_set_ended(cm, CM_REASON_NO_ANSWER, ETIMEDOUT);
		break;
	case RDMA_CM_EVENT_REJECTED:
		sdp_cm_set_ended(cm, CM_REASON_PEER_REJECTED, ECONNREFUSED);
		break;
	case RDMA_CM_EVENT_CONNECT_ERROR:
		sdp_cm_set_ended(cm, CM_REASON_SDP_CONNECT_FAILED,
				 event->status == -ETIMEDOUT ? ETIMEDOUT : ECONNREFUSED);
		break;
	case RDMA_CM_EVENT_DISCONNECTED:
		if (event->status == -ECONNABORTED)
			sdp_cm_set_ended(cm, CM_REASON_KILLED, ECONNABORTED);
		else if (event->status == -ETIMEDOUT)
			sdp_cm_set_ended(cm, CM_REASON_PEER_SILENT, ETIMEDOUT);
		else
			sdp_cm_set_ended(cm, CM_REASON_SDP_PEER_LEFT, ECONNREFUSED);
		break;
	case RDMA_CM_EVENT_DEVICE_REMOVAL:
		sdp_cm_set_ended(cm, CM_REASON_DEVICE_REMOVED, ENETUNREACH);
		break;
	default:
		break;
	}
	return 0;
}

struct sdp_cm *sdp_cm_create(struct sdp_sock *ssk)
{
	struct sdp_cm *cm = kzalloc(sizeof(*cm), SDP_GFP);

	if (!cm)
		return NULL;
	cm->owner = ssk;
	cm->id = rdma_create_id(sdp_net(ssk), sdp_cm_event_handler, cm, RDMA_PS_SDP, IB_QPT_RC);
	if (IS_ERR(cm->id)) {
		kfree(cm);
		return NULL;
	}
	rdma_charge_id(cm->id);
	rdma_set_id_user(cm->id, sdp_to_sk(ssk)->sk_uid);
	if (ssk->may_fall_back)
		rdma_set_id_optional(cm->id);
	return cm;
}

/* Destroy the id, which rejects a request or disconnects a connection. @cm may be NULL. */
void sdp_cm_destroy(struct sdp_cm *cm)
{
	if (!cm)
		return;
	rdma_destroy_id(cm->id);
	sdp_port_unreserve(cm);
	kfree(cm);
}

void sdp_cm_set_owner(struct sdp_cm *cm, struct sdp_sock *owner)
{
	rdma_lock_handler(cm->id);
	cm->owner = owner;
	rdma_unlock_handler(cm->id);
}

/* @cm may be NULL. */
bool sdp_cm_has_ended(struct sdp_cm *cm)
{
	return cm && test_bit_acquire(SDP_CM_ENDED, &cm->events);
}

bool sdp_cm_is_iwarp(struct sdp_cm *cm)
{
	return cm->id->device && rdma_protocol_iwarp(cm->id->device, cm->id->port_num);
}

/*
 * SO_BINDTODEVICE does not influence the route, but a route through another interface is refused.
 */
bool sdp_cm_matches_bound_dev(struct sdp_cm *cm, struct sdp_sock *ssk)
{
	int wanted = READ_ONCE(sdp_to_sk(ssk)->sk_bound_dev_if);
	int used = cm->id->route.addr.dev_addr.bound_dev_if;

	return !wanted || wanted == used ||
	       wanted == l3mdev_master_ifindex_by_index(sdp_net(ssk), used);
}

static struct rdma_conn_param sdp_cm_conn_param(struct sdp_cm *cm, const void *data, u8 len)
{
	const struct ib_device_attr *device = &cm->id->device->attrs;

	cm->ord = min3((int)cm->ord, SDP_MAX_READ_DEPTH, device->max_qp_init_rd_atom);
	cm->ird = min3((int)cm->ird, SDP_MAX_READ_DEPTH, device->max_qp_rd_atom);
	return (struct rdma_conn_param) {
		.private_data = data,
		.private_data_len = len,
		.initiator_depth = cm->ord,
		.responder_resources = cm->ird,
		.retry_count = SDP_RETRY_COUNT,
		.rnr_retry_count = SDP_RNR_RETRY_COUNT,
	};
}

/* The caller has set cm->ord and cm->ird to what the peer allows, as far as that is known. */
int sdp_cm_connect(struct sdp_cm *cm, const void *data, u8 len)
{
	struct rdma_conn_param param = sdp_cm_conn_param(cm, data, len);

	return rdma_connect(cm->id, &param);
}

static int sdp_cm_call_accept(struct sdp_cm *cm, struct rdma_conn_param *param)
{
	int ret;

	rdma_lock_handler(cm->id);
	ret = rdma_accept(cm->id, param);
	rdma_unlock_handler(cm->id);
	return ret;
}

int sdp_cm_accept(struct sdp_cm *cm, const void *data, u8 len)
{
	struct rdma_conn_param param = sdp_cm_conn_param(cm, data, len);

	return sdp_cm_call_accept(cm, &param);
}

int sdp_cm_send_rtu(struct sdp_cm *cm)
{
	return sdp_cm_call_accept(cm, NULL);
}

/* Move the new requests to the deferred list, which the socket's lock guards. */
void sdp_cm_collect_requests(struct sdp_sock *ssk)
{
	spin_lock(&ssk->accept_queue.lock);
	list_splice_tail_init(&ssk->accept_queue.requests, &ssk->accept_queue.deferred);
	spin_unlock(&ssk->accept_queue.lock);
}

void sdp_cm_dequeue_request(struct sdp_sock *ssk, struct sdp_cm *request)
{
	list_del(&request->node);
	atomic_dec(&ssk->accept_queue.nr_requests);
}

/* Reject every waiting request. The id that listened for them must have been destroyed. */
void sdp_cm_reject_requests(struct sdp_sock *ssk)
{
	struct sdp_cm *request, *next;

	sdp_cm_collect_requests(ssk);
	list_for_each_entry_safe(request, next, &ssk->accept_queue.deferred, node) {
		sdp_cm_dequeue_request(ssk, request);
		sdp_cm_destroy(request);
	}
}
