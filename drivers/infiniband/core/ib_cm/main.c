// SPDX-License-Identifier: GPL-2.0
#include <cm_common/module.h>
#include <compat/kernel.h>
#include <gid_table/module.h>

#include "device.h"
#include "hash.h"
#include "id.h"
#include "lid_change.h"
#include "peer.h"
#include "stats.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

struct workqueue_struct *ibcm_wq;

static int __init ibcm_init(void)
{
	int ret;

	ibcm_counters_init();

	/* Not for reclaim: consumers' handlers flush queues that are not. */
	ibcm_wq = alloc_workqueue("ib_cm", CM_WQ_PERCPU, 0);
	if (!ibcm_wq)
		return -ENOMEM;
	ret = ibcm_ids_init();
	if (ret)
		goto undo_wq;
	ret = ibcm_hash_init();
	if (ret)
		goto undo_ids;
	ret = ibcm_peers_init();
	if (ret)
		goto undo_hash;
	/* Ahead of our own client, so that it has a device first and loses it last. */
	ret = gid_table_init();
	if (ret)
		goto undo_peers;
	ibcm_lid_change_init();
	ret = ib_register_client(&ibcm_client);
	if (!ret)
		return 0;

	ibcm_lid_change_exit();
	gid_table_exit();
undo_peers:
	ibcm_peers_exit();
undo_hash:
	ibcm_hash_exit();
undo_ids:
	ibcm_ids_exit();
undo_wq:
	destroy_workqueue(ibcm_wq);
	return ret;
}

static void __exit ibcm_exit(void)
{
	ib_unregister_client(&ibcm_client);
	ibcm_devices_wait_freed();
	ibcm_lid_change_exit();
	gid_table_exit();
	destroy_workqueue(ibcm_wq);
	ibcm_peers_exit();
	ibcm_hash_exit();
	ibcm_ids_exit();
}

module_init(ibcm_init);
module_exit(ibcm_exit);

MODULE_DESCRIPTION("InfiniBand and RoCE connection manager");
MODULE_VERSION(CM_MODULE_VERSION);
MODULE_LICENSE("GPL");
