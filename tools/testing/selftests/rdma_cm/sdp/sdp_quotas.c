// SPDX-License-Identifier: GPL-2.0
/* No user and no peer can take what others need. The script makes the memory cgroup. */
#include <sys/mman.h>
#include <sys/resource.h>

#include "sockets.h"
#include "user.h"

#define PARAMETER(name)	"/sys/module/sdp/parameters/" name
#define CGROUP		"/sys/fs/cgroup/sdp_test"
#define MIB		1048576
/* An idle connection's two ends. */
#define PAIR_KB		48
#define MEMORY_KB	8192
#define ORPHANS		16
/* As kmod/few_qps.c has it. */
#define MAX_QP		64
#define READERS		100
#define MOST_TAKEN	(MEMORY_KB / PAIR_KB + 10)

enum user { ROOT, GREEDY = 60001, MODEST };

/* Both ends of take_all()'s connections. */
static int taken[2 * MOST_TAKEN];
static char byte;

/* Connections to itself, which stay, until one is refused. */
static int take_all(int most)
{
	union addr addr = site.server4;
	int listener = listener_at(&addr, 1), count;

	for (count = 0; count < most; count++) {
		int client = socket_new(AF_INET, 0);

		if (connect_to(client, addr)) {
			/*
			 * The errno is ECONNREFUSED if it was the listener's end that went over
			 * the limit.
			 */
			CHECK(errno == ENOBUFS || errno == ECONNREFUSED);
			break;
		}
		taken[2 * count] = client;
		CHECK_OK(taken[2 * count + 1] = accept(listener, NULL, NULL));
	}
	return count;
}

static void greedy_user(int fd, int uid)
{
	int count;

	become(uid);
	count = take_all(MOST_TAKEN);
	/* An empty queue may always grow. */
	for (int i = 0; i < 2 * count; i++)
		while (send(taken[i], bytes_at(0), 1 << 16, MSG_DONTWAIT) > 0)
			;
	ipc_send(fd, count);
	ipc_recv(fd);
}

static void modest_user(int fd, int uid)
{
	become(uid);
	exchange(ends_new());
}

static void release(struct child child)
{
	ipc_send(child.fd, 0);
	child_finish(child);
}

static void memory_share(int unused)
{
	struct child greedy;
	struct ends ends;

	write_file(PARAMETER("memory_limit_kb"), "%d", MEMORY_KB);
	greedy = child_start(greedy_user, GREEDY);
	CHECK_RANGE(ipc_recv(greedy.fd) * PAIR_KB, MEMORY_KB / 8, MEMORY_KB * 3 / 8 + PAIR_KB);
	EXPECT_SDP_REASON(SDP_MEMORY_LIMIT);
	child_finish(child_start(modest_user, MODEST));
	/* Nor do root's buffers shrink. */
	ends = ends_new();
	set_option(ends.client, SOL_SOCKET, SO_SNDBUF, 100000);
	set_option(ends.server, SOL_SOCKET, SO_RCVBUF, 50000);
	CHECK(fill(ends.client) > 250000);
	release(greedy);
}

static void two_subordinate_uids(int fd, int unused)
{
	enter_user_namespace_as(GREEDY);
	become(1);
	CHECK(take_all(MEMORY_KB / PAIR_KB) > 1);
	become(2);
	CHECK_EQ(take_all(1), 0);
}

static void subordinate_uids(int unused)
{
	write_file(PARAMETER("memory_limit_kb"), "%d", MEMORY_KB / 4);
	child_finish(child_start(two_subordinate_uids, 0));
}

static size_t fill_small(struct ends ends)
{
	set_option(ends.client, SOL_SOCKET, SO_SNDBUF, 8192);
	set_option(ends.server, SOL_SOCKET, SO_RCVBUF, 8192);
	return fill(ends.client);
}

/* Closes with unsent data, which the reader must get all the same. */
static void closes_when_told(int fd, int uid)
{
	struct ends ends[ORPHANS];
	size_t sent[ORPHANS];
	int count = uid ? ORPHANS : 1;

	become(uid);
	for (int i = 0; i < count; i++)
		sent[i] = fill_small(ends[i] = ends_new());
	ipc_send(fd, 0);
	ipc_recv(fd);
	for (int i = 0; i < count; i++)
		close(ends[i].client);
	ipc_send(fd, 0);
	ipc_recv(fd);
	for (int i = 0; i < count; i++) {
		expect_stream(ends[i].server, 0, sent[i]);
		CHECK_EQ(recv(ends[i].server, &byte, 1, 0), 0);
	}
}

static void close_past_limits(int unused)
{
	struct child users[] = {
		child_start(closes_when_told, GREEDY), child_start(closes_when_told, ROOT),
	};

	for (int i = 0; i < 2; i++)
		ipc_recv(users[i].fd);
	write_file(PARAMETER("memory_limit_kb"), "1");
	write_file(PARAMETER("orphan_limit"), "%d", ORPHANS / 2);
	for (int i = 0; i < 2; i++) {
		ipc_send(users[i].fd, 0);
		ipc_recv(users[i].fd);
	}
	for (int i = 0; i < 2; i++)
		release(users[i]);
}

/* Closes @count sockets whose readers come after 70 s, and reports how many of them lost data. */
static void closes_long_before(int fd, int count)
{
	struct ends ends[2 * ORPHANS];
	size_t sent[2 * ORPHANS];
	int lost = 0;

	become(count == 1 ? MODEST : GREEDY);
	for (int i = 0; i < count; i++)
		sent[i] = fill_small(ends[i] = ends_new());
	for (int i = 0; i < count; i++)
		close(ends[i].client);
	ipc_send(fd, 0);
	ipc_recv(fd);
	for (int i = 0; i < count; i++) {
		if (get_option(ends[i].server, SOL_SOCKET, SO_ERROR))
			lost++;
		else
			expect_stream(ends[i].server, 0, sent[i]);
	}
	ipc_send(fd, lost);
}

static void only_own_orphans_suffer(int unused)
{
	struct child modest, greedy;

	alarm(200);
	write_file(PARAMETER("orphan_limit"), "%d", 2 * ORPHANS);
	modest = child_start(closes_long_before, 1);
	ipc_recv(modest.fd);
	greedy = child_start(closes_long_before, 2 * ORPHANS);
	ipc_recv(greedy.fd);
	sleep_ms(70000);
	ipc_send(modest.fd, 0);
	CHECK_EQ(ipc_recv(modest.fd), 0);
	ipc_send(greedy.fd, 0);
	CHECK_RANGE(ipc_recv(greedy.fd), ORPHANS, 2 * ORPHANS - 1);
	EXPECT_SDP_REASON(SDP_TOO_MANY_ORPHANS);
}

/* Returns how many of its closed sockets still wait for a peer that has everything. */
static int close_delivered(int count)
{
	int servers[2 * ORPHANS], waiting = 0;

	for (int i = 0; i < count; i++) {
		struct ends ends = ends_new();

		put_text(ends.client, 0, "last");
		close(ends.client);
		close(ends.listener);
		servers[i] = ends.server;
	}
	sleep_ms(5 * QUIET_MS);
	for (int i = 0; i < count; i++) {
		waiting += !!sdp_info(servers[i]).transport;
		EXPECT_TEXT(servers[i], 0, "last");
		CHECK_EQ(recv(servers[i], &byte, 1, 0), 0);
		CHECK_EQ(get_option(servers[i], SOL_SOCKET, SO_ERROR), 0);
	}
	return waiting;
}

static void leaves_orphans(int fd, int unused)
{
	become(GREEDY);
	ipc_send(fd, close_delivered(2 * ORPHANS));
	ipc_recv(fd);
}

static void orphan_share(int unused)
{
	struct child greedy;

	write_file(PARAMETER("orphan_limit"), "%d", 2 * ORPHANS);
	greedy = child_start(leaves_orphans, 0);
	CHECK_RANGE(ipc_recv(greedy.fd), 1, 2 * ORPHANS * 3 / 8 + 1);
	CHECK_EQ(close_delivered(4), 4);
	release(greedy);
}

static long read_command(const char *command)
{
	FILE *output = popen(command, "r");
	long value;

	CHECK(output && fscanf(output, "%ld", &value) == 1);
	CHECK_EQ(pclose(output), 0);
	return value;
}

static long most_qps_of_a_device(void)
{
	return read_command("rdma resource | grep -o ' qp [0-9]*' | cut -c5- | sort -rn");
}

static void qp_reserve(int unused)
{
	struct child greedy;

	/* SDP looks at a device's limits once a second. */
	sleep_ms(1100);
	greedy = child_start(greedy_user, GREEDY);
	CHECK_RANGE(ipc_recv(greedy.fd), 4, MAX_QP * 3 / 8);
	EXPECT_SDP_REASON(SDP_CONNECTION_LIMIT);
	child_finish(child_start(modest_user, MODEST));
	CHECK(take_all(MAX_QP) >= MAX_QP / 8);
	/* It was root's listener that stopped, and left the rest for root's own connects. */
	CHECK_EQ(errno, ECONNREFUSED);
	CHECK_RANGE(most_qps_of_a_device(), MAX_QP * 5 / 8, MAX_QP * 7 / 8);
	release(greedy);
}

static void read_to_end(int fd)
{
	static uint8_t got[1 << 16];
	ssize_t count;

	for (size_t at = 0; (count = recv(fd, got, sizeof(got), 0)); at += count) {
		CHECK_OK(count);
		CHECK_MEM(got, bytes_at(at), count);
	}
}

static void paused_reader(int fd, int own_mib)
{
	union addr addr = site.server4;
	int listener, servers[READERS];
	void *own = NULL;

	write_file(CGROUP "/leaf/cgroup.procs", "%d", getpid());
	listener = listener_at(&addr, READERS);
	ipc_send(fd, addr_port(addr));
	for (int i = 0; i < READERS; i++)
		CHECK_OK(servers[i] = accept(listener, NULL, NULL));
	/*
	 * This process then faults in no page later, so only SDP's allocations could start the
	 * OOM killer.
	 */
	if (own_mib) {
		CHECK_OK(mlockall(MCL_CURRENT));
		own_mib -= read_number(CGROUP "/memory.current") / MIB;
		own = mmap(NULL, own_mib * MIB, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
		CHECK(own != MAP_FAILED);
	}
	ipc_send(fd, 0);
	ipc_recv(fd);
	/* The sockets that filled first hold the memory, so the last are the hardest. */
	for (int i = READERS; i--;)
		read_to_end(servers[i]);
}

/* @own_mib of the cgroup's 48 are taken before the first byte comes. */
static void cgroup_survives(int own_mib)
{
	const char *ooms = "awk '/^oom/ { n += $2 } END { print n }' " CGROUP "/memory.events";
	struct child reader = child_start(paused_reader, own_mib);
	union addr addr = addr_with_port(site.server4, ipc_recv(reader.fd));
	long before = read_command(ooms);
	struct pollfd clients[READERS];
	size_t sent[READERS] = {};
	ssize_t count;

	alarm(200);
	for (int i = 0; i < READERS; i++) {
		clients[i] = (struct pollfd) { socket_new(AF_INET, 0), POLLOUT };
		set_option(clients[i].fd, SOL_SOCKET, SO_SNDBUF, 40000);
		CHECK_OK(connect_to(clients[i].fd, addr));
	}
	ipc_recv(reader.fd);
	while (poll(clients, READERS, 5 * QUIET_MS) > 0 && read_command(ooms) == before)
		for (int i = 0; i < READERS; i++)
			while ((count = send(clients[i].fd, bytes_at(sent[i]), 1 << 16,
					     MSG_DONTWAIT | MSG_NOSIGNAL)) > 0)
				sent[i] += count;
	CHECK_EQ(read_command(ooms), before);
	for (int i = 0; i < READERS; i++)
		CHECK_OK(shutdown(clients[i].fd, SHUT_WR));
	release(reader);
	CHECK_EQ(read_command(ooms), before);
}

static void idle_listener(int fd, int unused)
{
	union addr addr = site.server4;

	write_file(CGROUP "/leaf/cgroup.procs", "%d", getpid());
	listener_at(&addr, 4096);
	ipc_send(fd, addr_port(addr));
	ipc_recv(fd);
}

static void clients_leave_room_in_cgroup(int unused)
{
	struct child server = child_start(idle_listener, 0);
	union addr addr = addr_with_port(site.server4, ipc_recv(server.fd));
	int count = 0;

	write_file(CGROUP "/memory.max", "%d", 4 * MIB);
	while (!connect_to(socket_new(AF_INET, 0), addr))
		count++;
	CHECK_EQ(errno, ECONNREFUSED);
	CHECK_RANGE(count * PAIR_KB / 2, 1024, 2048 + PAIR_KB);
	EXPECT_SDP_REASON(SDP_MEMORY_LIMIT);
	release(server);
}

static const struct test_case cases[] = {
	CASE(BY_NAME, "memory: a user's idle connections leave room for others", memory_share),
	CASE(BY_NAME, "memory: subordinate uids have one share", subordinate_uids),
	CASE(BY_NAME, "limits: past them all, a close drops no data", close_past_limits),
	CASE(BY_NAME, "orphans: a user's do not end root's", orphan_share),
	CASE(BY_NAME, "QPs: each user has a share, and the device a reserve", qp_reserve),
	CASE(BY_NAME, "cgroup: a paused reader of 100 sockets is not killed", cgroup_survives),
	CASE(BY_NAME, "cgroup: nor is one that needs most of its memory", cgroup_survives, 46),
	CASE(BY_NAME, "cgroup: idle clients cannot fill it", clients_leave_room_in_cgroup),
	CASE(BY_NAME, "long: only the user past its share loses patience", only_own_orphans_suffer),
};

int main(int argc, char **argv)
{
	return run_socket_cases(argc, argv, cases, ARRAY_SIZE(cases));
}
