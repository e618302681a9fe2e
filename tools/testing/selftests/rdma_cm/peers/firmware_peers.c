// SPDX-License-Identifier: GPL-2.0
/* Scripted peers with the habits of FPGA stacks and simple firmware. */
#include "scripted_cm.h"
#include "suite.h"

/* Quick answers come first, so that a sender that measures the peer expects them. */
static const int answer_ms[] = { 0, 0, 0, 0, 20, 90, 0, 40, 60, 0, 0, 80, 30, 300 };

/* Does nothing for @ms, and returns how many more of @attr have come by then. */
static int count_duplicates(struct peer *peer, enum mad_attr attr, int ms)
{
	long long deadline = now_ms() + ms;
	struct mad mad;
	int count = 0;

	while (peer_receive(peer, &mad, deadline - now_ms()))
		count += mad_get(&mad, MAD_ATTR) == attr;
	return count;
}

/* Such a stack takes a duplicate REQ for a new one, and does not survive a duplicate REP. */
static void slow_peer(int state)
{
	enum mad_attr attr = state == REQ_SENT ? REQ : REP;
	struct peer *peer = peer_new();
	int duplicates = 0;

	for (size_t i = 0; i < ARRAY_SIZE(answer_ms); i++) {
		struct rdma_cm_id *id = peer_drive(peer, state);

		duplicates += count_duplicates(peer, attr, answer_ms[i]);
		if (state == REQ_SENT) {
			peer_send(peer, peer_rep(peer));
			EXPECT(id, CONNECT_RESPONSE, 0);
		} else {
			peer_send(peer, peer_plain(peer, RTU));
			EXPECT(id, ESTABLISHED, 0);
		}
		duplicates += count_duplicates(peer, attr, 0);
		peer_finish(peer, id, state + 1);
		peer_renew(peer);
	}
	duplicates += count_duplicates(peer, attr, QUIET_MS);
	CHECK_EQ(duplicates, 0);
}

static void duplicate_req(int unused)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr);
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive_passive(peer, listener, REP_SENT);

	peer_send(peer, peer_req(peer, listener));
	CHECK_EQ(count_duplicates(peer, REP, QUIET_MS), 0);
	peer_finish(peer, id, REP_SENT);
	EXPECT_QUIET(listener);
}

enum first_attempt {
	REJECTED_AND_DESTROYED,
	REJECTED_AND_KEPT,
	DISCONNECTED,
};

static void same_id_again(int first)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr);
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive_passive(peer, listener, REQ_RECEIVED);

	if (first == DISCONNECTED) {
		peer_finish(peer, id, REQ_RECEIVED);
	} else {
		CHECK_OK(rdma_reject(id, NULL, 0));
		PEER_EXPECT_REJ(peer, ABOUT_REQ, REJ_CONSUMER);
	}
	if (first != REJECTED_AND_KEPT)
		id_free(id);

	peer->tid += 1ULL << 32;
	peer_finish(peer, peer_drive_passive(peer, listener, REQ_RECEIVED), REQ_RECEIVED);
}

static const struct test_case cases[] = {
	CASE(ROCE, "a slow server sees no duplicate REQ", slow_peer, REQ_SENT),
	CASE(ROCE, "a slow client sees no duplicate REP", slow_peer, REP_SENT),
	CASE(ROCE, "a client whose REQ arrives twice sees one REP", duplicate_req),
	CASE(ROCE, "the same REQ with another TID is new after a reject", same_id_again,
	     REJECTED_AND_DESTROYED),
	CASE(ROCE, "the same REQ with another TID is new while the rejected id exists",
	     same_id_again, REJECTED_AND_KEPT),
	CASE(ROCE, "the same REQ with another TID is new after a disconnect", same_id_again,
	     DISCONNECTED),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
