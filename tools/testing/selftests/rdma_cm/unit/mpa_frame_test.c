// SPDX-License-Identifier: GPL-2.0
/* Checks MPA's codec against frames that are laid out from the RFCs, and checks its negotiation. */
#include <iw_cm/mpa/negotiate.h>
#include <stdlib.h>
#include <string.h>

#include "input.h"
#include "expect.h"

#define REQUEST	"MPA ID Req Frame"
#define REPLY	"MPA ID Rep Frame"
#define ALL_RTR	(IW_MPA_RTR_WRITE | IW_MPA_RTR_READ | IW_MPA_RTR_SEND)

static const struct sample {
	const char *bytes;
	size_t len;
	struct mpa_frame frame;
} samples[] = {
	{ REQUEST "\x00\x01\x00\x00", 20, { .revision = 1 } },
	{ REQUEST "\x80\x01\x00\x02xy", 22, { .revision = 1, .markers = true, .data_len = 2 } },
	{ REPLY "\x40\x02\x00\x00", 20, { .is_reply = true, .revision = 2, .crc = true } },
	{ REPLY "\x20\x01\x00\x00", 20, { .is_reply = true, .revision = 1, .rejected = true } },
	{ REQUEST "\x10\x02\x00\x06\x01\x02\x3f\xffxy", 26,
	  { .revision = 2, .enhanced = true, .ird = 0x102, .ord = 0x3fff, .data_len = 2 } },
	{ REQUEST "\x10\x02\x00\x04\xc0\x00\x00\x00", 24,
	  { .revision = 2, .enhanced = true, .peer_to_peer = true, .rtr = IW_MPA_RTR_SEND } },
	{ REQUEST "\x10\x02\x00\x04\x80\x00\x80\x00", 24,
	  { .revision = 2, .enhanced = true, .peer_to_peer = true, .rtr = IW_MPA_RTR_WRITE } },
	{ REQUEST "\x10\x02\x00\x04\x80\x00\x40\x00", 24,
	  { .revision = 2, .enhanced = true, .peer_to_peer = true, .rtr = IW_MPA_RTR_READ } },
};

static void expect_encoding(const struct mpa_frame *frame, const void *want, size_t len)
{
	u8 bytes[MPA_MAX_FRAME_LEN];

	if (EXPECT_EQ(iwcm_mpa_encode(frame, bytes), len))
		EXPECT_MEM(bytes, want, len);
}

static void test_samples(void)
{
	tap_case("frames are encoded and parsed, and no prefix asks for a byte too many");
	for (size_t i = 0; i < ARRAY_SIZE(samples); i++) {
		const struct sample *sample = &samples[i];
		struct mpa_frame frame = sample->frame;

		tap_at("sample %zu", i);
		frame.data = "xy";
		expect_encoding(&frame, sample->bytes, sample->len);
		for (size_t len = 1, missing; len <= sample->len; len++) {
			u8 *bytes = input_exact(sample->bytes, len);

			frame = (struct mpa_frame) {};
			EXPECT_EQ(iwcm_mpa_parse(bytes, len, sample->frame.is_reply, &frame,
						 &missing),
				  CM_REASON_NONE);
			EXPECT_IN(missing, len < sample->len, sample->len - len);
			if (!missing)
				expect_encoding(&frame, sample->bytes, len);
			free(bytes);
		}
	}
}

static void test_round_trips(void)
{
	tap_case("random frames survive a round trip");
	for (int seed = 0; seed < 5000; seed++) {
		u8 data[MPA_MAX_FRAME_LEN - MPA_HEADER_LEN - 4], bytes[MPA_MAX_FRAME_LEN];
		u64 random = seed;
		u32 bits = input_random(&random);
		struct mpa_frame got, frame = {
			.is_reply = bits & 1,
			.rejected = (bits & 3) == 3,
			.markers = bits & 4,
			.crc = bits & 8,
			.revision = bits & 0x30 ? 2 : 1,
			.enhanced = bits & 0x20,
			.peer_to_peer = (bits & 0x60) == 0x60,
			.data_len = input_random(&random) % (sizeof(data) + 1),
			.data = data,
		};
		size_t len, missing;

		tap_at("seed %d", seed);
		input_fill(&random, data, frame.data_len);
		frame.rtr = frame.peer_to_peer ? input_random(&random) & ALL_RTR : 0;
		frame.ird = frame.enhanced ? input_random(&random) & MPA_ANY_DEPTH : 0;
		frame.ord = frame.enhanced ? input_random(&random) & MPA_ANY_DEPTH : 0;
		len = iwcm_mpa_encode(&frame, bytes);
		if (!EXPECT(!iwcm_mpa_parse(bytes, len, frame.is_reply, &got, &missing) &&
			    !missing))
			continue;
		EXPECT_MEM(&got, &frame, offsetof(struct mpa_frame, data_len));
		if (EXPECT_EQ(got.data_len, frame.data_len))
			EXPECT_MEM(got.data, data, frame.data_len);
	}
}

static struct mpa_frame parsed;

static enum cm_reason parse(const char *bytes, size_t len, bool is_reply)
{
	size_t missing;

	return iwcm_mpa_parse((const u8 *)bytes, len, is_reply, &parsed, &missing);
}

static void test_wrong_frames(void)
{
	tap_case("wrong bytes have their reason as soon as it is certain");
	EXPECT_EQ(parse("G", 1, false), CM_REASON_MPA_PEER_STREAMING);
	EXPECT_EQ(parse("MPA ID Req FramE", 16, false), CM_REASON_MPA_PEER_STREAMING);
	EXPECT_EQ(parse(REQUEST, 15, true), CM_REASON_NONE);
	EXPECT_EQ(parse(REQUEST, 16, true), CM_REASON_MPA_WRONG_ROLE);
	EXPECT_EQ(parse(REPLY, 16, false), CM_REASON_MPA_WRONG_ROLE);
	EXPECT_EQ(parse(REQUEST "\x00\x00\x00\x00", 20, false), CM_REASON_MPA_BAD_REVISION);
	EXPECT_EQ(parse(REQUEST "\x00\x03\x00\x00", 20, false), CM_REASON_MPA_BAD_REVISION);
	EXPECT_EQ(parse(REQUEST "\x00\x01\x02\x00", 20, false), CM_REASON_NONE);
	EXPECT_EQ(parse(REQUEST "\x00\x01\x02\x01", 20, false), CM_REASON_MPA_BAD_LENGTH);
	EXPECT_EQ(parse(REQUEST "\x10\x02\x00\x03", 20, false), CM_REASON_MPA_BAD_LENGTH);

	tap_case("bits that mean nothing where they stand are ignored");
	EXPECT_EQ(parse(REQUEST "\x3f\x01\x00\x00", 20, false), CM_REASON_NONE);
	EXPECT(!parsed.rejected && !parsed.enhanced);
	EXPECT_EQ(parse(REQUEST "\x10\x02\x00\x04\x40\x00\xc0\x00", 24, false), CM_REASON_NONE);
	EXPECT_EQ(parsed.rtr, 0);
}

static void test_terminate(void)
{
	static const u8 want[] = {
		0, 0, 0, 0,		/* the marker */
		0, 22, 0x41, 0x47,	/* length, DDP and RDMAP control */
		0, 0, 0, 0,
		0, 0, 0, 2,		/* queue */
		0, 0, 0, 1,		/* message */
		0, 0, 0, 0,		/* offset */
		0x20, 7, 0, 0,		/* layer and type, code */
		0, 0, 0, 0,		/* no CRC */
	};
	struct iw_mpa_terms terms = {};
	u8 bytes[MPA_MAX_TERMINATE_LEN];

	tap_case("a Terminate, with and without a marker");
	EXPECT_EQ(iwcm_mpa_encode_terminate(MPA_TERMINATE_RTR, &terms, bytes), 28);
	EXPECT_MEM(bytes, want + 4, 28);
	terms.send_markers = true;
	EXPECT_EQ(iwcm_mpa_encode_terminate(MPA_TERMINATE_RTR, &terms, bytes), 32);
	EXPECT_MEM(bytes, want, 32);

	tap_case("the length of each ready-to-receive message");
	EXPECT_EQ(iwcm_mpa_rtr_len(&(struct iw_mpa_terms) { .receive_markers = true }), 0);
	EXPECT_EQ(iwcm_mpa_rtr_len(&(struct iw_mpa_terms) { .rtr = IW_MPA_RTR_WRITE }), 20);
	EXPECT_EQ(iwcm_mpa_rtr_len(&(struct iw_mpa_terms) { .rtr = IW_MPA_RTR_READ }), 52);
	terms = (struct iw_mpa_terms) { .rtr = IW_MPA_RTR_SEND, .receive_markers = true };
	EXPECT_EQ(iwcm_mpa_rtr_len(&terms), 28);
}

static struct mpa_endpoint random_end(u64 *seed, bool initiator)
{
	u32 bits = input_random(seed);
	struct mpa_endpoint end = {
		.caps.max_ird = 1 + input_random(seed) % 4,
		.caps.max_ord = 1 + input_random(seed) % 4,
		.caps.rtr = input_random(seed) & ALL_RTR,
		.caps.can_crc = bits & 0x03,
		.caps.needs_crc = (bits & 0x03) == 3,
		.caps.can_send_markers = bits & 0x0c,
		.caps.needs_markers = !(bits & 0x30),
		.revision_1 = initiator && !(bits & 0xc0),
	};

	end.crc = end.caps.can_crc && !(bits & 0x300);
	end.peer_to_peer = initiator && !end.revision_1 && end.caps.rtr && (bits & 0x400);
	end.ird = input_random(seed) % (end.caps.max_ird + 1);
	end.ord = input_random(seed) % (end.caps.max_ord + 1);
	return end;
}

static void expect_within(const struct mpa_endpoint *end, const struct iw_mpa_terms *terms)
{
	EXPECT(terms->ird <= end->caps.max_ird && terms->ord <= end->caps.max_ord);
	EXPECT(terms->crc ? end->caps.can_crc : !end->crc && !end->caps.needs_crc);
	EXPECT(!terms->send_markers || end->caps.can_send_markers);
	EXPECT_EQ(terms->receive_markers, end->caps.needs_markers);
	EXPECT_EQ(terms->rtr & ~end->caps.rtr, 0);
}

static bool lacks(const struct mpa_endpoint *end, const struct mpa_endpoint *other)
{
	return (other->caps.needs_markers && !end->caps.can_send_markers) ||
	       ((other->crc || other->caps.needs_crc) && !end->caps.can_crc);
}

static void negotiate(const struct mpa_endpoint *a, const struct mpa_endpoint *b)
{
	struct mpa_frame request = iwcm_mpa_build_request(a), reply = {};
	enum cm_reason reason = iwcm_mpa_check_request(b, &request);
	struct iw_mpa_terms at_a, at_b;

	if (!reason) {
		reply = iwcm_mpa_build_reply(b, &request, &at_b);
		reason = iwcm_mpa_check_reply(a, &reply, &at_a);
	}
	EXPECT_EQ(!!reason,
		  lacks(a, b) || lacks(b, a) || (a->peer_to_peer && !(a->caps.rtr & b->caps.rtr)));
	if (reason)
		return;
	expect_within(a, &at_a);
	expect_within(b, &at_b);
	EXPECT_EQ(at_a.crc, at_b.crc);
	EXPECT_EQ(at_a.send_markers, at_b.receive_markers);
	EXPECT_EQ(at_b.send_markers, at_a.receive_markers);
	EXPECT_EQ(at_a.rtr, at_b.rtr);
	EXPECT_EQ(__builtin_popcount(at_a.rtr), a->peer_to_peer);
	EXPECT(at_a.rtr != IW_MPA_RTR_READ || at_a.ord);
	EXPECT(a->revision_1 || (at_a.ord <= at_b.ird && at_b.ord <= at_a.ird));
}

static void test_negotiation(void)
{
	u64 seed = 5044;

	tap_case("two ends agree on the same terms, unless a device cannot meet them");
	for (int i = 0; i < 20000; i++) {
		struct mpa_endpoint a = random_end(&seed, true), b = random_end(&seed, false);

		tap_at("pair %d", i);
		EXPECT(iwcm_mpa_device_supports(&a) && iwcm_mpa_device_supports(&b));
		negotiate(&a, &b);
	}
	tap_case("a wish that the device cannot meet");
	EXPECT(!iwcm_mpa_device_supports(&(struct mpa_endpoint) { .crc = true }));
	EXPECT(!iwcm_mpa_device_supports(&(struct mpa_endpoint) { .peer_to_peer = true }));
}

static void test_depths(void)
{
	struct mpa_endpoint end = { .caps = { .max_ird = 8, .max_ord = 8 }, .ird = 2, .ord = 3 };
	struct mpa_frame theirs = { .enhanced = true, .ird = MPA_ANY_DEPTH, .ord = MPA_ANY_DEPTH };
	struct iw_mpa_terms terms;
	struct mpa_frame reply;

	tap_case("depths that are not negotiated stay, and the Initiator raises its IRD");
	reply = iwcm_mpa_build_reply(&end, &theirs, &terms);
	EXPECT(reply.ird == MPA_ANY_DEPTH && reply.ord == MPA_ANY_DEPTH);
	EXPECT(terms.ird == 2 && terms.ord == 3);
	EXPECT_EQ(iwcm_mpa_check_reply(&end, &theirs, &terms), CM_REASON_NONE);
	EXPECT(terms.ird == 2 && terms.ord == 3);
	theirs.ord = 8;
	EXPECT_EQ(iwcm_mpa_check_reply(&end, &theirs, &terms), CM_REASON_NONE);
	EXPECT_EQ(terms.ird, 8);
	theirs.ord = 9;
	EXPECT_EQ(iwcm_mpa_check_reply(&end, &theirs, &terms), CM_REASON_MPA_IRD_TOO_LOW);
}

int main(void)
{
	test_samples();
	test_round_trips();
	test_wrong_frames();
	test_terminate();
	test_negotiation();
	test_depths();
	return tap_done();
}
