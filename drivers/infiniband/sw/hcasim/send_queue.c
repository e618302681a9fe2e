// SPDX-License-Identifier: GPL-2.0
/* Posting and completing send work requests. requester.c executes them. */

#include <linux/uaccess.h>

#include "verbs.h"

static bool hcasim_qp_supports_opcode(const struct hcasim_qp *qp, enum ib_wr_opcode opcode)
{
	if (hcasim_is_xrc(qp))
		return false;
	switch (opcode) {
	case IB_WR_SEND:
	case IB_WR_SEND_WITH_IMM:
		return true;
	case IB_WR_RDMA_WRITE:
	case IB_WR_RDMA_WRITE_WITH_IMM:
	case IB_WR_LOCAL_INV:
		return !hcasim_is_datagram(qp);
	case IB_WR_REG_MR:
		return !hcasim_is_datagram(qp) && !qp->from_user;
	case IB_WR_RDMA_READ:
	case IB_WR_SEND_WITH_INV:
		return hcasim_is_reliable(qp);
	default:
		return false;
	}
}

static int hcasim_send_copy_ud(struct hcasim_qp *qp, struct hcasim_send *send,
			       const struct ib_ud_wr *wr)
{
	if (!wr->ah || wr->ah->device != qp->ibqp.device)
		return -EINVAL;
	send->ud.av = to_ah(wr->ah)->av;
	send->ud.qpn = wr->remote_qpn;
	send->ud.qkey = wr->remote_qkey;
	if (qp->ibqp.qp_type == IB_QPT_GSI)
		send->ud.pkey_index = wr->pkey_index;
	return send->ud.pkey_index < HCASIM_PKEYS ? 0 : -EINVAL;
}

static int hcasim_send_copy_operands(struct hcasim_qp *qp, struct hcasim_send *send,
				     const struct ib_send_wr *wr)
{
	send->imm_or_rkey = wr->ex.imm_data;
	switch (wr->opcode) {
	case IB_WR_RDMA_WRITE:
	case IB_WR_RDMA_WRITE_WITH_IMM:
	case IB_WR_RDMA_READ:
		send->rdma.address = rdma_wr(wr)->remote_addr;
		send->rdma.rkey = rdma_wr(wr)->rkey;
		return 0;
	case IB_WR_SEND_WITH_INV:
	case IB_WR_LOCAL_INV:
		send->imm_or_rkey = cpu_to_be32(wr->ex.invalidate_rkey);
		return 0;
	case IB_WR_REG_MR:
		send->reg.iova = reg_wr(wr)->mr->iova;
		send->reg.length = reg_wr(wr)->mr->length;
		send->reg.key = reg_wr(wr)->key;
		send->reg.access = reg_wr(wr)->access;
		return 0;
	default:
		return hcasim_is_datagram(qp) ? hcasim_send_copy_ud(qp, send, ud_wr(wr)) : 0;
	}
}

/* Userspace posts through a system call, so we can sleep and copy from its memory. */
static int hcasim_send_copy_inline(struct hcasim_qp *qp, struct hcasim_send *send,
				   const struct ib_sge *sge)
{
	void *to = send->sge;
	unsigned int i;

	for (i = 0; i < send->num_sge; to += sge[i++].length) {
		if (!qp->from_user)
			memcpy(to, (void *)(uintptr_t)sge[i].addr, sge[i].length);
		else if (copy_from_user(to, u64_to_user_ptr(sge[i].addr), sge[i].length))
			return -EFAULT;
	}
	return 0;
}

static struct hcasim_send *hcasim_send_alloc(const struct ib_send_wr *wr, size_t extra_bytes)
{
	struct hcasim_send *send = kzalloc(sizeof(*send) + extra_bytes, GFP_ATOMIC);

	if (!send)
		return ERR_PTR(-ENOMEM);
	send->wr_id = wr->wr_id;
	send->opcode = wr->opcode;
	send->flags = wr->send_flags;
	return send;
}

static struct hcasim_send *hcasim_send_create(struct hcasim_qp *qp, const struct ib_send_wr *wr)
{
	bool has_data = wr->opcode != IB_WR_REG_MR && wr->opcode != IB_WR_LOCAL_INV;
	bool is_inline = wr->send_flags & IB_SEND_INLINE;
	unsigned int i, num_sge = has_data ? wr->num_sge : 0;
	struct hcasim_send *send;
	u64 length = 0;
	int err;

	if (!hcasim_qp_supports_opcode(qp, wr->opcode) || num_sge > qp->attr.cap.max_send_sge)
		return ERR_PTR(-EINVAL);
	for (i = 0; i < num_sge; i++)
		length += wr->sg_list[i].length;
	if (length > (is_inline ? qp->attr.cap.max_inline_data : HCASIM_MAX_MESSAGE) ||
	    (is_inline && wr->opcode == IB_WR_RDMA_READ))
		return ERR_PTR(-EINVAL);

	send = hcasim_send_alloc(wr, is_inline ? length : num_sge * sizeof(struct ib_sge));
	if (IS_ERR(send))
		return send;
	send->length = length;
	send->num_sge = num_sge;
	err = hcasim_send_copy_operands(qp, send, wr);
	if (!err && is_inline)
		err = hcasim_send_copy_inline(qp, send, wr->sg_list);
	else if (!err)
		memcpy(send->sge, wr->sg_list, flex_array_size(send, sge, num_sge));
	if (err) {
		kfree(send);
		return ERR_PTR(err);
	}
	return send;
}

/* Faults apply only to QP 1 and RC. A test needs QP 0 and IPoIB to keep its fabric working. */
static struct hcasim_send *hcasim_send_create_or_fail(struct hcasim_qp *qp,
						      const struct ib_send_wr *wr)
{
	enum hcasim_send_failure failure = HCASIM_SEND_WORKS;
	struct hcasim_send *send;

	if (qp->ibqp.qp_type == IB_QPT_GSI || hcasim_is_reliable(qp))
		failure = hcasim_send_fault_next(&qp->hca->send_fault);
	if (failure == HCASIM_SEND_NO_ROOM)
		return ERR_PTR(-ENOMEM);
	if (failure == HCASIM_SEND_REFUSED)
		return ERR_PTR(-EIO);
	send = hcasim_send_create(qp, wr);
	if (!IS_ERR(send) && failure == HCASIM_SEND_COMPLETION_ERROR)
		send->status = IB_WC_LOC_QP_OP_ERR;
	return send;
}

static struct hcasim_send *hcasim_send_prepare(struct hcasim_qp *qp, const struct ib_send_wr *wr)
{
	struct hcasim_send *send;

	if (READ_ONCE(qp->attr.qp_state) != IB_QPS_ERR)
		return hcasim_send_create_or_fail(qp, wr);
	/* To drain a QP, consumers post requests that are not valid, so do not check these. */
	send = hcasim_send_alloc(wr, 0);
	if (!IS_ERR(send))
		send->status = IB_WC_WR_FLUSH_ERR;
	return send;
}

/* Moves requests from @batch to the send queue, and advances *@wr past each one. */
static int hcasim_sq_enqueue(struct hcasim_qp *qp, struct list_head *batch,
			     const struct ib_send_wr **wr)
{
	unsigned long flags;
	int err;

	/* Do it all under the lock: once a request completes, the consumer may free @wr and @qp. */
	spin_lock_irqsave(&qp->sq_lock, flags);
	err = qp->attr.qp_state < IB_QPS_RTS ? -EINVAL : 0;
	while (!err && !list_empty(batch)) {
		if (qp->sq_count == qp->attr.cap.max_send_wr) {
			err = -ENOMEM;
			break;
		}
		list_move_tail(batch->next, &qp->sq);
		qp->sq_count++;
		*wr = (*wr)->next;
	}
	queue_work(hcasim_wq, &qp->doorbell);
	spin_unlock_irqrestore(&qp->sq_lock, flags);
	return err;
}

static int hcasim_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
			    const struct ib_send_wr **bad_wr)
{
	struct hcasim_qp *qp = to_qp(ibqp);
	struct hcasim_send *send, *next;
	const struct ib_send_wr *each;
	LIST_HEAD(batch);
	int err = 0;

	for (each = wr; each && !err; each = each->next) {
		send = hcasim_send_prepare(qp, each);
		err = PTR_ERR_OR_ZERO(send);
		if (!err)
			list_add_tail(&send->list, &batch);
	}
	err = hcasim_sq_enqueue(qp, &batch, &wr) ?: err;
	if (err)
		*bad_wr = wr;
	list_for_each_entry_safe(send, next, &batch, list)
		kfree(send);
	return err;
}

/* Hand what has been posted to the requester. */
void hcasim_send_fetch(struct hcasim_qp *qp)
{
	spin_lock_irq(&qp->sq_lock);
	list_splice_tail_init(&qp->sq, &qp->req.active);
	spin_unlock_irq(&qp->sq_lock);
}

static void hcasim_send_free(struct hcasim_qp *qp, struct hcasim_send *send)
{
	list_del(&send->list);
	kfree(send);
	spin_lock_irq(&qp->sq_lock);
	qp->sq_count--;
	spin_unlock_irq(&qp->sq_lock);
}

static enum ib_wc_opcode hcasim_wc_opcode(enum ib_wr_opcode opcode)
{
	switch (opcode) {
	case IB_WR_RDMA_WRITE:
	case IB_WR_RDMA_WRITE_WITH_IMM:
		return IB_WC_RDMA_WRITE;
	case IB_WR_RDMA_READ:
		return IB_WC_RDMA_READ;
	case IB_WR_LOCAL_INV:
		return IB_WC_LOCAL_INV;
	case IB_WR_REG_MR:
		return IB_WC_REG_MR;
	default:
		return IB_WC_SEND;
	}
}

void hcasim_send_complete(struct hcasim_qp *qp, struct hcasim_send *send, enum ib_wc_status status)
{
	bool signal = status != IB_WC_SUCCESS || qp->signal_all || send->flags & IB_SEND_SIGNALED;
	struct ib_wc wc = {
		.wr_id = send->wr_id,
		.status = status,
		.opcode = hcasim_wc_opcode(send->opcode),
		.byte_len = send->length,
		.qp = &qp->ibqp,
		.port_num = qp->attr.port_num,
	};

	hcasim_send_free(qp, send);
	if (signal)
		hcasim_cq_push(qp->ibqp.send_cq, &wc, false);
}

void hcasim_send_flush(struct hcasim_qp *qp)
{
	struct hcasim_send *send, *next;

	hcasim_send_fetch(qp);
	list_for_each_entry_safe(send, next, &qp->req.active, list)
		hcasim_send_complete(qp, send, IB_WC_WR_FLUSH_ERR);
}

void hcasim_send_clear(struct hcasim_qp *qp)
{
	struct hcasim_send *send, *next;

	hcasim_send_fetch(qp);
	list_for_each_entry_safe(send, next, &qp->req.active, list)
		hcasim_send_free(qp, send);
}

const struct ib_device_ops hcasim_send_ops = {
	.post_send = hcasim_post_send,
};
