// SPDX-License-Identifier: GPL-2.0
/* Tests of ib_cm/backoff.c: the schedule of standard retransmissions and early copies. */
#include <ib_cm/backoff.h>
#include <ib_cm/rtt.h>

#include "input.h"
#include "expect.h"

#define MAX_EXPONENT	31
#define MAX_RETRIES	15	/* in a REQ; SIDR allows 255 */
#define MAX_SENDS	256

/* What rdma_cm declares on RoCE, and what its MRA asks for. */
#define USUAL_INTERVAL	4608
#define USUAL_SERVICE	(65536 + 512)

/* The arguments of ibcm_backoff_init(). */
struct params {
	u32 interval;
	int retries;
	bool early;
};

/* The specification's 4.096 us times 2 to the @exponent, as Linux rounds it. */
static long long ms_of(int exponent)
{
	return max((1LL << exponent) / 256, 1LL);
}

static long long total_timeout_of(const struct params *params)
{
	return (long long)params->interval * (params->retries + 1);
}

static struct ibcm_backoff start(const struct params *params)
{
	struct ibcm_backoff backoff;

	ibcm_backoff_init(&backoff, params->interval, params->retries, params->early);
	return backoff;
}

/* Lets every retransmission time out. Returns the time from the last send so far to giving up. */
static long long time_to_give_up(struct ibcm_backoff *backoff)
{
	long long time = backoff->interval_ms;

	while (ibcm_backoff_next_retransmit(backoff))
		time += backoff->interval_ms;
	EXPECT(!ibcm_backoff_next_retransmit(backoff));
	return time;
}

static void send_early_copy(struct ibcm_backoff *backoff)
{
	backoff->early_sent++;
	backoff->early_left--;
}

static void for_all_retries(void (*check)(const struct params *params), u32 interval)
{
	for (int retries = 0; retries <= MAX_RETRIES; retries++) {
		for (int early = 0; early <= 1; early++) {
			struct params params = { interval, retries, early };

			tap_at("%u ms, %d retries%s", interval, retries, early ? ", early" : "");
			check(&params);
		}
	}
}

/*
 * Runs @check for every interval that a REQ can declare, for itself or for the REP, and for
 * all short intervals.
 */
static void for_all_params(void (*check)(const struct params *params))
{
	/* Exponents up to 8 all mean 1 ms. */
	for (int timeout = 8; timeout <= MAX_EXPONENT; timeout++) {
		for_all_retries(check, ms_of(timeout));
		for (int life = 8; life <= MAX_EXPONENT; life++)
			for_all_retries(check, 2 * ms_of(life) + ms_of(timeout));
	}
	for (int interval = 1; interval <= 1024; interval++)
		for_all_retries(check, interval);
}

static void check_declared_schedule(const struct params *params)
{
	struct ibcm_backoff backoff = start(params);

	while (backoff.early_left)
		send_early_copy(&backoff);
	EXPECT_EQ(backoff.interval_ms, params->interval);
	EXPECT_EQ(time_to_give_up(&backoff), total_timeout_of(params));
	EXPECT_EQ(backoff.retransmits, params->retries);
}

/*
 * The expected number of early copies: one for each doubled delay that still fits twice
 * into the interval, and none if no retransmission is wanted.
 */
static int early_copies_of(const struct params *params)
{
	int count = 0;

	for (int n = 1; params->early && params->retries && n <= IBCM_MAX_EARLY_COPIES; n++)
		count += IBCM_INITIAL_RTO_MS << n <= params->interval;
	return count;
}

static void check_early_backoff(const struct params *params)
{
	struct ibcm_backoff backoff = start(params);
	u64 random = params->interval;

	EXPECT_EQ(backoff.early_left, early_copies_of(params));
	for (u32 base = IBCM_INITIAL_RTO_MS; backoff.early_left; base *= 2) {
		u32 wait = ibcm_backoff_early_delay(&backoff, IBCM_INITIAL_RTO_MS,
						    input_random(&random));

		EXPECT_IN(wait, base, base * 3 / 2 - 1);
		EXPECT(wait < params->interval);
		send_early_copy(&backoff);
	}
}

static void test_jitter(void)
{
	struct ibcm_backoff backoff = start(&(struct params) { USUAL_INTERVAL, MAX_RETRIES, true });
	u64 state = 1;

	tap_case("rdma_cm's request has five early copies, each spread over half its wait");
	EXPECT_EQ(backoff.early_left, 5);
	for (u32 base = IBCM_INITIAL_RTO_MS; backoff.early_left; base *= 2) {
		bool seen[IBCM_INITIAL_RTO_MS << IBCM_MAX_EARLY_COPIES] = {};

		tap_at("copy %d", backoff.early_sent + 1);
		for (int i = 0; i < 10000; i++) {
			u32 random = i ? input_random(&state) : U32_MAX;
			u32 wait = ibcm_backoff_early_delay(&backoff, IBCM_INITIAL_RTO_MS, random);

			if (EXPECT_IN(wait, base, base * 3 / 2 - 1))
				seen[wait] = true;
		}
		for (u32 wait = base; wait < base * 3 / 2; wait++)
			EXPECT(seen[wait]);
		send_early_copy(&backoff);
	}
}

static void check_first_delay_is_rto(const struct params *params)
{
	static const u32 timeouts[] = { IBCM_MIN_RTO_MS, 100, IBCM_MAX_RTO_MS };

	for (int i = 0; i < ARRAY_SIZE(timeouts) && early_copies_of(params); i++) {
		u32 first = min(timeouts[i], params->interval / 2);
		struct ibcm_backoff backoff = start(params);

		EXPECT_IN(ibcm_backoff_early_delay(&backoff, timeouts[i], U32_MAX), first,
			  first * 3 / 2 - 1);
		send_early_copy(&backoff);
		if (backoff.early_left)
			EXPECT(ibcm_backoff_early_delay(&backoff, timeouts[i], 0) >=
			       2 * IBCM_INITIAL_RTO_MS);
	}
}

static void check_deferred_copies(const struct params *params)
{
	struct ibcm_backoff backoff = start(params);
	u32 age = 0;

	for (int times = 0; backoff.early_left && EXPECT(times < 32); times++)
		age += ibcm_backoff_defer_early(&backoff, age, IBCM_INITIAL_RTO_MS);
	EXPECT(age < params->interval);
	/* The copy is considered until shortly before the standard retransmission. */
	EXPECT(!age || params->interval - age <= max(params->interval / 8, IBCM_INITIAL_RTO_MS));
	EXPECT_EQ(time_to_give_up(&backoff), total_timeout_of(params));
}

/* Times that an MRA can ask for, from the shortest to the longest. */
static const u32 services[] = { 2, USUAL_SERVICE, 1 << 24 };

static void check_mra_extends_once(const struct params *params)
{
	for (int made = 0; made <= params->retries; made++) {
		for (int i = 0; i < ARRAY_SIZE(services); i++) {
			long long wait = max(services[i], params->interval);
			struct ibcm_backoff backoff = start(params);

			while (backoff.retransmits < made)
				ibcm_backoff_next_retransmit(&backoff);
			EXPECT(ibcm_backoff_extend(&backoff, services[i]));
			EXPECT(!ibcm_backoff_extend(&backoff, 1 << 25));
			EXPECT_EQ(time_to_give_up(&backoff), wait * (params->retries - made + 1));
		}
	}
}

static void check_send_error_backoff(const struct params *params)
{
	struct ibcm_backoff backoff = start(params);
	long long time = 0;

	for (u32 wait = IBCM_SEND_RETRY_MS; time < params->interval; time += wait, wait *= 2) {
		EXPECT_EQ(ibcm_backoff_send_failed(&backoff), wait);
		EXPECT(backoff.send_failures);
	}
	EXPECT_EQ(backoff.retransmits_left, params->retries);
	if (ibcm_backoff_next_retransmit(&backoff))
		EXPECT_EQ(ibcm_backoff_send_failed(&backoff), IBCM_SEND_RETRY_MS);
}

/* A consumer can choose any timeout and retry count for a SIDR REQ. */
static void test_limits(void)
{
	static const u32 intervals[] = {
		0, 1, USUAL_INTERVAL, 1 << 23, 3 << 23, S32_MAX, 1U << 31, U32_MAX,
	};
	struct ibcm_backoff backoff;

	tap_case("any interval and count: the patience is cut to 31 bits, and never wraps");
	for (int i = 0; i < ARRAY_SIZE(intervals); i++) {
		for (int retries = 0; retries < MAX_SENDS; retries++) {
			struct params params = { intervals[i], retries, retries % 2 };
			long long declared = max(total_timeout_of(&params), retries + 1LL);

			tap_at("%u ms, %d retries", params.interval, retries);
			backoff = start(&params);
			if (declared <= S32_MAX)
				EXPECT_EQ(time_to_give_up(&backoff), declared);
			else
				EXPECT_IN(time_to_give_up(&backoff), S32_MAX - retries, S32_MAX);
			EXPECT_EQ(backoff.retransmits, retries);
		}
	}

	tap_case("any MRA: likewise");
	for (int retries = 0; retries < MAX_SENDS; retries++) {
		tap_at("%d retries", retries);
		backoff = start(&(struct params) { USUAL_INTERVAL, retries, true });
		EXPECT(ibcm_backoff_extend(&backoff, 1U << 31));
		EXPECT_IN(time_to_give_up(&backoff), S32_MAX - retries, S32_MAX);
	}
}

static void test_exponent(void)
{
	tap_case("an exponent is 2^(n - 8) ms, at least 1, and has 5 bits");
	EXPECT_EQ(ibcm_exponent_to_ms(20), 4096);
	EXPECT_EQ(2 * ibcm_exponent_to_ms(16) + ibcm_exponent_to_ms(20), USUAL_INTERVAL);
	EXPECT_EQ(ibcm_exponent_to_ms(24) + ibcm_exponent_to_ms(17), USUAL_SERVICE);
	for (int exponent = 0; exponent <= U8_MAX; exponent++) {
		tap_at("exponent %d", exponent);
		EXPECT_EQ(ibcm_exponent_to_ms(exponent), ms_of(exponent % 32));
	}
}

/* The expected result, computed in units of time and not with exponents. */
static int nearest_exponent(int packet_life, int ack_delay)
{
	long long time = 2 * (1LL << min(packet_life, 40)) + (1LL << min(ack_delay, 40));
	int exponent = 0;

	while (exponent < MAX_EXPONENT && 2 * time >= 3 * (1LL << exponent))
		exponent++;
	return exponent;
}

static void test_ack_timeout(void)
{
	tap_case("the ACK timeout is the exponent nearest to twice the packet life plus the delay");
	EXPECT_EQ(ibcm_ack_timeout(16, 15), 17);
	EXPECT_EQ(ibcm_ack_timeout(16, 16), 18);
	for (int life = 0; life <= U8_MAX; life++) {
		for (int delay = 0; delay <= U8_MAX; delay++) {
			tap_at("packet life %d, delay %d", life, delay);
			EXPECT_EQ(ibcm_ack_timeout(life, delay), nearest_exponent(life, delay));
		}
	}
}

int main(void)
{
	test_exponent();
	test_ack_timeout();
	tap_case("the standard sends are the declared ones, whatever early copies have gone");
	for_all_params(check_declared_schedule);
	tap_case("early copies double their wait, and each is shorter than the interval");
	for_all_params(check_early_backoff);
	test_jitter();
	tap_case("the first early wait is the peer's timeout");
	for_all_params(check_first_delay_is_rto);
	tap_case("early copies that are deferred end within the first interval");
	for_all_params(check_deferred_copies);
	tap_case("the first MRA stretches every wait that is left, and shortens none");
	for_all_params(check_mra_extends_once);
	tap_case("a send that fails is tried again with back-off, and uses up no retransmission");
	for_all_params(check_send_error_backoff);
	test_limits();
	return tap_done();
}
