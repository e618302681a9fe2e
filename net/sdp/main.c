// SPDX-License-Identifier: GPL-2.0
/*
 * The Sockets Direct Protocol: stream sockets over RDMA. This file registers the protocol. See
 * Documentation/admin/sdp.rst for its use, and Documentation/internals/sdp.rst for the protocol.
 *
 * sock.c, state.c       a socket's lifetime and its state table
 * connect.c, listen.c   connection set-up, on the ids of cm.c; iwarp/ has iWARP's part
 * sendmsg.c, output.c   from userspace to the tx_queue, and from there to the QP
 * input.c, recvmsg.c    from the QP to the rx_queue, and from there to userspace
 * zcopy_*.c             large transfers by RDMA Read
 * link.c, progress.c    the QP, and who polls it
 * resources.c           its PD and CQs, which the next connection reuses
 * timer.c               every timer, explained in one place
 * quota.c               the limits on each user
 * firewall.c            what the host's rules for TCP say about a connection
 * hybrid/               sockets that are both TCP and SDP
 */
#include <cm_common/module.h>
#include <compat/kernel.h>
#include <compat/socket.h>
#include <net/inet_common.h>
#include <net/ipv6.h>
#include <net/protocol.h>

#include "iwarp/iwarp.h"
#include "namespace.h"
#include "resources.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

static int sdp_ops_accept(struct socket *sock, struct socket *new, CM_ACCEPT_PARAMETERS(how))
{
	return sdp_accept(sock, new, cm_accept_flags(how));
}

static void sdp_unhash(struct sock *sk)
{
}

/* In a namespace where SDP is not enabled, socket() fails as it does without the module. */
static int sdp_init_if_enabled(struct sock *sk)
{
	sdp_sk(sk)->enabled = READ_ONCE(sdp_namespace(sock_net(sk))->enabled);
	return sdp_sk(sk)->enabled ? sdp_sock_init(sk) : -EPROTONOSUPPORT;
}

static void sdp_destroy_if_enabled(struct sock *sk)
{
	if (!sdp_sk(sk)->enabled)
		return;
	sdp_owner_release(sdp_sk(sk));
	sdp_sock_destroy(sk);
}

#define COMMON_PROTO					\
	.owner = THIS_MODULE,				\
	.init = sdp_init_if_enabled,			\
	.close = sdp_close,				\
	.destroy = sdp_destroy_if_enabled,		\
	.unhash = sdp_unhash,				\
	.keepalive = sdp_keepalive,			\
	.stream_memory_free = sdp_stream_memory_free,	\
	.no_autobind = true

static struct proto sdp_prot = {
	COMMON_PROTO,
	.name = "SDP",
	.obj_size = sizeof(struct sdp_sock),
};

static struct proto sdp6_prot = {
	COMMON_PROTO,
	.name = "SDPv6",
	.obj_size = sizeof(struct sdp6_sock),
	CM_IPV6_PART_AT(offsetof(struct sdp6_sock, inet6))
};

static_assert(offsetofend(struct sdp6_sock, inet6) == sizeof(struct sdp6_sock));

#define COMMON_OPS				\
	.owner = THIS_MODULE,			\
	.bind = sdp_bind,			\
	.connect = sdp_connect,			\
	.socketpair = sock_no_socketpair,	\
	.accept = sdp_ops_accept,		\
	.poll = sdp_poll,			\
	.ioctl = sdp_ioctl,			\
	.gettstamp = sock_gettstamp,		\
	.listen = sdp_listen,			\
	.shutdown = sdp_shutdown,		\
	.setsockopt = sdp_setsockopt,		\
	.getsockopt = sdp_getsockopt,		\
	.sendmsg = sdp_sendmsg,			\
	.recvmsg = sdp_recvmsg,			\
	.set_rcvlowat = sdp_set_rcvlowat,	\
	.mmap = sock_no_mmap

static const struct proto_ops sdp_stream_ops = {
	COMMON_OPS,
	.family = PF_INET,
	.release = inet_release,
	.getname = inet_getname,
	CM_SEND_PAGES_BY_SENDMSG
};

static const struct proto_ops sdp6_stream_ops = {
	COMMON_OPS,
	.family = PF_INET6,
	.release = inet6_release,
	.getname = inet6_getname,
	CM_SEND_PAGES_BY_SENDMSG
};

static struct inet_protosw sdp_protosw = {
	.type = SOCK_STREAM,
	.protocol = IPPROTO_SDP,
	.prot = &sdp_prot,
	.ops = &sdp_stream_ops,
};

static struct inet_protosw sdp6_protosw = {
	.type = SOCK_STREAM,
	.protocol = IPPROTO_SDP,
	.prot = &sdp6_prot,
	.ops = &sdp6_stream_ops,
};

static int __init sdp_init(void)
{
	int ret;

	sdp_quota_set_defaults();
	sdp_wq = alloc_workqueue("sdp", WQ_HIGHPRI | CM_WQ_PERCPU, WQ_MAX_ACTIVE);
	if (!sdp_wq)
		return -ENOMEM;
	ret = sdp_namespaces_init();
	if (ret)
		goto undo_wq;
	ret = sdp_resources_init();
	if (ret)
		goto undo_namespaces;
	ret = sdp_tcp_listeners_init();
	if (ret)
		goto undo_resources;
	ret = sdp_diag_init();
	if (ret)
		goto undo_tcp_listeners;
	ret = proto_register(&sdp_prot, 1);
	if (ret)
		goto undo_diag;
	ret = proto_register(&sdp6_prot, 1);
	if (ret)
		goto undo_v4;
	ret = inet6_register_protosw(&sdp6_protosw);
	if (ret)
		goto undo_v6;
	inet_register_protosw(&sdp_protosw);
	ret = sdp_hybrid_init();
	if (!ret)
		return 0;

	inet_unregister_protosw(&sdp_protosw);
	inet6_unregister_protosw(&sdp6_protosw);
undo_v6:
	proto_unregister(&sdp6_prot);
undo_v4:
	proto_unregister(&sdp_prot);
undo_diag:
	sdp_diag_exit();
undo_tcp_listeners:
	sdp_tcp_listeners_exit();
undo_resources:
	sdp_resources_exit();
undo_namespaces:
	sdp_namespaces_exit();
undo_wq:
	destroy_workqueue(sdp_wq);
	return ret;
}

/*
 * Every socket holds the module, but the work item or timer that freed the last one may still be
 * running.
 */
static void __exit sdp_exit(void)
{
	sdp_hybrid_exit();
	inet_unregister_protosw(&sdp_protosw);
	inet6_unregister_protosw(&sdp6_protosw);
	sdp_diag_exit();
	sdp_tcp_listeners_exit();
	sdp_resources_exit();
	destroy_workqueue(sdp_wq);
	synchronize_rcu();
	proto_unregister(&sdp6_prot);
	proto_unregister(&sdp_prot);
	sdp_namespaces_exit();
}

module_init(sdp_init);
module_exit(sdp_exit);

MODULE_DESCRIPTION("Sockets Direct Protocol: stream sockets over RDMA");
MODULE_VERSION(CM_MODULE_VERSION);
MODULE_LICENSE("GPL");
/* There is deliberately no MODULE_ALIAS(): with one, any user's socket() would load the module. */
