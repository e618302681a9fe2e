// SPDX-License-Identifier: GPL-2.0
/* The TCP sockets that iWARP connections begin as. No function here waits for a peer. */
#include <compat/kernel.h>
#include <net/ip.h>
#include <rdma/iw_cm_handoff.h>

#include "iwarp.h"

static int sdp_tcp_wake(struct wait_queue_entry *wait, unsigned int mode, int flags, void *key)
{
	struct sdp_tcp *tcp = container_of(wait, struct sdp_tcp, wait);

	atomic_set(&tcp->woken, 1);
	sdp_queue_work(tcp->watcher);
	return 0;
}

/*
 * Queue @watcher's work whenever @tcp is woken. It must unwatch or close @tcp before it is freed.
 */
void sdp_tcp_watch(struct sdp_tcp *tcp, struct sdp_sock *watcher)
{
	tcp->watcher = watcher;
	atomic_set(&tcp->woken, 1);
	init_waitqueue_func_entry(&tcp->wait, sdp_tcp_wake);
	add_wait_queue(&tcp->sock->wq.wait, &tcp->wait);
	/* Pairs with skwq_has_sleeper(), as in sock_poll_wait(). */
	smp_mb();
}

void sdp_tcp_unwatch(struct sdp_tcp *tcp)
{
	if (tcp->watcher)
		remove_wait_queue(&tcp->sock->wq.wait, &tcp->wait);
	tcp->watcher = NULL;
}

/* Close and free @tcp. It may be NULL, and after a handoff so may its socket. */
void sdp_tcp_close(struct sdp_tcp *tcp)
{
	if (tcp && tcp->sock) {
		sdp_tcp_unwatch(tcp);
		sock_release(tcp->sock);
	}
	kfree(tcp);
}

/* Bind a TCP socket with the privileges of whoever bound the SDP socket. */
int sdp_tcp_bind_socket(struct sdp_sock *ssk, struct socket *sock, union sdp_address *address)
{
	const struct cred *old =
		override_creds(ssk->bind_cred ?: ssk->owner_cred ?: current_cred());
	int ret;

	sock->sk->sk_ipv6only = sdp_to_sk(ssk)->sk_ipv6only;
	ret = kernel_bind(sock, (struct cm_sockaddr *)address, sdp_address_len(address));
	revert_creds(old);
	return ret;
}

/* This is not created as a kernel socket, so that LSMs check and label it as the owner's. */
static int sdp_tcp_create_as_owner(struct sdp_tcp *tcp, struct sdp_sock *ssk, int family)
{
	const struct cred *old = override_creds(ssk->owner_cred);
	int ret = __sock_create(sdp_net(ssk), family, SOCK_STREAM, IPPROTO_TCP, &tcp->sock, false);

	revert_creds(old);
	if (ret)
		return ret;
	sdp_owner_set_cgroup(ssk, tcp->sock->sk);
	sdp_owner_set_host_tcp(ssk, tcp->sock->sk);
	return sdp_owner_set_memcg(ssk, tcp->sock->sk) ?: sdp_owner_set_cred(ssk);
}

/*
 * Create a TCP socket that is bound to @address. @reserved says that @ssk has reserved the port,
 * and that no socket but the reservation is in the way.
 */
struct sdp_tcp *sdp_tcp_bind(struct sdp_sock *ssk, const union sdp_address *address, bool reserved)
{
	struct sdp_tcp *tcp = kzalloc(sizeof(*tcp), SDP_GFP);
	int ret = tcp ? sdp_tcp_create_as_owner(tcp, ssk, address->any.sa_family) : -ENOMEM;
	union sdp_address copy = *address;

	if (!ret) {
		/* Allow reuse: SDP has no TIME_WAIT, so its applications do not expect one. */
		tcp->sock->sk->sk_reuse = reserved ? SK_FORCE_REUSE : SK_CAN_REUSE;
		ret = sdp_tcp_bind_socket(ssk, tcp->sock, &copy);
	}
	if (!ret)
		return tcp;
	sdp_tcp_close(tcp);
	return ERR_PTR(ret);
}

int sdp_tcp_listen(struct sdp_tcp *tcp, int backlog)
{
	int ret = kernel_listen(tcp->sock, backlog);

	/* Drop SK_FORCE_REUSE only now, because listen() needed it too. */
	sock_set_reuseaddr(tcp->sock->sk);
	return ret;
}

/*
 * Accept a connection. It has its listener's cgroup, mark and label, but not yet its memory cgroup.
 */
struct sdp_tcp *sdp_tcp_accept(struct sdp_sock *ssk, struct sdp_tcp *listener)
{
	const struct cred *old = override_creds(ssk->owner_cred);
	struct socket *sock;
	struct sdp_tcp *tcp;
	int ret = kernel_accept(listener->sock, &sock, O_NONBLOCK);

	revert_creds(old);
	if (ret)
		return ERR_PTR(ret);
	tcp = kzalloc(sizeof(*tcp), SDP_GFP);
	ret = tcp ? iw_cm_set_socket_owner(sock->sk, ssk->owner_cred) : -ENOMEM;
	if (ret) {
		kfree(tcp);
		sock_release(sock);
		return ERR_PTR(ret);
	}
	tcp->sock = sock;
	return tcp;
}

void sdp_tcp_set_tos(struct sdp_tcp *tcp, u8 tos)
{
	struct sock *sk = tcp->sock->sk;

	if (!tos)
		return;
	ip_sock_set_tos(sk, tos);
	if (sk->sk_family == AF_INET6) {
		lock_sock(sk);
		inet6_sk(sk)->tclass = tos;
		release_sock(sk);
	}
}

static int sdp_tcp_getname(struct sdp_tcp *tcp, union sdp_address *address,
			   int (*get)(struct socket *sock, struct sockaddr *name))
{
	struct sockaddr_storage name = {};
	int ret = get(tcp->sock, (struct sockaddr *)&name);

	sdp_address_copy(address, &name);
	return min(ret, 0);
}

int sdp_tcp_getsockname(struct sdp_tcp *tcp, union sdp_address *address)
{
	return sdp_tcp_getname(tcp, address, kernel_getsockname);
}

int sdp_tcp_getpeername(struct sdp_tcp *tcp, union sdp_address *address)
{
	return sdp_tcp_getname(tcp, address, kernel_getpeername);
}
