// SPDX-License-Identifier: GPL-2.0
/*
 * Ordinary mistakes, and the reason that each leaves in the trace. The caller
 * enables the four failure events in a tracing instance named rdma_cm_test.
 */
#include <fcntl.h>

#include "common/suite.h"
#include "common/ucma.h"

#define TRACE_PIPE	"/sys/kernel/tracing/instances/rdma_cm_test/trace_pipe"
#define PORT		7471
#define NOBODY		65534

#define EXPECT_REASON(event, reason, status) expect_reason(HERE, #event, #reason, status)

static char trace[16384];
static int trace_fd;

/* All that was traced since the last call. */
static char *read_trace(void)
{
	size_t len = 0;
	ssize_t got;

	while ((got = read(trace_fd, trace + len, sizeof(trace) - 1 - len)) > 0)
		len += got;
	CHECK_ERRNO(got, EAGAIN);
	trace[len] = '\0';
	return trace;
}

/* librdmacm's first call probes the kernel. */
static void start_trace(void)
{
	id_free(id_new(RDMA_PS_TCP));
	trace_fd = open(TRACE_PIPE, O_RDONLY | O_NONBLOCK);
	CHECK_OK(trace_fd);
	read_trace();
}

/* The layer's first failure since the last check is this one. */
static void expect_reason(const char *where, const char *event, const char *reason, int status)
{
	char prefix[32], got[32], *record;
	int got_status;

	snprintf(prefix, sizeof(prefix), " %s: ", event);
	record = strstr(read_trace(), prefix);
	if (!record)
		fail(where, "no %s in: %s", event, trace);
	if (sscanf(record, "%*s id=%*s reason=%31s status=%d", got, &got_status) != 2)
		fail(where, "malformed:%s", record);
	if (strcmp(got, reason) || got_status != status)
		fail(where, "%s has %s and %d, not %s and %d", event, got, got_status, reason,
		     status);
}

static void no_mistake(int unused)
{
	struct pair pair;

	start_trace();
	pair = pair_established(rig.addr);
	pair_transfer(&pair);
	if (strstr(read_trace(), "_failure: "))
		fail(HERE, "%s", trace);
}

static void binding(int unused)
{
	union addr own = addr_with_port(rig.addr, PORT);
	struct rdma_cm_id *id = id_new(RDMA_PS_TCP);

	start_trace();
	id_bound(RDMA_PS_TCP, own);
	CHECK_ERRNO(id_bind(id, own), EADDRINUSE);
	EXPECT_REASON(cm_failure, PORT_IN_USE, -EADDRINUSE);
	CHECK_ERRNO(id_bind(id, addr_parse("0.0.0.0", PORT)), EADDRNOTAVAIL);
	EXPECT_REASON(cm_failure, PORT_WILDCARD_CLASH, -EADDRNOTAVAIL);
	CHECK_ERRNO(id_bind(id, addr_parse("203.0.113.99", PORT)), EADDRNOTAVAIL);
	EXPECT_REASON(cm_failure, ADDRESS_NOT_LOCAL, -EADDRNOTAVAIL);
	CHECK_ERRNO(id_bind(id, rig.spare_addr), ENODEV);
	EXPECT_REASON(cm_failure, NO_RDMA_PORT, -ENODEV);
	CHECK_ERRNO(id_bind(id, addr_parse("fe80::1", PORT)), EINVAL);
	EXPECT_REASON(cm_failure, NO_SCOPE, -EINVAL);
	CHECK_OK(seteuid(NOBODY));
	CHECK_ERRNO(id_bind(id_new(RDMA_PS_TCP), addr_parse("0.0.0.0", 80)), EACCES);
	EXPECT_REASON(cm_failure, PORT_PRIVILEGED, -EACCES);
}

static void resolving(int unused)
{
	union addr nowhere = addr_parse("203.0.113.200", PORT), absent = absent_addr();
	struct rdma_cm_id *id = id_new(RDMA_PS_TCP);

	start_trace();
	CHECK_ERRNO(rdma_resolve_addr(id, NULL, &nowhere.sa, PROMPT_MS), ENETUNREACH);
	EXPECT_REASON(cm_failure, NO_ROUTE, -ENETUNREACH);
	CHECK_OK(rdma_resolve_addr(id, NULL, &absent.sa, 100));
	EXPECT(id, ADDR_ERROR, -ETIMEDOUT);
	EXPECT_REASON(cm_failure, NO_NEIGHBOUR, -ETIMEDOUT);
	CHECK_ERRNO(id_connect(id_bound(RDMA_PS_TCP, rig.addr), 0), EINVAL);
	EXPECT_REASON(cm_failure, WRONG_STATE, -EINVAL);
}

static void connecting_roce(int unused)
{
	struct rdma_cm_id *id = id_resolved(RDMA_PS_TCP, addr_with_port(rig.addr, PORT));
	struct pair pair;

	start_trace();
	CHECK_ERRNO(id_connect(id, IB_CONNECT_DATA + 1), EINVAL);
	EXPECT_REASON(cm_failure, DATA_TOO_LONG, -EINVAL);
	pair = pair_requested(id_listening(RDMA_PS_TCP, rig.addr), rig.addr);
	CHECK_OK(rdma_reject(pair.server, NULL, 0));
	EXPECT(pair.client, REJECTED, REJ_CONSUMER);
	EXPECT_REASON(icm_failure, PEER_REJECTED, REJ_CONSUMER);
}

static void no_service(int unused)
{
	struct rdma_cm_id *id = id_resolved(RDMA_PS_TCP, addr_with_port(rig.addr, PORT));

	start_trace();
	expect_no_listener(id);
	EXPECT_REASON(icm_failure, NO_LISTENER, 0);
}

static void connecting_iwarp(int unused)
{
	struct rdma_cm_id *id = id_resolved(RDMA_PS_TCP, addr_with_port(rig.addr, PORT));

	start_trace();
	CHECK_ERRNO(id_connect(id, 0), EINVAL);
	EXPECT_REASON(iwcm_failure, QP_UNKNOWN, -EINVAL);
	id_add_qp(id);
	expect_no_listener(id);
	EXPECT_REASON(iwcm_failure, DRIVER_CONNECT_FAILED, -ECONNREFUSED);
}

static void commands(int unused)
{
	struct handle handle = ucma_create(ucma_open(), RDMA_PS_TCP, 1);
	struct handle foreign = { ucma_open(), handle.id };

	start_trace();
	CHECK_ERRNO(id_set_flag(id_new(RDMA_PS_TCP), RDMA_OPTION_ID_TOS, 0), EINVAL);
	EXPECT_REASON(ucm_failure, OPTION_SIZE, -EINVAL);
	CHECK_ERRNO(submit(COMMAND(LISTEN, foreign)), EINVAL);
	EXPECT_REASON(ucm_failure, HANDLE_FOREIGN, -EINVAL);
	ucma_destroy(handle);
	CHECK_ERRNO(submit(COMMAND(LISTEN, handle)), ENOENT);
	EXPECT_REASON(ucm_failure, HANDLE_UNKNOWN, -ENOENT);
}

static const struct test_case cases[] = {
	CASE(IWARP, "a good connection traces no failure", no_mistake),
	CASE(ROCE, "addresses and ports that cannot be bound", binding),
	CASE(ROCE, "no route, no neighbour, and connecting too early", resolving),
	CASE(ROCE, "a bad option or handle", commands),
	CASE(ROCE, "nobody listens", no_service),
	CASE(ROCE, "too much private data, and a rejection", connecting_roce),
	CASE(IWARP, "no such QP, and nobody listens", connecting_iwarp),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
