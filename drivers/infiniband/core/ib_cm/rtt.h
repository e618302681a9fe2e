/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_CM_RTT_H
#define IB_CM_RTT_H

#include <linux/types.h>

#define IBCM_MIN_RTO_MS	12
#define IBCM_MAX_RTO_MS	512
/* What was measured longer ago than this says nothing of the peer's load. */
#define IBCM_RTT_LIFETIME_MS	10000
#define IBCM_PROBE_BUDGET		4
#define IBCM_MAX_PROBE_BACKOFF	5

/**
 * struct ibcm_rtt - how long one peer takes to answer one kind of request
 * @srtt: smoothed, in eighths of a millisecond
 * @rttvar: likewise
 * @min_rto_ms: a floor for the timeout, until the next sample
 * @updated_ms: when any of these three was last set
 * @probed_ms: when the last probe was allowed
 * @probes_used: out of IBCM_PROBE_BUDGET
 * @probe_backoff: how many more have gone since the last answer, up to IBCM_MAX_PROBE_BACKOFF
 * @sampled: @srtt and @rttvar are valid
 *
 * All zero is a peer that we know nothing of. The clock may wrap. Guarded by the
 * lock of the peer.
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

/* How long to wait before the first repeat. */
u32 ibcm_rtt_rto(struct ibcm_rtt *rtt, u32 now_ms);

/* The answer to a request's first send has come after @age_ms. */
void ibcm_rtt_sample(struct ibcm_rtt *rtt, u32 now_ms, u32 age_ms);

/* An answer has come @age_ms after the first send, and may be to a repeat. */
void ibcm_rtt_ambiguous_sample(struct ibcm_rtt *rtt, u32 now_ms, u32 age_ms);

/* The peer says that it has a request of this age, and needs longer. */
void ibcm_rtt_peer_busy(struct ibcm_rtt *rtt, u32 now_ms, u32 age_ms);

/* May a request be repeated early, although nothing shows that it was lost? */
bool ibcm_rtt_take_probe(struct ibcm_rtt *rtt, u32 now_ms);

#endif /* IB_CM_RTT_H */
