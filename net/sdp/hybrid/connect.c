// SPDX-License-Identifier: GPL-2.0
/*
 * connect() on a hybrid socket. The SDP half tries first. If it fails, its work item connects the
 * TCP half, so a caller that does not block sees one connect in progress throughout.
 */
#include <cm_common/tcp_flow.h>

#include "../cm.h"
#include "../namespace.h"

/* How long a host on which SDP has timed out gets TCP at once. */
#define SDP_TIMED_OUT_FOR	(30 * HZ)

static void sdp_hybrid_describe_host(struct sdp_sock *ssk, struct sdp_timed_out_host *host)
{
	*host = (struct sdp_timed_out_host) {
		.address = ssk->target,
		.user = sdp_to_sk(ssk)->sk_uid,
		.timeout_ms = sdp_connect_timeout_ms(ssk),
		.until = get_jiffies_64() + SDP_TIMED_OUT_FOR,
	};
	sdp_address_set_port(&host->address, 0);
}

/* An impatient program, or another user's, does not keep this socket off SDP. */
static bool sdp_hybrid_has_timed_out(struct sdp_sock *ssk)
{
	struct sdp_hybrid_namespace *ns = &sdp_namespace(sdp_net(ssk))->hybrid;
	struct sdp_timed_out_host own, *host;
	u64 now = get_jiffies_64();
	bool found = false;

	sdp_hybrid_describe_host(ssk, &own);
	spin_lock(&ns->hosts_lock);
	for (host = ns->hosts; host < ns->hosts + SDP_TIMED_OUT_HOSTS; host++)
		found |= host->until > now && host->timeout_ms >= own.timeout_ms &&
			 uid_eq(host->user, own.user) &&
			 sdp_address_equal(&host->address, &own.address);
	spin_unlock(&ns->hosts_lock);
	return found;
}

static void sdp_hybrid_record_timeout(struct sdp_sock *ssk)
{
	struct sdp_hybrid_namespace *ns = &sdp_namespace(sdp_net(ssk))->hybrid;

	/* Many connects to one host time out together, and must not push the others out. */
	if (sdp_hybrid_has_timed_out(ssk))
		return;
	spin_lock(&ns->hosts_lock);
	sdp_hybrid_describe_host(ssk, &ns->hosts[ns->next_host++ % SDP_TIMED_OUT_HOSTS]);
	spin_unlock(&ns->hosts_lock);
}

static void sdp_hybrid_count_fallback(struct sdp_sock *ssk, int error)
{
	ssk->hybrid->fallback_error = error;
	sdp_count(ssk, SDP_FALLBACKS, 1);
}

/* TCP's connect() without its wait, and without the cgroup's hook, which has run. */
static int sdp_hybrid_connect_tcp(struct sdp_sock *ssk)
{
	struct sdp_hybrid *hybrid = ssk->hybrid;
	struct sock *tcp = ssk->tcp_half;
	int ret = -EISCONN;

	lock_sock(tcp);
	if (tcp->sk_state == TCP_CLOSE && hybrid->tcp_socket->state == SS_UNCONNECTED)
		ret = tcp->sk_prot->connect(tcp, (struct cm_sockaddr *)&hybrid->destination,
					    hybrid->destination_len);
	if (!ret)
		hybrid->tcp_socket->state = SS_CONNECTING;
	release_sock(tcp);
	return ret;
}

/* The action of the step from TRYING to IDLE. @error is why SDP has failed. */
void sdp_hybrid_fall_back(struct sdp_sock *ssk, int error)
{
	struct sock *tcp = ssk->tcp_half;
	int ret;

	if (error == ETIMEDOUT || error == EHOSTUNREACH)
		sdp_hybrid_record_timeout(ssk);
	sdp_hybrid_count_fallback(ssk, error);
	ret = sdp_hybrid_connect_tcp(ssk);
	if (!ret || ret == -EISCONN)
		return;
	/* connect() may have returned, so leave the socket as a refused SYN would. */
	lock_sock(tcp);
	if (tcp->sk_state == TCP_CLOSE) {
		WRITE_ONCE(tcp->sk_err, -ret);
		WRITE_ONCE(tcp->sk_shutdown, SHUTDOWN_MASK);
		ssk->hybrid->tcp_socket->state = SS_CONNECTING;
	}
	release_sock(tcp);
}

static int sdp_hybrid_try_sdp(struct sdp_sock *ssk)
{
	struct rdma_tcp_flow flow = {
		.net = sdp_net(ssk),
		.local = &ssk->local.any,
		.peer = &ssk->target.any,
		.sk = ssk->tcp_half,
	};
	u16 port;

	if (!sdp_address_is_reachable(&ssk->target))
		return -ENETUNREACH;
	if (ssk->may_fall_back && sdp_hybrid_has_timed_out(ssk))
		return -EAGAIN;
	sdp_hybrid_copy_address(ssk);
	if (sdp_address_is_any(&ssk->local)) {
		port = sdp_address_port(&ssk->local);
		ssk->local = (union sdp_address) { .any.sa_family = ssk->target.any.sa_family };
		sdp_address_set_port(&ssk->local, port);
	}
	/* Use TCP's source address, which follows the socket's VRF and mark. */
	if (ssk->local.any.sa_family != ssk->target.any.sa_family ||
	    rdma_tcp_flow_set_source(&flow) || !sdp_address_is_reachable(&ssk->local))
		return -ENETUNREACH;
	return sdp_connect_to_target(ssk);
}

/* Begins the connect of an IDLE socket, whose target @address has passed the cgroup's hook. */
int sdp_hybrid_connect_start(struct sdp_sock *ssk, const struct sockaddr *address, int len)
{
	struct sdp_hybrid *hybrid = ssk->hybrid;
	int ret;

	hybrid->destination_len = min_t(int, len, sizeof(hybrid->destination));
	memcpy(&hybrid->destination, address, hybrid->destination_len);
	/* A plain TCP server must never be sent a Hello. */
	ssk->options.mapped_only = true;
	ssk->may_fall_back = hybrid->use == SDP_USE_BOTH;
	ret = sdp_hybrid_try_sdp(ssk);
	if (!ret) {
		hybrid->sdp_socket->state = SS_CONNECTING;
		return 0;
	}
	sdp_cm_destroy(ssk->cm);
	ssk->cm = NULL;
	sdp_hybrid_note_state(ssk);
	if (hybrid->use == SDP_USE_SDP)
		return ret;
	sdp_hybrid_count_fallback(ssk, -ret);
	return sdp_hybrid_connect_tcp(ssk);
}

/* Returns 1 if a connect has begun, 0 if the carrier's own connect() has to do it, or an errno. */
static int sdp_hybrid_begin_connect(struct sdp_sock *ssk, struct sockaddr *address, int len)
{
	struct sdp_hybrid *hybrid = ssk->hybrid;
	union sdp_address unused;
	int ret;

	if (ssk->state != SDP_IDLE || hybrid->use == SDP_USE_TCP ||
	    READ_ONCE(ssk->tcp_half->sk_state) != TCP_CLOSE ||
	    READ_ONCE(hybrid->tcp_socket->state) != SS_UNCONNECTED)
		return 0;
	hybrid->fallback_error = 0;
	sdp_hybrid_copy_options(ssk);
	ret = sdp_hybrid_needs_tcp(ssk) ? -EOPNOTSUPP :
					  sdp_address_import(ssk, address, len, &unused);
	if (!ret)
		return sdp_connect_start(ssk, address, len) ?: 1;
	if (hybrid->use == SDP_USE_SDP)
		return ret;
	sdp_hybrid_count_fallback(ssk, -ret);
	return 0;
}

static int sdp_hybrid_disconnect(struct sdp_sock *ssk, struct cm_sockaddr *address, int len,
				 int flags)
{
	struct socket *sock = ssk->hybrid->tcp_socket;
	int ret;

	if (sdp_hybrid_carrier(ssk) != SDP_CARRIER_TCP)
		sdp_connect(ssk->hybrid->sdp_socket, address, len, flags);
	ret = sdp_hybrid_tcp_ops(sock)->connect(sock, address, len, flags);
	if (READ_ONCE(ssk->state) == SDP_LISTENING)
		sdp_hybrid_update_listener(ssk, false);
	return ret;
}

int sdp_hybrid_connect(struct socket *sock, struct cm_sockaddr *address, int len, int flags)
{
	long timeout = sock_sndtimeo(sock->sk, flags & O_NONBLOCK);
	struct sdp_sock *ssk = sdp_hybrid_of(sock->sk);
	int begun, ret = 0;
	bool on_tcp;

	if (!ssk || len < (int)sizeof(address->sa_family))
		return sdp_hybrid_tcp_ops(sock)->connect(sock, address, len, flags);
	if (address->sa_family == AF_UNSPEC)
		return sdp_hybrid_disconnect(ssk, address, len, flags);

	sdp_call_begin(ssk);
	begun = sdp_hybrid_begin_connect(ssk, (struct sockaddr *)address, len);
	if (begun > 0 && !timeout)
		ret = -EAGAIN;
	while (!ret && ssk->state == SDP_TRYING)
		ret = sdp_wait(ssk, &timeout);
	/* If another thread has ended the attempt, TCP must not begin a new one. */
	on_tcp = ssk->hybrid->carrier == SDP_CARRIER_TCP &&
		 (!begun || READ_ONCE(sock->state) != SS_UNCONNECTED);
	sdp_call_end(ssk);
	if (begun < 0)
		return begun;
	if (ret == -EAGAIN)
		return begun ? -EINPROGRESS : -EALREADY;
	if (ret)
		return ret;
	ret = on_tcp ? sdp_hybrid_tcp_ops(sock)->connect(sock, address, len, flags) :
		       sdp_connect(ssk->hybrid->sdp_socket, address, len, flags);
	return begun && ret == -EALREADY ? -EINPROGRESS : ret;
}
