/* SPDX-License-Identifier: GPL-2.0 */
/* Our state for each network namespace. */
#ifndef RDMA_CM_NAMESPACE_H
#define RDMA_CM_NAMESPACE_H

#include <linux/skbuff.h>
#include <linux/xarray.h>
#include <rdma/rdma_cm_netlink.h>

#include "id.h"

struct rcm_policy;

/**
 * struct rcm_namespace - all that we keep for a network namespace
 * @net: constant
 * @index: constant; the upper half of its ids' tags
 * @connect_timeout_ms: the default connect timeout, or 0; needs no lock
 * @keepalive_ms: the default keepalive period, or 0; needs no lock
 * @firewall: the rules for TCP decide about all connect requests; needs no lock
 * @policy: NULL until something is set; see route/roce_policy.c
 * @ids: by serial number. An id is removed before any part of it is torn down, so
 *	it is intact under the xarray's lock. Interrupts are off under that lock,
 *	which nests inside the locks of ib_cm and iw_cm.
 * @next_serial: under the same lock
 * @journal: the latest failures; has a lock of its own
 * @ends: the latest ends of established connections; has a lock of its own
 * @setups: set-up times by transport, for the active and the passive side; atomic
 * @monitored: 0, or a number that changes whenever a monitor starts
 * @monitor_queue: notifications that wait to be sent; has a lock of its own
 * @monitor_overrun: a notification was dropped
 * @monitor_work: sends the notifications
 */
struct rcm_namespace {
	struct net *net;
	u32 index;
	u32 connect_timeout_ms;
	u32 keepalive_ms;
	bool firewall;
	struct rcm_policy __rcu *policy;
	struct xarray ids;
	u32 next_serial;
	struct rcm_journal journal;
	struct rcm_journal ends;
	struct rcm_histogram setups[RDMA_CM_TRANSPORT_IWARP + 1][2];
	atomic_t monitored;
	struct sk_buff_head monitor_queue;
	atomic_t monitor_overrun;
	struct work_struct monitor_work;
};

int rcm_namespaces_init(void);
void rcm_namespaces_exit(void);
struct rcm_namespace *rcm_namespace(const struct net *net);
struct rcm_namespace *rcm_namespace_of_tag(u64 tag);
int rcm_namespace_enter(struct rcm_id *id);
void rcm_namespace_leave(struct rcm_id *id);
struct rcm_id *rcm_namespace_get_id(struct rcm_namespace *ns, unsigned long *serial,
				    unsigned long last);
u64 rcm_tag(struct rcm_id *id);

#endif /* RDMA_CM_NAMESPACE_H */
