// SPDX-License-Identifier: GPL-2.0
/*
 * Round-trip time (RTT) estimation. It gives the retransmission timeout (RTO) after which
 * the first early copy is sent, and is computed as in TCP (RFC 6298).
 *
 * The RTT here includes the time that the peer's consumer takes to respond, so silence
 * means a busy peer as often as it means a loss. An early copy that is sent without any
 * evidence of loss is called a probe, and probes have a budget. A few may be sent at once,
 * and each one that is answered earns more. Beyond that they go one at a time, with a
 * backoff that doubles for as long as the peer stays silent.
 *
 * This file is only arithmetic, so that the unit tests can run it on the host. peer.c keeps
 * one estimate for each peer and message class.
 */
#include <linux/build_bug.h>
#include <linux/minmax.h>

#include "backoff.h"
#include "rtt.h"

#define RTT_SCALE 8

/*
 * The RTO exceeds the smoothed RTT by at least this, since the timer ticks only every few
 * milliseconds.
 */
#define MIN_MARGIN_MS 8U

static void ibcm_rtt_expire(struct ibcm_rtt *rtt, u32 now_ms)
{
	if (now_ms - rtt->updated_ms <= IBCM_RTT_LIFETIME_MS)
		return;
	rtt->sampled = false;
	rtt->min_rto_ms = 0;
}

u32 ibcm_rtt_rto(struct ibcm_rtt *rtt, u32 now_ms)
{
	u32 rto = IBCM_INITIAL_RTO_MS;

	ibcm_rtt_expire(rtt, now_ms);
	if (rtt->sampled)
		rto = rtt->srtt / RTT_SCALE + max(4 * rtt->rttvar / RTT_SCALE, MIN_MARGIN_MS);
	rto = max(rto, rtt->min_rto_ms);
	return clamp_t(u32, rto, IBCM_MIN_RTO_MS, IBCM_MAX_RTO_MS);
}

void ibcm_rtt_sample(struct ibcm_rtt *rtt, u32 now_ms, u32 age_ms)
{
	u32 sample = min_t(u32, age_ms, IBCM_MAX_RTO_MS) * RTT_SCALE;

	ibcm_rtt_expire(rtt, now_ms);
	if (rtt->sampled) {
		u32 error = max(sample, rtt->srtt) - min(sample, rtt->srtt);

		rtt->rttvar = (3 * rtt->rttvar + error) / 4;
		rtt->srtt = (7 * rtt->srtt + sample) / 8;
	} else {
		rtt->rttvar = sample / 2;
		rtt->srtt = sample;
	}
	rtt->sampled = true;
	rtt->min_rto_ms = 0;
	rtt->probe_backoff = 0;
	rtt->updated_ms = now_ms;
}

/*
 * Keeps the RTO at or above @wait_ms until the next sample. Otherwise a peer that is slower
 * than the RTO would always get an early copy, and would never yield a sample.
 */
static void ibcm_rtt_raise_min_rto(struct ibcm_rtt *rtt, u32 now_ms, u32 wait_ms)
{
	ibcm_rtt_expire(rtt, now_ms);
	rtt->min_rto_ms = max(rtt->min_rto_ms, wait_ms);
	rtt->probe_backoff = 0;
	rtt->updated_ms = now_ms;
}

void ibcm_rtt_ambiguous_sample(struct ibcm_rtt *rtt, u32 now_ms, u32 age_ms)
{
	ibcm_rtt_raise_min_rto(rtt, now_ms, min_t(u32, age_ms, IBCM_MAX_RTO_MS) + MIN_MARGIN_MS);
	rtt->probes_used -= min_t(u8, rtt->probes_used, 2);
}

void ibcm_rtt_peer_busy(struct ibcm_rtt *rtt, u32 now_ms, u32 age_ms)
{
	ibcm_rtt_raise_min_rto(rtt, now_ms, 2 * min_t(u32, age_ms, IBCM_MAX_RTO_MS));
	rtt->probes_used = IBCM_PROBE_BUDGET;
}

bool ibcm_rtt_take_probe(struct ibcm_rtt *rtt, u32 now_ms)
{
	u32 since_probe_ms = now_ms - rtt->probed_ms;

	if (since_probe_ms > IBCM_RTT_LIFETIME_MS) {
		rtt->probes_used = 0;
		rtt->probe_backoff = 0;
	}
	if (rtt->probes_used < IBCM_PROBE_BUDGET)
		rtt->probes_used++;
	else if (since_probe_ms < ibcm_rtt_rto(rtt, now_ms) << rtt->probe_backoff)
		return false;
	else if (rtt->probe_backoff < IBCM_MAX_PROBE_BACKOFF)
		rtt->probe_backoff++;
	rtt->probed_ms = now_ms;
	return true;
}
