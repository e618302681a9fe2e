// SPDX-License-Identifier: GPL-2.0
/* Each send of a connection's life fails in turn, in each way that hcasim has. */
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>

#include "failure_trace.h"
#include "lifecycle.h"
#include "suite.h"

/* This is longer than the wait for the first early copy. */
#define SILENCE_MS	50
/*
 * This is long enough to hit the first early copies too. An endless outage is just a silent peer.
 */
#define OUTAGE_MS	100
#define SWEEP_LIMIT_S	200
#define EARLY_RETRIES	"/sys/module/ib_cm/parameters/early_retries"

enum { ACCEPT, REJECT, TIMEOUT, SIDR, JOIN, SOCKETS, REPLY, ZERO_COPY };

static const struct lifecycle {
	bool (*run)(int arg);
	int arg;
	/* The least number of sends, including the SA query. */
	int sends;
	/* SDP waits a minute for an end that can send nothing more. */
	bool only_once;
} lifecycles[] = {
	[ACCEPT] = { connect_once, ACCEPTED, 6 },
	[REJECT] = { connect_once, REJECTED, 3 },
	[TIMEOUT] = { connect_once, WITH_TIMEOUT, 6 },
	[SIDR] = { connect_once, DATAGRAM, 3 },
	[JOIN] = { connect_once, MULTICAST, 1 },
	[SOCKETS] = { use_sockets, ONE_MESSAGE, 9 },
	[REPLY] = { use_sockets, LAST_MESSAGE, 9, true },
	[ZERO_COPY] = { use_sockets, ZCOPY_MESSAGE, 12, true },
};

static const char *fault_file(void)
{
	static char path[128];

	snprintf(path, sizeof(path), "/sys/kernel/config/hcasim/hcas/%s/fail_sends", env.device);
	return path;
}

static void let_sends_work(void)
{
	write_file(fault_file(), "count 0 0");
}

/* Waits for the last run's late sends, which would otherwise use up the next run's faults. */
static void await_silence(void)
{
	do {
		write_file(fault_file(), "count 0 %d", INT_MAX);
		sleep_ms(SILENCE_MS);
	} while (read_number("%s", fault_file()));
}

static atomic_bool lifecycle_is_over;

/* Returns non-NULL if the fault has hit a send. */
static void *end_outage(void *unused)
{
	while (!read_number("%s", fault_file())) {
		if (lifecycle_is_over)
			return NULL;
		sleep_ms(10);
	}
	sleep_ms(OUTAGE_MS);
	let_sends_work();
	return &lifecycle_is_over;
}

/* Makes each send fail in turn. With a @count of INT_MAX, all that follow fail for a while too. */
static void sweep(const struct lifecycle *lifecycle, const char *how, int count)
{
	int skip = 0, missed = 0;
	bool reached, struck;
	pthread_t outage;
	void *ended = NULL;

	one_send_fails = count == 1;
	printf("# %s, %s, is fatal at send", how, count == 1 ? "once" : "for a while");
	do {
		await_silence();
		write_file(fault_file(), "%s %d %d", how, skip++, count);
		lifecycle_is_over = false;
		if (!one_send_fails)
			CHECK_EQ(pthread_create(&outage, NULL, end_outage, NULL), 0);
		reached = lifecycle->run(lifecycle->arg);
		/* A closed socket goes on sending. */
		sleep_ms(SILENCE_MS);
		lifecycle_is_over = true;
		if (!one_send_fails)
			CHECK_EQ(pthread_join(outage, &ended), 0);
		struck = ended || read_number("%s", fault_file());
		let_sends_work();
		if (!reached) {
			printf(" %d", skip);
			missed++;
		}
	} while (struck);
	printf(" of %d\n", skip - 1);
	CHECK(reached);
	CHECK(missed > 0);
	CHECK(skip > lifecycle->sends);
}

static void sweep_all_ways(int fd, int index)
{
	static const char *const lasting[] = { "refuse", "error" };
	const struct lifecycle *lifecycle = &lifecycles[index];
	int before = env_count_ids();

	alarm(SWEEP_LIMIT_S);
	start_trace();
	sweep(lifecycle, "full", 1);
	send_failure_is_final = true;
	for (size_t i = 0; i < ARRAY_SIZE(lasting); i++) {
		read_trace();
		sweep(lifecycle, lasting[i], 1);
		if (index != JOIN)
			EXPECT_ANY_REASON(SEND_FAILED);
		if (!lifecycle->only_once)
			sweep(lifecycle, lasting[i], INT_MAX);
	}
	await_ids(before);
}

/* The bystander sends next, whatever has become of the sweeps. */
static void sweeps(int index)
{
	struct child child = child_start(sweep_all_ways, index);
	siginfo_t info;

	alarm(2 * SWEEP_LIMIT_S);
	CHECK_OK(waitid(P_PID, child.pid, &info, WEXITED | WNOWAIT));
	let_sends_work();
	child_finish(child);
}

static void failed_req_has_reason(int unused)
{
	struct rdma_cm_id *id = id_resolved(RDMA_PS_TCP, addr_with_port(env.addr, 7658));

	write_file(fault_file(), "error 0 1");
	CHECK_OK(id_connect(id, 0));
	EXPECT(id, UNREACHABLE, -ETIMEDOUT);
	shell("rdmacm why all dport 7658 >/run/why && cat /run/why && %s",
	      "grep -q SEND_FAILED /run/why && ! grep -q NO_ANSWER /run/why");
}

/* Without early copies, the REP and the RTU are the next two sends. */
static void lost_rtu_is_no_failure(int unused)
{
	union addr addr = addr_with_port(env.addr, 7659);
	struct pair pair;

	start_trace();
	write_file(EARLY_RETRIES, "N");
	pair = pair_requested(id_listening(RDMA_PS_TCP, addr), addr);
	write_file(fault_file(), "error 1 1");
	CHECK_OK(rdma_accept(pair.server, NULL));
	write_file(EARLY_RETRIES, "Y");
	EXPECT(pair.client, ESTABLISHED, 0);
	EXPECT_WITHIN(pair.server, ESTABLISHED, 0, 4 * PROMPT_MS);
	EXPECT_ANY_REASON(SEND_FAILED);
	shell("rdmacm why all dport 7659 >/run/why; cat /run/why; ! grep -q SEND_FAILED /run/why");
}

/* A consumer of a device that has broken down does not wait for all the retransmissions. */
static void dreq_never_leaves(int unused)
{
	struct pair pair = pair_established(addr_with_port(env.addr, 7660));

	write_file(fault_file(), "refuse 0 %d", INT_MAX);
	CHECK_OK(rdma_disconnect(pair.client));
	readable(pair.client->channel->fd, PROMPT_MS);
	let_sends_work();
	EXPECT_WITHIN(pair.client, DISCONNECTED, -ETIMEDOUT, 0);
	shell("rdmacm why all dport 7660 | grep -q SEND_FAILED");
}

/* The REQ waits at the server, so the next two sends are its early copy and a hello. */
static void retransmission_fails(int completes)
{
	union addr addr = addr_with_port(env.addr, 7661 + completes);
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, addr);
	struct rdma_cm_id *client = id_resolved(RDMA_PS_TCP, addr);
	struct pair pair;

	write_file(fault_file(), "%s 1 2", completes ? "error" : "refuse");
	pair = pair_requested_by(client, listener);
	while (read_number("%s", fault_file()) < 2)
		EXPECT_QUIET_FOR(client, 10);
	EXPECT_QUIET(client);
	pair_accept(&pair);
}

static const struct test_case cases[] = {
	CASE(IB, "a DREQ that cannot be sent ends soon", dreq_never_leaves),
	CASE(IB, "a retransmission that is refused is a loss", retransmission_fails, false),
	CASE(IB, "so is one that completes badly", retransmission_fails, true),
	CASE(IB, "a REQ that fails in the adapter says so", failed_req_has_reason),
	CASE(IB, "an RTU that is made good is no failure", lost_rtu_is_no_failure),
	CASE(IB, "connect, accept and disconnect", sweeps, ACCEPT),
	CASE(IB, "reject", sweeps, REJECT),
	CASE(IB, "a connect timeout", sweeps, TIMEOUT),
	CASE(IB, "SIDR", sweeps, SIDR),
	CASE(IB, "a multicast join", sweeps, JOIN),
	CASE(IB, "SDP", sweeps, SOCKETS),
	CASE(IB, "SDP's reply after a half-close", sweeps, REPLY),
	CASE(IB, "SDP's zero copy", sweeps, ZERO_COPY),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
