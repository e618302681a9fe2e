// SPDX-License-Identifier: GPL-2.0
/*
 * Zero-copy transfers, at the data source: we advertise user memory in a SrcAvail, and the peer
 * fetches it by RDMA Read while sendmsg() waits.
 *
 * sendmsg() has to return even if nobody reads, as long as the socket buffers would have room. So
 * an advertisement that stalls is cancelled, and the rest of the data is copied.
 */
#include <cm_common/quirks.h>

#include "link.h"
#include "namespace.h"

#define SDP_ZCOPY_STALL_TIMEOUT		(HZ / 5)
#define SDP_ZCOPY_CANCEL_TIMEOUT	(30 * HZ)
#define SDP_ZCOPY_KILLED_TIMEOUT	HZ
#define SDP_MAX_ADVERT_PAGES		(SDP_MAX_ADVERT_SIZE / PAGE_SIZE + 1)

struct sdp_zcopy_pages {
	struct sg_table table;
	u32 len;
	u32 count;
	u32 offset;
	struct page *pages[SDP_MAX_ADVERT_PAGES];
};

static void sdp_source_put_pages(struct sdp_zcopy_pages *pages)
{
	u32 i;

	sg_free_table(&pages->table);
	for (i = 0; i < pages->count; i++)
		put_page(pages->pages[i]);
	kfree(pages);
}

/* Take references to the next pages of @iter, without advancing it. The socket is unlocked. */
static struct sdp_zcopy_pages *sdp_source_get_pages(struct iov_iter *iter, u32 max_pages)
{
	struct sdp_zcopy_pages *pages = kzalloc(sizeof(*pages), GFP_KERNEL_ACCOUNT);
	size_t offset;
	ssize_t len;

	if (!pages)
		return NULL;
	len = iov_iter_get_pages2(iter, pages->pages, SDP_MAX_ADVERT_SIZE, max_pages, &offset);
	if (len <= 0) {
		kfree(pages);
		return NULL;
	}
	iov_iter_revert(iter, len);
	pages->len = len;
	pages->offset = offset;
	pages->count = DIV_ROUND_UP(offset + len, PAGE_SIZE);
	return pages;
}

static u32 sdp_source_max_pages(struct sdp_link *link)
{
	return min_t(u32, SDP_MAX_ADVERT_PAGES, link->device->attrs.max_fast_reg_page_list_len);
}

/*
 * siw passes the pages of a Read Response to TCP by reference, and nothing tells us when TCP
 * releases them. A peer that completes an advertisement and keeps its TCP window closed can thus
 * see what the application writes there next. Also, siw's Send with Invalidate does not wait for a
 * response that is under way, or for our registration. A local invalidation does.
 */
static bool sdp_source_reads_by_reference(struct sdp_link *link)
{
	return cm_has_quirk(link->device, CM_QUIRK_READ_RESPONSE_BY_REFERENCE);
}

static bool sdp_source_can_advertise(struct sdp_sock *ssk)
{
	struct sdp_link *link = ssk->link;

	if (!link || (sdp_source_reads_by_reference(link) && !ssk->options.zcopy_explicit))
		return false;
	return link->source.usable && link->source.state == SDP_SOURCE_IDLE &&
	       sdp_allows(ssk, SDP_SEND_PAYLOAD) && !(sdp_to_sk(ssk)->sk_shutdown & SEND_SHUTDOWN);
}

bool sdp_source_should_zcopy(struct sdp_sock *ssk, const struct msghdr *msg, long timeout)
{
	u32 threshold = ssk->options.zcopy_threshold;

	if (!threshold || timeout <= SDP_ZCOPY_STALL_TIMEOUT || (msg->msg_flags & MSG_OOB) ||
	    !user_backed_iter(&msg->msg_iter) ||
	    iov_iter_single_seg_count(&msg->msg_iter) < max(threshold, 2U) ||
	    !sdp_source_can_advertise(ssk))
		return false;
	if (!ssk->tx_queue.next)
		ssk->link->source.stalled = false;
	return !ssk->link->source.stalled && !signal_pending(current);
}

static bool sdp_source_map(struct sdp_link *link, struct sdp_zcopy_pages *pages)
{
	struct sg_table *table = &pages->table;
	struct ib_mr *mr = link->source.mr;

	if (!mr)
		mr = ib_alloc_mr(link->res->pd, IB_MR_TYPE_MEM_REG, sdp_source_max_pages(link));
	if (IS_ERR(mr))
		return false;
	link->source.mr = mr;
	if (sg_alloc_table_from_pages_segment(table, pages->pages, pages->count, pages->offset,
					      pages->len, ib_dma_max_seg_size(link->device),
					      GFP_KERNEL) ||
	    ib_dma_map_sgtable_attrs(link->device, table, DMA_TO_DEVICE, 0))
		return false;
	if (ib_map_mr_sg(mr, table->sgl, table->nents, NULL, PAGE_SIZE) != table->nents) {
		ib_dma_unmap_sgtable_attrs(link->device, table, DMA_TO_DEVICE, 0);
		return false;
	}
	/* Do not reveal the address of our memory to the peer. */
	mr->iova = offset_in_page(mr->iova);
	return true;
}

static void sdp_source_unmap(struct sdp_link *link)
{
	struct sdp_zcopy_pages *pages = link->source.pages;

	if (!pages)
		return;
	ib_dma_unmap_sgtable_attrs(link->device, &pages->table, DMA_TO_DEVICE, 0);
	sdp_source_put_pages(pages);
	link->source.pages = NULL;
}

/* Finish the zero-copy send and wake its task. The peer can no longer read the memory. */
void sdp_source_wake_sender(struct sdp_link *link)
{
	struct sdp_source *source = &link->source;

	if (!source->zc_send)
		return;
	source->zc_send->finished = true;
	source->zc_send = NULL;
	source->state = SDP_SOURCE_IDLE;
	sdp_wake_callers(link->ssk);
}

static void sdp_source_finish(struct sdp_link *link)
{
	sdp_source_unmap(link);
	sdp_source_wake_sender(link);
}

/* Free the MR and the pages. There must be no advertisement, or no QP. */
void sdp_source_free(struct sdp_link *link)
{
	if (link->source.mr)
		ib_dereg_mr(link->source.mr);
	link->source.mr = NULL;
	sdp_source_unmap(link);
}

static void sdp_source_count_sent(struct sdp_link *link, u32 len, bool by_read)
{
	struct sdp_sock *ssk = link->ssk;

	link->source.zc_send->done += len;
	if (by_read)
		ssk->sent_by_read += len;
	else
		ssk->sent_copied += len;
	sdp_count(ssk, by_read ? SDP_SENT_BY_READ : SDP_SENT_COPIED, len);
	sdp_wake_callers(ssk);
}

/*
 * When rxe retransmits a lost packet, it executes a registration that is queued behind that packet
 * a second time, and fails. An invalidation in front makes it wait until nothing is outstanding.
 */
static bool sdp_source_needs_fence(struct sdp_link *link)
{
	return cm_has_quirk(link->device, CM_QUIRK_RETRY_RERUNS_REG_MR);
}

/* Register the memory and send SrcAvail. Combined mode requires the first byte in the message. */
void sdp_source_advertise(struct sdp_link *link)
{
	struct sdp_source *source = &link->source;
	struct sdp_zcopy_pages *pages = source->pages;
	struct ib_send_wr send = { .opcode = IB_WR_SEND };
	struct ib_reg_wr reg = {
		.wr = { .next = &send, .opcode = IB_WR_REG_MR },
		.mr = source->mr,
		.key = ib_inc_rkey(source->mr->rkey),
		.access = IB_ACCESS_REMOTE_READ,
	};
	struct ib_send_wr fence = {
		.next = &reg.wr,
		.opcode = IB_WR_LOCAL_INV,
		.ex.invalidate_rkey = source->mr->rkey,
	};
	struct sdp_message message = {
		.mid = SDP_SRC_AVAIL,
		.payload = 1,
		.size = pages->len,
		.key = reg.key,
		.address = source->mr->iova,
	};
	u32 len = sdp_output_header(link, &message, &send);

	ib_update_fast_reg_key(source->mr, reg.key);
	memcpy_from_page(sdp_link_next_header(link) + len, pages->pages[0], pages->offset, 1);
	source->state = SDP_SOURCE_ADVERTISED;
	source->seq = message.seq;
	source->key_valid = true;
	sdp_source_count_sent(link, 1, false);
	sdp_link_post_message(link, sdp_source_needs_fence(link) ? &fence : &reg.wr, &send, len + 1,
			      NULL, 0);
}

/* Send SrcAvailCancel, if it is due. Returns true if it did. */
bool sdp_source_output(struct sdp_link *link)
{
	struct sdp_message message = { .mid = SDP_SRC_AVAIL_CANCEL };

	if (link->source.state != SDP_SOURCE_CANCEL_PENDING)
		return false;
	link->source.state = SDP_SOURCE_CANCELLED;
	link->source.cancel_sent = true;
	sdp_output_control(link, &message);
	return true;
}

void sdp_source_local_inv_done(struct ib_cq *cq, struct ib_wc *wc)
{
	sdp_source_finish(container_of(wc->wr_cqe, struct sdp_link, local_inv_cqe));
}

static void sdp_source_invalidate_key(struct sdp_link *link)
{
	struct ib_send_wr wr = {
		.wr_cqe = &link->local_inv_cqe,
		.opcode = IB_WR_LOCAL_INV,
		.send_flags = IB_SEND_SIGNALED,
		.ex.invalidate_rkey = link->source.mr->rkey,
	};

	if (!link->source.key_valid && !sdp_source_reads_by_reference(link)) {
		sdp_source_finish(link);
		return;
	}
	link->source.state = SDP_SOURCE_INVALIDATING;
	sdp_link_post_wr(link, &wr);
}

/* The message that is being processed arrived in a Send with Invalidate for @key. */
enum cm_reason sdp_source_remote_invalidate(struct sdp_link *link, u32 key)
{
	if (!sdp_source_is_advertised(link) || key != link->source.mr->rkey)
		return CM_REASON_SDP_BAD_KEY;
	link->source.key_valid = false;
	return CM_REASON_NONE;
}

/* Handle RdmaRdCompl or SendSm, the peer's two replies to a SrcAvail. */
enum cm_reason sdp_rx_src_avail_reply(struct sdp_link *link, const struct sdp_message *message)
{
	struct sdp_source *source = &link->source;

	if (!sdp_source_is_advertised(link) || (s32)(message->ack - source->seq) < 0) {
		/* A peer may answer a cancel with SendSm even after it has read everything. */
		if (message->mid != SDP_SEND_SM || !source->cancel_sent)
			return CM_REASON_SDP_UNEXPECTED;
		source->cancel_sent = false;
		return CM_REASON_NONE;
	}
	if (message->size > source->pages->len - source->zc_send->done)
		return CM_REASON_SDP_BAD_SIZE;
	sdp_source_count_sent(link, message->size, true);
	if (message->mid == SDP_SEND_SM || source->zc_send->done == source->pages->len)
		sdp_source_invalidate_key(link);
	return CM_REASON_NONE;
}

/* Wait until the send is finished, has stalled or timed out, or a signal is pending. */
static void sdp_source_wait_for_reads(struct sdp_sock *ssk, struct sdp_zcopy_send *zc_send,
				      long *timeout)
{
	long stall_left = SDP_ZCOPY_STALL_TIMEOUT, slice, before;
	u32 seen = 0;

	while (!zc_send->finished && stall_left && *timeout && !signal_pending(current)) {
		before = min(stall_left, *timeout);
		slice = before;
		sdp_sleep(ssk, TASK_INTERRUPTIBLE, &slice);
		if (*timeout != MAX_SCHEDULE_TIMEOUT)
			*timeout -= before - slice;
		stall_left = zc_send->done == seen ? stall_left - (before - slice) :
						     SDP_ZCOPY_STALL_TIMEOUT;
		seen = zc_send->done;
	}
}

/*
 * Withdraw the advertisement. The application may change its memory as soon as we return, so even a
 * signal does not end this wait. If the peer does not answer, the connection is reset.
 */
static void sdp_source_cancel(struct sdp_sock *ssk, struct sdp_zcopy_send *zc_send)
{
	struct sdp_source *source = &ssk->link->source;
	unsigned long deadline = jiffies + SDP_ZCOPY_CANCEL_TIMEOUT;
	long left;

	source->stalled = true;
	if (source->state == SDP_SOURCE_QUEUED)
		sdp_source_finish(ssk->link);
	else if (source->state == SDP_SOURCE_ADVERTISED)
		source->state = SDP_SOURCE_CANCEL_PENDING;
	sdp_progress(ssk);
	while (!zc_send->finished && time_before(jiffies, deadline)) {
		bool killed = fatal_signal_pending(current);

		if (killed && time_after(deadline, jiffies + SDP_ZCOPY_KILLED_TIMEOUT))
			deadline = jiffies + SDP_ZCOPY_KILLED_TIMEOUT;
		left = max_t(long, deadline - jiffies, 1);
		sdp_sleep(ssk, killed ? TASK_UNINTERRUPTIBLE : TASK_KILLABLE, &left);
	}
	if (!zc_send->finished) {
		sdp_fail(ssk, CM_REASON_SDP_CANCEL_IGNORED, -ETIMEDOUT);
		sdp_step(ssk, SDP_FAULT, ETIMEDOUT);
	}
}

/*
 * Send the next piece of @msg without a copy, and return how many bytes were sent. *@whole says
 * whether that was the whole piece; if not, the caller should copy the rest. This drops the
 * socket's lock meanwhile.
 */
size_t sdp_source_send(struct sdp_sock *ssk, struct msghdr *msg, long *timeout, bool *whole)
{
	u32 max_pages = sdp_source_max_pages(ssk->link), len;
	struct sdp_zcopy_send zc_send = {};
	struct sdp_source *source;
	struct sdp_zcopy_pages *pages;

	*whole = false;
	sdp_call_end(ssk);
	pages = sdp_source_get_pages(&msg->msg_iter, max_pages);
	sdp_call_begin(ssk);
	if (!pages)
		return 0;
	len = pages->len;
	if (len < 2 || !sdp_source_can_advertise(ssk) || !sdp_source_map(ssk->link, pages)) {
		sdp_source_put_pages(pages);
		return 0;
	}
	source = &ssk->link->source;
	source->state = SDP_SOURCE_QUEUED;
	source->position = ssk->tx_queue.written;
	source->pages = pages;
	source->zc_send = &zc_send;
	ssk->tx_queue.pushed = ssk->tx_queue.written;

	sdp_progress(ssk);
	sdp_source_wait_for_reads(ssk, &zc_send, timeout);
	/* As long as the send is not finished, ssk->link is still the same link. */
	if (!zc_send.finished)
		sdp_source_cancel(ssk, &zc_send);
	iov_iter_advance(&msg->msg_iter, zc_send.done);
	*whole = zc_send.done == len;
	return zc_send.done;
}
