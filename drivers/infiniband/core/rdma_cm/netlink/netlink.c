// SPDX-License-Identifier: GPL-2.0
/* The generic netlink family: its commands, what each accepts, and what they share. */
#include "netlink.h"

#define POLICY_WORD NLA_POLICY_RANGE(NLA_U32, RDMA_ROCE_POLICY_DEFAULT, RDMA_ROCE_POLICY_V2)

static const struct nla_policy port_attrs[] = {
	[RDMA_CM_A_DEVICE] = { .type = NLA_NUL_STRING, .len = IB_DEVICE_NAME_MAX - 1 },
	[RDMA_CM_A_PORT] = { .type = NLA_U32 },
	[RDMA_CM_A_POLICY] = POLICY_WORD,
};

static const struct nla_policy rule_attrs[] = {
	[RDMA_CM_A_POLICY] = POLICY_WORD,
	[RDMA_CM_A_PREFIX] = { .type = NLA_BINARY },
	[RDMA_CM_A_PREFIX_LEN] = { .type = NLA_U8 },
	[RDMA_CM_A_REPLACE] = { .type = NLA_FLAG },
};

static const struct nla_policy prefix_attrs[] = {
	[RDMA_CM_A_PREFIX] = { .type = NLA_BINARY },
	[RDMA_CM_A_PREFIX_LEN] = { .type = NLA_U8 },
};

static const struct nla_policy replace_attrs[] = {
	[RDMA_CM_A_PORT_POLICY] = NLA_POLICY_NESTED(port_attrs),
	[RDMA_CM_A_RULE] = NLA_POLICY_NESTED(rule_attrs),
};

static const struct nla_policy route_attrs[] = {
	[RDMA_CM_A_IFINDEX] = NLA_POLICY_MIN(NLA_S32, 1),
	[RDMA_CM_A_POLICY] = POLICY_WORD,
	[RDMA_CM_A_DESTINATION] = { .type = NLA_BINARY },
	[RDMA_CM_A_SOURCE] = { .type = NLA_BINARY },
};

static const struct nla_policy proxy_attrs[] = {
	[RDMA_CM_A_PREFIX] = { .type = NLA_BINARY },
	[RDMA_CM_A_PREFIX_LEN] = { .type = NLA_U8 },
	[RDMA_CM_A_VIA] = { .type = NLA_BINARY },
	[RDMA_CM_A_REPLACE] = { .type = NLA_FLAG },
};

static const struct nla_policy proxies_attrs[] = {
	[RDMA_CM_A_PROXY] = NLA_POLICY_NESTED(proxy_attrs),
};

static const struct nla_policy timeout_attrs[] = {
	[RDMA_CM_A_TIMEOUT] = { .type = NLA_U32 },
};

#define DUMP(name, function) { .cmd = RDMA_CM_CMD_##name, .dumpit = function }
#define DO(name, function, attrs, permission) {		\
	.cmd = RDMA_CM_CMD_##name,			\
	.doit = function,				\
	.policy = attrs##_attrs,			\
	.maxattr = ARRAY_SIZE(attrs##_attrs) - 1,	\
	.flags = permission,				\
}

static const struct genl_ops ops[] = {
	DUMP(GID_GET, rcm_nl_gid_dump),
	DUMP(PORT_GET, rcm_nl_port_dump),
	DO(PORT_SET, rcm_nl_port_set, port, GENL_UNS_ADMIN_PERM),
	DUMP(RULE_GET, rcm_nl_rule_dump),
	DO(RULE_ADD, rcm_nl_rule_add, rule, GENL_UNS_ADMIN_PERM),
	DO(RULE_DEL, rcm_nl_rule_del, prefix, GENL_UNS_ADMIN_PERM),
	DO(POLICY_REPLACE, rcm_nl_policy_replace, replace, GENL_UNS_ADMIN_PERM),
	DO(ROUTE_GET, rcm_nl_route_get, route, 0),
	DUMP(PROXY_GET, rcm_nl_rule_dump),
	DO(PROXY_ADD, rcm_nl_rule_add, proxy, GENL_UNS_ADMIN_PERM),
	DO(PROXY_DEL, rcm_nl_rule_del, prefix, GENL_UNS_ADMIN_PERM),
	DO(PROXY_REPLACE, rcm_nl_policy_replace, proxies, GENL_UNS_ADMIN_PERM),
	DUMP(ID_GET, rcm_nl_id_dump),
	DUMP(FAILURE_GET, rcm_nl_failure_dump),
	DUMP(COUNT_GET, rcm_nl_count_dump),
	DUMP(SETUP_GET, rcm_nl_setup_dump),
	DUMP(UNUSABLE_GET, rcm_nl_unusable_dump),
	{ .cmd = RDMA_CM_CMD_TIMEOUT_GET, .doit = rcm_nl_timeout_get },
	DO(TIMEOUT_SET, rcm_nl_timeout_set, timeout, GENL_UNS_ADMIN_PERM),
	{ .cmd = RDMA_CM_CMD_MONITOR_START, .doit = rcm_nl_monitor_start,
	  .flags = GENL_UNS_ADMIN_PERM },
};

static const struct genl_multicast_group groups[] = {
	[RCM_NL_GROUP_PORT_MAPPER] = {
		.name = RDMA_CM_MCGRP_PORT_MAPPER,
		.flags = GENL_MCAST_CAP_NET_ADMIN,
	},
	[RCM_NL_GROUP_MONITOR] = {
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
	.ops = ops,
	.n_ops = ARRAY_SIZE(ops),
	.mcgrps = groups,
	.n_mcgrps = ARRAY_SIZE(groups),
};
MODULE_ALIAS_GENL_FAMILY(RDMA_CM_FAMILY_NAME);

/* One message of a dump. NULL if there is no room; rcm_nl_end_record() takes that. */
void *rcm_nl_begin_record(struct sk_buff *skb, struct netlink_callback *cb)
{
	const struct genlmsghdr *request = nlmsg_data(cb->nlh);
	void *header = genlmsg_put(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq,
				   &rcm_nl_family, NLM_F_MULTI, request->cmd);

	if (header)
		genl_dump_check_consistent(cb, header);
	return header;
}

/* @status is not 0 if something did not fit. */
int rcm_nl_end_record(struct sk_buff *skb, void *header, int status)
{
	if (status) {
		genlmsg_cancel(skb, header);
		return -EMSGSIZE;
	}
	genlmsg_end(skb, header);
	return 0;
}

/* Dump what @put has to say of each port that the caller's namespace can use. */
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

	/* A rename frees the string that dev_name() returns; this one is rewritten in place. */
	strscpy(name, ibdev->name, sizeof(name));
	return nla_put_string(skb, RDMA_CM_A_DEVICE, name) ?:
	       nla_put_u32(skb, RDMA_CM_A_PORT, port_num);
}

int rcm_nl_put_address(struct sk_buff *skb, int type, const struct rcm_prefix *whole)
{
	int size = whole->family == AF_INET ? sizeof(struct in_addr) : sizeof(struct in6_addr);

	return nla_put(skb, type, size, &whole->address);
}

int rcm_nl_put_prefix(struct sk_buff *skb, const struct rcm_prefix *prefix)
{
	return rcm_nl_put_address(skb, RDMA_CM_A_PREFIX, prefix) ?:
	       nla_put_u8(skb, RDMA_CM_A_PREFIX_LEN, prefix->len);
}

/* AF_UNSPEC if the attribute is no IP address. */
sa_family_t rcm_nl_family_of(const struct nlattr *address, struct netlink_ext_ack *extack)
{
	if (nla_len(address) == sizeof(struct in_addr))
		return AF_INET;
	if (nla_len(address) == sizeof(struct in6_addr))
		return AF_INET6;
	NL_SET_ERR_MSG_ATTR(extack, address, "an address has 4 or 16 bytes");
	return AF_UNSPEC;
}
