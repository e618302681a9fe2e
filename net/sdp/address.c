// SPDX-License-Identifier: GPL-2.0
/* A socket's addresses: importing and comparing them, bind(), and the choice of a port. */
#include <net/ipv6.h>

#include "cm.h"

#define SDP_PORT_TRIES 16

static int sdp_address_import_v6(struct sock *sk, const struct sockaddr_in6 *from, int len,
				 union sdp_address *to)
{
	if (ipv6_addr_v4mapped(&from->sin6_addr)) {
		to->v4.sin_family = AF_INET;
		to->v4.sin_port = from->sin6_port;
		to->v4.sin_addr.s_addr = from->sin6_addr.s6_addr32[3];
		return 0;
	}
	to->v6.sin6_family = AF_INET6;
	to->v6.sin6_port = from->sin6_port;
	to->v6.sin6_addr = from->sin6_addr;
	if (!__ipv6_addr_needs_scope_id(ipv6_addr_type(&from->sin6_addr)))
		return 0;
	if (len >= sizeof(*from))
		to->v6.sin6_scope_id = from->sin6_scope_id;
	if (!to->v6.sin6_scope_id)
		to->v6.sin6_scope_id = sk->sk_bound_dev_if;
	return to->v6.sin6_scope_id ? 0 : -EINVAL;
}

/* Check and convert the address that userspace has passed to bind() or connect(). */
int sdp_address_import(struct sdp_sock *ssk, const struct sockaddr *from, int len,
		       union sdp_address *to)
{
	const struct sockaddr_in *v4 = (const struct sockaddr_in *)from;
	struct sock *sk = sdp_to_sk(ssk);

	memset(to, 0, sizeof(*to));
	if (len < (sk->sk_family == AF_INET ? (int)sizeof(*v4) : SIN6_LEN_RFC2133))
		return -EINVAL;
	if (from->sa_family != sk->sk_family)
		return -EAFNOSUPPORT;
	if (sk->sk_family == AF_INET6)
		return sdp_address_import_v6(sk, (const struct sockaddr_in6 *)from, len, to);
	to->v4.sin_family = AF_INET;
	to->v4.sin_port = v4->sin_port;
	to->v4.sin_addr = v4->sin_addr;
	return 0;
}

/* Convert an address that the kernel has made, and that therefore needs no checks. */
void sdp_address_copy(union sdp_address *to, const void *from)
{
	const union sdp_address *address = from;

	memset(to, 0, sizeof(*to));
	if (address->any.sa_family == AF_INET) {
		to->v4 = address->v4;
	} else if (!ipv6_addr_v4mapped(&address->v6.sin6_addr)) {
		to->v6 = address->v6;
	} else {
		to->v4.sin_family = AF_INET;
		to->v4.sin_port = address->v6.sin6_port;
		to->v4.sin_addr.s_addr = address->v6.sin6_addr.s6_addr32[3];
	}
}

bool sdp_address_is_any(const union sdp_address *address)
{
	return address->any.sa_family == AF_INET6 ? ipv6_addr_any(&address->v6.sin6_addr) :
						    !address->v4.sin_addr.s_addr;
}

/* Can @address be an end of a connection? Loopback cannot: it is left to TCP. */
bool sdp_address_is_reachable(const union sdp_address *address)
{
	__be32 v4 = address->v4.sin_addr.s_addr;
	int type;

	if (address->any.sa_family == AF_INET)
		return !ipv4_is_zeronet(v4) && !ipv4_is_loopback(v4) && !ipv4_is_multicast(v4) &&
		       !ipv4_is_lbcast(v4);
	type = ipv6_addr_type(&address->v6.sin6_addr);
	return (type & IPV6_ADDR_UNICAST) && !(type & IPV6_ADDR_LOOPBACK);
}

bool sdp_address_equal(const union sdp_address *a, const union sdp_address *b)
{
	if (a->any.sa_family != b->any.sa_family || sdp_address_port(a) != sdp_address_port(b))
		return false;
	if (a->any.sa_family == AF_INET)
		return a->v4.sin_addr.s_addr == b->v4.sin_addr.s_addr;
	return ipv6_addr_equal(&a->v6.sin6_addr, &b->v6.sin6_addr);
}

static void sdp_store_address(struct sock *sk, const union sdp_address *address, __be32 *v4,
			      struct in6_addr *v6)
{
	*v4 = 0;
	*v6 = address->v6.sin6_addr;
	if (address->any.sa_family == AF_INET) {
		*v4 = address->v4.sin_addr.s_addr;
		ipv6_addr_set_v4mapped(*v4, v6);
	} else if (address->v6.sin6_scope_id && !sk->sk_bound_dev_if) {
		WRITE_ONCE(sk->sk_bound_dev_if, address->v6.sin6_scope_id);
	}
}

/* Store @address where getsockname() and sock_diag read it. All zeros means no address. */
void sdp_set_sock_name(struct sdp_sock *ssk, const union sdp_address *address)
{
	struct sock *sk = sdp_to_sk(ssk);

	sdp_store_address(sk, address, &sk->sk_rcv_saddr, &sk->sk_v6_rcv_saddr);
	sk->sk_num = sdp_address_port(address);
	ssk->inet.inet_sport = htons(sk->sk_num);
}

void sdp_set_peer_name(struct sdp_sock *ssk, const union sdp_address *address)
{
	struct sock *sk = sdp_to_sk(ssk);

	sdp_store_address(sk, address, &sk->sk_daddr, &sk->sk_v6_daddr);
	sk->sk_dport = htons(sdp_address_port(address));
}

/* Is the socket bound to the IPv6 wildcard in a way that covers IPv4 too? */
bool sdp_is_dual_stack(struct sdp_sock *ssk)
{
	return ssk->local.any.sa_family == AF_INET6 && sdp_address_is_any(&ssk->local) &&
	       !sdp_to_sk(ssk)->sk_ipv6only;
}

static int sdp_bind_id(struct sdp_sock *ssk)
{
	struct sock *sk = sdp_to_sk(ssk);
	struct sdp_cm *cm = sdp_cm_create(ssk);
	const struct cred *old;
	int ret;

	if (!cm)
		return -ENOBUFS;
	rdma_set_afonly(cm->id, !sdp_is_dual_stack(ssk));
	if (sk->sk_reuse)
		rdma_set_reuseaddr(cm->id, 1);
	old = override_creds(ssk->bind_cred ?: current_cred());
	ret = rdma_bind_addr(cm->id, &ssk->local.any);
	revert_creds(old);
	if (ret) {
		sdp_cm_destroy(cm);
		if (ret == -EADDRINUSE || ret == -EACCES || ret == -ENOMEM)
			return ret;
		return -EADDRNOTAVAIL;
	}
	ssk->cm = cm;
	ssk->local.v4.sin_port = ((struct sockaddr_in *)&cm->id->route.addr.src_addr)->sin_port;
	return 0;
}

/*
 * Give the socket an id that is bound to ssk->local, and store the id's port there. If the port is
 * ours to choose, try to avoid a number that TCP uses.
 */
int sdp_get_port(struct sdp_sock *ssk)
{
	int tries = sdp_address_port(&ssk->local) ? 0 : SDP_PORT_TRIES, ret;

	while (!(ret = sdp_bind_id(ssk)) && tries-- && sdp_port_is_used_by_tcp(ssk)) {
		sdp_cm_destroy(ssk->cm);
		ssk->cm = NULL;
		sdp_address_set_port(&ssk->local, 0);
	}
	if (!ret)
		sdp_set_sock_name(ssk, &ssk->local);
	return ret;
}

static int sdp_bind_locked(struct sdp_sock *ssk, const struct sockaddr *from, int len)
{
	struct sock *sk = sdp_to_sk(ssk);
	static const union sdp_address no_address;
	union sdp_address address;
	int ret = sdp_address_import(ssk, from, len, &address);

	if (ret)
		return ret;
	if (ssk->state != SDP_IDLE || ssk->bound)
		return -EINVAL;
	if (address.any.sa_family != sk->sk_family && sk->sk_ipv6only)
		return -EINVAL;
	if (!sdp_address_is_any(&address) && !sdp_address_is_reachable(&address))
		return sdp_fail(ssk, CM_REASON_NO_RDMA_PORT, -EADDRNOTAVAIL);
	ssk->local = address;
	ret = sdp_get_port(ssk);
	if (ret)
		return ret;
	ret = sdp_port_reserve(ssk, false);
	if (ret) {
		sdp_cm_destroy(ssk->cm);
		ssk->cm = NULL;
		sdp_set_sock_name(ssk, &no_address);
		return ret;
	}
	ssk->bound = true;
	ssk->bind_cred = get_current_cred();
	return 0;
}

int sdp_bind(struct socket *sock, struct cm_sockaddr *address, int len)
{
	struct sdp_sock *ssk = sdp_sk(sock->sk);
	int ret;

	sdp_call_begin(ssk);
	ret = sdp_bind_locked(ssk, (struct sockaddr *)address, len);
	sdp_call_end(ssk);
	return ret;
}
