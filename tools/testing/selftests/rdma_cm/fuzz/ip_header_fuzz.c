// SPDX-License-Identifier: GPL-2.0
/* The addresses in a request's private data: the IP header, and those in SDP's Hello. */
#include <rdma_cm/transport/ip_header.h>
#include <sdp/message.h>

#include "fuzz.h"

struct codec {
	size_t size;
	void (*encode)(const struct rcm_ip_header *header, u8 *bytes);
	enum cm_reason (*decode)(const u8 *bytes, struct rcm_ip_header *header);
};

static const struct codec annex = {
	RCM_IP_HEADER_SIZE, rcm_ip_header_encode, rcm_ip_header_decode,
};

static const struct codec hello = {
	RCM_SDP_HELLO_SIZE, rcm_sdp_hello_encode, rcm_sdp_hello_decode,
};

static const struct rcm_ip_header nothing;

static void expect_round_trip(const struct codec *codec, const u8 *bytes,
			      const struct rcm_ip_header *header)
{
	u8 *encoded = input_exact(bytes, codec->size);
	struct rcm_ip_header again;

	EXPECT(header->ip_version == 4 || header->ip_version == 6);
	if (header->ip_version == 4) {
		EXPECT_MEM(header->source + 4, nothing.source, 12);
		EXPECT_MEM(header->destination + 4, nothing.destination, 12);
	}
	codec->encode(header, encoded);
	for (size_t i = 0; i < codec->size; i++)
		EXPECT_EQ(encoded[i] & ~bytes[i], 0);
	EXPECT_EQ(codec->decode(encoded, &again), CM_REASON_NONE);
	EXPECT_MEM(&again, header, sizeof(again));
	free(encoded);
}

static bool try_codec(const struct codec *codec, const u8 *bytes, size_t len)
{
	struct rcm_ip_header header;
	enum cm_reason reason;
	u8 *exact;

	if (len < codec->size)
		return false;
	exact = input_exact(bytes, codec->size);
	reason = codec->decode(exact, &header);
	free(exact);

	if (reason) {
		expect_reason(reason, reason == CM_REASON_SDP_BAD_VERSION ? "SDP_" : "IP_HEADER_");
		EXPECT_MEM(&header, &nothing, sizeof(header));
	} else if (header.ip_version) {
		expect_round_trip(codec, bytes, &header);
	} else {
		/* An AF_IB request has no header, but every Hello has addresses. */
		EXPECT(codec == &annex);
		EXPECT_MEM(&header, &nothing, sizeof(header));
	}
	return header.ip_version;
}

bool fuzz_one(const u8 *bytes, size_t len)
{
	return try_codec(&annex, bytes, len) + try_codec(&hello, bytes, len);
}

void fuzz_seeds(void)
{
	u8 bytes[SDP_LONGEST_HELLO];
	u64 random = 1;

	for (int version = 4; version <= 6; version += 2) {
		struct rcm_ip_header header;

		input_fill(&random, &header, sizeof(header));
		header.ip_version = version;
		rcm_ip_header_encode(&header, bytes);
		add_seed(bytes, RCM_IP_HEADER_SIZE);
		sdp_hello_encode(&(struct sdp_hello) {}, SDP_HELLO, false, bytes);
		rcm_sdp_hello_encode(&header, bytes);
		add_seed(bytes, RCM_SDP_HELLO_SIZE);
	}
}
