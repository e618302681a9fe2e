// SPDX-License-Identifier: GPL-2.0
/*
 * The notification that tells the port mapper daemon whether a connect to a mapped address has
 * succeeded, so that the daemon can drop stale entries from its cache.
 */
#include <cm_common/iw_cm_exports.h>

#include "netlink.h"

#define RCM_NL_OUTCOME_SIZE \
	(2 * nla_total_size(sizeof(struct in6_addr)) + 3 * nla_total_size(sizeof(u32)))

static int rcm_nl_put_endpoint(struct sk_buff *skb, int address_type, int port_type,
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

static int rcm_nl_fill_mapping_outcome(struct sk_buff *skb, const struct iw_cm_outcome *outcome)
{
	void *header = genlmsg_put(skb, 0, 0, &rcm_nl_family, 0, RDMA_CM_CMD_MAPPING_OUTCOME);

	return rcm_nl_end_record(skb, header, !header ||
				 rcm_nl_put_endpoint(skb, RDMA_CM_A_DESTINATION,
						     RDMA_CM_A_DESTINATION_PORT, outcome->asked) ||
				 rcm_nl_put_endpoint(skb, RDMA_CM_A_MAPPED,
						     RDMA_CM_A_MAPPED_PORT, outcome->mapped) ||
				 nla_put_u32(skb, RDMA_CM_A_ERROR, -outcome->status));
}

void rcm_nl_notify_mapping_outcome(const struct iw_cm_outcome *outcome)
{
	struct sk_buff *skb;

	if (!genl_has_listeners(&rcm_nl_family, &init_net, RDMA_CM_NLGRP_PORT_MAPPER))
		return;
	skb = genlmsg_new(RCM_NL_OUTCOME_SIZE, GFP_ATOMIC);
	if (!skb || rcm_nl_fill_mapping_outcome(skb, outcome)) {
		nlmsg_free(skb);
		/* A daemon that is told of a lost notification drops its whole cache. */
		genl_set_err(&rcm_nl_family, &init_net, 0, RDMA_CM_NLGRP_PORT_MAPPER, -ENOBUFS);
		return;
	}
	genlmsg_multicast(&rcm_nl_family, skb, 0, RDMA_CM_NLGRP_PORT_MAPPER, GFP_ATOMIC);
}
