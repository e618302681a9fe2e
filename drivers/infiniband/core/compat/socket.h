/* SPDX-License-Identifier: GPL-2.0 */
/* The differences between kernel versions that only a socket protocol meets. */
#ifndef CM_COMPAT_SOCKET_H
#define CM_COMPAT_SOCKET_H

#include <compat/kernel.h>

/* What follows the two sockets in a struct proto_ops' accept, and the flags in it. */
#ifdef CM_HAVE_ACCEPT_ARG
#define CM_ACCEPT_PARAMETERS(name)	struct proto_accept_arg *(name)
#define cm_accept_flags(name)		((name)->flags)
#else
#define CM_ACCEPT_PARAMETERS(name)	int name, bool kern
#define cm_accept_flags(name)		(name)
#endif

/* In a struct proto. Where it cannot be said, IPv6's part has to end the socket. */
#ifdef CM_HAVE_PINFO_OFFSET
#define CM_IPV6_PART_AT(offset) .ipv6_pinfo_offset = (offset)
#else
#define CM_IPV6_PART_AT(...)
#endif

/* In a struct inet_diag_handler. Without it, unregistering waits for a dump. */
#ifdef CM_HAVE_DIAG_OWNER
#define CM_DIAG_OWNER .owner = THIS_MODULE
#else
#define CM_DIAG_OWNER
#endif

#endif /* CM_COMPAT_SOCKET_H */
