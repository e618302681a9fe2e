// SPDX-License-Identifier: GPL-2.0
/*
 * Delivery of events to the consumer.
 *
 * Normally the id's work item takes each event from the id's event queue and calls the
 * consumer's handler, which may sleep. A consumer may also set a prompt handler, which the
 * receive path calls directly when the queue is idle. A REQ or SIDR REQ waits in a listen
 * queue (listen.c), and the handler is called for the new child id.
 */
#include <cm_common/ib_cm_exports.h>
#include <rdma/ib_cache.h>

#include "event.h"
#include "id.h"
#include "rx.h"
#include "state.h"
#include "step.h"

static u16 ibcm_rx_bth_pkey(const struct ibcm_rx *rx)
{
	struct ibcm_port *port = rx->sender.port;
	u16 pkey = 0;

	ib_get_cached_pkey(port->dev->ibdev, port->num, rx->wc->wc->pkey_index, &pkey);
	return pkey;
}

/* The event gives the RDMA Read depths and the timeouts from the receiver's point of view. */
static void ibcm_event_fill_req(struct ibcm_id *listener, struct ibcm_rx *rx,
				struct ib_cm_req_event_param *param)
{
	const struct ibcm_req *req = &rx->msg.req;

	param->listen_id = &listener->pub;
	param->port = rdma_ah_get_port_num(&rx->child->data_route.ah);
	param->bth_pkey = ibcm_rx_bth_pkey(rx);
	param->primary_path = &rx->path;
	param->alternate_path = rx->has_alternate ? &rx->alternate_path : NULL;
	if (param->port == rx->sender.port->num)
		param->ppath_sgid_attr = rx->reply_path.ah.grh.sgid_attr;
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

static void ibcm_event_fill_rep(const struct ibcm_id *id, const struct ibcm_msg *msg,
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

/* Fills in @event from the message in @rx. Needs the id's lock. */
static void ibcm_event_fill(struct ibcm_id *id, struct ibcm_rx *rx, struct ib_cm_event *event)
{
	const struct ibcm_msg *msg = &rx->msg;

	event->event = rx->event;
	event->private_data = (void *)msg->data;

	switch (msg->kind) {
	case IBCM_REQ:
		ibcm_event_fill_req(id->listen_queue.listener, rx, &event->param.req_rcvd);
		break;
	case IBCM_REP:
		ibcm_event_fill_rep(id, msg, &event->param.rep_rcvd);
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
			.listen_id = &id->listen_queue.listener->pub,
			.service_id = cpu_to_be64(msg->sidr_req.service_id),
			.sgid_attr = rx->reply_path.ah.grh.sgid_attr,
			.bth_pkey = ibcm_rx_bth_pkey(rx),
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

/*
 * The consumer's handler has returned, so mark it as no longer running. A nonzero
 * @handler_ret asks us to destroy the id. If the handler had no memory for a REQ, no REJ is
 * sent, so that the peer's retransmission can succeed.
 */
static void ibcm_event_finish(struct ibcm_id *id, const struct ib_cm_event *event, int handler_ret)
{
	bool destroy;

	spin_lock_irq(&id->lock);
	destroy = handler_ret && cm_evq_close(&id->evq);
	cm_evq_leave_handler(&id->evq);
	spin_unlock_irq(&id->lock);
	if (destroy)
		ibcm_id_destroy_closed(id, handler_ret == -ENOMEM &&
				       event->event == IB_CM_REQ_RECEIVED);
}

/* Gives the child its listener's handler and context, and marks that handler as running. */
static struct ibcm_id *ibcm_event_begin_request(struct ibcm_id *queue, struct ibcm_rx *rx)
{
	struct ibcm_id *listener = queue->listen_queue.listener;
	struct ibcm_id *child = rx->child;

	spin_lock_irq(&child->lock);
	child->pub.cm_handler = listener->pub.cm_handler;
	child->pub.context = listener->pub.context;
	child->delivered = true;
	cm_evq_enter_handler(&child->evq);
	spin_unlock_irq(&child->lock);
	return child;
}

static void ibcm_event_undo_request(struct ibcm_id *child)
{
	spin_lock_irq(&child->lock);
	child->delivered = false;
	cm_evq_leave_handler(&child->evq);
	spin_unlock_irq(&child->lock);
}

/* The prompt handler has declined the event. Put it back at the head of the queue. */
static void ibcm_event_requeue(struct ibcm_id *id, struct ibcm_rx *rx)
{
	if (rx->child)
		ibcm_event_undo_request(rx->child);
	spin_lock_irq(&id->lock);
	list_add(&rx->node, &id->evq.events);
	cm_evq_leave_handler(&id->evq);
	spin_unlock_irq(&id->lock);
}

/*
 * Calls @prompt_handler if there is one, and otherwise the ordinary handler. The caller has
 * called cm_evq_enter_handler() on the queue that held @rx, and this function leaves it.
 */
static void ibcm_event_deliver(struct ibcm_id *id, struct ibcm_rx *rx,
			       const struct ib_cm_event *event, ib_cm_handler prompt_handler)
{
	struct ibcm_id *target = rx->child ? ibcm_event_begin_request(id, rx) : id;
	int handler_ret = (prompt_handler ?: target->pub.cm_handler)(&target->pub, event);

	if (prompt_handler && handler_ret == -EWOULDBLOCK) {
		ibcm_event_requeue(id, rx);
		return;
	}
	ibcm_event_finish(target, event, handler_ret);
	/* Free a request before the listener's destroy can return, because it holds a GID entry. */
	ibcm_rx_free(rx);
	if (target == id)
		return;
	spin_lock_irq(&id->lock);
	id->listen_queue.backlog--;
	cm_evq_leave_handler(&id->evq);
	spin_unlock_irq(&id->lock);
}

/*
 * Applies the timeout that timer.c has left for the work item. The id is still in a state
 * that has a TIMEOUT cell, because leaving such a state stops the timer and clears
 * timed_out.
 */
static void ibcm_event_take_timeout(struct ibcm_id *id, struct ib_cm_event *event)
{
	id->timed_out = false;
	event->event = ibcm_state_cell(ibcm_id_state(id), IBCM_TIMEOUT)->event;
	if (ibcm_state_pending_msg(ibcm_id_state(id)))
		event->param.send_status = id->retransmit.send_status ?: IB_WC_RESP_TIMEOUT_ERR;
	ibcm_step(id, IBCM_TIMEOUT, NULL);
}

/* Takes the next event, if there is one, and marks the handler as running. Needs the id's lock. */
static struct ibcm_rx *ibcm_event_dequeue(struct ibcm_id *id, struct ib_cm_event *event)
{
	struct list_head *node = cm_evq_dequeue(&id->evq);
	struct ibcm_rx *rx;

	if (!node)
		return NULL;
	rx = list_entry(node, struct ibcm_rx, node);
	ibcm_event_fill(id, rx, event);
	cm_evq_enter_handler(&id->evq);
	return rx;
}

/*
 * Delivers one event, or returns false if there is none. A timeout is applied only when the
 * queue is empty, so its event needs no queue entry and no allocation.
 */
static bool ibcm_event_deliver_next(struct ibcm_id *id)
{
	struct ib_cm_event event = {};
	bool report_timeout = false;
	struct ibcm_rx *rx;
	bool found;

	spin_lock_irq(&id->lock);
	rx = ibcm_event_dequeue(id, &event);
	found = rx || id->timed_out;
	if (!found) {
		cm_evq_work_done(&id->evq);
	} else if (!rx) {
		ibcm_event_take_timeout(id, &event);
		report_timeout = cm_evq_enter_handler(&id->evq);
	}
	spin_unlock_irq(&id->lock);

	if (rx)
		ibcm_event_deliver(id, rx, &event, NULL);
	else if (report_timeout)
		ibcm_event_finish(id, &event, id->pub.cm_handler(&id->pub, &event));
	return found;
}

void ibcm_event_work(struct work_struct *work)
{
	struct ibcm_id *id = container_of(work, struct ibcm_id, evq.work);

	while (ibcm_event_deliver_next(id))
		cond_resched();
	ibcm_id_put(id);
}

/**
 * ib_cm_set_prompt_handler - receive events without a switch to another thread
 * @cm_id: any id. For a listener, the setting is permanent and applies to all
 *	consumers that share the listener. Its children do not inherit it.
 * @handler: is offered each message's event first, if no earlier event is waiting
 *
 * @handler runs in the worker that receives all MADs of a port. It may allocate
 *	memory, but must not wait for a MAD, nor for a lock that is held across such a wait.
 *	If it returns -EWOULDBLOCK, having done nothing, the id's ordinary handler gets the
 *	event. Otherwise both handlers follow the same rules, and they never run at the same
 *	time.
 *
 * Context: any.
 */
void ib_cm_set_prompt_handler(struct ib_cm_id *cm_id, ib_cm_handler handler)
{
	WRITE_ONCE(to_ibcm_id(cm_id)->prompt_handler, handler);
}
EXPORT_SYMBOL_GPL(ib_cm_set_prompt_handler);

/*
 * Pauses an idle event queue, so that the next event does not start the work item. If this
 * returns true, the caller must call ibcm_prompt_end(), which delivers that event.
 */
bool ibcm_prompt_begin(struct ibcm_id *id)
{
	bool idle;

	if (!READ_ONCE(id->prompt_handler))
		return false;
	spin_lock_irq(&id->lock);
	idle = cm_evq_is_idle(&id->evq);
	if (idle)
		cm_evq_pause(&id->evq);
	spin_unlock_irq(&id->lock);
	return idle;
}

/*
 * Offers the queued event, if any, to the prompt handler, and resumes the queue. The caller
 * holds a reference to the id, and no lock.
 */
void ibcm_prompt_end(struct ibcm_id *id)
{
	ib_cm_handler handler = READ_ONCE(id->prompt_handler);
	struct ib_cm_event event = {};
	struct ibcm_rx *rx;

	spin_lock_irq(&id->lock);
	rx = handler ? ibcm_event_dequeue(id, &event) : NULL;
	if (rx) {
		spin_unlock_irq(&id->lock);
		ibcm_event_deliver(id, rx, &event, handler);
		spin_lock_irq(&id->lock);
	}
	id->evq.deferred = id->timed_out || !list_empty(&id->evq.events);
	cm_evq_resume(&id->evq, ibcm_wq, &id->ref);
	spin_unlock_irq(&id->lock);
}
