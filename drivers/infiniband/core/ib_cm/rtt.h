/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_CM_RTT_H
#define IB_CM_RTT_H

#include <linux/types.h>

#define IBCM_MIN_TIMEOUT_MS	12
#define IBCM_MAX_TIMEOUT_MS	512
/* What was measured longer ago than this says nothing of the peer's load. */
#define IBCM_ROUND_TRIP_LIFE_MS	10000
#define IBCM_PROBES		4
#define IBCM_MAX_BACKOFF	5

/**
 * struct ibcm_round_trip - how long one peer takes to answer one kind of request
 * @mean: smoothed, in eighths of a millisecond
 * @deviation: likewise
 * @at_least_ms: a floor for the timeout, until the next sample
 * @updated_ms: when any of these three was last set
 * @probed_ms: when the last probe was allowed
 * @probes_spent: out of IBCM_PROBES
 * @backoff: how many more have gone since the last answer, up to IBCM_MAX_BACKOFF
 * @sampled: @mean and @deviation are valid
 *
 * All zero is a peer that we know nothing of. The clock may wrap. Guarded by the
 * lock of the peer.
 */
struct ibcm_round_trip {
	u32 mean;
	u32 deviation;
	u32 at_least_ms;
	u32 updated_ms;
	u32 probed_ms;
	u8 probes_spent;
	u8 backoff;
	bool sampled;
};

/* How long to wait before the first repeat. */
u32 ibcm_round_trip_timeout(struct ibcm_round_trip *trip, u32 now_ms);

/* The answer to a request's first send has come after @age_ms. */
void ibcm_round_trip_sample(struct ibcm_round_trip *trip, u32 now_ms, u32 age_ms);

/* An answer has come @age_ms after the first send, and may be to a repeat. */
void ibcm_round_trip_recovered(struct ibcm_round_trip *trip, u32 now_ms, u32 age_ms);

/* The peer says that it has a request of this age, and needs longer. */
void ibcm_round_trip_peer_busy(struct ibcm_round_trip *trip, u32 now_ms, u32 age_ms);

/* May a request be repeated early, although nothing shows that it was lost? */
bool ibcm_round_trip_take_probe(struct ibcm_round_trip *trip, u32 now_ms);

#endif /* IB_CM_RTT_H */
