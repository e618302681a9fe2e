// SPDX-License-Identifier: GPL-2.0
/*
 * Sending without a copy: the peer reads the program's memory while the send waits.
 * A send has to return without a reader if the buffers would have room, so an offer
 * that stalls is cancelled, and the rest is copied.
 */
#include <cm_common/quirks.h>

#include "link.h"
#include "namespace.h"

#define STALL_PATIENCE	(HZ / 5)
#define CANCEL_PATIENCE	(30 * HZ)
#define DYING_PATIENCE	HZ
#define MOST_PAGES	(SDP_LONGEST_OFFER / PAGE_SIZE + 1)

struct sdp_pages {
	struct sg_table table;
	u32 len;
	u32 count;
	u32 offset;
	struct page *pages[MOST_PAGES];
};

static void put_pages(struct sdp_pages *pages)
{
	u32 i;

	sg_free_table(&pages->table);
	for (i = 0; i < pages->count; i++)
		put_page(pages->pages[i]);
	kfree(pages);
}

/* Without the socket's lock. Leaves @iter where it is. */
static struct sdp_pages *get_pages(struct iov_iter *iter, u32 most_pages)
{
	struct sdp_pages *pages = kzalloc(sizeof(*pages), GFP_KERNEL_ACCOUNT);
	size_t offset;
	ssize_t len;

	if (!pages)
		return NULL;
	len = iov_iter_get_pages2(iter, pages->pages, SDP_LONGEST_OFFER, most_pages, &offset);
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

static u32 most_pages(struct sdp_link *link)
{
	return min_t(u32, MOST_PAGES, link->device->attrs.max_fast_reg_page_list_len);
}

/*
 * siw hands the pages of a Read Response to TCP by reference, and nothing says when
 * TCP lets go. A peer that ends an offer and keeps its window shut can so see what
 * the program writes there next. Nor does a Send with Invalidate wait for a response
 * that is under way, or for our registration; a local invalidation does.
 */
static bool is_siw(struct sdp_link *link)
{
	return cm_has_quirk(link->device, CM_QUIRK_READ_RESPONSE_BY_REFERENCE);
}

static bool can_offer(struct sdp_sock *ssk)
{
	struct sdp_link *link = ssk->link;

	if (!link || (is_siw(link) && !ssk->options.zcopy_chosen))
		return false;
	return link->source.usable && link->source.phase == SDP_SOURCE_IDLE &&
	       sdp_allows(ssk, SDP_SEND_PAYLOAD) && !(sdp_to_sk(ssk)->sk_shutdown & SEND_SHUTDOWN);
}

bool sdp_source_suits(struct sdp_sock *ssk, const struct msghdr *msg, long timeout)
{
	u32 threshold = ssk->options.zcopy_threshold;

	if (!threshold || timeout <= STALL_PATIENCE || (msg->msg_flags & MSG_OOB) ||
	    !user_backed_iter(&msg->msg_iter) ||
	    iov_iter_single_seg_count(&msg->msg_iter) < max(threshold, 2U) || !can_offer(ssk))
		return false;
	if (!ssk->out.next)
		ssk->link->source.shy = false;
	return !ssk->link->source.shy && !signal_pending(current);
}

static bool map(struct sdp_link *link, struct sdp_pages *pages)
{
	struct sg_table *table = &pages->table;
	struct ib_mr *mr = link->source.mr;

	if (!mr)
		mr = ib_alloc_mr(link->pd, IB_MR_TYPE_MEM_REG, most_pages(link));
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
	/* The peer need not know where our memory is. */
	mr->iova = offset_in_page(mr->iova);
	return true;
}

static void unmap(struct sdp_link *link)
{
	struct sdp_pages *pages = link->source.pages;

	if (!pages)
		return;
	ib_dma_unmap_sgtable_attrs(link->device, &pages->table, DMA_TO_DEVICE, 0);
	put_pages(pages);
	link->source.pages = NULL;
}

/* Let the sender go. The peer can no longer reach its memory. */
void sdp_source_abandon(struct sdp_link *link)
{
	struct sdp_source *source = &link->source;

	if (!source->offer)
		return;
	source->offer->over = true;
	source->offer = NULL;
	source->phase = SDP_SOURCE_IDLE;
	sdp_wake_callers(link->ssk);
}

static void finish(struct sdp_link *link)
{
	unmap(link);
	sdp_source_abandon(link);
}

/* While there is no offer, or no QP. */
void sdp_source_free(struct sdp_link *link)
{
	if (link->source.mr)
		ib_dereg_mr(link->source.mr);
	link->source.mr = NULL;
	unmap(link);
}

static void count(struct sdp_link *link, u32 len, bool by_read)
{
	struct sdp_sock *ssk = link->ssk;

	link->source.offer->done += len;
	if (by_read)
		ssk->sent_by_read += len;
	else
		ssk->sent_copied += len;
	sdp_count(ssk, by_read ? SDP_SENT_BY_READ : SDP_SENT_COPIED, len);
	sdp_wake_callers(ssk);
}

/*
 * When rxe repeats a lost packet, it runs a registration that is queued behind it a
 * second time, and fails. An invalidation makes it wait until nothing is ahead.
 */
static bool needs_fence(struct sdp_link *link)
{
	return cm_has_quirk(link->device, CM_QUIRK_RETRY_RERUNS_REG_MR);
}

/* Combined mode wants the first byte in the message. */
void sdp_source_advertise(struct sdp_link *link)
{
	struct sdp_source *source = &link->source;
	struct sdp_pages *pages = source->pages;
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
	source->phase = SDP_SOURCE_OPEN;
	source->seq = message.seq;
	source->key_valid = true;
	count(link, 1, false);
	sdp_link_post(link, needs_fence(link) ? &fence : &reg.wr, &send, len + 1, NULL, 0);
}

/* True if a message was sent. */
bool sdp_source_output(struct sdp_link *link)
{
	struct sdp_message message = { .mid = SDP_SRC_AVAIL_CANCEL };

	if (link->source.phase != SDP_SOURCE_TO_CANCEL)
		return false;
	link->source.phase = SDP_SOURCE_CANCELLED;
	link->source.has_cancelled = true;
	sdp_output_control(link, &message);
	return true;
}

void sdp_source_invalidated(struct ib_cq *cq, struct ib_wc *wc)
{
	finish(cq->cq_context);
}

static void withdraw_key(struct sdp_link *link)
{
	struct ib_send_wr wr = {
		.wr_cqe = &link->invalidated,
		.opcode = IB_WR_LOCAL_INV,
		.send_flags = IB_SEND_SIGNALED,
		.ex.invalidate_rkey = link->source.mr->rkey,
	};

	if (!link->source.key_valid && !is_siw(link)) {
		finish(link);
		return;
	}
	link->source.phase = SDP_SOURCE_INVALIDATING;
	sdp_link_post_other(link, &wr);
}

/* The message that is being taken came with a Send with Invalidate. */
enum cm_reason sdp_source_lost_key(struct sdp_link *link, u32 key)
{
	if (!sdp_source_is_open(link) || key != link->source.mr->rkey)
		return CM_REASON_SDP_BAD_KEY;
	link->source.key_valid = false;
	return CM_REASON_NONE;
}

/* RdmaRdCompl or SendSm. */
enum cm_reason sdp_source_got_answer(struct sdp_link *link, const struct sdp_message *message)
{
	struct sdp_source *source = &link->source;

	if (!sdp_source_is_open(link) || (s32)(message->ack - source->seq) < 0) {
		/* A peer may answer a cancel even after it has read everything. */
		if (message->mid != SDP_SEND_SM || !source->has_cancelled)
			return CM_REASON_SDP_UNEXPECTED;
		source->has_cancelled = false;
		return CM_REASON_NONE;
	}
	if (message->size > source->pages->len - source->offer->done)
		return CM_REASON_SDP_BAD_SIZE;
	count(link, message->size, true);
	if (message->mid == SDP_SEND_SM || source->offer->done == source->pages->len)
		withdraw_key(link);
	return CM_REASON_NONE;
}

/* Until the offer is over, or has stalled, or the send has to return. */
static void wait_for_reads(struct sdp_sock *ssk, struct sdp_offer *offer, long *timeout)
{
	long patience = STALL_PATIENCE, slice, before;
	u32 seen = 0;

	while (!offer->over && patience && *timeout && !signal_pending(current)) {
		before = min(patience, *timeout);
		slice = before;
		sdp_sleep(ssk, TASK_INTERRUPTIBLE, &slice);
		if (*timeout != MAX_SCHEDULE_TIMEOUT)
			*timeout -= before - slice;
		patience = offer->done == seen ? patience - (before - slice) : STALL_PATIENCE;
		seen = offer->done;
	}
}

/* The program may change its memory once we return, so nothing cuts this short. */
static void cancel(struct sdp_sock *ssk, struct sdp_offer *offer)
{
	struct sdp_source *source = &ssk->link->source;
	unsigned long deadline = jiffies + CANCEL_PATIENCE;
	long left;

	source->shy = true;
	if (source->phase == SDP_SOURCE_QUEUED)
		finish(ssk->link);
	else if (source->phase == SDP_SOURCE_OPEN)
		source->phase = SDP_SOURCE_TO_CANCEL;
	sdp_progress(ssk);
	while (!offer->over && time_before(jiffies, deadline)) {
		bool dying = fatal_signal_pending(current);

		if (dying && time_after(deadline, jiffies + DYING_PATIENCE))
			deadline = jiffies + DYING_PATIENCE;
		left = max_t(long, deadline - jiffies, 1);
		sdp_sleep(ssk, dying ? TASK_UNINTERRUPTIBLE : TASK_KILLABLE, &left);
	}
	if (!offer->over) {
		sdp_fail(ssk, CM_REASON_SDP_CANCEL_IGNORED, -ETIMEDOUT);
		sdp_step(ssk, SDP_FAULT, ETIMEDOUT);
	}
}

/*
 * Offer the next piece of @msg, and return how much of it has been sent. Unless that
 * is the @whole piece, the caller had better copy. Drops the lock meanwhile.
 */
size_t sdp_source_send(struct sdp_sock *ssk, struct msghdr *msg, long *timeout, bool *whole)
{
	u32 most = most_pages(ssk->link), len;
	struct sdp_offer offer = {};
	struct sdp_source *source;
	struct sdp_pages *pages;

	*whole = false;
	sdp_leave(ssk);
	pages = get_pages(&msg->msg_iter, most);
	sdp_enter(ssk);
	if (!pages)
		return 0;
	len = pages->len;
	if (len < 2 || !can_offer(ssk) || !map(ssk->link, pages)) {
		put_pages(pages);
		return 0;
	}
	source = &ssk->link->source;
	source->phase = SDP_SOURCE_QUEUED;
	source->position = ssk->out.written;
	source->pages = pages;
	source->offer = &offer;
	ssk->out.pushed = ssk->out.written;

	sdp_progress(ssk);
	wait_for_reads(ssk, &offer, timeout);
	/* Until it is over, the link is the same. */
	if (!offer.over)
		cancel(ssk, &offer);
	iov_iter_advance(&msg->msg_iter, offer.done);
	*whole = offer.done == len;
	return offer.done;
}
