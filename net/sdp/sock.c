// SPDX-License-Identifier: GPL-2.0
/* The lifetime of a socket, and the actions of its steps through the state table. */
#include <compat/socket.h>

#include "hybrid/hybrid.h"
#include "iwarp/iwarp.h"
#include "link.h"
#include "namespace.h"

#define DEFAULT_SNDBUF	SZ_512K
#define DEFAULT_RCVBUF	SZ_1M

static const u8 sdp_tcp_states[SDP_STATES] = {
	[SDP_IDLE] = TCP_CLOSE,
	[SDP_LISTENING] = TCP_LISTEN,
	[SDP_CONNECTING] = TCP_SYN_SENT,
	[SDP_TRYING] = TCP_SYN_SENT,
	[SDP_ACCEPTING] = TCP_SYN_RECV,
	[SDP_ESTABLISHED] = TCP_ESTABLISHED,
	[SDP_WE_ENDED] = TCP_FIN_WAIT2,
	[SDP_PEER_ENDED] = TCP_CLOSE_WAIT,
	[SDP_BOTH_ENDED] = TCP_LAST_ACK,
	[SDP_ABORTING] = TCP_CLOSE,
	[SDP_SUSPENDING] = TCP_ESTABLISHED,
	[SDP_SUSPENDED] = TCP_ESTABLISHED,
	[SDP_RESUMING] = TCP_ESTABLISHED,
	[SDP_CLOSED] = TCP_CLOSE,
};

/* Our socket lock is taken outside those of TCP sockets, so it needs its own lockdep class. */
static void sdp_sock_init_common(struct sdp_sock *ssk)
{
	static struct lock_class_key spin_class, owner_class;
	struct sock *sk = sdp_to_sk(ssk);

	sock_lock_init_class_and_name(sk, "slock-SDP", &spin_class, "sk_lock-SDP", &owner_class);
	sdp_progress_init(ssk);
	spin_lock_init(&ssk->accept_queue.lock);
	INIT_LIST_HEAD(&ssk->accept_queue.requests);
	INIT_LIST_HEAD(&ssk->accept_queue.connecting);
	INIT_LIST_HEAD(&ssk->accept_queue.ready);
	INIT_LIST_HEAD(&ssk->accept_queue.deferred);
	INIT_LIST_HEAD(&ssk->child_node);
	INIT_LIST_HEAD(&ssk->tx_queue.buffers);
	INIT_LIST_HEAD(&ssk->rx_queue.buffers);
	INIT_LIST_HEAD(&ssk->buffer_cache[0]);
	INIT_LIST_HEAD(&ssk->buffer_cache[1]);
}

static int sdp_sock_register(struct sdp_sock *ssk)
{
	struct net *net = sdp_net(ssk);

	sock_prot_inuse_add(net, sdp_to_sk(ssk)->sk_prot, 1);
	return xa_alloc(&sdp_namespace(net)->sockets, &ssk->index, ssk, XA_LIMIT(1, INT_MAX),
			GFP_KERNEL) ? -ENOBUFS : 0;
}

/* After an error, the socket layer still calls sdp_sock_destroy(). */
int sdp_sock_init(struct sock *sk)
{
	struct sdp_sock *ssk = sdp_sk(sk);

	/* Hold the network namespace even for a kernel socket, since an orphan outlives close(). */
	if (!sk->sk_net_refcnt)
		cm_sock_hold_net(sk);
	cm_route_all_options_to_ops(sk->sk_socket, true);
	sk->sk_sndbuf = DEFAULT_SNDBUF;
	sk->sk_rcvbuf = DEFAULT_RCVBUF;
	sk->sk_write_space = sdp_write_space;
	ssk->options.zcopy_threshold = READ_ONCE(sdp_namespace(sock_net(sk))->zcopy_threshold);
	ssk->memcg = get_mem_cgroup_from_mm(current->mm);
	sdp_sock_init_common(ssk);
	return sdp_sock_register(ssk) ?: sdp_quota_init(&ssk->quota, ssk->memcg);
}

/* The socket has no connection any more, but work items and links may still hold references. */
void sdp_sock_destroy(struct sock *sk)
{
	struct sdp_sock *ssk = sdp_sk(sk);

	if (ssk->index)
		xa_erase(&sdp_namespace(sock_net(sk))->sockets, ssk->index);
	sock_prot_inuse_add(sock_net(sk), sk->sk_prot, -1);
	sk_stop_timer(sk, &sk->sk_timer);
	if (ssk->parent)
		sock_put(sdp_to_sk(ssk->parent));
	put_cred(ssk->bind_cred);
	sdp_hybrid_free(ssk);
	if (ssk->option_store)
		sock_release(ssk->option_store);
	sdp_quota_put(&ssk->quota);
	mem_cgroup_put(ssk->memcg);
}

/* Returns a new IDLE socket with the listener's options and one reference, or NULL. */
struct sdp_sock *sdp_sock_clone(struct sdp_sock *listener)
{
	struct sdp_sock *ssk;
	struct sock *sk;

	local_bh_disable();
	sk = sk_clone_lock(sdp_to_sk(listener), GFP_ATOMIC);
	if (sk) {
		__acquire(&sk->sk_lock.slock);
		bh_unlock_sock(sk);
	}
	local_bh_enable();
	if (!sk)
		return NULL;
	__sock_put(sk);

	ssk = sdp_sk(sk);
	memset_startat(ssk, 0, state);
	sk->sk_state = TCP_CLOSE;
	sk->sk_ack_backlog = 0;
	sk->sk_max_ack_backlog = 0;
	sock_reset_flag(sk, SOCK_FASYNC);
	/* NetLabel's IP options belong to the listener, and we send no IP header. */
	RCU_INIT_POINTER(ssk->inet.inet_opt, NULL);
	if (sk->sk_family == AF_INET6) {
		struct sdp6_sock *ssk6 = container_of(ssk, struct sdp6_sock, ssk);

		ssk->inet.pinet6 = &ssk6->inet6;
		RCU_INIT_POINTER(ssk6->inet6.opt, NULL);
	}
	cm_memcg_get(ssk->memcg);
#ifdef CONFIG_MEMCG
	/* A TCP socket of the child's needs this, if it ever connects by itself. */
	sk->sk_memcg = cm_memcg_get(sdp_to_sk(listener)->sk_memcg);
#endif
	sdp_quota_hold(&ssk->quota);
	sdp_sock_init_common(ssk);
	if (!sdp_sock_register(ssk))
		return ssk;
	sk_common_release(sk);
	return NULL;
}

/*
 * Release the connection, the attempt to connect or the listener, and the port. This does not wait
 * for the peer. @keep_tx_queue keeps the unsent data for a reconnect.
 */
static void sdp_release_connection(struct sdp_sock *ssk, bool keep_tx_queue)
{
	struct sdp_link *link = ssk->link;

	sdp_tcp_listener_destroy(ssk);
	sdp_iwarp_end_setup(ssk, -ECANCELED);
	if (link && link->qp_ready)
		rdma_disconnect(link->cm->id);
	sdp_cm_destroy(ssk->handoff_cm);
	sdp_cm_destroy(ssk->cm);
	ssk->handoff_cm = NULL;
	ssk->cm = NULL;
	sdp_cm_reject_requests(ssk);
	if (link) {
		/* The device may read the tx_queue's buffers until the QP is destroyed. */
		if (!keep_tx_queue)
			sdp_tx_queue_purge(ssk, &link->deferred_free);
		ssk->link = NULL;
		sdp_link_release(link);
	} else if (!keep_tx_queue) {
		LIST_HEAD(unsent);

		sdp_tx_queue_purge(ssk, &unsent);
		sdp_buffers_free(ssk, &unsent);
	}
	sdp_delivery_untrack_tcp(ssk);
	sdp_buffer_cache_drain(ssk);
	ssk->timers = 0;
}

static void sdp_report_connected(struct sdp_sock *ssk)
{
	struct sock *sk = sdp_to_sk(ssk);

	ssk->was_connected = true;
	sdp_count(ssk, ssk->parent ? SDP_PASSIVE_OPENS : SDP_ACTIVE_OPENS, 1);
	sk_wake_async(sk, SOCK_WAKE_IO, POLL_OUT);
	if (ssk->parent)
		sdp_child_ready(ssk);
}

static void sdp_report_eof(struct sdp_sock *ssk)
{
	struct sock *sk = sdp_to_sk(ssk);

	sock_set_flag(sk, SOCK_DONE);
	WRITE_ONCE(sk->sk_shutdown, sk->sk_shutdown | RCV_SHUTDOWN);
	sk_wake_async(sk, SOCK_WAKE_WAITD, sk->sk_shutdown == SHUTDOWN_MASK ? POLL_HUP : POLL_IN);
}

static void sdp_report_error(struct sdp_sock *ssk, enum sdp_state from, int error)
{
	if (from == SDP_CONNECTING || from == SDP_TRYING)
		sdp_count(ssk, SDP_ATTEMPT_FAILS, 1);
	else if (from != SDP_IDLE && from != SDP_LISTENING && error)
		sdp_count(ssk, SDP_RESETS, 1);
	WRITE_ONCE(sdp_error_sk(ssk)->sk_err, error);
	/* poll() must not see the hang-up without the error. Pairs with sdp_poll_events(). */
	smp_wmb();
}

static void sdp_enter_state(struct sdp_sock *ssk, enum sdp_state from)
{
	struct sock *sk = sdp_to_sk(ssk);
	u8 tcp_state = sdp_tcp_states[ssk->state];

	if (ssk->state == SDP_ABORTING)
		ssk->link->abort_pending = from == SDP_WE_ENDED || from == SDP_BOTH_ENDED;
	if (tcp_state == TCP_CLOSE && ssk->state != SDP_IDLE)
		WRITE_ONCE(sk->sk_shutdown, SHUTDOWN_MASK);
	/* Pairs with the acquire in sdp_poll_events(). */
	smp_store_release(&sk->sk_state, tcp_state);
	if (ssk->state == SDP_ESTABLISHED) {
		sdp_keepalive(sk, sock_flag(sk, SOCK_KEEPOPEN));
		sdp_arm_idle_timer(ssk);
	}
	if (ssk->state == SDP_CLOSED) {
		sdp_release_connection(ssk, false);
		if (from == SDP_LISTENING)
			sdp_listener_abort_children(ssk);
		else if (ssk->parent && (from == SDP_IDLE || from == SDP_ACCEPTING))
			sdp_child_failed(ssk);
	}
	sdp_restart_state_timer(ssk);
}

/*
 * Apply @input to the socket's state. No other function changes the state. Returns false if the
 * state refuses @input. @error is the errno for userspace, if the cell's action reports one. After
 * a step to CLOSED, IDLE or RESUMING, the socket has no link.
 */
bool sdp_step(struct sdp_sock *ssk, enum sdp_input input, int error)
{
	struct sdp_cell cell = sdp_cell(ssk->state, input);
	enum sdp_state from = ssk->state;
	struct sock *sk = sdp_to_sk(ssk);

	if (!cell.allowed)
		return false;
	if (trace_sdp_step_enabled())
		trace_sdp_step(ssk, sdp_state_name(from), sdp_input_name(input),
			       sdp_state_name(cell.next));
	sdp_rx_queue_publish(ssk);
	ssk->state = cell.next;
	if (ssk->iwarp_connect && input != SDP_ABORT)
		sdp_iwarp_end_setup(ssk, input == SDP_OPENED ? 0 : -error);
	if (cell.action == SDP_REPORT_ERROR || cell.action == SDP_REPORT_EPIPE)
		sdp_report_error(ssk, from, cell.action == SDP_REPORT_ERROR ? error : EPIPE);
	sdp_enter_state(ssk, from);
	if (cell.action == SDP_FALL_BACK) {
		sdp_release_connection(ssk, false);
		sdp_hybrid_fall_back(ssk, error);
	}
	if (ssk->hybrid)
		sdp_hybrid_note_state(ssk);

	if (cell.action == SDP_REPORT_CONNECTED) {
		sdp_report_connected(ssk);
	} else if (cell.action == SDP_REPORT_EOF) {
		sdp_report_eof(ssk);
	} else if (cell.action == SDP_RECONNECT) {
		sdp_address_set_port(&ssk->target, ssk->link->next_port);
		sdp_release_connection(ssk, true);
		sdp_restart_state_timer(ssk);
		sdp_reconnect(ssk);
	} else if (cell.action == SDP_REPORT_ERROR || cell.action == SDP_REPORT_EPIPE) {
		sk_error_report(sk);
	}
	sk->sk_state_change(sk);
	sdp_wake_callers(ssk);
	return true;
}

/* Abort whatever the socket is doing, and return it to how it was just after its bind(). */
void sdp_reset_to_idle(struct sdp_sock *ssk)
{
	static const union sdp_address no_address;
	struct sock *sk = sdp_to_sk(ssk);

	sdp_step(ssk, SDP_ABORT, ECONNRESET);
	sdp_progress(ssk);
	sdp_step(ssk, SDP_DRAINED, 0);
	sdp_rx_queue_purge(ssk);
	ssk->accepted = false;
	ssk->was_connected = false;
	sock_reset_flag(sk, SOCK_DONE);
	WRITE_ONCE(sk->sk_shutdown, 0);
	sdp_set_sock_name(ssk, ssk->bound ? &ssk->local : &no_address);
	sdp_set_peer_name(ssk, &no_address);
	sdp_step(ssk, SDP_REUSE, 0);
}

/* No process has the socket open any more. It lives on as an orphan until it is CLOSED. */
void sdp_orphan(struct sdp_sock *ssk)
{
	sock_orphan(sdp_to_sk(ssk));
	sdp_rx_queue_purge(ssk);
	ssk->orphan = true;
	sdp_orphans_charge(&ssk->quota, 1);
	/* It may have to close early; see sdp_orphan_may_close_early(). */
	if (sdp_too_many_orphans(&ssk->quota))
		sdp_request_progress(ssk);
	sdp_restart_state_timer(ssk);
}

/*
 * Unlock the socket, and release it if it is an orphan that has reached CLOSED. Everything that can
 * see an orphan unlocks with this: close(), the work item and sock_diag.
 */
void sdp_unlock_and_reap(struct sdp_sock *ssk)
{
	bool reap = ssk->orphan && ssk->state == SDP_CLOSED && !ssk->reaped;

	if (reap) {
		ssk->reaped = true;
		sdp_rx_queue_purge(ssk);
		sdp_orphans_charge(&ssk->quota, -1);
	}
	release_sock(sdp_to_sk(ssk));
	if (reap)
		sk_common_release(sdp_to_sk(ssk));
}
