// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the root cause of a failure. A link that is down shows as a missing route, a missing
 * neighbour or a silent peer, and each of those would send the administrator to the wrong
 * place. So would a QP 1 of our own that has stopped.
 */
#include <linux/inetdevice.h>
#include <rdma/ib_cache.h>

#include "../route/resolver.h"
#include "diag.h"

/* An answer that is older than this says little about the peer or the network now. */
#define MAX_SILENCE_MS	(10 * 60 * MSEC_PER_SEC)

static bool rcm_may_be_link_down(enum cm_reason reason)
{
	switch (reason) {
	case CM_REASON_NO_ROUTE:
	case CM_REASON_NO_RDMA_PORT:
	case CM_REASON_NO_SOURCE_GID:
	case CM_REASON_NO_NEIGHBOUR:
	case CM_REASON_SA_SILENT:
	case CM_REASON_SEND_FAILED:
	case CM_REASON_NO_ANSWER:
	case CM_REASON_CONNECT_TIMEOUT:
	case CM_REASON_CONNECT_ABANDONED:
		return true;
	default:
		return false;
	}
}

static bool rcm_netdev_is_down(struct net *net, int ifindex)
{
	struct net_device *ndev;
	bool down;

	rcu_read_lock();
	ndev = dev_get_by_index_rcu(net, ifindex);
	down = ndev && !(netif_running(ndev) && netif_carrier_ok(ndev));
	rcu_read_unlock();
	return down;
}

/* InfiniBand needs the port's MADs for every step; RoCE only for the connect itself. */
static bool rcm_caused_by_no_qp1(enum cm_reason reason, struct ib_device *ibdev, u32 port_num)
{
	if (!ib_cm_port_error(ibdev, port_num))
		return false;
	if (!rdma_protocol_ib(ibdev, port_num))
		return reason == CM_REASON_NO_RDMA_PORT;
	return rcm_may_be_link_down(reason) || reason == CM_REASON_SA_UNKNOWN ||
	       reason == CM_REASON_SA_QUERY_FAILED;
}

static bool rcm_link_is_down(struct net *net, int ifindex, struct ib_device *ibdev, u32 port_num)
{
	enum ib_port_state state;

	/* An IPoIB interface also loses its carrier with the subnet manager. */
	if (ibdev && port_num && rdma_protocol_ib(ibdev, port_num) &&
	    !ib_get_cached_port_state(ibdev, port_num, &state))
		return state != IB_PORT_ACTIVE;
	return rcm_netdev_is_down(net, ifindex);
}

static bool rcm_peer_was_silent(enum cm_reason reason)
{
	return reason == CM_REASON_NO_ANSWER || reason == CM_REASON_CONNECT_TIMEOUT ||
	       reason == CM_REASON_CONNECT_ABANDONED;
}

/* Returns the reason to record. @ibdev may be NULL, and @ifindex and @port_num may be 0. */
enum cm_reason rcm_root_cause(enum cm_reason reason, struct net *net, int ifindex,
			      struct ib_device *ibdev, u32 port_num)
{
	if (ibdev && rcm_caused_by_no_qp1(reason, ibdev, port_num))
		return CM_REASON_NO_QP1;
	if (!rcm_may_be_link_down(reason))
		return reason;
	if (rcm_link_is_down(net, ifindex, ibdev, port_num))
		return CM_REASON_LINK_DOWN;
	if (ibdev && (rcm_peer_was_silent(reason) || reason == CM_REASON_SA_SILENT) &&
	    ib_cm_qp1_in_error(ibdev, port_num))
		return CM_REASON_QP1_IN_ERROR;
	return reason;
}

/*
 * A peer that has answered other messages is neither unreachable nor without RDMA. ib_cm knows of
 * those only while it has an id for that peer, so look in the journals too.
 */
static void rcm_add_last_answer(struct rcm_id *id, const struct rcm_id_info *id_info,
				struct rcm_failure *failure)
{
	struct rcm_namespace *ns = rcm_namespace(rcm_net(id));
	ktime_t now = ktime_get(), answered;
	void *conn = rcm_conn(id);
	unsigned long tick;

	if (!conn || id_info->transport == RDMA_CM_TRANSPORT_IWARP)
		return;
	answered = max(rcm_journal_last_answer(&ns->journal, id_info),
		       rcm_journal_last_answer(&ns->ends, id_info));
	tick = ib_cm_get_last_answer(conn);
	/* Round back, so that an answer to the previous connect never counts for this one. */
	if (tick)
		answered = max_t(ktime_t, answered,
				 ktime_sub_ns(now, jiffies64_to_nsecs(jiffies - tick + 1)));
	if (!answered || ktime_ms_delta(now, answered) > MAX_SILENCE_MS)
		return;
	failure->silence_ms = max_t(s64, ktime_ms_delta(now, answered), 1);
	failure->answered_meanwhile = ktime_after(answered, id_info->since);
}

static bool rcm_may_be_wrong_vrf(const struct rcm_failure *failure)
{
	return failure->step >= RDMA_CM_STEP_ADDRESS && failure->step <= RDMA_CM_STEP_CONNECT &&
	       (failure->remote || rcm_may_be_link_down(failure->reason) ||
		failure->reason == CM_REASON_LINK_DOWN);
}

/* Add to @failure what narrows its causes down. */
void rcm_add_evidence(struct rcm_id *id, const struct rcm_id_info *id_info,
		      struct rcm_failure *failure)
{
	struct task_struct *task = rcm_owner_of(id).task;
	int vrf;

	if (rcm_peer_was_silent(failure->reason))
		rcm_add_last_answer(id, id_info, failure);
	vrf = task && rcm_may_be_wrong_vrf(failure) ? rcm_vrf_of_task(rcm_net(id), task) : 0;
	if (vrf && vrf != id_info->vrf)
		failure->unused_vrf = vrf;
}

/* An interface that is shut down loses its routes, but keeps its IPv4 addresses. */
static int rcm_find_down_netdev_for(struct net *net, const union rcm_address *dst)
{
	struct in_device *in_dev;
	struct net_device *ndev;
	struct in_ifaddr *ifa;
	int ifindex = 0;

	if (dst->any.sa_family != AF_INET)
		return 0;
	rcu_read_lock();
	for_each_netdev_rcu(net, ndev) {
		in_dev = __in_dev_get_rcu(ndev);
		if (!in_dev || netif_running(ndev))
			continue;
		in_dev_for_each_ifa_rcu(ifa, in_dev)
			if (inet_ifa_match(dst->v4.sin_addr.s_addr, ifa))
				ifindex = ndev->ifindex;
	}
	rcu_read_unlock();
	return ifindex;
}

/* No event is raised when a port reaches INIT, so ib_core's cached state may be out of date. */
static bool rcm_port_awaits_sm(const struct rcm_source *source)
{
	struct ib_port_attr attr;

	return source->dev && rdma_protocol_ib(source->dev->ibdev, source->port_num) &&
	       !ib_query_port(source->dev->ibdev, source->port_num, &attr) &&
	       (attr.state == IB_PORT_INIT || attr.state == IB_PORT_ARMED);
}

/*
 * Record the failure of an address resolution, and return @status. A failed lookup leaves
 * nothing in the id, so resolve once more to learn which interface and port it concerns.
 */
int rcm_fail_to_resolve(struct rcm_id *id, enum cm_reason reason, int status,
			const union rcm_address *dst)
{
	struct rcm_resolver resolver;
	struct rcm_source *source = &resolver.source;
	struct rcm_failure_ctx ctx = { RDMA_CM_STEP_ADDRESS, &resolver.src, dst, source };

	trace_cm_failure(id, reason, status);
	rcm_resolver_init_for_id(&resolver, id, dst);
	/* Name the port even if the id may not use that kind of device. */
	resolver.node_type = 0;
	if (!rcm_resolver_route(&resolver, false))
		rcm_resolver_find_port(&resolver);
	ctx.ifindex = resolver.dev_addr.bound_dev_if;
	if (!source->dev && !id->dev)
		ctx.ifindex = rcm_find_down_netdev_for(rcm_net(id), dst) ?: ctx.ifindex;
	if (reason == CM_REASON_NO_NEIGHBOUR && rcm_port_awaits_sm(source))
		reason = CM_REASON_SA_UNKNOWN;
	if (!id->dev && !rcm_address_is_link_local(dst) && !rcm_address_is_wildcard(dst))
		ctx.unused_vrf = rcm_vrf_that_reaches(rcm_net(id), dst);
	rcm_record_failure(id, reason, status, &ctx);
	rcm_source_put(source);
	return status;
}
