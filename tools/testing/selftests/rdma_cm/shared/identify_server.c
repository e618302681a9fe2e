// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: identify_server serve ADDRESS PORT NAME
 *        identify_server call ADDRESS PORT COUNT
 *
 * The server accepts each connection with its name. The client connects COUNT
 * times and prints one line: for each, the name that answered, "refused" or
 * "unreachable". Both check that they see the addresses that they asked for.
 */
#include <poll.h>

#include "conn.h"

static void run_server(union addr addr, const char *name)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, addr);
	struct pollfd requests = { .fd = listener->channel->fd, .events = POLLIN };

	puts("listening");
	fflush(stdout);
	while (poll(&requests, 1, -1) == 1) {
		struct rdma_cm_id *id = EXPECT_REQUEST(listener).id;
		struct rdma_conn_param param = conn_param(0);

		CHECK_EQ(addr_port(id_local(id)), addr_port(addr));
		id_add_qp(id);
		param.private_data = name;
		param.private_data_len = strlen(name) + 1;
		CHECK_OK(rdma_accept(id, &param));
		EXPECT(id, ESTABLISHED, 0);
		EXPECT(id, DISCONNECTED, 0);
		id_free(id);
	}
}

static void run_client(union addr addr)
{
	struct rdma_cm_id *id = id_resolved(RDMA_PS_TCP, addr);

	id_add_qp(id);
	if (id_connect(id, 0)) {
		if (errno != EHOSTUNREACH)
			CHECK_EQ(errno, ECONNREFUSED);
		fputs(errno == EHOSTUNREACH ? "unreachable" : "refused", stdout);
	} else {
		struct event answer = EXPECT(id, ESTABLISHED, 0);

		CHECK_ADDR(rdma_get_peer_addr(id), addr);
		printf("%.*s", answer.len, (const char *)answer.data);
		CHECK_OK(rdma_disconnect(id));
		EXPECT(id, DISCONNECTED, 0);
	}
	id_free(id);
}

int main(int argc, char **argv)
{
	union addr addr;

	CHECK_EQ(argc, 5);
	addr = addr_parse(argv[2], atoi(argv[3]));
	if (!strcmp(argv[1], "serve")) {
		run_server(addr, argv[4]);
		return 1;
	}
	for (int left = atoi(argv[4]); left > 0; left--) {
		run_client(addr);
		putchar(left > 1 ? ' ' : '\n');
	}
	return 0;
}
