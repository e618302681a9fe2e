// SPDX-License-Identifier: GPL-2.0
/* The routes that TCP would use for a flow. Its socket's interface, mark and user have a say. */
#include <net/ip6_route.h>
#include <net/l3mdev.h>
#include <net/route.h>

#include "firewall.h"

static int rcm_handshake_bound_ifindex(const struct rcm_handshake *handshake)
{
	const struct rdma_tcp_flow *flow = handshake->flow;
	int bound = flow->sk ? READ_ONCE(flow->sk->sk_bound_dev_if) : 0;

	if (rcm_address_is_link_local(&handshake->peer))
		return handshake->peer.v6.sin6_scope_id ?: flow->ifindex ?: bound;
	return bound ?: l3mdev_master_ifindex_by_index(flow->net, flow->ifindex);
}

static struct dst_entry *rcm_handshake_route_ipv4(struct rcm_handshake *handshake, u32 mark)
{
	struct sockaddr_in *local = &handshake->local.v4, *peer = &handshake->peer.v4;
	const struct rdma_tcp_flow *flow = handshake->flow;
	struct rtable *route;
	struct flowi4 key;

	flowi4_init_output(&key, rcm_handshake_bound_ifindex(handshake), mark, 0, RT_SCOPE_UNIVERSE,
			   IPPROTO_TCP, 0, peer->sin_addr.s_addr, local->sin_addr.s_addr,
			   peer->sin_port, local->sin_port, sock_net_uid(flow->net, flow->sk));
	route = ip_route_output_flow(flow->net, &key, flow->sk);
	if (IS_ERR(route))
		return ERR_CAST(route);
	local->sin_addr.s_addr = key.saddr;
	handshake->peer_is_local = route->rt_flags & RTCF_LOCAL;
	return &route->dst;
}

static struct dst_entry *rcm_handshake_route_ipv6(struct rcm_handshake *handshake, u32 mark)
{
	struct sockaddr_in6 *local = &handshake->local.v6, *peer = &handshake->peer.v6;
	const struct rdma_tcp_flow *flow = handshake->flow;
	struct flowi6 key = {
		.flowi6_oif = rcm_handshake_bound_ifindex(handshake),
		.flowi6_mark = mark,
		.flowi6_proto = IPPROTO_TCP,
		.flowi6_uid = sock_net_uid(flow->net, flow->sk),
		.daddr = peer->sin6_addr,
		.saddr = local->sin6_addr,
		.fl6_dport = peer->sin6_port,
		.fl6_sport = local->sin6_port,
	};
	/* IPv6 reads its own options from the socket. */
	struct sock *sk = flow->sk && flow->sk->sk_family == AF_INET6 ? flow->sk : NULL;
	struct dst_entry *dst;

	if (!ipv6_mod_enabled())
		return ERR_PTR(-EAFNOSUPPORT);
	dst = ip6_dst_lookup_flow(flow->net, sk, &key, NULL);
	if (IS_ERR(dst))
		return dst;
	local->sin6_addr = key.saddr;
	if (rcm_address_is_link_local(&handshake->local))
		local->sin6_scope_id = key.flowi6_oif;
	handshake->peer_is_local = container_of(dst, struct rt6_info, dst)->rt6i_flags & RTF_LOCAL;
	return dst;
}

/* Looks up the route to the peer, in place of any earlier one, and fills in a wildcard source. */
int rcm_handshake_route(struct rcm_handshake *handshake)
{
	u32 mark = handshake->flow->sk ? READ_ONCE(handshake->flow->sk->sk_mark) : 0;
	struct dst_entry *dst = rcm_handshake_is_ipv6(handshake) ?
				rcm_handshake_route_ipv6(handshake, mark) :
				rcm_handshake_route_ipv4(handshake, mark);

	if (IS_ERR(dst))
		return PTR_ERR(dst);
	dst_release(handshake->dst);
	handshake->dst = dst;
	return 0;
}

static bool rcm_handshake_route_input_ipv6(struct sk_buff *skb, struct net_device *arrival)
{
	const struct ipv6hdr *ip = ipv6_hdr(skb);
	struct net_device *ndev = rt6_need_strict(&ip->daddr) ? arrival : skb->dev;
	struct flowi6 key = {
		.flowi6_iif = ndev->ifindex,
		.flowi6_mark = skb->mark,
		.flowi6_proto = IPPROTO_TCP,
		.daddr = ip->daddr,
		.saddr = ip->saddr,
	};
	struct dst_entry *dst =
		ip6_route_input_lookup(dev_net(ndev), ndev, &key, skb, RT6_LOOKUP_F_HAS_SADDR);

	skb_dst_set(skb, dst);
	return !dst->error && (container_of(dst, struct rt6_info, dst)->rt6i_flags & RTF_LOCAL);
}

/* Routes a segment from the peer, under RCU. Returns true if it is for this host. */
bool rcm_handshake_route_input(struct rcm_handshake *handshake, struct sk_buff *skb,
			       struct net_device *arrival)
{
	skb_dst_drop(skb);
	if (handshake->peer_is_local) {
		skb_dst_set(skb, dst_clone(handshake->dst));
		return true;
	}
	if (rcm_handshake_is_ipv6(handshake))
		return rcm_handshake_route_input_ipv6(skb, arrival);
	return !ip_route_input_noref(skb, ip_hdr(skb)->daddr, ip_hdr(skb)->saddr, 0, skb->dev) &&
	       skb_rtable(skb)->rt_type == RTN_LOCAL;
}

/**
 * rdma_tcp_flow_set_source - choose the source address that TCP would
 * @flow: an outbound flow. Its local address is replaced if it is the wildcard.
 *
 * Return: 0, or the errno of the route lookup.
 */
int rdma_tcp_flow_set_source(const struct rdma_tcp_flow *flow)
{
	struct rdma_tcp_flow copy = *flow;
	struct rcm_handshake handshake = { .flow = &copy };
	int ret;

	rcm_address_import(&handshake.local, flow->local);
	rcm_address_import(&handshake.peer, flow->peer);
	ret = rcm_handshake_route(&handshake);
	if (ret)
		return ret;
	memcpy(flow->local, &handshake.local, rdma_addr_size(&handshake.local.any));
	dst_release(handshake.dst);
	return 0;
}
EXPORT_SYMBOL_GPL(rdma_tcp_flow_set_source);

/* Would TCP carry the flow over the loopback interface? */
bool rdma_tcp_flow_is_local(struct rdma_tcp_flow *flow)
{
	struct rcm_handshake handshake = { .flow = flow };

	rcm_address_import(&handshake.local, flow->local);
	rcm_address_import(&handshake.peer, flow->peer);
	rcm_handshake_route(&handshake);
	dst_release(handshake.dst);
	return handshake.peer_is_local;
}
