// SPDX-License-Identifier: GPL-2.0
/* Early repeats of our messages, and answers to a peer's, against a scripted CM. */
#include "common/peer.h"
#include "common/storm.h"
#include "common/suite.h"

#define EARLY_RETRIES	"/sys/module/ib_cm/parameters/early_retries"
/* Several early repeats fit in this, and no ordinary one does. */
#define EARLY_MS	2000

static void repeated_early(int state)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive(peer, state);

	/* From 25 ms and doubling, the seventh would come after 3 s. */
	CHECK_RANGE(peer_count_repeats(peer, &peer->repeatable, EARLY_MS), 2, 6);
	peer_finish(peer, id, state);
}

static void answer_ends_repeats(int unused)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive(peer, REQ_SENT);
	struct mad mad;

	CHECK(peer_receive(peer, &mad, EARLY_MS));
	peer_send(peer, peer_mra(peer, ABOUT_REQ, CM_MRA_TIMEOUT));
	peer_sync(peer);
	/* One may already have been on its way. */
	CHECK_RANGE(peer_count_repeats(peer, &peer->repeatable, EARLY_MS), 0, 1);
	peer_finish(peer, id, REQ_SENT);
}

static void sidr_not_early(int unused)
{
	struct peer *peer = peer_new();
	struct mad req;

	CHECK_OK(id_connect(peer_resolved(peer, RDMA_PS_UDP), 0));
	req = PEER_EXPECT(peer, SIDR_REQ);
	CHECK_EQ(peer_count_repeats(peer, &req, EARLY_MS), 0);
}

static void send_nothing_early(int fd, int unused)
{
	static const enum cm_state states[] = { REQ_SENT, REP_SENT, ACTIVE_DREQ_SENT };
	struct peer *peers[ARRAY_SIZE(states)];

	for (size_t i = 0; i < ARRAY_SIZE(states); i++) {
		peers[i] = peer_new();
		peer_drive(peers[i], states[i]);
	}
	sleep_ms(EARLY_MS / 2);
	for (size_t i = 0; i < ARRAY_SIZE(states); i++)
		CHECK_EQ(peer_count_repeats(peers[i], &peers[i]->repeatable, 0), 0);
}

static void switched_off(int unused)
{
	struct child child;

	shell("grep -qx Y " EARLY_RETRIES);
	write_file(EARLY_RETRIES, "N");
	child = child_start(send_nothing_early, 0);
	/* Readable at its exit: the switch goes back whatever the verdict. */
	readable(child.fd, 10 * PROMPT_MS);
	write_file(EARLY_RETRIES, "Y");
	child_finish(child);
}

static void slow_server(int unused)
{
	struct pair pair = pair_requested(id_listening(RDMA_PS_TCP, rig.addr), rig.addr);
	long before = cm_counter(rig.device, "cm_tx_retries/req");

	EXPECT_QUIET_FOR(pair.listener, 6000);
	pair_accept(&pair);
	EXPECT_QUIET(pair.listener);
	/* The first repeat earns the MRA; a busy machine may let a few more out. */
	CHECK_RANGE(cm_counter(rig.device, "cm_tx_retries/req") - before, 0, 4);
}

#define CROWD 300

static void busy_server_not_flooded(int unused)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, rig.addr2);
	struct storm *clients = storm_of_clients(rig.addr, id_local(listener), false);
	long before = cm_counter(rig.device, "cm_tx_retries/req");

	storm_start(clients, CROWD);
	for (int i = 0; i < 2 * CROWD; i++)
		storm_step(clients);
	sleep_ms(EARLY_MS / 2);
	CHECK_RANGE(cm_counter(rig.device, "cm_tx_retries/req") - before, 1, CROWD / 4);
}

/* The peer takes this long over each REQ, and sends no MRA. */
#define FAR_MS 150

static void learns_round_trip(int unused)
{
	struct peer *peer = peer_new();
	struct mad repeat;
	int repeats[6];

	for (size_t i = 0; i < ARRAY_SIZE(repeats); i++) {
		struct rdma_cm_id *id = peer_resolved(peer, RDMA_PS_TCP);

		peer_renew(peer);
		CHECK_OK(id_connect(id, 0));
		PEER_EXPECT(peer, REQ);
		/* Or a CM that never repeats early would pass. */
		if (!i)
			CHECK(peer_receive(peer, &repeat, EARLY_MS));
		repeats[i] = peer_count_repeats(peer, &peer->repeatable, FAR_MS);
		peer_send(peer, peer_rej(peer, ABOUT_REQ, REJ_CONSUMER));
		EXPECT(id, REJECTED, REJ_CONSUMER);
		peer_count_repeats(peer, &peer->repeatable, 0);
	}
	/* A peer of which nothing is known gets two repeats in that time. */
	CHECK_RANGE(repeats[2] + repeats[3] + repeats[4] + repeats[5], 0, 3);
}

static void req_gets_rep_again(int unused)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, rig.addr);
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive_passive(peer, listener, REP_SENT);

	/* The MRA stops the timer's repeats, which would look the same. */
	peer_send(peer, peer_mra(peer, ABOUT_REP, CM_MRA_TIMEOUT));
	peer_sync(peer);
	peer_count_repeats(peer, &peer->repeatable, 500);
	peer_send(peer, peer_req(peer, listener));
	CHECK_EQ(peer_count_repeats(peer, &peer->repeatable, 1000), 1);
	EXPECT_QUIET(listener);
	peer_finish(peer, id, REP_SENT);
}

enum answer { ACCEPT, REJECT, DESTROY };

static void check_answered_again(enum rdma_port_space ps, enum answer answer)
{
	struct rdma_cm_id *listener = id_listening(ps, rig.addr), *id;
	struct peer *peer = peer_new();
	bool ud = ps == RDMA_PS_UDP;
	struct mad req = ud ? peer_sidr_req(peer, listener) : peer_req(peer, listener), first;

	peer_send(peer, req);
	id = EXPECT_REQUEST(listener).id;
	if (answer == DESTROY)
		id_free(id);
	else
		CHECK_OK(answer == ACCEPT ? id_accept(id, 9) : rdma_reject(id, pattern(), 9));
	first = PEER_EXPECT(peer, ud ? SIDR_REP : REJ);

	/* Once while the id lives, if it does, and once after. */
	for (int i = 0; i < 2; i++) {
		struct mad again;

		peer_send(peer, req);
		EXPECT_QUIET(listener);
		again = PEER_EXPECT(peer, ud ? SIDR_REP : REJ);
		CHECK_MEM(&again, &first, sizeof(first));
		if (!i && answer != DESTROY)
			id_free(id);
	}
}

static void req_gets_rej_again(int answer)
{
	check_answered_again(RDMA_PS_TCP, answer);
}

static void sidr_gets_reply_again(int answer)
{
	check_answered_again(RDMA_PS_UDP, answer);
}

static void dreq_always_answered(int unused)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive(peer, TIMEWAIT);

	peer_send(peer, peer_dreq(peer));
	PEER_EXPECT(peer, DREP);
	EXPECT(id, TIMEWAIT_EXIT, 0);
	peer_send(peer, peer_dreq(peer));
	PEER_EXPECT(peer, DREP);
	EXPECT_QUIET(id);
	id_free(id);
	peer_send(peer, peer_dreq(peer));
	PEER_EXPECT(peer, DREP);
}

static void dreq_after_rej(int unused)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive(peer, REP_SENT);

	peer_send(peer, peer_rej(peer, ABOUT_REP, REJ_CONSUMER));
	EXPECT(id, REJECTED, REJ_CONSUMER);
	peer_send(peer, peer_dreq(peer));
	PEER_EXPECT(peer, DREP);
	EXPECT_QUIET(id);
}

static void reject_ends_repeats(int state)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive(peer, state);
	long long start;

	CHECK_OK(rdma_reject(id, NULL, 0));
	PEER_EXPECT(peer, REJ);
	start = now_ms();
	id_free(id);
	CHECK_RANGE(now_ms() - start, 0, PROMPT_MS);
	CHECK_EQ(peer_count_repeats(peer, &peer->repeatable, QUIET_MS), 0);
}

static const struct test_case cases[] = {
	CASE(ROCE, "a REQ is repeated early, with back-off", repeated_early, REQ_SENT),
	CASE(ROCE, "a REP is repeated early, with back-off", repeated_early, REP_SENT),
	CASE(ROCE, "a DREQ is repeated early, with back-off", repeated_early, ACTIVE_DREQ_SENT),
	CASE(ROCE, "an MRA ends the early repeats", answer_ends_repeats),
	CASE(ROCE, "a SIDR request is not repeated early", sidr_not_early),
	CASE(ROCE, "early_retries=N turns early repeats off", switched_off),
	CASE(ROCE, "a server that thinks for 6 s sees one request", slow_server),
	CASE(ROCE, "a busy server is not flooded with repeats", busy_server_not_flooded),
	CASE(ROCE, "repeats wait for a far peer's round trip", learns_round_trip),
	CASE(ROCE, "a repeated REQ gets the same REP", req_gets_rep_again),
	CASE(ROCE, "a repeated REQ gets the same REJ after a reject", req_gets_rej_again, REJECT),
	CASE(ROCE, "a repeated REQ gets the same REJ after a destroy", req_gets_rej_again, DESTROY),
	CASE(ROCE, "a repeated SIDR request gets the same accept", sidr_gets_reply_again, ACCEPT),
	CASE(ROCE, "a repeated SIDR request gets the same reject", sidr_gets_reply_again, REJECT),
	CASE(ROCE, "a repeated SIDR request is refused after a destroy", sidr_gets_reply_again,
	     DESTROY),
	CASE(ROCE, "a DREQ is answered in timewait, after it and after destroy",
	     dreq_always_answered),
	CASE(ROCE, "a DREQ is answered after a REJ", dreq_after_rej),
	CASE(ROCE, "a reject ends a REQ, and destroy does not wait", reject_ends_repeats, REQ_SENT),
	CASE(ROCE, "a reject ends a REP, and destroy does not wait", reject_ends_repeats, REP_SENT),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
