// SPDX-License-Identifier: GPL-2.0
/*
 * WRITE_CM_EVENT, without librdmacm; ib.sh sets up the fabric. The stock modules pass the same
 * cases, but for those marked as ours.
 */
#include "cgroup.h"
#include "failure_trace.h"
#include "service_record.h"
#include "suite.h"
#include "user.h"

#define UID		0x52
#define EVENT_LIMIT	"/proc/sys/net/rdma_ucm/max_user_events"
#define TRACEPOINT	"/sys/kernel/tracing/instances/rdma_cm_test/events/rdma_ucma/ucm_write_event"
#define MANY		5000

static struct handle fresh(void)
{
	return ucm_create(ucm_open(), RDMA_PS_TCP, UID);
}

static uint64_t read_arg(int fd)
{
	struct ucma_abi_event_resp event = EXPECT_NEW(fd, USER, 0);
	uint64_t arg;

	memcpy(&arg, &event.param, sizeof(arg));
	return arg;
}

static void contents(int ps)
{
	struct handle handle = ucm_create(ucm_open(), ps, UID);
	struct command *cmd = command_new(UCM_CMD_WRITE_CM_EVENT, handle);
	uint8_t want[sizeof(cmd->reply.event.param)] = {};

	start_trace();
	memcpy(want, pattern(), sizeof(cmd->write.arg));
	cmd->write.status = -EXDEV;
	memcpy(&cmd->write.conn, pattern(), 256);
	for (int type = -1; type <= UCM_EVENT_INTERNAL + 1; type++) {
		struct ucma_abi_event_resp event;

		cmd->write.event = type;
		if (type != UCM_EVENT_USER && type != UCM_EVENT_INTERNAL) {
			CHECK_ERRNO(submit(cmd), EINVAL);
			EXPECT_ANY_REASON(BAD_VALUE);
			continue;
		}
		CHECK_OK(submit(cmd));
		event = ucm_expect(HERE, handle.fd, type, -EXDEV);
		CHECK_EQ(event.uid, UID);
		CHECK_EQ(event.id, handle.id);
		CHECK_MEM(&event.param, want, sizeof(event.param));
	}
	expect_no_event(handle.fd);
	CHECK_OK(ucm_write_event(handle, 0));
	CHECK_EQ(ucm_destroy(handle), 2);
	expect_no_event(handle.fd);
}

static void among_results(int unused)
{
	struct handle handle = fresh();

	for (int i = 0; i < MANY; i++)
		CHECK_OK(ucm_write_event(handle, i));
	CHECK_OK(ucm_resolve_addr(handle, env.addr2));
	for (int i = 0; i < MANY; i++)
		CHECK_EQ(read_arg(handle.fd), i);
	UCM_EXPECT(handle.fd, ADDR_RESOLVED, 0);
}

static void migration(int unused)
{
	struct handle moving = fresh(), staying = ucm_create(moving.fd, RDMA_PS_TCP, UID);
	struct command *migrate = COMMAND(MIGRATE_ID, moving);

	for (int i = 0; i < 5; i++)
		CHECK_OK(ucm_write_event(i % 2 ? staying : moving, i));
	CHECK_EQ(read_arg(moving.fd), 0);
	migrate->fd = ucm_open();
	CHECK_OK(submit(migrate));
	CHECK_EQ(migrate->reply.events_reported, 1);
	CHECK_ERRNO(ucm_write_event(moving, 0), EINVAL);
	moving.fd = migrate->fd;
	CHECK_OK(ucm_write_event(moving, 6));
	for (int i = 1; i <= 6; i++)
		if (i != 5)
			CHECK_EQ(read_arg(i % 2 ? staying.fd : moving.fd), i);
	expect_no_event(moving.fd);
	expect_no_event(staying.fd);
}

/* Returns the id of a connect request that @listener has read. */
static struct handle request_to(struct handle listener, union addr addr)
{
	struct handle client = fresh();

	ucm_resolve(client, addr);
	CHECK_OK(submit(COMMAND(CONNECT, client)));
	return (struct handle){ listener.fd, UCM_EXPECT(listener.fd, CONNECT_REQUEST, 0).id };
}

static void before_accept(int unused)
{
	struct handle listener = fresh();
	struct handle child = request_to(listener, ucm_listen(listener, env.addr, 1));
	struct command *accept = COMMAND(ACCEPT, child);

	start_trace();
	CHECK_ERRNO(ucm_write_event(child, 0), EINVAL);
	EXPECT_ANY_REASON(WRONG_STATE);
	accept->accept.uid = UID + 1;
	CHECK_OK(submit(accept));
	CHECK_OK(ucm_write_event(child, 0));
	CHECK_EQ(EXPECT_NEW(child.fd, USER, 0).uid, UID + 1);
}

static void limit(int unused)
{
	long most = read_number(EVENT_LIMIT) / 2;
	struct handle flooded, other, listener;

	start_trace();
	become(NOBODY);
	flooded = fresh();
	for (long i = 0; i < most; i++)
		CHECK_OK(ucm_write_event(flooded, i));
	CHECK_ERRNO(ucm_write_event(flooded, 0), ENOBUFS);
	EXPECT_REASON(ucm_failure, TOO_MANY_WRITTEN, -ENOBUFS);

	other = fresh();
	CHECK_OK(ucm_write_event(other, 1));
	CHECK_ERRNO(ucm_write_event(other, 2), ENOBUFS);
	CHECK_EQ(read_arg(other.fd), 1);
	listener = fresh();
	request_to(listener, ucm_listen(listener, env.addr, 1));

	CHECK_EQ(ucm_destroy(flooded), 0);
	CHECK_OK(ucm_write_event(other, 3));
	CHECK_OK(ucm_write_event(other, 4));
}

static void charged(int unused)
{
	struct handle handle = fresh();
	long before;

	cgroup_enter();
	before = cgroup_kernel_memory();
	for (int i = 0; i < MANY; i++)
		CHECK_OK(ucm_write_event(handle, i));
	cgroup_expect_charge(before, MANY * sizeof(struct ucma_abi_event_resp));
}

static void traced(int unused)
{
	start_trace();
	write_file(TRACEPOINT "/enable", "1");
	CHECK_OK(ucm_write_event(fresh(), 0xabc));
	write_file(TRACEPOINT "/enable", "0");
	CHECK(strstr(read_trace(), " event=18 status=0 arg=0xabc\n"));
}

static const struct test_case cases[] = {
	CASE(IB, "which events can be written, and what they carry", contents, RDMA_PS_TCP),
	CASE(IB, "the same for a datagram id", contents, RDMA_PS_UDP),
	CASE(IB, "written events keep their order, and hold up no resolution", among_results),
	CASE(IB, "they migrate with their id", migration),
	CASE(IB, "a request's id takes them only once it is accepted", before_accept),
	CASE(IB | OURS, "a flood ends at half of the user's limit, and spares other ids", limit),
	CASE(IB | OURS, "they are charged to the writer's cgroup", charged),
	CASE(IB | OURS, "they are traced", traced),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
