// SPDX-License-Identifier: GPL-2.0
/*
 * Sends datagrams with the Q_Key of QP 1 to a UD QP of the test's own peer device. Usage, after
 * the options of lib/c/test_env.h, of which -b is the peer's address:
 *
 *	QPN HEX...
 *
 * Each HEX is one datagram. It may have spaces, and may be empty.
 */
#include "fabric.h"

#define GSI_QKEY	0x80010000
#define MAX_LEN		1024

static uint8_t bytes[MAX_LEN];

static size_t parse_hex(const char *hex)
{
	size_t len = 0;
	int used;

	for (; len < MAX_LEN && sscanf(hex, " %2hhx%n", &bytes[len], &used) == 1; hex += used)
		len++;
	CHECK(!*hex);
	return len;
}

/* Asks the peer for a datagram service, whose reply has the address vector that leads there. */
static struct ibv_ah_attr find_peer(struct rdma_cm_id **client)
{
	struct rdma_cm_id *listener = env.peer_netns ? peer_listening(RDMA_PS_UDP, env.addr2) :
						       id_listening(RDMA_PS_UDP, env.addr2);

	*client = id_resolved(RDMA_PS_UDP, id_local(listener));
	id_add_qp(*client);
	CHECK_OK(id_connect(*client, 0));
	CHECK_OK(id_accept(EXPECT_REQUEST(listener).id, 0));
	return EXPECT(*client, ESTABLISHED, 0).ud.ah_attr;
}

static void send_and_wait(struct ibv_qp *qp, struct ibv_send_wr *wr)
{
	long long deadline = now_ms() + PROMPT_MS;
	struct ibv_send_wr *bad;
	struct ibv_wc wc;

	CHECK_EQ(ibv_post_send(qp, wr, &bad), 0);
	for (; ibv_poll_cq(qp->send_cq, 1, &wc) != 1; sleep_ms(1))
		CHECK(now_ms() < deadline);
	CHECK_EQ(wc.status, IBV_WC_SUCCESS);
}

int main(int argc, char **argv)
{
	char **args = argv + env_init(argc, argv);
	struct ibv_sge sge = { .addr = (uintptr_t)bytes };
	struct ibv_send_wr wr = { .sg_list = &sge, .opcode = IBV_WR_SEND };
	struct ibv_ah_attr peer;
	struct rdma_cm_id *id;
	struct ibv_mr *mr;

	if (!args[0] || atoi(args[0]) <= 1)
		fail(argv[0], "needs QPN HEX...");
	peer = find_peer(&id);
	/* A Q_Key with its high bit set has to be the QP's own. */
	CHECK_EQ(ibv_modify_qp(id->qp, &(struct ibv_qp_attr) { .qkey = GSI_QKEY }, IBV_QP_QKEY), 0);
	mr = ibv_reg_mr(id->qp->pd, bytes, sizeof(bytes), 0);
	wr.wr.ud.ah = ibv_create_ah(id->qp->pd, &peer);
	CHECK(mr && wr.wr.ud.ah);
	wr.wr.ud.remote_qpn = atoi(args[0]);
	wr.wr.ud.remote_qkey = GSI_QKEY;
	sge.lkey = mr->lkey;
	while (*++args) {
		sge.length = parse_hex(*args);
		wr.num_sge = !!sge.length;
		send_and_wait(id->qp, &wr);
	}
	return EXIT_SUCCESS;
}
