// SPDX-License-Identifier: GPL-2.0
/* Ordinary mistakes, and the reason that each leaves in the trace. */
#include "failure_trace.h"
#include "suite.h"
#include "ucm.h"

#define PORT		7471

static void no_mistake(int unused)
{
	struct pair pair;
	const char *trace;

	start_trace();
	pair = pair_established(env.addr);
	pair_transfer(&pair);
	trace = read_trace();
	if (strstr(trace, "_failure: "))
		fail(HERE, "%s", trace);
}

/* Each try fails with an event, which nobody reads. */
static void unread_events(int unused)
{
	struct rdma_cm_id *id = id_new(RDMA_PS_TCP);

	for (int i = 0; i < 64; i++)
		CHECK_OK(rdma_resolve_addr(id, NULL, &env.spare_addr.sa, PROMPT_MS));
	start_trace();
	CHECK_ERRNO(rdma_resolve_addr(id, NULL, &env.spare_addr.sa, PROMPT_MS), ENOBUFS);
	EXPECT_REASON(ucm_failure, TOO_MANY_UNREAD, -ENOBUFS);
	EXPECT(id, ADDR_ERROR, -ENODEV);
	CHECK_OK(rdma_resolve_addr(id, NULL, &env.spare_addr.sa, PROMPT_MS));
}

static void binding(int unused)
{
	union addr own = addr_with_port(env.addr, PORT);
	struct rdma_cm_id *id = id_new(RDMA_PS_TCP);

	start_trace();
	id_bound(RDMA_PS_TCP, own);
	CHECK_ERRNO(id_bind(id, own), EADDRINUSE);
	EXPECT_REASON(cm_failure, PORT_IN_USE, -EADDRINUSE);
	CHECK_ERRNO(id_bind(id, addr_parse("0.0.0.0", PORT)), EADDRNOTAVAIL);
	EXPECT_REASON(cm_failure, PORT_WILDCARD_CLASH, -EADDRNOTAVAIL);
	CHECK_ERRNO(id_bind(id, addr_parse("203.0.113.99", PORT)), EADDRNOTAVAIL);
	EXPECT_REASON(cm_failure, ADDRESS_NOT_LOCAL, -EADDRNOTAVAIL);
	CHECK_ERRNO(id_bind(id, env.spare_addr), ENODEV);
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
	CHECK_ERRNO(id_connect(id_bound(RDMA_PS_TCP, env.addr), 0), EINVAL);
	EXPECT_REASON(cm_failure, WRONG_STATE, -EINVAL);
}

static void connecting_roce(int unused)
{
	struct rdma_cm_id *id = id_resolved(RDMA_PS_TCP, addr_with_port(env.addr, PORT));
	struct pair pair;

	start_trace();
	CHECK_ERRNO(id_connect(id, IB_CONNECT_DATA + 1), EINVAL);
	EXPECT_REASON(cm_failure, DATA_TOO_LONG, -EINVAL);
	pair = pair_requested(id_listening(RDMA_PS_TCP, env.addr), env.addr);
	CHECK_OK(rdma_reject(pair.server, NULL, 0));
	EXPECT(pair.client, REJECTED, REJ_CONSUMER);
	EXPECT_REASON(icm_failure, PEER_REJECTED, REJ_CONSUMER);
}

static void no_service(int unused)
{
	struct rdma_cm_id *id = id_resolved(RDMA_PS_TCP, addr_with_port(env.addr, PORT));

	start_trace();
	expect_no_listener(id);
	EXPECT_REASON(icm_failure, NO_LISTENER, 0);
}

static void connecting_iwarp(int unused)
{
	struct rdma_cm_id *id = id_resolved(RDMA_PS_TCP, addr_with_port(env.addr, PORT));

	start_trace();
	CHECK_ERRNO(id_connect(id, 0), EINVAL);
	EXPECT_REASON(iwcm_failure, QP_UNKNOWN, -EINVAL);
	id_add_qp(id);
	expect_no_listener(id);
	EXPECT_REASON(iwcm_failure, DRIVER_CONNECT_FAILED, -ECONNREFUSED);
}

static void commands(int unused)
{
	struct handle handle = ucm_create(ucm_open(), RDMA_PS_TCP, 1);
	struct handle foreign = { ucm_open(), handle.id };

	start_trace();
	CHECK_ERRNO(id_set_flag(id_new(RDMA_PS_TCP), RDMA_OPTION_ID_TOS, 0), EINVAL);
	EXPECT_REASON(ucm_failure, OPTION_SIZE, -EINVAL);
	CHECK_ERRNO(submit(COMMAND(LISTEN, foreign)), EINVAL);
	EXPECT_REASON(ucm_failure, HANDLE_FOREIGN, -EINVAL);
	ucm_destroy(handle);
	CHECK_ERRNO(submit(COMMAND(LISTEN, handle)), ENOENT);
	EXPECT_REASON(ucm_failure, HANDLE_UNKNOWN, -ENOENT);
}

static const struct test_case cases[] = {
	CASE(BOTH, "resolving without reading the results", unread_events),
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
