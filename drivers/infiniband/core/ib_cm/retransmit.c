// SPDX-License-Identifier: GPL-2.0
/*
 * Retransmission of a REQ, REP, LAP, DREQ or SIDR REQ, from its first send until it is
 * answered or times out.
 *
 * ibcm_retransmit_start() sends the message, or queues it if the peer's window is full
 * (window.c). From then on the id's timer calls ibcm_retransmit_timer_expired(), which
 * sends whatever is due:
 *
 * - a standard retransmission, at the interval that the REQ declares;
 * - an early copy, after the RTO that has been measured for the peer (rtt.c) and then with
 *   exponential backoff (backoff.c);
 * - another try at a standard send that the device has refused.
 *
 * ibcm_retransmit_stop() ends all of this. Other messages, such as an RTU or a DREP, have
 * no timer: rx_msg.c sends them again when a duplicate arrives.
 */
#include <linux/moduleparam.h>

#include "backoff.h"
#include "codec.h"
#include "hello.h"
#include "id.h"
#include "peer.h"
#include "retransmit.h"
#include "state.h"
#include "stats.h"
#include "timer.h"
#include "tx.h"
#include "window.h"

/* A message keeps its window slot until it is first retransmitted, but no longer than this. */
#define SLOT_TIME msecs_to_jiffies(IBCM_INITIAL_RTO_MS * 3 / 2)
/*
 * An orphan makes no standard retransmission. After its early copies it waits this long for
 * the DREP, and then ibcm_retransmit_orphan_dreq() takes over.
 */
#define ORPHAN_DREP_TIMEOUT (HZ / 2)
/* Limits an orphan's interval, because the client chooses its server's and may choose hours. */
#define MAX_ORPHAN_INTERVAL_MS 5000U
/* A message that the device has never accepted is tried this often, within half a second. */
#define FIRST_SEND_TRIES 5

bool ibcm_early_retries = true;
module_param_named(early_retries, ibcm_early_retries, bool, 0644);
MODULE_PARM_DESC(early_retries,
		 "Send early copies of an unanswered REQ, REP, LAP or DREQ (default: Y)");

static u32 ibcm_retransmit_age_ms(const struct ibcm_retransmit *rtx)
{
	return jiffies_to_msecs(jiffies - rtx->first_sent);
}

static bool ibcm_has_window_slot(const struct ibcm_retransmit *rtx)
{
	return READ_ONCE(rtx->slot.state) == IBCM_SLOT_IN_FLIGHT;
}

/* Is an early copy, or another try at a failed send, scheduled for extra_deadline? */
static bool ibcm_has_extra_send(const struct ibcm_retransmit *rtx)
{
	return rtx->backoff.early_left || rtx->backoff.send_failures;
}

static unsigned long ibcm_jiffies_after_ms(u32 ms)
{
	return jiffies + msecs_to_jiffies(ms);
}

static unsigned long ibcm_jiffies_min(unsigned long a, unsigned long b)
{
	return time_before(a, b) ? a : b;
}

/* Sets the id's timer for the next retransmission, early copy or end of its window slot. */
static void ibcm_retransmit_arm_timer(struct ibcm_id *id)
{
	struct ibcm_retransmit *rtx = &id->retransmit;
	unsigned long expires;

	if (rtx->send_status)
		return;
	if (id->orphan && !id->linger && !ibcm_has_extra_send(rtx))
		rtx->deadline = ibcm_jiffies_min(rtx->deadline, jiffies + ORPHAN_DREP_TIMEOUT);
	expires = rtx->deadline;
	if (ibcm_has_extra_send(rtx))
		expires = ibcm_jiffies_min(expires, rtx->extra_deadline);
	if (ibcm_has_window_slot(rtx))
		expires = ibcm_jiffies_min(expires, rtx->first_sent + SLOT_TIME);
	ibcm_timer_set(id, expires);
}

static void ibcm_early_copy_schedule(struct ibcm_id *id)
{
	struct ibcm_retransmit *rtx = &id->retransmit;
	u32 delay_ms;

	if (!rtx->backoff.early_left)
		return;
	delay_ms = ibcm_backoff_early_delay(&rtx->backoff, ibcm_peer_rto(id), get_random_u32());
	rtx->extra_deadline = ibcm_jiffies_after_ms(delay_ms);
}

/*
 * Handles a send that the device has refused. Of all the reasons for that, only a deleted
 * GID or a closed port is certain to last. Any other counts as a lost packet, unless
 * @is_last_try. Returns true if retransmission goes on.
 */
static bool ibcm_retransmit_handle_send_error(struct ibcm_id *id, int status, bool is_last_try)
{
	if (!is_last_try && !ibcm_route_is_gone(id)) {
		ibcm_count_error(id, CM_REASON_SEND_FAILED, status);
		return true;
	}
	ibcm_fail(id, CM_REASON_SEND_FAILED, status);
	ibcm_retransmit_abort(id, IB_WC_GENERAL_ERR);
	return false;
}

/*
 * Schedules what follows a standard send. If the device refused the send, it is tried again
 * soon. That is safe with any peer, which cannot have seen it.
 */
static void ibcm_retransmit_after_send(struct ibcm_id *id, int status)
{
	struct ibcm_retransmit *rtx = &id->retransmit;
	struct ibcm_backoff *backoff = &rtx->backoff;
	bool is_last_try = !rtx->was_posted && backoff->send_failures + 1 >= FIRST_SEND_TRIES;

	if (!status) {
		backoff->send_failures = 0;
		rtx->was_posted = true;
		rtx->deadline = ibcm_jiffies_after_ms(backoff->interval_ms);
		ibcm_early_copy_schedule(id);
	} else if (ibcm_retransmit_handle_send_error(id, status, is_last_try)) {
		if (!backoff->send_failures)
			rtx->deadline = ibcm_jiffies_after_ms(backoff->interval_ms);
		rtx->extra_deadline = ibcm_jiffies_after_ms(ibcm_backoff_send_failed(backoff));
	}
}

static int ibcm_send_pending_msg(struct ibcm_id *id, enum ibcm_send_type type)
{
	struct ibcm_mad mad;

	if (!ibcm_compose_retransmit(id, ibcm_state_pending_msg(ibcm_id_state(id)), &mad))
		return -ENOMEM;
	return ibcm_send(id, &mad, type);
}

static void ibcm_retransmit_standard(struct ibcm_id *id)
{
	enum ibcm_send_type type = id->retransmit.was_posted ? IBCM_SEND_RETRANSMIT :
							       IBCM_SEND_FIRST;

	ibcm_retransmit_after_send(id, ibcm_send_pending_msg(id, type));
}

static void ibcm_early_copy_send(struct ibcm_id *id)
{
	struct ibcm_backoff *backoff = &id->retransmit.backoff;
	int ret = ibcm_send_pending_msg(id, IBCM_SEND_EARLY);

	if (ret && !ibcm_retransmit_handle_send_error(id, ret, false))
		return;
	backoff->early_sent++;
	backoff->early_left--;
	ibcm_early_copy_schedule(id);
	ibcm_hello_send_if_due(id);
}

/*
 * Sends @mad, or queues it in the window, and starts to retransmit it. On error nothing is
 * pending. For a DREQ this never fails: the consumer learns of a failure from an event.
 */
int ibcm_retransmit_start(struct ibcm_id *id, const struct ibcm_mad *mad)
{
	struct ibcm_retransmit *rtx = &id->retransmit;
	enum ibcm_kind kind = ibcm_mad_kind(mad);
	int ret;

	ibcm_backoff_init(&rtx->backoff, rtx->interval_ms, rtx->max_retries,
			  kind != IBCM_SIDR_REQ && READ_ONCE(ibcm_early_retries));
	rtx->send_status = IB_WC_SUCCESS;
	rtx->was_posted = false;
	rtx->mra_received = false;
	WRITE_ONCE(rtx->queued, !ibcm_window_enter(id, kind));
	if (rtx->queued)
		return 0;

	rtx->first_sent = jiffies;
	ret = ibcm_send(id, mad, IBCM_SEND_FIRST);
	if (ret && kind != IBCM_DREQ) {
		ibcm_window_leave(id, false);
		return ibcm_fail(id, CM_REASON_SEND_FAILED, ret);
	}
	ibcm_retransmit_after_send(id, ret);
	ibcm_retransmit_arm_timer(id);
	return 0;
}

/* Makes the first send of a message that has been waiting in the window's queue. */
void ibcm_retransmit_send_queued(struct ibcm_id *id)
{
	if (!id->retransmit.queued)
		return;
	id->retransmit.first_sent = jiffies;
	ibcm_retransmit_standard(id);
	WRITE_ONCE(id->retransmit.queued, false);
	ibcm_retransmit_arm_timer(id);
}

/*
 * An MRA has arrived, so the peer has the message and needs no more early copies. Only an
 * MRA that answers a standard send extends the timeout. One that answers an early copy
 * (@early) does not, because the standard protocol would not have produced it.
 */
void ibcm_retransmit_mra_received(struct ibcm_id *id, u8 service_timeout, bool early)
{
	struct ibcm_retransmit *rtx = &id->retransmit;
	u32 service_ms =
		ibcm_exponent_to_ms(service_timeout) + ibcm_exponent_to_ms(id->qp.ack_timeout);

	if (rtx->queued || rtx->send_status)
		return;
	ibcm_window_acknowledge(id);
	if (!rtx->mra_received)
		ibcm_peer_rtt_mra_received(id, ibcm_retransmit_age_ms(rtx));
	rtx->mra_received = true;
	rtx->backoff.early_left = 0;
	if (!early && ibcm_backoff_extend(&rtx->backoff, service_ms)) {
		rtx->backoff.send_failures = 0;
		rtx->deadline = ibcm_jiffies_after_ms(rtx->backoff.interval_ms);
	}
	ibcm_retransmit_arm_timer(id);
}

/* May the id send an early copy outside the normal schedule, such as in reply to a duplicate? */
bool ibcm_early_copy_allowed(struct ibcm_id *id)
{
	return !id->retransmit.queued && READ_ONCE(ibcm_early_retries) &&
	       ibcm_peer_may_support(id, IBCM_FEATURE_EARLY_COPIES);
}

/* The timer may still expire for the next early copy, and then finds nothing to do. */
void ibcm_early_copies_stop(struct ibcm_id *id)
{
	id->retransmit.backoff.early_left = 0;
}

/* The message cannot be sent. The timer expires at once, and the consumer's event has @status. */
void ibcm_retransmit_abort(struct ibcm_id *id, enum ib_wc_status status)
{
	id->retransmit.send_status = status;
	ibcm_timer_set(id, jiffies);
}

/*
 * Defers an early copy while the peer keeps answering older messages, or the port's many
 * peers all answer slowly, since ours is then probably in a queue and not lost. Returns true
 * if it has set the timer for later.
 *
 * The message keeps its window slot meanwhile, but only while those responses also free
 * slots. Otherwise the backlog of one slow listener would stall the whole window.
 */
static bool ibcm_defer_retransmit(struct ibcm_id *id)
{
	struct ibcm_retransmit *rtx = &id->retransmit;
	unsigned long answered_at, slot_freed, slot_end, delay;

	if (!rtx->backoff.early_left && !ibcm_has_window_slot(rtx))
		return false;
	if (ibcm_retransmit_age_ms(rtx) >= rtx->backoff.interval_ms)
		return false;
	delay = ibcm_window_queueing_delay(id, SLOT_TIME);
	if (delay) {
		ibcm_timer_set(id, ibcm_jiffies_min(jiffies + delay, rtx->deadline));
		return true;
	}
	if (!ibcm_window_peer_is_progressing(id, &answered_at, &slot_freed) ||
	    time_after_eq(jiffies, answered_at + SLOT_TIME))
		return false;
	if (ibcm_has_window_slot(rtx)) {
		slot_end = SLOT_TIME +
			   (time_after(slot_freed, rtx->first_sent) ? slot_freed : rtx->first_sent);
		if (time_before(jiffies, slot_end)) {
			ibcm_timer_set(id, ibcm_jiffies_min(slot_end, rtx->deadline));
			return true;
		}
		ibcm_window_leave(id, false);
	}
	ibcm_timer_set(id, ibcm_jiffies_min(answered_at + SLOT_TIME, rtx->deadline));
	return true;
}

static void ibcm_early_copy_send_if_due(struct ibcm_id *id)
{
	struct ibcm_retransmit *rtx = &id->retransmit;
	/*
	 * A REQ that reuses our QP number is waiting for this DREQ's slot. Send the copy
	 * without delay, which also frees the slot.
	 */
	bool urgent = ibcm_has_window_slot(rtx) && READ_ONCE(rtx->slot.blocks_req);

	if (!rtx->backoff.early_left || (!urgent && time_before(jiffies, rtx->extra_deadline)))
		return;
	if (!ibcm_peer_may_support(id, IBCM_FEATURE_EARLY_COPIES)) {
		rtx->backoff.early_left = 0;
		ibcm_hello_send_if_due(id);
	} else if (urgent || ibcm_peer_rtt_allows_early_copy(id)) {
		ibcm_early_copy_send(id);
	} else {
		u32 delay_ms = ibcm_backoff_defer_early(&rtx->backoff, ibcm_retransmit_age_ms(rtx),
							ibcm_peer_rto(id));

		rtx->extra_deadline = ibcm_jiffies_after_ms(delay_ms);
	}
}

/*
 * An orphan's DREQ is the only thing that will ever tell the peer that the connection has
 * ended, so it has to outlast an outage. But other stacks expect no DREQ from a destroyed
 * id after the first, and may have reused the QP number. So the orphan keeps to the
 * standard schedule, but marks each retransmission as an early copy, which other stacks
 * drop. Returns false when it gives up.
 */
static bool ibcm_retransmit_orphan_dreq(struct ibcm_id *id)
{
	struct ibcm_retransmit *rtx = &id->retransmit;

	if (!id->linger)
		ibcm_report_unanswered_dreq(id);
	if (!ibcm_early_copy_allowed(id) || ibcm_route_is_gone(id) ||
	    !ibcm_id_linger_for_dreq(id) || !ibcm_backoff_next_retransmit(&rtx->backoff))
		return false;
	rtx->backoff.early_left = 0;
	rtx->deadline =
		ibcm_jiffies_after_ms(min(rtx->backoff.interval_ms, MAX_ORPHAN_INTERVAL_MS));
	/* A failed send counts as a lost packet. */
	ibcm_send_pending_msg(id, IBCM_SEND_EARLY);
	return true;
}

/*
 * The id's timer has expired: send whatever is due, and set the timer again. Returns false,
 * having reported the reason, if the message has timed out or cannot be sent.
 */
bool ibcm_retransmit_timer_expired(struct ibcm_id *id)
{
	struct ibcm_retransmit *rtx = &id->retransmit;
	struct ibcm_backoff *backoff = &rtx->backoff;

	if (rtx->send_status)
		return false;
	if (time_after_eq(jiffies, rtx->deadline)) {
		if (id->orphan ? !ibcm_retransmit_orphan_dreq(id) :
				 !ibcm_backoff_next_retransmit(backoff)) {
			ibcm_fail(id, CM_REASON_NO_ANSWER, -ETIMEDOUT);
			return false;
		}
		if (!id->orphan)
			ibcm_retransmit_standard(id);
	} else if (backoff->send_failures) {
		if (time_after_eq(jiffies, rtx->extra_deadline))
			ibcm_retransmit_standard(id);
	} else {
		if (ibcm_defer_retransmit(id))
			return true;
		ibcm_early_copy_send_if_due(id);
	}
	if (ibcm_has_window_slot(rtx) && (backoff->retransmits || backoff->early_sent ||
					  time_after_eq(jiffies, rtx->first_sent + SLOT_TIME)))
		ibcm_window_time_out(id);
	ibcm_retransmit_arm_timer(id);
	return true;
}

/* Sends the first early copy now, regardless of the RTT estimate and the probe budget. */
void ibcm_early_copy_force(struct ibcm_id *id)
{
	struct ibcm_retransmit *rtx = &id->retransmit;
	struct ibcm_backoff *backoff = &rtx->backoff;

	if (rtx->queued || rtx->send_status || backoff->send_failures || backoff->early_sent ||
	    !backoff->early_left || !ibcm_peer_may_support(id, IBCM_FEATURE_EARLY_COPIES) ||
	    !ibcm_window_allows_forced_copy(id, SLOT_TIME))
		return;
	ibcm_window_leave(id, false);
	ibcm_early_copy_send(id);
	ibcm_retransmit_arm_timer(id);
}

/* The id has become an orphan while its DREQ is pending, which shortens the timeout. */
void ibcm_retransmit_orphaned(struct ibcm_id *id)
{
	if (!id->retransmit.queued)
		ibcm_retransmit_arm_timer(id);
}

/* Ends the retransmission, because the message has been @answered or is no longer wanted. */
void ibcm_retransmit_stop(struct ibcm_id *id, bool answered)
{
	ibcm_timer_stop(id);
	if (answered && !id->retransmit.queued)
		ibcm_peer_rtt_answered(id, ibcm_retransmit_age_ms(&id->retransmit));
	if (answered || !id->retransmit.was_posted)
		ibcm_window_leave(id, answered);
	else
		ibcm_window_withdraw(id, SLOT_TIME);
	id->retransmit.queued = false;
}
