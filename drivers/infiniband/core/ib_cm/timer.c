// SPDX-License-Identifier: GPL-2.0
/*
 * An id's one timer. What it means follows from the state: the next repeat
 * while an answer is awaited, the end of TIMEWAIT, or, in IDLE, the end of an
 * orphan that remembers its answer. While it is pending it holds a reference.
 *
 * It is a work item because we call the driver under the id's lock, and rxe has
 * locks there that a softirq must not come to wait for. It is not the event queue's,
 * so that repeats go out while a handler sleeps.
 */
#include "id.h"
#include "retransmit.h"
#include "state.h"
#include "step.h"
#include "timer.h"

static void ibcm_timer_expired(struct ibcm_id *id)
{
	id->timer_armed = false;
	if (ibcm_state_cell(ibcm_id_state(id), IBCM_TIMEOUT)->verdict != IBCM_GO)
		return;
	if (ibcm_state_pending_msg(ibcm_id_state(id)) && ibcm_retransmit_timer_expired(id))
		return;
	if (id->orphan) {
		ibcm_step(id, IBCM_TIMEOUT, NULL);
		return;
	}
	id->timed_out = true;
	cm_evq_schedule(&id->evq, ibcm_wq, &id->ref);
}

static void ibcm_timer_work(struct work_struct *work)
{
	struct ibcm_id *id = container_of(work, struct ibcm_id, timer.work);

	spin_lock_irq(&id->lock);
	/* It may have been stopped or set anew while we waited for the lock. */
	if (id->timer_armed && !delayed_work_pending(&id->timer))
		ibcm_timer_expired(id);
	spin_unlock_irq(&id->lock);
	ibcm_id_put(id);
}

void ibcm_timer_init(struct ibcm_id *id)
{
	INIT_DELAYED_WORK(&id->timer, ibcm_timer_work);
}

void ibcm_timer_set(struct ibcm_id *id, unsigned long expires)
{
	long delay = expires - jiffies;

	id->timer_armed = true;
	id->timed_out = false;
	if (!mod_delayed_work(ibcm_wq, &id->timer, max(delay, 0L)))
		kref_get(&id->ref);
}

void ibcm_timer_stop(struct ibcm_id *id)
{
	id->timer_armed = false;
	id->timed_out = false;
	if (cancel_delayed_work(&id->timer))
		ibcm_id_put_not_last(id);
}
