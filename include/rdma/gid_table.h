/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One index of the GID entries of all InfiniBand and RoCE ports. An entry is
 * ib_core's struct ib_gid_attr: address, interface, device, port and slot.
 */
#ifndef RDMA_GID_TABLE_H
#define RDMA_GID_TABLE_H

#include <rdma/ib_verbs.h>

#define RDMA_GID_TYPES_ROCE (BIT(IB_GID_TYPE_ROCE) | BIT(IB_GID_TYPE_ROCE_UDP_ENCAP))

/**
 * struct rdma_gid_query - which entry is wanted
 * @gid: its address
 * @types: BIT() of each enum ib_gid_type that will do
 * @ndev: its interface, or NULL for any
 * @match_vlan: whether @vlan_id counts
 * @vlan_id: of its interface; 0xffff for none
 *
 * Of several that match, the first registered device wins, then the lowest
 * port, then the lowest slot.
 */
struct rdma_gid_query {
	union ib_gid gid;
	unsigned int types;
	struct net_device *ndev;
	bool match_vlan;
	u16 vlan_id;
};

/* Where a walk goes on. It starts zeroed, and holds nothing. */
struct rdma_gid_cursor {
	unsigned long device_index;
	u32 port_num;
	u32 slot;
};

const struct ib_gid_attr *rdma_gid_table_find(const struct net *net,
					      const struct rdma_gid_query *query);
const struct ib_gid_attr *rdma_gid_table_next(const struct net *net,
					      struct rdma_gid_cursor *cursor);
void rdma_gid_table_put(const struct ib_gid_attr *entry);

const struct ib_gid_attr *rdma_gid_table_find_on(struct ib_device *device, u32 port_num,
						 const struct rdma_gid_query *query);

/* An address handle names its source entry in 8 bits. */
static inline bool rdma_gid_is_addressable(const struct ib_gid_attr *entry)
{
	return entry->index <= U8_MAX;
}

/* InfiniBand, RoCE v1, or RoCE v2 over IPv4 or IPv6. */
static inline enum rdma_network_type rdma_gid_entry_type(const struct ib_gid_attr *entry)
{
	if (entry->gid_type == IB_GID_TYPE_IB)
		return RDMA_NETWORK_IB;
	if (entry->gid_type == IB_GID_TYPE_ROCE)
		return RDMA_NETWORK_ROCE_V1;
	return ipv6_addr_v4mapped((const struct in6_addr *)&entry->gid) ? RDMA_NETWORK_IPV4 :
									  RDMA_NETWORK_IPV6;
}

#endif /* RDMA_GID_TABLE_H */
