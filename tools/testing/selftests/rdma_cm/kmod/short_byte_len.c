// SPDX-License-Identifier: GPL-2.0
/*
 * Makes each device with "short" in its name leave the GRH out of QP 1's receive lengths,
 * as qedr does. Such devices must have one driver, and go before this module does.
 */
#include <linux/module.h>
#include <rdma/ib_verbs.h>

/* Set before the first device uses it. */
static int (*driver_poll_cq)(struct ib_cq *cq, int entries, struct ib_wc *wc);

static unsigned int shortened;
module_param(shortened, uint, 0444);
MODULE_PARM_DESC(shortened, "How many completions have been changed");

static int short_byte_len_poll_cq_without_grh(struct ib_cq *cq, int entries, struct ib_wc *wc)
{
	int count = driver_poll_cq(cq, entries, wc), i;

	for (i = 0; i < count; i++) {
		if (wc[i].status || wc[i].opcode != IB_WC_RECV || wc[i].qp->qp_type != IB_QPT_GSI)
			continue;
		wc[i].byte_len -= sizeof(struct ib_grh);
		shortened++;
	}
	return count;
}

static int short_byte_len_add_device(struct ib_device *ibdev)
{
	if (!strstr(dev_name(&ibdev->dev), "short"))
		return -EOPNOTSUPP;
	driver_poll_cq = ibdev->ops.poll_cq;
	/* QP 1 is polled already, and must find the driver's function set. */
	smp_store_release(&ibdev->ops.poll_cq, short_byte_len_poll_cq_without_grh);
	return 0;
}

static struct ib_client client = { .name = KBUILD_MODNAME, .add = short_byte_len_add_device };

static int __init short_byte_len_init(void)
{
	return ib_register_client(&client);
}

static void __exit short_byte_len_exit(void)
{
	ib_unregister_client(&client);
}

module_init(short_byte_len_init);
module_exit(short_byte_len_exit);
MODULE_DESCRIPTION("Leaves the GRH out of QP 1's receive lengths, for tests");
MODULE_LICENSE("GPL");
