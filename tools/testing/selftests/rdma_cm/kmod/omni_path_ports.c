// SPDX-License-Identifier: GPL-2.0
/*
 * Makes each device with "opa" in its name claim Omni-Path's address handles, as hfi1
 * does. ib_core shows a new device to its clients in order, so load this before ib_cm.
 */
#include <linux/module.h>
#include <rdma/ib_verbs.h>

static int omni_path_add_device(struct ib_device *ibdev)
{
	unsigned int num;

	if (!strstr(dev_name(&ibdev->dev), "opa"))
		return -EOPNOTSUPP;
	rdma_for_each_port(ibdev, num)
		ibdev->port_data[num].immutable.core_cap_flags |= RDMA_CORE_CAP_OPA_AH;
	return 0;
}

static struct ib_client client = { .name = KBUILD_MODNAME, .add = omni_path_add_device };

static int __init omni_path_ports_init(void)
{
	return ib_register_client(&client);
}

static void __exit omni_path_ports_exit(void)
{
	ib_unregister_client(&client);
}

module_init(omni_path_ports_init);
module_exit(omni_path_ports_exit);
MODULE_DESCRIPTION("Marks ports as Omni-Path, for tests");
MODULE_LICENSE("GPL");
