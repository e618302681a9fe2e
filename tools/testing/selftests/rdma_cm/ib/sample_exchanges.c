// SPDX-License-Identifier: GPL-2.0
/*
 * One exchange of each kind on InfiniBand, with nothing left to chance that a
 * program can choose, so that the MADs of two stacks can be compared.
 */
#include "fabric.h"

#define PORT		7471
/* These are far above hcasim's own QP numbers, which start at a random value. */
#define CLIENT_QPN	0x810100
#define SERVER_QPN	0x820200
#define TOS		0x68

static int exchange;

static struct rdma_conn_param fixed(int len, uint32_t qpn)
{
	struct rdma_conn_param param = conn_param(len);

	param.qp_num = qpn + exchange;
	param.responder_resources = 3;
	param.initiator_depth = 2;
	param.retry_count = 5;
	param.rnr_retry_count = 6;
	param.flow_control = 1;
	return param;
}

static struct rdma_cm_id *request(struct rdma_cm_id *client, struct rdma_cm_id *listener)
{
	struct rdma_conn_param param = fixed(20, CLIENT_QPN);

	exchange++;
	CHECK_OK(rdma_connect(client, &param));
	return EXPECT_REQUEST(listener).id;
}

static void answer(struct rdma_cm_id *server)
{
	struct rdma_conn_param param = fixed(30, SERVER_QPN);

	CHECK_OK(rdma_accept(server, &param));
}

static void connect_and_disconnect(struct rdma_cm_id *client, struct rdma_cm_id *listener)
{
	struct rdma_cm_id *server = request(client, listener);

	answer(server);
	EXPECT(client, CONNECT_RESPONSE, 0);
	CHECK_OK(rdma_establish(client));
	EXPECT(server, ESTABLISHED, 0);
	disconnect_both(client, server);
}

static struct rdma_cm_id *client_for(enum rdma_port_space ps, union addr dst)
{
	union addr src = addr_parse(dst.sa.sa_family == AF_INET ? "0.0.0.0" : "::",
				    PORT + 1 + exchange);
	struct rdma_cm_id *id = id_new(ps);

	CHECK_OK(id_set_byte(id, RDMA_OPTION_ID_TOS, TOS));
	id_resolve(id, &src, dst);
	return id;
}

/* Each exchange asks for a service of its own, so that none shares a path query. */
static int service_port(void)
{
	return PORT - 1 - exchange;
}

static struct pair ends_for(union addr address)
{
	union addr dst = addr_with_port(address, service_port());
	struct pair pair = { .listener = peer_listening(RDMA_PS_TCP, dst) };

	pair.client = client_for(RDMA_PS_TCP, dst);
	return pair;
}

static void over_ip(union addr address)
{
	struct pair pair = ends_for(address);

	connect_and_disconnect(pair.client, pair.listener);
	pair = ends_for(address);
	CHECK_OK(rdma_reject(request(pair.client, pair.listener), pattern(), 10));
	EXPECT(pair.client, REJECTED, REJ_CONSUMER);
	pair = ends_for(address);
	request(pair.client, pair.listener);
	id_free(pair.client);
}

static void over_gids(enum ibv_qp_type client_type, enum ibv_qp_type server_type)
{
	union addr dst = addr_ib(port_gid("hca1", 1), DEFAULT_PKEY, RDMA_PS_IB, service_port());
	struct rdma_cm_id *listener = id_of_type(server_type, dst), *client;

	client = id_of_type(client_type,
			    addr_ib(port_gid("hca0", 1), DEFAULT_PKEY, RDMA_PS_IB, NO_PORT));
	CHECK_OK(rdma_listen(listener, 0));
	id_resolve(client, NULL, dst);
	connect_and_disconnect(client, listener);
	id_free(listener);
}

static void datagrams(enum rdma_port_space ps)
{
	union addr dst = addr_with_port(env.addr2, PORT), group = addr_parse("233.252.0.9", 0);
	struct rdma_cm_id *listener = peer_listening(ps, dst), *id = client_for(ps, dst);

	answer(request(id, listener));
	EXPECT(id, ESTABLISHED, 0);
	id = id_bound(ps, env.addr);
	CHECK_OK(rdma_join_multicast(id, &group.sa, NULL));
	EXPECT(id, MULTICAST_JOIN, 0);
}

int main(int argc, char **argv)
{
	env_init(argc, argv);
	over_ip(env.addr2);
	over_ip(env.addr6);
	over_ip(env.spare_addr);
	over_gids(IBV_QPT_RC, IBV_QPT_RC);
	over_gids(IBV_QPT_UC, IBV_QPT_UC);
	over_gids(IBV_QPT_XRC_SEND, IBV_QPT_XRC_RECV);
	datagrams(RDMA_PS_UDP);
	datagrams(RDMA_PS_IPOIB);
	return 0;
}
