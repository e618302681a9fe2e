// SPDX-License-Identifier: GPL-2.0
/* Early copies and hellos, against a scripted CM that is one of ours or is not. */
#include "scripted_cm.h"
#include "storm.h"
#include "suite.h"

#define EARLY_RETRIES	"/sys/module/ib_cm/parameters/early_retries"
/* Several early copies fit in this time, and no standard retransmission does. */
#define EARLY_MS	2000

static void has_early_copies(int state)
{
	struct peer *peer = peer_new_of_ours();
	struct rdma_cm_id *id = peer_drive(peer, state);

	/* From 25 ms and doubling, the seventh would come after 3 s. */
	CHECK_RANGE(peer_count_duplicates(peer, &peer->last_request, EARLY_MS), 2, 6);
	peer_finish(peer, id, state);
}

static void answer_ends_copies(int unused)
{
	struct peer *peer = peer_new_of_ours();
	struct rdma_cm_id *id = peer_drive(peer, REQ_SENT);
	struct mad mad;

	CHECK(peer_receive(peer, &mad, EARLY_MS));
	peer_send(peer, peer_mra(peer, ABOUT_REQ, CM_MRA_TIMEOUT));
	peer_sync(peer);
	/* One may already have been on its way. */
	CHECK_RANGE(peer_count_duplicates(peer, &peer->last_request, EARLY_MS), 0, 1);
	peer_finish(peer, id, REQ_SENT);
}

static void sidr_not_early(int unused)
{
	struct peer *peer = peer_new_of_ours();
	struct mad req;

	CHECK_OK(id_connect(peer_resolved(peer, RDMA_PS_UDP), 0));
	req = PEER_EXPECT(peer, SIDR_REQ);
	CHECK_EQ(peer_count_duplicates(peer, &req, EARLY_MS), 0);
}

static void send_nothing_early(int fd, int unused)
{
	static const enum cm_state states[] = { REQ_SENT, REP_SENT, ACTIVE_DREQ_SENT };
	struct peer *peers[ARRAY_SIZE(states)];

	for (size_t i = 0; i < ARRAY_SIZE(states); i++) {
		peers[i] = peer_new_of_ours();
		peer_drive(peers[i], states[i]);
	}
	sleep_ms(EARLY_MS / 2);
	for (size_t i = 0; i < ARRAY_SIZE(states); i++)
		CHECK_EQ(peer_count_duplicates(peers[i], &peers[i]->last_request, 0), 0);
}

static void switched_off(int unused)
{
	struct child child;

	shell("grep -qx Y " EARLY_RETRIES);
	write_file(EARLY_RETRIES, "N");
	child = child_start(send_nothing_early, 0);
	/*
	 * Wait for the child to exit, so that the parameter is restored even if the child has
	 * failed.
	 */
	readable(child.fd, 10 * PROMPT_MS);
	write_file(EARLY_RETRIES, "Y");
	child_finish(child);
}

static void slow_server(int unused)
{
	struct pair pair = pair_requested(id_listening(RDMA_PS_TCP, env.addr), env.addr);
	long before = cm_counter(env.device, "cm_tx_retries/req");

	EXPECT_QUIET_FOR(pair.listener, 6000);
	pair_accept(&pair);
	EXPECT_QUIET(pair.listener);
	/*
	 * The first early copy draws an MRA, which stops them. A busy machine may send a few more.
	 */
	CHECK_RANGE(cm_counter(env.device, "cm_tx_retries/req") - before, 0, 4);
}

#define STORM_SIZE 300

static void busy_server_not_flooded(int unused)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr2);
	struct storm *clients = storm_of_clients(env.addr, id_local(listener), false);
	long before = cm_counter(env.device, "cm_tx_retries/req");

	storm_start(clients, STORM_SIZE);
	for (int i = 0; i < 2 * STORM_SIZE; i++)
		storm_step(clients);
	sleep_ms(EARLY_MS / 2);
	CHECK_RANGE(cm_counter(env.device, "cm_tx_retries/req") - before, 1, STORM_SIZE / 4);
}

/* The peer takes this long over each REQ, and sends no MRA. */
#define FAR_MS 150

static void learns_rtt(int unused)
{
	struct peer *peer = peer_new_of_ours();
	struct mad copy;
	int copies[6];

	for (size_t i = 0; i < ARRAY_SIZE(copies); i++) {
		struct rdma_cm_id *id = peer_resolved(peer, RDMA_PS_TCP);

		peer_renew(peer);
		CHECK_OK(id_connect(id, 0));
		PEER_EXPECT(peer, REQ);
		/* Without this check, a CM that never sends early copies would pass. */
		if (!i)
			CHECK(peer_receive(peer, &copy, EARLY_MS));
		copies[i] = peer_count_duplicates(peer, &peer->last_request, FAR_MS);
		peer_send(peer, peer_rej(peer, ABOUT_REQ, REJ_CONSUMER));
		EXPECT(id, REJECTED, REJ_CONSUMER);
		peer_count_duplicates(peer, &peer->last_request, 0);
	}
	/* With no RTT estimate, each of these requests would have two early copies. */
	CHECK_RANGE(copies[2] + copies[3] + copies[4] + copies[5], 0, 3);
}

/* It has been one of ours, and is then rebooted onto another CM. */
static void foreign_sees_no_duplicate(int state)
{
	struct peer *peer = peer_new_of_ours();
	struct rdma_cm_id *id = peer_drive(peer, REQ_SENT);

	CHECK(peer_count_duplicates(peer, &peer->last_request, FAR_MS));
	CHECK(peer->hellos);
	peer_send(peer, peer_rej(peer, ABOUT_REQ, REJ_CONSUMER));
	EXPECT(id, REJECTED, REJ_CONSUMER);

	peer->is_ours = false;
	peer->early_copies = 0;
	peer_renew(peer);
	id = peer_drive(peer, state);
	CHECK_EQ(peer_count_duplicates(peer, &peer->last_request, EARLY_MS / 2), 0);
	CHECK(peer->early_copies);
	peer_finish(peer, id, state);
}

/* How many early copies one REQ has, if it is rejected after @ms. */
static int copies_of_a_req(struct peer *peer, int ms)
{
	struct rdma_cm_id *id;

	peer_renew(peer);
	id = peer_drive(peer, REQ_SENT);
	peer->early_copies = 0;
	peer_count_duplicates(peer, &peer->last_request, ms);
	peer_send(peer, peer_rej(peer, ABOUT_REQ, REJ_CONSUMER));
	EXPECT(id, REJECTED, REJ_CONSUMER);
	id_free(id);
	peer_count_duplicates(peer, &peer->last_request, 0);
	return peer->early_copies;
}

/* Longer than any wait for a first copy. */
#define SLOW_MS 900

/* No id is left between the attempts. A hello changes the verdict. */
static void foreign_is_left_alone(int unused)
{
	struct peer *peer = peer_new();

	CHECK(copies_of_a_req(peer, SLOW_MS));
	copies_of_a_req(peer, SLOW_MS);
	copies_of_a_req(peer, SLOW_MS);
	peer->hellos = 0;
	CHECK_EQ(copies_of_a_req(peer, SLOW_MS), 0);
	CHECK_EQ(peer->hellos, 0);

	peer_send(peer, mad_hello(false, FEATURE_EARLY_COPIES, 7));
	peer_sync(peer);
	CHECK(copies_of_a_req(peer, SLOW_MS));
	peer_send(peer, mad_hello(false, ~FEATURE_EARLY_COPIES, 7));
	peer_sync(peer);
	CHECK_EQ(copies_of_a_req(peer, SLOW_MS), 0);
}

static void outage_is_no_verdict(int unused)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive(peer, REQ_SENT);

	peer_count_duplicates(peer, &peer->last_request, EARLY_MS / 2);
	id_free(id);
	PEER_EXPECT(peer, REJ);
	for (int i = 0; i < 3; i++) {
		peer_renew(peer);
		id = peer_drive(peer, REQ_SENT);
		peer_count_duplicates(peer, &peer->last_request, 2 * FAR_MS);
		id_free(id);
		PEER_EXPECT(peer, REJ);
	}
	CHECK(peer->hellos >= 3);
	peer->is_ours = true;
	copies_of_a_req(peer, 0);
	CHECK(copies_of_a_req(peer, SLOW_MS));
}

static void restart_resets_rtt(int unused)
{
	struct peer *peer = peer_new_of_ours();

	copies_of_a_req(peer, SLOW_MS);
	/* The timeout is now 512 ms, and the same epoch leaves it so. */
	peer_send(peer, mad_hello(true, FEATURE_EARLY_COPIES, 1));
	peer_sync(peer);
	CHECK_EQ(copies_of_a_req(peer, 2 * FAR_MS), 0);
	copies_of_a_req(peer, SLOW_MS);
	peer_send(peer, mad_hello(true, FEATURE_EARLY_COPIES, 2));
	peer_sync(peer);
	CHECK(copies_of_a_req(peer, 2 * FAR_MS));
}

static uint32_t ask_epoch(struct peer *peer)
{
	struct mad reply, want;

	peer_send(peer, mad_hello(false, 0, 1));
	CHECK(peer_receive_raw(peer, &reply, PROMPT_MS));
	want = mad_hello(true, FEATURE_EARLY_COPIES | FEATURE_BUNDLES,
			 mad_get(&reply, HELLO_EPOCH));
	CHECK_MEM(&reply, &want, sizeof(want));
	return mad_get(&reply, HELLO_EPOCH);
}

static void answers_hello(int unused)
{
	struct mad mad, other_vendor = mad_hello(false, 0, 1);
	struct peer *peer = peer_new();
	uint32_t epoch = ask_epoch(peer);

	CHECK(epoch);
	CHECK_EQ(ask_epoch(peer_new()), epoch);
	mad_set(&other_vendor, MAD_CLASS_SPECIFIC, 0);
	peer_send(peer, other_vendor);
	peer_send(peer, mad_hello(true, 0, 1));
	CHECK(!peer_receive_raw(peer, &mad, QUIET_MS));
}

/* The original is lost at first, and turns up when all is over. */
static void copy_stands_for_req(int gives_up)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr), *id;
	struct peer *peer = peer_new();
	struct mad req = peer_req(peer, listener), mra;

	/* A timewait of 1 ms. */
	mad_set(&req, REQ_ACK_TIMEOUT, 1);
	peer_send(peer, mad_early_copy(req));
	id = EXPECT_REQUEST(listener).id;
	peer_send(peer, mad_early_copy(req));
	CHECK(peer_receive_raw(peer, &mra, PROMPT_MS));
	CHECK_FIELD(&mra, MAD_ATTR, EXTENSION_ATTR | MRA);
	if (gives_up) {
		CHECK_OK(id_accept(id, 0));
		peer_send(peer, peer_rej(peer, ABOUT_OTHER, REJ_TIMEOUT));
		EXPECT(id, REJECTED, REJ_TIMEOUT);
	} else {
		peer_finish(peer, id, REQ_RECEIVED);
		EXPECT(id, TIMEWAIT_EXIT, 0);
	}
	id_free(id);
	peer_send(peer, req);
	peer_send(peer, mad_early_copy(req));
	EXPECT_QUIET(listener);
}

/* After a standard MRA the sender would take a minute to notice a lost REJ or a crash. */
static void overtaken_original_earns_no_time(int attr)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr), *id;
	struct peer *peer = peer_new();
	struct mad original;

	if (attr == REQ) {
		original = peer_req(peer, listener);
		peer_send(peer, mad_early_copy(original));
		EXPECT_REQUEST(listener);
	} else {
		id = peer_drive(peer, REQ_SENT);
		original = peer_rep(peer);
		peer_send(peer, mad_early_copy(original));
		EXPECT(id, CONNECT_RESPONSE, 0);
	}
	peer_send(peer, original);
	peer_sync(peer);
	/* This one is a retransmission. */
	peer_send(peer, original);
	PEER_EXPECT(peer, MRA);
}

/* The server has restarted, and the original was lost meanwhile. */
static void copy_is_not_refused(int unused)
{
	struct rdma_cm_id *listener = id_bound(RDMA_PS_TCP, env.addr);
	struct peer *peer = peer_new();
	struct mad req = peer_req(peer, listener);

	peer_send(peer, mad_early_copy(req));
	PEER_EXPECT_QUIET(peer);
	CHECK_OK(rdma_listen(listener, 0));
	peer_send(peer, req);
	EXPECT_REQUEST(listener);
}

/* The standard MRA would put the next REP off for a minute. */
static void early_mra_earns_no_time(int unused)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr);
	struct peer *peer = peer_new();
	struct mad req = peer_req(peer, listener), rep;

	mad_set(&req, REQ_LOCAL_TIMEOUT, 17);
	peer_send(peer, req);
	CHECK_OK(id_accept(EXPECT_REQUEST(listener).id, 0));
	PEER_EXPECT(peer, REP);
	peer_send(peer, mad_early_copy(peer_mra(peer, ABOUT_REP, CM_MRA_TIMEOUT)));
	CHECK(peer_receive(peer, &rep, PROMPT_MS));
	CHECK_FIELD(&rep, MAD_ATTR, REP);
}

static void silent_peer_gets_few(int unused)
{
	struct peer *peer = peer_new();
	struct mad mad;

	for (int i = 0; i < 50; i++)
		CHECK_OK(id_connect(peer_resolved(peer, RDMA_PS_TCP), 0));
	while (peer_receive(peer, &mad, EARLY_MS))
		;
	CHECK_RANGE(peer->early_copies + peer->hellos, 2, 20);
}

static const struct test_case cases[] = {
	CASE(ROCE, "a REQ has early copies, with back-off", has_early_copies, REQ_SENT),
	CASE(ROCE, "a REP has early copies, with back-off", has_early_copies, REP_SENT),
	CASE(ROCE, "a DREQ has early copies, with back-off", has_early_copies, ACTIVE_DREQ_SENT),
	CASE(ROCE, "an MRA ends the early copies", answer_ends_copies),
	CASE(ROCE, "a SIDR request has no early copies", sidr_not_early),
	CASE(ROCE, "early_retries=N turns early copies off", switched_off),
	CASE(ROCE, "a server that thinks for 6 s sees one request", slow_server),
	CASE(ROCE, "a busy server is not flooded with repeats", busy_server_not_flooded),
	CASE(ROCE, "repeats wait for a far peer's round trip", learns_rtt),
	CASE(ROCE, "a peer that is no longer ours sees one REQ", foreign_sees_no_duplicate,
	     REQ_SENT),
	CASE(ROCE, "a peer that is no longer ours sees one REP", foreign_sees_no_duplicate,
	     REP_SENT),
	CASE(ROCE, "a peer that is no longer ours sees one DREQ", foreign_sees_no_duplicate,
	     ACTIVE_DREQ_SENT),
	CASE(ROCE, "a peer that ignores hellos gets no more copies", foreign_is_left_alone),
	CASE(ROCE, "hellos that an outage loses are no verdict", outage_is_no_verdict),
	CASE(ROCE, "a new epoch resets the round trip", restart_resets_rtt),
	CASE(ROCE, "a hello is answered, and its reply is not", answers_hello),
	CASE(ROCE, "a copy and its late REQ are one request", copy_stands_for_req, false),
	CASE(ROCE, "the same if the client has given up", copy_stands_for_req, true),
	CASE(ROCE, "a REQ that its early copy has overtaken draws no standard MRA",
	     overtaken_original_earns_no_time, REQ),
	CASE(ROCE, "a REP that its early copy has overtaken draws no standard MRA",
	     overtaken_original_earns_no_time, REP),
	CASE(ROCE, "a copy that finds no listener is not refused", copy_is_not_refused),
	CASE(ROCE, "an early MRA earns no time", early_mra_earns_no_time),
	CASE(ROCE, "a silent peer gets few copies", silent_peer_gets_few),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
