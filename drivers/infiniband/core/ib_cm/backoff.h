/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_CM_BACKOFF_H
#define IB_CM_BACKOFF_H

#include <linux/types.h>

/* The wait for the first early copy, while the round trip to the peer is not known. */
#define IBCM_INITIAL_RTO_MS	28
#define IBCM_MAX_EARLY_COPIES	5
/* The first wait after a send that the device has refused; it then doubles. */
#define IBCM_SEND_RETRY_MS		32

/**
 * struct ibcm_backoff - when one request is retransmitted, and when we give up
 * @interval_ms: the wait after each standard send
 * @retransmits: how many standard retransmissions have been made
 * @retransmits_left: how many more may be
 * @early_sent: how many early copies have been made
 * @early_left: how many more may be
 * @send_failures: how often in a row the current standard send has failed to go
 * @extended: the peer has had its one extension by MRA
 *
 * Guarded by the lock of the id.
 */
struct ibcm_backoff {
	u32 interval_ms;
	u8 retransmits;
	u8 retransmits_left;
	u8 early_sent;
	u8 early_left;
	u8 send_failures;
	bool extended;
};

/* @interval_ms is cut so that the total fits 31 bits. */
void ibcm_backoff_init(struct ibcm_backoff *backoff, u32 interval_ms, u8 retransmits, bool early);

/* The interval is over. True: retransmit. False: give up. */
bool ibcm_backoff_next_retransmit(struct ibcm_backoff *backoff);

/* A standard send has failed to go. Returns how long to wait before it is tried again. */
u32 ibcm_backoff_send_failed(struct ibcm_backoff *backoff);

/* The wait for the next early copy. It grows from @rto_ms; @random adds up to half. */
u32 ibcm_backoff_early_delay(const struct ibcm_backoff *backoff, u32 rto_ms, u32 random);

/*
 * An early copy that is due may not go yet, @age_ms after the first send. Returns how long
 * to wait, or 0 if the first interval would be over by then, which ends the early copies.
 */
u32 ibcm_backoff_defer_early(struct ibcm_backoff *backoff, u32 age_ms, u32 rto_ms);

/* An MRA asks for @service_ms. True if the interval begins anew. */
bool ibcm_backoff_extend(struct ibcm_backoff *backoff, u32 service_ms);

/* 4.096 us times 2 to the @exponent, of which 5 bits count; at least 1 ms. */
u32 ibcm_exponent_to_ms(u8 exponent);

/* The exponent for twice @packet_life plus @ack_delay, to the nearest. */
u8 ibcm_ack_timeout(u8 packet_life, u8 ack_delay);

#endif /* IB_CM_BACKOFF_H */
