// SPDX-License-Identifier: GPL-2.0
/* An id's work item: the only caller of the consumer's handler. */
#include <rdma/ib_cache.h>

#include "receive.h"

static u16 packet_pkey(const struct ibcm_rx *rx)
{
	struct ibcm_port *port = rx->sender.port;
	u16 pkey = 0;

	ib_get_cached_pkey(port->dev->ibdev, port->num, rx->wc->wc->pkey_index, &pkey);
	return pkey;
}

/* An event shows depths and timeouts from the receiver's side. */
static void describe_req(struct ibcm_id *listener, struct ibcm_rx *rx,
			 struct ib_cm_req_event_param *param)
{
	const struct ibcm_req *req = &rx->msg.req;

	param->listen_id = &listener->pub;
	param->port = rdma_ah_get_port_num(&rx->child->data_route.ah);
	param->bth_pkey = packet_pkey(rx);
	param->primary_path = &rx->path;
	param->alternate_path = rx->has_alternate ? &rx->alternate_path : NULL;
	if (param->port == rx->sender.port->num)
		param->ppath_sgid_attr = rx->back.ah.grh.sgid_attr;
	param->qp_type = rx->child->qp.type;
	param->remote_ca_guid = cpu_to_be64(req->qp.ca_guid);
	param->remote_qpn = req->qp.qpn;
	param->remote_qkey = req->qp.qkey;
	param->starting_psn = req->qp.starting_psn;
	param->responder_resources = req->qp.initiator_depth;
	param->initiator_depth = req->qp.responder_resources;
	param->flow_control = req->qp.flow_control;
	param->rnr_retry_count = req->qp.rnr_retry_count;
	param->srq = req->qp.srq;
	param->retry_count = req->retry_count;
	param->local_cm_response_timeout = req->remote_response_timeout;
	param->remote_cm_response_timeout = req->local_response_timeout;
	param->ece = (struct rdma_ucm_ece) { rx->msg.ece_vendor, rx->msg.ece_options };
}

static void describe_rep(const struct ibcm_id *id, const struct ibcm_msg *msg,
			 struct ib_cm_rep_event_param *param)
{
	const struct ibcm_rep *rep = &msg->rep;

	param->remote_ca_guid = cpu_to_be64(rep->qp.ca_guid);
	param->remote_qpn = id->qp.remote_qpn;
	param->remote_qkey = rep->qp.qkey;
	param->starting_psn = rep->qp.starting_psn;
	param->responder_resources = rep->qp.initiator_depth;
	param->initiator_depth = rep->qp.responder_resources;
	param->flow_control = rep->qp.flow_control;
	param->rnr_retry_count = rep->qp.rnr_retry_count;
	param->srq = rep->qp.srq;
	param->target_ack_delay = rep->target_ack_delay;
	param->failover_accepted = rep->failover;
	param->ece = (struct rdma_ucm_ece) { msg->ece_vendor, msg->ece_options };
}

static void describe(struct ibcm_id *id, struct ibcm_rx *rx, struct ib_cm_event *event)
{
	const struct ibcm_msg *msg = &rx->msg;

	event->event = rx->event;
	event->private_data = (void *)msg->data;

	switch (msg->kind) {
	case IBCM_REQ:
		describe_req(id->desk.listener, rx, &event->param.req_rcvd);
		break;
	case IBCM_REP:
		describe_rep(id, msg, &event->param.rep_rcvd);
		break;
	case IBCM_MRA:
		event->param.mra_rcvd.service_timeout = msg->mra.service_timeout;
		break;
	case IBCM_REJ:
		event->param.rej_rcvd = (struct ib_cm_rej_event_param) {
			.reason = msg->rej.reason,
			.ari = (void *)msg->info,
			.ari_length = msg->info_len,
		};
		break;
	case IBCM_LAP:
		event->param.lap_rcvd.alternate_path = &rx->alternate_path;
		break;
	case IBCM_APR:
		event->param.apr_rcvd = (struct ib_cm_apr_event_param) {
			.ap_status = msg->apr.status,
			.apr_info = (void *)msg->info,
			.info_len = msg->info_len,
		};
		break;
	case IBCM_SIDR_REQ:
		event->param.sidr_req_rcvd = (struct ib_cm_sidr_req_event_param) {
			.listen_id = &id->desk.listener->pub,
			.service_id = cpu_to_be64(msg->sidr_req.service_id),
			.sgid_attr = rx->back.ah.grh.sgid_attr,
			.bth_pkey = packet_pkey(rx),
			.port = rx->sender.port->num,
			.pkey = msg->sidr_req.pkey,
		};
		break;
	case IBCM_SIDR_REP:
		event->param.sidr_rep_rcvd = (struct ib_cm_sidr_rep_event_param) {
			.status = msg->sidr_rep.status,
			.qkey = msg->sidr_rep.qkey,
			.qpn = msg->sidr_rep.qpn,
			.info = (void *)msg->info,
			.info_len = msg->info_len,
			.sgid_attr = id->cm_route.ah.grh.sgid_attr,
		};
		break;
	default:
		break;
	}
}

/* The caller has entered the id's mailbox; this leaves it. */
static void call_handler(struct ibcm_id *id, const struct ib_cm_event *event)
{
	int ret = id->pub.cm_handler(&id->pub, event);
	bool destroy;

	spin_lock_irq(&id->lock);
	destroy = ret && cm_mailbox_close(&id->mailbox);
	cm_mailbox_leave(&id->mailbox);
	spin_unlock_irq(&id->lock);
	if (destroy)
		ibcm_id_destroy_closed(id, ret == -ENOMEM && event->event == IB_CM_REQ_RECEIVED);
}

static void deliver_request(struct ibcm_id *desk, struct ibcm_rx *rx,
			    const struct ib_cm_event *event)
{
	struct ibcm_id *listener = desk->desk.listener;
	struct ibcm_id *child = rx->child;

	spin_lock_irq(&child->lock);
	child->pub.cm_handler = listener->pub.cm_handler;
	child->pub.context = listener->pub.context;
	child->announced = true;
	cm_mailbox_enter(&child->mailbox);
	spin_unlock_irq(&child->lock);
	call_handler(child, event);
	/* Before the listener's destroy returns, since it holds a GID entry. */
	ibcm_rx_free(rx);

	spin_lock_irq(&desk->lock);
	desk->desk.waiting--;
	cm_mailbox_leave(&desk->mailbox);
	spin_unlock_irq(&desk->lock);
}

/* Leaving a state that has a TIMEOUT cell stops the timer, so the id is still in one. */
static void take_timeout(struct ibcm_id *id, struct ib_cm_event *event)
{
	id->timed_out = false;
	event->event = ibcm_cell(ibcm_state(id), IBCM_TIMEOUT)->event;
	if (ibcm_state_awaits(ibcm_state(id)))
		event->param.send_status = id->request.send_status ?: IB_WC_RESP_TIMEOUT_ERR;
	ibcm_step(id, IBCM_TIMEOUT, NULL);
}

/* A timeout waits until the mailbox is empty, so its event needs no letter. */
static bool serve_next(struct ibcm_id *id)
{
	struct ib_cm_event event = {};
	struct ibcm_rx *rx = NULL;
	struct list_head *letter;
	bool deliver;

	spin_lock_irq(&id->lock);
	letter = cm_mailbox_take(&id->mailbox);
	if (!letter && !id->timed_out) {
		cm_mailbox_sleep(&id->mailbox);
		spin_unlock_irq(&id->lock);
		return false;
	}
	if (letter) {
		rx = list_entry(letter, struct ibcm_rx, letter);
		describe(id, rx, &event);
	} else {
		take_timeout(id, &event);
	}
	deliver = cm_mailbox_enter(&id->mailbox);
	spin_unlock_irq(&id->lock);

	if (rx && rx->child) {
		deliver_request(id, rx, &event);
		return true;
	}
	if (deliver)
		call_handler(id, &event);
	if (rx)
		ibcm_rx_free(rx);
	return true;
}

void ibcm_mailbox_work(struct work_struct *work)
{
	struct ibcm_id *id = container_of(work, struct ibcm_id, mailbox.work);

	while (serve_next(id))
		cond_resched();
	ibcm_id_put(id);
}
