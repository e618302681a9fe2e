// SPDX-License-Identifier: GPL-2.0
/*
 * The time before an early repeat, estimated as TCP does (RFC 6298). A round
 * trip here includes the peer's consumer, so silence means a busy peer as often
 * as a loss. Repeats on mere suspicion, probes, are therefore rationed: a few at
 * once, more for each that was answered, and else one at a time, with a wait that
 * doubles for as long as the peer is silent.
 */
#include <linux/minmax.h>

#include "backoff.h"
#include "rtt.h"

#define SCALE 8

/* Over the mean, for a timer that ticks every few milliseconds. */
#define MIN_MARGIN_MS 8U

static void forget_if_old(struct ibcm_round_trip *trip, u32 now_ms)
{
	if (now_ms - trip->updated_ms <= IBCM_ROUND_TRIP_LIFE_MS)
		return;
	trip->sampled = false;
	trip->at_least_ms = 0;
}

u32 ibcm_round_trip_timeout(struct ibcm_round_trip *trip, u32 now_ms)
{
	u32 timeout = IBCM_FIRST_REPEAT_MS;

	forget_if_old(trip, now_ms);
	if (trip->sampled)
		timeout = trip->mean / SCALE + max(4 * trip->deviation / SCALE, MIN_MARGIN_MS);
	timeout = max(timeout, trip->at_least_ms);
	return clamp_t(u32, timeout, IBCM_MIN_TIMEOUT_MS, IBCM_MAX_TIMEOUT_MS);
}

void ibcm_round_trip_sample(struct ibcm_round_trip *trip, u32 now_ms, u32 age_ms)
{
	u32 sample = min_t(u32, age_ms, IBCM_MAX_TIMEOUT_MS) * SCALE;

	forget_if_old(trip, now_ms);
	if (trip->sampled) {
		u32 error = max(sample, trip->mean) - min(sample, trip->mean);

		trip->deviation = (3 * trip->deviation + error) / 4;
		trip->mean = (7 * trip->mean + sample) / 8;
	} else {
		trip->deviation = sample / 2;
		trip->mean = sample;
	}
	trip->sampled = true;
	trip->at_least_ms = 0;
	trip->backoff = 0;
	trip->updated_ms = now_ms;
}

/* Without this, a peer that is slower than our timeout would never yield a sample. */
static void wait_at_least(struct ibcm_round_trip *trip, u32 now_ms, u32 wait_ms)
{
	forget_if_old(trip, now_ms);
	trip->at_least_ms = max(trip->at_least_ms, wait_ms);
	trip->backoff = 0;
	trip->updated_ms = now_ms;
}

void ibcm_round_trip_recovered(struct ibcm_round_trip *trip, u32 now_ms, u32 age_ms)
{
	wait_at_least(trip, now_ms, min_t(u32, age_ms, IBCM_MAX_TIMEOUT_MS) + MIN_MARGIN_MS);
	trip->probes_spent -= min_t(u8, trip->probes_spent, 2);
}

void ibcm_round_trip_peer_busy(struct ibcm_round_trip *trip, u32 now_ms, u32 age_ms)
{
	wait_at_least(trip, now_ms, 2 * min_t(u32, age_ms, IBCM_MAX_TIMEOUT_MS));
	trip->probes_spent = IBCM_PROBES;
}

bool ibcm_round_trip_take_probe(struct ibcm_round_trip *trip, u32 now_ms)
{
	u32 quiet_ms = now_ms - trip->probed_ms;

	if (quiet_ms > IBCM_ROUND_TRIP_LIFE_MS) {
		trip->probes_spent = 0;
		trip->backoff = 0;
	}
	if (trip->probes_spent < IBCM_PROBES)
		trip->probes_spent++;
	else if (quiet_ms < ibcm_round_trip_timeout(trip, now_ms) << trip->backoff)
		return false;
	else if (trip->backoff < IBCM_MAX_BACKOFF)
		trip->backoff++;
	trip->probed_ms = now_ms;
	return true;
}
