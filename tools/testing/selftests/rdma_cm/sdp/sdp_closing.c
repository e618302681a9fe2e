// SPDX-License-Identifier: GPL-2.0
/*
 * What write() has accepted reaches the peer after a close, as on TCP. The cases that stall
 * the link run the shell commands $BREAK and $RESTORE.
 */
#include <linux/sockios.h>
#include <sys/ioctl.h>

#include "sockets.h"

/* Past the minute that a closed socket waits for a peer that has everything. */
#define LATE_S		70
/*
 * This is past the 10 s that a socket waits for its peer's last message once both have shut down.
 */
#define STALL_S		11
#define WARM_UP		(2 << 20)

enum ending { SHUTDOWN, CLOSE };

static char byte;

static void run_command(const char *variable)
{
	CHECK(getenv(variable));
	shell("%s", getenv(variable));
}

static void expect_whole(int fd, size_t len)
{
	struct pollfd pfd = { fd, POLLIN };

	CHECK_EQ(poll(&pfd, 1, 0), 1);
	CHECK(!(pfd.revents & POLLERR));
	expect_stream(fd, 0, len);
	CHECK_EQ(recv(fd, &byte, 1, 0), 0);
	CHECK_EQ(get_option(fd, SOL_SOCKET, SO_ERROR), 0);
}

/* The cases that run meanwhile lower the memory limit. */
static size_t fill_small_buffers(struct ends ends)
{
	set_option(ends.client, SOL_SOCKET, SO_SNDBUF, 32768);
	if (site.transport)
		set_option(ends.server, SOL_SOCKET, SO_RCVBUF, 32768);
	return fill(ends.client);
}

/* $STARTED is run once the writers have closed, and the readers start after $READY too. */
static void late_readers(int unused)
{
	struct ends full = ends_new(), half_closed = ends_new(), brief = ends_new();
	size_t sent, sent_after_half_close;
	long long closed;

	alarm(10 * LATE_S);
	sent = fill_small_buffers(full);
	CHECK_OK(shutdown(half_closed.server, SHUT_WR));
	sent_after_half_close = fill_small_buffers(half_closed);
	put_stream(brief.client, 0, 100);
	close(full.client);
	close(half_closed.client);
	close(brief.client);
	closed = now_ms();
	run_command("STARTED");
	run_command("READY");
	sleep_ms(MAX(closed + LATE_S * 1000 - now_ms(), 0));

	expect_whole(full.server, sent);
	expect_whole(half_closed.server, sent_after_half_close);
	expect_whole(brief.server, 100);
}

/* The suite looks for sockets that are left. */
static void orphan_of_dead_peer(int unused)
{
	struct ends ends = ends_new();

	alarm(10 * LATE_S);
	fill(ends.client);
	close(ends.client);
	run_command("BREAK");
	sleep_ms(LATE_S * 1000);
	EXPECT_SDP_REASON(SDP_LINK_FAILED);
	run_command("RESTORE");
	close_with_reset(ends.server);
}

static void take_warm_up(int fd)
{
	expect_stream(fd, 0, WARM_UP);
}

/* The client has half-closed, and has the credit and the window for a whole reply. */
static struct ends awaiting_reply(void)
{
	struct ends ends = ends_new();
	struct child reader = in_background(take_warm_up, ends.client);

	if (site.transport)
		set_option(ends.server, SOL_SDP, SDP_ZCOPY_THRESHOLD, 0);
	put_stream(ends.server, 0, WARM_UP);
	child_finish(reader);
	CHECK_OK(shutdown(ends.client, SHUT_WR));
	CHECK_EQ(recv(ends.server, &byte, 1, 0), 0);
	return ends;
}

static void break_link(int unused)
{
	run_command("BREAK");
}

/* Returns the most data that can be posted with the DisConn while the peer sends nothing. */
static size_t longest_reply(int fd)
{
	struct sdp_info info;

	if (!site.transport)
		return 500000;
	info = sdp_info(fd);
	return (info.send_credits - 4) * (info.peer_buffer_size - 16);
}

static void stalled_reply(int ending)
{
	struct ends ends = awaiting_reply();
	struct child breaker = in_background(break_link, -1);
	size_t sent = 0, reply;

	/* A sender that rested for a second would give its credit back. */
	while (!readable(breaker.fd, 300))
		put_stream(ends.server, sent++, 1);
	child_finish(breaker);
	reply = longest_reply(ends.server);
	put_stream(ends.server, sent, reply);
	if (ending == CLOSE)
		close(ends.server);
	else
		CHECK_OK(shutdown(ends.server, SHUT_WR));
	sleep_ms(STALL_S * 1000);
	run_command("RESTORE");
	CHECK(readable(ends.client, 2 * STALL_S * 1000));
	expect_whole(ends.client, sent + reply);
}

/* The next thing that the sender sees must be the peer's reset. */
static void reply_is_lost(int unused)
{
	struct ends ends = awaiting_reply();
	struct pollfd pfd = { ends.server };

	run_command("BREAK");
	put_text(ends.server, 0, "reply");
	CHECK_OK(shutdown(ends.server, SHUT_WR));
	close_with_reset(ends.client);
	/* On RoCE the script lets CM messages pass, and the DREQ follows within a second. */
	sleep_ms(site.transport == SDP_TRANSPORT_ROCE ? 2000 : QUIET_MS);
	run_command("RESTORE");
	EVENTUALLY(poll(&pfd, 1, 0) == 1 && (pfd.revents & POLLERR));
}

static void lingers(int unused)
{
	struct linger linger = { 1, 1 };
	struct ends stalled = ends_new(), prompt = ends_new();
	long long began;

	run_command("BREAK");
	put_text(stalled.client, 0, "last");
	CHECK_OK(setsockopt(stalled.client, SOL_SOCKET, SO_LINGER, &linger, sizeof(linger)));
	sleep_ms(QUIET_MS);
	CHECK_EQ(queue_length(stalled.client, SIOCOUTQ), 4);
	began = now_ms();
	close(stalled.client);
	CHECK(now_ms() - began >= 990);
	run_command("RESTORE");
	CHECK(readable(stalled.server, 4 * PROMPT_MS));
	EXPECT_TEXT(stalled.server, 0, "last");

	linger.l_linger = 30;
	put_text(prompt.client, 0, "last");
	CHECK_OK(setsockopt(prompt.client, SOL_SOCKET, SO_LINGER, &linger, sizeof(linger)));
	began = now_ms();
	close(prompt.client);
	CHECK(now_ms() - began < 20000);
	EXPECT_TEXT(prompt.server, 0, "last");
}

/* The kernel's log has the verdict: the slab allocator reports a second free. */
static void labelled_listener(int unused)
{
	union addr addr = site.server6;
	int listener = listener_at(&addr, 1);

	write_file("/sys/module/ip_label/parameters/fd", "%d", listener);
	for (int i = 0; i < 3; i++) {
		struct ends ends = ends_join(listener, socket_new(AF_INET6, 0), addr);

		exchange(ends);
		close(ends.client);
		close(ends.server);
	}
}

static const struct test_case cases[] = {
	CASE(BY_NAME, "readers that start 70 s after the close get all", late_readers),
	CASE(BY_NAME, "a dead peer ends a closed socket's wait", orphan_of_dead_peer),
	CASE(BY_NAME, "stall: a last reply arrives after a shutdown", stalled_reply, SHUTDOWN),
	CASE(BY_NAME, "long: a last reply arrives after a close", stalled_reply, CLOSE),
	CASE(BY_NAME, "stall: a last reply that is lost is an error", reply_is_lost),
	CASE(BY_NAME, "stall: SO_LINGER and SIOCOUTQ go by acknowledgments", lingers),
	CASE(BY_NAME, "a listener's IP options are freed once", labelled_listener),
};

int main(int argc, char **argv)
{
	return run_socket_cases(argc, argv, cases, ARRAY_SIZE(cases));
}
