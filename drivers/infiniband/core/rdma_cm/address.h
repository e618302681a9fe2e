/* SPDX-License-Identifier: GPL-2.0 */
/* Socket addresses of the families AF_INET, AF_INET6 and AF_IB. */
#ifndef RDMA_CM_ADDRESS_H
#define RDMA_CM_ADDRESS_H

#include <rdma/ib.h>
#include <rdma/rdma_cm.h>

struct rcm_ip_header;

/* An address of any of our three families, small enough for the stack. */
union rcm_address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
	struct sockaddr_ib ib;
};

static inline union rcm_address *rcm_src(struct rdma_cm_id *id)
{
	return (union rcm_address *)&id->route.addr.src_addr;
}

static inline union rcm_address *rcm_dst(struct rdma_cm_id *id)
{
	return (union rcm_address *)&id->route.addr.dst_addr;
}

/* Copies only as many bytes as @from's family has. Returns false for any other family. */
bool rcm_address_import(union rcm_address *to, const struct sockaddr *from);

static inline void rcm_address_make_zero(union rcm_address *address, sa_family_t family)
{
	memset(address, 0, sizeof(*address));
	address->any.sa_family = family;
}

/* @bytes is 4 bytes for AF_INET and 16 for AF_INET6. */
void rcm_address_from_ip(union rcm_address *address, sa_family_t family, const void *bytes,
			 u16 port);
/* The local and peer addresses of a request for @port, as its receiver sees them. */
void rcm_addresses_from_header(union rcm_address *local, union rcm_address *peer,
			       const struct rcm_ip_header *header, u16 port);
/* The IP address that a RoCE GID stands for. */
void rcm_address_from_gid(union rcm_address *address, const union ib_gid *gid);

bool rcm_address_is_zero(const union rcm_address *address);
bool rcm_address_is_link_local(const union rcm_address *address);

/* 127.0.0.0/8 or ::1. */
bool rcm_address_is_loopback(const union rcm_address *address);
/* True for the zero and the loopback address: neither names a device. */
bool rcm_address_is_wildcard(const union rcm_address *address);
/* Does a bind to it cover every address? The zero addresses do, and AF_IB's loopback GID. */
bool rcm_address_covers_all(const union rcm_address *address);
void rcm_address_make_loopback(union rcm_address *address);

/* Compares hosts only: ports are ignored, and so are scopes unless the address is link-local. */
bool rcm_address_equal(const union rcm_address *a, const union rcm_address *b);

/* The interface that has this IP address, or NULL. */
struct net_device *rcm_address_netdev_rcu(struct net *net, const union rcm_address *address,
					  bool even_tentative);
/* Sets @address to a usable one of @ndev, without a port. Returns false if it has none. */
bool rcm_address_of_netdev_rcu(struct net_device *ndev, sa_family_t family,
			       union rcm_address *address);

u16 rcm_address_port(const union rcm_address *address);
void rcm_address_set_port(union rcm_address *address, u16 port);

#endif /* RDMA_CM_ADDRESS_H */
