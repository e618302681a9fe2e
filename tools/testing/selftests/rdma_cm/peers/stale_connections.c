// SPDX-License-Identifier: GPL-2.0
/*
 * Who can end a connection as stale, on RoCE. roce/cm_messages.c has the peer that does so itself,
 * and ib/sender_checks.c has InfiniBand.
 */
#include <pthread.h>
#include <sys/syscall.h>

#include "fabric.h"
#include "scripted_cm.h"
#include "suite.h"

/* Another host with @peer's CA GUID, QP number and communication ids. */
static struct peer *clone_of(struct peer *peer)
{
	struct peer *clone = peer_new();

	clone->guid = peer->guid;
	clone->id = peer->id;
	clone->tid = peer->tid;
	return clone;
}

static void expect_untouched(struct peer *peer, struct rdma_cm_id *id, enum cm_state state)
{
	PEER_EXPECT_QUIET(peer);
	EXPECT_QUIET_FOR(id, 0);
	peer_finish(peer, id, state);
}

static void clones_connect(uint64_t guid, enum cm_state first_state, enum cm_state second_state)
{
	struct peer *first = peer_new(), *second;
	struct rdma_cm_id *ids[2];

	first->guid = guid;
	second = clone_of(first);
	ids[0] = peer_drive(first, first_state);
	ids[1] = peer_drive(second, second_state);
	expect_untouched(first, ids[0], first_state);
	expect_untouched(second, ids[1], second_state);
}

static void two_clients(int guid)
{
	clones_connect(guid, PASSIVE_ESTABLISHED, PASSIVE_ESTABLISHED);
}

static void two_servers(int guid)
{
	clones_connect(guid, ACTIVE_ESTABLISHED, ACTIVE_ESTABLISHED);
}

static void server_and_client(int guid)
{
	clones_connect(guid, ACTIVE_ESTABLISHED, PASSIVE_ESTABLISHED);
}

/* This REJ names its request by CA GUID and communication id. */
static void clone_gives_up(int unused)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr);
	struct peer *peer = peer_new(), *clone = clone_of(peer);
	struct rdma_cm_id *id = peer_drive_passive(peer, listener, REP_SENT);
	struct rdma_cm_id *other = peer_drive_passive(clone, listener, REP_SENT);

	peer_send(clone, peer_rej(clone, ABOUT_OTHER, REJ_TIMEOUT));
	EXPECT(other, REJECTED, REJ_TIMEOUT);
	expect_untouched(peer, id, REP_SENT);
}

static void no_listener(int unused)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr);
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive(peer, ACTIVE_ESTABLISHED);
	struct peer again = *peer;
	struct mad req;

	peer_renew(&again);
	req = peer_req(&again, listener);
	CHECK_OK(rdma_destroy_id(listener));
	peer_send(&again, req);
	PEER_EXPECT_REJ(&again, ABOUT_REQ, REJ_NO_SERVICE);
	expect_untouched(peer, id, ACTIVE_ESTABLISHED);
}

static void expect_ended(struct peer *peer, struct rdma_cm_id *id)
{
	PEER_EXPECT(peer, DREQ);
	peer_finish(peer, id, ACTIVE_DREQ_SENT);
}

static void server_returns_as_client(int unused)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr);
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive(peer, ACTIVE_ESTABLISHED);
	struct peer again = *peer;

	peer_renew(&again);
	peer_send(&again, peer_req(&again, listener));
	PEER_EXPECT(peer, DREQ);
	PEER_EXPECT_REJ(&again, ABOUT_REQ, REJ_STALE);
	peer_finish(peer, id, ACTIVE_DREQ_SENT);
	/* The old connection is in timewait, which keeps nobody out. */
	peer_renew(&again);
	peer_drive_passive(&again, listener, PASSIVE_ESTABLISHED);
}

/* @proxy answers with @device's GUID and the usual QP number. */
static struct rdma_cm_id *ask_proxy(struct peer *proxy, struct peer *device)
{
	struct rdma_cm_id *id = peer_resolved(device, RDMA_PS_TCP);

	CHECK_OK(id_set_cm_option(id, ADDRESS, &proxy->addr.in));
	CHECK_OK(id_connect(id, 0));
	PEER_EXPECT(proxy, REQ);
	proxy->guid = device->guid;
	peer_send(proxy, peer_rep(proxy));
	return id;
}

static struct rdma_cm_id *connect_by_proxy(struct peer *proxy, struct peer *device)
{
	struct rdma_cm_id *id = ask_proxy(proxy, device);

	EXPECT(id, CONNECT_RESPONSE, 0);
	CHECK_OK(rdma_establish(id));
	PEER_EXPECT(proxy, RTU);
	return id;
}

static void proxy_of_clones(int unused)
{
	struct peer *proxy = peer_new(), *device = peer_new();
	struct rdma_cm_id *id = connect_by_proxy(proxy, device);
	struct peer again = *proxy;

	peer_renew(&again);
	connect_by_proxy(&again, clone_of(device));
	expect_untouched(proxy, id, ACTIVE_ESTABLISHED);
}

static void second_proxy(int unused)
{
	struct peer *proxy = peer_new(), *second = peer_new(), *device = peer_new();
	struct rdma_cm_id *id = connect_by_proxy(proxy, device);

	ask_proxy(second, device);
	PEER_EXPECT_REJ(second, ABOUT_REP, REJ_STALE);
	expect_ended(proxy, id);
}

/* The bare system call changes only this thread's user. */
static void *connect_as_nobody(void *device)
{
	struct peer *proxy = peer_new();

	CHECK_OK(syscall(SYS_setresuid, NOBODY, -1, -1));
	return connect_by_proxy(proxy, device);
}

static void other_users_proxy(int unused)
{
	struct peer *proxy = peer_new(), *device = peer_new();
	struct rdma_cm_id *id = connect_by_proxy(proxy, device);
	pthread_t thread;

	CHECK_EQ(pthread_create(&thread, NULL, connect_as_nobody, device), 0);
	CHECK_EQ(pthread_join(thread, NULL), 0);
	expect_untouched(proxy, id, ACTIVE_ESTABLISHED);
}

static void device_speaks_for_itself(int unused)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr);
	struct peer *proxy = peer_new(), *device = peer_new();
	struct rdma_cm_id *id = connect_by_proxy(proxy, device);

	peer_send(device, peer_req(device, listener));
	PEER_EXPECT_REJ(device, ABOUT_REQ, REJ_STALE);
	expect_ended(proxy, id);
}

static const struct test_case cases[] = {
	CASE(ROCE | OURS, "two clients with one GUID, id and QP number", two_clients, 0x4791),
	CASE(ROCE | OURS, "two clients whose GUID is zero", two_clients, 0),
	CASE(ROCE | OURS, "two servers with one GUID, id and QP number", two_servers, 0x4791),
	CASE(ROCE | OURS, "a client with the GUID and QP number of a server", server_and_client, 1),
	CASE(ROCE | OURS, "a client that gives up ends no clone's request", clone_gives_up),
	CASE(ROCE | OURS, "a REQ that has no listener ends nothing", no_listener),
	CASE(ROCE | OURS, "a server that returns as a client is stale", server_returns_as_client),
	CASE(ROCE | OURS, "one proxy for two devices with one GUID", proxy_of_clones),
	CASE(ROCE | OURS, "a second proxy for the same QP is stale", second_proxy),
	CASE(ROCE | OURS, "another user's proxy ends nothing", other_users_proxy),
	CASE(ROCE | OURS, "a device's own REQ ends what its proxy made", device_speaks_for_itself),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
