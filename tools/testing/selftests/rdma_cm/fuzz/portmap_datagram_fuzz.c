// SPDX-License-Identifier: GPL-2.0
/* Fuzz the parser and the encoder of rdmapmd's datagrams. */
#include "fake_host.h"
#include "fuzz.h"

#define SCOPE 7

static void expect_tidy(struct endpoint endpoint, int family)
{
	struct endpoint tidy = endpoint_make(family, endpoint.ip, endpoint.port);

	/* Unused bytes must be zero, because tables compare endpoints with memcmp(). */
	EXPECT(endpoint_equal(endpoint, endpoint_with_scope(tidy, SCOPE)));
}

static void expect_sound(const struct datagram *datagram)
{
	int family = datagram->service.family;

	EXPECT(family == AF_INET || family == AF_INET6);
	EXPECT_IN(datagram->type, PM_REQUEST, PM_REFUSE);
	expect_tidy(datagram->service, family);
	if (datagram->mapped.family)
		expect_tidy(datagram->mapped, family);
	if (datagram->type < PM_REGISTER) {
		expect_tidy(datagram->client, family);
		return;
	}
	EXPECT(datagram->kind != SERVICE_VERIFY && datagram->lease_ms <= MAX_LEASE_MS);
	EXPECT(datagram->service.port && endpoint_is_remote_unicast(datagram->service));
	EXPECT(datagram->mapped.port && endpoint_is_remote_unicast(datagram->mapped));
}

bool fuzz_one(const u8 *bytes, size_t len)
{
	struct datagram datagram, again;
	const char *wrong = datagram_parse(bytes, len, SCOPE, &datagram);
	u8 encoded[DATAGRAM_MAX_SIZE];
	size_t encoded_len;

	if (wrong) {
		EXPECT(*wrong);
		return false;
	}
	expect_sound(&datagram);
	encoded_len = datagram_encode(&datagram, encoded);
	if (!EXPECT(encoded_len <= len))
		return true;
	for (size_t i = 0; i < encoded_len; i++)
		EXPECT_EQ(encoded[i] & ~bytes[i], 0);
	EXPECT(!datagram_parse(encoded, encoded_len, SCOPE, &again));
	EXPECT_MEM(&again, &datagram, sizeof(again));
	return true;
}

static void add_each_type(const char *service, const char *other)
{
	struct datagram datagram = { .service = at(service), .client = at(other), .handle = 1 };
	u8 bytes[DATAGRAM_MAX_SIZE];

	for (datagram.type = PM_REQUEST; datagram.type <= PM_DENY; datagram.type++)
		add_seed(bytes, datagram_encode(&datagram, bytes));
	datagram.mapped = at(other);
	datagram.lease_ms = 6000;
	for (datagram.type = PM_REGISTER; datagram.type <= PM_REFUSE; datagram.type++)
		add_seed(bytes, datagram_encode(&datagram, bytes));
	datagram.type = PM_REQUEST;
	add_seed(bytes, datagram_encode(&datagram, bytes));
}

void fuzz_seeds(void)
{
	add_each_type("192.0.2.1:80", "192.0.2.2:999");
	add_each_type("[2001:db8::1]:80", "[fe80::2]:999");
}
