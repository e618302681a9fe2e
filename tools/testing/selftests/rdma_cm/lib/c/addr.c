// SPDX-License-Identifier: GPL-2.0
/* Parsing, printing and comparing socket addresses; see addr.h. */
#include "addr.h"

union addr addr_parse(const char *text, int port)
{
	union addr addr = { .storage = {} };

	if (inet_pton(AF_INET, text, &addr.in.sin_addr) == 1)
		addr.sa.sa_family = AF_INET;
	else if (inet_pton(AF_INET6, text, &addr.in6.sin6_addr) == 1)
		addr.sa.sa_family = AF_INET6;
	else
		fail(HERE, "%s is not an IP address", text);
	return addr_with_port(addr, port);
}

union addr addr_from(const void *sockaddr)
{
	union addr addr = { .storage = {} };

	memcpy(&addr, sockaddr, sizeof(addr.sa));
	memcpy(&addr, sockaddr, addr_len(addr));
	return addr;
}

/* The port has the same place in both IP families. */
union addr addr_with_port(union addr addr, int port)
{
	addr.in.sin_port = htons(port);
	return addr;
}

int addr_port(union addr addr)
{
	return ntohs(addr.in.sin_port);
}

socklen_t addr_len(union addr addr)
{
	switch (addr.sa.sa_family) {
	case AF_INET:
		return sizeof(addr.in);
	case AF_INET6:
		return sizeof(addr.in6);
	case AF_IB:
		return sizeof(addr.ib);
	default:
		return 0;
	}
}

union ibv_gid addr_gid(union addr addr)
{
	union ibv_gid gid = { .raw = { [10] = 0xff, [11] = 0xff } };

	if (addr.sa.sa_family == AF_INET)
		memcpy(&gid.raw[12], &addr.in.sin_addr, 4);
	else
		memcpy(gid.raw, &addr.in6.sin6_addr, 16);
	return gid;
}

const char *addr_text(union addr addr)
{
	static char text[INET6_ADDRSTRLEN];

	if (addr.sa.sa_family == AF_INET)
		return inet_ntop(AF_INET, &addr.in.sin_addr, text, sizeof(text));
	return inet_ntop(AF_INET6, &addr.in6.sin6_addr, text, sizeof(text));
}

void check_addr(const char *where, const char *what, const void *got, union addr want)
{
	union addr addr = addr_from(got);
	union ibv_gid a = addr_gid(addr), b = addr_gid(want);

	if (addr.sa.sa_family != want.sa.sa_family || addr_port(addr) != addr_port(want) ||
	    memcmp(&a, &b, sizeof(a)))
		fail(where, "%s is %s port %d, not %s port %d", what, strdup(addr_text(addr)),
		     addr_port(addr), strdup(addr_text(want)), addr_port(want));
}
