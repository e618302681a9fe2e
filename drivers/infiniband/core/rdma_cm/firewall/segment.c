// SPDX-License-Identifier: GPL-2.0
/* Building the TCP segments of a handshake. None of them is ever transmitted or given to TCP. */
#include <linux/etherdevice.h>
#include <net/ip.h>
#include <net/ip6_checksum.h>
#include <net/tcp.h>

#include "firewall.h"

/* What a typical host sends, since some rule sets drop SYNs that look odd. */
#define SEGMENT_TTL	64
#define SEGMENT_WINDOW	64240
#define SEGMENT_MSS	1440

static void rcm_segment_put_tcp(struct rcm_handshake *handshake, struct sk_buff *skb,
				bool from_peer, u8 flags)
{
	struct tcphdr *tcp = skb_put_zero(skb, sizeof(*tcp));

	tcp->source = htons(rcm_address_port(from_peer ? &handshake->peer : &handshake->local));
	tcp->dest = htons(rcm_address_port(from_peer ? &handshake->local : &handshake->peer));
	tcp->seq = htonl(handshake->next_seq[from_peer]);
	tcp->window = htons(SEGMENT_WINDOW);
	if (flags & TCPHDR_ACK) {
		tcp->ack = 1;
		tcp->ack_seq = htonl(handshake->next_seq[!from_peer]);
	}
	if (flags & TCPHDR_SYN) {
		__be32 mss = htonl(TCPOPT_MSS << 24 | TCPOLEN_MSS << 16 | SEGMENT_MSS);

		tcp->syn = 1;
		handshake->next_seq[from_peer]++;
		skb_put_data(skb, &mss, sizeof(mss));
	}
	tcp->doff = skb->len / 4;
	skb_reset_transport_header(skb);
}

static void rcm_segment_push_ipv4(struct sk_buff *skb, __be32 from, __be32 to)
{
	struct iphdr *ip;

	tcp_hdr(skb)->check = tcp_v4_check(skb->len, from, to,
					   csum_partial(skb->data, skb->len, 0));
	ip = memset(skb_push(skb, sizeof(*ip)), 0, sizeof(*ip));
	ip->version = IPVERSION;
	ip->ihl = sizeof(*ip) / 4;
	ip->tot_len = htons(skb->len);
	ip->frag_off = htons(IP_DF);
	ip->ttl = SEGMENT_TTL;
	ip->protocol = IPPROTO_TCP;
	ip->saddr = from;
	ip->daddr = to;
	ip_send_check(ip);
	skb->protocol = htons(ETH_P_IP);
}

static void rcm_segment_push_ipv6(struct sk_buff *skb, const struct in6_addr *from,
				  const struct in6_addr *to)
{
	struct ipv6hdr *ip;

	tcp_hdr(skb)->check = tcp_v6_check(skb->len, from, to,
					   csum_partial(skb->data, skb->len, 0));
	ip = skb_push(skb, sizeof(*ip));
	ip6_flow_hdr(ip, 0, 0);
	ip->payload_len = htons(skb->len - sizeof(*ip));
	ip->nexthdr = IPPROTO_TCP;
	ip->hop_limit = SEGMENT_TTL;
	ip->saddr = *from;
	ip->daddr = *to;
	IP6CB(skb)->nhoff = offsetof(struct ipv6hdr, nexthdr);
	skb->protocol = htons(ETH_P_IPV6);
}

/* The last hop of the peer's packets is taken to be the first hop of ours. */
static void rcm_segment_get_neighbour(struct rcm_handshake *handshake, struct net_device *ndev,
				      u8 *mac)
{
	const void *peer = &handshake->peer.v4.sin_addr;
	struct neighbour *neighbour;

	if (rcm_handshake_is_ipv6(handshake))
		peer = &handshake->peer.v6.sin6_addr;
	if (handshake->peer_is_local || handshake->dst->dev != ndev)
		return;
	neighbour = dst_neigh_lookup(handshake->dst, peer);
	if (!neighbour)
		return;
	neigh_ha_snapshot(mac, neighbour, ndev);
	neigh_release(neighbour);
}

/* Leaves the header in front of the data, as a driver does on reception. */
static void rcm_segment_set_link_header(struct rcm_handshake *handshake, struct sk_buff *skb)
{
	struct net_device *ndev = skb->dev;
	struct ethhdr *eth = memset(skb_push(skb, ndev->hard_header_len), 0, ndev->hard_header_len);

	skb_reset_mac_header(skb);
	if (ndev->type == ARPHRD_ETHER && ndev->addr_len == ETH_ALEN &&
	    ndev->hard_header_len >= ETH_HLEN) {
		memcpy(eth->h_dest, ndev->dev_addr, ETH_ALEN);
		rcm_segment_get_neighbour(handshake, ndev, eth->h_source);
		eth->h_proto = skb->protocol;
	}
	__skb_pull(skb, ndev->hard_header_len);
	skb_reset_mac_len(skb);
}

/* Returns the next segment with these TCPHDR_ @flags on @ndev, or NULL. */
struct sk_buff *rcm_segment_create(struct rcm_handshake *handshake, struct net_device *ndev,
				   bool from_peer, u8 flags)
{
	const union rcm_address *from = from_peer ? &handshake->peer : &handshake->local;
	const union rcm_address *to = from_peer ? &handshake->local : &handshake->peer;
	unsigned int headroom = LL_RESERVED_SPACE(ndev) + sizeof(struct ipv6hdr);
	struct sk_buff *skb = alloc_skb(headroom + sizeof(struct tcphdr) + TCPOLEN_MSS,
					GFP_ATOMIC | __GFP_NOMEMALLOC);

	if (!skb)
		return NULL;
	skb_reserve(skb, headroom);
	rcm_segment_put_tcp(handshake, skb, from_peer, flags);
	if (rcm_handshake_is_ipv6(handshake))
		rcm_segment_push_ipv6(skb, &from->v6.sin6_addr, &to->v6.sin6_addr);
	else
		rcm_segment_push_ipv4(skb, from->v4.sin_addr.s_addr, to->v4.sin_addr.s_addr);
	skb_reset_network_header(skb);
	skb->dev = ndev;
	if (from_peer)
		rcm_segment_set_link_header(handshake, skb);
	return skb;
}

/* Has a rule changed an address or a port of the segment? */
bool rcm_segment_is_translated(struct rcm_handshake *handshake, struct sk_buff *skb, bool from_peer)
{
	const union rcm_address *from = from_peer ? &handshake->peer : &handshake->local;
	const union rcm_address *to = from_peer ? &handshake->local : &handshake->peer;

	if (ntohs(tcp_hdr(skb)->source) != rcm_address_port(from) ||
	    ntohs(tcp_hdr(skb)->dest) != rcm_address_port(to))
		return true;
	if (rcm_handshake_is_ipv6(handshake))
		return !ipv6_addr_equal(&ipv6_hdr(skb)->saddr, &from->v6.sin6_addr) ||
		       !ipv6_addr_equal(&ipv6_hdr(skb)->daddr, &to->v6.sin6_addr);
	return ip_hdr(skb)->saddr != from->v4.sin_addr.s_addr ||
	       ip_hdr(skb)->daddr != to->v4.sin_addr.s_addr;
}
