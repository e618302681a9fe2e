/* SPDX-License-Identifier: GPL-2.0 */
/* IP addresses with ports, and prefixes, as values that can be copied and compared. */
#ifndef RDMAPMD_ADDRESS_H
#define RDMAPMD_ADDRESS_H

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * An IP address, and a port in host order. The struct has no padding and its unused bytes are
 * zero, so it can be compared with memcmp(). Only a link-local address has a scope.
 */
struct endpoint {
	uint16_t family;
	uint16_t port;
	uint32_t scope;
	uint8_t ip[16];
};

struct prefix {
	struct endpoint base;
	unsigned int len;
};

/* This is returned by value, so that one printf() can print several endpoints. */
struct endpoint_text {
	char text[INET6_ADDRSTRLEN + sizeof("[]:65535")];
};

struct endpoint endpoint_make(int family, const void *ip, uint16_t port);
struct endpoint endpoint_with_port(struct endpoint endpoint, uint16_t port);
struct endpoint endpoint_with_scope(struct endpoint endpoint, uint32_t scope);
struct endpoint endpoint_wildcard(struct endpoint endpoint);
struct endpoint endpoint_or_ip(struct endpoint endpoint, struct endpoint fallback);
unsigned int endpoint_ip_size(struct endpoint endpoint);
bool endpoint_equal(struct endpoint a, struct endpoint b);
bool endpoint_same_ip(struct endpoint a, struct endpoint b);
bool endpoint_is_wildcard(struct endpoint endpoint);
bool endpoint_is_link_local(struct endpoint endpoint);
bool endpoint_is_remote_unicast(struct endpoint endpoint);
bool endpoint_import(struct endpoint *endpoint, const struct sockaddr_storage *address);
struct sockaddr_storage endpoint_export(struct endpoint endpoint);
struct endpoint_text endpoint_text(struct endpoint endpoint);
bool prefix_covers(struct prefix prefix, struct endpoint endpoint);

#endif /* RDMAPMD_ADDRESS_H */
