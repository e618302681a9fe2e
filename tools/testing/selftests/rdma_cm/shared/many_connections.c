// SPDX-License-Identifier: GPL-2.0
/* Many connections held at once. */
#include "storm.h"
#include "suite.h"

static void hold(int count)
{
	int before = env_count_ids();
	/* siw cannot connect with a fake QP number. */
	struct storm *storm = storm_new(env.addr, env.addr, 0, env.transport == IWARP);

	count = scaled(count) / LOSSLESS_BATCH * LOSSLESS_BATCH ?: LOSSLESS_BATCH;
	while (storm->count < count)
		storm_open(storm, LOSSLESS_BATCH);
	CHECK_EQ(env_count_ids() - before, 1 + 2 * count);
	while (storm->count)
		storm_close(storm, LOSSLESS_BATCH);
	CHECK_EQ(env_count_ids() - before, 1);
}

static const struct test_case cases[] = {
	CASE(ROCE, "10,000 connections held at once", hold, 10000),
	CASE(IWARP, "200 connections held at once", hold, 200),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
