// SPDX-License-Identifier: GPL-2.0
/* Each allocation of a connection's life fails in turn, those for sending included. */
#include "failslab.h"
#include "lifecycle.h"
#include "suite.h"

static void sweep(const char *module, bool (*scenario)(int arg), int arg)
{
	int count;

	alarm(600);
	count = fail_each_allocation(module, scenario, arg);
	printf("# %s: %d allocations\n", module, count);
	CHECK(count > 0);
}

static void sweep_ids(int scenario)
{
	sweep("rdma_ucm", connect_once, scenario);
	sweep("rdma_cm", connect_once, scenario);
	if (scenario != MULTICAST)
		sweep(env.transport == ROCE ? "ib_cm" : "iw_cm", connect_once, scenario);
}

static void sweep_sockets(int unused)
{
	int ids = env_count_ids();

	CHECK(use_sockets(ONE_MESSAGE));
	sweep("sdp", use_sockets, ONE_MESSAGE);
	sweep(env.transport == ROCE ? "ib_cm" : "iw_cm", use_sockets, ONE_MESSAGE);
	await_ids(ids);
}

static const struct test_case cases[] = {
	CASE(BOTH, "connect, accept and disconnect", sweep_ids, ACCEPTED),
	CASE(BOTH, "reject", sweep_ids, REJECTED),
	CASE(BOTH, "a wildcard listener", sweep_ids, WILDCARD),
	CASE(BOTH, "a connect timeout", sweep_ids, WITH_TIMEOUT),
	CASE(ROCE, "SIDR", sweep_ids, DATAGRAM),
	CASE(ROCE, "a multicast join", sweep_ids, MULTICAST),
	CASE(BOTH, "SDP, which on iWARP hands a socket off", sweep_sockets),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
