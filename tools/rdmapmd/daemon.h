/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of the daemon that make system calls. The logic is in mapper.h. */
#ifndef RDMAPMD_DAEMON_H
#define RDMAPMD_DAEMON_H

#include "mapper.h"

/* host.c */
int64_t clock_ms(void);
void enlarge_receive_buffer(int fd, int bytes);
void notify_ready(void);

/* udp.c; udp_fd() is negative if the host does not support that family */
bool udp_open(void);
int udp_fd(int family);
/* @events, as from poll(), says which of the socket's two queues to read. */
void udp_receive(struct mapper *mapper, int family, short events);

/* kernel.c; a descriptor is negative while its socket is not open */
void kernel_open(struct mapper *mapper);
int kernel_request_fd(void);
int kernel_outcome_fd(void);
bool kernel_has_input(void);
void kernel_receive(struct mapper *mapper);

#endif /* RDMAPMD_DAEMON_H */
