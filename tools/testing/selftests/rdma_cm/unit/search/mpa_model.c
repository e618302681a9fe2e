// SPDX-License-Identifier: GPL-2.0
/*
 * A model of iw_cm/mpa/startup.c, for the exhaustive search. Any frame may turn out to be
 * malformed, or to have unacceptable terms.
 */
#include "iw_model.h"

#define MPA_NO_INPUT MPA_INPUTS

static bool is_listed(int state, int input)
{
	return iwcm_mpa_cell(state, input).allowed;
}

static const char *state_name(int state)
{
	return iwcm_mpa_state_name(state);
}

static const char *input_name(int input)
{
	return iwcm_mpa_input_name(input);
}

struct cells mpa_cells = { "MPA", MPA_STATES, MPA_INPUTS, is_listed, state_name, input_name };

static struct iw_handoff *handoff_of(enum side side)
{
	return &iw_world->handoffs[side];
}

static bool allows(enum side side, enum mpa_input input)
{
	return input != MPA_NO_INPUT && is_listed(handoff_of(side)->state, input);
}

bool mpa_has_handoff(int id)
{
	return handoff_of(side_of(id))->listed && handoff_of(side_of(id))->id == id;
}

static enum mpa_input fault(enum side side, enum iw_event failure)
{
	handoff_of(side)->failure = failure;
	return MPA_FAULT;
}

static void fail_listener(struct iw_handoff *handoff)
{
	require(handoff->id == LISTENER, "only a listener is told that a socket is lost");
	if (iw_post_socket_lost(IW_FAILED))
		handoff->listed = false;
}

static enum mpa_input act(enum side side, enum mpa_action action)
{
	struct iw_handoff *handoff = handoff_of(side);

	switch (action) {
	case MPA_DELIVER_REQUEST:
		if (iw_post_request()) {
			handoff->id = CHILD;
			break;
		}
		fail_listener(handoff);
		return MPA_FAULT;
	case MPA_GIVE_TO_DRIVER:
		require(handoff->listed, "the driver is not called for an id that is destroyed");
		return iw_driver_take(side) ? MPA_TAKEN : fault(side, IW_FAILED);
	case MPA_FAIL_LISTENER:
		fail_listener(handoff);
		break;
	case MPA_FAIL_CALL:
		require(handoff->failure, "a call fails with an error");
		iw_post_event(handoff->id, handoff->failure);
		break;
	case MPA_NO_ACTION:
		break;
	}
	return MPA_NO_INPUT;
}

static void step(enum side side, enum mpa_input input)
{
	struct iw_handoff *handoff = handoff_of(side);

	while (allows(side, input)) {
		struct mpa_cell cell = iwcm_mpa_cell(handoff->state, input);

		cells_reach(&mpa_cells, handoff->state, input);
		note("MPA, %s: %s, %s -> %s", side_name(side), state_name(handoff->state),
		     input_name(input), state_name(cell.next));
		handoff->state = cell.next;
		input = act(side, cell.action);
	}
}

static enum mpa_input stream_error(enum side side, bool overdue)
{
	if (iw_world->ends[side].peer_closed)
		return fault(side, IW_REFUSED);
	return overdue ? fault(side, IW_TIMED_OUT) : MPA_NO_INPUT;
}

static enum mpa_input read_frame(enum side side, bool overdue)
{
	struct iw_handoff *handoff = handoff_of(side);
	struct iw_end *end = &iw_world->ends[side];
	enum iw_frame frame = end->rx_frame;

	if (!frame)
		return stream_error(side, overdue);
	end->rx_frame = IW_NO_FRAME;
	if (either("the frame is malformed"))
		return fault(side, IW_FAILED);
	if (side == PASSIVE_SIDE && end->peer_closed)
		return fault(side, IW_REFUSED);
	if (frame == IW_REFUSAL_FRAME) {
		handoff->failure = IW_REFUSED;
		return MPA_GOT_BAD_TERMS;
	}
	if (!either("its terms are bad"))
		return MPA_GOT_FRAME;
	handoff->failure = IW_FAILED;
	handoff->out = side == PASSIVE_SIDE ? IW_REFUSAL_FRAME : IW_TERMINATE_FRAME;
	return MPA_GOT_BAD_TERMS;
}

static enum mpa_input poll_stream(enum side side, bool overdue)
{
	struct iw_handoff *handoff = handoff_of(side);

	if (!allows(side, MPA_FAULT))
		return MPA_NO_INPUT;
	if (handoff->out && handoff->congested)
		return stream_error(side, overdue);
	if (handoff->out)
		iw_stream_send(side, handoff->out);
	handoff->out = IW_NO_FRAME;

	switch (handoff->state) {
	case MPA_AWAITING_REPLY:
	case MPA_AWAITING_REQUEST:
		return read_frame(side, overdue);
	case MPA_OFFERED:
		return stream_error(side, false);
	case MPA_REPLYING:
		if (iw_world->peer_to_peer && !iw_world->ends[side].rx_frame)
			return stream_error(side, overdue);
		return MPA_FLUSHED;
	case MPA_PARTING:
		return MPA_FLUSHED;
	default:
		return MPA_NO_INPUT;
	}
}

static void advance(enum side side, enum mpa_input input)
{
	struct iw_handoff *handoff = handoff_of(side);

	do {
		step(side, input);
		input = poll_stream(side, false);
	} while (input != MPA_NO_INPUT);

	/* Close the socket, unless the driver has taken it. */
	if (!iwcm_mpa_state_is_timed(handoff->state) && !allows(side, MPA_FAULT) &&
	    iw_world->ends[side].phase == IW_UNUSED)
		iw_stream_close(side);
}

void mpa_start(int id)
{
	*handoff_of(side_of(id)) = (struct iw_handoff) { .id = id, .listed = true };
	advance(side_of(id), id == LISTENER ? MPA_RESPOND : MPA_INITIATE);
}

static bool check_call(enum side side, enum mpa_input input)
{
	advance(side, MPA_NO_INPUT);
	return allows(side, input);
}

static void abort_if_requested(enum side side)
{
	if (handoff_of(side)->abort_requested && allows(side, MPA_GIVE_UP)) {
		handoff_of(side)->failure = IW_FAILED;
		advance(side, MPA_GIVE_UP);
	}
}

static void send_and_advance(enum side side, enum iw_frame frame, enum mpa_input input)
{
	handoff_of(side)->out = frame;
	advance(side, input);
	abort_if_requested(side);
}

bool mpa_connect(void)
{
	if (!check_call(ACTIVE_SIDE, MPA_CONNECT) || either("the parameters are bad"))
		return false;
	send_and_advance(ACTIVE_SIDE, IW_REQUEST_FRAME, MPA_CONNECT);
	return true;
}

bool mpa_accept(void)
{
	if (!check_call(PASSIVE_SIDE, MPA_ACCEPT))
		return false;
	if (either("the parameters are bad")) {
		send_and_advance(PASSIVE_SIDE, IW_REFUSAL_FRAME, MPA_REJECT);
		return false;
	}
	send_and_advance(PASSIVE_SIDE, IW_REPLY_FRAME, MPA_ACCEPT);
	return true;
}

bool mpa_reject(void)
{
	if (!check_call(PASSIVE_SIDE, MPA_REJECT))
		return false;
	send_and_advance(PASSIVE_SIDE, IW_REFUSAL_FRAME, MPA_REJECT);
	return true;
}

void mpa_abort(int id)
{
	handoff_of(side_of(id))->abort_requested = true;
	abort_if_requested(side_of(id));
}

void mpa_destroy(int id)
{
	if (!mpa_has_handoff(id))
		return;
	handoff_of(side_of(id))->listed = false;
	advance(side_of(id), MPA_DESTROY);
}

void mpa_moves(void)
{
	for (enum side side = 0; side < SIDES; side++) {
		struct iw_handoff *handoff = handoff_of(side);
		struct iw_end *end = &iw_world->ends[side];

		if (!handoff->state || end->phase != IW_UNUSED)
			continue;
		while (must(end->woken, "the socket of the %s is woken", side_name(side))) {
			end->woken = false;
			advance(side, MPA_NO_INPUT);
		}
		while (must(iwcm_mpa_state_is_timed(handoff->state), "the time of the %s is up",
			    side_name(side)))
			advance(side, poll_stream(side, true));
		while (may(true, "the socket of the %s fills or drains", side_name(side))) {
			handoff->congested = !handoff->congested;
			end->woken = true;
		}
		while (may(handoff->state == MPA_HOLDING, "the last streaming message cannot go"))
			advance(side, fault(side, IW_REFUSED));
	}
}

void mpa_check_rest(void)
{
	for (enum side side = 0; side < SIDES; side++) {
		const struct iw_handoff *handoff = handoff_of(side);

		require(!handoff->state || iw_world->ends[side].phase != IW_UNUSED,
			"a socket is closed, or the driver's");
		require(!handoff->listed || iw_world->ids[handoff->id].allocated,
			"a handoff goes with its id");
	}
}
