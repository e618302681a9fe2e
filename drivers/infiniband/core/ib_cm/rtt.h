/* SPDX-License-Identifier: GPL-2.0 */
/* The round-trip time (RTT) estimate for one peer and one class of message. */
#ifndef IB_CM_RTT_H
#define IB_CM_RTT_H

#include <linux/types.h>

#define IBCM_MIN_RTO_MS		12
#define IBCM_MAX_RTO_MS		512
/* An estimate that is older than this says nothing about the peer's load, and is discarded. */
#define IBCM_RTT_LIFETIME_MS	10000
#define IBCM_PROBE_BUDGET	4
#define IBCM_MAX_PROBE_BACKOFF	5

/**
 * struct ibcm_rtt - how long one peer takes to respond to one class of message
 * @srtt: the smoothed RTT, in eighths of a millisecond
 * @rttvar: its mean deviation, in the same unit
 * @min_rto_ms: a lower bound for the RTO, until the next sample
 * @updated_ms: when any of the three fields above was last set
 * @probed_ms: when the last probe was allowed
 * @probes_used: how much of IBCM_PROBE_BUDGET has been used
 * @probe_backoff: how many probes beyond the budget have been sent since the last
 *	response, up to IBCM_MAX_PROBE_BACKOFF
 * @sampled: @srtt and @rttvar are valid
 *
 * A zeroed struct stands for a peer that we know nothing about. The millisecond clock may
 * wrap. The peer's lock guards every field.
 */
struct ibcm_rtt {
	u32 srtt;
	u32 rttvar;
	u32 min_rto_ms;
	u32 updated_ms;
	u32 probed_ms;
	u8 probes_used;
	u8 probe_backoff;
	bool sampled;
};

/* Returns the retransmission timeout (RTO): the delay before the first early copy. */
u32 ibcm_rtt_rto(struct ibcm_rtt *rtt, u32 now_ms);

/* A response has arrived @age_ms after the first send, and is known to be for that send. */
void ibcm_rtt_sample(struct ibcm_rtt *rtt, u32 now_ms, u32 age_ms);

/* A response has arrived @age_ms after the first send, but may be for a retransmission. */
void ibcm_rtt_ambiguous_sample(struct ibcm_rtt *rtt, u32 now_ms, u32 age_ms);

/* An MRA has arrived for a message that is @age_ms old: the peer has it, but is busy. */
void ibcm_rtt_peer_busy(struct ibcm_rtt *rtt, u32 now_ms, u32 age_ms);

/* May an early copy be sent, although nothing shows a loss? If so, this counts the probe. */
bool ibcm_rtt_take_probe(struct ibcm_rtt *rtt, u32 now_ms);

#endif /* IB_CM_RTT_H */
