// SPDX-License-Identifier: GPL-2.0
/* Peers that are dead or slow. The cases mostly wait, so they run side by side. */
#include <linux/filter.h>

#include "scripted_cm.h"
#include "suite.h"

#define SENDS		(CM_RETRIES + 1)
#define RESPONSE_MS	4096
/* The active side adds twice the packet life. */
#define ACTIVE_MS	(RESPONSE_MS + 2 * 256)
/* Timers may run a little short through rounding, and long on a busy machine. */
#define EARLY_MS	500
#define LATE_MS		20000
/* How long siw waits for an MPA reply. */
#define MPA_REPLY_MS	10000

static void expect_after(struct rdma_cm_id *id, enum rdma_cm_event_type type, long long start,
			 int ms)
{
	let_next_start();
	expect_event(HERE, id, type, -ETIMEDOUT, ms + LATE_MS);
	CHECK_RANGE(now_ms() - start, ms - EARLY_MS, ms + LATE_MS);
}

static void no_answer(int state)
{
	long long start = now_ms();
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive(peer, state);

	if (state == PASSIVE_ESTABLISHED) {
		CHECK_OK(rdma_disconnect(id));
		PEER_EXPECT(peer, DREQ);
	}
	expect_after(id, state == REQ_SENT || state == REP_SENT ? RDMA_CM_EVENT_UNREACHABLE :
		     RDMA_CM_EVENT_DISCONNECTED, start,
		     SENDS * (state < REQ_RECEIVED ? ACTIVE_MS : RESPONSE_MS));
	CHECK_EQ(1 + peer_count_duplicates(peer, &peer->last_request, QUIET_MS), SENDS);
	if (state != REQ_SENT && state != REP_SENT)
		EXPECT(id, TIMEWAIT_EXIT, 0);
	EXPECT_QUIET(id);
}

static void no_sidr_reply(int unused)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_resolved(peer, RDMA_PS_UDP);
	long long start = now_ms();
	struct mad req;

	CHECK_OK(id_connect(id, 0));
	req = PEER_EXPECT(peer, SIDR_REQ);
	expect_after(id, RDMA_CM_EVENT_UNREACHABLE, start, SENDS * RESPONSE_MS);
	CHECK_EQ(1 + peer_count_duplicates(peer, &req, QUIET_MS), SENDS);
}

/* The MRA asks for 32 s: several ordinary timeouts fit in with room to spare. */
static void mra_defers_retransmits(int state)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive(peer, state);

	peer_send(peer, peer_mra(peer, state == REQ_SENT ? ABOUT_REQ : ABOUT_REP, 23));
	peer_sync(peer);
	peer_count_duplicates(peer, &peer->last_request, 1000);
	let_next_start();
	CHECK_EQ(peer_count_duplicates(peer, &peer->last_request, 3 * ACTIVE_MS), 0);
	peer_finish(peer, id, state);
}

static struct rdma_cm_id *towards_tcp_listener(bool drops_syn)
{
	struct sock_filter drop = BPF_STMT(BPF_RET | BPF_K, 0);
	struct sock_fprog filter = { .len = 1, .filter = &drop };
	union addr addr;
	int fd = peer_socket(SOCK_STREAM, 0, &addr);
	struct rdma_cm_id *id = id_resolved(RDMA_PS_TCP, addr);

	if (drops_syn)
		CHECK_OK(setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof(filter)));
	CHECK_OK(listen(fd, 1));
	id_add_qp(id);
	return id;
}

static void no_mpa_reply(int unused)
{
	struct rdma_cm_id *id = towards_tcp_listener(false);
	long long start = now_ms();

	CHECK_OK(id_connect(id, 0));
	expect_after(id, RDMA_CM_EVENT_UNREACHABLE, start, MPA_REPLY_MS);
	EXPECT_QUIET(id);
}

/* siw connects inside the call, for as long as net.ipv4.tcp_syn_retries says. */
static void no_syn_ack(int unused)
{
	struct rdma_cm_id *id = towards_tcp_listener(true);

	let_next_start();
	CHECK_ERRNO(id_connect(id, 0), ETIMEDOUT);
	EXPECT_QUIET(id);
}

static const struct test_case cases[] = {
	CASE(ROCE, "16 REQs in 74 s, then UNREACHABLE", no_answer, REQ_SENT),
	CASE(ROCE, "16 REPs in 66 s, then UNREACHABLE", no_answer, REP_SENT),
	CASE(ROCE, "16 DREQs in 74 s from the active side", no_answer, ACTIVE_DREQ_SENT),
	CASE(ROCE, "16 DREQs in 66 s from the passive side", no_answer, PASSIVE_ESTABLISHED),
	CASE(ROCE, "16 SIDR requests in 66 s, then UNREACHABLE", no_sidr_reply),
	CASE(ROCE, "an MRA holds back repeats of the REQ", mra_defers_retransmits, REQ_SENT),
	CASE(ROCE, "an MRA holds back repeats of the REP", mra_defers_retransmits, REP_SENT),
	CASE(IWARP, "no MPA reply in 10 s: UNREACHABLE", no_mpa_reply),
	CASE(IWARP, "no TCP connection: the call fails", no_syn_ack),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), SIDE_BY_SIDE);
}
