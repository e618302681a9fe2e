// SPDX-License-Identifier: GPL-2.0
/*
 * When bnxt_re is asked to arm a CQ that is not empty, it reports the missed completion and does
 * not arm. That needs a completion at just the right moment, so this module makes each device
 * answer in that way at every third request. The devices must go before it does.
 */
#include <linux/module.h>
#include <rdma/ib_verbs.h>

/* Set before the first device uses it. All devices must be of one driver. */
static int (*driver_req_notify_cq)(struct ib_cq *cq, enum ib_cq_notify_flags flags);
static atomic_t requests;

static int reluctant_arming_req_notify_cq(struct ib_cq *cq, enum ib_cq_notify_flags flags)
{
	if ((flags & IB_CQ_REPORT_MISSED_EVENTS) && !(atomic_inc_return(&requests) % 3))
		return 1;
	return driver_req_notify_cq(cq, flags);
}

static int reluctant_arming_add_device(struct ib_device *ibdev)
{
	driver_req_notify_cq = ibdev->ops.req_notify_cq;
	/* A CQ may be in use, and its user must find the driver's function set. */
	smp_store_release(&ibdev->ops.req_notify_cq, reluctant_arming_req_notify_cq);
	return 0;
}

static struct ib_client client = { .name = KBUILD_MODNAME, .add = reluctant_arming_add_device };

static int __init reluctant_arming_init(void)
{
	return ib_register_client(&client);
}

static void __exit reluctant_arming_exit(void)
{
	ib_unregister_client(&client);
}

module_init(reluctant_arming_init);
module_exit(reluctant_arming_exit);
MODULE_DESCRIPTION("Makes devices report a missed completion without arming, for tests");
MODULE_LICENSE("GPL");
