/* SPDX-License-Identifier: GPL-2.0 */
/* Asking the host's network stack what it would do with a TCP connection; see rdma_cm/firewall/. */
#ifndef CM_COMMON_TCP_FLOW_H
#define CM_COMMON_TCP_FLOW_H

#include <cm_common/reason.h>
#include <net/sock.h>

/**
 * struct rdma_tcp_flow - the TCP connection that an RDMA connection stands for
 * @net: its network namespace
 * @local: this host's address and port. It is AF_INET or AF_INET6, and not v4-mapped.
 * @peer: the peer's, of the same family
 * @sk: the socket at this end, or NULL. Rules see its owner, cgroup and mark.
 * @ifindex: where the peer's packets arrive, or 0 for the interface of the route to the peer
 * @inbound: the peer is the one that connects
 * @find_listener: set @sk to the TCP listener that would get the connection, with a reference.
 *	It stays NULL if the check fails.
 *
 * It lives on the caller's stack.
 */
struct rdma_tcp_flow {
	struct net *net;
	struct sockaddr *local;
	const struct sockaddr *peer;
	struct sock *sk;
	int ifindex;
	bool inbound;
	bool find_listener;
};

int rdma_tcp_flow_set_source(const struct rdma_tcp_flow *flow);
bool rdma_tcp_flow_is_local(struct rdma_tcp_flow *flow);
enum cm_reason rdma_firewall_check(struct rdma_tcp_flow *flow);

#endif /* CM_COMMON_TCP_FLOW_H */
