// SPDX-License-Identifier: GPL-2.0
/*
 * "rdmacm route": the route, port and GID entry that a connection would use. It takes the steps
 * of rdma_resolve_addr() through the same resolver, but sends nothing and creates no id.
 */
#include <net/l3mdev.h>

#include "../route/resolver.h"
#include "../transport/transport.h"
#include "netlink.h"

/**
 * struct rcm_nl_route - one request, on its handler's stack
 * @resolver: the request, and the result
 * @proxy: where a rule sends the CM messages; of no family if there is no such rule
 * @routed: the IP route was found
 * @vrf: the ifindex of the route's VRF or, until there is a route, of the one asked for
 * @ns: how long the route, the port and the GID took; for a running step, when it began
 * @steps: how many of those have begun
 */
struct rcm_nl_route {
	struct rcm_resolver resolver;
	struct rcm_prefix proxy;
	bool routed;
	int vrf;
	u64 ns[3];
	u32 steps;
};

static int rcm_nl_put_ip(struct sk_buff *skb, int type, const union rcm_address *address)
{
	if (address->any.sa_family == AF_INET)
		return nla_put_in_addr(skb, type, address->v4.sin_addr.s_addr);
	return nla_put_in6_addr(skb, type, &address->v6.sin6_addr);
}

static int rcm_nl_route_parse(struct genl_info *info, struct rcm_resolver *resolver)
{
	struct nlattr *src = info->attrs[RDMA_CM_A_SOURCE];
	struct nlattr *dst = info->attrs[RDMA_CM_A_DESTINATION];
	union rcm_address destination;
	sa_family_t family;

	if (GENL_REQ_ATTR_CHECK(info, RDMA_CM_A_DESTINATION))
		return -EINVAL;
	family = rcm_nl_family_of(dst, info->extack);
	if (!family)
		return -EINVAL;
	if (src && nla_len(src) != nla_len(dst)) {
		NL_SET_ERR_MSG_ATTR(info->extack, src, "not of the destination's family");
		return -EINVAL;
	}
	rcm_address_from_ip(&destination, family, nla_data(dst), 0);
	rcm_resolver_init(resolver, genl_info_net(info), NULL, &destination);
	if (src)
		rcm_address_from_ip(&resolver->src, family, nla_data(src), 0);
	if (info->attrs[RDMA_CM_A_IFINDEX])
		resolver->dev_addr.bound_dev_if = nla_get_u32(info->attrs[RDMA_CM_A_IFINDEX]);
	if (family == AF_INET6)
		resolver->src.v6.sin6_scope_id = resolver->dev_addr.bound_dev_if;
	if (info->attrs[RDMA_CM_A_POLICY])
		resolver->roce.policy = nla_get_u32(info->attrs[RDMA_CM_A_POLICY]);
	return 0;
}

static void rcm_nl_route_end_step(struct rcm_nl_route *route)
{
	route->ns[route->steps - 1] = ktime_get_ns() - route->ns[route->steps - 1];
}

static void rcm_nl_route_begin_step(struct rcm_nl_route *route)
{
	if (route->steps)
		rcm_nl_route_end_step(route);
	route->ns[route->steps++] = ktime_get_ns();
}

/* Unlike a bind, a query need not name the interface of a link-local source. */
static int rcm_nl_route_find_source(struct rcm_resolver *resolver)
{
	if (resolver->dev_addr.bound_dev_if)
		return rcm_find_local_netdev(&resolver->src, &resolver->dev_addr,
					     &resolver->reason);
	resolver->reason = CM_REASON_ADDRESS_NOT_LOCAL;
	return rdma_translate_ip(&resolver->src.any, &resolver->dev_addr);
}

static int rcm_nl_vrf_of(const struct rdma_dev_addr *dev_addr)
{
	return l3mdev_master_ifindex_by_index(dev_addr->net, dev_addr->bound_dev_if);
}

/*
 * An id enters a VRF by binding to the route's source address. A bind knows no VRFs, so if
 * several have that address, it may end up in another.
 */
static bool rcm_nl_source_leads_to_vrf(const struct rcm_nl_route *route)
{
	const struct rcm_resolver *resolver = &route->resolver;
	struct rdma_dev_addr bound = { .net = resolver->dev_addr.net };

	return rcm_address_is_link_local(&resolver->src) ||
	       (!rdma_translate_ip(&resolver->src.any, &bound) &&
		rcm_nl_vrf_of(&bound) == route->vrf);
}

static int rcm_nl_route_resolve(struct rcm_nl_route *route)
{
	struct rcm_resolver *resolver = &route->resolver;
	struct rcm_source *source = &resolver->source;
	int ret = 0;

	rcm_nl_route_begin_step(route);
	rcm_policy_find_proxy(resolver->dev_addr.net, &resolver->dst, &route->proxy);
	if (!resolver->dev_addr.bound_dev_if && rcm_address_is_link_local(&resolver->dst)) {
		resolver->reason = CM_REASON_NO_SCOPE;
		return -EINVAL;
	}
	if (!rcm_address_is_wildcard(&resolver->src))
		ret = rcm_nl_route_find_source(resolver);
	ret = ret ?: rcm_resolver_route(resolver, false);
	route->vrf = rcm_nl_vrf_of(&resolver->dev_addr);
	if (ret)
		return ret;
	route->routed = true;
	if (route->vrf && !rcm_nl_source_leads_to_vrf(route)) {
		resolver->reason = CM_REASON_SOURCE_OUTSIDE_VRF;
		return -EADDRNOTAVAIL;
	}

	rcm_nl_route_begin_step(route);
	ret = rcm_resolver_find_port(resolver);
	if (ret)
		return ret;
	if (route->proxy.family &&
	    !rcm_transport_for(source->dev->ibdev, source->port_num, IB_QPT_RC)->has_cm_path) {
		resolver->reason = CM_REASON_NOT_ON_IWARP;
		return -EOPNOTSUPP;
	}

	rcm_nl_route_begin_step(route);
	ret = rcm_resolver_choose_gid(resolver);
	if (ret || !ib_cm_query_qp1_in_error(source->dev->ibdev, source->port_num))
		return ret;
	resolver->reason = CM_REASON_QP1_IN_ERROR;
	return -EIO;
}

static int rcm_nl_put_step_times(struct sk_buff *skb, const struct rcm_nl_route *route)
{
	u32 i;

	for (i = 0; i < route->steps; i++)
		if (rcm_nl_put_u64(skb, RDMA_CM_A_ROUTE_TIME + i, route->ns[i]))
			return -EMSGSIZE;
	return 0;
}

static int rcm_nl_put_ip_route(struct sk_buff *skb, const struct rcm_resolver *resolver)
{
	/* On InfiniBand a loopback connection has no interface. */
	int ifindex = resolver->dev_addr.bound_dev_if;

	return rcm_nl_put_ip(skb, RDMA_CM_A_SOURCE, &resolver->src) ||
	       (ifindex && nla_put_u32(skb, RDMA_CM_A_IFINDEX, ifindex)) ||
	       (rcm_by_gateway(&resolver->dev_addr) && nla_put_flag(skb, RDMA_CM_A_BY_GATEWAY));
}

static int rcm_nl_put_source(struct sk_buff *skb, const struct rcm_resolver *resolver, int status)
{
	const struct rcm_roce_decision *roce = &resolver->roce;
	const struct rcm_source *source = &resolver->source;
	bool chosen = source->gid && (!status || resolver->reason == CM_REASON_GID_SLOT_TOO_HIGH);

	if (rcm_nl_put_port(skb, source->dev->ibdev, source->port_num) ||
	    (chosen && rcm_nl_put_gid(skb, source->gid)))
		return -EMSGSIZE;
	if (!rdma_protocol_roce(source->dev->ibdev, source->port_num))
		return 0;
	return nla_put_u32(skb, RDMA_CM_A_POLICY, roce->policy) ||
	       nla_put_u32(skb, RDMA_CM_A_DECIDER, roce->decider) ||
	       (roce->decider == RDMA_CM_DECIDER_RULE && rcm_nl_put_prefix(skb, &roce->prefix));
}

static int rcm_nl_put_route(struct sk_buff *skb, const struct rcm_nl_route *route, int status)
{
	const struct rcm_resolver *resolver = &route->resolver;
	const char *reason = cm_reason_name(resolver->reason);

	return rcm_nl_put_ip(skb, RDMA_CM_A_DESTINATION, &resolver->dst) ||
	       (route->proxy.family && rcm_nl_put_address(skb, RDMA_CM_A_VIA, &route->proxy)) ||
	       (route->routed && rcm_nl_put_ip_route(skb, resolver)) ||
	       (route->vrf && nla_put_u32(skb, RDMA_CM_A_VRF, route->vrf)) ||
	       rcm_nl_put_step_times(skb, route) ||
	       (resolver->source.dev && rcm_nl_put_source(skb, resolver, status)) ||
	       (status && (nla_put_string(skb, RDMA_CM_A_REASON, reason) ||
			   nla_put_u32(skb, RDMA_CM_A_ERROR, -status)));
}

int rdma_cm_nl_route_get_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct rcm_nl_route route = {};
	struct sk_buff *reply;
	void *header;
	int ret;

	ret = rcm_nl_route_parse(info, &route.resolver);
	if (ret)
		return ret;
	reply = genlmsg_new(GENLMSG_DEFAULT_SIZE, GFP_KERNEL);
	if (!reply)
		return -ENOMEM;
	header = genlmsg_put_reply(reply, info, &rcm_nl_family, 0, RDMA_CM_CMD_ROUTE_GET);
	ret = rcm_nl_route_resolve(&route);
	rcm_nl_route_end_step(&route);
	ret = rcm_nl_end_record(reply, header, !header || rcm_nl_put_route(reply, &route, ret));
	rcm_source_put(&route.resolver.source);
	if (!ret)
		return genlmsg_reply(reply, info);
	nlmsg_free(reply);
	return ret;
}
