/* SPDX-License-Identifier: GPL-2.0 */
/* The differences between kernel versions that only a socket protocol meets. */
#ifndef CM_COMPAT_SOCKET_H
#define CM_COMPAT_SOCKET_H

#include <compat/kernel.h>

/* Define @name, for a struct proto_ops, in terms of @accept(listener, new, flags). */
#ifdef CM_HAVE_ACCEPT_ARG
#define CM_DEFINE_ACCEPT(name, accept)							\
static int name(struct socket *sock, struct socket *new, struct proto_accept_arg *arg)	\
{											\
	return accept(sock, new, arg->flags);						\
}
#else
#define CM_DEFINE_ACCEPT(name, accept)							\
static int name(struct socket *sock, struct socket *new, int flags, bool kern)		\
{											\
	return accept(sock, new, flags);						\
}
#endif

/* In a struct proto. Where it cannot be said, IPv6's part has to end the socket. */
#ifdef CM_HAVE_PINFO_OFFSET
#define CM_IPV6_PART_AT(offset) .ipv6_pinfo_offset = (offset)
#else
#define CM_IPV6_PART_AT(offset)
#endif

/* In a struct inet_diag_handler. Without it, unregistering waits for a dump. */
#ifdef CM_HAVE_DIAG_OWNER
#define CM_DIAG_OWNER .owner = THIS_MODULE
#else
#define CM_DIAG_OWNER
#endif

#endif /* CM_COMPAT_SOCKET_H */
