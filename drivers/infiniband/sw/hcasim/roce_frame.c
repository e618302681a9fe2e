// SPDX-License-Identifier: GPL-2.0
/*
 * Building and parsing RoCE frames. Like a real adapter, a port does no routing and no
 * neighbour lookup. A frame goes to the MAC address in the address handle, on the interface
 * of the source GID, and in the RoCE version of that GID.
 */

#include <linux/crc32.h>
#include <linux/etherdevice.h>
#include <linux/udp.h>
#include <net/ip.h>
#include <rdma/ib_addr.h>

#include "roce.h"

/* The most frames that wait in a port's receive queue; a real port's buffer is finite too. */
#define BACKLOG		8192
/* The offset of the BTH byte that has the congestion bits, which the ICRC does not cover. */
#define BTH_VARIANT	4

/* What a received frame carries in skb->cb. */
struct hcasim_skb_cb {
	enum rdma_network_type network;
	u16 vlan_id;
};

static unsigned int hcasim_network_header_len(enum rdma_network_type network)
{
	return network == RDMA_NETWORK_IPV4 ? sizeof(struct iphdr) : sizeof(struct ib_grh);
}

static unsigned int hcasim_bth_offset(enum rdma_network_type network)
{
	return hcasim_network_header_len(network) +
	       (network == RDMA_NETWORK_ROCE_V1 ? 0 : IB_UDP_BYTES);
}

/*
 * Computes the ICRC of a packet that begins with its network header. All ones stand in for
 * the LRH and for the fields that routers change.
 */
static u32 hcasim_icrc(const struct sk_buff *skb, enum rdma_network_type network)
{
	u8 masked[IB_LRH_BYTES + IB_GRH_BYTES + IB_UDP_BYTES + IB_BTH_BYTES] __aligned(8);
	unsigned int bth = hcasim_bth_offset(network), headers = bth + IB_BTH_BYTES;
	u8 *packet = masked + IB_LRH_BYTES;
	struct ib_grh *grh = (struct ib_grh *)packet;
	struct iphdr *ip = (struct iphdr *)packet;
	u32 crc;

	memset(masked, 0xff, IB_LRH_BYTES);
	memcpy(packet, skb->data, headers);
	if (network == RDMA_NETWORK_IPV4) {
		ip->tos = 0xff;
		ip->ttl = 0xff;
		ip->check = CSUM_MANGLED_0;
	} else {
		grh->version_tclass_flow |= cpu_to_be32(GENMASK(27, 0));
		grh->hop_limit = 0xff;
	}
	if (network != RDMA_NETWORK_ROCE_V1)
		((struct udphdr *)(packet + bth - IB_UDP_BYTES))->check = CSUM_MANGLED_0;
	packet[bth + BTH_VARIANT] = 0xff;

	crc = crc32_le(~0, masked, IB_LRH_BYTES + headers);
	return ~crc32_le(crc, skb->data + headers, skb->len - headers - IB_ICRC_BYTES);
}

static void hcasim_push_udp(struct sk_buff *skb, u16 source_port)
{
	struct udphdr *udp = skb_push(skb, sizeof(*udp));

	skb_reset_transport_header(skb);
	*udp = (struct udphdr) {
		.source = htons(source_port),
		.dest = htons(ROCE_V2_UDP_DPORT),
		.len = htons(skb->len),
	};
}

static __be32 hcasim_gid_to_ipv4(const union ib_gid *gid)
{
	return ((const struct in6_addr *)gid)->s6_addr32[3];
}

static void hcasim_push_ipv4(struct sk_buff *skb, const struct ib_global_route *route,
			     const union ib_gid *sgid)
{
	struct iphdr *ip = skb_push(skb, sizeof(*ip));

	*ip = (struct iphdr) {
		.version = 4,
		.ihl = sizeof(*ip) / 4,
		.tos = route->traffic_class,
		.tot_len = htons(skb->len),
		.frag_off = htons(IP_DF),
		.ttl = route->hop_limit,
		.protocol = IPPROTO_UDP,
	};
	ip->saddr = hcasim_gid_to_ipv4(sgid);
	ip->daddr = hcasim_gid_to_ipv4(&route->dgid);
	ip_send_check(ip);
}

static void hcasim_roce_push_headers(struct sk_buff *skb, const struct hcasim_gid *source,
				     const struct rdma_ah_attr *av, u16 udp_port)
{
	struct ethhdr *eth;

	if (source->network == RDMA_NETWORK_ROCE_V1) {
		hcasim_push_grh(skb, &av->grh, &source->gid, HCASIM_GRH_NEXT_BTH);
		skb->protocol = htons(ETH_P_IBOE);
	} else if (source->network == RDMA_NETWORK_IPV4) {
		hcasim_push_udp(skb, udp_port);
		hcasim_push_ipv4(skb, &av->grh, &source->gid);
		skb->protocol = htons(ETH_P_IP);
	} else {
		hcasim_push_udp(skb, udp_port);
		hcasim_push_grh(skb, &av->grh, &source->gid, IPPROTO_UDP);
		skb->protocol = htons(ETH_P_IPV6);
	}
	skb_reset_network_header(skb);
	put_unaligned_le32(hcasim_icrc(skb, source->network),
			   skb_tail_pointer(skb) - IB_ICRC_BYTES);

	eth = skb_push(skb, sizeof(*eth));
	skb_reset_mac_header(skb);
	memcpy(eth->h_dest, av->roce.dmac, ETH_ALEN);
	memcpy(eth->h_source, source->netdev->dev_addr, ETH_ALEN);
	eth->h_proto = skb->protocol;
	skb->dev = source->netdev;
}

static bool hcasim_roce_can_send(const struct hcasim_gid *source, const struct rdma_ah_attr *av,
				 u32 length)
{
	if (!source || source->port->phys.state != IB_PORT_ACTIVE ||
	    hcasim_bth_offset(source->network) + length > READ_ONCE(source->netdev->mtu))
		return false;
	return source->network == RDMA_NETWORK_ROCE_V1 ||
	       ipv6_addr_v4mapped((const struct in6_addr *)&av->grh.dgid) ==
	       (source->network == RDMA_NETWORK_IPV4);
}

/* Needs hcasim_lock. Consumes @skb, which begins with its BTH. Returns false if it was not sent. */
bool hcasim_roce_send(struct hcasim_port *port, const struct rdma_ah_attr *av, u16 udp_port,
		      struct sk_buff *skb)
{
	const struct hcasim_gid *source = xa_load(&port->gids, av->grh.sgid_index);
	int result;

	if (!hcasim_roce_can_send(source, av, skb->len)) {
		kfree_skb(skb);
		return false;
	}
	hcasim_roce_push_headers(skb, source, av, udp_port);
	/* A frame for the port itself loops back through the interface, where tcpdump sees it. */
	if (ether_addr_equal_unaligned(av->roce.dmac, source->netdev->dev_addr)) {
		skb->protocol = eth_type_trans(skb, source->netdev);
		return netif_rx(skb) == NET_RX_SUCCESS;
	}
	if (is_multicast_ether_addr(eth_hdr(skb)->h_dest))
		hcasim_roce_rx_enqueue(port, skb, source->network);
	result = dev_queue_xmit(skb);
	return !net_xmit_eval(result);
}

static void hcasim_roce_read_gids(const void *header, enum rdma_network_type network,
				  union ib_gid *sgid, union ib_gid *dgid)
{
	const struct iphdr *ip = header;

	if (network == RDMA_NETWORK_IPV4) {
		ipv6_addr_set_v4mapped(ip->saddr, (struct in6_addr *)sgid);
		ipv6_addr_set_v4mapped(ip->daddr, (struct in6_addr *)dgid);
	} else {
		memcpy(sgid, header + offsetof(struct ib_grh, sgid), sizeof(*sgid));
		memcpy(dgid, header + offsetof(struct ib_grh, dgid), sizeof(*dgid));
	}
}

/*
 * Finds a frame's destination GID and RoCE version, or returns false if it is not RoCE.
 * @skb begins with its network header.
 */
bool hcasim_roce_destination(const struct sk_buff *skb, union ib_gid *dgid,
			     enum rdma_network_type *network)
{
	union {
		struct ib_grh grh;
		struct iphdr ip;
		u8 raw[IB_GRH_BYTES + IB_UDP_BYTES];
	} header;
	union ib_gid sgid;
	bool is_roce;

	if (skb->protocol == htons(ETH_P_IBOE))
		*network = RDMA_NETWORK_ROCE_V1;
	else
		*network = skb->protocol == htons(ETH_P_IP) ? RDMA_NETWORK_IPV4 : RDMA_NETWORK_IPV6;
	if (skb_copy_bits(skb, 0, &header, hcasim_bth_offset(*network)))
		return false;
	hcasim_roce_read_gids(&header, *network, &sgid, dgid);

	if (*network == RDMA_NETWORK_ROCE_V1)
		return header.grh.next_hdr == HCASIM_GRH_NEXT_BTH;
	if (*network == RDMA_NETWORK_IPV6)
		is_roce = header.grh.next_hdr == IPPROTO_UDP;
	else
		is_roce = header.ip.protocol == IPPROTO_UDP && !ip_is_fragment(&header.ip) &&
			  ip_hdrlen(skb) == sizeof(header.ip);
	return is_roce && get_unaligned_be16(header.raw + hcasim_network_header_len(*network) +
					     offsetof(struct udphdr, dest)) == ROCE_V2_UDP_DPORT;
}

/* Queues a copy of a frame, with its Ethernet header, for @port. Never sleeps. */
void hcasim_roce_rx_enqueue(struct hcasim_port *port, const struct sk_buff *skb,
			    enum rdma_network_type network)
{
	int start = skb_network_offset(skb);
	struct sk_buff *copy;

	if (skb_queue_len_lockless(&port->rx_queue) >= BACKLOG)
		return;
	/*
	 * Do not use skb_copy(), which would keep the network stack's state attached to the
	 * copy.
	 */
	copy = alloc_skb(NET_IP_ALIGN + ETH_HLEN + skb->len - start, GFP_ATOMIC | __GFP_NOWARN);
	if (!copy)
		return;
	skb_reserve(copy, NET_IP_ALIGN);
	skb_reset_mac_header(copy);
	skb_put_data(copy, eth_hdr(skb), ETH_HLEN);
	skb_pull(copy, ETH_HLEN);
	skb_copy_bits(skb, start, skb_put(copy, skb->len - start), skb->len - start);
	*(struct hcasim_skb_cb *)copy->cb = (struct hcasim_skb_cb) {
		.network = network,
		.vlan_id = rdma_vlan_dev_vlan_id(skb->dev),
	};
	hcasim_port_rx_enqueue(port, copy);
}

/* Returns HCASIM_RECEIVED, or what is wrong with the frame. */
enum hcasim_counter hcasim_roce_receive(struct sk_buff *skb, struct hcasim_packet *pkt)
{
	const struct hcasim_skb_cb *cb = (const struct hcasim_skb_cb *)skb->cb;
	const u8 *grh_length = skb->data + offsetof(struct ib_grh, paylen);
	unsigned int bth = hcasim_bth_offset(cb->network);

	/* Remove the Ethernet padding. For RoCE v2, the IP stack has already done so. */
	if (cb->network == RDMA_NETWORK_ROCE_V1)
		skb_trim(skb, bth + get_unaligned_be16(grh_length));
	if (!hcasim_packet_parse(pkt, skb->data + bth, (int)(skb->len - bth) - IB_ICRC_BYTES))
		return HCASIM_MALFORMED;
	if (hcasim_icrc(skb, cb->network) !=
	    get_unaligned_le32(skb_tail_pointer(skb) - IB_ICRC_BYTES))
		return HCASIM_BAD_ICRC;

	pkt->network = cb->network;
	pkt->vlan_id = cb->vlan_id;
	pkt->global = skb->data;
	memcpy(pkt->smac, eth_hdr(skb)->h_source, ETH_ALEN);
	hcasim_roce_read_gids(skb->data, pkt->network, &pkt->sgid, &pkt->dgid);
	return HCASIM_RECEIVED;
}
