// SPDX-License-Identifier: GPL-2.0
/* ib_cm's timing of repeats, on a simulated clock of 64 bits. */
#include <ib_cm/retry.h>
#include <ib_cm/round_trip.h>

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

/* One request that gets no answer. The first send is at time 0. */
struct run {
	struct ibcm_retry retry;
	u32 timeout;
	u64 random;
	long long now;
	int sends;
	u32 waits[MAX_SENDS];	/* after each send */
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

static void start(struct run *run, const struct plan *plan)
{
	*run = (struct run) { .random = plan->interval * MAX_SENDS + plan->repeats, .sends = 1 };
	run->timeout = IBCM_FIRST_REPEAT_MS;
	ibcm_retry_init(&run->retry, plan->interval, plan->repeats, plan->early);
}

/* Wait, with a timer that is @late, and repeat. False if the request gave up instead. */
static bool advance(struct run *run, u32 late)
{
	u32 wait = ibcm_retry_wait(&run->retry, run->now, run->timeout,
				   input_random(&run->random));

	/* A timer of 0 would spin, and one of 2^31 would look expired. */
	EXPECT_IN(wait, 1, S32_MAX);
	run->waits[run->sends - 1] = wait;
	run->now += (long long)wait + late;
	if (!ibcm_retry_repeat(&run->retry) || !EXPECT(run->sends < MAX_SENDS))
		return false;
	run->sends++;
	return true;
}

static void finish(struct run *run, u32 late)
{
	while (advance(run, late))
		;
	EXPECT(!ibcm_retry_repeat(&run->retry));
}

static void advance_to_send(struct run *run, int send)
{
	while (run->sends < send && EXPECT(advance(run, 0)))
		;
}

static bool acknowledge(struct run *run, u32 service)
{
	return ibcm_retry_acknowledged(&run->retry, run->now, service);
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
	struct run run;

	start(&run, plan);
	finish(&run, 0);
	EXPECT_EQ(run.sends, plan->repeats + 1);
	EXPECT_EQ(run.now, patience_of(plan));
}

static void survives_late_timers(const struct plan *plan)
{
	const u32 delays[] = { 1, 4, plan->interval, 3 * plan->interval };
	struct run run;

	for (int i = 0; i < ARRAY_SIZE(delays); i++) {
		start(&run, plan);
		finish(&run, delays[i]);
		EXPECT_EQ(run.sends, plan->repeats + 1);
		EXPECT(run.now - delays[i] >= patience_of(plan));
		/* Catching up must not turn into a burst. */
		for (int send = 0; send < run.sends; send++)
			EXPECT(run.waits[send] >= min_t(u32, plan->interval, IBCM_FIRST_REPEAT_MS));
	}
}

/* Up to a third of the repeats, for as long as twice the wait fits the interval. */
static int early_repeats_of(const struct plan *plan)
{
	int count = 0;

	for (int n = 1; plan->early && n <= IBCM_EARLY_REPEATS; n++)
		count += 3 * n <= plan->repeats && IBCM_FIRST_REPEAT_MS << n <= plan->interval;
	return count;
}

static void backs_off(const struct plan *plan)
{
	int early = early_repeats_of(plan);
	struct run run;

	start(&run, plan);
	finish(&run, 0);
	for (int send = 0; send < run.sends; send++) {
		u32 base = IBCM_FIRST_REPEAT_MS << min(send, early);
		u32 wait = run.waits[send];

		if (send < early) {
			EXPECT_IN(wait, base, base * 3 / 2 - 1);
			EXPECT(wait < plan->interval);
		} else if (early) {
			/* The time that was saved is spread evenly. */
			EXPECT(wait >= plan->interval);
			EXPECT_IN(wait, run.waits[early], run.waits[early] + 1);
		} else {
			EXPECT_EQ(wait, plan->interval);
		}
	}
}

static void test_jitter(void)
{
	const struct plan plan = { USUAL_INTERVAL, MAX_REPEATS, true };
	struct run run;

	tap_case("rdma_cm's request has five early repeats, the first after tens of ms");
	EXPECT_EQ(early_repeats_of(&plan), 5);
	start(&run, &plan);
	advance_to_send(&run, 2);
	EXPECT_IN(run.now, 10, 99);
	advance_to_send(&run, 6);
	EXPECT(run.now < plan.interval);

	tap_case("jitter spreads an early repeat over half its wait");
	start(&run, &plan);
	for (int send = 0; send < early_repeats_of(&plan); send++) {
		u32 base = IBCM_FIRST_REPEAT_MS << send;
		bool seen[IBCM_FIRST_REPEAT_MS << IBCM_EARLY_REPEATS] = {};

		tap_at("after send %d", send + 1);
		for (int i = 0; i < 10000; i++) {
			u32 random = i ? input_random(&run.random) : U32_MAX;
			u32 wait = ibcm_retry_wait(&run.retry, run.now, run.timeout, random);

			if (EXPECT_IN(wait, base, base * 3 / 2 - 1))
				seen[wait] = true;
		}
		for (u32 wait = base; wait < base * 3 / 2; wait++)
			EXPECT(seen[wait]);
		advance(&run, 0);
	}
}

static void follows_timeout(const struct plan *plan)
{
	static const u32 timeouts[] = { IBCM_MIN_TIMEOUT_MS, 100, IBCM_MAX_TIMEOUT_MS };
	struct run run;

	for (int i = 0; i < ARRAY_SIZE(timeouts); i++) {
		u32 first = min(timeouts[i], plan->interval / 2);

		start(&run, plan);
		run.timeout = timeouts[i];
		finish(&run, 0);
		EXPECT_EQ(run.sends, plan->repeats + 1);
		EXPECT_EQ(run.now, patience_of(plan));
		if (early_repeats_of(plan))
			EXPECT_IN(run.waits[0], first, first * 3 / 2 - 1);
	}
}

/* Returns how often it was put off. */
static int put_off_throughout(struct run *run)
{
	int times = 0;

	for (; run->retry.early_left && EXPECT(times < 32); times++)
		run->now += ibcm_retry_put_off(&run->retry, run->now, run->timeout);
	return times;
}

static void loses_nothing_when_put_off(const struct plan *plan)
{
	struct run run;

	if (!early_repeats_of(plan))
		return;
	start(&run, plan);
	put_off_throughout(&run);
	EXPECT_EQ(run.now, plan->interval);
	EXPECT(ibcm_retry_repeat(&run.retry));
	run.sends++;
	finish(&run, 0);
	EXPECT_EQ(run.sends, plan->repeats + 1);
	EXPECT_EQ(run.now, patience_of(plan));

	start(&run, plan);
	ibcm_retry_cut_short(&run.retry);
	put_off_throughout(&run);
	EXPECT(ibcm_retry_repeat(&run.retry));
	EXPECT(!ibcm_retry_repeat(&run.retry));
}

/* From the shortest service timeout and ACK timeout to the longest. */
static const u32 services[] = { 2, USUAL_SERVICE, 1 << 24 };

static void extends_once(const struct plan *plan)
{
	struct run run;

	for (int i = 0; i < ARRAY_SIZE(services); i++) {
		long long asked = 1 + (long long)services[i] * (plan->repeats + 1);

		start(&run, plan);
		run.now = 1;
		EXPECT(acknowledge(&run, services[i]));
		while (advance(&run, 0))
			EXPECT(!acknowledge(&run, 1 << 24));
		EXPECT_EQ(run.sends, plan->repeats + 1);
		/* The MRA's millisecond may be added to a wait that cannot be cut. */
		EXPECT_IN(run.now, max(asked, patience_of(plan)),
			  max(asked, patience_of(plan) + 1));
		for (int send = 0; send < run.sends; send++)
			EXPECT(run.waits[send] >= max(services[i], plan->interval - 1));
	}
}

static void takes_mra_at_any_time(const struct plan *plan)
{
	struct run run;

	for (int send = 1; send <= plan->repeats + 1; send++) {
		for (int i = 0; i < ARRAY_SIZE(services); i++) {
			long long asked;

			start(&run, plan);
			advance_to_send(&run, send);
			asked = run.now + services[i];
			EXPECT(acknowledge(&run, services[i]));
			finish(&run, 0);
			EXPECT_EQ(run.sends, plan->repeats + 1);
			EXPECT(run.now >= max(asked, patience_of(plan)));
			/* The early phase is over. */
			EXPECT(run.waits[send - 1] >= plan->interval);
		}
	}
}

/* Our peers, stock or not, send an MRA only when they see a repeat. */
static void outlasts_slow_consumer(const struct plan *plan)
{
	struct run run;

	if (!plan->repeats)
		return;
	for (int i = 0; i < ARRAY_SIZE(services); i++) {
		long long extension = (long long)services[i] * (plan->repeats + 1);
		long long earned = 0;

		start(&run, plan);
		while (advance(&run, 0)) {
			EXPECT_EQ(acknowledge(&run, services[i]), !earned);
			if (!earned && run.now >= plan->interval)
				earned = run.now;
		}
		EXPECT(earned);
		EXPECT_EQ(run.sends, plan->repeats + 1);
		EXPECT_EQ(run.now, max(earned + extension, patience_of(plan)));
	}
}

static void test_provoked_mra(void)
{
	const struct plan plan = { USUAL_INTERVAL, MAX_REPEATS, true };
	struct run run;

	tap_case("a peer that dies after an early MRA costs rdma_cm no more than a silent one");
	for (int early = 1; early <= early_repeats_of(&plan); early++) {
		tap_at("MRA to early repeat %d", early);
		start(&run, &plan);
		advance_to_send(&run, early + 1);
		EXPECT(acknowledge(&run, USUAL_SERVICE));
		finish(&run, 0);
		EXPECT_IN(run.waits[early], plan.interval, plan.interval * 3 / 2);
		EXPECT_EQ(run.now, patience_of(&plan));
	}
}

static void ends_soon_when_cut_short(const struct plan *plan)
{
	int early = early_repeats_of(plan);
	struct run run;

	for (int send = 1; send <= plan->repeats + 1; send++) {
		start(&run, plan);
		advance_to_send(&run, send);
		ibcm_retry_cut_short(&run.retry);
		EXPECT(!acknowledge(&run, USUAL_SERVICE));
		finish(&run, 0);
		EXPECT_EQ(run.sends, max(send, early + 1));
		EXPECT_EQ(run.waits[run.sends - 1],
			  min_t(u32, plan->interval, IBCM_FIRST_REPEAT_MS));
	}
}

/* A SIDR request's timeout and count are the caller's own. */
static void test_limits(void)
{
	static const u32 intervals[] = {
		0, 1, USUAL_INTERVAL, 1 << 23, 3 << 23, S32_MAX, 1U << 31, U32_MAX,
	};
	struct run run;

	tap_case("any interval and count: the patience is cut to 31 bits, and never wraps");
	for (int i = 0; i < ARRAY_SIZE(intervals); i++) {
		for (int repeats = 0; repeats < MAX_SENDS; repeats++) {
			struct plan plan = { intervals[i], repeats, repeats % 2 };
			long long declared = max(patience_of(&plan), repeats + 1LL);

			tap_at("%u ms, %d repeats", plan.interval, repeats);
			start(&run, &plan);
			finish(&run, 0);
			EXPECT_EQ(run.sends, repeats + 1);
			if (declared <= S32_MAX)
				EXPECT_EQ(run.now, declared);
			else
				EXPECT_IN(run.now, S32_MAX - repeats, S32_MAX);
		}
	}

	tap_case("any MRA: likewise");
	for (int repeats = 0; repeats < MAX_SENDS; repeats++) {
		tap_at("%d repeats", repeats);
		start(&run, &(struct plan) { USUAL_INTERVAL, repeats, true });
		run.now = 1;
		EXPECT(acknowledge(&run, 1U << 31));
		finish(&run, 0);
		EXPECT_EQ(run.sends, repeats + 1);
		EXPECT_EQ(run.now, S32_MAX);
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
	tap_case("the number of sends and the patience are the declared ones");
	try_all_plans(keeps_to_declaration);
	tap_case("late timers cost neither a send nor patience");
	try_all_plans(survives_late_timers);
	tap_case("early repeats double their wait, and the others are evenly spaced");
	try_all_plans(backs_off);
	test_jitter();
	tap_case("the first early wait is the peer's timeout, and the declaration still holds");
	try_all_plans(follows_timeout);
	tap_case("early repeats that are put off become ordinary ones; an orphan sends one");
	try_all_plans(loses_nothing_when_put_off);
	tap_case("an MRA to the first send stretches every wait, and later ones do not");
	try_all_plans(extends_once);
	tap_case("an MRA at any time gets its service time, adds no send and takes no patience");
	try_all_plans(takes_mra_at_any_time);
	tap_case("an MRA to every repeat earns one full extension");
	try_all_plans(outlasts_slow_consumer);
	test_provoked_mra();
	tap_case("a request that is cut short sends only its early repeats");
	try_all_plans(ends_soon_when_cut_short);
	test_limits();
	return tap_done();
}
