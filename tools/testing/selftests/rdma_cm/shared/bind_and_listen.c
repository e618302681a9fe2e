// SPDX-License-Identifier: GPL-2.0
/* Who may bind which address and port, and which listener gets a request. */
#include <sched.h>

#include "failure_trace.h"
#include "suite.h"

/* Outside the ephemeral range, so that no other id can have it. */
#define PORT		7471

static union addr any4(void)
{
	return addr_parse("0.0.0.0", PORT);
}

static union addr any6(void)
{
	return addr_parse("::", PORT);
}

static union addr own4(void)
{
	return addr_with_port(env.addr, PORT);
}

static int try_bind(union addr addr)
{
	struct rdma_cm_id *id = id_new(RDMA_PS_TCP);
	int ret = id_bind(id, addr), err = errno;

	id_free(id);
	errno = err;
	return ret;
}

static struct rdma_cm_id *id_with(int option, int value)
{
	struct rdma_cm_id *id = id_new(RDMA_PS_TCP);

	CHECK_OK(id_set_flag(id, option, value));
	return id;
}

/* For the sysctls, which must not change under the other cases. */
static void private_netns(void)
{
	rdma_destroy_event_channel(channel_new());
	CHECK_OK(unshare(CLONE_NEWNET));
}

static void same_address(int unused)
{
	struct rdma_cm_id *first = id_bound(RDMA_PS_TCP, own4()), *second = id_new(RDMA_PS_TCP);

	CHECK_ERRNO(id_bind(second, own4()), EADDRINUSE);
	CHECK_OK(try_bind(addr_with_port(env.addr2, PORT)));
	CHECK_OK(try_bind(addr_with_port(env.addr6, PORT)));
	id_free(first);
	CHECK_OK(id_bind(second, own4()));
}

static void wildcard_clash(int unused)
{
	struct rdma_cm_id *id = id_bound(RDMA_PS_TCP, own4());

	CHECK_ERRNO(try_bind(any4()), EADDRNOTAVAIL);
	id_free(id);
	id_bound(RDMA_PS_TCP, any4());
	CHECK_ERRNO(try_bind(own4()), EADDRNOTAVAIL);
	CHECK_ERRNO(try_bind(any4()), EADDRNOTAVAIL);
}

static void wildcards(int unused)
{
	static const char * const texts[] = { "0.0.0.0", "::" };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		struct rdma_cm_id *id = id_bound(RDMA_PS_TCP, addr_parse(texts[i], PORT));

		CHECK(!id->verbs);
		CHECK_ERRNO(try_bind(own4()), EADDRNOTAVAIL);
		id_free(id);
	}
}

static void loopback_addresses(int unused)
{
	static const char * const texts[] = { "127.0.0.1", "::1" };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		union addr addr = addr_parse(texts[i], PORT);
		struct rdma_cm_id *id = id_bound(RDMA_PS_TCP, addr);

		CHECK(!id->verbs);
		CHECK_ERRNO(try_bind(any6()), EADDRNOTAVAIL);
		/* The stock modules take it for a wildcard. */
		CHECK_ERRNO(try_bind(addr), modules_are_ours() ? EADDRINUSE : EADDRNOTAVAIL);
		CHECK_ERRNO(try_bind(own4()), modules_are_ours() ? 0 : EADDRNOTAVAIL);
		id_free(id);
	}
}

static void port_spaces(int unused)
{
	static const int spaces[] = { RDMA_PS_TCP, RDMA_PS_UDP, RDMA_PS_IB, RDMA_PS_IPOIB };
	union addr addr = any4();

	CHECK_OK(bind(socket(AF_INET, SOCK_STREAM, 0), &addr.sa, addr_len(addr)));
	for (size_t i = 0; i < ARRAY_SIZE(spaces); i++) {
		id_bound(spaces[i], addr);
		CHECK_ERRNO(id_bind(id_new(spaces[i]), addr), EADDRNOTAVAIL);
	}
	private_netns();
	CHECK_OK(try_bind(addr));
}

static void bad_addresses(int unused)
{
	struct rdma_cm_id *id = id_new(RDMA_PS_TCP);

	CHECK_ERRNO(id_bind(id, addr_parse("203.0.113.99", PORT)), EADDRNOTAVAIL);
	CHECK_ERRNO(id_bind(id, addr_parse("fe80::1", PORT)), EINVAL);
	CHECK_ERRNO(id_bind(id_new(RDMA_PS_IPOIB), own4()), EINVAL);
	CHECK_OK(id_bind(id, own4()));
	CHECK(!strcmp(id->verbs->device->name, env.device));
}

static void no_rdma_port(int same_id)
{
	struct rdma_cm_id *id = id_new(RDMA_PS_TCP);

	CHECK_ERRNO(id_bind(id, addr_with_port(env.spare_addr, PORT)), ENODEV);
	CHECK_OK(id_bind(same_id ? id : id_new(RDMA_PS_TCP), own4()));
}

static void reuseaddr(int unused)
{
	struct rdma_cm_id *first = id_with(RDMA_OPTION_ID_REUSEADDR, 1);
	struct rdma_cm_id *second = id_with(RDMA_OPTION_ID_REUSEADDR, 1);

	CHECK_OK(id_bind(first, own4()));
	CHECK_ERRNO(try_bind(own4()), EADDRINUSE);
	CHECK_OK(id_bind(second, own4()));
	CHECK_ERRNO(id_set_flag(first, RDMA_OPTION_ID_REUSEADDR, 0), EINVAL);
	CHECK_ERRNO(rdma_listen(first, 0), EADDRINUSE);
	id_free(second);
	CHECK_OK(rdma_listen(first, 0));
	CHECK_ERRNO(id_set_flag(first, RDMA_OPTION_ID_REUSEADDR, 1), EINVAL);
	CHECK_ERRNO(id_bind(id_with(RDMA_OPTION_ID_REUSEADDR, 1), own4()), EADDRINUSE);
}

static void afonly(int unused)
{
	struct rdma_cm_id *id;

	id_bound(RDMA_PS_TCP, any4());
	CHECK_ERRNO(try_bind(any6()), EADDRNOTAVAIL);
	id = id_with(RDMA_OPTION_ID_AFONLY, 1);
	CHECK_OK(id_bind(id, any6()));
	CHECK_OK(rdma_listen(id, 0));
	CHECK_ERRNO(id_set_flag(id, RDMA_OPTION_ID_AFONLY, 0), EINVAL);
}

static void afonly_default(int unused)
{
	private_netns();
	write_file("/proc/sys/net/ipv6/bindv6only", "1");
	id_bound(RDMA_PS_TCP, any4());
	CHECK_OK(try_bind(any6()));
	CHECK_ERRNO(id_bind(id_with(RDMA_OPTION_ID_AFONLY, 0), any6()), EADDRNOTAVAIL);
}

static void privileged(int unused)
{
	struct rdma_cm_id *id = id_bound(RDMA_PS_TCP, addr_with_port(any4(), 1023));

	id_free(id);
	CHECK_OK(setuid(NOBODY));
	CHECK_ERRNO(try_bind(addr_with_port(any4(), 1023)), EACCES);
	CHECK_OK(try_bind(addr_with_port(any4(), 1024)));
}

static void ephemeral(int unused)
{
	union addr addr = addr_with_port(any4(), 0);
	unsigned int taken = 0;

	private_netns();
	write_file("/proc/sys/net/ipv4/ip_local_port_range", "5000 5007");
	write_file("/proc/sys/net/ipv4/ip_local_reserved_ports", "5003");
	for (int i = 0; i < 8; i++) {
		int port = addr_port(id_local(id_bound(RDMA_PS_TCP, addr)));

		CHECK_RANGE(port, 5000, 5007);
		taken |= BIT(port - 5000);
	}
	CHECK_EQ(taken, 0xff);
	CHECK_ERRNO(try_bind(addr), EADDRNOTAVAIL);
}

static void not_twice_in_a_row(int unused)
{
	int last = 0;

	private_netns();
	write_file("/proc/sys/net/ipv4/ip_local_port_range", "5000 5001");
	for (int i = 0; i < 16; i++) {
		struct rdma_cm_id *id = id_bound(RDMA_PS_TCP, addr_with_port(any4(), 0));

		CHECK(addr_port(id_local(id)) != last);
		last = addr_port(id_local(id));
		id_free(id);
	}
}

static void avoids_tcp(int unused)
{
	union addr addr = addr_with_port(any4(), 0);
	int port;

	private_netns();
	write_file("/proc/sys/net/ipv4/ip_local_port_range", "5000 5031");
	for (port = 5002; port <= 5031; port++) {
		union addr held = addr_with_port(addr, port);

		CHECK_OK(bind(socket(AF_INET, SOCK_STREAM, 0), &held.sa, addr_len(held)));
	}
	for (int i = 0; i < 16; i++) {
		struct rdma_cm_id *id = id_bound(RDMA_PS_TCP, addr);

		CHECK_RANGE(addr_port(id_local(id)), 5000, 5001);
		id_free(id);
	}
	for (port = 5000; port <= 5031; port++)
		id_bound(RDMA_PS_TCP, addr);
}

static void listen_unbound(int unused)
{
	struct rdma_cm_id *id = id_new(RDMA_PS_TCP);
	struct pair pair;

	CHECK_OK(rdma_listen(id, 0));
	CHECK(addr_port(id_local(id)) >= 1024);
	CHECK_ADDR(rdma_get_local_addr(id), addr_with_port(any4(), addr_port(id_local(id))));
	pair = pair_requested(id, env.addr);
	pair_accept(&pair);
}

static void ib_service_id(int unused)
{
	union addr addr = { .ib = { .sib_family = AF_IB } };
	struct rdma_cm_id *id;

	addr.ib.sib_sid = htobe64(RDMA_IB_IP_PS_TCP | PORT);
	addr.ib.sib_sid_mask = ~0ULL;
	CHECK_ERRNO(id_bind(id_new(RDMA_PS_UDP), addr), EPROTONOSUPPORT);
	id_bound(RDMA_PS_IB, addr);
	CHECK_ERRNO(try_bind(own4()), EADDRNOTAVAIL);

	addr.ib.sib_sid_mask = htobe64(RDMA_IB_IP_PS_MASK);
	addr.ib.sib_sid = htobe64(RDMA_IB_PS_IB);
	id = id_bound(RDMA_PS_IB, addr);
	CHECK_EQ(id_local(id).ib.sib_sid_mask, ~0ULL);
	CHECK_RANGE(be64toh(id_local(id).ib.sib_sid) - RDMA_IB_PS_IB, 1024, 65535);
}

static void resolve_errors(int unused)
{
	union addr nowhere = addr_parse("203.0.113.200", PORT), dst6 = env.addr6;
	struct rdma_cm_id *id = id_bound(RDMA_PS_TCP, own4());

	CHECK_ERRNO(rdma_resolve_addr(id, NULL, &dst6.sa, PROMPT_MS), EINVAL);
	CHECK_ERRNO(rdma_resolve_addr(id_new(RDMA_PS_TCP), NULL, &nowhere.sa, PROMPT_MS),
		    ENETUNREACH);
	EXPECT_QUIET(id);
	id_resolve(id, NULL, env.addr);
	CHECK_ADDR(rdma_get_local_addr(id), own4());
}

static void no_neighbour(int unused)
{
	struct rdma_cm_id *id = id_new(RDMA_PS_TCP);
	union addr absent = absent_addr();

	CHECK_OK(rdma_resolve_addr(id, NULL, &absent.sa, 200));
	EXPECT(id, ADDR_ERROR, -ETIMEDOUT);
	id_resolve(id, NULL, own4());
}

static void by_address(int unused)
{
	union addr addrs[] = { env.addr, env.addr2, env.addr6 };
	struct rdma_cm_id *listeners[ARRAY_SIZE(addrs)];

	for (size_t i = 0; i < ARRAY_SIZE(addrs); i++)
		listeners[i] = id_listening(RDMA_PS_TCP, addr_with_port(addrs[i], PORT));
	for (size_t i = 0; i < ARRAY_SIZE(addrs); i++) {
		struct pair pair = pair_requested(listeners[i], addrs[i]);

		CHECK_ADDR(rdma_get_local_addr(pair.server), id_local(listeners[i]));
		pair_accept(&pair);
	}
}

static void expect_unmatched(struct rdma_cm_id *listener, union addr dst)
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

static void other_address(int unused)
{
	expect_unmatched(id_listening(RDMA_PS_TCP, own4()), env.addr2);
}

static void other_family(int unused)
{
	struct rdma_cm_id *id = id_listening(RDMA_PS_TCP, any4());

	expect_unmatched(id, env.addr6);
	id_free(id);
	id = id_with(RDMA_OPTION_ID_AFONLY, 1);
	CHECK_OK(id_bind(id, any6()));
	CHECK_OK(rdma_listen(id, 0));
	expect_unmatched(id, env.addr);
}

static void dual_stack(int unused)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, any6());
	struct pair v4 = pair_requested(listener, env.addr);
	struct pair v6 = pair_requested(listener, env.addr6);

	CHECK_ADDR(rdma_get_local_addr(v4.server), own4());
	CHECK_ADDR(rdma_get_local_addr(v6.server), addr_with_port(env.addr6, PORT));
	pair_accept(&v4);
	pair_accept(&v6);
}

static void tcp_port_taken(int unused)
{
	struct rdma_cm_id *id = id_bound(RDMA_PS_TCP, any4());
	int fd = socket(AF_INET, SOCK_STREAM, 0), on = 1;
	union addr addr = own4();
	struct pair pair;

	/* Earlier cases have left sockets in TIME-WAIT on the port. */
	CHECK_OK(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)));
	CHECK_OK(bind(fd, &addr.sa, addr_len(addr)));
	CHECK_OK(listen(fd, 1));
	CHECK_ERRNO(rdma_listen(id, 0), EADDRINUSE);
	close(fd);
	CHECK_OK(rdma_listen(id, 0));
	pair = pair_requested(id, env.addr);
	pair_accept(&pair);
}

static const struct test_case cases[] = {
	CASE(BOTH, "one id to an address and port", same_address),
	CASE(BOTH, "a wildcard clashes with every address", wildcard_clash),
	CASE(BOTH, "a wildcard picks no device", wildcards),
	CASE(BOTH, "nor does a loopback address", loopback_addresses),
	CASE(BOTH, "port spaces, sockets and namespaces are separate", port_spaces),
	CASE(BOTH, "unusable addresses leave the id idle", bad_addresses),
	CASE(BOTH, "a local address without an RDMA port", no_rdma_port, false),
	CASE(BOTH, "such an address leaves no trace in the id", no_rdma_port, true),
	CASE(BOTH, "reuseaddr shares a port until one listens", reuseaddr),
	CASE(BOTH, "afonly separates the families", afonly),
	CASE(BOTH, "afonly follows bindv6only", afonly_default),
	CASE(BOTH, "low ports need privilege", privileged),
	CASE(BOTH, "ephemeral ports fill the local port range", ephemeral),
	CASE(BOTH, "an ephemeral port is not given twice in a row", not_twice_in_a_row),
	CASE(BOTH | OURS, "ephemeral ports that TCP uses are given last", avoids_tcp),
	CASE(BOTH, "listening binds an idle id", listen_unbound),
	CASE(BOTH, "an AF_IB service ID selects the port space", ib_service_id),
	CASE(BOTH, "resolve errors come at once, with no event", resolve_errors),
	CASE(BOTH, "no neighbour: ADDR_ERROR, and the id can try again", no_neighbour),
	CASE(BOTH, "listeners on one port get their own address's requests", by_address),
	CASE(BOTH, "a listener refuses other addresses", other_address),
	CASE(BOTH, "an afonly wildcard refuses the other family", other_family),
	CASE(ROCE, "an IPv6 wildcard takes both families", dual_stack),
	CASE(IWARP, "a listen that the driver refuses leaves the id bound", tcp_port_taken),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
