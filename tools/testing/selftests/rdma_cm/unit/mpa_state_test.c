// SPDX-License-Identifier: GPL-2.0
/* Checks the state table of the MPA start-up against the RFC's sequence and what iw_cm expects. */
#include <iw_cm/mpa/state.h>

#include "table.h"

#define KNOWN(state) \
	[MPA_##state] = #state
#define IN(state)	BIT(MPA_##state)
#define ON(input, ...) \
	[MPA_##input] = { #input, { __VA_ARGS__ } }

static const char * const known_states[MPA_STATES] = {
	KNOWN(NEW), KNOWN(HOLDING), KNOWN(AWAITING_REPLY), KNOWN(AWAITING_REQUEST), KNOWN(OFFERED),
	KNOWN(REPLYING), KNOWN(AGREED), KNOWN(PARTING), KNOWN(HANDED_OVER), KNOWN(CLOSED),
};

#define CALL_PENDING	(IN(AWAITING_REPLY) | IN(REPLYING))
#define OUR_TURN	(IN(HOLDING) | IN(OFFERED))
#define PEERS_TURN	(CALL_PENDING | IN(AWAITING_REQUEST) | IN(PARTING))

static const struct input_rules expected[MPA_INPUTS] = {
	ON(INITIATE, GOES(IN(NEW), MPA_HOLDING, NONE, NONE)),
	ON(CONNECT, GOES(IN(HOLDING), MPA_AWAITING_REPLY, NONE, NONE)),
	ON(RESPOND, GOES(IN(NEW), MPA_AWAITING_REQUEST, NONE, NONE)),
	ON(ACCEPT, GOES(IN(OFFERED), MPA_REPLYING, NONE, NONE)),
	ON(REJECT, GOES(IN(OFFERED), MPA_PARTING, NONE, NONE)),
	ON(GOT_FRAME,
	   GOES(IN(AWAITING_REQUEST), MPA_OFFERED, MPA_DELIVER_REQUEST, NONE),
	   GOES(IN(AWAITING_REPLY), MPA_AGREED, MPA_GIVE_TO_DRIVER, NONE)),
	ON(GOT_BAD_TERMS,
	   GOES(IN(AWAITING_REQUEST), MPA_PARTING, MPA_FAIL_LISTENER, NONE),
	   GOES(IN(AWAITING_REPLY), MPA_PARTING, MPA_FAIL_CALL, NONE)),
	ON(FLUSHED,
	   GOES(IN(REPLYING), MPA_AGREED, MPA_GIVE_TO_DRIVER, NONE),
	   GOES(IN(PARTING), MPA_CLOSED, NONE, NONE)),
	ON(TAKEN, GOES(IN(AGREED), MPA_HANDED_OVER, NONE, NONE)),
	ON(FAULT,
	   GOES(CALL_PENDING | IN(AGREED), MPA_CLOSED, MPA_FAIL_CALL, NONE),
	   GOES(IN(AWAITING_REQUEST), MPA_CLOSED, MPA_FAIL_LISTENER, NONE),
	   GOES(OUR_TURN | IN(PARTING), MPA_CLOSED, NONE, NONE)),
	/* Before DESTROY, iw_cm aborts a pending call or rejects an unanswered request. */
	ON(GIVE_UP, GOES(CALL_PENDING, MPA_CLOSED, MPA_FAIL_CALL, NONE)),
	ON(DESTROY, GOES(IN(HOLDING) | IN(AWAITING_REQUEST), MPA_CLOSED, NONE, NONE)),
};

static struct outcome cell(int state, int input)
{
	struct mpa_cell cell = iwcm_mpa_cell(state, input);

	if (!cell.allowed)
		return (struct outcome) { REFUSED, state, NONE, NONE };
	return (struct outcome) { TAKEN, cell.next, cell.action ?: NONE, NONE };
}

static const char *state_name(int state)
{
	return iwcm_mpa_state_name(state);
}

static const char *input_name(int input)
{
	return iwcm_mpa_input_name(input);
}

static const struct table table = {
	MPA_STATES, MPA_INPUTS, cell, state_name, input_name, known_states, expected,
};

static int expect_paired(int pending, const struct step *step, bool opens, bool closes)
{
	int next = step->outcome.next;

	pending += opens - closes;
	if (!EXPECT_IN(pending, 0, 1))
		return 0;
	if (next == MPA_PARTING || next == MPA_CLOSED || next == MPA_HANDED_OVER)
		EXPECT_EQ(pending, 0);
	return pending;
}

static int one_outcome(int pending, const struct step *step)
{
	return expect_paired(pending, step, step->input == MPA_CONNECT || step->input == MPA_ACCEPT,
			     step->input == MPA_TAKEN || step->outcome.action == MPA_FAIL_CALL);
}

static int one_event_for_listener(int pending, const struct step *step)
{
	int action = step->outcome.action;

	return expect_paired(pending, step, step->input == MPA_RESPOND,
			     action == MPA_DELIVER_REQUEST || action == MPA_FAIL_LISTENER ||
				     (pending && step->input == MPA_DESTROY));
}

int main(void)
{
	table_test(&table);
	tap_case("a state is timed if, and only if, it waits for the peer");
	for (int state = 0; state < MPA_STATES; state++) {
		tap_at("%s", state_name(state));
		EXPECT_EQ(iwcm_mpa_state_is_timed(state), !!(BIT(state) & PEERS_TURN));
	}
	tap_case("every connect and accept has exactly one outcome");
	table_walk(&table, one_outcome);
	tap_case("a listener that lasts hears of each socket exactly once");
	table_walk(&table, one_event_for_listener);
	return tap_done();
}
