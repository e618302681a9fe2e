// SPDX-License-Identifier: GPL-2.0
/* Messages that are short, unknown, wrong or from the wrong sender do no harm. */
#include "scripted_cm.h"
#include "suite.h"

/* The listener has seen nothing, and still takes a good request. */
static void check_unharmed(struct peer *peer, struct rdma_cm_id *listener)
{
	EXPECT_QUIET(listener);
	peer_renew(peer);
	peer_finish(peer, peer_drive_passive(peer, listener, REQ_RECEIVED), REQ_RECEIVED);
}

/* Whether garbage earns a refusal or silence is the CM's choice. */
static void drain_refusals(struct peer *peer)
{
	struct mad mad;

	while (peer_receive(peer, &mad, QUIET_MS)) {
		int attr = mad_get(&mad, MAD_ATTR);

		if (attr == SIDR_REP)
			CHECK(mad_get(&mad, SIDR_REP_STATUS) != SIDR_OK);
		else
			CHECK(attr == REJ || attr == DREP);
	}
}

static void truncated_req(int last_len)
{
	static const int lengths[] = {
		0, 1, 16, 23, 24, 32, 48, 80, 112, 164, 200, 216, MAD_LEN - 1,
	};
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr);
	struct peer *peer = peer_new();

	for (size_t i = 0; i < ARRAY_SIZE(lengths) && lengths[i] <= last_len; i++) {
		struct mad req = peer_req(peer, listener);

		peer_send_bytes(peer, &req, lengths[i]);
		peer_renew(peer);
	}
	drain_refusals(peer);
	check_unharmed(peer, listener);
}

static void truncated_others(int unused)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive(peer, PASSIVE_ESTABLISHED);

	for (enum mad_attr attr = MRA; attr <= APR; attr++) {
		struct mad mad = peer_plain(peer, attr);

		peer_send_bytes(peer, &mad, MAD_HDR_LEN);
		peer_send_bytes(peer, &mad, MAD_HDR_LEN + 4);
	}
	drain_refusals(peer);
	EXPECT_QUIET_FOR(id, 0);
	peer_finish(peer, id, PASSIVE_ESTABLISHED);
}

static void bad_header(int unused)
{
	static const struct {
		enum mad_field field;
		int value;
	} faults[] = {
		{ MAD_BASE_VERSION, 0 }, { MAD_BASE_VERSION, 2 }, { MAD_CLASS, 0x08 },
		{ MAD_CLASS_VERSION, 0 }, { MAD_CLASS_VERSION, 1 }, { MAD_CLASS_VERSION, 3 },
		{ MAD_CLASS_VERSION, 0xff }, { MAD_METHOD, 0x01 }, { MAD_METHOD, 0x83 },
		{ MAD_ATTR, 0 }, { MAD_ATTR, 1 }, { MAD_ATTR, REQ - 1 }, { MAD_ATTR, APR + 1 },
		{ MAD_ATTR, REQ << 8 }, { MAD_ATTR, 0x100 | REQ }, { MAD_ATTR, 0xffff },
	};
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr);
	struct peer *peer = peer_new();

	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		struct mad req = peer_req(peer, listener);

		mad_set(&req, faults[i].field, faults[i].value);
		peer_send(peer, req);
	}
	PEER_EXPECT_QUIET(peer);
	check_unharmed(peer, listener);
}

static void unknown_ids(int unused)
{
	static const enum mad_attr attrs[] = { MRA, REJ, RTU, DREP, SIDR_REP, LAP, APR };
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive(peer, PASSIVE_ESTABLISHED);
	struct peer lost = *peer;

	lost.remote_id ^= 0x40000000;
	for (size_t i = 0; i < ARRAY_SIZE(attrs); i++)
		peer_send(peer, peer_plain(&lost, attrs[i]));
	PEER_EXPECT_QUIET(peer);
	EXPECT_QUIET_FOR(id, 0);
	peer_finish(peer, id, PASSIVE_ESTABLISHED);
}

static void out_of_place(int unused)
{
	static const enum mad_attr attrs[] = { MRA, RTU, DREP, LAP, APR };
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive(peer, ACTIVE_ESTABLISHED);

	for (size_t i = 0; i < ARRAY_SIZE(attrs); i++)
		peer_send(peer, peer_plain(peer, attrs[i]));
	PEER_EXPECT_QUIET(peer);
	EXPECT_QUIET_FOR(id, 0);
	peer_finish(peer, id, ACTIVE_ESTABLISHED);
}

static void dreq_mismatch(int field)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive(peer, PASSIVE_ESTABLISHED);
	struct mad dreq = peer_dreq(peer);
	struct peer sender = *peer;

	mad_set(&dreq, field, mad_get(&dreq, field) ^ 1);
	peer_send(peer, dreq);
	sender.id = mad_get(&dreq, LOCAL_ID);
	if (field == LOCAL_ID)
		PEER_EXPECT(&sender, DREP);
	PEER_EXPECT_QUIET(peer);
	EXPECT_QUIET_FOR(id, 0);
	peer_finish(peer, id, PASSIVE_ESTABLISHED);
}

enum ip_fault {
	HEADER_VERSION,
	IP_VERSION,
	SOURCE_ZERO,
	SOURCE_LOOPBACK,
	SOURCE_BROADCAST,
	SOURCE_UNROUTED,
	DESTINATION_ZERO,
	DESTINATION_LOOPBACK,
	DESTINATION_MULTICAST,
	DESTINATION_FOREIGN,
};

static void spoil(struct ip_header *ip, enum ip_fault fault)
{
	static const char * const addrs[] = {
		[SOURCE_ZERO] = "0.0.0.0",
		[SOURCE_LOOPBACK] = "127.0.0.1",
		[SOURCE_BROADCAST] = "255.255.255.255",
		[SOURCE_UNROUTED] = "203.0.113.200",
		[DESTINATION_ZERO] = "0.0.0.0",
		[DESTINATION_LOOPBACK] = "127.0.0.1",
		[DESTINATION_MULTICAST] = "233.252.0.1",
		[DESTINATION_FOREIGN] = "203.0.113.200",
	};

	if (fault == HEADER_VERSION)
		ip->version = 0x10;
	else if (fault == IP_VERSION)
		ip->ip_version = 5 << 4;
	else if (fault < DESTINATION_ZERO)
		ip->src[3] = inet_addr(addrs[fault]);
	else
		ip->dst[3] = inet_addr(addrs[fault]);
}

/* Wildcard listeners, so that the header alone is the reason to refuse. */
static void bad_ip_header(int fault)
{
	struct rdma_cm_id *rc = id_listening(RDMA_PS_TCP, addr_parse("0.0.0.0", 0));
	struct rdma_cm_id *ud = id_listening(RDMA_PS_UDP, addr_parse("0.0.0.0", 0));
	struct peer *peer = peer_new();
	struct mad mad = peer_req(peer, rc);

	spoil(mad_at(&mad, REQ_DATA), fault);
	peer_send(peer, mad);
	PEER_EXPECT_REJ(peer, ABOUT_REQ, REJ_CONSUMER);

	peer_renew(peer);
	mad = peer_sidr_req(peer, ud);
	spoil(mad_at(&mad, SIDR_REQ_DATA), fault);
	peer_send(peer, mad);
	mad = PEER_EXPECT(peer, SIDR_REP);
	CHECK_FIELD(&mad, SIDR_REP_STATUS, SIDR_REJECTED);

	check_unharmed(peer, rc);
	EXPECT_QUIET_FOR(ud, 0);
}

/* The header is that of a client of this host, whose own request is still unanswered. */
static void loopback_header(int unused)
{
	union addr loopback = addr_parse("127.0.0.1", 0);
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, loopback);
	struct pair pair = pair_requested(listener, loopback);
	struct ip_header ip = ip_header(id_local(pair.client), loopback);
	struct peer *peer = peer_new();
	struct mad req = peer_req(peer, listener);

	peer_send(peer, req);
	PEER_EXPECT_REJ(peer, ABOUT_REQ, REJ_CONSUMER);

	peer_renew(peer);
	req = peer_req(peer, listener);
	memcpy(mad_at(&req, REQ_DATA), &ip, sizeof(ip));
	peer_send(peer, req);
	PEER_EXPECT_REJ(peer, ABOUT_REQ, REJ_CONSUMER);

	EXPECT_QUIET(listener);
	pair_accept(&pair);
}

static void wrong_kind(int unused)
{
	struct rdma_cm_id *rc = id_listening(RDMA_PS_TCP, env.addr);
	struct rdma_cm_id *ud = id_listening(RDMA_PS_UDP, env.addr);
	struct peer *peer = peer_new();
	struct mad mad;

	peer_send(peer, peer_req(peer, ud));
	PEER_EXPECT_REJ(peer, ABOUT_REQ, REJ_CONSUMER);
	for (int transport = 1; transport <= 3; transport++) {
		peer_renew(peer);
		mad = peer_req(peer, rc);
		mad_set(&mad, REQ_TRANSPORT, transport);
		peer_send(peer, mad);
		PEER_EXPECT(peer, REJ);
	}
	peer_renew(peer);
	peer_send(peer, peer_sidr_req(peer, rc));
	mad = PEER_EXPECT(peer, SIDR_REP);
	CHECK_FIELD(&mad, SIDR_REP_STATUS, SIDR_REJECTED);
	check_unharmed(peer, rc);
	EXPECT_QUIET_FOR(ud, 0);
}

static void noise(int unused)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr);
	struct peer *peer = peer_new();
	unsigned int seed = 1;

	for (int i = 0; i < 220; i++) {
		struct mad mad = mad_new(REQ + i % (APR - REQ + 1), i);

		for (int byte = MAD_HDR_LEN; byte < MAD_LEN; byte++)
			mad.bytes[byte] = rand_r(&seed);
		peer_send(peer, mad);
	}
	drain_refusals(peer);
	check_unharmed(peer_new(), listener);
}

/*
 * Sends the message that an id in @state awaits, and a REJ. Both are right but for their source
 * address.
 */
static void wrong_sender(int state)
{
	struct peer *peer = peer_new(), *other = peer_new();
	struct rdma_cm_id *id = peer_drive(peer, state);

	if (state == REQ_SENT)
		peer_send(other, peer_rep(peer));
	else if (state == REP_SENT)
		peer_send(other, peer_plain(peer, RTU));
	else if (state == ACTIVE_DREQ_SENT)
		peer_send(other, peer_plain(peer, DREP));
	else
		peer_send(other, peer_dreq(peer));
	peer_send(other, peer_rej(peer, state == REQ_SENT ? ABOUT_REQ : ABOUT_REP, REJ_CONSUMER));
	peer_send(other, peer_rej(peer, ABOUT_OTHER, REJ_CONSUMER));
	peer_send(other, peer_rej(peer, ABOUT_OTHER, REJ_TIMEOUT));
	EXPECT_QUIET(id);
	PEER_EXPECT_QUIET(peer);
	peer_finish(peer, id, state);
}

/*
 * Each sender chooses its own ids, so this REQ is neither a duplicate nor a new attempt of the
 * peer's.
 */
static void wrong_sender_req(int state)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr), *id, *second;
	struct peer *peer = peer_new(), *other = peer_new();

	id = peer_drive_passive(peer, listener, state);
	other->id = peer->id;
	other->tid = peer->tid;
	second = peer_drive_passive(other, listener, PASSIVE_ESTABLISHED);
	peer_finish(other, second, PASSIVE_ESTABLISHED);
	EXPECT_QUIET(id);
	PEER_EXPECT_QUIET(peer);
	peer_finish(peer, id, state);
}

/* An MRA that counted would end the early copies, and defer the standard ones. */
static void wrong_sender_mra(int unused)
{
	struct peer *peer = peer_new_of_ours(), *other = peer_new();
	struct mad mad;

	peer_drive(peer, REQ_SENT);
	peer_send(other, peer_mra(peer, ABOUT_REQ, CM_MRA_TIMEOUT));
	peer_sync(other);
	while (peer_receive(peer, &mad, 0))
		;
	CHECK(peer_receive(peer, &mad, 3 * PROMPT_MS));
	CHECK_FIELD(&mad, MAD_ATTR, REQ);
}

static void wrong_sender_sidr(int unused)
{
	struct peer *peer = peer_new(), *other = peer_new();
	struct rdma_cm_id *id = peer_resolved(peer, RDMA_PS_UDP);
	struct mad req;

	CHECK_OK(id_connect(id, 0));
	req = PEER_EXPECT(peer, SIDR_REQ);
	peer_send(other, peer_sidr_rep(peer, &req, SIDR_REJECTED));
	EXPECT_QUIET(id);
	peer_send(peer, peer_sidr_rep(peer, &req, SIDR_OK));
	EXPECT(id, ESTABLISHED, 0);
}

static const struct test_case cases[] = {
	CASE(ROCE, "REQs cut off before their IP header", truncated_req, 164),
	CASE(ROCE, "REQs cut off in their private data", truncated_req, MAD_LEN - 1),
	CASE(ROCE, "other messages cut off after the header", truncated_others),
	CASE(ROCE, "unknown versions, classes, methods and attributes", bad_header),
	CASE(ROCE, "messages for unknown ids", unknown_ids),
	CASE(ROCE, "messages that mean nothing when established", out_of_place),
	CASE(ROCE, "a DREQ with the wrong QP number", dreq_mismatch, DREQ_QPN),
	CASE(ROCE, "a DREQ with the wrong sender's id", dreq_mismatch, LOCAL_ID),
	CASE(ROCE, "IP header: unknown version", bad_ip_header, HEADER_VERSION),
	CASE(ROCE, "IP header: unknown IP version", bad_ip_header, IP_VERSION),
	CASE(ROCE, "IP header: zero source", bad_ip_header, SOURCE_ZERO),
	CASE(ROCE, "IP header: loopback source", bad_ip_header, SOURCE_LOOPBACK),
	CASE(ROCE, "IP header: broadcast source", bad_ip_header, SOURCE_BROADCAST),
	CASE(ROCE, "IP header: no route to the source", bad_ip_header, SOURCE_UNROUTED),
	CASE(ROCE, "IP header: zero destination", bad_ip_header, DESTINATION_ZERO),
	CASE(ROCE, "IP header: loopback destination", bad_ip_header, DESTINATION_LOOPBACK),
	CASE(ROCE, "IP header: multicast destination", bad_ip_header, DESTINATION_MULTICAST),
	CASE(ROCE, "IP header: another host's destination", bad_ip_header, DESTINATION_FOREIGN),
	CASE(ROCE | OURS, "no header reaches a listener on 127.0.0.1", loopback_header),
	CASE(ROCE, "requests for another kind of QP", wrong_kind),
	CASE(ROCE, "messages of random bytes", noise),
	CASE(ROCE, "a stranger's REP and REJ", wrong_sender, REQ_SENT),
	CASE(ROCE, "a stranger's MRA", wrong_sender_mra),
	CASE(ROCE, "a stranger's REJ of a request", wrong_sender, REQ_RECEIVED),
	CASE(ROCE, "a stranger's RTU and REJ", wrong_sender, REP_SENT),
	CASE(ROCE, "a stranger's DREQ and REJ, active side", wrong_sender, ACTIVE_ESTABLISHED),
	CASE(ROCE, "a stranger's DREQ and REJ, passive side", wrong_sender, PASSIVE_ESTABLISHED),
	CASE(ROCE, "a stranger's DREP and REJ", wrong_sender, ACTIVE_DREQ_SENT),
	CASE(ROCE, "a stranger's REQ under the id of a request", wrong_sender_req, REQ_RECEIVED),
	CASE(ROCE, "a stranger's REQ under the id of a connection", wrong_sender_req,
	     PASSIVE_ESTABLISHED),
	CASE(ROCE, "a stranger's SIDR reply", wrong_sender_sidr),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
