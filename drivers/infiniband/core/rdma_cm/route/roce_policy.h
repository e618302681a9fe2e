/* SPDX-License-Identifier: GPL-2.0 */
/* The RoCE policy and the proxy rules of a network namespace. */
#ifndef RDMA_CM_ROCE_POLICY_H
#define RDMA_CM_ROCE_POLICY_H

#include <rdma/rdma_cm_netlink.h>

#include "route.h"

/* An IPv4 address is in the first word. No bit is set beyond @len. */
struct rcm_prefix {
	struct in6_addr address;
	sa_family_t family;
	u8 len;
};

enum rcm_rule_kind {
	RCM_RULE_ROCE,
	RCM_RULE_PROXY,
};

struct rcm_rule {
	enum rcm_rule_kind kind;
	struct rcm_prefix prefix;
	union {
		enum rdma_roce_policy policy;
		struct rcm_prefix via;	/* a whole address */
	};
};

/* ib_core does not reuse a device index soon, so a setting does not pass to a later device. */
struct rcm_port_policy {
	u32 device_index;
	u32 port_num;
	enum rdma_roce_policy policy;
};

/*
 * All that the administrator of one namespace has set. A change is made to a
 * draft, which then takes the place of the whole. Once published it is constant,
 * and read under RCU. @rules is ordered by kind and family, longer prefixes first.
 */
struct rcm_policy {
	struct rcu_head rcu;
	u32 generation;
	u32 port_count;
	u32 rule_count;
	struct rcm_port_policy *ports;
	struct rcm_rule rules[];
};

/* Reading and changing the settings */
const struct rcm_policy *rcm_policy_rcu(const struct net *net);
enum rdma_roce_policy rcm_policy_of_port(const struct rcm_policy *policy,
					 const struct ib_device *ibdev, u32 port_num);
bool rcm_policy_find_proxy(const struct net *net, const union rcm_address *dst,
			   struct rcm_prefix *via);

struct rcm_policy *rcm_draft_begin(struct net *net, u32 more_ports, u32 more_rules);
int rcm_draft_end(struct net *net, struct rcm_policy *draft, int status);
void rcm_draft_clear(struct rcm_policy *draft, enum rcm_rule_kind kind);
int rcm_draft_set_port(struct rcm_policy *draft, const struct rcm_port_policy *port, bool replace);
int rcm_draft_add_rule(struct rcm_policy *draft, const struct rcm_rule *rule, bool replace);
int rcm_draft_delete_rule(struct rcm_policy *draft, const struct rcm_rule *rule);

/**
 * struct rcm_roce_decision - the choice of one connection's RoCE version
 * @src: in: the local address
 * @dst: in: the peer or the group
 * @dev_addr: in: the interface, and whether the route has a gateway
 * @policy: in: the id's own policy, if any; out: the policy that applied
 * @decider: out: whether that was the id's, a rule's or the port's
 * @prefix: out: the rule's prefix, if a rule applied
 * @reason: out: why the policy cannot be met
 *
 * It belongs to the caller, and needs no lock.
 */
struct rcm_roce_decision {
	const union rcm_address *src;
	const union rcm_address *dst;
	const struct rdma_dev_addr *dev_addr;
	enum rdma_roce_policy policy;
	enum rdma_cm_decider decider;
	struct rcm_prefix prefix;
	enum cm_reason reason;
};

/* Choosing the RoCE version */
bool rcm_port_has_type(struct ib_device *ibdev, u32 port_num, enum ib_gid_type type);
int rcm_roce_decide(struct rcm_source *source, struct rcm_roce_decision *decision);

static inline bool rcm_by_gateway(const struct rdma_dev_addr *dev_addr)
{
	return dev_addr->network == RDMA_NETWORK_IPV4 || dev_addr->network == RDMA_NETWORK_IPV6;
}

#endif /* RDMA_CM_ROCE_POLICY_H */
