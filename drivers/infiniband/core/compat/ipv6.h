/* SPDX-License-Identifier: GPL-2.0 */
/* Where IPv6 can be a module, its routes are reached through a stub. */
#ifndef CM_COMPAT_IPV6_H
#define CM_COMPAT_IPV6_H

#include <net/ipv6.h>
#include <net/ndisc.h>

#ifdef CM_HAVE_IPV6_STUB
#include <net/ipv6_stubs.h>
#define cm_ip6_dst_lookup_flow ipv6_stub->ipv6_dst_lookup_flow
#else
#define cm_ip6_dst_lookup_flow ip6_dst_lookup_flow
#endif

#ifdef CM_HAVE_NEIGH_LOOKUP_STUB
#define cm_ipv6_neigh_lookup_noref __ipv6_neigh_lookup_noref_stub
#else
#define cm_ipv6_neigh_lookup_noref __ipv6_neigh_lookup_noref
#endif

#endif /* CM_COMPAT_IPV6_H */
