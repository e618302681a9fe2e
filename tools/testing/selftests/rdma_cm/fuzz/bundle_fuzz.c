// SPDX-License-Identifier: GPL-2.0
/* Fuzzes ib_cm's decoder of bundles, and compares it with one that reads a byte at a time. */
#include <ib_cm/bundle.h>

#include "fuzz.h"

#define HEADER		IBCM_BUNDLE_HEADER_SIZE
#define MAP		8
#define WORD		4
#define ATTRIBUTE_AT	16
#define MAX_MADS	((IBCM_BUNDLE_SIZE - HEADER) / MAP)

/* Returns the number of MADs, or -1 if the bundle is malformed. */
static int model_unbundle(const u8 *bytes, size_t size, struct ibcm_mad *mads)
{
	size_t length, at = HEADER;
	int count = 0;

	if (size < HEADER || bytes[0] != 'r' || bytes[1] != 'c')
		return -1;
	length = bytes[4] << 8 | bytes[5];
	if (length < HEADER || length > size)
		return -1;
	for (; at < length; count++) {
		const u8 *map = bytes + at;

		at += MAP;
		if (at > length)
			return -1;
		for (int i = 0; i < IBCM_MAD_SIZE; i++) {
			int word = i / WORD;
			bool present = map[MAP - 1 - word / 8] >> word % 8 & 1;

			if (present && at == length)
				return -1;
			mads[count].bytes[i] = present ? bytes[at++] : 0;
		}
	}
	return count;
}

static bool model_has_more_like(const struct ibcm_mad *mad, const struct ibcm_mad *end)
{
	for (const struct ibcm_mad *later = mad + 1; later < end; later++)
		if (!memcmp(later->bytes + ATTRIBUTE_AT, mad->bytes + ATTRIBUTE_AT, WORD))
			return true;
	return false;
}

static void expect_mads(const void *bundle, u16 length, const struct ibcm_mad *mads, int count)
{
	u16 offset = HEADER;
	struct ibcm_mad mad;

	for (int i = 0; i < count; i++) {
		bool more;

		offset = ibcm_bundle_extract(bundle, offset, &mad);
		EXPECT_MEM(&mad, &mads[i], sizeof(mad));
		more = ibcm_bundle_has_more_like(bundle, offset, length, &mad);
		/* The answer does not matter for a MAD without an attribute id. */
		if (mad.bytes[ATTRIBUTE_AT] || mad.bytes[ATTRIBUTE_AT + 1])
			EXPECT_EQ(more, model_has_more_like(&mads[i], mads + count));
	}
	EXPECT_EQ(offset, length);
}

/* Bundling again may leave out words of zero, but never needs more room. */
static void expect_round_trip(const struct ibcm_mad *mads, int count, u16 max_length)
{
	u8 bundle[IBCM_BUNDLE_SIZE] __aligned(WORD);
	u16 length = HEADER;

	for (int i = 0; i < count; i++)
		if (!EXPECT(ibcm_bundle_append(bundle, &length, &mads[i])))
			return;
	EXPECT_IN(length, HEADER, max_length);
	expect_mads(bundle, length, mads, count);
}

bool fuzz_one(const u8 *bytes, size_t len)
{
	static struct ibcm_mad mads[MAX_MADS];
	struct ibcm_bundle_header header;
	enum cm_reason reason;
	u8 *bundle;
	int count;

	/* A receive buffer is aligned, and holds no more than this. */
	len = min_t(size_t, len, IBCM_BUNDLE_SIZE);
	bundle = input_exact(bytes, len);
	count = model_unbundle(bundle, len, mads);
	reason = ibcm_bundle_decode_header(bundle, len, &header);
	if (reason) {
		expect_reason(reason, "MAD_");
		EXPECT_EQ(count, -1);
	} else if (EXPECT(count >= 0)) {
		expect_mads(bundle, header.length, mads, count);
		expect_round_trip(mads, count, header.length);
		EXPECT_IN(header.reply_qpn, 0, IBCM_24_BITS);
	}
	free(bundle);
	return !reason;
}

void fuzz_seeds(void)
{
	struct ibcm_bundle_header header = { .flags = IBCM_BUNDLE_PROBE, .length = HEADER };
	u8 bundle[IBCM_BUNDLE_SIZE] __aligned(WORD);
	struct ibcm_mad mad;
	u64 random = 1;
	int count = 0;

	do {
		ibcm_bundle_encode_header(&header, bundle);
		add_seed(bundle, header.length);
		memset(&mad, 0, sizeof(mad));
		input_fill(&random, &mad, IBCM_MAD_SIZE >> count++ % 4);
	} while (ibcm_bundle_append(bundle, &header.length, &mad));
}
