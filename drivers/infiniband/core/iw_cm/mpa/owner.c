// SPDX-License-Identifier: GPL-2.0
/*
 * Giving an owner to a TCP socket that no process has open.
 *
 * Firewalls read a packet's user and groups from the credentials of its socket's file. So such a
 * socket gets a file that has nothing but credentials, and that no descriptor refers to. Drivers
 * close a socket with sock_release(), which would not drop that file, so the socket also gets ops
 * whose release function does.
 */
#include <compat/kernel.h>
#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/module.h>
#include <net/inet_common.h>
#include <net/ipv6.h>
#include <rdma/iw_cm_handoff.h>

#include "mpa.h"

static const struct file_operations iwcm_owner_fops = {
	.owner = THIS_MODULE,
};

static int iwcm_release_owned(struct socket *sock)
{
	int ret = IS_ENABLED(CONFIG_IPV6) && sock->ops->family == PF_INET6 ? inet6_release(sock) :
									     inet_release(sock);
	/* The sk is orphaned now, so nothing else can reach the file or replace it. */
	struct file *file = sock->file;

	/* An accepted socket inherits its listener's ops, but has no file at first. */
	if (file) {
		sock->file = NULL;
		fput(file);
	}
	return ret;
}

bool iwcm_has_owned_ops(const struct socket *sock)
{
	return READ_ONCE(sock->ops)->release == iwcm_release_owned;
}

/* The socket has no descriptor, so it needs only the ops that the kernel's socket calls use. */
#define OWNED_OPS				\
	.owner = THIS_MODULE,			\
	.release = iwcm_release_owned,		\
	.connect = inet_stream_connect,		\
	.accept = inet_accept,			\
	.listen = inet_listen,			\
	.shutdown = inet_shutdown,		\
	.setsockopt = sock_common_setsockopt,	\
	.getsockopt = sock_common_getsockopt,	\
	.sendmsg = inet_sendmsg,		\
	.recvmsg = inet_recvmsg

static const struct proto_ops iwcm_owned_ops_v4 = {
	OWNED_OPS,
	.family = PF_INET,
	.bind = inet_bind,
	.getname = inet_getname,
	CM_SEND_PAGES_BY_SENDMSG
};

static const struct proto_ops iwcm_owned_ops_v6 = {
	OWNED_OPS,
	.family = PF_INET6,
#if IS_ENABLED(CONFIG_IPV6)
	.bind = inet6_bind,
	.getname = inet6_getname,
#endif
	CM_SEND_PAGES_BY_SENDMSG
};

struct file *iwcm_owner_file_create(const struct cred *cred)
{
	const struct cred *old = override_creds(cred);
	struct file *file = anon_inode_getfile("[iw_cm]", &iwcm_owner_fops, NULL, O_RDWR);

	revert_creds(old);
	return file;
}

/* Replace TCP's ops with ours. The socket's module reference moves to the new ops' owner. */
void iwcm_set_owned_ops(struct socket *sock)
{
	struct module *previous = sock->ops->owner;

	__module_get(THIS_MODULE);
	WRITE_ONCE(sock->ops,
		   sock->ops->family == PF_INET6 ? &iwcm_owned_ops_v6 : &iwcm_owned_ops_v4);
	module_put(previous);
}

/**
 * iw_cm_set_socket_owner - make firewalls treat a kernel TCP socket as a user's
 * @sk: a plain TCP socket that has no file, or one whose owner has been set before. In the second
 *	case it may have been handed off or closed since, if the caller holds a reference.
 * @cred: the credentials of the new owner
 *
 * The socket can still be handed off, and is still closed with sock_release().
 *
 * Return: 0, or a negative errno with nothing changed.
 */
int iw_cm_set_socket_owner(struct sock *sk, const struct cred *cred)
{
	struct file *file = iwcm_owner_file_create(cred);
	struct socket *sock;
	int ret = 0;

	if (IS_ERR(file))
		return PTR_ERR(file);
	/* TCP orphans a socket under this lock, so sk_socket stays valid. */
	lock_sock(sk);
	sock = sk->sk_socket;
	if (sock && sock->file && !iwcm_has_owned_ops(sock)) {
		ret = -EBUSY;
	} else if (sock) {
		iwcm_set_owned_ops(sock);
		write_lock_bh(&sk->sk_callback_lock);
		swap(sock->file, file);
		SOCK_INODE(sock)->i_uid = cred->fsuid;
		WRITE_ONCE(sk->sk_uid, cred->fsuid);
		write_unlock_bh(&sk->sk_callback_lock);
	}
	release_sock(sk);
	if (file)
		fput(file);
	return ret;
}
EXPORT_SYMBOL_GPL(iw_cm_set_socket_owner);
