// SPDX-License-Identifier: GPL-2.0
/*
 * The timing of repeats. A REQ declares an interval and a number of repeats,
 * and so a total patience. We keep to the number and to the total, but spend
 * up to a third of the repeats early, each after twice the wait of the one
 * before, and spread the others evenly over the time that is left.
 */
#include <linux/limits.h>
#include <linux/minmax.h>

#include "retry.h"

#define MAX_EXPONENT 31

u32 ibcm_exponent_ms(u8 exponent)
{
	exponent &= MAX_EXPONENT;
	return exponent > 8 ? 1U << (exponent - 8) : 1;
}

u8 ibcm_ack_timeout(u8 packet_life, u8 ack_delay)
{
	int round_trip = packet_life + 1;
	int larger = max_t(int, round_trip, ack_delay);
	int smaller = min_t(int, round_trip, ack_delay);

	return min(larger + (larger - smaller <= 1), MAX_EXPONENT);
}

void ibcm_retry_init(struct ibcm_retry *retry, u32 interval_ms, u8 repeats, bool early)
{
	u8 early_repeats = 0;

	interval_ms = clamp_t(u32, interval_ms, 1, S32_MAX / (repeats + 1));
	/* With its jitter, an early wait must be shorter than a declared one. */
	while (early && early_repeats < min(repeats / 3, IBCM_EARLY_REPEATS) &&
	       (2U * IBCM_FIRST_REPEAT_MS << early_repeats) <= interval_ms)
		early_repeats++;

	*retry = (struct ibcm_retry) {
		.interval_ms = interval_ms,
		.deadline_ms = interval_ms * (repeats + 1),
		.repeats_left = repeats,
		.early_left = early_repeats,
	};
}

u32 ibcm_retry_wait(const struct ibcm_retry *retry, u32 now_ms, u32 timeout_ms, u32 random)
{
	u32 wait = 0;

	if (retry->early_left) {
		/* A near peer's quick first repeat must not use the others up as quickly. */
		if (retry->repeats)
			timeout_ms = max_t(u32, timeout_ms, IBCM_FIRST_REPEAT_MS);
		wait = min(timeout_ms << retry->repeats, retry->interval_ms / 2);
		return wait + random % (wait / 2);
	}
	if (now_ms < retry->deadline_ms)
		wait = (retry->deadline_ms - now_ms) / (retry->repeats_left + 1);
	/* However late we are, a send gets time to be answered. */
	return max(wait, min_t(u32, retry->interval_ms, IBCM_FIRST_REPEAT_MS));
}

u32 ibcm_retry_put_off(struct ibcm_retry *retry, u32 now_ms, u32 timeout_ms)
{
	/* Doubling, since a storm has thousands of requests that wait like this. */
	if (now_ms < retry->interval_ms)
		return min(max(now_ms, timeout_ms), retry->interval_ms - now_ms);

	retry->early_left = 0;
	if (!retry->deadline_ms)
		retry->repeats_left = 1;
	return 0;
}

bool ibcm_retry_repeat(struct ibcm_retry *retry)
{
	if (!retry->repeats_left)
		return false;
	retry->repeats++;
	retry->repeats_left--;
	if (retry->early_left)
		retry->early_left--;
	return true;
}

bool ibcm_retry_acknowledged(struct ibcm_retry *retry, u32 now_ms, u32 service_ms)
{
	u64 patience = service_ms;

	if (retry->extended)
		return false;
	retry->early_left = 0;

	/*
	 * An MRA that an early repeat provoked says little: without that repeat
	 * we would not have had one yet. So it earns only one service time,
	 * the repeats go on within that, and they find a lost REJ or a dead peer
	 * about as soon as they would have. A later MRA earns the full extension.
	 */
	if (!retry->repeats || now_ms >= retry->interval_ms) {
		patience *= retry->repeats + retry->repeats_left + 1;
		retry->extended = true;
	}
	retry->deadline_ms = clamp_t(u64, now_ms + patience, retry->deadline_ms, S32_MAX);
	return true;
}

void ibcm_retry_cut_short(struct ibcm_retry *retry)
{
	retry->repeats_left = retry->early_left;
	retry->deadline_ms = 0;
	retry->extended = true;
}
