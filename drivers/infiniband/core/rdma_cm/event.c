// SPDX-License-Identifier: GPL-2.0
/*
 * Calling the consumer's handler. Events come from the work items of the layers
 * below, from the id's own event queue, and from device removal. Each goes:
 *
 *	if (rcm_begin_event(id))
 *		rcm_end_event(id, rcm_report(id, input, &event));
 */
#include "id.h"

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

static bool enter(struct rcm_id *id)
{
	bool entered;

	spin_lock_irq(&id->lock);
	entered = cm_evq_enter_handler(&id->evq);
	spin_unlock_irq(&id->lock);
	return entered;
}

/* False if the id is being destroyed. Otherwise a destroy waits for the event's end. */
bool rcm_begin_event(struct rcm_id *id)
{
	mutex_lock(&id->handler_lock);
	if (enter(id))
		return true;
	mutex_unlock(&id->handler_lock);
	return false;
}

/*
 * As rcm_begin_event(), for a caller that cannot wait. A kernel consumer's handler
 * may sleep, or take a lock that the caller holds; a program's only queues the event.
 */
bool rcm_begin_prompt_event(struct rcm_id *id)
{
	if (!rcm_is_program(id) || !mutex_trylock(&id->handler_lock))
		return false;
	if (enter(id))
		return true;
	mutex_unlock(&id->handler_lock);
	return false;
}

/* For a child that nobody knows yet, inside its listener's event. */
void rcm_begin_first_event(struct rcm_id *child)
{
	/* It cannot be taken, and a trylock gives lockdep no order to hold against us. */
	WARN_ON_ONCE(!mutex_trylock(&child->handler_lock));
	enter(child);
}

/* Give the consumer the event of a step that has been taken. Returns its verdict. */
int rcm_tell(struct rcm_id *id, struct rcm_cell cell, struct rdma_cm_event *event)
{
	lockdep_assert_held(&id->handler_lock);
	if (!cell.allowed || cell.event == RCM_NO_EVENT)
		return 0;
	if (cell.next != RCM_CONNECTING)
		rcm_deadline_stop(id);
	event->event = cell.event;
	trace_cm_event(id, id->serial, event->event, event->status);
	return id->pub.event_handler(&id->pub, event);
}

int rcm_report(struct rcm_id *id, enum rcm_input input, struct rdma_cm_event *event)
{
	return rcm_tell(id, rcm_step(id, input), event);
}

/* True if the id is ours to destroy. */
static bool leave(struct rcm_id *id, int verdict)
{
	bool destroy;

	spin_lock_irq(&id->lock);
	destroy = verdict && cm_evq_close(&id->evq);
	cm_evq_leave_handler(&id->evq);
	spin_unlock_irq(&id->lock);
	mutex_unlock(&id->handler_lock);
	return destroy;
}

/* The caller holds a reference. */
void rcm_end_event(struct rcm_id *id, int verdict)
{
	if (leave(id, verdict))
		rcm_id_destroy_closed(id);
}

/*
 * For the handler of the id below, which cannot be destroyed from there but by
 * returning what this returns. Another thread's destroy waits for that handler,
 * so the caller needs no reference.
 */
int rcm_end_lower_event(struct rcm_id *id, int verdict)
{
	if (!leave(id, verdict))
		return 0;
	rcm_set_conn(id, NULL);
	rcm_id_destroy_closed(id);
	return verdict;
}

/* From any context. A notice that is already waiting is not given twice. */
void rcm_notify(struct rcm_id *id, enum rcm_notice notice)
{
	unsigned long flags;

	spin_lock_irqsave(&id->lock, flags);
	if (!id->evq.closed) {
		id->notices |= BIT(notice);
		cm_evq_schedule(&id->evq, rcm_wq, &id->ref);
	}
	spin_unlock_irqrestore(&id->lock, flags);
}

static int report_notice(struct rcm_id *id, enum rcm_notice notice)
{
	struct rdma_cm_event event = {};

	switch (notice) {
	case RCM_NOTICE_LOOKUP_DONE:
		return rcm_lookup_report(id);
	case RCM_NOTICE_ROUTE_DONE:
		return rcm_route_report(id);
	case RCM_NOTICE_PATH_DOUBT:
		return rcm_path_doubt_report(id);
	case RCM_NOTICE_SCOUT_BACK:
		return rcm_scout_report(id);
	case RCM_NOTICE_DEADLINE:
		return rcm_deadline_report(id);
	case RCM_NOTICE_OWN_MAC:
		return rcm_report(id, RCM_OWN_MAC_CHANGED, &event);
	case RCM_NOTICE_PEER_MAC:
		if (rcm_allows(id, RCM_PEER_MAC_CHANGED))
			event.status = rcm_fail(id, CM_REASON_NEIGHBOUR_CHANGED, -ETIMEDOUT);
		return rcm_report(id, RCM_PEER_MAC_CHANGED, &event);
	}
	return 0;
}

static void notify_caller(struct rcm_id *id, enum rcm_notice notice)
{
	if (rcm_begin_prompt_event(id))
		rcm_end_event(id, report_notice(id, notice));
	else
		rcm_notify(id, notice);
}

/*
 * The last act of a call that holds call_lock. If it is @done already, @notice
 * reports that. Once the lock is dropped, an event's handler can end the id.
 */
void rcm_end_call(struct rcm_id *id, bool done, enum rcm_notice notice)
{
	kref_get(&id->ref);
	mutex_unlock(&id->call_lock);
	if (done)
		notify_caller(id, notice);
	rcm_id_put(id);
}

/* The letters are multicast groups, which may be left until the handler is shut out. */
static int report_next(struct rcm_id *id)
{
	struct list_head *letter = NULL;
	unsigned long notices;

	spin_lock_irq(&id->lock);
	notices = id->notices;
	id->notices &= notices - 1;
	if (!notices)
		letter = cm_evq_dequeue(&id->evq);
	spin_unlock_irq(&id->lock);

	if (notices)
		return report_notice(id, __ffs(notices));
	return letter ? rcm_group_report(id, letter) : 0;
}

static bool has_more(struct rcm_id *id)
{
	bool more;

	spin_lock_irq(&id->lock);
	more = !id->evq.closed && (id->notices || !list_empty(&id->evq.events));
	if (!more)
		cm_evq_work_done(&id->evq);
	spin_unlock_irq(&id->lock);
	return more;
}

void rcm_mailbox_work(struct work_struct *work)
{
	struct rcm_id *id = container_of(work, struct rcm_id, evq.work);

	while (has_more(id))
		if (rcm_begin_event(id))
			rcm_end_event(id, report_next(id));
	rcm_id_put(id);
}
