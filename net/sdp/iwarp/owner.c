// SPDX-License-Identifier: GPL-2.0
/*
 * Making iWARP's TCP sockets look like the application's own. A work item creates them, so here
 * they are given everything by which the host tells one process's traffic from another's:
 * credentials, cgroups, mark and priority.
 */
#include <linux/cgroup.h>
#include <linux/memcontrol.h>
#include <rdma/iw_cm_handoff.h>

#include "iwarp.h"

/* Record the owner. As for TCP, that is whoever created the file, by socket() or accept(). */
void sdp_owner_save_cred(struct sdp_sock *ssk, struct socket *sock)
{
	put_cred(ssk->owner_cred);
	ssk->owner_cred = get_cred(sock->file ? sock->file->f_cred : current_cred());
}

/*
 * Give @tcp the SDP socket's cgroup. Accepted sockets inherit it. A packet in flight may still see
 * the old one, which is freed only after an RCU grace period.
 */
void sdp_owner_set_cgroup(struct sdp_sock *ssk, struct sock *tcp)
{
#ifdef CONFIG_SOCK_CGROUP_DATA
	struct cgroup *old = sock_cgroup_ptr(&tcp->sk_cgrp_data), *new;

	tcp->sk_cgrp_data = sdp_to_sk(ssk)->sk_cgrp_data;
	new = sock_cgroup_ptr(&tcp->sk_cgrp_data);
	cgroup_get(new);
	cgroup_bpf_get(new);
	cgroup_bpf_put(old);
	cgroup_put(old);
#endif
}

/*
 * Give @tcp the SDP socket's memory cgroup. A module cannot move existing charges, so this fails
 * with -EBUSY if any data is queued.
 */
int sdp_owner_set_memcg(struct sdp_sock *ssk, struct sock *tcp)
{
	int ret = 0;
#ifdef CONFIG_MEMCG
	struct mem_cgroup *memcg = sdp_to_sk(ssk)->sk_memcg;

	if (memcg == tcp->sk_memcg)
		return 0;
	lock_sock(tcp);
	if (sk_rmem_alloc_get(tcp) || tcp->sk_wmem_queued) {
		ret = -EBUSY;
	} else {
		sk_mem_reclaim(tcp);
		if (memcg)
			css_get(&memcg->css);
		mem_cgroup_put(tcp->sk_memcg);
		tcp->sk_memcg = memcg;
	}
	release_sock(tcp);
#endif
	return ret;
}

/* Copy SO_MARK and SO_PRIORITY, which userspace may change at any time, to the TCP socket. */
void sdp_owner_set_mark_priority(struct sdp_sock *ssk)
{
	struct sock *sk = sdp_to_sk(ssk), *tcp = ssk->host_tcp;

	if (!tcp)
		return;
	sock_set_mark(tcp, READ_ONCE(sk->sk_mark));
	/* Without SO_PRIORITY, keep the priority that follows from the type of service. */
	if (READ_ONCE(sk->sk_priority))
		sock_set_priority(tcp, READ_ONCE(sk->sk_priority));
}

int sdp_owner_set_cred(struct sdp_sock *ssk)
{
	return ssk->host_tcp ? iw_cm_set_socket_owner(ssk->host_tcp, ssk->owner_cred) : 0;
}

/* Make @tcp, which may be NULL, the TCP socket that follows the SDP socket's options and owner. */
void sdp_owner_set_host_tcp(struct sdp_sock *ssk, struct sock *tcp)
{
	if (tcp)
		sock_hold(tcp);
	if (ssk->host_tcp)
		sock_put(ssk->host_tcp);
	ssk->host_tcp = tcp;
	sdp_owner_set_mark_priority(ssk);
}

void sdp_owner_release(struct sdp_sock *ssk)
{
	sdp_owner_set_host_tcp(ssk, NULL);
	put_cred(ssk->owner_cred);
}
