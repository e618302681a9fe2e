/* SPDX-License-Identifier: GPL-2.0 */
/* Which process has a socket open. */
#ifndef RDMACM_SOCKET_HOLDER_H
#define RDMACM_SOCKET_HOLDER_H

#include <stdint.h>

struct socket_holder {
	uint32_t inode;
	unsigned int pid;
	char name[16];
};

/*
 * Returns the one with the lowest pid, or NULL if there is none that the caller may look into.
 * The first call reads all of /proc.
 */
const struct socket_holder *find_socket_holder(uint32_t inode);

#endif
