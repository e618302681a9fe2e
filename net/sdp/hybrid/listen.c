// SPDX-License-Identifier: GPL-2.0
/*
 * listen() and accept() on a hybrid socket.
 *
 * The hybrid listeners of an address and port share one SDP listener. For each request, that asks
 * TCP which of its listeners would have got the connection, and passes the request to that one's
 * SDP half. So TCP's rules for interfaces and SO_REUSEPORT groups hold without a second copy.
 */
#include <compat/socket.h>
#include <net/ipv6.h>

#include "../iwarp/iwarp.h"
#include "../namespace.h"

static struct sdp_shared_listener *sdp_shared_listener_create(struct net *net,
							      const union sdp_address *local,
							      bool dual_stack)
{
	struct sdp_shared_listener *shared = kzalloc(sizeof(*shared), GFP_KERNEL_ACCOUNT);
	struct sdp_sock *ssk;
	int ret;

	if (!shared)
		return ERR_PTR(-ENOMEM);
	ret = sock_create_kern(net, local->any.sa_family, SOCK_STREAM, IPPROTO_SDP, &shared->sock);
	if (ret)
		goto undo_alloc;
	ssk = sdp_sk(shared->sock->sk);
	shared->ssk = ssk;
	lock_sock(sdp_to_sk(ssk));
	ssk->is_shared_listener = true;
	ssk->options.mapped_only = true;
	ssk->local = *local;
	ssk->bound = true;
	ssk->bind_cred = get_task_cred(&init_task);
	sdp_to_sk(ssk)->sk_ipv6only = local->any.sa_family == AF_INET6 && !dual_stack;
	/* The connections of an earlier listener may still have the port. */
	sdp_to_sk(ssk)->sk_reuse = SK_CAN_REUSE;
	release_sock(sdp_to_sk(ssk));
	ret = sdp_listen(shared->sock, SOMAXCONN);
	if (!ret) {
		list_add(&shared->node, &sdp_namespace(net)->hybrid.listeners);
		return shared;
	}
	sock_release(shared->sock);
undo_alloc:
	kfree(shared);
	return ERR_PTR(ret);
}

/* Does @ssk get all requests for @local? It stops listening if its address's device is removed. */
static bool sdp_shared_listener_covers(struct sdp_sock *ssk, const union sdp_address *local,
				       bool dual_stack)
{
	if (sdp_address_port(&ssk->local) != sdp_address_port(local) ||
	    READ_ONCE(ssk->state) != SDP_LISTENING)
		return false;
	if (sdp_is_dual_stack(ssk))
		return true;
	if (dual_stack || ssk->local.any.sa_family != local->any.sa_family)
		return false;
	return sdp_address_is_any(&ssk->local) || !memcmp(&ssk->local, local, sizeof(*local));
}

static struct sdp_shared_listener *sdp_shared_listener_get(struct net *net,
							   const union sdp_address *local,
							   bool dual_stack)
{
	struct list_head *listeners = &sdp_namespace(net)->hybrid.listeners;
	struct sdp_shared_listener *shared;

	list_for_each_entry(shared, listeners, node)
		if (sdp_shared_listener_covers(shared->ssk, local, dual_stack))
			break;
	if (list_entry_is_head(shared, listeners, node))
		shared = sdp_shared_listener_create(net, local, dual_stack);
	if (!IS_ERR(shared))
		shared->users++;
	return shared;
}

static void sdp_shared_listener_put(struct sdp_shared_listener *shared)
{
	if (--shared->users)
		return;
	list_del(&shared->node);
	sock_release(shared->sock);
	kfree(shared);
}

static void sdp_hybrid_stop_listening(struct sdp_sock *ssk)
{
	struct sdp_shared_listener *shared = ssk->hybrid->shared;

	sdp_call_begin(ssk);
	ssk->hybrid->shared = NULL;
	sdp_reset_to_idle(ssk);
	sdp_call_end(ssk);
	sdp_shared_listener_put(shared);
}

/* Gives the SDP half what it needs to listen at the TCP half's address. */
static int sdp_hybrid_prepare_listen(struct sdp_sock *ssk)
{
	if (ssk->state != SDP_IDLE)
		return -EINVAL;
	sdp_hybrid_copy_options(ssk);
	sdp_hybrid_copy_address(ssk);
	return sdp_address_is_any(&ssk->local) || sdp_address_is_reachable(&ssk->local) ?
	       0 : -EADDRNOTAVAIL;
}

static int sdp_hybrid_join(struct sdp_sock *ssk, struct sdp_shared_listener *shared)
{
	int ret = sdp_hybrid_prepare_listen(ssk) ?: sdp_tcp_listener_create(ssk);

	if (ret)
		return ret;
	sdp_owner_save_cred(ssk, ssk->hybrid->tcp_socket);
	ssk->hybrid->shared = shared;
	sdp_set_sock_name(ssk, &ssk->local);
	WRITE_ONCE(sdp_to_sk(ssk)->sk_shutdown, 0);
	sdp_step(ssk, SDP_LISTEN, 0);
	return 0;
}

/* A shared listener is locked before an SDP half, so the half is unlocked in between. */
static void sdp_hybrid_start_listening(struct sdp_sock *ssk)
{
	struct sdp_shared_listener *shared;
	union sdp_address local;
	bool dual_stack;
	int ret;

	sdp_call_begin(ssk);
	ret = sdp_hybrid_prepare_listen(ssk);
	local = ssk->local;
	dual_stack = sdp_is_dual_stack(ssk);
	sdp_call_end(ssk);
	shared = ret ? ERR_PTR(ret) : sdp_shared_listener_get(sdp_net(ssk), &local, dual_stack);

	sdp_call_begin(ssk);
	ret = PTR_ERR_OR_ZERO(shared) ?: sdp_hybrid_join(ssk, shared);
	ssk->hybrid->fallback_error = -ret;
	sdp_call_end(ssk);
	if (ret && !IS_ERR(shared))
		sdp_shared_listener_put(shared);
}

/* Make the SDP half listen just if the TCP half does. If it cannot, the socket has TCP alone. */
void sdp_hybrid_update_listener(struct sdp_sock *ssk, bool closing)
{
	struct sdp_hybrid_namespace *ns = &sdp_namespace(sdp_net(ssk))->hybrid;
	struct sdp_hybrid *hybrid = ssk->hybrid;
	struct sock *tcp = ssk->tcp_half;
	u16 port = 0;

	mutex_lock(&ns->listeners_lock);
	if (!closing && inet_sk_state_load(tcp) == TCP_LISTEN &&
	    READ_ONCE(hybrid->use) == SDP_USE_BOTH)
		port = READ_ONCE(tcp->sk_num);
	if (hybrid->shared && port != sdp_address_port(&hybrid->shared->ssk->local))
		sdp_hybrid_stop_listening(ssk);
	if (port && !hybrid->shared)
		sdp_hybrid_start_listening(ssk);
	mutex_unlock(&ns->listeners_lock);
	if (!port)
		return;
	WRITE_ONCE(sdp_to_sk(ssk)->sk_max_ack_backlog, READ_ONCE(tcp->sk_max_ack_backlog));
	sdp_queue_work(ssk);
}

/* The TCP half stays bound, and the SDP half listens as a plain SDP socket does. */
static int sdp_hybrid_listen_on_sdp_alone(struct sdp_sock *ssk, int backlog)
{
	int ret = 0;

	sdp_call_begin(ssk);
	if (sdp_hybrid_needs_tcp(ssk)) {
		ret = -EOPNOTSUPP;
	} else if (ssk->state == SDP_IDLE && !ssk->cm) {
		ret = sdp_hybrid_prepare_listen(ssk);
		ssk->options.mapped_only = false;
	}
	sdp_call_end(ssk);
	return ret ?: sdp_listen(ssk->hybrid->sdp_socket, backlog);
}

int sdp_hybrid_listen(struct socket *sock, int backlog)
{
	struct sdp_sock *ssk = sdp_hybrid_of(sock->sk);
	int ret;

	if (ssk && READ_ONCE(ssk->hybrid->use) == SDP_USE_SDP &&
	    READ_ONCE(sock->sk->sk_state) == TCP_CLOSE)
		return sdp_hybrid_listen_on_sdp_alone(ssk, backlog);
	if (sdp_hybrid_carrier(ssk) != SDP_CARRIER_TCP)
		return -EINVAL;
	ret = sdp_hybrid_tcp_ops(sock)->listen(sock, backlog);
	if (!ret && ssk)
		sdp_hybrid_update_listener(ssk, false);
	return ret;
}

/*
 * Returns the SDP half of the TCP listener @tcp, locked and with a reference, if that takes
 * requests; or NULL. The caller has locked a shared listener.
 */
struct sdp_sock *sdp_hybrid_lock_listener(struct sock *tcp)
{
	struct sdp_sock *ssk;

	read_lock_bh(&tcp->sk_callback_lock);
	ssk = sdp_hybrid_of(tcp);
	if (ssk)
		sock_hold(sdp_to_sk(ssk));
	read_unlock_bh(&tcp->sk_callback_lock);
	if (!ssk)
		return NULL;
	lock_sock_nested(sdp_to_sk(ssk), SINGLE_DEPTH_NESTING);
	if (ssk->state == SDP_LISTENING && ssk->hybrid->shared && !sdp_hybrid_needs_tcp(ssk))
		return ssk;
	sdp_hybrid_unlock_listener(ssk);
	return NULL;
}

void sdp_hybrid_unlock_listener(struct sdp_sock *ssk)
{
	release_sock(sdp_to_sk(ssk));
	sock_put(sdp_to_sk(ssk));
}

static int sdp_hybrid_accept_sdp(struct sdp_sock *ssk, struct socket *new, int flags)
{
	int ret = sdp_accept(ssk->hybrid->sdp_socket, new, flags);

	if (!ret)
		sdp_hybrid_replace_ops(new, ssk->hybrid->sdp_socket->ops);
	return ret;
}

/* kernel_accept() passes a socket without ops. TCP does not tell io_uring that it has no more. */
static int sdp_hybrid_accept_tcp(struct socket *sock, struct socket *new, int flags)
{
	const struct proto_ops *ops = sdp_hybrid_tcp_ops(sock);
	int ret = cm_call_accept(ops, sock, new, flags, !new->ops);

	if (!ret && new->ops)
		sdp_hybrid_replace_ops(new, ops);
	return ret;
}

static bool sdp_hybrid_has_tcp_child(struct sock *tcp)
{
	return !reqsk_queue_empty(&inet_csk(tcp)->icsk_accept_queue) ||
	       READ_ONCE(tcp->sk_state) != TCP_LISTEN;
}

/* If both have connections, either goes first half of the time, so that neither can starve. */
static int sdp_hybrid_accept_ready(struct sdp_sock *ssk, struct socket *sock, struct socket *new)
{
	if (READ_ONCE(sdp_to_sk(ssk)->sk_ack_backlog) &&
	    (!sdp_hybrid_has_tcp_child(sock->sk) || (get_random_u32() & 1)) &&
	    !sdp_hybrid_accept_sdp(ssk, new, O_NONBLOCK))
		return 0;
	return sdp_hybrid_accept_tcp(sock, new, O_NONBLOCK);
}

static bool sdp_hybrid_has_child(struct sdp_sock *ssk)
{
	return READ_ONCE(sdp_to_sk(ssk)->sk_ack_backlog) || sdp_hybrid_has_tcp_child(ssk->tcp_half);
}

int sdp_hybrid_accept(struct socket *sock, struct socket *new, int flags)
{
	long timeout = sock_rcvtimeo(sock->sk, flags & O_NONBLOCK);
	struct sdp_sock *ssk = sdp_hybrid_of(sock->sk);
	DEFINE_WAIT(wait);
	int ret;

	if (!ssk || !new->ops)
		return sdp_hybrid_accept_tcp(sock, new, flags);
	if (sdp_hybrid_carrier(ssk) != SDP_CARRIER_TCP)
		return sdp_hybrid_accept_sdp(ssk, new, flags);
	while ((ret = sdp_hybrid_accept_ready(ssk, sock, new)) == -EAGAIN) {
		/* Another task may have taken the TCP connection that we chose. */
		if (sdp_hybrid_has_child(ssk))
			continue;
		if (!timeout)
			break;
		if (signal_pending(current))
			return sock_intr_errno(timeout);
		prepare_to_wait_exclusive(&sock->wq.wait, &wait, TASK_INTERRUPTIBLE);
		if (!sdp_hybrid_has_child(ssk))
			timeout = schedule_timeout(timeout);
		finish_wait(&sock->wq.wait, &wait);
	}
	return ret;
}
