// SPDX-License-Identifier: GPL-2.0
/*
 * One end of one exchange, for tests whose ends are in different processes or
 * guests. It checks every event against what the other end asks for.
 *
 * Both ends get the same scenario, server address and folder. There each leaves
 * a file, "client" or "server", of the values that its messages should carry.
 */
#include <fcntl.h>
#include <rdma/rdma_verbs.h>

#include "conn.h"

/* The other end may be in a guest that has yet to start its program. */
#define PEER_MS		60000
#define GRH_LEN		40
#define MESSAGE_LEN	200
#define TOS		0x68

struct scenario {
	const char *name;
	bool datagram;
	bool rejected;
	bool unheard;
	bool server_closes;
	/* These wait for a file named "go". */
	bool holds_request;
	bool holds_connection;
};

static const struct scenario scenarios[] = {
	{ .name = "client-closes" },
	{ .name = "server-closes", .server_closes = true },
	{ .name = "reject", .rejected = true },
	{ .name = "no-listener", .unheard = true },
	{ .name = "sidr", .datagram = true },
	{ .name = "sidr-reject", .datagram = true, .rejected = true },
	{ .name = "hold-request", .holds_request = true },
	{ .name = "hold-connection", .holds_connection = true },
};

/* Neighbouring fields differ, so that a swap shows. */
static const struct rdma_conn_param client_param = {
	.responder_resources = 3,
	.initiator_depth = 5,
	.flow_control = 1,
	.retry_count = 6,
	.rnr_retry_count = 4,
};

static const struct rdma_conn_param server_param = {
	.responder_resources = 5,
	.initiator_depth = 2,
	.flow_control = 1,
	.rnr_retry_count = 5,
};

static const struct scenario *scenario;
static uint8_t buffer[GRH_LEN + MESSAGE_LEN];
static struct ibv_mr *receive_mr;

static bool is_iwarp(struct rdma_cm_id *id)
{
	return id->verbs->device->transport_type == IBV_TRANSPORT_IWARP;
}

static int request_len(void)
{
	return scenario->datagram ? UD_CONNECT_DATA : IB_CONNECT_DATA;
}

static int answer_len(void)
{
	if (scenario->datagram)
		return UD_REPLY_DATA;
	return scenario->rejected ? IB_REJECT_DATA : IB_ACCEPT_DATA;
}

static void await_file(const char *name)
{
	long long deadline = now_ms() + PEER_MS;

	while (access(name, F_OK)) {
		if (now_ms() > deadline)
			fail(HERE, "no file named %s", name);
		sleep_ms(10);
	}
}

static void record(const char *role, struct rdma_cm_id *id, const struct rdma_conn_param *param)
{
	union addr local = id_local(id), peer = addr_from(rdma_get_peer_addr(id));
	unsigned long long guid = be64toh(ibv_get_device_guid(id->verbs->device));
	const uint8_t *data = param->private_data;
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;
	struct ibv_port_attr port;
	char draft[32];
	FILE *file;

	CHECK_EQ(ibv_query_qp(id->qp, &attr, IBV_QP_RQ_PSN | IBV_QP_QKEY, &init), 0);
	CHECK_EQ(ibv_query_port(id->verbs, id->port_num, &port), 0);
	snprintf(draft, sizeof(draft), "%s.new", role);
	file = fopen(draft, "w");
	CHECK(file);

	fprintf(file, "address=%s\nport=%d\n", addr_text(local), addr_port(local));
	fprintf(file, "peer_address=%s\npeer_port=%d\n", addr_text(peer), addr_port(peer));
	fprintf(file, "guid=%llu\n", guid);
	fprintf(file, "mtu=%d\ntos=%d\n", port.active_mtu, TOS);
	fprintf(file, "qpn=%u\npsn=%u\nqkey=%u\n", id->qp->qp_num, attr.rq_psn, attr.qkey);
	fprintf(file, "responder_resources=%d\n", param->responder_resources);
	fprintf(file, "initiator_depth=%d\n", param->initiator_depth);
	fprintf(file, "flow_control=%d\n", param->flow_control);
	fprintf(file, "retry_count=%d\n", param->retry_count);
	fprintf(file, "rnr_retry_count=%d\ndata=", param->rnr_retry_count);
	for (int i = 0; i < param->private_data_len; i++)
		fprintf(file, "%02x", data[i]);
	fputc('\n', file);
	CHECK_OK(fclose(file));
	CHECK_OK(rename(draft, role));
}

static void add_qp(struct rdma_cm_id *id)
{
	struct ibv_qp_init_attr attr = {
		.qp_type = id->qp_type,
		.cap = { .max_send_wr = 1, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1 },
	};

	CHECK_OK(rdma_create_qp(id, NULL, &attr));
	receive_mr = rdma_reg_msgs(id, buffer, sizeof(buffer));
	CHECK(receive_mr);
	CHECK_OK(rdma_post_recv(id, NULL, buffer, sizeof(buffer), receive_mr));
}

static void send_message(struct rdma_cm_id *id, struct rdma_ud_param *ud)
{
	void *data = (void *)pattern();
	struct ibv_mr *mr = rdma_reg_msgs(id, data, MESSAGE_LEN);
	struct ibv_wc wc;

	CHECK(mr);
	if (ud) {
		struct ibv_ah *ah = ibv_create_ah(id->pd, &ud->ah_attr);

		CHECK(ah);
		CHECK_EQ(ud->qkey, RDMA_UDP_QKEY);
		CHECK_OK(rdma_post_ud_send(id, NULL, data, MESSAGE_LEN, mr, IBV_SEND_SIGNALED, ah,
					   ud->qp_num));
	} else {
		CHECK_OK(rdma_post_send(id, NULL, data, MESSAGE_LEN, mr, IBV_SEND_SIGNALED));
	}
	CHECK_EQ(rdma_get_send_comp(id, &wc), 1);
	CHECK_EQ(wc.status, IBV_WC_SUCCESS);
}

static void receive_message(struct rdma_cm_id *id)
{
	int offset = scenario->datagram ? GRH_LEN : 0;
	struct ibv_wc wc;

	CHECK_EQ(rdma_get_recv_comp(id, &wc), 1);
	CHECK_EQ(wc.status, IBV_WC_SUCCESS);
	CHECK_EQ(wc.byte_len, offset + MESSAGE_LEN);
	CHECK_MEM(buffer + offset, pattern(), MESSAGE_LEN);
}

/* Each direction has its own bytes, and fills the field to the last. */
static struct rdma_conn_param with_data(struct rdma_conn_param param, int len)
{
	param.private_data = pattern() + 255 - len;
	param.private_data_len = len;
	return param;
}

static void check_data(const struct event *ev, int len)
{
	CHECK_EQ(ev->len, len);
	CHECK_MEM(ev->data, with_data(client_param, len).private_data, len);
}

static void check_depths(const struct event *ev, const struct rdma_conn_param *sent)
{
	/* An iWARP reply is reported as the sender wrote it; all else is mirrored. */
	if (is_iwarp(ev->id) && ev->type == RDMA_CM_EVENT_ESTABLISHED) {
		CHECK_EQ(ev->conn.responder_resources, sent->responder_resources);
		CHECK_EQ(ev->conn.initiator_depth, sent->initiator_depth);
		return;
	}
	CHECK_EQ(ev->conn.responder_resources, sent->initiator_depth);
	CHECK_EQ(ev->conn.initiator_depth, sent->responder_resources);
	if (is_iwarp(ev->id))
		return;
	CHECK_EQ(ev->conn.flow_control, sent->flow_control);
	CHECK_EQ(ev->conn.retry_count, sent->retry_count);
	CHECK_EQ(ev->conn.rnr_retry_count, sent->rnr_retry_count);
}

static void close_connection(struct rdma_cm_id *id, bool first)
{
	/* A disconnect flushes a Send that the other end has yet to see complete. */
	if (first) {
		await_file("idle");
		if (scenario->holds_connection)
			await_file("go");
		CHECK_OK(rdma_disconnect(id));
	} else {
		CHECK_OK(creat("idle", 0644));
	}
	EXPECT_WITHIN(id, DISCONNECTED, 0, PEER_MS);
	CHECK_OK(rdma_disconnect(id));
}

static void run_server(union addr addr)
{
	struct rdma_conn_param param = with_data(server_param, answer_len());
	struct rdma_cm_id *listener, *id;
	struct event ev;

	if (scenario->unheard) {
		CHECK_OK(creat("ready", 0644));
		return;
	}
	listener = id_listening(scenario->datagram ? RDMA_PS_UDP : RDMA_PS_TCP, addr);
	CHECK_OK(creat("ready", 0644));

	ev = EXPECT_WITHIN(listener, CONNECT_REQUEST, 0, PEER_MS);
	id = ev.id;
	CHECK_ADDR(rdma_get_local_addr(id), addr);
	check_data(&ev, request_len());
	if (!scenario->datagram)
		check_depths(&ev, &client_param);
	add_qp(id);
	if (scenario->holds_request)
		await_file("go");

	if (scenario->rejected) {
		/* Plain siw overlooks a reject that arrives, with its FIN, during the call. */
		if (is_iwarp(id))
			await_file("connecting");
		CHECK_OK(rdma_reject(id, param.private_data, param.private_data_len));
		record("server", id, &param);
		return;
	}
	CHECK_OK(rdma_accept(id, &param));
	if (!scenario->datagram)
		EXPECT_WITHIN(id, ESTABLISHED, 0, PEER_MS);
	record("server", id, &param);
	receive_message(id);
	if (scenario->datagram)
		return;
	send_message(id, NULL);
	close_connection(id, scenario->server_closes);
}

static void connect_to_nobody(struct rdma_cm_id *id, struct rdma_conn_param *param)
{
	if (is_iwarp(id)) {
		CHECK_ERRNO(rdma_connect(id, param), ECONNREFUSED);
	} else {
		CHECK_OK(rdma_connect(id, param));
		EXPECT_WITHIN(id, REJECTED, REJ_NO_SERVICE, PEER_MS);
	}
}

static struct event await_answer(struct rdma_cm_id *id)
{
	if (!scenario->rejected)
		return EXPECT_WITHIN(id, ESTABLISHED, 0, PEER_MS);
	if (scenario->datagram)
		return EXPECT_WITHIN(id, UNREACHABLE, SIDR_REJECTED, PEER_MS);
	return EXPECT_WITHIN(id, REJECTED, is_iwarp(id) ? -ECONNRESET : REJ_CONSUMER, PEER_MS);
}

static void run_client(union addr addr)
{
	struct rdma_conn_param param = with_data(client_param, request_len());
	struct rdma_cm_id *id = id_new(scenario->datagram ? RDMA_PS_UDP : RDMA_PS_TCP);
	struct event ev;

	await_file("ready");
	CHECK_OK(id_set_byte(id, RDMA_OPTION_ID_TOS, TOS));
	id_resolve(id, NULL, addr);
	add_qp(id);
	if (scenario->unheard) {
		connect_to_nobody(id, &param);
		record("client", id, &param);
		return;
	}

	CHECK_OK(rdma_connect(id, &param));
	CHECK_OK(creat("connecting", 0644));
	ev = await_answer(id);
	check_data(&ev, answer_len());
	record("client", id, &param);
	if (scenario->rejected)
		return;
	if (scenario->datagram) {
		send_message(id, &ev.ud);
		return;
	}

	check_depths(&ev, &server_param);
	/* siw sends its MPA Reply before it reads the socket, and misses an early Send. */
	await_file("server");
	send_message(id, NULL);
	receive_message(id);
	close_connection(id, !scenario->server_closes);
}

int main(int argc, char **argv)
{
	bool server = argc == 6 && !strcmp(argv[1], "server");
	bool client = argc == 6 && !strcmp(argv[1], "client");
	union addr addr;

	for (size_t i = 0; (server || client) && i < ARRAY_SIZE(scenarios); i++)
		if (!strcmp(argv[2], scenarios[i].name))
			scenario = &scenarios[i];
	if (!scenario)
		fail("usage", "%s server|client SCENARIO ADDRESS PORT FOLDER", argv[0]);

	addr = addr_parse(argv[3], atoi(argv[4]));
	CHECK_OK(chdir(argv[5]));
	if (server)
		run_server(addr);
	else
		run_client(addr);
	return 0;
}
