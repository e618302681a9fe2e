// SPDX-License-Identifier: GPL-2.0
/* Requests that find a program's backlog full are held, up to a limit. */
#include "scripted_cm.h"
#include "storm.h"
#include "suite.h"

#define HELD		1024
#define CLIENTS		64
#define SERVED_MS	2000
#define MAX_BACKLOG	"/proc/sys/net/rdma_ucm/max_backlog"
/* Well below the 512 slots of a port's receive ring. */
#define BURST		64

static void clients_are_all_served(int unused)
{
	struct storm *storm = storm_new(env.addr, env.addr, 1, env.transport == IWARP);
	long long start;

	/* The first connection also pays for opening the device. */
	storm->wait_ms = SERVED_MS;
	storm_open(storm, 1);
	storm_close(storm, 1);
	start = now_ms();
	storm_open(storm, CLIENTS);
	CHECK_RANGE(now_ms() - start, 0, SERVED_MS);
	storm_close(storm, CLIENTS);
}

/* More than the backlog and the receive ring take, but fewer than can be held. */
static void burst_is_held(int count)
{
	struct storm *storm = storm_new(env.addr, env.addr, 0, false);

	storm->wait_ms = STORM_TIMEOUT_MS;
	storm_open(storm, count);
	storm_close(storm, count);
}

static struct rdma_cm_id *listening(enum rdma_port_space ps, int backlog)
{
	struct rdma_cm_id *id = id_bound(ps, env.addr);

	CHECK_OK(rdma_listen(id, backlog));
	return id;
}

/* The peer's next request, which carries @number as its QP number and private data. */
static struct mad numbered_request(struct peer *peer, struct rdma_cm_id *listener, int number)
{
	bool ud = listener->ps == RDMA_PS_UDP;
	struct mad req;

	peer_renew(peer);
	req = ud ? peer_sidr_req(peer, listener) : peer_req(peer, listener);
	if (!ud)
		mad_set(&req, REQ_QPN, number + 2);
	memcpy(mad_at(&req, ud ? SIDR_REQ_DATA : REQ_DATA) + sizeof(struct ip_header), &number,
	       sizeof(number));
	return req;
}

static int read_request(struct rdma_cm_id *listener)
{
	int number;

	memcpy(&number, EXPECT(listener, CONNECT_REQUEST, 0).data, sizeof(number));
	return number;
}

/* Sends @count requests and lets the CM deal with all of them. */
static void flood(struct peer *peer, struct rdma_cm_id *listener, int count)
{
	for (int i = 0; i < count; i++) {
		peer_send(peer, numbered_request(peer, listener, i));
		if (i % BURST == BURST - 1)
			peer_sync(peer);
	}
	peer_sync(peer);
	CHECK_EQ(peer_count_duplicates(peer, &peer->last_request, 1000), 0);
}

static void read_each_once(struct rdma_cm_id *listener, int count)
{
	bool *seen = calloc(count, sizeof(*seen));

	for (int i = 0; i < count; i++) {
		int number = read_request(listener);

		CHECK_RANGE(number, 0, count - 1);
		CHECK(!seen[number]);
		seen[number] = true;
	}
	EXPECT_QUIET(listener);
}

static void check_limit(struct rdma_cm_id *listener, int limit)
{
	struct peer *peer = peer_new();
	struct mad extra, reply;

	flood(peer, listener, limit);
	extra = numbered_request(peer, listener, limit);
	peer_send(peer, extra);
	if (listener->ps == RDMA_PS_UDP) {
		reply = PEER_EXPECT(peer, SIDR_REP);
		CHECK_FIELD(&reply, SIDR_REP_STATUS, SIDR_REJECTED);
		read_each_once(listener, limit);
		return;
	}
	CHECK_EQ(peer_count_duplicates(peer, &peer->last_request, 1000), 0);
	read_each_once(listener, limit);
	peer_send(peer, extra);
	CHECK_EQ(read_request(listener), limit);
}

static void limit(int ps)
{
	check_limit(listening(ps, 2), 2 + HELD);
}

static void max_backlog(int backlog)
{
	long saved = read_number(MAX_BACKLOG);
	struct rdma_cm_id *listener = id_bound(RDMA_PS_TCP, env.addr);
	int ret;

	write_file(MAX_BACKLOG, "3");
	ret = rdma_listen(listener, backlog);
	write_file(MAX_BACKLOG, "%ld", saved);
	CHECK_OK(ret);
	check_limit(listener, 3 + HELD);
}

/* One request in the backlog of 1, and the peer's current one held behind it. */
static struct mad hold_one(struct peer *peer, struct rdma_cm_id *listener)
{
	struct mad held;

	peer_send(peer, numbered_request(peer, listener, 0));
	CHECK(readable(listener->channel->fd, PROMPT_MS));
	held = numbered_request(peer, listener, 1);
	peer_send(peer, held);
	peer_sync(peer);
	PEER_EXPECT_QUIET(peer);
	return held;
}

static void held_gets_mra(int unused)
{
	struct rdma_cm_id *listener = listening(RDMA_PS_TCP, 1);
	struct peer *peer = peer_new();

	peer_send(peer, hold_one(peer, listener));
	PEER_EXPECT(peer, MRA);
	CHECK_EQ(read_request(listener), 0);
	CHECK_EQ(read_request(listener), 1);
	EXPECT_QUIET(listener);
}

static void held_is_refused(int unused)
{
	struct rdma_cm_id *listener = listening(RDMA_PS_TCP, 1);
	struct peer *peer = peer_new();
	unsigned int refused = 0;
	struct mad rej;

	hold_one(peer, listener);
	id_free(listener);
	while (peer_receive(peer, &rej, refused == 3 ? QUIET_MS : PROMPT_MS)) {
		CHECK_FIELD(&rej, MAD_ATTR, REJ);
		CHECK_FIELD(&rej, REJ_REASON, REJ_CONSUMER);
		refused += BIT(peer->id - mad_get(&rej, REMOTE_ID));
	}
	CHECK_EQ(refused, 3);
}

static const struct test_case cases[] = {
	CASE(BOTH, "64 clients at a backlog of 1 are served within 2 s", clients_are_all_served),
	CASE(ROCE, "2,000 clients connect at once and disconnect at once", burst_is_held, 2000),
	CASE(ROCE, "a held request gets an MRA, and comes up once", held_gets_mra),
	CASE(ROCE, "destroying the listener refuses held requests", held_is_refused),
	CASE(ROCE, "past the limit a REQ is dropped, and its repeat is taken", limit, RDMA_PS_TCP),
	CASE(ROCE, "past the limit a SIDR request is refused", limit, RDMA_PS_UDP),
	CASE(ROCE, "a backlog of 0 means max_backlog", max_backlog, 0),
	CASE(ROCE, "a negative backlog means max_backlog", max_backlog, -1),
	CASE(ROCE, "max_backlog caps the backlog", max_backlog, 4),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
