/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Suites of stream sockets, which are TCP's or SDP's as the command line says:
 *
 *	PROGRAM [-n NETNS] [-s] [-y] tcp|ib|roce|iwarp IPV4 IPV6 [CASE]...
 *
 * Servers are at these addresses, and in that namespace. -s keeps to the short
 * form. -y uses hybrid sockets; with "tcp" the servers' use TCP alone, so that
 * each client falls back. Each case has its own process, and no SDP socket may
 * outlast it.
 */
#ifndef SOCKETS_H
#define SOCKETS_H

#include <poll.h>
#include <rdma/sdp.h>
#include <sys/param.h>

#include "suite.h"
#include "tcp.h"

/* Further flags for a case's @on: it runs on any transport, or also in the short form. */
#define ANY		0
#define SHORT		BIT(10)

/* The most that bytes_at() gives at a time. */
#define LONGEST_PIECE	(3 << 20)

#define EXPECT_TEXT(fd, flags, text)	expect_text(HERE, fd, flags, text)
#define EXPECT_EVENTS(fd, events)	expect_events(HERE, fd, events)
#define EXPECT_SDP_REASON(reason)	expect_sdp_reason(HERE, #reason)
#define EVENTUALLY(cond) do {						\
	long long deadline__ = now_ms() + 2 * PROMPT_MS;		\
									\
	while (!(cond)) {						\
		if (now_ms() > deadline__)				\
			fail(HERE, "%s stays false", #cond);		\
		sleep_ms(5);						\
	}								\
} while (0)

struct site {
	int protocol;	/* of an accepted socket */
	bool hybrid;
	enum sdp_transport transport;
	union addr server4;
	union addr server6;
	const char *netns;
};

struct ends {
	int listener;
	int client;
	int server;
};

/* socket_suite.c */
extern struct site site;

int run_socket_cases(int argc, char **argv, const struct test_case *cases, size_t count);
long sdp_counter(const char *name);
/* How many objects of @kind, such as "pd", the module has on all devices. */
long count_sdp_resources(const char *kind);
/* Sets a sysctl of net.sdp, in the servers' namespace too, and returns its old value. */
long set_sdp_sysctl(const char *name, long value);
/* The tracepoint sdp_failure has had @reason during this case. The script runs trace_sdp. */
void expect_sdp_reason(const char *where, const char *reason);

/* sockets.c */
int socket_new(int family, int flags);
/* Returns a socket in the servers' namespace. */
int server_socket(int family);
/* Each sets the port of @addr, if that is 0. */
void bind_to(int fd, union addr *addr);
int listener_at(union addr *addr, int backlog);
int connect_to(int fd, union addr addr);
/* Connects @client, accepts, and checks what carries the connection. */
struct ends ends_join(int listener, int client, union addr addr);
struct ends ends_new(void);
union addr local_name(int fd);
union addr peer_name(int fd);

void set_timeout(int fd, int name, int ms);
int queue_length(int fd, int request);
struct sdp_info sdp_info(int fd);

void put_text(int fd, int flags, const char *text);
/* One recv() must return exactly @text. */
void expect_text(const char *where, int fd, int flags, const char *text);
/* poll() must soon report exactly @events, out of IN, OUT, PRI, RDHUP, HUP and ERR. */
void expect_events(const char *where, int fd, int events);

/* Test data: an endless stream of bytes, in which a piece at the wrong offset is noticed. */
void make_stream(void);
const uint8_t *bytes_at(size_t offset);
void put_stream(int fd, size_t offset, size_t len);
void expect_stream(int fd, size_t offset, size_t len);
/* Sends the stream from its start until the socket takes no more. Returns the bytes sent. */
size_t fill(int fd);
void exchange(struct ends ends);

/* Runs @run(@fd) in another process; see child_finish(). */
struct child in_background(void (*run)(int fd), int fd);
void wait_until_asleep(struct child child);

#endif
