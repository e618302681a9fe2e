// SPDX-License-Identifier: GPL-2.0
/* The receive path: check each message that arrives, and pass it to the handler for its type. */
#include "link.h"
#include "namespace.h"

/* On iWARP, HelloAck is the first message that the connecting side receives. */
static enum cm_reason sdp_rx_hello_ack(struct sdp_link *link, const u8 *bytes, u32 len)
{
	struct sdp_hello hello;
	enum cm_reason reason = sdp_hello_decode(bytes, len, SDP_HELLO_ACK, true, &hello);

	if (reason)
		return reason;
	sdp_link_apply_hello(link, &hello);
	sdp_step(link->ssk, SDP_OPENED, 0);
	return CM_REASON_NONE;
}

static enum cm_reason sdp_rx_disconn(struct sdp_link *link)
{
	if (link->sink.advertised || !sdp_step(link->ssk, SDP_GOT_DISCONN, 0))
		return CM_REASON_SDP_UNEXPECTED;
	/* If we have sent DisConn too, the peer needs a message that acknowledges its own. */
	link->disconn_ack_pending = link->ssk->state == SDP_BOTH_ENDED;
	return CM_REASON_NONE;
}

static enum cm_reason sdp_rx_susp_comm(struct sdp_link *link, const struct sdp_message *message)
{
	/* An orphan refuses, because each reconnection would extend its life. */
	if (link->ssk->orphan) {
		sdp_link_set_fault(link, CM_REASON_SDP_PEER_LEFT, ECONNRESET);
		return CM_REASON_NONE;
	}
	/*
	 * SuspComm makes us connect, as the socket's owner, to a port that the peer chooses. On
	 * InfiniBand a client has chosen the address as well. So it is off unless the sysctl allows
	 * it.
	 */
	if (!READ_ONCE(sdp_namespace(sdp_net(link->ssk))->follow_suspcomm)) {
		sdp_link_set_fault(link, CM_REASON_SDP_SUSPCOMM_REFUSED, ECONNRESET);
		return CM_REASON_NONE;
	}
	if (link->sink.advertised || !sdp_step(link->ssk, SDP_GOT_SUSP_COMM, 0))
		return CM_REASON_SDP_UNEXPECTED;
	link->next_port = message->port;
	return CM_REASON_NONE;
}

static enum cm_reason sdp_rx_dispatch(struct sdp_link *link, const struct sdp_message *message)
{
	if ((message->payload || message->mid == SDP_SRC_AVAIL) &&
	    !sdp_allows(link->ssk, SDP_GOT_PAYLOAD))
		return CM_REASON_SDP_UNEXPECTED;

	switch (message->mid) {
	case SDP_DATA:
		return message->payload && link->sink.advertised ? CM_REASON_SDP_BAD_MODE :
								   CM_REASON_NONE;
	case SDP_DISCONN:
		return sdp_rx_disconn(link);
	case SDP_SUSP_COMM:
		return sdp_rx_susp_comm(link, message);
	case SDP_SRC_AVAIL:
		return sdp_rx_src_avail(link, message);
	case SDP_SRC_AVAIL_CANCEL:
		sdp_rx_src_avail_cancel(link, message);
		return CM_REASON_NONE;
	case SDP_MODE_CHANGE:
		return sdp_rx_mode_change(link, message);
	case SDP_RDMA_RD_COMPL:
	case SDP_SEND_SM:
		return sdp_rx_src_avail_reply(link, message);
	case SDP_CH_RCV_BUF:
		return sdp_rx_ch_rcv_buf(link, message);
	case SDP_CH_RCV_BUF_ACK:
		return sdp_rx_ch_rcv_buf_ack(link, message);
	/* Our direction stays in Combined mode, in which the peer may not send SinkAvail. */
	case SDP_SINK_AVAIL:
		return CM_REASON_SDP_BAD_MODE;
	case SDP_SINK_AVAIL_CANCEL:
		return CM_REASON_NONE;
	/* All other types are replies to messages that we never send. */
	default:
		return CM_REASON_SDP_UNEXPECTED;
	}
}

static enum cm_reason sdp_rx_message(struct sdp_link *link, const u8 *bytes, const struct ib_wc *wc,
				     struct sdp_message *message)
{
	enum cm_reason reason = sdp_message_decode(bytes, wc->byte_len, link->iwarp, message);
	struct sdp_sock *ssk = link->ssk;

	if (reason)
		return reason;
	trace_sdp_message(ssk, false, message);
	reason = sdp_credit_receive(&link->credit, message);
	if (reason)
		return reason;
	if (link->resize.old_size_posted)
		link->resize.old_size_posted--;
	if (ssk->state == SDP_ACCEPTING) {
		/* A message has arrived before the RTU, which is late or lost. */
		if (!link->iwarp)
			rdma_notify(link->cm->id, IB_EVENT_COMM_EST);
		sdp_step(ssk, SDP_OPENED, 0);
	}
	if (message->mid == SDP_ABORT_CONN) {
		sdp_link_set_fault(link, CM_REASON_SDP_PEER_ABORTED, ECONNRESET);
		return CM_REASON_NONE;
	}
	if (ssk->state == SDP_ABORTING)
		return CM_REASON_NONE;
	if (wc->wc_flags & IB_WC_WITH_INVALIDATE)
		reason = sdp_source_remote_invalidate(link, wc->ex.invalidate_rkey);
	return reason ?: sdp_rx_dispatch(link, message);
}

/* Queue the message's payload and note its urgent flags. Returns true if @buffer was consumed. */
static bool sdp_rx_payload(struct sdp_sock *ssk, const struct sdp_message *message,
			   struct sdp_buffer *buffer, u32 len)
{
	if (ssk->state == SDP_ABORTING)
		return false;
	if (message->flags & SDP_OOB_PENDING)
		sdp_rx_announce_urgent(ssk);
	if (!message->payload)
		return false;
	ssk->received_copied += message->payload;
	sdp_count(ssk, SDP_RECEIVED_COPIED, message->payload);
	buffer->start = len - message->payload;
	buffer->end = len;
	if (message->flags & SDP_OOB_PRESENT)
		sdp_rx_mark_urgent(ssk, buffer->data[len - 1], message->payload - 1);
	sdp_rx_queue_add(ssk, buffer);
	return true;
}

/*
 * Process a receive completion, and consume @buffer. No step that is taken from here releases the
 * link: an error is only recorded in link->fault, and sdp_progress() acts on it.
 */
void sdp_input(struct sdp_link *link, struct sdp_buffer *buffer, const struct ib_wc *wc)
{
	struct sdp_sock *ssk = link->ssk;
	struct sdp_message message = {};
	enum cm_reason reason;

	if (link->fault.input == SDP_FAULT)
		reason = link->fault.reason;
	else if (wc->opcode != IB_WC_RECV || wc->byte_len > buffer->size)
		reason = CM_REASON_SDP_UNEXPECTED;	/* RDMA Write with immediate data */
	else if (link->got_hello)
		reason = sdp_rx_message(link, buffer->data, wc, &message);
	else
		reason = sdp_rx_hello_ack(link, buffer->data, wc->byte_len);

	if (reason) {
		sdp_link_set_fault(link, reason, EPROTO);
	} else if ((message.payload || link->sink.advertised) && ssk->state != SDP_ABORTING &&
		   sdp_to_sk(ssk)->sk_shutdown == SHUTDOWN_MASK) {
		sdp_fail(ssk, CM_REASON_SDP_DATA_UNREAD, -ECONNRESET);
		sdp_step(ssk, SDP_ABORT, ECONNRESET);
	}
	if (reason || !sdp_rx_payload(ssk, &message, buffer, wc->byte_len))
		sdp_buffer_put(ssk, buffer);
}
