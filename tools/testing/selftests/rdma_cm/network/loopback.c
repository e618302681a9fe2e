// SPDX-License-Identifier: GPL-2.0
/* Connections to 127.0.0.0/8 and ::1. env.addr2 is on a second device; see addresses.sh. */
#include <sched.h>

#include "failure_trace.h"
#include "suite.h"

#define PORT	7471

static union addr at(const char *text)
{
	return addr_parse(text, PORT);
}

static union addr loopback(bool ipv6)
{
	return at(ipv6 ? "::1" : "127.0.0.1");
}

static union addr wildcard(bool ipv6)
{
	return at(ipv6 ? "::" : "0.0.0.0");
}

/* Both ends have the addresses that TCP's sockets would have, and data flows both ways. */
static void check_connects(struct rdma_cm_id *client, struct rdma_cm_id *listener, union addr src,
			   union addr dst)
{
	struct pair pair = pair_requested_by(client, listener);

	src = addr_with_port(src, addr_port(id_local(client)));
	CHECK_ADDR(rdma_get_local_addr(client), src);
	CHECK_ADDR(rdma_get_peer_addr(client), dst);
	CHECK_ADDR(rdma_get_local_addr(pair.server), dst);
	CHECK_ADDR(rdma_get_peer_addr(pair.server), src);
	pair_accept(&pair);
	pair_transfer(&pair);
	disconnect_both(client, pair.server);
}

static void check_serves(struct rdma_cm_id *listener, union addr dst)
{
	check_connects(id_resolved(RDMA_PS_TCP, dst), listener,
		       loopback(dst.sa.sa_family == AF_INET6), dst);
}

static void check_refuses(struct rdma_cm_id *listener, union addr dst)
{
	struct rdma_cm_id *id = id_resolved(RDMA_PS_TCP, addr_with_port(dst, PORT));

	id_add_qp(id);
	if (env.transport == IWARP) {
		CHECK_ERRNO(id_connect(id, 0), ECONNREFUSED);
	} else {
		CHECK_OK(id_connect(id, 0));
		EXPECT(id, REJECTED, REJ_CONSUMER);
	}
	EXPECT_QUIET_FOR(listener, 0);
}

static void to_wildcard(int ipv6)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, wildcard(ipv6));

	check_serves(listener, loopback(ipv6));
	if (ipv6)
		check_serves(listener, loopback(false));
	else
		check_refuses(listener, loopback(true));
	check_serves(listener, at("127.0.0.2"));
}

static void to_zero(int ipv6)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, wildcard(ipv6));

	check_connects(id_resolved(RDMA_PS_TCP, wildcard(ipv6)), listener, loopback(ipv6),
		       loopback(ipv6));
}

static void bound_listener(int ipv6)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, loopback(ipv6));

	check_serves(listener, loopback(ipv6));
	check_refuses(listener, env.addr);
	check_refuses(listener, env.addr2);
	check_refuses(listener, env.addr6);
	check_refuses(listener, loopback(!ipv6));
	check_refuses(listener, at("127.0.0.2"));
}

static void one_port(int unused)
{
	union addr own = addr_with_port(env.addr, PORT);
	union addr addrs[] = { loopback(false), at("127.0.0.2"), loopback(true) };
	struct rdma_cm_id *listeners[ARRAY_SIZE(addrs)], *outer = id_listening(RDMA_PS_TCP, own);

	check_refuses(outer, loopback(false));
	for (size_t i = 0; i < ARRAY_SIZE(addrs); i++)
		listeners[i] = id_listening(RDMA_PS_TCP, addrs[i]);
	for (size_t i = 0; i < ARRAY_SIZE(addrs); i++)
		check_serves(listeners[i], addrs[i]);
	check_connects(id_resolved(RDMA_PS_TCP, own), outer, own, own);
}

static void with_source(int to_wildcard)
{
	union addr dst = loopback(false);
	union addr sources[] = { addr_parse("127.0.0.3", 0), env.addr, env.addr2 };
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP,
						   to_wildcard ? wildcard(false) : dst);

	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		struct rdma_cm_id *id = id_new(RDMA_PS_TCP);

		id_resolve(id, &sources[i], dst);
		CHECK_EQ(!strcmp(id->verbs->device->name, env.device), i < 2);
		check_connects(id, listener, sources[i], dst);
	}
}

static void nobody_listens(int unused)
{
	struct rdma_cm_id *id = id_resolved(RDMA_PS_TCP, loopback(false));

	id_add_qp(id);
	expect_no_listener(id);
}

static void datagrams(int ipv6)
{
	struct pair pair = pair_requested(id_listening(RDMA_PS_UDP, wildcard(ipv6)),
					  loopback(ipv6));
	struct event ev;

	CHECK_ADDR(rdma_get_local_addr(pair.server), loopback(ipv6));
	CHECK_OK(id_accept(pair.server, 0));
	ev = EXPECT(pair.client, ESTABLISHED, 0);
	transfer(pair.client, pair.server, &ev.ud);
}

static void expect_no_port(enum rdma_port_space ps)
{
	union addr dst = loopback(false);

	start_trace();
	CHECK_ERRNO(rdma_resolve_addr(id_new(ps), NULL, &dst.sa, PROMPT_MS), ENODEV);
	EXPECT_REASON(cm_failure, NO_LOOPBACK_PORT, -ENODEV);
}

static void no_datagrams(int unused)
{
	expect_no_port(RDMA_PS_UDP);
}

/* Namespaces share an InfiniBand port. An Ethernet port needs an interface in the namespace. */
static void other_namespace(int unused)
{
	struct rdma_cm_id *outer = id_listening(RDMA_PS_TCP, wildcard(false));
	struct ibv_port_attr port;

	CHECK_EQ(ibv_query_port(id_bound(RDMA_PS_TCP, env.addr)->verbs, 1, &port), 0);
	CHECK_OK(unshare(CLONE_NEWNET));
	if (port.link_layer != IBV_LINK_LAYER_INFINIBAND) {
		expect_no_port(RDMA_PS_TCP);
		return;
	}
	check_refuses(outer, loopback(false));
	check_serves(id_listening(RDMA_PS_TCP, wildcard(false)), loopback(false));
	EXPECT_QUIET_FOR(outer, 0);
}

/* siw makes its socket in the caller's namespace, whose loopback addresses are not the id's. */
static void caller_in_other_namespace(int unused)
{
	struct rdma_cm_id *id = id_resolved(RDMA_PS_TCP, loopback(false));

	id_add_qp(id);
	CHECK_OK(unshare(CLONE_NEWNET));
	shell("ip link set lo up");
	CHECK_ERRNO(id_connect(id, 0), ENODEV);
}

static const struct test_case cases[] = {
	CASE(BOTH, "a listener on 0.0.0.0 serves 127.0.0.0/8", to_wildcard, false),
	CASE(BOTH, "a listener on :: serves ::1 too", to_wildcard, true),
	CASE(BOTH, "0.0.0.0 as a destination means 127.0.0.1", to_zero, false),
	CASE(BOTH, ":: as a destination means ::1", to_zero, true),
	CASE(BOTH, "a listener on 127.0.0.1 serves no other address", bound_listener, false),
	CASE(BOTH, "nor does one on ::1", bound_listener, true),
	CASE(BOTH, "loopback and other addresses share a port", one_port),
	CASE(BOTH, "a source address chooses the device", with_source, true),
	CASE(BOTH, "also towards a listener on 127.0.0.1", with_source, false),
	CASE(BOTH, "nobody listens", nobody_listens),
	CASE(ROCE, "datagrams to 127.0.0.1", datagrams, false),
	CASE(ROCE, "datagrams to ::1", datagrams, true),
	CASE(IWARP, "iWARP has no port for datagrams", no_datagrams),
	CASE(BOTH, "each namespace has its own loopback addresses", other_namespace),
	CASE(IWARP, "a connect stays in its id's namespace", caller_in_other_namespace),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
