// SPDX-License-Identifier: GPL-2.0
/* Checked calls on stream sockets, and the data that they carry; see sockets.h. */
#include <sys/ioctl.h>

#include "sockets.h"

/* A prime, so that no size of a buffer divides it. */
#define PERIOD		262139
#define ALL_EVENTS	(POLLIN | POLLOUT | POLLPRI | POLLRDHUP)

static uint8_t stream[PERIOD + LONGEST_PIECE];

void make_stream(void)
{
	uint32_t state = 1;

	for (size_t i = 0; i < PERIOD; i++) {
		state = state * 1664525 + 1013904223;
		stream[i] = state >> 24;
	}
	for (size_t at = PERIOD; at < sizeof(stream); at += PERIOD)
		memcpy(stream + at, stream, MIN(PERIOD, sizeof(stream) - at));
}

const uint8_t *bytes_at(size_t offset)
{
	return stream + offset % PERIOD;
}

int socket_new(int family, int flags)
{
	int fd = socket(family, SOCK_STREAM | flags,
			site.hybrid ? IPPROTO_SDP_HYBRID : site.protocol);

	CHECK_OK(fd);
	/* On siw, large sends go by RDMA Read only for a program that asks. */
	if (site.transport == SDP_TRANSPORT_IWARP)
		set_option(fd, SOL_SDP, SDP_ZCOPY_THRESHOLD,
			   get_option(fd, SOL_SDP, SDP_ZCOPY_THRESHOLD));
	return fd;
}

int server_socket(int family)
{
	int home = site.netns ? enter_netns(site.netns) : -1;
	int fd = socket_new(family, 0);

	if (site.netns)
		leave_netns(home);
	if (site.hybrid && !site.transport)
		set_option(fd, SOL_SDP, SDP_USE, SDP_USE_TCP);
	return fd;
}

static union addr name_of(int fd, bool peer)
{
	union addr addr = {};
	socklen_t len = sizeof(addr);

	CHECK_OK(peer ? getpeername(fd, &addr.sa, &len) : getsockname(fd, &addr.sa, &len));
	CHECK_EQ(len, addr_len(addr));
	return addr;
}

union addr local_name(int fd)
{
	return name_of(fd, false);
}

union addr peer_name(int fd)
{
	return name_of(fd, true);
}

void bind_to(int fd, union addr *addr)
{
	CHECK_OK(bind(fd, &addr->sa, addr_len(*addr)));
	*addr = addr_with_port(*addr, addr_port(local_name(fd)));
}

int listener_at(union addr *addr, int backlog)
{
	int fd = server_socket(addr->sa.sa_family);

	bind_to(fd, addr);
	CHECK_OK(listen(fd, backlog));
	return fd;
}

int connect_to(int fd, union addr addr)
{
	return connect(fd, &addr.sa, addr_len(addr));
}

struct ends ends_join(int listener, int client, union addr addr)
{
	struct ends ends = { listener, client };

	CHECK_OK(connect_to(client, addr));
	CHECK(readable(listener, PROMPT_MS));
	ends.server = accept(listener, NULL, NULL);
	CHECK_OK(ends.server);
	CHECK_EQ(get_option(ends.server, SOL_SOCKET, SO_PROTOCOL), site.protocol);
	if (site.transport) {
		CHECK_EQ(sdp_info(ends.client).transport, site.transport);
		CHECK_EQ(sdp_info(ends.server).transport, site.transport);
	} else if (site.hybrid) {
		CHECK_EQ(get_option(client, SOL_SDP, SDP_FALLBACK_ERROR), ECONNREFUSED);
	}
	return ends;
}

struct ends ends_new(void)
{
	union addr addr = site.server4;
	int listener = listener_at(&addr, 8);

	return ends_join(listener, socket_new(AF_INET, 0), addr);
}

void set_timeout(int fd, int name, int ms)
{
	struct timeval time = { ms / 1000, ms % 1000 * 1000 };

	CHECK_OK(setsockopt(fd, SOL_SOCKET, name, &time, sizeof(time)));
}

int queue_length(int fd, int request)
{
	int value;

	CHECK_OK(ioctl(fd, request, &value));
	return value;
}

struct sdp_info sdp_info(int fd)
{
	struct sdp_info info;
	socklen_t len = sizeof(info);

	CHECK_OK(getsockopt(fd, SOL_SDP, SDP_INFO, &info, &len));
	CHECK_EQ(len, sizeof(info));
	return info;
}

void put_text(int fd, int flags, const char *text)
{
	CHECK_EQ(send(fd, text, strlen(text), flags), strlen(text));
}

void expect_text(const char *where, int fd, int flags, const char *text)
{
	char got[256] = {};

	if (!(flags & MSG_OOB) && !readable(fd, PROMPT_MS))
		fail(where, "nothing came, not even \"%s\"", text);
	check_errno(where, "recv()",
		    recv(fd, got, flags & MSG_WAITALL ? strlen(text) : sizeof(got) - 1, flags), 0);
	if (strcmp(got, text))
		fail(where, "got \"%s\", not \"%s\"", got, text);
}

void expect_events(const char *where, int fd, int events)
{
	struct pollfd pfd = { .fd = fd, .events = ALL_EVENTS };
	long long deadline = now_ms() + PROMPT_MS;

	while (poll(&pfd, 1, 0) >= 0 && pfd.revents != events && now_ms() < deadline)
		sleep_ms(2);
	check_eq(where, "poll()", pfd.revents, events);
}

void put_stream(int fd, size_t offset, size_t len)
{
	CHECK_EQ(send(fd, bytes_at(offset), len, 0), len);
}

void expect_stream(int fd, size_t offset, size_t len)
{
	static __thread uint8_t got[1 << 16];

	for (size_t end = offset + len; offset < end;) {
		ssize_t count = recv(fd, got, MIN(sizeof(got), end - offset), 0);

		if (count <= 0)
			fail(HERE, "at byte %zu of %zu: %s", offset, end,
			     count ? strerror(errno) : "the end");
		if (memcmp(got, bytes_at(offset), count))
			fail(HERE, "the %zd bytes from %zu are wrong", count, offset);
		offset += count;
	}
}

size_t fill(int fd)
{
	struct pollfd pfd = { .fd = fd, .events = POLLOUT };
	size_t sent = 0, before;
	bool quiet = false;
	ssize_t count;

	/* Room for less than a third of the buffer does not end the poll, so send after it too. */
	for (;;) {
		before = sent;
		while ((count = send(fd, bytes_at(sent), 1 << 16, MSG_DONTWAIT)) > 0)
			sent += count;
		CHECK_ERRNO(count, EAGAIN);
		if (quiet && sent == before)
			return sent;
		quiet = poll(&pfd, 1, QUIET_MS) <= 0;
	}
}

void exchange(struct ends ends)
{
	put_text(ends.client, 0, "ping");
	EXPECT_TEXT(ends.server, MSG_WAITALL, "ping");
	put_text(ends.server, 0, "pong");
	EXPECT_TEXT(ends.client, MSG_WAITALL, "pong");
}

static void (*background_job)(int fd);

static void run_job(int channel, int fd)
{
	ipc_send(channel, 0);
	background_job(fd);
}

struct child in_background(void (*run)(int fd), int fd)
{
	struct child child;

	background_job = run;
	child = child_start(run_job, fd);
	ipc_recv(child.fd);
	return child;
}

static bool is_asleep(pid_t pid)
{
	char path[32], state = 0;
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	file = fopen(path, "r");
	CHECK(file && fscanf(file, "%*d %*s %c", &state) == 1);
	fclose(file);
	return state == 'S';
}

void wait_until_asleep(struct child child)
{
	EVENTUALLY(is_asleep(child.pid));
}
