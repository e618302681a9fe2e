// SPDX-License-Identifier: GPL-2.0
/*
 * The peer's neighbour entry changes. Only ids that are still in use get an event when it moves
 * to another MAC, and no message is lost while the entry is missing.
 */
#include "scripted_cm.h"
#include "suite.h"

/* Long enough for any event of the move, and for the rest of a timewait. */
#define SETTLE_MS	1000
#define NETDEV		"$(cat /sys/class/infiniband/%s/ports/1/gid_attrs/ndevs/0)"

static void move(struct peer *peer)
{
	shell("ip neighbour replace %s lladdr 02:00:00:00:00:01 nud reachable dev " NETDEV,
	      addr_text(peer->addr), env.device);
}

static void in_use(int unused)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *routed = peer_resolved(peer, RDMA_PS_TCP);
	struct rdma_cm_id *established = peer_drive(peer, ACTIVE_ESTABLISHED);

	move(peer);
	EXPECT(routed, UNREACHABLE, -ETIMEDOUT);
	EXPECT(established, UNREACHABLE, -ETIMEDOUT);
}

static void after_disconnected(int in_timewait)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive(peer, ACTIVE_ESTABLISHED);

	peer_finish(peer, id, ACTIVE_ESTABLISHED);
	if (!in_timewait)
		EXPECT(id, TIMEWAIT_EXIT, 0);
	move(peer);
	if (in_timewait)
		EXPECT(id, TIMEWAIT_EXIT, 0);
	EXPECT_QUIET_FOR(id, SETTLE_MS);
}

static void after_rejected(int unused)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive(peer, REQ_SENT);

	peer_send(peer, peer_rej(peer, ABOUT_REQ, REJ_CONSUMER));
	EXPECT(id, REJECTED, REJ_CONSUMER);
	move(peer);
	EXPECT_QUIET_FOR(id, SETTLE_MS);
}

static void after_sidr_refused(int unused)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_resolved(peer, RDMA_PS_UDP);
	struct mad req;

	CHECK_OK(id_connect(id, 0));
	req = PEER_EXPECT(peer, SIDR_REQ);
	peer_send(peer, peer_sidr_rep(peer, &req, SIDR_REJECTED));
	EXPECT(id, UNREACHABLE, SIDR_REJECTED);
	move(peer);
	EXPECT_QUIET_FOR(id, SETTLE_MS);
}

#define BURST 300

static void set_peers_arp(const char *state)
{
	shell("ip -netns %s link set " NETDEV " arp %s", env.peer_netns, env.device, state);
}

/* The first ARP request is lost, and the second comes a second later. */
static void resolves_late(int unused)
{
	struct rdma_event_channel *channel = channel_new();
	static struct rdma_cm_id *ids[BURST];
	struct peer *peer = peer_new();
	int room = 16 << 20;

	CHECK_OK(setsockopt(peer->fd, SOL_SOCKET, SO_RCVBUFFORCE, &room, sizeof(room)));
	for (int i = 0; i < BURST; i++) {
		CHECK_OK(rdma_create_id(channel, &ids[i], NULL, RDMA_PS_TCP));
		id_resolve(ids[i], NULL, peer->addr);
	}
	set_peers_arp("off");
	shell("ip neighbour delete %s dev " NETDEV, addr_text(peer->addr), env.device);
	for (int i = 0; i < BURST; i++)
		CHECK_OK(rdma_connect(ids[i], &(struct rdma_conn_param) { .qp_num = i + 2 }));
	sleep_ms(300);
	set_peers_arp("on");
	for (int i = 0; i < BURST; i++) {
		struct mad req = PEER_EXPECT(peer, REQ);

		CHECK_FIELD(&req, REQ_QPN, i + 2);
	}
}

static const struct test_case cases[] = {
	CASE(ROCE, "messages wait in order for a slow neighbour", resolves_late),
	CASE(ROCE, "ids in use get UNREACHABLE", in_use),
	CASE(ROCE, "nothing after DISCONNECTED but TIMEWAIT_EXIT", after_disconnected, true),
	CASE(ROCE, "nothing after TIMEWAIT_EXIT", after_disconnected, false),
	CASE(ROCE, "nothing after REJECTED", after_rejected),
	CASE(ROCE, "nothing after a refused SIDR request", after_sidr_refused),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
