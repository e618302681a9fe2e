// SPDX-License-Identifier: GPL-2.0
/*
 * The owner of a socket that no program holds. Firewalls read a packet's user and
 * groups from the credentials of its socket's file, so such a socket gets a file that
 * has nothing else and that no descriptor names. Drivers end a socket with
 * sock_release(), which would not drop that file, so the socket also gets ops with a
 * release that does.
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
	/* The sk is an orphan now, so nothing else can reach the file or replace it. */
	struct file *file = sock->file;

	/* An accepted socket has its listener's ops, and at first no file. */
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

/* Without a descriptor, only the kernel's own socket calls can reach these. */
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

/* In place of TCP's. The socket's reference to a module follows its ops. */
void iwcm_set_owned_ops(struct socket *sock)
{
	struct module *previous = sock->ops->owner;

	__module_get(THIS_MODULE);
	WRITE_ONCE(sock->ops,
		   sock->ops->family == PF_INET6 ? &iwcm_owned_ops_v6 : &iwcm_owned_ops_v4);
	module_put(previous);
}

/**
 * iw_cm_set_socket_owner - have firewalls take a kernel's TCP socket for a user's
 * @sk: of a plain TCP socket that has no file, or whose owner has been set before. In the second
 *	case it may have been handed off or closed since, if the caller has a reference.
 * @cred: whose it is
 *
 * The socket can still be handed off, and is still ended with sock_release().
 *
 * Return: 0, or an errno with nothing changed.
 */
int iw_cm_set_socket_owner(struct sock *sk, const struct cred *cred)
{
	struct file *file = iwcm_owner_file_create(cred);
	struct socket *sock;
	int ret = 0;

	if (IS_ERR(file))
		return PTR_ERR(file);
	/* TCP orphans a socket under its lock. */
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
