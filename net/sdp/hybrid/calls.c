// SPDX-License-Identifier: GPL-2.0
/* The calls of a hybrid socket that only have to find the half that is the carrier. */
#include <compat/socket.h>
#include <net/inet_common.h>

#include "hybrid.h"

/*
 * Returns the SDP half's socket if that carries the stream, or NULL for TCP. While that is
 * undecided, this waits as a send or a receive would for a connection, and may return its errno.
 */
static struct socket *sdp_hybrid_await_carrier(struct socket *sock, bool sending, bool nonblocking)
{
	struct sdp_sock *ssk = sdp_hybrid_of(sock->sk);
	enum sdp_carrier carrier = sdp_hybrid_carrier(ssk);
	long timeout;
	int ret = 0;

	if (carrier == SDP_CARRIER_TCP)
		return NULL;
	if (carrier == SDP_CARRIER_SDP && CM_OPS_SEE_ALL_OPTIONS)
		return ssk->hybrid->sdp_socket;
	timeout = sending ? sock_sndtimeo(sock->sk, nonblocking) :
			    sock_rcvtimeo(sock->sk, nonblocking);
	sdp_call_begin(ssk);
	sdp_hybrid_copy_options(ssk);
	while (!ret && ssk->state == SDP_TRYING)
		ret = sdp_wait(ssk, &timeout);
	carrier = ssk->hybrid->carrier;
	sdp_call_end(ssk);
	if (ret)
		return ERR_PTR(ret);
	return carrier == SDP_CARRIER_TCP ? NULL : ssk->hybrid->sdp_socket;
}

/* The same without waiting: the SDP half is the one that is connecting. */
static struct socket *sdp_hybrid_active_sdp(struct socket *sock)
{
	struct sdp_sock *ssk = sdp_hybrid_of(sock->sk);

	return sdp_hybrid_carrier(ssk) == SDP_CARRIER_TCP ? NULL : ssk->hybrid->sdp_socket;
}

static int sdp_hybrid_sendmsg(struct socket *sock, struct msghdr *msg, size_t len)
{
	struct socket *sdp = sdp_hybrid_await_carrier(sock, true, msg->msg_flags & MSG_DONTWAIT);

	if (!sdp)
		return sdp_hybrid_tcp_ops(sock)->sendmsg(sock, msg, len);
	return PTR_ERR_OR_ZERO(sdp) ?: sdp_sendmsg(sdp, msg, len);
}

static int sdp_hybrid_recvmsg(struct socket *sock, struct msghdr *msg, size_t len, int flags)
{
	struct socket *sdp =
		sdp_hybrid_await_carrier(sock, false, flags & (MSG_DONTWAIT | MSG_ERRQUEUE));

	if (!sdp)
		return sdp_hybrid_tcp_ops(sock)->recvmsg(sock, msg, len, flags);
	return PTR_ERR_OR_ZERO(sdp) ?: sdp_recvmsg(sdp, msg, len, flags);
}

static ssize_t sdp_hybrid_splice_read(struct socket *sock, loff_t *position,
				      struct pipe_inode_info *pipe, size_t len, unsigned int flags)
{
	if (sdp_hybrid_active_sdp(sock))
		return cm_splice_read_by_copy(sock->file, position, pipe, len, flags);
	return sdp_hybrid_tcp_ops(sock)->splice_read(sock, position, pipe, len, flags);
}

static __poll_t sdp_hybrid_poll(struct file *file, struct socket *sock, poll_table *wait)
{
	struct sdp_sock *ssk = sdp_hybrid_of(sock->sk);
	__poll_t mask;

	/* Wait first, so that the end of an attempt cannot be missed. */
	sock_poll_wait(file, sock, wait);
	switch (sdp_hybrid_carrier(ssk)) {
	case SDP_CARRIER_SDP:
		/* A program may turn keepalive on and then only wait. */
		if (!CM_OPS_SEE_ALL_OPTIONS &&
		    sock_flag(sock->sk, SOCK_KEEPOPEN) != sock_flag(sdp_to_sk(ssk), SOCK_KEEPOPEN))
			sdp_queue_work(ssk);
		return sdp_poll_events(ssk);
	case SDP_CARRIER_UNDECIDED:
		return 0;
	default:
		mask = sdp_hybrid_tcp_ops(sock)->poll(file, sock, NULL);
		return ssk && READ_ONCE(sdp_to_sk(ssk)->sk_ack_backlog) ?
		       mask | EPOLLIN | EPOLLRDNORM : mask;
	}
}

static int sdp_hybrid_bind(struct socket *sock, struct cm_sockaddr *address, int len)
{
	if (sdp_hybrid_active_sdp(sock))
		return -EINVAL;
	return sdp_hybrid_tcp_ops(sock)->bind(sock, address, len);
}

static int sdp_hybrid_getname(struct socket *sock, struct sockaddr *address, int peer)
{
	struct socket *carrier = sdp_hybrid_active_sdp(sock) ?: sock;

	return sdp_hybrid_tcp_ops(sock)->getname(carrier, address, peer);
}

static int sdp_hybrid_ioctl(struct socket *sock, unsigned int command, unsigned long argument)
{
	struct socket *sdp = sdp_hybrid_active_sdp(sock);

	return sdp ? sdp_ioctl(sdp, command, argument) :
		     sdp_hybrid_tcp_ops(sock)->ioctl(sock, command, argument);
}

static int sdp_hybrid_shutdown(struct socket *sock, int how)
{
	struct sdp_sock *ssk = sdp_hybrid_of(sock->sk);
	int ret;

	if (sdp_hybrid_carrier(ssk) != SDP_CARRIER_TCP) {
		ret = sdp_shutdown(ssk->hybrid->sdp_socket, how);
		/* Otherwise it has fallen back just now, and TCP has the connect to end. */
		if (ret != -ENOTCONN || sdp_hybrid_carrier(ssk) != SDP_CARRIER_TCP)
			return ret;
	}
	ret = sdp_hybrid_tcp_ops(sock)->shutdown(sock, how);
	if (ssk && READ_ONCE(ssk->state) == SDP_LISTENING)
		sdp_hybrid_update_listener(ssk, false);
	return ret;
}

/* Called with the TCP half locked. */
static int sdp_hybrid_set_rcvlowat(struct sock *tcp, int value)
{
	int ret = sdp_hybrid_tcp_ops(tcp->sk_socket)->set_rcvlowat(tcp, value);
	struct sdp_sock *ssk = sdp_hybrid_of(tcp);

	return ret || !ssk ? ret : sdp_set_rcvlowat(sdp_to_sk(ssk), READ_ONCE(tcp->sk_rcvlowat));
}

static int sdp_hybrid_ops_accept(struct socket *sock, struct socket *new, CM_ACCEPT_PARAMETERS(how))
{
	return sdp_hybrid_accept(sock, new, cm_accept_flags(how));
}

static int sdp_hybrid_mmap(struct file *file, struct socket *sock, struct vm_area_struct *area)
{
	const struct proto_ops *ops = sdp_hybrid_tcp_ops(sock);

	return ops->mmap ? ops->mmap(file, sock, area) : -ENODEV;
}

/* SDP has no peek offset, so a socket that may still get SDP cannot have one. */
static int sdp_hybrid_set_peek_off(struct sock *tcp, int value)
{
	const struct proto_ops *ops = sdp_hybrid_tcp_ops(tcp->sk_socket);

	return ops->set_peek_off && READ_ONCE(tcp->sk_state) == TCP_ESTABLISHED ?
	       ops->set_peek_off(tcp, value) : -EOPNOTSUPP;
}

#define HYBRID_OPS					\
	.owner = THIS_MODULE,				\
	.release = sdp_hybrid_release,			\
	.bind = sdp_hybrid_bind,			\
	.connect = sdp_hybrid_connect,			\
	.socketpair = sock_no_socketpair,		\
	.accept = sdp_hybrid_ops_accept,		\
	.getname = sdp_hybrid_getname,			\
	.poll = sdp_hybrid_poll,			\
	.ioctl = sdp_hybrid_ioctl,			\
	.gettstamp = sock_gettstamp,			\
	.listen = sdp_hybrid_listen,			\
	.shutdown = sdp_hybrid_shutdown,		\
	.setsockopt = sdp_hybrid_setsockopt,		\
	.getsockopt = sdp_hybrid_getsockopt,		\
	.sendmsg = sdp_hybrid_sendmsg,			\
	.recvmsg = sdp_hybrid_recvmsg,			\
	.mmap = sdp_hybrid_mmap,			\
	.splice_read = sdp_hybrid_splice_read,		\
	.set_peek_off = sdp_hybrid_set_peek_off,	\
	.set_rcvlowat = sdp_hybrid_set_rcvlowat

const struct proto_ops sdp_hybrid_ipv4_ops = { HYBRID_OPS, .family = PF_INET, CM_SPLICE_TO_TCP };
const struct proto_ops sdp_hybrid_ipv6_ops = { HYBRID_OPS, .family = PF_INET6, CM_SPLICE_TO_TCP };
