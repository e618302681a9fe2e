// SPDX-License-Identifier: GPL-2.0
/*
 * Changing the size of receive buffers, by ChRcvBuf and ChRcvBufAck.
 *
 * A posted buffer cannot be taken back, so a receiver begins with a few small ones. A sender with a
 * backlog asks for large ones. When it has become idle, it asks for small ones again, and sends
 * empty messages to use up the large ones. Once it is dormant, it asks for tiny ones in the same
 * way. Those still take short requests and heartbeats, so only a longer write makes them grow.
 */
#include "link.h"

/* A peer may have refused larger buffers only because it was short of memory just then. */
#define SDP_GROW_RETRY_DELAY	HZ

/* Returns the size of the buffers that we post for a peer that asks for @wanted. */
u32 sdp_resize_choose_size(struct sdp_sock *ssk, u32 wanted)
{
	if (wanted > SDP_SMALL_BUFFER && !sdp_memory_under_pressure(&ssk->quota) &&
	    READ_ONCE(ssk->inet.sk.sk_rcvbuf) >= 4 * SDP_LARGE_BUFFER)
		return SDP_LARGE_BUFFER;
	return SDP_SMALL_BUFFER;
}

enum cm_reason sdp_rx_ch_rcv_buf(struct sdp_link *link, const struct sdp_message *message)
{
	struct sdp_resize *resize = &link->resize;
	u32 size = resize->local_size;

	if (resize->ack_pending)
		return CM_REASON_SDP_UNEXPECTED;
	/* If two requests cross, that of the connecting side is dropped. */
	if (resize->requested_size && (s32)(message->ack - resize->request_seq) < 0) {
		if (link->accepted)
			return CM_REASON_NONE;
		resize->requested_size = 0;
		resize->peer_size = resize->peer_size_agreed;
	}
	if (message->size > size)
		size = max(size, sdp_resize_choose_size(link->ssk, message->size));
	else if (message->size <= SDP_TINY_BUFFER)
		size = SDP_TINY_BUFFER;
	else if (message->size <= SDP_SMALL_BUFFER)
		size = SDP_SMALL_BUFFER;
	resize->old_size_posted = size == resize->local_size ? 0 : link->credit.posted;
	resize->local_size = size;
	resize->ack_pending = true;
	return CM_REASON_NONE;
}

enum cm_reason sdp_rx_ch_rcv_buf_ack(struct sdp_link *link, const struct sdp_message *message)
{
	struct sdp_resize *resize = &link->resize;

	if (!resize->requested_size)
		return CM_REASON_SDP_UNEXPECTED;
	if (message->size < resize->peer_size)
		return CM_REASON_SDP_BAD_SIZE;
	if (resize->requested_size > resize->peer_size_agreed) {
		if (message->size <= resize->peer_size_agreed)
			resize->grow_after = get_jiffies_64() + SDP_GROW_RETRY_DELAY;
	} else if (message->size >= resize->peer_size_agreed) {
		resize->peer_size_least = message->size;
	}
	resize->peer_size = message->size;
	resize->peer_size_agreed = message->size;
	resize->requested_size = 0;
	return CM_REASON_NONE;
}

/* Returns the size to ask the peer for, or 0 if its buffers should stay as they are. */
static u32 sdp_resize_wanted_size(struct sdp_link *link)
{
	struct sdp_tx_queue *txq = &link->ssk->tx_queue;
	struct sdp_resize *resize = &link->resize;
	u32 backlog = txq->written - txq->sent, size = resize->peer_size_initial;

	if (resize->idle && !backlog) {
		/* A peer that has chosen larger buffers by itself keeps them. */
		if (resize->dormant && size <= SDP_SMALL_BUFFER)
			size = SDP_TINY_BUFFER;
		return resize->peer_size > max(size, resize->peer_size_least) ? size : 0;
	}
	if (backlog > 2 * SDP_SMALL_BUFFER)
		size = SDP_LARGE_BUFFER;
	else if (backlog + SDP_HEADER_SIZE <= resize->peer_size)
		return 0;
	if (size <= resize->peer_size || time_before64(get_jiffies_64(), resize->grow_after))
		return 0;
	return size;
}

/* Send the next message of a resize, if one is due. Returns true if it did. */
bool sdp_resize_output(struct sdp_link *link)
{
	struct sdp_resize *resize = &link->resize;
	struct sdp_message message = {};

	if (resize->ack_pending && !resize->old_size_posted) {
		message.mid = SDP_CH_RCV_BUF_ACK;
		message.size = resize->local_size;
		resize->ack_pending = false;
	} else if (!sdp_allows(link->ssk, SDP_SEND_PAYLOAD)) {
		return false;
	} else if (resize->requested_size) {
		if (!resize->idle || !resize->empty_msgs_left || sdp_credit_left(&link->credit) < 2)
			return false;
		message.mid = SDP_DATA;
		resize->empty_msgs_left--;
	} else {
		message.mid = SDP_CH_RCV_BUF;
		message.size = sdp_resize_wanted_size(link);
		if (!message.size)
			return false;
		resize->requested_size = message.size;
		resize->request_seq = link->credit.sent + 1;
		resize->peer_size = min(resize->peer_size, message.size);
		resize->empty_msgs_left = 2 * SDP_MAX_RECV_BUFFERS;
	}
	sdp_output_control(link, &message);
	return true;
}
