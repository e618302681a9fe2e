// SPDX-License-Identifier: GPL-2.0
/* Makes each device say that it has few QPs, as a virtual function does, while this is loaded. */
#include <linux/module.h>
#include <rdma/ib_verbs.h>

#define MAX_QP	64

static struct ib_client client;

static int few_qps_add_device(struct ib_device *ibdev)
{
	ib_set_client_data(ibdev, &client, (void *)(long)ibdev->attrs.max_qp);
	ibdev->attrs.max_qp = MAX_QP;
	return 0;
}

static void few_qps_remove_device(struct ib_device *ibdev, void *max_qp)
{
	ibdev->attrs.max_qp = (long)max_qp;
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = few_qps_add_device,
	.remove = few_qps_remove_device,
};

static int __init few_qps_init(void)
{
	return ib_register_client(&client);
}

static void __exit few_qps_exit(void)
{
	ib_unregister_client(&client);
}

module_init(few_qps_init);
module_exit(few_qps_exit);
MODULE_DESCRIPTION("Lowers the max_qp of each device, for tests");
MODULE_LICENSE("GPL");
