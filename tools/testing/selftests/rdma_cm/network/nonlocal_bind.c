// SPDX-License-Identifier: GPL-2.0
/*
 * Binding to an address that does not exist yet. The calling script, addresses.sh, sets
 * ip_nonlocal_bind, and has the devices of env.addr and env.addr2 on cm0 and cm1.
 */
#include <sched.h>

#include "suite.h"

#define PORT	7471

static union addr floating(bool ipv6)
{
	return addr_parse(ipv6 ? "2001:db8:7::7" : "203.0.113.7", PORT);
}

static bool resolves(union addr addr)
{
	struct rdma_cm_id *id = id_new(RDMA_PS_TCP);
	bool found = !rdma_resolve_addr(id, NULL, &addr.sa, PROMPT_MS) &&
		     next_event(HERE, id->channel, PROMPT_MS).type == RDMA_CM_EVENT_ADDR_RESOLVED;

	id_free(id);
	return found;
}

/* ib_core adds the GID entry a little later. */
static void add_address(union addr addr, const char *netdev)
{
	long long deadline;

	shell("ip address add %s dev %s %s", addr_text(addr), netdev,
	      addr.sa.sa_family == AF_INET6 ? "nodad" : "");
	for (deadline = now_ms() + PROMPT_MS; !resolves(addr); sleep_ms(10))
		CHECK(now_ms() < deadline);
}

static void delete_address(union addr addr, const char *netdev)
{
	shell("ip address delete %s/%d dev %s", addr_text(addr),
	      addr.sa.sa_family == AF_INET6 ? 128 : 32, netdev);
}

static void check_serves(struct rdma_cm_id *listener, union addr addr)
{
	struct pair pair = pair_requested(listener, addr);

	CHECK_ADDR(rdma_get_local_addr(pair.server), addr);
	pair_accept(&pair);
	pair_transfer(&pair);
	disconnect_both(pair.client, pair.server);
	id_free(pair.client);
	id_free(pair.server);
}

static void check_refuses(struct rdma_cm_id *listener, struct rdma_cm_id *client)
{
	id_add_qp(client);
	if (env.transport == IWARP) {
		CHECK_ERRNO(id_connect(client, 0), ECONNREFUSED);
	} else {
		CHECK_OK(id_connect(client, 0));
		EXPECT(client, REJECTED, REJ_CONSUMER);
	}
	EXPECT_QUIET_FOR(listener, 0);
}

/* The address is on cm0. It moves to the other device, and comes back. */
static void check_follows(struct rdma_cm_id *listener, union addr addr)
{
	check_serves(listener, addr);
	delete_address(addr, "cm0");
	add_address(addr, "cm1");
	check_serves(listener, addr);
	delete_address(addr, "cm1");
	add_address(addr, "cm0");
	check_serves(listener, addr);
	delete_address(addr, "cm0");
	EXPECT_QUIET_FOR(listener, 0);
}

static void comes_later(int ipv6)
{
	union addr addr = floating(ipv6), own = addr_with_port(ipv6 ? env.addr6 : env.addr, PORT);
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, addr);

	CHECK(!listener->verbs);
	CHECK_ADDR(rdma_get_local_addr(listener), addr);
	check_refuses(listener, id_resolved(RDMA_PS_TCP, own));
	add_address(addr, "cm0");
	check_follows(listener, addr);
}

static void is_there_at_first(int ipv6)
{
	union addr addr = floating(ipv6);
	struct rdma_cm_id *listener;

	add_address(addr, "cm0");
	listener = id_listening(RDMA_PS_TCP, addr);
	CHECK(!strcmp(listener->verbs->device->name, env.device));
	check_follows(listener, addr);
}

/* On InfiniBand, a request along an old path still arrives. */
static void given_up(int unused)
{
	union addr addr = floating(false);
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, addr);
	struct rdma_cm_id *client = id_new(RDMA_PS_TCP);

	add_address(addr, "cm0");
	id_resolve(client, &env.addr, addr);
	delete_address(addr, "cm0");
	check_refuses(listener, client);
}

static void as_source(int ipv6)
{
	union addr src = floating(ipv6), dst = ipv6 ? env.addr6 : env.addr;
	struct rdma_cm_id *id = id_bound(RDMA_PS_TCP, src);
	struct pair pair;

	CHECK_ERRNO(rdma_resolve_addr(id, NULL, &dst.sa, PROMPT_MS), EADDRNOTAVAIL);
	CHECK_ERRNO(rdma_resolve_addr(id_new(RDMA_PS_TCP), &src.sa, &dst.sa, PROMPT_MS),
		    EADDRNOTAVAIL);
	add_address(src, "cm0");
	pair.listener = id_listening(RDMA_PS_TCP, dst);
	id_resolve(id, NULL, id_local(pair.listener));
	pair = pair_requested_by(id, pair.listener);
	CHECK_ADDR(rdma_get_peer_addr(pair.server), src);
	pair_accept(&pair);
	pair_transfer(&pair);

	/* The DREQ now has no route. On rxe, posting it would stop QP 1. */
	delete_address(src, "cm0");
	CHECK_OK(rdma_disconnect(pair.server));
	check_serves(pair.listener, id_local(pair.listener));
}

/* These return the errno of a bind to @second while @first is bound. */
static int tcp_clash(union addr first, union addr second)
{
	int fds[] = {
		socket(first.sa.sa_family, SOCK_STREAM, 0),
		socket(second.sa.sa_family, SOCK_STREAM, 0),
	};
	int err;

	CHECK_OK(bind(fds[0], &first.sa, addr_len(first)));
	err = bind(fds[1], &second.sa, addr_len(second)) ? errno : 0;
	close(fds[0]);
	close(fds[1]);
	return err;
}

static int rdma_clash(union addr first, union addr second)
{
	struct rdma_cm_id *ids[] = { id_bound(RDMA_PS_TCP, first), id_new(RDMA_PS_TCP) };
	int err = id_bind(ids[1], second) ? errno : 0;

	id_free(ids[0]);
	id_free(ids[1]);
	return err;
}

static void port_rules(int ipv6)
{
	/* Earlier cases have left TCP sockets in TIME-WAIT on the usual port. */
	const int port = PORT + 1;
	union addr addr = addr_with_port(floating(ipv6), port);
	union addr others[] = {
		floating(false), floating(true), env.addr, env.addr6,
		addr_parse("0.0.0.0", 0), addr_parse("::", 0), addr_parse("127.0.0.1", 0),
		addr_parse("203.0.113.8", 0), addr_parse("2001:db8:7::8", 0),
	};

	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		union addr other = addr_with_port(others[i], port);

		CHECK_EQ(rdma_clash(addr, other), tcp_clash(addr, other));
		CHECK_EQ(rdma_clash(other, addr), tcp_clash(other, addr));
	}
	CHECK_EQ(rdma_clash(addr, addr), EADDRINUSE);
	CHECK_OK(setuid(NOBODY));
	CHECK_ERRNO(id_bind(id_new(RDMA_PS_TCP), addr_with_port(addr, 1023)), EACCES);
}

static void still_refused(int unused)
{
	CHECK_ERRNO(id_bind(id_new(RDMA_PS_TCP), env.spare_addr), ENODEV);
	CHECK_ERRNO(id_bind(id_new(RDMA_PS_TCP), addr_parse("233.252.0.1", PORT)), EADDRNOTAVAIL);
	CHECK_ERRNO(id_bind(id_new(RDMA_PS_TCP), addr_parse("fe80::7", PORT)), EINVAL);
}

static void needs_sysctl(int ipv6)
{
	rdma_destroy_event_channel(channel_new());
	CHECK_OK(unshare(CLONE_NEWNET));
	write_file("/proc/sys/net/ipv4/ip_nonlocal_bind", "%d", !ipv6);
	write_file("/proc/sys/net/ipv6/ip_nonlocal_bind", "%d", ipv6);
	CHECK_OK(id_bind(id_new(RDMA_PS_TCP), floating(ipv6)));
	CHECK_ERRNO(id_bind(id_new(RDMA_PS_TCP), floating(!ipv6)), EADDRNOTAVAIL);
}

static const struct test_case cases[] = {
	CASE(BOTH, "an IPv4 address comes, moves and comes back", comes_later, false),
	CASE(BOTH, "so does an IPv6 address", comes_later, true),
	CASE(BOTH, "an IPv4 address that was there at the bind moves", is_there_at_first, false),
	CASE(BOTH, "so does such an IPv6 address", is_there_at_first, true),
	CASE(IB | BY_NAME, "an address that was given up is not served", given_up),
	CASE(BOTH, "an IPv4 client can connect once its address exists", as_source, false),
	CASE(BOTH, "so can an IPv6 client", as_source, true),
	CASE(BOTH, "IPv4 ports clash as TCP's do", port_rules, false),
	CASE(BOTH, "IPv6 ports clash as TCP's do", port_rules, true),
	CASE(BOTH, "an address without RDMA, a group and a missing scope fail", still_refused),
	CASE(BOTH, "IPv4's sysctl applies only to IPv4, in its namespace", needs_sysctl, false),
	CASE(BOTH, "IPv6's applies only to IPv6", needs_sysctl, true),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
