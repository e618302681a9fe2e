// SPDX-License-Identifier: GPL-2.0
/*
 * Who counts as the peer on InfiniBand: behind routers, and when a QP number is offered
 * twice. The hosts are scripted. Their messages are injected into hca0 with any LID and
 * GID, and its answers are read from hcasim's capture.
 */
#include <fcntl.h>

#include "fabric.h"
#include "scripted_cm.h"
#include "suite.h"

#define HCASIM		"/sys/kernel/config/hcasim/"
#define PORT		7471
#define PERMISSIVE_LID	0xffff
#define CA_GUID		0x4791

/* LIDs that no port of the fabric has. */
#define ROUTER		0x200
#define OTHER_ROUTER	0x210
#define FORMER_LID	0x220

/* The capture's file and record headers, and a packet's. */
#define FILE_HEADER	24
#define RECORD_HEADER	32
#define LRH		8
#define GRH		40
#define BTH_AND_DETH	20

struct host {
	struct peer cm;		/* only for its ids, and the messages that are made from them */
	union ibv_gid gid;
	int lid;		/* its own, or that of the router which its packets take */
	bool routed;
};

static struct rdma_cm_id *listener;
static size_t capture_read;

static void begin(void)
{
	fabric_reset();
	/* Scripted hosts borrow these addresses, since the SA has to know them. */
	fault("hca1", "drop", "class=7 hca=hca1");
	fault("hca2", "drop", "class=7 hca=hca2");
	write_file(HCASIM "capture", "gmps");
	capture_read = FILE_HEADER;
	listener = id_listening(RDMA_PS_TCP,
				addr_ib(port_gid("hca0", 1), DEFAULT_PKEY, RDMA_PS_TCP, PORT));
}

/* All have one CA GUID and QP number, and within a case begin with one communication id. */
static struct host host_at(union ibv_gid gid, int lid)
{
	struct host host = { .gid = gid, .lid = lid };

	host.cm.guid = CA_GUID;
	host.cm.id = getpid() << 8;
	peer_renew(&host.cm);
	return host;
}

static struct host local_host(const char *hca)
{
	return host_at(port_gid(hca, 1), port_lid(hca, 1));
}

static struct host routed_host(const char *gid)
{
	struct host host = host_at(addr_gid(addr_parse(gid, 0)), ROUTER);

	host.routed = true;
	return host;
}

static void host_send(struct host *host, struct mad mad)
{
	char hex[2 * MAD_LEN + 1], gid[INET6_ADDRSTRLEN + 1] = "";

	for (int i = 0; i < MAD_LEN; i++)
		sprintf(hex + 2 * i, "%02x", mad.bytes[i]);
	if (host->routed) {
		gid[0] = ',';
		CHECK(inet_ntop(AF_INET6, &host->gid, gid + 1, sizeof(gid) - 1));
	}
	write_file(HCASIM "hcas/hca0/1/inject", "%d%s 0xffff %s", host->lid, gid, hex);
}

/* Looks through what is new in the capture for a message of hca0's with @attr. */
static bool find_sent(enum mad_attr attr, struct mad *mad, int *dlid)
{
	static uint8_t file[1 << 20];
	int fd = open(HCASIM "pcap", O_RDONLY), own_lid = port_lid("hca0", 1);
	size_t size = 0;
	ssize_t got;

	CHECK_OK(fd);
	while ((got = read(fd, file + size, sizeof(file) - size)) > 0)
		size += got;
	close(fd);
	while (capture_read < size) {
		const uint8_t *lrh = file + capture_read + RECORD_HEADER;
		bool has_grh = (lrh[1] & 3) == 3;

		capture_read += RECORD_HEADER + (lrh[-2] << 8 | lrh[-1]);
		memcpy(mad, lrh + LRH + (has_grh ? GRH : 0) + BTH_AND_DETH, MAD_LEN);
		*dlid = lrh[2] << 8 | lrh[3];
		if ((lrh[6] << 8 | lrh[7]) == own_lid && mad_get(mad, MAD_CLASS) == 7 &&
		    mad_get(mad, MAD_ATTR) == attr)
			return true;
	}
	return false;
}

/* hca0 sends @attr to the host's LID. Any other kind of message is passed over. */
static struct mad host_expect(struct host *host, enum mad_attr attr)
{
	long long deadline = now_ms() + PROMPT_MS;
	struct mad mad;
	int dlid;

	while (!find_sent(attr, &mad, &dlid)) {
		if (now_ms() > deadline)
			fail(HERE, "hca0 has sent no %s", mad_name(attr));
		sleep_ms(5);
	}
	CHECK_EQ(dlid, host->lid);
	if (attr != REQ)
		CHECK_FIELD(&mad, REMOTE_ID, host->cm.id);
	if (attr == REQ || attr == DREQ)
		host->cm.tid = mad_get(&mad, MAD_TID);
	if (attr == REQ || attr == REP) {
		host->cm.remote_id = mad_get(&mad, LOCAL_ID);
		host->cm.remote_qpn = mad_get(&mad, attr == REQ ? REQ_QPN : REP_QPN);
	}
	return mad;
}

static struct mad host_req(struct host *host)
{
	union ibv_gid target = port_gid("hca0", 1);
	struct mad req = peer_plain(&host->cm, REQ);

	mad_set(&req, REQ_SERVICE, service_id(RDMA_PS_TCP, PORT));
	mad_set(&req, REQ_GUID, host->cm.guid);
	mad_set(&req, REQ_QPN, PEER_QPN);
	mad_set(&req, REQ_REMOTE_TIMEOUT, CM_RESPONSE_TIMEOUT);
	mad_set(&req, REQ_LOCAL_TIMEOUT, CM_RESPONSE_TIMEOUT);
	mad_set(&req, REQ_CM_RETRIES, CM_RETRIES);
	mad_set(&req, REQ_PKEY, DEFAULT_PKEY);
	mad_set(&req, REQ_MTU, IBV_MTU_1024);
	mad_set(&req, REQ_LOCAL_LID, host->routed ? PERMISSIVE_LID : host->lid);
	mad_set(&req, REQ_REMOTE_LID, host->routed ? PERMISSIVE_LID : port_lid("hca0", 1));
	mad_set(&req, REQ_HOP_LIMIT, host->routed ? 64 : 0);
	mad_set(&req, REQ_SUBNET_LOCAL, !host->routed);
	mad_set(&req, REQ_ACK_TIMEOUT, PEER_ACK_TIMEOUT);
	memcpy(mad_at(&req, REQ_LOCAL_GID), &host->gid, sizeof(host->gid));
	memcpy(mad_at(&req, REQ_REMOTE_GID), &target, sizeof(target));
	return req;
}

/* Takes a request from the host as far as our REP. */
static struct rdma_cm_id *accept_from(struct host *host)
{
	struct rdma_cm_id *id;

	host_send(host, host_req(host));
	id = EXPECT_REQUEST(listener).id;
	CHECK_OK(id_accept(id, 0));
	host_expect(host, REP);
	return id;
}

/* Starts a connect to the host, as far as our REQ. */
static struct rdma_cm_id *connect_to(struct host *host)
{
	union addr src = addr_ib(port_gid("hca0", 1), DEFAULT_PKEY, RDMA_PS_TCP, NO_PORT);
	union addr dst = addr_ib(host->gid, DEFAULT_PKEY, RDMA_PS_TCP, PORT);
	struct rdma_cm_id *id = id_new(RDMA_PS_TCP);
	struct ibv_sa_path_rec path = {
		.dgid = host->gid,
		.sgid = port_gid("hca0", 1),
		.dlid = htons(host->lid),
		.slid = htons(port_lid("hca0", 1)),
		.hop_limit = host->routed ? 64 : 0,
		.pkey = htons(DEFAULT_PKEY),
		.mtu = IBV_MTU_1024,
		.rate = IBV_RATE_10_GBPS,
		.packet_life_time = 16,
	};

	CHECK_OK(rdma_resolve_addr(id, &src.sa, &dst.sa, PROMPT_MS));
	EXPECT(id, ADDR_RESOLVED, 0);
	CHECK_OK(id_set_path(id, path_record(&path)));
	EXPECT(id, ROUTE_RESOLVED, 0);
	CHECK_OK(id_connect(id, 0));
	host_expect(host, REQ);
	return id;
}

enum role { CLIENT, SERVER };

/* @role is the host's. */
static struct rdma_cm_id *start(struct host *host, enum role role)
{
	return role == CLIENT ? accept_from(host) : connect_to(host);
}

static void complete(struct host *host, enum role role, struct rdma_cm_id *id)
{
	if (role == CLIENT) {
		host_send(host, peer_plain(&host->cm, RTU));
		EXPECT(id, ESTABLISHED, 0);
		return;
	}
	host_send(host, peer_rep(&host->cm));
	EXPECT(id, CONNECT_RESPONSE, 0);
	CHECK_OK(rdma_establish(id));
}

static struct rdma_cm_id *established(struct host *host, enum role role)
{
	struct rdma_cm_id *id = start(host, role);

	complete(host, role, id);
	return id;
}

static void answer_dreq(struct host *host, struct rdma_cm_id *id)
{
	host_send(host, peer_plain(&host->cm, DREP));
	EXPECT(id, DISCONNECTED, 0);
}

static void expect_no_dreq(void)
{
	struct mad mad;
	int dlid;

	sleep_ms(QUIET_MS);
	CHECK(!find_sent(DREQ, &mad, &dlid));
}

static void disconnect(struct host *host, struct rdma_cm_id *id)
{
	CHECK_OK(rdma_disconnect(id));
	host_expect(host, DREQ);
	answer_dreq(host, id);
}

static void two_routers(int role)
{
	struct host host = routed_host("2001:db8:1::1"), reply_path;
	struct rdma_cm_id *id;

	begin();
	id = start(&host, role);
	reply_path = host;
	reply_path.lid = OTHER_ROUTER;
	complete(&reply_path, role, id);
	CHECK_OK(rdma_disconnect(id));
	host_expect(&host, DREQ);
	reply_path.cm = host.cm;
	answer_dreq(&reply_path, id);
}

static void duplicate_by_other_router(int unused)
{
	struct host host = routed_host("2001:db8:1::1"), again = host;
	struct rdma_cm_id *id;
	struct mad mad;
	int dlid;

	begin();
	id = accept_from(&host);
	again.lid = OTHER_ROUTER;
	host_send(&again, host_req(&again));
	EXPECT_QUIET(listener);
	CHECK(!find_sent(REJ, &mad, &dlid));
	complete(&host, CLIENT, id);
	disconnect(&host, id);
}

static void other_host_behind_router(int unused)
{
	struct host host = routed_host("2001:db8:1::1"), stranger = routed_host("2001:db8:1::2");
	struct rdma_cm_id *id;

	begin();
	id = established(&host, SERVER);
	stranger.cm = host.cm;
	host_send(&stranger, peer_dreq(&stranger.cm));
	EXPECT_QUIET(id);
	disconnect(&host, id);
}

static void both_stay(struct host first, struct host second, enum role role)
{
	struct rdma_cm_id *first_id = established(&first, role);
	struct rdma_cm_id *second_id = established(&second, role);

	expect_no_dreq();
	disconnect(&first, first_id);
	disconnect(&second, second_id);
}

static void clones_behind_router(int role)
{
	begin();
	both_stay(routed_host("2001:db8:1::1"), routed_host("2001:db8:1::2"), role);
}

/* To hca0, two ports of one adapter look the same. */
static void local_clones(int role)
{
	begin();
	both_stay(local_host("hca1"), local_host("hca2"), role);
}

static void other_host_claims_gid(int unused)
{
	begin();
	fault("queries", "count", SA_PATH);
	both_stay(local_host("hca1"), host_at(port_gid("hca1", 1), port_lid("hca2", 1)), CLIENT);
	CHECK_EQ(fault_hits("queries"), 1);
}

/* The host's next REQ is rejected, and ends @id. */
static void expect_stale(struct host *host, struct rdma_cm_id *id)
{
	struct host again = *host;
	size_t before = capture_read;
	struct mad rej;

	peer_renew(&again.cm);
	host_send(&again, host_req(&again));
	rej = host_expect(&again, REJ);
	CHECK_FIELD(&rej, REJ_REASON, REJ_STALE);
	capture_read = before;
	host_expect(host, DREQ);
	answer_dreq(host, id);
}

static void restart(int is_routed)
{
	struct host host = is_routed ? routed_host("2001:db8:1::1") : local_host("hca1");

	begin();
	expect_stale(&host, established(&host, SERVER));
}

static void restart_with_new_lid(int role)
{
	struct host before = host_at(port_gid("hca1", 1), FORMER_LID), after = local_host("hca1");
	struct rdma_cm_id *old, *id;
	size_t position;

	begin();
	old = established(&before, role);
	position = capture_read;
	peer_renew(&after.cm);
	id = established(&after, role);
	capture_read = position;
	before.lid = after.lid;
	host_expect(&before, DREQ);
	answer_dreq(&before, old);
	expect_stale(&after, id);
}

static void new_lid_and_silent_sa(int unused)
{
	begin();
	fault("queries", "drop", SA_PATH);
	both_stay(host_at(port_gid("hca1", 1), FORMER_LID), local_host("hca1"), CLIENT);
}

static const struct test_case cases[] = {
	CASE(IB, "a server answers through another router", two_routers, SERVER),
	CASE(IB, "a client goes on through another router", two_routers, CLIENT),
	CASE(IB, "a REQ's duplicate comes through another router", duplicate_by_other_router),
	CASE(IB | OURS, "another host behind the router is not the peer", other_host_behind_router),
	CASE(IB | OURS, "two clients with one GUID behind a router", clones_behind_router, CLIENT),
	CASE(IB | OURS, "two clients with one GUID, id and QP number", local_clones, CLIENT),
	CASE(IB | OURS, "two servers with one GUID, id and QP number", local_clones, SERVER),
	CASE(IB | OURS, "a stranger that names the peer's GID ends nothing", other_host_claims_gid),
	CASE(IB, "a restarted peer is stale", restart, false),
	CASE(IB, "so is one behind a router", restart, true),
	CASE(IB | OURS, "a client with a new LID ends its old connection", restart_with_new_lid,
	     CLIENT),
	CASE(IB | OURS, "so does a server", restart_with_new_lid, SERVER),
	CASE(IB | OURS, "a new LID connects though the SA is silent", new_lid_and_silent_sa),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
