// SPDX-License-Identifier: GPL-2.0
/*
 * The lifetime of a hybrid socket, and the two ways to get one.
 *
 * A socket stays hybrid until it is closed, even after it has fallen back. Other threads may be
 * inside our proto_ops, and kernel TLS, which would copy those, needs the ULP slot that we hold.
 */
#include <compat/socket.h>
#include <net/ipv6.h>
#include <net/protocol.h>
#include <net/tcp.h>

#include "../namespace.h"

/**
 * struct sdp_hybrid_family - hybrid sockets of one address family; constant once registered
 * @tcp_ops: TCP's own, which IPv6 does not export
 * @tcp_prot: likewise
 * @prot: a copy of @tcp_prot, from which socket() allocates a sock of TCP's own kind
 * @protosw: for IPPROTO_SDP_HYBRID
 */
static struct sdp_hybrid_family {
	const struct proto_ops *tcp_ops;
	struct proto *tcp_prot;
	struct proto prot;
	struct inet_protosw protosw;
} sdp_hybrid_ipv4, sdp_hybrid_ipv6;

static struct tcp_ulp_ops sdp_hybrid_ulp;
static bool sdp_pinned;

static struct sdp_hybrid_family *sdp_hybrid_family(const struct sock *sk)
{
	return sk->sk_family == AF_INET ? &sdp_hybrid_ipv4 : &sdp_hybrid_ipv6;
}

/*
 * Returns the SDP half, or NULL. A socket can have our ops without one: the kernel calls a
 * listener's getname() on its children, and kernel_accept() gives them its ops for good.
 */
struct sdp_sock *sdp_hybrid_of(const struct sock *tcp)
{
	if (tcp->sk_protocol != IPPROTO_TCP ||
	    READ_ONCE(inet_csk(tcp)->icsk_ulp_ops) != &sdp_hybrid_ulp)
		return NULL;
	/* The caller has the socket open, or holds its callback lock. */
	return rcu_dereference_check(inet_csk(tcp)->icsk_ulp_data, true);
}

const struct proto_ops *sdp_hybrid_tcp_ops(const struct socket *sock)
{
	return sdp_hybrid_family(sock->sk)->tcp_ops;
}

/* A socket holds the module of its ops. */
void sdp_hybrid_replace_ops(struct socket *sock, const struct proto_ops *ops)
{
	struct module *old = sock->ops->owner;

	__module_get(ops->owner);
	WRITE_ONCE(sock->ops, ops);
	module_put(old);
}

/*
 * Bind the IDLE SDP half to the TCP half's address. The kernel has checked the caller's right to
 * that port already, or that of whoever passed the socket on.
 */
void sdp_hybrid_copy_address(struct sdp_sock *ssk)
{
	struct sock *tcp = ssk->tcp_half;
	union sdp_address name = { .any.sa_family = tcp->sk_family };

	lock_sock(tcp);
	sdp_address_set_port(&name, tcp->sk_num);
	if (tcp->sk_family == AF_INET) {
		name.v4.sin_addr.s_addr = tcp->sk_rcv_saddr;
	} else {
		name.v6.sin6_addr = tcp->sk_v6_rcv_saddr;
		name.v6.sin6_scope_id = ipv6_iface_scope_id(&name.v6.sin6_addr,
							    tcp->sk_bound_dev_if);
	}
	release_sock(tcp);
	sdp_address_copy(&ssk->local, &name);
	ssk->bound = true;
	if (!ssk->bind_cred)
		ssk->bind_cred = get_task_cred(&init_task);
}

/* Called after each step of the SDP half, before its waiters are woken. */
void sdp_hybrid_note_state(struct sdp_sock *ssk)
{
	static const union sdp_address no_address;
	enum sdp_carrier carrier = SDP_CARRIER_SDP;

	ssk->may_fall_back = ssk->state == SDP_TRYING;
	if (ssk->state == SDP_TRYING)
		carrier = SDP_CARRIER_UNDECIDED;
	else if (ssk->state == SDP_IDLE || READ_ONCE(ssk->tcp_half->sk_state) == TCP_LISTEN)
		carrier = SDP_CARRIER_TCP;
	if (ssk->state == SDP_IDLE) {
		ssk->bound = false;
		ssk->hybrid->sdp_socket->state = SS_UNCONNECTED;
		sdp_set_sock_name(ssk, &no_address);
		sdp_set_peer_name(ssk, &no_address);
	}
	/* Whoever sees TCP as the carrier must see that it has begun to connect. */
	smp_store_release(&ssk->hybrid->carrier, carrier);
}

/* Gives @tcp, which is locked or new, its SDP half. */
static int sdp_hybrid_attach(struct sock *tcp)
{
	struct sdp_hybrid *hybrid = kzalloc(sizeof(*hybrid), GFP_KERNEL_ACCOUNT);
	struct socket *sock = tcp->sk_socket;
	struct sdp_sock *ssk;
	struct sock *sk;
	int ret;

	if (!hybrid)
		return -ENOMEM;
	ret = __sock_create(sock_net(tcp), tcp->sk_family, SOCK_STREAM, IPPROTO_SDP,
			    &hybrid->sdp_socket, false);
	if (ret) {
		kfree(hybrid);
		return ret;
	}
	hybrid->tcp_socket = sock;
	sk = hybrid->sdp_socket->sk;
	ssk = sdp_sk(sk);
	ssk->hybrid = hybrid;
	sock_hold(tcp);
	ssk->tcp_half = tcp;
	/*
	 * The SDP half points into the socket, which is freed first in the cases of
	 * sdp_hybrid_ulp_release().
	 */
	ihold(SOCK_INODE(sock));
	write_lock_bh(&sk->sk_callback_lock);
	sk_set_socket(sk, sock);
	rcu_assign_pointer(sk->sk_wq, &sock->wq);
	write_unlock_bh(&sk->sk_callback_lock);
	/* O_ASYNC is noted in the TCP half alone. Without it, there is nobody to signal. */
	sock_set_flag(sk, SOCK_FASYNC);
	cm_route_all_options_to_ops(sock, true);
	/* TCP clears this for a ULP. SDP copies such a send, which is always allowed. */
	set_bit(SOCK_SUPPORT_ZC, &sock->flags);
	rcu_assign_pointer(inet_csk(tcp)->icsk_ulp_data, ssk);
	return 0;
}

/* This may free @hybrid. */
static void sdp_hybrid_close_sdp_half(struct sdp_hybrid *hybrid)
{
	struct inode *inode = SOCK_INODE(hybrid->tcp_socket);

	sock_release(hybrid->sdp_socket);
	iput(inode);
}

int sdp_hybrid_release(struct socket *sock)
{
	struct sock *tcp = sock->sk;
	struct sdp_sock *ssk = tcp ? sdp_hybrid_of(tcp) : NULL;

	if (ssk) {
		if (ssk->hybrid->shared || READ_ONCE(ssk->state) == SDP_LISTENING)
			sdp_hybrid_update_listener(ssk, true);
		lock_sock(sdp_to_sk(ssk));
		sdp_hybrid_copy_options(ssk);
		release_sock(sdp_to_sk(ssk));

		/* Detach now, or a TCP orphan would keep the module loaded. */
		lock_sock(tcp);
		write_lock_bh(&tcp->sk_callback_lock);
		WRITE_ONCE(inet_csk(tcp)->icsk_ulp_ops, NULL);
		RCU_INIT_POINTER(inet_csk(tcp)->icsk_ulp_data, NULL);
		write_unlock_bh(&tcp->sk_callback_lock);
		release_sock(tcp);
		module_put(THIS_MODULE);
		sdp_hybrid_close_sdp_half(ssk->hybrid);
	}
	return tcp ? sdp_hybrid_tcp_ops(sock)->release(sock) : 0;
}

/* Called when any SDP socket is destroyed. */
void sdp_hybrid_free(struct sdp_sock *ssk)
{
	if (ssk->tcp_half)
		sock_put(ssk->tcp_half);
	kfree(ssk->hybrid);
}

static int sdp_hybrid_ulp_init(struct sock *tcp)
{
	struct sdp_hybrid_family *family = sdp_hybrid_family(tcp);
	struct socket *sock = tcp->sk_socket;
	int ret;

	/* Another protocol, or a BPF map, may have a hand in the socket. */
	if (tcp->sk_kern_sock || !sock || tcp->sk_prot != family->tcp_prot)
		return -EOPNOTSUPP;
	ret = sock->ops != family->tcp_ops ? -EOPNOTSUPP :
	      !(BIT(tcp->sk_state) & (TCPF_CLOSE | TCPF_LISTEN)) ? -EISCONN :
	      sdp_hybrid_attach(tcp);
	if (!ret)
		sdp_hybrid_replace_ops(sock, family->protosw.ops);
	else if (sock->ops == family->tcp_ops)
		set_bit(SOCK_SUPPORT_ZC, &sock->flags);
	return ret;
}

/* A listener's TCP children are plain TCP sockets. */
static void sdp_hybrid_ulp_clone(const struct request_sock *request, struct sock *child, gfp_t gfp)
{
	inet_csk(child)->icsk_ulp_ops = NULL;
	RCU_INIT_POINTER(inet_csk(child)->icsk_ulp_data, NULL);
}

static void sdp_hybrid_close_work(struct work_struct *work)
{
	sdp_hybrid_close_sdp_half(container_of(work, struct sdp_hybrid, close_work));
}

/*
 * The TCP half is being destroyed without a call of our release: a cgroup has refused socket(), or
 * an IPV6_ADDRFORM that began before we attached has replaced our ops. Any context.
 */
static void sdp_hybrid_ulp_release(struct sock *tcp)
{
	struct sdp_sock *ssk = sdp_hybrid_of(tcp);

	RCU_INIT_POINTER(inet_csk(tcp)->icsk_ulp_data, NULL);
	INIT_WORK(&ssk->hybrid->close_work, sdp_hybrid_close_work);
	queue_work(sdp_wq, &ssk->hybrid->close_work);
}

static struct tcp_ulp_ops sdp_hybrid_ulp = {
	.name = SDP_ULP_NAME,
	.owner = THIS_MODULE,
	.init = sdp_hybrid_ulp_init,
	.clone = sdp_hybrid_ulp_clone,
	.release = sdp_hybrid_ulp_release,
};

/* SELinux goes by the protocol of socket(), and would not apply its rules for TCP ports. */
static bool sdp_hybrid_has_security_label(struct sock *tcp)
{
	struct flowi_common flow = {};

	security_sk_classify_flow(tcp, &flow);
	return flow.flowic_secid;
}

/* Turns the new sock of an IPPROTO_SDP_HYBRID socket into a TCP sock. It has our ops already. */
static int sdp_hybrid_prot_init(struct sock *tcp)
{
	struct sdp_hybrid_family *family = sdp_hybrid_family(tcp);
	int ret;

	tcp->sk_protocol = IPPROTO_TCP;
	tcp->sk_prot = family->tcp_prot;
	tcp->sk_prot_creator = family->tcp_prot;
	__module_get(family->tcp_prot->owner);
	ret = family->tcp_prot->init(tcp);
	if (!ret && sdp_hybrid_has_security_label(tcp))
		ret = -EPROTONOSUPPORT;
	/* The sock held our module through its proto. Now it does so through its ULP, if at all. */
	if (!ret && !tcp->sk_kern_sock && !sdp_hybrid_attach(tcp)) {
		inet_csk(tcp)->icsk_ulp_ops = &sdp_hybrid_ulp;
		return 0;
	}
	tcp->sk_socket->ops = family->tcp_ops;
	module_put(THIS_MODULE);
	return ret;
}

static int __init sdp_hybrid_family_init(struct sdp_hybrid_family *family, int number)
{
	struct socket *sock;
	int ret = sock_create_kern(&init_net, number, SOCK_STREAM, IPPROTO_TCP, &sock);

	if (ret)
		return ret;
	family->tcp_ops = sock->ops;
	family->tcp_prot = sock->sk->sk_prot;
	sock_release(sock);

	family->prot = *family->tcp_prot;
	family->prot.owner = THIS_MODULE;
	family->prot.init = sdp_hybrid_prot_init;
	family->protosw = (struct inet_protosw) {
		.type = SOCK_STREAM,
		.protocol = IPPROTO_SDP_HYBRID,
		.prot = &family->prot,
		.ops = number == AF_INET ? &sdp_hybrid_ipv4_ops : &sdp_hybrid_ipv6_ops,
		.flags = INET_PROTOSW_ICSK,
	};
	return 0;
}

void sdp_hybrid_namespace_init(struct sdp_hybrid_namespace *ns)
{
	mutex_init(&ns->listeners_lock);
	INIT_LIST_HEAD(&ns->listeners);
	spin_lock_init(&ns->hosts_lock);
}

int __init sdp_hybrid_init(void)
{
	int ret = sdp_hybrid_family_init(&sdp_hybrid_ipv4, AF_INET);

	if (!ret && ipv6_mod_enabled())
		ret = sdp_hybrid_family_init(&sdp_hybrid_ipv6, AF_INET6);
	ret = ret ?: tcp_register_ulp(&sdp_hybrid_ulp);
	if (ret)
		return ret;
	if (ipv6_mod_enabled())
		ret = inet6_register_protosw(&sdp_hybrid_ipv6.protosw);
	if (ret)
		tcp_unregister_ulp(&sdp_hybrid_ulp);
	else
		inet_register_protosw(&sdp_hybrid_ipv4.protosw);
	return ret;
}

void sdp_hybrid_exit(void)
{
	inet_unregister_protosw(&sdp_hybrid_ipv4.protosw);
	if (ipv6_mod_enabled())
		inet6_unregister_protosw(&sdp_hybrid_ipv6.protosw);
	tcp_unregister_ulp(&sdp_hybrid_ulp);
}

/* While a BPF program changes the protocol of socket(), those calls would fail without us. */
static int sdp_set_pinned(const char *text, const struct kernel_param *param)
{
	bool was_pinned = sdp_pinned;
	int ret = param_set_bool(text, param);

	if (sdp_pinned && !was_pinned && !try_module_get(THIS_MODULE)) {
		sdp_pinned = false;
		return -ENODEV;
	}
	if (was_pinned && !sdp_pinned)
		module_put(THIS_MODULE);
	return ret;
}

module_param_call(pinned, sdp_set_pinned, param_get_bool, &sdp_pinned, 0644);
MODULE_PARM_DESC(pinned, "Keep the module loaded; set by \"rdmacm sdp cgroup\"");
