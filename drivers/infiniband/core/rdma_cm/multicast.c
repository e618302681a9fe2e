// SPDX-License-Identifier: GPL-2.0
/* Multicast groups on RoCE, where joining asks nobody: it only tells the IP stack. */
#include <cm_common/errno.h>
#include <linux/igmp.h>
#include <linux/rtnetlink.h>
#include <rdma/rdma_cm_users.h>

#include "device.h"
#include "transport.h"

#define SEND_ONLY	BIT(SENDONLY_FULLMEMBER_JOIN)
#define GROUP_QPN	0xffffff

/**
 * struct group - one join
 * @in_id: under the id's call_lock
 * @letter: in the id's mailbox until the join is reported
 * @address: as the consumer gave it
 * @context: the consumer's
 * @record: what a subnet administrator would have answered
 * @gid_type: the RoCE version
 * @igmp_ifindex: the interface that was told of the group, or 0
 *
 * The rest is constant. Leaving shuts the handler out, so a report never sees
 * its group freed.
 */
struct group {
	struct list_head in_id;
	struct list_head letter;
	union rcm_address address;
	void *context;
	struct ib_sa_mcmember_rec record;
	enum ib_gid_type gid_type;
	int igmp_ifindex;
};

static int set_igmp(struct net *net, int ifindex, __be32 address, bool member)
{
	struct in_device *in_dev = NULL;
	struct net_device *ndev;

	rtnl_lock();
	ndev = __dev_get_by_index(net, ifindex);
	if (ndev)
		in_dev = __in_dev_get_rtnl(ndev);
	if (in_dev && member)
		ip_mc_inc_group(in_dev, address);
	else if (in_dev)
		ip_mc_dec_group(in_dev, address);
	rtnl_unlock();
	return in_dev ? 0 : -ENODEV;
}

static int choose_mgid(struct rcm_id *id, struct group *group)
{
	const union rcm_address *address = &group->address;
	bool routable = group->gid_type == IB_GID_TYPE_ROCE_UDP_ENCAP;
	union ib_gid *mgid = &group->record.mgid;

	if (rdma_ip2gid((struct sockaddr *)&address->any, mgid) || rcm_address_is_zero(address))
		return rcm_fail(id, CM_REASON_BAD_GROUP, -EINVAL);
	if (!rdma_is_multicast_addr((struct in6_addr *)mgid))
		return rcm_fail(id, CM_REASON_BAD_GROUP, -EINVAL);
	/* RoCE v1 has no IPv4 header, so the GID itself must say multicast. */
	if (!routable && address->any.sa_family == AF_INET) {
		mgid->raw[0] = 0xff;
		mgid->raw[1] = 0x0e;
	}
	group->record.hop_limit = routable ? IPV6_DEFAULT_HOPLIMIT : 1;
	return 0;
}

static int join_roce(struct rcm_id *id, struct group *group, u8 join_state)
{
	int ifindex = rcm_dev_addr(id)->bound_dev_if;
	struct net_device *ndev;
	int ret;

	group->gid_type = READ_ONCE(id->dev->defaults[id->pub.port_num].gid_type);
	ret = choose_mgid(id, group);
	if (ret)
		return ret;
	ndev = dev_get_by_index(rcm_net(id), ifindex);
	if (!ndev)
		return rcm_fail(id, CM_REASON_NO_NETDEV, -ENODEV);
	group->record.mtu = iboe_get_mtu(READ_ONCE(ndev->mtu));
	dev_put(ndev);
	if (!group->record.mtu)
		return rcm_fail(id, CM_REASON_MTU_TOO_SMALL, -EINVAL);
	/* Not an errno for programs, but the one that they have always had. */
	if (group->gid_type == IB_GID_TYPE_ROCE_UDP_ENCAP &&
	    group->address.any.sa_family == AF_INET6)
		return rcm_fail(id, CM_REASON_BAD_GROUP, -ENOTSUPP);
	group->record.rate = IB_RATE_PORT_CURRENT;
	rdma_read_gids(&id->pub, &group->record.port_gid, NULL);
	ret = rcm_settle_qkey(id, 0);
	if (ret || group->gid_type != IB_GID_TYPE_ROCE_UDP_ENCAP || join_state == SEND_ONLY)
		return ret;

	ret = set_igmp(rcm_net(id), ifindex, group->address.v4.sin_addr.s_addr, true);
	if (ret)
		return rcm_fail(id, CM_REASON_NO_NETDEV, ret);
	group->igmp_ifindex = ifindex;
	return 0;
}

static int join(struct rcm_id *id, struct group *group, u8 join_state)
{
	struct rdma_cm_id *pub = &id->pub;
	int ret = rcm_check(id, RCM_JOIN);

	if (ret)
		return ret;
	if (!id->dev)
		return rcm_fail(id, CM_REASON_NO_DEVICE_YET, -EINVAL);
	/* We would have to attach a QP of ours, and detach it again. */
	if (pub->qp_type != IB_QPT_UD || pub->qp)
		return rcm_fail(id, CM_REASON_BAD_QP_TYPE, -EINVAL);
	if (rdma_protocol_iwarp(pub->device, pub->port_num))
		return rcm_fail(id, CM_REASON_BAD_GROUP, -CM_ABI_NOT_IMPLEMENTED);
	if (!rdma_protocol_roce(pub->device, pub->port_num))
		return rcm_fail(id, CM_REASON_NEEDS_INFINIBAND, -EOPNOTSUPP);
	ret = join_roce(id, group, join_state);
	if (ret)
		return ret;

	list_add_tail(&group->in_id, &id->groups);
	spin_lock_irq(&id->lock);
	cm_mailbox_post(&id->mailbox, &group->letter, rcm_wq, &id->ref);
	spin_unlock_irq(&id->lock);
	return 0;
}

int rdma_join_multicast(struct rdma_cm_id *pub, struct sockaddr *addr, u8 join_state,
			void *context)
{
	struct group *group = kzalloc(sizeof(*group), GFP_KERNEL);
	struct rcm_id *id = to_rcm_id(pub);
	int ret;

	if (!group)
		return rcm_fail(id, CM_REASON_NO_MEMORY, -ENOMEM);
	INIT_LIST_HEAD(&group->letter);
	rcm_address_import(&group->address, addr);
	group->context = context;

	mutex_lock(&id->call_lock);
	ret = join(id, group, join_state);
	mutex_unlock(&id->call_lock);
	if (ret)
		kfree(group);
	return ret;
}
EXPORT_SYMBOL(rdma_join_multicast);

/* Inside an event. */
int rcm_group_report(struct rcm_id *id, struct list_head *letter)
{
	struct group *group = list_entry(letter, struct group, letter);
	struct net_device *ndev = dev_get_by_index(rcm_net(id), rcm_dev_addr(id)->bound_dev_if);
	struct rdma_cm_event event = { .param.ud.private_data = group->context };
	struct rdma_ud_param *ud = &event.param.ud;

	event.status = !ndev ? -ENODEV :
		       ib_init_ah_from_mcmember(id->pub.device, id->pub.port_num, &group->record,
						ndev, group->gid_type, &ud->ah_attr);
	dev_put(ndev);
	if (event.status) {
		rcm_fail(id, CM_REASON_NO_SOURCE_GID, event.status);
	} else {
		ud->qp_num = GROUP_QPN;
		ud->qkey = READ_ONCE(id->qkey);
	}
	/* A handler cannot ask for the id's end from a group's event. */
	if (rcm_report(id, event.status ? RCM_JOIN_FAILED : RCM_JOINED, &event))
		pr_warn_once("rdma_cm: %ps refused a multicast event; ignored\n",
			     id->pub.event_handler);
	rdma_destroy_ah_attr(&ud->ah_attr);
	return 0;
}

static void leave(struct rcm_id *id, struct group *group)
{
	spin_lock_irq(&id->lock);
	list_del(&group->letter);
	spin_unlock_irq(&id->lock);
	list_del(&group->in_id);
	if (group->igmp_ifindex)
		set_igmp(rcm_net(id), group->igmp_ifindex, group->address.v4.sin_addr.s_addr,
			 false);
	kfree(group);
}

/* The newest join to @address, or if that is NULL the one with @context. */
static void leave_one(struct rcm_id *id, const union rcm_address *address, void *context)
{
	struct group *group;

	mutex_lock(&id->handler_lock);
	mutex_lock(&id->call_lock);
	list_for_each_entry_reverse(group, &id->groups, in_id) {
		if (address ? !memcmp(&group->address, address, sizeof(*address)) :
			      group->context == context) {
			leave(id, group);
			break;
		}
	}
	mutex_unlock(&id->call_lock);
	rdma_unlock_handler(&id->pub);
}

void rdma_leave_multicast(struct rdma_cm_id *pub, struct sockaddr *addr)
{
	union rcm_address address;

	rcm_address_import(&address, addr);
	leave_one(to_rcm_id(pub), &address, NULL);
}
EXPORT_SYMBOL(rdma_leave_multicast);

/**
 * rdma_leave_multicast_context - undo one join, of perhaps several to one address
 * @id: the id that joined
 * @context: as given to rdma_join_multicast()
 */
void rdma_leave_multicast_context(struct rdma_cm_id *id, void *context)
{
	leave_one(to_rcm_id(id), NULL, context);
}
EXPORT_SYMBOL_GPL(rdma_leave_multicast_context);

/* For an id that is being destroyed. */
void rcm_groups_leave(struct rcm_id *id)
{
	struct group *group, *next;

	list_for_each_entry_safe(group, next, &id->groups, in_id)
		leave(id, group);
}
