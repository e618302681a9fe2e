// SPDX-License-Identifier: GPL-2.0
/* Fuzzes ib_cm's MAD decoder, and compares it with the unit tests' second codec. */
#include <ib_cm/probe.h>

#include "fuzz.h"
#include "mad_model.h"

static void expect_same(struct ibcm_msg *got, struct ibcm_msg *want)
{
	EXPECT_MEM(got->data, want->data, want->data_len);
	EXPECT_MEM(got->info, want->info, want->info_len);
	got->data = want->data;
	got->info = want->info;
	EXPECT_MEM(got, want, sizeof(*want));
}

/*
 * Is this a hello or an early copy? Checks that it is not both, and that unmarking loses
 * nothing.
 */
static bool is_extension(const u8 *bytes)
{
	struct ibcm_hello hello;
	struct ibcm_mad mad;
	bool early;

	memcpy(&mad, bytes, sizeof(mad));
	if (ibcm_decode_hello(&mad, &hello))
		return EXPECT(hello.epoch) && EXPECT(!ibcm_unmark_early(&mad));
	early = ibcm_unmark_early(&mad);
	if (early)
		ibcm_mark_early(&mad);
	EXPECT_MEM(&mad, bytes, sizeof(mad));
	return early;
}

/* What a keepalive probe says survives encoding it again. */
static void check_probe(const struct ibcm_msg *msg)
{
	struct ibcm_probe probe, again;
	struct ibcm_msg encoded;
	struct ibcm_mad mad;

	ibcm_probe_decode(msg, &probe);
	if (!EXPECT_IN(probe.count, 0, IBCM_PROBE_CONNECTIONS))
		return;
	ibcm_probe_encode(&probe, &mad);
	EXPECT_EQ(ibcm_decode(&mad, sizeof(mad), &encoded), CM_REASON_NONE);
	EXPECT(ibcm_msg_is_probe(&encoded));
	ibcm_probe_decode(&encoded, &again);
	EXPECT_MEM(&again, &probe, sizeof(probe));
}

static void check_probe_answer(const struct ibcm_msg *msg)
{
	struct ibcm_probe_answer answer = ibcm_probe_decode_answer(msg);

	EXPECT(answer.is_ours || (!answer.knows_prober && !answer.unknown && !answer.generation));
}

/* Terms have a valid MTU, and no two values of the field mean the same. */
static void check_terms(u32 qkey)
{
	u8 mtu, traffic_class;

	if (ibcm_decode_terms(qkey, &mtu, &traffic_class) && EXPECT_IN(mtu, 1, 5))
		EXPECT_EQ(ibcm_encode_terms(mtu, traffic_class), qkey);
}

bool fuzz_one(const u8 *bytes, size_t len)
{
	struct ibcm_msg msg, modelled, again;
	struct ibcm_mad mad, modelled_mad;
	enum cm_reason reason = ibcm_decode(bytes, len, &msg);

	if (len >= IBCM_MAD_SIZE && is_extension(bytes))
		return EXPECT(reason);
	if (reason) {
		expect_reason(reason, "MAD_");
		return false;
	}
	if (!EXPECT(len >= IBCM_MAD_SIZE) || !EXPECT_IN(msg.kind, IBCM_REQ, IBCM_KINDS - 1) ||
	    !EXPECT(msg.info_len <= model_layouts[msg.kind].info_size))
		return true;
	model_decode(msg.kind, bytes, &modelled);
	EXPECT_MEM(&msg, &modelled, sizeof(msg));
	if (msg.kind == IBCM_SIDR_REQ)
		check_probe(&msg);
	else if (msg.kind == IBCM_SIDR_REP)
		check_probe_answer(&msg);
	else if (msg.kind == IBCM_REP)
		check_terms(msg.rep.qp.qkey);

	ibcm_encode(&msg, &mad);
	model_encode(&msg, modelled_mad.bytes);
	EXPECT_MEM(&mad, &modelled_mad, sizeof(mad));
	EXPECT_EQ(ibcm_mad_kind(&mad), msg.kind);
	/* Encoding again may clear reserved bits, but must not set any bit. */
	for (int i = 0; i < IBCM_MAD_SIZE; i++)
		EXPECT_EQ(mad.bytes[i] & ~bytes[i], 0);
	if (EXPECT_EQ(ibcm_decode(&mad, sizeof(mad), &again), CM_REASON_NONE))
		expect_same(&again, &msg);
	return true;
}

void fuzz_seeds(void)
{
	u8 filler[IBCM_MAD_SIZE];
	struct ibcm_probe probe = { .count = IBCM_PROBE_CONNECTIONS };
	struct ibcm_mad hello, probe_mad;
	u64 random = 1;

	input_fill(&random, filler, sizeof(filler));
	for (enum ibcm_kind kind = IBCM_REQ; kind < IBCM_KINDS; kind++) {
		struct ibcm_msg msg;
		struct ibcm_mad mad;

		input_fill(&random, &msg, sizeof(msg));
		msg.kind = kind;
		msg.data = filler;
		msg.data_len = model_layouts[kind].data_size;
		msg.info = filler;
		msg.info_len = model_layouts[kind].info_size;
		if (kind == IBCM_REP)
			msg.rep.qp.qkey = ibcm_encode_terms(3, 0x68);
		ibcm_encode(&msg, &mad);
		add_seed(&mad, sizeof(mad));
		if (kind == IBCM_REQ || kind == IBCM_REP) {
			ibcm_mark_early(&mad);
			add_seed(&mad, sizeof(mad));
		}
	}
	ibcm_encode_hello(&(struct ibcm_hello) { .epoch = 1 }, &hello);
	add_seed(&hello, sizeof(hello));
	ibcm_probe_encode(&probe, &probe_mad);
	add_seed(&probe_mad, sizeof(probe_mad));
	ibcm_probe_encode_answer(&probe, &(struct ibcm_probe_answer) { .unknown = 1 }, &probe_mad);
	add_seed(&probe_mad, sizeof(probe_mad));
}
