// SPDX-License-Identifier: GPL-2.0
/* Listing the GID table. */
#include <rdma/gid_table.h>
#include <rdma/ib_cache.h>

#include "netlink.h"

int rcm_nl_put_gid(struct sk_buff *skb, const struct ib_gid_attr *entry)
{
	static const u8 types[] = {
		[RDMA_NETWORK_IB] = RDMA_CM_GID_TYPE_INFINIBAND,
		[RDMA_NETWORK_ROCE_V1] = RDMA_CM_GID_TYPE_ROCE_V1,
		[RDMA_NETWORK_IPV4] = RDMA_CM_GID_TYPE_ROCE_V2_IPV4,
		[RDMA_NETWORK_IPV6] = RDMA_CM_GID_TYPE_ROCE_V2_IPV6,
	};

	return nla_put_u32(skb, RDMA_CM_A_SLOT, entry->index) ?:
	       nla_put(skb, RDMA_CM_A_GID, sizeof(entry->gid), &entry->gid) ?:
	       nla_put_u32(skb, RDMA_CM_A_GID_TYPE, types[rdma_gid_entry_type(entry)]);
}

/* 0 if the entry has no interface in @net. */
static int ifindex_of(const struct ib_gid_attr *entry, const struct net *net)
{
	struct net_device *ndev;
	int ifindex = 0;

	rcu_read_lock();
	ndev = rdma_read_gid_attr_ndev_rcu(entry);
	if (!IS_ERR(ndev) && net_eq(dev_net(ndev), net))
		ifindex = ndev->ifindex;
	rcu_read_unlock();
	return ifindex;
}

static int list_entry_in(struct sk_buff *skb, struct netlink_callback *cb,
			 const struct ib_gid_attr *entry)
{
	int ifindex = ifindex_of(entry, sock_net(skb->sk));
	void *header;

	if (!ifindex && entry->gid_type != IB_GID_TYPE_IB)
		return 0;
	header = rcm_nl_begin_record(skb, cb);
	return rcm_nl_end_record(skb, header, !header ||
				 rcm_nl_put_port(skb, entry->device, entry->port_num) ||
				 rcm_nl_put_gid(skb, entry) ||
				 (ifindex && nla_put_u32(skb, RDMA_CM_A_IFINDEX, ifindex)));
}

int rcm_nl_gid_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct rdma_gid_cursor *done = (void *)cb->ctx, cursor = *done;
	const struct ib_gid_attr *entry;
	int ret;

	BUILD_BUG_ON(sizeof(cursor) > sizeof(cb->ctx));
	for (;;) {
		entry = rdma_gid_table_next(sock_net(skb->sk), &cursor);
		if (IS_ERR_OR_NULL(entry))
			return PTR_ERR_OR_ZERO(entry);
		ret = list_entry_in(skb, cb, entry);
		rdma_gid_table_put(entry);
		if (ret)
			return rcm_nl_dump_status(skb, ret);
		*done = cursor;
	}
}
