// SPDX-License-Identifier: GPL-2.0
/* Non-blocking I/O on the TCP socket, and its callbacks, for as long as iw_cm owns it. */
#include <linux/filter.h>
#include <net/tcp.h>

#include "mpa.h"

/* TCP calls this and the next callback with the socket locked, so the stream cannot go away. */
static void iwcm_stream_sk_event(struct sock *sk)
{
	iwcm_handoff_queue_work(sk->sk_user_data);
}

static void iwcm_stream_write_space(struct sock *sk)
{
	struct iwcm_stream *stream = sk->sk_user_data;

	stream->write_space(sk);
	iwcm_handoff_queue_work(stream);
}

/* Reset the socket options that would delay, drop or truncate the driver's data. */
static void iwcm_stream_reset_options(struct sock *sk)
{
	tcp_sock_set_cork(sk, false);
	tcp_sock_set_nodelay(sk);
	lock_sock(sk);
	WRITE_ONCE(sk->sk_rcvlowat, 1);
	WRITE_ONCE(sk->sk_tsflags, 0);
	sock_reset_flag(sk, SOCK_LINGER);
	sk_detach_filter(sk);
	release_sock(sk);
}

/*
 * Install our callbacks. sk_user_data points to @stream already, and nobody else can reach the
 * socket.
 */
void iwcm_stream_attach(struct iwcm_stream *stream)
{
	struct sock *sk = stream->sock->sk;

	iwcm_stream_reset_options(sk);
	lock_sock(sk);
	write_lock_bh(&sk->sk_callback_lock);
	stream->data_ready = sk->sk_data_ready;
	stream->write_space = sk->sk_write_space;
	stream->state_change = sk->sk_state_change;
	WRITE_ONCE(sk->sk_data_ready, iwcm_stream_sk_event);
	WRITE_ONCE(sk->sk_write_space, iwcm_stream_write_space);
	WRITE_ONCE(sk->sk_state_change, iwcm_stream_sk_event);
	write_unlock_bh(&sk->sk_callback_lock);
	release_sock(sk);
	/* From here on, other tasks may close the socket or give it to the driver. */
	smp_store_release(&stream->attached, true);
}

/* Returns how many bytes TCP has taken, -EAGAIN, or the connection's error. */
int iwcm_stream_send(struct iwcm_stream *stream, void *bytes, size_t len)
{
	/* MSG_EOR keeps the driver's first FPDU out of the segment that carries these bytes. */
	struct msghdr msg = { .msg_flags = MSG_DONTWAIT | MSG_NOSIGNAL | MSG_EOR };
	struct kvec vec = { bytes, len };

	return kernel_sendmsg(stream->sock, &msg, &vec, 1, len);
}

/* Returns how many bytes were read, -EAGAIN, or an error. The end of the stream is -ECONNRESET. */
int iwcm_stream_recv(struct iwcm_stream *stream, void *bytes, size_t len)
{
	struct kvec vec = { bytes, len };
	struct msghdr msg = {};

	return kernel_recvmsg(stream->sock, &msg, &vec, 1, len, MSG_DONTWAIT) ?: -ECONNRESET;
}

/* Returns 0 if @len bytes are queued, -EAGAIN if they may still arrive, or else -ECONNRESET. */
int iwcm_stream_check_queued(struct iwcm_stream *stream, size_t len)
{
	struct sock *sk = stream->sock->sk;
	int ret = 0;

	lock_sock(sk);
	if (tcp_inq(sk) < len)
		ret = sk->sk_state == TCP_ESTABLISHED ? -EAGAIN : -ECONNRESET;
	release_sock(sk);
	return ret;
}

/* Restore TCP's own callbacks, and return the socket, which the caller now owns. */
struct socket *iwcm_stream_detach(struct iwcm_stream *stream)
{
	struct socket *sock = stream->sock;
	struct sock *sk = sock->sk;

	lock_sock(sk);
	write_lock_bh(&sk->sk_callback_lock);
	WRITE_ONCE(sk->sk_data_ready, stream->data_ready);
	WRITE_ONCE(sk->sk_write_space, stream->write_space);
	WRITE_ONCE(sk->sk_state_change, stream->state_change);
	sk->sk_user_data = NULL;
	write_unlock_bh(&sk->sk_callback_lock);
	release_sock(sk);
	stream->sock = NULL;
	return sock;
}

/* Close the socket. Does nothing before it has been attached, or after it has been detached. */
void iwcm_stream_close(struct iwcm_stream *stream)
{
	if (iwcm_stream_was_attached(stream) && stream->sock)
		sock_release(iwcm_stream_detach(stream));
}
