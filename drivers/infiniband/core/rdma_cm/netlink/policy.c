// SPDX-License-Identifier: GPL-2.0
/*
 * The commands that show and change a network namespace's settings: the RoCE policy of ports, and
 * the RoCE and proxy rules by destination.
 *
 * A change is made to a copy of the policy, which replaces it only if the whole request is valid.
 */
#include <net/ipv6.h>

#include "../namespace.h"
#include "netlink.h"

static u32 rcm_nl_roce_version(enum ib_gid_type type)
{
	return type == IB_GID_TYPE_ROCE ? RDMA_CM_ROCE_VERSION_V1 : RDMA_CM_ROCE_VERSION_V2;
}

static int rcm_nl_fill_roce_port(struct sk_buff *skb, struct netlink_callback *cb,
				 struct rcm_device *dev, u32 num)
{
	u32 default_version = rcm_nl_roce_version(READ_ONCE(dev->defaults[num].gid_type));
	void *header = rcm_nl_begin_record(skb, cb);
	enum rdma_roce_policy policy;
	u32 versions = 0;

	if (rcm_port_has_type(dev->ibdev, num, IB_GID_TYPE_ROCE))
		versions |= RDMA_CM_ROCE_VERSION_V1;
	if (rcm_port_has_type(dev->ibdev, num, IB_GID_TYPE_ROCE_UDP_ENCAP))
		versions |= RDMA_CM_ROCE_VERSION_V2;
	rcu_read_lock();
	policy = rcm_policy_of_port(rcm_policy_rcu(sock_net(skb->sk)), dev->ibdev, num);
	rcu_read_unlock();
	return rcm_nl_end_record(skb, header, !header || rcm_nl_put_port(skb, dev->ibdev, num) ||
				 nla_put_u32(skb, RDMA_CM_A_POLICY, policy) ||
				 nla_put_u32(skb, RDMA_CM_A_VERSIONS, versions) ||
				 nla_put_u32(skb, RDMA_CM_A_DEFAULT_VERSION, default_version));
}

static int rcm_nl_fill_port_if_roce(struct sk_buff *skb, struct netlink_callback *cb,
				    struct rcm_device *dev, u32 num)
{
	return rdma_protocol_roce(dev->ibdev, num) ? rcm_nl_fill_roce_port(skb, cb, dev, num) : 0;
}

int rdma_cm_nl_port_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	return rcm_nl_dump_ports(skb, cb, rcm_nl_fill_port_if_roce);
}

/* RoCE rules and proxy rules share their handlers; the command says which kind is meant. */
static enum rcm_rule_kind rcm_nl_rule_kind(const struct nlmsghdr *request)
{
	u8 command = ((const struct genlmsghdr *)nlmsg_data(request))->cmd;

	return command >= RDMA_CM_CMD_PROXY_GET ? RCM_RULE_PROXY : RCM_RULE_ROCE;
}

static int rcm_nl_put_rule(struct sk_buff *skb, const struct rcm_rule *rule)
{
	return rcm_nl_put_prefix(skb, &rule->prefix) ?:
	       rule->kind == RCM_RULE_PROXY ? rcm_nl_put_address(skb, RDMA_CM_A_VIA, &rule->via) :
					      nla_put_u32(skb, RDMA_CM_A_POLICY, rule->policy);
}

int rdma_cm_nl_rule_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	const struct rcm_policy *policy;
	const struct rcm_rule *rule;
	long *next = &cb->args[0];
	void *header;
	int ret = 0;

	rcu_read_lock();
	policy = rcm_policy_rcu(sock_net(skb->sk));
	cb->seq = policy->generation;
	for (; *next < policy->rule_count; ++*next) {
		rule = &policy->rules[*next];
		if (rule->kind != rcm_nl_rule_kind(cb->nlh))
			continue;
		header = rcm_nl_begin_record(skb, cb);
		ret = rcm_nl_end_record(skb, header, !header || rcm_nl_put_rule(skb, rule));
		if (ret)
			break;
	}
	rcu_read_unlock();
	return rcm_nl_dump_status(skb, ret);
}

/*
 * The attributes that describe one port's policy or one rule: either the whole request, or one
 * @nest of it. This lives on the handler's stack.
 */
struct rcm_nl_setting {
	struct genl_info *info;
	const struct nlattr *nest;
	struct nlattr **attrs;
};

static bool rcm_nl_attr_missing(const struct rcm_nl_setting *setting, int type)
{
	return NL_REQ_ATTR_CHECK(setting->info->extack, setting->nest, setting->attrs, type);
}

/* Blame attribute @type in the extended ack, and return @status. @text must be a constant. */
static int rcm_nl_bad_attr(const struct rcm_nl_setting *setting, int type, const char *text,
			   int status)
{
	struct netlink_ext_ack *extack = setting->info->extack;

	NL_SET_BAD_ATTR(extack, setting->attrs[type]);
	extack->_msg = text;
	return status;
}

static int rcm_nl_check_port_policy(const struct rcm_nl_setting *setting, struct ib_device *ibdev,
				    const struct rcm_port_policy *port)
{
	if (!rdma_is_port_valid(ibdev, port->port_num))
		return rcm_nl_bad_attr(setting, RDMA_CM_A_PORT, "the device has no such port",
				       -ENODEV);
	if (!rdma_protocol_roce(ibdev, port->port_num))
		return rcm_nl_bad_attr(setting, RDMA_CM_A_PORT, "not a RoCE port", -EOPNOTSUPP);
	if ((port->policy == RDMA_ROCE_POLICY_V1 &&
	     !rcm_port_has_type(ibdev, port->port_num, IB_GID_TYPE_ROCE)) ||
	    (port->policy == RDMA_ROCE_POLICY_V2 &&
	     !rcm_port_has_type(ibdev, port->port_num, IB_GID_TYPE_ROCE_UDP_ENCAP)))
		return rcm_nl_bad_attr(setting, RDMA_CM_A_POLICY,
				       "the port lacks that RoCE version", -EPROTONOSUPPORT);
	return 0;
}

static int rcm_nl_set_port_policy(struct rcm_policy *draft, const struct rcm_nl_setting *setting)
{
	struct nlattr **attrs = setting->attrs;
	struct rcm_port_policy port;
	struct rcm_device *dev;
	int ret;

	if (rcm_nl_attr_missing(setting, RDMA_CM_A_DEVICE) ||
	    rcm_nl_attr_missing(setting, RDMA_CM_A_PORT) ||
	    rcm_nl_attr_missing(setting, RDMA_CM_A_POLICY))
		return -EINVAL;
	dev = rcm_device_named(nla_data(attrs[RDMA_CM_A_DEVICE]), genl_info_net(setting->info));
	if (!dev)
		return rcm_nl_bad_attr(setting, RDMA_CM_A_DEVICE, "no such RDMA device", -ENODEV);
	port.device_index = dev->ibdev->index;
	port.port_num = nla_get_u32(attrs[RDMA_CM_A_PORT]);
	port.policy = nla_get_u32(attrs[RDMA_CM_A_POLICY]);
	ret = rcm_nl_check_port_policy(setting, dev->ibdev, &port);
	rcm_device_put(dev);
	if (!ret && rcm_draft_set_port(draft, &port, !setting->nest))
		ret = rcm_nl_bad_attr(setting, RDMA_CM_A_PORT, "the port is named twice", -EEXIST);
	return ret;
}

static int rcm_nl_parse_prefix(const struct rcm_nl_setting *setting, struct rcm_prefix *prefix)
{
	const struct nlattr *address = setting->attrs[RDMA_CM_A_PREFIX];
	struct in6_addr given = {};

	if (rcm_nl_attr_missing(setting, RDMA_CM_A_PREFIX) ||
	    rcm_nl_attr_missing(setting, RDMA_CM_A_PREFIX_LEN))
		return -EINVAL;
	prefix->family = rcm_nl_family_of(address, setting->info->extack);
	if (!prefix->family)
		return -EINVAL;
	prefix->len = nla_get_u8(setting->attrs[RDMA_CM_A_PREFIX_LEN]);
	if (prefix->len > nla_len(address) * BITS_PER_BYTE)
		return rcm_nl_bad_attr(setting, RDMA_CM_A_PREFIX_LEN,
				       "the prefix is longer than its address", -EINVAL);
	nla_memcpy(&given, address, sizeof(given));
	ipv6_addr_prefix(&prefix->address, &given, prefix->len);
	if (!ipv6_addr_equal(&prefix->address, &given))
		return rcm_nl_bad_attr(setting, RDMA_CM_A_PREFIX,
				       "the address has bits set beyond the prefix", -EINVAL);
	return 0;
}

static int rcm_nl_parse_proxy(const struct rcm_nl_setting *setting, struct rcm_prefix *via)
{
	union rcm_address address;

	if (rcm_nl_attr_missing(setting, RDMA_CM_A_VIA))
		return -EINVAL;
	via->family = rcm_nl_family_of(setting->attrs[RDMA_CM_A_VIA], setting->info->extack);
	if (!via->family)
		return -EINVAL;
	nla_memcpy(&via->address, setting->attrs[RDMA_CM_A_VIA], sizeof(via->address));
	rcm_address_from_ip(&address, via->family, &via->address, 0);
	if (rcm_address_is_wildcard(&address) ||
	    (via->family == AF_INET ? ipv4_is_multicast(address.v4.sin_addr.s_addr) :
				      ipv6_addr_is_multicast(&via->address)))
		return rcm_nl_bad_attr(setting, RDMA_CM_A_VIA, "not the address of a host",
				       -EINVAL);
	return 0;
}

static int rcm_nl_parse_rule(const struct rcm_nl_setting *setting, struct rcm_rule *rule)
{
	*rule = (struct rcm_rule) { .kind = rcm_nl_rule_kind(setting->info->nlhdr) };
	if (rcm_nl_parse_prefix(setting, &rule->prefix))
		return -EINVAL;
	if (rule->kind == RCM_RULE_PROXY)
		return rcm_nl_parse_proxy(setting, &rule->via);
	if (rcm_nl_attr_missing(setting, RDMA_CM_A_POLICY))
		return -EINVAL;
	rule->policy = nla_get_u32(setting->attrs[RDMA_CM_A_POLICY]);
	return 0;
}

static int rcm_nl_add_rule(struct rcm_policy *draft, const struct rcm_nl_setting *setting)
{
	struct rcm_rule rule;
	int ret;

	if (rcm_nl_parse_rule(setting, &rule))
		return -EINVAL;
	ret = rcm_draft_add_rule(draft, &rule, setting->attrs[RDMA_CM_A_REPLACE]);
	if (ret == -EEXIST)
		return rcm_nl_bad_attr(setting, RDMA_CM_A_PREFIX, "the prefix has a rule already",
				       ret);
	if (ret)
		return rcm_nl_bad_attr(setting, RDMA_CM_A_PREFIX,
				       "the limit is " __stringify(RDMA_CM_MAX_RULES) " rules",
				       ret);
	return 0;
}

static int rcm_nl_delete_rule(struct rcm_policy *draft, const struct rcm_nl_setting *setting)
{
	struct rcm_rule rule = { .kind = rcm_nl_rule_kind(setting->info->nlhdr) };

	if (rcm_nl_parse_prefix(setting, &rule.prefix))
		return -EINVAL;
	if (rcm_draft_delete_rule(draft, &rule))
		return rcm_nl_bad_attr(setting, RDMA_CM_A_PREFIX, "the prefix has no rule",
				       -ENOENT);
	return 0;
}

static int rcm_nl_edit_policy(struct genl_info *info,
			      int (*edit)(struct rcm_policy *draft,
					  const struct rcm_nl_setting *setting))
{
	struct rcm_policy *draft = rcm_draft_begin(genl_info_net(info), 1, 1);
	struct rcm_nl_setting setting = { .info = info, .attrs = info->attrs };

	return draft ? rcm_draft_end(genl_info_net(info), draft, edit(draft, &setting)) : -ENOMEM;
}

int rdma_cm_nl_port_set_doit(struct sk_buff *skb, struct genl_info *info)
{
	return rcm_nl_edit_policy(info, rcm_nl_set_port_policy);
}

int rdma_cm_nl_rule_add_doit(struct sk_buff *skb, struct genl_info *info)
{
	return rcm_nl_edit_policy(info, rcm_nl_add_rule);
}

int rdma_cm_nl_rule_del_doit(struct sk_buff *skb, struct genl_info *info)
{
	return rcm_nl_edit_policy(info, rcm_nl_delete_rule);
}

static int rcm_nl_parse_replacement(struct rcm_policy *draft, struct genl_info *info)
{
	struct nlattr *attrs[RDMA_CM_A_MAX + 1];
	struct rcm_nl_setting setting = { .info = info, .attrs = attrs };
	int left, ret;

	rcm_draft_clear(draft, rcm_nl_rule_kind(info->nlhdr));
	nlmsg_for_each_attr(setting.nest, info->nlhdr, GENL_HDRLEN, left) {
		/* Netlink has validated the nest against its policy already. */
		ret = nla_parse_nested(attrs, RDMA_CM_A_MAX, setting.nest, NULL, info->extack);
		if (!ret && nla_type(setting.nest) == RDMA_CM_A_PORT_POLICY)
			ret = rcm_nl_set_port_policy(draft, &setting);
		else if (!ret)
			ret = rcm_nl_add_rule(draft, &setting);
		if (ret)
			return ret;
	}
	return 0;
}

int rdma_cm_nl_policy_replace_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct rcm_policy *draft;
	const struct nlattr *nest;
	u32 ports = 0, rules = 0;
	int left;

	nlmsg_for_each_attr(nest, info->nlhdr, GENL_HDRLEN, left) {
		if (nla_type(nest) == RDMA_CM_A_PORT_POLICY)
			ports++;
		else
			rules++;
	}
	draft = rcm_draft_begin(genl_info_net(info), ports, rules);
	return draft ? rcm_draft_end(genl_info_net(info), draft,
				     rcm_nl_parse_replacement(draft, info)) :
		       -ENOMEM;
}

/* Each proxy command shares the handler of its RoCE counterpart; see rcm_nl_rule_kind(). */
int rdma_cm_nl_proxy_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	return rdma_cm_nl_rule_get_dumpit(skb, cb);
}

int rdma_cm_nl_proxy_add_doit(struct sk_buff *skb, struct genl_info *info)
{
	return rdma_cm_nl_rule_add_doit(skb, info);
}

int rdma_cm_nl_proxy_del_doit(struct sk_buff *skb, struct genl_info *info)
{
	return rdma_cm_nl_rule_del_doit(skb, info);
}

int rdma_cm_nl_proxy_replace_doit(struct sk_buff *skb, struct genl_info *info)
{
	return rdma_cm_nl_policy_replace_doit(skb, info);
}
