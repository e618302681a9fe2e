// SPDX-License-Identifier: GPL-2.0
/*
 * Fetching what the peer offers by SrcAvail. We read into the inbox as far as that
 * has room, so an offer needs no reader to be waiting.
 */
#include "link.h"
#include "namespace.h"

enum cm_reason sdp_sink_got_advert(struct sdp_link *link, const struct sdp_message *message)
{
	struct sdp_sink *sink = &link->sink;

	if (sink->open || sink->mode != (message->payload ? SDP_COMBINED : SDP_PIPELINED))
		return CM_REASON_SDP_BAD_MODE;
	sink->open = true;
	sink->cancelled = false;
	sink->has_read = false;
	sink->key = message->key;
	sink->address = message->address + message->payload;
	sink->left = message->size - message->payload;
	sink->declining = !sink->usable || !sink->left;
	return CM_REASON_NONE;
}

/* What we send is never in Buffered mode, the only one that its receiver may change. */
enum cm_reason sdp_sink_got_mode(struct sdp_link *link, const struct sdp_message *message)
{
	struct sdp_sink *sink = &link->sink;

	if (message->of_receiver ||
	    !sdp_source_may_change_mode(sink->mode, message->mode, sink->open))
		return CM_REASON_SDP_BAD_MODE;
	sink->mode = message->mode;
	return CM_REASON_NONE;
}

void sdp_sink_got_cancel(struct sdp_link *link, const struct sdp_message *message)
{
	struct sdp_sink *sink = &link->sink;

	if (!sink->open || sink->cancelled)
		return;
	sink->declining = true;
	sink->cancelled = true;
	sink->cancel_seq = message->seq;
}

static u32 gather_buffers(struct sdp_link *link, int room)
{
	struct sdp_sink *sink = &link->sink;
	struct sdp_buffer *buffer;
	u32 len = 0;

	sg_init_table(sink->sg, SDP_READ_BUFFERS);
	for (sink->count = 0; sink->count < SDP_READ_BUFFERS && len < sink->left && len < room;
	     sink->count++) {
		buffer = sdp_buffer_get(link->ssk, SDP_LARGE_BUFFER, false);
		if (!buffer)
			break;
		buffer->end = min(buffer->size, sink->left - len);
		sg_set_buf(&sink->sg[sink->count], buffer->data, buffer->end);
		list_add_tail(&buffer->link, &sink->buffers);
		len += buffer->end;
	}
	if (len)
		sg_mark_end(&sink->sg[sink->count - 1]);
	return len;
}

/* Start a Read, if there is anything to read and room for it. */
void sdp_sink_pull(struct sdp_link *link)
{
	struct sdp_sink *sink = &link->sink;
	int room = sdp_inbox_room(link->ssk), ret;
	u32 len;

	if (!sink->open || sink->declining || sink->reading || !sink->left || room <= 0 ||
	    link->ssk->state == SDP_ABORTING)
		return;
	/* A Read takes large buffers, where the same bytes by Send need none. */
	if (link->ssk->in.squeezed) {
		sink->declining = true;
		return;
	}
	len = gather_buffers(link, room);
	if (!len || rdma_rw_ctx_init(&sink->read, link->qp, link->port_num, sink->sg, sink->count,
				     0, sink->address, sink->key, DMA_FROM_DEVICE) < 0) {
		sdp_fail(link->ssk, CM_REASON_NO_MEMORY, -ENOMEM);
		sdp_buffers_free(link->ssk, &sink->buffers);
		sink->declining = true;
		return;
	}
	sink->reading = len;
	sink->left -= len;
	sink->address += len;
	ret = rdma_rw_ctx_post(&sink->read, link->qp, link->port_num, &link->was_read, NULL);
	if (ret)
		sdp_link_break(link, CM_REASON_SDP_LINK_FAILED, ret, ECONNRESET);
}

static void end_read(struct sdp_link *link)
{
	struct sdp_sink *sink = &link->sink;

	rdma_rw_ctx_destroy(&sink->read, link->qp, link->port_num, sink->sg, sink->count,
			    DMA_FROM_DEVICE);
	sink->reading = 0;
}

void sdp_sink_was_read(struct ib_cq *cq, struct ib_wc *wc)
{
	struct sdp_link *link = cq->cq_context;
	struct sdp_sink *sink = &link->sink;
	struct sdp_buffer *buffer, *next;
	struct sdp_sock *ssk = link->ssk;
	u32 len = sink->reading;

	end_read(link);
	sink->has_read = true;
	sink->unreported += len;
	ssk->received_by_read += len;
	sdp_count(ssk, SDP_RECEIVED_BY_READ, len);
	list_for_each_entry_safe(buffer, next, &sink->buffers, link) {
		list_del(&buffer->link);
		sdp_inbox_add(ssk, buffer);
	}
}

/* True if a message was sent. */
bool sdp_sink_output(struct sdp_link *link)
{
	struct sdp_message message = { .mid = SDP_SEND_SM };
	struct ib_send_wr wr = { .opcode = IB_WR_SEND };
	struct sdp_sink *sink = &link->sink;

	if (sink->unreported) {
		message.mid = SDP_RDMA_RD_COMPL;
		message.size = sink->unreported;
		sink->unreported = 0;
		sink->open = sink->left || sink->reading;
	} else if (sink->open && sink->declining && !sink->reading) {
		sink->open = false;
	} else {
		return false;
	}
	if (!sink->open && sink->may_invalidate && message.mid == SDP_RDMA_RD_COMPL) {
		wr.opcode = IB_WR_SEND_WITH_INV;
		wr.ex.invalidate_rkey = sink->key;
	}
	sdp_link_post(link, &wr, &wr, sdp_output_header(link, &message, &wr), NULL, 0);
	return true;
}

/* The QP is in error, but still there. */
void sdp_sink_stop(struct sdp_link *link)
{
	if (link->sink.reading)
		end_read(link);
	list_splice_init(&link->sink.buffers, &link->leftovers);
}
