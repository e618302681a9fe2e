/* SPDX-License-Identifier: GPL-2.0 */
/* The per-id event queue that ib_cm, iw_cm and rdma_cm deliver their events from. */
#ifndef CM_COMMON_EVENT_QUEUE_H
#define CM_COMMON_EVENT_QUEUE_H

#include <linux/kref.h>
#include <linux/list.h>
#include <linux/sched.h>
#include <linux/wait_bit.h>
#include <linux/workqueue.h>

/**
 * struct cm_event_queue - the events of one id that wait for the consumer's handler
 * @work: delivers them in order; the id's only work item for events
 * @events: first in, first out
 * @handler_task: the task that is calling the consumer's handler, if any
 * @pause_count: while not zero, @work is not queued
 * @scheduled: @work is queued or running, and owns a reference to the id
 * @deferred: @work would have been queued during a pause, and is due at its end
 * @closed: the id is being destroyed, and its handler is not entered again
 *
 * The spinlock of the id guards every field, and is held across each function
 * here except cm_evq_init() and cm_evq_wait_for_handler().
 */
struct cm_event_queue {
	struct work_struct work;
	struct list_head events;
	struct task_struct *handler_task;
	u8 pause_count;
	bool scheduled;
	bool deferred;
	bool closed;
};

static inline void cm_evq_init(struct cm_event_queue *evq, work_func_t func)
{
	INIT_WORK(&evq->work, func);
	INIT_LIST_HEAD(&evq->events);
}

static inline void cm_evq_schedule(struct cm_event_queue *evq, struct workqueue_struct *wq,
				   struct kref *id_ref)
{
	if (evq->scheduled)
		return;
	evq->deferred = evq->pause_count;
	if (evq->deferred)
		return;
	evq->scheduled = true;
	kref_get(id_ref);
	queue_work(wq, &evq->work);
}

/* The work item found nothing more to do. It drops its reference after unlocking. */
static inline void cm_evq_work_done(struct cm_event_queue *evq)
{
	evq->scheduled = false;
}

/* Returns false if the queue is closed; the caller then still owns @event. */
static inline bool cm_evq_add(struct cm_event_queue *evq, struct list_head *event,
			      struct workqueue_struct *wq, struct kref *id_ref)
{
	if (evq->closed)
		return false;
	list_add_tail(event, &evq->events);
	cm_evq_schedule(evq, wq, id_ref);
	return true;
}

/* A closed queue yields nothing: the task that closed it frees the remaining events. */
static inline struct list_head *cm_evq_dequeue(struct cm_event_queue *evq)
{
	struct list_head *event = evq->events.next;

	if (evq->closed || list_empty(&evq->events))
		return NULL;
	list_del_init(event);
	return event;
}

/* Keep the work item from being queued. It must not be scheduled already. */
static inline void cm_evq_pause(struct cm_event_queue *evq)
{
	evq->pause_count++;
}

static inline void cm_evq_resume(struct cm_event_queue *evq, struct workqueue_struct *wq,
				 struct kref *id_ref)
{
	evq->pause_count--;
	if (evq->deferred)
		cm_evq_schedule(evq, wq, id_ref);
}

static inline bool cm_evq_is_idle(const struct cm_event_queue *evq)
{
	return !evq->scheduled && !evq->pause_count && !evq->closed;
}

/* Returns true if the caller may call the handler; cm_evq_leave_handler() must then follow. */
static inline bool cm_evq_enter_handler(struct cm_event_queue *evq)
{
	if (evq->closed)
		return false;
	WRITE_ONCE(evq->handler_task, current);
	return true;
}

static inline void cm_evq_leave_handler(struct cm_event_queue *evq)
{
	/* Pairs with the load in cm_evq_no_other_handler(). */
	smp_store_release(&evq->handler_task, NULL);
	if (evq->closed) {
		/* wake_up_var() looks for waiters without their lock. */
		smp_mb();
		wake_up_var(&evq->handler_task);
	}
}

/* Returns true to the first caller only, which goes on to destroy the id. */
static inline bool cm_evq_close(struct cm_event_queue *evq)
{
	if (evq->closed)
		return false;
	evq->closed = true;
	return true;
}

static inline bool cm_evq_no_other_handler(struct cm_event_queue *evq)
{
	/* Pairs with the store in cm_evq_leave_handler(). */
	struct task_struct *task = smp_load_acquire(&evq->handler_task);

	return !task || task == current;
}

/*
 * Wait for a handler that was entered before the queue was closed. This flushes
 * no work, so it is safe from a WQ_MEM_RECLAIM workqueue.
 */
static inline void cm_evq_wait_for_handler(struct cm_event_queue *evq)
{
	wait_var_event(&evq->handler_task, cm_evq_no_other_handler(evq));
}

#endif /* CM_COMMON_EVENT_QUEUE_H */
