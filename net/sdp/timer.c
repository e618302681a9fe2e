// SPDX-License-Identifier: GPL-2.0
/*
 * A socket's timers.
 *
 * Each socket has the following deadlines. They share the one sk_timer, which only queues the work
 * item; that runs the expired ones under the socket's lock.
 *
 * - STATE limits how long a state may wait for the peer, and restarts with each step. Set-up may
 *   take 75 s, or 2 s if TCP is the alternative, or SDP_CONNECT_TIMEOUT. The disconnect after both
 *   DisConns or after SuspCommAck may take 10 s, the last sends of an abort 1 s, and draining after
 *   SuspComm 60 s. An orphan's timer runs for 60 s. While data is undelivered, expiry probes the
 *   peer and waits again; an orphan gives up after 15 minutes without progress, or after one if its
 *   user is over quota. See sdp_state_timer_expired().
 * - CORK sends the data that MSG_MORE or TCP_CORK has held back, after 200 ms.
 * - IDLE runs after 1 s without activity. It frees the buffer cache and the zero-copy MR, and lets
 *   us ask the peer for small receive buffers again.
 * - DORMANT runs net.sdp.dormant_ms after that, and lets us ask for tiny ones if we have still
 *   sent nothing.
 * - KEEPALIVE probes a peer that has sent nothing for TCP_KEEPIDLE, if SO_KEEPALIVE is set.
 * - USER looks for progress eight times in TCP_USER_TIMEOUT, while data is undelivered.
 * - TCP_ACK polls, on siw, for the acknowledgments of the host's TCP socket.
 * - RETRY only runs the work item: 100 ms after a failed allocation or TCP accept, every second
 *   under memory pressure, and when a TCP client's Hello is overdue, 10 s after it connected.
 *
 * A zero-copy send keeps its own time in the sending task (zcopy_source.c). It cancels its SrcAvail
 * after 200 ms without progress, and resets the connection if the cancel is not answered within
 * 30 s, or within 1 s of a fatal signal.
 */
#include <net/tcp.h>

#include "link.h"
#include "namespace.h"

#define SDP_DEFAULT_CONNECT_MS	75000
#define SDP_DEFAULT_TRY_MS	2000
#define SDP_STALL_TIMEOUT	(60 * HZ)
/* How long we wait for a peer that should disconnect, before we do so ourselves. */
#define SDP_DISCONNECT_TIMEOUT	(10 * HZ)
#define SDP_ABORT_TIMEOUT	HZ
#define SDP_IDLE_TIMEOUT	HZ

/* Make sure that sk_timer fires no later than @deadline. */
static void sdp_timer_reduce(struct sdp_sock *ssk, unsigned long deadline)
{
	struct sock *sk = sdp_to_sk(ssk);

	/* If it is firing right now, the work item will look at every deadline after we unlock. */
	if (!timer_pending(&sk->sk_timer) || time_before(deadline, sk->sk_timer.expires))
		sk_reset_timer(sk, &sk->sk_timer, deadline);
}

void sdp_timer_set(struct sdp_sock *ssk, enum sdp_timer timer, unsigned long delay)
{
	__set_bit(timer, &ssk->timers);
	ssk->deadlines[timer] = jiffies + delay;
	sdp_timer_reduce(ssk, ssk->deadlines[timer]);
}

void sdp_timer_clear(struct sdp_sock *ssk, enum sdp_timer timer)
{
	__clear_bit(timer, &ssk->timers);
}

unsigned int sdp_connect_timeout_ms(const struct sdp_sock *ssk)
{
	u32 limit = ssk->may_fall_back ? SDP_DEFAULT_TRY_MS : SDP_DEFAULT_CONNECT_MS;

	return min_not_zero(ssk->options.connect_timeout_ms ?: limit, ssk->options.user_timeout_ms);
}

/*
 * Returns how long the current state may last, or 0 for no limit. While data is undelivered,
 * sdp_state_timer_expired() extends it.
 */
static unsigned long sdp_state_timeout(struct sdp_sock *ssk)
{
	switch (ssk->state) {
	case SDP_CONNECTING:
	case SDP_TRYING:
		return msecs_to_jiffies(sdp_connect_timeout_ms(ssk));
	case SDP_ACCEPTING:
	case SDP_RESUMING:
		return msecs_to_jiffies(SDP_DEFAULT_CONNECT_MS);
	case SDP_ESTABLISHED:
	case SDP_WE_ENDED:
	case SDP_PEER_ENDED:
		return ssk->orphan ? SDP_STALL_TIMEOUT : 0;
	case SDP_BOTH_ENDED:
		return SDP_DISCONNECT_TIMEOUT;
	case SDP_ABORTING:
		return SDP_ABORT_TIMEOUT;
	case SDP_SUSPENDING:
		return SDP_STALL_TIMEOUT;
	case SDP_SUSPENDED:
		return SDP_DISCONNECT_TIMEOUT;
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

void sdp_arm_idle_timer(struct sdp_sock *ssk)
{
	sdp_timer_set(ssk, SDP_TIMER_IDLE, SDP_IDLE_TIMEOUT);
}

void sdp_keepalive(struct sock *sk, int on)
{
	struct sdp_sock *ssk = sdp_sk(sk);
	unsigned long idle = ssk->options.keep_idle * HZ;

	if (!on || !ssk->link) {
		sdp_timer_clear(ssk, SDP_TIMER_KEEPALIVE);
		return;
	}
	ssk->link->rx_since_keepalive = false;
	sdp_timer_set(ssk, SDP_TIMER_KEEPALIVE,
		      idle ?: READ_ONCE(sock_net(sk)->ipv4.sysctl_tcp_keepalive_time));
}

static void sdp_idle_timer_expired(struct sdp_link *link)
{
	struct sdp_sock *ssk = link->ssk;
	int dormant_ms = READ_ONCE(sdp_namespace(sdp_net(ssk))->dormant_ms);

	sdp_buffer_cache_drain(ssk);
	if (!link->resize.idle && dormant_ms)
		sdp_timer_set(ssk, SDP_TIMER_DORMANT, msecs_to_jiffies(dormant_ms));
	link->resize.idle = true;
	if (link->source.state == SDP_SOURCE_IDLE)
		sdp_source_free(link);
	if (sdp_link_in_flight(link))
		sdp_arm_idle_timer(ssk);
}

static void sdp_timer_expired(struct sdp_sock *ssk, enum sdp_timer timer)
{
	struct sdp_link *link = ssk->link;

	if (timer == SDP_TIMER_STATE) {
		sdp_state_timer_expired(ssk);
	} else if (timer == SDP_TIMER_USER) {
		sdp_user_timer_expired(ssk);
	} else if (timer == SDP_TIMER_TCP_ACK) {
		sdp_wake_callers(ssk);
	} else if (timer == SDP_TIMER_CORK) {
		ssk->tx_queue.pushed = ssk->tx_queue.written;
	} else if (timer == SDP_TIMER_IDLE && link) {
		sdp_idle_timer_expired(link);
	} else if (timer == SDP_TIMER_DORMANT && link) {
		link->resize.dormant = link->resize.idle;
	} else if (timer == SDP_TIMER_KEEPALIVE && link) {
		if (link->qp_ready && link->got_hello && !link->rx_since_keepalive)
			sdp_link_send_probe(link);
		sdp_keepalive(sdp_to_sk(ssk), true);
	}
}

void sdp_timers_run(struct sdp_sock *ssk)
{
	unsigned int timer;

	for (timer = 0; timer < SDP_TIMERS; timer++) {
		if (!test_bit(timer, &ssk->timers))
			continue;
		if (time_before(jiffies, ssk->deadlines[timer])) {
			sdp_timer_reduce(ssk, ssk->deadlines[timer]);
		} else {
			sdp_timer_clear(ssk, timer);
			sdp_timer_expired(ssk, timer);
		}
	}
}

static void sdp_sk_timer_fn(struct timer_list *timer)
{
	struct sock *sk = container_of(timer, struct sock, sk_timer);

	sdp_queue_work(sdp_sk(sk));
	sock_put(sk);
}

void sdp_timers_init(struct sdp_sock *ssk)
{
	timer_setup(&sdp_to_sk(ssk)->sk_timer, sdp_sk_timer_fn, 0);
}
