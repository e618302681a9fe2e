// SPDX-License-Identifier: GPL-2.0
/* Checks SDP's codec against bytes that are written out from the protocol's tables. */
#include <stdlib.h>
#include <string.h>
#include <rdma/rdma_cm_sdp.h>
#include <rdma_cm/port_space.h>
#include <sdp/message.h>

#include "input.h"
#include "expect.h"

#define ROUNDS	200000
#define BASE	.bufs = 0x0102, .seq = 0x03040506, .ack = 0x0708090a
#define BYTES(mid, flags, len, ...) \
	{ mid, flags, 1, 2, 0, 0, 0, len, 3, 4, 5, 6, 7, 8, 9, 10, __VA_ARGS__ }
#define ADVERT	.size = 0x11121314, .key = 0x21222324, .address = 0x3132333435363738
#define ADVERT_BYTES(mid, flags, len)						\
	BYTES(mid, flags, len, 0x11, 0x12, 0x13, 0x14, 0x21, 0x22, 0x23, 0x24,	\
	      0x31, 0x32, 0x33, 0x34, 0x35, 0x36, 0x37, 0x38)

static const struct example {
	struct sdp_message message;
	u8 bytes[48];
	bool solicited;
	bool iwarp;
} examples[] = {
	{ { SDP_DISCONN, BASE }, BYTES(2, 0, 16) },
	{ { SDP_ABORT_CONN, BASE }, BYTES(3, 0, 16), true },
	{ { SDP_SEND_SM, BASE }, BYTES(4, 0, 16), true },
	{ { SDP_RDMA_WR_COMPL, BASE, .size = 258 }, BYTES(5, 0, 20, 0, 0, 1, 2), true },
	{ { SDP_RDMA_RD_COMPL, BASE, .size = 258 }, BYTES(6, 0, 20, 0, 0, 1, 2), true },
	{ { SDP_MODE_CHANGE, BASE, .mode = SDP_PIPELINED }, BYTES(7, 0, 20, 0x20) },
	{ { SDP_MODE_CHANGE, BASE, .mode = 1, .of_receiver = true }, BYTES(7, 0, 20, 0x90) },
	{ { SDP_SRC_AVAIL_CANCEL, BASE }, BYTES(8, 0, 16), true },
	{ { SDP_SINK_AVAIL_CANCEL, BASE }, BYTES(9, 0, 16), true },
	{ { SDP_SINK_CANCEL_ACK, BASE }, BYTES(10, 0, 16), true },
	{ { SDP_CH_RCV_BUF, BASE, .size = 37 }, BYTES(11, 0, 20, 0, 0, 0, 37) },
	{ { SDP_CH_RCV_BUF_ACK, BASE, .size = 65536 }, BYTES(12, 0, 20, 0, 1, 0, 0) },
	{ { SDP_SUSP_COMM, BASE, .port = 258 }, BYTES(13, 0, 24, [20] = 0, 1, 1, 2), true },
	{ { SDP_SUSP_COMM, BASE, .port = 258 }, BYTES(13, 0, 24, [20] = 1, 2, 0, 1), true, true },
	{ { SDP_SUSP_COMM_ACK, BASE }, BYTES(14, 0, 16), true },
	{ { SDP_SINK_AVAIL, BASE, ADVERT }, ADVERT_BYTES(0xfd, 0, 36) },
	{ { SDP_SRC_AVAIL, BASE, ADVERT, .payload = 1 }, ADVERT_BYTES(0xfe, 0, 33) },
	{ { SDP_DATA, BASE }, BYTES(0xff, 0, 16) },
	{ { SDP_DATA, SDP_OOB_PENDING, BASE }, BYTES(0xff, 2, 16), true },
	{ { SDP_DATA, SDP_OOB_PRESENT, BASE, .payload = 9 }, BYTES(0xff, 1, 25), true },
};

static enum cm_reason decode(const u8 *bytes, u32 len, bool iwarp, struct sdp_message *message)
{
	u8 *exact = input_exact(bytes, len);
	enum cm_reason reason = sdp_message_decode(exact, len, iwarp, message);

	free(exact);
	return reason;
}

static void test_example(const struct example *example)
{
	u32 len = example->bytes[7], header = len - example->message.payload;
	u8 bytes[sizeof(example->bytes)];
	struct sdp_message got;

	tap_case("%s of %u bytes, and at every wrong length", sdp_message_name(example->bytes[0]),
		 len);
	memset(bytes, 0xa5, sizeof(bytes));
	EXPECT_EQ(sdp_message_encode(&example->message, example->iwarp, bytes), header);
	EXPECT_MEM(bytes, example->bytes, header);
	EXPECT_EQ(bytes[header], 0xa5);
	EXPECT_EQ(decode(bytes, len, example->iwarp, &got), CM_REASON_NONE);
	EXPECT_MEM(&got, &example->message, sizeof(got));
	EXPECT_EQ(sdp_message_is_solicited(&got), example->solicited);

	for (u32 other = 0; other < sizeof(bytes); other++) {
		tap_at("%u bytes", other);
		bytes[7] = len;
		if (other != len)
			EXPECT_EQ(decode(bytes, other, false, &got), CM_REASON_SDP_BAD_LENGTH);
		bytes[7] = other;
		if (other < header || (other > header && bytes[0] < SDP_SINK_AVAIL))
			EXPECT_EQ(decode(bytes, other, false, &got), CM_REASON_SDP_BAD_LENGTH);
	}
}

static void test_refusals(void)
{
	static const struct {
		u8 bytes[40];
		enum cm_reason reason;
	} rows[] = {
		{ BYTES(0, 0, 32), CM_REASON_SDP_UNEXPECTED },
		{ BYTES(1, 0, 28), CM_REASON_SDP_UNEXPECTED },
		{ BYTES(0xff, 1, 16), CM_REASON_SDP_UNEXPECTED },
		{ ADVERT_BYTES(0xfe, 1, 33), CM_REASON_SDP_UNEXPECTED },
		{ BYTES(0xfe, 0, 32), CM_REASON_SDP_BAD_SIZE },
		{ BYTES(0xfe, 0, 33, 0x80, 0, 0, 0), CM_REASON_NONE },
		{ BYTES(0xfe, 0, 33, 0x80, 0, 0, 1), CM_REASON_SDP_BAD_SIZE },
		{ BYTES(0xfe, 0, 34, 0, 0, 0, 1), CM_REASON_SDP_BAD_SIZE },
		{ BYTES(11, 0, 20, 0, 0, 0, 36), CM_REASON_SDP_BAD_SIZE },
		{ BYTES(12, 0, 20, 0, 0, 0, 36), CM_REASON_SDP_BAD_SIZE },
		{ BYTES(13, 0, 24, [20] = 0, 1, 0, 0), CM_REASON_SDP_UNEXPECTED },
		{ BYTES(13, 0, 24, [20] = 1, 6, 0, 9), CM_REASON_SDP_UNEXPECTED },
		{ BYTES(6, 4, 20), CM_REASON_NONE },		/* REQ_PIPE is only a hint */
	};
	struct sdp_message got;

	tap_case("values that mean nothing are named");
	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		tap_at("row %d", i);
		EXPECT_EQ(decode(rows[i].bytes, rows[i].bytes[7], false, &got), rows[i].reason);
	}
	for (int mid = 0x0f; mid < 0xfd; mid++) {
		const u8 bytes[] = BYTES(mid, 0, 16);

		tap_at("id %#x", mid);
		EXPECT_EQ(decode(bytes, 16, false, &got), CM_REASON_SDP_UNKNOWN_MESSAGE);
	}
}

static void test_random(void)
{
	u64 random = 1;

	tap_case("random bytes are refused, or survive a round trip");
	for (int round = 0; round < ROUNDS; round++) {
		u32 len = 16 + input_random(&random) % 24;
		struct sdp_message first, second;
		u8 bytes[40];

		tap_at("round %d", round);
		input_fill(&random, bytes, sizeof(bytes));
		bytes[0] = bytes[0] % 20 - 4;
		memcpy(bytes + 4, (u8[]) { 0, 0, 0, len }, 4);
		if (decode(bytes, len, round % 2, &first))
			continue;
		EXPECT_EQ(sdp_message_encode(&first, round % 2, bytes) + first.payload, len);
		EXPECT_EQ(decode(bytes, len, round % 2, &second), CM_REASON_NONE);
		EXPECT_MEM(&second, &first, sizeof(first));
	}
}

#define HELLO_FIELDS	.bufs = 0x0102, .size = 0x11120000, .max_adverts = 5, .invalidate = true
#define HELLO_BYTES(mid, len, version, capabilities, ...) \
	{ mid, 0, 1, 2, 0, 0, 0, len, [16] = version, capabilities, 0, 5, __VA_ARGS__ }

static const struct hello_sample {
	bool iwarp;
	struct sdp_hello hello;
	u8 bytes[SDP_MAX_HELLO_SIZE];
} hello_samples[] = {
	{ false,
	  { HELLO_FIELDS, .wanted_size = 9 },
	  HELLO_BYTES(0, 92, 0x22, 1, 0, 0, 0, 9, 0x11, 0x12) },
	{ false, { HELLO_FIELDS }, HELLO_BYTES(1, 196, 0x22, 1, 0x11, 0x12) },
	{ true,
	  { HELLO_FIELDS, .wanted_size = 9, .ird = 6, .ord = 7 },
	  HELLO_BYTES(0, 32, 0x11, 0, 0, 0, 0, 9, 0x11, 0x12, 0, 0, 0, 6, 0, 7) },
	{ true,
	  { HELLO_FIELDS, .ird = 6, .ord = 7 },
	  HELLO_BYTES(1, 28, 0x11, 0, 0x11, 0x12, 0, 0, 0, 6, 0, 7) },
};

/* Decode the sample with the two bytes at offset @at changed to @value. */
static enum cm_reason decode_changed(const struct hello_sample *sample, int at, u16 value)
{
	u32 len = sample->bytes[7];
	u8 *bytes = input_exact(sample->bytes, len);
	enum cm_reason reason;
	struct sdp_hello got;

	bytes[at] = value >> 8;
	bytes[at + 1] = value;
	reason = sdp_hello_decode(bytes, len, sample->bytes[0], sample->iwarp, &got);
	free(bytes);
	return reason;
}

static void test_hello(const struct hello_sample *sample)
{
	u8 mid = sample->bytes[0], len = sample->bytes[7], version = sample->bytes[16];
	enum cm_reason only_iwarp = sample->iwarp ? CM_REASON_SDP_BAD_HELLO : CM_REASON_NONE;
	u8 bytes[SDP_MAX_HELLO_SIZE];
	struct sdp_hello got;

	tap_case("%s on %s", sdp_message_name(mid), sample->iwarp ? "iWARP" : "InfiniBand");
	memset(bytes, 0xa5, sizeof(bytes));
	EXPECT_EQ(sdp_hello_encode(&sample->hello, mid, sample->iwarp, bytes), len);
	EXPECT_MEM(bytes, sample->bytes, len);
	EXPECT_EQ(sdp_hello_decode(bytes, len, mid, sample->iwarp, &got), CM_REASON_NONE);
	EXPECT_MEM(&got, &sample->hello, sizeof(got));
	EXPECT_EQ(sdp_hello_decode(bytes, len - 1, mid, sample->iwarp, &got),
		  CM_REASON_SDP_BAD_LENGTH);

	EXPECT_EQ(decode_changed(sample, 0, !mid << 8), CM_REASON_SDP_BAD_HELLO);
	EXPECT_EQ(decode_changed(sample, 2, 2), CM_REASON_SDP_BAD_HELLO);
	EXPECT_EQ(decode_changed(sample, 2, 3), CM_REASON_NONE);
	EXPECT_EQ(decode_changed(sample, 6, 64), only_iwarp);
	EXPECT_EQ(decode_changed(sample, 16, (version + 1) << 8), CM_REASON_NONE);
	EXPECT_EQ(decode_changed(sample, 16, (version + 16) << 8), CM_REASON_SDP_BAD_VERSION);
	EXPECT_EQ(decode_changed(sample, 18, 0), only_iwarp);
	EXPECT_EQ(decode_changed(sample, mid ? 20 : 24, 0), CM_REASON_SDP_BAD_HELLO);
	EXPECT_EQ(decode_changed(sample, len - 4, 0), only_iwarp);
	EXPECT_EQ(decode_changed(sample, len - 2, 0), only_iwarp);
}

static void test_random_hellos(void)
{
	tap_case("a random Hello or HelloAck survives a round trip");
	for (int seed = 0; seed < 5000; seed++) {
		enum sdp_mid mid = seed & 1 ? SDP_HELLO_ACK : SDP_HELLO;
		u8 bytes[SDP_MAX_HELLO_SIZE];
		struct sdp_hello hello, got;
		bool iwarp = seed & 2;
		u64 random = seed;
		u32 len;

		tap_at("seed %d", seed);
		memset(&hello, 0, sizeof(hello));
		hello.bufs = input_between(&random, 3, 0xffff);
		hello.size = input_between(&random, SDP_MIN_BUFFER_SIZE, U32_MAX);
		hello.wanted_size = mid == SDP_HELLO ? input_random(&random) : 0;
		hello.max_adverts = input_between(&random, iwarp, 0xffff);
		hello.ird = iwarp ? input_between(&random, 1, 0xffff) : 0;
		hello.ord = iwarp ? input_between(&random, 1, 0xffff) : 0;
		hello.invalidate = iwarp || (seed & 4);
		len = sdp_hello_encode(&hello, mid, iwarp, bytes);
		EXPECT_EQ(sdp_hello_decode(bytes, len, mid, iwarp, &got), CM_REASON_NONE);
		EXPECT_MEM(&got, &hello, sizeof(got));
	}
}

static void test_addresses(void)
{
	static const struct rcm_ip_header v4 = { 4, 0x1234, { 192, 0, 2, 1 }, { 192, 0, 2, 2 } };
	const struct rcm_ip_header_format *format = rcm_port_space(RDMA_PS_SDP)->ip_header;
	u8 bytes[64], want[64];
	struct rcm_ip_header got;

	tap_case("rdma_cm writes the addresses into a Hello, and leaves the rest");
	memset(bytes, 0x2f, sizeof(bytes));
	memcpy(want, bytes, sizeof(want));
	want[17] = 0x4f;
	memcpy(want + 28, "\x12\x34", 2);
	memcpy(want + 32, (u8[32]) { [12] = 192, 0, 2, 1, [28] = 192, 0, 2, 2 }, 32);
	rcm_ip_header_encode(format, &v4, bytes);
	EXPECT_MEM(bytes, want, sizeof(want));
	EXPECT_EQ(rcm_ip_header_decode(format, bytes, &got), CM_REASON_NONE);
	EXPECT_MEM(&got, &v4, sizeof(got));
	bytes[17] = 0;
	EXPECT_EQ(rcm_ip_header_decode(format, bytes, &got), CM_REASON_IP_HEADER_VERSION);
	bytes[16] = 0x11;
	EXPECT_EQ(rcm_ip_header_decode(format, bytes, &got), CM_REASON_SDP_BAD_VERSION);
}

int main(void)
{
	for (int i = 0; i < ARRAY_SIZE(examples); i++)
		test_example(&examples[i]);
	test_refusals();
	test_random();
	for (int i = 0; i < ARRAY_SIZE(hello_samples); i++)
		test_hello(&hello_samples[i]);
	test_random_hellos();
	test_addresses();
	return tap_done();
}
