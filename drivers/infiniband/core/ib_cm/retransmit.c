// SPDX-License-Identifier: GPL-2.0
/* A REQ, REP, LAP, DREQ or SIDR request, from its first send to its answer. */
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

/* A request keeps its slot until its first retransmission, but no longer than this. */
#define SLOT_TIME msecs_to_jiffies(IBCM_INITIAL_RTO_MS * 3 / 2)
/* A destroyed id makes no standard retransmission, and waits so long after its early copies. */
#define ORPHAN_DREP_TIMEOUT (HZ / 2)
/* A client chooses its server's interval, and may choose hours. */
#define MAX_ORPHAN_INTERVAL_MS 5000U
/* A request that has never left is tried so often, in half a second. */
#define FIRST_SEND_TRIES 5

static bool early_retries = true;
module_param(early_retries, bool, 0644);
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

	if (rtx->backoff.early_left)
		rtx->extra_deadline = ibcm_jiffies_after_ms(ibcm_backoff_early_delay(
			&rtx->backoff, ibcm_peer_rto(id), get_random_u32()));
}

/*
 * Of all the reasons why a send can fail, only a GID or port that is gone is sure to last.
 * Otherwise it is a loss, unless @is_last_try. Returns whether the request goes on.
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

/* A send that the device refuses is tried again soon: the peer cannot see it twice. */
static void ibcm_retransmit_after_send(struct ibcm_id *id, int status)
{
	struct ibcm_retransmit *rtx = &id->retransmit;
	struct ibcm_backoff *backoff = &rtx->backoff;

	if (!status) {
		backoff->send_failures = 0;
		rtx->was_posted = true;
		rtx->deadline = ibcm_jiffies_after_ms(backoff->interval_ms);
		ibcm_early_copy_schedule(id);
	} else if (ibcm_retransmit_handle_send_error(
			   id, status,
			   !rtx->was_posted && backoff->send_failures + 1 >= FIRST_SEND_TRIES)) {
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

/* On error nothing is left behind. A DREQ has none: its end comes as an event. */
int ibcm_retransmit_start(struct ibcm_id *id, const struct ibcm_mad *mad)
{
	struct ibcm_retransmit *rtx = &id->retransmit;
	enum ibcm_kind kind = ibcm_mad_kind(mad);
	int ret;

	ibcm_backoff_init(&rtx->backoff, rtx->interval_ms, rtx->max_retries,
			  kind != IBCM_SIDR_REQ && READ_ONCE(early_retries));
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

void ibcm_retransmit_send_queued(struct ibcm_id *id)
{
	if (!id->retransmit.queued)
		return;
	id->retransmit.first_sent = jiffies;
	ibcm_retransmit_standard(id);
	WRITE_ONCE(id->retransmit.queued, false);
	ibcm_retransmit_arm_timer(id);
}

/* An MRA that an early copy has drawn is one that we would not have had, so it earns no time. */
void ibcm_retransmit_mra_received(struct ibcm_id *id, u8 service_timeout, bool early)
{
	struct ibcm_retransmit *rtx = &id->retransmit;
	u32 service_ms =
		ibcm_exponent_to_ms(service_timeout) + ibcm_exponent_to_ms(id->qp.ack_timeout);

	if (rtx->queued || rtx->send_status)
		return;
	ibcm_window_leave(id, false);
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

/* For an early copy that is not the timer's. */
bool ibcm_early_copy_allowed(struct ibcm_id *id)
{
	return !id->retransmit.queued && READ_ONCE(early_retries) &&
	       ibcm_peer_may_support(id, IBCM_FEATURE_EARLY_COPIES);
}

/* The timer may still fire for one, and then finds nothing to do. */
void ibcm_early_copies_stop(struct ibcm_id *id)
{
	id->retransmit.backoff.early_left = 0;
}

void ibcm_retransmit_abort(struct ibcm_id *id, enum ib_wc_status status)
{
	id->retransmit.send_status = status;
	ibcm_timer_set(id, jiffies);
}

/*
 * Defer an early copy while the peer keeps answering older requests. The slot is kept only
 * while those answers free slots too: a slow listener's backlog must not stop the window.
 */
static bool ibcm_defer_retransmit(struct ibcm_id *id)
{
	struct ibcm_retransmit *rtx = &id->retransmit;
	unsigned long answered_at, slot_freed, slot_end;

	if (!rtx->backoff.early_left && !ibcm_has_window_slot(rtx))
		return false;
	if (ibcm_retransmit_age_ms(rtx) >= rtx->backoff.interval_ms ||
	    !ibcm_window_peer_is_progressing(id, &answered_at, &slot_freed) ||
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
	/* A REQ that reuses the QP number goes once this DREQ has left its slot. */
	bool urgent = ibcm_has_window_slot(rtx) && READ_ONCE(rtx->slot.blocks_req);

	if (!rtx->backoff.early_left || (!urgent && time_before(jiffies, rtx->extra_deadline)))
		return;
	if (!ibcm_peer_may_support(id, IBCM_FEATURE_EARLY_COPIES)) {
		rtx->backoff.early_left = 0;
		ibcm_hello_send_if_due(id);
	} else if (urgent || ibcm_peer_rtt_allows_early_copy(id)) {
		ibcm_early_copy_send(id);
	} else {
		rtx->extra_deadline = ibcm_jiffies_after_ms(ibcm_backoff_defer_early(
			&rtx->backoff, ibcm_retransmit_age_ms(rtx), ibcm_peer_rto(id)));
	}
}

/*
 * A destroyed id's DREQ is all that will ever tell the peer, so it has to outlast an outage.
 * Other stacks expect none after the first, and may have reused the QP number. So it keeps
 * the standard schedule, but with copies that only ours read. False once it gives up.
 */
static bool ibcm_retransmit_orphan_dreq(struct ibcm_id *id)
{
	struct ibcm_retransmit *rtx = &id->retransmit;

	if (!ibcm_early_copy_allowed(id) || ibcm_route_is_gone(id) ||
	    !ibcm_id_linger_for_dreq(id) || !ibcm_backoff_next_retransmit(&rtx->backoff))
		return false;
	rtx->backoff.early_left = 0;
	rtx->deadline =
		ibcm_jiffies_after_ms(min(rtx->backoff.interval_ms, MAX_ORPHAN_INTERVAL_MS));
	/* A copy that cannot go is a loss like any other. */
	ibcm_send_pending_msg(id, IBCM_SEND_EARLY);
	return true;
}

/* The timer is due. False if the request has failed for good, which is then reported. */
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
		ibcm_window_leave(id, false);
	ibcm_retransmit_arm_timer(id);
	return true;
}

/* The first early copy goes now, whatever the lane says. */
void ibcm_early_copy_hurry(struct ibcm_id *id)
{
	struct ibcm_retransmit *rtx = &id->retransmit;
	struct ibcm_backoff *backoff = &rtx->backoff;

	if (rtx->queued || rtx->send_status || backoff->send_failures || backoff->early_sent ||
	    !backoff->early_left || !ibcm_peer_may_support(id, IBCM_FEATURE_EARLY_COPIES) ||
	    !ibcm_window_allows_hurry(id, SLOT_TIME))
		return;
	ibcm_window_leave(id, false);
	ibcm_early_copy_send(id);
	ibcm_retransmit_arm_timer(id);
}

void ibcm_retransmit_orphaned(struct ibcm_id *id)
{
	if (!id->retransmit.queued)
		ibcm_retransmit_arm_timer(id);
}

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
