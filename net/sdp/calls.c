// SPDX-License-Identifier: GPL-2.0
/* poll(), ioctl(), shutdown() and close(). They return what Linux's TCP would. */
#include <asm/ioctls.h>
#include <linux/sockios.h>
#include <net/inet_common.h>
#include <net/ipv6.h>

#include "link.h"

static bool sdp_poll_is_writeable(struct sock *sk)
{
	if (sk_stream_is_writeable(sk))
		return true;
	sk_set_bit(SOCKWQ_ASYNC_NOSPACE, sk);
	set_bit(SOCK_NOSPACE, &sk->sk_socket->flags);
	/* Pairs with sdp_write_space(). */
	smp_mb__after_atomic();
	return sk_stream_is_writeable(sk);
}

/* This runs without the socket's lock. */
__poll_t sdp_poll_events(struct sdp_sock *ssk)
{
	struct sock *sk = sdp_to_sk(ssk);
	__poll_t mask = 0;
	u8 state, shutdown;

	state = inet_sk_state_load(sk);
	if (state == TCP_LISTEN)
		return READ_ONCE(sk->sk_ack_backlog) ? EPOLLIN | EPOLLRDNORM : 0;

	shutdown = READ_ONCE(sk->sk_shutdown);
	if (shutdown == SHUTDOWN_MASK || state == TCP_CLOSE)
		mask |= EPOLLHUP;
	if (shutdown & RCV_SHUTDOWN)
		mask |= EPOLLIN | EPOLLRDNORM | EPOLLRDHUP;
	if (state != TCP_SYN_SENT) {
		if (sdp_rx_queue_is_readable(ssk))
			mask |= EPOLLIN | EPOLLRDNORM;
		if ((shutdown & SEND_SHUTDOWN) || sdp_poll_is_writeable(sk))
			mask |= EPOLLOUT | EPOLLWRNORM;
		if (READ_ONCE(ssk->rx_queue.urgent_state) == SDP_URGENT_UNREAD)
			mask |= EPOLLPRI;
	}
	/* Pairs with sdp_report_error(). */
	smp_rmb();
	return READ_ONCE(sdp_error_sk(ssk)->sk_err) ? mask | EPOLLERR : mask;
}

__poll_t sdp_poll(struct file *file, struct socket *sock, poll_table *wait)
{
	sock_poll_wait(file, sock, wait);
	return sdp_poll_events(sdp_sk(sock->sk));
}

/* The data that is queued already may satisfy a lower value. This needs no lock. */
int sdp_set_rcvlowat(struct sock *sk, int value)
{
	WRITE_ONCE(sk->sk_rcvlowat, value ?: 1);
	if (sdp_rx_queue_is_readable(sdp_sk(sk)))
		sk->sk_data_ready(sk);
	return 0;
}

static int sdp_ioctl_locked(struct sdp_sock *ssk, unsigned int command)
{
	if (command == SIOCATMARK)
		return sdp_rx_at_urgent_mark(ssk);
	if (ssk->state == SDP_LISTENING)
		return -EINVAL;
	if (command == SIOCINQ)
		return sdp_rx_queue_inq(ssk);
	return command == SIOCOUTQ ? sdp_undelivered(ssk) :
				     ssk->tx_queue.written - ssk->tx_queue.sent;
}

int sdp_ioctl(struct socket *sock, unsigned int command, unsigned long argument)
{
	struct sdp_sock *ssk = sdp_sk(sock->sk);
	int ret;

	if (command != SIOCINQ && command != SIOCOUTQ && command != SIOCOUTQNSD &&
	    command != SIOCATMARK)
		return sock->sk->sk_family == AF_INET ? inet_ioctl(sock, command, argument) :
							inet6_ioctl(sock, command, argument);
	sdp_call_begin(ssk);
	sdp_progress(ssk);
	ret = sdp_ioctl_locked(ssk, command);
	sdp_call_end(ssk);
	return ret < 0 ? ret : put_user(ret, (int __user *)argument);
}

static int sdp_shutdown_locked(struct socket *sock, u8 directions)
{
	struct sock *sk = sock->sk;
	struct sdp_sock *ssk = sdp_sk(sk);
	int ret = sk->sk_state == TCP_CLOSE ? -ENOTCONN : 0;

	if (ssk->state == SDP_LISTENING && !(directions & RCV_SHUTDOWN))
		return 0;
	if (ssk->state == SDP_LISTENING || sdp_is_connecting(ssk)) {
		sock->state = SS_UNCONNECTED;
		sdp_reset_to_idle(ssk);
		return 0;
	}
	WRITE_ONCE(sk->sk_shutdown, sk->sk_shutdown | directions);
	sdp_progress(ssk);
	sk->sk_state_change(sk);
	sdp_wake_callers(ssk);
	return ret;
}

int sdp_shutdown(struct socket *sock, int how)
{
	struct sdp_sock *ssk = sdp_sk(sock->sk);
	int ret;

	if (how != SHUT_RD && how != SHUT_WR && how != SHUT_RDWR)
		return -EINVAL;
	sdp_call_begin(ssk);
	ret = sdp_shutdown_locked(sock, (how != SHUT_WR ? RCV_SHUTDOWN : 0) |
						(how != SHUT_RD ? SEND_SHUTDOWN : 0));
	sdp_call_end(ssk);
	return ret;
}

/*
 * As in TCP, close() resets the connection after SO_LINGER with no time, or if data is unread. It
 * also aborts a socket that has never been connected.
 */
static bool sdp_close_must_abort(struct sdp_sock *ssk)
{
	struct sock *sk = sdp_to_sk(ssk);

	if (!ssk->was_connected || (sock_flag(sk, SOCK_LINGER) && !sk->sk_lingertime))
		return true;
	if (ssk->rx_queue.queued == ssk->rx_queue.consumed &&
	    !(ssk->link && ssk->link->sink.advertised))
		return false;
	sdp_fail(ssk, CM_REASON_SDP_DATA_UNREAD, -ECONNRESET);
	return true;
}

void sdp_close(struct sock *sk, long linger)
{
	struct sdp_sock *ssk = sdp_sk(sk);

	/* Hold the socket: the work item may reap it while we are still unlocking it. */
	sock_hold(sk);
	sdp_call_begin(ssk);
	WRITE_ONCE(sk->sk_shutdown, SHUTDOWN_MASK);
	if (sdp_close_must_abort(ssk))
		sdp_step(ssk, SDP_ABORT, ECONNRESET);
	sdp_progress(ssk);
	while (linger) {
		sdp_arm_tcp_ack_timer(ssk);
		if (sdp_is_delivered(ssk) || sdp_wait(ssk, &linger))
			break;
	}
	sdp_orphan(ssk);
	sdp_call_stop_polling(ssk);
	sdp_unlock_and_reap(ssk);
	sock_put(sk);
}
