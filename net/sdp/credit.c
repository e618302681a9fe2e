// SPDX-License-Identifier: GPL-2.0
/*
 * Credit-based flow control.
 *
 * Every message uses one receive buffer at the peer, and so one credit. A message with payload may
 * be sent only with three credits in hand, and any other with two. The last credit is kept for a
 * message that gives the peer new credit. So a receiver whose queue is full keeps exactly two
 * buffers posted, and can still receive everything but payload.
 */
#include <linux/kernel.h>

#include "credit.h"

/* How many more messages the peer may send, by what we have told it. */
static u32 sdp_credit_of_peer(const struct sdp_credit *credit)
{
	return credit->granted - credit->received;
}

/* How many of our posted buffers the peer does not know about yet. */
static u32 sdp_credit_unadvertised(const struct sdp_credit *credit)
{
	return credit->posted - sdp_credit_of_peer(credit);
}

bool sdp_credit_allows_payload(const struct sdp_credit *credit)
{
	return sdp_credit_left(credit) > SDP_CLOSED_WINDOW;
}

bool sdp_credit_allows_control(const struct sdp_credit *credit)
{
	return sdp_credit_left(credit) > (sdp_credit_unadvertised(credit) ? 0 : 1);
}

/*
 * Should we send a message just to give credit? Two full receivers would answer each other's
 * updates for ever, so one of them leaves the other with a single credit. That is enough to restart
 * the flow when either has space again. @awaiting_control says that the peer may need to send a
 * control message before then.
 */
bool sdp_credit_update_due(const struct sdp_credit *credit, bool awaiting_control)
{
	u32 local_credit = sdp_credit_left(credit), peer_credit = sdp_credit_of_peer(credit);

	if (!local_credit || !sdp_credit_unadvertised(credit))
		return false;
	if (credit->posted > SDP_CLOSED_WINDOW)
		return peer_credit <= SDP_CLOSED_WINDOW ||
		       (local_credit > 1 && 2 * sdp_credit_unadvertised(credit) >= credit->posted);
	return !peer_credit || local_credit > SDP_CLOSED_WINDOW || !credit->got_update ||
	       awaiting_control;
}

/*
 * Returns how many buffers of @size to keep posted if @space more bytes may be queued. The result
 * is never three, because then each credit update would leave its sender in need of one.
 */
u32 sdp_credit_buffers_wanted(int space, u32 size, u32 max_buffers)
{
	if (space <= 0)
		return SDP_CLOSED_WINDOW;
	return clamp_t(u32, SDP_CLOSED_WINDOW + space / size, SDP_CLOSED_WINDOW + 2, max_buffers);
}

/*
 * Spend a credit on @message, and fill in its seq, ack and bufs. @ack may be less than what we have
 * received, but must never decrease.
 */
void sdp_credit_consume(struct sdp_credit *credit, u32 ack, struct sdp_message *message)
{
	message->seq = ++credit->sent;
	message->ack = ack;
	message->bufs = min_t(u32, credit->received + credit->posted - ack, U16_MAX);
	credit->granted = ack + message->bufs;
}

/* Account for a received message. If it breaks a rule, return the reason and change nothing. */
enum cm_reason sdp_credit_receive(struct sdp_credit *credit, const struct sdp_message *message)
{
	u32 unacked = credit->sent - message->ack;

	if (message->seq != credit->received + 1)
		return CM_REASON_SDP_BAD_SEQUENCE;
	if (unacked > credit->sent - credit->acked || unacked > message->bufs)
		return CM_REASON_SDP_BAD_ACK;
	if (sdp_credit_of_peer(credit) <= (message->payload ? SDP_CLOSED_WINDOW : 0))
		return CM_REASON_SDP_NO_CREDIT;
	credit->received++;
	credit->posted--;
	credit->acked = message->ack;
	credit->limit = message->ack + message->bufs;
	credit->got_update = message->mid == SDP_DATA && !message->payload;
	return CM_REASON_NONE;
}
