// SPDX-License-Identifier: GPL-2.0
/* Checks iw_cm's state table against what the iWARP drivers and rdma_cm expect. */
#include <iw_cm/state.h>

#include "table.h"

#define KNOWN(state) \
	[IWCM_##state] = #state
#define IN(state)	BIT(IWCM_##state)
#define ON(input, ...) \
	[IWCM_##input] = { #input, { __VA_ARGS__ } }

static const char * const known_states[IWCM_STATES] = {
	KNOWN(IDLE), KNOWN(LISTENING), KNOWN(CONNECTING), KNOWN(REQUESTED), KNOWN(ACCEPTING),
	KNOWN(ESTABLISHED), KNOWN(CLOSING), KNOWN(CLOSED), KNOWN(RESPONDING),
};

/* The states that wait for the result of a connect or an accept. */
#define PENDING	(IN(CONNECTING) | IN(ACCEPTING))
/* The states that wait for the driver's CLOSE. */
#define OPEN	(IN(ESTABLISHED) | IN(CLOSING))

static const struct input_rules expected[IWCM_INPUTS] = {
	ON(LISTEN, GOES(IN(IDLE), IWCM_LISTENING, NONE, NONE)),
	ON(GOT_REQUEST, GOES(IN(LISTENING) | IN(RESPONDING), SAME, IWCM_DELIVER, NONE)),
	ON(NEW_REQUEST, GOES(IN(IDLE), IWCM_REQUESTED, NONE, NONE)),
	ON(ACCEPT, GOES(IN(REQUESTED), IWCM_ACCEPTING, NONE, NONE)),
	ON(REJECT, GOES(IN(REQUESTED), IWCM_CLOSED, IWCM_REJECT_REQUEST, NONE)),
	ON(GOT_ESTABLISHED, GOES(IN(ACCEPTING), IWCM_ESTABLISHED, IWCM_DELIVER, NONE)),

	ON(CONNECT, GOES(IN(IDLE), IWCM_CONNECTING, NONE, NONE)),
	ON(GOT_REPLY, GOES(IN(CONNECTING), IWCM_ESTABLISHED, IWCM_DELIVER, NONE)),
	ON(GOT_REFUSAL, GOES(PENDING, IWCM_CLOSED, IWCM_DELIVER, NONE)),

	/* The driver knows nothing of a listener for sockets that are handed off. */
	ON(INITIATE, STAYS(IN(IDLE))),
	ON(RESPOND, GOES(IN(IDLE) | IN(RESPONDING), IWCM_RESPONDING, NONE, NONE)),
	ON(SOCKET_LOST, GOES(IN(RESPONDING), SAME, IWCM_DELIVER, NONE)),

	/* An event that was raised inside the call may already have changed the state. */
	ON(CALL_FAILED,
	   GOES(IN(LISTENING) | IN(CONNECTING), IWCM_IDLE, NONE, NONE),
	   GOES(IN(ACCEPTING) | OPEN | IN(CLOSED), IWCM_CLOSED, NONE, NONE)),
	ON(ASK_ATTR, STAYS(IN(IDLE) | IN(REQUESTED) | PENDING | IN(ESTABLISHED) | IN(CLOSED))),

	/* DISCONNECT is not delivered to the consumer, and a CLOSE can come without one. */
	ON(GOT_DISCONNECT, GOES(IN(ACCEPTING) | OPEN, IWCM_CLOSING, NONE, NONE)),
	ON(GOT_CLOSE, GOES(PENDING | OPEN, IWCM_CLOSED, IWCM_DELIVER, NONE)),
	/* A disconnect fails only on a listener. */
	ON(DISCONNECT,
	   WAITS(PENDING),
	   GOES(IN(ESTABLISHED), IWCM_CLOSING, IWCM_CLOSE_QP, NONE),
	   STAYS(IN(IDLE) | IN(REQUESTED) | IN(CLOSING) | IN(CLOSED))),
	ON(DESTROY,
	   WAITS(PENDING),
	   GOES(IN(ESTABLISHED), IWCM_CLOSED, IWCM_CLOSE_QP, NONE),
	   GOES(IN(LISTENING), IWCM_CLOSED, IWCM_DESTROY_LISTEN, NONE),
	   GOES(IN(REQUESTED), IWCM_CLOSED, IWCM_REJECT_REQUEST, NONE),
	   GOES(IN(IDLE) | IN(RESPONDING) | IN(CLOSING) | IN(CLOSED), IWCM_CLOSED, NONE, NONE)),
};

static struct outcome cell(int state, int input)
{
	const struct iwcm_cell *cell = iwcm_cell(state, input);
	int action = cell->action == IWCM_NO_ACTION ? NONE : cell->action;

	if (cell->verdict == IWCM_ALLOW)
		return (struct outcome) { TAKEN, cell->next, action, NONE };
	if (cell->verdict == IWCM_WAIT)
		return (struct outcome) { DEFERRED, state, NONE, NONE };
	EXPECT_EQ(cell->verdict, IWCM_REFUSE);
	return (struct outcome) { REFUSED, state, NONE, NONE };
}

static const char *state_name(int state)
{
	return iwcm_state_name(state);
}

static const char *input_name(int input)
{
	return iwcm_input_name(input);
}

static const struct table table = {
	IWCM_STATES, IWCM_INPUTS, cell, state_name, input_name, known_states, expected,
};

static void expect_destroyable(int state)
{
	EXPECT_EQ(cell(state, IWCM_DESTROY).verdict, TAKEN);
	EXPECT_EQ(cell(state, IWCM_DESTROY).next, IWCM_CLOSED);
}

static void test_destroy(void)
{
	tap_case("every state can be destroyed, at once or after the driver's next word");
	for (int state = 0; state < IWCM_STATES; state++) {
		int exits = 0;

		tap_at("%s", state_name(state));
		if (cell(state, IWCM_DESTROY).verdict != DEFERRED) {
			expect_destroyable(state);
			continue;
		}
		for (int input = 0; input < IWCM_INPUTS; input++) {
			if (cell(state, input).next == state)
				continue;
			expect_destroyable(cell(state, input).next);
			exits++;
		}
		EXPECT(exits);
	}
}

static void test_waits(void)
{
	/* The module asks the DESTROY cell whether either call must wait. */
	tap_case("disconnect and destroy wait in the same states");
	for (int state = 0; state < IWCM_STATES; state++) {
		tap_at("%s", state_name(state));
		EXPECT_EQ(cell(state, IWCM_DISCONNECT).verdict == DEFERRED,
			  cell(state, IWCM_DESTROY).verdict == DEFERRED);
	}
}

/*
 * Check that each step that @opens something is followed by exactly one that @closes it, by the
 * time that the id is CLOSED.
 */
static int expect_paired(int pending, const struct step *step, bool opens, bool closes)
{
	pending += opens - closes;
	if (!EXPECT_IN(pending, 0, 1))
		return 0;
	if (step->outcome.next == IWCM_CLOSED)
		EXPECT_EQ(pending, 0);
	return pending;
}

static int answered_once(int pending, const struct step *step)
{
	return expect_paired(pending, step, step->input == IWCM_NEW_REQUEST,
			     step->input == IWCM_ACCEPT ||
				     step->outcome.action == IWCM_REJECT_REQUEST);
}

static int listen_undone_once(int pending, const struct step *step)
{
	return expect_paired(pending, step, step->input == IWCM_LISTEN,
			     step->outcome.action == IWCM_DESTROY_LISTEN ||
				     (pending && step->input == IWCM_CALL_FAILED));
}

enum {
	DELIVERED_RESULT	= BIT(0),
	DELIVERED_END	= BIT(1),
};

/* An id has events allocated for one result and one CLOSE, and for no more. */
static int events_in_order(int delivered, const struct step *step)
{
	if (step->outcome.action != IWCM_DELIVER || step->input == IWCM_GOT_REQUEST ||
	    step->input == IWCM_SOCKET_LOST)
		return delivered;
	EXPECT(!(delivered & DELIVERED_END));
	if (step->input == IWCM_GOT_CLOSE)
		return delivered | DELIVERED_END;
	EXPECT(!(delivered & DELIVERED_RESULT));
	return delivered | DELIVERED_RESULT | (step->input == IWCM_GOT_REFUSAL ? DELIVERED_END : 0);
}

/* CLOSE_QP needs the QP of the connect or accept, which every end of the connection releases. */
static int ends_a_held_qp(int held, const struct step *step)
{
	if (step->outcome.action == IWCM_CLOSE_QP) {
		EXPECT(held);
		return false;
	}
	if (step->input == IWCM_CALL_FAILED || step->input == IWCM_GOT_REFUSAL ||
	    step->input == IWCM_GOT_CLOSE || step->input == IWCM_DESTROY)
		return false;
	return held || step->input == IWCM_CONNECT || step->input == IWCM_ACCEPT;
}

int main(void)
{
	table_test(&table);
	test_destroy();
	test_waits();
	tap_case("every request gets exactly one accept or reject");
	table_walk(&table, answered_once);
	tap_case("every listen that succeeds is stopped exactly once");
	table_walk(&table, listen_undone_once);
	tap_case("at most one outcome and one final event, in that order");
	table_walk(&table, events_in_order);
	tap_case("a QP is ended at most once, and only while it is held");
	table_walk(&table, ends_a_held_qp);
	return tap_done();
}
