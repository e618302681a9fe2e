// SPDX-License-Identifier: GPL-2.0
/* A model of net/sdp, for the exhaustive search. Each heading names the file that it models. */
#include <string.h>

#include "sdp_model.h"

static struct sdp_world *world;

static bool is_listed(int state, int input)
{
	return sdp_cell(state, input).allowed;
}

static const char *state_name(int state)
{
	return sdp_state_name(state);
}

static const char *input_name(int input)
{
	return sdp_input_name(input);
}

struct cells sdp_cells = { "SDP", SDP_STATES, SDP_INPUTS, is_listed, state_name, input_name };

static int id_of(const struct sdp_socket *socket)
{
	return socket - world->sockets;
}

static struct sdp_socket *peer_of(const struct sdp_socket *socket)
{
	return &world->sockets[id_of(socket) == ACTIVE ? CHILD : ACTIVE];
}

static bool allows(const struct sdp_socket *socket, enum sdp_input input)
{
	if (!is_listed(socket->state, input))
		return false;
	cells_reach(&sdp_cells, socket->state, input);
	return true;
}

/* The QP and the CM deliver reliably and in order, until the path fails or an end disconnects. */

static int queued_for(const struct sdp_socket *socket)
{
	int count = 0;

	while (count < SDP_MAX_QUEUED && socket->link.inbound[count].kind)
		count++;
	return count;
}

static bool has_sends_in_flight(const struct sdp_socket *socket)
{
	return queued_for(peer_of(socket)) > peer_of(socket)->link.arrived;
}

static void post(struct sdp_socket *socket, enum sdp_kind kind)
{
	struct sdp_socket *peer = peer_of(socket);

	socket->link.disconn_ack_pending = false;
	require(queued_for(peer) < SDP_MAX_QUEUED, "few messages are sent");
	if (peer->link.qp_ready)
		peer->link.inbound[queued_for(peer)] =
			(struct sdp_packet) { kind, socket->link.got_disconn };
}

static void send_cm_event(struct sdp_socket *socket, bool is_disconnect)
{
	struct sdp_socket *peer = peer_of(socket);

	if (world->path_is_dead || !peer->has_cm)
		return;
	if (is_disconnect)
		peer->cm_ended = true;
	else
		peer->cm_answered = true;
}

/* sock.c */

static bool is_timed(const struct sdp_socket *socket)
{
	switch (socket->state) {
	case SDP_IDLE:
	case SDP_LISTENING:
	case SDP_CLOSED:
		return false;
	case SDP_ESTABLISHED:
	case SDP_WE_ENDED:
	case SDP_PEER_ENDED:
		return socket->orphan;
	default:
		return true;
	}
}

static void release_connection(struct sdp_socket *socket)
{
	if (socket->has_cm && id_of(socket) != LISTENER)
		send_cm_event(socket, true);
	memset(&socket->link, 0, sizeof(socket->link));
	socket->has_cm = false;
	socket->cm_answered = false;
	socket->cm_ended = false;
	socket->needs_progress = false;
}

static void act(struct sdp_socket *socket, enum sdp_action action)
{
	if (action == SDP_REPORT_CONNECTED) {
		require(!socket->was_connected, "a connection begins once");
		socket->was_connected = true;
	} else if (action == SDP_REPORT_EOF) {
		require(!socket->end_of_file && !socket->error, "a stream ends once");
		require(socket->received == world->written[side_of(id_of(peer_of(socket)))],
			"the end of file follows all that was written");
		socket->end_of_file = true;
		socket->no_more_receives = true;
	} else if (action == SDP_REPORT_ERROR || action == SDP_REPORT_EPIPE) {
		require(!socket->error, "a socket gets one error");
		require(world->disturbed, "an error has a cause");
		require(socket->end_of_file == (action == SDP_REPORT_EPIPE),
			"the error is EPIPE just if the end of file has come");
		socket->error = true;
	} else if (action == SDP_FALL_BACK) {
		require(!socket->was_connected && !socket->error && !socket->received,
			"a program has seen nothing of SDP when it gets TCP");
		release_connection(socket);
	}
}

static bool step(struct sdp_socket *socket, enum sdp_input input)
{
	struct sdp_cell cell = sdp_cell(socket->state, input);
	enum sdp_state from = socket->state;

	if (!allows(socket, input))
		return false;
	note("%s: %s, %s -> %s", id_name(id_of(socket)), state_name(from), input_name(input),
	     state_name(cell.next));
	socket->state = cell.next;
	act(socket, cell.action);
	if (cell.next == SDP_ABORTING) {
		require(socket->link.qp_ready, "only a socket with a link waits for its sends");
		socket->link.abort_pending = from == SDP_WE_ENDED || from == SDP_BOTH_ENDED;
		socket->needs_progress = true;
	}
	if (cell.next == SDP_ABORTING || cell.next == SDP_CLOSED) {
		require(socket->end_of_file || socket->error || socket->orphan ||
			(!socket->was_connected && from != SDP_CONNECTING && from != SDP_TRYING),
			"a program is told of the end, by an error or the end of file");
		socket->no_more_sends = true;
		socket->no_more_receives = true;
	}
	if (cell.next == SDP_CLOSED) {
		release_connection(socket);
		socket->orphan |= from == SDP_ACCEPTING;
	}
	return true;
}

static void disturb(struct sdp_socket *socket, enum sdp_input input)
{
	world->disturbed |= is_listed(socket->state, input);
	step(socket, input);
}

/* input.c */

static void rx_message(struct sdp_socket *socket, struct sdp_packet packet)
{
	struct sdp_model_link *link = &socket->link;

	if (link->peer_aborted)
		return;
	link->disconn_acked |= packet.acks_disconn;
	link->got_disconn |= packet.kind == SDP_KIND_DISCONN;
	if (socket->state == SDP_ACCEPTING)
		step(socket, SDP_OPENED);
	link->peer_aborted = packet.kind == SDP_KIND_ABORT_CONN;
	if (socket->state == SDP_ABORTING)
		return;
	if (packet.kind == SDP_KIND_DISCONN) {
		require(step(socket, SDP_GOT_DISCONN), "our own DisConn is no violation");
		link->disconn_ack_pending = socket->state == SDP_BOTH_ENDED;
	} else if (packet.kind == SDP_KIND_PAYLOAD) {
		require(allows(socket, SDP_GOT_PAYLOAD), "our own payload is no violation");
		if (socket->no_more_sends && socket->no_more_receives)
			disturb(socket, SDP_ABORT);
		else
			socket->received++;
	}
}

/* output.c */

static void output(struct sdp_socket *socket)
{
	struct sdp_model_link *link = &socket->link;

	if (socket->state == SDP_ACCEPTING)
		return;
	if (socket->state == SDP_ABORTING) {
		if (link->abort_pending)
			post(socket, SDP_KIND_ABORT_CONN);
		link->abort_pending = false;
		return;
	}
	while (socket->sent < socket->written && !world->stalled &&
	       allows(socket, SDP_SEND_PAYLOAD)) {
		socket->sent++;
		post(socket, SDP_KIND_PAYLOAD);
	}
	if (socket->no_more_sends && socket->sent == socket->written &&
	    allows(socket, SDP_SEND_DISCONN)) {
		post(socket, SDP_KIND_DISCONN);
		step(socket, SDP_SEND_DISCONN);
	}
	if (link->disconn_ack_pending)
		post(socket, SDP_KIND_BARE_DATA);
}

/* progress.c */

static bool is_drained(const struct sdp_socket *socket)
{
	if (socket->state == SDP_ABORTING)
		return !socket->link.abort_pending && !has_sends_in_flight(socket);
	return socket->state == SDP_BOTH_ENDED && socket->link.disconn_acked;
}

static void progress(struct sdp_socket *socket)
{
	struct sdp_model_link *link = &socket->link;

	for (; link->arrived; link->arrived--) {
		struct sdp_packet packet = link->inbound[0];

		memmove(link->inbound, link->inbound + 1, sizeof(link->inbound) - sizeof(packet));
		memset(&link->inbound[SDP_MAX_QUEUED - 1], 0, sizeof(packet));
		rx_message(socket, packet);
	}
	socket->needs_progress = false;
	if (!link->peer_aborted && link->lost && socket->state == SDP_PEER_ENDED &&
	    peer_of(socket)->received == socket->written && either("the peer had disconnected"))
		step(socket, SDP_DRAINED);
	else if (link->peer_aborted || link->lost)
		require(step(socket, link->peer_aborted ? SDP_FAULT : SDP_LINK_LOST),
			"a link's failure is taken");
	else if (is_drained(socket))
		step(socket, SDP_DRAINED);
	else if (link->qp_ready)
		output(socket);
}

/* connect.c and listen.c */

static void admit(void)
{
	struct sdp_socket *child = &world->sockets[CHILD];

	world->requested = false;
	if (world->sockets[LISTENER].state != SDP_LISTENING) {
		send_cm_event(child, true);
		return;
	}
	child->allocated = true;
	child->has_cm = true;
	child->link.qp_ready = true;
	child->cm_ended = !peer_of(child)->has_cm;
	require(step(child, SDP_ADMIT), "a new socket takes a request");
	send_cm_event(child, false);
}

static void work(struct sdp_socket *socket)
{
	if (socket->cm_answered) {
		socket->cm_answered = false;
		if (!socket->link.qp_ready)
			send_cm_event(socket, false);
		socket->link.qp_ready = true;
		step(socket, SDP_OPENED);
	}
	if (socket->cm_ended && socket->link.qp_ready)
		socket->link.lost = true;
	else if (socket->cm_ended)
		step(socket, SDP_FAULT);
	progress(socket);
}

/* calls.c and sendmsg.c */

void sdp_model_write(int id)
{
	world->sockets[id].written++;
	world->written[side_of(id)]++;
	world->sockets[id].needs_progress = true;
	if (!either("the data is held back"))
		progress(&world->sockets[id]);
}

void sdp_model_shutdown(int id)
{
	world->sockets[id].no_more_sends = true;
	progress(&world->sockets[id]);
}

void sdp_model_connect_unspec(int id)
{
	struct sdp_socket *socket = &world->sockets[id];

	disturb(socket, SDP_ABORT);
	progress(socket);
	step(socket, SDP_DRAINED);
	require(step(socket, SDP_REUSE), "any socket can be made as new");
	*socket = (struct sdp_socket) { .state = socket->state, .allocated = true };
}

void sdp_model_close(int id, bool abort)
{
	struct sdp_socket *socket = &world->sockets[id], *child = &world->sockets[CHILD];

	socket->no_more_sends = true;
	socket->no_more_receives = true;
	if (abort || !socket->was_connected)
		disturb(socket, SDP_ABORT);
	progress(socket);
	socket->orphan = true;
	if (id == LISTENER && child->state == SDP_ACCEPTING)
		disturb(child, SDP_ABORT);
}

static void socket_moves(struct sdp_socket *socket)
{
	const char *name = id_name(id_of(socket));
	struct sdp_socket *peer = peer_of(socket);

	while (must(socket->needs_progress || socket->cm_answered || socket->cm_ended,
		    "the work item of the %s runs", name))
		work(socket);
	while (must(!world->path_is_dead && queued_for(socket) > socket->link.arrived,
		    "a message reaches the %s", name)) {
		socket->link.arrived++;
		socket->needs_progress = true;
		peer->needs_progress |= peer->state == SDP_ABORTING;
	}
	while (may(socket->link.qp_ready && !socket->link.lost, "the QP of the %s fails", name)) {
		world->disturbed = true;
		socket->link.lost = true;
		socket->needs_progress = true;
	}
	while (may(socket->orphan && socket->state == SDP_WE_ENDED && !has_sends_in_flight(socket),
		   "the %s is one orphan too many", name)) {
		world->disturbed = true;
		step(socket, SDP_DRAINED);
	}
	while (may(socket->has_cm, "the %s lacks a resource", name))
		disturb(socket, SDP_FAULT);
}

/* delivery.c */

static bool is_undelivered(const struct sdp_socket *socket)
{
	if (socket->state == SDP_ESTABLISHED || socket->state == SDP_PEER_ENDED)
		return true;
	return (socket->state == SDP_WE_ENDED || socket->state == SDP_BOTH_ENDED) &&
	       has_sends_in_flight(socket);
}

static void timer_moves(struct sdp_socket *socket, bool quiet)
{
	while (must(is_timed(socket), "the timer of the %s expires", id_name(id_of(socket)))) {
		require(!quiet || world->disturbed || world->stalled ||
			socket->state == SDP_WE_ENDED,
			"if all goes well, only a peer that does not close is waited out");
		world->disturbed = true;
		step(socket, is_undelivered(socket) ? SDP_FAULT : SDP_TIMEOUT);
	}
}

void sdp_model_moves(void)
{
	bool quiet;

	while (must(world->requested && !world->path_is_dead, "the request reaches the listener"))
		admit();
	for (int id = 0; id < IDS; id++)
		socket_moves(&world->sockets[id]);
	while (may(!world->path_is_dead, "the path dies")) {
		world->path_is_dead = true;
		world->disturbed = true;
	}
	quiet = search_is_quiet();
	for (int id = 0; id < IDS; id++)
		timer_moves(&world->sockets[id], quiet);
}

void sdp_model_settle(void)
{
	for (struct sdp_socket *socket = world->sockets; socket < world->sockets + IDS; socket++)
		if (socket->orphan && socket->state == SDP_CLOSED)
			memset(socket, 0, sizeof(*socket));
}

void sdp_model_start(struct sdp_world *new_world, enum sdp_input connect)
{
	world = new_world;
	world->sockets[LISTENER] = (struct sdp_socket) { .allocated = true, .has_cm = true };
	world->sockets[ACTIVE] = world->sockets[LISTENER];
	EXPECT(step(&world->sockets[LISTENER], SDP_LISTEN));
	EXPECT(step(&world->sockets[ACTIVE], connect));
	world->requested = true;
}
