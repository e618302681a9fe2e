// SPDX-License-Identifier: GPL-2.0
/* Socket addresses of the families AF_INET, AF_INET6 and AF_IB. */
#include <linux/inetdevice.h>
#include <net/addrconf.h>

#include "address.h"
#include "transport/ip_header.h"

#define SERVICE_PORT_MASK cpu_to_be64(0xffff)

bool rcm_address_import(union rcm_address *to, const struct sockaddr *from)
{
	int size = rdma_addr_size(from);

	memset(to, 0, sizeof(*to));
	memcpy(to, from, min_t(size_t, size, sizeof(*to)));
	return size;
}

void rcm_address_from_ip(union rcm_address *address, sa_family_t family, const void *bytes,
			 u16 port)
{
	rcm_address_make_zero(address, family);
	if (family == AF_INET)
		memcpy(&address->v4.sin_addr, bytes, sizeof(address->v4.sin_addr));
	else
		memcpy(&address->v6.sin6_addr, bytes, sizeof(address->v6.sin6_addr));
	rcm_address_set_port(address, port);
}

void rcm_addresses_from_header(union rcm_address *local, union rcm_address *peer,
			       const struct rcm_ip_header *header, u16 port)
{
	sa_family_t family = header->ip_version == 4 ? AF_INET : AF_INET6;

	rcm_address_from_ip(local, family, header->destination, port);
	rcm_address_from_ip(peer, family, header->source, header->source_port);
}

void rcm_address_from_gid(union rcm_address *address, const union ib_gid *gid)
{
	const struct in6_addr *ip = (const void *)gid;

	if (ipv6_addr_v4mapped(ip))
		rcm_address_from_ip(address, AF_INET, &ip->s6_addr32[3], 0);
	else
		rcm_address_from_ip(address, AF_INET6, ip, 0);
}

bool rcm_address_is_zero(const union rcm_address *address)
{
	switch (address->any.sa_family) {
	case AF_INET:
		return ipv4_is_zeronet(address->v4.sin_addr.s_addr);
	case AF_INET6:
		return ipv6_addr_any(&address->v6.sin6_addr);
	case AF_IB:
		return ib_addr_any(&address->ib.sib_addr);
	default:
		return true;
	}
}

bool rcm_address_is_link_local(const union rcm_address *address)
{
	return address->any.sa_family == AF_INET6 &&
	       (ipv6_addr_type(&address->v6.sin6_addr) & IPV6_ADDR_LINKLOCAL);
}

bool rcm_address_is_loopback(const union rcm_address *address)
{
	if (address->any.sa_family == AF_INET)
		return ipv4_is_loopback(address->v4.sin_addr.s_addr);
	return address->any.sa_family == AF_INET6 && ipv6_addr_loopback(&address->v6.sin6_addr);
}

bool rcm_address_covers_all(const union rcm_address *address)
{
	return rcm_address_is_zero(address) ||
	       (address->any.sa_family == AF_IB && ib_addr_loopback(&address->ib.sib_addr));
}

bool rcm_address_is_wildcard(const union rcm_address *address)
{
	return rcm_address_covers_all(address) || rcm_address_is_loopback(address);
}

void rcm_address_make_loopback(union rcm_address *address)
{
	if (address->any.sa_family == AF_INET)
		address->v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	else if (address->any.sa_family == AF_INET6)
		address->v6.sin6_addr = in6addr_loopback;
	else
		ib_addr_set(&address->ib.sib_addr, 0, 0, 0, htonl(1));
}

bool rcm_address_equal(const union rcm_address *a, const union rcm_address *b)
{
	if (a->any.sa_family != b->any.sa_family)
		return false;
	if (a->any.sa_family == AF_INET)
		return a->v4.sin_addr.s_addr == b->v4.sin_addr.s_addr;
	if (a->any.sa_family == AF_IB)
		return !ib_addr_cmp(&a->ib.sib_addr, &b->ib.sib_addr);
	return ipv6_addr_equal(&a->v6.sin6_addr, &b->v6.sin6_addr) &&
	       (!rcm_address_is_link_local(a) || a->v6.sin6_scope_id == b->v6.sin6_scope_id);
}

struct net_device *rcm_address_netdev_rcu(struct net *net, const union rcm_address *address,
					  bool even_tentative)
{
	u32 banned = even_tentative ? 0 : IFA_F_TENTATIVE;
	struct net_device *ndev;

	if (address->any.sa_family == AF_INET)
		return __ip_dev_find(net, address->v4.sin_addr.s_addr, false);
	if (!IS_ENABLED(CONFIG_IPV6))
		return NULL;
	for_each_netdev_rcu(net, ndev) {
		if (rcm_address_is_link_local(address) &&
		    ndev->ifindex != address->v6.sin6_scope_id)
			continue;
		if (ipv6_chk_addr_and_flags(net, &address->v6.sin6_addr, ndev, false, true, banned))
			return ndev;
	}
	return NULL;
}

static bool rcm_ipv6_of_netdev_rcu(struct net_device *ndev, union rcm_address *address)
{
#if IS_ENABLED(CONFIG_IPV6)
	struct inet6_dev *in6_dev = __in6_dev_get(ndev);
	const struct inet6_ifaddr *ifa;

	if (!in6_dev)
		return false;
	list_for_each_entry_rcu(ifa, &in6_dev->addr_list, if_list) {
		if (READ_ONCE(ifa->flags) & IFA_F_TENTATIVE)
			continue;
		rcm_address_from_ip(address, AF_INET6, &ifa->addr, 0);
		if (rcm_address_is_link_local(address))
			address->v6.sin6_scope_id = ndev->ifindex;
		return true;
	}
#endif
	return false;
}

bool rcm_address_of_netdev_rcu(struct net_device *ndev, sa_family_t family,
			       union rcm_address *address)
{
	struct in_device *in_dev = __in_dev_get_rcu(ndev);
	const struct in_ifaddr *ifa;

	if (family == AF_INET6)
		return rcm_ipv6_of_netdev_rcu(ndev, address);
	ifa = in_dev ? rcu_dereference(in_dev->ifa_list) : NULL;
	if (ifa)
		rcm_address_from_ip(address, AF_INET, &ifa->ifa_local, 0);
	return ifa;
}

u16 rcm_address_port(const union rcm_address *address)
{
	switch (address->any.sa_family) {
	case AF_INET:
		return ntohs(address->v4.sin_port);
	case AF_INET6:
		return ntohs(address->v6.sin6_port);
	case AF_IB:
		return be64_to_cpu(address->ib.sib_sid & address->ib.sib_sid_mask &
				   SERVICE_PORT_MASK);
	default:
		return 0;
	}
}

void rcm_address_set_port(union rcm_address *address, u16 port)
{
	if (address->any.sa_family == AF_INET) {
		address->v4.sin_port = htons(port);
	} else if (address->any.sa_family == AF_INET6) {
		address->v6.sin6_port = htons(port);
	} else {
		address->ib.sib_sid &= ~SERVICE_PORT_MASK;
		address->ib.sib_sid |= cpu_to_be64(port);
		address->ib.sib_sid_mask |= SERVICE_PORT_MASK;
	}
}

__be64 rdma_get_service_id(struct rdma_cm_id *id, struct sockaddr *addr)
{
	union rcm_address address;

	rcm_address_import(&address, addr);
	if (address.any.sa_family == AF_IB)
		return address.ib.sib_sid;
	return cpu_to_be64((u64)id->ps << 16 | rcm_address_port(&address));
}
EXPORT_SYMBOL(rdma_get_service_id);

static void rcm_read_roce_gid(struct rdma_cm_id *id, bool source, union ib_gid *gid)
{
	const struct ib_gid_attr *entry;

	rdma_ip2gid(source ? &rcm_src(id)->any : &rcm_dst(id)->any, gid);
	if (!rcm_address_is_loopback(rcm_src(id)) && !rcm_address_is_loopback(rcm_dst(id)))
		return;
	/* A loopback connection goes from the source GID entry to itself. */
	entry = id->route.addr.dev_addr.sgid_attr;
	if (entry)
		*gid = entry->gid;
}

static void rcm_read_gid(struct rdma_cm_id *id, bool source, union ib_gid *gid)
{
	struct rdma_dev_addr *dev_addr = &id->route.addr.dev_addr;

	if (!gid)
		return;
	memset(gid, 0, sizeof(*gid));
	/* Pairs with the store in rcm_attach(). */
	if (!smp_load_acquire(&id->device))
		return;
	/* A wildcard listener's id for one device has no port. */
	if (id->port_num && rdma_protocol_roce(id->device, id->port_num))
		rcm_read_roce_gid(id, source, gid);
	else if (source)
		rdma_addr_get_sgid(dev_addr, gid);
	else
		rdma_addr_get_dgid(dev_addr, gid);
}

void rdma_read_gids(struct rdma_cm_id *cm_id, union ib_gid *sgid, union ib_gid *dgid)
{
	rcm_read_gid(cm_id, true, sgid);
	rcm_read_gid(cm_id, false, dgid);
}
EXPORT_SYMBOL(rdma_read_gids);
