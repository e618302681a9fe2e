/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_CM_RETRY_H
#define IB_CM_RETRY_H

#include <linux/types.h>

/* The wait for the first early repeat, while the round trip to the peer is not known. */
#define IBCM_FIRST_REPEAT_MS	28
#define IBCM_EARLY_REPEATS	5

/**
 * struct ibcm_retry - when one request is repeated, and when we give up
 * @interval_ms: the wait per send that the REQ declares
 * @deadline_ms: when to give up, counted from the first send; 0 if cut short
 * @repeats: how many have been sent
 * @repeats_left: how many more may be
 * @early_left: how many of those come early
 * @extended: the peer has had its one extension by MRA
 *
 * Guarded by the lock of the id.
 */
struct ibcm_retry {
	u32 interval_ms;
	u32 deadline_ms;
	u8 repeats;
	u8 repeats_left;
	u8 early_left;
	bool extended;
};

/* @repeats is at most 255; @interval_ms is cut so that the total fits 31 bits. */
void ibcm_retry_init(struct ibcm_retry *retry, u32 interval_ms, u8 repeats, bool early);

/*
 * How long to wait, @now_ms after the first send. Early waits start from
 * @timeout_ms, and @random adds up to half as much again.
 */
u32 ibcm_retry_wait(const struct ibcm_retry *retry, u32 now_ms, u32 timeout_ms, u32 random);

/* How long an early repeat that is due may wait. 0 once an ordinary one would be due. */
u32 ibcm_retry_put_off(struct ibcm_retry *retry, u32 now_ms, u32 timeout_ms);

/* The wait is over. True: send again. False: give up. */
bool ibcm_retry_repeat(struct ibcm_retry *retry);

/* An MRA asks for @service_ms. True if the current wait is to be chosen anew. */
bool ibcm_retry_acknowledged(struct ibcm_retry *retry, u32 now_ms, u32 service_ms);

/* Nobody waits for the answer any more: only the early repeats are still sent. */
void ibcm_retry_cut_short(struct ibcm_retry *retry);

/* 4.096 us times 2 to the @exponent, of which 5 bits count; at least 1 ms. */
u32 ibcm_exponent_ms(u8 exponent);

/* The exponent for twice @packet_life plus @ack_delay, to the nearest. */
u8 ibcm_ack_timeout(u8 packet_life, u8 ack_delay);

#endif /* IB_CM_RETRY_H */
