// SPDX-License-Identifier: GPL-2.0
/* ib_cm's timing of retransmissions and early copies. */
#include <ib_cm/backoff.h>
#include <ib_cm/rtt.h>

#include "input.h"
#include "tap.h"

#define MAX_EXPONENT	31
#define MAX_REPEATS	15	/* in a REQ; SIDR allows 255 */
#define MAX_SENDS	256

/* What rdma_cm declares on RoCE, and what its MRA asks for. */
#define USUAL_INTERVAL	4608
#define USUAL_SERVICE	(65536 + 512)

struct plan {
	u32 interval;
	int repeats;
	bool early;
};

/* The specification's 4.096 us times 2 to the @exponent, as Linux rounds it. */
static long long ms_of(int exponent)
{
	return max((1LL << exponent) / 256, 1LL);
}

static long long patience_of(const struct plan *plan)
{
	return (long long)plan->interval * (plan->repeats + 1);
}

static struct ibcm_retry start(const struct plan *plan)
{
	struct ibcm_retry retry;

	ibcm_retry_init(&retry, plan->interval, plan->repeats, plan->early);
	return retry;
}

/* Nothing answers. Returns the time until the request gives up, from its last send so far. */
static long long run_out(struct ibcm_retry *retry)
{
	long long time = retry->interval_ms;

	while (ibcm_retry_retransmit(retry))
		time += retry->interval_ms;
	EXPECT(!ibcm_retry_retransmit(retry));
	return time;
}

static void send_copy(struct ibcm_retry *retry)
{
	retry->early_sent++;
	retry->early_left--;
}

static void try_interval(void (*check)(const struct plan *plan), u32 interval)
{
	for (int repeats = 0; repeats <= MAX_REPEATS; repeats++) {
		for (int early = 0; early <= 1; early++) {
			struct plan plan = { interval, repeats, early };

			tap_at("%u ms, %d repeats%s", interval, repeats, early ? ", early" : "");
			check(&plan);
		}
	}
}

/* Every interval that a REQ can declare, for itself or for the REP, and all short ones. */
static void try_all_plans(void (*check)(const struct plan *plan))
{
	/* Exponents up to 8 all mean 1 ms. */
	for (int timeout = 8; timeout <= MAX_EXPONENT; timeout++) {
		try_interval(check, ms_of(timeout));
		for (int life = 8; life <= MAX_EXPONENT; life++)
			try_interval(check, 2 * ms_of(life) + ms_of(timeout));
	}
	for (int interval = 1; interval <= 1024; interval++)
		try_interval(check, interval);
}

static void keeps_to_declaration(const struct plan *plan)
{
	struct ibcm_retry retry = start(plan);

	while (retry.early_left)
		send_copy(&retry);
	EXPECT_EQ(retry.interval_ms, plan->interval);
	EXPECT_EQ(run_out(&retry), patience_of(plan));
	EXPECT_EQ(retry.retransmits, plan->repeats);
}

/* For as long as twice the wait fits the interval, unless no retransmission is wanted. */
static int copies_of(const struct plan *plan)
{
	int count = 0;

	for (int n = 1; plan->early && plan->repeats && n <= IBCM_EARLY_COPIES; n++)
		count += IBCM_FIRST_REPEAT_MS << n <= plan->interval;
	return count;
}

static void backs_off(const struct plan *plan)
{
	struct ibcm_retry retry = start(plan);
	u64 random = plan->interval;

	EXPECT_EQ(retry.early_left, copies_of(plan));
	for (u32 base = IBCM_FIRST_REPEAT_MS; retry.early_left; base *= 2) {
		u32 wait = ibcm_retry_early_wait(&retry, IBCM_FIRST_REPEAT_MS,
						 input_random(&random));

		EXPECT_IN(wait, base, base * 3 / 2 - 1);
		EXPECT(wait < plan->interval);
		send_copy(&retry);
	}
}

static void test_jitter(void)
{
	struct ibcm_retry retry = start(&(struct plan) { USUAL_INTERVAL, MAX_REPEATS, true });
	u64 state = 1;

	tap_case("rdma_cm's request has five early copies, each spread over half its wait");
	EXPECT_EQ(retry.early_left, 5);
	for (u32 base = IBCM_FIRST_REPEAT_MS; retry.early_left; base *= 2) {
		bool seen[IBCM_FIRST_REPEAT_MS << IBCM_EARLY_COPIES] = {};

		tap_at("copy %d", retry.early_sent + 1);
		for (int i = 0; i < 10000; i++) {
			u32 random = i ? input_random(&state) : U32_MAX;
			u32 wait = ibcm_retry_early_wait(&retry, IBCM_FIRST_REPEAT_MS, random);

			if (EXPECT_IN(wait, base, base * 3 / 2 - 1))
				seen[wait] = true;
		}
		for (u32 wait = base; wait < base * 3 / 2; wait++)
			EXPECT(seen[wait]);
		send_copy(&retry);
	}
}

static void follows_timeout(const struct plan *plan)
{
	static const u32 timeouts[] = { IBCM_MIN_TIMEOUT_MS, 100, IBCM_MAX_TIMEOUT_MS };

	for (int i = 0; i < ARRAY_SIZE(timeouts) && copies_of(plan); i++) {
		u32 first = min(timeouts[i], plan->interval / 2);
		struct ibcm_retry retry = start(plan);

		EXPECT_IN(ibcm_retry_early_wait(&retry, timeouts[i], U32_MAX), first,
			  first * 3 / 2 - 1);
		send_copy(&retry);
		if (retry.early_left)
			EXPECT(ibcm_retry_early_wait(&retry, timeouts[i], 0) >=
			       2 * IBCM_FIRST_REPEAT_MS);
	}
}

static void loses_nothing_when_deferred(const struct plan *plan)
{
	struct ibcm_retry retry = start(plan);
	u32 age = 0;

	for (int times = 0; retry.early_left && EXPECT(times < 32); times++)
		age += ibcm_retry_defer_early(&retry, age, IBCM_FIRST_REPEAT_MS);
	EXPECT(age < plan->interval);
	EXPECT_EQ(run_out(&retry), patience_of(plan));
}

/* From the shortest service timeout and ACK timeout to the longest. */
static const u32 services[] = { 2, USUAL_SERVICE, 1 << 24 };

static void extends_once(const struct plan *plan)
{
	for (int made = 0; made <= plan->repeats; made++) {
		for (int i = 0; i < ARRAY_SIZE(services); i++) {
			long long wait = max(services[i], plan->interval);
			struct ibcm_retry retry = start(plan);

			while (retry.retransmits < made)
				ibcm_retry_retransmit(&retry);
			EXPECT(ibcm_retry_extend(&retry, services[i]));
			EXPECT(!ibcm_retry_extend(&retry, 1 << 25));
			EXPECT_EQ(run_out(&retry), wait * (plan->repeats - made + 1));
		}
	}
}

static void failed_sends_back_off(const struct plan *plan)
{
	struct ibcm_retry retry = start(plan);
	long long time = 0;

	for (u32 wait = IBCM_RESEND_MS; time < plan->interval; time += wait, wait *= 2) {
		EXPECT_EQ(ibcm_retry_send_failed(&retry), wait);
		EXPECT(retry.failures);
	}
	EXPECT_EQ(retry.retransmits_left, plan->repeats);
	if (ibcm_retry_retransmit(&retry))
		EXPECT_EQ(ibcm_retry_send_failed(&retry), IBCM_RESEND_MS);
}

/* A SIDR request's timeout and count are the caller's own. */
static void test_limits(void)
{
	static const u32 intervals[] = {
		0, 1, USUAL_INTERVAL, 1 << 23, 3 << 23, S32_MAX, 1U << 31, U32_MAX,
	};
	struct ibcm_retry retry;

	tap_case("any interval and count: the patience is cut to 31 bits, and never wraps");
	for (int i = 0; i < ARRAY_SIZE(intervals); i++) {
		for (int repeats = 0; repeats < MAX_SENDS; repeats++) {
			struct plan plan = { intervals[i], repeats, repeats % 2 };
			long long declared = max(patience_of(&plan), repeats + 1LL);

			tap_at("%u ms, %d repeats", plan.interval, repeats);
			retry = start(&plan);
			if (declared <= S32_MAX)
				EXPECT_EQ(run_out(&retry), declared);
			else
				EXPECT_IN(run_out(&retry), S32_MAX - repeats, S32_MAX);
			EXPECT_EQ(retry.retransmits, repeats);
		}
	}

	tap_case("any MRA: likewise");
	for (int repeats = 0; repeats < MAX_SENDS; repeats++) {
		tap_at("%d repeats", repeats);
		retry = start(&(struct plan) { USUAL_INTERVAL, repeats, true });
		EXPECT(ibcm_retry_extend(&retry, 1U << 31));
		EXPECT_IN(run_out(&retry), S32_MAX - repeats, S32_MAX);
	}
}

static void test_exponent(void)
{
	tap_case("an exponent is 2^(n - 8) ms, at least 1, and has 5 bits");
	EXPECT_EQ(ibcm_exponent_ms(20), 4096);
	EXPECT_EQ(2 * ibcm_exponent_ms(16) + ibcm_exponent_ms(20), USUAL_INTERVAL);
	EXPECT_EQ(ibcm_exponent_ms(24) + ibcm_exponent_ms(17), USUAL_SERVICE);
	for (int exponent = 0; exponent <= U8_MAX; exponent++) {
		tap_at("exponent %d", exponent);
		EXPECT_EQ(ibcm_exponent_ms(exponent), ms_of(exponent % 32));
	}
}

/* Worked out in units of time, not in exponents. */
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
	try_all_plans(keeps_to_declaration);
	tap_case("early copies double their wait, and each is shorter than the interval");
	try_all_plans(backs_off);
	test_jitter();
	tap_case("the first early wait is the peer's timeout");
	try_all_plans(follows_timeout);
	tap_case("early copies that are deferred end within the first interval");
	try_all_plans(loses_nothing_when_deferred);
	tap_case("the first MRA stretches every wait that is left, and shortens none");
	try_all_plans(extends_once);
	tap_case("a send that fails is tried again with back-off, and uses up no retransmission");
	try_all_plans(failed_sends_back_off);
	test_limits();
	return tap_done();
}
