// SPDX-License-Identifier: GPL-2.0
/* ib_cm's estimate of a peer's round trip, and its ration of probes. */
#include <ib_cm/backoff.h>
#include <ib_cm/rtt.h>

#include "tap.h"

/* The second is just before the clock wraps. */
static const u32 starts[] = { 50000, U32_MAX - 100 };

static u32 settle_at(struct ibcm_round_trip *trip, u32 now, u32 sample)
{
	for (int i = 0; i < 100; i++)
		ibcm_round_trip_sample(trip, now, sample);
	return ibcm_round_trip_timeout(trip, now);
}

static void follows_samples(u32 now)
{
	struct ibcm_round_trip trip = {};

	EXPECT_EQ(ibcm_round_trip_timeout(&trip, now), IBCM_FIRST_REPEAT_MS);
	EXPECT_EQ(settle_at(&trip, now, 0), IBCM_MIN_TIMEOUT_MS);
	for (u32 sample = 10; sample < 500; sample += 10)
		EXPECT_IN(settle_at(&trip, now, sample), sample + 1, sample + 12);
	EXPECT_EQ(settle_at(&trip, now, U32_MAX), IBCM_MAX_TIMEOUT_MS);
	EXPECT_EQ(settle_at(&trip, now, 1), IBCM_MIN_TIMEOUT_MS);
}

static void covers_jitter(u32 now)
{
	struct ibcm_round_trip trip = {};

	for (int i = 0; i < 100; i++) {
		ibcm_round_trip_sample(&trip, now++, i % 2 ? 20 : 80);
		EXPECT(ibcm_round_trip_timeout(&trip, now) > 80);
	}
}

static void forgets(u32 now)
{
	struct ibcm_round_trip trip = {};
	u32 timeout = settle_at(&trip, now, 200);

	EXPECT_EQ(ibcm_round_trip_timeout(&trip, now + IBCM_ROUND_TRIP_LIFE_MS), timeout);
	EXPECT_EQ(ibcm_round_trip_timeout(&trip, now + IBCM_ROUND_TRIP_LIFE_MS + 1),
		  IBCM_FIRST_REPEAT_MS);
}

static void backs_off_until_sampled(u32 now)
{
	struct ibcm_round_trip trip = {};

	settle_at(&trip, now, 1);
	ibcm_round_trip_recovered(&trip, now, 100);
	EXPECT_IN(ibcm_round_trip_timeout(&trip, now), 101, 120);
	ibcm_round_trip_peer_busy(&trip, now, 100);
	EXPECT_EQ(ibcm_round_trip_timeout(&trip, now), 200);
	ibcm_round_trip_peer_busy(&trip, now, U32_MAX);
	EXPECT_EQ(ibcm_round_trip_timeout(&trip, now), IBCM_MAX_TIMEOUT_MS);
	ibcm_round_trip_sample(&trip, now, 1);
	EXPECT_EQ(ibcm_round_trip_timeout(&trip, now), IBCM_MIN_TIMEOUT_MS);
}

static int probes_at(struct ibcm_round_trip *trip, u32 now)
{
	int count = 0;

	while (count < 100 && ibcm_round_trip_take_probe(trip, now))
		count++;
	return count;
}

static void rations_probes(u32 now)
{
	struct ibcm_round_trip trip = {};

	EXPECT_EQ(probes_at(&trip, now), IBCM_PROBES);
	EXPECT_EQ(probes_at(&trip, now + IBCM_FIRST_REPEAT_MS - 1), 0);
	now += IBCM_FIRST_REPEAT_MS;
	EXPECT_EQ(probes_at(&trip, now), 1);
	ibcm_round_trip_recovered(&trip, now, 30);
	EXPECT_EQ(probes_at(&trip, now), 2);
	for (int i = 0; i < 10; i++)
		ibcm_round_trip_recovered(&trip, now, 30);
	EXPECT_EQ(probes_at(&trip, now), IBCM_PROBES);
	ibcm_round_trip_recovered(&trip, now, 30);
	ibcm_round_trip_peer_busy(&trip, now, 30);
	EXPECT_EQ(probes_at(&trip, now), 0);
	EXPECT_EQ(probes_at(&trip, now + IBCM_ROUND_TRIP_LIFE_MS + 1), IBCM_PROBES);
}

static void backs_off_while_silent(u32 now)
{
	struct ibcm_round_trip trip = {};

	probes_at(&trip, now);
	for (int i = 0; i < 2 * IBCM_MAX_BACKOFF; i++) {
		now += IBCM_FIRST_REPEAT_MS << min(i, IBCM_MAX_BACKOFF);
		EXPECT_EQ(probes_at(&trip, now - 1), 0);
		EXPECT_EQ(probes_at(&trip, now), 1);
	}
	ibcm_round_trip_sample(&trip, now, 0);
	EXPECT_EQ(probes_at(&trip, now + IBCM_MIN_TIMEOUT_MS), 1);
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
	run("the timeout settles just above a steady round trip, within limits", follows_samples);
	run("it stays above a round trip that varies", covers_jitter);
	run("an old estimate is forgotten", forgets);
	run("an answer to a repeat, or an MRA, raises it until the next sample",
	    backs_off_until_sampled);
	run("probes are rationed, earned by answers and withheld after an MRA", rations_probes);
	run("a silent peer gets ever fewer, until it answers", backs_off_while_silent);
	return tap_done();
}
