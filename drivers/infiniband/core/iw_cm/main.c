// SPDX-License-Identifier: GPL-2.0
/*
 * The iWARP connection manager: module set-up and the sysctl.
 *
 * The files in this folder pass the consumer's calls to the driver and the driver's events to the
 * consumer. mpa/ adds socket handoff, and portmap/ is the client of the port mapper daemon.
 *
 * The core has no timers, because the driver times out its own connects. The features have two:
 *
 * - The MPA timer (iwcm_handoff.work, mpa/startup.c) limits each start-up state that waits for the
 *   peer. It restarts at every change of state and lasts for the handoff's timeout_ms, by default
 *   10 s. On expiry the start-up fails with -ETIMEDOUT.
 * - The port mapper's expiry timer (iwcm_pm_expiry_work, portmap/queue.c) runs every 100 ms while
 *   any request is in flight. It fails a request with -ETIMEDOUT 10 s after it was sent, or after
 *   2.5 s for a stream query through iwpmd to a host that has been silent for that long.
 *
 * The records in portmap/remote_info.c expire after 30 s but need no timer: each use of the table
 * drops the old ones.
 */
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
	/* WQ_MEM_RECLAIM, because storage consumers wait for a CLOSE during memory reclaim. */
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
