// SPDX-License-Identifier: GPL-2.0
/*
 * Fuzzes MPA's parser and negotiation. The input is a struct setup, followed by the peer's bytes.
 */
#include <iw_cm/mpa/negotiate.h>

#include "fuzz.h"

#define ALL_RTR	(IW_MPA_RTR_WRITE | IW_MPA_RTR_READ | IW_MPA_RTR_SEND)

/* The configuration of our end. Any bytes are a valid one. */
struct setup {
	u8 initiator:1, crc:1, revision_1:1, peer_to_peer:1;
	u8 can_crc:1, needs_crc:1, can_send_markers:1, needs_markers:1;
	u8 rtr;
	u8 ird, ord;
	u8 spare_ird, spare_ord;
	u8 segment;		/* the stream arrives in pieces of segment + 1 bytes */
};

static struct mpa_endpoint end_of(const struct setup *setup)
{
	return (struct mpa_endpoint) {
		.caps.max_ird = (setup->ird + setup->spare_ird) ?: 1,
		.caps.max_ord = (setup->ord + setup->spare_ord) ?: 1,
		.caps.rtr = setup->rtr & ALL_RTR,
		.caps.can_crc = setup->can_crc,
		.caps.needs_crc = setup->can_crc && setup->needs_crc,
		.caps.can_send_markers = setup->can_send_markers,
		.caps.needs_markers = setup->needs_markers,
		.crc = setup->crc,
		.revision_1 = setup->initiator && setup->revision_1,
		.peer_to_peer = setup->initiator && !setup->revision_1 && setup->peer_to_peer,
		.ird = setup->ird,
		.ord = setup->ord,
	};
}

static void expect_same(const struct mpa_frame *got, const struct mpa_frame *want)
{
	EXPECT_EQ(got->is_reply, want->is_reply);
	EXPECT_EQ(got->markers, want->markers);
	EXPECT_EQ(got->crc, want->crc);
	EXPECT_EQ(got->rejected, want->rejected);
	EXPECT_EQ(got->enhanced, want->enhanced);
	EXPECT_EQ(got->revision, want->revision);
	EXPECT_EQ(got->peer_to_peer, want->peer_to_peer);
	EXPECT_EQ(got->rtr, want->rtr);
	EXPECT(!want->enhanced || (got->ird == want->ird && got->ord == want->ord));
	if (EXPECT_EQ(got->data_len, want->data_len))
		EXPECT_MEM(got->data, want->data, want->data_len);
}

/* Check that @frame parses back to itself, and return its encoded length. */
static size_t expect_round_trip(const struct mpa_frame *frame)
{
	u8 bytes[MPA_MAX_FRAME_LEN];
	size_t len = iwcm_mpa_encode(frame, bytes), missing;
	struct mpa_frame again;

	if (EXPECT(!iwcm_mpa_parse(bytes, len, frame->is_reply, &again, &missing) && !missing))
		expect_same(&again, frame);
	return len;
}

/* Parse @stream piece by piece, as iw_cm reads a socket. *@used is set to how much was read. */
static enum cm_reason read_in_pieces(const struct setup *setup, const u8 *stream, size_t len,
				     size_t *used)
{
	struct mpa_frame frame;
	enum cm_reason reason;
	size_t missing;

	for (*used = 0;; *used += min(min(missing, len - *used), setup->segment + 1UL)) {
		u8 *exact = input_exact(stream, *used);

		reason = iwcm_mpa_parse(exact, *used, setup->initiator, &frame, &missing);
		free(exact);
		if (reason || !EXPECT(*used + missing <= MPA_MAX_FRAME_LEN) || !missing ||
		    *used == len)
			return reason;
	}
}

/* Whatever the peer sends, the terms must ask nothing of the device that it cannot do. */
static void expect_within(const struct mpa_endpoint *end, const struct mpa_frame *theirs,
			  const struct iw_mpa_terms *terms)
{
	EXPECT(terms->ird <= end->caps.max_ird && terms->ord <= end->caps.max_ord);
	EXPECT(!theirs->enhanced || terms->ord <= theirs->ird);
	EXPECT_EQ(terms->crc, end->crc || end->caps.needs_crc || theirs->crc);
	EXPECT(!terms->crc || end->caps.can_crc);
	EXPECT_EQ(terms->send_markers, theirs->markers);
	EXPECT(!terms->send_markers || end->caps.can_send_markers);
	EXPECT_EQ(terms->receive_markers, end->caps.needs_markers);
	EXPECT_EQ(terms->rtr & ~end->caps.rtr, 0);
	EXPECT_EQ(__builtin_popcount(terms->rtr), theirs->peer_to_peer);
	EXPECT_EQ(!!iwcm_mpa_rtr_len(terms), theirs->peer_to_peer);
	EXPECT(theirs->data_len <= MPA_MAX_CONSUMER_DATA);
}

static void initiate(const struct mpa_endpoint *end, const struct mpa_frame *reply)
{
	struct mpa_frame request = iwcm_mpa_build_request(end);
	u8 terminate[MPA_MAX_TERMINATE_LEN];
	struct iw_mpa_terms terms;
	enum cm_reason reason = iwcm_mpa_check_reply(end, reply, &terms);

	expect_round_trip(&request);
	if (reason) {
		expect_reason(reason, reply->rejected ? "PEER_REJECTED" : "MPA_");
		EXPECT_EQ(iwcm_mpa_encode_terminate(MPA_TERMINATE_IRD, &terms, terminate),
			  sizeof(terminate) - (reply->markers ? 0 : 4));
		return;
	}
	EXPECT(!reply->rejected && reply->enhanced == request.enhanced);
	EXPECT_EQ(reply->peer_to_peer, request.peer_to_peer);
	EXPECT_EQ(terms.rtr & ~reply->rtr, 0);
	EXPECT(terms.rtr != IW_MPA_RTR_READ || terms.ord);
	EXPECT(reply->ord == MPA_ANY_DEPTH || terms.ird >= reply->ord);
	expect_within(end, reply, &terms);
}

static void respond(const struct mpa_endpoint *end, const struct mpa_frame *request)
{
	enum cm_reason reason = iwcm_mpa_check_request(end, request);
	struct iw_mpa_terms terms;
	struct mpa_frame reply = iwcm_mpa_build_reply(end, request, &terms);

	reply.rejected = reason;
	expect_round_trip(&reply);
	if (reason) {
		expect_reason(reason, "MPA_");
		return;
	}
	EXPECT(terms.rtr != IW_MPA_RTR_READ || terms.ird);
	expect_within(end, request, &terms);
}

bool fuzz_one(const u8 *bytes, size_t len)
{
	const struct setup *setup = (const void *)bytes;
	struct mpa_frame frame, untouched;
	size_t missing, used;
	enum cm_reason reason;
	struct mpa_endpoint end;

	if (len < sizeof(*setup))
		return false;
	bytes += sizeof(*setup);
	len -= sizeof(*setup);

	memset(&frame, 0xa5, sizeof(frame));
	memset(&untouched, 0xa5, sizeof(untouched));
	reason = iwcm_mpa_parse(bytes, len, setup->initiator, &frame, &missing);
	EXPECT_EQ(read_in_pieces(setup, bytes, len, &used), reason);
	if (reason)
		expect_reason(reason, "MPA_");
	if (reason || missing) {
		EXPECT_MEM(&frame, &untouched, sizeof(frame));
		return false;
	}
	/* The parser must not read past the frame: what follows belongs to the driver. */
	EXPECT_EQ(expect_round_trip(&frame), used);

	end = end_of(setup);
	if (!iwcm_mpa_device_supports(&end))
		return false;
	(setup->initiator ? initiate : respond)(&end, &frame);
	return true;
}

static void add_frame(struct setup setup, struct mpa_frame frame, u16 data_len)
{
	static const u8 data[MPA_MAX_CONSUMER_DATA];
	u8 bytes[sizeof(setup) + MPA_MAX_FRAME_LEN];

	setup.initiator = frame.is_reply;
	frame.data = data;
	frame.data_len = data_len;
	memcpy(bytes, &setup, sizeof(setup));
	add_seed(bytes, sizeof(setup) + iwcm_mpa_encode(&frame, bytes + sizeof(setup)));
}

void fuzz_seeds(void)
{
	static const struct setup setups[] = {
		{ .initiator = 1, .revision_1 = 1, .segment = 255 },
		{ .initiator = 1, .can_crc = 1, .crc = 1, .ird = 4, .ord = 4, .segment = 15 },
		{ .initiator = 1, .peer_to_peer = 1, .rtr = ALL_RTR, .can_send_markers = 1,
		  .needs_markers = 1, .segment = 63 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(setups); i++) {
		struct mpa_endpoint end = end_of(&setups[i]);
		struct mpa_frame request = iwcm_mpa_build_request(&end);
		struct iw_mpa_terms terms;

		add_frame(setups[i], request, i ? 0 : MPA_MAX_CONSUMER_DATA);
		add_frame(setups[i], iwcm_mpa_build_reply(&end, &request, &terms), i);
	}
}
