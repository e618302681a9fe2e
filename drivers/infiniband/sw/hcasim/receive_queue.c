// SPDX-License-Identifier: GPL-2.0
/* Receive queues: a QP's own, and shared receive queues (SRQs). */

#include "verbs.h"

void hcasim_rq_init(struct hcasim_rq *rq, unsigned int max_wr, unsigned int max_sge)
{
	spin_lock_init(&rq->lock);
	INIT_LIST_HEAD(&rq->posted);
	rq->max_wr = max_wr;
	rq->max_sge = max_sge;
}

static int hcasim_rq_add(struct hcasim_rq *rq, const struct ib_recv_wr *wr)
{
	struct hcasim_recv *recv;
	unsigned long flags;
	bool full;

	if (wr->num_sge < 0 || wr->num_sge > rq->max_sge)
		return -EINVAL;
	recv = kmalloc(struct_size(recv, sge, wr->num_sge), GFP_ATOMIC);
	if (!recv)
		return -ENOMEM;
	recv->wr_id = wr->wr_id;
	recv->num_sge = wr->num_sge;
	memcpy(recv->sge, wr->sg_list, flex_array_size(recv, sge, wr->num_sge));

	spin_lock_irqsave(&rq->lock, flags);
	full = rq->count == rq->max_wr;
	if (!full) {
		list_add_tail(&recv->list, &rq->posted);
		rq->count++;
	}
	spin_unlock_irqrestore(&rq->lock, flags);
	if (full)
		kfree(recv);
	return full ? -ENOMEM : 0;
}

static int hcasim_rq_post(struct hcasim_rq *rq, const struct ib_recv_wr *wr,
			  const struct ib_recv_wr **bad_wr)
{
	int err;

	for (; wr; wr = wr->next) {
		err = hcasim_rq_add(rq, wr);
		if (err) {
			*bad_wr = wr;
			return err;
		}
	}
	return 0;
}

static struct hcasim_recv *hcasim_rq_take(struct hcasim_rq *rq)
{
	struct hcasim_recv *recv;

	spin_lock_irq(&rq->lock);
	recv = list_first_entry_or_null(&rq->posted, struct hcasim_recv, list);
	if (recv) {
		list_del(&recv->list);
		rq->count--;
	}
	spin_unlock_irq(&rq->lock);
	return recv;
}

void hcasim_rq_clear(struct hcasim_rq *rq)
{
	struct hcasim_recv *recv;

	while ((recv = hcasim_rq_take(rq)))
		kfree(recv);
}

static struct hcasim_recv *hcasim_srq_take(struct ib_srq *ibsrq)
{
	struct hcasim_srq *srq = to_srq(ibsrq);
	struct hcasim_recv *recv = hcasim_rq_take(&srq->rq);
	struct ib_event event = {
		.device = ibsrq->device,
		.element.srq = ibsrq,
		.event = IB_EVENT_SRQ_LIMIT_REACHED,
	};

	if (READ_ONCE(srq->rq.count) >= srq->limit)
		return recv;
	srq->limit = 0;
	local_bh_disable();
	if (ibsrq->event_handler)
		ibsrq->event_handler(&event, ibsrq->srq_context);
	local_bh_enable();
	return recv;
}

/* Makes sure that the responder has a receive request to fill. Returns false if none is posted. */
bool hcasim_recv_take(struct hcasim_qp *qp)
{
	if (!qp->resp.recv)
		qp->resp.recv = qp->ibqp.srq ? hcasim_srq_take(qp->ibqp.srq) :
					       hcasim_rq_take(&qp->rq);
	if (!qp->resp.recv)
		hcasim_qp_port(qp)->counters[HCASIM_NO_RECEIVE]++;
	return qp->resp.recv;
}

/* Completes the responder's current receive request. */
void hcasim_recv_complete(struct hcasim_qp *qp, struct ib_wc *wc, bool solicited)
{
	wc->wr_id = qp->resp.recv->wr_id;
	wc->qp = &qp->ibqp;
	wc->port_num = qp->attr.port_num;
	kfree(qp->resp.recv);
	qp->resp.recv = NULL;
	hcasim_cq_push(qp->ibqp.recv_cq, wc, solicited);
}

/* Flushes the QP's receive requests. Those still on an SRQ stay there for its other QPs. */
void hcasim_recv_flush(struct hcasim_qp *qp)
{
	struct ib_wc wc = { .status = IB_WC_WR_FLUSH_ERR, .opcode = IB_WC_RECV };
	/* Fix the count first, so that a handler which posts again cannot keep us looping. */
	unsigned int count = READ_ONCE(qp->rq.count);

	if (qp->resp.recv)
		hcasim_recv_complete(qp, &wc, false);
	while (count-- && (qp->resp.recv = hcasim_rq_take(&qp->rq)))
		hcasim_recv_complete(qp, &wc, false);
}

static int hcasim_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
			    const struct ib_recv_wr **bad_wr)
{
	struct hcasim_qp *qp = to_qp(ibqp);
	unsigned long flags;
	int err;

	/*
	 * Under this lock, either a move to the error state flushes the new requests, or we
	 * see that state.
	 */
	spin_lock_irqsave(&qp->sq_lock, flags);
	if (qp->attr.qp_state == IB_QPS_RESET || ibqp->srq || hcasim_is_xrc(qp)) {
		*bad_wr = wr;
		err = -EINVAL;
	} else {
		err = hcasim_rq_post(&qp->rq, wr, bad_wr);
	}
	if (qp->attr.qp_state == IB_QPS_ERR)
		queue_work(hcasim_wq, &qp->doorbell);
	spin_unlock_irqrestore(&qp->sq_lock, flags);
	return err;
}

static int hcasim_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
				const struct ib_recv_wr **bad_wr)
{
	return hcasim_rq_post(&to_srq(ibsrq)->rq, wr, bad_wr);
}

static int hcasim_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init,
			     struct ib_udata *udata)
{
	if (init->srq_type != IB_SRQT_BASIC)
		return -EOPNOTSUPP;
	if (!init->attr.max_wr || init->attr.max_wr > HCASIM_MAX_WR ||
	    init->attr.max_sge > HCASIM_MAX_SGE)
		return -EINVAL;
	hcasim_rq_init(&to_srq(ibsrq)->rq, init->attr.max_wr, init->attr.max_sge);
	return 0;
}

static int hcasim_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr,
			     enum ib_srq_attr_mask mask, struct ib_udata *udata)
{
	struct hcasim_srq *srq = to_srq(ibsrq);

	if (mask != IB_SRQ_LIMIT || attr->srq_limit > srq->rq.max_wr)
		return -EINVAL;
	mutex_lock(&hcasim_lock);
	srq->limit = attr->srq_limit;
	mutex_unlock(&hcasim_lock);
	return 0;
}

static int hcasim_query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr)
{
	struct hcasim_srq *srq = to_srq(ibsrq);

	attr->max_wr = srq->rq.max_wr;
	attr->max_sge = srq->rq.max_sge;
	mutex_lock(&hcasim_lock);
	attr->srq_limit = srq->limit;
	mutex_unlock(&hcasim_lock);
	return 0;
}

static int hcasim_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	hcasim_rq_clear(&to_srq(ibsrq)->rq);
	return 0;
}

const struct ib_device_ops hcasim_receive_ops = {
	.create_srq = hcasim_create_srq,
	.destroy_srq = hcasim_destroy_srq,
	.modify_srq = hcasim_modify_srq,
	.post_recv = hcasim_post_recv,
	.post_srq_recv = hcasim_post_srq_recv,
	.query_srq = hcasim_query_srq,
	INIT_RDMA_OBJ_SIZE(ib_srq, hcasim_srq, ibsrq),
};
