// SPDX-License-Identifier: GPL-2.0
/*
 * Zero-copy transfers, at the data sink: fetching by RDMA Read what the peer advertises in a
 * SrcAvail. We read into the rx_queue as far as it has space, so no reader has to be waiting.
 */
#include "link.h"
#include "namespace.h"

enum cm_reason sdp_rx_src_avail(struct sdp_link *link, const struct sdp_message *message)
{
	struct sdp_sink *sink = &link->sink;

	if (sink->advertised || sink->mode != (message->payload ? SDP_COMBINED : SDP_PIPELINED))
		return CM_REASON_SDP_BAD_MODE;
	sink->advertised = true;
	sink->cancelled = false;
	sink->read_any = false;
	sink->key = message->key;
	sink->address = message->address + message->payload;
	sink->left = message->size - message->payload;
	sink->send_sm = !sink->usable || !sink->left;
	return CM_REASON_NONE;
}

/*
 * The peer may change the mode of its own direction only. It could change ours in Buffered mode,
 * but we never use that.
 */
enum cm_reason sdp_rx_mode_change(struct sdp_link *link, const struct sdp_message *message)
{
	struct sdp_sink *sink = &link->sink;

	if (message->of_receiver ||
	    !sdp_source_may_change_mode(sink->mode, message->mode, sink->advertised))
		return CM_REASON_SDP_BAD_MODE;
	sink->mode = message->mode;
	return CM_REASON_NONE;
}

void sdp_rx_src_avail_cancel(struct sdp_link *link, const struct sdp_message *message)
{
	struct sdp_sink *sink = &link->sink;

	if (!sink->advertised || sink->cancelled)
		return;
	sink->send_sm = true;
	sink->cancelled = true;
	sink->cancel_seq = message->seq;
}

static u32 sdp_sink_alloc_buffers(struct sdp_link *link, int space)
{
	struct sdp_sink *sink = &link->sink;
	/* Leave room for RdmaRdCompl, or the source would see no progress. */
	u32 max_wrs = sdp_link_send_room(link) - 1, len = 0;
	u32 max_count = min(max_wrs * link->qp->max_read_sge, SDP_READ_BUFFERS);
	struct sdp_buffer *buffer;

	sg_init_table(sink->sg, SDP_READ_BUFFERS);
	for (sink->count = 0; sink->count < max_count && len < sink->left && len < space;
	     sink->count++) {
		buffer = sdp_buffer_get(link->ssk, SDP_LARGE_BUFFER, false);
		if (!buffer)
			break;
		buffer->end = min(buffer->size, sink->left - len);
		sg_set_buf(&sink->sg[sink->count], buffer->data, buffer->end);
		list_add_tail(&buffer->node, &sink->buffers);
		len += buffer->end;
	}
	if (len)
		sg_mark_end(&sink->sg[sink->count - 1]);
	return len;
}

/* Post an RDMA Read, if there is something to read and space for it. */
void sdp_sink_post_read(struct sdp_link *link)
{
	struct sdp_sink *sink = &link->sink;
	int space = sdp_rx_queue_space(link->ssk), ret;
	u32 len;

	sink->awaits_room = false;
	if (!sink->advertised || sink->send_sm || sink->read_len || !sink->left || space <= 0 ||
	    link->ssk->state == SDP_ABORTING)
		return;
	/* Under memory pressure, ask for Sends: a Read needs large buffers, and they do not. */
	if (link->ssk->rx_queue.under_pressure) {
		sink->send_sm = true;
		return;
	}
	sink->awaits_room = sdp_link_send_room(link) < SDP_ZCOPY_WRS;
	if (sink->awaits_room)
		return;
	len = sdp_sink_alloc_buffers(link, space);
	ret = len ? rdma_rw_ctx_init(&sink->read, link->qp, link->port_num, sink->sg, sink->count,
				     0, sink->address, sink->key, DMA_FROM_DEVICE) : -ENOMEM;
	if (ret < 0) {
		sdp_fail(link->ssk, CM_REASON_NO_MEMORY, -ENOMEM);
		sdp_buffers_free(link->ssk, &sink->buffers);
		sink->send_sm = true;
		return;
	}
	sink->read_wrs = ret;
	link->send_wrs += ret;
	link->res->outstanding++;
	sink->read_len = len;
	sink->left -= len;
	sink->address += len;
	ret = rdma_rw_ctx_post(&sink->read, link->qp, link->port_num, &link->read_cqe, NULL);
	if (ret)
		sdp_link_set_lost(link, CM_REASON_SDP_LINK_FAILED, ret, ECONNRESET);
}

static void sdp_sink_end_read(struct sdp_link *link)
{
	struct sdp_sink *sink = &link->sink;

	rdma_rw_ctx_destroy(&sink->read, link->qp, link->port_num, sink->sg, sink->count,
			    DMA_FROM_DEVICE);
	link->send_wrs -= sink->read_wrs;
	sink->read_len = 0;
}

void sdp_sink_read_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct sdp_link *link = container_of(wc->wr_cqe, struct sdp_link, read_cqe);
	struct sdp_sink *sink = &link->sink;
	struct sdp_buffer *buffer, *next;
	struct sdp_sock *ssk = link->ssk;
	u32 len = sink->read_len;

	sdp_sink_end_read(link);
	sink->read_any = true;
	sink->unreported += len;
	ssk->received_by_read += len;
	sdp_count(ssk, SDP_RECEIVED_BY_READ, len);
	list_for_each_entry_safe(buffer, next, &sink->buffers, node) {
		list_del(&buffer->node);
		sdp_rx_queue_add(ssk, buffer);
	}
}

/* Send RdmaRdCompl or SendSm, if one is due. Returns true if it did. */
bool sdp_sink_output(struct sdp_link *link)
{
	struct sdp_message message = { .mid = SDP_SEND_SM };
	struct ib_send_wr wr = { .opcode = IB_WR_SEND };
	struct sdp_sink *sink = &link->sink;

	if (sink->unreported) {
		message.mid = SDP_RDMA_RD_COMPL;
		message.size = sink->unreported;
		sink->unreported = 0;
		sink->advertised = sink->left || sink->read_len;
	} else if (sink->advertised && sink->send_sm && !sink->read_len) {
		sink->advertised = false;
	} else {
		return false;
	}
	if (!sink->advertised && sink->may_invalidate && message.mid == SDP_RDMA_RD_COMPL) {
		wr.opcode = IB_WR_SEND_WITH_INV;
		wr.ex.invalidate_rkey = sink->key;
	}
	sdp_link_post_message(link, &wr, &wr, sdp_output_header(link, &message, &wr), NULL, 0);
	return true;
}

/* Abandon any Read in flight. The QP is in the error state, but has not been destroyed yet. */
void sdp_sink_stop(struct sdp_link *link)
{
	if (link->sink.read_len)
		sdp_sink_end_read(link);
	list_splice_init(&link->sink.buffers, &link->deferred_free);
}
