/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Hybrid sockets, which are both TCP and SDP.
 *
 * The socket behind the descriptor is an ordinary TCP socket, the "TCP half", whose proto_ops we
 * have replaced. So it binds, listens and is checked by security modules exactly as TCP is, and
 * there is nothing to convert when it falls back. Its ULP data is an SDP socket, the "SDP half",
 * which shares its wait queue and its pending error. Each call goes to the half that is the
 * "carrier". accept() returns a plain socket of either protocol.
 *
 * Lock order: a namespace's listeners_lock, a shared listener, an SDP half, its TCP half.
 */
#ifndef SDP_HYBRID_H
#define SDP_HYBRID_H

#include "../sdp.h"

#define SDP_TIMED_OUT_HOSTS	64

enum sdp_carrier {
	SDP_CARRIER_TCP,	/* also while the socket is idle, or listens on both */
	SDP_CARRIER_UNDECIDED,
	SDP_CARRIER_SDP,
};

/**
 * struct sdp_shared_listener - the one SDP listener for the hybrid listeners of an address
 * @node: in the namespace's list, under its listeners_lock
 * @sock: a kernel socket that listens on that address and port; constant
 * @ssk: its SDP socket; constant
 * @users: how many hybrid listeners there are; under the namespace's listeners_lock
 */
struct sdp_shared_listener {
	struct list_head node;
	struct socket *sock;
	struct sdp_sock *ssk;
	u32 users;
};

/**
 * struct sdp_hybrid - what the SDP half of a hybrid socket has beyond a plain SDP socket
 * @tcp_socket: the application's socket; valid until the SDP half is an orphan
 * @sdp_socket: the SDP half's own, which has no descriptor; valid for as long
 * @shared: the listener that takes its requests, or NULL; changes under listeners_lock too
 * @destination: the argument of the connect() that is trying SDP
 * @destination_len: its length
 * @fallback_error: for SDP_FALLBACK_ERROR
 * @use: an enum sdp_use
 * @carrier: an enum sdp_carrier, which follows from the SDP half's state; read without the lock
 * @close_work: closes the SDP half, if the TCP half has gone without doing so
 *
 * The SDP half's lock guards all fields.
 */
struct sdp_hybrid {
	struct socket *tcp_socket;
	struct socket *sdp_socket;
	struct sdp_shared_listener *shared;
	union sdp_address destination;
	int destination_len;
	int fallback_error;
	u8 use;
	u8 carrier;
	struct work_struct close_work;
};

/**
 * struct sdp_hybrid_namespace - what the hybrid sockets of a network namespace share
 * @listeners_lock: guards @listeners
 * @listeners: every struct sdp_shared_listener
 * @hosts_lock: guards @hosts and @next_host
 * @hosts: where SDP has lately timed out, for whom, and after how long
 * @next_host: the entry to replace next
 */
struct sdp_hybrid_namespace {
	struct mutex listeners_lock;	/* see above */
	struct list_head listeners;
	spinlock_t hosts_lock;		/* see above */
	struct sdp_timed_out_host {
		union sdp_address address;
		kuid_t user;
		u32 timeout_ms;
		u64 until;
	} hosts[SDP_TIMED_OUT_HOSTS];
	u8 next_host;
};

static inline enum sdp_carrier sdp_hybrid_carrier(struct sdp_sock *ssk)
{
	/* Pairs with sdp_hybrid_note_state(). */
	return ssk ? smp_load_acquire(&ssk->hybrid->carrier) : SDP_CARRIER_TCP;
}

/* calls.c */
extern const struct proto_ops sdp_hybrid_ipv4_ops, sdp_hybrid_ipv6_ops;

/* connect.c */
int sdp_hybrid_connect(struct socket *sock, struct cm_sockaddr *address, int len, int flags);
int sdp_hybrid_connect_start(struct sdp_sock *ssk, const struct sockaddr *address, int len);
void sdp_hybrid_fall_back(struct sdp_sock *ssk, int error);

/* listen.c */
void sdp_hybrid_update_listener(struct sdp_sock *ssk, bool closing);
int sdp_hybrid_listen(struct socket *sock, int backlog);
int sdp_hybrid_accept(struct socket *sock, struct socket *new, int flags);
struct sdp_sock *sdp_hybrid_lock_listener(struct sock *tcp);
void sdp_hybrid_unlock_listener(struct sdp_sock *ssk);

/* options.c */
bool sdp_hybrid_needs_tcp(struct sdp_sock *ssk);
void sdp_hybrid_copy_options(struct sdp_sock *ssk);
int sdp_hybrid_setsockopt(struct socket *sock, int level, int name, sockptr_t value,
			  unsigned int len);
int sdp_hybrid_getsockopt(struct socket *sock, int level, int name, char __user *value,
			  int __user *len);

/* sock.c */
struct sdp_sock *sdp_hybrid_of(const struct sock *tcp);
const struct proto_ops *sdp_hybrid_tcp_ops(const struct socket *sock);
void sdp_hybrid_replace_ops(struct socket *sock, const struct proto_ops *ops);
void sdp_hybrid_copy_address(struct sdp_sock *ssk);
void sdp_hybrid_note_state(struct sdp_sock *ssk);
int sdp_hybrid_release(struct socket *sock);
void sdp_hybrid_free(struct sdp_sock *ssk);
void sdp_hybrid_namespace_init(struct sdp_hybrid_namespace *ns);
int sdp_hybrid_init(void);
void sdp_hybrid_exit(void);

#endif /* SDP_HYBRID_H */
