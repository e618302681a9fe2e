// SPDX-License-Identifier: GPL-2.0
/* A connection's QP: creating and freeing it, posting to it, and polling. */
#include "link.h"

/*
 * Queues are most of an idle connection's memory, so they are short. These keep 224 KiB in flight,
 * which is more than a link within a data centre holds. A socket whose application has asked for
 * a buffer of SDP_DEEP_BUFFER_SIZE gets deep queues; net.core's default limits allow that much.
 * Each depth is one short of the size of a driver's ring.
 */
#define SDP_SEND_DEPTH		7
#define SDP_RECV_DEPTH		15
#define SDP_DEEP_DEPTH		SDP_MAX_RECV_BUFFERS
#define SDP_DEEP_BUFFER_SIZE	SZ_256K
#define SDP_POLL_BATCH		8
#define SDP_ALLOC_RETRY_DELAY	(HZ / 10)

/*
 * Record that the connection is lost. Messages that have already arrived are still processed. The
 * first failure is kept, except that a timeout replaces an earlier loss, which may have been only
 * the flush that the timeout caused.
 */
void sdp_link_set_lost(struct sdp_link *link, enum cm_reason reason, int status, int error)
{
	if (!link->fault.reason || (link->fault.input == SDP_LINK_LOST && error == ETIMEDOUT))
		link->fault = (struct sdp_fault) { reason, SDP_LINK_LOST, status, error };
}

/* Record a fault. Unlike after sdp_link_set_lost(), no further message is processed. */
void sdp_link_set_fault(struct sdp_link *link, enum cm_reason reason, int error)
{
	if (!link->fault.reason || link->fault.input == SDP_LINK_LOST)
		link->fault = (struct sdp_fault) { reason, SDP_FAULT, -error, error };
}

static void sdp_link_verb_failed(struct sdp_link *link, int status)
{
	sdp_link_set_lost(link, CM_REASON_SDP_LINK_FAILED, status, ECONNRESET);
}

static void sdp_link_recv_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct sdp_link *link = container_of(wc->wr_cqe, struct sdp_link, recv_cqe);
	struct sdp_buffer *buffer = list_first_entry(&link->posted, struct sdp_buffer, node);

	list_del(&buffer->node);
	ib_dma_unmap_single(link->device, buffer->dma, buffer->size, DMA_FROM_DEVICE);
	link->rx_since_keepalive = true;
	sdp_input(link, buffer, wc);
}

static u32 sdp_link_release_slot(struct sdp_link *link)
{
	struct sdp_send_slot *slot = &link->slots[link->slots_done++ & link->send_depth];

	link->send_wrs -= slot->wrs;
	ib_dma_unmap_single(link->device, slot->header_dma, slot->header_len, DMA_TO_DEVICE);
	if (slot->payload_len)
		ib_dma_unmap_single(link->device, slot->payload_dma, slot->payload_len,
				    DMA_TO_DEVICE);
	return slot->payload_len;
}

static void sdp_link_send_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct sdp_link *link = container_of(wc->wr_cqe, struct sdp_link, send_cqe);
	u32 len = sdp_link_release_slot(link);

	if (len)
		sdp_tx_queue_complete(link->ssk, len);
	else if (link->ssk->state == SDP_ACCEPTING)
		sdp_step(link->ssk, SDP_OPENED, 0);	/* the send was HelloAck */
	else if (link->ssk->inet.sk.sk_shutdown & SEND_SHUTDOWN)
		sdp_wake_callers(link->ssk);	/* a close() may be lingering */
}

static void sdp_link_probe_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct sdp_link *link = container_of(wc->wr_cqe, struct sdp_link, probe_cqe);

	link->probe_posted = false;
}

/* Process every completion of @queue. The loop ends, because nothing is posted meanwhile. */
static void sdp_link_drain_cq(struct sdp_link *link, enum sdp_queue queue)
{
	struct ib_wc wcs[SDP_POLL_BATCH], *wc;
	bool failed = false;
	int count;

	do {
		count = sdp_resources_poll(link->res, queue, SDP_POLL_BATCH, wcs);
		for (wc = wcs; wc < wcs + count; wc++) {
			if (wc->status == IB_WC_LOC_LEN_ERR && queue == SDP_RECV_QUEUE)
				sdp_link_set_fault(link, CM_REASON_SDP_BAD_LENGTH, EPROTO);
			else if (wc->status)
				sdp_link_set_lost(link, CM_REASON_SDP_LINK_FAILED, wc->status,
						  wc->status == IB_WC_RETRY_EXC_ERR ? ETIMEDOUT :
										      ECONNRESET);
			failed |= wc->status;
			if (!failed && wc->wr_cqe)
				wc->wr_cqe->done(link->res->cqs[queue], wc);
		}
	} while (count == SDP_POLL_BATCH);
	if (count < 0)
		sdp_link_verb_failed(link, count);
}

/*
 * Poll both CQs. Returns false if the link has failed; every completion from before the failure has
 * been processed by then.
 */
bool sdp_link_poll(struct sdp_link *link)
{
	sdp_link_drain_cq(link, SDP_SEND_QUEUE);
	sdp_link_drain_cq(link, SDP_RECV_QUEUE);
	sdp_delivery_update(link->ssk, 0);
	if (!link->fault.reason)
		return true;
	/* The completion that explains a flush may have been queued between the two polls. */
	sdp_link_drain_cq(link, SDP_SEND_QUEUE);
	return false;
}

/* Arm the CQs. Returns true if a completion has arrived since the poll and will not be notified. */
bool sdp_link_arm_cqs(struct sdp_link *link, bool sends_too)
{
	bool missed = sdp_resources_arm(link->res, SDP_RECV_QUEUE);

	return (sends_too && sdp_resources_arm(link->res, SDP_SEND_QUEUE)) || missed;
}

static int sdp_link_post_recv(struct sdp_link *link, bool essential)
{
	struct sdp_buffer *buffer = sdp_buffer_get(link->ssk, link->resize.local_size, essential);
	struct ib_sge sge = { .length = link->resize.local_size };
	struct ib_recv_wr wr = { .wr_cqe = &link->recv_cqe, .sg_list = &sge, .num_sge = 1 };
	int ret;

	if (!buffer)
		return -ENOMEM;
	buffer->dma = ib_dma_map_single(link->device, buffer->data, buffer->size, DMA_FROM_DEVICE);
	if (ib_dma_mapping_error(link->device, buffer->dma)) {
		sdp_buffer_put(link->ssk, buffer);
		return -ENOMEM;
	}
	list_add_tail(&buffer->node, &link->posted);
	sge.addr = buffer->dma;
	sge.lkey = link->res->pd->local_dma_lkey;
	link->res->outstanding++;
	ret = ib_post_recv(link->qp, &wr, NULL);
	if (ret) {
		sdp_link_verb_failed(link, ret);
		return -EIO;
	}
	link->credit.posted++;
	return 0;
}

static int sdp_link_post_recvs(struct sdp_link *link, u32 wanted, u32 essential)
{
	int ret = 0;

	while (!ret && link->credit.posted < wanted)
		ret = sdp_link_post_recv(link, link->credit.posted < essential);
	return ret;
}

static u32 sdp_link_max_recvs(const struct sdp_link *link)
{
	return link->resize.local_size > SDP_SMALL_BUFFER ? link->recv_depth :
							    SDP_INITIAL_RECV_BUFFERS;
}

/* Would more space in the rx_queue let us post another buffer, or a Read? */
bool sdp_link_awaits_rx_space(const struct sdp_link *link)
{
	return link->credit.posted < sdp_link_max_recvs(link) || link->sink.advertised;
}

void sdp_link_refill_recvs(struct sdp_link *link)
{
	u32 size = sdp_buffer_truesize(link->resize.local_size);
	u32 max_buffers = sdp_link_max_recvs(link);
	u32 wanted = sdp_credit_buffers_wanted(sdp_rx_queue_space(link->ssk), size, max_buffers);
	/*
	 * The essential buffers: enough for the smallest open window if the receive queue is empty,
	 * and otherwise for a closed window.
	 */
	u32 essential = sdp_credit_buffers_wanted(!link->ssk->rx_queue.memory, size, max_buffers);

	if (sdp_link_post_recvs(link, wanted, essential) != -ENOMEM ||
	    link->credit.posted >= essential)
		return;
	sdp_fail(link->ssk, CM_REASON_NO_MEMORY, -ENOMEM);
	sdp_timer_set(link->ssk, SDP_TIMER_RETRY, SDP_ALLOC_RETRY_DELAY);
}

/* Returns the header buffer of the next send slot. The caller has checked for room. */
u8 *sdp_link_next_header(struct sdp_link *link)
{
	return link->headers[link->slots_posted & link->send_depth];
}

static bool sdp_link_map_slot(struct ib_device *device, struct sdp_send_slot *slot, u8 *header,
			      void *payload)
{
	slot->header_dma = ib_dma_map_single(device, header, slot->header_len, DMA_TO_DEVICE);
	if (ib_dma_mapping_error(device, slot->header_dma))
		return false;
	if (!slot->payload_len)
		return true;
	slot->payload_dma = ib_dma_map_single(device, payload, slot->payload_len, DMA_TO_DEVICE);
	if (!ib_dma_mapping_error(device, slot->payload_dma))
		return true;
	ib_dma_unmap_single(device, slot->header_dma, slot->header_len, DMA_TO_DEVICE);
	return false;
}

/*
 * Post a message whose header the caller has written to sdp_link_next_header(). The chain of work
 * requests starts at @first and ends with @send.
 */
void sdp_link_post_message(struct sdp_link *link, struct ib_send_wr *first, struct ib_send_wr *send,
			   u32 header_len, void *payload, u32 payload_len)
{
	struct sdp_send_slot *slot = &link->slots[link->slots_posted & link->send_depth];
	u32 lkey = link->res->pd->local_dma_lkey;
	struct ib_send_wr *wr;
	struct ib_sge sges[2];

	slot->header_len = header_len;
	slot->payload_len = payload_len;
	if (!sdp_link_map_slot(link->device, slot, sdp_link_next_header(link), payload)) {
		sdp_link_set_fault(link, CM_REASON_NO_MEMORY, ENOBUFS);
		return;
	}
	link->slots_posted++;
	slot->wrs = 0;
	for (wr = first; wr; wr = wr->next)
		slot->wrs++;
	link->send_wrs += slot->wrs;
	sges[0] = (struct ib_sge) { slot->header_dma, header_len, lkey };
	sges[1] = (struct ib_sge) { slot->payload_dma, payload_len, lkey };
	send->wr_cqe = &link->send_cqe;
	send->sg_list = sges;
	send->num_sge = payload_len ? 2 : 1;
	send->send_flags |= IB_SEND_SIGNALED;
	sdp_link_post_wr(link, first);
	send->sg_list = NULL;
}

/* Post a chain of work requests, of which the last, and no other, is signaled and has a wr_cqe. */
bool sdp_link_post_wr(struct sdp_link *link, struct ib_send_wr *wr)
{
	int ret = ib_post_send(link->qp, wr, NULL);

	link->res->outstanding++;
	if (ret)
		sdp_link_verb_failed(link, ret);
	return !ret;
}

/*
 * Probe the peer with an empty RDMA Write, which needs no credit and is answered by its device. If
 * the send queue is full, what is in it serves the purpose.
 */
void sdp_link_send_probe(struct sdp_link *link)
{
	struct ib_rdma_wr write = {
		.wr.wr_cqe = &link->probe_cqe,
		.wr.opcode = IB_WR_RDMA_WRITE,
		.wr.send_flags = IB_SEND_SIGNALED,
	};

	if (!link->probe_posted && sdp_link_send_room(link))
		link->probe_posted = sdp_link_post_wr(link, &write.wr);
}

/* Build our Hello or HelloAck. @link is NULL for iWARP's Hello, which is sent before it exists. */
struct sdp_hello sdp_link_local_hello(const struct sdp_link *link)
{
	return (struct sdp_hello) {
		.bufs = SDP_INITIAL_RECV_BUFFERS,
		.size = link ? link->resize.local_size : SDP_SMALL_BUFFER,
		.wanted_size = SDP_SMALL_BUFFER,
		.max_adverts = 1,
		.ird = link ? link->cm->ird : 1,
		.ord = link ? link->cm->ord : 1,
		.invalidate = true,
	};
}

void sdp_link_apply_hello(struct sdp_link *link, const struct sdp_hello *peer)
{
	bool has_fast_reg = link->device->attrs.device_cap_flags & IB_DEVICE_MEM_MGT_EXTENSIONS;

	link->got_hello = true;
	link->credit.limit = peer->bufs;
	link->resize.peer_size = peer->size;
	link->resize.peer_size_agreed = peer->size;
	link->resize.peer_size_initial = peer->size;
	link->source.usable = has_fast_reg && peer->max_adverts && link->cm->ird;
	link->sink.usable = link->cm->ord;
	link->sink.may_invalidate = has_fast_reg && peer->invalidate;
}

static int sdp_link_create_qp(struct sdp_link *link)
{
	struct ib_qp_init_attr attr = {
		/* rdma_rw adds at least one for its context. */
		.cap.max_send_wr = link->send_depth - 1,
		.cap.max_recv_wr = link->recv_depth,
		.cap.max_send_sge = 2,
		.cap.max_recv_sge = 1,
		.cap.max_rdma_ctxs = 1,
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.qp_type = IB_QPT_RC,
	};

	link->res = sdp_resources_get(link->ssk, link->device,
				      max(link->send_depth, link->recv_depth));
	if (!link->res)
		return -ENOBUFS;
	attr.send_cq = link->res->cqs[SDP_SEND_QUEUE];
	attr.recv_cq = link->res->cqs[SDP_RECV_QUEUE];
	if (rdma_create_qp(link->cm->id, link->res->pd, &attr))
		return -ENOBUFS;
	link->qp = link->cm->id->qp;
	return 0;
}

/* Free a link. This runs without the socket's lock, because a driver may take a long time. */
static void sdp_link_free_work(struct work_struct *work)
{
	struct sdp_link *link = container_of(work, struct sdp_link, free_work);
	struct sock *sk = sdp_to_sk(link->ssk);
	struct sdp_buffer *buffer;

	sdp_sink_stop(link);
	if (link->qp) {
		sdp_resources_drain(link->res);
		ib_destroy_qp(link->qp);
	}
	sdp_source_free(link);
	while (sdp_link_in_flight(link))
		sdp_link_release_slot(link);
	list_for_each_entry(buffer, &link->posted, node)
		ib_dma_unmap_single(link->device, buffer->dma, buffer->size, DMA_FROM_DEVICE);
	sdp_buffers_free(link->ssk, &link->posted);
	sdp_buffers_free(link->ssk, &link->deferred_free);
	if (link->res)
		sdp_resources_put(link->res);
	sdp_connection_uncharge(link->connections);
	sdp_quota_put(&link->ssk->quota);
	ib_device_put(link->device);
	kfree(link->headers);
	kfree(link);
	sock_put(sk);
}

static bool sdp_wants_deep_queues(const struct sock *sk)
{
	return ((sk->sk_userlocks & SOCK_SNDBUF_LOCK) &&
		READ_ONCE(sk->sk_sndbuf) >= SDP_DEEP_BUFFER_SIZE) ||
	       ((sk->sk_userlocks & SOCK_RCVBUF_LOCK) &&
		READ_ONCE(sk->sk_rcvbuf) >= SDP_DEEP_BUFFER_SIZE);
}

static struct sdp_link *sdp_link_alloc(struct sdp_sock *ssk, struct sdp_cm *cm)
{
	struct sock *sk = sdp_to_sk(ssk);
	bool deep = sdp_wants_deep_queues(sk);
	u16 send_depth = deep ? SDP_DEEP_DEPTH : SDP_SEND_DEPTH;
	struct sdp_link *link = kzalloc(struct_size(link, slots, send_depth + 1), SDP_GFP);

	if (!link)
		return NULL;
	/* Hold the device: the id keeps it registered for now, but the QP will outlive the id. */
	if (!ib_device_try_get(cm->id->device)) {
		kfree(link);
		return NULL;
	}
	sock_hold(sk);
	sdp_quota_hold(&ssk->quota);
	link->ssk = ssk;
	link->cm = cm;
	link->device = cm->id->device;
	link->port_num = cm->id->port_num;
	link->send_depth = send_depth;
	link->recv_depth = deep ? SDP_DEEP_DEPTH : SDP_RECV_DEPTH;
	link->iwarp = sdp_cm_is_iwarp(cm);
	link->recv_cqe.done = sdp_link_recv_done;
	link->send_cqe.done = sdp_link_send_done;
	link->read_cqe.done = sdp_sink_read_done;
	link->local_inv_cqe.done = sdp_source_local_inv_done;
	link->probe_cqe.done = sdp_link_probe_done;
	link->sink.mode = SDP_COMBINED;
	INIT_WORK(&link->free_work, sdp_link_free_work);
	INIT_LIST_HEAD(&link->posted);
	INIT_LIST_HEAD(&link->deferred_free);
	INIT_LIST_HEAD(&link->sink.buffers);
	return link;
}

/*
 * Give the socket a link with its first receive buffers posted. After an error the caller must
 * close the connection, which frees whatever was set up.
 */
int sdp_link_create(struct sdp_sock *ssk, struct sdp_cm *cm, bool accepted)
{
	struct sdp_account *connections;
	struct sdp_link *link;
	u32 for_hello_ack;

	if (sdp_memory_exhausted(&ssk->quota, accepted))
		return sdp_fail(ssk, CM_REASON_SDP_MEMORY_LIMIT, -ENOBUFS);
	link = sdp_link_alloc(ssk, cm);
	if (!link)
		return sdp_fail(ssk, CM_REASON_NO_MEMORY, -ENOBUFS);
	ssk->link = link;
	connections = sdp_connection_charge(&ssk->quota, link->device, accepted);
	if (IS_ERR(connections))
		return sdp_fail(ssk, PTR_ERR(connections) == -EDQUOT ?
				CM_REASON_SDP_CONNECTION_LIMIT : CM_REASON_NO_MEMORY, -ENOBUFS);
	link->connections = connections;
	link->accepted = accepted;
	link->resize.local_size =
		sdp_resize_choose_size(ssk, accepted ? ssk->hello.wanted_size : 0);
	link->headers = kcalloc(link->send_depth + 1, sizeof(*link->headers), SDP_GFP);
	if (!link->headers || sdp_link_create_qp(link))
		return sdp_fail(ssk, CM_REASON_QP_CREATE_FAILED, -ENOBUFS);
	for_hello_ack = link->iwarp && !accepted;
	if (sdp_link_post_recvs(link, SDP_INITIAL_RECV_BUFFERS + for_hello_ack, 0))
		return sdp_fail(ssk, CM_REASON_NO_MEMORY, -ENOBUFS);
	link->credit.posted = SDP_INITIAL_RECV_BUFFERS;
	link->credit.granted = SDP_INITIAL_RECV_BUFFERS;
	return 0;
}

/*
 * Stop the QP and queue the link's freeing. Its id has been destroyed already. On return the device
 * no longer serves the peer's requests.
 */
void sdp_link_release(struct sdp_link *link)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_ERR };

	if (link->res)
		sdp_resources_detach(link->res);
	if (link->qp)
		ib_modify_qp(link->qp, &attr, IB_QP_STATE);
	sdp_source_wake_sender(link);
	link->cm = NULL;
	queue_work(sdp_wq, &link->free_work);
}
