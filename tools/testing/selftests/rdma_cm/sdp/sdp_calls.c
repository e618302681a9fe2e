// SPDX-License-Identifier: GPL-2.0
/* What a program expects of a stream socket. Every case holds for TCP and for SDP alike. */
#include <fcntl.h>
#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/uio.h>

#include "sockets.h"

#define ENDED		(POLLIN | POLLOUT | POLLRDHUP)
#define SMALL_BUFFER	32768
#define FILE_SIZE	200000

static char byte;
static atomic_int caught;

static void count_signal(int number)
{
	caught++;
}

static void catch(int number, int flags)
{
	struct sigaction action = { .sa_handler = count_signal, .sa_flags = flags };

	CHECK_OK(sigaction(number, &action, NULL));
}

static void check_names(struct ends ends, union addr addr)
{
	union addr client = local_name(ends.client), peer = peer_name(ends.client);
	union addr server = local_name(ends.server), seen = peer_name(ends.server);

	CHECK_ADDR(&peer, addr);
	CHECK_ADDR(&server, addr);
	CHECK_ADDR(&seen, client);
	CHECK(addr_port(client));
	exchange(ends);
}

static void names(int family)
{
	union addr addr = family == AF_INET ? site.server4 : site.server6;
	int listener = listener_at(&addr, 1);

	check_names(ends_join(listener, socket_new(family, 0), addr), addr);
}

static void bound_client(int unused)
{
	union addr any = addr_parse("0.0.0.0", 0), own = any, addr;
	int listener = listener_at(&any, 1), client = socket_new(AF_INET, 0);

	addr = addr_with_port(site.server4, addr_port(any));
	bind_to(client, &own);
	check_names(ends_join(listener, client, addr), addr);
	CHECK_EQ(addr_port(local_name(client)), addr_port(own));
}

static void both_families(int unused)
{
	union addr any = addr_parse("::", 0), v4, v6, mapped, got;
	int listener = listener_at(&any, 1);
	struct ends ends;
	char text[64];

	v4 = addr_with_port(site.server4, addr_port(any));
	v6 = addr_with_port(site.server6, addr_port(any));
	snprintf(text, sizeof(text), "::ffff:%s", addr_text(v4));
	mapped = addr_parse(text, addr_port(any));
	check_names(ends_join(listener, socket_new(AF_INET6, 0), v6), v6);
	check_names(ends_join(listener, socket_new(AF_INET6, 0), mapped), mapped);
	ends = ends_join(listener, socket_new(AF_INET, 0), v4);
	got = local_name(ends.server);
	CHECK_ADDR(&got, mapped);
}

static void only_v6(int unused)
{
	int listener = server_socket(AF_INET6), other, on = 1;
	union addr any = addr_parse("::", 0), v4;

	set_option(listener, SOL_IPV6, IPV6_V6ONLY, 1);
	bind_to(listener, &any);
	CHECK_ERRNO(setsockopt(listener, SOL_IPV6, IPV6_V6ONLY, &on, sizeof(on)), EINVAL);
	CHECK_OK(listen(listener, 1));
	v4 = addr_with_port(site.server4, addr_port(any));
	CHECK_ERRNO(connect_to(socket_new(AF_INET, 0), v4), ECONNREFUSED);
	other = listener_at(&v4, 1);
	exchange(ends_join(other, socket_new(AF_INET, 0), v4));
}

static void unconnected(int unused)
{
	union addr addr = site.server4;
	socklen_t len = sizeof(addr);
	int fd = socket_new(AF_INET, 0);

	EXPECT_EVENTS(fd, POLLOUT | POLLHUP);
	CHECK_ERRNO(recv(fd, &byte, 1, 0), ENOTCONN);
	CHECK_ERRNO(send(fd, &byte, 1, MSG_NOSIGNAL), EPIPE);
	CHECK_ERRNO(getpeername(fd, &addr.sa, &len), ENOTCONN);
	CHECK_ERRNO(accept(fd, NULL, NULL), EINVAL);
	CHECK_ERRNO(connect(fd, &addr.sa, 8), EINVAL);
	CHECK_ERRNO(connect_to(fd, site.server6), EAFNOSUPPORT);
	CHECK_ERRNO(shutdown(fd, 3), EINVAL);
	CHECK_ERRNO(shutdown(fd, SHUT_RDWR), ENOTCONN);

	fd = listener_at(&addr, 1);
	EXPECT_EVENTS(fd, 0);
	CHECK_ERRNO(recv(fd, &byte, 1, 0), ENOTCONN);
	CHECK_ERRNO(ioctl(fd, FIONREAD, &len), EINVAL);
	CHECK_ERRNO(connect_to(fd, addr), EISCONN);
	CHECK_ERRNO(listen(ends_new().client, 1), EINVAL);
}

static void binding(int unused)
{
	union addr addr = site.server4, absent = addr_parse("203.0.113.9", 0), low;
	int first = server_socket(AF_INET), second = server_socket(AF_INET);
	int third = server_socket(AF_INET);

	set_option(first, SOL_SOCKET, SO_REUSEADDR, 1);
	bind_to(first, &addr);
	CHECK_ERRNO(bind(first, &site.server4.sa, addr_len(addr)), EINVAL);
	CHECK_ERRNO(bind(second, &addr.sa, addr_len(addr)), EADDRINUSE);
	CHECK_ERRNO(bind(second, &absent.sa, addr_len(absent)), EADDRNOTAVAIL);
	set_option(second, SOL_SOCKET, SO_REUSEADDR, 1);
	bind_to(second, &addr);
	close(second);
	CHECK_OK(listen(first, 1));
	set_option(third, SOL_SOCKET, SO_REUSEADDR, 1);
	CHECK_ERRNO(bind(third, &addr.sa, addr_len(addr)), EADDRINUSE);

	low = addr_with_port(addr, 999);
	second = server_socket(AF_INET);
	set_option(second, SOL_SOCKET, SO_REUSEADDR, 1);
	bind_to(second, &low);
	CHECK_OK(setuid(NOBODY));
	CHECK_OK(listen(second, 1));
	exchange(ends_join(second, socket_new(AF_INET, 0), low));
	low = addr_with_port(addr, 998);
	CHECK_ERRNO(bind(third, &low.sa, addr_len(low)), EACCES);
}

static void restart(int unused)
{
	union addr addr = site.server4;

	for (int round = 0; round < 3; round++) {
		int listener = server_socket(AF_INET);

		set_option(listener, SOL_SOCKET, SO_REUSEADDR, 1);
		bind_to(listener, &addr);
		CHECK_OK(listen(listener, 1));
		exchange(ends_join(listener, socket_new(AF_INET, 0), addr));
		close(listener);
	}
}

static void refused(int unused)
{
	int listener = server_socket(AF_INET), client = socket_new(AF_INET, SOCK_NONBLOCK);
	union addr addr = site.server4;

	bind_to(listener, &addr);
	CHECK_ERRNO(connect_to(client, addr), EINPROGRESS);
	EXPECT_EVENTS(client, ENDED | POLLERR | POLLHUP);
	CHECK_EQ(get_option(client, SOL_SOCKET, SO_ERROR), ECONNREFUSED);
	CHECK_EQ(get_option(client, SOL_SOCKET, SO_ERROR), 0);

	client = socket_new(AF_INET, 0);
	CHECK_ERRNO(connect_to(client, addr), ECONNREFUSED);
	CHECK_OK(listen(listener, 1));
	exchange(ends_join(listener, client, addr));
}

static void nonblocking(int unused)
{
	union addr addr = site.server4, peer = {};
	struct ends ends = { listener_at(&addr, 1), socket_new(AF_INET, SOCK_NONBLOCK) };
	socklen_t len = sizeof(peer);

	CHECK_OK(fcntl(ends.listener, F_SETFL, O_NONBLOCK));
	CHECK_ERRNO(accept(ends.listener, NULL, NULL), EAGAIN);
	CHECK_ERRNO(connect_to(ends.client, addr), EINPROGRESS);
	EXPECT_EVENTS(ends.client, POLLOUT);
	CHECK_EQ(get_option(ends.client, SOL_SOCKET, SO_ERROR), 0);
	CHECK_OK(connect_to(ends.client, addr));
	CHECK_ERRNO(connect_to(ends.client, addr), EISCONN);
	EXPECT_EVENTS(ends.listener, POLLIN);
	ends.server = accept4(ends.listener, &peer.sa, &len, SOCK_NONBLOCK);
	CHECK_ADDR(&peer, local_name(ends.client));
	EXPECT_EVENTS(ends.listener, 0);
	CHECK_ERRNO(read(ends.server, &byte, 1), EAGAIN);
	exchange(ends);
}

static void before_accept(int unused)
{
	union addr addr = site.server4;
	int listener = listener_at(&addr, 1), client = socket_new(AF_INET, 0), server;

	CHECK_OK(connect_to(client, addr));
	put_text(client, 0, "early");
	close(client);
	sleep_ms(QUIET_MS);
	server = accept(listener, NULL, NULL);
	EXPECT_TEXT(server, 0, "early");
	EXPECT_TEXT(server, 0, "");
}

static void full_backlog(int unused)
{
	union addr addr = site.server4;
	int listener = listener_at(&addr, 1), clients[4];
	struct pollfd last = { .events = POLLOUT };

	for (int i = 0; i < 2; i++) {
		clients[i] = socket_new(AF_INET, 0);
		CHECK_OK(connect_to(clients[i], addr));
	}
	sleep_ms(QUIET_MS);
	last.fd = socket_new(AF_INET, SOCK_NONBLOCK);
	CHECK_ERRNO(connect_to(last.fd, addr), EINPROGRESS);
	CHECK_EQ(poll(&last, 1, QUIET_MS), 0);
	CHECK_ERRNO(connect_to(last.fd, addr), EALREADY);
	CHECK_ERRNO(send(last.fd, &byte, 1, 0), EAGAIN);
	for (int i = 0; i < 3; i++)
		CHECK_OK(accept(listener, NULL, NULL));
	EXPECT_EVENTS(last.fd, POLLOUT);
}

static void listener_closes(int unused)
{
	struct ends ends = ends_new();
	int waiting = socket_new(AF_INET, 0);

	CHECK_OK(connect_to(waiting, local_name(ends.listener)));
	EXPECT_EVENTS(ends.listener, POLLIN);
	close(ends.listener);
	CHECK_ERRNO(recv(waiting, &byte, 1, 0), ECONNRESET);
	exchange(ends);
}

static void accept_in_vain(int fd)
{
	CHECK_ERRNO(accept(fd, NULL, NULL), EINVAL);
}

static void expect_end(int fd)
{
	CHECK_EQ(recv(fd, &byte, 1, 0), 0);
}

static void shutdown_wakes(int unused)
{
	struct ends ends = ends_new();
	struct child acceptor = in_background(accept_in_vain, ends.listener);
	struct child reader = in_background(expect_end, ends.server);

	wait_until_asleep(acceptor);
	wait_until_asleep(reader);
	CHECK_OK(shutdown(ends.listener, SHUT_RD));
	CHECK_OK(shutdown(ends.server, SHUT_RD));
	child_finish(acceptor);
	child_finish(reader);
}

static void dissolve(int unused)
{
	struct sockaddr nothing = { AF_UNSPEC };
	struct ends ends = ends_new();

	CHECK_OK(connect(ends.client, &nothing, sizeof(nothing)));
	CHECK_ERRNO(recv(ends.server, &byte, 1, 0), ECONNRESET);
	exchange(ends_join(ends.listener, ends.client, local_name(ends.listener)));
}

static void peeking(int unused)
{
	struct ends ends = ends_new();
	char front[2], back[8] = {};
	struct iovec pieces[] = { { front, sizeof(front) }, { back, sizeof(back) - 1 } };

	CHECK_ERRNO(recv(ends.server, &byte, 1, MSG_DONTWAIT), EAGAIN);
	CHECK_EQ(send(ends.client, "", 0, 0), 0);
	put_text(ends.client, 0, "one ");
	put_text(ends.client, 0, "two");
	EXPECT_TEXT(ends.server, MSG_PEEK | MSG_WAITALL, "one two");
	CHECK_EQ(queue_length(ends.server, FIONREAD), 7);
	CHECK_EQ(recv(ends.server, NULL, 2, MSG_TRUNC), 2);
	CHECK_EQ(readv(ends.server, pieces, 2), 5);
	CHECK_MEM(front, "e ", 2);
	CHECK_MEM(back, "two", 4);
	CHECK_EQ(queue_length(ends.server, FIONREAD), 0);
	EVENTUALLY(!queue_length(ends.client, SIOCOUTQ));
}

static void expect_halves(int fd)
{
	char got[8];

	CHECK_EQ(recv(fd, got, 6, MSG_WAITALL), 6);
	CHECK_MEM(got, "abcdef", 6);
	CHECK_EQ(recv(fd, got, 6, MSG_WAITALL), 1);
}

static void wait_for_all(int unused)
{
	struct ends ends = ends_new();
	struct child reader = in_background(expect_halves, ends.server);

	put_text(ends.client, 0, "abc");
	sleep_ms(QUIET_MS);
	put_text(ends.client, 0, "defg");
	CHECK_OK(shutdown(ends.client, SHUT_WR));
	child_finish(reader);
}

static void low_water(int unused)
{
	struct ends ends = ends_new();

	set_option(ends.server, SOL_SOCKET, SO_RCVLOWAT, 4);
	put_text(ends.client, 0, "abc");
	EVENTUALLY(queue_length(ends.server, FIONREAD) == 3);
	EXPECT_EVENTS(ends.server, POLLOUT);
	put_text(ends.client, 0, "d");
	EXPECT_TEXT(ends.server, 0, "abcd");
}

/* epoll looks at a socket again only when that wakes it. */
static void lower_low_water(int unused)
{
	struct epoll_event event = { .events = EPOLLIN };
	struct ends ends = ends_new();
	int set = epoll_create1(0);

	set_option(ends.server, SOL_SOCKET, SO_RCVLOWAT, 4);
	put_text(ends.client, 0, "abc");
	EVENTUALLY(queue_length(ends.server, FIONREAD) == 3);
	CHECK_OK(epoll_ctl(set, EPOLL_CTL_ADD, ends.server, &event));
	CHECK_EQ(epoll_wait(set, &event, 1, QUIET_MS), 0);
	set_option(ends.server, SOL_SOCKET, SO_RCVLOWAT, 3);
	CHECK_EQ(epoll_wait(set, &event, 1, PROMPT_MS), 1);
	EXPECT_TEXT(ends.server, 0, "abc");
}

/* Whether the bytes were held is not asked: under load, the 200 ms may be over by then. */
static void corking(int unused)
{
	struct ends ends = ends_new();

	put_text(ends.client, MSG_MORE, "head ");
	put_text(ends.client, 0, "tail");
	EXPECT_TEXT(ends.server, MSG_WAITALL, "head tail");
	put_text(ends.client, MSG_MORE, "no more");
	EXPECT_TEXT(ends.server, 0, "no more");
	set_option(ends.client, SOL_TCP, TCP_CORK, 1);
	put_text(ends.client, 0, "corked");
	set_option(ends.client, SOL_TCP, TCP_CORK, 0);
	CHECK_EQ(queue_length(ends.client, SIOCOUTQNSD), 0);
	EXPECT_TEXT(ends.server, 0, "corked");
}

static void urgent(int in_line)
{
	struct ends ends = ends_new();

	catch(SIGURG, SA_RESTART);
	CHECK_OK(fcntl(ends.server, F_SETOWN, getpid()));
	set_option(ends.server, SOL_SOCKET, SO_OOBINLINE, in_line);
	CHECK_ERRNO(recv(ends.server, &byte, 1, MSG_OOB), EINVAL);
	put_text(ends.client, MSG_OOB, "ab!");
	put_text(ends.client, 0, "cd");
	CHECK_OK(shutdown(ends.client, SHUT_WR));
	EXPECT_EVENTS(ends.server, ENDED | POLLPRI);
	CHECK_EQ(caught, 1);
	CHECK_EQ(queue_length(ends.server, FIONREAD), in_line ? 5 : 2);
	CHECK_EQ(sockatmark(ends.server), 0);
	EXPECT_TEXT(ends.server, 0, "ab");
	CHECK_EQ(sockatmark(ends.server), 1);
	if (!in_line) {
		EXPECT_TEXT(ends.server, MSG_OOB | MSG_PEEK, "!");
		EXPECT_TEXT(ends.server, MSG_OOB, "!");
	}
	CHECK_ERRNO(recv(ends.server, &byte, 1, MSG_OOB), EINVAL);
	EXPECT_TEXT(ends.server, 0, in_line ? "!cd" : "cd");
	EXPECT_EVENTS(ends.server, ENDED);
}

static void expect_two_files(int fd)
{
	expect_stream(fd, 0, FILE_SIZE);
	expect_stream(fd, 1000, FILE_SIZE - 1000);
}

static void files(int unused)
{
	struct ends ends = ends_new();
	struct child reader = in_background(expect_two_files, ends.server);
	int file = memfd_create("file", 0);

	CHECK_EQ(write(file, bytes_at(0), FILE_SIZE), FILE_SIZE);
	for (off_t start = 0; start <= 1000; start += 1000)
		for (off_t at = start; at < FILE_SIZE;)
			CHECK(sendfile(ends.client, file, &at, FILE_SIZE) > 0);
	child_finish(reader);
}

static void splicing(int unused)
{
	struct ends ends = ends_new();
	char got[8] = {};
	int fds[2];

	CHECK_OK(pipe(fds));
	CHECK_EQ(write(fds[1], "spliced", 7), 7);
	CHECK_EQ(splice(fds[0], NULL, ends.client, NULL, 100, 0), 7);
	CHECK_EQ(splice(ends.server, NULL, fds[1], NULL, 100, 0), 7);
	CHECK_EQ(read(fds[0], got, 7), 7);
	CHECK_MEM(got, "spliced", 8);
	close(ends.client);
	CHECK_EQ(splice(ends.server, NULL, fds[1], NULL, 100, 0), 0);
}

static void half_close(int unused)
{
	struct ends ends = ends_new();

	put_text(ends.client, 0, "question");
	CHECK_OK(shutdown(ends.client, SHUT_WR));
	CHECK_ERRNO(send(ends.client, &byte, 1, MSG_NOSIGNAL), EPIPE);
	EXPECT_EVENTS(ends.server, ENDED);
	EXPECT_TEXT(ends.server, 0, "question");
	EXPECT_TEXT(ends.server, 0, "");
	EXPECT_EVENTS(ends.client, POLLOUT);
	put_text(ends.server, 0, "answer");
	CHECK_OK(shutdown(ends.server, SHUT_WR));
	EXPECT_EVENTS(ends.client, ENDED | POLLHUP);
	EXPECT_EVENTS(ends.server, ENDED | POLLHUP);
	EXPECT_TEXT(ends.client, 0, "answer");
	EXPECT_TEXT(ends.client, 0, "");
}

static void broken_pipe(int unused)
{
	struct ends ends = ends_new();

	catch(SIGPIPE, 0);
	close(ends.server);
	EXPECT_TEXT(ends.client, 0, "");
	put_text(ends.client, 0, "too late");
	EXPECT_EVENTS(ends.client, ENDED | POLLHUP | POLLERR);
	CHECK_ERRNO(send(ends.client, &byte, 1, MSG_NOSIGNAL), EPIPE);
	CHECK_EQ(caught, 0);
	CHECK_ERRNO(write(ends.client, &byte, 1), EPIPE);
	CHECK_EQ(caught, 1);
	EXPECT_TEXT(ends.client, 0, "");
}

static void reset(int by_unread_data)
{
	struct ends ends = ends_new();

	put_text(ends.server, 0, "last words");
	EXPECT_EVENTS(ends.client, POLLIN | POLLOUT);
	if (by_unread_data) {
		put_text(ends.client, 0, "unread");
		EXPECT_EVENTS(ends.server, POLLIN | POLLOUT);
		close(ends.server);
	} else {
		close_with_reset(ends.server);
	}
	EXPECT_EVENTS(ends.client, ENDED | POLLHUP | POLLERR);
	EXPECT_TEXT(ends.client, 0, "last words");
	CHECK_ERRNO(recv(ends.client, &byte, 1, 0), ECONNRESET);
	EXPECT_TEXT(ends.client, 0, "");
	CHECK_ERRNO(send(ends.client, &byte, 1, MSG_NOSIGNAL), EPIPE);
}

static struct ends ends_with_buffers(int size)
{
	int listener = server_socket(AF_INET), client = socket_new(AF_INET, 0);
	union addr addr = site.server4;

	set_option(listener, SOL_SOCKET, SO_RCVBUFFORCE, size);
	set_option(listener, SOL_SOCKET, SO_SNDBUFFORCE, size);
	set_option(client, SOL_SOCKET, SO_RCVBUFFORCE, size);
	set_option(client, SOL_SOCKET, SO_SNDBUFFORCE, size);
	bind_to(listener, &addr);
	CHECK_OK(listen(listener, 1));
	return ends_join(listener, client, addr);
}

static void close_when_full(int linger_s)
{
	struct linger linger = { !!linger_s, linger_s };
	struct ends ends = ends_with_buffers(SMALL_BUFFER);
	size_t sent = fill(ends.client);
	long long start = now_ms();

	/* The kernel doubles each of the two settings. */
	CHECK_RANGE(sent, SMALL_BUFFER, 8 * SMALL_BUFFER);
	CHECK(queue_length(ends.client, SIOCOUTQ) > 0);
	CHECK_OK(setsockopt(ends.client, SOL_SOCKET, SO_LINGER, &linger, sizeof(linger)));
	CHECK_OK(close(ends.client));
	CHECK_RANGE(now_ms() - start, linger_s * 950, linger_s * 1000 + PROMPT_MS);
	expect_stream(ends.server, 0, sent);
	EXPECT_TEXT(ends.server, 0, "");
}

static void timeouts(int unused)
{
	struct ends ends = ends_with_buffers(SMALL_BUFFER);
	long long start = now_ms();
	ssize_t sent;

	set_timeout(ends.listener, SO_RCVTIMEO, 50);
	set_timeout(ends.client, SO_RCVTIMEO, 50);
	set_timeout(ends.client, SO_SNDTIMEO, 300);
	CHECK_ERRNO(accept(ends.listener, NULL, NULL), EAGAIN);
	CHECK_ERRNO(recv(ends.client, &byte, 1, 0), EAGAIN);
	sent = send(ends.client, bytes_at(0), 1 << 20, 0);
	CHECK_RANGE(sent, 1, 8 * SMALL_BUFFER);
	CHECK(now_ms() - start >= 380);
	CHECK_OK(shutdown(ends.client, SHUT_WR));
	expect_stream(ends.server, 0, sent);
	EXPECT_TEXT(ends.server, 0, "");
}

static void be_interrupted(int fd)
{
	ssize_t sent;

	CHECK_ERRNO(recv(fd, &byte, 1, 0), EINTR);
	sent = send(fd, bytes_at(0), 1 << 20, 0);
	CHECK_RANGE(sent, 1, 8 * SMALL_BUFFER);
	catch(SIGUSR1, SA_RESTART);
	CHECK_EQ(recv(fd, &byte, 1, 0), 1);
	CHECK_EQ(caught, 3);
}

static void signals(int unused)
{
	struct ends ends = ends_with_buffers(SMALL_BUFFER);
	struct child child;

	catch(SIGUSR1, 0);
	child = in_background(be_interrupted, ends.client);
	for (int i = 0; i < 3; i++) {
		sleep_ms(QUIET_MS);
		wait_until_asleep(child);
		CHECK_OK(kill(child.pid, SIGUSR1));
	}
	sleep_ms(QUIET_MS);
	put_text(ends.server, 0, "x");
	child_finish(child);
}

static void send_forever(int fd)
{
	for (size_t at = 0;; at += 1 << 20)
		put_stream(fd, at, 1 << 20);
}

static void killed_sender(int unused)
{
	struct ends ends = ends_with_buffers(SMALL_BUFFER);
	struct child sender = in_background(send_forever, ends.client);
	char got[4096];
	ssize_t count;

	close(ends.client);
	expect_stream(ends.server, 0, 100000);
	child_kill(sender);
	for (size_t at = 100000; (count = read(ends.server, got, sizeof(got))); at += count) {
		CHECK_OK(count);
		CHECK(!memcmp(got, bytes_at(at), count));
	}
}

static int carry_descriptor(int channel, int fd)
{
	union {
		struct cmsghdr header;
		char space[CMSG_SPACE(sizeof(int))];
	} control = { { CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS } };
	struct iovec iov = { &byte, 1 };
	struct msghdr msg = {
		.msg_iov = &iov, .msg_iovlen = 1,
		.msg_control = &control, .msg_controllen = sizeof(control),
	};

	memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
	CHECK_EQ(fd < 0 ? recvmsg(channel, &msg, 0) : sendmsg(channel, &msg, 0), 1);
	memcpy(&fd, CMSG_DATA(&control.header), sizeof(fd));
	return fd;
}

static void greet_passed(int channel, int unused)
{
	put_text(carry_descriptor(channel, -1), 0, "passed");
}

static void greet_inherited(int fd)
{
	put_text(fd, 0, "forked ");
}

static void copies(int unused)
{
	struct child stranger = child_start(greet_passed, 0);
	struct ends ends = ends_new();
	int copy = dup(ends.server);

	close(ends.server);
	put_text(copy, 0, "copied ");
	child_finish(in_background(greet_inherited, copy));
	carry_descriptor(stranger.fd, copy);
	close(copy);
	child_finish(stranger);
	EXPECT_TEXT(ends.client, MSG_WAITALL, "copied forked passed");
	EXPECT_TEXT(ends.client, 0, "");
}

static void options(int unused)
{
	static const int inherited[][3] = {
		{ SOL_SOCKET, SO_KEEPALIVE, 1 }, { SOL_SOCKET, SO_REUSEADDR, 1 },
		{ SOL_SOCKET, SO_OOBINLINE, 1 }, { SOL_SOCKET, SO_RCVLOWAT, 2 },
		{ SOL_TCP, TCP_NODELAY, 1 }, { SOL_TCP, TCP_KEEPIDLE, 77 },
		{ SOL_TCP, TCP_KEEPINTVL, 7 }, { SOL_TCP, TCP_KEEPCNT, 3 },
		{ SOL_IP, IP_TOS, 0x20 },
	};
	union addr addr = site.server4;
	int listener = listener_at(&addr, 1), zero = 0;
	socklen_t len = sizeof(struct tcp_info);
	struct tcp_info info;
	struct ends ends;

	for (size_t i = 0; i < ARRAY_SIZE(inherited); i++)
		set_option(listener, inherited[i][0], inherited[i][1], inherited[i][2]);
	set_option(listener, SOL_SOCKET, SO_SNDBUF, 50000);
	ends = ends_join(listener, socket_new(AF_INET, 0), addr);
	for (size_t i = 0; i < ARRAY_SIZE(inherited); i++)
		CHECK_EQ(get_option(ends.server, inherited[i][0], inherited[i][1]),
			 inherited[i][2]);
	CHECK_EQ(get_option(ends.server, SOL_SOCKET, SO_SNDBUF), 100000);
	CHECK_EQ(get_option(ends.server, SOL_SOCKET, SO_TYPE), SOCK_STREAM);
	CHECK_EQ(get_option(ends.server, SOL_SOCKET, SO_DOMAIN), AF_INET);
	CHECK_EQ(get_option(ends.server, SOL_SOCKET, SO_ACCEPTCONN), 0);
	CHECK_EQ(get_option(listener, SOL_SOCKET, SO_ACCEPTCONN), 1);
	CHECK(get_option(ends.server, SOL_TCP, TCP_MAXSEG) >= 536);
	CHECK_OK(getsockopt(ends.server, SOL_TCP, TCP_INFO, &info, &len));
	CHECK_EQ(info.tcpi_state, TCP_ESTABLISHED);
	CHECK_ERRNO(setsockopt(ends.server, SOL_TCP, TCP_KEEPIDLE, &zero, sizeof(zero)), EINVAL);
	CHECK_ERRNO(setsockopt(ends.server, SOL_TCP, TCP_NODELAY, &zero, 1), EINVAL);
	CHECK_ERRNO(setsockopt(ends.server, SOL_TCP, 999, &zero, sizeof(zero)), ENOPROTOOPT);
	exchange(ends);
}

static void tuning_options(int unused)
{
	static const int stored[][3] = {
		{ SOL_TCP, TCP_NOTSENT_LOWAT, 16384 }, { SOL_TCP, TCP_USER_TIMEOUT, 60000 },
		{ SOL_TCP, TCP_SYNCNT, 3 }, { SOL_TCP, TCP_LINGER2, 10 }, { SOL_IP, IP_TTL, 33 },
	};
	struct ends ends = ends_new();
	int fds[] = { ends.client, ends.server }, zero = 0;
	char name[16];

	for (size_t end = 0; end < ARRAY_SIZE(fds); end++) {
		socklen_t len = sizeof(name);

		for (size_t i = 0; i < ARRAY_SIZE(stored); i++) {
			set_option(fds[end], stored[i][0], stored[i][1], stored[i][2]);
			CHECK_EQ(get_option(fds[end], stored[i][0], stored[i][1]), stored[i][2]);
		}
		set_option(fds[end], SOL_TCP, TCP_QUICKACK, 1);
		CHECK_ERRNO(setsockopt(fds[end], SOL_IP, IP_TTL, &zero, sizeof(zero)), EINVAL);
		CHECK_ERRNO(setsockopt(fds[end], SOL_TCP, TCP_CONGESTION, "none", 4), ENOENT);
		CHECK_OK(setsockopt(fds[end], SOL_TCP, TCP_CONGESTION, "reno", 4));
		CHECK_OK(getsockopt(fds[end], SOL_TCP, TCP_CONGESTION, name, &len));
		CHECK_MEM(name, "reno", sizeof("reno"));
	}
	exchange(ends);
}

/* It limits the wait for a reader, but not the time for which a socket is idle. */
static void user_timeout(int unused)
{
	struct ends ends = ends_with_buffers(SMALL_BUFFER);
	ssize_t sent;

	set_option(ends.client, SOL_TCP, TCP_USER_TIMEOUT, 600);
	exchange(ends);
	CHECK(!readable(ends.client, 900));
	exchange(ends);
	while ((sent = send(ends.client, bytes_at(0), 1 << 16, MSG_NOSIGNAL)) > 0)
		;
	CHECK_ERRNO(sent, ETIMEDOUT);
}

static void keepalive(int unused)
{
	struct ends ends = ends_new();

	set_option(ends.client, SOL_TCP, TCP_KEEPIDLE, 1);
	set_option(ends.client, SOL_SOCKET, SO_KEEPALIVE, 1);
	CHECK(!readable(ends.client, 1400));
	CHECK(!readable(ends.server, 0));
	exchange(ends);
}

static int next_edge(int epoll, int ms)
{
	struct epoll_event event = {};

	CHECK_OK(epoll_wait(epoll, &event, 1, ms));
	return event.events;
}

static int watch_edges(int fd, int events)
{
	struct epoll_event event = { events | EPOLLET };
	int epoll = epoll_create1(0);

	CHECK_OK(epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event));
	return epoll;
}

static void edges(int unused)
{
	struct ends ends = ends_with_buffers(SMALL_BUFFER);
	int in = watch_edges(ends.client, EPOLLIN | EPOLLRDHUP), out;
	int calls = watch_edges(ends.listener, EPOLLIN);
	size_t sent;

	for (int i = 0; i < 2; i++) {
		CHECK_EQ(next_edge(in, 0), 0);
		put_text(ends.server, 0, "x");
		CHECK_EQ(next_edge(in, PROMPT_MS), EPOLLIN);
		CHECK_OK(connect_to(socket_new(AF_INET, 0), local_name(ends.listener)));
		CHECK_EQ(next_edge(calls, PROMPT_MS), EPOLLIN);
	}
	sent = fill(ends.client);
	out = watch_edges(ends.client, EPOLLOUT);
	expect_stream(ends.server, 0, sent);
	CHECK_EQ(next_edge(out, PROMPT_MS), EPOLLOUT);
	CHECK_OK(shutdown(ends.server, SHUT_WR));
	CHECK_EQ(next_edge(in, PROMPT_MS), EPOLLIN | EPOLLRDHUP);
}

static void single_bytes(int count)
{
	struct ends ends = ends_new();

	set_option(ends.client, SOL_TCP, TCP_NODELAY, 1);
	for (int i = 0; i < count; i++) {
		put_stream(ends.client, i, 1);
		put_stream(ends.server, i, 1);
	}
	expect_stream(ends.server, 0, count);
	expect_stream(ends.client, 0, count);
}

static void write_then_read(int fd)
{
	/* So that each side's offer has to be cancelled. */
	if (site.protocol == IPPROTO_SDP)
		set_option(fd, SOL_SDP, SDP_ZCOPY_THRESHOLD, 1 << 18);
	put_stream(fd, 0, 600000);
	expect_stream(fd, 0, 600000);
}

static void both_write_first(int unused)
{
	struct ends ends = ends_with_buffers(500000);
	struct child other = in_background(write_then_read, ends.server);

	write_then_read(ends.client);
	child_finish(other);
}

static void bad_memory(int unused)
{
	void *nowhere = mmap(NULL, 1 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct ends ends = ends_new();

	CHECK_ERRNO(send(ends.client, nowhere, 10, 0), EFAULT);
	CHECK_ERRNO(send(ends.client, nowhere, 1 << 20, 0), EFAULT);
	put_text(ends.client, 0, "kept");
	CHECK_ERRNO(recv(ends.server, nowhere, 10, 0), EFAULT);
	EXPECT_TEXT(ends.server, 0, "kept");
}

static const struct test_case cases[] = {
	CASE(SHORT, "both ends' names over IPv4", names, AF_INET),
	CASE(SHORT, "both ends' names over IPv6", names, AF_INET6),
	CASE(ANY, "a bound client and a wildcard listener", bound_client),
	CASE(SHORT, "one listener for both families", both_families),
	CASE(ANY, "IPV6_V6ONLY", only_v6),
	CASE(ANY, "calls that need a connection", unconnected),
	CASE(ANY, "bind's errors, and a listener that has dropped its rights", binding),
	CASE(ANY, "a server restarts while its connections last", restart),
	CASE(SHORT, "a refused connect, and another try", refused),
	CASE(SHORT, "non-blocking connect and accept", nonblocking),
	CASE(ANY, "data and a close before the accept", before_accept),
	CASE(ANY, "a full backlog makes a client wait", full_backlog),
	CASE(ANY, "a listener's close resets only those that wait", listener_closes),
	CASE(ANY, "shutdown wakes accept and recv", shutdown_wakes),
	CASE(ANY, "AF_UNSPEC resets, and the socket connects again", dissolve),
	CASE(SHORT, "MSG_PEEK, MSG_TRUNC, MSG_DONTWAIT and FIONREAD", peeking),
	CASE(ANY, "MSG_WAITALL", wait_for_all),
	CASE(ANY, "SO_RCVLOWAT", low_water),
	CASE(ANY, "lowering SO_RCVLOWAT wakes epoll", lower_low_water),
	CASE(ANY, "MSG_MORE and TCP_CORK", corking),
	CASE(SHORT, "urgent data", urgent, false),
	CASE(ANY, "urgent data in line", urgent, true),
	CASE(SHORT, "sendfile", files),
	CASE(ANY, "splice, both ways", splicing),
	CASE(SHORT, "half close", half_close),
	CASE(ANY, "EPIPE and SIGPIPE", broken_pipe),
	CASE(SHORT, "a linger of 0 resets, and received data stays", reset, false),
	CASE(ANY, "a close with unread data resets", reset, true),
	CASE(SHORT, "buffers are bounded, and drain after a close", close_when_full, 0),
	CASE(ANY, "a close lingers", close_when_full, 1),
	CASE(ANY, "timeouts", timeouts),
	CASE(ANY, "signals", signals),
	CASE(ANY, "a sender that is killed leaves a clean end", killed_sender),
	CASE(ANY, "dup, fork and a passed descriptor", copies),
	CASE(ANY, "options, and their inheritance", options),
	CASE(ANY, "options that only tune TCP are kept", tuning_options),
	CASE(ANY, "TCP_USER_TIMEOUT", user_timeout),
	CASE(ANY, "keepalive leaves a living peer alone", keepalive),
	CASE(SHORT, "edge-triggered epoll", edges),
	CASE(ANY, "both write 3,000 single bytes before they read", single_bytes, 3000),
	CASE(SHORT, "both write 600 kB before they read", both_write_first),
	CASE(ANY, "EFAULT loses nothing", bad_memory),
};

int main(int argc, char **argv)
{
	return run_socket_cases(argc, argv, cases, ARRAY_SIZE(cases));
}
