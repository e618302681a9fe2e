// SPDX-License-Identifier: GPL-2.0
/*
 * RoCE v1 or v2. The version is a property of the source GID entry alone, since
 * a program's queue pair sees only that entry's slot. So to decide is to pick the
 * entry: once, after routing and before the first message.
 */
#include <rdma/gid_table.h>
#include <rdma/ib_cache.h>

#include "roce_policy.h"

#define V1 IB_GID_TYPE_ROCE
#define V2 IB_GID_TYPE_ROCE_UDP_ENCAP

bool rcm_port_has_type(struct ib_device *ibdev, u32 port_num, enum ib_gid_type type)
{
	return type == V1 ? rdma_protocol_roce_eth_encap(ibdev, port_num) :
			    rdma_protocol_roce_udp_encap(ibdev, port_num);
}

static void rcm_roce_find_policy(const struct rcm_source *source,
				 struct rcm_roce_decision *decision)
{
	const struct rcm_policy *policy;
	const struct rcm_rule *rule;

	decision->decider = RDMA_CM_DECIDER_ID;
	if (decision->policy != RDMA_ROCE_POLICY_NONE)
		return;
	rcu_read_lock();
	policy = rcm_policy_rcu(decision->dev_addr->net);
	rule = rcm_policy_match(policy, RCM_RULE_ROCE, decision->dst);
	if (rule) {
		decision->decider = RDMA_CM_DECIDER_RULE;
		decision->policy = rule->policy;
		decision->prefix = rule->prefix;
	} else {
		decision->decider = RDMA_CM_DECIDER_PORT;
		decision->policy = rcm_policy_of_port(policy, source->dev->ibdev, source->port_num);
	}
	rcu_read_unlock();
}

static enum ib_gid_type rcm_roce_gid_type(const struct rcm_source *source,
					  const struct rcm_roce_decision *decision)
{
	struct ib_device *ibdev = source->dev->ibdev;

	switch (decision->policy) {
	case RDMA_ROCE_POLICY_V1:
		return V1;
	case RDMA_ROCE_POLICY_V2:
		return V2;
	case RDMA_ROCE_POLICY_BY_ROUTE:
		if (rcm_by_gateway(decision->dev_addr))
			return rcm_port_has_type(ibdev, source->port_num, V2) ? V2 : V1;
		return rcm_port_has_type(ibdev, source->port_num, V1) ? V1 : V2;
	default:
		return READ_ONCE(source->dev->defaults[source->port_num].gid_type);
	}
}

static int rcm_roce_refuse(struct rcm_roce_decision *decision, enum cm_reason reason, int status)
{
	decision->reason = reason;
	return status;
}

/* Give @source the entry that policy wants, if it is a RoCE port. An error leaves it a port. */
int rcm_roce_decide(struct rcm_source *source, struct rcm_roce_decision *decision)
{
	enum ib_gid_type type;

	if (!rdma_protocol_roce(source->dev->ibdev, source->port_num))
		return 0;
	rcm_roce_find_policy(source, decision);
	type = rcm_roce_gid_type(source, decision);
	if (!rcm_port_has_type(source->dev->ibdev, source->port_num, type))
		return rcm_roce_refuse(decision, CM_REASON_ROCE_VERSION_MISSING, -EPROTONOSUPPORT);
	if (type == V1 && rcm_by_gateway(decision->dev_addr))
		return rcm_roce_refuse(decision, CM_REASON_ROCE_V1_NOT_ROUTABLE, -ENETUNREACH);
	if ((!source->gid || source->gid->gid_type != type) &&
	    rcm_source_find_entry(source, decision->src, decision->dev_addr, type))
		return rcm_roce_refuse(decision, CM_REASON_NO_SOURCE_GID, -ENODEV);
	if (!rdma_gid_is_addressable(source->gid))
		return rcm_roce_refuse(decision, CM_REASON_GID_SLOT_TOO_HIGH, -EOVERFLOW);
	return 0;
}
