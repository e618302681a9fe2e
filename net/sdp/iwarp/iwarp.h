/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SDP_IWARP_H
#define SDP_IWARP_H

#include "../sock.h"

/* door.c */
int sdp_tcp_listener_create(struct sdp_sock *ssk);
void sdp_tcp_listener_process(struct sdp_sock *ssk);
u16 sdp_tcp_listener_port(struct sdp_sock *ssk);
void sdp_tcp_listener_destroy(struct sdp_sock *ssk);
int sdp_tcp_listeners_init(void);
void sdp_tcp_listeners_exit(void);

/* iwarp.c */
int sdp_iwarp_connect_start(struct sdp_sock *ssk);
int sdp_iwarp_connect_advance(struct sdp_sock *ssk);
int sdp_iwarp_accept_start(struct sdp_sock *ssk);
void sdp_iwarp_end_setup(struct sdp_sock *ssk, int status);

#endif /* SDP_IWARP_H */
