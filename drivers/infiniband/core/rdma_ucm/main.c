// SPDX-License-Identifier: GPL-2.0
#include <cm_common/module.h>
#include <cm_common/rdma_cm_exports.h>
#include <compat/ib_core.h>
#include <compat/kernel.h>
#include <linux/miscdevice.h>
#include <rdma/rdma_netlink.h>

#include "ucm.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

struct workqueue_struct *ucm_wq;
int ucm_max_backlog = 1024;

static struct ctl_table_header *sysctl_header;

#define LIMIT(name) {				\
	.procname = #name,			\
	.data = &ucm_##name,			\
	.maxlen = sizeof(int),			\
	.mode = 0644,				\
	.proc_handler = proc_dointvec_minmax,	\
	.extra1 = SYSCTL_ZERO,			\
	.extra2 = SYSCTL_INT_MAX,		\
}

static struct ctl_table sysctls[CM_SYSCTL_ENTRIES(3)] = {
	LIMIT(max_backlog),
	LIMIT(max_user_ids),
	LIMIT(max_user_events),
};

static ssize_t abi_version_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%d\n", RDMA_USER_CM_ABI_VERSION);
}
static DEVICE_ATTR_RO(abi_version);

static struct attribute *misc_attrs[] = { &dev_attr_abi_version.attr, NULL };
ATTRIBUTE_GROUPS(misc);

static struct miscdevice misc = {
	.name = "rdma_cm",
	.nodename = "infiniband/rdma_cm",
	.minor = MISC_DYNAMIC_MINOR,
	.mode = 0666,
	.fops = &ucm_fops,
	.groups = misc_groups,
};

static int describe_chardev(struct ib_client_nl_info *info)
{
	info->cdev = misc.this_device;
	info->abi = RDMA_USER_CM_ABI_VERSION;
	return 0;
}

static int add_device(struct ib_device *device)
{
	rdma_admit_user_ids(device);
	return 0;
}

/*
 * We use symbols of both ib_uverbs and rdma_cm, so we are the newest of the
 * three clients and the first to be removed, in whatever order those loaded.
 */
static void remove_device(struct ib_device *device, void *data)
{
	rdma_evict_user_ids(device);
}

static struct ib_client client = {
	.name = "rdma_cm",
	.add = add_device,
	.remove = remove_device,
	.get_global_nl_info = describe_chardev,
};

static int __init make_reachable(void)
{
	int ret;

	sysctl_header = register_net_sysctl(&init_net, "net/rdma_ucm", sysctls);
	if (!sysctl_header && IS_ENABLED(CONFIG_SYSCTL))
		return -ENOMEM;
	ret = misc_register(&misc);
	if (ret)
		goto undo_sysctl;
	ret = ib_register_client(&client);
	if (!ret)
		return 0;

	misc_deregister(&misc);
undo_sysctl:
	unregister_net_sysctl_table(sysctl_header);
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
	ret = make_reachable();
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
	ib_unregister_client(&client);
	misc_deregister(&misc);
	unregister_net_sysctl_table(sysctl_header);
	destroy_workqueue(ucm_wq);
	ucm_events_exit();
	ucm_ids_exit();
}

module_init(ucm_init);
module_exit(ucm_exit);

MODULE_ALIAS_RDMA_CLIENT("rdma_cm");
MODULE_DESCRIPTION("RDMA connection manager for programs");
MODULE_VERSION(CM_MODULE_VERSION);
MODULE_LICENSE("GPL");
