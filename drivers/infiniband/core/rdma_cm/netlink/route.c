// SPDX-License-Identifier: GPL-2.0
/* Showing the route, port and GID entry that a connection would use. */
#include <cm_common/ib_cm_exports.h>

#include "netlink.h"

/* An address resolution that sends nothing and belongs to no id. */
struct trial {
	union rcm_address src;
	union rcm_address dst;
	struct rdma_dev_addr dev_addr;
	struct rcm_roce_decision decision;
	struct rcm_source source;
	struct rcm_prefix proxy;
	bool routed;
	/* How long the route, the device and the GID took, for as many steps as were begun. */
	u64 ns[3];
	u32 steps;
};

static void *ip_of(union rcm_address *address)
{
	return address->any.sa_family == AF_INET ? (void *)&address->v4.sin_addr :
						   (void *)&address->v6.sin6_addr;
}

static int ip_size(const union rcm_address *address)
{
	return address->any.sa_family == AF_INET ? sizeof(struct in_addr) : sizeof(struct in6_addr);
}

static int read_request(struct genl_info *info, struct trial *trial)
{
	struct nlattr *src = info->attrs[RDMA_CM_A_SOURCE];
	struct nlattr *dst = info->attrs[RDMA_CM_A_DESTINATION];

	if (GENL_REQ_ATTR_CHECK(info, RDMA_CM_A_DESTINATION))
		return -EINVAL;
	trial->dst.any.sa_family = rcm_nl_family_of(dst, info->extack);
	trial->src.any.sa_family = trial->dst.any.sa_family;
	if (!trial->dst.any.sa_family)
		return -EINVAL;
	if (src && nla_len(src) != nla_len(dst)) {
		NL_SET_ERR_MSG_ATTR(info->extack, src, "not of the destination's family");
		return -EINVAL;
	}
	memcpy(ip_of(&trial->dst), nla_data(dst), nla_len(dst));
	if (src)
		memcpy(ip_of(&trial->src), nla_data(src), nla_len(src));

	trial->dev_addr.net = genl_info_net(info);
	if (info->attrs[RDMA_CM_A_IFINDEX])
		trial->dev_addr.bound_dev_if = nla_get_u32(info->attrs[RDMA_CM_A_IFINDEX]);
	trial->decision = (struct rcm_roce_decision) { &trial->src, &trial->dst, &trial->dev_addr };
	if (info->attrs[RDMA_CM_A_POLICY])
		trial->decision.policy = nla_get_u32(info->attrs[RDMA_CM_A_POLICY]);
	return 0;
}

static void find_proxy(struct trial *trial)
{
	const struct rcm_rule *rule;

	rcu_read_lock();
	rule = rcm_policy_match(rcm_policy_rcu(trial->dev_addr.net), RCM_RULE_PROXY, &trial->dst);
	if (rule)
		trial->proxy = rule->via;
	rcu_read_unlock();
}

static void end_step(struct trial *trial)
{
	trial->ns[trial->steps - 1] = ktime_get_ns() - trial->ns[trial->steps - 1];
}

static void begin_step(struct trial *trial)
{
	if (trial->steps)
		end_step(trial);
	trial->ns[trial->steps++] = ktime_get_ns();
}

static int put_times(struct sk_buff *skb, const struct trial *trial)
{
	u32 i;

	for (i = 0; i < trial->steps; i++)
		if (rcm_nl_put_u64(skb, RDMA_CM_A_ROUTE_TIME + i, trial->ns[i]))
			return -EMSGSIZE;
	return 0;
}

/* The steps of rdma_resolve_addr(). */
static int try_route(struct trial *trial)
{
	struct rdma_dev_addr *dev_addr = &trial->dev_addr;
	enum cm_reason *reason = &trial->decision.reason;
	int ret;

	begin_step(trial);
	find_proxy(trial);
	*reason = CM_REASON_NO_SCOPE;
	if (!dev_addr->bound_dev_if && rcm_address_is_link_local(&trial->dst))
		return -EINVAL;
	*reason = CM_REASON_ADDRESS_NOT_LOCAL;
	ret = rcm_address_is_zero(&trial->src) ? 0 : rdma_translate_ip(&trial->src.any, dev_addr);
	if (ret)
		return ret;
	*reason = CM_REASON_NO_ROUTE;
	ret = rdma_route_ip(&trial->src.any, &trial->dst.any, dev_addr);
	if (ret)
		return ret;
	trial->routed = true;
	begin_step(trial);
	*reason = CM_REASON_NO_RDMA_PORT;
	ret = rcm_source_by_address(&trial->src, dev_addr, 0, &trial->source);
	if (ret)
		return ret;
	*reason = CM_REASON_NOT_ON_IWARP;
	if (trial->proxy.family &&
	    rdma_protocol_iwarp(trial->source.dev->ibdev, trial->source.port_num))
		return -EOPNOTSUPP;
	begin_step(trial);
	return rcm_roce_decide(&trial->source, &trial->decision);
}

static int put_route(struct sk_buff *skb, struct trial *trial)
{
	return nla_put(skb, RDMA_CM_A_SOURCE, ip_size(&trial->src), ip_of(&trial->src)) ||
	       nla_put_u32(skb, RDMA_CM_A_IFINDEX, trial->dev_addr.bound_dev_if) ||
	       (rcm_by_gateway(&trial->dev_addr) && nla_put_flag(skb, RDMA_CM_A_BY_GATEWAY));
}

static int put_source(struct sk_buff *skb, const struct trial *trial, int status)
{
	const struct rcm_roce_decision *decision = &trial->decision;
	const struct rcm_source *source = &trial->source;
	bool chosen = source->gid && (!status || decision->reason == CM_REASON_GID_SLOT_TOO_HIGH);

	if (rcm_nl_put_port(skb, source->dev->ibdev, source->port_num) ||
	    (chosen && rcm_nl_put_gid(skb, source->gid)))
		return -EMSGSIZE;
	if (!rdma_protocol_roce(source->dev->ibdev, source->port_num))
		return 0;
	return nla_put_u32(skb, RDMA_CM_A_POLICY, decision->policy) ||
	       nla_put_u32(skb, RDMA_CM_A_DECIDER, decision->decider) ||
	       (decision->decider == RDMA_CM_DECIDER_RULE &&
		rcm_nl_put_prefix(skb, &decision->prefix));
}

static int put_result(struct sk_buff *skb, struct trial *trial, int status)
{
	const char *reason = cm_reason_name(trial->decision.reason);

	return nla_put(skb, RDMA_CM_A_DESTINATION, ip_size(&trial->dst), ip_of(&trial->dst)) ||
	       (trial->proxy.family && rcm_nl_put_address(skb, RDMA_CM_A_VIA, &trial->proxy)) ||
	       (trial->routed && put_route(skb, trial)) || put_times(skb, trial) ||
	       (trial->source.dev && put_source(skb, trial, status)) ||
	       (status && (nla_put_string(skb, RDMA_CM_A_REASON, reason) ||
			   nla_put_u32(skb, RDMA_CM_A_ERROR, -status)));
}

int rdma_cm_nl_route_get_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct trial trial = {};
	struct sk_buff *reply;
	void *header;
	int ret;

	ret = read_request(info, &trial);
	if (ret)
		return ret;
	reply = genlmsg_new(GENLMSG_DEFAULT_SIZE, GFP_KERNEL);
	if (!reply)
		return -ENOMEM;
	header = genlmsg_put_reply(reply, info, &rcm_nl_family, 0, RDMA_CM_CMD_ROUTE_GET);
	ret = try_route(&trial);
	end_step(&trial);
	ret = rcm_nl_end_record(reply, header, !header || put_result(reply, &trial, ret));
	rcm_source_put(&trial.source);
	if (!ret)
		return genlmsg_reply(reply, info);
	nlmsg_free(reply);
	return ret;
}
