// SPDX-License-Identifier: GPL-2.0
/*
 * hcasim's transport and its checks, through plain verbs between hca0 and hca1.
 * simulator.sh makes the fabric: with an LMC of 1, the partitions below, and
 * IPoIB up on both ports.
 */
#include <arpa/inet.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "tap.h"
#include "test_env.h"
#include "xrc.h"

#define HCASIM		"/sys/kernel/config/hcasim"
#define FAULT		HCASIM "/faults/strict"

#define DEFAULT_PKEY	0x7fff
#define BOTH_LIMITED	0x0010
#define ONE_FULL	0x0020

/* More packets than the requester's window, and a last one that is not full. */
#define LONG		(150 * 1024 + 3)
#define SHORT		100
#define GRH		sizeof(struct ibv_grh)
#define DEPTH		8
#define QKEY		0x1234
#define IMMEDIATE	0xcafe1234
/* A long message takes the PSN through zero. */
#define PSN		0xffffc0
#define UNUSED_LID	0x77
#define REMOTE_ACCESS	(IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE)

#define TO_INIT		(IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT)
#define PATH		(IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN)
#define RESPONDER	(IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER)
#define REQUESTER	(IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | \
			 IBV_QP_MAX_QP_RD_ATOMIC)

enum opcode {
	SEND_FIRST = 0x00,
	SEND_MIDDLE = 0x01,
	SEND_LAST = 0x02,
	WRITE_MIDDLE = 0x07,
	READ_REQUEST = 0x0c,
	RESPONSE_MIDDLE = 0x0e,
	RESPONSE_LAST = 0x0f,
	ACKNOWLEDGE = 0x11,
	UC_SEND_MIDDLE = 0x21,
};

struct end {
	const char *name;
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_cq *cq;
	struct ibv_srq *srq;
	struct ibv_qp *qp;
	struct ibv_mr *mr;
	uint16_t lid;
	/* What bring_up() will use; a case may spoil it first. */
	struct ibv_qp_attr attr;
	uint8_t data[LONG];
};

static struct end a = { "hca0" }, b = { "hca1" };
static struct ibv_device **devices;

static struct ibv_port_attr query_port(struct end *end)
{
	struct ibv_port_attr port;

	CHECK_EQ(ibv_query_port(end->context, 1, &port), 0);
	return port;
}

static void open_end(struct end *end)
{
	for (struct ibv_device **dev = devices; *dev; dev++)
		if (!strcmp((*dev)->name, end->name))
			end->context = ibv_open_device(*dev);
	CHECK(end->context);
	end->pd = ibv_alloc_pd(end->context);
	end->cq = ibv_create_cq(end->context, 2 * DEPTH, NULL, NULL, 0);
	CHECK(end->pd && end->cq);
	end->mr = ibv_reg_mr(end->pd, end->data, LONG, IBV_ACCESS_LOCAL_WRITE | REMOTE_ACCESS);
	CHECK(end->mr);
	end->lid = query_port(end).lid;
}

static long counter(struct end *end, const char *wanted)
{
	char path[PATH_MAX], name[32];
	FILE *file;
	long value;

	snprintf(path, sizeof(path), HCASIM "/hcas/%s/1/counters", end->name);
	file = fopen(path, "r");
	CHECK(file);
	do
		CHECK_EQ(fscanf(file, "%31s %ld", name, &value), 2);
	while (strcmp(name, wanted));
	fclose(file);
	return value;
}

static void await_counter(struct end *end, const char *name, long value)
{
	long long deadline = now_ms() + PROMPT_MS;

	while (counter(end, name) < value) {
		CHECK(now_ms() < deadline);
		sleep_ms(1);
	}
}

/* One packet with this opcode, after @skip others. */
static void fault(const char *action, int opcode, int skip)
{
	CHECK_OK(mkdir(FAULT, 0700));
	write_file(FAULT "/opcode", "%d", opcode);
	write_file(FAULT "/skip", "%d", skip);
	write_file(FAULT "/count", "1");
	write_file(FAULT "/action", "%s", action);
}

static int pkey_index(struct end *end, int partition)
{
	__be16 pkey;

	for (int index = 0;; index++) {
		CHECK_EQ(ibv_query_pkey(end->context, 1, index, &pkey), 0);
		if ((ntohs(pkey) & DEFAULT_PKEY) == partition)
			return index;
	}
}

static struct ibv_qp *qp_new(struct end *end, enum ibv_qp_type type)
{
	struct ibv_qp_init_attr init = {
		.send_cq = end->cq,
		.recv_cq = end->cq,
		.srq = end->srq,
		.cap = { DEPTH, DEPTH, 1, 1, SHORT },
		.qp_type = type,
		.sq_sig_all = 1,
	};
	struct ibv_qp *qp = ibv_create_qp(end->pd, &init);

	CHECK(qp);
	return qp;
}

static void set_default_attr(struct end *end, struct end *peer)
{
	end->attr = (struct ibv_qp_attr) {
		.path_mtu = IBV_MTU_1024,
		.qkey = QKEY,
		.rq_psn = PSN,
		.sq_psn = PSN,
		.dest_qp_num = peer->qp->qp_num,
		.qp_access_flags = REMOTE_ACCESS,
		.ah_attr = { .dlid = peer->lid, .port_num = 1 },
		.pkey_index = pkey_index(end, DEFAULT_PKEY),
		.max_rd_atomic = 2,
		.max_dest_rd_atomic = 2,
		.min_rnr_timer = 12,
		.port_num = 1,
		.timeout = 13,
		.retry_cnt = 2,
		.rnr_retry = 2,
	};
}

static void create(enum ibv_qp_type type)
{
	a.qp = qp_new(&a, type);
	b.qp = qp_new(&b, type);
	set_default_attr(&a, &b);
	set_default_attr(&b, &a);
}

static int mask_for(enum ibv_qp_type type, enum ibv_qp_state state)
{
	bool responds = type == IBV_QPT_RC || type == IBV_QPT_XRC_RECV;
	bool requests = type == IBV_QPT_RC || type == IBV_QPT_XRC_SEND;

	switch (state) {
	case IBV_QPS_INIT:
		return TO_INIT | (type == IBV_QPT_UD ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS);
	case IBV_QPS_RTR:
		return IBV_QP_STATE | (type == IBV_QPT_UD ? 0 : PATH) | (responds ? RESPONDER : 0);
	case IBV_QPS_RTS:
		return IBV_QP_STATE | IBV_QP_SQ_PSN | (requests ? REQUESTER : 0) |
		       (responds ? IBV_QP_TIMEOUT : 0);
	default:
		return IBV_QP_STATE;
	}
}

/* @toggle is added to the right mask, or taken from it. */
static int modify_to(struct end *end, enum ibv_qp_state state, int toggle)
{
	end->attr.qp_state = state;
	return ibv_modify_qp(end->qp, &end->attr, mask_for(end->qp->qp_type, state) ^ toggle);
}

static struct ibv_qp_attr query(struct end *end)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	CHECK_EQ(ibv_query_qp(end->qp, &attr, IBV_QP_STATE | IBV_QP_ALT_PATH | PATH, &init), 0);
	return attr;
}

static void bring_up(struct end *end, enum ibv_qp_state last)
{
	for (enum ibv_qp_state state = IBV_QPS_INIT; state <= last; state++)
		CHECK_EQ(modify_to(end, state, 0), 0);
}

static void bring_both_up(void)
{
	bring_up(&a, IBV_QPS_RTS);
	bring_up(&b, IBV_QPS_RTS);
}

static void connect_pair(enum ibv_qp_type type)
{
	create(type);
	bring_both_up();
}

static int try_receive(struct end *end, int len)
{
	struct ibv_sge sge = { (uintptr_t)end->data, len, end->mr->lkey };
	struct ibv_recv_wr wr = { .sg_list = &sge, .num_sge = 1 }, *bad;

	if (end->srq)
		return ibv_post_srq_recv(end->srq, &wr, &bad);
	return ibv_post_recv(end->qp, &wr, &bad);
}

static void receive(struct end *end, int len)
{
	CHECK_EQ(try_receive(end, len), 0);
}

/* From a's memory to b's. It lasts until the next call. */
static struct ibv_send_wr *request(enum ibv_wr_opcode opcode, int len)
{
	static struct ibv_send_wr wr;
	static struct ibv_sge sge;

	sge = (struct ibv_sge) { (uintptr_t)a.data, len, a.mr->lkey };
	wr = (struct ibv_send_wr) { .sg_list = &sge, .num_sge = 1, .opcode = opcode };
	wr.imm_data = htonl(IMMEDIATE);
	wr.wr.rdma.remote_addr = (uintptr_t)b.data;
	wr.wr.rdma.rkey = b.mr->rkey;
	return &wr;
}

static struct ibv_send_wr *datagram(struct ibv_ah_attr *av, uint32_t qpn, uint32_t qkey)
{
	struct ibv_send_wr *wr = request(IBV_WR_SEND, SHORT);

	wr->wr.ud.ah = ibv_create_ah(a.pd, av);
	wr->wr.ud.remote_qpn = qpn;
	wr->wr.ud.remote_qkey = qkey;
	CHECK(wr->wr.ud.ah);
	return wr;
}

static int try_post(struct ibv_send_wr *wr)
{
	struct ibv_send_wr *bad;

	return ibv_post_send(a.qp, wr, &bad);
}

static struct ibv_wc expect_wc(const char *where, struct end *end, enum ibv_wc_status status)
{
	long long deadline = now_ms() + PROMPT_MS;
	struct ibv_wc wc;

	while (ibv_poll_cq(end->cq, 1, &wc) != 1) {
		check_true(where, "a completion in time", now_ms() < deadline);
		sleep_ms(1);
	}
	check_eq(where, "the completion's status", wc.status, status);
	return wc;
}

#define COMPLETES(end, status)	expect_wc(HERE, end, IBV_WC_##status)
#define POST(wr, status)	({ CHECK_EQ(try_post(wr), 0); COMPLETES(&a, status); })

static void expect_no_wc(struct end *end)
{
	struct ibv_wc wc;

	CHECK_EQ(ibv_poll_cq(end->cq, 1, &wc), 0);
}

static void expect_async(struct end *end, enum ibv_event_type type, int ms)
{
	struct ibv_async_event event;

	CHECK(readable(end->context->async_fd, ms));
	CHECK_OK(ibv_get_async_event(end->context, &event));
	CHECK_EQ(event.event_type, type);
	ibv_ack_async_event(&event);
}

static void fill(struct end *from, struct end *to)
{
	for (int i = 0; i < LONG; i++)
		from->data[i] = random();
	memset(to->data, 0, LONG);
}

static void moves(enum ibv_wr_opcode opcode, int len)
{
	bool immediate = opcode == IBV_WR_SEND_WITH_IMM || opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
	struct ibv_wc wc;

	if (opcode == IBV_WR_RDMA_READ)
		fill(&b, &a);
	else
		fill(&a, &b);
	if (immediate || opcode == IBV_WR_SEND)
		receive(&b, LONG);
	POST(request(opcode, len), SUCCESS);
	if (immediate || opcode == IBV_WR_SEND) {
		wc = COMPLETES(&b, SUCCESS);
		CHECK_EQ(wc.byte_len, len);
		CHECK_EQ(wc.wc_flags & IBV_WC_WITH_IMM, immediate ? IBV_WC_WITH_IMM : 0);
		CHECK(!immediate || ntohl(wc.imm_data) == IMMEDIATE);
	}
	CHECK_MEM(b.data, a.data, len);
	expect_no_wc(&b);
}

static void rc_moves_data(int unused)
{
	connect_pair(IBV_QPT_RC);
	for (enum ibv_wr_opcode opcode = IBV_WR_RDMA_WRITE; opcode <= IBV_WR_RDMA_READ; opcode++) {
		moves(opcode, LONG);
		moves(opcode, 1024);
		moves(opcode, 0);
	}
}

static void inline_data_is_copied(int unused)
{
	struct ibv_send_wr *wr;

	connect_pair(IBV_QPT_RC);
	receive(&b, SHORT);
	wr = request(IBV_WR_SEND, SHORT);
	wr->send_flags = IBV_SEND_INLINE;
	*wr->sg_list = (struct ibv_sge) { (uintptr_t)pattern(), SHORT + 1 };
	CHECK_EQ(try_post(wr), EINVAL);
	wr->sg_list->length = SHORT;
	POST(wr, SUCCESS);
	COMPLETES(&b, SUCCESS);
	CHECK_MEM(b.data, pattern(), SHORT);
}

static void recovers(const char *action, int opcode)
{
	bool middle = opcode == SEND_MIDDLE || opcode == WRITE_MIDDLE || opcode == RESPONSE_MIDDLE;

	connect_pair(IBV_QPT_RC);
	fault(action, opcode, middle ? 70 : 0);
	if (opcode == ACKNOWLEDGE)
		moves(IBV_WR_SEND, SHORT);
	else if (opcode >= READ_REQUEST)
		moves(IBV_WR_RDMA_READ, LONG);
	else
		moves(opcode == WRITE_MIDDLE ? IBV_WR_RDMA_WRITE : IBV_WR_SEND, LONG);
	CHECK_EQ(read_number(FAULT "/hits"), 1);
	moves(IBV_WR_SEND, SHORT);
}

static void survives_loss(int opcode)
{
	recovers("drop", opcode);
}

static void survives_duplicate(int opcode)
{
	recovers("duplicate", opcode);
}

static void survives_reordering(int opcode)
{
	recovers("reorder", opcode);
}

static void wrong_transitions(int unused)
{
	create(IBV_QPT_RC);
	CHECK_EQ(try_receive(&a, SHORT), EINVAL);
	CHECK_EQ(modify_to(&a, IBV_QPS_RTR, 0), EINVAL);
	CHECK_EQ(modify_to(&a, IBV_QPS_INIT, IBV_QP_ACCESS_FLAGS), EINVAL);
	CHECK_EQ(modify_to(&a, IBV_QPS_INIT, IBV_QP_QKEY), EINVAL);
	CHECK_EQ(modify_to(&a, IBV_QPS_INIT, 0), 0);
	CHECK_EQ(modify_to(&a, IBV_QPS_RTS, 0), EINVAL);
	CHECK_EQ(modify_to(&a, IBV_QPS_RTR, IBV_QP_MIN_RNR_TIMER), EINVAL);
	CHECK_EQ(modify_to(&a, IBV_QPS_RTR, IBV_QP_SQ_PSN), EINVAL);
	CHECK_EQ(modify_to(&a, IBV_QPS_RTR, 0), 0);
	CHECK_EQ(try_post(request(IBV_WR_SEND, SHORT)), EINVAL);
	CHECK_EQ(modify_to(&a, IBV_QPS_RTS, IBV_QP_RETRY_CNT), EINVAL);
	CHECK_EQ(query(&a).qp_state, IBV_QPS_RTR);
}

#define REFUSES(state, field, value) do {			\
	set_default_attr(&a, &b);						\
	a.attr.field = value;					\
	CHECK_EQ(modify_to(&a, IBV_QPS_##state, 0), EINVAL);	\
	set_default_attr(&a, &b);						\
} while (0)

static void wrong_values(int unused)
{
	create(IBV_QPT_RC);
	REFUSES(INIT, port_num, 3);
	REFUSES(INIT, pkey_index, 32);
	CHECK_EQ(modify_to(&a, IBV_QPS_INIT, 0), 0);
	REFUSES(RTR, path_mtu, IBV_MTU_4096 + 1);
	REFUSES(RTR, max_dest_rd_atomic, 17);
	REFUSES(RTR, min_rnr_timer, 32);
	CHECK_EQ(query(&a).dest_qp_num, 0);
	CHECK_EQ(modify_to(&a, IBV_QPS_RTR, 0), 0);
	REFUSES(RTS, max_rd_atomic, 17);
	REFUSES(RTS, retry_cnt, 8);
	REFUSES(RTS, timeout, 32);
	CHECK_EQ(modify_to(&a, IBV_QPS_RTS, 0), 0);
}

/*
 * The first packet and both retransmissions are lost. b counts them under @reason, if it is given.
 */
static void expect_loss(const char *reason)
{
	long before = counter(&b, reason ?: "sent"), sent = counter(&a, "sent");

	bring_both_up();
	receive(&b, SHORT);
	POST(request(IBV_WR_SEND, SHORT), RETRY_EXC_ERR);
	CHECK(counter(&a, "sent") - sent >= 3);
	CHECK(!reason || counter(&b, reason) - before == 3);
	CHECK_EQ(query(&a).qp_state, IBV_QPS_ERR);
	expect_no_wc(&b);
}

static void wrong_destination_lid(int unused)
{
	create(IBV_QPT_RC);
	a.attr.ah_attr.dlid = UNUSED_LID;
	expect_loss(NULL);
}

static void wrong_source_lid(int unused)
{
	create(IBV_QPT_RC);
	a.attr.ah_attr.src_path_bits = 1;
	expect_loss("bad_lid");
}

static void second_lids(int unused)
{
	create(IBV_QPT_RC);
	a.attr.ah_attr.src_path_bits = 1;
	b.attr.ah_attr.src_path_bits = 1;
	a.attr.ah_attr.dlid++;
	b.attr.ah_attr.dlid++;
	bring_both_up();
	moves(IBV_WR_SEND, SHORT);
}

static void go_global(struct end *end, struct end *peer)
{
	end->attr.ah_attr.is_global = 1;
	end->attr.ah_attr.grh.hop_limit = 2;
	CHECK_OK(ibv_query_gid(peer->context, 1, 0, &end->attr.ah_attr.grh.dgid));
}

static void global_path(int wrong)
{
	create(IBV_QPT_RC);
	go_global(&a, &b);
	go_global(&b, &a);
	if (wrong) {
		b.attr.ah_attr.grh.dgid.raw[15]++;
		expect_loss("bad_gid");
	} else {
		bring_both_up();
		moves(IBV_WR_SEND, LONG);
	}
}

static void wrong_qp_number(int unused)
{
	create(IBV_QPT_RC);
	a.attr.dest_qp_num ^= BIT(22);
	expect_loss("bad_qp");
}

static void wrong_psn(int distance)
{
	create(IBV_QPT_RC);
	a.attr.sq_psn += distance;
	expect_loss("bad_psn");
}

static void join_partitions(int of_a, int of_b)
{
	create(IBV_QPT_RC);
	a.attr.pkey_index = pkey_index(&a, of_a);
	b.attr.pkey_index = pkey_index(&b, of_b);
}

static void wrong_partition(int of_a)
{
	join_partitions(of_a, BOTH_LIMITED);
	expect_loss("bad_pkey");
}

static void full_and_limited(int unused)
{
	join_partitions(ONE_FULL, ONE_FULL);
	bring_both_up();
	moves(IBV_WR_SEND, SHORT);
}

static void receiver_never_ready(int unused)
{
	long before = counter(&b, "no_receive");

	create(IBV_QPT_RC);
	a.attr.timeout = 0;
	bring_both_up();
	POST(request(IBV_WR_SEND, SHORT), RNR_RETRY_EXC_ERR);
	CHECK_EQ(counter(&b, "no_receive") - before, 1 + a.attr.rnr_retry);
}

static void receiver_ready_late(int unused)
{
	long before = counter(&b, "no_receive");

	create(IBV_QPT_RC);
	a.attr.rnr_retry = 7;
	bring_both_up();
	fill(&a, &b);
	CHECK_EQ(try_post(request(IBV_WR_SEND, 3000)), 0);
	await_counter(&b, "no_receive", before + 10);
	receive(&b, LONG);
	COMPLETES(&a, SUCCESS);
	COMPLETES(&b, SUCCESS);
	CHECK_MEM(b.data, a.data, 3000);
}

enum violation { WRONG_KEY, PAST_THE_END, NO_RIGHT };

static void access_violation(int how)
{
	static const uint8_t zeros[LONG];
	struct ibv_send_wr *wr;

	create(IBV_QPT_RC);
	if (how == NO_RIGHT)
		b.attr.qp_access_flags = IBV_ACCESS_REMOTE_READ;
	bring_both_up();
	fill(&a, &b);
	wr = request(IBV_WR_RDMA_WRITE, LONG);
	wr->wr.rdma.rkey += how == WRONG_KEY;
	wr->wr.rdma.remote_addr += how == PAST_THE_END;
	POST(wr, REM_ACCESS_ERR);
	expect_async(&b, IBV_EVENT_QP_ACCESS_ERR, PROMPT_MS);
	CHECK_MEM(b.data, zeros, LONG);
}

static void read_without_resources(int unused)
{
	create(IBV_QPT_RC);
	b.attr.max_dest_rd_atomic = 0;
	bring_both_up();
	POST(request(IBV_WR_RDMA_READ, SHORT), REM_INV_REQ_ERR);
	expect_async(&b, IBV_EVENT_QP_REQ_ERR, PROMPT_MS);
}

static void unequal_mtus(int unused)
{
	create(IBV_QPT_RC);
	b.attr.path_mtu = IBV_MTU_2048;
	bring_both_up();
	POST(request(IBV_WR_RDMA_WRITE, LONG), REM_INV_REQ_ERR);
}

static void wrong_local_key(int unused)
{
	struct ibv_send_wr *wr;

	connect_pair(IBV_QPT_RC);
	wr = request(IBV_WR_SEND, SHORT);
	wr->sg_list->lkey++;
	POST(wr, LOC_PROT_ERR);
}

static void short_receive(int unused)
{
	connect_pair(IBV_QPT_RC);
	receive(&b, SHORT - 1);
	POST(request(IBV_WR_SEND, SHORT), REM_INV_REQ_ERR);
	COMPLETES(&b, LOC_LEN_ERR);
}

static void error_state_flushes(int unused)
{
	create(IBV_QPT_RC);
	a.attr.timeout = 0;
	bring_up(&a, IBV_QPS_RTS);
	for (int i = 0; i < DEPTH; i++) {
		receive(&a, SHORT);
		CHECK_EQ(try_post(request(IBV_WR_SEND, SHORT)), 0);
	}
	CHECK_EQ(try_receive(&a, SHORT), ENOMEM);
	CHECK_EQ(try_post(request(IBV_WR_SEND, SHORT)), ENOMEM);
	CHECK_EQ(modify_to(&a, IBV_QPS_ERR, 0), 0);
	for (int i = 0; i < 2 * DEPTH; i++)
		COMPLETES(&a, WR_FLUSH_ERR);
	POST(request(IBV_WR_SEND, SHORT), WR_FLUSH_ERR);
	receive(&a, SHORT);
	COMPLETES(&a, WR_FLUSH_ERR);

	CHECK_EQ(modify_to(&a, IBV_QPS_RESET, 0), 0);
	bring_both_up();
	moves(IBV_WR_SEND, SHORT);
}

static void packet_in_rtr(int unused)
{
	create(IBV_QPT_RC);
	bring_up(&a, IBV_QPS_RTS);
	bring_up(&b, IBV_QPS_RTR);
	moves(IBV_WR_SEND, SHORT);
	moves(IBV_WR_SEND, SHORT);
	expect_async(&b, IBV_EVENT_COMM_EST, PROMPT_MS);
	CHECK(!readable(b.context->async_fd, 0));
}

static void shared_receive_queue(int unused)
{
	struct ibv_srq_init_attr init = { .attr = { DEPTH, 1 } };
	struct ibv_srq_attr limit = { .srq_limit = 2 };

	b.srq = ibv_create_srq(b.pd, &init);
	CHECK(b.srq);
	receive(&b, SHORT);
	receive(&b, SHORT);
	CHECK_EQ(ibv_modify_srq(b.srq, &limit, IBV_SRQ_LIMIT), 0);
	for (int i = 0; i < 2; i++) {
		connect_pair(IBV_QPT_RC);
		POST(request(IBV_WR_SEND, SHORT), SUCCESS);
		CHECK_EQ(COMPLETES(&b, SUCCESS).qp_num, b.qp->qp_num);
		if (!i)
			expect_async(&b, IBV_EVENT_SRQ_LIMIT_REACHED, PROMPT_MS);
		CHECK_EQ(modify_to(&b, IBV_QPS_ERR, 0), 0);
		expect_async(&b, IBV_EVENT_QP_LAST_WQE_REACHED, PROMPT_MS);
		expect_no_wc(&b);
	}
}

static void alternate_path(int unused)
{
	struct ibv_qp_attr attr;

	create(IBV_QPT_RC);
	bring_up(&a, IBV_QPS_INIT);
	a.attr.alt_ah_attr = (struct ibv_ah_attr) { .dlid = b.lid + 1, .sl = 3, .port_num = 1 };
	a.attr.alt_port_num = 1;
	a.attr.alt_timeout = 32;
	CHECK_EQ(modify_to(&a, IBV_QPS_RTR, IBV_QP_ALT_PATH), EINVAL);
	a.attr.alt_timeout = 17;
	a.attr.alt_pkey_index = 1;
	CHECK_EQ(modify_to(&a, IBV_QPS_RTR, IBV_QP_ALT_PATH), 0);
	attr = query(&a);
	CHECK_EQ(attr.ah_attr.dlid, b.lid);
	CHECK_EQ(attr.alt_ah_attr.dlid, b.lid + 1);
	CHECK_EQ(attr.alt_ah_attr.sl, 3);
	CHECK_EQ(attr.alt_timeout, 17);
	CHECK_EQ(attr.alt_pkey_index, 1);
	CHECK_EQ(attr.alt_port_num, 1);
}

static void xrc_transitions(int unused)
{
	a.qp = xrc_qp_new(a.context, IBV_QPT_XRC_SEND);
	b.qp = xrc_qp_new(b.context, IBV_QPT_XRC_RECV);
	set_default_attr(&a, &b);
	set_default_attr(&b, &a);
	bring_up(&a, IBV_QPS_INIT);
	CHECK_EQ(modify_to(&a, IBV_QPS_RTR, IBV_QP_RQ_PSN), EINVAL);
	bring_up(&b, IBV_QPS_RTR);
	CHECK_EQ(modify_to(&b, IBV_QPS_RTS, IBV_QP_TIMEOUT), EINVAL);
	CHECK_EQ(modify_to(&b, IBV_QPS_RTS, 0), 0);
	bring_up(&a, IBV_QPS_RTS);
	CHECK_EQ(query(&a).dest_qp_num, b.qp->qp_num);
	CHECK_EQ(query(&b).qp_state, IBV_QPS_RTS);
	CHECK_EQ(modify_to(&b, IBV_QPS_ERR, 0), 0);
}

static void uc_moves_data(int unused)
{
	connect_pair(IBV_QPT_UC);
	moves(IBV_WR_SEND, LONG);
	moves(IBV_WR_RDMA_WRITE_WITH_IMM, LONG);
	CHECK_EQ(try_post(request(IBV_WR_RDMA_READ, SHORT)), EINVAL);
}

static void uc_loses_a_message(int unused)
{
	connect_pair(IBV_QPT_UC);
	fault("drop", UC_SEND_MIDDLE, 3);
	receive(&b, LONG);
	POST(request(IBV_WR_SEND, LONG), SUCCESS);
	POST(request(IBV_WR_SEND, SHORT), SUCCESS);
	CHECK_EQ(COMPLETES(&b, SUCCESS).byte_len, SHORT);
	CHECK_EQ(read_number(FAULT "/hits"), 1);
}

static struct ibv_wc expect_datagram(struct end *end)
{
	struct ibv_wc wc = COMPLETES(end, SUCCESS);

	CHECK_EQ(wc.byte_len, GRH + SHORT);
	CHECK_EQ(wc.src_qp, a.qp->qp_num);
	CHECK_EQ(wc.slid, a.lid);
	CHECK_MEM(end->data + GRH, a.data, SHORT);
	return wc;
}

static void ud_moves_data(int global)
{
	struct ibv_wc wc;

	connect_pair(IBV_QPT_UD);
	if (global)
		go_global(&a, &b);
	a.attr.ah_attr.sl = 5;
	a.attr.ah_attr.dlid++;
	fill(&a, &b);
	receive(&b, LONG);
	POST(datagram(&a.attr.ah_attr, b.qp->qp_num, QKEY), SUCCESS);
	wc = expect_datagram(&b);
	CHECK_EQ(wc.wc_flags, global ? IBV_WC_GRH : 0);
	CHECK_EQ(wc.sl, 5);
	CHECK_EQ(wc.dlid_path_bits, 1);
	CHECK_MEM(b.data + offsetof(struct ibv_grh, dgid), &a.attr.ah_attr.grh.dgid, 16);
}

static void wrong_qkey(int unused)
{
	long before = counter(&b, "bad_qkey");

	connect_pair(IBV_QPT_UD);
	receive(&b, LONG);
	POST(datagram(&a.attr.ah_attr, b.qp->qp_num, QKEY + 1), SUCCESS);
	await_counter(&b, "bad_qkey", before + 1);
	expect_no_wc(&b);
}

/* IPoIB has joined this group for both ports. Its own QPs have another Q_Key. */
static void multicast(int unused)
{
	struct ibv_ah_attr group = { .dlid = 0xc000, .is_global = 1, .port_num = 1 };
	union ibv_gid *mgid = &group.grh.dgid;
	struct ibv_qp *leaver;

	CHECK_EQ(inet_pton(AF_INET6, "ff12:401b:ffff::ffff:ffff", mgid), 1);
	for (int i = 0; i < 2; i++) {
		leaver = b.qp;
		connect_pair(IBV_QPT_UD);
		CHECK_EQ(ibv_attach_mcast(b.qp, mgid, group.dlid), 0);
		receive(&b, LONG);
		receive(&b, LONG);
	}
	fill(&a, &b);
	POST(datagram(&group, 0xffffff, QKEY), SUCCESS);
	CHECK_EQ(expect_datagram(&b).qp_num, leaver->qp_num);
	CHECK_EQ(expect_datagram(&b).qp_num, b.qp->qp_num);

	CHECK_EQ(ibv_detach_mcast(leaver, mgid, group.dlid), 0);
	POST(datagram(&group, 0xffffff, QKEY), SUCCESS);
	CHECK_EQ(expect_datagram(&b).qp_num, b.qp->qp_num);
	expect_no_wc(&b);
}

static void pulled_cable(int unused)
{
	connect_pair(IBV_QPT_RC);
	moves(IBV_WR_SEND, SHORT);
	write_file(HCASIM "/hcas/hca1/1/cable", "\n");
	expect_async(&b, IBV_EVENT_PORT_ERR, PROMPT_MS);
	CHECK_EQ(query_port(&b).state, IBV_PORT_DOWN);
	POST(request(IBV_WR_RDMA_WRITE, SHORT), RETRY_EXC_ERR);
}

static const struct {
	const char *name;
	void (*run)(int arg);
	int arg;
} cases[] = {
	{ "RC sends, writes and reads", rc_moves_data },
	{ "inline data needs no key, and has a limit", inline_data_is_copied },
	{ "RC survives a lost first packet", survives_loss, SEND_FIRST },
	{ "RC survives a lost middle packet", survives_loss, WRITE_MIDDLE },
	{ "RC survives a lost last packet", survives_loss, SEND_LAST },
	{ "RC survives a lost acknowledgment", survives_loss, ACKNOWLEDGE },
	{ "RC survives a lost Read request", survives_loss, READ_REQUEST },
	{ "RC survives a lost Read response", survives_loss, RESPONSE_MIDDLE },
	{ "RC survives a lost last Read response", survives_loss, RESPONSE_LAST },
	{ "RC survives a repeated packet", survives_duplicate, SEND_LAST },
	{ "RC survives a repeated Read request", survives_duplicate, READ_REQUEST },
	{ "RC survives packets out of order", survives_reordering, SEND_MIDDLE },
	{ "RC waits for a receiver", receiver_ready_late },
	{ "RC gives up on a receiver", receiver_never_ready },
	{ "a wrong transition or mask fails", wrong_transitions },
	{ "a wrong value fails and changes nothing", wrong_values },
	{ "a wrong destination LID loses the packet", wrong_destination_lid },
	{ "a wrong source LID loses the packet", wrong_source_lid },
	{ "a port's second LID works", second_lids },
	{ "a path with a GRH works", global_path, false },
	{ "a wrong GID loses the packet", global_path, true },
	{ "a wrong QP number loses the packet", wrong_qp_number },
	{ "a PSN ahead loses the packet", wrong_psn, 5 },
	{ "a PSN behind loses the packet", wrong_psn, -5 },
	{ "another partition loses the packet", wrong_partition, ONE_FULL },
	{ "two limited members cannot talk", wrong_partition, BOTH_LIMITED },
	{ "a full and a limited member can", full_and_limited },
	{ "a Write with a wrong key fails", access_violation, WRONG_KEY },
	{ "a Write past the region fails", access_violation, PAST_THE_END },
	{ "a Write that the QP does not allow fails", access_violation, NO_RIGHT },
	{ "a Read without responder resources fails", read_without_resources },
	{ "unequal MTUs fail", unequal_mtus },
	{ "a wrong local key fails", wrong_local_key },
	{ "a short receive fails at both ends", short_receive },
	{ "full queues refuse, and the error state flushes", error_state_flushes },
	{ "a packet in RTR raises one event", packet_in_rtr },
	{ "QPs share a receive queue", shared_receive_queue },
	{ "an alternate path is kept", alternate_path },
	{ "XRC QPs go through their own transitions", xrc_transitions },
	{ "UC sends and writes, but does not read", uc_moves_data },
	{ "UC loses only the damaged message", uc_loses_a_message },
	{ "UD without a GRH", ud_moves_data, false },
	{ "UD with a GRH", ud_moves_data, true },
	{ "a wrong Q_Key loses the packet", wrong_qkey },
	{ "a multicast reaches the attached QPs", multicast },
	/* Last, since it leaves hca1's cable out. */
	{ "a pulled cable ends in exceeded retries", pulled_cable },
};

int main(void)
{
	int status;
	pid_t pid;

	devices = ibv_get_device_list(NULL);
	CHECK(devices);
	tap_begin();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		pid = fork();
		CHECK_OK(pid);
		if (!pid) {
			open_end(&a);
			open_end(&b);
			cases[i].run(cases[i].arg);
			_exit(EXIT_SUCCESS);
		}
		CHECK_OK(waitpid(pid, &status, 0));
		rmdir(FAULT);
		tap_result(!status, cases[i].name);
	}
	return tap_end();
}
