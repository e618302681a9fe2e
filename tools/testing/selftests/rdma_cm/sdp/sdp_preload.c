// SPDX-License-Identifier: GPL-2.0
/* TCP sockets in every way that programs use them, for running under libsdp-preload. */
#include <fcntl.h>
#include <linux/filter.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <rdma/sdp.h>

#include "suite.h"
#include "tcp.h"

/* programs.sh has their rules. Any other port is for both. */
#define TCP_SERVER_PORT	7200
#define SDP_ONLY_PORT	7201
#define TCP_CLIENT_PORT	7202
/* Where the client's rule is SDP alone, and the server's TCP alone. */
#define MISMATCH_PORT	7203

#define COOKIE		0x5d9
#define WORKERS		3

enum waiting { IN_ACCEPT, IN_POLL, IN_PPOLL, IN_SELECT, IN_PSELECT, IN_EPOLL };
enum copying { BY_DUP, BY_DUP2, BY_FCNTL };
enum closing { BY_CLOSE, BY_RANGE, BY_CLOSEFROM, BY_OVERWRITING };

static union addr server;

/* The one that carries the connection. */
static int protocol_of(int fd)
{
	struct sdp_info info;
	socklen_t size = sizeof(info);

	return !getsockopt(fd, SOL_SDP, SDP_INFO, &info, &size) && info.transport ? IPPROTO_SDP :
										    IPPROTO_TCP;
}

static int new_socket(int flags)
{
	int fd = socket(env.addr.sa.sa_family, SOCK_STREAM | flags, 0);

	CHECK_OK(fd);
	return fd;
}

static int bound(int port)
{
	socklen_t size = sizeof(server);
	int fd = new_socket(0);

	server = addr_with_port(env.addr, port);
	set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1);
	CHECK_OK(bind(fd, &server.sa, addr_len(server)));
	CHECK_OK(getsockname(fd, &server.sa, &size));
	return fd;
}

static int listening(int port)
{
	int fd = bound(port);

	CHECK_OK(listen(fd, 8));
	return fd;
}

/* The bare system call is a client without the library. */
static int client(int protocol)
{
	int fd = new_socket(0);

	if (protocol == IPPROTO_TCP)
		CHECK_OK(syscall(SYS_connect, fd, &server.sa, addr_len(server)));
	else
		CHECK_OK(connect(fd, &server.sa, addr_len(server)));
	CHECK_EQ(protocol_of(fd), protocol);
	return fd;
}

static void check_carries(int from, int to)
{
	uint8_t got[256];

	CHECK_EQ(write(from, pattern(), sizeof(got)), sizeof(got));
	CHECK(readable(to, PROMPT_MS));
	CHECK_EQ(recv(to, got, sizeof(got), MSG_WAITALL), sizeof(got));
	CHECK_MEM(got, pattern(), sizeof(got));
}

static int accepted(int listener, int protocol)
{
	int fd = accept(listener, NULL, NULL);

	CHECK_OK(fd);
	CHECK_EQ(protocol_of(fd), protocol);
	return fd;
}

static void check_serves(int listener, int protocol)
{
	int fd = client(protocol);

	check_carries(fd, accepted(listener, protocol));
}

static int watching(int fd, uint32_t events)
{
	struct epoll_event event = { .events = events, .data.u64 = COOKIE };
	int epoll_fd = epoll_create1(0);

	CHECK_OK(epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &event));
	return epoll_fd;
}

static bool epoll_fires(int epoll_fd, int ms)
{
	struct epoll_event event;

	return epoll_wait(epoll_fd, &event, 1, ms) == 1 && event.data.u64 == COOKIE;
}

/* Beside a descriptor that is never ready, and must not be reported. */
static bool is_ready(enum waiting how, int fd, int ms)
{
	struct timespec span = { ms / 1000, ms % 1000 * 1000000L };
	struct timeval left = { span.tv_sec, span.tv_nsec / 1000 };
	int idle = epoll_create1(0), ready;
	struct pollfd fds[] = { { idle, POLLIN }, { fd, POLLIN } };
	fd_set set;

	if (how == IN_EPOLL)
		return epoll_fires(watching(fd, EPOLLIN), ms);
	if (how == IN_POLL || how == IN_PPOLL) {
		ready = how == IN_POLL ? poll(fds, 2, ms) : ppoll(fds, 2, &span, NULL);
		CHECK(!fds[0].revents && fds[1].revents == (ready ? POLLIN : 0));
		return ready == 1;
	}
	FD_ZERO(&set);
	FD_SET(fd, &set);
	FD_SET(idle, &set);
	ready = how == IN_SELECT ? select(FD_SETSIZE, &set, NULL, NULL, &left) :
				   pselect(FD_SETSIZE, &set, NULL, NULL, &span, NULL);
	CHECK(!FD_ISSET(idle, &set) && FD_ISSET(fd, &set) == ready);
	CHECK(how != IN_SELECT || ready == (left.tv_sec || left.tv_usec));
	return ready == 1;
}

static void late_client(int parent, int protocol)
{
	int fd;

	sleep_ms(QUIET_MS);
	fd = client(protocol);
	CHECK_EQ(write(fd, pattern(), 1), 1);
	ipc_recv(parent);
}

static void wakes_for(enum waiting how, int listener, int protocol)
{
	struct child child = child_start(late_client, protocol);
	uint8_t byte;

	CHECK(how == IN_ACCEPT || is_ready(how, listener, 2 * PROMPT_MS));
	CHECK_EQ(read(accepted(listener, protocol), &byte, 1), 1);
	CHECK_EQ(byte, *pattern());
	ipc_send(child.fd, 0);
	child_finish(child);
	CHECK(how == IN_ACCEPT || !is_ready(how, listener, 10));
}

static void waits(int how)
{
	int listener = listening(0);

	wakes_for(how, listener, IPPROTO_SDP);
	wakes_for(how, listener, IPPROTO_TCP);
}

static void selects_past_set(int unused)
{
	struct {
		fd_set set;
		uint8_t other[sizeof(fd_set)];
	} memory;
	int listener = listening(0);

	memset(&memory, 0xff, sizeof(memory));
	FD_ZERO(&memory.set);
	FD_SET(listener, &memory.set);
	client(IPPROTO_SDP);
	CHECK_EQ(select(2 * FD_SETSIZE, &memory.set, NULL, NULL, NULL), 1);
	CHECK(FD_ISSET(listener, &memory.set));
}

static void watched_before_listen(int unused)
{
	int listener = bound(0), epoll_fd = watching(listener, EPOLLIN | EPOLLET);

	CHECK_OK(listen(listener, 8));
	CHECK(!epoll_fires(epoll_fd, 10));
	client(IPPROTO_SDP);
	CHECK(epoll_fires(epoll_fd, PROMPT_MS));
	CHECK_OK(epoll_ctl(epoll_fd, EPOLL_CTL_DEL, listener, NULL));
	client(IPPROTO_SDP);
	CHECK(!epoll_fires(epoll_fd, QUIET_MS));
}

static void does_not_block(int unused)
{
	int listener = listening(0), fd = new_socket(SOCK_NONBLOCK | SOCK_CLOEXEC), other;
	int epoll_fd = watching(fd, EPOLLIN);

	CHECK_OK(fcntl(listener, F_SETFL, O_NONBLOCK));
	CHECK_ERRNO(accept(listener, NULL, NULL), EAGAIN);
	CHECK_ERRNO(connect(fd, &server.sa, addr_len(server)), EINPROGRESS);
	CHECK(fcntl(fd, F_GETFL) & O_NONBLOCK);
	CHECK_EQ(fcntl(fd, F_GETFD), FD_CLOEXEC);
	CHECK(readable(listener, PROMPT_MS));
	other = accepted(listener, IPPROTO_SDP);
	CHECK(!(fcntl(other, F_GETFL) & O_NONBLOCK));
	CHECK(!epoll_fires(epoll_fd, 10));
	CHECK_EQ(write(other, "", 1), 1);
	CHECK(epoll_fires(epoll_fd, PROMPT_MS));
}

static void keeps_settings(int unused)
{
	int fd = bound(0), port = addr_port(server), listener = listening(0), buffer, other;
	socklen_t size = sizeof(union addr);
	union addr peer;

	set_option(listener, SOL_SOCKET, SO_KEEPALIVE, 1);
	set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
	set_option(fd, SOL_SOCKET, SO_RCVBUF, 50000);
	buffer = get_option(fd, SOL_SOCKET, SO_RCVBUF);
	CHECK_OK(connect(fd, &server.sa, addr_len(server)));
	other = accepted(listener, IPPROTO_SDP);
	CHECK_EQ(get_option(fd, IPPROTO_TCP, TCP_NODELAY), 1);
	CHECK_EQ(get_option(fd, SOL_SOCKET, SO_RCVBUF), buffer);
	CHECK_EQ(get_option(other, SOL_SOCKET, SO_KEEPALIVE), 1);
	CHECK_EQ(fcntl(fd, F_GETFD), 0);
	CHECK(!(fcntl(fd, F_GETFL) & O_NONBLOCK));
	CHECK_OK(getpeername(other, &peer.sa, &size));
	CHECK_ADDR(&peer, addr_with_port(env.addr, port));
}

static void falls_back(int port)
{
	int listener = listening(port), fd = new_socket(0);

	CHECK_OK(connect(fd, &server.sa, addr_len(server)));
	CHECK_EQ(protocol_of(fd), IPPROTO_TCP);
	check_carries(fd, accepted(listener, IPPROTO_TCP));
	CHECK(!readable(listener, 10));
}

static void copied_before_connect(int closes_original)
{
	int listener = listening(0), fd = new_socket(0), copy = dup(fd);

	if (closes_original)
		close(fd);
	CHECK_OK(connect(copy, &server.sa, addr_len(server)));
	check_carries(closes_original ? copy : fd, accepted(listener, IPPROTO_SDP));
}

static void in_two_sets(int unused)
{
	int listener = listening(0), fd = new_socket(0);
	int first = watching(fd, EPOLLIN), second = watching(fd, EPOLLIN);

	CHECK_OK(connect(fd, &server.sa, addr_len(server)));
	CHECK_EQ(write(accepted(listener, IPPROTO_SDP), "", 1), 1);
	CHECK(epoll_fires(first, PROMPT_MS));
	CHECK(epoll_fires(second, PROMPT_MS));
}

static void filtered_listener(int after_listen)
{
	struct sock_filter pass = BPF_STMT(BPF_RET | BPF_K, -1);
	struct sock_fprog code = { 1, &pass };
	int listener = after_listen ? listening(0) : bound(0), fd = new_socket(0);
	int copy = dup(listener);

	CHECK_OK(setsockopt(copy, SOL_SOCKET, SO_ATTACH_FILTER, &code, sizeof(code)));
	close(copy);
	CHECK_OK(listen(listener, 8));
	CHECK_OK(connect(fd, &server.sa, addr_len(server)));
	check_carries(fd, accepted(listener, IPPROTO_TCP));
}

static void sdp_only(int unused)
{
	int listener = listening(SDP_ONLY_PORT);

	check_serves(listener, IPPROTO_SDP);
	CHECK_ERRNO(syscall(SYS_connect, new_socket(0), &server.sa, addr_len(server)),
		    ECONNREFUSED);
}

static void no_fallback(int unused)
{
	int listener = listening(MISMATCH_PORT);

	CHECK_ERRNO(connect(new_socket(0), &server.sa, addr_len(server)), ECONNREFUSED);
	CHECK(!readable(listener, 10));
}

static void loopback(int unused)
{
	env.addr = addr_parse("127.0.0.1", 0);
	falls_back(0);
}

static void dual_stack(int unused)
{
	union addr v4 = env.addr, v6 = env.addr6;
	int listener;

	env.addr = addr_parse("::", 0);
	listener = listening(0);
	env.addr = v4;
	server = addr_with_port(v4, addr_port(server));
	check_serves(listener, IPPROTO_SDP);
	env.addr = v6;
	server = addr_with_port(v6, addr_port(server));
	check_serves(listener, IPPROTO_SDP);
}

static void check_gone(void)
{
	CHECK_ERRNO(connect(new_socket(0), &server.sa, addr_len(server)), ECONNREFUSED);
}

static void copied(int how)
{
	int listener = listening(0);
	int copy = how == BY_DUP ? dup(listener) : how == BY_DUP2 ? dup2(listener, 90) :
		   fcntl(listener, F_DUPFD_CLOEXEC, 0);

	CHECK_OK(close(listener));
	check_serves(copy, IPPROTO_SDP);
	CHECK_OK(close(copy));
	check_gone();
}

static void close_from(int how, int first)
{
	if (how == BY_RANGE)
		CHECK_OK(close_range(first, ~0U, 0));
	else if (how == BY_CLOSEFROM)
		closefrom(first);
	else if (how == BY_OVERWRITING)
		CHECK_OK(dup2(STDOUT_FILENO, first));
	else
		while (first < FD_SETSIZE)
			close(first++);
}

static void closed(int how)
{
	int listener = listening(0);

	close_from(how, listener + 1);
	check_serves(listener, IPPROTO_SDP);
	close_from(how, listener);
	check_gone();
}

static void closed_after_vfork(int unused)
{
	int listener = listening(0), status;

	if (!vfork())
		_exit(close(listener));
	CHECK(wait(&status) > 0 && !status);
	check_serves(listener, IPPROTO_SDP);
}

static void work(int parent, int listener)
{
	int fd;

	while ((fd = accept(listener, NULL, NULL)) >= 0) {
		CHECK_EQ(write(fd, "", 1), 1);
		close(fd);
	}
	CHECK_EQ(errno, EINVAL);
}

static void prefork(int unused)
{
	int listener = listening(0), fd;
	struct child workers[WORKERS];

	for (int i = 0; i < WORKERS; i++)
		workers[i] = child_start(work, listener);
	for (int i = 0; i < 12; i++) {
		fd = client(i % 4 == 3 ? IPPROTO_SDP : IPPROTO_TCP);
		CHECK(readable(fd, PROMPT_MS));
		close(fd);
	}
	CHECK_OK(shutdown(listener, SHUT_RD));
	for (int i = 0; i < WORKERS; i++)
		child_finish(workers[i]);
}

static void listens_again(int unused)
{
	int listener = listening(7210);

	CHECK_OK(shutdown(listener, SHUT_RD));
	CHECK_OK(listen(listener, 8));
	check_serves(listener, IPPROTO_SDP);
	check_serves(listener, IPPROTO_TCP);
}

static void on_signal(int number)
{
}

static void keep_signalling(int parent, int unused)
{
	while (!kill(getppid(), SIGUSR1))
		sleep_ms(10);
}

static void interrupted(int unused)
{
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESTART };
	struct timeval timeout = { .tv_usec = 20000 }, for_ever = {};
	int listener = listening(0);

	CHECK_OK(setsockopt(listener, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout)));
	CHECK_ERRNO(accept(listener, NULL, NULL), EAGAIN);
	CHECK_OK(setsockopt(listener, SOL_SOCKET, SO_RCVTIMEO, &for_ever, sizeof(for_ever)));
	CHECK_OK(sigaction(SIGUSR1, &action, NULL));
	child_start(keep_signalling, 0);
	wakes_for(IN_ACCEPT, listener, IPPROTO_SDP);
	action.sa_flags = 0;
	CHECK_OK(sigaction(SIGUSR1, &action, NULL));
	CHECK_ERRNO(accept(listener, NULL, NULL), EINTR);
}

static const struct test_case cases[] = {
	CASE(ROCE, "accept wakes for SDP and for TCP", waits, IN_ACCEPT),
	CASE(ROCE, "so does poll", waits, IN_POLL),
	CASE(ROCE, "so does ppoll", waits, IN_PPOLL),
	CASE(ROCE, "so does select", waits, IN_SELECT),
	CASE(ROCE, "so does pselect", waits, IN_PSELECT),
	CASE(ROCE, "so does epoll", waits, IN_EPOLL),
	CASE(ROCE, "select with a count beyond its set", selects_past_set),
	CASE(ROCE, "a listener that epoll had before it listened", watched_before_listen),
	CASE(ROCE, "sockets that do not block, and epoll before connect", does_not_block),
	CASE(ROCE, "options, flags and the bound port carry over", keeps_settings),
	CASE(ROCE, "a server on TCP alone gets one TCP connection", falls_back, TCP_SERVER_PORT),
	CASE(ROCE, "a rule keeps a client on TCP", falls_back, TCP_CLIENT_PORT),
	CASE(ROCE, "a socket with two descriptors gets SDP through both", copied_before_connect),
	CASE(ROCE, "so does one that has only changed its number", copied_before_connect, true),
	CASE(ROCE, "a socket in two epoll sets wakes both", in_two_sets),
	CASE(ROCE, "no client passes by a listener's filter", filtered_listener),
	CASE(ROCE, "nor by one that comes after the listen", filtered_listener, true),
	CASE(ROCE, "a server on SDP alone", sdp_only),
	CASE(ROCE, "a client on SDP alone does not fall back", no_fallback),
	CASE(ROCE, "loopback stays on TCP", loopback),
	CASE(ROCE, "a listener for both families", dual_stack),
	CASE(ROCE, "a listener's copy by dup", copied, BY_DUP),
	CASE(ROCE, "by dup2", copied, BY_DUP2),
	CASE(ROCE, "by fcntl", copied, BY_FCNTL),
	CASE(ROCE, "closing all else leaves SDP, closing the listener ends it", closed, BY_CLOSE),
	CASE(ROCE, "the same by close_range", closed, BY_RANGE),
	CASE(ROCE, "by closefrom", closed, BY_CLOSEFROM),
	CASE(ROCE, "by dup2 over it", closed, BY_OVERWRITING),
	CASE(ROCE, "a child of vfork closes only its own", closed_after_vfork),
	CASE(ROCE, "forked workers share a listener, and shutdown ends them", prefork),
	CASE(ROCE, "a listener that was shut down listens again", listens_again),
	CASE(ROCE, "accept times out, is restarted and is interrupted", interrupted),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
