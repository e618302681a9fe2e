// SPDX-License-Identifier: GPL-2.0
/* The event queue of the rdma_cm device: order, counts and migration. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <time.h>

#include "suite.h"
#include "ucm.h"

enum { LISTENER_UID = 100, CHILD_UID };

static struct handle resolving(int fd, uint64_t uid)
{
	struct handle handle = ucm_create(fd, RDMA_PS_TCP, uid);

	CHECK_OK(submit(COMMAND(RESOLVE_ADDR, handle)));
	return handle;
}

/*
 * Leaves ADDR_RESOLVED unread and asks for the route, which works from the
 * moment that the address is resolved.
 */
static void resolve_route_blindly(struct handle handle)
{
	long long deadline = now_ms() + PROMPT_MS;

	while (submit(COMMAND(RESOLVE_ROUTE, handle))) {
		CHECK(now_ms() < deadline);
		sleep_ms(1);
	}
	sleep_ms(QUIET_MS);
}

static struct handle listening(int backlog, union addr *addr)
{
	struct handle listener = ucm_create(ucm_open(), RDMA_PS_TCP, LISTENER_UID);

	*addr = ucm_listen(listener, env.addr, backlog);
	return listener;
}

static struct rdma_cm_id *connecting(union addr addr)
{
	struct rdma_cm_id *id = id_resolved(RDMA_PS_TCP, addr);

	id_add_qp(id);
	CHECK_OK(id_connect(id, 0));
	return id;
}

static void first_in_first_out(int unused)
{
	struct pollfd pfd = { .fd = ucm_open(), .events = ~0 };
	struct handle handles[3];

	expect_no_event(pfd.fd);
	for (size_t i = 0; i < ARRAY_SIZE(handles); i++) {
		handles[i] = resolving(pfd.fd, i + 1);
		resolve_route_blindly(handles[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(handles); i++) {
		struct ucma_abi_event_resp ev;

		CHECK_EQ(poll(&pfd, 1, 0), 1);
		CHECK_EQ(pfd.revents, POLLIN | POLLRDNORM);
		ev = UCM_EXPECT(pfd.fd, ADDR_RESOLVED, 0);
		CHECK_EQ(ev.uid, i + 1);
		CHECK_EQ(ev.id, handles[i].id);
		CHECK_PADDED(ev.param.conn.private_data, 0, RDMA_MAX_PRIVATE_DATA);
		CHECK_EQ(UCM_EXPECT(pfd.fd, ROUTE_RESOLVED, 0).uid, i + 1);
	}
	expect_no_event(pfd.fd);
}

static void faulting_read(int unused)
{
	struct handle handle = resolving(ucm_open(), 1);
	struct command *cmd = COMMAND(GET_EVENT, handle);

	CHECK(readable(handle.fd, PROMPT_MS));
	cmd->get_event.response = 0;
	CHECK_ERRNO(submit(cmd), EFAULT);
	UCM_EXPECT(handle.fd, ADDR_RESOLVED, 0);
	CHECK_EQ(ucm_destroy(handle), 1);
}

static struct command *on_signal;

static void submit_on_signal(int signal)
{
	if (on_signal)
		CHECK_OK(submit(on_signal));
}

static int read_under_signal(struct command *get, int flags)
{
	struct sigaction action = { .sa_handler = submit_on_signal, .sa_flags = flags };
	struct sigevent how = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1 };
	struct itimerspec when = { .it_value.tv_nsec = QUIET_MS * 1000000 };
	timer_t timer;
	int ret;

	/* Again and again if need be, in case the first comes before the call. */
	if (!on_signal)
		when.it_interval = when.it_value;
	CHECK_OK(sigaction(SIGUSR1, &action, NULL));
	CHECK_OK(timer_create(CLOCK_MONOTONIC, &how, &timer));
	CHECK_OK(timer_settime(timer, 0, &when, NULL));
	ret = submit(get);
	timer_delete(timer);
	return ret;
}

static void blocking_read(int unused)
{
	struct handle handle = ucm_create(ucm_open(), RDMA_PS_TCP, 1);
	struct command *get = COMMAND(GET_EVENT, handle);

	CHECK_OK(fcntl(handle.fd, F_SETFL, 0));
	CHECK_ERRNO(read_under_signal(get, 0), EINTR);
	on_signal = COMMAND(RESOLVE_ADDR, handle);
	CHECK_OK(read_under_signal(get, SA_RESTART));
	CHECK_EQ(get->reply.event.event, RDMA_CM_EVENT_ADDR_RESOLVED);
}

static void destroy_discards(int unused)
{
	struct handle gone = resolving(ucm_open(), 1), kept = resolving(gone.fd, 2);

	resolve_route_blindly(gone);
	CHECK_EQ(ucm_destroy(gone), 0);
	CHECK_EQ(UCM_EXPECT(kept.fd, ADDR_RESOLVED, 0).uid, 2);
	expect_no_event(kept.fd);
	resolve_route_blindly(kept);
	CHECK_EQ(ucm_destroy(kept), 1);
	expect_no_event(kept.fd);
}

static void requests_count_for_listener(int unused)
{
	union addr addr;
	struct handle listener = listening(0, &addr), child = listener;
	struct rdma_cm_id *client = connecting(addr);
	struct ucma_abi_event_resp ev = UCM_EXPECT(listener.fd, CONNECT_REQUEST, 0);
	struct command *accept;

	CHECK_EQ(ev.uid, LISTENER_UID);
	CHECK(ev.id != listener.id);
	child.id = ev.id;
	accept = COMMAND(ACCEPT, child);
	accept->accept.uid = CHILD_UID;
	CHECK_OK(submit(accept));
	EXPECT(client, ESTABLISHED, 0);
	ev = UCM_EXPECT(child.fd, ESTABLISHED, 0);
	CHECK_EQ(ev.uid, CHILD_UID);
	CHECK_EQ(ev.id, child.id);
	CHECK_OK(rdma_disconnect(client));
	UCM_EXPECT(child.fd, DISCONNECTED, 0);
	CHECK_EQ(ucm_destroy(listener), 1);
	CHECK_EQ(ucm_destroy(child), 2);
}

static void unread_children(int by_close)
{
	union addr addr;
	struct handle listener = listening(0, &addr);
	struct rdma_cm_id *client = connecting(addr);

	CHECK(readable(listener.fd, PROMPT_MS));
	if (by_close) {
		close(listener.fd);
	} else {
		CHECK_EQ(ucm_destroy(listener), 0);
		expect_no_event(listener.fd);
	}
	EXPECT(client, REJECTED, refused_status());
	id_bound(RDMA_PS_TCP, addr);
}

static void backlog_counts_unread(int unused)
{
	union addr addr;
	struct handle listener = listening(2, &addr);

	/* None is answered, so only reading can have made room. */
	for (int round = 0; round < 3; round++) {
		connecting(addr);
		CHECK(readable(listener.fd, PROMPT_MS));
		connecting(addr);
		UCM_EXPECT(listener.fd, CONNECT_REQUEST, 0);
		UCM_EXPECT(listener.fd, CONNECT_REQUEST, 0);
	}
	CHECK_EQ(ucm_destroy(listener), 6);
	close(listener.fd);
}

static struct command *migration(struct handle from, int to)
{
	struct command *cmd = COMMAND(MIGRATE_ID, from);

	cmd->fd = to;
	return cmd;
}

static void migrate(int unused)
{
	struct handle old = resolving(ucm_open(), 1), moved = { ucm_open(), old.id };
	struct command *cmd = migration(old, moved.fd);

	resolve_route_blindly(old);
	resolving(old.fd, 2);
	CHECK_OK(submit(cmd));
	CHECK_EQ(cmd->reply.events_reported, 0);
	CHECK_EQ(UCM_EXPECT(old.fd, ADDR_RESOLVED, 0).uid, 2);
	expect_no_event(old.fd);
	CHECK_ERRNO(submit(COMMAND(QUERY, old)), EINVAL);
	close(old.fd);
	CHECK_EQ(UCM_EXPECT(moved.fd, ADDR_RESOLVED, 0).uid, 1);

	cmd = migration(moved, moved.fd);
	CHECK_OK(submit(cmd));
	CHECK_EQ(cmd->reply.events_reported, 1);
	UCM_EXPECT(moved.fd, ROUTE_RESOLVED, 0);
	CHECK_EQ(ucm_destroy(moved), 2);
}

static void migrate_from_wrong_file(int unused)
{
	struct handle handle = ucm_create(ucm_open(), RDMA_PS_TCP, 1);
	struct command *cmd = migration(handle, ucm_open());

	cmd->migrate.fd = 1000;
	CHECK_ERRNO(submit(cmd), ENOENT);
	cmd->migrate.fd = open("/dev/null", O_RDWR);
	CHECK_ERRNO(submit(cmd), EINVAL);
	cmd->migrate.fd = ucm_open();
	CHECK_ERRNO(submit(cmd), EINVAL);
	CHECK_EQ(ucm_destroy(handle), 0);
}

static void migrate_listener(int unused)
{
	union addr addr;
	struct handle old = listening(0, &addr), child = { .fd = ucm_open() };
	struct rdma_cm_id *client;

	CHECK_OK(submit(migration(old, child.fd)));
	close(old.fd);
	client = connecting(addr);
	child.id = UCM_EXPECT(child.fd, CONNECT_REQUEST, 0).id;
	CHECK_OK(submit(COMMAND(REJECT, child)));
	EXPECT(client, REJECTED, refused_status());
}

static const struct test_case cases[] = {
	CASE(BOTH, "events come in order, and poll shows them", first_in_first_out),
	CASE(BOTH, "a faulting read keeps the event", faulting_read),
	CASE(BOTH, "a blocking read is interrupted, or restarts", blocking_read),
	CASE(BOTH, "DESTROY_ID counts read events and discards the rest", destroy_discards),
	CASE(BOTH, "a request counts for its listener", requests_count_for_listener),
	CASE(BOTH, "DESTROY_ID refuses unread requests", unread_children, false),
	CASE(BOTH, "close refuses unread requests", unread_children, true),
	CASE(BOTH, "the backlog counts only unread requests", backlog_counts_unread),
	CASE(BOTH, "MIGRATE_ID takes unread events along", migrate),
	CASE(BOTH, "MIGRATE_ID from the wrong file", migrate_from_wrong_file),
	CASE(BOTH, "a migrated listener's requests follow it", migrate_listener),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
