/* SPDX-License-Identifier: GPL-2.0 */
/* Finding a TCP connection by its addresses. Newer kernels take no table as an argument. */
#ifndef CM_COMPAT_TCP_LOOKUP_H
#define CM_COMPAT_TCP_LOOKUP_H

#include <net/inet6_hashtables.h>
#include <net/inet_hashtables.h>
#include <net/ipv6.h>

#ifdef CM_HAVE_TCP_LOOKUP_TABLE
#define cm_lookup_in(lookup, net, ...) ({					\
	struct net *net_ = net;							\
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

#endif /* CM_COMPAT_TCP_LOOKUP_H */
