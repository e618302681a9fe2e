// SPDX-License-Identifier: GPL-2.0
/* The peer's address moves to another MAC: only ids that are still in use hear of it. */
#include "common/peer.h"
#include "common/suite.h"

/* Long enough for any event of the move, and for the rest of a timewait. */
#define SETTLE_MS	1000
#define NETDEV		"$(cat /sys/class/infiniband/%s/ports/1/gid_attrs/ndevs/0)"

static void move(struct peer *peer)
{
	shell("ip neighbour replace %s lladdr 02:00:00:00:00:01 nud reachable dev " NETDEV,
	      addr_text(peer->addr), rig.device);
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

static const struct test_case cases[] = {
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
