// SPDX-License-Identifier: GPL-2.0
/* Completion queues. */

#include "verbs.h"

static struct ib_wc *hcasim_cq_entry(struct hcasim_cq *cq, unsigned int position)
{
	return &cq->ring[(cq->head + position) % cq->ibcq.cqe];
}

static void hcasim_cq_report_overrun(struct ib_cq *ibcq)
{
	struct ib_event event = {
		.device = ibcq->device,
		.element.cq = ibcq,
		.event = IB_EVENT_CQ_ERR,
	};

	if (ibcq->event_handler)
		ibcq->event_handler(&event, ibcq->cq_context);
}

/* A queue that has overrun takes no more entries. */
void hcasim_cq_push(struct ib_cq *ibcq, const struct ib_wc *wc, bool solicited)
{
	bool notify = false, overran = false;
	struct hcasim_cq *cq = to_cq(ibcq);

	lockdep_assert_held(&hcasim_lock);
	spin_lock_irq(&cq->lock);
	if (cq->overrun || cq->count == ibcq->cqe) {
		overran = !cq->overrun;
		cq->overrun = true;
	} else {
		*hcasim_cq_entry(cq, cq->count++) = *wc;
		notify = cq->armed & IB_CQ_NEXT_COMP ||
			 (cq->armed && (solicited || wc->status != IB_WC_SUCCESS));
		if (notify)
			cq->armed = 0;
	}
	spin_unlock_irq(&cq->lock);

	local_bh_disable();
	if (overran)
		hcasim_cq_report_overrun(ibcq);
	if (notify && ibcq->comp_handler)
		ibcq->comp_handler(ibcq, ibcq->cq_context);
	local_bh_enable();
}

/*
 * Removes the completions of a QP that is reset or destroyed, since they point to it. @ibcq
 * may be NULL.
 */
void hcasim_cq_purge(struct ib_cq *ibcq, const struct ib_qp *ibqp)
{
	unsigned int position, kept = 0;
	struct hcasim_cq *cq;

	if (!ibcq)
		return;
	cq = to_cq(ibcq);
	spin_lock_irq(&cq->lock);
	for (position = 0; position < cq->count; position++)
		if (hcasim_cq_entry(cq, position)->qp != ibqp)
			*hcasim_cq_entry(cq, kept++) = *hcasim_cq_entry(cq, position);
	cq->count = kept;
	spin_unlock_irq(&cq->lock);
}

static int hcasim_poll_cq(struct ib_cq *ibcq, int wanted, struct ib_wc *wc)
{
	struct hcasim_cq *cq = to_cq(ibcq);
	unsigned long flags;
	int polled;

	spin_lock_irqsave(&cq->lock, flags);
	for (polled = 0; polled < wanted && cq->count; polled++) {
		wc[polled] = *hcasim_cq_entry(cq, 0);
		cq->head = (cq->head + 1) % ibcq->cqe;
		cq->count--;
	}
	spin_unlock_irqrestore(&cq->lock, flags);
	return polled;
}

static int hcasim_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags notify)
{
	struct hcasim_cq *cq = to_cq(ibcq);
	unsigned long flags;
	bool missed;

	spin_lock_irqsave(&cq->lock, flags);
	cq->armed |= notify & IB_CQ_SOLICITED_MASK;
	missed = notify & IB_CQ_REPORT_MISSED_EVENTS && cq->count;
	spin_unlock_irqrestore(&cq->lock, flags);
	return missed;
}

static int hcasim_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
			    struct cm_create_cq_udata *udata)
{
	struct hcasim_cq *cq = to_cq(ibcq);

	if (attr->flags)
		return -EOPNOTSUPP;
	if (!attr->cqe || attr->cqe > HCASIM_MAX_CQE)
		return -EINVAL;
	cq->ring = kvmalloc_array(attr->cqe, sizeof(*cq->ring), GFP_KERNEL);
	if (!cq->ring)
		return -ENOMEM;
	ibcq->cqe = attr->cqe;
	spin_lock_init(&cq->lock);
	return 0;
}

/* No handler can be running: the CQ's QPs are gone, and destroying each took hcasim_lock. */
static int hcasim_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	kvfree(to_cq(ibcq)->ring);
	return 0;
}

const struct ib_device_ops hcasim_cq_ops = {
	.create_cq = hcasim_create_cq,
	.destroy_cq = hcasim_destroy_cq,
	.poll_cq = hcasim_poll_cq,
	.req_notify_cq = hcasim_req_notify_cq,
	INIT_RDMA_OBJ_SIZE(ib_cq, hcasim_cq, ibcq),
};
