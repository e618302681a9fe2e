// SPDX-License-Identifier: GPL-2.0
/*
 * The commands that decide whether a network namespace's connections begin, and when they end: the
 * firewall, the default connect timeout, the default keepalive period, and killing an id.
 */
#include "../core.h"
#include "../namespace.h"
#include "netlink.h"

static int rcm_nl_reply_u32(struct genl_info *info, int type, u32 value)
{
	struct sk_buff *reply = genlmsg_new(nla_total_size(sizeof(u32)), GFP_KERNEL);
	void *header;

	if (!reply)
		return -ENOMEM;
	header = genlmsg_put_reply(reply, info, &rcm_nl_family, 0, info->genlhdr->cmd);
	if (!rcm_nl_end_record(reply, header, !header || nla_put_u32(reply, type, value)))
		return genlmsg_reply(reply, info);
	nlmsg_free(reply);
	return -EMSGSIZE;
}

int rdma_cm_nl_timeout_get_doit(struct sk_buff *skb, struct genl_info *info)
{
	return rcm_nl_reply_u32(info, RDMA_CM_A_TIMEOUT,
				READ_ONCE(rcm_namespace(genl_info_net(info))->connect_timeout_ms));
}

int rdma_cm_nl_timeout_set_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct nlattr *timeout = info->attrs[RDMA_CM_A_TIMEOUT];

	if (GENL_REQ_ATTR_CHECK(info, RDMA_CM_A_TIMEOUT))
		return -EINVAL;
	if (nla_get_u32(timeout) > RDMA_CM_MAX_TIMEOUT_MS) {
		NL_SET_ERR_MSG_ATTR(info->extack, timeout, "the limit is an hour");
		return -ERANGE;
	}
	WRITE_ONCE(rcm_namespace(genl_info_net(info))->connect_timeout_ms, nla_get_u32(timeout));
	return 0;
}

int rdma_cm_nl_keepalive_get_doit(struct sk_buff *skb, struct genl_info *info)
{
	return rcm_nl_reply_u32(info, RDMA_CM_A_KEEPALIVE,
				READ_ONCE(rcm_namespace(genl_info_net(info))->keepalive_ms));
}

int rdma_cm_nl_keepalive_set_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct nlattr *period = info->attrs[RDMA_CM_A_KEEPALIVE];

	if (GENL_REQ_ATTR_CHECK(info, RDMA_CM_A_KEEPALIVE))
		return -EINVAL;
	if (!rcm_keepalive_is_valid(nla_get_u32(period))) {
		NL_SET_ERR_MSG_ATTR(info->extack, period, "the limits are a second and an hour");
		return -ERANGE;
	}
	rcm_keepalive_set_default(genl_info_net(info), nla_get_u32(period));
	return 0;
}

int rdma_cm_nl_firewall_get_doit(struct sk_buff *skb, struct genl_info *info)
{
	return rcm_nl_reply_u32(info, RDMA_CM_A_FIREWALL,
				READ_ONCE(rcm_namespace(genl_info_net(info))->firewall));
}

int rdma_cm_nl_firewall_set_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct nlattr *on = info->attrs[RDMA_CM_A_FIREWALL];

	if (GENL_REQ_ATTR_CHECK(info, RDMA_CM_A_FIREWALL))
		return -EINVAL;
	if (nla_get_u32(on) > 1) {
		NL_SET_ERR_MSG_ATTR(info->extack, on, "it is neither 0 nor 1");
		return -ERANGE;
	}
	WRITE_ONCE(rcm_namespace(genl_info_net(info))->firewall, nla_get_u32(on));
	return 0;
}

int rdma_cm_nl_id_kill_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct nlattr *serial = info->attrs[RDMA_CM_A_ID];
	int ret;

	if (GENL_REQ_ATTR_CHECK(info, RDMA_CM_A_ID))
		return -EINVAL;
	ret = rcm_kill(genl_info_net(info), nla_get_u32(serial));
	if (ret == -ENOENT)
		NL_SET_ERR_MSG_ATTR(info->extack, serial, "there is no such id");
	else if (ret)
		NL_SET_ERR_MSG_ATTR(info->extack, serial, "it is neither connected nor connecting");
	return ret;
}
