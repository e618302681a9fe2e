// SPDX-License-Identifier: GPL-2.0
/* What only a hybrid socket does. Run it with -y. sdp_calls has what every stream socket does. */
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/io_uring.h>
#include <netinet/tcp.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "sockets.h"

#define GROUP_SIZE	3
#define CLIENTS		30
/* The scripts give it a neighbour entry, so that packets for it just vanish. */
#define DEAD_HOST	"192.0.2.77"

static int tcp_socket(int flags)
{
	int fd = socket(AF_INET, SOCK_STREAM | flags, 0);

	CHECK_OK(fd);
	return fd;
}

static int make_hybrid(int fd)
{
	return setsockopt(fd, SOL_TCP, TCP_ULP, SDP_ULP_NAME, sizeof(SDP_ULP_NAME));
}

static int fallback_error(int fd)
{
	return get_option(fd, SOL_SDP, SDP_FALLBACK_ERROR);
}

static void join_by_tcp(int listener, int client, union addr addr)
{
	struct ends ends = { listener, client };

	CHECK_OK(connect_to(client, addr));
	ends.server = accept(listener, NULL, NULL);
	CHECK_EQ(get_option(ends.server, SOL_SOCKET, SO_PROTOCOL), IPPROTO_TCP);
	exchange(ends);
}

static void serves_both(int unused)
{
	union addr addr = site.server4;
	int listener = listener_at(&addr, 1);

	CHECK_EQ(fallback_error(listener), 0);
	join_by_tcp(listener, tcp_socket(0), addr);
	exchange(ends_join(listener, socket_new(AF_INET, 0), addr));
	site.hybrid = false;
	exchange(ends_join(listener, socket_new(AF_INET, 0), addr));
}

static void converted(int unused)
{
	union addr addr = site.server4;
	int listener = tcp_socket(0), early = tcp_socket(0), client = tcp_socket(0);

	bind_to(listener, &addr);
	CHECK_OK(listen(listener, 4));
	CHECK_OK(connect_to(early, addr));
	CHECK_ERRNO(make_hybrid(early), EISCONN);
	CHECK_OK(make_hybrid(listener));
	CHECK_ERRNO(make_hybrid(listener), EEXIST);
	CHECK_OK(listen(listener, 4));
	exchange((struct ends) { listener, early, accept(listener, NULL, NULL) });
	CHECK_OK(make_hybrid(client));
	exchange(ends_join(listener, client, addr));
}

static void falls_back_quietly(int unused)
{
	long before = sdp_counter("Fallbacks"), fails = sdp_counter("AttemptFails");
	int listener = tcp_socket(0), client = socket_new(AF_INET, 0);
	union addr addr = site.server4;

	bind_to(listener, &addr);
	CHECK_OK(listen(listener, 1));
	join_by_tcp(listener, client, addr);
	CHECK_EQ(fallback_error(client), ECONNREFUSED);
	CHECK_EQ(sdp_counter("Fallbacks"), before + 1);
	CHECK_EQ(sdp_counter("AttemptFails"), fails);
	shell("! rdmacm why all port %d 2>/dev/null | grep .", addr_port(addr));
}

static void write_at_once(int fd)
{
	put_text(fd, 0, "waited");
}

/* A send that waits for SDP's attempt goes on with TCP's connection. */
static void sends_across_fallback(int unused)
{
	int listener = tcp_socket(0), client = socket_new(AF_INET, SOCK_NONBLOCK);
	union addr addr = site.server4;
	struct child writer;

	bind_to(listener, &addr);
	CHECK_OK(listen(listener, 1));
	shell("%s", getenv("BREAK"));
	set_option(client, SOL_SDP, SDP_CONNECT_TIMEOUT, 700);
	CHECK_ERRNO(connect_to(client, addr), EINPROGRESS);
	CHECK_OK(fcntl(client, F_SETFL, 0));
	writer = in_background(write_at_once, client);
	EXPECT_TEXT(accept(listener, NULL, NULL), 0, "waited");
	child_finish(writer);
	CHECK_EQ(fallback_error(client), ETIMEDOUT);
	shell("%s", getenv("RESTORE"));

	client = socket_new(AF_INET, 0);
	set_option(client, SOL_SDP, SDP_CONNECT_TIMEOUT, 700);
	join_by_tcp(listener, client, addr);
	CHECK_EQ(fallback_error(client), EAGAIN);
	/* Its timeout is longer, so it tries. */
	exchange(ends_new());
}

static void dead_host(int unused)
{
	union addr addr = addr_parse(DEAD_HOST, 80);
	int client = socket_new(AF_INET, SOCK_NONBLOCK);
	struct pollfd done = { .fd = client, .events = POLLIN | POLLOUT };
	char byte;

	set_option(client, SOL_SDP, SDP_CONNECT_TIMEOUT, 1000);
	set_option(client, SOL_TCP, TCP_SYNCNT, 1);
	CHECK_ERRNO(connect_to(client, addr), EINPROGRESS);
	CHECK_EQ(fallback_error(client), 0);
	CHECK_ERRNO(connect_to(client, addr), EALREADY);
	CHECK_ERRNO(recv(client, &byte, 1, 0), EAGAIN);
	CHECK_EQ(poll(&done, 1, 1500), 0);
	CHECK_EQ(fallback_error(client), ETIMEDOUT);
	CHECK_ERRNO(connect_to(client, addr), EALREADY);
	CHECK_OK(shutdown(client, SHUT_RDWR));
	exchange(ends_new());
}

static void attempt_is_ended(int by_close)
{
	int client = socket_new(AF_INET, SOCK_NONBLOCK);
	long before = sdp_counter("Fallbacks");
	union addr addr = site.server4;

	CHECK_ERRNO(connect_to(client, addr_parse(DEAD_HOST, 80)), EINPROGRESS);
	if (by_close) {
		close(client);
	} else {
		CHECK_OK(shutdown(client, SHUT_RDWR));
		CHECK_OK(fcntl(client, F_SETFL, 0));
		exchange(ends_join(listener_at(&addr, 1), client, addr));
	}
	CHECK_EQ(sdp_counter("Fallbacks"), before);
}

static int reuseport_listener(union addr *addr)
{
	int fd = server_socket(AF_INET);

	set_option(fd, SOL_SOCKET, SO_REUSEPORT, 1);
	bind_to(fd, addr);
	CHECK_OK(listen(fd, CLIENTS));
	return fd;
}

/* Returns the index of the member that has got a new connection, which SDP carries. */
static int connect_to_group(struct pollfd *members, union addr addr)
{
	int client = socket_new(AF_INET, 0), i = 0;

	CHECK_OK(connect_to(client, addr));
	CHECK_EQ(poll(members, GROUP_SIZE, PROMPT_MS), 1);
	while (!members[i].revents)
		i++;
	CHECK_EQ(sdp_info(accept(members[i].fd, NULL, NULL)).transport, site.transport);
	close(client);
	return i;
}

static void reuseport(int unused)
{
	struct sock_filter last = BPF_STMT(BPF_RET | BPF_K, GROUP_SIZE - 1);
	struct sock_fprog program = { 1, &last };
	struct pollfd members[GROUP_SIZE];
	union addr addr = site.server4;
	unsigned int served = 0;

	for (int i = 0; i < GROUP_SIZE; i++)
		members[i] = (struct pollfd) { reuseport_listener(&addr), POLLIN };
	for (int i = 0; i < 2 * CLIENTS && served != BIT(GROUP_SIZE) - 1; i++)
		served |= BIT(connect_to_group(members, addr));
	CHECK_EQ(served, BIT(GROUP_SIZE) - 1);

	CHECK_OK(setsockopt(members[0].fd, SOL_SOCKET, SO_ATTACH_REUSEPORT_CBPF, &program,
			    sizeof(program)));
	for (int i = 0; i < 5; i++)
		CHECK_EQ(connect_to_group(members, addr), GROUP_SIZE - 1);
	/* As after "haproxy -sf", the one that came first has gone. */
	for (int i = 0; i < GROUP_SIZE - 1; i++) {
		close(members[i].fd);
		members[i].fd = -1;
	}
	CHECK_EQ(connect_to_group(members, addr), GROUP_SIZE - 1);
}

static void other_address(int unused)
{
	union addr addr = site.server4, v6;
	int hybrid = listener_at(&addr, 1);

	v6 = addr_with_port(site.server6, addr_port(addr));
	CHECK_ERRNO(connect_to(socket_new(AF_INET6, 0), v6), ECONNREFUSED);
	site.hybrid = false;
	exchange(ends_join(listener_at(&v6, 1), socket_new(AF_INET6, 0), v6));
	CHECK(!readable(hybrid, 0));
}

/* The request reaches the shared listener, but TCP would choose the plain one. */
static void plain_listener_wins(int unused)
{
	union addr any = addr_parse("0.0.0.0", 0), addr;
	int hybrid = reuseport_listener(&any), plain = tcp_socket(0);

	addr = addr_with_port(site.server4, addr_port(any));
	set_option(plain, SOL_SOCKET, SO_REUSEPORT, 1);
	bind_to(plain, &addr);
	CHECK_OK(listen(plain, 1));
	join_by_tcp(plain, socket_new(AF_INET, 0), addr);
	CHECK(!readable(hybrid, 0));
	shell("! rdmacm why all port %d 2>/dev/null | grep .", addr_port(addr));
}

static void exec_worker(int listener)
{
	CHECK_OK(dup2(listener, STDIN_FILENO));
	execlp("sdp_hybrid", "sdp_hybrid", "worker", NULL);
	fail(HERE, "exec: %s", strerror(errno));
}

static void survives_exec(int unused)
{
	union addr addr = site.server4;
	int listener = listener_at(&addr, 1), client = socket_new(AF_INET, 0);
	struct child worker = in_background(exec_worker, listener);

	close(listener);
	CHECK_OK(connect_to(client, addr));
	CHECK_EQ(sdp_info(client).transport, site.transport);
	EXPECT_TEXT(client, 0, "from the worker");
	child_finish(worker);
}

/* One multishot accept must return all of them, of whichever protocol. */
static void io_uring_accepts(int unused)
{
	struct io_uring_params params = {};
	union addr addr = site.server4;
	int listener = listener_at(&addr, 8), ring = syscall(SYS_io_uring_setup, 8, &params);
	int clients[6], by_sdp = 0, count = ARRAY_SIZE(clients);
	struct io_uring_cqe *done;
	struct io_uring_sqe *sqe;
	char *rings;

	CHECK_OK(ring);
	rings = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQ_RING);
	sqe = mmap(NULL, sizeof(*sqe), PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQES);
	CHECK(rings != MAP_FAILED && sqe != MAP_FAILED);
	*sqe = (struct io_uring_sqe) {
		.opcode = IORING_OP_ACCEPT, .ioprio = IORING_ACCEPT_MULTISHOT, .fd = listener,
	};
	*(uint32_t *)(rings + params.sq_off.tail) = 1;
	for (int i = 0; i < count; i++) {
		if (i == count - 2)
			CHECK_EQ(syscall(SYS_io_uring_enter, ring, 1, 0, 0, NULL, 0), 1);
		clients[i] = i % 4 ? socket_new(AF_INET, 0) : tcp_socket(0);
		CHECK_OK(connect_to(clients[i], addr));
	}
	CHECK_OK(syscall(SYS_io_uring_enter, ring, 0, count, IORING_ENTER_GETEVENTS, NULL, 0));
	done = (void *)(rings + params.cq_off.cqes);
	for (int i = 0; i < count; i++) {
		by_sdp += get_option(done[i].res, SOL_SOCKET, SO_PROTOCOL) == IPPROTO_SDP;
		put_text(done[i].res, 0, "ring");
	}
	CHECK_EQ(by_sdp, 4);
	for (int i = 0; i < count; i++)
		EXPECT_TEXT(clients[i], 0, "ring");
}

static void needs_tcp(int on_listener)
{
	int listener = server_socket(AF_INET), client = socket_new(AF_INET, 0), ttl = 1;
	union addr addr = site.server4;
	struct ends ends;

	set_option(on_listener ? listener : client, SOL_IP, IP_MINTTL, ttl);
	bind_to(listener, &addr);
	CHECK_OK(listen(listener, 1));
	join_by_tcp(listener, client, addr);

	ends = ends_new();
	CHECK_ERRNO(setsockopt(on_listener ? ends.server : ends.client, SOL_IP, IP_MINTTL, &ttl,
			       sizeof(ttl)), ENOPROTOOPT);
}

static void one_protocol(int use)
{
	int listener = server_socket(AF_INET), client = socket_new(AF_INET, 0), bad = 3;
	union addr addr = site.server4;

	CHECK_ERRNO(setsockopt(client, SOL_SDP, SDP_USE, &bad, sizeof(bad)), EINVAL);
	set_option(listener, SOL_SDP, SDP_USE, use);
	bind_to(listener, &addr);
	CHECK_OK(listen(listener, 1));
	set_option(client, SOL_SDP, SDP_USE, use == SDP_USE_SDP ? SDP_USE_TCP : SDP_USE_SDP);
	CHECK_ERRNO(connect_to(client, addr), ECONNREFUSED);
	set_option(client, SOL_SDP, SDP_USE, use);
	if (use == SDP_USE_SDP)
		exchange(ends_join(listener, client, addr));
	else
		join_by_tcp(listener, client, addr);
}

/* That is what "ip vrf exec" does to each socket. */
static int in_vrf(int fd)
{
	CHECK_OK(setsockopt(fd, SOL_SOCKET, SO_BINDTODEVICE, "red", sizeof("red")));
	return fd;
}

static void follows_vrf(int unused)
{
	int inside = in_vrf(server_socket(AF_INET)), outside = server_socket(AF_INET);
	union addr any = addr_parse("0.0.0.0", 0), addr;

	bind_to(outside, &any);
	CHECK_OK(listen(outside, 1));
	addr = addr_with_port(site.server4, addr_port(any));
	CHECK_ERRNO(connect_to(in_vrf(socket_new(AF_INET, 0)), addr), ECONNREFUSED);
	bind_to(inside, &any);
	CHECK_OK(listen(inside, 1));
	exchange(ends_join(inside, in_vrf(socket_new(AF_INET, 0)), addr));
	CHECK(!readable(outside, 0));
}

static const struct test_case cases[] = {
	CASE(SHORT, "a listener serves TCP, hybrid and SDP clients", serves_both),
	CASE(ANY, "a TCP socket becomes hybrid, even one that listens", converted),
	CASE(SHORT, "a fallback is counted, and is no failure", falls_back_quietly),
	CASE(BY_NAME, "silence: a send waits through the fallback, which is remembered",
	     sends_across_fallback),
	CASE(BY_NAME, "silence: a connect to a dead host never blocks", dead_host),
	CASE(BY_NAME, "silence: shutdown ends an attempt", attempt_is_ended, false),
	CASE(BY_NAME, "silence: so does close", attempt_is_ended, true),
	CASE(BY_NAME, "vrf: a client and a listener stay in theirs", follows_vrf),
	CASE(SHORT, "SO_REUSEPORT spreads connections as TCP's are", reuseport),
	CASE(ANY, "a listener leaves the port free on other addresses", other_address),
	CASE(ANY, "it takes no client of a plain TCP listener", plain_listener_wins),
	CASE(ANY, "a listener survives exec", survives_exec),
	CASE(ANY, "io_uring accepts both protocols", io_uring_accepts),
	CASE(ANY, "a client with a minimum TTL stays on TCP", needs_tcp, false),
	CASE(ANY, "so does a listener", needs_tcp, true),
	CASE(ANY, "SDP alone", one_protocol, SDP_USE_SDP),
	CASE(ANY, "TCP alone", one_protocol, SDP_USE_TCP),
};

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "worker")) {
		put_text(accept(STDIN_FILENO, NULL, NULL), 0, "from the worker");
		return EXIT_SUCCESS;
	}
	return run_socket_cases(argc, argv, cases, ARRAY_SIZE(cases));
}
