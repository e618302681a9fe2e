// SPDX-License-Identifier: GPL-2.0
/*
 * A device comes and goes on the spare netdev. Deleting a soft device waits for
 * every process that has it open, so whatever uses verbs runs in a child that
 * exits once it has seen its events.
 */
#include "scripted_cm.h"
#include "suite.h"
#include "ucm.h"

#define HOT_DEVICE	"hotplug0"
/* Covers starting the rdma tool in an emulator. */
#define REMOVAL_MS	6000

static void add_device(void)
{
	/* A case that failed may have left it. */
	if (!access("/sys/class/infiniband/" HOT_DEVICE, F_OK))
		shell("rdma link delete " HOT_DEVICE);
	shell("rdma link add " HOT_DEVICE " type %s netdev %s",
	      env.transport == ROCE ? "rxe" : "siw", env.spare_netdev);
}

static void delete_device(void)
{
	shell("rdma link delete " HOT_DEVICE);
}

static void delete_under(void (*user)(int fd, int arg))
{
	struct child child;

	add_device();
	env.addr = env.spare_addr;
	child = child_start(user, 0);
	ipc_recv(child.fd);
	delete_device();
	child_finish(child);
}

static void expect_removal(struct rdma_cm_id *id)
{
	EXPECT_WITHIN(id, DEVICE_REMOVAL, 0, REMOVAL_MS);
}

/* If both ends are on the device, one may first get an event for the other's removal. */
static void expect_removal_after(struct rdma_cm_id *id, enum rdma_cm_event_type type, int status)
{
	struct event ev = next_event(HERE, id->channel, REMOVAL_MS);

	if (ev.type == RDMA_CM_EVENT_DEVICE_REMOVAL) {
		CHECK_EQ(ev.status, 0);
		return;
	}
	check_event(HERE, ev.type, ev.status, type, status);
	expect_removal(id);
}

static void use_listener(int fd, int unused)
{
	struct rdma_cm_id *id = id_listening(RDMA_PS_TCP, env.addr);

	ipc_send(fd, 0);
	expect_removal(id);
	EXPECT_QUIET(id);
	id_free(id);
}

static void under_listener(int unused)
{
	delete_under(use_listener);
}

static void use_unconnected(int fd, int unused)
{
	struct rdma_cm_id *ids[] = {
		id_bound(RDMA_PS_TCP, env.addr),
		id_bound(RDMA_PS_UDP, env.addr),
		id_bound(RDMA_PS_TCP, env.addr),
		id_resolved(RDMA_PS_TCP, env.addr),
	};
	struct rdma_cm_id *idle = id_new(RDMA_PS_TCP);
	union addr absent = absent_addr();

	CHECK_OK(rdma_resolve_addr(ids[2], NULL, &absent.sa, 60000));
	if (env.transport == ROCE) {
		union addr group = mcast_group();

		CHECK_OK(rdma_join_multicast(ids[1], &group.sa, NULL));
		EXPECT(ids[1], MULTICAST_JOIN, 0);
	}
	ipc_send(fd, 0);
	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		expect_removal(ids[i]);
	EXPECT_QUIET(idle);
	for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
		EXPECT_QUIET_FOR(ids[i], 0);
		id_free(ids[i]);
	}
}

static void under_unconnected(int unused)
{
	delete_under(use_unconnected);
}

static void use_connections(int fd, int unused)
{
	struct pair live = pair_established(env.addr);
	struct pair half = pair_requested(live.listener, env.addr);

	pair_transfer(&live);
	ipc_send(fd, 0);
	expect_removal(live.listener);
	expect_removal_after(live.client, RDMA_CM_EVENT_DISCONNECTED, 0);
	expect_removal_after(live.server, RDMA_CM_EVENT_DISCONNECTED, 0);
	expect_removal_after(half.client, RDMA_CM_EVENT_REJECTED, refused_status());
	/* A request that was never accepted has no events, not even this one. */
	EXPECT_QUIET(half.server);
	EXPECT_QUIET_FOR(live.client, 0);
	EXPECT_QUIET_FOR(live.server, 0);
	EXPECT_QUIET_FOR(half.client, 0);
	id_free(half.server);
	id_free(half.client);
	id_free(live.server);
	id_free(live.client);
	id_free(live.listener);
}

static void under_connections(int unused)
{
	delete_under(use_connections);
}

static void use_every_state(int fd, int unused)
{
	struct rdma_cm_id *ids[DREQ_RECEIVED + 1];
	struct peer *peers[ARRAY_SIZE(ids)];

	for (size_t state = 0; state < ARRAY_SIZE(ids); state++) {
		peers[state] = peer_new();
		ids[state] = peer_drive(peers[state], state);
	}
	ipc_send(fd, 0);
	for (size_t state = 0; state < ARRAY_SIZE(ids); state++)
		if (state != REQ_RECEIVED)
			expect_removal(ids[state]);

	PEER_EXPECT_REJ(peers[REQ_SENT], ABOUT_OTHER, REJ_TIMEOUT);
	PEER_EXPECT_REJ(peers[REP_RECEIVED], ABOUT_REP, REJ_CONSUMER);
	PEER_EXPECT(peers[ACTIVE_ESTABLISHED], DREQ);
	PEER_EXPECT_REJ(peers[REQ_RECEIVED], ABOUT_REQ, REJ_CONSUMER);
	PEER_EXPECT_REJ(peers[REP_SENT], ABOUT_OTHER, REJ_CONSUMER);
	PEER_EXPECT(peers[PASSIVE_ESTABLISHED], DREQ);
	PEER_EXPECT(peers[DREQ_RECEIVED], DREP);
	PEER_EXPECT_QUIET(peers[ACTIVE_DREQ_SENT]);
	for (size_t state = 0; state < ARRAY_SIZE(ids); state++)
		EXPECT_QUIET_FOR(ids[state], 0);
}

static void under_every_state(int unused)
{
	delete_under(use_every_state);
}

/* With no verbs open, nothing in the process can hold the deletion up. */
static void handle_survives(int unused)
{
	struct handle handle = ucm_create(ucm_open(), RDMA_PS_TCP, 7);

	add_device();
	ucm_listen(handle, env.spare_addr, 0);
	delete_device();
	CHECK_EQ(UCM_EXPECT(handle.fd, DEVICE_REMOVAL, 0).uid, 7);
	check_all_commands_fail(handle, ENXIO);
	CHECK_EQ(ucm_destroy(handle), 1);
}

static void connect_and_be_rejected(int fd, int port)
{
	struct rdma_cm_id *id = id_resolved(RDMA_PS_TCP, addr_with_port(env.addr, port));

	id_add_qp(id);
	CHECK_OK(id_connect(id, 0));
	CHECK_PADDED(EXPECT(id, REJECTED, refused_status()).data, 1, 1);
}

static void check_reachable(struct handle listener, union addr addr, int port)
{
	union addr home = env.addr;
	struct handle request = listener;
	struct command *query, *reject;
	struct child client;

	env.addr = addr;
	client = child_start(connect_and_be_rejected, port);
	env.addr = home;
	request.id = UCM_EXPECT(listener.fd, CONNECT_REQUEST, 0).id;
	query = COMMAND(QUERY, request);
	CHECK_OK(submit(query));
	CHECK_ADDR(&query->reply.addr.src_addr, addr_with_port(addr, port));
	CHECK_EQ(query->reply.addr.node_guid == env.guid,
		 addr.in.sin_addr.s_addr == home.in.sin_addr.s_addr);
	reject = COMMAND(REJECT, request);
	reject->reject.private_data[0] = pattern()[0];
	reject->reject.private_data_len = 1;
	CHECK_OK(submit(reject));
	child_finish(client);
	ucm_destroy(request);
}

static void wildcard(int unused)
{
	struct handle listener = ucm_create(ucm_open(), RDMA_PS_TCP, 7);
	int port = addr_port(ucm_listen(listener, addr_parse("0.0.0.0", 0), 0));

	for (int i = 0; i < 2; i++) {
		add_device();
		check_reachable(listener, env.spare_addr, port);
		delete_device();
		CHECK(!readable(listener.fd, 0));
		check_reachable(listener, env.addr, port);
	}
	CHECK_EQ(ucm_destroy(listener), 4);
}

static const struct test_case cases[] = {
	CASE(BOTH, "deleted under a listener", under_listener),
	CASE(BOTH, "deleted under bound, resolving and resolved ids", under_unconnected),
	CASE(BOTH, "deleted under live and half-made connections", under_connections),
	CASE(ROCE, "deleted under every state: each peer is told", under_every_state),
	CASE(BOTH, "deletion does not wait for a handle, which then gives ENXIO", handle_survives),
	CASE(BOTH, "a wildcard listener covers devices as they come and go", wildcard),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
