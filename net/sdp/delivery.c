// SPDX-License-Identifier: GPL-2.0
/*
 * What has reached the peer, and how long a socket that has shut down waits for the rest.
 * No timer of ours gives up on a dead peer: the device's own retransmissions do, and a
 * probe gives them something to retransmit.
 */
#include <cm_common/quirks.h>
#include <net/tcp.h>

#include "link.h"

/* For a peer that answers but takes nothing. TCP gives an orphan about six minutes. */
#define SDP_ORPHAN_STALL_TIMEOUT	(15 * 60 * HZ)
#define SDP_OVER_QUOTA_STALL_TIMEOUT	(60 * HZ)

/* ssk->host_tcp is being handed to @device. */
void sdp_delivery_track_tcp(struct sdp_sock *ssk, struct ib_device *device)
{
	ssk->sends_complete_in_tcp = cm_has_quirk(device, CM_QUIRK_SENDS_COMPLETE_IN_HOST_TCP);
}

void sdp_delivery_untrack_tcp(struct sdp_sock *ssk)
{
	ssk->sends_complete_in_tcp = false;
	ssk->tx_queue.tcp_unacked = 0;
}

/* Bytes of any kind that the device has finished with, and the peer has not acknowledged. */
static u32 sdp_tcp_unacked(const struct sdp_sock *ssk)
{
	struct sock *sk = ssk->host_tcp;
	u32 acked, unacked;

	if (!ssk->sends_complete_in_tcp)
		return 0;
	acked = READ_ONCE(tcp_sk(sk)->snd_una);
	/* Both only advance, and in this order the first cannot pass the second. */
	smp_rmb();
	unacked = READ_ONCE(tcp_sk(sk)->write_seq) - acked;
	/* No message is one byte long: that is the FIN. */
	return unacked > 1 ? unacked : 0;
}

/* @len more bytes of payload have completed. No more can be in doubt than TCP still holds. */
void sdp_delivery_update(struct sdp_sock *ssk, u32 len)
{
	if (len || ssk->tx_queue.tcp_unacked)
		ssk->tx_queue.tcp_unacked =
			min(ssk->tx_queue.tcp_unacked + len, sdp_tcp_unacked(ssk));
}

/* Has the peer's device every message that has been posted? */
bool sdp_link_is_acked(struct sdp_link *link)
{
	return !sdp_link_in_flight(link) && !sdp_tcp_unacked(link->ssk);
}

/* Has it everything, with the DisConn? */
bool sdp_is_delivered(struct sdp_sock *ssk)
{
	if (ssk->state == SDP_WE_ENDED || ssk->state == SDP_BOTH_ENDED)
		return sdp_link_is_acked(ssk->link);
	return sdp_to_sk(ssk)->sk_state == TCP_CLOSE;
}

/* Nothing reports TCP's acknowledgments, so whoever waits for one calls this, then tests. */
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

/* The state's timer has expired. */
void sdp_state_timer_expired(struct sdp_sock *ssk)
{
	enum cm_reason reason = CM_REASON_SDP_TIMEOUT;
	u8 state = ssk->state;
	unsigned long stalled;

	/* Sends may have completed unnoticed. The caller follows a fault or a new state. */
	if (sdp_state_waits_for_delivery(ssk) && (!sdp_link_poll(ssk->link) || ssk->state != state))
		return;
	if (!sdp_state_waits_for_delivery(ssk) || sdp_is_delivered(ssk)) {
		/* As in TCP, a peer that has everything and does not close is no failure. */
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

/* Begin the wait anew: the state is another, or the program has closed the socket. */
void sdp_restart_state_timer(struct sdp_sock *ssk)
{
	ssk->stalled_since = jiffies;
	ssk->stalled_bytes = sdp_undelivered(ssk);
	sdp_arm_state_timer(ssk);
}

/* Past its user's share, an orphan whose peer has everything waits for no answer. */
bool sdp_orphan_may_close_early(struct sdp_sock *ssk)
{
	if (!ssk->orphan || ssk->state != SDP_WE_ENDED || !sdp_too_many_orphans(&ssk->quota))
		return false;
	sdp_arm_tcp_ack_timer(ssk);
	return sdp_is_delivered(ssk);
}
