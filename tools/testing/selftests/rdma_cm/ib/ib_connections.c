// SPDX-License-Identifier: GPL-2.0
/*
 * Connections on native InfiniBand, from hca0 to hca1; connections.sh has the
 * fabric. The distribution's modules pass each case that is not marked as ours.
 */
#include <linux/netlink.h>
#include <rdma/rdma_netlink.h>

#include "fabric.h"
#include "failure_trace.h"
#include "storm.h"
#include "suite.h"
#include "xrc.h"

/* Each case has a service of its own, and so shares no path with an earlier one. */
#define PORT		(7000 + getpid() % 10000)
#define PARTITION	0x8001	/* hca0 is a full member, hca1 a limited one */
#define FOREIGN_PKEY	0x8002	/* hca1 is no member */
#define NEW_LID		0x40
#define STORM_SIZE		200
#define CACHE_LIFE_MS	2000
#define IB_REQUEST_DATA	92
#define SHORT_MS	300
#define LONG_MS		100000

static union addr peer_addr(void)
{
	return addr_with_port(env.addr2, PORT);
}

static union addr other_service(void)
{
	return addr_with_port(env.addr2, PORT + 10000);
}

static union addr peer_gid_addr(int pkey)
{
	return addr_ib(port_gid("hca1", 1), pkey, RDMA_PS_TCP, PORT);
}

static union addr own_gid_addr(int pkey)
{
	return addr_ib(port_gid("hca0", 1), pkey, RDMA_PS_TCP, NO_PORT);
}

static struct rdma_cm_id *address_resolved(union addr *src, union addr dst)
{
	struct rdma_cm_id *id = id_new(RDMA_PS_TCP);

	CHECK_OK(rdma_resolve_addr(id, src ? &src->sa : NULL, &dst.sa, PROMPT_MS));
	EXPECT(id, ADDR_RESOLVED, 0);
	return id;
}

static struct pair connected(union addr dst)
{
	struct rdma_cm_id *listener = peer_listening(RDMA_PS_TCP, dst);

	return pair_connect(id_resolved(RDMA_PS_TCP, dst), listener);
}

static void use_and_end(struct pair pair)
{
	pair_transfer(&pair);
	disconnect_both(pair.client, pair.server);
}

static void check_path(struct rdma_cm_id *id, const char *from, const char *to)
{
	union ibv_gid sgid = port_gid(from, 1), dgid = port_gid(to, 1);
	const struct ibv_sa_path_rec *path = id->route.path_rec;

	CHECK(!strcmp(id->verbs->device->name, from));
	CHECK_EQ(id->route.num_paths, 1);
	CHECK_EQ(ntohs(path->slid), port_lid(from, 1));
	CHECK_EQ(ntohs(path->dlid), port_lid(to, 1));
	CHECK_MEM(&path->sgid, &sgid, sizeof(sgid));
	CHECK_MEM(&path->dgid, &dgid, sizeof(dgid));
	CHECK_EQ(id_query_qp(id).ah_attr.dlid, port_lid(to, 1));
	CHECK_EQ(id_query_qp(id).ah_attr.is_global, 0);
	CHECK_EQ(id_query_qp(id).path_mtu, path->mtu);
}

static void over_ipoib(int family)
{
	union addr dst = family == AF_INET ? peer_addr() : addr_with_port(env.addr6, PORT);
	struct pair pair;

	fabric_reset();
	pair = connected(dst);
	check_path(pair.client, "hca0", "hca1");
	check_path(pair.server, "hca1", "hca0");
	CHECK_ADDR(rdma_get_local_addr(pair.server), dst);
	CHECK_ADDR(rdma_get_peer_addr(pair.server), id_local(pair.client));
	use_and_end(pair);
}

static void refusals(int unused)
{
	struct rdma_cm_id *id, *listener;

	fabric_reset();
	expect_no_listener(id_resolved(RDMA_PS_TCP, peer_addr()));
	listener = peer_listening(RDMA_PS_TCP, peer_addr());
	id = id_resolved(RDMA_PS_TCP, peer_addr());
	CHECK_OK(id_connect(id, 0));
	CHECK_OK(rdma_reject(EXPECT_REQUEST(listener).id, pattern(), 10));
	CHECK_PADDED(EXPECT(id, REJECTED, REJ_CONSUMER).data, 10, IB_REJECT_DATA);
}

static void slow_sa(int unused)
{
	struct rdma_cm_id *listener, *id;

	fabric_reset();
	listener = peer_listening(RDMA_PS_TCP, peer_addr());
	id = address_resolved(NULL, peer_addr());
	fault("slow", "delay", SA_PATH " delay_ms=%d", LONG_MS);
	CHECK_OK(rdma_resolve_route(id, PROMPT_MS));
	/* Both the query and its retransmission are answered in the end. */
	fault_await("slow", 2);
	EXPECT_QUIET_FOR(id, 0);
	fault_clear("slow");
	EXPECT(id, ROUTE_RESOLVED, 0);
	use_and_end(pair_connect(id, listener));
}

static void silent_sa(int unused)
{
	struct rdma_cm_id *listener, *id;

	fabric_reset();
	listener = peer_listening(RDMA_PS_TCP, peer_addr());
	id = address_resolved(NULL, peer_addr());
	fault("silent", "drop", SA_PATH);
	CHECK_OK(rdma_resolve_route(id, SHORT_MS));
	EXPECT(id, ROUTE_ERROR, -ETIMEDOUT);
	EXPECT_ANY_REASON(SA_SILENT);
	CHECK_ERRNO(id_connect(id, 0), EINVAL);
	fault_clear("silent");
	CHECK_OK(rdma_resolve_route(id, PROMPT_MS));
	EXPECT(id, ROUTE_RESOLVED, 0);
	use_and_end(pair_connect(id, listener));
}

static void no_path(int pkey)
{
	union addr src = own_gid_addr(pkey), dst = peer_gid_addr(pkey);
	struct rdma_cm_id *id;

	fabric_reset();
	if (pkey == DEFAULT_PKEY)
		dst.ib.sib_addr.sib_raw[12] ^= 0xff;
	id = address_resolved(&src, dst);
	for (int attempt = 0; attempt < 2; attempt++) {
		CHECK_OK(rdma_resolve_route(id, PROMPT_MS));
		EXPECT(id, ROUTE_ERROR, -EINVAL);
		EXPECT_ANY_REASON(SA_REFUSED);
	}
}

static void no_manager(int unused)
{
	union addr src = addr_ib(port_gid("lone", 1), DEFAULT_PKEY, RDMA_PS_TCP, NO_PORT);
	struct rdma_cm_id *id;

	fabric_reset();
	id = address_resolved(&src, peer_gid_addr(DEFAULT_PKEY));
	for (int attempt = 0; attempt < 2; attempt++) {
		CHECK_ERRNO(rdma_resolve_route(id, PROMPT_MS), EAGAIN);
		EXPECT_ANY_REASON(SA_UNKNOWN);
	}
}

static void destroy_during_query(int unused)
{
	struct rdma_cm_id *id;
	long long start;

	fabric_reset();
	id = address_resolved(NULL, peer_addr());
	fault("silent", "drop", SA_PATH);
	CHECK_OK(rdma_resolve_route(id, LONG_MS));
	fault_await("silent", 1);
	start = now_ms();
	id_free(id);
	CHECK_RANGE(now_ms() - start, 0, PROMPT_MS);
}

static void native_addresses(int wildcard)
{
	union addr dst = peer_gid_addr(DEFAULT_PKEY), src = own_gid_addr(DEFAULT_PKEY);
	struct rdma_conn_param param = conn_param(IB_REQUEST_DATA);
	struct pair pair = { .client = id_new(RDMA_PS_TCP) };
	struct event request;

	fabric_reset();
	pair.listener = id_listening(RDMA_PS_TCP, wildcard ?
				     addr_ib((union ibv_gid) {}, 0, RDMA_PS_TCP, PORT) : dst);
	id_resolve(pair.client, &src, dst);
	id_add_qp(pair.client);
	CHECK_OK(rdma_connect(pair.client, &param));
	request = EXPECT_REQUEST(pair.listener);
	CHECK_EQ(request.len, IB_REQUEST_DATA);
	CHECK_MEM(request.data + 1, pattern() + 1, IB_REQUEST_DATA - 1);
	pair.server = request.id;
	id_add_qp(pair.server);
	pair_accept(&pair);
	check_path(pair.client, "hca0", "hca1");
	check_path(pair.server, "hca1", "hca0");
	CHECK_MEM(&pair.server->route.addr.addr.ibaddr.sgid, &dst.ib.sib_addr, 16);
	use_and_end(pair);
}

static void source_by_gid(int unused)
{
	union addr apart = peer_gid_addr(0x8077);
	struct rdma_cm_id *id;

	fabric_reset();
	id = address_resolved(NULL, peer_gid_addr(DEFAULT_PKEY));
	CHECK(id->verbs);
	CHECK_OK(rdma_resolve_route(id, PROMPT_MS));
	EXPECT(id, ROUTE_RESOLVED, 0);
	CHECK_EQ(ntohs(id->route.path_rec->dlid), port_lid("hca1", 1));
	CHECK_ERRNO(rdma_resolve_addr(id_new(RDMA_PS_TCP), NULL, &apart.sa, PROMPT_MS), ENODEV);
	EXPECT_ANY_REASON(NO_RDMA_PORT);
}

/* With the second LID of each port, which the SA does not offer first. */
static void given_path(int unused)
{
	struct ibv_path_record record;
	struct rdma_cm_id *id;
	struct pair pair;

	fabric_reset();
	record = path_record(id_resolved(RDMA_PS_TCP, peer_addr())->route.path_rec);
	record.slid = htons(port_lid("hca0", 1) + 1);
	record.dlid = htons(port_lid("hca1", 1) + 1);
	id = address_resolved(NULL, peer_addr());
	fault("queries", "drop", SA_PATH);
	fault("replies", "count", CM_REP " slid=%d dlid=%d", ntohs(record.dlid),
	      ntohs(record.slid));
	CHECK_OK(id_set_path(id, record));
	EXPECT(id, ROUTE_RESOLVED, 0);
	pair = pair_connect(id, peer_listening(RDMA_PS_TCP, peer_addr()));
	CHECK_EQ(id_query_qp(pair.client).ah_attr.src_path_bits, 1);
	CHECK_EQ(id_query_qp(pair.server).ah_attr.src_path_bits, 1);
	CHECK_EQ(id_query_qp(pair.server).ah_attr.dlid, ntohs(record.slid));
	CHECK(fault_hits("replies"));
	use_and_end(pair);
}

/* As ibacm does between subnets: one record for the CM, and one for each direction of the data. */
static void answer_as_daemon(int fd, struct ibv_path_record record)
{
	struct {
		struct nlmsghdr header;
		struct {
			struct nlattr attr;
			struct ibv_path_data data;
		} __packed paths[3];
	} reply = {};
	const int flags[] = {
		IBV_PATH_FLAG_GMP | IBV_PATH_FLAG_BIDIRECTIONAL,
		IBV_PATH_FLAG_OUTBOUND,
		IBV_PATH_FLAG_INBOUND,
	};

	CHECK(readable(fd, PROMPT_MS));
	CHECK_OK(recv(fd, &reply.header, sizeof(reply.header), 0));
	reply.header.nlmsg_len = sizeof(reply);
	reply.header.nlmsg_flags = 0;
	record.flowlabel_hoplimit = htonl(2);
	for (int i = 0; i < 3; i++) {
		reply.paths[i].attr = (struct nlattr) {
			sizeof(reply.paths[i]), LS_NLA_TYPE_PATH_RECORD
		};
		reply.paths[i].data.flags = IBV_PATH_FLAG_PRIMARY | flags[i];
		reply.paths[i].data.path = record;
	}
	reply.paths[1].data.path.dlid = htons(ntohs(record.dlid) + 1);
	reply.paths[2].data.path.dlid = htons(ntohs(record.slid) + 1);
	CHECK_OK(send(fd, &reply, sizeof(reply), 0));
}

static void three_records(int unused)
{
	struct sockaddr_nl group = { AF_NETLINK, .nl_groups = BIT(RDMA_NL_GROUP_LS - 1) };
	struct {
		struct nlmsghdr header;
		struct nlattr attr;
		uint32_t ms;
	} set_timeout = {
		{ sizeof(set_timeout), RDMA_NL_GET_TYPE(RDMA_NL_LS, RDMA_NL_LS_OP_SET_TIMEOUT),
		  NLM_F_REQUEST },
		{ NLA_HDRLEN + sizeof(set_timeout.ms), LS_NLA_TYPE_TIMEOUT },
		PROMPT_MS,
	};
	int fd = socket(AF_NETLINK, SOCK_RAW, NETLINK_RDMA);
	struct ibv_path_record record;
	struct rdma_cm_id *id;
	struct pair pair;

	fabric_reset();
	record = path_record(id_resolved(RDMA_PS_TCP, other_service())->route.path_rec);
	id = address_resolved(NULL, peer_addr());
	CHECK_OK(bind(fd, (struct sockaddr *)&group, sizeof(group)));
	CHECK_OK(send(fd, &set_timeout, sizeof(set_timeout), 0));
	CHECK_OK(rdma_resolve_route(id, PROMPT_MS));
	answer_as_daemon(fd, record);
	close(fd);
	EXPECT(id, ROUTE_RESOLVED, 0);
	pair = pair_connect(id, peer_listening(RDMA_PS_TCP, peer_addr()));
	CHECK_EQ(id_query_qp(pair.client).ah_attr.dlid, port_lid("hca1", 1) + 1);
	CHECK_EQ(id_query_qp(pair.server).ah_attr.dlid, port_lid("hca0", 1) + 1);
	CHECK_EQ(id_query_qp(pair.client).ah_attr.is_global, 1);
	disconnect_both(pair.client, pair.server);
}

static int pkey_of_qp(struct rdma_cm_id *id)
{
	__be16 pkey;

	CHECK_EQ(ibv_query_pkey(id->verbs, id->port_num, id_query_qp(id).pkey_index, &pkey), 0);
	return ntohs(pkey);
}

static void in_partition(int unused)
{
	struct pair pair;

	fabric_reset();
	pair = connected(addr_with_port(env.spare_addr, PORT));
	CHECK_EQ(pkey_of_qp(pair.client), PARTITION);
	CHECK_EQ(pkey_of_qp(pair.server), PARTITION & 0x7fff);
	use_and_end(pair);
}

static void outside_partition(int unused)
{
	struct ibv_path_record record;
	struct rdma_cm_id *id;

	fabric_reset();
	record = path_record(id_resolved(RDMA_PS_TCP, peer_addr())->route.path_rec);
	record.pkey = htons(0x8077);
	id = address_resolved(NULL, peer_addr());
	CHECK_OK(id_set_path(id, record));
	EXPECT(id, ROUTE_RESOLVED, 0);
	CHECK_ERRNO(id_connect(id, 0), ENOENT);
	EXPECT_ANY_REASON(NO_PKEY);
}

static void datagrams(int ps)
{
	struct rdma_cm_id *listener, *client, *server;
	struct event answer;

	fabric_reset();
	listener = peer_listening(ps, peer_addr());
	client = id_resolved(ps, peer_addr());
	id_add_qp(client);
	CHECK_OK(id_connect(client, UD_CONNECT_DATA));
	answer = EXPECT_REQUEST(listener);
	CHECK_PADDED(answer.data, UD_CONNECT_DATA, UD_CONNECT_DATA);
	server = answer.id;
	id_add_qp(server);
	CHECK_OK(id_accept(server, UD_REPLY_DATA));
	answer = EXPECT(client, ESTABLISHED, 0);
	CHECK_EQ(answer.ud.ah_attr.dlid, port_lid("hca1", 1));
	CHECK_EQ(answer.ud.qp_num, server->qp->qp_num);
	/* OpenSM's, for a broadcast group. */
	CHECK_EQ(answer.ud.qkey, ps == RDMA_PS_IPOIB ? 0xb1b : RDMA_UDP_QKEY);
	transfer(client, server, &answer.ud);

	client = id_resolved(ps, peer_addr());
	CHECK_OK(id_connect(client, 0));
	CHECK_OK(rdma_reject(EXPECT_REQUEST(listener).id, NULL, 0));
	EXPECT(client, UNREACHABLE, SIDR_REJECTED);
}

static struct pair of_type(enum ibv_qp_type client, enum ibv_qp_type server)
{
	union addr dst = addr_ib(port_gid("hca1", 1), DEFAULT_PKEY, RDMA_PS_IB, PORT);
	union addr src = addr_ib(port_gid("hca0", 1), DEFAULT_PKEY, RDMA_PS_IB, NO_PORT);
	struct pair pair = { id_of_type(server, dst), id_of_type(client, src) };

	CHECK_OK(rdma_listen(pair.listener, 0));
	id_resolve(pair.client, NULL, dst);
	return pair;
}

static void unreliable(int unused)
{
	struct pair pair;

	fabric_reset();
	pair = of_type(IBV_QPT_UC, IBV_QPT_UC);
	use_and_end(pair_connect(pair.client, pair.listener));
}

/* hcasim refuses a mask that has too much or too little for the type. */
static struct ibv_qp_attr follow_cm(struct rdma_cm_id *id, struct ibv_qp *qp)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;
	int mask;

	for (int state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++) {
		attr.qp_state = state;
		CHECK_OK(rdma_init_qp_attr(id, &attr, &mask));
		CHECK_EQ(ibv_modify_qp(qp, &attr, mask), 0);
	}
	CHECK_EQ(ibv_query_qp(qp, &attr, IBV_QP_STATE, &init), 0);
	return attr;
}

static void extended(int unused)
{
	struct rdma_conn_param param = conn_param(0);
	struct ibv_qp *sender, *receiver;
	struct ibv_qp_attr here, there;
	struct event request;
	struct pair pair;

	fabric_reset();
	pair = of_type(IBV_QPT_XRC_SEND, IBV_QPT_XRC_RECV);
	sender = xrc_qp_new(pair.client->verbs, IBV_QPT_XRC_SEND);
	param.qp_num = sender->qp_num;
	CHECK_OK(rdma_connect(pair.client, &param));
	request = EXPECT_REQUEST(pair.listener);
	CHECK_EQ(request.conn.initiator_depth, 0);
	pair.server = request.id;
	receiver = xrc_qp_new(pair.server->verbs, IBV_QPT_XRC_RECV);
	there = follow_cm(pair.server, receiver);
	param.qp_num = receiver->qp_num;
	CHECK_OK(rdma_accept(pair.server, &param));
	CHECK_EQ(EXPECT(pair.client, CONNECT_RESPONSE, 0).conn.srq, 1);
	here = follow_cm(pair.client, sender);
	CHECK_OK(rdma_establish(pair.client));
	EXPECT(pair.server, ESTABLISHED, 0);
	CHECK_EQ(here.dest_qp_num, receiver->qp_num);
	CHECK_EQ(there.dest_qp_num, sender->qp_num);
	CHECK_EQ(here.sq_psn, there.rq_psn);

	/* The receiving QP is shared, and outlives its id. */
	id_free(pair.server);
	EXPECT_QUIET(pair.client);
	CHECK_OK(rdma_disconnect(pair.client));
	EXPECT(pair.client, DISCONNECTED, 0);
}

static void lost_messages(int unused)
{
	static const char * const messages[] = { CM_REQ, CM_REP, CM_RTU, CM_DREQ, CM_DREP };
	struct rdma_cm_id *listener;

	fabric_reset();
	listener = peer_listening(RDMA_PS_TCP, peer_addr());
	for (size_t i = 0; i < ARRAY_SIZE(messages); i++) {
		fault("lost", "drop", "%s count=1", messages[i]);
		use_and_end(pair_connect(id_resolved(RDMA_PS_TCP, peer_addr()), listener));
		CHECK_EQ(fault_hits("lost"), 1);
		fault_clear("lost");
	}
}

static void manager_restarts(int unused)
{
	struct rdma_cm_id *id;
	struct pair pair;

	fabric_reset();
	pair = connected(other_service());
	id = address_resolved(NULL, peer_addr());
	fabric_do("sm_stop");
	pair_transfer(&pair);
	/* With OpenSM stopped, the kernel of its host answers the query with an error. */
	CHECK_OK(rdma_resolve_route(id, PROMPT_MS));
	EXPECT(id, ROUTE_ERROR, -EINVAL);
	EXPECT_ANY_REASON(SA_REFUSED);
	fabric_do("sm_start \"$SM_SETTINGS\"");
	EXPECT_QUIET_FOR(pair.client, 0);
	EXPECT_QUIET_FOR(pair.server, 0);
	use_and_end(pair);
	CHECK_OK(rdma_resolve_route(id, PROMPT_MS));
	EXPECT(id, ROUTE_RESOLVED, 0);
	use_and_end(pair_connect(id, peer_listening(RDMA_PS_TCP, peer_addr())));
}

static struct pair connected_to(const char *hca)
{
	union addr dst = addr_ib(port_gid(hca, 1), DEFAULT_PKEY, RDMA_PS_TCP, PORT);
	struct rdma_cm_id *client = id_new(RDMA_PS_TCP);
	union addr src = own_gid_addr(DEFAULT_PKEY);

	id_resolve(client, &src, dst);
	return pair_connect(client, id_listening(RDMA_PS_TCP, dst));
}

/* The data path is lost with the LID, but both ends can still agree on that. */
static void lid_changes(int unused)
{
	struct pair pair;

	fabric_reset();
	pair = connected_to("hca2");
	fabric_do("sm_set_lid hca2 %d \"$SM_SETTINGS\"", NEW_LID);
	CHECK_OK(rdma_disconnect(pair.server));
	EXPECT(pair.client, DISCONNECTED, 0);
	CHECK_OK(rdma_disconnect(pair.client));
	/* With the distribution's modules, no DREP finds the new LID. */
	if (modules_are_ours())
		EXPECT(pair.server, DISCONNECTED, 0);
	else
		EXPECT_QUIET(pair.server);
	id_free(pair.server);
	id_free(pair.listener);

	pair = connected_to("hca2");
	CHECK_EQ(id_query_qp(pair.client).ah_attr.dlid, NEW_LID);
	use_and_end(pair);
}

static void storm_shares_paths(int unused)
{
	long long start = now_ms();
	struct storm *storm;
	union addr dst;
	int home;

	fabric_reset();
	home = enter_netns(env.peer_netns);
	dst = storm_new(env.addr2, peer_addr(), 0, false)->dst;
	leave_netns(home);
	storm = storm_of_clients(env.addr, dst, false);
	fault("queries", "count", SA_PATH);
	storm_open(storm, STORM_SIZE);
	/* A query's result is shared for a quarter of a second at least. IPoIB may add its own. */
	CHECK_RANGE(fault_hits("queries"), 1, 4 + (now_ms() - start) / 250);
	CHECK_RANGE(fault_hits("queries"), 1, STORM_SIZE / 4);
	storm_close(storm, STORM_SIZE);
}

/* Each id has a service of its own, and so needs a query of its own. */
static void queries_are_paced(int unused)
{
	struct rdma_cm_id *ids[100], *hurried;
	long long start;
	long sent;

	fabric_reset();
	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		ids[i] = address_resolved(NULL, addr_with_port(env.addr2, 30000 + i));
	hurried = address_resolved(NULL, peer_addr());
	fault("slow", "delay", SA_PATH " delay_ms=%d", LONG_MS);
	start = now_ms();
	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		CHECK_OK(rdma_resolve_route(ids[i], LONG_MS));
	/* A silent SA gets two queries in each 100 ms. IPoIB may add its own. */
	fault_await("slow", 8);
	sent = fault_hits("slow");
	CHECK_RANGE(sent, 8, 8 + (now_ms() - start) / 50);

	CHECK_OK(rdma_resolve_route(hurried, SHORT_MS));
	EXPECT(hurried, ROUTE_ERROR, -ETIMEDOUT);
	for (size_t i = 0; i < ARRAY_SIZE(ids); i += 10)
		id_free(ids[i]);
	fault_clear("slow");
	start = now_ms();
	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		if (i % 10)
			EXPECT(ids[i], ROUTE_RESOLVED, 0);
	/* Without the credit that responses give, the rest would take 4 s. */
	CHECK_RANGE(now_ms() - start, 0, PROMPT_MS);
}

static void query_outlives_first_id(int unused)
{
	struct rdma_cm_id *ids[3];

	fabric_reset();
	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		ids[i] = address_resolved(NULL, peer_addr());
	fault("slow", "delay", SA_PATH " delay_ms=%d", LONG_MS);
	CHECK_OK(rdma_resolve_route(ids[0], LONG_MS));
	CHECK_OK(rdma_resolve_route(ids[1], LONG_MS));
	CHECK_OK(rdma_resolve_route(ids[2], SHORT_MS));
	id_free(ids[0]);
	EXPECT(ids[2], ROUTE_ERROR, -ETIMEDOUT);
	EXPECT_QUIET(ids[1]);
	fault_clear("slow");
	EXPECT(ids[1], ROUTE_RESOLVED, 0);
}

/* With the SA silent, only a cached path could resolve the route. */
static void expect_forgotten(struct rdma_cm_id *id)
{
	fault("silent", "drop", SA_PATH);
	CHECK_OK(rdma_resolve_route(id, SHORT_MS));
	EXPECT(id, ROUTE_ERROR, -ETIMEDOUT);
	/* IPoIB may have lost its paths too, and needs the SA before the next case's ARP. */
	fault_clear("silent");
	shell("ping -q -c1 -w30 %s >/dev/null", addr_text(peer_addr()));
}

static void answer_expires(int unused)
{
	fabric_reset();
	id_resolved(RDMA_PS_TCP, peer_addr());
	sleep_ms(CACHE_LIFE_MS + 100);
	expect_forgotten(address_resolved(NULL, peer_addr()));
}

/* Its own LID changes there and back, which are two events and leave the path as it was. */
static void event_drops_answer(int unused)
{
	struct rdma_cm_id *second = address_resolved(NULL, peer_addr());
	const char *file = "/sys/kernel/config/hcasim/hcas/hca0/1/lid";
	int lid = port_lid("hca0", 1);

	fabric_reset();
	id_resolved(RDMA_PS_TCP, peer_addr());
	write_file(file, "%d", lid + 2 * NEW_LID);
	write_file(file, "%d", lid);
	sleep_ms(QUIET_MS);
	expect_forgotten(second);
}

static void silence_drops_answer(int unused)
{
	struct rdma_cm_id *second = address_resolved(NULL, peer_addr());

	fabric_reset();
	fault("lost", "drop", CM_REQ);
	CHECK_OK(id_connect(id_resolved(RDMA_PS_TCP, peer_addr()), 0));
	sleep_ms(CACHE_LIFE_MS / 2);
	expect_forgotten(second);
}

/* The second id gets the first one's cached path, and hca0 has no event for the change. */
static void reconnect_after_new_lid(int redirects)
{
	union addr dst = addr_ib(port_gid("hca2", 1), DEFAULT_PKEY, RDMA_PS_TCP, PORT);
	struct rdma_cm_id *first = id_new(RDMA_PS_TCP), *second = id_new(RDMA_PS_TCP);
	union addr src = own_gid_addr(DEFAULT_PKEY);
	int lid = port_lid("hca2", 1) + NEW_LID;
	struct pair pair;

	fabric_reset();
	id_resolve(first, &src, dst);
	id_resolve(second, &src, dst);
	CHECK_EQ(ntohs(second->route.path_rec->dlid), port_lid("hca2", 1));
	if (redirects)
		CHECK_OK(id_set_cm_option(second, MAX_REDIRECTS, &redirects));
	fabric_do("sm_set_lid hca2 %d \"$SM_SETTINGS\"", lid);
	pair = pair_connect(second, id_listening(RDMA_PS_TCP, dst));
	CHECK_EQ(id_query_qp(pair.client).ah_attr.dlid, lid);
	use_and_end(pair);
}

static void shared_path_gone(int unused)
{
	struct rdma_cm_id *second = address_resolved(NULL, peer_addr());

	fabric_reset();
	id_resolved(RDMA_PS_TCP, peer_addr());
	CHECK_OK(rdma_resolve_route(second, PROMPT_MS));
	EXPECT(second, ROUTE_RESOLVED, 0);
	fault("lost", "drop", CM_REQ);
	/* The kernel of the manager's host then refuses every query. */
	fabric_do("sm_stop");
	CHECK_OK(id_connect(second, 0));
	EXPECT(second, UNREACHABLE, -EINVAL);
	EXPECT_ANY_REASON(SA_REFUSED);
	fabric_do("sm_start \"$SM_SETTINGS\"");
}

static void unplug(int fd, int unused)
{
	ipc_recv(fd);
	fabric_do("hca_off hca2");
}

static void hca_goes(int unused)
{
	struct child remover = child_start(unplug, 0);
	union addr src = addr_ib(port_gid("hca2", 1), DEFAULT_PKEY, RDMA_PS_TCP, NO_PORT);
	struct rdma_cm_id *asking;
	struct pair pair;

	fabric_reset();
	pair = connected_to("hca2");
	asking = address_resolved(&src, peer_gid_addr(DEFAULT_PKEY));
	fault("silent", "drop", SA_PATH);
	CHECK_OK(rdma_resolve_route(asking, LONG_MS));
	ipc_send(remover.fd, 0);
	EXPECT_WITHIN(pair.server, DEVICE_REMOVAL, 0, 3 * PROMPT_MS);
	EXPECT(pair.listener, DEVICE_REMOVAL, 0);
	EXPECT(asking, DEVICE_REMOVAL, 0);
	EXPECT(pair.client, DISCONNECTED, 0);
	/*
	 * The removal may wait until we close the device, which happens only when this process
	 * exits.
	 */
	child_kill(remover);
}

static const struct test_case cases[] = {
	CASE(IB, "a path from the SA, for an IPv4 address", over_ipoib, AF_INET),
	CASE(IB, "a path from the SA, for an IPv6 address", over_ipoib, AF_INET6),
	CASE(IB, "no listener, and a reject", refusals),
	CASE(IB, "a slow SA", slow_sa),
	CASE(IB, "a silent SA, and a second try", silent_sa),
	CASE(IB, "the SA knows no such GID", no_path, DEFAULT_PKEY),
	CASE(IB, "the SA knows no path in that partition", no_path, FOREIGN_PKEY),
	CASE(IB, "a port that no manager has set up", no_manager),
	CASE(IB, "a destroy does not wait for the SA", destroy_during_query),
	CASE(IB, "AF_IB to a listener on a GID", native_addresses, false),
	CASE(IB, "AF_IB to a wildcard listener", native_addresses, true),
	CASE(IB, "AF_IB with no source", source_by_gid),
	CASE(IB, "a path of the program's, with path bits", given_path),
	CASE(IB, "inbound and outbound records from a daemon", three_records),
	CASE(IB, "a full and a limited member of a partition", in_partition),
	CASE(IB, "a path in a partition that the port lacks", outside_partition),
	CASE(IB, "SIDR in the UDP port space", datagrams, RDMA_PS_UDP),
	CASE(IB, "SIDR in IPoIB's port space", datagrams, RDMA_PS_IPOIB),
	CASE(IB, "UC", unreliable),
	CASE(IB, "XRC", extended),
	CASE(IB | OURS, "each message lost once", lost_messages),
	CASE(IB, "OpenSM restarts under a connection", manager_restarts),
	CASE(IB, "a LID changes under a connection", lid_changes),
	CASE(IB | OURS, "a storm shares its paths", storm_shares_paths),
	CASE(IB | OURS, "queries for many paths are paced by the SA's responses",
	     queries_are_paced),
	CASE(IB, "a query outlives its first id, and each id has its timeout",
	     query_outlives_first_id),
	CASE(IB, "a path is not kept for long", answer_expires),
	CASE(IB | OURS, "a path is not kept past an event of its device", event_drops_answer),
	CASE(IB, "a path is not kept once a REQ goes unanswered", silence_drops_answer),
	CASE(IB | OURS, "a connect with a shared path finds the peer's new LID",
	     reconnect_after_new_lid),
	CASE(IB | OURS, "so does one that allows redirects", reconnect_after_new_lid, 1),
	CASE(IB | OURS, "one whose shared path is gone fails at once", shared_path_gone),
	CASE(IB, "an HCA goes under a connection and a query", hca_goes),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
