// SPDX-License-Identifier: GPL-2.0
/*
 * Would the host let a TCP connection be made? RDMA's packets pass no firewall, so we play the
 * three segments of that connection's handshake through the same hooks, in the same order, as IP
 * does. A stateful rule set thus sees a new connection, its reply, and an established one.
 */
#include <compat/tcp_lookup.h>
#include <linux/bpf-cgroup.h>
#include <net/l3mdev.h>
#include <net/tcp.h>
#include <net/xfrm.h>

#include "firewall.h"

/* How many client ports are tried, if conntrack has those connections already. */
#define PORT_TRIES	4

static enum cm_reason rcm_handshake_drop(struct sk_buff *skb, enum cm_reason reason)
{
	if (reason)
		kfree_skb(skb);
	else
		consume_skb(skb);
	return reason;
}

static bool rcm_handshake_leave_by(struct rcm_handshake *handshake, struct sk_buff *skb,
				   struct net_device *ndev)
{
	skb->dev = ndev;
	return rcm_netfilter_inet(handshake, NF_INET_LOCAL_OUT, skb) &&
	       rcm_netfilter_inet(handshake, NF_INET_POST_ROUTING, skb);
}

static enum cm_reason rcm_handshake_send(struct rcm_handshake *handshake, u8 flags)
{
	struct net_device *ndev = handshake->dst->dev, *vrf = l3mdev_master_dev_rcu(ndev);
	struct sock *sk = handshake->flow->sk;
	struct sk_buff *skb;

	/* The socket's policy may want IPsec, which its RDMA connection would not have. */
	if (sk && dst_xfrm(handshake->dst))
		return CM_REASON_FIREWALL_TRANSFORMS;
	skb = rcm_segment_create(handshake, ndev, false, flags);
	if (!skb)
		return CM_REASON_NO_MEMORY;
	skb_dst_set(skb, dst_clone(handshake->dst));
	if (sk) {
		sock_hold(sk);
		skb->sk = sk;
		skb->destructor = sock_efree;
		skb->mark = READ_ONCE(sk->sk_mark);
		skb->priority = READ_ONCE(sk->sk_priority);
	}
	if ((vrf && vrf != ndev && !rcm_handshake_leave_by(handshake, skb, vrf)) ||
	    !rcm_handshake_leave_by(handshake, skb, ndev))
		return CM_REASON_FIREWALL_REFUSED;
	/* A rule may have marked the segment for another route, such as that of a tunnel. */
	if (rcm_segment_is_translated(handshake, skb, false) ||
	    (sk && (dst_xfrm(skb_dst(skb)) || skb_dst(skb)->dev != ndev)))
		return rcm_handshake_drop(skb, CM_REASON_FIREWALL_TRANSFORMS);
	if (BPF_CGROUP_RUN_PROG_INET_EGRESS(sk, skb))
		return rcm_handshake_drop(skb, CM_REASON_FIREWALL_REFUSED);
	if (!rcm_netfilter_egress(handshake, skb))
		return CM_REASON_FIREWALL_REFUSED;
	return rcm_handshake_drop(skb, CM_REASON_NONE);
}

static void rcm_handshake_arrive_on(struct rcm_handshake *handshake, struct sk_buff *skb,
				    struct net_device *ndev, bool through_slave)
{
	skb->dev = ndev;
	skb->skb_iif = ndev->ifindex;
	if (rcm_handshake_is_ipv6(handshake) && through_slave)
		IP6CB(skb)->flags |= IP6SKB_L3SLAVE;
	else if (rcm_handshake_is_ipv6(handshake))
		IP6CB(skb)->iif = ndev->ifindex;
	else if (through_slave)
		IPCB(skb)->flags |= IPSKB_L3SLAVE;
	else
		IPCB(skb)->iif = ndev->ifindex;
}

/* The part of TCP's input that can still refuse a segment: IPsec, cgroups and security modules. */
static enum cm_reason rcm_handshake_reach_socket(struct rcm_handshake *handshake,
						 struct sk_buff *skb, struct net_device *arrival)
{
	int slave = skb->dev == arrival ? 0 : arrival->ifindex;
	struct rdma_tcp_flow *flow = handshake->flow;
	struct sock *sk;

	__skb_pull(skb, skb_transport_offset(skb));
	if (flow->find_listener && !flow->sk) {
		sk = cm_tcp_lookup_listener(flow->net, skb, skb->dev->ifindex, slave);
		if (IS_ERR_OR_NULL(sk) || !refcount_inc_not_zero(&sk->sk_refcnt))
			return CM_REASON_NO_LISTENER;
		flow->sk = sk;
		if (rcm_handshake_route(handshake))
			return CM_REASON_NO_ROUTE;
	}
	if (!flow->sk)
		return CM_REASON_NONE;
	if (!xfrm_policy_check(flow->sk, XFRM_POLICY_IN, skb, handshake->peer.any.sa_family))
		return CM_REASON_FIREWALL_TRANSFORMS;
	return sk_filter(flow->sk, skb) ? CM_REASON_FIREWALL_REFUSED : CM_REASON_NONE;
}

static enum cm_reason rcm_handshake_receive(struct rcm_handshake *handshake, u8 flags)
{
	struct net_device *ndev = handshake->dst->dev, *vrf;
	struct rdma_tcp_flow *flow = handshake->flow;
	struct sk_buff *skb;

	if (flow->ifindex && !handshake->peer_is_local)
		ndev = dev_get_by_index_rcu(flow->net, flow->ifindex);
	if (!ndev)
		return CM_REASON_NO_NETDEV;
	skb = rcm_segment_create(handshake, ndev, true, flags);
	if (!skb)
		return CM_REASON_NO_MEMORY;
	rcm_handshake_arrive_on(handshake, skb, ndev, false);
	if (!rcm_netfilter_ingress(handshake, skb) ||
	    !rcm_netfilter_inet(handshake, NF_INET_PRE_ROUTING, skb))
		return CM_REASON_FIREWALL_REFUSED;
	vrf = l3mdev_master_dev_rcu(ndev);
	if (vrf && vrf != ndev) {
		rcm_handshake_arrive_on(handshake, skb, vrf, true);
		if (!rcm_netfilter_inet(handshake, NF_INET_PRE_ROUTING, skb))
			return CM_REASON_FIREWALL_REFUSED;
	}
	/* A socket that a rule has assigned is that of a transparent proxy. */
	if (skb->sk || rcm_segment_is_translated(handshake, skb, true))
		return rcm_handshake_drop(skb, CM_REASON_FIREWALL_TRANSFORMS);
	if (!rcm_handshake_route_input(handshake, skb, ndev))
		return rcm_handshake_drop(skb, CM_REASON_FIREWALL_REFUSED);
	if (!rcm_netfilter_inet(handshake, NF_INET_LOCAL_IN, skb))
		return CM_REASON_FIREWALL_REFUSED;
	if (rcm_segment_is_translated(handshake, skb, true))
		return rcm_handshake_drop(skb, CM_REASON_FIREWALL_TRANSFORMS);
	return rcm_handshake_drop(skb, rcm_handshake_reach_socket(handshake, skb, ndev));
}

static enum cm_reason rcm_handshake_play(struct rcm_handshake *handshake)
{
	static const u8 segments[] = { TCPHDR_SYN, TCPHDR_SYN | TCPHDR_ACK, TCPHDR_ACK };
	bool from_peer = handshake->flow->inbound;
	enum cm_reason reason = CM_REASON_NONE;
	int i;

	handshake->collides = false;
	handshake->next_seq[0] = get_random_u32();
	handshake->next_seq[1] = get_random_u32();
	local_bh_disable();
	rcu_read_lock();
	for (i = 0; !reason && i < ARRAY_SIZE(segments); i++, from_peer = !from_peer)
		reason = from_peer ? rcm_handshake_receive(handshake, segments[i]) :
				     rcm_handshake_send(handshake, segments[i]);
	rcm_netfilter_forget(handshake);
	rcu_read_unlock();
	local_bh_enable();
	return reason;
}

/* RDMA has port numbers of its own, so a TCP connection can have the same. Keep to their class. */
static void rcm_handshake_change_client_port(struct rcm_handshake *handshake)
{
	union rcm_address *client = handshake->flow->inbound ? &handshake->peer : &handshake->local;
	u16 first = rcm_address_port(client) < PROT_SOCK ? PROT_SOCK / 2 : SZ_32K;

	rcm_address_set_port(client, first + get_random_u32() % first);
}

/**
 * rdma_firewall_check - ask whether the host would let a TCP connection be made
 * @flow: that connection
 *
 * Rules count, log and reject its segments as they would real ones. No conntrack entry remains.
 *
 * Context: any but hard interrupts. It does not sleep.
 * Return: CM_REASON_NONE, or why not.
 */
enum cm_reason rdma_firewall_check(struct rdma_tcp_flow *flow)
{
	struct rcm_handshake handshake = { .flow = flow };
	int tries = PORT_TRIES;
	enum cm_reason reason;

	rcm_address_import(&handshake.local, flow->local);
	rcm_address_import(&handshake.peer, flow->peer);
	if (rcm_handshake_route(&handshake))
		return CM_REASON_NO_ROUTE;
	while ((reason = rcm_handshake_play(&handshake)) && handshake.collides && --tries)
		rcm_handshake_change_client_port(&handshake);
	dst_release(handshake.dst);
	if (reason && flow->find_listener && flow->sk) {
		sock_put(flow->sk);
		flow->sk = NULL;
	}
	return reason;
}
EXPORT_SYMBOL_GPL(rdma_firewall_check);
