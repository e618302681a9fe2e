// SPDX-License-Identifier: GPL-2.0
/* The host_*() functions that rdmapmd's logic calls, faked for tests; see fake_host.h. */
#include <arpa/inet.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "fake_host.h"
#include "input.h"

struct fake_host host;
struct mapper mapper;

void host_send(struct path path, const uint8_t *bytes, size_t len)
{
	host.sends++;
	host.path = path;
	EXPECT(!datagram_parse(bytes, len, 0, &host.sent));
}

void host_send_to_kernel(const struct message *message)
{
	host.tells++;
	host.told = *message;
}

int host_reserve_port(int family, uint16_t *port)
{
	if (host.no_free_port)
		return -EADDRINUSE;
	*port = *port ?: FIRST_RESERVED_PORT + host.reserved;
	host.last_reserved = *port;
	return host.reserved++;
}

void host_release_port(int handle)
{
	host.reserved--;
}

bool host_has_address(struct endpoint address)
{
	return endpoint_same_ip(address, at(OWN_IP));
}

uint32_t host_interface_of(struct endpoint address)
{
	return host_has_address(address) ? OWN_INTERFACE : 0;
}

uint64_t host_random(void)
{
	return ++host.last_random;
}

void host_log(const char *format, ...)
{
	va_list args;

	host.logs++;
	va_start(args, format);
	vsnprintf(host.log, sizeof(host.log), format, args);
	va_end(args);
}

struct endpoint at(const char *text)
{
	struct endpoint out = { .family = strchr(text, '.') ? AF_INET : AF_INET6 };
	char ip[INET6_ADDRSTRLEN];

	if (sscanf(text, out.family == AF_INET ? "%45[^:]:%hu" : "[%45[^]]]:%hu", ip,
		   &out.port) < 1)
		snprintf(ip, sizeof(ip), "%s", text);
	if (inet_pton(out.family, ip, out.ip) != 1)
		abort();
	return out;
}

struct endpoint random_endpoint(u64 *random, int family)
{
	uint8_t ip[sizeof(struct in6_addr)];

	input_fill(random, ip, sizeof(ip));
	ip[0] = input_between(random, 1, IN_LOOPBACKNET - 1);
	return endpoint_make(family, ip, input_between(random, 1, UINT16_MAX));
}

struct config *settings(const char *text)
{
	struct config_error error;
	struct config *config = config_parse(text, strlen(text), &error);

	if (!config)
		tap_bail_out("line %u: %s", error.line, error.cause);
	return config;
}

void boot(const char *config)
{
	if (mapper.config)
		mapper_free(&mapper);
	host = (struct fake_host) { .last_random = host.last_random };
	mapper_init(&mapper, settings(config));
	mapper.now = 1000000;
	mapper.has_outcomes = true;
	mapper_tick(&mapper);
}

void pass(int64_t ms)
{
	int64_t end = mapper.now + ms, next;

	while ((next = mapper_tick(&mapper)) <= end)
		mapper.now = next;
	mapper.now = end;
}

void deliver(const char *from, const char *to, struct datagram datagram)
{
	struct path path = { endpoint_with_port(at(to), MAPPER_PORT), at(from) };
	uint8_t bytes[DATAGRAM_MAX_SIZE];

	path.remote.port = path.remote.port ?: MAPPER_PORT;
	mapper_handle_datagram(&mapper, path, bytes, datagram_encode(&datagram, bytes));
}

void from_kernel(struct message message)
{
	mapper_handle_message(&mapper, &message);
}
