/* SPDX-License-Identifier: GPL-2.0 */
/* The retransmission schedule of one message, and the protocol's timeout exponents. */
#ifndef IB_CM_BACKOFF_H
#define IB_CM_BACKOFF_H

#include <linux/types.h>

/* The delay before the first early copy while the RTT to the peer is unknown. */
#define IBCM_INITIAL_RTO_MS	28
#define IBCM_MAX_EARLY_COPIES	5
/* The delay before a send that the device has refused is tried again. It then doubles. */
#define IBCM_SEND_RETRY_MS	32

/**
 * struct ibcm_backoff - when one message is retransmitted, and when we give up
 * @interval_ms: the time from each standard send to the next
 * @retransmits: how many standard retransmissions have been made
 * @retransmits_left: how many more standard retransmissions are allowed
 * @early_sent: how many early copies have been sent
 * @early_left: how many more early copies are allowed
 * @send_failures: how often in a row the device has refused the current standard send
 * @extended: an MRA has extended @interval_ms, which is allowed only once
 *
 * The id's lock guards every field.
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

/* @interval_ms is reduced if necessary, so that the total timeout fits in 31 bits. */
void ibcm_backoff_init(struct ibcm_backoff *backoff, u32 interval_ms, u8 retransmits, bool early);

/* The interval has expired. Returns true to retransmit, or false to give up. */
bool ibcm_backoff_next_retransmit(struct ibcm_backoff *backoff);

/* The device has refused a standard send. Returns the delay before it is tried again. */
u32 ibcm_backoff_send_failed(struct ibcm_backoff *backoff);

/*
 * Returns the delay before the next early copy. The delay starts at @rto_ms and doubles
 * with each copy, and @random adds up to half as much again as jitter.
 */
u32 ibcm_backoff_early_delay(const struct ibcm_backoff *backoff, u32 rto_ms, u32 random);

/*
 * Defers an early copy that is due but not allowed yet, @age_ms after the first send.
 * Returns the further delay. If that would reach past the first interval, this ends the
 * early copies and returns 0.
 */
u32 ibcm_backoff_defer_early(struct ibcm_backoff *backoff, u32 age_ms, u32 rto_ms);

/* An MRA has asked for @service_ms. Returns true if the interval restarts, with the new length. */
bool ibcm_backoff_extend(struct ibcm_backoff *backoff, u32 service_ms);

/* Converts the protocol's 5-bit timeout, 4.096 us * 2^@exponent, to at least 1 ms. */
u32 ibcm_exponent_to_ms(u8 exponent);

/* Returns the exponent nearest to 2 * @packet_life + @ack_delay, both given as exponents. */
u8 ibcm_ack_timeout(u8 packet_life, u8 ack_delay);

#endif /* IB_CM_BACKOFF_H */
