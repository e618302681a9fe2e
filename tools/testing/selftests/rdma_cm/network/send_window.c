// SPDX-License-Identifier: GPL-2.0
/* The order in which requests leave a full window, as a silent scripted CM sees it. */
#include <sched.h>

#include "scripted_cm.h"
#include "suite.h"

#define WINDOW		64
/* How long an unanswered request has its slot, less a tick. */
#define SLOT_MS		38
/* So many requests are queued that they cannot all be sent while a case sets itself up. */
#define QUEUED		1500
#define OTHER_PORT	(PEER_PORT - 1)

static struct rdma_cm_id *resolved_on(struct rdma_event_channel *channel, struct peer *peer,
				      int port)
{
	struct rdma_cm_id *id;

	CHECK_OK(rdma_create_id(channel, &id, NULL, RDMA_PS_TCP));
	id_resolve(id, NULL, addr_with_port(peer->addr, port));
	return id;
}

/* All are resolved first, so that the connects come faster than the window lets them go. */
static struct rdma_cm_id **fill_window(struct peer *peer, bool many_services)
{
	struct rdma_event_channel *channel = channel_new();
	static struct rdma_cm_id *ids[QUEUED];
	int room = 16 << 20;

	CHECK_OK(setsockopt(peer->fd, SOL_SOCKET, SO_RCVBUFFORCE, &room, sizeof(room)));
	for (int i = 0; i < QUEUED; i++)
		ids[i] = resolved_on(channel, peer, PEER_PORT + (many_services ? i : 0));
	for (int i = 0; i < QUEUED; i++)
		CHECK_OK(id_connect(ids[i], 0));
	return ids;
}

static bool is_req_for(const struct mad *mad, int port)
{
	return mad_get(mad, MAD_ATTR) == REQ &&
	       mad_get(mad, REQ_SERVICE) == service_id(RDMA_PS_TCP, port);
}

/* Without fairness, the last of the queued REQs would be sent before the bystander's. */
static void bystander_goes_first(int is_other_user)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *bystander;
	struct mad mad;
	int before = 0;

	fill_window(peer, is_other_user);
	if (is_other_user)
		CHECK_OK(setresuid(NOBODY, -1, -1));
	bystander = resolved_on(channel_new(), peer, OTHER_PORT);
	CHECK_OK(id_connect(bystander, 0));
	do
		CHECK(peer_receive(peer, &mad, PROMPT_MS));
	while (!is_req_for(&mad, OTHER_PORT) && ++before);
	printf("# %d of %d went before it\n", before, QUEUED);
	CHECK_RANGE(before, WINDOW, QUEUED - WINDOW);
}

/* The DREQ waits behind the queued requests. The REQ is for a service that has no queue. */
static void req_follows_its_dreq(int unused)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive(peer, ACTIVE_ESTABLISHED), *next;
	struct rdma_conn_param param = { .qp_num = peer->remote_qpn };
	bool disconnected = false;
	struct mad mad;
	int before = 0;

	next = resolved_on(channel_new(), peer, OTHER_PORT);
	fill_window(peer, false);
	CHECK_OK(rdma_disconnect(id));
	CHECK_OK(rdma_connect(next, &param));
	do {
		CHECK(peer_receive(peer, &mad, PROMPT_MS));
		disconnected |= mad_get(&mad, MAD_ATTR) == DREQ;
	} while (!is_req_for(&mad, OTHER_PORT) && ++before);
	CHECK(disconnected);
	printf("# %d of %d went before it\n", before, QUEUED);
	CHECK_RANGE(before, WINDOW, QUEUED - WINDOW);
}

/* The queued requests are for the listener's own service, as a server's DREQs are. */
static void rep_follows_its_dreq(int unused)
{
	union addr addr = addr_with_port(env.addr, PEER_PORT);
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, addr);
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive(peer, ACTIVE_ESTABLISHED), *next;
	struct rdma_conn_param param = { .qp_num = peer->remote_qpn };
	bool disconnected = false;
	struct mad mad;
	int before = 0;

	peer_renew(peer);
	mad = peer_req(peer, listener);
	mad_set(&mad, REQ_QPN, PEER_QPN + 1);
	peer_send(peer, mad);
	next = EXPECT_REQUEST(listener).id;
	fill_window(peer, false);
	CHECK_OK(rdma_disconnect(id));
	CHECK_OK(rdma_accept(next, &param));
	do {
		CHECK(peer_receive(peer, &mad, PROMPT_MS));
		disconnected |= mad_get(&mad, MAD_ATTR) == DREQ;
	} while (mad_get(&mad, MAD_ATTR) != REP && ++before);
	CHECK(disconnected);
	CHECK_RANGE(before, WINDOW, QUEUED - WINDOW);
}

/* The peer works through requests that have long left their slots, 100 a second. */
static void slow_listener_stops_nobody(int unused)
{
	struct rdma_cm_id *bystander;
	struct peer *peer = peer_new();
	static uint32_t ids[QUEUED];
	int received = 0, answered = 0;
	long long next = 0;
	struct mad mad;

	bystander = resolved_on(channel_new(), peer, OTHER_PORT);
	fill_window(peer, false);
	for (;;) {
		if (received >= QUEUED / 2 && now_ms() >= next) {
			peer->remote_id = ids[answered];
			peer_send(peer, peer_rej(peer, ABOUT_REQ, REJ_CONSUMER));
			next = now_ms() + 10;
			if (++answered == 20)
				CHECK_OK(id_connect(bystander, 0));
			CHECK_RANGE(answered, 0, 200);
		}
		if (!peer_receive(peer, &mad, 5))
			continue;
		if (is_req_for(&mad, OTHER_PORT))
			break;
		if (received < QUEUED)
			ids[received++] = mad_get(&mad, LOCAL_ID);
	}
}

static int count_reqs(struct peer *peer, int quiet_ms)
{
	struct mad mad;
	int count = 0;

	while (peer_receive(peer, &mad, quiet_ms))
		count += mad_get(&mad, MAD_ATTR) == REQ;
	return count;
}

/*
 * The ids go in the order of the queue, as when their program ends, and slowly enough for
 * a freed slot to be used before the next one goes. A slower run is allowed more.
 */
static void destroyed_backlog_is_paced(int unused)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id **ids = fill_window(peer, false);
	long long start = now_ms(), ms;
	int sent;

	count_reqs(peer, 0);
	for (int i = 0; i < QUEUED; i++) {
		CHECK_OK(rdma_destroy_id(ids[i]));
		sched_yield();
	}
	ms = now_ms() - start;
	sent = count_reqs(peer, QUIET_MS);
	printf("# %d more REQs left in %lld ms\n", sent, ms);
	CHECK_RANGE(sent, 0, (ms / SLOT_MS + 2) * WINDOW);
}

static const struct test_case cases[] = {
	CASE(ROCE, "destroying a backlog does not flood the peer", destroyed_backlog_is_paced),
	CASE(ROCE, "a slow listener does not stop the window", slow_listener_stops_nobody),
	CASE(ROCE, "a REP does not overtake the DREQ for its QP number", rep_follows_its_dreq),
	CASE(ROCE, "one service's backlog holds up no other", bystander_goes_first, false),
	CASE(ROCE, "one user's many services hold up no other user", bystander_goes_first, true),
	CASE(ROCE, "a REQ does not overtake the DREQ for its QP number", req_follows_its_dreq),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
