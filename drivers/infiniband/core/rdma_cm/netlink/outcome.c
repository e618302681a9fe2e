// SPDX-License-Identifier: GPL-2.0
/* Telling the port mapper daemon how its mappings have fared. */
#include <cm_common/iw_cm_exports.h>

#include "netlink.h"

#define OUTCOME_SIZE (2 * nla_total_size(sizeof(struct in6_addr)) + 3 * nla_total_size(sizeof(u32)))

static int put_endpoint(struct sk_buff *skb, int address_type, int port_type,
			const struct sockaddr_storage *endpoint)
{
	const struct sockaddr_in6 *v6 = (const void *)endpoint;
	const struct sockaddr_in *v4 = (const void *)endpoint;

	if (endpoint->ss_family == AF_INET)
		return nla_put_in_addr(skb, address_type, v4->sin_addr.s_addr) ?:
		       nla_put_u32(skb, port_type, ntohs(v4->sin_port));
	return nla_put_in6_addr(skb, address_type, &v6->sin6_addr) ?:
	       nla_put_u32(skb, port_type, ntohs(v6->sin6_port));
}

static int put_outcome(struct sk_buff *skb, const struct iw_cm_outcome *outcome)
{
	void *header = genlmsg_put(skb, 0, 0, &rcm_nl_family, 0, RDMA_CM_CMD_MAPPING_OUTCOME);

	return rcm_nl_end_record(skb, header, !header ||
		put_endpoint(skb, RDMA_CM_A_DESTINATION, RDMA_CM_A_DESTINATION_PORT,
			     outcome->asked) ||
		put_endpoint(skb, RDMA_CM_A_MAPPED, RDMA_CM_A_MAPPED_PORT, outcome->mapped) ||
		nla_put_u32(skb, RDMA_CM_A_ERROR, -outcome->status));
}

static int tell_outcome(struct notifier_block *watcher, unsigned long unused, void *outcome)
{
	struct sk_buff *skb;

	if (!genl_has_listeners(&rcm_nl_family, &init_net, RCM_NL_GROUP_PORT_MAPPER))
		return NOTIFY_DONE;
	skb = genlmsg_new(OUTCOME_SIZE, GFP_ATOMIC);
	if (!skb || put_outcome(skb, outcome)) {
		nlmsg_free(skb);
		/* The daemon then trusts none of its cache. */
		genl_set_err(&rcm_nl_family, &init_net, 0, RCM_NL_GROUP_PORT_MAPPER, -ENOBUFS);
		return NOTIFY_DONE;
	}
	genlmsg_multicast(&rcm_nl_family, skb, 0, RCM_NL_GROUP_PORT_MAPPER, GFP_ATOMIC);
	return NOTIFY_OK;
}

struct notifier_block rcm_nl_outcome_watcher = { .notifier_call = tell_outcome };
