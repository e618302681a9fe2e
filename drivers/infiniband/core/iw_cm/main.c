// SPDX-License-Identifier: GPL-2.0
#include <cm_common/module.h>
#include <compat/kernel.h>
#include <rdma/rdma_netlink.h>

#include "core.h"
#include "portmap/hooks.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

struct workqueue_struct *iwcm_wq;
int iwcm_default_backlog = 256;

static struct ctl_table_header *iwcm_sysctl_header;

static struct ctl_table iwcm_sysctls[CM_SYSCTL_ENTRIES(1)] = {
	{
		.procname = "default_backlog",
		.data = &iwcm_default_backlog,
		.maxlen = sizeof(iwcm_default_backlog),
		.mode = 0644,
		.proc_handler = proc_dointvec_minmax,
		.extra1 = SYSCTL_ZERO,
		.extra2 = SYSCTL_INT_MAX,
	},
};

static int __init iwcm_init(void)
{
	int ret = iwcm_id_cache_init();

	if (ret)
		return ret;
	/* Storage consumers wait for a CLOSE while they free memory. */
	iwcm_wq = alloc_workqueue("iw_cm_wq", WQ_MEM_RECLAIM | CM_WQ_PERCPU, 0);
	if (!iwcm_wq)
		goto undo_ids;
	iwcm_sysctl_header = register_net_sysctl(&init_net, "net/iw_cm", iwcm_sysctls);
	if (!iwcm_sysctl_header && IS_ENABLED(CONFIG_SYSCTL))
		goto undo_wq;
	iwcm_same_host_init();
	if (iwcm_pm_init())
		goto undo_sysctl;
	return 0;

undo_sysctl:
	unregister_net_sysctl_table(iwcm_sysctl_header);
undo_wq:
	destroy_workqueue(iwcm_wq);
undo_ids:
	iwcm_id_cache_exit();
	return -ENOMEM;
}

static void __exit iwcm_exit(void)
{
	unregister_net_sysctl_table(iwcm_sysctl_header);
	iwcm_id_cache_exit();
	destroy_workqueue(iwcm_wq);
	iwcm_pm_exit();
}

module_init(iwcm_init);
module_exit(iwcm_exit);

MODULE_ALIAS_RDMA_NETLINK(RDMA_NL_IWCM, 2);
MODULE_DESCRIPTION("iWARP connection manager");
MODULE_VERSION(CM_MODULE_VERSION);
MODULE_LICENSE("GPL");
