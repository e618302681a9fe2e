// SPDX-License-Identifier: GPL-2.0
/*
 * Credits. Every message needs a receive buffer at the peer. Payload needs three
 * credits, any other message two, and the last is for a message that gives credit
 * back. So a receiver that is full keeps exactly two buffers posted: it still hears
 * all but payload.
 */
#include <linux/kernel.h>

#include "credit.h"

static u32 sdp_credit_of_peer(const struct sdp_credit *credit)
{
	return credit->granted - credit->received;
}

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
 * Should we send a message only to give credit? Two full receivers would answer
 * each other's updates for ever, so one leaves the other with a single credit. That
 * is enough to end the wait when either has room again. @awaiting_control says that
 * the peer may have more to tell us before then.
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
 * How many buffers of @size to keep posted if @space bytes may still be queued. Never
 * three: each update would then leave its sender in need of one.
 */
u32 sdp_credit_buffers_wanted(int space, u32 size, u32 max_buffers)
{
	if (space <= 0)
		return SDP_CLOSED_WINDOW;
	return clamp_t(u32, SDP_CLOSED_WINDOW + space / size, SDP_CLOSED_WINDOW + 2, max_buffers);
}

/* Number a message. @ack may lag behind what we have received, but never goes back. */
void sdp_credit_consume(struct sdp_credit *credit, u32 ack, struct sdp_message *message)
{
	message->seq = ++credit->sent;
	message->ack = ack;
	message->bufs = min_t(u32, credit->received + credit->posted - ack, U16_MAX);
	credit->granted = ack + message->bufs;
}

/* A message has used a buffer. Nothing changes if it breaks a rule. */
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
