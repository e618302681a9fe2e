// SPDX-License-Identifier: GPL-2.0
/*
 * The steps of IP address resolution, each written once. rdma_resolve_addr(), the diagnosis
 * of its failures, "rdmacm route" and the search for a proxy all take these, in this order:
 *
 *	rcm_resolver_route()		the interface, the source address and the gateway
 *	rcm_resolver_find_port()	the RDMA port that serves that source address
 *	rcm_resolver_choose_gid()	on RoCE, the version and with it the source GID entry
 *
 * For a loopback destination the first two are in loopback.c.
 *
 * A step changes nothing but the resolver. If it fails, it leaves the reason there.
 */
#include <cm_common/ib_cm_exports.h>

#include "loopback.h"

static int rcm_resolver_fail(struct rcm_resolver *resolver, enum cm_reason reason, int status)
{
	resolver->reason = reason;
	return status;
}

/* For a lookup that belongs to no id. A @src of NULL leaves the source address to routing. */
void rcm_resolver_init(struct rcm_resolver *resolver, struct net *net,
		       const union rcm_address *src, const union rcm_address *dst)
{
	*resolver = (struct rcm_resolver) { .dst = *dst, .dev_addr.net = net };
	if (src)
		resolver->src = *src;
	else
		rcm_address_make_zero(&resolver->src, dst->any.sa_family);
}

/* Start from what the id is bound to, and from its options. The id must outlive the resolver. */
void rcm_resolver_init_for_id(struct rcm_resolver *resolver, struct rcm_id *id,
			      const union rcm_address *dst)
{
	struct rcm_options options = rcm_options(id);

	rcm_resolver_init(resolver, rcm_net(id), rcm_src(&id->pub), dst);
	resolver->dev_addr = *rcm_dev_addr(id);
	resolver->bound_dev = id->dev;
	resolver->bound_port = id->pub.port_num;
	resolver->node_type = options.node_type;
	resolver->datagram = id->pub.qp_type == IB_QPT_UD;
	resolver->infiniband_only = rcm_ps(id)->infiniband_only;
	resolver->roce.policy = options.roce_policy;
	if (!resolver->dev_addr.bound_dev_if && rcm_address_is_link_local(dst)) {
		resolver->dev_addr.bound_dev_if = dst->v6.sin6_scope_id;
		resolver->src.v6.sin6_scope_id = dst->v6.sin6_scope_id;
	}
}

/* Describe in @dev_addr the interface that has the local address @src, as a bind does. */
int rcm_find_local_netdev(const union rcm_address *src, struct rdma_dev_addr *dev_addr,
			  enum cm_reason *reason)
{
	if (src->any.sa_family == AF_IB) {
		dev_addr->dev_type = ARPHRD_INFINIBAND;
		rdma_addr_set_sgid(dev_addr, (union ib_gid *)&src->ib.sib_addr);
		ib_addr_set_pkey(dev_addr, ntohs(src->ib.sib_pkey));
		return 0;
	}
	if (rcm_address_is_link_local(src)) {
		dev_addr->bound_dev_if = src->v6.sin6_scope_id;
		*reason = CM_REASON_NO_SCOPE;
		if (!dev_addr->bound_dev_if)
			return -EINVAL;
	}
	*reason = CM_REASON_ADDRESS_NOT_LOCAL;
	return rdma_translate_ip(&src->any, dev_addr);
}

/*
 * Never waits. With @need_neighbour it also finds the next hop's link-layer address, and
 * returns -EWOULDBLOCK if the IP stack does not have that yet.
 */
int rcm_resolver_route(struct rcm_resolver *resolver, bool need_neighbour)
{
	struct sockaddr *src = &resolver->src.any, *dst = &resolver->dst.any;
	int ret;

	if (rcm_address_is_wildcard(&resolver->dst))
		ret = rcm_loopback_route(resolver);
	else if (need_neighbour)
		ret = rdma_resolve_ip_now(src, dst, &resolver->dev_addr);
	else
		ret = rdma_route_ip(src, dst, &resolver->dev_addr);
	return ret ? rcm_resolver_fail(resolver, CM_REASON_NO_ROUTE, ret) : 0;
}

/* An id that is bound to a port stays on it. */
int rcm_resolver_find_port(struct rcm_resolver *resolver)
{
	int ret;

	if (resolver->bound_dev) {
		rcm_source_hold(&resolver->source, resolver->bound_dev, resolver->bound_port, NULL);
		return 0;
	}
	if (rcm_address_is_loopback(&resolver->src) && rcm_address_is_loopback(&resolver->dst)) {
		ret = rcm_loopback_find_port(resolver);
		return ret ? rcm_resolver_fail(resolver, CM_REASON_NO_LOOPBACK_PORT, ret) : 0;
	}
	ret = rcm_source_by_address(&resolver->src, &resolver->dev_addr, resolver->node_type,
				    &resolver->source);
	return ret ? rcm_resolver_fail(resolver, CM_REASON_NO_RDMA_PORT, ret) : 0;
}

int rcm_resolver_choose_gid(struct rcm_resolver *resolver)
{
	struct rcm_roce_decision *roce = &resolver->roce;
	bool loopback = rcm_address_is_loopback(&resolver->dst);
	int ret;

	roce->src = loopback ? &resolver->own : &resolver->src;
	roce->dst = loopback ? &resolver->own : &resolver->dst;
	roce->dev_addr = &resolver->dev_addr;
	ret = rcm_roce_decide(&resolver->source, roce);
	return ret ? rcm_resolver_fail(resolver, roce->reason, ret) : 0;
}
