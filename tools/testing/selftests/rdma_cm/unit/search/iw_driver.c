// SPDX-License-Identifier: GPL-2.0
/*
 * A model of an iWARP driver that does everything that any real driver may do. A connect gets a
 * reply and an accept gets ESTABLISHED, or either of them gets a refusal or a CLOSE at any time.
 * DISCONNECT may come before CLOSE. Events may be raised inside a call that then fails. Below the
 * driver is TCP, which keeps the order of frames but whose path may fail.
 */
#include "iw_model.h"

static struct iw_end *end_of(enum side side)
{
	return &iw_world->ends[side];
}

void iw_stream_send(enum side side, enum iw_frame frame)
{
	struct iw_end *peer = end_of(other_side(side));

	if (iw_world->path_is_dead || peer->closed)
		return;
	require(!peer->rx_frame, "the ends take turns");
	peer->rx_frame = frame;
	peer->woken = true;
}

void iw_stream_close(enum side side)
{
	struct iw_end *peer = end_of(other_side(side));

	if (end_of(side)->closed)
		return;
	*end_of(side) = (struct iw_end) { .closed = true, .phase = IW_DONE };
	if (iw_world->path_is_dead || peer->closed)
		return;
	peer->peer_closed = true;
	peer->woken = true;
}

static void finish(enum side side, enum iw_event event)
{
	iw_stream_close(side);
	iw_post_event(iw_id_of(side), event);
}

static void open_end(enum side side)
{
	end_of(side)->phase = IW_OPEN;
	end_of(side)->rx_frame = IW_NO_FRAME;
	iw_post_event(iw_id_of(side), side == ACTIVE_SIDE ? IW_REPLY : IW_ESTABLISHED);
}

static void end_connection(enum side side)
{
	enum iw_phase phase = end_of(side)->phase;
	bool pending = phase == IW_CONNECTING || phase == IW_ACCEPTING;

	if (pending && either("it reports an error")) {
		finish(side, either("that is a timeout") ? IW_TIMED_OUT : IW_FAILED);
	} else if (phase != IW_HALF_CLOSED && either("it reports DISCONNECT first")) {
		end_of(side)->phase = IW_HALF_CLOSED;
		iw_post_event(iw_id_of(side), IW_DISCONNECT);
	} else {
		finish(side, IW_CLOSE);
	}
}

static bool end_call(enum side side)
{
	while (!end_of(side)->closed && either("the connection breaks inside the call"))
		end_connection(side);
	if (!either("the driver fails the call"))
		return true;
	iw_stream_close(side);
	return false;
}

bool iw_driver_connect(void)
{
	end_of(ACTIVE_SIDE)->phase = IW_CONNECTING;
	iw_stream_send(ACTIVE_SIDE, IW_REQUEST_FRAME);
	return end_call(ACTIVE_SIDE);
}

static void answer(enum iw_frame frame)
{
	require(end_of(PASSIVE_SIDE)->phase == IW_OFFERED, "a request gets one accept or reject");
	iw_stream_send(PASSIVE_SIDE, frame);
}

bool iw_driver_accept(void)
{
	answer(IW_REPLY_FRAME);
	end_of(PASSIVE_SIDE)->phase = IW_ACCEPTING;
	if (either("ESTABLISHED comes inside the call"))
		open_end(PASSIVE_SIDE);
	return end_call(PASSIVE_SIDE);
}

void iw_driver_reject(void)
{
	answer(IW_REFUSAL_FRAME);
	iw_stream_close(PASSIVE_SIDE);
}

bool iw_driver_take(enum side side)
{
	if (either("the driver cannot take the socket"))
		return false;
	if (side == ACTIVE_SIDE && iw_world->peer_to_peer)
		iw_stream_send(side, IW_RTR_FRAME);
	open_end(side);
	return true;
}

static void take_request(void)
{
	end_of(PASSIVE_SIDE)->rx_frame = IW_NO_FRAME;
	if (iw_world->driver_listens && iw_post_request())
		end_of(PASSIVE_SIDE)->phase = IW_OFFERED;
	else
		iw_stream_close(PASSIVE_SIDE);
}

static void take_reply(void)
{
	if (end_of(ACTIVE_SIDE)->rx_frame == IW_REPLY_FRAME)
		open_end(ACTIVE_SIDE);
	else
		finish(ACTIVE_SIDE, IW_REFUSED);
}

static void end_moves(enum side side)
{
	const struct iw_end *end = end_of(side);
	/* A connect must end too, because the driver times it out. */
	bool must_end = end->phase == IW_CONNECTING || end->phase == IW_HALF_CLOSED ||
		      (end->phase == IW_OPEN && (end->qp_ended || end->peer_closed));
	bool healthy = !must_end && (end->phase == IW_ACCEPTING || end->phase == IW_OPEN);

	while (must(end->phase == IW_CONNECTING && (end->rx_frame || end->peer_closed),
		    "the active driver has its answer"))
		take_reply();
	while (must(end->phase == IW_ACCEPTING, "the passive driver is ready"))
		open_end(side);
	while (must(must_end, "the driver of the %s ends the connection", side_name(side)))
		end_connection(side);
	while (may(healthy, "the connection breaks at the %s", side_name(side)))
		end_connection(side);
}

void iw_driver_moves(void)
{
	const struct iw_end *passive = end_of(PASSIVE_SIDE);

	while (must(passive->rx_frame == IW_REQUEST_FRAME &&
		    !iw_world->handoffs[PASSIVE_SIDE].state,
		    "the request reaches the passive driver"))
		take_request();
	end_moves(ACTIVE_SIDE);
	end_moves(PASSIVE_SIDE);
	while (may(!iw_world->path_is_dead, "the path dies"))
		iw_world->path_is_dead = true;
}

void iw_driver_check_rest(void)
{
	for (enum side side = 0; side < SIDES; side++) {
		const struct iw_id *id = &iw_world->ids[iw_id_of(side)];
		enum iw_phase phase = end_of(side)->phase;

		require(phase != IW_OFFERED, "every request is answered");
		require((phase == IW_OPEN) == id->allocated,
			"an id is left just where the driver has a connection");
		require(!id->allocated || id->state == IWCM_ESTABLISHED, "that id is established");
	}
}
