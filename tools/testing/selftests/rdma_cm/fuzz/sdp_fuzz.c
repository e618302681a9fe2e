// SPDX-License-Identifier: GPL-2.0
/*
 * Fuzzes SDP's codec. Each input is tried as a message, a Hello and a HelloAck, on both transports.
 */
#include <sdp/message.h>

#include "fuzz.h"

static void expect_sound(const struct sdp_message *message, u32 len)
{
	EXPECT(strcmp(sdp_message_name(message->mid), "unknown"));
	EXPECT_IN(len - message->payload, SDP_HEADER_SIZE, SDP_MAX_HEADER_SIZE);
	EXPECT(!message->payload || message->mid >= SDP_SINK_AVAIL);
	EXPECT(!message->flags || sdp_message_is_solicited(message));
	if (message->flags & SDP_OOB_PRESENT)
		EXPECT(message->mid == SDP_DATA && message->payload);
	if (message->mid == SDP_SRC_AVAIL || message->mid == SDP_SINK_AVAIL)
		EXPECT_IN(message->size, 1, 1LL << 31);
	if (message->mid == SDP_SRC_AVAIL)
		EXPECT(message->payload <= message->size);
	if (message->mid == SDP_CH_RCV_BUF || message->mid == SDP_CH_RCV_BUF_ACK)
		EXPECT(message->size >= SDP_MIN_BUFFER_SIZE);
}

static bool try_message(const u8 *bytes, u32 len, bool iwarp)
{
	struct sdp_message message, again;
	enum cm_reason reason = sdp_message_decode(bytes, len, iwarp, &message);
	u8 *encoded;

	if (reason) {
		expect_reason(reason, "SDP_");
		return false;
	}
	expect_sound(&message, len);
	encoded = input_exact(bytes, len);
	EXPECT_EQ(sdp_message_encode(&message, iwarp, encoded) + message.payload, len);
	for (u32 i = 0; i < len - message.payload; i++)
		EXPECT_EQ(encoded[i] & ~bytes[i], 0);
	EXPECT_EQ(sdp_message_decode(encoded, len, iwarp, &again), CM_REASON_NONE);
	EXPECT_MEM(&again, &message, sizeof(again));
	free(encoded);
	return true;
}

static bool try_hello(const u8 *bytes, u32 len, enum sdp_mid mid, bool iwarp)
{
	struct sdp_hello hello, again;
	enum cm_reason reason = sdp_hello_decode(bytes, len, mid, iwarp, &hello);
	u8 *encoded;

	if (reason) {
		expect_reason(reason, "SDP_");
		return false;
	}
	EXPECT(hello.bufs >= 3 && hello.size >= SDP_MIN_BUFFER_SIZE);
	EXPECT(!iwarp || (hello.max_adverts && hello.ird && hello.ord));
	encoded = input_exact(bytes, len);
	EXPECT_EQ(sdp_hello_encode(&hello, mid, iwarp, encoded), len);
	EXPECT_EQ(sdp_hello_decode(encoded, len, mid, iwarp, &again), CM_REASON_NONE);
	EXPECT_MEM(&again, &hello, sizeof(again));
	free(encoded);
	return true;
}

bool fuzz_one(const u8 *bytes, size_t len)
{
	bool taken = false;

	for (int iwarp = 0; iwarp <= 1; iwarp++) {
		int meanings = try_message(bytes, len, iwarp) +
			       try_hello(bytes, len, SDP_HELLO, iwarp) +
			       try_hello(bytes, len, SDP_HELLO_ACK, iwarp);

		EXPECT_IN(meanings, 0, 1);
		taken |= meanings;
	}
	return taken;
}

static void add_message(u8 mid, u32 payload, bool iwarp)
{
	struct sdp_message message = {
		.mid = mid, .bufs = 8, .payload = payload, .size = 4096, .port = 80,
	};
	u8 bytes[2 * SDP_MAX_HEADER_SIZE] = {};

	add_seed(bytes, sdp_message_encode(&message, iwarp, bytes) + payload);
}

void fuzz_seeds(void)
{
	struct sdp_hello hello = { .bufs = 8, .size = 4096, .max_adverts = 1, .ird = 1, .ord = 1 };
	u8 bytes[SDP_MAX_HELLO_SIZE];

	for (int mid = SDP_DISCONN; mid <= SDP_SUSP_COMM_ACK; mid++)
		add_message(mid, 0, false);
	add_message(SDP_SUSP_COMM, 0, true);
	for (int mid = SDP_SINK_AVAIL; mid <= SDP_DATA; mid++)
		add_message(mid, 8, false);
	for (int iwarp = 0; iwarp <= 1; iwarp++) {
		add_seed(bytes, sdp_hello_encode(&hello, SDP_HELLO, iwarp, bytes));
		add_seed(bytes, sdp_hello_encode(&hello, SDP_HELLO_ACK, iwarp, bytes));
	}
}
