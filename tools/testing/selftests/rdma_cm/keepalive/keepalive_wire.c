// SPDX-License-Identifier: GPL-2.0
/*
 * Keepalive, the disconnect timeout and "rdmacm kill", against scripted peers. The messages are
 * those of Documentation/internals/keepalive.rst.
 */
#include "keepalive_checks.h"
#include "scripted_cm.h"
#include "suite.h"

#define PROBE_SERVICE	0x02ff726300000001ULL
#define PROBE_MAGIC	0x72636b70
#define ANSWER_MAGIC	0x72636b61
#define PER_PROBE	24
#define MANY		100
#define GENERATION	7
/* Past the last retransmission of a DREQ. */
#define GIVE_UP_MS	80000

struct probe {
	uint32_t magic;
	uint32_t count;
	uint32_t ids[PER_PROBE][2];
};

struct answer {
	uint32_t magic;
	uint32_t knows_prober;
	uint32_t unknown;
	uint32_t generation;
};

/* How a scripted peer answers. Without a generation it runs another CM. */
struct script {
	uint32_t generation;
	uint32_t forgotten_id;
	bool forgot_all;
	bool rewrites_ids;
	bool wrong_tid;
};

static bool receive_probe(struct peer *peer, struct mad *mad, long long deadline)
{
	while (peer_receive(peer, mad, deadline > now_ms() ? deadline - now_ms() : 0)) {
		if (mad_get(mad, MAD_ATTR) != SIDR_REQ)
			continue;
		CHECK_EQ(mad_get(mad, SIDR_REQ_SERVICE), PROBE_SERVICE);
		return true;
	}
	return false;
}

static void answer_probe(struct peer *peer, struct mad *mad, struct script script)
{
	struct mad rep = peer_sidr_rep(peer, mad, SIDR_NO_SERVICE);
	struct probe *probe = mad_at(mad, SIDR_REQ_DATA);
	bool finds_none = script.forgot_all || script.rewrites_ids;
	uint32_t unknown = 0;

	CHECK_EQ(ntohl(probe->magic), PROBE_MAGIC);
	CHECK_RANGE(ntohl(probe->count), 1, PER_PROBE);
	for (unsigned int i = 0; i < ntohl(probe->count); i++)
		if (finds_none || ntohl(probe->ids[i][1]) == script.forgotten_id)
			unknown |= BIT(i);
	if (script.generation)
		*(struct answer *)mad_at(&rep, SIDR_REP_DATA) = (struct answer) {
			htonl(ANSWER_MAGIC), htonl(!script.forgot_all), htonl(unknown),
			htonl(finds_none ? 0 : script.generation),
		};
	mad_set(&rep, MAD_TID, mad_get(&rep, MAD_TID) + script.wrong_tid);
	peer_send(peer, rep);
}

/* Returns the number of probes. Without a script they are not answered. */
static int serve(struct peer *peer, const struct script *script, int ms)
{
	long long deadline = now_ms() + ms;
	struct mad mad;
	int probes = 0;

	for (; receive_probe(peer, &mad, deadline); probes++)
		if (script)
			answer_probe(peer, &mad, *script);
	return probes;
}

static const struct script other_cm;
static const struct script ours = { .generation = GENERATION };

/* Returns just after the first probe has been answered. */
static struct rdma_cm_id *watched(struct peer *peer, enum cm_state state, struct script script)
{
	struct rdma_cm_id *id = peer_drive(peer, state);
	struct mad mad;

	CHECK_OK(id_set_keepalive(id, PERIOD_MS));
	CHECK(receive_probe(peer, &mad, now_ms() + PERIOD_MS / 10));
	answer_probe(peer, &mad, script);
	return id;
}

/* Skips the probes before it. */
static void await_message(struct peer *peer, enum mad_attr attr, struct mad *mad)
{
	do
		CHECK(peer_receive(peer, mad, PROMPT_MS));
	while (mad_get(mad, MAD_ATTR) != attr);
}

static void off_by_default(int unused)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive(peer, ACTIVE_ESTABLISHED);

	CHECK_EQ(serve(peer, NULL, 10 * PERIOD_MS), 0);
	EXPECT_QUIET(id);
}

static void bad_values(int unused)
{
	struct rdma_cm_id *id = id_new(RDMA_PS_TCP);

	CHECK_ERRNO(id_set_keepalive(id, RDMA_CM_MIN_KEEPALIVE_MS - 1), EINVAL);
	CHECK_ERRNO(id_set_keepalive(id, RDMA_CM_MAX_TIMEOUT_MS + 1), EINVAL);
	CHECK_ERRNO(id_set_keepalive(id, -2), EINVAL);
	CHECK_REASON(id, BAD_VALUE);
	CHECK_ERRNO(id_set_keepalive(id_new(RDMA_PS_UDP), PERIOD_MS), EINVAL);
}

static void peer_dies(int state)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = watched(peer, state, other_cm);
	struct mad mad;

	EXPECT_QUIET_FOR(id, PERIOD_MS * 7 / 4);
	EXPECT_END(id, PEER_SILENT, -ETIMEDOUT, PERIOD_MS / 4);
	await_message(peer, DREQ, &mad);
	expect_why("PEER_SILENT origin remote step connected", "last 1");
	expect_why("PEER_SILENT", "ended last 1");
}

static void dies_before_disconnect(int unused)
{
	struct rdma_cm_id *id = watched(peer_new(), ACTIVE_ESTABLISHED, other_cm);

	CHECK_OK(rdma_disconnect(id));
	EXPECT_END(id, PEER_SILENT, -ETIMEDOUT, 2 * PERIOD_MS);
}

static void briefly_silent(int unused)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = watched(peer, ACTIVE_ESTABLISHED, other_cm);
	struct mad mad;

	for (int i = 0; i < 3; i++) {
		CHECK(receive_probe(peer, &mad, now_ms() + PERIOD_MS * 5 / 4));
		CHECK_RANGE(serve(peer, NULL, PERIOD_MS * 2 / 3), 12, 17);
		answer_probe(peer, &mad, other_cm);
	}
	EXPECT_QUIET(id);
}

static void forged_answers(int unused)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = watched(peer, ACTIVE_ESTABLISHED, ours);
	struct script forged = { GENERATION, .forgot_all = true, .wrong_tid = true };
	struct mad mad;

	CHECK(receive_probe(peer, &mad, now_ms() + PERIOD_MS * 5 / 4));
	answer_probe(peer, &mad, forged);
	forged.wrong_tid = false;
	answer_probe(peer_new(), &mad, forged);
	EXPECT_END(id, PEER_SILENT, -ETIMEDOUT, PERIOD_MS);
}

static void never_answers(int unused)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive(peer, ACTIVE_ESTABLISHED);

	CHECK_OK(id_set_keepalive(id, PERIOD_MS));
	serve(peer, NULL, 2 * PERIOD_MS);
	CHECK_REASON(id, PROBES_IGNORED);
	CHECK_RANGE(serve(peer, NULL, 10 * PERIOD_MS), 9, 11);
	EXPECT_QUIET(id);
	serve(peer, &other_cm, 2 * PERIOD_MS);
	EXPECT_END(id, PEER_SILENT, -ETIMEDOUT, 2 * PERIOD_MS);
}

static void negotiating_client_dies(int unused)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *id;

	peer->tid ^= NEGOTIATING_TID_KEY;
	id = peer_drive(peer, PASSIVE_ESTABLISHED);
	CHECK_OK(id_set_keepalive(id, PERIOD_MS));
	EXPECT_END(id, PEER_SILENT, -ETIMEDOUT, 2 * PERIOD_MS);
}

static void negotiating_server_dies(int unused)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive(peer, REQ_SENT);
	struct mad rep = peer_rep(peer);

	mad_set(&rep, REP_QKEY, TERMS(IBV_MTU_1024, 0));
	peer_send(peer, rep);
	EXPECT(id, CONNECT_RESPONSE, 0);
	CHECK_OK(rdma_establish(id));
	CHECK_OK(id_set_keepalive(id, PERIOD_MS));
	EXPECT_END(id, PEER_SILENT, -ETIMEDOUT, 2 * PERIOD_MS);
}

static void period_is_changed(int unused)
{
	struct rdma_cm_id *id = watched(peer_new(), ACTIVE_ESTABLISHED, other_cm);

	CHECK_OK(id_set_keepalive(id, 0));
	EXPECT_QUIET(id);
	CHECK_OK(id_set_keepalive(id, RDMA_CM_MIN_KEEPALIVE_MS));
	EXPECT_END(id, PEER_SILENT, -ETIMEDOUT, 2 * RDMA_CM_MIN_KEEPALIVE_MS);
}

static void close_periods_share(int unused)
{
	struct peer *peer = peer_new();

	for (int i = 0; i < 5; i++) {
		peer_renew(peer);
		peer->guid++;
		CHECK_OK(id_set_keepalive(peer_drive(peer, PASSIVE_ESTABLISHED), PERIOD_MS + i));
		serve(peer, &other_cm, QUIET_MS);
	}
	CHECK_RANGE(serve(peer, &other_cm, 5 * PERIOD_MS), 4, 5);
}

static void turned_off(int unused)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = watched(peer, ACTIVE_ESTABLISHED, other_cm);

	CHECK_OK(id_set_keepalive(id, 0));
	CHECK_EQ(serve(peer, NULL, 3 * PERIOD_MS), 0);
	EXPECT_QUIET(id);
}

/* The ids of the new connections stay on the listener's event channel. */
static void connect_many(struct peer *peer, struct rdma_cm_id *listener, int count)
{
	for (int i = 0; i < count; i++) {
		struct mad mad;

		peer_renew(peer);
		mad = peer_req(peer, listener);
		mad_set(&mad, REQ_QPN, PEER_QPN + i);
		peer_send(peer, mad);
		CHECK_OK(id_accept(next_event(HERE, listener->channel, PROMPT_MS).id, 0));
		PEER_EXPECT(peer, REP);
		peer_send(peer, peer_plain(peer, RTU));
		CHECK_EQ(next_event(HERE, listener->channel, PROMPT_MS).type,
			 RDMA_CM_EVENT_ESTABLISHED);
	}
}

static void expect_ends(struct rdma_cm_id *listener, int count, int status)
{
	while (count--) {
		struct event ev = next_event(HERE, listener->channel, 0);

		check_event(HERE, ev.type, ev.status, RDMA_CM_EVENT_DISCONNECTED, status);
	}
	EXPECT_QUIET(listener);
}

/* Makes MANY connections, and has keepalive turned on for the namespace once they exist. */
static struct rdma_cm_id *many_watched(struct peer *peer, const struct script *script)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr);

	connect_many(peer, listener, MANY);
	shell("rdmacm keepalive set %dms", PERIOD_MS);
	serve(peer, script, PERIOD_MS * 3 / 2);
	CHECK_RANGE(serve(peer, script, 10 * PERIOD_MS), 9, 10);
	EXPECT_QUIET(listener);
	return listener;
}

static void one_is_forgotten(int unused)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *listener = many_watched(peer, &ours);
	struct script script = { GENERATION + 1, .forgotten_id = peer->id };

	CHECK_RANGE(serve(peer, &script, PERIOD_MS * 9 / 8), MANY / PER_PROBE + 1,
		    MANY / PER_PROBE + 3);
	expect_ends(listener, 1, -ECONNRESET);
	expect_why("PEER_FORGOT", "last 1");
	shell("rdmacm keepalive unset");
}

static void restarts(int as_ours)
{
	struct script script = { as_ours ? GENERATION : 0, .forgot_all = true };
	struct peer *peer = peer_new();
	struct rdma_cm_id *listener = many_watched(peer, &ours);

	serve(peer, &script, PERIOD_MS * 5 / 4);
	expect_ends(listener, MANY, -ECONNRESET);
	shell("rdmacm keepalive unset");
}

static void ids_are_rewritten(int unused)
{
	struct script script = { GENERATION, .rewrites_ids = true };
	struct peer *peer = peer_new();
	struct rdma_cm_id *listener = many_watched(peer, &script);

	script.forgot_all = true;
	serve(peer, &script, PERIOD_MS * 5 / 4);
	expect_ends(listener, MANY, -ECONNRESET);
	shell("rdmacm keepalive unset");
}

static int serve_all(struct peer **peers, int count, int ms)
{
	long long deadline = now_ms() + ms;
	int probes = 0;

	while (now_ms() < deadline) {
		for (int i = 0; i < count; i++)
			probes += serve(peers[i], &ours, 0);
		sleep_ms(5);
	}
	return probes;
}

/* The period is long enough for all peers' first audits. */
static void cost_is_per_peer(int peer_count)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr);
	int period_ms = peer_count * 300, probes;
	struct peer *peers[peer_count];

	alarm(0);
	for (int i = 0; i < peer_count; i++) {
		peers[i] = peer_new();
		connect_many(peers[i], listener, 10 * peer_count);
	}
	shell("rdmacm keepalive set %dms", period_ms);
	serve_all(peers, peer_count, period_ms * 3 / 2);
	probes = serve_all(peers, peer_count, 3 * period_ms);
	printf("# %d probes in three periods\n", probes);
	CHECK_RANGE(probes, 2 * peer_count, 3 * peer_count);
	EXPECT_QUIET(listener);
	sleep_ms(2 * period_ms);
	expect_ends(listener, 10 * peer_count * peer_count, -ETIMEDOUT);
	shell("rdmacm keepalive unset");
}

static void children_inherit(int period_ms)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr);
	bool off = period_ms == RDMA_CM_KEEPALIVE_OFF;
	struct peer *peer = peer_new();

	if (off)
		shell("rdmacm keepalive set 1s");
	CHECK_OK(id_set_keepalive(listener, period_ms));
	peer_drive_passive(peer, listener, PASSIVE_ESTABLISHED);
	CHECK_EQ(serve(peer, &other_cm, PERIOD_MS * 3 / 2), off ? 0 : 2);
	shell("rdmacm keepalive unset");
}

/* Asks about the connection with these ids, and about one whose second id is wrong. */
static struct answer ask(struct peer *peer, uint32_t own_id, uint32_t remote_id)
{
	struct mad mad = mad_new(SIDR_REQ, 0x1234);
	struct answer answer;

	mad_set(&mad, LOCAL_ID, 0x5678);
	mad_set(&mad, SIDR_REQ_PKEY, 0xffff);
	mad_set(&mad, SIDR_REQ_SERVICE, PROBE_SERVICE);
	*(struct probe *)mad_at(&mad, SIDR_REQ_DATA) = (struct probe) {
		htonl(PROBE_MAGIC), htonl(2),
		{ { htonl(own_id), htonl(remote_id) }, { htonl(~own_id), htonl(remote_id) } },
	};
	peer_send(peer, mad);
	await_message(peer, SIDR_REP, &mad);
	CHECK_EQ(mad_get(&mad, MAD_TID), 0x1234);
	CHECK_EQ(mad_get(&mad, LOCAL_ID), 0x5678);
	CHECK_EQ(mad_get(&mad, SIDR_REP_STATUS), SIDR_NO_SERVICE);
	answer = *(struct answer *)mad_at(&mad, SIDR_REP_DATA);
	CHECK_EQ(ntohl(answer.magic), ANSWER_MAGIC);
	answer.unknown = ntohl(answer.unknown);
	return answer;
}

static void we_answer(int unused)
{
	struct peer *peer = peer_new();
	struct answer first = ask(peer, 1, 2);
	uint32_t own_id, remote_id;
	struct rdma_cm_id *lost;

	CHECK(!first.knows_prober && !first.generation && first.unknown == 3);
	peer_drive(peer, ACTIVE_ESTABLISHED);
	own_id = peer->id;
	remote_id = peer->remote_id;
	first = ask(peer, own_id, remote_id);
	CHECK(first.knows_prober && first.generation && first.unknown == 2);

	peer_renew(peer);
	peer->guid++;
	peer_finish(peer, peer_drive(peer, ACTIVE_ESTABLISHED), ACTIVE_ESTABLISHED);
	CHECK_EQ(ask(peer, own_id, remote_id).generation, first.generation);

	peer_renew(peer);
	lost = peer_drive(peer, ACTIVE_DREQ_SENT);
	alarm(0);
	EXPECT_WITHIN(lost, DISCONNECTED, -ETIMEDOUT, GIVE_UP_MS);
	CHECK(ask(peer, own_id, remote_id).generation != first.generation);
	CHECK_EQ(ask(peer, peer->id, peer->remote_id).unknown, 3);
}

static void disconnect_times_out(int unused)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive(peer, PASSIVE_ESTABLISHED);
	struct mad mad;

	shell("rdmacm timeout set 2s");
	CHECK_OK(rdma_disconnect(id));
	EXPECT_QUIET_FOR(id, 1800);
	CHECK_OK(rdma_disconnect(id));
	EXPECT_END(id, DISCONNECT_UNANSWERED, -ETIMEDOUT, 600);
	shell("rdmacm timeout unset");
	/* The consumer has had its last event, so a DREQ that crosses ours is answered for it. */
	peer_send(peer, peer_dreq(peer));
	await_message(peer, DREP, &mad);
	EXPECT(id, TIMEWAIT_EXIT, 0);
}

static void destroyed_unanswered(int unused)
{
	struct peer *peer = peer_new();

	id_free(peer_drive(peer, ACTIVE_DREQ_SENT));
	expect_why("ENDED_BY_DISCONNECT", "ended dst %s", addr_text(peer->addr));
	sleep_ms(PROMPT_MS);
	expect_why("DISCONNECT_UNANSWERED.* owner keepalive_wire", "dst %s", addr_text(peer->addr));
}

static void connect_is_killed(int unused)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive(peer, REQ_SENT);

	shell("rdmacm kill dst %s | grep -q ^connecting", addr_text(peer->addr));
	EXPECT(id, CONNECT_ERROR, -ECONNABORTED);
	CHECK_REASON(id, KILLED);
	PEER_EXPECT_REJ(peer, ABOUT_OTHER, REJ_TIMEOUT);
}

/* The REP has arrived, so the connection is made first. */
static void kill_meets_response(int unused)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive(peer, REP_RECEIVED);

	shell("rdmacm kill dst %s | grep -q ^responded", addr_text(peer->addr));
	CHECK_OK(rdma_establish(id));
	EXPECT_END(id, KILLED, -ECONNABORTED, PROMPT_MS);
}

/* The id names a QP of this process that serves another connection. */
static void other_qp_is_spared(int unused)
{
	struct pair pair = pair_established(env.addr);
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_resolved(peer, RDMA_PS_TCP);
	struct rdma_conn_param param = { .qp_num = pair.client->qp->qp_num };

	CHECK_OK(rdma_connect(id, &param));
	PEER_EXPECT(peer, REQ);
	peer_send(peer, peer_rep(peer));
	EXPECT(id, CONNECT_RESPONSE, 0);
	CHECK_OK(rdma_establish(id));
	shell("rdmacm kill dst %s >/dev/null", addr_text(peer->addr));
	EXPECT_END(id, KILLED, -ECONNABORTED, PROMPT_MS);
	pair_transfer(&pair);
}

static const struct test_case cases[] = {
	CASE(ROCE, "keepalive is off by default", off_by_default),
	CASE(ROCE, "a period out of range, or on a datagram id, is refused", bad_values),
	CASE(ROCE, "a dead server is noticed in two periods", peer_dies, ACTIVE_ESTABLISHED),
	CASE(ROCE, "a dead client is noticed in two periods", peer_dies, PASSIVE_ESTABLISHED),
	CASE(ROCE, "so is one that dies before it has our DREQ", dies_before_disconnect),
	CASE(ROCE, "a peer may be silent for two thirds of a period", briefly_silent),
	CASE(ROCE, "an answer with another TID or sender does not count", forged_answers),
	CASE(ROCE, "a peer that has never answered is not taken for dead", never_answers),
	CASE(ROCE, "one that has answered under another period is", period_is_changed),
	CASE(ROCE, "so is one whose REQ has shown that it runs ours", negotiating_client_dies),
	CASE(ROCE, "or whose REP has", negotiating_server_dies),
	CASE(ROCE, "periods that differ a little share their probes", close_periods_share),
	CASE(ROCE, "keepalive can be turned off again", turned_off),
	CASE(ROCE, "a listener's children inherit its period", children_inherit, PERIOD_MS),
	CASE(ROCE, "an id can opt out of the default", children_inherit, RDMA_CM_KEEPALIVE_OFF),
	CASE(ROCE, "one forgotten connection among many is ended", one_is_forgotten),
	CASE(ROCE, "a peer that restarts is found out", restarts, true),
	CASE(ROCE, "so is one that restarts with another CM", restarts, false),
	CASE(ROCE, "rewritten ids end no connection, but a restart does", ids_are_rewritten),
	CASE(ROCE, "1,000 connections to 10 peers cost 10 probes", cost_is_per_peer, 10),
	CASE(ROCE | BY_NAME, "100,000 connections to 100 peers cost 100", cost_is_per_peer, 100),
	CASE(ROCE, "we say which connections we have, and when we have lost one", we_answer),
	CASE(ROCE, "the timeout limits a disconnect", disconnect_times_out),
	CASE(ROCE, "an unanswered disconnect of a destroyed id is recorded", destroyed_unanswered),
	CASE(ROCE, "kill ends a connect", connect_is_killed),
	CASE(ROCE, "kill ends a connect that has had its reply", kill_meets_response),
	CASE(ROCE, "kill spares a QP that the id only claims", other_qp_is_spared),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
