// SPDX-License-Identifier: GPL-2.0
/* Our ids. Their handler takes no socket's lock: it leaves word for the work item. */
#include <cm_common/rdma_cm_exports.h>

#include "cm.h"
#include "namespace.h"

#define READ_DEPTH	4
/* rxe takes 7 for no limit, and would never find that a peer is dead. */
#define RETRY_COUNT	6
/* Credits rule out a missing buffer; 7 would wait for ever for a peer that lies. */
#define RNR_RETRY_COUNT	6

static void tell(struct sdp_cm *cm, enum sdp_cm_event event)
{
	/* Pairs with the acquire of whoever tests the bit. */
	smp_mb__before_atomic();
	set_bit(event, &cm->events);
	sdp_kick(cm->owner);
}

static void end(struct sdp_cm *cm, enum cm_reason reason, int error)
{
	if (test_bit(SDP_CM_ENDED, &cm->events))
		return;
	cm->reason = reason;
	cm->error = error;
	tell(cm, SDP_CM_ENDED);
}

static void keep_terms(struct sdp_cm *cm, const struct rdma_conn_param *param)
{
	cm->reads_out = param->initiator_depth;
	cm->reads_in = param->responder_resources;
	cm->data_len = min_t(size_t, param->private_data_len, sizeof(cm->data));
	if (cm->data_len)
		memcpy(cm->data, param->private_data, cm->data_len);
}

static int take_request(struct sdp_sock *ssk, struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	u32 most = READ_ONCE(sdp_to_sk(ssk)->sk_max_ack_backlog) + SDP_MOST_HELD;
	struct sdp_queue *queue = &ssk->queue;
	struct sdp_cm *cm;

	if (atomic_read(&queue->waiting) >= most) {
		sdp_count(ssk, SDP_LISTEN_DROPS, 1);
		return sdp_fail(ssk, CM_REASON_BACKLOG_FULL, -ENOBUFS);
	}
	cm = kzalloc(sizeof(*cm), GFP_KERNEL);
	if (!cm)
		return sdp_fail(ssk, CM_REASON_NO_MEMORY, -ENOMEM);
	cm->id = id;
	cm->owner = ssk;
	keep_terms(cm, &event->param.conn);
	id->context = cm;

	atomic_inc(&queue->waiting);
	spin_lock(&queue->lock);
	list_add_tail(&cm->link, &queue->requests);
	spin_unlock(&queue->lock);
	sdp_kick(ssk);
	return 0;
}

static int handler(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct sdp_cm *cm = id->context;
	int ret;

	switch (event->event) {
	case RDMA_CM_EVENT_CONNECT_REQUEST:
		ret = take_request(cm->owner, id, event);
		if (ret && cm->awaits_one)
			end(cm, CM_REASON_NO_MEMORY, ENOBUFS);
		return ret;
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		if (rdma_resolve_route(id, SDP_RESOLVE_MS))
			end(cm, CM_REASON_SDP_CONNECT_FAILED, EHOSTUNREACH);
		break;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		tell(cm, SDP_CM_ROUTE_READY);
		break;
	case RDMA_CM_EVENT_CONNECT_RESPONSE:
		keep_terms(cm, &event->param.conn);
		tell(cm, SDP_CM_RESPONSE);
		break;
	case RDMA_CM_EVENT_ESTABLISHED:
		tell(cm, SDP_CM_ESTABLISHED);
		break;
	case RDMA_CM_EVENT_ADDR_ERROR:
		end(cm, CM_REASON_SDP_CONNECT_FAILED,
		    event->status == -ETIMEDOUT || event->status == -EHOSTUNREACH ? EHOSTUNREACH :
										    ENETUNREACH);
		break;
	case RDMA_CM_EVENT_ROUTE_ERROR:
		end(cm, CM_REASON_SDP_CONNECT_FAILED, EHOSTUNREACH);
		break;
	case RDMA_CM_EVENT_UNREACHABLE:
		end(cm, CM_REASON_NO_ANSWER, ETIMEDOUT);
		break;
	case RDMA_CM_EVENT_REJECTED:
		end(cm, CM_REASON_PEER_REJECTED, ECONNREFUSED);
		break;
	case RDMA_CM_EVENT_CONNECT_ERROR:
		end(cm, CM_REASON_SDP_CONNECT_FAILED,
		    event->status == -ETIMEDOUT ? ETIMEDOUT : ECONNREFUSED);
		break;
	case RDMA_CM_EVENT_DISCONNECTED:
		end(cm, CM_REASON_SDP_PEER_LEFT, ECONNREFUSED);
		break;
	case RDMA_CM_EVENT_DEVICE_REMOVAL:
		end(cm, CM_REASON_DEVICE_REMOVED, ENETUNREACH);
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
	cm->id = rdma_create_id(sdp_net(ssk), handler, cm, RDMA_PS_SDP, IB_QPT_RC);
	if (IS_ERR(cm->id)) {
		kfree(cm);
		return NULL;
	}
	rdma_charge_id(cm->id);
	rdma_set_id_user(cm->id, sdp_to_sk(ssk)->sk_uid);
	return cm;
}

/* Refuses a request, and disconnects a connection. @cm may be NULL. */
void sdp_cm_destroy(struct sdp_cm *cm)
{
	if (!cm)
		return;
	rdma_destroy_id(cm->id);
	sdp_port_unreserve(cm);
	kfree(cm);
}

void sdp_cm_give(struct sdp_cm *cm, struct sdp_sock *owner)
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

/* SO_BINDTODEVICE does not steer the route, but no other interface is used. */
bool sdp_cm_suits_interface(struct sdp_cm *cm, struct sdp_sock *ssk)
{
	int wanted = READ_ONCE(sdp_to_sk(ssk)->sk_bound_dev_if);

	return !wanted || wanted == cm->id->route.addr.dev_addr.bound_dev_if;
}

static struct rdma_conn_param terms(struct sdp_cm *cm, const void *data, u8 len)
{
	const struct ib_device_attr *device = &cm->id->device->attrs;

	cm->reads_out = min3((int)cm->reads_out, READ_DEPTH, device->max_qp_init_rd_atom);
	cm->reads_in = min3((int)cm->reads_in, READ_DEPTH, device->max_qp_rd_atom);
	return (struct rdma_conn_param) {
		.private_data = data,
		.private_data_len = len,
		.initiator_depth = cm->reads_out,
		.responder_resources = cm->reads_in,
		.retry_count = RETRY_COUNT,
		.rnr_retry_count = RNR_RETRY_COUNT,
	};
}

/* The caller has set the read depths that the peer allows, as far as it knows them. */
int sdp_cm_connect(struct sdp_cm *cm, const void *data, u8 len)
{
	struct rdma_conn_param param = terms(cm, data, len);

	return rdma_connect(cm->id, &param);
}

static int accept(struct sdp_cm *cm, struct rdma_conn_param *param)
{
	int ret;

	rdma_lock_handler(cm->id);
	ret = rdma_accept(cm->id, param);
	rdma_unlock_handler(cm->id);
	return ret;
}

int sdp_cm_accept(struct sdp_cm *cm, const void *data, u8 len)
{
	struct rdma_conn_param param = terms(cm, data, len);

	return accept(cm, &param);
}

int sdp_cm_confirm(struct sdp_cm *cm)
{
	return accept(cm, NULL);
}

/* Bring new requests under the socket's lock. */
void sdp_cm_collect_requests(struct sdp_sock *ssk)
{
	spin_lock(&ssk->queue.lock);
	list_splice_tail_init(&ssk->queue.requests, &ssk->queue.held);
	spin_unlock(&ssk->queue.lock);
}

void sdp_cm_unhold(struct sdp_sock *ssk, struct sdp_cm *request)
{
	list_del(&request->link);
	atomic_dec(&ssk->queue.waiting);
}

/* Once the id that listened for them has been destroyed. */
void sdp_cm_refuse_requests(struct sdp_sock *ssk)
{
	struct sdp_cm *request, *next;

	sdp_cm_collect_requests(ssk);
	list_for_each_entry_safe(request, next, &ssk->queue.held, link) {
		sdp_cm_unhold(ssk, request);
		sdp_cm_destroy(request);
	}
}
