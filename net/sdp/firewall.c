// SPDX-License-Identifier: GPL-2.0
/*
 * An SDP connection is made only if the host would have allowed the TCP connection that has the
 * same addresses, ports and owner.
 */
#include <cm_common/tcp_flow.h>
#include <linux/bpf-cgroup.h>

#include "cm.h"
#include "hybrid/hybrid.h"

/* The cgroup's programs are shown a TCP socket, because most ignore any other protocol. */
int sdp_firewall_run_connect_hook(struct sdp_sock *ssk, struct sockaddr *address, int len)
{
	struct sock *tcp = ssk->tcp_half;
	struct socket *store;
	int ret = 0;

	if (!cgroup_bpf_enabled(CGROUP_INET4_CONNECT) && !cgroup_bpf_enabled(CGROUP_INET6_CONNECT))
		return 0;
	if (!tcp) {
		store = sdp_option_store(ssk);
		if (IS_ERR(store))
			return PTR_ERR(store);
		tcp = store->sk;
	}
	lock_sock(tcp);
	if (tcp->sk_prot->pre_connect)
		ret = tcp->sk_prot->pre_connect(tcp, (struct cm_sockaddr *)address, len);
	release_sock(tcp);
	return ret;
}

/* The socket's id has resolved its route. */
int sdp_firewall_check_connect(struct sdp_sock *ssk)
{
	union sdp_address local;
	struct rdma_tcp_flow flow = {
		.net = sdp_net(ssk),
		.local = &local.any,
		.peer = &ssk->target.any,
		.sk = ssk->tcp_half ?: sdp_to_sk(ssk),
	};
	enum cm_reason reason;

	sdp_address_copy(&local, &ssk->cm->id->route.addr.src_addr);
	reason = rdma_firewall_check(&flow);
	if (!reason)
		return 0;
	return sdp_fail(ssk, reason, reason == CM_REASON_NO_MEMORY ? -ENOBUFS :
				     reason == CM_REASON_NO_ROUTE ? -ENETUNREACH : -EPERM);
}

/*
 * Returns the listener that may have a request which has come to @ssk, or NULL and the *@reason.
 * For a shared listener that is the hybrid listener that TCP chooses, which the caller must
 * pass to sdp_hybrid_unlock_listener(). @arrival is NULL on iWARP.
 */
struct sdp_sock *sdp_firewall_check_request(struct sdp_sock *ssk, union sdp_address *local,
					    const union sdp_address *peer,
					    const struct rdma_dev_addr *arrival,
					    enum cm_reason *reason)
{
	struct rdma_tcp_flow flow = {
		.net = sdp_net(ssk),
		.local = &local->any,
		.peer = &peer->any,
		.sk = ssk->is_shared_listener ? NULL : ssk->tcp_half ?: sdp_to_sk(ssk),
		.ifindex = arrival ? arrival->bound_dev_if : 0,
		.inbound = true,
		.find_listener = ssk->is_shared_listener,
	};

	/* Without an id of its own, it has the request from a shared listener, which has asked. */
	*reason = ssk->cm ? rdma_firewall_check(&flow) : CM_REASON_NONE;
	if (*reason || !ssk->is_shared_listener)
		return *reason ? NULL : ssk;
	ssk = sdp_hybrid_lock_listener(flow.sk);
	sock_put(flow.sk);
	if (!ssk)
		*reason = CM_REASON_NO_LISTENER;
	return ssk;
}
