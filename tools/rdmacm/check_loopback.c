// SPDX-License-Identifier: GPL-2.0
/* Connect a port to itself, through a listener on a free port number, and compare a transfer. */
#include <errno.h>
#include <string.h>

#include "check.h"
#include "connection.h"

/* On iWARP, a port number that is free for RDMA may be taken in TCP. */
#define LISTEN_TRIES	5

struct loopback {
	const struct local_address *local;
	struct connection listener, client, server;
};

static bool open_end(const struct loopback *loop, struct connection *conn)
{
	conn->failure = failure_at(loop->local->port, loop->local);
	return connection_open(conn);
}

static bool start_listener(struct loopback *loop)
{
	struct connection *listener = &loop->listener;
	int tries;

	for (tries = 1;; tries++) {
		if (open_end(loop, listener) && connection_listen(listener, &loop->local->address))
			return true;
		if (listener->failure.error != EADDRINUSE || tries == LISTEN_TRIES)
			return false;
		connection_close(listener);
	}
}

/* Returns NULL, or the failure of the end that has failed. */
static const struct failure *connect_ends(struct loopback *loop)
{
	struct connection *client = &loop->client, *server = &loop->server;
	const struct address *address = &loop->local->address;

	if (!start_listener(loop))
		return &loop->listener.failure;
	if (!open_end(loop, client) ||
	    !connection_resolve_address(client, address, address,
					loop->listener.failure.id_info.local.port) ||
	    !connection_resolve_route(client) || !connection_create_qp(client) ||
	    !connection_request(client))
		return &client->failure;
	server->failure = loop->listener.failure;
	if (!connection_accept(&loop->listener, client, server))
		return &server->failure;
	if (!connection_wait_established(client))
		return &client->failure;
	return connection_wait_established(server) ? NULL : &server->failure;
}

/* Returns NULL, or what has gone wrong. */
static const char *transfer(struct loopback *loop)
{
	uint32_t *words = loop->client.buffer, i;
	int status;

	for (i = 0; i < CONNECTION_BUFFER_SIZE / sizeof(*words); i++)
		words[i] = ~i;
	status = connection_transmit(&loop->client, IBV_WR_SEND, CONNECTION_BUFFER_SIZE) ?:
		 connection_wait_completion(&loop->server);
	if (status == WAIT_TIMED_OUT)
		return "timeout";
	if (status == WAIT_DISCONNECTED)
		return "disconnected";
	if (status)
		return LIBIBVERBS(ibv_wc_status_str)(status);
	return memcmp(words, loop->server.buffer, CONNECTION_BUFFER_SIZE) ? "corrupted" : NULL;
}

static void check_transfer(struct loopback *loop)
{
	const struct local_address *local = loop->local;
	struct failure failure = failure_at(local->port, local);
	uint64_t start = now_ns();
	const char *problem = transfer(loop);

	begin_finding(problem ? VERDICT_FAULT : VERDICT_OK, "transfer", local->port, local);
	output_number("size", "size", CONNECTION_BUFFER_SIZE);
	output_duration("time_us", "time", now_ns() - start);
	if (!problem)
		return;
	set_reason(&failure, REASON_TRANSFER_FAILED);
	failure.completion = problem;
	advise_on_failure(&failure);
}

void check_loopback(const struct local_address *local, int timeout_ms)
{
	struct connection unopened = { .timeout_ms = timeout_ms };
	struct loopback loop = { local, unopened, unopened, unopened };
	const struct failure *failure;
	uint32_t mtu;

	if (local->vrf || local->has_proxy) {
		begin_finding(VERDICT_SKIPPED, "connection", local->port, local);
		advise("An address %s cannot connect to itself: try a peer with \"rdmacm ping\".",
		       local->vrf ? "in a VRF" : "that has a proxy");
		return;
	}
	failure = connect_ends(&loop);
	begin_finding(failure ? VERDICT_FAULT : VERDICT_OK, "connection", local->port, local);
	if (failure) {
		advise_on_failure(failure);
	} else {
		mtu = connection_path_mtu(&loop.client);
		if (mtu)
			output_number("mtu", "mtu", mtu);
		check_transfer(&loop);
	}
	/* The server goes first: it may hold a request that the client's driver still waits for. */
	connection_disconnect(&loop.server);
	connection_close(&loop.listener);
	connection_close(&loop.server);
	connection_close(&loop.client);
}
