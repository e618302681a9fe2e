// SPDX-License-Identifier: GPL-2.0
/* Tests of ib_cm/bundle.c, and of the hello with which ib_cm/codec.c sets up a channel. */
#include <ib_cm/bundle.h>
#include <stdlib.h>
#include <string.h>

#include "expect.h"
#include "input.h"

#define HEADER		IBCM_BUNDLE_HEADER_SIZE
#define MAP		8
#define WORD		4
#define MAD_WORDS	(IBCM_MAD_SIZE / WORD)
#define ATTRIBUTE_AT	16
#define MAX_MADS	((IBCM_BUNDLE_SIZE - HEADER) / MAP)

struct bundle {
	u8 bytes[IBCM_BUNDLE_SIZE] __aligned(WORD);
	u16 length;
};

static struct bundle empty_bundle(void)
{
	struct bundle bundle = { .length = HEADER };

	memset(bundle.bytes, 0xa5, sizeof(bundle.bytes));
	return bundle;
}

static bool append(struct bundle *bundle, struct ibcm_mad mad)
{
	return ibcm_bundle_append(bundle->bytes, &bundle->length, &mad);
}

static void set_length(struct bundle *bundle, u16 length)
{
	ibcm_bundle_encode_header(&(struct ibcm_bundle_header) { .length = length }, bundle->bytes);
}

/* Decodes a copy of exactly @size bytes, so that ASan sees any read beyond them. */
static enum cm_reason decode(const void *bytes, size_t size, struct ibcm_bundle_header *header)
{
	void *copy = input_exact(bytes, size);
	enum cm_reason reason = ibcm_bundle_decode_header(copy, size, header);

	free(copy);
	return reason;
}

static struct ibcm_mad mad_of_words(int words)
{
	struct ibcm_mad mad = {};

	memset(mad.bytes, 0x11, words * WORD);
	return mad;
}

static void expect_mads(struct bundle *bundle, const struct ibcm_mad *mads, int count)
{
	struct ibcm_bundle_header header;
	u16 offset = HEADER;
	struct ibcm_mad mad;
	void *copy;

	set_length(bundle, bundle->length);
	if (!EXPECT_EQ(decode(bundle->bytes, bundle->length, &header), CM_REASON_NONE))
		return;
	copy = input_exact(bundle->bytes, bundle->length);
	for (int i = 0; i < count; i++) {
		memset(&mad, 0xff, sizeof(mad));
		offset = ibcm_bundle_extract(copy, offset, &mad);
		EXPECT_MEM(&mad, &mads[i], sizeof(mad));
	}
	EXPECT_EQ(offset, header.length);
	free(copy);
}

static void check_wire_bytes(void)
{
	static const u8 wire[] = {
		0x72, 0x63, 0x00, 0x01, 0x00, 0x38, 0x01, 0x02,	/* magic, flags, length, credit */
		0x11, 0x12, 0x13, 0x14, 0x21, 0x22, 0x23, 0x24,	/* epoch, channel */
		0x00, 0x32, 0x33, 0x34, 0x41, 0x42, 0x43, 0x44,	/* QP number, timestamp */
		0x80, 0x00, 0x00, 0x01, 0x00, 0x00, 0x00, 0x11,	/* words 63, 32, 4 and 0 */
		0x01, 0x07, 0x02, 0x03, 0x00, 0x15, 0x00, 0x00,
		0x00, 0x00, 0xaa, 0x00, 0x00, 0x00, 0x00, 0xbb,
		0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00,	/* a MAD of zeros */
	};
	const struct ibcm_mad mads[2] = {
		{ .bytes = { 1, 7, 2, 3, [17] = 0x15, [130] = 0xaa, [255] = 0xbb } },
	};
	const struct ibcm_bundle_header header = {
		.flags = IBCM_BUNDLE_PROBE,
		.length = sizeof(wire),
		.credit = 0x0102,
		.epoch = 0x11121314,
		.channel = 0x21222324,
		.reply_qpn = 0x323334,
		.timestamp = 0x41424344,
	};
	struct bundle bundle = empty_bundle();
	struct ibcm_bundle_header got;

	tap_case("a bundle has these bytes on the wire");
	EXPECT(append(&bundle, mads[0]) && append(&bundle, mads[1]));
	ibcm_bundle_encode_header(&header, bundle.bytes);
	EXPECT_EQ(bundle.length, sizeof(wire));
	EXPECT_MEM(bundle.bytes, wire, sizeof(wire));
	EXPECT_EQ(IBCM_BUNDLE_ACK, 2);

	tap_case("a bundle's bytes decode, and the one before the QP number is ignored");
	bundle.bytes[16] = 0xff;
	EXPECT_EQ(decode(bundle.bytes, sizeof(wire), &got), CM_REASON_NONE);
	EXPECT_EQ(got.flags, header.flags);
	EXPECT_EQ(got.length, header.length);
	EXPECT_EQ(got.credit, header.credit);
	EXPECT_EQ(got.epoch, header.epoch);
	EXPECT_EQ(got.channel, header.channel);
	EXPECT_EQ(got.reply_qpn, header.reply_qpn);
	EXPECT_EQ(got.timestamp, header.timestamp);
	expect_mads(&bundle, mads, ARRAY_SIZE(mads));
}

static void check_round_trips(void)
{
	struct ibcm_mad mads[MAX_MADS + 1];
	u64 random = 1;

	tap_case("a MAD with one byte set survives, wherever that byte is");
	for (int i = 0; i < IBCM_MAD_SIZE; i++) {
		struct bundle bundle = empty_bundle();
		struct ibcm_mad mad = {};

		tap_at("byte %d", i);
		mad.bytes[i] = 0x80;
		EXPECT(append(&bundle, mad));
		EXPECT_EQ(bundle.length, HEADER + MAP + WORD);
		expect_mads(&bundle, &mad, 1);
	}

	tap_case("random MADs of any density survive, in order");
	for (int round = 0; round < 1000; round++) {
		struct bundle bundle = empty_bundle();
		int count = -1;

		tap_at("round %d", round);
		do {
			input_fill(&random, &mads[++count], sizeof(*mads));
			for (int word = 0; word < MAD_WORDS; word++)
				if (input_between(&random, 1, 100) > round % 101)
					memset(mads[count].bytes + word * WORD, 0, WORD);
		} while (append(&bundle, mads[count]) && count < MAX_MADS);
		EXPECT_IN(count, 3, MAX_MADS);
		expect_mads(&bundle, mads, count);
	}
}

static void expect_no_room(struct bundle *bundle, struct ibcm_mad mad)
{
	struct bundle before = *bundle;

	EXPECT(!append(bundle, mad));
	EXPECT_EQ(bundle->length, before.length);
	EXPECT_MEM(bundle->bytes, before.bytes, sizeof(before.bytes));
}

static void check_full_bundle(void)
{
	/* 24 + 3 * (8 + 256) + 8 + 160 = 984 */
	const struct ibcm_mad mads[] = {
		mad_of_words(MAD_WORDS), mad_of_words(MAD_WORDS), mad_of_words(MAD_WORDS),
		mad_of_words(40),
	};
	struct bundle bundle = empty_bundle();

	tap_case("a bundle can be exactly full, and a MAD that does not fit changes nothing");
	for (int i = 0; i < 3; i++)
		EXPECT(append(&bundle, mads[i]));
	expect_no_room(&bundle, mad_of_words(41));
	EXPECT(append(&bundle, mads[3]));
	EXPECT_EQ(bundle.length, 984);
	expect_no_room(&bundle, mad_of_words(0));
	expect_mads(&bundle, mads, ARRAY_SIZE(mads));
}

static void check_bad_bundles(void)
{
	const u16 first_end = HEADER + MAP + 3 * WORD, end = first_end + MAP + IBCM_MAD_SIZE;
	struct bundle bundle = empty_bundle();
	struct ibcm_bundle_header header;

	append(&bundle, mad_of_words(3));
	append(&bundle, mad_of_words(MAD_WORDS));

	tap_case("a bundle that is cut short is refused, and padding is ignored");
	set_length(&bundle, end);
	for (size_t size = 0; size <= IBCM_BUNDLE_SIZE; size++) {
		tap_at("%zu bytes", size);
		EXPECT_EQ(decode(bundle.bytes, size, &header),
			  size < end ? CM_REASON_MAD_TRUNCATED : CM_REASON_NONE);
	}

	tap_case("the length must be where the header or a MAD ends");
	for (u32 length = 0; length <= 0xffff; length++) {
		enum cm_reason want = CM_REASON_MAD_BAD_LENGTH;

		if (length == HEADER || length == first_end || length == end)
			want = CM_REASON_NONE;
		else if (length > end)
			want = CM_REASON_MAD_TRUNCATED;
		tap_at("length %u", length);
		set_length(&bundle, length);
		EXPECT_EQ(decode(bundle.bytes, end, &header), want);
	}

	tap_case("a map that has a word more or less than its MAD is refused");
	set_length(&bundle, first_end);
	for (int bit = 0; bit < MAD_WORDS; bit++) {
		tap_at("bit %d", bit);
		bundle.bytes[HEADER + bit / 8] ^= 1 << bit % 8;
		EXPECT_EQ(decode(bundle.bytes, first_end, &header), CM_REASON_MAD_BAD_LENGTH);
		bundle.bytes[HEADER + bit / 8] ^= 1 << bit % 8;
	}

	tap_case("any other magic number is refused");
	for (int bit = 0; bit < 16; bit++) {
		tap_at("bit %d", bit);
		set_length(&bundle, end);
		bundle.bytes[bit / 8] ^= 1 << bit % 8;
		EXPECT_EQ(decode(bundle.bytes, end, &header), CM_REASON_MAD_BAD_HEADER);
	}
}

static void check_look_ahead(void)
{
	/* The attribute id follows a different number of words in each. */
	const struct ibcm_mad req = { .bytes = { 1, [8] = 1, [12] = 1, [17] = 0x10 } };
	const struct ibcm_mad rtu = { .bytes = { 1, [17] = 0x14, [24] = 1 } };
	const struct ibcm_mad dreq = { .bytes = { [17] = 0x15 } };
	/* This has no attribute id, and its next word looks like that of a DREQ. */
	const struct ibcm_mad other = { .bytes = { [ATTRIBUTE_AT + WORD + 1] = 0x15 } };
	struct bundle bundle = empty_bundle();
	u16 second, end;

	tap_case("looking ahead finds a later MAD of the same kind, and no other");
	append(&bundle, req);
	second = bundle.length;
	append(&bundle, other);
	append(&bundle, rtu);
	end = bundle.length;
	append(&bundle, dreq);
	EXPECT(ibcm_bundle_has_more_like(bundle.bytes, HEADER, end, &req));
	EXPECT(!ibcm_bundle_has_more_like(bundle.bytes, second, end, &req));
	EXPECT(ibcm_bundle_has_more_like(bundle.bytes, second, end, &rtu));
	EXPECT(!ibcm_bundle_has_more_like(bundle.bytes, HEADER, end, &dreq));
	EXPECT(!ibcm_bundle_has_more_like(bundle.bytes, end, end, &dreq));
	EXPECT(ibcm_bundle_has_more_like(bundle.bytes, end, bundle.length, &dreq));
}

static void check_hello(void)
{
	struct ibcm_mad mad, wire = { .bytes = {
		0x01, 0x07, 0x02, 0x03, 0x00, 0x00, 0x72, 0x63,	/* the MAD's header */
		0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00,
		0xff, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00,
		0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff,	/* no communication ids */
		0x00, 0x00, 0x00, 0x01, 0x00, 0x00, 0x00, 0x03,	/* flags, features */
		0x11, 0x12, 0x13, 0x14, 0x00, 0x00, 0x00, 0x01,	/* epoch, purpose */
		0x21, 0x22, 0x23, 0x24, 0x00, 0x32, 0x33, 0x34,	/* channel, QP number */
	} };
	const struct ibcm_hello hello = {
		.features = IBCM_FEATURE_EARLY_COPIES | IBCM_FEATURE_BUNDLES,
		.epoch = 0x11121314,
		.is_reply = true,
		.purpose = IBCM_HELLO_ASK,
		.channel = 0x21222324,
		.qpn = 0x323334,
	};
	struct ibcm_hello got;

	tap_case("a hello has these bytes on the wire");
	memset(&mad, 0xa5, sizeof(mad));
	ibcm_encode_hello(&hello, &mad);
	EXPECT_MEM(&mad, &wire, sizeof(mad));
	EXPECT_EQ(IBCM_HELLO_FENCE, 2);
	EXPECT_EQ(IBCM_HELLO_CLOSING, 3);

	tap_case("a hello's bytes decode, and the one before the QP number is ignored");
	wire.bytes[52] = 0xff;
	EXPECT(ibcm_decode_hello(&wire, &got));
	EXPECT_EQ(got.features, hello.features);
	EXPECT_EQ(got.epoch, hello.epoch);
	EXPECT_EQ(got.is_reply, hello.is_reply);
	EXPECT_EQ(got.purpose, hello.purpose);
	EXPECT_EQ(got.channel, hello.channel);
	EXPECT_EQ(got.qpn, hello.qpn);

	tap_case("a hello that ends with its epoch only asks for features");
	memset(wire.bytes + 44, 0, 3 * WORD);
	EXPECT(ibcm_decode_hello(&wire, &got));
	EXPECT_EQ(got.purpose, IBCM_HELLO_FEATURES);
	EXPECT_EQ(got.channel, 0);
	EXPECT_EQ(got.qpn, 0);
}

int main(void)
{
	check_wire_bytes();
	check_round_trips();
	check_full_bundle();
	check_bad_bundles();
	check_look_ahead();
	check_hello();
	return tap_done();
}
