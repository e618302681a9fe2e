/* SPDX-License-Identifier: GPL-2.0 */
/* Finding a TCP socket by its addresses. Newer kernels take no table as an argument. */
#ifndef CM_COMPAT_TCP_LOOKUP_H
#define CM_COMPAT_TCP_LOOKUP_H

#include <linux/tcp.h>
#include <net/inet6_hashtables.h>
#include <net/inet_hashtables.h>
#include <net/ipv6.h>

#ifdef CM_HAVE_TCP_LOOKUP_TABLE
#define cm_lookup_in(lookup, namespace, ...) ({					\
	struct net *net_ = (namespace);						\
										\
	lookup(net_, net_->ipv4.tcp_death_row.hashinfo, __VA_ARGS__);		\
})
#else
#define cm_lookup_in(lookup, net, ...) lookup(net, __VA_ARGS__)
#endif

/* Under RCU. Returns NULL, or a socket of any kind, for sock_gen_put(). */
static inline struct sock *cm_tcp_lookup(struct net *net, const struct sockaddr *local,
					 const struct sockaddr *remote, int ifindex)
{
	const struct sockaddr_in6 *local6 = (const void *)local, *remote6 = (const void *)remote;
	const struct sockaddr_in *local4 = (const void *)local, *remote4 = (const void *)remote;

	if (local->sa_family == AF_INET)
		return cm_lookup_in(__inet_lookup_established, net, remote4->sin_addr.s_addr,
				    remote4->sin_port, local4->sin_addr.s_addr,
				    ntohs(local4->sin_port), ifindex, 0);
	if (local->sa_family != AF_INET6)
		return NULL;
	if (ipv6_addr_v4mapped(&local6->sin6_addr))
		return cm_lookup_in(__inet_lookup_established, net, remote6->sin6_addr.s6_addr32[3],
				    remote6->sin6_port, local6->sin6_addr.s6_addr32[3],
				    ntohs(local6->sin6_port), ifindex, 0);
#if IS_ENABLED(CONFIG_IPV6)
	return cm_lookup_in(__inet6_lookup_established, net, &remote6->sin6_addr,
			    remote6->sin6_port, &local6->sin6_addr, ntohs(local6->sin6_port),
			    ifindex, 0);
#else
	return NULL;
#endif
}

/* Under RCU. Returns the listener for a segment whose data begins at its TCP header, or NULL. */
static inline struct sock *cm_tcp_lookup_listener(struct net *net, struct sk_buff *skb, int ifindex,
						  int slave_ifindex)
{
	const struct tcphdr *tcp = tcp_hdr(skb);

#if IS_ENABLED(CONFIG_IPV6)
	if (skb->protocol == htons(ETH_P_IPV6))
		return cm_lookup_in(inet6_lookup_listener, net, skb, tcp_hdrlen(skb),
				    &ipv6_hdr(skb)->saddr, tcp->source, &ipv6_hdr(skb)->daddr,
				    ntohs(tcp->dest), ifindex, slave_ifindex);
#endif
	return cm_lookup_in(__inet_lookup_listener, net, skb, tcp_hdrlen(skb), ip_hdr(skb)->saddr,
			    tcp->source, ip_hdr(skb)->daddr, ntohs(tcp->dest), ifindex,
			    slave_ifindex);
}

#endif /* CM_COMPAT_TCP_LOOKUP_H */
