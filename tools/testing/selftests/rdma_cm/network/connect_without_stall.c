// SPDX-License-Identifier: GPL-2.0
/*
 * One side of one connection, in which no step may stall. The calling script
 * loses a message. The server disconnects, and the client keeps its id until
 * its timewait is over.
 *
 *	connect_without_stall -d DEVICE -a ADDRESS PORT [STEP_MS]			the server
 *	connect_without_stall -d DEVICE -a ADDRESS -b SERVER PORT [STEP_MS]	the client
 */
#include "conn.h"

/* The client may be in another guest, which has yet to start it. */
#define START_MS	30000

/* Half of the declared timeout, and 40 times the wait for the first early copy. */
static int step_ms = 2000;

static void run_server(int port)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, addr_with_port(env.addr, port));
	struct rdma_cm_id *id;

	CHECK(readable(listener->channel->fd, START_MS));
	id = EXPECT_REQUEST(listener).id;
	CHECK_OK(id_accept(id, 0));
	EXPECT_WITHIN(id, ESTABLISHED, 0, step_ms);
	CHECK_OK(rdma_disconnect(id));
	EXPECT_WITHIN(id, DISCONNECTED, 0, step_ms);
	EXPECT(id, TIMEWAIT_EXIT, 0);
	EXPECT_QUIET(listener);
}

static void run_client(int port)
{
	struct rdma_cm_id *id = id_new(RDMA_PS_TCP);

	id_resolve(id, &env.addr, addr_with_port(env.addr2, port));
	CHECK_OK(id_connect(id, 0));
	EXPECT_WITHIN(id, CONNECT_RESPONSE, 0, step_ms);
	CHECK_OK(rdma_establish(id));
	EXPECT_WITHIN(id, DISCONNECTED, 0, step_ms);
	CHECK_OK(rdma_disconnect(id));
	EXPECT(id, TIMEWAIT_EXIT, 0);
}

int main(int argc, char **argv)
{
	char **args = argv + env_init(argc, argv);
	const char *port = args[0];

	if (!port)
		fail(argv[0], "needs a port");
	if (args[1])
		step_ms = atoi(args[1]);
	if (env.addr2.sa.sa_family)
		run_client(atoi(port));
	else
		run_server(atoi(port));
	return EXIT_SUCCESS;
}
