// SPDX-License-Identifier: GPL-2.0
/*
 * rdma_ucm gives userspace access to rdma_cm, through /dev/infiniband/rdma_cm. This file loads
 * and unloads the module, and registers the device node, the sysctls and the ib_client.
 */
#include <cm_common/module.h>
#include <cm_common/rdma_cm_exports.h>
#include <compat/ib_core.h>
#include <compat/kernel.h>
#include <linux/miscdevice.h>
#include <rdma/rdma_netlink.h>

#include "command.h"
#include "event.h"
#include "user.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

struct workqueue_struct *ucm_wq;
int ucm_max_backlog = 1024;

static struct ctl_table_header *ucm_sysctl_header;

#define UCM_LIMIT_SYSCTL(name) {				\
	.procname = #name,			\
	.data = &ucm_##name,			\
	.maxlen = sizeof(int),			\
	.mode = 0644,				\
	.proc_handler = proc_dointvec_minmax,	\
	.extra1 = SYSCTL_ZERO,			\
	.extra2 = SYSCTL_INT_MAX,		\
}

static struct ctl_table ucm_sysctls[CM_SYSCTL_ENTRIES(3)] = {
	UCM_LIMIT_SYSCTL(max_backlog),
	UCM_LIMIT_SYSCTL(max_user_ids),
	UCM_LIMIT_SYSCTL(max_user_events),
};

static ssize_t ucm_abi_version_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%d\n", RDMA_USER_CM_ABI_VERSION);
}

static struct device_attribute ucm_abi_version_attr =
	__ATTR(abi_version, 0444, ucm_abi_version_show, NULL);

static struct attribute *ucm_misc_attrs[] = { &ucm_abi_version_attr.attr, NULL };
ATTRIBUTE_GROUPS(ucm_misc);

static struct miscdevice ucm_misc = {
	.name = "rdma_cm",
	.nodename = "infiniband/rdma_cm",
	.minor = MISC_DYNAMIC_MINOR,
	.mode = 0666,
	.fops = &ucm_fops,
	.groups = ucm_misc_groups,
};

static int ucm_describe_chardev(struct ib_client_nl_info *info)
{
	info->cdev = ucm_misc.this_device;
	info->abi = RDMA_USER_CM_ABI_VERSION;
	return 0;
}

static int ucm_add_device(struct ib_device *device)
{
	rdma_admit_user_ids(device);
	return 0;
}

/*
 * This module uses symbols of both ib_uverbs and rdma_cm, so it always loads after them. Its
 * ib_client is therefore the newest of the three, and the first that is told of a removal.
 */
static void ucm_remove_device(struct ib_device *device, void *data)
{
	rdma_evict_user_ids(device);
}

static struct ib_client ucm_ib_client = {
	.name = "rdma_cm",
	.add = ucm_add_device,
	.remove = ucm_remove_device,
	.get_global_nl_info = ucm_describe_chardev,
};

static int __init ucm_register_interfaces(void)
{
	int ret;

	ucm_sysctl_header = register_net_sysctl(&init_net, "net/rdma_ucm", ucm_sysctls);
	if (!ucm_sysctl_header && IS_ENABLED(CONFIG_SYSCTL))
		return -ENOMEM;
	ret = misc_register(&ucm_misc);
	if (ret)
		goto undo_sysctl;
	ret = ib_register_client(&ucm_ib_client);
	if (!ret)
		return 0;

	misc_deregister(&ucm_misc);
undo_sysctl:
	unregister_net_sysctl_table(ucm_sysctl_header);
	return ret;
}

static int __init ucm_init(void)
{
	int ret;

	ucm_wq = alloc_workqueue("rdma_ucm", WQ_UNBOUND, 0);
	if (!ucm_wq)
		return -ENOMEM;
	ret = ucm_ids_init();
	if (ret)
		goto undo_wq;
	ret = ucm_events_init();
	if (ret)
		goto undo_ids;
	ret = ucm_register_interfaces();
	if (!ret)
		return 0;

	ucm_events_exit();
undo_ids:
	ucm_ids_exit();
undo_wq:
	destroy_workqueue(ucm_wq);
	return ret;
}

static void __exit ucm_exit(void)
{
	ib_unregister_client(&ucm_ib_client);
	misc_deregister(&ucm_misc);
	unregister_net_sysctl_table(ucm_sysctl_header);
	destroy_workqueue(ucm_wq);
	ucm_events_exit();
	ucm_ids_exit();
}

module_init(ucm_init);
module_exit(ucm_exit);

MODULE_ALIAS_RDMA_CLIENT("rdma_cm");
MODULE_DESCRIPTION("RDMA connection manager for userspace");
MODULE_VERSION(CM_MODULE_VERSION);
MODULE_LICENSE("GPL");
