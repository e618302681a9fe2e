// SPDX-License-Identifier: GPL-2.0
/* A port number has one owner across TCP and SDP. Two TCP sockets say which addresses clash. */
#include <sys/fsuid.h>
#include <sys/wait.h>

#include "sockets.h"

#define ALICE	1001
#define BOB	1002
/* The exit status of a child whose bind or listen was refused. */
#define REFUSED	42

enum { REUSE_ADDRESS = 1, REUSE_PORT = 2, V6_ONLY = 4, MAPPED_ONLY = 8 };

struct place {
	union addr addr;
	int flags;
};

static int socket_of(int uid, int protocol, union addr addr, int flags)
{
	int fd;

	setfsuid(uid);
	fd = socket(addr.sa.sa_family, SOCK_STREAM, protocol);
	setfsuid(0);
	CHECK_OK(fd);
	set_option(fd, SOL_SOCKET, SO_REUSEADDR, !!(flags & REUSE_ADDRESS));
	if (flags & REUSE_PORT)
		set_option(fd, SOL_SOCKET, SO_REUSEPORT, 1);
	if (flags & V6_ONLY)
		set_option(fd, IPPROTO_IPV6, IPV6_V6ONLY, 1);
	if ((flags & MAPPED_ONLY) && protocol == IPPROTO_SDP)
		set_option(fd, SOL_SDP, SDP_MAPPED_ONLY, 1);
	return fd;
}

static int bound_by(int uid, int protocol, union addr *addr, int flags)
{
	int fd = socket_of(uid, protocol, *addr, flags);

	bind_to(fd, addr);
	return fd;
}

static int served_by(int uid, int protocol, union addr *addr, int flags)
{
	int fd = bound_by(uid, protocol, addr, flags);

	CHECK_OK(listen(fd, 1));
	return fd;
}

static bool can_serve_here(int uid, int protocol, union addr addr, int flags)
{
	int fd = socket_of(uid, protocol, addr, flags);
	bool served = !bind(fd, &addr.sa, addr_len(addr)) && !listen(fd, 1);

	if (!served)
		CHECK_EQ(errno, EADDRINUSE);
	close(fd);
	return served;
}

/* In a process that has none of our sockets open, as another user's has not. */
static bool succeeds_elsewhere(bool (*attempt)(const void *context), const void *context, int keep)
{
	pid_t pid = fork();
	int status;

	CHECK_OK(pid);
	if (!pid) {
		for (int fd = 3; fd < 64; fd++)
			if (fd != keep)
				close(fd);
		_exit(attempt(context) ? EXIT_SUCCESS : REFUSED);
	}
	CHECK_OK(waitpid(pid, &status, 0));
	CHECK(WIFEXITED(status) && (!WEXITSTATUS(status) || WEXITSTATUS(status) == REFUSED));
	return !status;
}

struct server {
	int uid;
	int protocol;
	union addr addr;
	int flags;
};

static bool try_server(const void *context)
{
	const struct server *server = context;

	return can_serve_here(server->uid, server->protocol, server->addr, server->flags);
}

static bool can_serve(int uid, int protocol, union addr addr, int flags)
{
	return succeeds_elsewhere(try_server, &(struct server) { uid, protocol, addr, flags }, -1);
}

static bool try_listen(const void *fd)
{
	if (!listen(*(const int *)fd, 1))
		return true;
	CHECK_EQ(errno, EADDRINUSE);
	return false;
}

static bool can_follow(struct place first, int first_protocol, struct place second, int protocol)
{
	int fd = served_by(ALICE, first_protocol, &first.addr, first.flags | MAPPED_ONLY);
	bool served = can_serve(BOB, protocol, addr_with_port(second.addr, addr_port(first.addr)),
				second.flags | MAPPED_ONLY | REUSE_ADDRESS | REUSE_PORT);

	close(fd);
	return served;
}

static void all_addresses(int unused)
{
	const struct place places[] = {
		{ site.server4 },
		{ site.server6 },
		{ addr_parse("0.0.0.0", 0), REUSE_ADDRESS },
		{ addr_parse("::", 0), REUSE_PORT },
		{ addr_parse("::", 0), V6_ONLY },
		{ addr_parse("::ffff:192.0.2.1", 0) },
	};
	int clashes = 0;

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(places); j++) {
			bool apart = can_follow(places[i], IPPROTO_TCP, places[j], IPPROTO_TCP);

			if (can_follow(places[i], IPPROTO_TCP, places[j], IPPROTO_SDP) != apart)
				fail(HERE, "SDP at place %zu after TCP at %zu", j, i);
			if (can_follow(places[i], IPPROTO_SDP, places[j], IPPROTO_TCP) != apart)
				fail(HERE, "TCP at place %zu after SDP at %zu", j, i);
			clashes += !apart;
		}
	}
	CHECK_EQ(clashes, 24);
	EXPECT_SDP_REASON(SDP_PORT_OWNED);
}

static void other_address(int unused)
{
	union addr loopback = addr_parse("127.0.0.1", 0), addr;

	served_by(ALICE, IPPROTO_TCP, &loopback, 0);
	addr = addr_with_port(site.server4, addr_port(loopback));
	CHECK(can_serve(BOB, IPPROTO_SDP, addr, 0));
}

static int other_of(int protocol)
{
	return protocol == IPPROTO_TCP ? IPPROTO_SDP : IPPROTO_TCP;
}

static void only_bound(int protocol)
{
	union addr addr = site.server4;
	int fd = bound_by(ALICE, protocol, &addr, 0);

	CHECK(!can_serve(BOB, other_of(protocol), addr, REUSE_ADDRESS | MAPPED_ONLY));
	CHECK_OK(listen(fd, 1));
	close(fd);
	CHECK(can_serve(BOB, other_of(protocol), addr, 0));
}

static void first_to_listen(int protocol)
{
	union addr addr = site.server4;
	int loser = bound_by(ALICE, other_of(protocol), &addr, REUSE_ADDRESS | MAPPED_ONLY);
	int winner = served_by(BOB, protocol, &addr, REUSE_ADDRESS | MAPPED_ONLY);

	CHECK(!succeeds_elsewhere(try_listen, &loser, loser));
	CHECK(!can_serve(0, IPPROTO_TCP, addr, REUSE_ADDRESS));
	close(winner);
	CHECK_OK(listen(loser, 1));
}

static void one_user_has_both(int unused)
{
	union addr addr = site.server4;
	int tcp = bound_by(ALICE, IPPROTO_TCP, &addr, 0);
	int sdp = bound_by(ALICE, IPPROTO_SDP, &addr, MAPPED_ONLY);

	CHECK_OK(listen(tcp, 1));
	CHECK_OK(listen(sdp, 1));
	close(tcp);
	CHECK(!can_serve(BOB, IPPROTO_TCP, addr, REUSE_ADDRESS | REUSE_PORT));
	CHECK(can_serve(ALICE, IPPROTO_TCP, addr, REUSE_PORT));
	CHECK(!can_serve(BOB, IPPROTO_TCP, addr, REUSE_ADDRESS | REUSE_PORT));
}

/* The old server leaves a connection that is open, and one in TIME_WAIT. */
static void restart(int unused)
{
	union addr addr = site.server4;
	int tcp = served_by(ALICE, IPPROTO_TCP, &addr, REUSE_ADDRESS);
	int sdp = served_by(ALICE, IPPROTO_SDP, &addr, REUSE_ADDRESS | MAPPED_ONLY);
	int client = socket_of(BOB, IPPROTO_TCP, addr, 0);

	CHECK_OK(connect_to(client, addr));
	close(accept(tcp, NULL, NULL));
	EXPECT_CLOSED(client);
	close(client);
	CHECK_OK(connect_to(socket_of(BOB, IPPROTO_TCP, addr, 0), addr));
	CHECK_OK(accept(tcp, NULL, NULL));
	close(tcp);
	close(sdp);

	CHECK(can_serve(ALICE, IPPROTO_SDP, addr, 0));
	served_by(ALICE, IPPROTO_TCP, &addr, REUSE_ADDRESS);
	CHECK(can_serve(ALICE, IPPROTO_SDP, addr, REUSE_ADDRESS | MAPPED_ONLY));
}

static void callers_own_socket(int unused)
{
	union addr addr = site.server4;

	served_by(0, IPPROTO_TCP, &addr, 0);
	CHECK(!can_serve(BOB, IPPROTO_SDP, addr, MAPPED_ONLY));
	CHECK(can_serve_here(BOB, IPPROTO_SDP, addr, MAPPED_ONLY));
}

static void other_interface(int unused)
{
	union addr any = addr_parse("0.0.0.0", 0);
	int sdp = socket_of(ALICE, IPPROTO_SDP, any, MAPPED_ONLY);
	int tcp = socket_of(ALICE, IPPROTO_TCP, any, 0), index = 1;

	CHECK_OK(setsockopt(tcp, SOL_SOCKET, SO_BINDTOIFINDEX, &index, sizeof(index)));
	index++;
	CHECK_OK(setsockopt(sdp, SOL_SOCKET, SO_BINDTOIFINDEX, &index, sizeof(index)));
	bind_to(sdp, &any);
	CHECK_OK(listen(sdp, 1));
	bind_to(tcp, &any);
	CHECK_OK(listen(tcp, 1));
}

/* Root binds for all workers, and each listens as another user. */
static void second_worker(int unused)
{
	union addr addr = site.server4;

	served_by(0, IPPROTO_TCP, &addr, REUSE_PORT);
	served_by(BOB, IPPROTO_SDP, &addr, MAPPED_ONLY);
	served_by(0, IPPROTO_TCP, &addr, REUSE_PORT);
}

static const struct test_case cases[] = {
	CASE(ANY, "addresses clash in both orders as between TCP sockets", all_addresses),
	CASE(ANY, "another address is free", other_address),
	CASE(ANY, "a TCP socket that is only bound has the number", only_bound, IPPROTO_TCP),
	CASE(ANY, "and so has one of SDP", only_bound, IPPROTO_SDP),
	CASE(ANY, "with SO_REUSEADDR, TCP listens first and wins", first_to_listen, IPPROTO_TCP),
	CASE(ANY, "and so does SDP", first_to_listen, IPPROTO_SDP),
	CASE(ANY, "one user has both, and keeps the number while either stays", one_user_has_both),
	CASE(ANY, "a server restarts beside its old connections", restart),
	CASE(ANY, "a TCP socket that the caller has open is its own", callers_own_socket),
	CASE(ANY, "and so are the others of its SO_REUSEPORT group", second_worker),
	CASE(ANY, "sockets that are bound to different interfaces do not clash", other_interface),
};

int main(int argc, char **argv)
{
	return run_socket_cases(argc, argv, cases, ARRAY_SIZE(cases));
}
