// SPDX-License-Identifier: GPL-2.0
/* The addresses in a request's private data: the IP header, and those in SDP's Hello. */
#include <rdma/rdma_cm_sdp.h>
#include <rdma_cm/port_space.h>
#include <sdp/message.h>

#include "fuzz.h"

static const struct rcm_ip_header nothing;

static void expect_round_trip(const struct rcm_ip_header_format *format, const u8 *bytes,
			      const struct rcm_ip_header *header)
{
	u8 *encoded = input_exact(bytes, format->size);
	struct rcm_ip_header again;

	EXPECT(header->ip_version == 4 || header->ip_version == 6);
	if (header->ip_version == 4) {
		EXPECT_MEM(header->source + 4, nothing.source, 12);
		EXPECT_MEM(header->destination + 4, nothing.destination, 12);
	}
	rcm_ip_header_encode(format, header, encoded);
	for (size_t i = 0; i < format->size; i++)
		EXPECT_EQ(encoded[i] & ~bytes[i], 0);
	EXPECT_EQ(rcm_ip_header_decode(format, encoded, &again), CM_REASON_NONE);
	EXPECT_MEM(&again, header, sizeof(again));
	free(encoded);
}

static bool try_format(const struct rcm_ip_header_format *format, const u8 *bytes, size_t len)
{
	struct rcm_ip_header header;
	enum cm_reason reason;
	u8 *exact;

	if (len < format->size)
		return false;
	exact = input_exact(bytes, format->size);
	reason = rcm_ip_header_decode(format, exact, &header);
	free(exact);

	if (reason) {
		expect_reason(reason, reason == CM_REASON_SDP_BAD_VERSION ? "SDP_" : "IP_HEADER_");
		EXPECT_MEM(&header, &nothing, sizeof(header));
	} else if (header.ip_version) {
		expect_round_trip(format, bytes, &header);
	} else {
		/* An AF_IB request has no header, but every Hello has addresses. */
		EXPECT(format == &rcm_standard_ip_header);
		EXPECT_MEM(&header, &nothing, sizeof(header));
	}
	return header.ip_version;
}

bool fuzz_one(const u8 *bytes, size_t len)
{
	return try_format(&rcm_standard_ip_header, bytes, len) +
	       try_format(rcm_port_space(RDMA_PS_SDP)->ip_header, bytes, len);
}

void fuzz_seeds(void)
{
	const struct rcm_ip_header_format *hello = rcm_port_space(RDMA_PS_SDP)->ip_header;
	u8 bytes[SDP_MAX_HELLO_SIZE];
	u64 random = 1;

	for (int version = 4; version <= 6; version += 2) {
		struct rcm_ip_header header;

		input_fill(&random, &header, sizeof(header));
		header.ip_version = version;
		rcm_ip_header_encode(&rcm_standard_ip_header, &header, bytes);
		add_seed(bytes, RCM_IP_HEADER_SIZE);
		sdp_hello_encode(&(struct sdp_hello) {}, SDP_HELLO, false, bytes);
		rcm_ip_header_encode(hello, &header, bytes);
		add_seed(bytes, hello->size);
	}
}
