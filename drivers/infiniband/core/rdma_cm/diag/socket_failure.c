// SPDX-License-Identifier: GPL-2.0
/* Journal entries for SDP sockets, whose failures may come before or after their ids. */
#include <cm_common/rdma_cm_exports.h>
#include <net/inet_sock.h>

#include "journal.h"

/**
 * rdma_note_socket_failure - put a socket's failure where "rdmacm why" finds it
 * @sk: a socket that holds its namespace; it need not have an id yet, or any more
 * @ps: the port space of its ids, which must be one for sockets
 * @accepted: it is the passive side
 * @reason: why it failed
 * @status: a negative errno, or 0
 *
 * Context: any.
 */
void rdma_note_socket_failure(const struct sock *sk, enum rdma_ucm_port_space ps, bool accepted,
			      enum cm_reason reason, int status)
{
	struct rcm_id_info id_info = { .uid = sk->sk_uid, .port_space = ps, .passive = accepted };
	struct rcm_failure failure = rcm_make_failure(reason, status, RDMA_CM_STEP_CONNECTED);
	const void *local = &sk->sk_rcv_saddr, *peer = &sk->sk_daddr;

#if IS_ENABLED(CONFIG_IPV6)
	if (sk->sk_family == AF_INET6) {
		local = &sk->sk_v6_rcv_saddr;
		peer = &sk->sk_v6_daddr;
	}
#endif
	rcm_address_from_ip(&id_info.local, sk->sk_family, local, sk->sk_num);
	rcm_address_from_ip(&id_info.peer, sk->sk_family, peer, ntohs(sk->sk_dport));
	if (sk->sk_state == TCP_LISTEN)
		failure.step = RDMA_CM_STEP_LISTEN;
	else if (sk->sk_state == TCP_SYN_RECV)
		failure.step = RDMA_CM_STEP_ACCEPT;
	else if (sk->sk_state == TCP_SYN_SENT)
		failure.step = RDMA_CM_STEP_CONNECT;
	strscpy(id_info.owner, rcm_port_space(ps)->socket_owner ?: "", sizeof(id_info.owner));
	rcm_journal_write(rcm_namespace(sock_net(sk)), &failure, &id_info);
}
EXPORT_SYMBOL_GPL(rdma_note_socket_failure);
