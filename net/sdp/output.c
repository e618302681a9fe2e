// SPDX-License-Identifier: GPL-2.0
/*
 * The transmit path: choose the next message and post it. Replies and control messages go first,
 * then stream data, then the end of the stream, and last a message that only gives credit.
 */
#include "link.h"
#include "namespace.h"

#define SDP_CORK_TIMEOUT	(HZ / 5)

/*
 * Spend a credit on @message and encode it as the next slot's header. Returns the header's length.
 */
u32 sdp_output_header(struct sdp_link *link, struct sdp_message *message, struct ib_send_wr *wr)
{
	struct sdp_sink *sink = &link->sink;
	/* Do not acknowledge a SrcAvailCancel yet: that would say that all has been answered. */
	u32 ack = sink->advertised && sink->cancelled ? sink->cancel_seq - 1 :
							link->credit.received;

	sdp_credit_consume(&link->credit, ack, message);
	link->disconn_ack_pending = false;
	trace_sdp_message(link->ssk, true, message);
	if (sdp_message_is_solicited(message))
		wr->send_flags |= IB_SEND_SOLICITED;
	return sdp_message_encode(message, link->iwarp, sdp_link_next_header(link));
}

void sdp_output_control(struct sdp_link *link, struct sdp_message *message)
{
	struct ib_send_wr wr = { .opcode = IB_WR_SEND };

	sdp_link_post_message(link, &wr, &wr, sdp_output_header(link, message, &wr), NULL, 0);
}

static void sdp_tx_header_only(struct sdp_link *link, enum sdp_mid mid, u8 flags)
{
	struct sdp_message message = { .mid = mid, .flags = flags };

	sdp_output_control(link, &message);
}

/* Send HelloAck on iWARP, where it is the first Send and needs no credit. */
void sdp_output_hello_ack(struct sdp_link *link)
{
	struct ib_send_wr wr = { .opcode = IB_WR_SEND, .send_flags = IB_SEND_SOLICITED };
	struct sdp_hello hello = sdp_link_local_hello(link);
	u32 len = sdp_hello_encode(&hello, SDP_HELLO_ACK, true, sdp_link_next_header(link));

	sdp_link_post_message(link, &wr, &wr, len, NULL, 0);
}

static bool sdp_tx_must_announce_urgent(struct sdp_tx_queue *txq)
{
	return txq->urgent && !txq->urgent_announced &&
	       txq->urgent_end - txq->sent <= SDP_MAX_URGENT_OFFSET;
}

/* Should the last bytes written, which do not fill a message, wait for more (Nagle or cork)? */
static bool sdp_tx_should_delay(struct sdp_link *link)
{
	struct sdp_sock *ssk = link->ssk;
	struct sdp_tx_queue *txq = &ssk->tx_queue;

	if ((s32)(txq->pushed - txq->sent) > 0 || (sdp_to_sk(ssk)->sk_shutdown & SEND_SHUTDOWN))
		return false;
	if (txq->more || ssk->options.cork) {
		if (!test_bit(SDP_TIMER_CORK, &ssk->timers))
			sdp_timer_set(ssk, SDP_TIMER_CORK, SDP_CORK_TIMEOUT);
		return true;
	}
	return !ssk->options.nodelay && txq->completed != txq->sent;
}

static void sdp_tx_queue_advance(struct sdp_sock *ssk, u32 len)
{
	struct sdp_tx_queue *txq = &ssk->tx_queue;
	struct sdp_buffer *buffer = txq->next;

	buffer->sent += len;
	txq->sent += len;
	if ((s32)(txq->pushed - txq->sent) < 0)
		txq->pushed = txq->sent;
	if (buffer->sent == buffer->end)
		txq->next = list_is_last(&buffer->node, &txq->buffers) ?
			    NULL : list_next_entry(buffer, node);
	if (!txq->next)
		sdp_timer_clear(ssk, SDP_TIMER_CORK);
	ssk->sent_copied += len;
	sdp_count(ssk, SDP_SENT_COPIED, len);
}

static bool sdp_tx_data(struct sdp_link *link)
{
	struct sdp_message message = { .mid = SDP_DATA };
	struct ib_send_wr wr = { .opcode = IB_WR_SEND };
	u32 max_payload = link->resize.peer_size - SDP_HEADER_SIZE;
	struct sdp_tx_queue *txq = &link->ssk->tx_queue;
	struct sdp_buffer *buffer = txq->next;
	u32 len = min(buffer->end - buffer->sent, max_payload);

	if (len < max_payload && len == txq->written - txq->sent && sdp_tx_buffer_space(buffer) &&
	    sdp_tx_should_delay(link))
		return false;
	if (link->source.state == SDP_SOURCE_QUEUED)
		len = min(len, link->source.position - txq->sent);
	if (sdp_tx_must_announce_urgent(txq)) {
		message.flags |= SDP_OOB_PENDING;
		txq->urgent_announced = true;
	}
	if (txq->urgent && len >= txq->urgent_end - txq->sent) {
		len = txq->urgent_end - txq->sent;
		message.flags |= SDP_OOB_PRESENT;
		txq->urgent = false;
		txq->urgent_announced = false;
	}
	message.payload = len;
	sdp_link_post_message(link, &wr, &wr, sdp_output_header(link, &message, &wr),
			      buffer->data + buffer->sent, len);
	sdp_tx_queue_advance(link->ssk, len);
	return true;
}

static bool sdp_tx_stream(struct sdp_link *link)
{
	struct sdp_tx_queue *txq = &link->ssk->tx_queue;
	u8 source_state = link->source.state;

	if (!sdp_allows(link->ssk, SDP_SEND_PAYLOAD) || sdp_source_is_advertised(link))
		return false;
	/* A busy sender would take each free entry of the send queue, and a Read would starve. */
	if (link->sink.awaits_room)
		return false;
	if (!sdp_credit_allows_payload(&link->credit)) {
		/* Announce urgent data even while the receiver's window is closed. */
		if (!sdp_tx_must_announce_urgent(txq))
			return false;
		txq->urgent_announced = true;
		sdp_tx_header_only(link, SDP_DATA, SDP_OOB_PENDING);
		return true;
	}
	if (source_state == SDP_SOURCE_QUEUED && link->source.position == txq->sent) {
		if (sdp_link_send_room(link) < SDP_ZCOPY_WRS)
			return false;
		sdp_source_advertise(link);
		return true;
	}
	return txq->next && sdp_tx_data(link);
}

static bool sdp_tx_end_of_stream(struct sdp_link *link)
{
	struct sdp_sock *ssk = link->ssk;

	if (ssk->state == SDP_SUSPENDING) {
		/*
		 * Unsent data goes over the next connection, but all that was sent must have
		 * arrived first.
		 */
		sdp_arm_tcp_ack_timer(ssk);
		sdp_delivery_update(ssk, 0);
		if (sdp_source_is_advertised(link) ||
		    ssk->tx_queue.completed != ssk->tx_queue.sent || ssk->tx_queue.tcp_unacked)
			return false;
		sdp_tx_header_only(link, SDP_SUSP_COMM_ACK, 0);
		return sdp_step(ssk, SDP_SEND_SUSP_ACK, 0);
	}
	if (!(sdp_to_sk(ssk)->sk_shutdown & SEND_SHUTDOWN) || ssk->tx_queue.next ||
	    link->source.state != SDP_SOURCE_IDLE || !sdp_allows(ssk, SDP_SEND_DISCONN))
		return false;
	sdp_tx_header_only(link, SDP_DISCONN, 0);
	link->disconn_seq = link->credit.sent;
	return sdp_step(ssk, SDP_SEND_DISCONN, 0);
}

static bool sdp_tx_next_message(struct sdp_link *link)
{
	enum sdp_state state = link->ssk->state;

	if (state == SDP_ACCEPTING || state == SDP_SUSPENDED)
		return false;
	if (sdp_credit_allows_control(&link->credit)) {
		if (state == SDP_ABORTING) {
			if (link->abort_pending)
				sdp_tx_header_only(link, SDP_ABORT_CONN, 0);
			link->abort_pending = false;
			return false;
		}
		if (sdp_sink_output(link) || sdp_source_output(link) || sdp_resize_output(link) ||
		    sdp_tx_stream(link) || sdp_tx_end_of_stream(link))
			return true;
		if (link->disconn_ack_pending) {
			sdp_tx_header_only(link, SDP_DATA, 0);
			return true;
		}
	}
	/* After both DisConns the peer needs no more credit, and may have gone. */
	if (state == SDP_BOTH_ENDED ||
	    !sdp_credit_update_due(&link->credit,
				   link->sink.advertised || sdp_source_is_advertised(link)))
		return false;
	sdp_tx_header_only(link, SDP_DATA, 0);
	return true;
}

void sdp_output(struct sdp_link *link)
{
	while (!link->fault.reason && sdp_link_send_room(link) && sdp_tx_next_message(link))
		;
}
