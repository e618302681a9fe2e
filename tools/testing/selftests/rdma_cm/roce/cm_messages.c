// SPDX-License-Identifier: GPL-2.0
/* What goes on the wire, and what each message does in each state, against a scripted CM. */
#include "scripted_cm.h"
#include "suite.h"

#define VENDOR		0xa1b2c3
#define ECE_OPTIONS	0x11223344

static struct ibv_qp_attr qp_attr(struct rdma_cm_id *id, enum ibv_qp_state state)
{
	struct ibv_qp_attr attr = { .qp_state = state };
	int mask;

	CHECK_OK(rdma_init_qp_attr(id, &attr, &mask));
	return attr;
}

static void check_ip_header(void *data, struct rdma_cm_id *id, struct peer *peer)
{
	struct ip_header want = ip_header(id_local(id), peer->addr);

	CHECK_MEM(data, &want, sizeof(want));
}

static void req_fields(int unused)
{
	struct rdma_conn_param param = conn_param(5);
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_resolved(peer, RDMA_PS_TCP);
	union ibv_gid local = addr_gid(env.addr), remote = addr_gid(peer->addr);
	struct mad req;

	param.responder_resources = 9;
	param.initiator_depth = 4;
	param.retry_count = 200;
	param.rnr_retry_count = 8;
	param.flow_control = 1;
	param.srq = 1;
	CHECK_OK(rdma_connect(id, &param));
	req = PEER_EXPECT(peer, REQ);
	CHECK_FIELD(&req, REQ_SERVICE, service_id(RDMA_PS_TCP, PEER_PORT));
	CHECK_FIELD(&req, REQ_GUID, be64toh(env.guid));
	CHECK_FIELD(&req, REQ_QPN, param.qp_num);
	CHECK_FIELD(&req, REQ_RESPONDER, 9);
	CHECK_FIELD(&req, REQ_INITIATOR, 4);
	CHECK_FIELD(&req, REQ_RETRY, 7);
	CHECK_FIELD(&req, REQ_RNR_RETRY, 7);
	CHECK_FIELD(&req, REQ_FLOW_CONTROL, 1);
	CHECK_FIELD(&req, REQ_SRQ, 1);
	CHECK_FIELD(&req, REQ_TRANSPORT, 0);
	CHECK_FIELD(&req, REQ_REMOTE_TIMEOUT, CM_RESPONSE_TIMEOUT);
	CHECK_FIELD(&req, REQ_LOCAL_TIMEOUT, CM_RESPONSE_TIMEOUT);
	CHECK_FIELD(&req, REQ_CM_RETRIES, CM_RETRIES);
	CHECK_FIELD(&req, REQ_PKEY, 0xffff);
	CHECK_FIELD(&req, REQ_MTU, IBV_MTU_1024);
	CHECK_FIELD(&req, REQ_LOCAL_LID, 0xffff);
	CHECK_FIELD(&req, REQ_REMOTE_LID, 0xffff);
	CHECK_FIELD(&req, REQ_SUBNET_LOCAL, 0);
	CHECK_FIELD(&req, REQ_HOP_LIMIT, read_number("/proc/sys/net/ipv4/ip_default_ttl"));
	CHECK_FIELD(&req, REQ_FLOW_LABEL, (31 * addr_port(id_local(id)) + PEER_PORT) & 0xfffff);
	CHECK_FIELD(&req, REQ_TRAFFIC_CLASS, 0);
	CHECK_FIELD(&req, REQ_SL, 0);
	/* Packet life 16, and rxe's ack delay of 15 is too small to count. */
	CHECK_FIELD(&req, REQ_ACK_TIMEOUT, 17);
	CHECK_MEM(mad_at(&req, REQ_LOCAL_GID), &local, sizeof(local));
	CHECK_MEM(mad_at(&req, REQ_REMOTE_GID), &remote, sizeof(remote));
	CHECK_PADDED(mad_at(&req, REQ_ALT_PATH), 0, 44);
	check_ip_header(mad_at(&req, REQ_DATA), id, peer);
	CHECK_PADDED(mad_at(&req, REQ_DATA) + sizeof(struct ip_header), 5, IB_CONNECT_DATA);
}

static void active_qp(int unused)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive(peer, REQ_SENT);
	struct mad req = peer->last_request, rep = peer_rep(peer);
	struct ibv_qp_attr rtr, rts;
	struct event ev;

	mad_set(&rep, REP_RESPONDER, 200);
	mad_set(&rep, REP_INITIATOR, 201);
	mad_set(&rep, REP_RNR_RETRY, 3);
	mad_set(&rep, REP_ACK_DELAY, 18);
	mad_set(&rep, REP_SRQ, 1);
	peer_send(peer, rep);
	ev = EXPECT(id, CONNECT_RESPONSE, 0);
	CHECK_EQ(ev.conn.responder_resources, 201);
	CHECK_EQ(ev.conn.initiator_depth, 200);
	CHECK_EQ(ev.conn.srq, 1);
	CHECK_EQ(ev.conn.qp_num, PEER_QPN);

	rtr = qp_attr(id, IBV_QPS_RTR);
	rts = qp_attr(id, IBV_QPS_RTS);
	CHECK_EQ(rtr.dest_qp_num, PEER_QPN);
	CHECK_EQ(rtr.rq_psn, mad_get(&req, REQ_PSN));
	CHECK_EQ(rtr.max_dest_rd_atomic, 201);
	CHECK_EQ(rts.sq_psn, PEER_PSN);
	CHECK_EQ(rts.max_rd_atomic, 200);
	CHECK_EQ(rts.rnr_retry, 3);
	/* The larger of 17 and 18, and one more because they are so close. */
	CHECK_EQ(rts.timeout, 19);

	PEER_EXPECT_QUIET(peer);
	CHECK_OK(rdma_establish(id));
	rep = PEER_EXPECT(peer, RTU);
	CHECK_FIELD(&rep, LOCAL_ID, mad_get(&req, LOCAL_ID));
	EXPECT_QUIET(id);
}

static void passive_qp(int unused)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr);
	struct rdma_conn_param param = conn_param(5);
	struct peer *peer = peer_new();
	struct mad req = peer_req(peer, listener), rep;
	union ibv_gid gid = addr_gid(peer->addr);
	struct ibv_qp_attr rtr, rts;
	struct rdma_cm_id *id;

	mad_set(&req, REQ_MTU, IBV_MTU_4096);
	mad_set(&req, REQ_RETRY, 5);
	mad_set(&req, REQ_RNR_RETRY, 4);
	mad_set(&req, REQ_ACK_TIMEOUT, 12);
	mad_set(&req, REQ_TRAFFIC_CLASS, 0x68);
	mad_set(&req, REQ_SL, 3);
	mad_set(&req, REQ_HOP_LIMIT, 9);
	peer_send(peer, req);
	id = EXPECT_REQUEST(listener).id;
	CHECK_ADDR(rdma_get_peer_addr(id), peer->addr);

	param.responder_resources = 6;
	param.initiator_depth = 2;
	param.rnr_retry_count = 99;
	param.flow_control = 1;
	CHECK_OK(rdma_accept(id, &param));
	rep = PEER_EXPECT(peer, REP);
	CHECK_FIELD(&rep, REP_QPN, param.qp_num);
	CHECK_FIELD(&rep, REP_GUID, be64toh(env.guid));
	CHECK_FIELD(&rep, REP_RESPONDER, 6);
	CHECK_FIELD(&rep, REP_INITIATOR, 2);
	CHECK_FIELD(&rep, REP_RNR_RETRY, 7);
	CHECK_FIELD(&rep, REP_FLOW_CONTROL, 1);
	CHECK_FIELD(&rep, REP_SRQ, 0);
	CHECK_FIELD(&rep, REP_ACK_DELAY, 15);
	CHECK_PADDED(mad_at(&rep, REP_DATA), 5, IB_ACCEPT_DATA);

	rtr = qp_attr(id, IBV_QPS_RTR);
	rts = qp_attr(id, IBV_QPS_RTS);
	CHECK_EQ(rtr.dest_qp_num, PEER_QPN);
	CHECK_EQ(rtr.rq_psn, mad_get(&rep, REP_PSN));
	CHECK_EQ(rtr.path_mtu, IBV_MTU_4096);
	CHECK_EQ(rtr.ah_attr.sl, 3);
	CHECK_EQ(rtr.ah_attr.grh.traffic_class, 0x68);
	CHECK_EQ(rtr.ah_attr.grh.hop_limit, read_number("/proc/sys/net/ipv4/ip_default_ttl"));
	CHECK_MEM(&rtr.ah_attr.grh.dgid, &gid, sizeof(gid));
	CHECK_EQ(rts.sq_psn, PEER_PSN);
	CHECK_EQ(rts.retry_cnt, 5);
	CHECK_EQ(rts.rnr_retry, 4);
	CHECK_EQ(rts.timeout, 12);
}

static void options(int unused)
{
	struct ibv_ece ece = { .vendor_id = VENDOR, .options = ECE_OPTIONS };
	struct rdma_cm_id *id = id_new(RDMA_PS_TCP);
	struct peer *peer = peer_new();
	struct mad mad;

	CHECK_OK(id_set_byte(id, RDMA_OPTION_ID_TOS, 0x68));
	CHECK_OK(id_set_byte(id, RDMA_OPTION_ID_ACK_TIMEOUT, 20));
	id_resolve(id, NULL, peer->addr);
	CHECK_OK(rdma_set_local_ece(id, &ece));
	CHECK_OK(id_connect(id, 0));
	mad = PEER_EXPECT(peer, REQ);
	CHECK_FIELD(&mad, REQ_TRAFFIC_CLASS, 0x68);
	CHECK_FIELD(&mad, REQ_ACK_TIMEOUT, 20);
	CHECK_FIELD(&mad, REQ_VENDOR, VENDOR);
	CHECK_FIELD(&mad, MAD_ATTR_MOD, ECE_OPTIONS);

	mad = peer_rep(peer);
	mad_set(&mad, REP_ACK_DELAY, 25);
	mad_set(&mad, REP_VENDOR_HIGH, 1);
	mad_set(&mad, REP_VENDOR_MID, 2);
	mad_set(&mad, REP_VENDOR_LOW, 3);
	mad_set(&mad, MAD_ATTR_MOD, 4);
	peer_send(peer, mad);
	EXPECT(id, CONNECT_RESPONSE, 0);
	CHECK_EQ(qp_attr(id, IBV_QPS_RTS).timeout, 20);
	CHECK_OK(rdma_get_remote_ece(id, &ece));
	CHECK_EQ(ece.vendor_id, 0x010203);
	CHECK_EQ(ece.options, 4);
}

static void sidr_active(int qkey)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_resolved(peer, RDMA_PS_UDP);
	struct mad req, rep;

	id_add_qp(id);
	CHECK_OK(id_connect(id, 5));
	req = PEER_EXPECT(peer, SIDR_REQ);
	CHECK_FIELD(&req, SIDR_REQ_PKEY, 0xffff);
	CHECK_FIELD(&req, SIDR_REQ_SERVICE, service_id(RDMA_PS_UDP, PEER_PORT));
	check_ip_header(mad_at(&req, SIDR_REQ_DATA), id, peer);
	CHECK_PADDED(mad_at(&req, SIDR_REQ_DATA) + sizeof(struct ip_header), 5, UD_CONNECT_DATA);

	rep = peer_sidr_rep(peer, &req, SIDR_OK);
	mad_set(&rep, SIDR_REP_QKEY, qkey);
	peer_send(peer, rep);
	peer_send(peer, rep);
	if (qkey == RDMA_UDP_QKEY)
		CHECK_EQ(EXPECT(id, ESTABLISHED, 0).ud.qp_num, PEER_QPN);
	else
		EXPECT(id, ADDR_ERROR, -EINVAL);
	EXPECT_QUIET(id);
}

static void sidr_passive(int unused)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_UDP, env.addr), *id;
	struct rdma_conn_param param = conn_param(5);
	struct peer *peer = peer_new();
	struct mad req = peer_sidr_req(peer, listener), rep;

	peer_send(peer, req);
	id = EXPECT_REQUEST(listener).id;
	CHECK_ADDR(rdma_get_peer_addr(id), peer->addr);
	peer_send(peer, req);
	EXPECT_QUIET(listener);
	CHECK_OK(rdma_accept(id, &param));
	rep = PEER_EXPECT(peer, SIDR_REP);
	CHECK_FIELD(&rep, LOCAL_ID, peer->id);
	CHECK_FIELD(&rep, SIDR_REP_STATUS, SIDR_OK);
	CHECK_FIELD(&rep, SIDR_REP_QPN, param.qp_num);
	CHECK_FIELD(&rep, SIDR_REP_QKEY, RDMA_UDP_QKEY);
	CHECK_FIELD(&rep, SIDR_REP_SERVICE, mad_get(&req, SIDR_REQ_SERVICE));
	CHECK_PADDED(mad_at(&rep, SIDR_REP_DATA), 5, UD_REPLY_DATA);
}

static void destroy_in(int state)
{
	struct peer *peer = peer_new();
	struct mad mad;

	id_free(peer_drive(peer, state));
	switch (state) {
	case REQ_SENT:
		mad = PEER_EXPECT_REJ(peer, ABOUT_OTHER, REJ_TIMEOUT);
		CHECK_FIELD(&mad, LOCAL_ID, peer->remote_id);
		CHECK_FIELD(&mad, REJ_INFO_LEN, sizeof(env.guid));
		CHECK_FIELD(&mad, REJ_INFO_GUID, be64toh(env.guid));
		break;
	case REP_RECEIVED:
		PEER_EXPECT_REJ(peer, ABOUT_REP, REJ_CONSUMER);
		break;
	case REQ_RECEIVED:
		mad = PEER_EXPECT_REJ(peer, ABOUT_REQ, REJ_CONSUMER);
		CHECK_PADDED(mad_at(&mad, REJ_DATA), 0, IB_REJECT_DATA);
		break;
	case REP_SENT:
		PEER_EXPECT_REJ(peer, ABOUT_OTHER, REJ_CONSUMER);
		break;
	case ACTIVE_ESTABLISHED:
	case PASSIVE_ESTABLISHED:
		mad = PEER_EXPECT(peer, DREQ);
		CHECK_FIELD(&mad, LOCAL_ID, peer->remote_id);
		CHECK_FIELD(&mad, REMOTE_ID, peer->id);
		CHECK_FIELD(&mad, DREQ_QPN, PEER_QPN);
		peer_send(peer, peer_plain(peer, DREP));
		break;
	case DREQ_RECEIVED:
		PEER_EXPECT(peer, DREP);
		break;
	}
	PEER_EXPECT_QUIET(peer);
}

static void rej_in(int state)
{
	enum mad_about about = state == REQ_SENT ? ABOUT_REQ :
			       state == REP_SENT ? ABOUT_REP : ABOUT_OTHER;
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive(peer, state);
	struct mad rej = peer_rej(peer, about, REJ_VENDOR_OPTION);
	struct event ev;

	if (state == REQ_SENT)
		mad_set(&rej, LOCAL_ID, 0);
	memcpy(mad_at(&rej, REJ_DATA), pattern(), IB_REJECT_DATA);
	peer_send(peer, rej);
	peer_send(peer, rej);
	ev = EXPECT(id, REJECTED, REJ_VENDOR_OPTION);
	CHECK_EQ(ev.len, IB_REJECT_DATA);
	CHECK_MEM(ev.data, pattern(), IB_REJECT_DATA);
	EXPECT_QUIET(id);
	id_free(id);
	PEER_EXPECT_QUIET(peer);
}

/* A sender that gives up may never have learnt our communication id. */
static void timeout_rej(int state)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive(peer, state);
	struct mad rej = peer_rej(peer, ABOUT_OTHER, REJ_TIMEOUT);

	mad_set(&rej, REMOTE_ID, 0);
	peer_send(peer, rej);
	if (state == REP_SENT) {
		EXPECT(id, REJECTED, REJ_TIMEOUT);
	} else {
		EXPECT_QUIET(id);
		CHECK_ERRNO(id_accept(id, 0), EINVAL);
	}
	PEER_EXPECT_QUIET(peer);
}

static void dreq_for_rtu(int unused)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive(peer, REP_SENT);

	peer_send(peer, peer_dreq(peer));
	EXPECT(id, DISCONNECTED, 0);
	peer_send(peer, peer_plain(peer, RTU));
	EXPECT_QUIET(id);
	peer_finish(peer, id, DREQ_RECEIVED);
}

static void dreq_waits_for_user(int unused)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive(peer, REQ_RECEIVED);

	id_add_qp(id);
	CHECK_OK(id_accept(id, 0));
	PEER_EXPECT(peer, REP);
	peer_send(peer, peer_plain(peer, RTU));
	EXPECT(id, ESTABLISHED, 0);
	peer->tid++;
	peer_send(peer, peer_dreq(peer));
	CHECK_EQ(EXPECT(id, DISCONNECTED, 0).len, 0);
	PEER_EXPECT_QUIET(peer);
	CHECK_EQ(id_query_qp(id).qp_state, IBV_QPS_RTS);
	peer_finish(peer, id, DREQ_RECEIVED);
	CHECK_EQ(id_query_qp(id).qp_state, IBV_QPS_ERR);
}

static void crossing_dreqs(int unused)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive(peer, ACTIVE_DREQ_SENT);
	struct mad drep = peer_plain(peer, DREP);

	peer->tid++;
	peer_send(peer, peer_dreq(peer));
	EXPECT(id, DISCONNECTED, 0);
	peer_finish(peer, id, DREQ_RECEIVED);
	peer_send(peer, drep);
	EXPECT(id, TIMEWAIT_EXIT, 0);
	EXPECT_QUIET(id);
}

static void notify(int unused)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive(peer, REP_SENT);

	CHECK_OK(rdma_notify(id, IBV_EVENT_COMM_EST));
	EXPECT(id, ESTABLISHED, 0);
	CHECK_ERRNO(rdma_notify(id, IBV_EVENT_COMM_EST), EISCONN);
	peer_send(peer, peer_plain(peer, RTU));
	EXPECT_QUIET(id);
	peer_finish(peer, id, PASSIVE_ESTABLISHED);
}

static void duplicate_req(int state)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr);
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive_passive(peer, listener, state);

	/* Let the request's handler return: while it runs, a duplicate may get silence. */
	EXPECT_QUIET(listener);
	for (int i = 0; i < 2; i++) {
		peer_send(peer, peer_req(peer, listener));
		if (state == REQ_RECEIVED) {
			struct mad mra = PEER_EXPECT(peer, MRA);

			CHECK_FIELD(&mra, MRA_ABOUT, ABOUT_REQ);
			CHECK_FIELD(&mra, MRA_TIMEOUT, CM_MRA_TIMEOUT);
		}
	}
	PEER_EXPECT_QUIET(peer);
	EXPECT_QUIET_FOR(listener, 0);
	peer_finish(peer, id, state);
}

static void duplicate_rep(int state)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive(peer, state);

	EXPECT_QUIET(id);
	for (int i = 0; i < 2; i++) {
		struct mad answer;

		peer_send(peer, peer_rep(peer));
		answer = PEER_EXPECT(peer, state == REP_RECEIVED ? MRA : RTU);
		if (state == REP_RECEIVED) {
			CHECK_FIELD(&answer, MRA_ABOUT, ABOUT_REP);
			CHECK_FIELD(&answer, MRA_TIMEOUT, CM_MRA_TIMEOUT);
		}
	}
	peer_finish(peer, id, state);
}

static void duplicate_rtu_dreq(int unused)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive(peer, PASSIVE_ESTABLISHED);

	peer_send(peer, peer_plain(peer, RTU));
	EXPECT_QUIET(id);
	peer_send(peer, peer_dreq(peer));
	EXPECT(id, DISCONNECTED, 0);
	peer_send(peer, peer_dreq(peer));
	EXPECT_QUIET(id);
	PEER_EXPECT_QUIET(peer);
	peer_finish(peer, id, DREQ_RECEIVED);
	peer_send(peer, peer_dreq(peer));
	PEER_EXPECT(peer, DREP);
	EXPECT(id, TIMEWAIT_EXIT, 0);
}

static void unknown_dreq(int unused)
{
	struct peer *peer = peer_new();
	struct mad drep;

	peer->remote_id = 0x0badc0de;
	peer_send(peer, peer_dreq(peer));
	drep = PEER_EXPECT(peer, DREP);
	CHECK_FIELD(&drep, LOCAL_ID, peer->remote_id);
}

/* The REJ and the old connection's DREQ may leave in either order. */
static void expect_stale(struct peer *peer, enum mad_about about, struct peer *old,
			 struct rdma_cm_id *old_id)
{
	bool got_rej = false, got_dreq = false;
	struct mad mad;

	while (!got_rej || !got_dreq) {
		CHECK(peer_receive(peer, &mad, PROMPT_MS));
		if (mad_get(&mad, MAD_ATTR) == REJ) {
			CHECK_FIELD(&mad, REJ_REASON, REJ_STALE);
			CHECK_FIELD(&mad, REJ_ABOUT, about);
			CHECK_FIELD(&mad, REMOTE_ID, peer->id);
			got_rej = true;
		} else if (memcmp(&mad, &peer->last_request, sizeof(mad))) {
			CHECK_FIELD(&mad, MAD_ATTR, DREQ);
			CHECK_FIELD(&mad, LOCAL_ID, old->remote_id);
			CHECK_FIELD(&mad, REMOTE_ID, old->id);
			old->tid = mad_get(&mad, MAD_TID);
			got_dreq = true;
		}
	}
	peer_finish(old, old_id, ACTIVE_DREQ_SENT);
}

static void stale_req(int unused)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr);
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive_passive(peer, listener, PASSIVE_ESTABLISHED);
	struct peer old = *peer;

	peer_renew(peer);
	peer_send(peer, peer_req(peer, listener));
	expect_stale(peer, ABOUT_REQ, &old, id);
	EXPECT_QUIET(listener);
}

static void stale_rep(int unused)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive(peer, ACTIVE_ESTABLISHED);
	struct peer old = *peer;

	peer_renew(peer);
	peer_drive(peer, REQ_SENT);
	peer_send(peer, peer_rep(peer));
	expect_stale(peer, ABOUT_REP, &old, id);
}

/* A connection whose REQ has an ack timeout of 2^@exponent * 4 us, at the start of timewait. */
static struct rdma_cm_id *in_timewait(struct peer *peer, struct rdma_cm_id *listener, int exponent)
{
	struct mad req = peer_req(peer, listener);
	struct rdma_cm_id *id;

	mad_set(&req, REQ_ACK_TIMEOUT, exponent);
	peer_send(peer, req);
	id = EXPECT_REQUEST(listener).id;
	peer_finish(peer, id, REQ_RECEIVED);
	return id;
}

static void timewait_length(int unused)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr);
	struct peer *peer = peer_new();
	long long start = now_ms();

	EXPECT(in_timewait(peer, listener, 18), TIMEWAIT_EXIT, 0);
	CHECK(now_ms() - start >= 1024);
}

static void reuse_in_timewait(int unused)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr);
	struct peer *peer = peer_new();
	struct rdma_cm_id *old = in_timewait(peer, listener, 23);

	peer_renew(peer);
	peer_finish(peer, peer_drive_passive(peer, listener, REQ_RECEIVED), REQ_RECEIVED);
	EXPECT_QUIET_FOR(old, 0);
}

static void declared_retries(int unused)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr), *id;
	struct peer *peer = peer_new();
	struct mad req = peer_req(peer, listener);
	long long start;

	mad_set(&req, REQ_LOCAL_TIMEOUT, 16);
	mad_set(&req, REQ_CM_RETRIES, 3);
	peer_send(peer, req);
	id = EXPECT_REQUEST(listener).id;
	start = now_ms();
	CHECK_OK(id_accept(id, 0));
	PEER_EXPECT(peer, REP);
	EXPECT(id, UNREACHABLE, -ETIMEDOUT);
	CHECK(now_ms() - start >= 1000);
	CHECK_EQ(peer_count_duplicates(peer, &peer->last_request, 0), 3);
}

static const struct test_case cases[] = {
	CASE(ROCE, "the fields of a REQ", req_fields),
	CASE(ROCE, "a REP sets up the active QP", active_qp),
	CASE(ROCE, "a REQ sets up the passive QP, and the fields of a REP", passive_qp),
	CASE(ROCE, "ToS, ack timeout and ECE reach the wire", options),
	CASE(ROCE, "the fields of a SIDR request; its reply counts once", sidr_active,
	     RDMA_UDP_QKEY),
	CASE(ROCE, "a SIDR reply with Q_Key 0", sidr_active, 0),
	CASE(ROCE, "a SIDR reply with another Q_Key", sidr_active, RDMA_UDP_QKEY + 1),
	CASE(ROCE, "the fields of a SIDR reply; its request counts once", sidr_passive),
	CASE(ROCE, "destroy after sending a REQ", destroy_in, REQ_SENT),
	CASE(ROCE, "destroy after receiving a REP", destroy_in, REP_RECEIVED),
	CASE(ROCE, "destroy on the active side", destroy_in, ACTIVE_ESTABLISHED),
	CASE(ROCE, "destroy after sending a DREQ", destroy_in, ACTIVE_DREQ_SENT),
	CASE(ROCE, "destroy after receiving a REQ", destroy_in, REQ_RECEIVED),
	CASE(ROCE, "destroy after sending a REP", destroy_in, REP_SENT),
	CASE(ROCE, "destroy on the passive side", destroy_in, PASSIVE_ESTABLISHED),
	CASE(ROCE, "destroy after receiving a DREQ", destroy_in, DREQ_RECEIVED),
	CASE(ROCE, "destroy in timewait", destroy_in, TIMEWAIT),
	CASE(ROCE, "REJ after sending a REQ", rej_in, REQ_SENT),
	CASE(ROCE, "REJ after receiving a REP", rej_in, REP_RECEIVED),
	CASE(ROCE, "REJ after sending a REP", rej_in, REP_SENT),
	CASE(ROCE, "REJ when established", rej_in, PASSIVE_ESTABLISHED),
	CASE(ROCE, "REJ in place of a DREP", rej_in, ACTIVE_DREQ_SENT),
	CASE(ROCE, "a timeout REJ finds a request by GUID", timeout_rej, REQ_RECEIVED),
	CASE(ROCE, "a timeout REJ finds an accepted request by GUID", timeout_rej, REP_SENT),
	CASE(ROCE, "a DREQ in place of the RTU", dreq_for_rtu),
	CASE(ROCE, "a DREQ neither moves the QP nor sends a DREP", dreq_waits_for_user),
	CASE(ROCE, "crossing DREQs give one DISCONNECTED", crossing_dreqs),
	CASE(ROCE, "notify in place of the RTU", notify),
	CASE(ROCE, "a duplicate of an unanswered REQ gets an MRA", duplicate_req, REQ_RECEIVED),
	CASE(ROCE, "a duplicate REQ after the REP is no new request", duplicate_req, REP_SENT),
	CASE(ROCE, "a duplicate REQ after the RTU is no new request", duplicate_req,
	     PASSIVE_ESTABLISHED),
	CASE(ROCE, "a duplicate of an unanswered REP gets an MRA", duplicate_rep, REP_RECEIVED),
	CASE(ROCE, "a duplicate REP gets the RTU again", duplicate_rep, ACTIVE_ESTABLISHED),
	CASE(ROCE, "duplicate RTUs and DREQs raise no event", duplicate_rtu_dreq),
	CASE(ROCE, "a DREQ for an unknown id gets a DREP", unknown_dreq),
	CASE(ROCE, "a stale REQ is rejected and ends the old connection", stale_req),
	CASE(ROCE, "a stale REP is rejected and ends the old connection", stale_rep),
	CASE(ROCE, "timewait lasts the ack timeout", timewait_length),
	CASE(ROCE, "a QP number is free from the start of timewait", reuse_in_timewait),
	CASE(ROCE, "a REP is repeated as often and as long as the REQ says", declared_retries),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
