// SPDX-License-Identifier: GPL-2.0
/* The device ops in which our wrappers take the place of siw's functions. */
#include "siw_guard.h"
#include "siw_verbs.h"

/*
 * siw adds a completion and then tests whether the CQ is armed, with no barrier in between. Unless
 * arming takes the CQ's lock too, both that test and the test for missed events can fail, and the
 * consumer is never woken.
 */
static int siw_guarded_req_notify_cq(struct ib_cq *base_cq, enum ib_cq_notify_flags flags)
{
	struct siw_cq *cq = to_siw_cq(base_cq);
	unsigned long irq_flags;
	int ret;

	spin_lock_irqsave(&cq->lock, irq_flags);
	ret = siw_req_notify_cq(base_cq, flags);
	spin_unlock_irqrestore(&cq->lock, irq_flags);
	return ret;
}

static const struct ib_device_ops siw_guarded_ops = {
	.create_qp = siw_guarded_create_qp,
	.destroy_qp = siw_guarded_destroy_qp,
	.iw_accept = siw_guarded_accept,
	.iw_add_ref = siw_guarded_add_ref,
	.iw_connect = siw_guarded_connect,
	.iw_create_listen = siw_guarded_create_listen,
	.iw_destroy_listen = siw_guarded_destroy_listen,
	.iw_get_qp = siw_guarded_get_qp,
	.req_notify_cq = siw_guarded_req_notify_cq,

	INIT_RDMA_OBJ_SIZE(ib_qp, siw_guarded_qp, qp.base_qp),
};

/* ib_core keeps the first value that it is given for each op and size, so ours go first. */
void siw_set_device_ops(struct ib_device *device, const struct ib_device_ops *ops)
{
	ib_set_device_ops(device, &siw_guarded_ops);
	ib_set_device_ops(device, ops);
}
