// SPDX-License-Identifier: GPL-2.0
/* Construct, classify, convert and print a struct endpoint. */
#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

#include "address.h"
#include "prefix.h"

unsigned int endpoint_ip_size(struct endpoint endpoint)
{
	return endpoint.family == AF_INET ? sizeof(struct in_addr) : sizeof(struct in6_addr);
}

struct endpoint endpoint_make(int family, const void *ip, uint16_t port)
{
	struct endpoint endpoint = { .family = family, .port = port };

	memcpy(endpoint.ip, ip, endpoint_ip_size(endpoint));
	return endpoint;
}

struct endpoint endpoint_with_port(struct endpoint endpoint, uint16_t port)
{
	endpoint.port = port;
	return endpoint;
}

struct endpoint endpoint_with_scope(struct endpoint endpoint, uint32_t scope)
{
	endpoint.scope = endpoint_is_link_local(endpoint) ? scope : 0;
	return endpoint;
}

struct endpoint endpoint_wildcard(struct endpoint endpoint)
{
	return (struct endpoint) { .family = endpoint.family, .port = endpoint.port };
}

/* Returns @endpoint; but if that is a wildcard, its port with the IP address of @fallback. */
struct endpoint endpoint_or_ip(struct endpoint endpoint, struct endpoint fallback)
{
	if (endpoint_is_wildcard(endpoint))
		return endpoint_with_port(fallback, endpoint.port);
	return endpoint;
}

bool endpoint_equal(struct endpoint a, struct endpoint b)
{
	return !memcmp(&a, &b, sizeof(a));
}

bool endpoint_same_ip(struct endpoint a, struct endpoint b)
{
	return endpoint_equal(endpoint_with_port(a, b.port), b);
}

bool endpoint_is_wildcard(struct endpoint endpoint)
{
	return !memcmp(endpoint.ip, &in6addr_any, sizeof(endpoint.ip));
}

bool endpoint_is_link_local(struct endpoint endpoint)
{
	return endpoint.family == AF_INET6 && endpoint.ip[0] == 0xfe &&
	       (endpoint.ip[1] & 0xc0) == 0x80;
}

/* Returns true for a unicast address that another host could have. */
bool endpoint_is_remote_unicast(struct endpoint endpoint)
{
	struct in6_addr ip;

	if (endpoint.family == AF_INET)
		return endpoint.ip[0] && endpoint.ip[0] != IN_LOOPBACKNET && endpoint.ip[0] < 224;
	memcpy(&ip, endpoint.ip, sizeof(ip));
	return !IN6_IS_ADDR_UNSPECIFIED(&ip) && !IN6_IS_ADDR_LOOPBACK(&ip) &&
	       !IN6_IS_ADDR_MULTICAST(&ip) && !IN6_IS_ADDR_V4MAPPED(&ip);
}

union any_address {
	struct sockaddr_storage storage;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

bool endpoint_import(struct endpoint *endpoint, const struct sockaddr_storage *address)
{
	union any_address any = { *address };

	if (address->ss_family == AF_INET)
		*endpoint = endpoint_make(AF_INET, &any.v4.sin_addr, ntohs(any.v4.sin_port));
	else if (address->ss_family == AF_INET6)
		*endpoint = endpoint_make(AF_INET6, &any.v6.sin6_addr, ntohs(any.v6.sin6_port));
	else
		return false;
	*endpoint = endpoint_with_scope(*endpoint, any.v6.sin6_scope_id);
	return true;
}

struct sockaddr_storage endpoint_export(struct endpoint endpoint)
{
	union any_address any = { { .ss_family = endpoint.family } };

	if (endpoint.family == AF_INET) {
		any.v4.sin_port = htons(endpoint.port);
		memcpy(&any.v4.sin_addr, endpoint.ip, sizeof(any.v4.sin_addr));
	} else {
		any.v6.sin6_port = htons(endpoint.port);
		any.v6.sin6_scope_id = endpoint.scope;
		memcpy(&any.v6.sin6_addr, endpoint.ip, sizeof(any.v6.sin6_addr));
	}
	return any.storage;
}

/* A port of 0 is not printed. */
struct endpoint_text endpoint_text(struct endpoint endpoint)
{
	char ip[INET6_ADDRSTRLEN] = "?";
	struct endpoint_text out;

	inet_ntop(endpoint.family, endpoint.ip, ip, sizeof(ip));
	if (!endpoint.port)
		snprintf(out.text, sizeof(out.text), "%s", ip);
	else if (endpoint.family == AF_INET)
		snprintf(out.text, sizeof(out.text), "%s:%u", ip, endpoint.port);
	else
		snprintf(out.text, sizeof(out.text), "[%s]:%u", ip, endpoint.port);
	return out;
}

bool prefix_covers(struct prefix prefix, struct endpoint endpoint)
{
	return prefix.base.family == endpoint.family &&
	       prefix_equal(prefix.base.ip, endpoint.ip, prefix.len);
}
