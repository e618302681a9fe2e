// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading rdma_cm. */
#include <cm_common/iw_cm_exports.h>
#include <cm_common/module.h>
#include <compat/kernel.h>

#include "core.h"
#include "namespace.h"
#include "netlink/netlink.h"
#include "port.h"
#include "route/route.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

struct workqueue_struct *rcm_wq;

static int __init rcm_init(void)
{
	int ret;

	/* Storage consumers may have to reconnect during memory reclaim. */
	rcm_wq = alloc_workqueue("rdma_cm", WQ_MEM_RECLAIM | CM_WQ_PERCPU, 0);
	if (!rcm_wq)
		return -ENOMEM;
	ret = rcm_ids_init();
	if (ret)
		goto undo_wq;
	ret = rcm_ports_init();
	if (ret)
		goto undo_ids;
	ret = rcm_notifiers_init();
	if (ret)
		goto undo_ports;
	ret = rcm_namespaces_init();
	if (ret)
		goto undo_watch;
	ib_sa_register_client(&rcm_sa_client);
	ret = ib_register_client(&rcm_client);
	if (ret)
		goto undo_namespaces;
	ret = genl_register_family(&rcm_nl_family);
	if (ret)
		goto undo_client;
	iw_cm_watch_outcomes(rcm_nl_notify_mapping_outcome);
	ret = rcm_configfs_init();
	if (!ret) {
		rcm_observer_start();
		return 0;
	}

	iw_cm_watch_outcomes(NULL);
	genl_unregister_family(&rcm_nl_family);
undo_client:
	ib_unregister_client(&rcm_client);
undo_namespaces:
	ib_sa_unregister_client(&rcm_sa_client);
	rcm_namespaces_exit();
undo_watch:
	rcm_notifiers_exit();
undo_ports:
	rcm_ports_exit();
undo_ids:
	rcm_ids_exit();
undo_wq:
	destroy_workqueue(rcm_wq);
	return ret;
}

static void __exit rcm_exit(void)
{
	rcm_observer_stop();
	/* Notifications that are still queued for the monitors need the netlink family. */
	flush_workqueue(rcm_wq);
	rcm_configfs_exit();
	iw_cm_watch_outcomes(NULL);
	genl_unregister_family(&rcm_nl_family);
	ib_unregister_client(&rcm_client);
	ib_sa_unregister_client(&rcm_sa_client);
	rcm_notifiers_exit();
	rcm_ids_exit();
	rcm_namespaces_exit();
	rcm_ports_exit();
	destroy_workqueue(rcm_wq);
}

module_init(rcm_init);
module_exit(rcm_exit);

MODULE_DESCRIPTION("RDMA connection manager: addresses, ports and routes");
MODULE_VERSION(CM_MODULE_VERSION);
MODULE_LICENSE("GPL");
