// SPDX-License-Identifier: GPL-2.0
/* Journal entries for SDP sockets, whose failures may come before or after their ids. */
#include <net/inet_sock.h>
#include <rdma/rdma_cm_sdp.h>

#include "journal.h"

/* In any context, for a socket that holds its namespace. */
void rdma_note_sdp_failure(const struct sock *sk, bool accepted, enum cm_reason reason, int status)
{
	struct rcm_id_info id_info = { .owner = "sdp",
				       .uid = sk->sk_uid,
				       .port_space = RDMA_PS_SDP };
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
	id_info.passive = accepted;
	rcm_journal_write(rcm_namespace(sock_net(sk)), &failure, &id_info);
}
EXPORT_SYMBOL_GPL(rdma_note_sdp_failure);
