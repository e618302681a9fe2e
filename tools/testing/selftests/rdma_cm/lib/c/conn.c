// SPDX-License-Identifier: GPL-2.0
/* Creating ids, connecting them and checking their events, through librdmacm; see conn.h. */
#include <stdatomic.h>

#include "conn.h"

#define GRH_LEN		40
#define MESSAGE_LEN	200

struct event next_event(const char *where, struct rdma_event_channel *channel, int ms)
{
	struct rdma_cm_event *raw;
	struct event ev = {};

	if (ms != FOREVER && !readable(channel->fd, ms))
		fail(where, "no event in %d ms", ms);
	check_errno(where, "rdma_get_cm_event()", rdma_get_cm_event(channel, &raw), 0);
	ev.id = raw->id;
	ev.type = raw->event;
	ev.status = raw->status;
	/* The larger member of the union; both begin with the private data. */
	ev.ud = raw->param.ud;
	ev.has_data = ev.ud.private_data;
	ev.len = ev.ud.private_data_len;
	if (ev.len)
		memcpy(ev.data, ev.ud.private_data, ev.len);
	rdma_ack_cm_event(raw);
	return ev;
}

void check_event(const char *where, int type, int status, int want_type, int want_status)
{
	if (type != want_type || status != want_status)
		fail(where, "got %s with status %d, not %s with %d", rdma_event_str(type), status,
		     rdma_event_str(want_type), want_status);
}

struct event expect_event(const char *where, struct rdma_cm_id *id, enum rdma_cm_event_type type,
			  int status, int ms)
{
	struct event ev;

	if (!readable(id->channel->fd, ms))
		fail(where, "no %s in %d ms", rdma_event_str(type), ms);
	ev = next_event(where, id->channel, 0);
	check_event(where, ev.type, ev.status, type, status);
	if (type != RDMA_CM_EVENT_CONNECT_REQUEST && ev.id != id)
		fail(where, "%s is for another id", rdma_event_str(type));
	return ev;
}

void expect_quiet(const char *where, struct rdma_cm_id *id, int ms)
{
	struct event ev;

	if (!readable(id->channel->fd, ms))
		return;
	ev = next_event(where, id->channel, 0);
	fail(where, "unexpected %s with status %d", rdma_event_str(ev.type), ev.status);
}

struct event expect_request(const char *where, struct rdma_cm_id *listener)
{
	struct event ev = expect_event(where, listener, RDMA_CM_EVENT_CONNECT_REQUEST, 0,
				       PROMPT_MS);

	CHECK_OK(rdma_migrate_id(ev.id, channel_new()));
	return ev;
}

struct rdma_event_channel *channel_new(void)
{
	struct rdma_event_channel *channel = rdma_create_event_channel();

	CHECK(channel);
	return channel;
}

struct rdma_cm_id *id_new(enum rdma_port_space ps)
{
	struct rdma_cm_id *id;

	CHECK_OK(rdma_create_id(channel_new(), &id, NULL, ps));
	return id;
}

void id_free(struct rdma_cm_id *id)
{
	struct rdma_event_channel *channel = id->channel;
	struct ibv_qp *qp = id->qp;

	CHECK_OK(rdma_destroy_id(id));
	if (qp)
		CHECK_EQ(ibv_destroy_qp(qp), 0);
	rdma_destroy_event_channel(channel);
}

int id_bind(struct rdma_cm_id *id, union addr addr)
{
	return rdma_bind_addr(id, &addr.sa);
}

int id_set_flag(struct rdma_cm_id *id, int option, int value)
{
	return rdma_set_option(id, RDMA_OPTION_ID, option, &value, sizeof(value));
}

int id_set_byte(struct rdma_cm_id *id, int option, uint8_t value)
{
	return rdma_set_option(id, RDMA_OPTION_ID, option, &value, sizeof(value));
}

union addr id_local(struct rdma_cm_id *id)
{
	return addr_from(rdma_get_local_addr(id));
}

struct rdma_cm_id *id_bound(enum rdma_port_space ps, union addr addr)
{
	struct rdma_cm_id *id = id_new(ps);

	CHECK_OK(id_bind(id, addr));
	return id;
}

struct rdma_cm_id *id_listening(enum rdma_port_space ps, union addr addr)
{
	struct rdma_cm_id *id = id_bound(ps, addr);

	CHECK_OK(rdma_listen(id, 0));
	return id;
}

void id_resolve(struct rdma_cm_id *id, union addr *src, union addr dst)
{
	CHECK_OK(rdma_resolve_addr(id, src ? &src->sa : NULL, &dst.sa, PROMPT_MS));
	EXPECT(id, ADDR_RESOLVED, 0);
	CHECK_OK(rdma_resolve_route(id, PROMPT_MS));
	EXPECT(id, ROUTE_RESOLVED, 0);
}

struct rdma_cm_id *id_resolved(enum rdma_port_space ps, union addr dst)
{
	struct rdma_cm_id *id = id_new(ps);

	id_resolve(id, NULL, dst);
	return id;
}

void id_add_qp_on(struct rdma_cm_id *id, struct ibv_cq *cq)
{
	struct ibv_qp_init_attr attr = {
		.qp_type = id->qp_type,
		.send_cq = cq,
		.recv_cq = cq,
		.cap = { .max_send_wr = 2, .max_recv_wr = 2, .max_send_sge = 1, .max_recv_sge = 1 },
		.sq_sig_all = 1,
	};

	CHECK(cq);
	CHECK_OK(rdma_create_qp(id, NULL, &attr));
}

void id_add_qp(struct rdma_cm_id *id)
{
	id_add_qp_on(id, ibv_create_cq(id->verbs, 4, NULL, NULL, 0));
}

struct ibv_qp_attr id_query_qp(struct rdma_cm_id *id)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	CHECK_EQ(ibv_query_qp(id->qp, &attr, IBV_QP_STATE, &init), 0);
	return attr;
}

uint32_t fake_qpn(void)
{
	static atomic_uint next;

	/* Use the upper half of the 24 bits. Each process starts at a different place in it. */
	return 0x800000 | ((getpid() * 0x8010U + next++) & 0x7fffff);
}

struct rdma_conn_param conn_param(int len)
{
	return (struct rdma_conn_param) {
		.private_data = len ? pattern() : NULL,
		.private_data_len = len,
		.responder_resources = 1,
		.initiator_depth = 1,
		.retry_count = 7,
		.rnr_retry_count = 7,
		.qp_num = fake_qpn(),
	};
}

int id_connect(struct rdma_cm_id *id, int len)
{
	struct rdma_conn_param param = conn_param(len);

	return rdma_connect(id, &param);
}

int id_accept(struct rdma_cm_id *id, int len)
{
	struct rdma_conn_param param = conn_param(len);

	return rdma_accept(id, &param);
}

int refused_status(void)
{
	return env.transport == ROCE ? REJ_CONSUMER : -ECONNRESET;
}

void expect_no_listener(struct rdma_cm_id *id)
{
	if (env.transport == IWARP) {
		CHECK_ERRNO(id_connect(id, 0), ECONNREFUSED);
		return;
	}
	CHECK_OK(id_connect(id, 0));
	if (id->ps == RDMA_PS_UDP)
		EXPECT(id, UNREACHABLE, SIDR_NO_SERVICE);
	else
		EXPECT(id, REJECTED, REJ_NO_SERVICE);
}

struct pair pair_requested_by(struct rdma_cm_id *client, struct rdma_cm_id *listener)
{
	struct pair pair = { .listener = listener, .client = client };

	id_add_qp(client);
	CHECK_OK(id_connect(client, 0));
	pair.server = EXPECT_REQUEST(listener).id;
	id_add_qp(pair.server);
	return pair;
}

struct pair pair_requested(struct rdma_cm_id *listener, union addr dst)
{
	dst = addr_with_port(dst, addr_port(id_local(listener)));
	return pair_requested_by(id_resolved(listener->ps, dst), listener);
}

void pair_accept(struct pair *pair)
{
	CHECK_OK(id_accept(pair->server, 0));
	EXPECT(pair->client, ESTABLISHED, 0);
	EXPECT(pair->server, ESTABLISHED, 0);
}

struct pair pair_established(union addr addr)
{
	struct pair pair = pair_requested(id_listening(RDMA_PS_TCP, addr), addr);

	pair_accept(&pair);
	return pair;
}

static bool completes(struct rdma_cm_id *id, int ms, struct ibv_wc *wc)
{
	long long deadline = now_ms() + ms;

	while (ibv_poll_cq(id->qp->send_cq, 1, wc) != 1) {
		if (now_ms() > deadline)
			return false;
		sleep_ms(1);
	}
	CHECK_EQ(wc->status, IBV_WC_SUCCESS);
	return true;
}

static struct ibv_mr *register_buffer(struct rdma_cm_id *id, void *buf, size_t len,
				      struct ibv_sge *sge)
{
	struct ibv_mr *mr = ibv_reg_mr(id->qp->pd, buf, len, IBV_ACCESS_LOCAL_WRITE);

	CHECK(mr);
	*sge = (struct ibv_sge){ .addr = (uintptr_t)buf, .length = len, .lkey = mr->lkey };
	return mr;
}

/* Sends until one message has arrived, for at most @tries. */
static void send_checked(struct rdma_cm_id *from, struct rdma_cm_id *to, struct rdma_ud_param *ud,
			 int tries)
{
	uint8_t out[MESSAGE_LEN], in[GRH_LEN + MESSAGE_LEN] = {};
	struct ibv_sge out_sge, in_sge;
	struct ibv_send_wr send = { .sg_list = &out_sge, .num_sge = 1, .opcode = IBV_WR_SEND };
	struct ibv_recv_wr recv = { .sg_list = &in_sge, .num_sge = 1 };
	struct ibv_mr *out_mr = register_buffer(from, out, sizeof(out), &out_sge);
	struct ibv_mr *in_mr = register_buffer(to, in, sizeof(in), &in_sge);
	int offset = ud ? GRH_LEN : 0, wait_ms = PROMPT_MS / tries;
	struct ibv_send_wr *bad_send;
	struct ibv_recv_wr *bad_recv;
	struct ibv_wc wc;

	if (ud) {
		send.wr.ud.ah = ibv_create_ah(from->qp->pd, &ud->ah_attr);
		send.wr.ud.remote_qpn = ud->qp_num;
		send.wr.ud.remote_qkey = ud->qkey;
		CHECK(send.wr.ud.ah);
	}
	memcpy(out, pattern(), sizeof(out));
	CHECK_EQ(ibv_post_recv(to->qp, &recv, &bad_recv), 0);
	do {
		CHECK(tries--);
		CHECK_EQ(ibv_post_send(from->qp, &send, &bad_send), 0);
		CHECK(completes(from, PROMPT_MS, &wc));
	} while (!completes(to, wait_ms, &wc));
	CHECK_EQ(wc.byte_len, offset + MESSAGE_LEN);
	CHECK_MEM(in + offset, out, MESSAGE_LEN);
	ibv_dereg_mr(out_mr);
	ibv_dereg_mr(in_mr);
}

void transfer(struct rdma_cm_id *from, struct rdma_cm_id *to, struct rdma_ud_param *ud)
{
	send_checked(from, to, ud, 1);
}

void transfer_to_group(struct rdma_cm_id *from, struct rdma_cm_id *to, struct rdma_ud_param *ud)
{
	send_checked(from, to, ud, 30);
}

void pair_transfer(struct pair *pair)
{
	transfer(pair->client, pair->server, NULL);
	transfer(pair->server, pair->client, NULL);
}

void disconnect_both(struct rdma_cm_id *first, struct rdma_cm_id *second)
{
	CHECK_OK(rdma_disconnect(first));
	EXPECT(second, DISCONNECTED, 0);
	CHECK_OK(rdma_disconnect(second));
	EXPECT(first, DISCONNECTED, 0);
}
