// SPDX-License-Identifier: GPL-2.0
/*
 * Taking a connection out of a program's file. A socket's sk cannot be changed
 * while a call may be running, since calls read it more than once. So the
 * socket first gets ops that refuse everything, and the sk moves to a socket of
 * ours only when the file is released.
 */
#include <compat/kernel.h>
#include <linux/fdtable.h>
#include <linux/module.h>

#include "stream.h"

/* The descriptor, and the handoff call itself. */
#define OWN_REFERENCES 2

/* Whoever meets the fence was a moment too early for the descriptor to be closed. */
static int no_bind(struct socket *sock, struct cm_sockaddr *address, int len)
{
	return -EBADF;
}

static int no_getname(struct socket *sock, struct sockaddr *address, int peer)
{
	return -EBADF;
}

static int no_connect(struct socket *sock, struct cm_sockaddr *address, int len, int flags)
{
	return -EBADF;
}

static int no_change(struct socket *sock, int value)
{
	return -EBADF;
}

static int no_ioctl(struct socket *sock, unsigned int command, unsigned long arg)
{
	return -EBADF;
}

static int no_setsockopt(struct socket *sock, int level, int name, sockptr_t value,
			 unsigned int len)
{
	return -EBADF;
}

static int no_getsockopt(struct socket *sock, int level, int name, char __user *value,
			 int __user *len)
{
	return -EBADF;
}

static int no_sendmsg(struct socket *sock, struct msghdr *msg, size_t len)
{
	return -EBADF;
}

static int no_recvmsg(struct socket *sock, struct msghdr *msg, size_t len, int flags)
{
	return -EBADF;
}

static ssize_t no_splice_read(struct socket *sock, loff_t *pos, struct pipe_inode_info *pipe,
			      size_t len, unsigned int flags)
{
	return -EBADF;
}

static void no_splice_eof(struct socket *sock)
{
}

static int no_gettstamp(struct socket *sock, void __user *stamp, bool timeval, bool time32)
{
	return -EBADF;
}

static int no_rcvlowat(struct sock *sk, int value)
{
	return -EBADF;
}

static __poll_t no_poll(struct file *file, struct socket *sock, struct poll_table_struct *wait)
{
	/* epoll joins the queue only once, and the fence may come down again. */
	sock_poll_wait(file, sock, wait);
	return EPOLLERR | EPOLLHUP;
}

static int move_out(struct socket *old)
{
	struct sock *sk = old->sk;
	struct iwcm_stream *stream;

	/* accept() gives our ops to a new socket before it fails. */
	if (!sk)
		return 0;
	stream = sk->sk_user_data;
	/* The reference to the module of the real ops goes along with them. */
	stream->sock->ops = stream->ops;
	iwcm_set_owned_ops(stream->sock);
	stream->sock->file = stream->owner;
	stream->sock->state = SS_CONNECTED;
	/* Routing rules may match on the owner. */
	SOCK_INODE(stream->sock)->i_uid = SOCK_INODE(old)->i_uid;
	lock_sock(sk);
	sock_graft(sk, stream->sock);
	old->sk = NULL;
	release_sock(sk);
	iwcm_stream_adopt(stream);
	iwcm_stream_file_released(stream);
	return 0;
}

/* Optional ops too: a system call may test for one before the fence, and call it after. */
static const struct proto_ops fenced_ops = {
	.family = AF_UNSPEC,
	.owner = THIS_MODULE,
	.release = move_out,
	.bind = no_bind,
	.connect = no_connect,
	.socketpair = sock_no_socketpair,
	.accept = sock_no_accept,
	.getname = no_getname,
	.poll = no_poll,
	.ioctl = no_ioctl,
#ifdef CONFIG_COMPAT
	.compat_ioctl = no_ioctl,
#endif
	.gettstamp = no_gettstamp,
	.listen = no_change,
	.shutdown = no_change,
	.setsockopt = no_setsockopt,
	.getsockopt = no_getsockopt,
	.sendmsg = no_sendmsg,
	.recvmsg = no_recvmsg,
	.mmap = sock_no_mmap,
	.splice_read = no_splice_read,
	.splice_eof = no_splice_eof,
	.set_rcvlowat = no_rcvlowat,
	CM_SEND_PAGES_BY_SENDMSG
};

/* Is the caller's lookup the only hold on the file, but for the descriptor? */
static bool is_exclusive(struct socket *sock, int fd)
{
	struct files_struct *files = current->files;
	bool exclusive;

	/* Had the descriptor been closed, the second reference could be anybody's. */
	spin_lock(&files->file_lock);
	exclusive = files_lookup_fd_locked(files, fd) == sock->file &&
		    file_count(sock->file) == OWN_REFERENCES;
	spin_unlock(&files->file_lock);
	return exclusive;
}

/*
 * If true, no call is running on the socket, and none can start. The socket is
 * locked until the fence is final, since some options replace the ops too.
 */
bool iwcm_fence_raise(struct iwcm_stream *stream, struct socket *sock, int fd)
{
	/* Look first, so that other holders do not meet a fence that cannot stay. */
	if (!is_exclusive(sock, fd))
		return false;
	stream->ops = sock->ops;
	__module_get(THIS_MODULE);
	WRITE_ONCE(sock->ops, &fenced_ops);
	cm_route_all_options_to_ops(sock, true);
	/* A call takes its reference before it reads the ops: one of us sees the other. */
	smp_mb();
	if (is_exclusive(sock, fd))
		return true;
	iwcm_fence_lower(stream, sock);
	return false;
}

void iwcm_fence_lower(struct iwcm_stream *stream, struct socket *sock)
{
	cm_route_all_options_to_ops(sock, false);
	WRITE_ONCE(sock->ops, stream->ops);
	module_put(THIS_MODULE);
}
