// SPDX-License-Identifier: GPL-2.0
/*
 * ib_cm, the InfiniBand and RoCE connection manager: module load and unload.
 *
 * These words are used throughout the module:
 *
 * - consumer: the kernel code that owns an id, usually rdma_cm.
 * - child: the new id that is created for a received REQ or SIDR REQ.
 * - orphan: an id that its consumer has destroyed, and that lives on to finish the exchange
 *   with the peer.
 * - pending message: the REQ, REP, LAP, DREQ or SIDR REQ that an id has sent and awaits a
 *   response to.
 * - retransmission: a MAD that we send again. Duplicate: one that we receive again.
 * - early copy: an additional retransmission, sent long before the standard one is due, and
 *   marked so that only this implementation of the CM accepts it.
 * - bundle: a datagram with several MADs, which goes to a QP of our own at the peer.
 * - channel: what we keep for a busy peer to which we send bundles.
 *
 * A consumer's call enters at tx_req.c or calls.c. step.c applies the table in state.c,
 * retransmit.c and window.c decide when the message is sent, and tx.c posts it. A received
 * MAD enters at rx.c, goes through rx_req.c or rx_msg.c to step.c, and reaches the consumer
 * through event.c. timer.c describes all timers.
 */
#include <cm_common/module.h>
#include <compat/kernel.h>
#include <gid_table/module.h>

#include "ah_cache.h"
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

	/*
	 * This queue must not have WQ_MEM_RECLAIM, because consumers' handlers run on it
	 * and flush queues that lack the flag.
	 */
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
	ret = ibcm_ah_caches_init();
	if (ret)
		goto undo_peers;
	/* The GID table registers first, so that it gets a device before us and loses it after. */
	ret = gid_table_init();
	if (ret)
		goto undo_ah_caches;
	ibcm_lid_change_init();
	ret = ib_register_client(&ibcm_client);
	if (!ret)
		return 0;

	ibcm_lid_change_exit();
	gid_table_exit();
undo_ah_caches:
	ibcm_ah_caches_exit();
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
	ibcm_ah_caches_exit();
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
