// SPDX-License-Identifier: GPL-2.0
/*
 * Socket options: SDP's own, and those of TCP and IP that have a meaning for SDP. A TCP socket
 * checks and stores the others, which then have no effect.
 */
#include <net/inet_ecn.h>
#include <net/tcp.h>

#include "iwarp/iwarp.h"
#include "link.h"

#define OPTION(level, name)	((u64)(level) << 32 | (u32)(name))
/* The MSS that TCP reports before it has a connection. */
#define DEFAULT_MSS		536
/* More than the longest value of any SOL_SOCKET option. */
#define MAX_SOL_SOCKET_OPTLEN	64
/* TCP_AO_ADD_KEY and TCP_AO_REPAIR, which came with Linux 6.7 */
#define FIRST_TCP_AO_OPTION	38
#define LAST_TCP_AO_OPTION	42

static int sdp_set_bounded(u32 *option, int value, int lowest, int highest)
{
	if (value < lowest || value > highest)
		return -EINVAL;
	*option = value;
	return 0;
}

static void sdp_push_pending(struct sdp_sock *ssk)
{
	ssk->tx_queue.pushed = ssk->tx_queue.written;
	sdp_progress(ssk);
}

/* Replace the socket's options, and act on those that differ. */
void sdp_options_apply(struct sdp_sock *ssk, const struct sdp_options *options)
{
	struct sdp_options old = ssk->options;

	ssk->options = *options;
	if (options->keep_idle != old.keep_idle)
		sdp_keepalive(sdp_to_sk(ssk), sock_flag(sdp_to_sk(ssk), SOCK_KEEPOPEN));
	if (options->user_timeout_ms != old.user_timeout_ms) {
		sdp_timer_clear(ssk, SDP_TIMER_USER);
		if (ssk->link)
			sdp_arm_user_timer(ssk);
	}
	if (options->nodelay > old.nodelay || options->cork < old.cork)
		sdp_push_pending(ssk);
}

/* It would be no favour to accept an option that protects the stream, or takes it over. */
bool sdp_option_is_refused(int level, int name)
{
	switch (OPTION(level, name)) {
	case OPTION(SOL_SOCKET, SO_ATTACH_FILTER):
	case OPTION(SOL_SOCKET, SO_ATTACH_BPF):
	case OPTION(SOL_SOCKET, SO_ATTACH_REUSEPORT_CBPF):
	case OPTION(SOL_SOCKET, SO_ATTACH_REUSEPORT_EBPF):
	case OPTION(SOL_SOCKET, SO_ZEROCOPY):
	case OPTION(SOL_TCP, TCP_MD5SIG):
	case OPTION(SOL_TCP, TCP_MD5SIG_EXT):
	case OPTION(SOL_TCP, FIRST_TCP_AO_OPTION) ... OPTION(SOL_TCP, LAST_TCP_AO_OPTION):
	case OPTION(SOL_TCP, TCP_REPAIR):
	case OPTION(SOL_TCP, TCP_ULP):
	case OPTION(SOL_TCP, TCP_ZEROCOPY_RECEIVE):
	case OPTION(SOL_IP, IP_MINTTL):
	case OPTION(SOL_IP, IP_IPSEC_POLICY):
	case OPTION(SOL_IP, IP_XFRM_POLICY):
	case OPTION(SOL_IPV6, IPV6_ADDRFORM):
	case OPTION(SOL_IPV6, IPV6_MINHOPCOUNT):
	case OPTION(SOL_IPV6, IPV6_IPSEC_POLICY):
	case OPTION(SOL_IPV6, IPV6_XFRM_POLICY):
		return true;
	default:
		return level != SOL_SOCKET && level != SOL_TCP && level != SOL_IP &&
		       level != SOL_IPV6;
	}
}

/* Returns the socket's TCP socket for options, which never connects, or an ERR_PTR(). */
struct socket *sdp_option_store(struct sdp_sock *ssk)
{
	/* Pairs with the exchange below. */
	struct socket *store = smp_load_acquire(&ssk->option_store), *other;
	int ret;

	if (store)
		return store;
	ret = sock_create_kern(sdp_net(ssk), sdp_to_sk(ssk)->sk_family, SOCK_STREAM, IPPROTO_TCP,
			       &store);
	if (ret)
		return ERR_PTR(ret);
	sdp_owner_set_cgroup(ssk, store->sk);
	store->sk->sk_uid = sdp_to_sk(ssk)->sk_uid;
	other = cmpxchg(&ssk->option_store, NULL, store);
	if (other)
		sock_release(store);
	return other ?: store;
}

/* Is it one of those that the switches below handle? */
static bool sdp_option_is_own(int level, int name)
{
	switch (OPTION(level, name)) {
	case OPTION(SOL_TCP, TCP_NODELAY):
	case OPTION(SOL_TCP, TCP_CORK):
	case OPTION(SOL_TCP, TCP_KEEPIDLE):
	case OPTION(SOL_TCP, TCP_USER_TIMEOUT):
	case OPTION(SOL_TCP, TCP_KEEPINTVL):
	case OPTION(SOL_TCP, TCP_KEEPCNT):
	case OPTION(SOL_IP, IP_TOS):
	case OPTION(SOL_IPV6, IPV6_V6ONLY):
	case OPTION(SOL_IPV6, IPV6_TCLASS):
		return true;
	default:
		return level == SOL_SDP;
	}
}

static struct socket *sdp_option_store_for(struct sdp_sock *ssk, int level, int name)
{
	return sdp_option_is_refused(level, name) ? ERR_PTR(-ENOPROTOOPT) : sdp_option_store(ssk);
}

static int sdp_setsockopt_ipv6(struct sock *sk, int name, int value)
{
	if (sk->sk_family != AF_INET6)
		return -ENOPROTOOPT;
	if (name == IPV6_V6ONLY) {
		if (sk->sk_num)
			return -EINVAL;
		sk->sk_ipv6only = !!value;
		return 0;
	}
	if (value < -1 || value > U8_MAX)
		return -EINVAL;
	inet_sk(sk)->pinet6->tclass = max(value, 0) & ~INET_ECN_MASK;
	return 0;
}

/* Changes @options, and not the socket's own. */
static int sdp_setsockopt_locked(struct sdp_sock *ssk, struct sdp_options *options, int level,
				 int name, int value)
{
	struct sock *sk = sdp_to_sk(ssk);
	int ret;

	switch (OPTION(level, name)) {
	case OPTION(SOL_SDP, SDP_MAPPED_ONLY):
		if (value != !!value || sk->sk_state != TCP_CLOSE)
			return -EINVAL;
		options->mapped_only = value;
		return 0;
	case OPTION(SOL_SDP, SDP_CONNECT_TIMEOUT):
		return sdp_set_bounded(&options->connect_timeout_ms, value, 0, INT_MAX);
	case OPTION(SOL_SDP, SDP_ZCOPY_THRESHOLD):
		ret = sdp_set_bounded(&options->zcopy_threshold, value, 0, INT_MAX);
		options->zcopy_explicit |= !ret;
		return ret;
	case OPTION(SOL_TCP, TCP_NODELAY):
		options->nodelay = value;
		return 0;
	case OPTION(SOL_TCP, TCP_CORK):
		options->cork = value;
		return 0;
	case OPTION(SOL_TCP, TCP_KEEPIDLE):
		return sdp_set_bounded(&options->keep_idle, value, 1, MAX_TCP_KEEPIDLE);
	case OPTION(SOL_TCP, TCP_USER_TIMEOUT):
		return sdp_set_bounded(&options->user_timeout_ms, value, 0, INT_MAX);
	/* These two are only stored: the device retransmits a probe by itself. */
	case OPTION(SOL_TCP, TCP_KEEPINTVL):
		return sdp_set_bounded(&options->keep_interval, value, 1, MAX_TCP_KEEPINTVL);
	case OPTION(SOL_TCP, TCP_KEEPCNT):
		return sdp_set_bounded(&options->keep_count, value, 1, MAX_TCP_KEEPCNT);
	case OPTION(SOL_IP, IP_TOS):
		WRITE_ONCE(ssk->inet.tos, value & ~INET_ECN_MASK);
		return 0;
	case OPTION(SOL_IPV6, IPV6_V6ONLY):
	case OPTION(SOL_IPV6, IPV6_TCLASS):
		return sdp_setsockopt_ipv6(sk, name, value);
	default:
		return -ENOPROTOOPT;
	}
}

/*
 * Set a SOL_SOCKET option from a copy of its value. The kernel would read user memory under the
 * socket's lock, and such a page fault may never end.
 */
static int sdp_setsockopt_socket(struct socket *sock, int name, sockptr_t from, unsigned int len)
{
	u64 value[MAX_SOL_SOCKET_OPTLEN / sizeof(u64)] = {};
	struct sdp_sock *ssk = sdp_sk(sock->sk);
	int ret;

	if (sdp_option_is_refused(SOL_SOCKET, name))
		return -EOPNOTSUPP;
	len = min_t(unsigned int, len, sizeof(value));
	if (copy_from_sockptr(value, from, len))
		return -EFAULT;
	ret = sock_setsockopt(sock, SOL_SOCKET, name, KERNEL_SOCKPTR(value), len);
	if (!ret && (name == SO_MARK || name == SO_PRIORITY)) {
		sdp_call_begin(ssk);
		sdp_owner_set_mark_priority(ssk);
		sdp_call_end(ssk);
	}
	return ret;
}

int sdp_setsockopt(struct socket *sock, int level, int name, sockptr_t from, unsigned int len)
{
	struct sdp_sock *ssk = sdp_sk(sock->sk);
	struct sdp_options options;
	int value, ret;

	if (level == SOL_SOCKET)
		return sdp_setsockopt_socket(sock, name, from, len);
	if (!sdp_option_is_own(level, name)) {
		sock = sdp_option_store_for(ssk, level, name);
		return PTR_ERR_OR_ZERO(sock) ?:
		       sock_common_setsockopt(sock, level, name, from, len);
	}
	if (len < sizeof(value))
		return -EINVAL;
	if (copy_from_sockptr(&value, from, sizeof(value)))
		return -EFAULT;
	sdp_call_begin(ssk);
	options = ssk->options;
	ret = sdp_setsockopt_locked(ssk, &options, level, name, value);
	sdp_options_apply(ssk, &options);
	/* Setting TCP_NODELAY pushes corked data, even if it was set before. */
	if (level == SOL_TCP && name == TCP_NODELAY && value)
		sdp_push_pending(ssk);
	sdp_call_end(ssk);
	return ret;
}

static int sdp_current_mss(struct sdp_sock *ssk)
{
	if (!ssk->link || !ssk->link->got_hello)
		return DEFAULT_MSS;
	return min(ssk->link->resize.peer_size, SDP_LARGE_BUFFER) - SDP_HEADER_SIZE;
}

/* Returns the value of an integer option, which is never negative, or an errno. */
static int sdp_getsockopt_int(struct sdp_sock *ssk, int level, int name)
{
	const struct sdp_options *options = &ssk->options;
	const struct netns_ipv4 *defaults = &sdp_net(ssk)->ipv4;
	struct sock *sk = sdp_to_sk(ssk);

	switch (OPTION(level, name)) {
	case OPTION(SOL_SDP, SDP_MAPPED_ONLY):
		return options->mapped_only;
	case OPTION(SOL_SDP, SDP_CONNECT_TIMEOUT):
		return options->connect_timeout_ms;
	case OPTION(SOL_SDP, SDP_ZCOPY_THRESHOLD):
		return options->zcopy_threshold;
	case OPTION(SOL_TCP, TCP_NODELAY):
		return options->nodelay;
	case OPTION(SOL_TCP, TCP_CORK):
		return options->cork;
	case OPTION(SOL_TCP, TCP_USER_TIMEOUT):
		return options->user_timeout_ms;
	case OPTION(SOL_TCP, TCP_MAXSEG):
		return sdp_current_mss(ssk);
	case OPTION(SOL_TCP, TCP_KEEPIDLE):
		return options->keep_idle ?: READ_ONCE(defaults->sysctl_tcp_keepalive_time) / HZ;
	case OPTION(SOL_TCP, TCP_KEEPINTVL):
		return options->keep_interval ?:
		       READ_ONCE(defaults->sysctl_tcp_keepalive_intvl) / HZ;
	case OPTION(SOL_TCP, TCP_KEEPCNT):
		return options->keep_count ?: READ_ONCE(defaults->sysctl_tcp_keepalive_probes);
	case OPTION(SOL_IP, IP_TOS):
		return ssk->inet.tos;
	case OPTION(SOL_IPV6, IPV6_V6ONLY):
		return sk->sk_family == AF_INET6 ? sk->sk_ipv6only : -EOPNOTSUPP;
	case OPTION(SOL_IPV6, IPV6_TCLASS):
		return sk->sk_family == AF_INET6 ? ssk->inet.pinet6->tclass : -EOPNOTSUPP;
	default:
		return -ENOPROTOOPT;
	}
}

union sdp_optval {
	int number;
	struct sdp_info sdp;
	struct tcp_info tcp;
};

/* Returns the size of the value, or an errno. */
static int sdp_getsockopt_locked(struct sdp_sock *ssk, int level, int name, union sdp_optval *value)
{
	switch (OPTION(level, name)) {
	case OPTION(SOL_SDP, SDP_INFO):
		sdp_get_info(ssk, &value->sdp);
		return sizeof(value->sdp);
	case OPTION(SOL_TCP, TCP_INFO):
		value->tcp.tcpi_state = sdp_to_sk(ssk)->sk_state;
		value->tcp.tcpi_snd_mss = sdp_current_mss(ssk);
		value->tcp.tcpi_notsent_bytes = ssk->tx_queue.written - ssk->tx_queue.sent;
		value->tcp.tcpi_bytes_sent = ssk->sent_copied + ssk->sent_by_read;
		value->tcp.tcpi_bytes_received = ssk->received_copied + ssk->received_by_read;
		return sizeof(value->tcp);
	default:
		value->number = sdp_getsockopt_int(ssk, level, name);
		return value->number < 0 ? value->number : sizeof(value->number);
	}
}

int sdp_getsockopt(struct socket *sock, int level, int name, char __user *to, int __user *to_len)
{
	struct sdp_sock *ssk = sdp_sk(sock->sk);
	union sdp_optval value;
	int len, size;

	if (!sdp_option_is_own(level, name) && !sdp_option_describes_stream(level, name)) {
		sock = sdp_option_store_for(ssk, level, name);
		return PTR_ERR_OR_ZERO(sock) ?:
		       sock_common_getsockopt(sock, level, name, to, to_len);
	}
	if (get_user(len, to_len))
		return -EFAULT;
	if (len < 0)
		return -EINVAL;
	memset(&value, 0, sizeof(value));
	sdp_call_begin(ssk);
	size = sdp_getsockopt_locked(ssk, level, name, &value);
	sdp_call_end(ssk);
	if (size < 0)
		return size;
	len = min(len, size);
	return put_user(len, to_len) || copy_to_user(to, &value, len) ? -EFAULT : 0;
}
