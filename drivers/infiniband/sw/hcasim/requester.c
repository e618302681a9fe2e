// SPDX-License-Identifier: GPL-2.0
/*
 * The sending half of a QP, under hcasim_lock. A work request is assigned its PSNs when it
 * starts, and completes when the last of them is acknowledged. After a loss, RC retransmits
 * everything from the oldest unacknowledged PSN. UC and UD count a packet as acknowledged
 * as soon as it is sent.
 */

#include "verbs.h"

/* The most unacknowledged packets, and how many are sent between requests for an ACK. */
#define WINDOW			128
#define ACK_INTERVAL		32
#define RNR_FOREVER		7
/* A Q_Key with this bit set means that the QP's own Q_Key is used. */
#define QKEY_FROM_QP		BIT(31)

static struct hcasim_send *hcasim_req_oldest(struct hcasim_qp *qp)
{
	return list_first_entry_or_null(&qp->req.active, struct hcasim_send, list);
}

static u32 hcasim_send_end_psn(const struct hcasim_send *send)
{
	return hcasim_psn_add(send->first_psn, send->packets);
}

static void hcasim_req_arm_timer(struct hcasim_qp *qp, int what, u64 nanoseconds)
{
	unsigned long delay = nsecs_to_jiffies(nanoseconds) + 2;

	qp->req.waiting = what;
	qp->req.deadline = jiffies + delay;
	qp->req.timeout_deferred = false;
	mod_delayed_work(hcasim_wq, &qp->timer, delay);
}

/* Decodes the 5-bit RNR timer: 10 us times 1, 2, 3, 4, 6, 8, 12, 16... 0 is the longest. */
static u64 hcasim_rnr_delay_ns(unsigned int code)
{
	code = code ?: 32;
	return (code == 1 ? 1 : (2 + code % 2) << (code / 2 - 1)) * 10 * NSEC_PER_USEC;
}

/* Fails the oldest request. An RC QP enters ERR; others enter SQE, and go on receiving. */
static void hcasim_req_fail(struct hcasim_qp *qp, enum ib_wc_status status)
{
	hcasim_send_complete(qp, hcasim_req_oldest(qp), status);
	hcasim_qp_set_state(qp, hcasim_is_reliable(qp) ? IB_QPS_ERR : IB_QPS_SQE);
}

/* Completes the requests that are fully acknowledged. Returns false if the QP has failed. */
static bool hcasim_req_complete_acked(struct hcasim_qp *qp)
{
	struct hcasim_send *send;

	while ((send = hcasim_req_oldest(qp))) {
		if (send->status != IB_WC_SUCCESS) {
			hcasim_req_fail(qp, send->status);
			return false;
		}
		if (!send->started ||
		    hcasim_psn_diff(hcasim_send_end_psn(send), qp->req.unacked_psn) > 0)
			break;
		if (send->opcode == IB_WR_RDMA_READ)
			qp->req.reads--;
		hcasim_send_complete(qp, send, IB_WC_SUCCESS);
	}
	return true;
}

static bool hcasim_req_may_start(struct hcasim_qp *qp, struct hcasim_send *send)
{
	if (send->flags & IB_SEND_FENCE && qp->req.reads)
		return false;
	/* Wait for earlier requests, which may need the region again to retransmit. */
	if (send->opcode == IB_WR_LOCAL_INV)
		return send == hcasim_req_oldest(qp);
	return send->opcode != IB_WR_RDMA_READ || !qp->req.reads ||
	       qp->req.reads < qp->attr.max_rd_atomic;
}

static enum ib_wc_status hcasim_req_start_wr(struct hcasim_qp *qp, struct hcasim_send *send)
{
	struct ib_pd *pd = qp->ibqp.pd;

	send->started = true;
	send->first_psn = qp->req.free_psn;
	if (send->opcode == IB_WR_REG_MR)
		return hcasim_mr_register(pd, &send->reg) ? IB_WC_SUCCESS : IB_WC_MW_BIND_ERR;
	if (send->opcode == IB_WR_LOCAL_INV)
		return hcasim_mr_invalidate(pd, be32_to_cpu(send->imm_or_rkey)) ? IB_WC_SUCCESS :
									    IB_WC_MW_BIND_ERR;
	if (hcasim_is_datagram(qp) && send->length > hcasim_qp_mtu(qp))
		return IB_WC_LOC_LEN_ERR;
	if (hcasim_is_datagram(qp) && rdma_ah_get_port_num(&send->ud.av) != qp->attr.port_num)
		return IB_WC_LOC_QP_OP_ERR;
	if (send->opcode == IB_WR_RDMA_READ) {
		if (!qp->attr.max_rd_atomic)
			return IB_WC_LOC_QP_OP_ERR;
		qp->req.reads++;
	}
	send->packets = hcasim_packets(qp, send->length);
	qp->req.free_psn = hcasim_send_end_psn(send);
	return IB_WC_SUCCESS;
}

static unsigned int hcasim_send_op_flags(const struct hcasim_send *send, bool first, bool last)
{
	unsigned int place = (first ? HCASIM_OP_FIRST : 0) | (last ? HCASIM_OP_LAST : 0);

	switch (send->opcode) {
	case IB_WR_RDMA_READ:
		return HCASIM_OP_READ | HCASIM_OP_ONLY;
	case IB_WR_RDMA_WRITE:
		return HCASIM_OP_WRITE | place;
	case IB_WR_RDMA_WRITE_WITH_IMM:
		return HCASIM_OP_WRITE | place | (last ? HCASIM_OP_IMM : 0);
	case IB_WR_SEND_WITH_IMM:
		return HCASIM_OP_SEND | place | (last ? HCASIM_OP_IMM : 0);
	case IB_WR_SEND_WITH_INV:
		return HCASIM_OP_SEND | place | (last ? HCASIM_OP_INVALIDATE : 0);
	default:
		return HCASIM_OP_SEND | place;
	}
}

static void hcasim_req_address_datagram(struct hcasim_qp *qp, const struct hcasim_send *send,
					struct hcasim_packet *pkt)
{
	pkt->dest_qp = send->ud.qpn;
	pkt->src_qp = qp->ibqp.qp_num;
	pkt->qkey = send->ud.qkey & QKEY_FROM_QP ? qp->attr.qkey : send->ud.qkey;
	if (qp->ibqp.qp_type == IB_QPT_GSI && !qp->hca->quirks.one_pkey)
		pkt->pkey = be16_to_cpu(hcasim_qp_port(qp)->phys.pkeys[send->ud.pkey_index]);
	else if (qp->ibqp.qp_type == IB_QPT_SMI)
		pkt->pkey = IB_DEFAULT_PKEY_FULL;
}

static enum ib_wc_status hcasim_req_gather(struct hcasim_qp *qp, struct hcasim_send *send,
					   u32 offset, struct hcasim_packet *pkt)
{
	if (!(send->flags & IB_SEND_INLINE))
		return hcasim_sge_copy(qp->ibqp.pd, send->sge, send->num_sge, offset, pkt->payload,
				       pkt->length, 0);
	memcpy(pkt->payload, (u8 *)send->sge + offset, pkt->length);
	return IB_WC_SUCCESS;
}

/* Consumes @skb, which contains @pkt's payload. */
static void hcasim_req_transmit(struct hcasim_qp *qp, const struct rdma_ah_attr *av,
				const struct hcasim_packet *pkt, struct sk_buff *skb)
{
	struct hcasim_port *port = hcasim_qp_port(qp);

	if (qp->ibqp.qp_type == IB_QPT_GSI && hcasim_is_mad(pkt) &&
	    !hcasim_id_map_send(qp->hca, (struct ib_mad *)pkt->payload)) {
		port->counters[HCASIM_UNMAPPED_ID]++;
		kfree_skb(skb);
		return;
	}
	hcasim_port_send(port, av, qp->ibqp.qp_num, pkt, skb);
}

/*
 * Sends the packet of @send that has next_psn. If the allocation fails, the packet counts
 * as lost.
 */
static enum ib_wc_status hcasim_req_send_packet(struct hcasim_qp *qp, struct hcasim_send *send)
{
	struct hcasim_requester *req = &qp->req;
	u32 index = hcasim_psn_diff(req->next_psn, send->first_psn);
	bool is_read = send->opcode == IB_WR_RDMA_READ;
	bool last = is_read || index + 1 == send->packets;
	const struct rdma_ah_attr *av = &qp->attr.ah_attr;
	u32 offset = index * hcasim_qp_mtu(qp);
	struct hcasim_packet pkt = {
		.opcode =
			hcasim_opcode(hcasim_service(qp), hcasim_send_op_flags(send, !index, last)),
		.solicited = last && send->flags & IB_SEND_SOLICITED,
		.ack_request = hcasim_is_reliable(qp) && (last || !((index + 1) % ACK_INTERVAL)),
		.pkey = hcasim_qp_pkey(qp),
		.dest_qp = qp->attr.dest_qp_num,
		.psn = req->next_psn,
		.address = send->rdma.address + offset,
		.rkey = send->rdma.rkey,
		.dma_length = send->length - offset,
		.imm_or_rkey = send->imm_or_rkey,
		.length = is_read ? 0 : min(send->length - offset, hcasim_qp_mtu(qp)),
	};
	enum ib_wc_status status;
	struct sk_buff *skb;

	if (hcasim_is_datagram(qp)) {
		hcasim_req_address_datagram(qp, send, &pkt);
		av = &send->ud.av;
	}
	pkt.has_alternate = qp->attr.path_mig_state != IB_MIG_MIGRATED;
	skb = hcasim_packet_build(&pkt);
	if (skb) {
		status = hcasim_req_gather(qp, send, offset, &pkt);
		if (status != IB_WC_SUCCESS) {
			kfree_skb(skb);
			return status;
		}
		hcasim_req_transmit(qp, av, &pkt, skb);
	}

	req->next_psn = last ? hcasim_send_end_psn(send) : hcasim_psn_add(req->next_psn, 1);
	if (hcasim_psn_diff(req->next_psn, req->unsent_psn) > 0)
		req->unsent_psn = req->next_psn;
	if (!hcasim_is_reliable(qp))
		req->unacked_psn = req->next_psn;
	return IB_WC_SUCCESS;
}

/* Returns true if every packet of @send has been sent, so that the next request may follow. */
static bool hcasim_req_send_wr(struct hcasim_qp *qp, struct hcasim_send *send)
{
	struct hcasim_requester *req = &qp->req;

	if (!send->started && send->status == IB_WC_SUCCESS) {
		if (!hcasim_req_may_start(qp, send))
			return false;
		send->status = hcasim_req_start_wr(qp, send);
	}
	while (send->status == IB_WC_SUCCESS &&
	       hcasim_psn_diff(hcasim_send_end_psn(send), req->next_psn) > 0) {
		if (hcasim_psn_diff(req->next_psn, req->unacked_psn) >= WINDOW)
			return false;
		send->status = hcasim_req_send_packet(qp, send);
	}
	return send->status == IB_WC_SUCCESS;
}

void hcasim_requester_run(struct hcasim_qp *qp)
{
	struct hcasim_requester *req = &qp->req;
	struct hcasim_send *send, *head;

	if (req->waiting == HCASIM_AWAIT_RNR_TIMER)
		return;
	hcasim_send_fetch(qp);
	/* Loop, because a request may have waited for one that completes without an ACK. */
	do {
		head = hcasim_req_oldest(qp);
		list_for_each_entry(send, &req->active, list)
			if (!hcasim_req_send_wr(qp, send))
				break;
		if (!hcasim_req_complete_acked(qp))
			return;
	} while (hcasim_req_oldest(qp) != head);

	if (req->waiting == HCASIM_IDLE && req->unacked_psn != req->unsent_psn && qp->attr.timeout)
		hcasim_req_arm_timer(qp, HCASIM_AWAIT_ACK, 4096ULL << qp->attr.timeout);
}

/* Initialises the requester as the QP enters RTS. No request has been started. */
void hcasim_requester_start(struct hcasim_qp *qp)
{
	struct hcasim_requester *req = &qp->req;

	req->unacked_psn = req->free_psn;
	req->next_psn = req->free_psn;
	req->unsent_psn = req->free_psn;
	req->reads = 0;
	req->retries = qp->attr.retry_cnt;
	req->rnr_retries = qp->attr.rnr_retry;
	req->retransmitting = false;
}

/*
 * Goes back to the oldest unacknowledged PSN, migrating if the retries have run out.
 * Returns false if the QP has failed.
 */
static bool hcasim_req_retransmit(struct hcasim_qp *qp)
{
	struct hcasim_requester *req = &qp->req;

	if (req->retries) {
		req->retries--;
	} else if (!hcasim_qp_migrate(qp)) {
		hcasim_req_fail(qp, IB_WC_RETRY_EXC_ERR);
		return false;
	}
	req->next_psn = req->unacked_psn;
	req->retransmitting = true;
	req->waiting = HCASIM_IDLE;
	return true;
}

void hcasim_requester_timeout(struct hcasim_qp *qp)
{
	struct hcasim_requester *req = &qp->req;
	unsigned long now = jiffies;

	if (req->waiting == HCASIM_IDLE)
		return;
	if (time_before(now, req->deadline)) {
		mod_delayed_work(hcasim_wq, &qp->timer, req->deadline - now);
		return;
	}
	if (!req->timeout_deferred && !skb_queue_empty_lockless(&hcasim_qp_port(qp)->rx_queue)) {
		req->timeout_deferred = true;
		mod_delayed_work(hcasim_wq, &qp->timer, 0);
		return;
	}
	if (req->waiting == HCASIM_AWAIT_RNR_TIMER)
		req->waiting = HCASIM_IDLE;
	else if (!hcasim_req_retransmit(qp))
		return;
	hcasim_requester_run(qp);
}

/* The responder has received everything before @psn. Returns false if the QP has failed. */
static bool hcasim_req_advance_acked(struct hcasim_qp *qp, u32 psn)
{
	struct hcasim_requester *req = &qp->req;

	if (hcasim_psn_diff(psn, req->unacked_psn) <= 0)
		return true;
	req->unacked_psn = psn;
	if (hcasim_psn_diff(psn, req->next_psn) > 0)
		req->next_psn = psn;
	req->retries = qp->attr.retry_cnt;
	req->rnr_retries = qp->attr.rnr_retry;
	req->retransmitting = false;
	req->waiting = HCASIM_IDLE;
	return hcasim_req_complete_acked(qp);
}

/*
 * Returns how far an acknowledgment of everything before @psn counts. It stops at the first
 * RDMA Read, because only the Read's own responses can complete it.
 */
static u32 hcasim_req_clip_to_read(struct hcasim_qp *qp, u32 psn)
{
	struct hcasim_send *send;

	list_for_each_entry(send, &qp->req.active, list) {
		if (!send->started || hcasim_psn_diff(send->first_psn, psn) >= 0)
			break;
		if (send->opcode == IB_WR_RDMA_READ)
			return send->first_psn;
	}
	return psn;
}

static bool hcasim_req_rx_read_response(struct hcasim_qp *qp, const struct hcasim_packet *pkt)
{
	struct hcasim_send *send = hcasim_req_oldest(qp);
	u32 offset = hcasim_psn_diff(pkt->psn, send->first_psn) * hcasim_qp_mtu(qp);
	enum ib_wc_status status = IB_WC_BAD_RESP_ERR;

	if (send->opcode == IB_WR_RDMA_READ &&
	    pkt->length == min(send->length - offset, hcasim_qp_mtu(qp)))
		status = hcasim_sge_copy(qp->ibqp.pd, send->sge, send->num_sge, offset,
					 pkt->payload, pkt->length, IB_ACCESS_LOCAL_WRITE);
	if (status == IB_WC_SUCCESS)
		return hcasim_req_advance_acked(qp, hcasim_psn_add(pkt->psn, 1));
	hcasim_req_fail(qp, status);
	return false;
}

static bool hcasim_req_rx_rnr_nak(struct hcasim_qp *qp, u8 syndrome)
{
	struct hcasim_requester *req = &qp->req;

	if (req->waiting == HCASIM_AWAIT_RNR_TIMER)
		return true;
	if (!req->rnr_retries) {
		hcasim_req_fail(qp, IB_WC_RNR_RETRY_EXC_ERR);
		return false;
	}
	if (qp->attr.rnr_retry != RNR_FOREVER)
		req->rnr_retries--;
	req->retries = qp->attr.retry_cnt;
	req->next_psn = req->unacked_psn;
	hcasim_req_arm_timer(qp, HCASIM_AWAIT_RNR_TIMER,
			     hcasim_rnr_delay_ns(syndrome & HCASIM_AETH_VALUE));
	return true;
}

static bool hcasim_req_rx_nak(struct hcasim_qp *qp, u8 syndrome)
{
	if ((syndrome & HCASIM_AETH_KIND) == HCASIM_AETH_RNR)
		return hcasim_req_rx_rnr_nak(qp, syndrome);
	switch (syndrome) {
	case HCASIM_NAK_SEQUENCE:
		return qp->req.retransmitting || hcasim_req_retransmit(qp);
	case HCASIM_NAK_INVALID:
		hcasim_req_fail(qp, IB_WC_REM_INV_REQ_ERR);
		break;
	case HCASIM_NAK_ACCESS:
		hcasim_req_fail(qp, IB_WC_REM_ACCESS_ERR);
		break;
	case HCASIM_NAK_OPERATION:
		hcasim_req_fail(qp, IB_WC_REM_OP_ERR);
		break;
	default:
		hcasim_req_fail(qp, IB_WC_BAD_RESP_ERR);
	}
	return false;
}

/* Handles an ACK, a NAK or a Read response. Returns false if the QP has failed. */
static bool hcasim_req_rx_packet(struct hcasim_qp *qp, const struct hcasim_packet *pkt)
{
	bool is_response = hcasim_opcode_flags(pkt->opcode) & HCASIM_OP_RESPONSE;
	bool is_ack = !is_response && (pkt->syndrome & HCASIM_AETH_KIND) == HCASIM_AETH_ACK;
	/* Each of these packets also acknowledges all earlier PSNs. */
	u32 covered = hcasim_psn_add(pkt->psn, is_ack);

	if (!hcasim_req_advance_acked(qp, hcasim_req_clip_to_read(qp, covered)))
		return false;
	/* Responses to a Read were lost. */
	if (qp->req.unacked_psn != covered)
		return qp->req.retransmitting || hcasim_req_retransmit(qp);
	if (is_response)
		return hcasim_req_rx_read_response(qp, pkt);
	return is_ack || hcasim_req_rx_nak(qp, pkt->syndrome);
}

void hcasim_requester_receive(struct hcasim_qp *qp, const struct hcasim_packet *pkt)
{
	struct hcasim_requester *req = &qp->req;
	int place = hcasim_psn_diff(pkt->psn, req->unacked_psn);

	if (qp->attr.qp_state != IB_QPS_RTS || place < 0 ||
	    place >= hcasim_psn_diff(req->unsent_psn, req->unacked_psn))
		hcasim_qp_port(qp)->counters[HCASIM_BAD_PSN]++;
	else if (hcasim_req_rx_packet(qp, pkt))
		hcasim_requester_run(qp);
}
