// SPDX-License-Identifier: GPL-2.0
/*
 * Delivery of driver events to the consumer.
 *
 * A driver calls iwcm_driver_event() with its own locks held, so that function only steps the state
 * table and queues a copy of the event. The id's work item, iwcm_event_work(), then calls the
 * consumer's handler and makes any calls back into the driver.
 *
 * A consumer may also set a prompt handler, which makes no such calls. If the driver is known to
 * raise the event where it may sleep, that handler gets it at once, without the work item.
 */
#include <cm_common/iw_cm_exports.h>
#include <cm_common/quirks.h>

#include "core.h"
#include "portmap/hooks.h"

static void iwcm_copy_event(struct iwcm_event *entry, const struct iw_cm_event *event)
{
	/* If siw never read a reply's private data, it gives a length and the pointer NULL + 4. */
	bool has_data = event->event != IW_CM_EVENT_ESTABLISHED && event->private_data_len &&
			!ZERO_OR_NULL_PTR(event->private_data);

	entry->event = *event;
	entry->prepared = false;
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
 * both are allocated in advance, so this cannot fail. With @busy, the event will have to wait.
 */
static void iwcm_queue_event(struct iwcm_id *id, const struct iw_cm_event *event, bool busy)
{
	enum iwcm_input input = iwcm_event_to_input(id, event);
	const struct iwcm_cell *cell;

	if (input == IWCM_GOT_DISCONNECT && id->state != IWCM_CLOSING)
		WRITE_ONCE(id->peer_closed, true);
	cell = input == IWCM_INPUTS ? NULL : iwcm_step(id, input);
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
	if (id->state == IWCM_CLOSED && busy)
		iwcm_queue_release(id);

	if (input == IWCM_GOT_CLOSE) {
		id->close_status = event->status;
		cm_evq_add(&id->evq, &id->close_event, iwcm_wq, &id->ref);
		return;
	}
	iwcm_copy_event(id->result_event, event);
	if (cm_evq_add(&id->evq, &id->result_event->node, iwcm_wq, &id->ref))
		id->result_event = NULL;
}

/*
 * We do not control the driver's code, so check as much of its quirk as can be checked. A failure
 * does not count, because siw moves the QP to the error state only after it has raised that.
 * With PREEMPT_RT a spinlock leaves interrupts on, and shows only as an RCU read section.
 */
static bool iwcm_raised_where_may_sleep(const struct iwcm_id *id, const struct iw_cm_event *event)
{
	return cm_has_quirk(id->pub.device, CM_QUIRK_IW_EVENTS_MAY_SLEEP) && !event->status &&
	       (event->event == IW_CM_EVENT_CONNECT_REQUEST ||
		event->event == IW_CM_EVENT_CONNECT_REPLY) &&
	       !iwcm_has_handoff(id) && !softirq_count() && !irqs_disabled() &&
	       !rcu_preempt_depth();
}

/* The id's event_handler. Drivers and mpa/ call it, in any context. */
int iwcm_driver_event(struct iw_cm_id *pub, struct iw_cm_event *event)
{
	struct iwcm_id *id = to_iwcm_id(pub);
	bool may_sleep = iwcm_raised_where_may_sleep(id, event);
	unsigned long flags;
	bool busy, prompt;
	int ret = 0;

	if (event->event == IW_CM_EVENT_CONNECT_REPLY || event->event == IW_CM_EVENT_CLOSE)
		iwcm_same_host_connect_done(id, may_sleep);
	spin_lock_irqsave(&id->lock, flags);
	busy = id->evq.scheduled || id->evq.pause_count;
	prompt = may_sleep && !busy && READ_ONCE(id->prompt_handler);
	if (prompt)
		cm_evq_pause(&id->evq);
	if (event->event == IW_CM_EVENT_CONNECT_REQUEST)
		ret = iwcm_queue_request(id, event);
	else
		iwcm_queue_event(id, event, busy);
	spin_unlock_irqrestore(&id->lock, flags);
	if (prompt)
		iwcm_resume_events(id, true);
	return ret;
}

static void iwcm_free_event(struct iwcm_event *entry)
{
	struct iwcm_id *child = entry->child;

	if (child) {
		iwcm_resume_events(child, false);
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
 * Call @prompt, or the ordinary handler if that is NULL, and destroy the id if it returns non-zero.
 * The caller has called cm_evq_enter_handler(), and this function calls cm_evq_leave_handler(),
 * unless it returns false because @prompt has declined the event.
 */
static bool iwcm_call_handler(struct iwcm_id *id, struct iw_cm_event *event, iw_cm_handler prompt)
{
	int ret = (prompt ?: id->pub.cm_handler)(&id->pub, event);
	bool destroy;

	if (prompt && ret == -EWOULDBLOCK)
		return false;
	spin_lock_irq(&id->lock);
	destroy = ret && cm_evq_close(&id->evq);
	cm_evq_leave_handler(&id->evq);
	/* Destroying an id calls the driver, whose locks a prompt handler runs under. */
	if (destroy && prompt) {
		id->destroy_deferred = true;
		iwcm_queue_release(id);
	}
	spin_unlock_irq(&id->lock);
	if (destroy && !prompt)
		iwcm_id_destroy_closed(id);
	return true;
}

static void iwcm_deliver_socket_lost(struct iwcm_id *listener, struct iw_cm_event *event)
{
	spin_lock_irq(&listener->lock);
	listener->request_slots++;
	spin_unlock_irq(&listener->lock);
	iwcm_call_handler(listener, event, NULL);
}

static bool iwcm_deliver_request(struct iwcm_id *listener, struct iwcm_event *entry,
				 iw_cm_handler prompt)
{
	struct iw_cm_event *event = &entry->event;
	struct iwcm_id *child = entry->child;

	spin_lock_irq(&child->lock);
	child->pub.local_addr = event->local_addr;
	child->pub.remote_addr = event->remote_addr;
	child->pub.cm_handler = listener->pub.cm_handler;
	child->pub.context = listener->pub.context;
	cm_evq_enter_handler(&child->evq);
	spin_unlock_irq(&child->lock);
	if (!iwcm_call_handler(child, event, prompt)) {
		spin_lock_irq(&child->lock);
		cm_evq_leave_handler(&child->evq);
		spin_unlock_irq(&child->lock);
		return false;
	}

	/* The handler has failed the request of a handed-off socket; see iw_cm_handoff(). */
	if (event->status && READ_ONCE(listener->state) == IWCM_RESPONDING) {
		event->event = IW_CM_EVENT_CONNECT_REPLY;
		iwcm_deliver_socket_lost(listener, event);
		return true;
	}
	spin_lock_irq(&listener->lock);
	listener->request_slots++;
	cm_evq_leave_handler(&listener->evq);
	spin_unlock_irq(&listener->lock);
	return true;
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

static void iwcm_prepare_reply(struct iwcm_id *id, struct iw_cm_event *event)
{
	if (id->pub.mapped)
		iwcm_pm_report_connect(id, event->status);
	if (event->status) {
		if (!iwcm_has_handoff(id))
			iwcm_report_refusal(id, event->status);
		iwcm_release_qp(id);
		return;
	}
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
	 * Close an abandoned connection here and not in the handler, which may be waiting for the
	 * QP to be released.
	 */
	if (READ_ONCE(id->given_up))
		iwcm_close(id, IWCM_DISCONNECT, IB_QPS_ERR);
}

/* Do what must be done once, before any handler sees a request or a result. */
static void iwcm_prepare_event(struct iwcm_id *id, struct iwcm_event *entry)
{
	struct iw_cm_event *event = &entry->event;

	if (entry->prepared)
		return;
	entry->prepared = true;
	if (entry->child && iwcm_has_mapping(id))
		iwcm_pm_translate_request(id, &event->local_addr, &event->remote_addr);
	else if (event->event == IW_CM_EVENT_CONNECT_REPLY)
		iwcm_prepare_reply(id, event);
}

static bool iwcm_deliver_close(struct iwcm_id *id)
{
	struct iw_cm_event event = { .event = IW_CM_EVENT_CLOSE, .status = id->close_status };

	event.status = event.status ?: iwcm_keepalive_error(id);
	/* Release the QP first, because the handler may destroy it. */
	iwcm_release_qp(id);
	return iwcm_call_handler(id, &event, NULL);
}

/* As iwcm_call_handler(), for a dequeued event. The event is freed unless it was declined. */
static bool iwcm_deliver(struct iwcm_id *id, struct list_head *node, iw_cm_handler prompt)
{
	struct iwcm_event *entry;

	if (node == &id->close_event)
		return iwcm_deliver_close(id);
	entry = list_entry(node, struct iwcm_event, node);
	if (!entry->child && READ_ONCE(id->state) == IWCM_RESPONDING) {
		iwcm_deliver_socket_lost(id, &entry->event);
	} else {
		iwcm_prepare_event(id, entry);
		if (!(entry->child ? iwcm_deliver_request(id, entry, prompt) :
				     iwcm_call_handler(id, &entry->event, prompt)))
			return false;
	}
	iwcm_free_event(entry);
	return true;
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
	struct list_head *node;

	while ((node = iwcm_next_event(id))) {
		iwcm_deliver(id, node, NULL);
		cond_resched();
	}
	iwcm_id_put(id);
}

/**
 * iw_cm_set_prompt_handler - receive events without a switch to another thread
 * @cm_id: an id that has not been handed a socket. A listener's children do not inherit this.
 * @handler: is offered any event but CLOSE first, if none is waiting and the context may sleep
 *
 * @handler may run under the driver's locks, and in the thread that serves all of the driver's
 * connections. It may allocate memory, but must not call the driver, nor wait for a lock that is
 * held across such a call. If it returns -EWOULDBLOCK, having done nothing, the id's ordinary
 * handler gets the event. Otherwise both handlers follow the same rules, and they never run at the
 * same time.
 *
 * Context: any.
 */
void iw_cm_set_prompt_handler(struct iw_cm_id *cm_id, iw_cm_handler handler)
{
	WRITE_ONCE(to_iwcm_id(cm_id)->prompt_handler, handler);
}
EXPORT_SYMBOL_GPL(iw_cm_set_prompt_handler);

void iwcm_pause_events(struct iwcm_id *id)
{
	spin_lock_irq(&id->lock);
	cm_evq_pause(&id->evq);
	spin_unlock_irq(&id->lock);
}

/* The caller has paused the queue. If nothing else holds it up, offer its first event. */
static void iwcm_offer_event(struct iwcm_id *id, iw_cm_handler prompt)
{
	struct list_head *node = NULL;

	might_sleep();
	spin_lock_irq(&id->lock);
	/*
	 * The reply to an abandoned connect calls the driver; see iwcm_prepare_reply(). And siw
	 * raises CLOSE before it moves the QP to the error state, which the consumer would notice.
	 */
	if (id->evq.pause_count == 1 && !id->evq.scheduled && !id->given_up &&
	    id->evq.events.next != &id->close_event)
		node = cm_evq_dequeue(&id->evq);
	if (node) {
		id->evq.deferred = !list_empty(&id->evq.events);
		cm_evq_enter_handler(&id->evq);
	}
	spin_unlock_irq(&id->lock);
	if (!node || iwcm_deliver(id, node, prompt))
		return;

	spin_lock_irq(&id->lock);
	list_add(node, &id->evq.events);
	id->evq.deferred = true;
	cm_evq_leave_handler(&id->evq);
	spin_unlock_irq(&id->lock);
}

/*
 * End one pause of the event queue. With @may_sleep, the prompt handler is offered the first event.
 * The caller holds a reference to the id, and not its lock.
 */
void iwcm_resume_events(struct iwcm_id *id, bool may_sleep)
{
	iw_cm_handler prompt = READ_ONCE(id->prompt_handler);
	unsigned long flags;

	if (may_sleep && prompt)
		iwcm_offer_event(id, prompt);
	spin_lock_irqsave(&id->lock, flags);
	cm_evq_resume(&id->evq, iwcm_wq, &id->ref);
	spin_unlock_irqrestore(&id->lock, flags);
}
