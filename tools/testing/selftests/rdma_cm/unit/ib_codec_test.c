// SPDX-License-Identifier: GPL-2.0
/* Tests of ib_cm/codec.c, against the second codec in lib/mad_model.c and against literal bytes. */
#include <stdlib.h>
#include <string.h>

#include "input.h"
#include "mad_model.h"
#include "expect.h"

#define ROUNDS		2000
#define OPA_MAD_SIZE	2048

/* Buffers are filled with this first, to show any byte that the codec does not write. */
#define POISON 0xa5

static void clear(struct ibcm_msg *msg, enum ibcm_kind kind)
{
	memset(msg, 0, sizeof(*msg));
	msg->kind = kind;
}

static struct ibcm_mad blank_mad(enum ibcm_kind kind)
{
	struct ibcm_msg msg;
	struct ibcm_mad mad;

	clear(&msg, kind);
	model_encode(&msg, mad.bytes);
	return mad;
}

static enum cm_reason decode_result(const void *bytes, size_t len)
{
	void *copy = input_exact(bytes, len);
	struct ibcm_msg msg;
	enum cm_reason reason = ibcm_decode(copy, len, &msg);

	free(copy);
	return reason;
}

static void expect_decodes(enum ibcm_kind kind, const struct ibcm_mad *mad)
{
	struct ibcm_msg got, want;
	enum cm_reason reason;

	model_decode(kind, mad->bytes, &want);
	memset(&got, POISON, sizeof(got));
	reason = ibcm_decode(mad->bytes, MODEL_MAD_SIZE, &got);
	if (want.info_len > model_layouts[kind].info_size)
		EXPECT_EQ(reason, CM_REASON_MAD_BAD_LENGTH);
	else if (EXPECT_EQ(reason, CM_REASON_NONE))
		EXPECT_MEM(&got, &want, sizeof(got));
}

/* Checks both directions, and returns what the module wrote. */
static struct ibcm_mad expect_encodes_and_decodes(const struct ibcm_msg *msg)
{
	struct ibcm_mad got, want;

	memset(&got, POISON, sizeof(got));
	if (!EXPECT(ibcm_msg_fits(msg)))
		return got;
	model_encode(msg, want.bytes);
	ibcm_encode(msg, &got);
	EXPECT_MEM(got.bytes, want.bytes, MODEL_MAD_SIZE);
	EXPECT_EQ(ibcm_mad_kind(&got), msg->kind);
	expect_decodes(msg->kind, &want);
	return got;
}

/* Checks the model's own layout, so that a mistake in it cannot pass for a reserved bit. */
static void expect_consistent_layout(const struct model_layout *layout)
{
	int end = MODEL_HEADER_SIZE * 8;

	for (const struct model_field *field = layout->fields; field->name; field++) {
		EXPECT(field->first_bit >= end);
		EXPECT(field->shift + field->width <= field->size * 8);
		end = field->first_bit + field->width;
	}
	EXPECT(end <= (layout->info_size ? layout->info_at : layout->data_at) * 8);
	if (layout->info_size)
		EXPECT_EQ(layout->info_at + layout->info_size, layout->data_at);
	EXPECT_EQ(layout->data_at + layout->data_size, MODEL_MAD_SIZE);
}

static void expect_each_field(enum ibcm_kind kind, const struct model_field *field)
{
	struct ibcm_msg one, all;

	for (; field->name; field++) {
		/* The length must fit its area, so test_lengths() covers this field. */
		if (field->member == offsetof(struct ibcm_msg, info_len))
			continue;
		/* A member is often wider than its field, and the excess bits must be dropped. */
		clear(&all, kind);
		for (int bit = 0; bit < field->size * 8; bit++) {
			tap_at("bit %d of %s", bit, field->name);
			clear(&one, kind);
			model_set_bit(&one, field, bit);
			model_set_bit(&all, field, bit);
			expect_encodes_and_decodes(&one);
		}
		tap_at("all of %s", field->name);
		expect_encodes_and_decodes(&all);
	}
}

static void test_fields(enum ibcm_kind kind, const struct model_layout *layout)
{
	struct ibcm_msg msg;

	tap_case("%s: each field alone, bit by bit and all ones", layout->name);
	expect_consistent_layout(layout);
	expect_each_field(kind, model_header);
	expect_each_field(kind, layout->fields);

	tap_case("%s: reserved bits are sent as zero", layout->name);
	clear(&msg, kind);
	expect_encodes_and_decodes(&msg);
	/* Also set the members that only other kinds of message use. */
	memset(&msg, 0xff, sizeof(msg));
	msg.kind = kind;
	msg.data_len = 0;
	msg.info_len = 0;
	expect_encodes_and_decodes(&msg);
}

/*
 * Does this byte identify the message? The codec ignores the header's status and reserved
 * fields.
 */
static bool identifies_message(int byte)
{
	return byte < 4 || byte == MODEL_ATTRIBUTE_AT || byte == MODEL_ATTRIBUTE_AT + 1;
}

static void test_wire_bits(enum ibcm_kind kind, const struct model_layout *layout)
{
	tap_case("%s: each received bit reaches its member, or none if reserved", layout->name);
	for (int bit = 0; bit < MODEL_MAD_SIZE * 8; bit++) {
		struct ibcm_mad mad = blank_mad(kind);

		if (identifies_message(bit / 8))
			continue;
		tap_at("byte %d, bit %d", bit / 8, bit % 8);
		mad.bytes[bit / 8] |= 0x80 >> bit % 8;
		expect_decodes(kind, &mad);
	}
}

static void test_round_trips(enum ibcm_kind kind, const struct model_layout *layout)
{
	tap_case("%s: random messages survive a round trip", layout->name);
	for (int seed = 0; seed < ROUNDS; seed++) {
		u8 data[MODEL_MAD_SIZE], info[MODEL_MAD_SIZE];
		struct ibcm_mad first, second;
		struct ibcm_msg msg;
		u64 random = seed;

		tap_at("seed %d", seed);
		input_fill(&random, &msg, sizeof(msg));
		input_fill(&random, data, sizeof(data));
		input_fill(&random, info, sizeof(info));
		msg.kind = kind;
		msg.data = data;
		msg.info = info;
		msg.data_len %= layout->data_size + 1;
		msg.info_len %= layout->info_size + 1;
		first = expect_encodes_and_decodes(&msg);

		if (!EXPECT_EQ(ibcm_decode(first.bytes, MODEL_MAD_SIZE, &msg), CM_REASON_NONE))
			continue;
		ibcm_encode(&msg, &second);
		EXPECT_MEM(second.bytes, first.bytes, MODEL_MAD_SIZE);
	}
}

static void test_random_bytes(enum ibcm_kind kind, const struct model_layout *layout)
{
	tap_case("%s: random bytes under a good header", layout->name);
	for (int seed = 0; seed < ROUNDS; seed++) {
		struct ibcm_mad mad = blank_mad(kind);
		u64 random = seed;

		tap_at("seed %d", seed);
		for (int byte = 0; byte < MODEL_MAD_SIZE; byte++)
			if (!identifies_message(byte))
				input_fill(&random, &mad.bytes[byte], 1);
		expect_decodes(kind, &mad);
	}
}

static void expect_lengths(enum ibcm_kind kind, int data_len, int info_len)
{
	const struct model_layout *layout = &model_layouts[kind];
	struct ibcm_msg msg;
	u8 bytes[U8_MAX + 1];
	void *data, *info;

	tap_at("%d bytes of data, %d of information", data_len, info_len);
	/* No zero, which would look like padding. */
	for (int i = 0; i < sizeof(bytes); i++)
		bytes[i] = i % U8_MAX + 1;
	data = data_len ? input_exact(bytes, data_len) : NULL;
	info = info_len ? input_exact(bytes + 1, info_len) : NULL;

	clear(&msg, kind);
	msg.data = data;
	msg.data_len = data_len;
	msg.info = info;
	msg.info_len = info_len;
	if (data_len <= layout->data_size && info_len <= layout->info_size)
		expect_encodes_and_decodes(&msg);
	else
		EXPECT(!ibcm_msg_fits(&msg));
	free(data);
	free(info);
}

static void test_lengths(enum ibcm_kind kind, const struct model_layout *layout)
{
	tap_case("%s: up to %d bytes of private data and %d of information fit, no more",
		 layout->name, layout->data_size, layout->info_size);
	for (int len = 0; len <= U8_MAX; len++) {
		expect_lengths(kind, len, 0);
		expect_lengths(kind, len, layout->info_size);
		expect_lengths(kind, 0, len);
		expect_lengths(kind, layout->data_size, len);
	}
}

static void test_truncated(enum ibcm_kind kind, const struct model_layout *layout)
{
	struct ibcm_mad mad = blank_mad(kind);
	u8 jumbo[OPA_MAD_SIZE] = {};

	tap_case("%s: a short MAD is refused, a long one is not", layout->name);
	for (int len = 0; len < MODEL_MAD_SIZE; len++) {
		tap_at("%d bytes", len);
		EXPECT_EQ(decode_result(mad.bytes, len), CM_REASON_MAD_TRUNCATED);
	}
	tap_at("whole");
	memcpy(jumbo, mad.bytes, MODEL_MAD_SIZE);
	EXPECT_EQ(decode_result(jumbo, MODEL_MAD_SIZE), CM_REASON_NONE);
	EXPECT_EQ(decode_result(jumbo, MODEL_MAD_SIZE + 1), CM_REASON_NONE);
	EXPECT_EQ(decode_result(jumbo, sizeof(jumbo)), CM_REASON_NONE);
}

static void test_bad_header(enum ibcm_kind kind, const struct model_layout *layout)
{
	tap_case("%s: any other version, class or method is refused", layout->name);
	for (int byte = 0; byte < 4; byte++) {
		for (int flip = 1; flip <= U8_MAX; flip++) {
			struct ibcm_mad mad = blank_mad(kind);

			mad.bytes[byte] ^= flip;
			tap_at("byte %d is %#x", byte, mad.bytes[byte]);
			EXPECT_EQ(decode_result(&mad, sizeof(mad)), CM_REASON_MAD_BAD_HEADER);
		}
	}
}

/* The length field is in byte @at after the header, and has @reserved reserved bits below it. */
static void test_inner_length(enum ibcm_kind kind, int at, int reserved)
{
	tap_case("%s: an inner length above 72 is refused", model_layouts[kind].name);
	for (int value = 0; value <= U8_MAX; value++) {
		struct ibcm_mad mad = blank_mad(kind);

		tap_at("the byte is %#x", value);
		mad.bytes[MODEL_HEADER_SIZE + at] = value;
		EXPECT_EQ(decode_result(&mad, sizeof(mad)),
			  value >> reserved > 72 ? CM_REASON_MAD_BAD_LENGTH : CM_REASON_NONE);
	}
}

static void test_attributes(void)
{
	tap_case("every attribute outside 0x10 to 0x1a is unknown");
	for (int attribute = 0; attribute <= U16_MAX; attribute++) {
		struct ibcm_mad mad = blank_mad(IBCM_RTU);
		bool known = attribute >= 0x10 && attribute <= 0x1a;

		tap_at("attribute %#x", attribute);
		mad.bytes[MODEL_ATTRIBUTE_AT] = attribute >> 8;
		mad.bytes[MODEL_ATTRIBUTE_AT + 1] = attribute;
		EXPECT_EQ(decode_result(&mad, sizeof(mad)),
			  known ? CM_REASON_NONE : CM_REASON_MAD_UNKNOWN);
	}
}

/* The two examples also pin how the model numbers its bits. */
static void test_example_req(void)
{
	static const u8 want[MODEL_MAD_SIZE] = {
		0x01, 0x07, 0x02, 0x03, 0, 0, 0, 0,		/* versions, class, Send */
		0, 0, 0, 0x05, 0x11, 0x22, 0x33, 0x44,		/* transaction */
		0, 0x10, 0, 0, 0xca, 0xfe, 0, 0x01,		/* attribute, ECE options */
		0x11, 0x22, 0x33, 0x44, 0, 0x15, 0xb3, 0x01,	/* id, vendor */
		0, 0, 0, 0, 0x01, 0x06, 0x4e, 0x51,		/* TCP port 20049 */
		0x02, 0, 0x5e, 0xff, 0xfe, 0, 0x53, 0x01,	/* CA GUID */
		0, 0, 0, 0, 0, 0, 0, 0,				/* Q_Key */
		0x01, 0x02, 0x03, 0x10, 0, 0, 0, 0x08,		/* QP, depths */
		0, 0, 0, 0xa3, 0xab, 0xcd, 0xef, 0x9d,		/* timeouts, UC, PSN, retries */
		0xff, 0xff, 0x36, 0xf8, 0, 0x01, 0, 0x02,	/* P_Key, MTU, retries, LIDs */
		0, 0, 0, 0, 0, 0, 0, 0,				/* local GID */
		0, 0, 0xff, 0xff, 192, 0, 2, 1,
		0, 0, 0, 0, 0, 0, 0, 0,				/* remote GID */
		0, 0, 0xff, 0xff, 192, 0, 2, 2,
		0x12, 0x34, 0x50, 0x07, 0x68, 0x40, 0x38, 0x88,	/* the rest of the path */
		[164] = 'h', 'i',
	};
	struct ibcm_msg msg = {
		.kind = IBCM_REQ, .tid = 0x511223344, .local_id = 0x11223344,
		.ece_vendor = 0x15b301, .ece_options = 0xcafe0001, .data = "hi", .data_len = 2,
		.req = {
			.service_id = 0x1064e51, .pkey = 0xffff, .transport = IBCM_TRANSPORT_UC,
			.mtu = 3, .retry_count = 5, .max_cm_retries = 15,
			.remote_response_timeout = 20, .local_response_timeout = 19,
			.qp = {
				.ca_guid = 0x02005efffe005301, .qpn = 0x10203,
				.starting_psn = 0xabcdef, .responder_resources = 16,
				.initiator_depth = 8, .flow_control = 1, .rnr_retry_count = 6,
				.srq = 1,
			},
			.primary = {
				.local_gid = { [10] = 0xff, 0xff, 192, 0, 2, 1 },
				.remote_gid = { [10] = 0xff, 0xff, 192, 0, 2, 2 },
				.local_lid = 1, .remote_lid = 2, .flow_label = 0x12345,
				.rate = 7, .traffic_class = 0x68, .hop_limit = 64, .sl = 3,
				.subnet_local = 1, .ack_timeout = 17,
			},
		},
	};
	struct ibcm_mad got;

	tap_case("a REQ, byte for byte");
	got = expect_encodes_and_decodes(&msg);
	EXPECT_MEM(got.bytes, want, sizeof(want));
}

static void test_example_rej(void)
{
	static const u8 guid[] = { 0x02, 0, 0x5e, 0xff, 0xfe, 0, 0x53, 0x01 };
	static const u8 want[MODEL_MAD_SIZE] = {
		0x01, 0x07, 0x02, 0x03, 0, 0, 0, 0,		/* versions, class, Send */
		0, 0, 0, 0, 0, 0, 0, 0x09,			/* transaction */
		0, 0x12, 0, 0, 0, 0, 0, 0,			/* attribute */
		0x11, 0x22, 0x33, 0x44, 0x55, 0x66, 0x77, 0x88,	/* ids */
		0x80, 0x10, 0, 0x04,				/* "other", length, timeout */
		0x02, 0, 0x5e, 0xff, 0xfe, 0, 0x53, 0x01,
		[108] = 'n', 'o',
	};
	struct ibcm_msg msg = {
		.kind = IBCM_REJ, .tid = 9, .local_id = 0x11223344, .remote_id = 0x55667788,
		.info = guid, .info_len = sizeof(guid), .data = "no", .data_len = 2,
		.rej = { .subject = IBCM_ABOUT_OTHER, .reason = 4 },
	};
	struct ibcm_mad got;

	tap_case("a REJ, byte for byte");
	got = expect_encodes_and_decodes(&msg);
	EXPECT_MEM(got.bytes, want, sizeof(want));
}

static void test_constants(void)
{
	tap_case("the constants that go on the wire");
	EXPECT_EQ(sizeof(struct ibcm_mad), MODEL_MAD_SIZE);
	EXPECT_EQ(IBCM_ABOUT_REQ, 0);
	EXPECT_EQ(IBCM_ABOUT_REP, 1);
	EXPECT_EQ(IBCM_ABOUT_OTHER, 2);
	EXPECT_EQ(IBCM_TRANSPORT_RC, 0);
	EXPECT_EQ(IBCM_TRANSPORT_UC, 1);
	EXPECT_EQ(IBCM_TRANSPORT_RD, 2);
	EXPECT_EQ(IBCM_TRANSPORT_EXTENDED, 3);
	EXPECT_EQ(IBCM_EXTENDED_XRC, 1);
	EXPECT_EQ(IBCM_FAILOVER_UNSUPPORTED, 1);
}

int main(void)
{
	for (int kind = IBCM_REQ; kind < IBCM_KINDS; kind++) {
		const struct model_layout *layout = &model_layouts[kind];

		tap_case("%s: has a model, and its counters' name", layout->name ?: "?");
		if (!EXPECT(layout->name))
			continue;
		EXPECT(!strcmp(ibcm_kind_name(kind), layout->name));
		test_fields(kind, layout);
		test_wire_bits(kind, layout);
		test_round_trips(kind, layout);
		test_random_bytes(kind, layout);
		test_lengths(kind, layout);
		test_truncated(kind, layout);
		test_bad_header(kind, layout);
	}
	test_inner_length(IBCM_REJ, 9, 1);
	test_inner_length(IBCM_SIDR_REP, 5, 0);
	test_inner_length(IBCM_APR, 8, 0);
	test_attributes();
	test_example_req();
	test_example_rej();
	test_constants();
	return tap_done();
}
