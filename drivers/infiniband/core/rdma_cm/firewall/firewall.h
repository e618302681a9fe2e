/* SPDX-License-Identifier: GPL-2.0 */
/* The TCP handshake that is shown to the firewall, and the functions of this folder. */
#ifndef RDMA_CM_FIREWALL_H
#define RDMA_CM_FIREWALL_H

#include <cm_common/tcp_flow.h>

#include "../address.h"

/**
 * struct rcm_handshake - one check in progress, on its caller's stack
 * @flow: what is asked
 * @local: the flow's address. The client's port may differ from the flow's.
 * @peer: likewise
 * @dst: the route to the peer, with a reference
 * @peer_is_local: that route leads to this host
 * @conntrack: the entry that the handshake has created, with a reference; or NULL
 * @collides: a connection that is being tracked already has these addresses and ports
 * @next_seq: the next sequence number, of ours and of the peer
 */
struct rcm_handshake {
	struct rdma_tcp_flow *flow;
	union rcm_address local;
	union rcm_address peer;
	struct dst_entry *dst;
	bool peer_is_local;
	struct nf_conn *conntrack;
	bool collides;
	u32 next_seq[2];
};

static inline bool rcm_handshake_is_ipv6(const struct rcm_handshake *handshake)
{
	return IS_ENABLED(CONFIG_IPV6) && handshake->peer.any.sa_family == AF_INET6;
}

/* netfilter.c. These need RCU, with BHs off. The packet is gone if they return false. */
bool rcm_netfilter_ingress(struct rcm_handshake *handshake, struct sk_buff *skb);
bool rcm_netfilter_egress(struct rcm_handshake *handshake, struct sk_buff *skb);
bool rcm_netfilter_inet(struct rcm_handshake *handshake, unsigned int hook, struct sk_buff *skb);
void rcm_netfilter_forget(struct rcm_handshake *handshake);

/* route.c */
int rcm_handshake_route(struct rcm_handshake *handshake);
bool rcm_handshake_route_input(struct rcm_handshake *handshake, struct sk_buff *skb,
			       struct net_device *arrival);

/* segment.c */
struct sk_buff *rcm_segment_create(struct rcm_handshake *handshake, struct net_device *ndev,
				   bool from_peer, u8 flags);
bool rcm_segment_is_translated(struct rcm_handshake *handshake, struct sk_buff *skb,
			       bool from_peer);

#endif /* RDMA_CM_FIREWALL_H */
