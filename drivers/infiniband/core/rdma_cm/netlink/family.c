// SPDX-License-Identifier: GPL-2.0
/*
 * The generic netlink family "rdma_cm", and the helpers that its handlers share.
 *
 * Documentation/netlink/specs/rdma_cm.yaml defines the commands and attributes. To add a command,
 * describe it there, run "make netlink", and write the handler that genl.h then declares.
 */
#include <compat/genetlink.h>

#include "netlink.h"

/*
 * Joining either group needs CAP_NET_ADMIN. The generator cannot express that, so the family uses
 * this table instead of the one in genl.c.
 */
static const struct genl_multicast_group rcm_nl_mcgrps[] = {
	[RDMA_CM_NLGRP_PORT_MAPPER] = {
		.name = RDMA_CM_MCGRP_PORT_MAPPER,
		.flags = GENL_MCAST_CAP_NET_ADMIN,
	},
	[RDMA_CM_NLGRP_MONITOR] = {
		.name = RDMA_CM_MCGRP_MONITOR,
		.flags = GENL_MCAST_CAP_NET_ADMIN,
	},
};

struct genl_family rcm_nl_family __ro_after_init = {
	.name = RDMA_CM_FAMILY_NAME,
	.version = RDMA_CM_FAMILY_VERSION,
	.netnsok = true,
	.parallel_ops = true,
	.module = THIS_MODULE,
	.ops = rdma_cm_nl_ops,
	.n_ops = ARRAY_SIZE(rdma_cm_nl_ops),
	.mcgrps = rcm_nl_mcgrps,
	.n_mcgrps = ARRAY_SIZE(rcm_nl_mcgrps),
};
MODULE_ALIAS_GENL_FAMILY(RDMA_CM_FAMILY_NAME);

/*
 * Start one message of a dump. Returns NULL if there is no room; pass that on to
 * rcm_nl_end_record() with a non-zero status.
 */
void *rcm_nl_begin_record(struct sk_buff *skb, struct netlink_callback *cb)
{
	const struct genlmsghdr *request = nlmsg_data(cb->nlh);
	void *header = genlmsg_put(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq,
				   &rcm_nl_family, NLM_F_MULTI, request->cmd);

	if (header)
		genl_dump_check_consistent(cb, header);
	return header;
}

/* Finish a message, or cancel it if @status is non-zero because something did not fit. */
int rcm_nl_end_record(struct sk_buff *skb, void *header, int status)
{
	if (status) {
		genlmsg_cancel(skb, header);
		return -EMSGSIZE;
	}
	genlmsg_end(skb, header);
	return 0;
}

/* A dump that calls @put for each port that the caller's network namespace can use. */
int rcm_nl_dump_ports(struct sk_buff *skb, struct netlink_callback *cb,
		      int (*put)(struct sk_buff *skb, struct netlink_callback *cb,
				 struct rcm_device *dev, u32 num))
{
	long *last_device = &cb->args[0], *next_port = &cb->args[1];
	struct rcm_device *dev = NULL;
	unsigned int num;
	int ret;

	while ((dev = rcm_device_next(dev))) {
		if (dev->index < *last_device ||
		    !rdma_dev_access_netns(dev->ibdev, sock_net(skb->sk)))
			continue;
		rdma_for_each_port(dev->ibdev, num) {
			if (dev->index == *last_device && num < *next_port)
				continue;
			ret = put(skb, cb, dev, num);
			if (ret) {
				rcm_device_put(dev);
				return rcm_nl_dump_status(skb, ret);
			}
			*last_device = dev->index;
			*next_port = num + 1;
		}
	}
	return 0;
}

int rcm_nl_put_port(struct sk_buff *skb, struct ib_device *ibdev, u32 port_num)
{
	char name[IB_DEVICE_NAME_MAX];

	/* Renaming the device frees the string of dev_name(), but only overwrites ibdev->name. */
	strscpy(name, ibdev->name, sizeof(name));
	return nla_put_string(skb, RDMA_CM_A_DEVICE, name) ?:
	       nla_put_u32(skb, RDMA_CM_A_PORT, port_num);
}

int rcm_nl_put_address(struct sk_buff *skb, int type, const struct rcm_prefix *address)
{
	int size = address->family == AF_INET ? sizeof(struct in_addr) : sizeof(struct in6_addr);

	return nla_put(skb, type, size, &address->address);
}

int rcm_nl_put_prefix(struct sk_buff *skb, const struct rcm_prefix *prefix)
{
	return rcm_nl_put_address(skb, RDMA_CM_A_PREFIX, prefix) ?:
	       nla_put_u8(skb, RDMA_CM_A_PREFIX_LEN, prefix->len);
}

/* The address family of an attribute, by its length; AF_UNSPEC if it is no IP address. */
sa_family_t rcm_nl_family_of(const struct nlattr *address, struct netlink_ext_ack *extack)
{
	if (nla_len(address) == sizeof(struct in_addr))
		return AF_INET;
	if (nla_len(address) == sizeof(struct in6_addr))
		return AF_INET6;
	NL_SET_ERR_MSG_ATTR(extack, address, "an address has 4 or 16 bytes");
	return AF_UNSPEC;
}
