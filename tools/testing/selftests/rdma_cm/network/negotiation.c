// SPDX-License-Identifier: GPL-2.0
/*
 * Negotiating the MTU and the type of service with a scripted CM, as
 * Documentation/internals/negotiation.rst lays it out. The interface has an MTU of 1,500, and
 * gives the priority of TOS the service level TOS_SL.
 */
#include "fabric.h"
#include "failure_trace.h"
#include "scripted_cm.h"
#include "suite.h"
#include "ucm.h"

#define REJ_INFO_MTU	((enum mad_field)BODY(12, 0, 4))
#define REJ_BAD_MTU	26

#define LINK_MTU	IBV_MTU_1024
#define TOS		0x68
#define TOS_SL		1
#define OTHER_TOS	0x20

/* The peer's next message is @attr, and its packet has this type of service. */
#define PEER_EXPECT_MARKED(peer, attr, tos) expect_marked(HERE, peer, attr, tos)

static struct mad expect_marked(const char *where, struct peer *peer, enum mad_attr attr, int tos)
{
	char control[CMSG_SPACE(sizeof(int))];
	struct msghdr msg = { .msg_control = control, .msg_controllen = sizeof(control) };

	if (!readable(peer->fd, PROMPT_MS))
		fail(where, "the peer got no %s", mad_name(attr));
	CHECK_OK(recvmsg(peer->fd, &msg, MSG_PEEK));
	CHECK(CMSG_FIRSTHDR(&msg));
	check_eq(where, "the packet's ToS", *CMSG_DATA(CMSG_FIRSTHDR(&msg)), tos);
	return peer_expect(where, peer, attr);
}

static struct peer *new_peer(bool negotiates)
{
	struct peer *peer = peer_new();
	int on = 1;

	CHECK_OK(setsockopt(peer->fd, IPPROTO_IP, IP_RECVTOS, &on, sizeof(on)));
	if (negotiates)
		peer->tid ^= NEGOTIATING_TID_KEY;
	return peer;
}

static struct rdma_cm_id *listener_with_tos(enum rdma_port_space ps)
{
	struct rdma_cm_id *listener = id_listening(ps, env.addr);

	CHECK_OK(id_set_byte(listener, RDMA_OPTION_ID_TOS, TOS));
	return listener;
}

static struct mad req_with(struct peer *peer, struct rdma_cm_id *listener, int mtu, int tos)
{
	struct mad req = peer_req(peer, listener);

	mad_set(&req, REQ_MTU, mtu);
	mad_set(&req, REQ_TRAFFIC_CLASS, tos);
	return req;
}

static struct rdma_cm_id *request(struct peer *peer, struct rdma_cm_id *listener, struct mad req)
{
	peer_send(peer, req);
	return EXPECT_REQUEST(listener).id;
}

/* The QP's attributes and the path record agree. */
static void check_child(struct rdma_cm_id *id, int mtu, int tos, int sl)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_RTR };
	int mask;

	CHECK_OK(rdma_init_qp_attr(id, &attr, &mask));
	CHECK_EQ(attr.path_mtu, mtu);
	CHECK_EQ(attr.ah_attr.grh.traffic_class, tos);
	CHECK_EQ(attr.ah_attr.sl, sl);
	CHECK_EQ(id->route.path_rec->mtu, mtu);
	CHECK_EQ(id->route.path_rec->traffic_class, tos);
	CHECK_EQ(id->route.path_rec->sl, sl);
}

static void accept_with_terms(struct peer *peer, struct rdma_cm_id *id, int tos, uint32_t qkey)
{
	struct mad rep;

	CHECK_OK(id_accept(id, 0));
	rep = PEER_EXPECT_MARKED(peer, REP, tos);
	CHECK_FIELD(&rep, REP_QKEY, qkey);
	peer_send(peer, peer_plain(peer, RTU));
	EXPECT(id, ESTABLISHED, 0);
}

static void server_takes_smaller_mtu(int mtu)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr), *id;
	int agreed = mtu < LINK_MTU ? mtu : LINK_MTU;
	struct peer *peer = new_peer(true);

	start_trace();
	id = request(peer, listener, req_with(peer, listener, mtu, 0));
	check_child(id, agreed, 0, 0);
	accept_with_terms(peer, id, 0, TERMS(agreed, 0));
	CHECK(!strstr(read_trace(), "MTU_MISMATCH"));
}

static void check_no_failure(struct rdma_cm_id *id)
{
	struct rdma_cm_failure failure;

	CHECK_OK(id_set_cm_option(id, GET_FAILURE, &failure));
	CHECK(!strcmp(failure.reason, "NONE"));
}

/* The same address has just sent hellos and a REQ of ours, as before a reboot. */
static void other_client_keeps_mtu(int unused)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr), *id;
	struct peer *peer = new_peer(true);
	struct mad req;

	id = request(peer, listener, req_with(peer, listener, IBV_MTU_4096, 0));
	peer_send(peer, mad_hello(true, ~0U, 1));
	accept_with_terms(peer, id, 0, TERMS(LINK_MTU, 0));

	start_trace();
	peer_renew(peer);
	req = req_with(peer, listener, IBV_MTU_4096, 0);
	mad_set(&req, REQ_QPN, PEER_QPN + 1);
	id = request(peer, listener, req);
	check_child(id, IBV_MTU_4096, 0, 0);
	accept_with_terms(peer, id, 0, 0);
	EXPECT_ANY_REASON(MTU_MISMATCH);
	check_no_failure(id);
	check_no_failure(listener);
}

static void proxy_keeps_mtu(int unused)
{
	struct rdma_cm_id *listener = id_bound(RDMA_PS_TCP, addr_parse("0.0.0.0", 0)), *id;
	struct rdma_cm_identity identity = { .ca_guid = 1 };
	struct rdma_cm_endpoint endpoint = {};
	struct peer *peer = new_peer(true);
	union addr device = absent_addr();
	struct ip_header ip = ip_header(peer->addr, device);
	union ibv_gid gid = addr_gid(device);
	struct mad req;

	memcpy(endpoint.gid, &gid, sizeof(gid));
	CHECK_OK(id_set_cm_option(listener, PROXY_FOR, &endpoint));
	CHECK_OK(id_set_byte(listener, RDMA_OPTION_ID_TOS, TOS));
	CHECK_OK(rdma_listen(listener, 0));
	req = req_with(peer, listener, IBV_MTU_4096, 0);
	memcpy(mad_at(&req, REQ_REMOTE_GID), &gid, sizeof(gid));
	memcpy(mad_at(&req, REQ_DATA), &ip, sizeof(ip));

	start_trace();
	id = request(peer, listener, req);
	check_child(id, IBV_MTU_4096, TOS, TOS_SL);
	CHECK_OK(id_set_cm_option(id, PROXY_IDENTITY, &identity));
	accept_with_terms(peer, id, TOS, TERMS(IBV_MTU_4096, TOS));
	CHECK(!strstr(read_trace(), "MTU_MISMATCH"));
}

/* The answers to duplicates retrace the client's packets, which are not marked. */
static void server_marks_all(int negotiates)
{
	struct rdma_cm_id *listener = listener_with_tos(RDMA_PS_TCP), *id;
	struct peer *peer = new_peer(negotiates);
	struct mad req = req_with(peer, listener, LINK_MTU, 0);

	id = request(peer, listener, req);
	check_child(id, LINK_MTU, TOS, TOS_SL);
	peer_send(peer, req);
	PEER_EXPECT_MARKED(peer, MRA, TOS);
	accept_with_terms(peer, id, TOS, negotiates ? TERMS(LINK_MTU, TOS) : 0);

	peer_send(peer, peer_dreq(peer));
	EXPECT(id, DISCONNECTED, 0);
	CHECK_OK(rdma_disconnect(id));
	PEER_EXPECT_MARKED(peer, DREP, TOS);
	id_free(id);
	peer_send(peer, peer_dreq(peer));
	PEER_EXPECT_MARKED(peer, DREP, TOS);
}

static void server_marks_rej(int unused)
{
	struct rdma_cm_id *listener = listener_with_tos(RDMA_PS_TCP), *id;
	struct peer *peer = new_peer(false);
	struct mad req = req_with(peer, listener, LINK_MTU, 0);

	id = request(peer, listener, req);
	CHECK_OK(rdma_reject(id, NULL, 0));
	PEER_EXPECT_MARKED(peer, REJ, TOS);
	id_free(id);
	peer_send(peer, req);
	PEER_EXPECT_MARKED(peer, REJ, TOS);
}

static void server_marks_sidr_rep(int unused)
{
	struct rdma_cm_id *listener = listener_with_tos(RDMA_PS_UDP);
	struct peer *peer = new_peer(false);

	CHECK_OK(id_accept(request(peer, listener, peer_sidr_req(peer, listener)), 0));
	PEER_EXPECT_MARKED(peer, SIDR_REP, TOS);
}

static void server_keeps_clients_tos(int unused)
{
	struct rdma_cm_id *listener = listener_with_tos(RDMA_PS_TCP), *id;
	struct peer *peer = new_peer(true);

	id = request(peer, listener, req_with(peer, listener, LINK_MTU, OTHER_TOS));
	check_child(id, LINK_MTU, OTHER_TOS, 0);
	accept_with_terms(peer, id, OTHER_TOS, TERMS(LINK_MTU, OTHER_TOS));
}

static void server_keeps_clients_sl(int unused)
{
	struct rdma_cm_id *listener = listener_with_tos(RDMA_PS_TCP);
	struct peer *peer = new_peer(false);
	struct mad req = req_with(peer, listener, LINK_MTU, 0);

	mad_set(&req, REQ_SL, 5);
	check_child(request(peer, listener, req), LINK_MTU, TOS, 5);
}

/* The old connection's DREP is in another traffic class than the REQ, and comes second. */
static void req_overtakes_drep(int negotiates)
{
	struct rdma_cm_id *listener = listener_with_tos(RDMA_PS_TCP), *id;
	struct peer *peer = new_peer(negotiates);
	struct mad drep;

	id = peer_drive_passive(peer, listener, PASSIVE_ESTABLISHED);
	CHECK_OK(rdma_disconnect(id));
	PEER_EXPECT(peer, DREQ);
	drep = peer_plain(peer, DREP);
	peer_renew(peer);
	peer_send(peer, peer_req(peer, listener));
	if (negotiates)
		EXPECT_REQUEST(listener);
	else
		PEER_EXPECT_REJ(peer, ABOUT_REQ, REJ_STALE);
	peer_send(peer, drep);
	EXPECT(id, DISCONNECTED, 0);
}

/* The DREQ for a stale connection is not the consumer's, so our QP is still running. */
static void stale_until_drep(int unused)
{
	struct rdma_cm_id *listener = listener_with_tos(RDMA_PS_TCP);
	struct peer *peer = new_peer(true);
	uint64_t tid;

	peer_drive_passive(peer, listener, PASSIVE_ESTABLISHED);
	peer_renew(peer);
	tid = peer->tid;
	peer_send(peer, peer_req(peer, listener));
	PEER_EXPECT(peer, DREQ);
	peer->tid = tid;
	PEER_EXPECT_REJ(peer, ABOUT_REQ, REJ_STALE);
	peer_renew(peer);
	peer_send(peer, peer_req(peer, listener));
	PEER_EXPECT_REJ(peer, ABOUT_REQ, REJ_STALE);
}

#define NO_TOS (-1)

static const struct client_case {
	int own_tos;
	uint32_t qkey;
	int mtu, tos, sl;
} client_cases[] = {
	{ NO_TOS, TERMS(IBV_MTU_512, TOS), IBV_MTU_512, TOS, TOS_SL },
	{ NO_TOS, TERMS(IBV_MTU_4096, 0), LINK_MTU },
	{ NO_TOS, TERMS(0, TOS), LINK_MTU },
	{ 0, TERMS(IBV_MTU_256, TOS), IBV_MTU_256 },
	{ OTHER_TOS, TERMS(LINK_MTU, TOS), LINK_MTU, OTHER_TOS },
};

/* librdmacm does not ask for the path again after the REP, so this goes past it. */
static void client_reads_terms(int index)
{
	const struct client_case *test = &client_cases[index];
	struct handle handle = ucm_create(ucm_open(), RDMA_PS_TCP, 1);
	struct peer *peer = new_peer(false);
	uint8_t own_tos = test->own_tos;
	struct ibv_path_record *path;
	struct command *cmd;
	struct mad mad;

	cmd = COMMAND(SET_OPTION, handle);
	cmd->option.optval = (uintptr_t)&own_tos;
	if (test->own_tos != NO_TOS)
		CHECK_OK(submit(cmd));
	ucm_resolve(handle, peer->addr);
	CHECK_OK(submit(COMMAND(CONNECT, handle)));
	mad = PEER_EXPECT(peer, REQ);
	CHECK_EQ((uint32_t)peer->tid, peer->remote_id ^ NEGOTIATING_TID_KEY);
	mad = peer_rep(peer);
	mad_set(&mad, REP_QKEY, test->qkey);
	peer_send(peer, mad);
	UCM_EXPECT(handle.fd, CONNECT_RESPONSE, 0);

	cmd = COMMAND(INIT_QP_ATTR, handle);
	cmd->qp_attr.qp_state = IBV_QPS_RTR;
	CHECK_OK(submit(cmd));
	CHECK_EQ(cmd->reply.qp_attr.path_mtu, test->mtu);
	CHECK_EQ(cmd->reply.qp_attr.ah_attr.grh.traffic_class, test->tos);
	CHECK_EQ(cmd->reply.qp_attr.ah_attr.sl, test->sl);

	cmd = COMMAND(QUERY, handle);
	cmd->query.option = UCMA_QUERY_PATH;
	CHECK_OK(submit(cmd));
	path = &cmd->reply.path.path_data->path;
	CHECK_EQ(path->mtu & 0x3f, test->mtu);
	CHECK_EQ(path->tclass, test->tos);
	CHECK_EQ(ntohs(path->qosclass_sl) & 0xf, test->sl);

	cmd = COMMAND(ACCEPT, handle);
	cmd->accept.conn_param.valid = 0;
	CHECK_OK(submit(cmd));
	PEER_EXPECT_MARKED(peer, RTU, test->tos);
	peer_send(peer, mad);
	PEER_EXPECT_MARKED(peer, RTU, test->tos);
}

static void mtu_is_rejected(int unused)
{
	struct peer *peer = new_peer(false);
	struct rdma_cm_id *id = peer_drive(peer, REQ_SENT);
	struct mad rej = peer_rej(peer, ABOUT_REQ, REJ_BAD_MTU);

	mad_set(&rej, REJ_INFO_LEN, 1);
	mad_set(&rej, REJ_INFO_MTU, IBV_MTU_512);
	peer_send(peer, rej);
	EXPECT(id, REJECTED, REJ_BAD_MTU);
}

static const struct test_case cases[] = {
	CASE(ROCE, "a server lowers the MTU of one of ours", server_takes_smaller_mtu,
	     IBV_MTU_4096),
	CASE(ROCE, "and takes a smaller one", server_takes_smaller_mtu, IBV_MTU_512),
	CASE(ROCE, "a client that no longer runs ours keeps its MTU, and no id has failed",
	     other_client_keeps_mtu),
	CASE(ROCE, "a proxy applies its ToS, but not its MTU", proxy_keeps_mtu),
	CASE(ROCE, "a listener's ToS marks MRA, REP and DREP to one of ours", server_marks_all,
	     true),
	CASE(ROCE, "and to another CM", server_marks_all, false),
	CASE(ROCE, "it marks a REJ", server_marks_rej),
	CASE(ROCE, "it marks a SIDR reply", server_marks_sidr_rep),
	CASE(ROCE, "it gives way to the client's ToS", server_keeps_clients_tos),
	CASE(ROCE, "it leaves the client's service level", server_keeps_clients_sl),
	CASE(ROCE, "a REQ of ours may overtake the DREP for its QP", req_overtakes_drep, true),
	CASE(ROCE, "another CM's is stale", req_overtakes_drep, false),
	CASE(ROCE, "so is ours, if our consumer has not disconnected", stale_until_drep),
	CASE(ROCE, "a client takes the server's MTU and ToS", client_reads_terms, 0),
	CASE(ROCE, "but never raises its MTU", client_reads_terms, 1),
	CASE(ROCE, "it ignores invalid terms", client_reads_terms, 2),
	CASE(ROCE, "it keeps a ToS of 0 that it has asked for", client_reads_terms, 3),
	CASE(ROCE, "and any other of its own", client_reads_terms, 4),
	CASE(ROCE, "a REJ for the MTU reaches the consumer", mtu_is_rejected),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
