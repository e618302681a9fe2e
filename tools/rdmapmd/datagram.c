// SPDX-License-Identifier: GPL-2.0
/* Parse and encode the UDP datagrams between port mappers. All numbers are big-endian. */
#include <string.h>

#include "datagram.h"

#define PLAIN_SIZE		48
#define LONG_REQUEST_SIZE	64

/* iwpmd ignores the version field, so a registration also has a length that iwpmd rejects. */
#define VERSION_PLAIN		0
#define VERSION_REGISTRATION	1
#define REGISTRATION_MAGIC	0x504d5247	/* "PMRG" */

/* These go in the reserved field of a 48-byte request, and give the kind of service. */
#define MARK_STREAM		0x5301
#define MARK_VERIFY		0x5302

enum field_offset {
	AT_PM_TIME = 1,
	AT_REFUSAL = 1,
	AT_MARK = 2,
	AT_MAPPED_CLIENT_PORT = 2,
	AT_SERVICE_PORT = 4,
	AT_CLIENT_PORT = 6,
	AT_HANDLE = 8,
	AT_LEASE = 8,
	AT_CLIENT_IP = 16,
	AT_SERVICE_IP = 32,
	AT_MAPPED_CLIENT_IP = 48,
	AT_MAGIC = 48,
};

static uint64_t get_be(const uint8_t *bytes, int size)
{
	uint64_t value = 0;

	while (size--)
		value = value << 8 | *bytes++;
	return value;
}

static void put_be(uint8_t *bytes, int size, uint64_t value)
{
	for (; size--; value >>= 8)
		bytes[size] = value;
}

/* Other mappers do not always zero the 12 bytes after an IPv4 address, so ignore those. */
static struct endpoint get_endpoint(const uint8_t *bytes, int ip_at, int port_at, uint32_t scope)
{
	int family = (bytes[0] & 0xf) == 4 ? AF_INET : AF_INET6;

	return endpoint_with_scope(endpoint_make(family, bytes + ip_at, get_be(bytes + port_at, 2)),
				   scope);
}

static void put_endpoint(uint8_t *bytes, int ip_at, int port_at, struct endpoint endpoint)
{
	memcpy(bytes + ip_at, endpoint.ip, sizeof(endpoint.ip));
	put_be(bytes + port_at, 2, endpoint.port);
}

static enum service_kind get_service_kind(const uint8_t *bytes)
{
	uint16_t mark = get_be(bytes + AT_MARK, 2);

	if (mark == MARK_STREAM)
		return SERVICE_STREAM;
	return mark == MARK_VERIFY ? SERVICE_VERIFY : SERVICE_ANY;
}

static const char *parse_plain(const uint8_t *bytes, size_t len, uint32_t scope,
			       struct datagram *out)
{
	if (len != PLAIN_SIZE && len != LONG_REQUEST_SIZE)
		return "wrong length";
	out->type = bytes[0] >> 4 & 3;
	out->handle = get_be(bytes + AT_HANDLE, 8);
	out->client = get_endpoint(bytes, AT_CLIENT_IP, AT_CLIENT_PORT, scope);
	if (out->type == PM_ACCEPT || out->type == PM_ACK)
		out->pm_time = bytes[AT_PM_TIME];
	else if (out->type == PM_REQUEST && len == PLAIN_SIZE)
		out->kind = get_service_kind(bytes);
	else if (out->type == PM_REQUEST)
		out->mapped = get_endpoint(bytes, AT_MAPPED_CLIENT_IP, AT_MAPPED_CLIENT_PORT,
					   scope);
	return NULL;
}

static const char *parse_registration(const uint8_t *bytes, size_t len, uint32_t scope,
				      struct datagram *out)
{
	int type = bytes[0] >> 4 & 3;

	if (len != REGISTRATION_SIZE)
		return "wrong length";
	if (get_be(bytes + AT_MAGIC, 4) != REGISTRATION_MAGIC)
		return "wrong magic number";
	if (type > PM_REFUSE - PM_REGISTER)
		return "unknown type";
	out->type = PM_REGISTER + type;
	out->kind = get_service_kind(bytes);
	out->mapped = get_endpoint(bytes, AT_CLIENT_IP, AT_CLIENT_PORT, scope);
	out->lease_ms = get_be(bytes + AT_LEASE, 4);
	if (out->type == PM_REFUSE)
		out->refusal = bytes[AT_REFUSAL];
	if (get_be(bytes + AT_MARK, 2) && out->kind != SERVICE_STREAM)
		return "unknown kind of service";
	if (out->lease_ms > MAX_LEASE_MS)
		return "lease too long";
	if (!out->service.port || !endpoint_is_remote_unicast(out->service) ||
	    !out->mapped.port || !endpoint_is_remote_unicast(out->mapped))
		return "unusable address";
	return NULL;
}

const char *datagram_parse(const uint8_t *bytes, size_t len, uint32_t scope, struct datagram *out)
{
	*out = (struct datagram) {};
	if (len < PLAIN_SIZE)
		return "wrong length";
	if ((bytes[0] & 0xf) != 4 && (bytes[0] & 0xf) != 6)
		return "unknown IP version";
	out->service = get_endpoint(bytes, AT_SERVICE_IP, AT_SERVICE_PORT, scope);
	if (bytes[0] >> 6 == VERSION_PLAIN)
		return parse_plain(bytes, len, scope, out);
	if (bytes[0] >> 6 == VERSION_REGISTRATION)
		return parse_registration(bytes, len, scope, out);
	return "unknown version";
}

size_t datagram_encode(const struct datagram *datagram, uint8_t bytes[DATAGRAM_MAX_SIZE])
{
	static const uint16_t marks[] = {
		[SERVICE_STREAM] = MARK_STREAM, [SERVICE_VERIFY] = MARK_VERIFY
	};

	memset(bytes, 0, DATAGRAM_MAX_SIZE);
	bytes[0] = datagram->service.family == AF_INET ? 4 : 6;
	put_be(bytes + AT_MARK, 2, marks[datagram->kind]);
	put_endpoint(bytes, AT_SERVICE_IP, AT_SERVICE_PORT, datagram->service);

	if (datagram->type >= PM_REGISTER) {
		bytes[0] |= VERSION_REGISTRATION << 6 | (datagram->type - PM_REGISTER) << 4;
		bytes[AT_REFUSAL] = datagram->refusal;
		put_be(bytes + AT_LEASE, 4, datagram->lease_ms);
		put_endpoint(bytes, AT_CLIENT_IP, AT_CLIENT_PORT, datagram->mapped);
		put_be(bytes + AT_MAGIC, 4, REGISTRATION_MAGIC);
		return REGISTRATION_SIZE;
	}
	bytes[0] |= datagram->type << 4;
	bytes[AT_PM_TIME] = datagram->pm_time;
	put_be(bytes + AT_HANDLE, 8, datagram->handle);
	put_endpoint(bytes, AT_CLIENT_IP, AT_CLIENT_PORT, datagram->client);
	if (!datagram->mapped.family)
		return PLAIN_SIZE;
	put_endpoint(bytes, AT_MAPPED_CLIENT_IP, AT_MAPPED_CLIENT_PORT, datagram->mapped);
	return LONG_REQUEST_SIZE;
}

int64_t pm_time_to_ms(uint8_t pm_time)
{
	if (pm_time == PM_TIME_FOREVER)
		return NEVER;
	return pm_time * (pm_time < 128 ? 250 : 1000);
}
