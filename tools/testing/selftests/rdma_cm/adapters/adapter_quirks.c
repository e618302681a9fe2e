// SPDX-License-Identifier: GPL-2.0
/*
 * Connections from hca0 to hca1 when they have the quirks of real adapters. The first word
 * of a case's name is for selecting it. The distribution's modules pass every case.
 */
#include "fabric.h"
#include "failure_trace.h"
#include "hca_files.h"
#include "storm.h"
#include "suite.h"

#define PORT		(7000 + getpid() % 10000)
#define STORM		200
/* For both ends, with some to spare for IPoIB and for threads that miss the cache together. */
#define SHARED_AHS	32
#define UNUSED_TOS	0x28
#define AH_OUTAGE_MS	1000
#define ID_MAP_MS	200
/* Two of the standard retransmissions, which are 4.6 s apart, and some to spare. */
#define RECOVERY_MS	15000

/* Clears the faults and quirks that an earlier case has set. */
static void begin(void)
{
	fabric_reset();
	for (int end = CLIENT; end <= SERVER; end++) {
		write_file(hca_file(end, "quirks/profile"), "none");
		write_file(hca_file(end, "quirks/fail_ahs"), "%d count 0", EAGAIN);
	}
}

static union addr server_addr(void)
{
	return addr_with_port(env.addr2, PORT);
}

static struct pair unconnected(union addr dst)
{
	struct pair pair = { .listener = peer_listening(RDMA_PS_TCP, dst) };

	pair.client = id_resolved(RDMA_PS_TCP, dst);
	return pair;
}

static struct pair connected(union addr dst)
{
	struct pair pair = unconnected(dst);

	return pair_connect(pair.client, pair.listener);
}

static void use_and_end(struct pair pair)
{
	pair_transfer(&pair);
	disconnect_both(pair.client, pair.server);
}

static void connects(int family)
{
	union addr dst = family == AF_INET ? server_addr() : addr_with_port(env.addr6, PORT);
	struct pair pair = connected(dst);

	CHECK_ADDR(rdma_get_local_addr(pair.server), dst);
	CHECK_ADDR(rdma_get_peer_addr(pair.server), id_local(pair.client));
	use_and_end(pair);
}

static void is_refused(int unused)
{
	struct pair pair;

	expect_no_listener(id_resolved(RDMA_PS_TCP, server_addr()));
	pair = unconnected(server_addr());
	CHECK_OK(id_connect(pair.client, 0));
	CHECK_OK(rdma_reject(EXPECT_REQUEST(pair.listener).id, pattern(), 10));
	CHECK_PADDED(EXPECT(pair.client, REJECTED, REJ_CONSUMER).data, 10, IB_REJECT_DATA);
}

static void finds_datagram_qp(int unused)
{
	struct rdma_cm_id *listener = peer_listening(RDMA_PS_UDP, server_addr());
	struct rdma_cm_id *client = id_resolved(RDMA_PS_UDP, server_addr()), *server;
	struct event reply;

	id_add_qp(client);
	CHECK_OK(id_connect(client, 0));
	server = EXPECT_REQUEST(listener).id;
	id_add_qp(server);
	CHECK_OK(id_accept(server, 0));
	reply = EXPECT(client, ESTABLISHED, 0);
	transfer(client, server, &reply.ud);
}

static long count_retransmits(void)
{
	static const char *const counters[] = {
		"cm_tx_retries/req", "cm_tx_retries/rep", "cm_tx_retries/mra",
		"cm_tx_retries/rtu", "cm_tx_retries/dreq", "cm_tx_retries/drep",
	};
	long count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
		count += cm_counter("hca0", counters[i]) + cm_counter("hca1", counters[i]);
	return count;
}

static void survives_storm(int unused)
{
	long created = count_ahs("created"), irqs_off = count_ahs("irqs_off");
	long retransmits = count_retransmits(), lifetimes;
	int home = enter_netns(env.peer_netns);
	struct storm *storm = storm_new(env.addr, server_addr(), STORM, false);
	long long start = now_ms();

	leave_netns(home);
	storm_open(storm, STORM);
	storm_close(storm, STORM);
	created = count_ahs("created") - created;
	printf("# %d connections took %lld ms and %ld address handles, %ld with interrupts off\n",
	       STORM, now_ms() - start, created, count_ahs("irqs_off") - irqs_off);
	/* Five messages each. An adapter that is slow to make handles must not be given more. */
	CHECK_RANGE(created, modules_are_ours() ? 0 : 5 * STORM, 10 * STORM);
	if (!modules_are_ours())
		return;
	/* Only a retransmission gets a handle of its own. */
	retransmits = count_retransmits() - retransmits;
	lifetimes = 1 + (now_ms() - start) / AH_LIFETIME_MS;
	CHECK_RANGE(created, 0, retransmits + lifetimes * SHARED_AHS);
}

static struct rdma_cm_id *await_request(struct rdma_cm_id *listener)
{
	struct rdma_cm_id *server = EXPECT_WITHIN(listener, CONNECT_REQUEST, 0, RECOVERY_MS).id;

	CHECK_OK(rdma_migrate_id(server, channel_new()));
	id_add_qp(server);
	return server;
}

static void loses_each_once(int unused)
{
	struct pair pair = unconnected(server_addr());

	/* The distribution's modules never make up for a lost RTU if the server's id is 0. */
	if (!modules_are_ours())
		use_and_end(pair_connect(id_resolved(RDMA_PS_TCP, server_addr()), pair.listener));
	fault("req", "drop", CM_REQ " count=1");
	fault("rep", "drop", CM_REP " count=1");
	fault("rtu", "drop", CM_RTU " count=1");
	fault("dreq", "drop", CM_DREQ " count=1");
	id_add_qp(pair.client);
	CHECK_OK(id_connect(pair.client, 0));
	pair.server = await_request(pair.listener);
	CHECK_OK(id_accept(pair.server, 0));
	EXPECT_WITHIN(pair.client, ESTABLISHED, 0, RECOVERY_MS);
	EXPECT_WITHIN(pair.server, ESTABLISHED, 0, RECOVERY_MS);
	pair_transfer(&pair);
	CHECK_OK(rdma_disconnect(pair.client));
	EXPECT_WITHIN(pair.server, DISCONNECTED, 0, RECOVERY_MS);
	CHECK_OK(rdma_disconnect(pair.server));
	EXPECT(pair.client, DISCONNECTED, 0);
	CHECK_EQ(fault_hits("req") + fault_hits("rep") + fault_hits("rtu") + fault_hits("dreq"), 4);
	EXPECT_QUIET(pair.listener);
	fabric_reset();
}

static void with_byte_len(int arbitrary)
{
	begin();
	for (int end = CLIENT; end <= SERVER; end++)
		write_file(hca_file(end, "quirks/byte_len"), arbitrary ? "arbitrary" : "no_grh");
	connects(AF_INET);
	finds_datagram_qp(0);
}

/*
 * A message from @end has been lost. Make its address handles fail for a time, then end the loss.
 */
static void fail_ahs_after_loss(int end, int error)
{
	fault_await("lost", 1);
	write_file(hca_file(end, "quirks/fail_ahs"), "%d ms %d", error, AH_OUTAGE_MS);
	sleep_ms(AH_OUTAGE_MS);
	fault_clear("lost");
	/* The distribution's modules retransmit later, and with the first address handle. */
	if (modules_are_ours())
		CHECK(hca_count(end, "quirks/fail_ahs", "failed") > 0);
}

static void req_without_ah(int error)
{
	struct pair pair;

	begin();
	pair = unconnected(server_addr());
	id_add_qp(pair.client);
	fault("lost", "drop", CM_REQ);
	CHECK_OK(id_connect(pair.client, 0));
	fail_ahs_after_loss(CLIENT, error);
	EXPECT_QUIET_FOR(pair.client, 0);
	pair.server = await_request(pair.listener);
	pair_accept(&pair);
	use_and_end(pair);
}

static void rep_without_ah(int error)
{
	struct pair pair;

	begin();
	pair = unconnected(server_addr());
	pair = pair_requested_by(pair.client, pair.listener);
	fault("lost", "drop", CM_REP);
	CHECK_OK(id_accept(pair.server, 0));
	fail_ahs_after_loss(SERVER, error);
	EXPECT_QUIET_FOR(pair.server, 0);
	EXPECT_WITHIN(pair.client, ESTABLISHED, 0, RECOVERY_MS);
	EXPECT(pair.server, ESTABLISHED, 0);
	use_and_end(pair);
}

static void dreq_without_ah(int error)
{
	struct pair pair;

	begin();
	pair = connected(server_addr());
	fault("lost", "drop", CM_DREQ);
	CHECK_OK(rdma_disconnect(pair.client));
	fail_ahs_after_loss(CLIENT, error);
	EXPECT_QUIET_FOR(pair.client, 0);
	EXPECT_WITHIN(pair.server, DISCONNECTED, 0, RECOVERY_MS);
	CHECK_OK(rdma_disconnect(pair.server));
	EXPECT(pair.client, DISCONNECTED, 0);
}

static void first_send_without_ah(int error)
{
	struct pair pair;

	begin();
	pair.listener = peer_listening(RDMA_PS_TCP, server_addr());
	pair.client = id_new(RDMA_PS_TCP);
	/* No handle is cached for a traffic class that no other case uses. */
	CHECK_OK(id_set_byte(pair.client, RDMA_OPTION_ID_TOS, UNUSED_TOS));
	id_resolve(pair.client, NULL, server_addr());
	write_file(hca_file(CLIENT, "quirks/fail_ahs"), "%d ms %d", error, RECOVERY_MS);
	CHECK_ERRNO(id_connect(pair.client, 0), error);
	write_file(hca_file(CLIENT, "quirks/fail_ahs"), "%d count 0", error);
	use_and_end(pair_connect(id_resolved(RDMA_PS_TCP, server_addr()), pair.listener));
}

/* The first id that the adapter maps is 0 on the wire, which elsewhere means "none". */
static void with_wire_id_0(int end)
{
	begin();
	write_file(hca_file(end, "quirks/profile"), "mlx4");
	connects(AF_INET);
}

/* The REJ names no id of the server, and the adapter turns that 0 into its first one. */
static void gives_up_beside_wire_id_0(int unused)
{
	struct pair first, second;

	begin();
	write_file(hca_file(SERVER, "quirks/profile"), "mlx4");
	first = connected(server_addr());
	second = pair_requested_by(id_resolved(RDMA_PS_TCP, server_addr()), first.listener);
	fault("lost", "drop", CM_REP);
	CHECK_OK(id_accept(second.server, 0));
	fault_await("lost", 1);
	id_free(second.client);
	EXPECT(second.server, REJECTED, REJ_TIMEOUT);
	EXPECT_QUIET(first.server);
	use_and_end(first);
}

static void answers_after_id_is_forgotten(int unused)
{
	long long deadline;
	struct pair pair;
	long dropped;

	begin();
	write_file(hca_file(SERVER, "quirks/id_map_ms"), "%d", ID_MAP_MS);
	pair = connected(server_addr());
	CHECK_OK(rdma_disconnect(pair.client));
	EXPECT(pair.server, DISCONNECTED, 0);
	/* Each DREQ that arrives would start the time again. */
	fault("lost", "drop", CM_DREQ);
	fault("dreps", "count", CM_DREP);
	sleep_ms(2 * ID_MAP_MS);
	dropped = hca_count(SERVER, "1/counters", "unmapped_id");
	CHECK_OK(rdma_disconnect(pair.server));
	for (deadline = now_ms() + PROMPT_MS;
	     hca_count(SERVER, "1/counters", "unmapped_id") == dropped; sleep_ms(5))
		CHECK(now_ms() < deadline);
	CHECK_EQ(fault_hits("dreps"), 0);
	fabric_reset();
	use_and_end(pair_connect(id_resolved(RDMA_PS_TCP, server_addr()), pair.listener));
}

/* The script has put both addresses on IPoIB children. */
static void with_one_pkey(int sidr)
{
	begin();
	write_file(hca_file(CLIENT, "quirks/one_pkey"), "1");
	if (sidr)
		finds_datagram_qp(0);
	else
		connects(AF_INET);
}

static const struct test_case cases[] = {
	CASE(ROCE, "traffic: a connection over IPv4", connects, AF_INET),
	CASE(ROCE, "traffic: a connection over IPv6", connects, AF_INET6),
	CASE(ROCE, "traffic: refusals", is_refused),
	CASE(ROCE, "traffic: datagrams", finds_datagram_qp),
	CASE(ROCE, "storm: many connections at once", survives_storm),
	CASE(ROCE, "losses: a REQ, REP, RTU and DREQ", loses_each_once),
	CASE(ROCE, "byte_len: without the GRH", with_byte_len, false),
	CASE(ROCE, "byte_len: arbitrary", with_byte_len, true),
	CASE(ROCE, "create_ah: EAGAIN after a lost REQ", req_without_ah, EAGAIN),
	CASE(ROCE, "create_ah: EOVERFLOW after a lost REP", rep_without_ah, EOVERFLOW),
	CASE(ROCE, "create_ah: ETIMEDOUT after a lost DREQ", dreq_without_ah, ETIMEDOUT),
	CASE(ROCE, "create_ah: a connect fails with its errno", first_send_without_ah, EAGAIN),
	CASE(ROCE, "id_map: the client's id is 0", with_wire_id_0, CLIENT),
	CASE(ROCE, "id_map: the server's id is 0", with_wire_id_0, SERVER),
	CASE(ROCE, "id_map: a client gives up while id 0 is in use", gives_up_beside_wire_id_0),
	CASE(ROCE, "id_map: a DREP after its id is forgotten", answers_after_id_is_forgotten),
	CASE(IB, "one_pkey: a REQ's own P_Key chooses the child", with_one_pkey, false),
	CASE(IB, "one_pkey: so does a SIDR request's", with_one_pkey, true),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
