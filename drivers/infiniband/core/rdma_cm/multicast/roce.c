// SPDX-License-Identifier: GPL-2.0
/* Multicast groups on RoCE. There is no SA to ask: a join only tells the IP stack, for IGMP. */
#include <linux/igmp.h>
#include <linux/rtnetlink.h>

#include "../route/roce_policy.h"
#include "../transport/ib.h"
#include "multicast.h"

#define SEND_ONLY BIT(SENDONLY_FULLMEMBER_JOIN)

/* ip_mc_inc_group() does not report a failed allocation, so look for the entry. */
static int rcm_igmp_join(struct in_device *in_dev, __be32 address)
{
	struct ip_mc_list *entry;

	ip_mc_inc_group(in_dev, address);
	for (entry = rtnl_dereference(in_dev->mc_list); entry;
	     entry = rtnl_dereference(entry->next_rcu))
		if (entry->multiaddr == address)
			return 0;
	return -ENOMEM;
}

static int rcm_igmp_set_membership(struct net *net, int ifindex, __be32 address, bool member)
{
	struct in_device *in_dev = NULL;
	struct net_device *ndev;
	int ret = 0;

	rtnl_lock();
	ndev = __dev_get_by_index(net, ifindex);
	if (ndev)
		in_dev = __in_dev_get_rtnl(ndev);
	if (!in_dev)
		ret = -ENODEV;
	else if (member)
		ret = rcm_igmp_join(in_dev, address);
	else
		ip_mc_dec_group(in_dev, address);
	rtnl_unlock();
	return ret;
}

/*
 * An id that has resolved an address keeps its RoCE version. For any other, apply the policy
 * as for an on-link destination.
 */
static int rcm_multicast_roce_version(struct rcm_multicast *group)
{
	struct rcm_id *id = group->id;
	struct rcm_roce_decision decision = {
		.src = rcm_src(&id->pub),
		.dst = &group->address,
		.dev_addr = rcm_dev_addr(id),
		.policy = rcm_options(id).roce_policy,
	};
	struct rcm_source source;
	int ret;

	if (rcm_allows(id, RCM_RESOLVE_ROUTE) && rcm_dev_addr(id)->sgid_attr) {
		group->gid_type = rcm_dev_addr(id)->sgid_attr->gid_type;
		return 0;
	}
	rcm_source_hold(&source, id->dev, id->pub.port_num, NULL);
	ret = rcm_roce_decide(&source, &decision);
	if (ret)
		rcm_multicast_fail(id, decision.reason, ret);
	else
		group->gid_type = source.gid->gid_type;
	rcm_source_put(&source);
	return ret;
}

static int rcm_multicast_roce_record(struct rcm_multicast *group, struct ib_sa_mcmember_rec *record)
{
	const union rcm_address *address = &group->address;
	struct rcm_id *id = group->id;
	struct net_device *ndev;
	int ret;

	if (rdma_ip2gid((struct sockaddr *)&address->any, &record->mgid) ||
	    !rdma_is_multicast_addr((struct in6_addr *)&record->mgid))
		return rcm_multicast_fail(id, CM_REASON_BAD_GROUP, -EINVAL);
	ndev = dev_get_by_index(rcm_net(id), rcm_dev_addr(id)->bound_dev_if);
	if (!ndev)
		return rcm_multicast_fail(id, CM_REASON_NO_NETDEV, -ENODEV);
	record->mtu = iboe_get_mtu(READ_ONCE(ndev->mtu));
	dev_put(ndev);
	if (!record->mtu)
		return rcm_multicast_fail(id, CM_REASON_MTU_TOO_SMALL, -EINVAL);
	record->rate = IB_RATE_PORT_CURRENT;
	rdma_read_gids(&id->pub, &record->port_gid, NULL);
	ret = rcm_multicast_roce_version(group);
	if (ret)
		return ret;

	if (group->gid_type == IB_GID_TYPE_ROCE_UDP_ENCAP) {
		record->hop_limit = IPV6_DEFAULT_HOPLIMIT;
		/* ENOTSUPP should not reach userspace, but it is what stock returns here. */
		return address->any.sa_family == AF_INET ? 0 :
		       rcm_multicast_fail(id, CM_REASON_BAD_GROUP, -ENOTSUPP);
	}
	record->hop_limit = 1;
	/* RoCE v1 has no IPv4 header, so the GID itself must say multicast. */
	if (address->any.sa_family == AF_INET) {
		record->mgid.raw[0] = 0xff;
		record->mgid.raw[1] = 0x0e;
	}
	return 0;
}

int rcm_multicast_join_roce(struct rcm_multicast *group, u8 join_state)
{
	struct ib_sa_mcmember_rec record = {};
	struct rcm_id *id = group->id;
	int ifindex = rcm_dev_addr(id)->bound_dev_if;
	int ret = rcm_multicast_roce_record(group, &record) ?: rcm_set_qkey(id, 0);

	if (ret)
		return ret;
	if (group->gid_type == IB_GID_TYPE_ROCE_UDP_ENCAP && join_state != SEND_ONLY) {
		ret = rcm_igmp_set_membership(rcm_net(id), ifindex,
					      group->address.v4.sin_addr.s_addr, true);
		if (ret)
			return rcm_multicast_fail(id, ret == -ENOMEM ? CM_REASON_NO_MEMORY :
								       CM_REASON_NO_NETDEV, ret);
		group->igmp_ifindex = ifindex;
	}
	record.qkey = cpu_to_be32(READ_ONCE(id->qkey));
	rcm_multicast_queue_event(group, 0, &record);
	return 0;
}

void rcm_multicast_leave_roce(struct rcm_multicast *group)
{
	if (group->igmp_ifindex)
		rcm_igmp_set_membership(rcm_net(group->id), group->igmp_ifindex,
					group->address.v4.sin_addr.s_addr, false);
}
