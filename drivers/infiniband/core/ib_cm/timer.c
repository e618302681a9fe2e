// SPDX-License-Identifier: GPL-2.0
/*
 * Each id has one timer, and what its expiry means follows from the id's state:
 *
 * - Retransmission, in a state that awaits a response to a REQ, REP, LAP, DREQ or SIDR REQ.
 *   The timer is set for the earliest of the next standard retransmission, the next early
 *   copy, the next try at a send that the device refused, and the end of the message's
 *   window slot. ibcm_retransmit_timer_expired() handles all four. After the last
 *   retransmission, the expiry is the input IBCM_TIMEOUT.
 *
 * - Timewait, in TIMEWAIT. It lasts for the QP's ACK timeout, within limits for an orphan
 *   (ibcm_start_timewait()). Its expiry is IBCM_TIMEOUT too.
 *
 * - Linger, in IDLE. An orphan stays for 2 seconds or 2 minutes to recognise duplicates of
 *   its request (ibcm_id_linger()). The expiry only drops the last reference.
 *
 * While the timer is pending it holds a reference to the id. It is a delayed work item and
 * not a timer_list, because we call the driver under the id's lock, and rxe takes locks
 * there that a softirq must not wait for. It is separate from the work item of the event
 * queue, so that retransmissions go out while the consumer's handler sleeps.
 *
 * The module's other timers do not belong to an id:
 *
 * - A peer's free_withdrawn_work frees the window slots of cancelled messages after at most
 *   42 ms (window.c).
 *
 * - A peer's expire_work keeps what hellos have shown for a minute after we sent the last
 *   one (peer.c).
 *
 * - On rxe, a port's tx_hold work polls for unresolved next hops, and drops a MAD that has
 *   waited for 3 seconds (tx_hold.c).
 *
 * - A port's ah_cache work drops address handles after 2 seconds (ah_cache.c), and its
 *   bundle_qps work closes a QP that has been idle for as long (bundle_qp.c).
 *
 * - A channel's work item retransmits its hellos and probes, and ends it when the peer is
 *   silent or it is idle. Its cork_timer sends a bundle that has waited one RTT (channel.c).
 *
 * - A keepalive group's work item sends and retransmits its probes (keepalive.c).
 *
 * - ib_core times out the lookups for deferred messages: a neighbour lookup after 1 second
 *   (reply_path.c), and an SA query after 2 seconds (lid_change.c).
 *
 * The duplicate filter, the RTT estimates and the interval between hellos need no timer.
 * They keep a timestamp, which is compared when they are used.
 */
#include "id.h"
#include "retransmit.h"
#include "state.h"
#include "step.h"
#include "timer.h"

/*
 * An orphan applies IBCM_TIMEOUT at once. Any other id leaves that to the work item of its
 * event queue, so that the consumer gets the timeout after all earlier events.
 */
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
	/* The timer may have been stopped or set again while we waited for the lock. */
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

/* While the expiry is handled: how many jiffies ago it was due. */
unsigned long ibcm_timer_lateness(const struct ibcm_id *id)
{
	return max_t(long, jiffies - id->timer.timer.expires, 0);
}

void ibcm_timer_stop(struct ibcm_id *id)
{
	id->timer_armed = false;
	id->timed_out = false;
	if (cancel_delayed_work(&id->timer))
		ibcm_id_put_not_last(id);
}
