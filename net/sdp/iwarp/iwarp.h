/* SPDX-License-Identifier: GPL-2.0 */
/* What SDP needs only on iWARP, where a connection begins as TCP and is then handed off. */
#ifndef SDP_IWARP_H
#define SDP_IWARP_H

#include "../sdp.h"

/**
 * struct sdp_tcp - a TCP socket, until it is handed off
 * @sock: the socket, which has no descriptor and keeps TCP's own callbacks
 * @watcher: the SDP socket whose work item is queued when @sock is woken, or NULL
 * @wait: on the wait queue of @sock while there is a watcher
 * @woken: @sock has been woken since it was last read; atomic
 * @node: for a listener's client, in the list of the struct sdp_tcp_listener
 * @deadline: when that client's Hello is overdue
 * @hello_len: how many bytes of the Hello have arrived
 * @hello: those bytes
 *
 * The lock of the SDP socket that owns it guards all fields but @woken.
 */
struct sdp_tcp {
	struct socket *sock;
	struct sdp_sock *watcher;
	struct wait_queue_entry wait;
	atomic_t woken;
	struct list_head node;
	unsigned long deadline;
	u8 hello_len;
	u8 hello[SDP_IWARP_HELLO_SIZE];
};

/* tcp_listener.c */
int sdp_tcp_listener_create(struct sdp_sock *ssk);
void sdp_tcp_listener_process(struct sdp_sock *ssk);
u16 sdp_tcp_listener_port(struct sdp_sock *ssk);
void sdp_tcp_listener_destroy(struct sdp_sock *ssk);
int sdp_tcp_listeners_init(void);
void sdp_tcp_listeners_exit(void);

/* connect.c */
int sdp_iwarp_connect_start(struct sdp_sock *ssk);
int sdp_iwarp_connect_advance(struct sdp_sock *ssk);
int sdp_iwarp_accept_start(struct sdp_sock *ssk);
void sdp_iwarp_end_setup(struct sdp_sock *ssk, int status);

/* owner.c */
void sdp_owner_save_cred(struct sdp_sock *ssk, struct socket *sock);
void sdp_owner_set_cgroup(struct sdp_sock *ssk, struct sock *tcp);
int sdp_owner_set_memcg(struct sdp_sock *ssk, struct sock *tcp);
void sdp_owner_set_mark_priority(struct sdp_sock *ssk);
int sdp_owner_set_cred(struct sdp_sock *ssk);
void sdp_owner_set_host_tcp(struct sdp_sock *ssk, struct sock *tcp);
void sdp_owner_release(struct sdp_sock *ssk);

/* tcp.c */
int sdp_tcp_bind_socket(struct sdp_sock *ssk, struct socket *sock, union sdp_address *address);
struct sdp_tcp *sdp_tcp_bind(struct sdp_sock *ssk, const union sdp_address *address, bool reserved);
int sdp_tcp_listen(struct sdp_tcp *tcp, int backlog);
struct sdp_tcp *sdp_tcp_accept(struct sdp_sock *ssk, struct sdp_tcp *listener);
void sdp_tcp_watch(struct sdp_tcp *tcp, struct sdp_sock *watcher);
void sdp_tcp_unwatch(struct sdp_tcp *tcp);
void sdp_tcp_set_tos(struct sdp_tcp *tcp, u8 tos);
int sdp_tcp_getsockname(struct sdp_tcp *tcp, union sdp_address *address);
int sdp_tcp_getpeername(struct sdp_tcp *tcp, union sdp_address *address);
void sdp_tcp_close(struct sdp_tcp *tcp);

#endif /* SDP_IWARP_H */
