// SPDX-License-Identifier: GPL-2.0
/* Tests of ib_cm/rtt.c: the RTT estimate, and the budget and backoff of probes. */
#include <ib_cm/backoff.h>
#include <ib_cm/rtt.h>

#include "expect.h"

/* The times at which each test starts. The second is just before the clock wraps. */
static const u32 starts[] = { 50000, U32_MAX - 100 };

static u32 converge_on(struct ibcm_rtt *rtt, u32 now, u32 sample)
{
	for (int i = 0; i < 100; i++)
		ibcm_rtt_sample(rtt, now, sample);
	return ibcm_rtt_rto(rtt, now);
}

static void check_follows_samples(u32 now)
{
	struct ibcm_rtt rtt = {};

	EXPECT_EQ(ibcm_rtt_rto(&rtt, now), IBCM_INITIAL_RTO_MS);
	EXPECT_EQ(converge_on(&rtt, now, 0), IBCM_MIN_RTO_MS);
	for (u32 sample = 10; sample < 500; sample += 10)
		EXPECT_IN(converge_on(&rtt, now, sample), sample + 1, sample + 12);
	EXPECT_EQ(converge_on(&rtt, now, U32_MAX), IBCM_MAX_RTO_MS);
	EXPECT_EQ(converge_on(&rtt, now, 1), IBCM_MIN_RTO_MS);
}

static void check_covers_jitter(u32 now)
{
	struct ibcm_rtt rtt = {};

	for (int i = 0; i < 100; i++) {
		ibcm_rtt_sample(&rtt, now++, i % 2 ? 20 : 80);
		EXPECT(ibcm_rtt_rto(&rtt, now) > 80);
	}
}

static void check_expiry(u32 now)
{
	struct ibcm_rtt rtt = {};
	u32 timeout = converge_on(&rtt, now, 200);

	EXPECT_EQ(ibcm_rtt_rto(&rtt, now + IBCM_RTT_LIFETIME_MS), timeout);
	EXPECT_EQ(ibcm_rtt_rto(&rtt, now + IBCM_RTT_LIFETIME_MS + 1), IBCM_INITIAL_RTO_MS);
}

static void check_min_rto(u32 now)
{
	struct ibcm_rtt rtt = {};

	converge_on(&rtt, now, 1);
	ibcm_rtt_ambiguous_sample(&rtt, now, 100);
	EXPECT_IN(ibcm_rtt_rto(&rtt, now), 101, 120);
	ibcm_rtt_peer_busy(&rtt, now, 100);
	EXPECT_EQ(ibcm_rtt_rto(&rtt, now), 200);
	ibcm_rtt_peer_busy(&rtt, now, U32_MAX);
	EXPECT_EQ(ibcm_rtt_rto(&rtt, now), IBCM_MAX_RTO_MS);
	ibcm_rtt_sample(&rtt, now, 1);
	EXPECT_EQ(ibcm_rtt_rto(&rtt, now), IBCM_MIN_RTO_MS);
}

static int probes_at(struct ibcm_rtt *rtt, u32 now)
{
	int count = 0;

	while (count < 100 && ibcm_rtt_take_probe(rtt, now))
		count++;
	return count;
}

static void check_probe_budget(u32 now)
{
	struct ibcm_rtt rtt = {};

	EXPECT_EQ(probes_at(&rtt, now), IBCM_PROBE_BUDGET);
	EXPECT_EQ(probes_at(&rtt, now + IBCM_INITIAL_RTO_MS - 1), 0);
	now += IBCM_INITIAL_RTO_MS;
	EXPECT_EQ(probes_at(&rtt, now), 1);
	ibcm_rtt_ambiguous_sample(&rtt, now, 30);
	EXPECT_EQ(probes_at(&rtt, now), 2);
	for (int i = 0; i < 10; i++)
		ibcm_rtt_ambiguous_sample(&rtt, now, 30);
	EXPECT_EQ(probes_at(&rtt, now), IBCM_PROBE_BUDGET);
	ibcm_rtt_ambiguous_sample(&rtt, now, 30);
	ibcm_rtt_peer_busy(&rtt, now, 30);
	EXPECT_EQ(probes_at(&rtt, now), 0);
	EXPECT_EQ(probes_at(&rtt, now + IBCM_RTT_LIFETIME_MS + 1), IBCM_PROBE_BUDGET);
}

static void check_probe_backoff(u32 now)
{
	struct ibcm_rtt rtt = {};

	probes_at(&rtt, now);
	for (int i = 0; i < 2 * IBCM_MAX_PROBE_BACKOFF; i++) {
		now += IBCM_INITIAL_RTO_MS << min(i, IBCM_MAX_PROBE_BACKOFF);
		EXPECT_EQ(probes_at(&rtt, now - 1), 0);
		EXPECT_EQ(probes_at(&rtt, now), 1);
	}
	ibcm_rtt_sample(&rtt, now, 0);
	EXPECT_EQ(probes_at(&rtt, now + IBCM_MIN_RTO_MS), 1);
}

static void run(const char *name, void (*check)(u32 now))
{
	tap_case("%s", name);
	for (int i = 0; i < ARRAY_SIZE(starts); i++) {
		tap_at("from %u ms", starts[i]);
		check(starts[i]);
	}
}

int main(void)
{
	run("the timeout settles just above a steady round trip, within limits",
	    check_follows_samples);
	run("it stays above a round trip that varies", check_covers_jitter);
	run("an old estimate is forgotten", check_expiry);
	run("an answer to a repeat, or an MRA, raises it until the next sample",
	    check_min_rto);
	run("probes are rationed, earned by answers and withheld after an MRA", check_probe_budget);
	run("a silent peer gets ever fewer, until it answers", check_probe_backoff);
	return tap_done();
}
