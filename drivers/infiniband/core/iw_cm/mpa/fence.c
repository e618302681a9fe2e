// SPDX-License-Identifier: GPL-2.0
/*
 * The fence, which takes a TCP connection away from a userspace file descriptor.
 *
 * A socket's sk cannot be changed while a system call may be running on it, because calls read the
 * pointer more than once. So the socket first gets proto_ops that refuse every call: the fence.
 * Only when the file is released does the sk move to a kernel socket of ours.
 */
#include <compat/kernel.h>
#include <linux/fdtable.h>
#include <linux/module.h>

#include "mpa.h"

/* The file has one reference from its descriptor and one from the handoff call's lookup. */
#define OWN_REFERENCES 2

/*
 * The fenced ops return -EBADF: a call that reaches them would have found the descriptor closed a
 * moment later.
 */
static int iwcm_fenced_bind(struct socket *sock, struct cm_sockaddr *address, int len)
{
	return -EBADF;
}

static int iwcm_fenced_getname(struct socket *sock, struct sockaddr *address, int peer)
{
	return -EBADF;
}

static int iwcm_fenced_connect(struct socket *sock, struct cm_sockaddr *address, int len, int flags)
{
	return -EBADF;
}

static int iwcm_fenced_listen_or_shutdown(struct socket *sock, int value)
{
	return -EBADF;
}

static int iwcm_fenced_ioctl(struct socket *sock, unsigned int command, unsigned long arg)
{
	return -EBADF;
}

static int iwcm_fenced_setsockopt(struct socket *sock, int level, int name, sockptr_t value,
				  unsigned int len)
{
	return -EBADF;
}

static int iwcm_fenced_getsockopt(struct socket *sock, int level, int name, char __user *value,
				  int __user *len)
{
	return -EBADF;
}

static int iwcm_fenced_sendmsg(struct socket *sock, struct msghdr *msg, size_t len)
{
	return -EBADF;
}

static int iwcm_fenced_recvmsg(struct socket *sock, struct msghdr *msg, size_t len, int flags)
{
	return -EBADF;
}

static ssize_t iwcm_fenced_splice_read(struct socket *sock, loff_t *pos,
				       struct pipe_inode_info *pipe, size_t len, unsigned int flags)
{
	return -EBADF;
}

static void __maybe_unused iwcm_fenced_splice_eof(struct socket *sock)
{
}

static int iwcm_fenced_gettstamp(struct socket *sock, void __user *stamp, bool timeval, bool time32)
{
	return -EBADF;
}

static int iwcm_fenced_set_rcvlowat(struct sock *sk, int value)
{
	return -EBADF;
}

static __poll_t iwcm_fenced_poll(struct file *file, struct socket *sock,
				 struct poll_table_struct *wait)
{
	/* epoll joins the wait queue only once, and the fence may yet be removed. */
	sock_poll_wait(file, sock, wait);
	return EPOLLERR | EPOLLHUP;
}

/* The file is being released, so no call can be running: move the sk to our socket. */
static int iwcm_fenced_release(struct socket *old)
{
	struct sock *sk = old->sk;
	struct iwcm_stream *stream;

	/* accept() gives these ops to a new socket, which has no sk, before it fails. */
	if (!sk)
		return 0;
	stream = sk->sk_user_data;
	/* The module reference that TCP's ops came with moves to the new socket too. */
	stream->sock->ops = stream->ops;
	iwcm_set_owned_ops(stream->sock);
	stream->sock->file = stream->owner;
	stream->sock->state = SS_CONNECTED;
	/* Keep the uid, since routing rules may match on it. */
	SOCK_INODE(stream->sock)->i_uid = SOCK_INODE(old)->i_uid;
	lock_sock(sk);
	sock_graft(sk, stream->sock);
	old->sk = NULL;
	release_sock(sk);
	iwcm_stream_attach(stream);
	iwcm_handoff_file_released(stream);
	return 0;
}

/*
 * The optional ops are set too, because a system call may test for one before the fence is
 * installed and call it afterwards.
 */
static const struct proto_ops iwcm_fenced_ops = {
	.family = AF_UNSPEC,
	.owner = THIS_MODULE,
	.release = iwcm_fenced_release,
	.bind = iwcm_fenced_bind,
	.connect = iwcm_fenced_connect,
	.socketpair = sock_no_socketpair,
	.accept = sock_no_accept,
	.getname = iwcm_fenced_getname,
	.poll = iwcm_fenced_poll,
	.ioctl = iwcm_fenced_ioctl,
#ifdef CONFIG_COMPAT
	.compat_ioctl = iwcm_fenced_ioctl,
#endif
	.gettstamp = iwcm_fenced_gettstamp,
	.listen = iwcm_fenced_listen_or_shutdown,
	.shutdown = iwcm_fenced_listen_or_shutdown,
	.setsockopt = iwcm_fenced_setsockopt,
	.getsockopt = iwcm_fenced_getsockopt,
	.sendmsg = iwcm_fenced_sendmsg,
	.recvmsg = iwcm_fenced_recvmsg,
	.mmap = sock_no_mmap,
	.splice_read = iwcm_fenced_splice_read,
	.set_rcvlowat = iwcm_fenced_set_rcvlowat,
	CM_SPLICE_WITH_EOF(iwcm_fenced_splice_eof)
};

/* Are the descriptor and the caller's lookup the only references to the file? */
static bool iwcm_file_is_exclusive(struct socket *sock, int fd)
{
	struct files_struct *files = current->files;
	bool exclusive;

	/* If the descriptor had been closed, the second reference could be anybody's. */
	spin_lock(&files->file_lock);
	exclusive = files_lookup_fd_locked(files, fd) == sock->file &&
		    file_count(sock->file) == OWN_REFERENCES;
	spin_unlock(&files->file_lock);
	return exclusive;
}

/*
 * Install the fence. Returns true if no call is running on the socket and none can start. The
 * caller holds the socket's lock until the fence is final, because some socket options replace the
 * ops too.
 */
bool iwcm_fence_install(struct iwcm_stream *stream, struct socket *sock, int fd)
{
	/* Check first, so that other users of the file do not see a fence that cannot stay. */
	if (!iwcm_file_is_exclusive(sock, fd))
		return false;
	stream->ops = sock->ops;
	__module_get(THIS_MODULE);
	WRITE_ONCE(sock->ops, &iwcm_fenced_ops);
	cm_route_all_options_to_ops(sock, true);
	/*
	 * A system call takes its file reference before it reads the ops. So either we see its
	 * reference, or it sees the fence.
	 */
	smp_mb();
	if (iwcm_file_is_exclusive(sock, fd))
		return true;
	iwcm_fence_remove(stream, sock);
	return false;
}

void iwcm_fence_remove(struct iwcm_stream *stream, struct socket *sock)
{
	cm_route_all_options_to_ops(sock, false);
	WRITE_ONCE(sock->ops, stream->ops);
	module_put(THIS_MODULE);
}
