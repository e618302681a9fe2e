// SPDX-License-Identifier: GPL-2.0
/*
 * Next-hop resolution from the routes and neighbours that the IP stack already has. Unlike
 * ib_core's rdma_resolve_ip(), nothing here waits.
 */
#include <cm_common/ib_cm_exports.h>
#include <compat/ipv6.h>
#include <net/addrconf.h>
#include <net/ip6_route.h>
#include <net/neighbour.h>
#include <net/route.h>

#include "next_hop.h"

/* The result of an IPv4 or IPv6 route lookup. It holds a reference to @dst. */
struct ibcm_ip_route {
	struct dst_entry *dst;
	const void *destination;
	struct in6_addr source;		/* IPv4 in its first word */
	int hop_limit;
	bool by_gateway;
};

static int ibcm_ip_route_lookup_v4(const struct sockaddr_in *src, const struct sockaddr_in *dst,
				   const struct rdma_dev_addr *addr, struct ibcm_ip_route *route)
{
	struct flowi4 flow = {
		.flowi4_oif = addr->bound_dev_if,
		.saddr = src->sin_addr.s_addr,
		.daddr = dst->sin_addr.s_addr,
	};
	struct rtable *found = ip_route_output_key(addr->net, &flow);

	if (IS_ERR(found))
		return PTR_ERR(found);
	route->dst = &found->dst;
	route->destination = &dst->sin_addr;
	route->source.s6_addr32[0] = flow.saddr;
	route->hop_limit = ip4_dst_hoplimit(&found->dst);
	route->by_gateway = found->rt_uses_gateway;
	return 0;
}

static int ibcm_ip_route_lookup_v6(const struct sockaddr_in6 *src, const struct sockaddr_in6 *dst,
				   const struct rdma_dev_addr *addr, struct ibcm_ip_route *route)
{
	struct flowi6 flow = {
		.flowi6_oif = addr->bound_dev_if,
		.saddr = src->sin6_addr,
		.daddr = dst->sin6_addr,
	};
	struct dst_entry *found;

	if (!IS_ENABLED(CONFIG_IPV6))
		return -EADDRNOTAVAIL;
	found = cm_ip6_dst_lookup_flow(addr->net, NULL, &flow, NULL);
	if (IS_ERR(found))
		return PTR_ERR(found);
	route->dst = found;
	route->destination = &dst->sin6_addr;
	route->source = ipv6_addr_any(&src->sin6_addr) ? flow.saddr : src->sin6_addr;
	route->hop_limit = ip6_dst_hoplimit(found);
	route->by_gateway = container_of(found, struct rt6_info, dst)->rt6i_flags & RTF_GATEWAY;
	return 0;
}

static int ibcm_ip_route_lookup(const struct sockaddr *src, const struct sockaddr *dst,
				const struct rdma_dev_addr *addr, struct ibcm_ip_route *route)
{
	if (dst->sa_family == AF_INET)
		return ibcm_ip_route_lookup_v4((const void *)src, (const void *)dst, addr, route);
	return ibcm_ip_route_lookup_v6((const void *)src, (const void *)dst, addr, route);
}

/*
 * Returns 0 if a packet through @ndev would leave at once, or the errno of the route
 * lookup. Returns -EWOULDBLOCK if the next hop is not resolved, and starts to resolve it.
 */
int ibcm_solicit_next_hop(struct net_device *ndev, const struct sockaddr *src,
			  const struct sockaddr *dst)
{
	struct rdma_dev_addr addr = { .net = dev_net(ndev), .bound_dev_if = ndev->ifindex };
	struct neighbour *neighbour;
	struct ibcm_ip_route route;
	int ret;

	ret = ibcm_ip_route_lookup(src, dst, &addr, &route);
	if (ret)
		return ret;
	neighbour = dst_neigh_lookup(route.dst, route.destination);
	dst_release(route.dst);
	if (!neighbour)
		return -EWOULDBLOCK;
	ret = neigh_event_send(neighbour, NULL) ? -EWOULDBLOCK : 0;
	neigh_release(neighbour);
	return ret;
}

static bool ibcm_ip_is_local(struct net *net, sa_family_t family, const void *address)
{
	if (family == AF_INET)
		return __ip_dev_find(net, *(const __be32 *)address, false);
	return IS_ENABLED(CONFIG_IPV6) && ipv6_chk_addr(net, address, NULL, 0);
}

/*
 * A route to a local address goes through lo, but RDMA packets loop back in the device that
 * has the address.
 */
static bool ibcm_dev_addr_from_loopback(const struct ibcm_ip_route *route,
					const struct sockaddr *dst, struct rdma_dev_addr *addr)
{
	if (!ibcm_ip_is_local(addr->net, dst->sa_family, route->destination) ||
	    rdma_translate_ip(dst, addr))
		return false;
	memcpy(addr->dst_dev_addr, addr->src_dev_addr, MAX_ADDR_LEN);
	return true;
}

static bool ibcm_dev_addr_from_neighbour(const struct ibcm_ip_route *route,
					 const struct net_device *ndev, struct rdma_dev_addr *addr)
{
	struct neighbour *neighbour;
	bool known;

	/* Behind an InfiniBand router, the address comes from a userspace daemon. */
	if (route->by_gateway && ndev->type == ARPHRD_INFINIBAND)
		return false;

	neighbour = dst_neigh_lookup(route->dst, route->destination);
	if (!neighbour)
		return false;
	read_lock_bh(&neighbour->lock);
	known = neighbour->nud_state & NUD_VALID;
	if (known)
		memcpy(addr->dst_dev_addr, neighbour->ha, ndev->addr_len);
	read_unlock_bh(&neighbour->lock);
	neigh_release(neighbour);
	return known;
}

static bool ibcm_dev_addr_from_route(const struct ibcm_ip_route *route, const struct sockaddr *src,
				     const struct sockaddr *dst, struct rdma_dev_addr *addr,
				     bool with_neighbour)
{
	struct net_device *ndev = READ_ONCE(route->dst->dev);

	addr->hoplimit = route->hop_limit;
	addr->network = RDMA_NETWORK_IB;
	if (route->by_gateway && ndev->type != ARPHRD_INFINIBAND)
		addr->network = dst->sa_family == AF_INET ? RDMA_NETWORK_IPV4 : RDMA_NETWORK_IPV6;
	if (ndev->flags & IFF_LOOPBACK)
		return ibcm_dev_addr_from_loopback(route, dst, addr);
	addr->bound_dev_if = ndev->ifindex;
	return (!with_neighbour || ibcm_dev_addr_from_neighbour(route, ndev, addr)) &&
	       !rdma_translate_ip(src, addr);
}

static int ibcm_resolve_ip_nowait(struct sockaddr *src, const struct sockaddr *dst,
				  struct rdma_dev_addr *addr, bool with_neighbour)
{
	bool v4 = dst->sa_family == AF_INET;
	struct rdma_dev_addr result = *addr;
	struct ibcm_ip_route route;
	bool known;
	int ret;

	ret = ibcm_ip_route_lookup(src, dst, addr, &route);
	if (ret)
		return ret;

	rcu_read_lock();
	known = ibcm_dev_addr_from_route(&route, src, dst, &result, with_neighbour);
	rcu_read_unlock();
	dst_release(route.dst);
	if (!known)
		return with_neighbour ? -EWOULDBLOCK : -ENODEV;

	*addr = result;
	if (v4)
		((struct sockaddr_in *)src)->sin_addr.s_addr = route.source.s6_addr32[0];
	else
		((struct sockaddr_in6 *)src)->sin6_addr = route.source;
	return 0;
}

/**
 * rdma_resolve_ip_now - do what rdma_resolve_ip() does, if that needs no wait
 * @src: the source, of @dst's family; a wildcard is replaced by the route's
 * @dst: an AF_INET or AF_INET6 address
 * @addr: takes the result; its net, and bound_dev_if if wanted, must be set
 *
 * This stays out of ib_core's address queue, which is ordered, and never sleeps.
 *
 * Return: 0; a routing error; or -EWOULDBLOCK if the caller has to ask
 * rdma_resolve_ip(). Only success changes @src and @addr.
 */
int rdma_resolve_ip_now(struct sockaddr *src, const struct sockaddr *dst,
			struct rdma_dev_addr *addr)
{
	return ibcm_resolve_ip_nowait(src, dst, addr, true);
}
EXPORT_SYMBOL_GPL(rdma_resolve_ip_now);

/**
 * rdma_route_ip - like rdma_resolve_ip_now(), but without the neighbour lookup
 * @src: as for rdma_resolve_ip_now()
 * @dst: as for rdma_resolve_ip_now()
 * @addr: as for rdma_resolve_ip_now(), but its dst_dev_addr is not valid afterwards
 *
 * Return: 0 or a routing error.
 */
int rdma_route_ip(struct sockaddr *src, const struct sockaddr *dst, struct rdma_dev_addr *addr)
{
	return ibcm_resolve_ip_nowait(src, dst, addr, false);
}
EXPORT_SYMBOL_GPL(rdma_route_ip);
