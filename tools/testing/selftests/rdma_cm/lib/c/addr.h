/* SPDX-License-Identifier: GPL-2.0 */
/* Socket addresses of any family, passed by value. */
#ifndef ADDR_H
#define ADDR_H

#include <arpa/inet.h>
#include <infiniband/ib.h>
#include <infiniband/verbs.h>
#include <stdbool.h>

#include "check.h"

union addr {
	struct sockaddr sa;
	struct sockaddr_in in;
	struct sockaddr_in6 in6;
	struct sockaddr_ib ib;
	struct sockaddr_storage storage;
};

#define CHECK_ADDR(got, want)	check_addr(HERE, #got, got, want)

union addr addr_parse(const char *text, int port);
union addr addr_from(const void *sockaddr);
union addr addr_with_port(union addr addr, int port);
int addr_port(union addr addr);
socklen_t addr_len(union addr addr);
/* The RoCE GID of an IP address. */
union ibv_gid addr_gid(union addr addr);
/* The address without its port, in a static buffer. */
const char *addr_text(union addr addr);
void check_addr(const char *where, const char *what, const void *got, union addr want);

#endif
