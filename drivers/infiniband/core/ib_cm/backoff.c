// SPDX-License-Identifier: GPL-2.0
/*
 * The timing of retransmissions. The standard ones keep exactly to the interval
 * and the number that the REQ declares. Early copies, which only our own CM
 * understands, come on top, each after twice the wait of the one before.
 */
#include <linux/limits.h>
#include <linux/minmax.h>

#include "backoff.h"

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

void ibcm_retry_init(struct ibcm_retry *retry, u32 interval_ms, u8 retransmits, bool early)
{
	u8 copies = 0;

	interval_ms = clamp_t(u32, interval_ms, 1, S32_MAX / (retransmits + 1));
	/* With its jitter, an early wait must be shorter than a declared one. */
	while (early && retransmits && copies < IBCM_EARLY_COPIES &&
	       (2U * IBCM_FIRST_REPEAT_MS << copies) <= interval_ms)
		copies++;

	*retry = (struct ibcm_retry) {
		.interval_ms = interval_ms,
		.retransmits_left = retransmits,
		.early_left = copies,
	};
}

bool ibcm_retry_retransmit(struct ibcm_retry *retry)
{
	if (!retry->retransmits_left)
		return false;
	retry->retransmits++;
	retry->retransmits_left--;
	retry->failures = 0;
	return true;
}

u32 ibcm_retry_send_failed(struct ibcm_retry *retry)
{
	u32 wait_ms = IBCM_RESEND_MS << retry->failures;

	if (wait_ms < retry->interval_ms || !retry->failures)
		retry->failures++;
	return wait_ms;
}

u32 ibcm_retry_early_wait(const struct ibcm_retry *retry, u32 timeout_ms, u32 random)
{
	u32 wait_ms;

	/* A near peer's quick first copy must not use the others up as quickly. */
	if (retry->early_sent)
		timeout_ms = max_t(u32, timeout_ms, IBCM_FIRST_REPEAT_MS);
	wait_ms = min(timeout_ms << retry->early_sent, retry->interval_ms / 2);
	return wait_ms + random % (wait_ms / 2);
}

u32 ibcm_retry_defer_early(struct ibcm_retry *retry, u32 age_ms, u32 timeout_ms)
{
	/* Doubling, since a storm has thousands of requests that wait like this. */
	u32 wait_ms = max(age_ms, timeout_ms);

	if ((u64)age_ms + wait_ms < retry->interval_ms)
		return wait_ms;
	retry->early_left = 0;
	return 0;
}

bool ibcm_retry_extend(struct ibcm_retry *retry, u32 service_ms)
{
	if (retry->extended)
		return false;
	retry->extended = true;
	retry->interval_ms = max(retry->interval_ms,
				 min_t(u32, service_ms, S32_MAX / (retry->retransmits_left + 1)));
	return true;
}
