// SPDX-License-Identifier: GPL-2.0
/*
 * An id's one timer. What it means follows from the state: the next repeat
 * while an answer is awaited, the end of TIMEWAIT, or, in IDLE, the end of an
 * orphan that remembers its answer. While it is pending it holds a reference.
 * It only wakes the mailbox, since drivers do not all send from a softirq.
 */
#include "id.h"

static void timer_fired(struct timer_list *timer)
{
	struct ibcm_id *id = container_of(timer, struct ibcm_id, timer);
	unsigned long flags;

	spin_lock_irqsave(&id->lock, flags);
	/* It may have been stopped or set anew while we waited for the lock. */
	if (id->timer_wanted && !timer_pending(timer)) {
		id->timer_wanted = false;
		id->timer_due = true;
	}
	/* Even then: the work takes over a reference that may be the last. */
	cm_mailbox_wake(&id->mailbox, ibcm_wq, &id->ref);
	ibcm_id_put_not_last(id);
	spin_unlock_irqrestore(&id->lock, flags);
}

void ibcm_timer_init(struct ibcm_id *id)
{
	timer_setup(&id->timer, timer_fired, 0);
}

void ibcm_timer_set(struct ibcm_id *id, unsigned long expires)
{
	id->timer_wanted = true;
	id->timer_due = false;
	if (!mod_timer(&id->timer, expires))
		kref_get(&id->ref);
}

void ibcm_timer_stop(struct ibcm_id *id)
{
	id->timer_wanted = false;
	id->timer_due = false;
	if (timer_delete(&id->timer))
		ibcm_id_put_not_last(id);
}

/* Like a timer that expires at once, but without waiting for a tick. */
void ibcm_timer_expire(struct ibcm_id *id)
{
	ibcm_timer_stop(id);
	id->timer_due = true;
	cm_mailbox_wake(&id->mailbox, ibcm_wq, &id->ref);
}
