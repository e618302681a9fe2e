// SPDX-License-Identifier: GPL-2.0
/*
 * Connections with real QPs, both of whose ends are here: how they end, and what is recorded.
 * The server has the address -b, in the namespace -n if that is given. The environment has
 * shell commands for the link: CUT cuts it, LOSE makes it lose a tenth of its packets, LOSE_DREQS
 * all DREQs, and MEND undoes any of those.
 */
#include "keepalive_checks.h"
#include "suite.h"

/* Each case has its own, which no earlier record in the journal has. */
#define PORT		(20000 + getpid() % 10000)
/* An orphan has sent its last DREQ by then. */
#define GIVE_UP_MS	85000

static struct rdma_cm_id *listening(void)
{
	int home = env.peer_netns ? enter_netns(env.peer_netns) : -1;
	struct rdma_cm_id *id = id_listening(RDMA_PS_TCP, addr_with_port(env.addr2, PORT));

	if (home >= 0)
		leave_netns(home);
	return id;
}

static struct pair connected(struct rdma_cm_id *listener)
{
	struct rdma_cm_id *client = id_new(RDMA_PS_TCP);
	struct pair pair;

	id_resolve(client, &env.addr, id_local(listener));
	pair = pair_requested_by(client, listener);
	pair_accept(&pair);
	return pair;
}

static struct pair watched(struct rdma_cm_id *listener)
{
	struct pair pair = connected(listener);

	CHECK_OK(id_set_keepalive(pair.client, PERIOD_MS));
	CHECK_OK(id_set_keepalive(pair.server, PERIOD_MS));
	sleep_ms(PERIOD_MS / 10);
	return pair;
}

static void link_do(const char *name)
{
	CHECK(getenv(name));
	shell("%s", getenv(name));
}

/* The state comes from the driver: libibverbs has not been told. */
static void check_qp_in_error(struct rdma_cm_id *id)
{
	CHECK_EQ(id_query_qp(id).qp_state, IBV_QPS_ERR);
}

static void cable_is_pulled(int unused)
{
	struct pair pair = watched(listening());
	long long deadline;

	EXPECT_QUIET_FOR(pair.client, 3 * PERIOD_MS);
	pair_transfer(&pair);
	link_do("CUT");
	deadline = now_ms() + 2 * PERIOD_MS;
	EXPECT_END(pair.client, PEER_SILENT, -ETIMEDOUT, deadline - now_ms());
	EXPECT_END(pair.server, PEER_SILENT, -ETIMEDOUT, deadline - now_ms());
	check_qp_in_error(pair.client);
	check_qp_in_error(pair.server);
	link_do("MEND");
}

static void link_is_lossy(int unused)
{
	struct pair pair = watched(listening());

	alarm(0);
	link_do("LOSE");
	EXPECT_QUIET_FOR(pair.client, scaled(100) * PERIOD_MS);
	EXPECT_QUIET(pair.server);
	link_do("MEND");
}

static void short_outage(int unused)
{
	struct pair pair = watched(listening());

	sleep_ms(PERIOD_MS * 3 / 4);
	link_do("CUT");
	sleep_ms(PERIOD_MS / 2);
	link_do("MEND");
	EXPECT_QUIET_FOR(pair.client, 3 * PERIOD_MS);
	EXPECT_QUIET(pair.server);
	pair_transfer(&pair);
}

static void long_idle(int unused)
{
	struct pair pair = connected(listening());

	sleep_ms(3 * PERIOD_MS);
	link_do("CUT");
	CHECK_OK(id_set_keepalive(pair.client, PERIOD_MS));
	sleep_ms(PERIOD_MS / 2);
	link_do("MEND");
	EXPECT_QUIET_FOR(pair.client, 3 * PERIOD_MS);
	pair_transfer(&pair);
}

/* The server ends one connection, and all of its DREQs are lost. */
static void one_is_forgotten(int unused)
{
	struct rdma_cm_id *listener = listening();
	struct pair kept = watched(listener), lost = watched(listener);

	alarm(0);
	link_do("LOSE_DREQS");
	id_free(lost.server);
	EXPECT_END(lost.client, PEER_FORGOT, -ECONNRESET, GIVE_UP_MS);
	link_do("MEND");
	check_qp_in_error(lost.client);
	EXPECT_QUIET_FOR(kept.client, 2 * PERIOD_MS);
	pair_transfer(&kept);
}

static void expect_ends(const char *client_reason, const char *server_reason)
{
	int home;

	expect_why(client_reason, "ended dport %d", PORT);
	home = env.peer_netns ? enter_netns(env.peer_netns) : -1;
	expect_why(server_reason, "ended sport %d", PORT);
	if (home >= 0)
		leave_netns(home);
}

static void is_killed(int unused)
{
	struct rdma_cm_id *listener = listening();
	struct pair kept = connected(listener), pair = connected(listener);

	shell("[ $(rdmacm kill src %s sport %d | wc -l) = 1 ]", addr_text(env.addr),
	      addr_port(id_local(pair.client)));
	EXPECT_END(pair.client, KILLED, -ECONNABORTED, PROMPT_MS);
	check_qp_in_error(pair.client);
	CHECK_EQ(next_event(HERE, pair.server->channel, PROMPT_MS).type,
		 RDMA_CM_EVENT_DISCONNECTED);
	pair_transfer(&kept);
	expect_ends("KILLED origin local", "origin remote");
}

static void is_disconnected(int by_server)
{
	static const char * const reasons[] = { "ENDED_BY_DISCONNECT", "ENDED_BY_PEER" };
	struct pair pair = connected(listening());

	disconnect_both(by_server ? pair.server : pair.client,
			by_server ? pair.client : pair.server);
	expect_ends(reasons[by_server], reasons[!by_server]);
	CHECK_REASON(pair.client, NONE);
	shell("[ -z \"$(rdmacm why port %d 2>/dev/null)\" ]", PORT);
}

static void is_destroyed(int unused)
{
	struct pair pair = connected(listening());

	id_free(pair.client);
	CHECK_EQ(next_event(HERE, pair.server->channel, PROMPT_MS).type,
		 RDMA_CM_EVENT_DISCONNECTED);
	expect_ends("ENDED_BY_DESTROY origin local", "origin remote");
}

static const struct test_case cases[] = {
	CASE(BOTH, "cable: both ends learn of a pulled cable, with their QPs in error",
	     cable_is_pulled),
	CASE(BOTH, "outage: a short one ends nothing", short_outage),
	CASE(BOTH, "outage: nor as keepalive is turned on for an idle connection", long_idle),
	CASE(BOTH, "loss: 10% of it ends nothing in 100 periods", link_is_lossy),
	CASE(ROCE, "forgotten: a connection whose DREQs are all lost is ended", one_is_forgotten),
	CASE(BOTH, "kill: it ends the connection that matches", is_killed),
	CASE(BOTH, "record: the client disconnects", is_disconnected, false),
	CASE(BOTH, "record: the server disconnects", is_disconnected, true),
	CASE(BOTH, "record: the client's id is destroyed", is_destroyed),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
