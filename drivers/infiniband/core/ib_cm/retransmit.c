// SPDX-License-Identifier: GPL-2.0
/* A REQ, REP, LAP, DREQ or SIDR request, from its first send to its answer. */
#include <linux/moduleparam.h>

#include "id.h"
#include "tx.h"

/* A request keeps its slot until its first retransmission, but no longer than this. */
#define SLOT_TIME msecs_to_jiffies(IBCM_FIRST_REPEAT_MS * 3 / 2)
/* A destroyed id makes no standard retransmission, and waits so long after its early copies. */
#define ORPHAN_PATIENCE (HZ / 2)
/* A client chooses its server's interval, and may choose hours. */
#define MAX_ORPHAN_INTERVAL_MS 5000U
/* A request that has never left is tried so often, in half a second. */
#define FIRST_SEND_TRIES 5

static bool early_retries = true;
module_param(early_retries, bool, 0644);
MODULE_PARM_DESC(early_retries,
		 "Send early copies of an unanswered REQ, REP, LAP or DREQ (default: Y)");

static u32 age_ms(const struct ibcm_request *request)
{
	return jiffies_to_msecs(jiffies - request->first_sent);
}

static bool has_slot(const struct ibcm_request *request)
{
	return READ_ONCE(request->ticket.place) == IBCM_ADMITTED;
}

static bool has_extra_send(const struct ibcm_request *request)
{
	return request->retry.early_left || request->retry.failures;
}

static unsigned long after_ms(u32 ms)
{
	return jiffies + msecs_to_jiffies(ms);
}

static unsigned long earlier_of(unsigned long a, unsigned long b)
{
	return time_before(a, b) ? a : b;
}

static void set_timer(struct ibcm_id *id)
{
	struct ibcm_request *request = &id->request;
	unsigned long expires;

	if (request->send_status)
		return;
	if (id->orphan && !id->remembered && !has_extra_send(request))
		request->due = earlier_of(request->due, jiffies + ORPHAN_PATIENCE);
	expires = request->due;
	if (has_extra_send(request))
		expires = earlier_of(expires, request->extra_due);
	if (has_slot(request))
		expires = earlier_of(expires, request->first_sent + SLOT_TIME);
	ibcm_timer_set(id, expires);
}

static void schedule_early_copy(struct ibcm_id *id)
{
	struct ibcm_request *request = &id->request;

	if (request->retry.early_left)
		request->extra_due = after_ms(ibcm_retry_early_wait(&request->retry,
								    ibcm_lane_timeout(id),
								    get_random_u32()));
}

/*
 * Of all the reasons why a send can fail, only a GID or port that is gone is sure to last.
 * Otherwise it is a loss, unless @is_last_try. Returns whether the request goes on.
 */
static bool survives_failed_send(struct ibcm_id *id, int status, bool is_last_try)
{
	if (!is_last_try && !ibcm_route_is_gone(id)) {
		ibcm_mishap(id, CM_REASON_SEND_FAILED, status);
		return true;
	}
	ibcm_fail(id, CM_REASON_SEND_FAILED, status);
	ibcm_request_send_failed(id, IB_WC_GENERAL_ERR);
	return false;
}

/* A send that the device refuses is tried again soon: the peer cannot see it twice. */
static void standard_send_done(struct ibcm_id *id, int status)
{
	struct ibcm_request *request = &id->request;
	struct ibcm_retry *retry = &request->retry;

	if (!status) {
		retry->failures = 0;
		request->has_left = true;
		request->due = after_ms(retry->interval_ms);
		schedule_early_copy(id);
	} else if (survives_failed_send(id, status, !request->has_left &&
						    retry->failures + 1 >= FIRST_SEND_TRIES)) {
		if (!retry->failures)
			request->due = after_ms(retry->interval_ms);
		request->extra_due = after_ms(ibcm_retry_send_failed(retry));
	}
}

static int send_current(struct ibcm_id *id, enum ibcm_send_type type)
{
	struct ibcm_mad mad;

	if (!ibcm_compose_again(id, ibcm_state_awaits(ibcm_state(id)), &mad))
		return -ENOMEM;
	return ibcm_send(id, &mad, type);
}

static void send_standard(struct ibcm_id *id)
{
	enum ibcm_send_type type = id->request.has_left ? IBCM_SEND_RETRANSMIT : IBCM_SEND_FIRST;

	standard_send_done(id, send_current(id, type));
}

static void send_early_copy(struct ibcm_id *id)
{
	struct ibcm_retry *retry = &id->request.retry;
	int ret = send_current(id, IBCM_SEND_EARLY);

	if (ret && !survives_failed_send(id, ret, false))
		return;
	retry->early_sent++;
	retry->early_left--;
	schedule_early_copy(id);
	ibcm_hello_send_if_due(id);
}

/* On error nothing is left behind. A DREQ has none: its end comes as an event. */
int ibcm_request_start(struct ibcm_id *id, const struct ibcm_mad *mad)
{
	struct ibcm_request *request = &id->request;
	enum ibcm_kind kind = ibcm_mad_kind(mad);
	int ret;

	ibcm_retry_init(&request->retry, request->interval_ms, request->max_repeats,
			kind != IBCM_SIDR_REQ && READ_ONCE(early_retries));
	request->send_status = IB_WC_SUCCESS;
	request->has_left = false;
	request->acknowledged = false;
	WRITE_ONCE(request->unsent, !ibcm_window_enter(id, kind));
	if (request->unsent)
		return 0;

	request->first_sent = jiffies;
	ret = ibcm_send(id, mad, IBCM_SEND_FIRST);
	if (ret && kind != IBCM_DREQ) {
		ibcm_window_leave(id, false);
		return ibcm_fail(id, CM_REASON_SEND_FAILED, ret);
	}
	standard_send_done(id, ret);
	set_timer(id);
	return 0;
}

void ibcm_request_send_waiting(struct ibcm_id *id)
{
	if (!id->request.unsent)
		return;
	id->request.first_sent = jiffies;
	send_standard(id);
	WRITE_ONCE(id->request.unsent, false);
	set_timer(id);
}

/* An MRA that an early copy has drawn is one that we would not have had, so it earns no time. */
void ibcm_request_acknowledged(struct ibcm_id *id, u8 service_timeout, bool early)
{
	struct ibcm_request *request = &id->request;
	u32 service_ms = ibcm_exponent_ms(service_timeout) + ibcm_exponent_ms(id->qp.ack_timeout);

	if (request->unsent || request->send_status)
		return;
	ibcm_window_leave(id, false);
	if (!request->acknowledged)
		ibcm_lane_acknowledged(id, age_ms(request));
	request->acknowledged = true;
	request->retry.early_left = 0;
	if (!early && ibcm_retry_extend(&request->retry, service_ms)) {
		request->retry.failures = 0;
		request->due = after_ms(request->retry.interval_ms);
	}
	set_timer(id);
}

/* For an early copy that is not the timer's. */
bool ibcm_request_may_send_early(struct ibcm_id *id)
{
	return !id->request.unsent && READ_ONCE(early_retries) &&
	       ibcm_peer_may_support(id, IBCM_FEATURE_EARLY_COPIES);
}

/* The timer may still fire for one, and then finds nothing to do. */
void ibcm_request_end_early_copies(struct ibcm_id *id)
{
	id->request.retry.early_left = 0;
}

void ibcm_request_send_failed(struct ibcm_id *id, enum ib_wc_status status)
{
	id->request.send_status = status;
	ibcm_timer_set(id, jiffies);
}

/*
 * Defer an early copy while the peer keeps answering older requests. The slot is kept only
 * while those answers free slots too: a slow listener's backlog must not stop the window.
 */
static bool wait_for_turn(struct ibcm_id *id)
{
	struct ibcm_request *request = &id->request;
	unsigned long since, slot_freed, slot_end;

	if (!request->retry.early_left && !has_slot(request))
		return false;
	if (age_ms(request) >= request->retry.interval_ms ||
	    !ibcm_window_is_moving(id, &since, &slot_freed) ||
	    time_after_eq(jiffies, since + SLOT_TIME))
		return false;
	if (has_slot(request)) {
		slot_end = SLOT_TIME + (time_after(slot_freed, request->first_sent) ?
					slot_freed : request->first_sent);
		if (time_before(jiffies, slot_end)) {
			ibcm_timer_set(id, earlier_of(slot_end, request->due));
			return true;
		}
		ibcm_window_leave(id, false);
	}
	ibcm_timer_set(id, earlier_of(since + SLOT_TIME, request->due));
	return true;
}

static void send_early_copy_if_due(struct ibcm_id *id)
{
	struct ibcm_request *request = &id->request;
	/* A REQ that reuses the QP number goes once this DREQ has left its slot. */
	bool urgent = has_slot(request) && READ_ONCE(request->ticket.blocks_req);

	if (!request->retry.early_left || (!urgent && time_before(jiffies, request->extra_due)))
		return;
	if (!ibcm_peer_may_support(id, IBCM_FEATURE_EARLY_COPIES)) {
		request->retry.early_left = 0;
		ibcm_hello_send_if_due(id);
	} else if (urgent || ibcm_lane_allows_repeat(id)) {
		send_early_copy(id);
	} else {
		request->extra_due = after_ms(ibcm_retry_defer_early(&request->retry,
								     age_ms(request),
								     ibcm_lane_timeout(id)));
	}
}

/*
 * A destroyed id's DREQ is all that will ever tell the peer, so it has to outlast an outage.
 * Other stacks expect none after the first, and may have reused the QP number. So it keeps
 * the standard schedule, but with copies that only ours read. False once it gives up.
 */
static bool send_orphan_copy(struct ibcm_id *id)
{
	struct ibcm_request *request = &id->request;

	if (!ibcm_request_may_send_early(id) || ibcm_route_is_gone(id) || !ibcm_id_keep_dreq(id) ||
	    !ibcm_retry_retransmit(&request->retry))
		return false;
	request->retry.early_left = 0;
	request->due = after_ms(min(request->retry.interval_ms, MAX_ORPHAN_INTERVAL_MS));
	/* A copy that cannot go is a loss like any other. */
	send_current(id, IBCM_SEND_EARLY);
	return true;
}

/* The timer is due. False if the request has failed for good, which is then reported. */
bool ibcm_request_timer(struct ibcm_id *id)
{
	struct ibcm_request *request = &id->request;
	struct ibcm_retry *retry = &request->retry;

	if (request->send_status)
		return false;
	if (time_after_eq(jiffies, request->due)) {
		if (id->orphan ? !send_orphan_copy(id) : !ibcm_retry_retransmit(retry)) {
			ibcm_fail(id, CM_REASON_NO_ANSWER, -ETIMEDOUT);
			return false;
		}
		if (!id->orphan)
			send_standard(id);
	} else if (retry->failures) {
		if (time_after_eq(jiffies, request->extra_due))
			send_standard(id);
	} else {
		if (wait_for_turn(id))
			return true;
		send_early_copy_if_due(id);
	}
	if (has_slot(request) && (retry->retransmits || retry->early_sent ||
				  time_after_eq(jiffies, request->first_sent + SLOT_TIME)))
		ibcm_window_leave(id, false);
	set_timer(id);
	return true;
}

/* The first early copy goes now, whatever the lane says. */
void ibcm_request_hurry(struct ibcm_id *id)
{
	struct ibcm_request *request = &id->request;
	struct ibcm_retry *retry = &request->retry;

	if (request->unsent || request->send_status || retry->failures || retry->early_sent ||
	    !retry->early_left || !ibcm_peer_may_support(id, IBCM_FEATURE_EARLY_COPIES) ||
	    !ibcm_window_allows_hurry(id, SLOT_TIME))
		return;
	ibcm_window_leave(id, false);
	send_early_copy(id);
	set_timer(id);
}

void ibcm_request_orphaned(struct ibcm_id *id)
{
	if (!id->request.unsent)
		set_timer(id);
}

void ibcm_request_stop(struct ibcm_id *id, bool answered)
{
	ibcm_timer_stop(id);
	if (answered && !id->request.unsent)
		ibcm_lane_answered(id, age_ms(&id->request));
	if (answered || !id->request.has_left)
		ibcm_window_leave(id, answered);
	else
		ibcm_window_withdraw(id, SLOT_TIME);
	id->request.unsent = false;
}
