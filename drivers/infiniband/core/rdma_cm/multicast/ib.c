// SPDX-License-Identifier: GPL-2.0
/* Multicast groups on InfiniBand, which the subnet administrator grants. */
#include <net/ip.h>

#include "../transport/ib.h"
#include "multicast.h"

/* An IPoIB hardware address has its GID behind the queue pair number. */
#define GID_IN_IPOIB_ADDRESS	4
/* ff1X:a01b marks a GID that the subnet administrator has assigned. */
#define ASSIGNED_MASK		htonl(0xfff0ffff)
#define ASSIGNED_PREFIX		htonl(0xff10a01b)

/* A zero MGID asks the SA to create a new group. */
static void rcm_multicast_ib_mgid(struct rcm_id *id, const union rcm_address *address,
				  union ib_gid *mgid)
{
	const u8 *broadcast = rcm_dev_addr(id)->broadcast;
	const struct in6_addr *v6 = &address->v6.sin6_addr;
	char mapped[MAX_ADDR_LEN];

	if (rcm_address_is_wildcard(address)) {
		memset(mgid, 0, sizeof(*mgid));
	} else if (address->any.sa_family == AF_IB) {
		memcpy(mgid, &address->ib.sib_addr, sizeof(*mgid));
	} else if (address->any.sa_family == AF_INET6 &&
		   (v6->s6_addr32[0] & ASSIGNED_MASK) == ASSIGNED_PREFIX) {
		memcpy(mgid, v6, sizeof(*mgid));
	} else {
		if (address->any.sa_family == AF_INET)
			ip_ib_mc_map(address->v4.sin_addr.s_addr, broadcast, mapped);
		else
			ipv6_ib_mc_map(v6, broadcast, mapped);
		memcpy(mgid, mapped + GID_IN_IPOIB_ADDRESS, sizeof(*mgid));
		if (rcm_ps(id)->mgid_signature)
			mgid->raw[3] = rcm_ps(id)->mgid_signature;
	}
}

/* Called once for the join, and once more if the subnet loses the group. */
static int rcm_multicast_ib_callback(int status, struct ib_sa_multicast *membership)
{
	rcm_multicast_queue_event(membership->context, status, &membership->rec);
	return 0;
}

/* A new group gets the attributes of the partition's broadcast group. */
int rcm_multicast_join_ib(struct rcm_multicast *group, u8 join_state)
{
	ib_sa_comp_mask given = IB_SA_MCMEMBER_REC_MGID | IB_SA_MCMEMBER_REC_PORT_GID |
				IB_SA_MCMEMBER_REC_JOIN_STATE | IB_SA_MCMEMBER_REC_QKEY |
				IB_SA_MCMEMBER_REC_PKEY | IB_SA_MCMEMBER_REC_SL |
				IB_SA_MCMEMBER_REC_TRAFFIC_CLASS | IB_SA_MCMEMBER_REC_FLOW_LABEL;
	struct ib_sa_multicast *membership;
	struct ib_sa_mcmember_rec wanted;
	struct rcm_id *id = group->id;
	int ret;

	ret = rcm_get_broadcast_group(id, &wanted) ?: rcm_set_qkey(id, 0);
	if (ret)
		return ret;
	rcm_multicast_ib_mgid(id, &group->address, &wanted.mgid);
	rdma_read_gids(&id->pub, &wanted.port_gid, NULL);
	wanted.pkey = cpu_to_be16(ib_addr_get_pkey(rcm_dev_addr(id)));
	wanted.qkey = cpu_to_be32(READ_ONCE(id->qkey));
	wanted.join_state = join_state;
	/* IPoIB itself may be a member, and requires these to match. */
	if (rcm_ps(id)->shares_ipoib_groups)
		given |= IB_SA_MCMEMBER_REC_MTU | IB_SA_MCMEMBER_REC_MTU_SELECTOR |
			 IB_SA_MCMEMBER_REC_RATE | IB_SA_MCMEMBER_REC_RATE_SELECTOR |
			 IB_SA_MCMEMBER_REC_HOP_LIMIT;

	group->gid_type = IB_GID_TYPE_IB;
	membership = ib_sa_join_multicast(&rcm_sa_client, id->pub.device, id->pub.port_num, &wanted,
					  given, GFP_KERNEL, rcm_multicast_ib_callback, group);
	if (IS_ERR(membership))
		return rcm_multicast_fail(id, rcm_sa_reason(PTR_ERR(membership)),
					  PTR_ERR(membership));
	group->membership = membership;
	return 0;
}
