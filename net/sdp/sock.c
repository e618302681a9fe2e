// SPDX-License-Identifier: GPL-2.0
/* The life of a socket, and its steps through the state table. */
#include <compat/socket.h>

#include "iwarp/iwarp.h"
#include "link.h"
#include "namespace.h"

#define DEFAULT_SNDBUF		SZ_512K
#define DEFAULT_RCVBUF		SZ_1M
#define DEFAULT_CONNECT_MS	75000
#define STALL_PATIENCE		(60 * HZ)
/* For a peer that leaves it to us to disconnect. */
#define PARTING_PATIENCE	(10 * HZ)
#define ABORT_PATIENCE		HZ

static const u8 tcp_states[SDP_STATES] = {
	[SDP_IDLE] = TCP_CLOSE,
	[SDP_LISTENING] = TCP_LISTEN,
	[SDP_CONNECTING] = TCP_SYN_SENT,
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

/* Our lock is taken outside those of TCP sockets, whose class it would share. */
static void init_common(struct sdp_sock *ssk)
{
	static struct lock_class_key spin_class, owner_class;
	struct sock *sk = sdp_to_sk(ssk);

	sock_lock_init_class_and_name(sk, "slock-SDP", &spin_class, "sk_lock-SDP", &owner_class);
	sdp_engine_init(ssk);
	spin_lock_init(&ssk->queue.lock);
	INIT_LIST_HEAD(&ssk->queue.requests);
	INIT_LIST_HEAD(&ssk->queue.embryos);
	INIT_LIST_HEAD(&ssk->queue.ready);
	INIT_LIST_HEAD(&ssk->queue.held);
	INIT_LIST_HEAD(&ssk->in_parent);
	INIT_LIST_HEAD(&ssk->out.buffers);
	INIT_LIST_HEAD(&ssk->in.buffers);
	INIT_LIST_HEAD(&ssk->spares[0]);
	INIT_LIST_HEAD(&ssk->spares[1]);
}

static int enlist(struct sdp_sock *ssk)
{
	struct net *net = sdp_net(ssk);

	sock_prot_inuse_add(net, sdp_to_sk(ssk)->sk_prot, 1);
	return xa_alloc(&sdp_namespace(net)->sockets, &ssk->index, ssk, XA_LIMIT(1, INT_MAX),
			GFP_KERNEL) ? -ENOBUFS : 0;
}

/* After an error, the caller calls sdp_sock_destroy(). */
int sdp_sock_init(struct sock *sk)
{
	struct sdp_sock *ssk = sdp_sk(sk);

	/* A closed socket may have to live on. */
	if (!sk->sk_net_refcnt)
		cm_sock_hold_net(sk);
	cm_route_all_options_to_ops(sk->sk_socket, true);
	sk->sk_sndbuf = DEFAULT_SNDBUF;
	sk->sk_rcvbuf = DEFAULT_RCVBUF;
	sk->sk_write_space = sdp_write_space;
	ssk->options.zcopy_threshold = READ_ONCE(sdp_namespace(sock_net(sk))->zcopy_threshold);
	ssk->memcg = get_mem_cgroup_from_mm(current->mm);
	init_common(ssk);
	return enlist(ssk) ?: sdp_payer_init(&ssk->payer, ssk->memcg);
}

/* Nothing is connected any more; work items and links may still hold references. */
void sdp_sock_destroy(struct sock *sk)
{
	struct sdp_sock *ssk = sdp_sk(sk);

	if (ssk->index)
		xa_erase(&sdp_namespace(sock_net(sk))->sockets, ssk->index);
	sock_prot_inuse_add(sock_net(sk), sk->sk_prot, -1);
	sk_stop_timer(sk, &sk->sk_timer);
	if (ssk->parent)
		sock_put(sdp_to_sk(ssk->parent));
	put_cred(ssk->binder);
	sdp_payer_put(&ssk->payer);
	mem_cgroup_put(ssk->memcg);
}

/* An IDLE socket with the listener's options, and with one reference. */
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
	/* NetLabel's options are the listener's to free, and we send no IP header. */
	RCU_INIT_POINTER(ssk->inet.inet_opt, NULL);
	if (sk->sk_family == AF_INET6) {
		struct sdp6_sock *ssk6 = container_of(ssk, struct sdp6_sock, ssk);

		ssk->inet.pinet6 = &ssk6->inet6;
		RCU_INIT_POINTER(ssk6->inet6.opt, NULL);
	}
	cm_memcg_get(ssk->memcg);
#ifdef CONFIG_MEMCG
	/* For its own TCP socket, if it ever connects again. */
	sk->sk_memcg = cm_memcg_get(sdp_to_sk(listener)->sk_memcg);
#endif
	sdp_payer_hold(&ssk->payer);
	init_common(ssk);
	if (!enlist(ssk))
		return ssk;
	sk_common_release(sk);
	return NULL;
}

/* How long the state may last, or 0. With undelivered data, see sdp_state_timer_expired(). */
static unsigned long sdp_state_timeout(struct sdp_sock *ssk)
{
	switch (ssk->state) {
	case SDP_CONNECTING:
		return msecs_to_jiffies(ssk->options.connect_timeout_ms ?: DEFAULT_CONNECT_MS);
	case SDP_ACCEPTING:
	case SDP_RESUMING:
		return msecs_to_jiffies(DEFAULT_CONNECT_MS);
	case SDP_ESTABLISHED:
	case SDP_WE_ENDED:
	case SDP_PEER_ENDED:
		return ssk->orphan ? STALL_PATIENCE : 0;
	case SDP_BOTH_ENDED:
		return PARTING_PATIENCE;
	case SDP_ABORTING:
		return ABORT_PATIENCE;
	case SDP_SUSPENDING:
		return STALL_PATIENCE;
	case SDP_SUSPENDED:
		return PARTING_PATIENCE;
	default:
		return 0;
	}
}

void sdp_arm_state_timer(struct sdp_sock *ssk)
{
	unsigned long delay = sdp_state_timeout(ssk);

	if (delay)
		sdp_timer_set(ssk, SDP_TIMER_STATE, delay);
	else
		sdp_timer_clear(ssk, SDP_TIMER_STATE);
}

/* Let go of the connection, or of the attempt, or of the port. Waits for no peer. */
static void hang_up(struct sdp_sock *ssk, bool keep_outbox)
{
	struct sdp_link *link = ssk->link;

	sdp_door_close(ssk);
	sdp_iwarp_stop(ssk, -ECANCELED);
	if (link && link->live)
		rdma_disconnect(link->cm->id);
	sdp_cm_destroy(ssk->handed);
	sdp_cm_destroy(ssk->cm);
	ssk->handed = NULL;
	ssk->cm = NULL;
	sdp_cm_refuse_requests(ssk);
	if (link) {
		/* The device may read from it until the QP is gone. */
		if (!keep_outbox)
			sdp_outbox_purge(ssk, &link->leftovers);
		ssk->link = NULL;
		sdp_link_retire(link);
	} else if (!keep_outbox) {
		LIST_HEAD(unsent);

		sdp_outbox_purge(ssk, &unsent);
		sdp_buffers_free(ssk, &unsent);
	}
	sdp_delivery_forget_tcp(ssk);
	sdp_spares_free(ssk);
	ssk->timers = 0;
}

static void begin(struct sdp_sock *ssk)
{
	struct sock *sk = sdp_to_sk(ssk);

	ssk->was_open = true;
	sdp_count(ssk, ssk->parent ? SDP_PASSIVE_OPENS : SDP_ACTIVE_OPENS, 1);
	sk_wake_async(sk, SOCK_WAKE_IO, POLL_OUT);
	if (ssk->parent)
		sdp_child_ready(ssk);
}

static void end_of_file(struct sdp_sock *ssk)
{
	struct sock *sk = sdp_to_sk(ssk);

	sock_set_flag(sk, SOCK_DONE);
	WRITE_ONCE(sk->sk_shutdown, sk->sk_shutdown | RCV_SHUTDOWN);
	sk_wake_async(sk, SOCK_WAKE_WAITD, sk->sk_shutdown == SHUTDOWN_MASK ? POLL_HUP : POLL_IN);
}

static void report(struct sdp_sock *ssk, enum sdp_state from, int error)
{
	if (from == SDP_CONNECTING)
		sdp_count(ssk, SDP_ATTEMPT_FAILS, 1);
	else if (from != SDP_IDLE && from != SDP_LISTENING && error)
		sdp_count(ssk, SDP_RESETS, 1);
	WRITE_ONCE(sdp_to_sk(ssk)->sk_err, error);
	/* poll() must not see the hang-up without the error; it has the other barrier. */
	smp_wmb();
}

static void enter_state(struct sdp_sock *ssk, enum sdp_state from)
{
	struct sock *sk = sdp_to_sk(ssk);
	u8 shown = tcp_states[ssk->state];

	if (ssk->state == SDP_ABORTING)
		ssk->link->owes_abort = from == SDP_WE_ENDED || from == SDP_BOTH_ENDED;
	if (shown == TCP_CLOSE && ssk->state != SDP_IDLE)
		WRITE_ONCE(sk->sk_shutdown, SHUTDOWN_MASK);
	/* Pairs with poll(). */
	smp_store_release(&sk->sk_state, shown);
	if (ssk->state == SDP_ESTABLISHED)
		sdp_keepalive(sk, sock_flag(sk, SOCK_KEEPOPEN));
	if (ssk->state == SDP_CLOSED) {
		hang_up(ssk, false);
		if (from == SDP_LISTENING)
			sdp_listener_disown(ssk);
		else if (ssk->parent && (from == SDP_IDLE || from == SDP_ACCEPTING))
			sdp_child_lost(ssk);
	}
	sdp_restart_state_timer(ssk);
}

/*
 * The only place where a state changes; false if the state refuses @input. @error
 * is for the program, if the cell tells it of one. CLOSED and RESUMING have no link.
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
	sdp_inbox_publish(ssk);
	ssk->state = cell.next;
	if (ssk->dial && input != SDP_ABORT)
		sdp_iwarp_stop(ssk, input == SDP_OPENED ? 0 : -error);
	if (cell.action == SDP_FAIL || cell.action == SDP_BREAK_PIPE)
		report(ssk, from, cell.action == SDP_FAIL ? error : EPIPE);
	enter_state(ssk, from);

	if (cell.action == SDP_BEGIN) {
		begin(ssk);
	} else if (cell.action == SDP_END_OF_FILE) {
		end_of_file(ssk);
	} else if (cell.action == SDP_RECONNECT) {
		sdp_address_set_port(&ssk->target, ssk->link->next_port);
		hang_up(ssk, true);
		sdp_restart_state_timer(ssk);
		sdp_reconnect(ssk);
	} else if (cell.action != SDP_NO_ACTION) {
		sk_error_report(sk);
	}
	sk->sk_state_change(sk);
	sdp_wake_callers(ssk);
	return true;
}

/* End whatever the socket does, at once, and make it as it was after its bind. */
void sdp_reuse(struct sdp_sock *ssk)
{
	static const union sdp_address nobody;
	struct sock *sk = sdp_to_sk(ssk);

	sdp_step(ssk, SDP_ABORT, ECONNRESET);
	sdp_progress(ssk);
	sdp_step(ssk, SDP_DRAINED, 0);
	sdp_inbox_purge(ssk);
	ssk->accepted = false;
	ssk->was_open = false;
	sock_reset_flag(sk, SOCK_DONE);
	WRITE_ONCE(sk->sk_shutdown, 0);
	sdp_show_local(ssk, ssk->bound ? &ssk->local : &nobody);
	sdp_show_peer(ssk, &nobody);
	sdp_step(ssk, SDP_REUSE, 0);
}

/* No program has the socket any more. It lives on until it is CLOSED. */
void sdp_orphan(struct sdp_sock *ssk)
{
	sock_orphan(sdp_to_sk(ssk));
	sdp_inbox_purge(ssk);
	ssk->orphan = true;
	sdp_orphans_charge(&ssk->payer, 1);
	/* It may be one too many; see sdp_orphan_may_leave(). */
	if (sdp_orphans_are_too_many(&ssk->payer))
		sdp_signal(ssk);
	sdp_restart_state_timer(ssk);
}

/* For all that can see an orphan: the close, the work item and the listing. */
void sdp_unlock_or_finish(struct sdp_sock *ssk)
{
	bool finish = ssk->orphan && ssk->state == SDP_CLOSED && !ssk->finished;

	if (finish) {
		ssk->finished = true;
		sdp_inbox_purge(ssk);
		sdp_orphans_charge(&ssk->payer, -1);
	}
	release_sock(sdp_to_sk(ssk));
	if (finish)
		sk_common_release(sdp_to_sk(ssk));
}
