// SPDX-License-Identifier: GPL-2.0
/*
 * The administrator's settings for each network namespace (RoCE policy and proxy rules), and
 * the choice between RoCE v1 and v2 that follows from them.
 *
 * The RoCE version is a property of the source GID entry alone, since a userspace QP sees only
 * that entry's index. So choosing the version means choosing the entry. That happens once,
 * after routing and before the first message.
 */
#include <net/ipv6.h>
#include <rdma/gid_table.h>
#include <rdma/ib_cache.h>

#include "../namespace.h"
#include "roce_policy.h"

#define V1 IB_GID_TYPE_ROCE
#define V2 IB_GID_TYPE_ROCE_UDP_ENCAP

/* Held from rcm_draft_begin() to rcm_draft_end(). Guards the policy of every namespace. */
static DEFINE_MUTEX(draft_lock);

const struct rcm_policy *rcm_policy_rcu(const struct net *net)
{
	static const struct rcm_policy nothing_set;

	return rcu_dereference_check(rcm_namespace(net)->policy, lockdep_is_held(&draft_lock)) ?:
	       &nothing_set;
}

static struct rcm_port_policy *rcm_policy_find_port(const struct rcm_policy *policy,
						    u32 device_index, u32 port_num)
{
	u32 i;

	for (i = 0; i < policy->port_count; i++)
		if (policy->ports[i].device_index == device_index &&
		    policy->ports[i].port_num == port_num)
			return &policy->ports[i];
	return NULL;
}

enum rdma_roce_policy rcm_policy_of_port(const struct rcm_policy *policy,
					 const struct ib_device *ibdev, u32 port_num)
{
	const struct rcm_port_policy *port = rcm_policy_find_port(policy, ibdev->index, port_num);

	return port ? port->policy : RDMA_ROCE_POLICY_DEFAULT;
}

/* The rule with the longest prefix that holds @dst, or NULL. */
static const struct rcm_rule *rcm_policy_match(const struct rcm_policy *policy,
					       enum rcm_rule_kind kind,
					       const union rcm_address *dst)
{
	const struct rcm_rule *rule;
	struct in6_addr address = {};

	if (dst->any.sa_family == AF_INET)
		address.s6_addr32[0] = dst->v4.sin_addr.s_addr;
	else
		address = dst->v6.sin6_addr;
	for (rule = policy->rules; rule < policy->rules + policy->rule_count; rule++)
		if (rule->kind == kind && rule->prefix.family == dst->any.sa_family &&
		    ipv6_prefix_equal(&rule->prefix.address, &address, rule->prefix.len))
			return rule;
	return NULL;
}

/* Does a rule send the CM messages for @dst to a proxy? If so, @via takes its address. */
bool rcm_policy_find_proxy(const struct net *net, const union rcm_address *dst,
			   struct rcm_prefix *via)
{
	const struct rcm_rule *rule;

	/* A rule for a short prefix must not send a loopback request to another host. */
	if (rcm_address_is_wildcard(dst))
		return false;
	rcu_read_lock();
	rule = rcm_policy_match(rcm_policy_rcu(net), RCM_RULE_PROXY, dst);
	if (rule)
		*via = rule->via;
	rcu_read_unlock();
	return rule;
}

/* Settings for devices that have gone are dropped. */
static void rcm_draft_copy_ports(struct rcm_policy *draft, const struct rcm_policy *old)
{
	struct rcm_device *dev = NULL;
	u32 i;

	while ((dev = rcm_device_next(dev)))
		for (i = 0; i < old->port_count; i++)
			if (old->ports[i].device_index == dev->ibdev->index)
				draft->ports[draft->port_count++] = old->ports[i];
}

/* Begin a change: returns a copy with room for that many additions, or NULL without memory. */
struct rcm_policy *rcm_draft_begin(struct net *net, u32 more_ports, u32 more_rules)
{
	const struct rcm_policy *old;
	struct rcm_policy *draft;
	size_t ports, rules;

	mutex_lock(&draft_lock);
	old = rcm_policy_rcu(net);
	ports = more_ports + old->port_count;
	rules = more_rules + old->rule_count;
	draft = kvzalloc(struct_size(draft, rules, rules) + ports * sizeof(*draft->ports),
			 GFP_KERNEL_ACCOUNT);
	if (!draft) {
		mutex_unlock(&draft_lock);
		return NULL;
	}
	draft->generation = old->generation + 1;
	draft->ports = (void *)(draft->rules + rules);
	rcm_draft_copy_ports(draft, old);
	draft->rule_count = old->rule_count;
	memcpy(draft->rules, old->rules, flex_array_size(old, rules, old->rule_count));
	return draft;
}

/* Publish the draft if @status is 0, else drop it. Returns @status. */
int rcm_draft_end(struct net *net, struct rcm_policy *draft, int status)
{
	if (!status)
		draft = rcu_replace_pointer(rcm_namespace(net)->policy, draft,
					    lockdep_is_held(&draft_lock));
	mutex_unlock(&draft_lock);
	if (draft)
		kvfree_rcu(draft, rcu);
	return status;
}

/* Remove all rules of @kind. The per-port policies are cleared with the RoCE rules. */
void rcm_draft_clear(struct rcm_policy *draft, enum rcm_rule_kind kind)
{
	u32 i, kept = 0;

	for (i = 0; i < draft->rule_count; i++)
		if (draft->rules[i].kind != kind)
			draft->rules[kept++] = draft->rules[i];
	draft->rule_count = kept;
	if (kind == RCM_RULE_ROCE)
		draft->port_count = 0;
}

int rcm_draft_set_port(struct rcm_policy *draft, const struct rcm_port_policy *port, bool replace)
{
	struct rcm_port_policy *place =
		rcm_policy_find_port(draft, port->device_index, port->port_num);

	if (place && !replace)
		return -EEXIST;
	*(place ?: &draft->ports[draft->port_count++]) = *port;
	return 0;
}

static int rcm_rule_compare(const struct rcm_rule *a, const struct rcm_rule *b)
{
	return (int)a->kind - (int)b->kind ?: a->prefix.family - b->prefix.family ?:
	       b->prefix.len - a->prefix.len ?:
	       ipv6_addr_cmp(&a->prefix.address, &b->prefix.address);
}

static u32 rcm_draft_count_rules(const struct rcm_policy *draft, enum rcm_rule_kind kind)
{
	u32 i, count = 0;

	for (i = 0; i < draft->rule_count; i++)
		count += draft->rules[i].kind == kind;
	return count;
}

/* Sets *@place to where a rule of that kind and prefix is or belongs. Returns true if it exists. */
static bool rcm_draft_locate_rule(const struct rcm_policy *draft, const struct rcm_rule *rule,
				  u32 *place)
{
	int order = -1;

	for (*place = 0; *place < draft->rule_count; ++*place) {
		order = rcm_rule_compare(&draft->rules[*place], rule);
		if (order >= 0)
			break;
	}
	return !order;
}

int rcm_draft_add_rule(struct rcm_policy *draft, const struct rcm_rule *rule, bool replace)
{
	u32 i;

	if (!rcm_draft_locate_rule(draft, rule, &i)) {
		if (rcm_draft_count_rules(draft, rule->kind) == RDMA_CM_MAX_RULES)
			return -ENOSPC;
		memmove(&draft->rules[i + 1], &draft->rules[i],
			flex_array_size(draft, rules, draft->rule_count - i));
		draft->rule_count++;
	} else if (!replace) {
		return -EEXIST;
	}
	draft->rules[i] = *rule;
	return 0;
}

int rcm_draft_delete_rule(struct rcm_policy *draft, const struct rcm_rule *rule)
{
	u32 i;

	if (!rcm_draft_locate_rule(draft, rule, &i))
		return -ENOENT;
	draft->rule_count--;
	memmove(&draft->rules[i], &draft->rules[i + 1],
		flex_array_size(draft, rules, draft->rule_count - i));
	return 0;
}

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

/*
 * On a RoCE port, give @source the GID entry that the policy wants. It keeps its port on an
 * error.
 */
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
