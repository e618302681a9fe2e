/* SPDX-License-Identifier: GPL-2.0 */
/* The differences between kernel versions that only a socket protocol meets. */
#ifndef CM_COMPAT_SOCKET_H
#define CM_COMPAT_SOCKET_H

#include <compat/cq.h>
#include <compat/kernel.h>
#include <linux/memcontrol.h>
#include <linux/tcp.h>
#include <net/inet_common.h>
#include <net/inet_hashtables.h>

/* The parameters after the two sockets in proto_ops.accept, and how to get the flags from them. */
#ifdef CM_HAVE_ACCEPT_ARG
#define CM_ACCEPT_PARAMETERS(name)	struct proto_accept_arg *(name)
#define cm_accept_flags(name)		((name)->flags)
#else
#define CM_ACCEPT_PARAMETERS(name)	int name, bool kern
#define cm_accept_flags(name)		(name)
#endif

static inline int cm_call_accept(const struct proto_ops *ops, struct socket *sock,
				 struct socket *new, int flags, bool kern)
{
#ifdef CM_HAVE_ACCEPT_ARG
	return ops->accept(sock, new, &(struct proto_accept_arg) { .flags = flags, .kern = kern });
#else
	return ops->accept(sock, new, flags, kern);
#endif
}

/* What the first parameter of a sysctl's handler points to. */
#ifdef CM_HAVE_CONST_CTL_TABLE
#define cm_ctl_table_t const struct ctl_table
#else
#define cm_ctl_table_t struct ctl_table
#endif

/* In a struct proto. On kernels without this field, the ipv6_pinfo must be last in the socket. */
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

/* The part of a dump's data that inet_diag_bc_sk() takes. */
#ifdef CM_HAVE_DIAG_BARE_FILTER
#define cm_diag_filter(data) ((data)->inet_diag_nla_bc)
#else
#define cm_diag_filter(data) (data)
#endif

/* The count includes objects that a driver has made for itself, if the kernel tracks them. */
#ifdef CM_HAVE_RESTRACK_DETAILS
#define cm_restrack_count(device, type) rdma_restrack_count(device, type, true)
#else
#define cm_restrack_count(device, type) rdma_restrack_count(device, type)
#endif

/* Does a protocol see the options of SOL_SOCKET being set? See cm_route_all_options_to_ops(). */
#ifdef CM_HAVE_CUSTOM_SOCKOPT
#define CM_OPS_SEE_ALL_OPTIONS true
#else
#define CM_OPS_SEE_ALL_OPTIONS false
#endif

/* splice() from a socket that has no pages to give away. */
#ifdef CM_HAVE_COPY_SPLICE_READ
#define cm_splice_read_by_copy copy_splice_read
#else
#define cm_splice_read_by_copy generic_file_splice_read
#endif

/* In the proto_ops of a TCP socket: send what splice() has held back when its source ends early. */
#ifdef CM_HAVE_SPLICE_EOF
/* Not every kernel exports the function itself. */
static inline void cm_tcp_splice_eof(struct socket *sock)
{
	if (inet_stream_ops.splice_eof)
		inet_stream_ops.splice_eof(sock);
}
#endif

#define CM_SPLICE_TO_TCP CM_SPLICE_WITH_EOF(cm_tcp_splice_eof)

/* Does the TCP socket sign its segments? */
static inline bool cm_tcp_has_keys(const struct sock *sk)
{
#ifdef CONFIG_TCP_AO
	if (rcu_access_pointer(tcp_sk(sk)->ao_info))
		return true;
#endif
#ifdef CONFIG_TCP_MD5SIG
	if (rcu_access_pointer(tcp_sk(sk)->md5sig_info))
		return true;
#endif
	return false;
}

/* Another reference to @memcg, which may be NULL. */
static inline struct mem_cgroup *cm_memcg_get(struct mem_cgroup *memcg)
{
#ifdef CONFIG_MEMCG
	if (memcg)
		css_get(&memcg->css);
#endif
	return memcg;
}

/* The lower of its own memory.max and memory.high, in pages. */
static inline unsigned long cm_memcg_limit(struct mem_cgroup *memcg)
{
#ifdef CONFIG_MEMCG
	return min(READ_ONCE(memcg->memory.max), READ_ONCE(memcg->memory.high));
#else
	return ULONG_MAX;
#endif
}

/* Is @test true of a socket that is bound to the port of @bucket? Under its chain's lock. */
static inline bool cm_any_bound_socket(struct inet_bind_bucket *bucket,
				       bool (*test)(const struct sock *sk, const void *context),
				       const void *context)
{
	struct sock *sk;
#ifdef CM_HAVE_OWNERS_BY_ADDRESS
	struct inet_bind2_bucket *address;

	hlist_for_each_entry(address, &bucket->bhash2, bhash_node)
		sk_for_each_bound(sk, &address->owners)
			if (test(sk, context))
				return true;
#else

	sk_for_each_bound(sk, &bucket->owners)
		if (test(sk, context))
			return true;
#endif
	return false;
}

#endif /* CM_COMPAT_SOCKET_H */
