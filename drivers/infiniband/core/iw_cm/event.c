// SPDX-License-Identifier: GPL-2.0
/*
 * Delivery of driver events to the consumer.
 *
 * A driver calls iwcm_driver_event() with its own locks held, so that function only steps the state
 * table and queues a copy of the event. The id's work item, iwcm_event_work(), then calls the
 * consumer's handler and makes any calls back into the driver.
 */
#include "core.h"
#include "portmap/hooks.h"

static void iwcm_copy_event(struct iwcm_event *entry, const struct iw_cm_event *event)
{
	/* If siw never read a reply's private data, it gives a length and the pointer NULL + 4. */
	bool has_data = event->event != IW_CM_EVENT_ESTABLISHED && event->private_data_len &&
			!ZERO_OR_NULL_PTR(event->private_data);

	entry->event = *event;
	/* Consumers test the pointer rather than the length, so it must be NULL without data. */
	entry->event.private_data = has_data ? entry->data : NULL;
	entry->event.private_data_len = has_data ? event->private_data_len : 0;
	if (has_data)
		memcpy(entry->data, event->private_data, event->private_data_len);
}

/* Create the id for a connect request, and the event that carries it. NULL on failure. */
static struct iwcm_event *iwcm_create_child(struct iwcm_id *listener, struct iw_cm_event *event)
{
	struct iwcm_event *entry = kmalloc(sizeof(*entry), GFP_ATOMIC);
	struct iwcm_id *child;

	if (!entry)
		return NULL;
	child = iwcm_id_create(listener->pub.device, GFP_ATOMIC);
	if (IS_ERR(child)) {
		kfree(entry);
		return NULL;
	}
	child->pub.provider_data = event->provider_data;
	child->pub.m_local_addr = event->local_addr;
	child->pub.m_remote_addr = event->remote_addr;
	kref_get(&child->ref);

	spin_lock_nested(&child->lock, SINGLE_DEPTH_NESTING);
	cm_evq_pause(&child->evq);
	iwcm_step(child, IWCM_NEW_REQUEST);
	spin_unlock(&child->lock);

	entry->child = child;
	iwcm_copy_event(entry, event);
	return entry;
}

/*
 * Queue a connect request from the driver. After an error return nobody accepts or rejects the
 * request, and not every driver then cleans it up, so this fails only when it has to.
 */
static int iwcm_queue_request(struct iwcm_id *listener, struct iw_cm_event *event)
{
	struct iwcm_event *entry;

	if (!iwcm_step(listener, IWCM_GOT_REQUEST))
		return iwcm_fail(listener, CM_REASON_NO_LISTENER, -ENOMEM);
	if (listener->request_slots <= 0)
		return iwcm_fail(listener, CM_REASON_BACKLOG_FULL, -ENOMEM);
	entry = iwcm_create_child(listener, event);
	if (!entry)
		return iwcm_fail(listener, CM_REASON_NO_MEMORY, -ENOMEM);
	listener->request_slots--;
	/* If the listener is being destroyed, add the request anyway: the destroy rejects it. */
	if (!cm_evq_add(&listener->evq, &entry->node, iwcm_wq, &listener->ref))
		list_add_tail(&entry->node, &listener->evq.events);
	return 0;
}

/*
 * Queue the MPA Request of a socket that was handed off to @listener. Its request slot was reserved
 * at the handoff. @handoff moves from the listener's list to the new id's. Returns the new id with
 * a reference for the caller, or an ERR_PTR().
 */
struct iwcm_id *iwcm_queue_handoff_request(struct iwcm_id *listener, struct iw_cm_event *event,
					   struct hlist_node *handoff)
{
	struct iwcm_event *entry;
	struct iwcm_id *child;

	spin_lock_irq(&listener->lock);
	if (listener->evq.closed || !iwcm_step(listener, IWCM_GOT_REQUEST)) {
		child = ERR_PTR(iwcm_fail(listener, CM_REASON_NO_LISTENER, -ECONNREFUSED));
		goto unlock;
	}
	entry = iwcm_create_child(listener, event);
	if (!entry) {
		child = ERR_PTR(iwcm_fail(listener, CM_REASON_NO_MEMORY, -ENOMEM));
		goto unlock;
	}
	child = entry->child;
	kref_get(&child->ref);
	hlist_del(handoff);
	hlist_add_head(handoff, &child->handoffs);
	cm_evq_add(&listener->evq, &entry->node, iwcm_wq, &listener->ref);
unlock:
	spin_unlock_irq(&listener->lock);
	return child;
}

/*
 * Tell @listener that a socket has failed before its MPA Request. Returns true if @handoff was
 * removed from the listener's list. Otherwise the listener is being destroyed, which removes it.
 */
bool iwcm_queue_socket_lost(struct iwcm_id *listener, struct iw_cm_event *event,
			    struct hlist_node *handoff)
{
	/* The allocation must not fail: without this event the consumer would wait for ever. */
	struct iwcm_event *entry = kzalloc(sizeof(*entry), GFP_KERNEL | __GFP_NOFAIL);
	bool queued;

	iwcm_copy_event(entry, event);
	spin_lock_irq(&listener->lock);
	queued = iwcm_step(listener, IWCM_SOCKET_LOST) &&
		 cm_evq_add(&listener->evq, &entry->node, iwcm_wq, &listener->ref);
	if (queued)
		hlist_del(handoff);
	spin_unlock_irq(&listener->lock);
	if (!queued)
		kfree(entry);
	return queued;
}

/* Returns the state table's input for @event, or IWCM_INPUTS if its type is unknown. */
static enum iwcm_input iwcm_event_to_input(const struct iwcm_id *id,
					   const struct iw_cm_event *event)
{
	switch (event->event) {
	case IW_CM_EVENT_CONNECT_REPLY:
		if (!event->status)
			return IWCM_GOT_REPLY;
		/*
		 * irdma reports a reset that comes just after the reply as a second reply, with an
		 * error, and raises no CLOSE.
		 */
		if (iwcm_cell(id->state, IWCM_GOT_REFUSAL)->verdict != IWCM_ALLOW)
			return IWCM_GOT_CLOSE;
		return IWCM_GOT_REFUSAL;
	case IW_CM_EVENT_ESTABLISHED:
		return IWCM_GOT_ESTABLISHED;
	case IW_CM_EVENT_DISCONNECT:
		return IWCM_GOT_DISCONNECT;
	case IW_CM_EVENT_CLOSE:
		return IWCM_GOT_CLOSE;
	default:
		return IWCM_INPUTS;
	}
}

/*
 * Queue any event but a connect request. The state table allows an id one result and one CLOSE, and
 * both are allocated in advance, so this cannot fail.
 */
static void iwcm_queue_event(struct iwcm_id *id, const struct iw_cm_event *event)
{
	enum iwcm_input input = iwcm_event_to_input(id, event);
	const struct iwcm_cell *cell = input == IWCM_INPUTS ? NULL : iwcm_step(id, input);

	if (!cell) {
		/*
		 * A late DISCONNECT is normal: qedr raises it from a work item, which its CLOSE can
		 * overtake.
		 */
		if (!id->evq.closed && input != IWCM_GOT_DISCONNECT)
			iwcm_fail(id, CM_REASON_DRIVER_EVENT_UNEXPECTED, event->event);
		return;
	}
	if (cell->action != IWCM_DELIVER)
		return;
	/*
	 * If the event queue is busy or paused, release the QP from another work item. An idle
	 * queue releases it just before it calls the handler.
	 */
	if (id->state == IWCM_CLOSED && (id->evq.scheduled || id->evq.pause_count))
		iwcm_queue_release_qp(id);

	if (input == IWCM_GOT_CLOSE) {
		id->close_status = event->status;
		cm_evq_add(&id->evq, &id->close_event, iwcm_wq, &id->ref);
		return;
	}
	iwcm_copy_event(id->result_event, event);
	if (cm_evq_add(&id->evq, &id->result_event->node, iwcm_wq, &id->ref))
		id->result_event = NULL;
}

/* The id's event_handler. Drivers and mpa/ call it, in any context. */
int iwcm_driver_event(struct iw_cm_id *pub, struct iw_cm_event *event)
{
	struct iwcm_id *id = to_iwcm_id(pub);
	unsigned long flags;
	int ret = 0;

	if (event->event == IW_CM_EVENT_CONNECT_REPLY || event->event == IW_CM_EVENT_CLOSE)
		iwcm_same_host_connect_done(id);
	spin_lock_irqsave(&id->lock, flags);
	if (event->event == IW_CM_EVENT_CONNECT_REQUEST)
		ret = iwcm_queue_request(id, event);
	else
		iwcm_queue_event(id, event);
	spin_unlock_irqrestore(&id->lock, flags);
	return ret;
}

static void iwcm_free_event(struct iwcm_event *entry)
{
	struct iwcm_id *child = entry->child;

	if (child) {
		spin_lock_irq(&child->lock);
		cm_evq_resume(&child->evq, iwcm_wq, &child->ref);
		spin_unlock_irq(&child->lock);
		iwcm_id_put(child);
	}
	kfree(entry);
}

/*
 * Free the undelivered events, and reject the requests among them. The queue is closed or paused.
 */
void iwcm_discard_events(struct iwcm_id *id)
{
	struct iwcm_event *entry, *unused = NULL;
	struct list_head *node, *next;
	LIST_HEAD(undelivered);

	spin_lock_irq(&id->lock);
	list_splice_init(&id->evq.events, &undelivered);
	swap(unused, id->result_event);
	spin_unlock_irq(&id->lock);

	kfree(unused);
	list_for_each_safe(node, next, &undelivered) {
		if (node == &id->close_event)
			continue;
		entry = list_entry(node, struct iwcm_event, node);
		if (entry->child)
			iw_destroy_cm_id(&entry->child->pub);
		iwcm_free_event(entry);
	}
}

/*
 * Call the consumer's handler, and destroy the id if that returns non-zero. The caller has called
 * cm_evq_enter_handler(), and this function calls cm_evq_leave_handler().
 */
static void iwcm_call_handler(struct iwcm_id *id, struct iw_cm_event *event)
{
	int ret = id->pub.cm_handler(&id->pub, event);
	bool destroy;

	spin_lock_irq(&id->lock);
	destroy = ret && cm_evq_close(&id->evq);
	cm_evq_leave_handler(&id->evq);
	spin_unlock_irq(&id->lock);
	if (destroy)
		iwcm_id_destroy_closed(id);
}

static void iwcm_deliver_socket_lost(struct iwcm_id *listener, struct iw_cm_event *event)
{
	spin_lock_irq(&listener->lock);
	listener->request_slots++;
	spin_unlock_irq(&listener->lock);
	iwcm_call_handler(listener, event);
}

static void iwcm_deliver_request(struct iwcm_id *listener, struct iwcm_event *entry)
{
	struct iw_cm_event *event = &entry->event;
	struct iwcm_id *child = entry->child;

	if (iwcm_has_mapping(listener))
		iwcm_pm_translate_request(listener, &event->local_addr, &event->remote_addr);
	spin_lock_irq(&child->lock);
	child->pub.local_addr = event->local_addr;
	child->pub.remote_addr = event->remote_addr;
	child->pub.cm_handler = listener->pub.cm_handler;
	child->pub.context = listener->pub.context;
	cm_evq_enter_handler(&child->evq);
	spin_unlock_irq(&child->lock);
	iwcm_call_handler(child, event);

	/* The handler has failed the request of a handed-off socket; see iw_cm_handoff(). */
	if (event->status && READ_ONCE(listener->state) == IWCM_RESPONDING) {
		event->event = IW_CM_EVENT_CONNECT_REPLY;
		iwcm_deliver_socket_lost(listener, event);
		return;
	}
	spin_lock_irq(&listener->lock);
	listener->request_slots++;
	cm_evq_leave_handler(&listener->evq);
	spin_unlock_irq(&listener->lock);
}

/*
 * Report the likely reason for a failed connect. A driver tells us nothing about its MPA exchange
 * but an errno. Only siw, the one driver that sets IW_F_NO_PORT_MAP, is known to have had a TCP
 * connection when it raises a reply. With the others, -ECONNRESET can also mean a closed port.
 */
static void iwcm_report_refusal(struct iwcm_id *id, int status)
{
	bool tcp_was_up = id->pub.device->iw_driver_flags & IW_F_NO_PORT_MAP;
	enum cm_reason reason = CM_REASON_DRIVER_CONNECT_FAILED;

	if (status == -EINVAL || status == -EPROTO)
		reason = CM_REASON_LIKELY_PEER_STREAMING;
	else if (status == -ETIMEDOUT)
		reason = CM_REASON_LIKELY_STREAMING_OR_STUCK;
	else if (status == -ECONNRESET && tcp_was_up)
		reason = CM_REASON_LIKELY_REJECT_OR_STREAMING;
	if (reason != CM_REASON_DRIVER_CONNECT_FAILED)
		trace_iwcm_failure(id, CM_REASON_DRIVER_CONNECT_FAILED, status);
	iwcm_fail(id, reason, status);
}

/* Deliver the result of a connect or an accept. */
static void iwcm_deliver_result(struct iwcm_id *id, struct iw_cm_event *event)
{
	if (event->event == IW_CM_EVENT_CONNECT_REPLY && id->pub.mapped)
		iwcm_pm_report_connect(id, event->status);
	if (event->event == IW_CM_EVENT_CONNECT_REPLY && event->status) {
		if (!iwcm_has_handoff(id))
			iwcm_report_refusal(id, event->status);
		iwcm_release_qp(id);
	} else if (event->event == IW_CM_EVENT_CONNECT_REPLY) {
		/*
		 * Keep the driver's addresses, which are those on the wire, as the mapped ones. The
		 * consumer sees the addresses that it asked for.
		 */
		if (event->local_addr.ss_family) {	/* qedr leaves them empty */
			id->pub.m_local_addr = event->local_addr;
			id->pub.m_remote_addr = event->remote_addr;
		}
		event->local_addr = id->pub.local_addr;
		event->remote_addr = id->pub.remote_addr;
		/*
		 * Close an abandoned connection here and not in the handler, which may be waiting
		 * for the QP to be released.
		 */
		if (READ_ONCE(id->given_up))
			iwcm_close(id, IWCM_DISCONNECT, IB_QPS_ERR);
	}
	iwcm_call_handler(id, event);
}

static void iwcm_deliver_close(struct iwcm_id *id)
{
	struct iw_cm_event event = { .event = IW_CM_EVENT_CLOSE, .status = id->close_status };

	/* Release the QP first, because the handler may destroy it. */
	iwcm_release_qp(id);
	iwcm_call_handler(id, &event);
}

/* Dequeue an event and enter the handler for it, or return NULL and end the work. */
static struct list_head *iwcm_next_event(struct iwcm_id *id)
{
	struct list_head *node;

	spin_lock_irq(&id->lock);
	node = cm_evq_dequeue(&id->evq);
	if (node)
		cm_evq_enter_handler(&id->evq);
	else
		cm_evq_work_done(&id->evq);
	spin_unlock_irq(&id->lock);
	return node;
}

void iwcm_event_work(struct work_struct *work)
{
	struct iwcm_id *id = container_of(work, struct iwcm_id, evq.work);
	struct iwcm_event *entry;
	struct list_head *node;

	while ((node = iwcm_next_event(id))) {
		if (node == &id->close_event) {
			iwcm_deliver_close(id);
			continue;
		}
		entry = list_entry(node, struct iwcm_event, node);
		if (entry->child)
			iwcm_deliver_request(id, entry);
		else if (READ_ONCE(id->state) == IWCM_RESPONDING)
			iwcm_deliver_socket_lost(id, &entry->event);
		else
			iwcm_deliver_result(id, &entry->event);
		iwcm_free_event(entry);
		cond_resched();
	}
	iwcm_id_put(id);
}
