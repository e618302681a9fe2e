/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CM_COMMON_MAILBOX_H
#define CM_COMMON_MAILBOX_H

#include <linux/kref.h>
#include <linux/list.h>
#include <linux/sched.h>
#include <linux/wait_bit.h>
#include <linux/workqueue.h>

/**
 * struct cm_mailbox - what waits to be done for one id, and who is doing it
 * @work: the id's only work item
 * @letters: first in, first out
 * @reader: the task that is calling the consumer's handler, if any
 * @holds: while not zero, the work is not started
 * @awake: the work is queued or running, and owns a reference to the id
 * @missed: the mailbox was woken while held
 * @closed: the consumer has let go; its handler is not entered again
 *
 * The spinlock of the id guards every field, and is held across each function
 * here except cm_mailbox_init() and cm_mailbox_wait_for_reader().
 */
struct cm_mailbox {
	struct work_struct work;
	struct list_head letters;
	struct task_struct *reader;
	u8 holds;
	bool awake;
	bool missed;
	bool closed;
};

static inline void cm_mailbox_init(struct cm_mailbox *box, work_func_t func)
{
	INIT_WORK(&box->work, func);
	INIT_LIST_HEAD(&box->letters);
}

static inline void cm_mailbox_wake(struct cm_mailbox *box,
				   struct workqueue_struct *wq,
				   struct kref *id_ref)
{
	if (box->awake)
		return;
	box->missed = box->holds;
	if (box->missed)
		return;
	box->awake = true;
	kref_get(id_ref);
	queue_work(wq, &box->work);
}

/* The work found nothing to do. It drops its reference after unlocking. */
static inline void cm_mailbox_sleep(struct cm_mailbox *box)
{
	box->awake = false;
}

/* The letter stays the caller's if the mailbox is closed. */
static inline bool cm_mailbox_post(struct cm_mailbox *box,
				   struct list_head *letter,
				   struct workqueue_struct *wq,
				   struct kref *id_ref)
{
	if (box->closed)
		return false;
	list_add_tail(letter, &box->letters);
	cm_mailbox_wake(box, wq, id_ref);
	return true;
}

/* What is left in a closed mailbox is for whoever closed it. */
static inline struct list_head *cm_mailbox_take(struct cm_mailbox *box)
{
	struct list_head *letter = box->letters.next;

	if (box->closed || list_empty(&box->letters))
		return NULL;
	list_del_init(letter);
	return letter;
}

/* Only for a mailbox that is asleep. */
static inline void cm_mailbox_hold(struct cm_mailbox *box)
{
	box->holds++;
}

static inline void cm_mailbox_resume(struct cm_mailbox *box,
				     struct workqueue_struct *wq,
				     struct kref *id_ref)
{
	box->holds--;
	if (box->missed)
		cm_mailbox_wake(box, wq, id_ref);
}

static inline bool cm_mailbox_is_idle(const struct cm_mailbox *box)
{
	return !box->awake && !box->holds && !box->closed;
}

/* May the caller call the consumer's handler? If so, it must leave after. */
static inline bool cm_mailbox_enter(struct cm_mailbox *box)
{
	if (box->closed)
		return false;
	WRITE_ONCE(box->reader, current);
	return true;
}

static inline void cm_mailbox_leave(struct cm_mailbox *box)
{
	/* Pairs with the load in cm_mailbox_wait_for_reader(). */
	smp_store_release(&box->reader, NULL);
	if (box->closed) {
		/* wake_up_var() looks for waiters without their lock. */
		smp_mb();
		wake_up_var(&box->reader);
	}
}

/* True for the one caller that closed it, which goes on to destroy the id. */
static inline bool cm_mailbox_close(struct cm_mailbox *box)
{
	if (box->closed)
		return false;
	box->closed = true;
	return true;
}

static inline bool cm_mailbox_no_other_reader(struct cm_mailbox *box)
{
	/* Pairs with the store in cm_mailbox_leave(). */
	struct task_struct *reader = smp_load_acquire(&box->reader);

	return !reader || reader == current;
}

/*
 * Wait for a handler that was entered before the mailbox closed. This flushes
 * no work, so it is safe from a queue that memory reclaim depends on.
 */
static inline void cm_mailbox_wait_for_reader(struct cm_mailbox *box)
{
	wait_var_event(&box->reader, cm_mailbox_no_other_reader(box));
}

#endif /* CM_COMMON_MAILBOX_H */
