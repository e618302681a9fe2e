// SPDX-License-Identifier: GPL-2.0
/*
 * The options of a hybrid socket. The TCP half checks and keeps them all, since it may be needed
 * at any connect. The SDP half copies those that mean something to it.
 */
#include <compat/socket.h>
#include <net/inet_ecn.h>
#include <net/tcp.h>

#include "../iwarp/iwarp.h"
#include "hybrid.h"

static bool sdp_hybrid_has_ipsec_policy(const struct sock *tcp)
{
#ifdef CONFIG_XFRM
	return rcu_access_pointer(tcp->sk_policy[0]) || rcu_access_pointer(tcp->sk_policy[1]);
#else
	return false;
#endif
}

/* The TCP half's options that are bit fields. */
struct sdp_hybrid_tcp_bits {
	u8 user_locks;
	u8 reuse;
	u8 nagle;
	bool ipv6_only;
	bool repair;
	bool fast_open;
};

static struct sdp_hybrid_tcp_bits sdp_hybrid_read_bits(const struct sock *tcp)
{
	/*
	 * Userspace can hold the TCP half's lock for ever, in a page fault. A change that we miss
	 * is followed by another copy.
	 */
	return data_race(((struct sdp_hybrid_tcp_bits) {
		tcp->sk_userlocks, tcp->sk_reuse, tcp_sk(tcp)->nonagle, tcp->sk_ipv6only,
		tcp_sk(tcp)->repair, tcp_sk(tcp)->fastopen_connect
	}));
}

/* Has the socket something that only TCP can honour? See also sdp_option_is_refused(). */
bool sdp_hybrid_needs_tcp(struct sdp_sock *ssk)
{
	struct sock *tcp = ssk->tcp_half;
	uintptr_t user_data = (uintptr_t)READ_ONCE(tcp->sk_user_data);
	struct sdp_hybrid_tcp_bits bits = sdp_hybrid_read_bits(tcp);

	/* A kernel consumer, such as nfsd, has taken the socket and accepts TCP alone. */
	if (user_data && !(user_data & SK_USER_DATA_BPF))
		return true;
	return rcu_access_pointer(tcp->sk_filter) || cm_tcp_has_keys(tcp) ||
	       sdp_hybrid_has_ipsec_policy(tcp) || sock_flag(tcp, SOCK_ZEROCOPY) ||
	       READ_ONCE(inet_sk(tcp)->min_ttl) ||
	       (tcp->sk_family == AF_INET6 && READ_ONCE(inet6_sk(tcp)->min_hopcount)) ||
	       bits.repair || (bits.fast_open && ssk->hybrid->use != SDP_USE_SDP);
}

static void sdp_hybrid_copy_socket_options(struct sdp_sock *ssk)
{
	struct sock *tcp = ssk->tcp_half, *sk = sdp_to_sk(ssk);
	bool keepalive = sock_flag(tcp, SOCK_KEEPOPEN);
	struct sdp_hybrid_tcp_bits bits = sdp_hybrid_read_bits(tcp);

	WRITE_ONCE(sk->sk_rcvtimeo, READ_ONCE(tcp->sk_rcvtimeo));
	WRITE_ONCE(sk->sk_sndtimeo, READ_ONCE(tcp->sk_sndtimeo));
	WRITE_ONCE(sk->sk_lingertime, READ_ONCE(tcp->sk_lingertime));
	WRITE_ONCE(sk->sk_rcvlowat, READ_ONCE(tcp->sk_rcvlowat));
	sock_valbool_flag(sk, SOCK_LINGER, sock_flag(tcp, SOCK_LINGER));
	sock_valbool_flag(sk, SOCK_URGINLINE, sock_flag(tcp, SOCK_URGINLINE));
	if (keepalive != sock_flag(sk, SOCK_KEEPOPEN)) {
		sock_valbool_flag(sk, SOCK_KEEPOPEN, keepalive);
		sdp_keepalive(sk, keepalive);
	}
	/* TCP's default sizes are only where its tuning begins. */
	sk->sk_userlocks |= bits.user_locks & SOCK_BUF_LOCK_MASK;
	if (bits.user_locks & SOCK_RCVBUF_LOCK)
		WRITE_ONCE(sk->sk_rcvbuf, READ_ONCE(tcp->sk_rcvbuf));
	if ((bits.user_locks & SOCK_SNDBUF_LOCK) && sk->sk_sndbuf != READ_ONCE(tcp->sk_sndbuf)) {
		WRITE_ONCE(sk->sk_sndbuf, READ_ONCE(tcp->sk_sndbuf));
		sdp_write_space(sk);
	}
	if (sk->sk_mark != READ_ONCE(tcp->sk_mark) ||
	    sk->sk_priority != READ_ONCE(tcp->sk_priority)) {
		WRITE_ONCE(sk->sk_mark, READ_ONCE(tcp->sk_mark));
		WRITE_ONCE(sk->sk_priority, READ_ONCE(tcp->sk_priority));
		sdp_owner_set_mark_priority(ssk);
	}
	if (ssk->state == SDP_IDLE || ssk->state == SDP_LISTENING) {
		WRITE_ONCE(sk->sk_bound_dev_if, READ_ONCE(tcp->sk_bound_dev_if));
		sk->sk_reuse = bits.reuse;
		sk->sk_ipv6only = bits.ipv6_only;
	}
}

/* The SDP half is locked, and the TCP half is not. */
void sdp_hybrid_copy_options(struct sdp_sock *ssk)
{
	struct sdp_options options = ssk->options;
	struct sock *tcp = ssk->tcp_half;
	u8 nagle = sdp_hybrid_read_bits(tcp).nagle;

	sdp_hybrid_copy_socket_options(ssk);
	WRITE_ONCE(ssk->inet.tos, READ_ONCE(inet_sk(tcp)->tos) & ~INET_ECN_MASK);
	if (tcp->sk_family == AF_INET6)
		ssk->inet.pinet6->tclass = READ_ONCE(inet6_sk(tcp)->tclass) & ~INET_ECN_MASK;
	options.nodelay = nagle & TCP_NAGLE_OFF;
	options.cork = nagle & TCP_NAGLE_CORK;
	options.keep_idle = READ_ONCE(tcp_sk(tcp)->keepalive_time) / HZ;
	options.keep_interval = READ_ONCE(tcp_sk(tcp)->keepalive_intvl) / HZ;
	options.keep_count = READ_ONCE(tcp_sk(tcp)->keepalive_probes);
	options.user_timeout_ms = READ_ONCE(inet_csk(tcp)->icsk_user_timeout);
	sdp_options_apply(ssk, &options);
}

static int sdp_hybrid_set_use(struct sdp_sock *ssk, sockptr_t from, unsigned int len)
{
	int use;

	if (len < sizeof(use))
		return -EINVAL;
	if (copy_from_sockptr(&use, from, sizeof(use)))
		return -EFAULT;
	if (use != SDP_USE_BOTH && use != SDP_USE_SDP && use != SDP_USE_TCP)
		return -EINVAL;
	lock_sock(sdp_to_sk(ssk));
	WRITE_ONCE(ssk->hybrid->use, use);
	release_sock(sdp_to_sk(ssk));
	return 0;
}

int sdp_hybrid_setsockopt(struct socket *sock, int level, int name, sockptr_t from,
			  unsigned int len)
{
	struct sdp_sock *ssk = sdp_hybrid_of(sock->sk);
	int ret;

	/* The first would replace our ops, and kernel TLS would copy them for all sockets. */
	if (level == SOL_IPV6 && name == IPV6_ADDRFORM)
		return -ENOPROTOOPT;
	if (level == SOL_TCP && name == TCP_ULP)
		return -EEXIST;
	if (ssk && level == SOL_SDP)
		return name == SDP_USE ? sdp_hybrid_set_use(ssk, from, len) :
		       sdp_setsockopt(ssk->hybrid->sdp_socket, level, name, from, len);
	if (sdp_hybrid_carrier(ssk) == SDP_CARRIER_SDP && sdp_option_is_refused(level, name))
		return level == SOL_SOCKET ? -EOPNOTSUPP : -ENOPROTOOPT;
	ret = level == SOL_SOCKET ? sock_setsockopt(sock, level, name, from, len) :
	      sdp_hybrid_tcp_ops(sock)->setsockopt(sock, level, name, from, len);
	if (ret || sdp_hybrid_carrier(ssk) == SDP_CARRIER_TCP)
		return ret;
	sdp_call_begin(ssk);
	sdp_hybrid_copy_options(ssk);
	if (ssk->state == SDP_TRYING && sdp_hybrid_needs_tcp(ssk))
		sdp_step(ssk, SDP_FAULT, EOPNOTSUPP);
	sdp_call_end(ssk);
	return 0;
}

static int sdp_hybrid_put_int(int value, char __user *to, int __user *to_len)
{
	int len;

	if (get_user(len, to_len))
		return -EFAULT;
	if (len < 0)
		return -EINVAL;
	len = min_t(int, len, sizeof(value));
	return put_user(len, to_len) || copy_to_user(to, &value, len) ? -EFAULT : 0;
}

int sdp_hybrid_getsockopt(struct socket *sock, int level, int name, char __user *to,
			  int __user *to_len)
{
	struct sdp_sock *ssk = sdp_hybrid_of(sock->sk);

	if (ssk && level == SOL_SDP && name == SDP_USE)
		return sdp_hybrid_put_int(READ_ONCE(ssk->hybrid->use), to, to_len);
	if (ssk && level == SOL_SDP && name == SDP_FALLBACK_ERROR)
		return sdp_hybrid_put_int(READ_ONCE(ssk->hybrid->fallback_error), to, to_len);
	if ((ssk && level == SOL_SDP) || (sdp_option_describes_stream(level, name) &&
					  sdp_hybrid_carrier(ssk) != SDP_CARRIER_TCP))
		return sdp_getsockopt(ssk->hybrid->sdp_socket, level, name, to, to_len);
	return sdp_hybrid_tcp_ops(sock)->getsockopt(sock, level, name, to, to_len);
}
