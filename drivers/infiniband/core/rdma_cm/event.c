// SPDX-License-Identifier: GPL-2.0
/*
 * Calling the consumer's handler. Events come from the work items of ib_cm and iw_cm, from the
 * id's own work item, and from device removal. Each is delivered like this:
 *
 *	if (rcm_begin_event(id))
 *		rcm_end_event(id, rcm_deliver_event(id, input, &event));
 *
 * A function that is "called inside an event" runs between those two, so handler_lock is held
 * and the id cannot be destroyed. It returns what the consumer's handler returned, or 0.
 */
#include "cm_path/hooks.h"
#include "core.h"
#include "multicast/hooks.h"
#include "route/route.h"

void rdma_lock_handler(struct rdma_cm_id *id)
{
	mutex_lock(&to_rcm_id(id)->handler_lock);
}
EXPORT_SYMBOL(rdma_lock_handler);

void rdma_unlock_handler(struct rdma_cm_id *id)
{
	rcm_unlock(to_rcm_id(id), &to_rcm_id(id)->handler_lock);
}
EXPORT_SYMBOL(rdma_unlock_handler);

static bool rcm_enter_handler(struct rcm_id *id)
{
	bool entered;

	spin_lock_irq(&id->lock);
	entered = cm_evq_enter_handler(&id->evq);
	spin_unlock_irq(&id->lock);
	return entered;
}

/* Returns false if the id is being destroyed. Otherwise destroy waits for rcm_end_event(). */
bool rcm_begin_event(struct rcm_id *id)
{
	mutex_lock(&id->handler_lock);
	if (rcm_enter_handler(id))
		return true;
	mutex_unlock(&id->handler_lock);
	return false;
}

/*
 * As rcm_begin_event(), for a caller that must not block. It refuses kernel consumers, whose
 * handlers may sleep or take a lock that the caller holds; rdma_ucm's handler only queues the
 * event.
 */
bool rcm_begin_prompt_event(struct rcm_id *id)
{
	if (!rcm_is_user(id) || !mutex_trylock(&id->handler_lock))
		return false;
	if (rcm_enter_handler(id))
		return true;
	mutex_unlock(&id->handler_lock);
	return false;
}

/* As rcm_begin_event(), for a new child that nobody can reach yet, inside its listener's event. */
void rcm_begin_first_event(struct rcm_id *child)
{
	/* Nobody else can hold it, and a trylock keeps lockdep from seeing a recursive lock. */
	WARN_ON_ONCE(!mutex_trylock(&child->handler_lock));
	rcm_enter_handler(child);
}

/* Call the handler with the event of a transition, if it has one. Returns the handler's result. */
int rcm_call_handler(struct rcm_id *id, struct rcm_cell cell, struct rdma_cm_event *event)
{
	lockdep_assert_held(&id->handler_lock);
	if (!cell.allowed || cell.event == RCM_NO_EVENT)
		return 0;
	rcm_timeout_note_state(id, cell.next);
	event->event = cell.event;
	trace_cm_event(id, id->serial, event->event, event->status);
	return id->pub.event_handler(&id->pub, event);
}

int rcm_deliver_event(struct rcm_id *id, enum rcm_input input, struct rdma_cm_event *event)
{
	return rcm_call_handler(id, rcm_step(id, input), event);
}

/* Returns true if the handler asked for the id's destruction and the caller has to do it. */
static bool rcm_leave_handler(struct rcm_id *id, int handler_ret)
{
	bool destroy;

	spin_lock_irq(&id->lock);
	destroy = handler_ret && cm_evq_close(&id->evq);
	cm_evq_leave_handler(&id->evq);
	spin_unlock_irq(&id->lock);
	mutex_unlock(&id->handler_lock);
	return destroy;
}

/* The caller holds a reference. A non-zero @handler_ret destroys the id. */
void rcm_end_event(struct rcm_id *id, int handler_ret)
{
	if (rcm_leave_handler(id, handler_ret))
		rcm_id_destroy_closed(id);
}

/*
 * As rcm_end_event(), from the handler of the lower id. That handler cannot destroy its own id
 * except by returning non-zero, so it has to return what this returns. A destroy in another
 * thread waits for that handler, so the caller needs no reference.
 */
int rcm_end_lower_event(struct rcm_id *id, int handler_ret)
{
	if (!rcm_leave_handler(id, handler_ret))
		return 0;
	rcm_id_destroy_in_lower_handler(id);
	return handler_ret;
}

void rcm_queue_work_locked(struct rcm_id *id, enum rcm_work work)
{
	lockdep_assert_held(&id->lock);
	if (id->evq.closed)
		return;
	id->pending_work |= BIT(work);
	cm_evq_schedule(&id->evq, rcm_wq, &id->ref);
}

/* Works in any context. Work that is already pending is done only once. */
void rcm_queue_work(struct rcm_id *id, enum rcm_work work)
{
	unsigned long flags;

	spin_lock_irqsave(&id->lock, flags);
	rcm_queue_work_locked(id, work);
	spin_unlock_irqrestore(&id->lock, flags);
}

static int rcm_run_work(struct rcm_id *id, enum rcm_work work)
{
	struct rdma_cm_event event = {};

	switch (work) {
	case RCM_WORK_ADDR_DONE:
		return rcm_addr_complete(id);
	case RCM_WORK_SERVICE_DONE:
		return rcm_service_complete(id);
	case RCM_WORK_ROUTE_DONE:
		return rcm_route_complete(id);
	case RCM_WORK_PATH_RECHECK:
		return rcm_path_query_recheck(id);
	case RCM_WORK_RESOLVER_ID_DONE:
		return rcm_resolver_id_complete(id);
	case RCM_WORK_TIMEOUT:
		return rcm_timeout_expired(id);
	case RCM_WORK_DISCONNECTING:
		return rcm_timeout_start_disconnect(id);
	case RCM_WORK_KEEPALIVE:
		return rcm_keepalive_apply(id);
	case RCM_WORK_KILL:
		return rcm_kill_now(id);
	case RCM_WORK_OWN_MAC:
		return rcm_deliver_event(id, RCM_OWN_MAC_CHANGED, &event);
	case RCM_WORK_PEER_MAC:
		if (rcm_allows(id, RCM_PEER_MAC_CHANGED))
			event.status = rcm_fail(id, CM_REASON_NEIGHBOUR_CHANGED, -ETIMEDOUT);
		return rcm_deliver_event(id, RCM_PEER_MAC_CHANGED, &event);
	}
	return 0;
}

static void rcm_run_or_queue_work(struct rcm_id *id, enum rcm_work work)
{
	if (rcm_begin_prompt_event(id))
		rcm_end_event(id, rcm_run_work(id, work));
	else
		rcm_queue_work(id, work);
}

/*
 * Ends a call that holds call_lock. If the call has finished its job (@done), @work delivers
 * the result. The reference is needed because a handler can destroy the id as soon as the lock
 * is dropped.
 */
void rcm_end_call(struct rcm_id *id, bool done, enum rcm_work work)
{
	kref_get(&id->ref);
	mutex_unlock(&id->call_lock);
	if (done)
		rcm_run_or_queue_work(id, work);
	rcm_id_put(id);
}

/*
 * The queued events are multicast groups. A group can be freed until handler_lock is held, so
 * it is dequeued only here.
 */
static int rcm_deliver_next(struct rcm_id *id)
{
	struct list_head *event_node = NULL;
	unsigned long pending_work;

	spin_lock_irq(&id->lock);
	pending_work = id->pending_work;
	id->pending_work &= pending_work - 1;
	if (!pending_work)
		event_node = cm_evq_dequeue(&id->evq);
	spin_unlock_irq(&id->lock);

	if (pending_work)
		return rcm_run_work(id, __ffs(pending_work));
	return event_node ? rcm_multicast_deliver_event(id, event_node) : 0;
}

static bool rcm_events_pending(struct rcm_id *id)
{
	bool more;

	spin_lock_irq(&id->lock);
	more = !id->evq.closed && (id->pending_work || !list_empty(&id->evq.events));
	if (!more)
		cm_evq_work_done(&id->evq);
	spin_unlock_irq(&id->lock);
	return more;
}

void rcm_event_work(struct work_struct *work)
{
	struct rcm_id *id = container_of(work, struct rcm_id, evq.work);

	while (rcm_events_pending(id))
		if (rcm_begin_event(id))
			rcm_end_event(id, rcm_deliver_next(id));
	rcm_id_put(id);
}

/* Kernel consumers print these in their logs. */
const char *__attribute_const__ rdma_event_msg(enum rdma_cm_event_type event)
{
	switch (event) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		return "address resolved";
	case RDMA_CM_EVENT_ADDR_ERROR:
		return "address error";
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		return "route resolved";
	case RDMA_CM_EVENT_ROUTE_ERROR:
		return "route error";
	case RDMA_CM_EVENT_CONNECT_REQUEST:
		return "connect request";
	case RDMA_CM_EVENT_CONNECT_RESPONSE:
		return "connect response";
	case RDMA_CM_EVENT_CONNECT_ERROR:
		return "connect error";
	case RDMA_CM_EVENT_UNREACHABLE:
		return "unreachable";
	case RDMA_CM_EVENT_REJECTED:
		return "rejected";
	case RDMA_CM_EVENT_ESTABLISHED:
		return "established";
	case RDMA_CM_EVENT_DISCONNECTED:
		return "disconnected";
	case RDMA_CM_EVENT_DEVICE_REMOVAL:
		return "device removal";
	case RDMA_CM_EVENT_MULTICAST_JOIN:
		return "multicast join";
	case RDMA_CM_EVENT_MULTICAST_ERROR:
		return "multicast error";
	case RDMA_CM_EVENT_ADDR_CHANGE:
		return "address change";
	case RDMA_CM_EVENT_TIMEWAIT_EXIT:
		return "timewait exit";
#ifdef CM_WITH_IB_SERVICE
	case RDMA_CM_EVENT_ADDRINFO_RESOLVED:
		return "service resolved";
	case RDMA_CM_EVENT_ADDRINFO_ERROR:
		return "service error";
#endif
	default:
		return "unknown event";
	}
}
EXPORT_SYMBOL(rdma_event_msg);
