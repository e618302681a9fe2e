// SPDX-License-Identifier: GPL-2.0
/* What one user may have. The script lowers both limits, and makes a memory cgroup. */
#include <rdma/rdma_cm_options.h>
#include <rdma/sdp.h>
#include <signal.h>
#include <sys/prctl.h>

#include "cgroup.h"
#include "failure_trace.h"
#include "mpa_stream.h"
#include "suite.h"
#include "ucm.h"
#include "user.h"

#define LIMIT(name)	read_number("/proc/sys/net/rdma_ucm/max_user_" name)
#define REFUSALS	2000
#define CHARGED_IDS	40
#define MAX_GROUPS	16384

enum user { GREEDY = 60001, MODEST };

static int try_create(int fd)
{
	return submit(COMMAND(CREATE_ID, (struct handle){ .fd = fd }));
}

/* Connects to each port that the parent sends it, and sends back the outcome. */
static void client(int fd, int unused)
{
	become(MODEST);
	for (;;) {
		struct rdma_cm_id *id;
		struct event ev;

		id = id_resolved(RDMA_PS_TCP, addr_with_port(env.addr, ipc_recv(fd)));
		id_add_qp(id);
		CHECK_OK(id_connect(id, 0));
		ev = next_event(HERE, id->channel, PROMPT_MS);
		ipc_send(fd, ev.type);
		id_free(id);
	}
}

static void expect_client(struct child other, struct rdma_cm_id *listener, int outcome)
{
	struct rdma_cm_id *id;

	ipc_send(other.fd, addr_port(id_local(listener)));
	if (outcome == RDMA_CM_EVENT_ESTABLISHED) {
		id = EXPECT_REQUEST(listener).id;
		id_add_qp(id);
		CHECK_OK(id_accept(id, 0));
	}
	CHECK_EQ(ipc_recv(other.fd), outcome);
}

static void ids(int unused)
{
	struct child other = child_start(client, 0);
	struct handle last;
	struct pair pair;
	int fd;

	start_trace();
	become(GREEDY);
	pair = pair_established(env.addr);
	/* The limit is the user's, however many files there are. */
	for (int count = 3; count < LIMIT("ids"); count++)
		last = ucm_create(ucm_open(), RDMA_PS_TCP, 0);
	fd = ucm_open();
	CHECK_ERRNO(try_create(fd), EDQUOT);
	EXPECT_REASON(ucm_failure, TOO_MANY_IDS, -EDQUOT);
	expect_client(other, pair.listener, RDMA_CM_EVENT_REJECTED);
	EXPECT_ANY_REASON(TOO_MANY_IDS);
	pair_transfer(&pair);

	ucm_destroy(last);
	expect_client(other, pair.listener, RDMA_CM_EVENT_ESTABLISHED);
	CHECK_ERRNO(try_create(fd), EDQUOT);
}

static void subordinate_uids(int unused)
{
	int fd;

	enter_user_namespace_as(GREEDY);
	become(1);
	fd = ucm_open();
	for (int count = 0; count < LIMIT("ids"); count++)
		CHECK_OK(try_create(fd));
	become(2);
	CHECK_ERRNO(try_create(ucm_open()), EDQUOT);
}

static void groups(int unused)
{
	struct rdma_cm_id *id;
	union addr group = mcast_group();

	become(GREEDY);
	id = id_bound(RDMA_PS_UDP, env.addr);
	for (int count = 1; count < LIMIT("ids"); count++) {
		CHECK_OK(rdma_join_multicast(id, &group.sa, NULL));
		EXPECT(id, MULTICAST_JOIN, 0);
	}
	CHECK_ERRNO(rdma_join_multicast(id, &group.sa, NULL), EDQUOT);
	CHECK_OK(rdma_leave_multicast(id, &group.sa));
	CHECK_OK(try_create(ucm_open()));
	CHECK_ERRNO(try_create(ucm_open()), EDQUOT);
	id_free(id);
	for (int count = 1; count < LIMIT("ids"); count++)
		CHECK_OK(try_create(ucm_open()));
}

static void join_one(int fd, int unused)
{
	union addr group = mcast_group();

	become(MODEST);
	ipc_recv(fd);
	CHECK_OK(rdma_join_multicast(id_bound(RDMA_PS_UDP, env.addr), &group.sa, NULL));
}

static void most_groups(int unused)
{
	struct child other = child_start(join_one, 0);
	struct command *join, *read;
	struct handle handle;

	start_trace();
	become(GREEDY);
	handle = ucm_create(ucm_open(), RDMA_PS_UDP, 0);
	CHECK_OK(ucm_bind(handle, env.addr));
	join = COMMAND(JOIN_MCAST, handle);
	read = COMMAND(GET_EVENT, handle);
	for (int count = 0; count < MAX_GROUPS; count++) {
		CHECK_OK(submit(join));
		CHECK(readable(handle.fd, PROMPT_MS));
		CHECK_OK(submit(read));
	}
	CHECK_ERRNO(submit(join), EDQUOT);
	EXPECT_ANY_REASON(TOO_MANY_GROUPS);
	ipc_send(other.fd, 0);
	child_finish(other);

	ucm_destroy(handle);
	handle = ucm_create(handle.fd, RDMA_PS_UDP, 0);
	CHECK_OK(ucm_bind(handle, env.addr));
	CHECK_OK(submit(COMMAND(JOIN_MCAST, handle)));
}

static void connect_to_nobody(int fd, int unused)
{
	struct rdma_cm_id *id = id_resolved(RDMA_PS_TCP, absent_addr());
	int timeout_ms = 10;

	CHECK_OK(rdma_set_option(id, RDMA_OPTION_CM, RDMA_OPTION_CM_CONNECT_TIMEOUT, &timeout_ms,
				 sizeof(timeout_ms)));
	id_add_qp(id);
	ipc_send(fd, 0);
	id_connect(id, 0);
	ipc_send(fd, 0);
}

static void blocked_connect(int unused)
{
	struct child blocked;

	shell("ip neighbour replace %s lladdr 2:0:0:0:0:1 dev main0", addr_text(absent_addr()));
	blocked = child_start(connect_to_nobody, 0);
	ipc_recv(blocked.fd);
	CHECK(!readable(blocked.fd, QUIET_MS));
	shell("! grep -qs '+rdma_cm' /proc/[0-9]*/comm");
	child_kill(blocked);
	shell("ip neighbour delete %s dev main0", addr_text(absent_addr()));
}

static void events(int unused)
{
	struct child other = child_start(client, 0);
	struct handle spare;
	struct pair pair;
	int fd = -1;

	start_trace();
	become(GREEDY);
	pair = pair_established(env.addr);
	for (int count = 0; count < LIMIT("events"); count++) {
		fd = ucm_open();
		CHECK_OK(ucm_resolve_addr(ucm_create(fd, RDMA_PS_TCP, 0), env.addr));
		CHECK(readable(fd, PROMPT_MS));
	}
	spare = ucm_create(ucm_open(), RDMA_PS_UDP, 0);
	CHECK_OK(ucm_bind(spare, env.addr));
	read_trace();
	CHECK_ERRNO(ucm_resolve_addr(spare, env.addr), ENOBUFS);
	EXPECT_REASON(ucm_failure, TOO_MANY_EVENTS, -ENOBUFS);
	CHECK_ERRNO(submit(COMMAND(JOIN_MCAST, spare)), ENOBUFS);
	expect_client(other, pair.listener, RDMA_CM_EVENT_REJECTED);
	pair_transfer(&pair);
	disconnect_both(pair.client, pair.server);
	id_free(pair.client);
	id_free(pair.server);

	/* Events that are thrown away count no more than those that are read. */
	close(fd);
	expect_client(other, pair.listener, RDMA_CM_EVENT_ESTABLISHED);
}

/* Requests as many connections as the user may have events, and then notifies the parent. */
static void flood(int fd, int unused)
{
	union addr dst = addr_with_port(env.addr, ipc_recv(fd));

	become(MODEST);
	for (int i = 0; i < LIMIT("events"); i++)
		CHECK_OK(id_connect(id_resolved(RDMA_PS_TCP, dst), 0));
	ipc_send(fd, 0);
	ipc_recv(fd);
}

static void flooded(int unused)
{
	struct child other = child_start(flood, 0);
	struct pair pair;

	start_trace();
	become(GREEDY);
	ipc_send(other.fd,
		 addr_port(ucm_listen(ucm_create(ucm_open(), RDMA_PS_TCP, 0), env.addr, 1)));
	ipc_recv(other.fd);
	pair = pair_established(env.addr);
	pair_transfer(&pair);
	EXPECT_ANY_REASON(BACKLOG_FULL);
}

static void handed_off(int unused)
{
	struct stream s = { .id = NULL };
	union addr addr = env.addr;
	int listener, fd;

	become(GREEDY);
	listener = tcp_listener(&addr, 1);
	s.theirs = tcp_client(addr);
	s.ours = accept(listener, NULL, NULL);
	s.id = id_bound(RDMA_PS_TCP, env.addr);
	CHECK_OK(hand_off(&s, RESPONDER, 0));
	for (fd = ucm_open(); !try_create(fd);)
		;
	put_bytes(s.theirs, FRAME(REQUEST, REVISION_1));
	EXPECT(s.id, CONNECT_ERROR, -EDQUOT);
}

static long objects(const char *cache)
{
	return read_number("/sys/kernel/slab/%s/total_objects", cache);
}

static void keep_being_refused(int fd, int unused)
{
	struct command *create;

	become(GREEDY);
	create = COMMAND(CREATE_ID, (struct handle){ .fd = ucm_open() });
	while (!submit(create))
		;
	for (;;) {
		ipc_send(fd, 0);
		ipc_recv(fd);
		for (int i = 0; i < REFUSALS; i++)
			CHECK_ERRNO(submit(create), EDQUOT);
	}
}

static void refusals_leak_nothing(int unused)
{
	struct child greedy = child_start(keep_being_refused, 0);
	long before;

	ipc_recv(greedy.fd);
	before = objects("rdma_ucm_id") + objects("rdma_cm_id");
	ipc_send(greedy.fd, 0);
	ipc_recv(greedy.fd);
	CHECK_RANGE(objects("rdma_ucm_id") + objects("rdma_cm_id"), 0, before);
	child_kill(greedy);
}

static void request_often(int fd, int unused)
{
	union addr dst = addr_with_port(env.addr, ipc_recv(fd));

	become(MODEST);
	for (int i = 0; i < CHARGED_IDS; i++) {
		CHECK_OK(id_connect(id_resolved(RDMA_PS_TCP, dst), 0));
		ipc_recv(fd);
	}
	ipc_recv(fd);
}

static long size_of_ids(void)
{
	return CHARGED_IDS * read_number("/sys/kernel/slab/rdma_cm_id/slab_size");
}

static void charged(int passive)
{
	struct child other = child_start(request_often, 0);
	int fd = ucm_open();
	union addr addr;
	long before;

	addr = ucm_listen(ucm_create(fd, RDMA_PS_TCP, 0), env.addr, 0);
	cgroup_enter();
	before = cgroup_kernel_memory();
	if (passive)
		ipc_send(other.fd, addr_port(addr));
	for (int i = 0; i < CHARGED_IDS; i++) {
		if (passive) {
			UCM_EXPECT(fd, CONNECT_REQUEST, 0);
			ipc_send(other.fd, 0);
		} else {
			ucm_create(fd, RDMA_PS_TCP, 0);
		}
	}
	/* The cgroup's counts lag by a few pages, so half of what is due has to do. */
	cgroup_expect_charge(before, size_of_ids() / 2);
	child_kill(other);
}

/* A socket gets its id when it is bound. */
static void socket_ids_charged(int unused)
{
	int fds[CHARGED_IDS];
	long before;

	for (int i = 0; i < CHARGED_IDS; i++) {
		fds[i] = socket(AF_INET, SOCK_STREAM, IPPROTO_SDP);
		CHECK_OK(fds[i]);
	}
	cgroup_enter();
	before = cgroup_kernel_memory();
	for (int i = 0; i < CHARGED_IDS; i++)
		CHECK_OK(bind(fds[i], &env.addr.sa, addr_len(env.addr)));
	/* SDP's own record of an id is charged too, and would make up a half by itself. */
	cgroup_expect_charge(before, size_of_ids());
}

static const struct test_case cases[] = {
	CASE(BOTH, "a user's ids", ids),
	CASE(ROCE, "subordinate uids have one allowance", subordinate_uids),
	CASE(ROCE, "multicast groups count as ids", groups),
	CASE(IWARP, "a connect that blocks past its timeout holds no worker", blocked_connect),
	CASE(BOTH, "a user's unread events", events),
	CASE(ROCE, "a flooded listener leaves room for its user's others", flooded),
	CASE(IWARP, "a handed-off socket that is refused is reported", handed_off),
	CASE(ROCE, "refusals take no memory", refusals_leak_nothing),
	CASE(ROCE | BY_NAME, "a user's multicast groups", most_groups),
	CASE(ROCE | BY_NAME, "cgroup: a program's own ids are charged", charged, false),
	CASE(ROCE | BY_NAME, "cgroup: requests are charged to their reader", charged, true),
	CASE(ROCE | BY_NAME, "cgroup: the ids of SDP sockets are charged", socket_ids_charged),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
