// SPDX-License-Identifier: GPL-2.0
/*
 * One connection to a wildcard listener at -b. Data goes both ways, and then the
 * server disconnects. Usage, after the options of lib/c/test_env.h:
 *
 *	rc LISTENER_TOS [CLIENT_TOS]	prints each QP's MTU, and the class of the server's path
 *	sdp LISTENER_TOS		over IPv4
 */
#include "conn.h"
#include "sockets.h"

static union addr wildcard(void)
{
	return addr_parse(env.addr2.sa.sa_family == AF_INET ? "0.0.0.0" : "::", 0);
}

static int mtu_in_bytes(struct rdma_cm_id *id)
{
	return 128 << id_query_qp(id).path_mtu;
}

static void over_rc(int listener_tos, const char *client_tos)
{
	struct rdma_cm_id *listener = id_bound(RDMA_PS_TCP, wildcard());
	struct rdma_cm_id *client = id_new(RDMA_PS_TCP);
	struct pair pair;

	CHECK_OK(id_set_byte(listener, RDMA_OPTION_ID_TOS, listener_tos));
	CHECK_OK(rdma_listen(listener, 0));
	if (client_tos)
		CHECK_OK(id_set_byte(client, RDMA_OPTION_ID_TOS, strtol(client_tos, NULL, 0)));
	id_resolve(client, NULL, addr_with_port(env.addr2, addr_port(id_local(listener))));
	pair = pair_requested_by(client, listener);
	pair_accept(&pair);
	pair_transfer(&pair);
	if (pair.server->route.num_paths)
		printf("client %d server %d class %#x\n", mtu_in_bytes(client),
		       mtu_in_bytes(pair.server), pair.server->route.path_rec->traffic_class);
	disconnect_both(pair.server, pair.client);
}

static void over_sdp(int listener_tos)
{
	union addr addr = wildcard();
	int listener, client, server;
	char byte;

	site.protocol = IPPROTO_SDP;
	listener = socket_new(AF_INET, 0);
	set_option(listener, SOL_IP, IP_TOS, listener_tos);
	bind_to(listener, &addr);
	CHECK_OK(listen(listener, 1));
	client = socket_new(AF_INET, 0);
	CHECK_OK(connect_to(client, addr_with_port(env.addr2, addr_port(addr))));
	server = accept(listener, NULL, NULL);
	CHECK_OK(server);
	put_text(client, 0, "request");
	EXPECT_TEXT(server, 0, "request");
	put_text(server, 0, "reply");
	EXPECT_TEXT(client, 0, "reply");
	close(server);
	CHECK_EQ(recv(client, &byte, 1, 0), 0);
}

int main(int argc, char **argv)
{
	char **args = argv + env_init(argc, argv);

	if (!args[0] || !args[1])
		fail(argv[0], "needs rc or sdp, and the listener's type of service");
	if (strcmp(args[0], "sdp"))
		over_rc(strtol(args[1], NULL, 0), args[2]);
	else
		over_sdp(strtol(args[1], NULL, 0));
	return EXIT_SUCCESS;
}
