// SPDX-License-Identifier: GPL-2.0
/*
 * Tracking what has reached the peer, and deciding how long a socket that has shut down waits for
 * the rest. No timer of ours detects a dead peer. The device does that when its retransmissions run
 * out, and we send probes so that it has something to retransmit.
 */
#include <cm_common/quirks.h>
#include <net/tcp.h>

#include "link.h"

/*
 * How long an orphan waits for a peer that is alive but accepts no data. TCP waits about six
 * minutes. The second value applies if the orphan's user is over quota.
 */
#define SDP_ORPHAN_STALL_TIMEOUT	(15 * 60 * HZ)
#define SDP_OVER_QUOTA_STALL_TIMEOUT	(60 * HZ)

/* Called when ssk->host_tcp is handed off to @device. */
void sdp_delivery_track_tcp(struct sdp_sock *ssk, struct ib_device *device)
{
	ssk->sends_complete_in_tcp = cm_has_quirk(device, CM_QUIRK_SENDS_COMPLETE_IN_HOST_TCP);
}

void sdp_delivery_untrack_tcp(struct sdp_sock *ssk)
{
	ssk->sends_complete_in_tcp = false;
	ssk->tx_queue.tcp_unacked = 0;
}

/*
 * Returns how many bytes, headers included, the device has passed to the host's TCP and the peer
 * has not acknowledged. On a device that does not send through the host's TCP, this is 0.
 */
static u32 sdp_tcp_unacked(const struct sdp_sock *ssk)
{
	struct sock *sk = ssk->host_tcp;
	u32 acked, unacked;

	if (!ssk->sends_complete_in_tcp)
		return 0;
	acked = READ_ONCE(tcp_sk(sk)->snd_una);
	/* Both values only advance, so if snd_una is read first it cannot be past write_seq. */
	smp_rmb();
	unacked = READ_ONCE(tcp_sk(sk)->write_seq) - acked;
	/* No message is one byte long, so a single byte is the FIN. */
	return unacked > 1 ? unacked : 0;
}

/*
 * Update tx_queue.tcp_unacked after the sends of @len more payload bytes have completed. It can be
 * no more than what TCP still holds.
 */
void sdp_delivery_update(struct sdp_sock *ssk, u32 len)
{
	if (len || ssk->tx_queue.tcp_unacked)
		ssk->tx_queue.tcp_unacked =
			min(ssk->tx_queue.tcp_unacked + len, sdp_tcp_unacked(ssk));
}

/* Has the peer's device acknowledged every message that we have posted? */
bool sdp_link_is_acked(struct sdp_link *link)
{
	return !sdp_link_in_flight(link) && !sdp_tcp_unacked(link->ssk);
}

/* Has the peer's device received everything, our DisConn included? Also true once closed. */
bool sdp_is_delivered(struct sdp_sock *ssk)
{
	if (ssk->state == SDP_WE_ENDED || ssk->state == SDP_BOTH_ENDED)
		return sdp_link_is_acked(ssk->link);
	return sdp_to_sk(ssk)->sk_state == TCP_CLOSE;
}

/*
 * Nothing notifies us of TCP's acknowledgments, so a waiter calls this before each test. The timer
 * polls at an eighth of the time waited so far, and at least once a second.
 */
void sdp_arm_tcp_ack_timer(struct sdp_sock *ssk)
{
	unsigned long waited = jiffies - ssk->stalled_since;

	if (sdp_tcp_unacked(ssk) && !test_bit(SDP_TIMER_TCP_ACK, &ssk->timers))
		sdp_timer_set(ssk, SDP_TIMER_TCP_ACK, clamp(waited / 8, 1UL, (unsigned long)HZ));
}

static bool sdp_state_waits_for_delivery(const struct sdp_sock *ssk)
{
	return ssk->state == SDP_ESTABLISHED || ssk->state == SDP_WE_ENDED ||
	       ssk->state == SDP_PEER_ENDED || ssk->state == SDP_BOTH_ENDED;
}

/* Handle the expiry of SDP_TIMER_STATE: time out, or probe the peer and wait again. */
void sdp_state_timer_expired(struct sdp_sock *ssk)
{
	enum cm_reason reason = CM_REASON_SDP_TIMEOUT;
	u8 state = ssk->state;
	unsigned long stalled;

	/*
	 * Poll first, since sends may have completed unnoticed. If that finds a fault or changes
	 * the state, the work item deals with it next.
	 */
	if (sdp_state_waits_for_delivery(ssk) && (!sdp_link_poll(ssk->link) || ssk->state != state))
		return;
	if (!sdp_state_waits_for_delivery(ssk) || sdp_is_delivered(ssk)) {
		/* As in TCP, it is no error if the peer has everything and just does not close. */
		int error = state == SDP_WE_ENDED ? 0 : -sdp_fail(ssk, reason, -ETIMEDOUT);

		sdp_step(ssk, SDP_TIMEOUT, error);
		return;
	}

	if (sdp_undelivered(ssk) != ssk->stalled_bytes) {
		ssk->stalled_bytes = sdp_undelivered(ssk);
		ssk->stalled_since = jiffies;
	}
	stalled = jiffies - ssk->stalled_since;
	if (stalled >= SDP_OVER_QUOTA_STALL_TIMEOUT &&
	    sdp_quota_exceeded(&ssk->quota, ssk->link->connections))
		reason = CM_REASON_SDP_TOO_MANY_ORPHANS;
	if (ssk->orphan &&
	    (stalled >= SDP_ORPHAN_STALL_TIMEOUT || reason != CM_REASON_SDP_TIMEOUT)) {
		sdp_fail(ssk, reason, -ETIMEDOUT);
		sdp_step(ssk, SDP_FAULT, ETIMEDOUT);
		return;
	}
	if (sdp_link_is_acked(ssk->link))
		sdp_link_send_probe(ssk->link);
	sdp_arm_state_timer(ssk);
}

/* Restart the state timer and the stall clock, after a change of state or a close(). */
void sdp_restart_state_timer(struct sdp_sock *ssk)
{
	ssk->stalled_since = jiffies;
	ssk->stalled_bytes = sdp_undelivered(ssk);
	sdp_arm_state_timer(ssk);
}

/*
 * If its user has too many orphans, an orphan whose peer has received everything does not wait for
 * the peer's DisConn.
 */
bool sdp_orphan_may_close_early(struct sdp_sock *ssk)
{
	if (!ssk->orphan || ssk->state != SDP_WE_ENDED || !sdp_too_many_orphans(&ssk->quota))
		return false;
	sdp_arm_tcp_ack_timer(ssk);
	return sdp_is_delivered(ssk);
}

static u32 sdp_delivered(const struct sdp_sock *ssk)
{
	return ssk->tx_queue.completed - ssk->tx_queue.tcp_unacked + ssk->sent_by_read;
}

static void sdp_user_timer_set(struct sdp_sock *ssk)
{
	sdp_timer_set(ssk, SDP_TIMER_USER,
		      msecs_to_jiffies(DIV_ROUND_UP(ssk->options.user_timeout_ms, 8)));
}

/* Called when data may have become undelivered. */
void sdp_arm_user_timer(struct sdp_sock *ssk)
{
	if (!ssk->options.user_timeout_ms)
		return;
	if (!test_bit(SDP_TIMER_USER, &ssk->timers) || !sdp_undelivered(ssk))
		ssk->progress_at = jiffies;
	if (test_bit(SDP_TIMER_USER, &ssk->timers))
		return;
	ssk->progress_bytes = sdp_delivered(ssk);
	sdp_user_timer_set(ssk);
}

/* As in TCP, the time counts both if the peer is silent and if it gives no credit. */
void sdp_user_timer_expired(struct sdp_sock *ssk)
{
	unsigned long limit = msecs_to_jiffies(ssk->options.user_timeout_ms);

	/* Poll first; see sdp_state_timer_expired(). */
	if (!limit || !sdp_state_waits_for_delivery(ssk) || !sdp_link_poll(ssk->link) ||
	    !sdp_state_waits_for_delivery(ssk))
		return;
	if (!sdp_undelivered(ssk) && ssk->link->source.state == SDP_SOURCE_IDLE)
		return;
	if (sdp_delivered(ssk) != ssk->progress_bytes) {
		ssk->progress_bytes = sdp_delivered(ssk);
		ssk->progress_at = jiffies;
	}
	if (time_before(jiffies, ssk->progress_at + limit))
		sdp_user_timer_set(ssk);
	else
		sdp_step(ssk, SDP_FAULT, -sdp_fail(ssk, CM_REASON_SDP_TIMEOUT, -ETIMEDOUT));
}
