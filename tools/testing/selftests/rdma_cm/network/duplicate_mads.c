// SPDX-License-Identifier: GPL-2.0
/* Answers to duplicates and to messages that nobody awaits, against a scripted CM. */
#include "scripted_cm.h"
#include "suite.h"

/*
 * A peer that is not ours sees no answer to its duplicate REQ, and gets the next REP from the
 * timer.
 */
static void req_gets_rep_again(int is_ours)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr);
	struct peer *peer = is_ours ? peer_new_of_ours() : peer_new();
	struct rdma_cm_id *id = peer_drive_passive(peer, listener, REP_SENT);

	/* The MRA stops the timer's copies, which would look the same. */
	peer_send(peer, peer_mra(peer, ABOUT_REP, CM_MRA_TIMEOUT));
	peer_sync(peer);
	peer_count_duplicates(peer, &peer->last_request, 500);
	peer_send(peer, peer_req(peer, listener));
	CHECK_EQ(peer_count_duplicates(peer, &peer->last_request, 1000), is_ours);
	EXPECT_QUIET(listener);
	peer_finish(peer, id, REP_SENT);
}

enum answer { ACCEPT, REJECT, DESTROY };

static void check_answered_again(enum rdma_port_space ps, enum answer answer)
{
	struct rdma_cm_id *listener = id_listening(ps, env.addr), *id;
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

	/*
	 * Send the duplicate once while the id exists, if it does, and once after it is destroyed.
	 */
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

static void reject_ends_retransmits(int state)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive(peer, state);
	long long start;

	CHECK_OK(rdma_reject(id, NULL, 0));
	PEER_EXPECT(peer, REJ);
	start = now_ms();
	id_free(id);
	CHECK_RANGE(now_ms() - start, 0, PROMPT_MS);
	CHECK_EQ(peer_count_duplicates(peer, &peer->last_request, QUIET_MS), 0);
}

enum stray { ID_DESTROYED, REQ_REJECTED, REQ_STALE, OTHER_REP_TAKEN };

static void stray_rep_is_rejected(int how)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive(peer, how == OTHER_REP_TAKEN ? ACTIVE_ESTABLISHED :
									  REQ_SENT);
	int reason = how == REQ_STALE ? REJ_STALE : REJ_CONSUMER;
	struct peer unknown = *peer;
	struct mad rej;

	if (how == ID_DESTROYED) {
		id_free(id);
		PEER_EXPECT(peer, REJ);
	} else if (how != OTHER_REP_TAKEN) {
		peer_send(peer, peer_rej(peer, ABOUT_REQ, reason));
		EXPECT(id, REJECTED, reason);
	}
	unknown.id++;
	peer_send(peer, mad_early_copy(peer_rep(&unknown)));
	PEER_EXPECT_QUIET(&unknown);
	peer_send(peer, peer_rep(&unknown));
	rej = PEER_EXPECT_REJ(&unknown, ABOUT_REP, REJ_BAD_COMM_ID);
	CHECK_FIELD(&rej, LOCAL_ID, peer->remote_id);
	if (how == OTHER_REP_TAKEN)
		peer_finish(peer, id, ACTIVE_ESTABLISHED);
}

/* The RTU and the DREQ are lost, and the peer is not one of ours. */
static void rep_does_not_revive_destroyed_id(int unused)
{
	struct peer *peer = peer_new();

	id_free(peer_drive(peer, ACTIVE_ESTABLISHED));
	PEER_EXPECT(peer, DREQ);
	sleep_ms(4100);
	peer_send(peer, peer_rep(peer));
	PEER_EXPECT_REJ(peer, ABOUT_REP, REJ_BAD_COMM_ID);
}

/* A REJ could overtake the DREP, and end the peer's connection as rejected. */
static void late_rep_is_not_rejected(int unused)
{
	struct peer *peer = peer_new();

	peer_finish(peer, peer_drive(peer, ACTIVE_ESTABLISHED), ACTIVE_ESTABLISHED);
	peer_send(peer, peer_rep(peer));
	PEER_EXPECT_QUIET(peer);
}

/* The first REJ has ended the sender's id, though the QP number is free by now. */
static void stale_rep_stays_rejected(int unused)
{
	struct peer *old = peer_new(), peer;
	struct rdma_cm_id *old_id = peer_drive(old, ACTIVE_ESTABLISHED), *id;

	peer = *old;
	peer_renew(&peer);
	id = peer_drive(&peer, REQ_SENT);
	peer_send(&peer, peer_rep(&peer));
	PEER_EXPECT(old, DREQ);
	PEER_EXPECT_REJ(&peer, ABOUT_REP, REJ_STALE);
	/* A second id's stale REP does not take the first one's place. */
	peer.id++;
	peer_send(&peer, peer_rep(&peer));
	peer.id--;
	PEER_EXPECT_QUIET(&peer);
	peer_send(old, peer_plain(old, DREP));
	EXPECT(old_id, DISCONNECTED, 0);

	peer_send(&peer, peer_rep(&peer));
	PEER_EXPECT_REJ(&peer, ABOUT_REP, REJ_STALE);
	EXPECT_QUIET(id);
	peer.id++;
	peer_finish(&peer, id, REQ_SENT);
}

/* The DREP to a destroyed id is lost, and the peer uses its QP number again. */
static void orphan_is_not_stale(int unused)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr);
	struct peer *peer = peer_new();

	id_free(peer_drive_passive(peer, listener, PASSIVE_ESTABLISHED));
	PEER_EXPECT(peer, DREQ);
	peer_renew(peer);
	peer_finish(peer, peer_drive_passive(peer, listener, REQ_RECEIVED), REQ_RECEIVED);
}

/* The server runs out of REPs, and keeps its id, while the client still retransmits. */
static void finished_id_swallows_no_req(int unused)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr), *id;
	struct peer *peer = peer_new();
	struct mad req = peer_req(peer, listener);

	mad_set(&req, REQ_LOCAL_TIMEOUT, 16);
	mad_set(&req, REQ_REMOTE_TIMEOUT, 16);
	mad_set(&req, REQ_CM_RETRIES, 0);
	peer_send(peer, req);
	id = EXPECT_REQUEST(listener).id;
	CHECK_OK(id_accept(id, 0));
	EXPECT(id, UNREACHABLE, -ETIMEDOUT);
	peer_send(peer, req);
	EXPECT_REQUEST(listener);
}

static void new_tid_while_undecided(int unused)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr);
	struct peer *peer = peer_new();

	peer_drive_passive(peer, listener, REQ_RECEIVED);
	peer->tid++;
	peer_send(peer, peer_req(peer, listener));
	PEER_EXPECT(peer, MRA);
	EXPECT_QUIET(listener);
}

static const struct test_case cases[] = {
	CASE(ROCE, "a REP for a destroyed id is rejected", stray_rep_is_rejected, ID_DESTROYED),
	CASE(ROCE, "a REP after a REJ is rejected", stray_rep_is_rejected, REQ_REJECTED),
	CASE(ROCE, "a REP after REJ 10 is rejected", stray_rep_is_rejected, REQ_STALE),
	CASE(ROCE, "a second id's REP is rejected", stray_rep_is_rejected, OTHER_REP_TAKEN),
	CASE(ROCE, "a retransmitted REP establishes nothing after a destroy",
	     rep_does_not_revive_destroyed_id),
	CASE(ROCE, "a past connection's REP is dropped", late_rep_is_not_rejected),
	CASE(ROCE, "a duplicate of a stale REP is rejected too", stale_rep_stays_rejected),
	CASE(ROCE, "a destroyed id makes no QP number stale", orphan_is_not_stale),
	CASE(ROCE, "a REQ that outlasts its id's REPs is a new one", finished_id_swallows_no_req),
	CASE(ROCE, "a new transaction id is a duplicate while undecided", new_tid_while_undecided),
	CASE(ROCE, "a repeated REQ gets the same REP", req_gets_rep_again, true),
	CASE(ROCE, "another CM gets no second REP for it", req_gets_rep_again, false),
	CASE(ROCE, "a repeated REQ gets the same REJ after a reject", req_gets_rej_again, REJECT),
	CASE(ROCE, "a repeated REQ gets the same REJ after a destroy", req_gets_rej_again, DESTROY),
	CASE(ROCE, "a repeated SIDR request gets the same accept", sidr_gets_reply_again, ACCEPT),
	CASE(ROCE, "a repeated SIDR request gets the same reject", sidr_gets_reply_again, REJECT),
	CASE(ROCE, "a repeated SIDR request is refused after a destroy", sidr_gets_reply_again,
	     DESTROY),
	CASE(ROCE, "a DREQ is answered in timewait, after it and after destroy",
	     dreq_always_answered),
	CASE(ROCE, "a DREQ is answered after a REJ", dreq_after_rej),
	CASE(ROCE, "a reject ends a REQ, and destroy does not wait", reject_ends_retransmits,
	     REQ_SENT),
	CASE(ROCE, "a reject ends a REP, and destroy does not wait", reject_ends_retransmits,
	     REP_SENT),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
