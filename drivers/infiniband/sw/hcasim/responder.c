// SPDX-License-Identifier: GPL-2.0
/* The receiving half of a QP, under hcasim_lock. */

#include <linux/ip.h>

#include "verbs.h"

/* The functions that execute a request return this, or else the syndrome of a NAK. */
#define DONE	0

static struct ib_pd *hcasim_resp_pd(struct hcasim_qp *qp)
{
	return qp->ibqp.srq ? qp->ibqp.srq->pd : qp->ibqp.pd;
}

static enum ib_wc_status hcasim_resp_scatter(struct hcasim_qp *qp, u32 offset, const void *data,
					     u32 length)
{
	return hcasim_sge_copy(hcasim_resp_pd(qp), qp->resp.recv->sge, qp->resp.recv->num_sge,
			       offset, (void *)data, length, IB_ACCESS_LOCAL_WRITE);
}

static struct ib_wc hcasim_resp_make_wc(const struct hcasim_packet *pkt, enum ib_wc_opcode opcode,
					u32 length)
{
	unsigned int flags = hcasim_opcode_flags(pkt->opcode);
	struct ib_wc wc = {
		.opcode = opcode,
		.byte_len = length,
		.slid = pkt->slid,
		.sl = pkt->sl,
	};

	if (flags & HCASIM_OP_IMM) {
		wc.wc_flags = IB_WC_WITH_IMM;
		wc.ex.imm_data = pkt->imm_or_rkey;
	} else if (flags & HCASIM_OP_INVALIDATE) {
		wc.wc_flags = IB_WC_WITH_INVALIDATE;
		wc.ex.invalidate_rkey = be32_to_cpu(pkt->imm_or_rkey);
	}
	return wc;
}

static void hcasim_resp_fill_roce_wc(struct ib_wc *wc, const struct hcasim_packet *pkt)
{
	wc->wc_flags |= IB_WC_WITH_SMAC | IB_WC_WITH_NETWORK_HDR_TYPE;
	wc->network_hdr_type = pkt->network;
	memcpy(wc->smac, pkt->smac, ETH_ALEN);
	wc->vlan_id = pkt->vlan_id;
	if (pkt->vlan_id != U16_MAX)
		wc->wc_flags |= IB_WC_WITH_VLAN;
}

void hcasim_receive_datagram(struct hcasim_qp *qp, const struct hcasim_packet *pkt, u16 pkey_index)
{
	struct ib_wc wc = hcasim_resp_make_wc(pkt, IB_WC_RECV, sizeof(struct ib_grh) + pkt->length);
	/* An IPv4 header goes at the end of the room for a GRH. */
	u32 header = pkt->network == RDMA_NETWORK_IPV4 ? sizeof(struct iphdr) :
							 sizeof(struct ib_grh);
	bool is_qp1 = qp->ibqp.qp_type == IB_QPT_GSI;
	u8 grh[sizeof(struct ib_grh)] = {};

	if (!hcasim_recv_take(qp))
		return;
	wc.src_qp = pkt->src_qp;
	wc.pkey_index = pkey_index;
	if (pkt->network != RDMA_NETWORK_IB)
		hcasim_resp_fill_roce_wc(&wc, pkt);
	else if (pkt->dlid < HCASIM_MULTICAST_LID)
		wc.dlid_path_bits = hcasim_path_bits(&hcasim_qp_port(qp)->phys, pkt->dlid);
	if (pkt->global) {
		wc.wc_flags |= IB_WC_GRH;
		memcpy(grh + sizeof(grh) - header, pkt->global, header);
	}
	if (is_qp1)
		hcasim_quirks_completion(&qp->hca->quirks, pkt, &wc, grh);
	if (pkt->global || is_qp1)
		wc.status = hcasim_resp_scatter(qp, 0, grh, sizeof(grh));
	if (wc.status == IB_WC_SUCCESS)
		wc.status = hcasim_resp_scatter(qp, sizeof(grh), pkt->payload, pkt->length);
	hcasim_recv_complete(qp, &wc, pkt->solicited);
	if (wc.status != IB_WC_SUCCESS)
		hcasim_qp_set_state(qp, IB_QPS_ERR);
}

static struct sk_buff *hcasim_resp_build_packet(struct hcasim_qp *qp, struct hcasim_packet *answer)
{
	answer->pkey = hcasim_qp_pkey(qp);
	answer->dest_qp = qp->attr.dest_qp_num;
	answer->has_alternate = qp->attr.path_mig_state != IB_MIG_MIGRATED;
	answer->msn = qp->resp.msn;
	return hcasim_packet_build(answer);
}

static void hcasim_resp_send_packet(struct hcasim_qp *qp, const struct hcasim_packet *answer,
				    struct sk_buff *skb)
{
	hcasim_port_send(hcasim_qp_port(qp), &qp->attr.ah_attr, qp->ibqp.qp_num, answer, skb);
}

static void hcasim_resp_send_ack(struct hcasim_qp *qp, u32 psn, u8 syndrome)
{
	struct hcasim_packet ack = {
		.opcode = IB_OPCODE_RC_ACKNOWLEDGE,
		.psn = psn,
		.syndrome = syndrome,
	};
	struct sk_buff *skb = hcasim_resp_build_packet(qp, &ack);

	if (skb)
		hcasim_resp_send_packet(qp, &ack, skb);
}

static u8 hcasim_resp_rnr_syndrome(struct hcasim_qp *qp)
{
	return HCASIM_AETH_RNR | qp->attr.min_rnr_timer;
}

static bool hcasim_resp_may_access(struct hcasim_qp *qp, const struct hcasim_packet *pkt,
				   int access)
{
	return qp->attr.qp_access_flags & access &&
	       hcasim_mr_allows(qp->ibqp.pd, pkt->rkey, pkt->address, pkt->dma_length, access);
}

static u8 hcasim_resp_execute_read(struct hcasim_qp *qp, const struct hcasim_packet *pkt)
{
	u32 index, count = hcasim_packets(qp, pkt->dma_length), mtu = hcasim_qp_mtu(qp);
	struct hcasim_packet response = { .syndrome = HCASIM_ACK_NO_CREDITS };
	struct sk_buff *skb;

	if (!qp->attr.max_dest_rd_atomic || pkt->dma_length > HCASIM_MAX_MESSAGE)
		return HCASIM_NAK_INVALID;
	if (!hcasim_resp_may_access(qp, pkt, IB_ACCESS_REMOTE_READ))
		return HCASIM_NAK_ACCESS;

	for (index = 0; index < count; index++) {
		response.opcode = hcasim_opcode(IB_OPCODE_RC, HCASIM_OP_RESPONSE |
						(index ? 0 : HCASIM_OP_FIRST) |
						(index + 1 < count ? 0 : HCASIM_OP_LAST));
		response.psn = hcasim_psn_add(pkt->psn, index);
		response.length = min(pkt->dma_length - index * mtu, mtu);
		skb = hcasim_resp_build_packet(qp, &response);
		/* The requester asks again for the rest. */
		if (!skb)
			break;
		hcasim_mr_copy(qp->ibqp.pd, pkt->rkey, pkt->address + index * mtu, response.payload,
			       response.length, IB_ACCESS_REMOTE_READ);
		hcasim_resp_send_packet(qp, &response, skb);
	}
	return DONE;
}

static u8 hcasim_resp_execute_write(struct hcasim_qp *qp, const struct hcasim_packet *pkt,
				    unsigned int flags)
{
	struct hcasim_responder *resp = &qp->resp;
	struct ib_wc wc;

	if (flags & HCASIM_OP_FIRST) {
		if (!hcasim_resp_may_access(qp, pkt, IB_ACCESS_REMOTE_WRITE))
			return HCASIM_NAK_ACCESS;
		resp->address = pkt->address;
		resp->rkey = pkt->rkey;
		resp->length = pkt->dma_length;
	}
	if (flags & HCASIM_OP_LAST ? pkt->length != resp->length - resp->offset :
				     pkt->length >= resp->length - resp->offset)
		return HCASIM_NAK_INVALID;
	if (flags & HCASIM_OP_IMM && !hcasim_recv_take(qp))
		return hcasim_resp_rnr_syndrome(qp);
	if (!hcasim_mr_copy(qp->ibqp.pd, resp->rkey, resp->address + resp->offset, pkt->payload,
			    pkt->length, IB_ACCESS_REMOTE_WRITE))
		return HCASIM_NAK_ACCESS;
	if (flags & HCASIM_OP_IMM) {
		wc = hcasim_resp_make_wc(pkt, IB_WC_RECV_RDMA_WITH_IMM, resp->length);
		hcasim_recv_complete(qp, &wc, pkt->solicited);
	}
	return DONE;
}

/* Sets *@reported if a completion tells the consumer of a failure. */
static u8 hcasim_resp_execute_send(struct hcasim_qp *qp, const struct hcasim_packet *pkt,
				   unsigned int flags, bool *reported)
{
	struct ib_wc wc = hcasim_resp_make_wc(pkt, IB_WC_RECV, qp->resp.offset + pkt->length);

	if (!hcasim_recv_take(qp))
		return hcasim_resp_rnr_syndrome(qp);
	wc.status = hcasim_resp_scatter(qp, qp->resp.offset, pkt->payload, pkt->length);
	if (wc.status == IB_WC_SUCCESS && flags & HCASIM_OP_INVALIDATE &&
	    !hcasim_mr_invalidate(qp->ibqp.pd, wc.ex.invalidate_rkey))
		wc.status = IB_WC_REM_INV_REQ_ERR;
	if (wc.status != IB_WC_SUCCESS || flags & HCASIM_OP_LAST)
		hcasim_recv_complete(qp, &wc, pkt->solicited);
	if (wc.status == IB_WC_SUCCESS)
		return DONE;
	*reported = true;
	return wc.status == IB_WC_LOC_PROT_ERR ? HCASIM_NAK_OPERATION : HCASIM_NAK_INVALID;
}

/* Executes a packet that has the expected PSN. */
static u8 hcasim_resp_execute(struct hcasim_qp *qp, const struct hcasim_packet *pkt, bool *reported)
{
	unsigned int flags = hcasim_opcode_flags(pkt->opcode);
	unsigned int operation = flags & (HCASIM_OP_SEND | HCASIM_OP_WRITE | HCASIM_OP_READ);
	struct hcasim_responder *resp = &qp->resp;
	u32 psns, mtu = hcasim_qp_mtu(qp);
	u8 syndrome;

	if (resp->operation != (flags & HCASIM_OP_FIRST ? 0 : operation) ||
	    (flags & HCASIM_OP_LAST ? pkt->length > mtu : pkt->length != mtu))
		return HCASIM_NAK_INVALID;
	if (flags & HCASIM_OP_FIRST)
		resp->offset = 0;

	if (operation == HCASIM_OP_READ)
		syndrome = hcasim_resp_execute_read(qp, pkt);
	else if (operation == HCASIM_OP_WRITE)
		syndrome = hcasim_resp_execute_write(qp, pkt, flags);
	else
		syndrome = hcasim_resp_execute_send(qp, pkt, flags, reported);
	if (syndrome != DONE)
		return syndrome;

	psns = operation == HCASIM_OP_READ ? hcasim_packets(qp, pkt->dma_length) : 1;
	resp->psn = hcasim_psn_add(pkt->psn, psns);
	resp->served += psns;
	resp->offset += pkt->length;
	resp->operation = flags & HCASIM_OP_LAST ? 0 : operation;
	resp->msn += !resp->operation;
	return DONE;
}

/* UC drops the rest of a message after a lost packet, and resumes with the next message. */
static void hcasim_resp_rx_uc(struct hcasim_qp *qp, const struct hcasim_packet *pkt)
{
	bool first = hcasim_opcode_flags(pkt->opcode) & HCASIM_OP_FIRST;
	bool reported = false;

	if (first || pkt->psn != qp->resp.psn)
		qp->resp.operation = 0;
	if (!first && !qp->resp.operation)
		hcasim_qp_port(qp)->counters[HCASIM_BAD_PSN]++;
	else if (hcasim_resp_execute(qp, pkt, &reported) != DONE)
		qp->resp.operation = 0;
	if (reported)
		hcasim_qp_set_state(qp, IB_QPS_ERR);
}

static void hcasim_resp_send_nak(struct hcasim_qp *qp, u32 psn, u8 syndrome, bool reported)
{
	hcasim_resp_send_ack(qp, psn, syndrome);
	qp->resp.nak_sent = true;
	if ((syndrome & HCASIM_AETH_KIND) == HCASIM_AETH_RNR)
		return;
	if (!reported)
		hcasim_qp_event(qp, syndrome == HCASIM_NAK_ACCESS ? IB_EVENT_QP_ACCESS_ERR :
								    IB_EVENT_QP_REQ_ERR);
	hcasim_qp_set_state(qp, IB_QPS_ERR);
}

static void hcasim_resp_rx_out_of_sequence(struct hcasim_qp *qp, const struct hcasim_packet *pkt)
{
	struct hcasim_responder *resp = &qp->resp;

	hcasim_qp_port(qp)->counters[HCASIM_BAD_PSN]++;
	if (hcasim_psn_diff(pkt->psn, resp->psn) > 0) {
		if (!resp->nak_sent)
			hcasim_resp_send_ack(qp, resp->psn, HCASIM_NAK_SEQUENCE);
		resp->nak_sent = true;
	} else if (pkt->opcode == IB_OPCODE_RC_RDMA_READ_REQUEST) {
		/*
		 * Execute only a real duplicate, whose PSN was executed before. If its
		 * region has gone since, it gets no response.
		 */
		if (hcasim_psn_diff(resp->psn, pkt->psn) <= resp->served)
			hcasim_resp_execute_read(qp, pkt);
	} else if (pkt->ack_request) {
		hcasim_resp_send_ack(qp, hcasim_psn_add(resp->psn, -1), HCASIM_ACK_NO_CREDITS);
	}
}

void hcasim_responder_receive(struct hcasim_qp *qp, const struct hcasim_packet *pkt)
{
	bool reported = false;
	u8 syndrome;

	if (hcasim_is_reliable(qp) && pkt->psn != qp->resp.psn) {
		hcasim_resp_rx_out_of_sequence(qp, pkt);
		return;
	}
	if (qp->attr.qp_state == IB_QPS_RTR && !qp->resp.established) {
		qp->resp.established = true;
		if (!qp->hca->quirks.no_comm_est)
			hcasim_qp_event(qp, IB_EVENT_COMM_EST);
	}
	if (!hcasim_is_reliable(qp)) {
		hcasim_resp_rx_uc(qp, pkt);
		return;
	}

	qp->resp.nak_sent = false;
	syndrome = hcasim_resp_execute(qp, pkt, &reported);
	if (syndrome != DONE)
		hcasim_resp_send_nak(qp, pkt->psn, syndrome, reported);
	else if (pkt->ack_request && pkt->opcode != IB_OPCODE_RC_RDMA_READ_REQUEST)
		hcasim_resp_send_ack(qp, pkt->psn, HCASIM_ACK_NO_CREDITS);
}
