/* SPDX-License-Identifier: GPL-2.0 */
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

/* ib_core counts device indices up, so a setting does not pass to a later device. */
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

/* policy.c */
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
 * @src: asked: the local address
 * @dst: asked: the peer or group
 * @dev_addr: asked: the interface, and whether there is a gateway
 * @policy: asked: the id's own, if any; answered: the one that counts
 * @decider: answered: whose that is
 * @prefix: answered: of the rule, if one decided
 * @reason: answered: why it cannot work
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

/* roce.c */
bool rcm_port_has_type(struct ib_device *ibdev, u32 port_num, enum ib_gid_type type);
int rcm_roce_decide(struct rcm_source *source, struct rcm_roce_decision *decision);

static inline bool rcm_by_gateway(const struct rdma_dev_addr *dev_addr)
{
	return dev_addr->network == RDMA_NETWORK_IPV4 || dev_addr->network == RDMA_NETWORK_IPV6;
}

#endif /* RDMA_CM_ROCE_POLICY_H */
