// SPDX-License-Identifier: GPL-2.0
/* Showing and setting a namespace's default connect timeout. */
#include "../namespace.h"
#include "netlink.h"

int rcm_nl_timeout_get(struct sk_buff *skb, struct genl_info *info)
{
	u32 timeout_ms = READ_ONCE(rcm_namespace(genl_info_net(info))->connect_timeout_ms);
	struct sk_buff *reply = genlmsg_new(nla_total_size(sizeof(u32)), GFP_KERNEL);
	void *header;

	if (!reply)
		return -ENOMEM;
	header = genlmsg_put_reply(reply, info, &rcm_nl_family, 0, RDMA_CM_CMD_TIMEOUT_GET);
	if (!rcm_nl_end_record(reply, header,
			       !header || nla_put_u32(reply, RDMA_CM_A_TIMEOUT, timeout_ms)))
		return genlmsg_reply(reply, info);
	nlmsg_free(reply);
	return -EMSGSIZE;
}

int rcm_nl_timeout_set(struct sk_buff *skb, struct genl_info *info)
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
