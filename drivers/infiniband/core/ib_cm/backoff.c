// SPDX-License-Identifier: GPL-2.0
/*
 * The retransmission schedule of one message, with exponential backoff.
 *
 * Standard retransmissions keep exactly to the interval and the count that the REQ
 * declares. Early copies are sent in addition to them, and the delay before each early copy
 * is twice the delay before the previous one. This file is only arithmetic, so that the
 * unit tests can run it on the host; retransmit.c acts on the results.
 */
#include <linux/build_bug.h>
#include <linux/limits.h>
#include <linux/minmax.h>

#include "backoff.h"

#define MAX_EXPONENT 31

u32 ibcm_exponent_to_ms(u8 exponent)
{
	exponent &= MAX_EXPONENT;
	return exponent > 8 ? 1U << (exponent - 8) : 1;
}

u8 ibcm_ack_timeout(u8 packet_life, u8 ack_delay)
{
	int rtt = packet_life + 1;
	int larger = max_t(int, rtt, ack_delay);
	int smaller = min_t(int, rtt, ack_delay);

	return min(larger + (larger - smaller <= 1), MAX_EXPONENT);
}

void ibcm_backoff_init(struct ibcm_backoff *backoff, u32 interval_ms, u8 retransmits, bool early)
{
	u8 copies = 0;

	interval_ms = clamp_t(u32, interval_ms, 1, S32_MAX / (retransmits + 1));
	/*
	 * Allow only as many early copies as have a delay, jitter included, shorter than
	 * the declared interval.
	 */
	while (early && retransmits && copies < IBCM_MAX_EARLY_COPIES &&
	       (2U * IBCM_INITIAL_RTO_MS << copies) <= interval_ms)
		copies++;

	*backoff = (struct ibcm_backoff) {
		.interval_ms = interval_ms,
		.retransmits_left = retransmits,
		.early_left = copies,
	};
}

bool ibcm_backoff_next_retransmit(struct ibcm_backoff *backoff)
{
	if (!backoff->retransmits_left)
		return false;
	backoff->retransmits++;
	backoff->retransmits_left--;
	backoff->send_failures = 0;
	return true;
}

u32 ibcm_backoff_send_failed(struct ibcm_backoff *backoff)
{
	u32 wait_ms = IBCM_SEND_RETRY_MS << backoff->send_failures;

	if (wait_ms < backoff->interval_ms || !backoff->send_failures)
		backoff->send_failures++;
	return wait_ms;
}

u32 ibcm_backoff_early_delay(const struct ibcm_backoff *backoff, u32 rto_ms, u32 random)
{
	u32 wait_ms;

	/*
	 * A short RTO speeds up the first copy only. Otherwise a nearby peer's copies would
	 * all be used up within a very short outage.
	 */
	if (backoff->early_sent)
		rto_ms = max_t(u32, rto_ms, IBCM_INITIAL_RTO_MS);
	wait_ms = min(rto_ms << backoff->early_sent, backoff->interval_ms / 2);
	return wait_ms + random % (wait_ms / 2);
}

u32 ibcm_backoff_defer_early(struct ibcm_backoff *backoff, u32 age_ms, u32 rto_ms)
{
	/*
	 * The delay doubles each time, because in a connection storm thousands of messages
	 * are deferred like this. But a message that was lost in that storm has to get its
	 * turn once the peer answers again, so the delay stops at an eighth of the interval.
	 */
	u32 wait_ms = max(min(age_ms, backoff->interval_ms / 8), rto_ms);

	if ((u64)age_ms + wait_ms < backoff->interval_ms)
		return wait_ms;
	backoff->early_left = 0;
	return 0;
}

bool ibcm_backoff_extend(struct ibcm_backoff *backoff, u32 service_ms)
{
	if (backoff->extended)
		return false;
	backoff->extended = true;
	backoff->interval_ms =
		max(backoff->interval_ms,
		    min_t(u32, service_ms, S32_MAX / (backoff->retransmits_left + 1)));
	return true;
}
