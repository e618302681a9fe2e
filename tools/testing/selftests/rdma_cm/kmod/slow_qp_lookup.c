// SPDX-License-Identifier: GPL-2.0
/*
 * Holds up a connect or an accept on siw just after it has looked up its QP, as preemption
 * could. The devices must go before this module does.
 */
#include <linux/delay.h>
#include <linux/module.h>
#include <rdma/ib_verbs.h>

/* Set before the first device uses it. */
static struct ib_qp *(*driver_get_qp)(struct ib_device *device, int qpn);

static unsigned int delay_ms;
module_param(delay_ms, uint, 0644);
MODULE_PARM_DESC(delay_ms, "How long the next lookup takes; 0 again once that has its QP");

static struct ib_qp *slow_qp_lookup_get_qp_slowly(struct ib_device *device, int qpn)
{
	struct ib_qp *qp = driver_get_qp(device, qpn);
	unsigned int ms = xchg(&delay_ms, 0);

	if (ms)
		msleep(ms);
	return qp;
}

static int slow_qp_lookup_add_device(struct ib_device *ibdev)
{
	if (ibdev->ops.driver_id != RDMA_DRIVER_SIW)
		return -EOPNOTSUPP;
	driver_get_qp = ibdev->ops.iw_get_qp;
	/* A connect may be running, and must find the driver's function set. */
	smp_store_release(&ibdev->ops.iw_get_qp, slow_qp_lookup_get_qp_slowly);
	return 0;
}

static struct ib_client client = { .name = KBUILD_MODNAME, .add = slow_qp_lookup_add_device };

static int __init slow_qp_lookup_init(void)
{
	return ib_register_client(&client);
}

static void __exit slow_qp_lookup_exit(void)
{
	ib_unregister_client(&client);
}

module_init(slow_qp_lookup_init);
module_exit(slow_qp_lookup_exit);
MODULE_DESCRIPTION("Delays siw's lookup of a QP, for tests");
MODULE_LICENSE("GPL");
