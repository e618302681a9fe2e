// SPDX-License-Identifier: GPL-2.0
/* The CM's message counters in sysfs, and the effect of the default ToS on the wire. */
#include "scripted_cm.h"
#include "suite.h"

enum group { TX, RETRIES, RX, DUPLICATES, GROUPS };

struct counters {
	long of[GROUPS][APR + 1];
};

static const char *counter_name(enum group group, int kind)
{
	static const char * const groups[GROUPS] = {
		"cm_tx_msgs", "cm_tx_retries", "cm_rx_msgs", "cm_rx_duplicates",
	};
	static const char * const kinds[] = {
		"req", "mra", "rej", "rep", "rtu", "dreq", "drep", "sidr_req", "sidr_rep", "lap",
		"apr",
	};
	static char name[32];

	snprintf(name, sizeof(name), "%s/%s", groups[group], kinds[kind - REQ]);
	return name;
}

static struct counters read_counters(void)
{
	struct counters now = {};

	for (int group = 0; group < GROUPS; group++)
		for (int kind = REQ; kind <= APR; kind++)
			now.of[group][kind] = cm_counter(env.device, counter_name(group, kind));
	return now;
}

/*
 * Checks that the counters have grown by @growth, apart from retransmissions, which a slow peer
 * can cause at any time.
 */
static void check_growth(struct counters before, struct counters growth)
{
	struct counters now;

	/* A message may be counted only when its send completes. */
	sleep_ms(QUIET_MS);
	now = read_counters();
	for (int kind = REQ; kind <= APR; kind++) {
		long repeats = now.of[RETRIES][kind] - before.of[RETRIES][kind];
		bool timed = kind == REQ || kind == REP || kind == DREQ || kind == SIDR_REQ;

		if (timed && growth.of[TX][kind] && !growth.of[RETRIES][kind]) {
			growth.of[TX][kind] += repeats;
			growth.of[RETRIES][kind] = repeats;
		}
		for (int group = 0; group < GROUPS; group++)
			check_eq(HERE, counter_name(group, kind),
				 now.of[group][kind] - before.of[group][kind],
				 growth.of[group][kind]);
	}
}

static void count_active(int unused)
{
	struct counters before = read_counters();
	struct peer *peer = peer_new();

	peer_finish(peer, peer_drive(peer, REQ_SENT), REQ_SENT);
	check_growth(before, (struct counters) {
		.of[TX][REQ] = 1, .of[RX][REP] = 1, .of[TX][RTU] = 1,
		.of[TX][DREQ] = 1, .of[RX][DREP] = 1,
	});
}

static void count_passive(int unused)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr), *id;
	struct counters before = read_counters();
	struct peer *peer = peer_new();

	id = peer_drive_passive(peer, listener, REQ_RECEIVED);
	peer_send(peer, peer_req(peer, listener));
	PEER_EXPECT(peer, MRA);
	peer_finish(peer, id, REQ_RECEIVED);
	check_growth(before, (struct counters) {
		.of[RX][REQ] = 2, .of[DUPLICATES][REQ] = 1,
		/* The answer to a duplicate counts as a retry. */
		.of[TX][MRA] = 1, .of[RETRIES][MRA] = 1,
		.of[TX][REP] = 1, .of[RX][RTU] = 1, .of[RX][DREQ] = 1, .of[TX][DREP] = 1,
	});
}

static void count_datagram_service(int unused)
{
	struct counters before = read_counters();
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_resolved(peer, RDMA_PS_UDP);
	struct mad req;

	CHECK_OK(id_connect(id, 0));
	req = PEER_EXPECT(peer, SIDR_REQ);
	peer_send(peer, peer_sidr_rep(peer, &req, SIDR_OK));
	EXPECT(id, ESTABLISHED, 0);
	check_growth(before, (struct counters) {
		.of[TX][SIDR_REQ] = 1, .of[RX][SIDR_REP] = 1,
	});
}

static void count_retransmissions(int unused)
{
	struct counters before = read_counters();
	struct peer *peer = peer_new_of_ours();
	struct rdma_cm_id *id = peer_drive(peer, REQ_SENT);
	struct mad again;
	int repeats = 1;

	CHECK(peer_receive(peer, &again, 3 * PROMPT_MS));
	peer_send(peer, peer_rej(peer, ABOUT_REQ, REJ_CONSUMER));
	EXPECT(id, REJECTED, REJ_CONSUMER);
	repeats += peer_count_duplicates(peer, &again, QUIET_MS);
	check_growth(before, (struct counters) {
		.of[TX][REQ] = 1 + repeats, .of[RETRIES][REQ] = repeats, .of[RX][REJ] = 1,
	});
}

/* The REQ of @id names @tos for the connection, and has it in its own IP header. */
static void check_tos(struct rdma_cm_id *id, int tos)
{
	char control[CMSG_SPACE(sizeof(int))];
	struct msghdr msg = { .msg_control = control, .msg_controllen = sizeof(control) };
	struct peer *peer = peer_new();
	struct mad req;
	int on = 1;

	CHECK_OK(setsockopt(peer->fd, IPPROTO_IP, IP_RECVTOS, &on, sizeof(on)));
	id_resolve(id, NULL, peer->addr);
	CHECK_OK(id_connect(id, 0));
	CHECK(readable(peer->fd, PROMPT_MS));
	CHECK_OK(recvmsg(peer->fd, &msg, MSG_PEEK));
	CHECK(CMSG_FIRSTHDR(&msg));
	CHECK_EQ(*CMSG_DATA(CMSG_FIRSTHDR(&msg)), tos);
	req = PEER_EXPECT(peer, REQ);
	CHECK_FIELD(&req, REQ_TRAFFIC_CLASS, tos);
}

/* The caller has set the default. */
static void default_tos(int tos)
{
	check_tos(id_new(RDMA_PS_TCP), tos);
}

static void own_tos(int tos)
{
	struct rdma_cm_id *id = id_new(RDMA_PS_TCP);

	CHECK_OK(id_set_byte(id, RDMA_OPTION_ID_TOS, tos));
	check_tos(id, tos);
}

static const struct test_case cases[] = {
	CASE(ROCE, "the counters of an active connection", count_active),
	CASE(ROCE, "the counters of a passive one, with a duplicate", count_passive),
	CASE(ROCE, "the counters of a SIDR request", count_datagram_service),
	CASE(ROCE, "the counters agree with the repeats on the wire", count_retransmissions),
	CASE(ROCE, "a default ToS of 0x48 reaches the wire", default_tos, 0x48),
	CASE(ROCE, "an id's own ToS overrides it", own_tos, 0x68),
	CASE(ROCE, "so does a ToS of 0", own_tos, 0),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
