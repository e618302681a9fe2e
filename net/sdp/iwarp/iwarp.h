/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SDP_IWARP_H
#define SDP_IWARP_H

#include "../sock.h"

/* door.c */
int sdp_door_open(struct sdp_sock *ssk);
void sdp_door_serve(struct sdp_sock *ssk);
u16 sdp_door_port(struct sdp_sock *ssk);
void sdp_door_close(struct sdp_sock *ssk);
int sdp_doors_init(void);
void sdp_doors_exit(void);

/* iwarp.c */
int sdp_iwarp_dial(struct sdp_sock *ssk);
int sdp_iwarp_advance(struct sdp_sock *ssk);
int sdp_iwarp_initiate(struct sdp_sock *ssk);
void sdp_iwarp_stop(struct sdp_sock *ssk, int status);

#endif /* SDP_IWARP_H */
