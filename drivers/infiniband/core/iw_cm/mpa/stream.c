// SPDX-License-Identifier: GPL-2.0
/* The socket, for as long as it is ours. */
#include <linux/filter.h>
#include <net/tcp.h>

#include "mpa.h"

/* TCP calls these with the socket locked, so the stream cannot go away. */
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

/* Undo the options that would hold back, drop or cut off the driver's bytes. */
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

/* @stream is already the sk_user_data of its socket, which nobody else can reach. */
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
	/* From here on the socket may be closed or given away. */
	smp_store_release(&stream->attached, true);
}

/* Returns how many bytes TCP has taken, -EAGAIN, or the connection's error. */
int iwcm_stream_send(struct iwcm_stream *stream, void *bytes, size_t len)
{
	/* No framed PDU is to share a segment with what we send. */
	struct msghdr msg = { .msg_flags = MSG_DONTWAIT | MSG_NOSIGNAL | MSG_EOR };
	struct kvec vec = { bytes, len };

	return kernel_sendmsg(stream->sock, &msg, &vec, 1, len);
}

/* Returns how many bytes were read, -EAGAIN, or the connection's error or end. */
int iwcm_stream_recv(struct iwcm_stream *stream, void *bytes, size_t len)
{
	struct kvec vec = { bytes, len };
	struct msghdr msg = {};

	return kernel_recvmsg(stream->sock, &msg, &vec, 1, len, MSG_DONTWAIT) ?: -ECONNRESET;
}

/* 0 if @len bytes wait to be read, -EAGAIN if they may yet come, else -ECONNRESET. */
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

/* Returns the socket, with TCP's own callbacks again. */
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

/* Does nothing before the socket has arrived, or after it has gone. */
void iwcm_stream_close(struct iwcm_stream *stream)
{
	if (iwcm_stream_was_attached(stream) && stream->sock)
		sock_release(iwcm_stream_detach(stream));
}
