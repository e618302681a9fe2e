// SPDX-License-Identifier: GPL-2.0
/*
 * An exhaustive search of SDP's state table at both ends of a connection, under applications that
 * write, shut down, abort and close at any time.
 */
#include "search/sdp_model.h"

static struct {
	struct sdp_world sdp;
} __aligned(8) world;

/* Does an application have this socket? It has a child from when that is connected. */
static bool is_owned(int id)
{
	const struct sdp_socket *socket = &world.sdp.sockets[id];

	return socket->allocated && !socket->orphan && socket->state != SDP_ACCEPTING;
}

static void user_moves(int id)
{
	const struct sdp_socket *socket = &world.sdp.sockets[id];
	bool can_send = socket->was_connected && !socket->no_more_sends;
	bool done = socket->error || (socket->end_of_file && socket->no_more_sends) ||
		    socket->state == SDP_IDLE;

	while (may(can_send && socket->written < SDP_MAX_WRITES, "the %s writes", id_name(id)))
		sdp_model_write(id);
	while (may(can_send, "the %s shuts down", id_name(id)))
		sdp_model_shutdown(id);
	while (may(id != LISTENER, "the %s connects to AF_UNSPEC", id_name(id)))
		sdp_model_connect_unspec(id);
	while (may(true, "the %s closes with unread data or no linger", id_name(id)))
		sdp_model_close(id, true);
	while (may(!done, "the %s closes early", id_name(id)))
		sdp_model_close(id, false);
	while (must(done, "the %s closes", id_name(id)))
		sdp_model_close(id, false);
}

static void moves(void)
{
	for (int id = 0; id < IDS; id++)
		if (is_owned(id))
			user_moves(id);
	sdp_model_moves();
}

static void check_end(const struct sdp_socket *socket, const struct sdp_socket *peer)
{
	if (!socket->allocated)
		return;
	require(!socket->orphan, "a socket that no program has is freed");
	require(socket->was_connected && socket->link.qp_ready,
		"a socket is connected, or its program has been told of the end");
	if (world.sdp.path_is_dead)
		return;
	require(peer->link.qp_ready, "while the path lives, both ends are connected or neither");
	if (world.sdp.stalled)
		return;
	require(socket->received == peer->written, "all that is written arrives");
	require(socket->end_of_file == peer->no_more_sends, "a shutdown ends the peer's file");
}

static void check_rest(void)
{
	const struct sdp_socket *sockets = world.sdp.sockets;

	require(!sockets[LISTENER].allocated ||
		(is_owned(LISTENER) && sockets[LISTENER].state == SDP_LISTENING),
		"a listener listens or is freed");
	check_end(&sockets[ACTIVE], &sockets[CHILD]);
	check_end(&sockets[CHILD], &sockets[ACTIVE]);
}

static void start(void)
{
	sdp_model_start(&world.sdp, SDP_CONNECT);
}

static void start_hybrid(void)
{
	sdp_model_start(&world.sdp, SDP_TRY);
}

static void start_stalled(void)
{
	start();
	world.sdp.stalled = true;
}

#define SUSPEND_STATES (BIT(SDP_SUSPENDING) | BIT(SDP_SUSPENDED) | BIT(SDP_RESUMING))

static const u32 missed[SDP_INPUTS] = {
	/* We answer SuspComm, but never send it. */
	[SDP_GOT_SUSP_COMM] = ALL_STATES,
	[SDP_SEND_SUSP_ACK] = SUSPEND_STATES,
	[SDP_OPENED] = SUSPEND_STATES,
	[SDP_ABORT] = SUSPEND_STATES,
	[SDP_TIMEOUT] = SUSPEND_STATES,
	/* Only on iWARP does a connecting socket have a working link, and the model is of ib_cm. */
	[SDP_LINK_LOST] = SUSPEND_STATES | BIT(SDP_CONNECTING) | BIT(SDP_TRYING),
	/* An IDLE socket has nothing that could fail. */
	[SDP_FAULT] = SUSPEND_STATES | BIT(SDP_IDLE),
};

int main(void)
{
	struct search search = {
		&world, sizeof(world), start, moves, sdp_model_settle, check_rest,
	};

	search_run("a connection", &search);
	search.start = start_stalled;
	search_run("a connection whose readers take nothing", &search);
	search.start = start_hybrid;
	search_run("a connection that may fall back to TCP", &search);
	cells_check(&sdp_cells, missed);
	return tap_done();
}
