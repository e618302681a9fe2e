// SPDX-License-Identifier: GPL-2.0
/* rdma_cm's codec for the IP addressing header of IBTA volume 1, annex A11. */
#include <string.h>
#include <rdma_cm/transport/ip_header.h>

#include "input.h"
#include "expect.h"

#define SIZE	36
#define ROUNDS	10000

/* Whatever the codec leaves unwritten keeps this value. */
#define DIRT	0xa5

static const struct family {
	u8 version;
	int address_size;
	int source_at;
	int destination_at;
} families[] = {
	{ 4, 4, 16, 32 },
	{ 6, 16, 4, 20 },
};

static void expect_encodes(const struct rcm_ip_header *header, const u8 *want)
{
	u8 got[SIZE];

	memset(got, DIRT, sizeof(got));
	rcm_ip_header_encode(&rcm_standard_ip_header, header, got);
	EXPECT_MEM(got, want, SIZE);
}

static void expect_decodes(const u8 *bytes, const struct rcm_ip_header *want)
{
	struct rcm_ip_header got;

	memset(&got, DIRT, sizeof(got));
	EXPECT_EQ(rcm_ip_header_decode(&rcm_standard_ip_header, bytes, &got), CM_REASON_NONE);
	EXPECT_EQ(got.ip_version, want->ip_version);
	EXPECT_EQ(got.source_port, want->source_port);
	EXPECT_MEM(got.source, want->source, sizeof(got.source));
	EXPECT_MEM(got.destination, want->destination, sizeof(got.destination));
}

/* @bytes may have reserved bits set: they are ignored, and sent as zero. */
static void expect_codes(const struct family *family, const u8 *bytes)
{
	struct rcm_ip_header header = { family->version, bytes[2] * 256 + bytes[3] };
	u8 clean[SIZE] = { 0, family->version * 16, bytes[2], bytes[3] };

	for (int i = 0; i < family->address_size; i++) {
		header.source[i] = bytes[family->source_at + i];
		header.destination[i] = bytes[family->destination_at + i];
		clean[family->source_at + i] = header.source[i];
		clean[family->destination_at + i] = header.destination[i];
	}
	expect_decodes(bytes, &header);
	expect_encodes(&header, clean);

	/* Nothing leaks from behind a short address. */
	for (int i = family->address_size; i < sizeof(header.source); i++) {
		header.source[i] = DIRT;
		header.destination[i] = DIRT;
	}
	expect_encodes(&header, clean);
}

static void test_examples(void)
{
	static const struct rcm_ip_header v4 = {
		4, 50000, { 192, 0, 2, 1 }, { 198, 51, 100, 2 },
	};
	static const u8 v4_bytes[SIZE] = {
		0x00, 0x40, 0xc3, 0x50,
		0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 192, 0, 2, 1,
		0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 198, 51, 100, 2,
	};
	static const struct rcm_ip_header v6 = {
		6, 1023, { 0x20, 0x01, 0x0d, 0xb8, [15] = 1 }, { 0xfe, 0x80, [14] = 3, 2 },
	};
	static const u8 v6_bytes[SIZE] = {
		0x00, 0x60, 0x03, 0xff,
		0x20, 0x01, 0x0d, 0xb8, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1,
		0xfe, 0x80, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 3, 2,
	};

	tap_case("the header has 36 bytes");
	EXPECT_EQ(RCM_IP_HEADER_SIZE, SIZE);

	tap_case("IPv4, byte for byte: twelve zeros and no ffff before an address");
	expect_encodes(&v4, v4_bytes);
	expect_decodes(v4_bytes, &v4);

	tap_case("IPv6, byte for byte");
	expect_encodes(&v6, v6_bytes);
	expect_decodes(v6_bytes, &v6);
}

static void expect_all_ones(const struct family *family, int at, int size)
{
	u8 bytes[SIZE] = { 0, family->version * 16 };

	tap_at("%d bytes at %d", size, at);
	memset(bytes + at, 0xff, size);
	expect_codes(family, bytes);
}

static void test_fields(const struct family *family)
{
	tap_case("IPv%d: each field alone at all ones", family->version);
	expect_all_ones(family, 2, 2);
	expect_all_ones(family, 4, 16);
	expect_all_ones(family, 20, 16);

	tap_case("IPv%d: each bit after the versions reaches its member, or none if reserved",
		 family->version);
	for (int bit = 12; bit < SIZE * 8; bit++) {
		u8 bytes[SIZE] = { 0, family->version * 16 };

		tap_at("byte %d, bit %d", bit / 8, bit % 8);
		bytes[bit / 8] |= 0x80 >> bit % 8;
		expect_codes(family, bytes);
	}
}

static void test_round_trips(const struct family *family)
{
	tap_case("IPv%d: random headers survive a round trip", family->version);
	for (int seed = 0; seed < ROUNDS; seed++) {
		u64 random = seed;
		u8 bytes[SIZE];

		tap_at("seed %d", seed);
		input_fill(&random, bytes, SIZE);
		bytes[0] = 0;
		bytes[1] = family->version * 16 + bytes[1] % 16;
		expect_codes(family, bytes);
	}
}

static void test_versions(void)
{
	static const struct rcm_ip_header none;
	struct rcm_ip_header got;
	u8 bytes[SIZE];

	memset(bytes, 0xff, SIZE);
	tap_case("any header version but 0.0 is refused, whatever the IP version");
	for (int versions = 0x100; versions <= U16_MAX; versions++) {
		tap_at("versions %#06x", versions);
		bytes[0] = versions >> 8;
		bytes[1] = versions;
		EXPECT_EQ(rcm_ip_header_decode(&rcm_standard_ip_header, bytes, &got),
			  CM_REASON_IP_HEADER_VERSION);
	}

	tap_case("any IP version but 4 and 6 means AF_IB, and yields no address");
	bytes[0] = 0;
	for (int byte = 0; byte <= U8_MAX; byte++) {
		if (byte / 16 == 4 || byte / 16 == 6)
			continue;
		tap_at("byte 1 is %#x", byte);
		bytes[1] = byte;
		expect_decodes(bytes, &none);
	}
}

int main(void)
{
	test_examples();
	for (int i = 0; i < ARRAY_SIZE(families); i++) {
		test_fields(&families[i]);
		test_round_trips(&families[i]);
	}
	test_versions();
	return tap_done();
}
