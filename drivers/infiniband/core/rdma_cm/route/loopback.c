// SPDX-License-Identifier: GPL-2.0
/*
 * Connections to 127.0.0.0/8 and ::1. No RDMA port has such an address, so the connection goes
 * from an active port to itself. On Ethernet its packets carry one of that port's own IP
 * addresses, of either family: the "own address". On InfiniBand they need only the port's GID.
 *
 * Both ids have the loopback addresses, as TCP's sockets would, and so has the IP header of
 * the request. Any peer could send such a header, so it counts only if an id of this host is
 * found to have sent it. iWARP has no such header; see transport/iwarp_loopback.c.
 */
#include <cm_common/ib_cm_exports.h>
#include <cm_common/netdev.h>
#include <cm_common/observer.h>
#include <cm_common/omni_path.h>
#include <cm_common/quirks.h>
#include <rdma/ib_cache.h>

#include "../namespace.h"
#include "loopback.h"

#define PKEY_FULL_MEMBER 0x8000

/* Fails unless packets from @own to @own stay on the interface of @dev_addr. */
static int rcm_route_to_self(const union rcm_address *own, struct rdma_dev_addr *dev_addr)
{
	struct rdma_dev_addr found = *dev_addr;
	union rcm_address src = *own;
	int ret = rdma_resolve_ip_now(&src.any, &own->any, &found);

	if (ret)
		return ret == -EWOULDBLOCK ? -ENETUNREACH : ret;
	if (found.bound_dev_if != dev_addr->bound_dev_if ||
	    memcmp(found.src_dev_addr, found.dst_dev_addr, MAX_ADDR_LEN))
		return -ENETUNREACH;
	*dev_addr = found;
	return 0;
}

/*
 * The routing step for a zero or loopback destination. It fills in the addresses that are zero
 * as TCP does. A source that is no loopback address has decided the port already.
 */
int rcm_loopback_route(struct rcm_resolver *resolver)
{
	union rcm_address *src = &resolver->src, *dst = &resolver->dst;

	if (rcm_address_is_zero(src))
		rcm_address_make_loopback(src);
	if (rcm_address_is_zero(dst) && dst->any.sa_family == AF_INET)
		dst->v4.sin_addr = src->v4.sin_addr;
	else if (rcm_address_is_zero(dst))
		rcm_address_make_loopback(dst);
	if (rcm_address_is_loopback(src))
		return 0;
	resolver->own = *src;
	return rcm_route_to_self(src, &resolver->dev_addr);
}

/* A limited member of a partition cannot send to itself, so prefer a full member's P_Key. */
static int rcm_loopback_pkey(struct ib_device *ibdev, u32 port_num, u16 *pkey)
{
	int index;

	for (index = 0; !ib_get_cached_pkey(ibdev, port_num, index, pkey); index++)
		if (*pkey > PKEY_FULL_MEMBER)
			return 0;
	return ib_get_cached_pkey(ibdev, port_num, 0, pkey);
}

/* Describe in @dev_addr a connection from the first GID of a port to itself. */
int rcm_loopback_ib_dev_addr(const struct rcm_source *source, struct rdma_dev_addr *dev_addr,
			     enum cm_reason *reason)
{
	struct ib_device *ibdev = source->dev->ibdev;
	union ib_gid gid;
	u16 pkey;
	int ret;

	*reason = CM_REASON_NO_SOURCE_GID;
	ret = rdma_query_gid(ibdev, source->port_num, 0, &gid);
	if (ret)
		return ret;
	*reason = CM_REASON_NO_PKEY;
	ret = rcm_loopback_pkey(ibdev, source->port_num, &pkey);
	if (ret)
		return ret;
	dev_addr->dev_type = rdma_protocol_ib(ibdev, source->port_num) ? ARPHRD_INFINIBAND :
									 ARPHRD_ETHER;
	rdma_addr_set_sgid(dev_addr, &gid);
	rdma_addr_set_dgid(dev_addr, &gid);
	ib_addr_set_pkey(dev_addr, pkey);
	return 0;
}

/* The input and the result of a search for a port. It lives on the stack. */
struct rcm_loopback_search {
	const struct rcm_resolver *resolver;
	sa_family_t family;	/* of the own address */
	union rcm_address own;
	struct rdma_dev_addr dev_addr;
};

/*
 * Called under RCU, once search->own is an address of @ndev. The port's cached state is no help:
 * some Ethernet drivers raise no event when the carrier or the addresses change.
 */
static bool rcm_loopback_try_netdev(struct rcm_loopback_search *search, struct net_device *ndev)
{
	if (!net_eq(dev_net(ndev), search->dev_addr.net) || !netif_running(ndev) ||
	    !netif_carrier_ok(ndev))
		return false;
	search->dev_addr.bound_dev_if = ndev->ifindex;
	return !rcm_route_to_self(&search->own, &search->dev_addr);
}

static bool rcm_loopback_try_gid(struct rcm_loopback_search *search, const struct ib_gid_attr *gid)
{
	struct net_device *ndev;
	bool usable;

	rcm_address_from_gid(&search->own, &gid->gid);
	if (search->own.any.sa_family != search->family)
		return false;
	rcu_read_lock();
	ndev = rdma_read_gid_attr_ndev_rcu(gid);
	usable = !IS_ERR(ndev) && rcm_loopback_try_netdev(search, ndev);
	rcu_read_unlock();
	return usable;
}

/* rcm_resolver_choose_gid() picks among the entries of the address that is found here. */
static bool rcm_loopback_try_roce(struct rcm_loopback_search *search, struct ib_device *ibdev,
				  u32 port_num)
{
	int slots = min(ib_port_immutable_read(ibdev, port_num)->gid_tbl_len, U8_MAX + 1), index;
	const struct ib_gid_attr *gid;
	bool usable = false;

	/* rxe looks routes up in init_net, and a send that finds none stops its QP 1. */
	if (cm_has_quirk(ibdev, CM_QUIRK_ROUTES_IN_SOFTWARE) &&
	    !net_eq(search->dev_addr.net, &init_net))
		return false;
	for (index = 0; index < slots && !usable; index++) {
		gid = rdma_get_gid_attr(ibdev, port_num, index);
		if (IS_ERR(gid))
			continue;
		usable = rcm_loopback_try_gid(search, gid);
		rdma_put_gid_attr(gid);
	}
	return usable;
}

static bool rcm_loopback_try_iwarp(struct rcm_loopback_search *search, struct ib_device *ibdev,
				   u32 port_num)
{
	struct net_device *ndev;
	bool usable;

	rcu_read_lock();
	ndev = cm_port_netdev_rcu(ibdev, port_num);
	usable = ndev && rcm_address_of_netdev_rcu(ndev, search->family, &search->own) &&
		 rcm_loopback_try_netdev(search, ndev);
	rcu_read_unlock();
	return usable;
}

static enum rcm_fit rcm_loopback_try_port(struct rcm_device *dev, u32 port_num, void *query,
					  struct rcm_source *source)
{
	struct rcm_loopback_search *search = query;
	const struct rcm_resolver *resolver = search->resolver;
	struct ib_device *ibdev = dev->ibdev;
	enum cm_reason unused;
	bool usable;

	if (READ_ONCE(dev->closed) || ib_cm_port_error(ibdev, port_num) ||
	    cm_is_omni_path(ibdev, port_num))
		return RCM_UNFIT;
	rcm_source_hold(source, dev, port_num, NULL);
	search->dev_addr = (struct rdma_dev_addr) { .net = resolver->dev_addr.net };
	rcm_address_make_zero(&search->own, AF_UNSPEC);
	if (rdma_protocol_ib(ibdev, port_num))
		usable = rcm_port_is_active(ibdev, port_num) &&
			 !rcm_loopback_ib_dev_addr(source, &search->dev_addr, &unused);
	else if (resolver->infiniband_only)
		usable = false;
	else if (rdma_protocol_roce(ibdev, port_num))
		usable = rcm_loopback_try_roce(search, ibdev, port_num);
	else
		usable = !resolver->datagram && rcm_loopback_try_iwarp(search, ibdev, port_num);
	return usable ? RCM_BEST : RCM_UNFIT;
}

/* The first active port with an address of the destination's family, or else of the other. */
int rcm_loopback_find_port(struct rcm_resolver *resolver)
{
	struct rcm_loopback_search search = { resolver, resolver->dst.any.sa_family };
	int ret, pass;

	for (pass = 0, ret = -ENODEV; ret && pass < 2; pass++) {
		ret = rcm_source_search(resolver->dev_addr.net, resolver->node_type,
					rcm_loopback_try_port, &search, &resolver->source);
		search.family = search.family == AF_INET ? AF_INET6 : AF_INET;
	}
	if (ret)
		return ret;
	resolver->own = search.own;
	resolver->dev_addr = search.dev_addr;
	return 0;
}

/* Some consumers take an IPv4-mapped address for the IPv4 address, so that form counts too. */
static bool rcm_reads_as_loopback(const union rcm_address *address)
{
	return rcm_address_is_loopback(address) ||
	       (address->any.sa_family == AF_INET6 &&
		ipv6_addr_v4mapped_loopback(&address->v6.sin6_addr));
}

/* Would a consumer take a request with these addresses for one of its own host? */
bool rcm_loopback_is_named(const union rcm_address *local, const union rcm_address *peer)
{
	return rcm_reads_as_loopback(local) || rcm_reads_as_loopback(peer);
}

static bool rcm_same_endpoint(const union rcm_address *ours, const union rcm_address *theirs)
{
	union rcm_address scoped = *theirs;

	/* An IP header has no scope. */
	if (rcm_address_is_link_local(&scoped))
		scoped.v6.sin6_scope_id = ours->v6.sin6_scope_id;
	return rcm_address_equal(ours, &scoped) &&
	       rcm_address_port(ours) == rcm_address_port(theirs);
}

/* @client has sent a request, so its addresses no longer change. */
static bool rcm_loopback_sent_by(struct rcm_id *client, __be64 service_id,
				 const union rcm_address *local, const union rcm_address *peer)
{
	union rcm_address *dst = rcm_dst(&client->pub);

	return rcm_address_is_loopback(dst) && rcm_same_endpoint(dst, local) &&
	       rcm_same_endpoint(rcm_src(&client->pub), peer) &&
	       rdma_get_service_id(&client->pub, &dst->any) == service_id;
}

/*
 * Accept a request that names a loopback address only from an id of this host. @dev_addr then
 * becomes that of the sender, and holds its namespace: the port may be shared by several.
 */
enum cm_reason rcm_loopback_validate(struct ib_cm_id *lower, const union rcm_address *local,
				     const union rcm_address *peer, struct rdma_dev_addr *dev_addr)
{
	enum cm_reason reason = CM_REASON_IP_HEADER_ADDRESS;
	u64 tag = ib_cm_own_sender_tag(lower);
	struct rcm_namespace *ns;
	struct rcm_id *client;

	rcu_read_lock();
	ns = tag ? rcm_namespace_of_tag(tag) : NULL;
	if (ns) {
		xa_lock_irq(&ns->ids);
		client = xa_load(&ns->ids, lower_32_bits(tag));
		if (client && rcm_loopback_sent_by(client, lower->service_id, local, peer)) {
			*dev_addr = *rcm_dev_addr(client);
			dev_addr->sgid_attr = NULL;
			get_net(dev_addr->net);
			reason = CM_REASON_NONE;
		}
		xa_unlock_irq(&ns->ids);
	}
	rcu_read_unlock();
	return reason;
}
