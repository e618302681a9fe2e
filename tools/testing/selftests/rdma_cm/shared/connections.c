// SPDX-License-Identifier: GPL-2.0
/* Whole connections between two local ids: data, depths, QP attributes and events. */
#include "suite.h"

/* siw adds MPA revision 2's four bytes to a length that it keeps in eight bits. */
#define SIW_DATA	251

#define INIT_MASK	(IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS)
#define UC_RTR_MASK	(IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | \
			 IBV_QP_RQ_PSN)
#define RC_RTR_MASK	(UC_RTR_MASK | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER)
#define UC_RTS_MASK	(IBV_QP_STATE | IBV_QP_SQ_PSN)
#define RC_RTS_MASK	(UC_RTS_MASK | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | \
			 IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_TIMEOUT)
#define READ_WRITE	(IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE)
/* Leaves out the flush flags, which depend on the kernel's version. */
#define REMOTE_ACCESS	(READ_WRITE | IBV_ACCESS_REMOTE_ATOMIC)

#define QP_ATTR(id, state, mask)	qp_attr(HERE, id, IBV_QPS_##state, mask)

static struct ibv_qp_attr qp_attr(const char *where, struct rdma_cm_id *id,
				  enum ibv_qp_state state, int want_mask)
{
	struct ibv_qp_attr attr = { .qp_state = state };
	int mask;

	check_errno(where, "rdma_init_qp_attr()", rdma_init_qp_attr(id, &attr, &mask), 0);
	check_eq(where, "the mask", mask, want_mask);
	return attr;
}

/* A listener, and a client with a QP that is ready to connect to it. */
static struct pair prepared(enum rdma_port_space ps)
{
	struct pair pair = { .listener = id_listening(ps, env.addr) };

	pair.client = id_resolved(ps, id_local(pair.listener));
	id_add_qp(pair.client);
	return pair;
}

static struct pair requested(enum rdma_port_space ps)
{
	return pair_requested(id_listening(ps, env.addr), env.addr);
}

/* RoCE delivers the whole @field, padded with zeros; iWARP exactly what was @sent. */
static void check_data(struct event ev, int sent, int field)
{
	int len = env.transport == ROCE ? field : sent;

	CHECK_EQ(ev.len, len);
	CHECK_EQ(ev.has_data, len > 0);
	CHECK_PADDED(ev.data, sent, len);
}

static void connect_data(int len)
{
	struct pair pair = prepared(RDMA_PS_TCP);

	CHECK_OK(id_connect(pair.client, len));
	check_data(EXPECT_REQUEST(pair.listener), len, IB_CONNECT_DATA);
}

static void accept_data(int len)
{
	struct pair pair = requested(RDMA_PS_TCP);

	CHECK_OK(id_accept(pair.server, len));
	check_data(EXPECT(pair.client, ESTABLISHED, 0), len, IB_ACCEPT_DATA);
	check_data(EXPECT(pair.server, ESTABLISHED, 0), 0, 0);
	pair_transfer(&pair);
}

static void reject_data(int len)
{
	struct pair pair = requested(RDMA_PS_TCP);

	CHECK_OK(rdma_reject(pair.server, pattern(), len));
	check_data(EXPECT(pair.client, REJECTED, refused_status()), len, IB_REJECT_DATA);
	CHECK_ERRNO(rdma_reject(pair.server, NULL, 0), EINVAL);
	EXPECT_QUIET(pair.client);
}

static int max_connect_data(enum rdma_port_space ps)
{
	return ps == RDMA_PS_UDP ? UD_CONNECT_DATA : IB_CONNECT_DATA;
}

static void connect_too_long(int ps)
{
	struct pair pair = prepared(ps);

	CHECK_ERRNO(id_connect(pair.client, max_connect_data(ps) + 1), EINVAL);
	EXPECT_QUIET(pair.listener);
	CHECK_OK(id_connect(pair.client, 1));
	check_data(EXPECT_REQUEST(pair.listener), 1, max_connect_data(ps));
}

static void accept_too_long(int unused)
{
	struct pair pair = requested(RDMA_PS_TCP);

	CHECK_ERRNO(id_accept(pair.server, IB_ACCEPT_DATA + 1), EINVAL);
	check_data(EXPECT(pair.client, REJECTED, REJ_CONSUMER), 0, IB_REJECT_DATA);
}

static void reject_too_long(int unused)
{
	struct pair pair = requested(RDMA_PS_TCP);

	CHECK_ERRNO(rdma_reject(pair.server, pattern(), IB_REJECT_DATA + 1), EINVAL);
	EXPECT_QUIET(pair.client);
	CHECK_OK(rdma_reject(pair.server, pattern(), 1));
	check_data(EXPECT(pair.client, REJECTED, REJ_CONSUMER), 1, IB_REJECT_DATA);
}

static void ud_connect_data(int len)
{
	struct pair pair = prepared(RDMA_PS_UDP);

	CHECK_OK(id_connect(pair.client, len));
	check_data(EXPECT_REQUEST(pair.listener), len, UD_CONNECT_DATA);
}

static void ud_accept_data(int len)
{
	struct pair pair = requested(RDMA_PS_UDP);
	union ibv_gid gid = addr_gid(env.addr);
	struct event ev;

	CHECK_OK(id_accept(pair.server, len));
	ev = EXPECT(pair.client, ESTABLISHED, 0);
	check_data(ev, len, UD_REPLY_DATA);
	CHECK_EQ(ev.ud.qp_num, pair.server->qp->qp_num);
	CHECK_EQ(ev.ud.qkey, RDMA_UDP_QKEY);
	CHECK_MEM(&ev.ud.ah_attr.grh.dgid, &gid, sizeof(gid));
	transfer(pair.client, pair.server, &ev.ud);
	EXPECT_QUIET(pair.server);
}

static void ud_reject_data(int len)
{
	struct pair pair = requested(RDMA_PS_UDP);

	CHECK_OK(rdma_reject(pair.server, pattern(), len));
	check_data(EXPECT(pair.client, UNREACHABLE, SIDR_REJECTED), len, UD_REPLY_DATA);
}

static void ud_accept_too_long(int unused)
{
	struct pair pair = requested(RDMA_PS_UDP);

	CHECK_ERRNO(id_accept(pair.server, UD_REPLY_DATA + 1), EINVAL);
	check_data(EXPECT(pair.client, UNREACHABLE, SIDR_REJECTED), 0, UD_REPLY_DATA);
}

static void ud_reject_too_long(int unused)
{
	struct pair pair = requested(RDMA_PS_UDP);

	CHECK_ERRNO(rdma_reject(pair.server, pattern(), UD_REPLY_DATA + 1), EINVAL);
	EXPECT_QUIET(pair.client);
	CHECK_OK(rdma_reject(pair.server, pattern(), 1));
	check_data(EXPECT(pair.client, UNREACHABLE, SIDR_REJECTED), 1, UD_REPLY_DATA);
}

static void ud_qp(int unused)
{
	struct rdma_cm_id *id = id_bound(RDMA_PS_UDP, env.addr);
	int mask = (INIT_MASK & ~IBV_QP_ACCESS_FLAGS) | IBV_QP_QKEY;
	struct ibv_qp_attr attr = QP_ATTR(id, INIT, mask);

	CHECK_EQ(attr.qkey, RDMA_UDP_QKEY);
	CHECK_EQ(attr.port_num, 1);
	id_add_qp(id);
	CHECK_EQ(id_query_qp(id).qp_state, IBV_QPS_RTS);
}

static void qp_before_connect(int unused)
{
	struct rdma_cm_id *id = id_bound(RDMA_PS_TCP, env.addr);
	int mask = env.transport == ROCE ? INIT_MASK : INIT_MASK & ~IBV_QP_PKEY_INDEX;

	for (enum ibv_qp_state state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++) {
		struct ibv_qp_attr attr = qp_attr(HERE, id, state, mask);

		CHECK_EQ(attr.qp_access_flags, 0);
		CHECK_EQ(attr.port_num, 1);
	}
}

static struct rdma_conn_param with_depths(int responder, int initiator, int rnr_retry)
{
	struct rdma_conn_param param = conn_param(0);

	param.responder_resources = responder;
	param.initiator_depth = initiator;
	param.rnr_retry_count = rnr_retry;
	return param;
}

static void check_rc_qp(struct rdma_cm_id *id, struct rdma_cm_id *peer, int responder,
			int initiator, int rnr_retry)
{
	struct ibv_qp_attr rtr = QP_ATTR(id, RTR, RC_RTR_MASK), rts = QP_ATTR(id, RTS, RC_RTS_MASK);
	union ibv_gid gid = addr_gid(env.addr), sgid;

	CHECK_EQ(QP_ATTR(id, INIT, INIT_MASK).qp_access_flags & REMOTE_ACCESS, REMOTE_ACCESS);
	CHECK_EQ(rtr.dest_qp_num, peer->qp->qp_num);
	CHECK_EQ(rtr.rq_psn, QP_ATTR(peer, RTS, RC_RTS_MASK).sq_psn);
	CHECK_RANGE(rtr.rq_psn, 0, 0xffffff);
	CHECK_EQ(rtr.path_mtu, IBV_MTU_1024);
	CHECK_EQ(rtr.max_dest_rd_atomic, responder);
	CHECK_EQ(rtr.min_rnr_timer, 0);
	CHECK_EQ(rtr.ah_attr.is_global, 1);
	CHECK_EQ(rtr.ah_attr.port_num, 1);
	CHECK_MEM(&rtr.ah_attr.grh.dgid, &gid, sizeof(gid));
	CHECK_OK(ibv_query_gid(id->verbs, 1, rtr.ah_attr.grh.sgid_index, &sgid));
	CHECK_MEM(&sgid, &gid, sizeof(gid));
	CHECK_EQ(rts.max_rd_atomic, initiator);
	CHECK_EQ(rts.retry_cnt, 6);
	CHECK_EQ(rts.rnr_retry, rnr_retry);
	CHECK_EQ(id_query_qp(id).qp_state, IBV_QPS_RTS);
}

static void rc_qp(int unused)
{
	struct rdma_conn_param connect = with_depths(8, 4, 5), accept = with_depths(3, 7, 2);
	struct pair pair = prepared(RDMA_PS_TCP);
	struct event ev;

	connect.retry_count = 6;
	connect.flow_control = 1;
	CHECK_OK(rdma_connect(pair.client, &connect));
	ev = EXPECT_REQUEST(pair.listener);
	CHECK_EQ(ev.conn.responder_resources, 4);
	CHECK_EQ(ev.conn.initiator_depth, 8);
	CHECK_EQ(ev.conn.retry_count, 6);
	CHECK_EQ(ev.conn.rnr_retry_count, 5);
	CHECK_EQ(ev.conn.flow_control, 1);
	CHECK_EQ(ev.conn.qp_num, pair.client->qp->qp_num);

	pair.server = ev.id;
	id_add_qp(pair.server);
	CHECK_OK(rdma_accept(pair.server, &accept));
	ev = EXPECT(pair.client, ESTABLISHED, 0);
	CHECK_EQ(ev.conn.responder_resources, 7);
	CHECK_EQ(ev.conn.initiator_depth, 3);
	CHECK_EQ(ev.conn.rnr_retry_count, 2);
	CHECK_EQ(ev.conn.qp_num, pair.server->qp->qp_num);
	EXPECT(pair.server, ESTABLISHED, 0);

	check_rc_qp(pair.client, pair.server, 7, 3, 2);
	check_rc_qp(pair.server, pair.client, 3, 7, 5);
	pair_transfer(&pair);
}

static void no_reads(int unused)
{
	struct rdma_conn_param param = with_depths(0, 0, 7);
	struct pair pair = prepared(RDMA_PS_TCP);

	CHECK_OK(rdma_connect(pair.client, &param));
	pair.server = EXPECT_REQUEST(pair.listener).id;
	CHECK_EQ(QP_ATTR(pair.server, INIT, INIT_MASK).qp_access_flags, IBV_ACCESS_REMOTE_WRITE);
	CHECK_OK(rdma_accept(pair.server, &param));
	EXPECT(pair.client, ESTABLISHED, 0);
	CHECK_EQ(QP_ATTR(pair.client, INIT, INIT_MASK).qp_access_flags, IBV_ACCESS_REMOTE_WRITE);
}

static void iwarp_depths(int unused)
{
	struct rdma_conn_param connect = with_depths(8, 4, 0), accept = with_depths(4, 2, 0);
	int mask = INIT_MASK & ~IBV_QP_PKEY_INDEX;
	struct pair pair = prepared(RDMA_PS_TCP);
	struct event ev;

	CHECK_OK(rdma_connect(pair.client, &connect));
	ev = EXPECT_REQUEST(pair.listener);
	CHECK_EQ(ev.conn.responder_resources, 4);
	CHECK_EQ(ev.conn.initiator_depth, 8);

	pair.server = ev.id;
	id_add_qp(pair.server);
	CHECK_OK(rdma_accept(pair.server, &accept));
	/* siw reports a side's own IRD and ORD from here on. */
	ev = EXPECT(pair.client, ESTABLISHED, 0);
	CHECK_EQ(ev.conn.initiator_depth, 2);
	CHECK_EQ(ev.conn.responder_resources, 4);
	ev = EXPECT(pair.server, ESTABLISHED, 0);
	CHECK_EQ(ev.conn.initiator_depth, 4);
	CHECK_EQ(ev.conn.responder_resources, 2);

	CHECK_EQ(QP_ATTR(pair.server, INIT, mask).qp_access_flags, READ_WRITE);
	CHECK_EQ(QP_ATTR(pair.client, RTR, mask).qp_access_flags, READ_WRITE);
	CHECK_EQ(QP_ATTR(pair.client, RTS, IBV_QP_PORT).port_num, 1);
	CHECK_EQ(id_query_qp(pair.client).qp_state, IBV_QPS_RTS);
	CHECK_EQ(id_query_qp(pair.server).qp_state, IBV_QPS_RTS);
}

/* librdmacm has no other way to an id of this type. */
static struct rdma_cm_id *uc_endpoint(union addr addr, bool passive)
{
	struct rdma_addrinfo info = {
		.ai_flags = passive ? RAI_PASSIVE : 0,
		.ai_family = AF_INET,
		.ai_qp_type = IBV_QPT_UC,
		.ai_port_space = RDMA_PS_IB,
		.ai_src_addr = passive ? &addr.sa : NULL,
		.ai_src_len = passive ? addr_len(addr) : 0,
		.ai_dst_addr = passive ? NULL : &addr.sa,
		.ai_dst_len = passive ? 0 : addr_len(addr),
	};
	struct rdma_cm_id *id;

	CHECK_OK(rdma_create_ep(&id, &info, NULL, NULL));
	CHECK_OK(rdma_migrate_id(id, channel_new()));
	if (passive)
		CHECK_OK(rdma_listen(id, 0));
	return id;
}

static void uc_connection(int unused)
{
	struct pair pair = { .listener = uc_endpoint(env.addr, true) };
	struct event ev;

	pair.client = uc_endpoint(id_local(pair.listener), false);
	id_add_qp(pair.client);
	CHECK_OK(id_connect(pair.client, IB_CONNECT_DATA));
	ev = EXPECT_REQUEST(pair.listener);
	check_data(ev, IB_CONNECT_DATA, IB_CONNECT_DATA);
	pair.server = ev.id;
	id_add_qp(pair.server);
	CHECK_EQ(pair.server->qp->qp_type, IBV_QPT_UC);
	pair_accept(&pair);
	CHECK_EQ(QP_ATTR(pair.server, RTR, UC_RTR_MASK).rq_psn,
		 QP_ATTR(pair.client, RTS, UC_RTS_MASK).sq_psn);
	CHECK_EQ(QP_ATTR(pair.client, RTR, UC_RTR_MASK).rq_psn,
		 QP_ATTR(pair.server, RTS, UC_RTS_MASK).sq_psn);
	pair_transfer(&pair);
	disconnect_both(pair.client, pair.server);
}

static void uc_to_rc(int unused)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_IB, env.addr);
	struct rdma_cm_id *client = uc_endpoint(id_local(listener), false);

	CHECK_OK(id_connect(client, 0));
	EXPECT(client, REJECTED, REJ_CONSUMER);
	EXPECT_QUIET(listener);
}

static void no_listener(int ps)
{
	/* Bound, so that nothing else can be listening there. */
	struct rdma_cm_id *id = id_resolved(ps, id_local(id_bound(ps, env.addr)));

	id_add_qp(id);
	expect_no_listener(id);
	EXPECT_QUIET(id);
}

static void late_listener(int unused)
{
	struct pair pair = { .listener = id_bound(RDMA_PS_TCP, env.addr) };

	pair.client = id_resolved(RDMA_PS_TCP, id_local(pair.listener));
	id_add_qp(pair.client);
	CHECK_ERRNO(id_connect(pair.client, 0), ECONNREFUSED);
	CHECK_OK(rdma_listen(pair.listener, 0));
	CHECK_OK(id_connect(pair.client, 0));
	pair.server = EXPECT_REQUEST(pair.listener).id;
	id_add_qp(pair.server);
	pair_accept(&pair);
	pair_transfer(&pair);
}

static void addresses(int family)
{
	union addr addr = family == AF_INET ? env.addr : env.addr6;
	struct pair pair = pair_established(addr);

	addr = addr_with_port(addr, addr_port(id_local(pair.listener)));
	CHECK_ADDR(rdma_get_local_addr(pair.server), addr);
	CHECK_ADDR(rdma_get_peer_addr(pair.client), addr);
	CHECK_ADDR(rdma_get_peer_addr(pair.server), id_local(pair.client));
	CHECK(!strcmp(pair.server->verbs->device->name, env.device));
	CHECK_EQ(pair.server->port_num, 1);
	CHECK_EQ(pair.client->route.num_paths, env.transport == ROCE);
	CHECK_EQ(pair.server->route.num_paths, env.transport == ROCE);
	pair_transfer(&pair);
}

static void disconnect(int server_first)
{
	struct pair pair = pair_established(env.addr);
	struct rdma_cm_id *first = server_first ? pair.server : pair.client;
	struct rdma_cm_id *second = server_first ? pair.client : pair.server;

	disconnect_both(first, second);
	CHECK_OK(rdma_disconnect(first));
	CHECK_OK(rdma_disconnect(second));
	if (env.transport == ROCE) {
		EXPECT(first, TIMEWAIT_EXIT, 0);
		EXPECT(second, TIMEWAIT_EXIT, 0);
	}
	EXPECT_QUIET(first);
	EXPECT_QUIET_FOR(second, 0);
}

static void destroy_established(int server_first)
{
	struct pair pair = pair_established(env.addr);

	id_free(server_first ? pair.server : pair.client);
	check_data(EXPECT(server_first ? pair.client : pair.server, DISCONNECTED, 0), 0, 0);
}

static void destroy_request(int unused)
{
	struct pair pair = requested(RDMA_PS_TCP);

	id_free(pair.server);
	EXPECT(pair.client, REJECTED, refused_status());
}

static void outlive_listener(int unused)
{
	struct pair pair = requested(RDMA_PS_TCP);
	union addr addr = id_local(pair.listener);

	id_free(pair.listener);
	pair_accept(&pair);
	id_bound(RDMA_PS_TCP, addr);
	pair_transfer(&pair);
}

static void wrong_state(int unused)
{
	struct rdma_cm_id *id = id_bound(RDMA_PS_TCP, env.addr);
	struct pair pair = pair_established(env.addr);
	union addr dst = id_local(pair.listener);

	CHECK_ERRNO(id_bind(id, env.addr), EINVAL);
	CHECK_ERRNO(rdma_resolve_route(id, PROMPT_MS), EINVAL);
	CHECK_ERRNO(id_connect(id, 0), EINVAL);
	CHECK_ERRNO(id_accept(id, 0), EINVAL);
	CHECK_ERRNO(rdma_reject(id, NULL, 0), EINVAL);
	CHECK_ERRNO(rdma_disconnect(id), EINVAL);
	CHECK_ERRNO(rdma_notify(id, IBV_EVENT_COMM_EST), EINVAL);

	CHECK_OK(rdma_resolve_addr(id, NULL, &dst.sa, PROMPT_MS));
	EXPECT(id, ADDR_RESOLVED, 0);
	CHECK_ERRNO(rdma_resolve_addr(id, NULL, &dst.sa, PROMPT_MS), EINVAL);
	CHECK_ERRNO(rdma_listen(id, 0), EINVAL);
	CHECK_ERRNO(id_connect(id, 0), EINVAL);
	CHECK_ERRNO(rdma_resolve_route(id, 0), EINVAL);
	CHECK_OK(rdma_resolve_route(id, PROMPT_MS));
	EXPECT(id, ROUTE_RESOLVED, 0);
	CHECK_ERRNO(rdma_resolve_route(id, PROMPT_MS), EINVAL);

	CHECK_ERRNO(rdma_listen(pair.listener, 0), EINVAL);
	CHECK_ERRNO(id_connect(pair.listener, 0), EINVAL);
	CHECK_ERRNO(id_connect(pair.client, 0), EINVAL);
	CHECK_ERRNO(rdma_reject(pair.server, NULL, 0), EINVAL);
	pair_transfer(&pair);
	disconnect_both(pair.client, pair.server);
}

static const struct test_case cases[] = {
	CASE(BOTH, "connect with no data", connect_data, 0),
	CASE(BOTH, "connect with 1 byte", connect_data, 1),
	CASE(ROCE, "connect with 56 bytes", connect_data, IB_CONNECT_DATA),
	CASE(ROCE, "connect with 57 bytes fails and can be repeated", connect_too_long,
	     RDMA_PS_TCP),
	CASE(IWARP, "connect with 251 bytes", connect_data, SIW_DATA),
	CASE(BOTH, "accept with no data", accept_data, 0),
	CASE(BOTH, "accept with 1 byte", accept_data, 1),
	CASE(ROCE, "accept with 196 bytes", accept_data, IB_ACCEPT_DATA),
	CASE(ROCE, "accept with 197 bytes fails and rejects", accept_too_long),
	CASE(IWARP, "accept with 251 bytes", accept_data, SIW_DATA),
	CASE(BOTH, "reject with no data", reject_data, 0),
	CASE(ROCE, "reject with 148 bytes", reject_data, IB_REJECT_DATA),
	CASE(ROCE, "reject with 149 bytes fails and can be repeated", reject_too_long),
	CASE(IWARP, "reject with 251 bytes", reject_data, SIW_DATA),
	CASE(ROCE, "UD connect with no data", ud_connect_data, 0),
	CASE(ROCE, "UD connect with 180 bytes", ud_connect_data, UD_CONNECT_DATA),
	CASE(ROCE, "UD connect with 181 bytes fails", connect_too_long, RDMA_PS_UDP),
	CASE(ROCE, "UD accept with no data", ud_accept_data, 0),
	CASE(ROCE, "UD accept with 136 bytes", ud_accept_data, UD_REPLY_DATA),
	CASE(ROCE, "UD accept with 137 bytes fails and rejects", ud_accept_too_long),
	CASE(ROCE, "UD reject with no data", ud_reject_data, 0),
	CASE(ROCE, "UD reject with 136 bytes", ud_reject_data, UD_REPLY_DATA),
	CASE(ROCE, "UD reject with 137 bytes fails and can be repeated", ud_reject_too_long),
	CASE(ROCE, "UD QP attributes", ud_qp),
	CASE(BOTH, "QP attributes before a connection", qp_before_connect),
	CASE(ROCE, "RC read depths, retry counts and QP attributes", rc_qp),
	CASE(ROCE, "no remote reads without responder resources", no_reads),
	CASE(IWARP, "read depths and QP attributes", iwarp_depths),
	CASE(ROCE, "UC connection", uc_connection),
	CASE(ROCE, "an RC listener refuses UC", uc_to_rc),
	CASE(BOTH, "no listener", no_listener, RDMA_PS_TCP),
	CASE(ROCE, "no UD listener", no_listener, RDMA_PS_UDP),
	CASE(IWARP, "a refused connect can be repeated", late_listener),
	CASE(BOTH, "IPv4 addresses on both sides", addresses, AF_INET),
	CASE(BOTH, "IPv6 addresses on both sides", addresses, AF_INET6),
	CASE(BOTH, "the client disconnects", disconnect, false),
	CASE(BOTH, "the server disconnects", disconnect, true),
	CASE(BOTH, "the client destroys its established id", destroy_established, false),
	CASE(BOTH, "the server destroys its established id", destroy_established, true),
	CASE(BOTH, "destroying a request refuses it", destroy_request),
	CASE(BOTH, "a child outlives its listener and holds no port", outlive_listener),
	CASE(BOTH, "calls in the wrong state fail and change nothing", wrong_state),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
