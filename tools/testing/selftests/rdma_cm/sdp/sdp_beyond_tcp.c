// SPDX-License-Identifier: GPL-2.0
/*
 * What SDP has and TCP has not: <rdma/sdp.h>, its ports, the mapper, and devices that
 * go. The cases that break something run the shell commands $BREAK and $RESTORE.
 */
#include <linux/filter.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>

#include "mpa_stream.h"
#include "sockets.h"

#define LARGE		1048576
#define FIRST_SIZE	4096
#define FIRST_BUFFERS	6
#define TINY_SIZE	256
#define MEMORY_LIMIT	"/sys/module/sdp/parameters/memory_limit_kb"

static char byte;

static void run_command(const char *variable)
{
	CHECK(getenv(variable));
	shell("%s", getenv(variable));
}

static void no_device(int unused)
{
	union addr v4 = addr_parse("127.0.0.1", 7000), v6 = addr_parse("::1", 7000);

	CHECK_ERRNO(connect_to(socket_new(AF_INET, 0), v4), ENETUNREACH);
	CHECK_ERRNO(connect_to(socket_new(AF_INET6, 0), v6), ENETUNREACH);
	CHECK_ERRNO(bind(socket_new(AF_INET, 0), &v4.sa, addr_len(v4)), EADDRNOTAVAIL);
	CHECK_ERRNO(connect_to(socket_new(AF_INET, 0), addr_parse("203.0.113.9", 7000)),
		    ENETUNREACH);
}

static void other_interface(int unused)
{
	union addr addr = site.server4;
	int client = socket_new(AF_INET, 0);

	listener_at(&addr, 1);
	CHECK_OK(setsockopt(client, SOL_SOCKET, SO_BINDTODEVICE, "lo", 3));
	CHECK_ERRNO(connect_to(client, addr), ENETUNREACH);
}

static void bad_options(int unused)
{
	int fd = socket_new(AF_INET, 0), two = 2, negative = -1;

	CHECK_ERRNO(setsockopt(fd, SOL_SDP, SDP_MAPPED_ONLY, &two, sizeof(int)), EINVAL);
	CHECK_ERRNO(setsockopt(fd, SOL_SDP, SDP_CONNECT_TIMEOUT, &negative, sizeof(int)), EINVAL);
	CHECK_ERRNO(setsockopt(fd, SOL_SDP, SDP_ZCOPY_THRESHOLD, &negative, sizeof(int)), EINVAL);
	CHECK_ERRNO(setsockopt(fd, SOL_SDP, SDP_INFO, &two, sizeof(int)), ENOPROTOOPT);
	CHECK_ERRNO(setsockopt(fd, SOL_SOCKET, SO_LINGER, NULL, sizeof(struct linger)), EFAULT);
	CHECK_EQ(get_option(fd, SOL_SDP, SDP_MAPPED_ONLY), 0);
	CHECK_EQ(get_option(fd, SOL_SDP, SDP_ZCOPY_THRESHOLD),
		 read_number("/proc/sys/net/sdp/zcopy_threshold"));
	CHECK_EQ(sdp_info(fd).transport, SDP_TRANSPORT_NONE);
}

static void no_filter(int unused)
{
	struct sock_filter pass = BPF_STMT(BPF_RET | BPF_K, -1);
	struct sock_fprog code = { 1, &pass };
	struct ends ends = ends_new();

	CHECK_ERRNO(setsockopt(ends.client, SOL_SOCKET, SO_ATTACH_FILTER, &code, sizeof(code)),
		    EOPNOTSUPP);
	CHECK_ERRNO(setsockopt(ends.server, SOL_SOCKET, SO_ATTACH_FILTER, &code, sizeof(code)),
		    EOPNOTSUPP);
}

/* Linux 6.1 does not let a protocol refuse the option itself. */
static void guard_is_heeded(int unused)
{
	struct sock_filter drop = BPF_STMT(BPF_RET | BPF_K, 0);
	struct sock_fprog code = { 1, &drop };
	union addr addr = site.server4;
	int listener = listener_at(&addr, 1), fresh = socket_new(AF_INET, 0);

	if (setsockopt(listener, SOL_SOCKET, SO_ATTACH_FILTER, &code, sizeof(code))) {
		CHECK_EQ(errno, EOPNOTSUPP);
		return;
	}
	CHECK_ERRNO(connect_to(socket_new(AF_INET, 0), addr), ECONNREFUSED);
	CHECK_OK(setsockopt(fresh, SOL_SOCKET, SO_ATTACH_FILTER, &code, sizeof(code)));
	CHECK_ERRNO(listen(fresh, 1), EOPNOTSUPP);
	CHECK_ERRNO(connect_to(fresh, addr), EOPNOTSUPP);
}

static int mapped_only_socket(int family)
{
	int fd = socket_new(family, 0);

	set_option(fd, SOL_SDP, SDP_MAPPED_ONLY, 1);
	return fd;
}

static void beside_tcp(int mapped_only)
{
	union addr any = addr_parse("::", 0);
	int tcp = tcp_listener(&any, 1), listener = socket_new(AF_INET6, 0);

	set_option(listener, SOL_SDP, SDP_MAPPED_ONLY, mapped_only);
	bind_to(listener, &any);
	CHECK_OK(listen(listener, 1));
	CHECK_EQ(!!sdp_info(listener).tcp_port, site.transport == SDP_TRANSPORT_IWARP);
	for (int i = 0; i < 4; i++) {
		union addr addr = i % 2 ? site.server6 : site.server4;
		int client = socket_new(addr.sa.sa_family, 0);

		set_option(client, SOL_SDP, SDP_MAPPED_ONLY, i / 2);
		exchange(ends_join(listener, client, addr_with_port(addr, addr_port(any))));
	}
	CHECK(!readable(tcp, 0));
}

static void only_tcp_there(int mapped_only)
{
	union addr addr = site.server4;
	int tcp = tcp_listener(&addr, 1), client = socket_new(AF_INET, 0);
	int gone = socket_new(AF_INET, 0);

	set_option(gone, SOL_SDP, SDP_MAPPED_ONLY, 1);
	bind_to(gone, &addr);
	CHECK_OK(listen(gone, 1));
	close(gone);
	set_option(client, SOL_SDP, SDP_MAPPED_ONLY, mapped_only);
	CHECK_ERRNO(connect_to(client, addr), ECONNREFUSED);
	CHECK(!readable(tcp, QUIET_MS));
}

static void takes_tcp_port(int unused)
{
	union addr addr = site.server4;
	int tcp = tcp_listener(&addr, 1), listener = socket_new(AF_INET, 0);

	bind_to(listener, &addr);
	CHECK_ERRNO(listen(listener, 1), EADDRINUSE);
	close(tcp);
	CHECK_OK(listen(listener, 1));
	CHECK_EQ(sdp_info(listener).tcp_port, addr_port(addr));
	CHECK_ERRNO(connect_to(mapped_only_socket(AF_INET), addr), ECONNREFUSED);
	EXPECT_SDP_REASON(SDP_NOT_MAPPED);
	exchange(ends_join(listener, socket_new(AF_INET, 0), addr));
}

static void no_hello_ack(int talks)
{
	static const uint8_t hello[] = {
		0, 0, 0, FIRST_BUFFERS, 0, 0, 0, 32, 0, 0, 0, 0, 0, 0, 0, 0,
		0x11, 0, 0, 1, 0, 0, 0x10, 0, 0, 0, 0x10, 0, 0, 1, 0, 1,
	};
	union addr addr = site.server4;
	int tcp = tcp_listener(&addr, 1), client = socket_new(AF_INET, SOCK_NONBLOCK), server;
	uint8_t got[64];

	set_option(client, SOL_SDP, SDP_CONNECT_TIMEOUT, talks ? 0 : 1500);
	CHECK_ERRNO(connect_to(client, addr), EINPROGRESS);
	server = accept(tcp, NULL, NULL);
	CHECK_EQ(read(server, got, sizeof(got)), sizeof(hello));
	CHECK_MEM(got, hello, sizeof(hello));
	if (talks)
		put_text(server, 0, "HTTP/1.1 400 Bad Request\r\n\r\n");
	CHECK(readable(client, PROMPT_MS));
	CHECK_EQ(get_option(client, SOL_SOCKET, SO_ERROR), talks ? ECONNREFUSED : ETIMEDOUT);
	EXPECT_CLOSED(server);
}

static void expect_large(int fd)
{
	expect_stream(fd, 0, LARGE);
}

static void send_large(struct ends ends, int threshold)
{
	struct child reader = in_background(expect_large, ends.server);

	set_option(ends.client, SOL_SDP, SDP_ZCOPY_THRESHOLD, threshold);
	put_stream(ends.client, 0, LARGE);
	child_finish(reader);
}

static void zero_copy(int unused)
{
	long total = sdp_counter("BytesSentByRead");
	struct ends ends = ends_new();
	struct sdp_info info;

	send_large(ends, LARGE + 1);
	CHECK_EQ(sdp_info(ends.client).sent_by_read, 0);
	send_large(ends, LARGE);
	info = sdp_info(ends.client);
	CHECK_RANGE(info.sent_by_read, 1, LARGE - 1);
	CHECK_EQ(info.sent_by_read + info.sent_copied, 2 * LARGE);
	CHECK_EQ(sdp_info(ends.server).received_by_read, info.sent_by_read);
	CHECK_EQ(sdp_counter("BytesSentByRead"), total + info.sent_by_read);
}

static void send_copies_for_ever(int fd)
{
	for (;;)
		put_stream(fd, 0, LARGE);
}

static void discard_for_ever(int fd)
{
	for (;;)
		CHECK_OK(recv(fd, NULL, LARGE, MSG_TRUNC));
}

/* The sink's own data keeps its send queue full, and its Reads must still get their turn. */
static void reads_beside_copies(int unused)
{
	struct ends ends = ends_new();
	struct child sender, reader;

	set_option(ends.server, SOL_SDP, SDP_ZCOPY_THRESHOLD, 0);
	sender = in_background(send_copies_for_ever, ends.server);
	reader = in_background(discard_for_ever, ends.client);
	EVENTUALLY(sdp_info(ends.server).sent_copied > LARGE / 2);
	send_large(ends, LARGE);
	CHECK(sdp_info(ends.server).received_by_read);
	child_kill(sender);
	child_kill(reader);
	close_with_reset(ends.server);
}

static void default_threshold(int unused)
{
	int client = socket(AF_INET, SOCK_STREAM, IPPROTO_SDP);
	union addr addr = site.server4;
	int listener = listener_at(&addr, 1);
	struct child reader = in_background(expect_large, ends_join(listener, client, addr).server);

	put_stream(client, 0, LARGE);
	child_finish(reader);
	CHECK_EQ(!sdp_info(client).sent_by_read, site.transport == SDP_TRANSPORT_IWARP);
}

static void memory_limit(int unused)
{
	long limit = read_number(MEMORY_LIMIT);
	struct ends ends = ends_new();
	int refusal, client = socket_new(AF_INET, 0);
	size_t sent;

	write_file(MEMORY_LIMIT, "1");
	sent = fill(ends.client);
	refusal = connect_to(client, local_name(ends.listener)) ? errno : 0;
	expect_stream(ends.server, 0, sent);
	send_large(ends, 0);
	send_large(ends, LARGE);
	write_file(MEMORY_LIMIT, "%ld", limit);

	CHECK_RANGE(sent, 1, 100000);
	/* On iWARP the listener is the first to need memory. */
	CHECK_EQ(refusal, site.transport == SDP_TRANSPORT_IWARP ? ECONNREFUSED : ENOBUFS);
	EXPECT_SDP_REASON(SDP_MEMORY_LIMIT);
	CHECK(fill(ends.client) > LARGE);
	exchange(ends_join(ends.listener, client, local_name(ends.listener)));
}

static void comes_to_rest(int unused)
{
	struct ends ends = ends_new();

	CHECK_EQ(sdp_info(ends.server).buffer_size, FIRST_SIZE);
	CHECK_EQ(sdp_info(ends.server).posted_buffers, FIRST_BUFFERS);
	send_large(ends, 0);
	CHECK_EQ(sdp_info(ends.server).buffer_size, 32768);
	EVENTUALLY(sdp_info(ends.server).buffer_size == FIRST_SIZE &&
		   sdp_info(ends.server).posted_buffers == FIRST_BUFFERS);
	send_large(ends, 0);
}

static bool has_buffers_of(struct ends ends, uint32_t size)
{
	return sdp_info(ends.server).buffer_size == size &&
	       sdp_info(ends.client).peer_buffer_size == size;
}

static struct ends reversed(struct ends ends)
{
	return (struct ends) { ends.listener, ends.server, ends.client };
}

/* Each of the four directions wakes up in another way. */
static void goes_dormant(int unused)
{
	long dormant_ms = set_sdp_sysctl("dormant_ms", 500);
	struct ends unused_yet = ends_new(), was_busy = ends_new();
	struct ends all[] = { unused_yet, reversed(unused_yet), was_busy, reversed(was_busy) };
	size_t at;

	send_large(was_busy, 0);
	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		EVENTUALLY(has_buffers_of(all[i], TINY_SIZE));
	set_sdp_sysctl("dormant_ms", dormant_ms);

	/* Short messages fit, and SO_RCVBUF still counts their bytes. */
	set_option(all[0].server, SOL_SOCKET, SO_RCVBUF, 4 * FIRST_SIZE);
	for (at = 0; at < 3 * FIRST_SIZE; at += 200) {
		put_stream(all[0].client, at, 200);
		EVENTUALLY(queue_length(all[0].server, FIONREAD) == (int)at + 200);
	}
	CHECK(has_buffers_of(all[0], TINY_SIZE));
	expect_stream(all[0].server, 0, at);

	put_stream(all[1].client, 0, 3000);
	expect_stream(all[1].server, 0, 3000);
	EVENTUALLY(has_buffers_of(all[1], FIRST_SIZE));
	send_large(all[2], 0);
	CHECK_EQ(sdp_info(all[2].server).buffer_size, 32768);
	send_large(all[3], LARGE);
}

static void never_dormant(int unused)
{
	long dormant_ms = set_sdp_sysctl("dormant_ms", 0);
	struct ends ends = ends_new();

	sleep_ms(1000 + 3 * QUIET_MS);
	set_sdp_sysctl("dormant_ms", dormant_ms);
	CHECK(has_buffers_of(ends, FIRST_SIZE));
}

static void queue_depths(int deep)
{
	union addr addr = site.server4;
	int listener = listener_at(&addr, 1);
	struct ends ends;

	if (deep)
		set_option(listener, SOL_SOCKET, SO_SNDBUF, LARGE);
	ends = ends_join(listener, socket_new(AF_INET, 0), addr);
	send_large(ends, 0);
	EVENTUALLY(sdp_info(ends.server).posted_buffers == (deep ? 31 : 15));
	send_large(reversed(ends), LARGE);
}

static void reuses_resources(int unused)
{
	struct ends ends;

	EVENTUALLY(!count_sdp_resources("pd"));
	for (int i = 0; i < 5; i++) {
		ends = ends_new();
		exchange(ends);
		/* Two spares beside these would show that they had not been taken. */
		CHECK_EQ(count_sdp_resources("pd"), 2);
		close(ends.client);
		if (i % 2)
			close_with_reset(ends.server);
		else
			close(ends.server);
		sleep_ms(2 * QUIET_MS);
	}
	CHECK_EQ(count_sdp_resources("cq"), 4);
	EVENTUALLY(!count_sdp_resources("pd") && !count_sdp_resources("cq"));
}

static void send_until_reset(int fd)
{
	while (send(fd, bytes_at(0), LARGE, MSG_NOSIGNAL) > 0)
		;
	CHECK_EQ(errno, ECONNRESET);
}

static void wait_for_reset(int fd)
{
	CHECK_ERRNO(recv(fd, &byte, 1, 0), ECONNRESET);
}

static void device_goes(int unused)
{
	union addr any = addr_parse("0.0.0.0", 0), addr;
	struct ends idle = ends_new(), busy = ends_new();
	struct child sender = in_background(send_until_reset, busy.client);
	struct child reader = in_background(wait_for_reset, idle.client);
	int wildcard = listener_at(&any, 0), ready = socket_new(AF_INET, 0);
	int held = socket_new(AF_INET, SOCK_NONBLOCK);

	addr = addr_with_port(site.server4, addr_port(any));
	CHECK_OK(connect_to(ready, addr));
	CHECK_ERRNO(connect_to(held, addr), EINPROGRESS);
	put_text(idle.client, 0, "kept");
	CHECK(readable(idle.server, PROMPT_MS));

	run_command("BREAK");
	child_finish(sender);
	child_finish(reader);
	EXPECT_TEXT(idle.server, 0, "kept");
	wait_for_reset(idle.server);
	expect_stream(busy.server, 0, 1000);
	CHECK_EQ(get_option(idle.listener, SOL_SOCKET, SO_ERROR), ENETDOWN);
	CHECK_ERRNO(accept(idle.listener, NULL, NULL), EINVAL);
	wait_for_reset(accept(wildcard, NULL, NULL));
	CHECK(readable(held, PROMPT_MS));
	CHECK(get_option(held, SOL_SOCKET, SO_ERROR));
	EXPECT_SDP_REASON(DEVICE_REMOVED);

	run_command("RESTORE");
	CHECK_OK(listen(idle.listener, 1));
	exchange(ends_join(idle.listener, socket_new(AF_INET, 0), local_name(idle.listener)));
	exchange(ends_join(wildcard, socket_new(AF_INET, 0), addr));
}

static void first_device(int unused)
{
	union addr any = addr_parse("0.0.0.0", 0);
	int listener;

	run_command("BREAK");
	listener = listener_at(&any, 1);
	CHECK_EQ(sdp_info(listener).tcp_port, 0);
	run_command("RESTORE");
	EVENTUALLY(sdp_info(listener).tcp_port == addr_port(any));
	exchange(ends_join(listener, socket_new(AF_INET, 0),
			   addr_with_port(site.server4, addr_port(any))));
}

static void dead_peer(int unused)
{
	struct ends ends = ends_new();

	run_command("BREAK");
	set_option(ends.client, SOL_TCP, TCP_KEEPIDLE, 1);
	set_option(ends.client, SOL_SOCKET, SO_KEEPALIVE, 1);
	CHECK_ERRNO(recv(ends.client, &byte, 1, 0), ETIMEDOUT);
	run_command("RESTORE");
	close_with_reset(ends.server);
}

static void last_reply_and_no_device(int unused)
{
	struct ends ends = ends_new();

	CHECK_OK(shutdown(ends.client, SHUT_WR));
	CHECK_EQ(recv(ends.server, &byte, 1, 0), 0);
	run_command("BREAK");
	put_text(ends.server, 0, "reply");
	CHECK_OK(shutdown(ends.server, SHUT_WR));
	run_command("RESTORE");
	EXPECT_SDP_REASON(DEVICE_REMOVED);
	CHECK_EQ(get_option(ends.server, SOL_SOCKET, SO_ERROR), EPIPE);
	close_with_reset(ends.client);
}

static const struct test_case cases[] = {
	CASE(ANY, "no RDMA device leads there", no_device),
	CASE(ANY, "a socket bound to another interface", other_interface),
	CASE(ANY, "bad options", bad_options),
	CASE(BY_NAME, "a socket filter is refused", no_filter),
	CASE(SHORT, "no client passes by a guard on the listener", guard_is_heeded),
	CASE(ROCE, "a listener beside the same user's on TCP", beside_tcp),
	CASE(ROCE, "a TCP server hears nothing", only_tcp_there),
	CASE(IWARP, "SDP_MAPPED_ONLY leaves a TCP server alone", only_tcp_there, true),
	CASE(IWARP, "unmapped, a listener needs the TCP port", takes_tcp_port),
	CASE(IWARP, "a TCP server that answers Hello", no_hello_ack, true),
	CASE(IWARP, "a TCP server that is silent", no_hello_ack, false),
	CASE(SHORT, "large sends go by RDMA Read", zero_copy),
	CASE(ANY, "also while their receiver is busy sending", reads_beside_copies),
	CASE(ANY, "by default they do, but not on siw", default_threshold),
	CASE(ANY, "past the memory limit, connections crawl and none is added", memory_limit),
	CASE(ANY, "buffers grow, and shrink at rest", comes_to_rest),
	CASE(SHORT, "a dormant connection has tiny buffers, and wakes up", goes_dormant),
	CASE(ROCE, "with dormant_ms=0 it keeps its buffers", never_dormant),
	CASE(ANY, "queues are short by default", queue_depths, false),
	CASE(ANY, "a large SO_SNDBUF makes them deep", queue_depths, true),
	CASE(ANY, "the next connection reuses the PD and CQs, or they expire", reuses_resources),
	CASE(BY_NAME, "mapper: a listener beside TCP's", beside_tcp),
	CASE(BY_NAME, "mapper: the same with SDP_MAPPED_ONLY", beside_tcp, true),
	CASE(BY_NAME, "mapper: a TCP server hears nothing", only_tcp_there),
	CASE(BY_NAME, "removal: every kind of socket, and the device's return", device_goes),
	CASE(BY_NAME | IWARP, "removal: a listener from before the first device", first_device),
	CASE(BY_NAME, "keepalive finds a dead peer", dead_peer),
	CASE(BY_NAME, "the device goes under a last reply", last_reply_and_no_device),
};

int main(int argc, char **argv)
{
	return run_socket_cases(argc, argv, cases, ARRAY_SIZE(cases));
}
