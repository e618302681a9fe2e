// SPDX-License-Identifier: GPL-2.0
/*
 * A model of iw_cm's core, for the exhaustive search. Each heading names the file that it models.
 */
#include <string.h>

#include "iw_model.h"

struct iw_world *iw_world;
static bool (*handler)(int id, enum iw_event event);

static bool is_listed(int state, int input)
{
	return iwcm_cell(state, input)->verdict != IWCM_REFUSE;
}

static const char *state_name(int state)
{
	return iwcm_state_name(state);
}

static const char *input_name(int input)
{
	return iwcm_input_name(input);
}

struct cells iw_cells = { "iw_cm", IWCM_STATES, IWCM_INPUTS, is_listed, state_name, input_name };

static struct iw_id *id_of(int id)
{
	return &iw_world->ids[id];
}

/* id.c */

void iw_create(int id)
{
	*id_of(id) = (struct iw_id) { .allocated = true };
}

static const struct iwcm_cell *step(int id, enum iwcm_input input)
{
	u8 *state = &id_of(id)->state;
	const struct iwcm_cell *cell = iwcm_cell(*state, input);

	if (!id_of(id)->allocated || cell->verdict != IWCM_ALLOW)
		return NULL;
	cells_reach(&iw_cells, *state, input);
	note("iw_cm, %s: %s, %s -> %s", id_name(id), state_name(*state), input_name(input),
	     state_name(cell->next));
	*state = cell->next;
	return cell;
}

static bool must_wait(int id)
{
	return iwcm_cell(id_of(id)->state, IWCM_DESTROY)->verdict == IWCM_WAIT;
}

static bool reject_below(int id)
{
	if (mpa_has_handoff(id))
		return mpa_reject();
	iw_driver_reject();
	return true;
}

/* Disconnect or destroy. Returns false if the call has to wait, and must be made again. */
static bool end(int id, enum iwcm_input input)
{
	const struct iwcm_cell *cell;

	if (must_wait(id)) {
		cells_reach(&iw_cells, id_of(id)->state, input);
		if (mpa_has_handoff(id))
			mpa_abort(id);
		return false;
	}
	cell = step(id, input);
	require(cell || input != IWCM_DESTROY, "every state can be destroyed");
	if (!cell)
		return true;
	if (cell->action == IWCM_CLOSE_QP) {
		require(id_of(id)->has_qp, "only a QP that the id holds is ended");
		iw_world->ends[side_of(id)].qp_ended = true;
	} else if (cell->action == IWCM_REJECT_REQUEST) {
		reject_below(id);
	} else if (cell->action == IWCM_DESTROY_LISTEN) {
		require(iw_world->driver_listens, "only a listener of the driver's is stopped");
		iw_world->driver_listens = false;
	}
	return true;
}

void iw_destroy(int id)
{
	id_of(id)->destroying = true;
	memset(id_of(id)->events, 0, IW_MAX_EVENTS);
	if (!end(id, IWCM_DESTROY))
		return;
	mpa_destroy(id);
	memset(id_of(id), 0, sizeof(*id_of(id)));
	if (id == LISTENER && id_of(CHILD)->events[0] == IW_REQUEST)
		iw_destroy(CHILD);
}

/* calls.c and mpa/handoff.c */

void iw_listen(int id)
{
	iw_world->driver_listens = !!step(id, IWCM_LISTEN);
}

void iw_hand_off(int id)
{
	require(step(id, id == LISTENER ? IWCM_RESPOND : IWCM_INITIATE), "a new id takes a socket");
	mpa_start(id);
}

static bool call_driver(int id, enum iwcm_input input, bool (*below)(void))
{
	struct iw_id *self = id_of(id);

	if (!step(id, IWCM_ASK_ATTR) || either("the QP is unknown") || !step(id, input))
		return false;
	self->has_qp = true;
	self->has_result_event = true;
	if (below())
		return true;
	require(step(id, IWCM_CALL_FAILED), "a call that has begun can fail");
	self->has_qp = false;
	self->has_result_event = false;
	memset(self->events, 0, IW_MAX_EVENTS);
	return false;
}

bool iw_connect(int id)
{
	return call_driver(id, IWCM_CONNECT, mpa_has_handoff(id) ? mpa_connect : iw_driver_connect);
}

bool iw_accept(int id)
{
	return call_driver(id, IWCM_ACCEPT, mpa_has_handoff(id) ? mpa_accept : iw_driver_accept);
}

bool iw_reject(int id)
{
	return step(id, IWCM_REJECT) && reject_below(id);
}

bool iw_give_up(int id)
{
	if (id_of(id)->state != IWCM_CONNECTING)
		return false;
	id_of(id)->given_up = true;
	if (mpa_has_handoff(id))
		mpa_abort(id);
	return true;
}

void iw_disconnect(int id)
{
	id_of(id)->disconnecting = !end(id, IWCM_DISCONNECT);
}

/* event.c */

static void post(int id, enum iw_event event)
{
	u8 *events = id_of(id)->events;

	if (id_of(id)->destroying)
		return;
	require(!events[IW_MAX_EVENTS - 1], "few events wait for one id");
	events[!!events[0]] = event;
}

bool iw_post_request(void)
{
	if (!step(LISTENER, IWCM_GOT_REQUEST) || either("there is no memory for a child"))
		return false;
	iw_create(CHILD);
	step(CHILD, IWCM_NEW_REQUEST);
	post(CHILD, IW_REQUEST);
	return true;
}

bool iw_post_socket_lost(enum iw_event event)
{
	if (!step(LISTENER, IWCM_SOCKET_LOST))
		return false;
	post(LISTENER, event);
	return true;
}

void iw_post_event(int id, enum iw_event event)
{
	static const u8 inputs[] = {
		[IW_REPLY] = IWCM_GOT_REPLY,
		[IW_REFUSED] = IWCM_GOT_REFUSAL,
		[IW_TIMED_OUT] = IWCM_GOT_REFUSAL,
		[IW_FAILED] = IWCM_GOT_REFUSAL,
		[IW_ESTABLISHED] = IWCM_GOT_ESTABLISHED,
		[IW_DISCONNECT] = IWCM_GOT_DISCONNECT,
		[IW_CLOSE] = IWCM_GOT_CLOSE,
	};
	const struct iwcm_cell *cell = step(id, inputs[event]);
	struct iw_id *self = id_of(id);

	if (!cell || cell->action != IWCM_DELIVER)
		return;
	/* This is the earliest point at which the module may release the QP. */
	if (self->state == IWCM_CLOSED)
		self->has_qp = false;
	if (event == IW_CLOSE) {
		require(!self->had_close, "an id has one CLOSE");
		self->had_close = true;
	} else {
		require(self->has_result_event, "an id has one outcome, whose event was allocated");
		self->has_result_event = false;
	}
	post(id, event);
}

static void deliver(int id)
{
	struct iw_id *self = id_of(id);
	enum iw_event event = self->events[0];

	self->events[0] = self->events[1];
	self->events[1] = IW_NO_EVENT;
	if (event == IW_REPLY && self->given_up)
		require(end(id, IWCM_DISCONNECT), "the event queue does not wait for the driver");
	if (!handler(id, event))
		iw_destroy(id);
}

void iw_moves(void)
{
	for (int id = 0; id < IDS; id++) {
		const struct iw_id *self = id_of(id);

		while (must(self->events[0], "the %s gets its next event", id_name(id)))
			deliver(id);
		while (must(self->disconnecting && !must_wait(id), "the %s's disconnect goes on",
			    id_name(id)))
			iw_disconnect(id);
		while (must(self->destroying && !must_wait(id), "the %s's destroy goes on",
			    id_name(id)))
			iw_destroy(id);
	}
	mpa_moves();
	iw_driver_moves();
}

void iw_check_rest(void)
{
	for (int id = 0; id < IDS; id++)
		require(!id_of(id)->disconnecting && !id_of(id)->destroying, "every call returns");
	require(!iw_world->driver_listens || id_of(LISTENER)->allocated,
		"the driver's listener goes with ours");
	mpa_check_rest();
	iw_driver_check_rest();
}

void iw_start(struct iw_world *world, bool (*new_handler)(int id, enum iw_event event))
{
	iw_world = world;
	handler = new_handler;
}
