/* SPDX-License-Identifier: GPL-2.0 */
/* SDP's state in each network namespace, and the functions of namespace.c. */
#ifndef SDP_NAMESPACE_H
#define SDP_NAMESPACE_H

#include <compat/kernel.h>
#include <linux/xarray.h>

#include "hybrid/hybrid.h"

enum sdp_counter {
	SDP_ACTIVE_OPENS,
	SDP_PASSIVE_OPENS,
	SDP_ATTEMPT_FAILS,
	SDP_LISTEN_DROPS,
	SDP_RESETS,
	SDP_PROTOCOL_ERRORS,
	SDP_SENT_COPIED,
	SDP_SENT_BY_READ,
	SDP_RECEIVED_COPIED,
	SDP_RECEIVED_BY_READ,
	SDP_FALLBACKS,
	SDP_COUNTERS
};

struct sdp_counters {
	u64 values[SDP_COUNTERS];
};

/*
 * Every socket holds its namespace. @sockets holds no references and is guarded by its own lock.
 * The sysctl values are read without a lock.
 */
struct sdp_namespace {
	struct xarray sockets;
	struct sdp_hybrid_namespace hybrid;
	struct sdp_counters __percpu *counters;
	int enabled;
	int follow_suspcomm;
	int dormant_ms;
	unsigned int zcopy_threshold;
	struct ctl_table sysctls[CM_SYSCTL_ENTRIES(4)];
	struct ctl_table_header *sysctl_header;
};

struct sdp_namespace *sdp_namespace(const struct net *net);
struct sdp_sock *sdp_namespace_next(struct net *net, unsigned long *index);
void sdp_count(struct sdp_sock *ssk, enum sdp_counter counter, u32 amount);
int sdp_namespaces_init(void);
void sdp_namespaces_exit(void);

#endif /* SDP_NAMESPACE_H */
