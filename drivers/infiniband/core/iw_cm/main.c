// SPDX-License-Identifier: GPL-2.0
#include <cm_common/module.h>
#include <compat/kernel.h>
#include <rdma/rdma_netlink.h>

#include "id.h"
#include "portmap/portmap.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

struct workqueue_struct *iwcm_wq;
int iwcm_default_backlog = 256;

static struct ctl_table_header *sysctl_header;

static struct ctl_table sysctls[CM_SYSCTL_ENTRIES(1)] = {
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
	int ret = iwcm_ids_init();

	if (ret)
		return ret;
	/* Storage consumers wait for a CLOSE while they free memory. */
	iwcm_wq = alloc_workqueue("iw_cm_wq", WQ_MEM_RECLAIM | CM_WQ_PERCPU, 0);
	if (!iwcm_wq)
		goto undo_ids;
	if (iwcm_questions_init())
		goto undo_wq;
	if (iwcm_queries_init())
		goto undo_questions;
	sysctl_header = register_net_sysctl(&init_net, "net/iw_cm", sysctls);
	if (!sysctl_header && IS_ENABLED(CONFIG_SYSCTL))
		goto undo_queries;
	iwcm_same_host_init();
	iwcm_mapper_init();
	return 0;

undo_queries:
	iwcm_queries_exit();
undo_questions:
	iwcm_questions_exit();
undo_wq:
	destroy_workqueue(iwcm_wq);
undo_ids:
	iwcm_ids_exit();
	return -ENOMEM;
}

static void __exit iwcm_exit(void)
{
	unregister_net_sysctl_table(sysctl_header);
	iwcm_ids_exit();
	destroy_workqueue(iwcm_wq);
	iwcm_mapper_exit();
	iwcm_queries_exit();
	iwcm_questions_exit();
}

module_init(iwcm_init);
module_exit(iwcm_exit);

MODULE_ALIAS_RDMA_NETLINK(RDMA_NL_IWCM, 2);
MODULE_DESCRIPTION("iWARP connection manager");
MODULE_VERSION(CM_MODULE_VERSION);
MODULE_LICENSE("GPL");
