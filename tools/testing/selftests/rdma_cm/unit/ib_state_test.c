// SPDX-License-Identifier: GPL-2.0
/* Tests of ib_cm's state table, against IBTA volume 1, chapter 12, and what consumers expect. */
#include <ib_cm/state.h>

#include "table.h"

#define KNOWN(state) \
	[IB_CM_##state] = #state
#define IN(state)	BIT(IB_CM_##state)
#define ON(input, ...) \
	[IBCM_##input] = { #input, { __VA_ARGS__ } }

static const char * const known_states[IBCM_STATES] = {
	KNOWN(IDLE), KNOWN(LISTEN), KNOWN(REQ_SENT), KNOWN(REQ_RCVD), KNOWN(MRA_REQ_SENT),
	KNOWN(MRA_REQ_RCVD), KNOWN(REP_SENT), KNOWN(REP_RCVD), KNOWN(MRA_REP_SENT),
	KNOWN(MRA_REP_RCVD), KNOWN(ESTABLISHED), KNOWN(DREQ_SENT), KNOWN(DREQ_RCVD),
	KNOWN(TIMEWAIT), KNOWN(SIDR_REQ_SENT), KNOWN(SIDR_REQ_RCVD), KNOWN(AWAITS_APR),
	KNOWN(AWAITS_LATE_APR), KNOWN(OWES_APR), KNOWN(OWES_LATE_APR),
};

/*
 * Sets of states. An MRA changes little but the timeout, so the states before and after it
 * are grouped. OUT means that we sent the message, and IN that we received it.
 */
#define REQ_OUT		(IN(REQ_SENT) | IN(MRA_REQ_RCVD))
#define REQ_IN		(IN(REQ_RCVD) | IN(MRA_REQ_SENT))
#define REP_OUT		(IN(REP_SENT) | IN(MRA_REP_RCVD))
#define REP_IN		(IN(REP_RCVD) | IN(MRA_REP_SENT))
#define LAP_OUT		(IN(AWAITS_APR) | IN(AWAITS_LATE_APR))
#define LAP_IN		(IN(OWES_APR) | IN(OWES_LATE_APR))

#define CONNECTED	(IN(ESTABLISHED) | LAP_OUT | LAP_IN)
#define PEER_KNOWN	(REQ_IN | REP_OUT | REP_IN | CONNECTED)
#define ANY		GENMASK(IBCM_STATES - 1, 0)

static const struct input_rules expected[IBCM_INPUTS] = {
	ON(LISTEN, GOES(IN(IDLE), IB_CM_LISTEN, NONE, NONE)),

	/* Making a connection */
	ON(SEND_REQ, GOES(IN(IDLE), IB_CM_REQ_SENT, IBCM_REQ, NONE)),
	ON(NEW_REQ, GOES(IN(IDLE), IB_CM_REQ_RCVD, NONE, IB_CM_REQ_RECEIVED)),
	/* A duplicate gets our latest response. Once the peer has our REP, it needs none. */
	ON(GOT_REQ,
	   DUPLICATES(REQ_IN, IBCM_MRA),
	   DUPLICATES(REP_OUT, IBCM_REP),
	   DUPLICATES(IN(IDLE) | IN(TIMEWAIT), IBCM_REJ),
	   DUPLICATES(CONNECTED | IN(DREQ_SENT) | IN(DREQ_RCVD), NONE)),
	ON(SEND_REP, GOES(REQ_IN, IB_CM_REP_SENT, IBCM_REP, NONE)),
	/* A peer that lost the RTU may retransmit its REP even after our DREQ. */
	ON(GOT_REP,
	   GOES(REQ_OUT, IB_CM_REP_RCVD, NONE, IB_CM_REP_RECEIVED),
	   DUPLICATES(REP_IN, IBCM_MRA),
	   DUPLICATES(CONNECTED | IN(DREQ_SENT), IBCM_RTU),
	   DUPLICATES(IN(IDLE), IBCM_REJ)),
	ON(SEND_RTU, GOES(REP_IN, IB_CM_ESTABLISHED, IBCM_RTU, NONE)),
	ON(GOT_RTU,
	   GOES(REP_OUT, IB_CM_ESTABLISHED, NONE, IB_CM_RTU_RECEIVED),
	   DUPLICATES(CONNECTED, NONE)),
	ON(QP_GOT_DATA, GOES(REP_OUT, IB_CM_ESTABLISHED, NONE, IB_CM_USER_ESTABLISHED)),
	ON(ASK_INIT_ATTR, STAYS(REQ_OUT | PEER_KNOWN)),
	ON(ASK_CONNECTED_ATTR, STAYS(PEER_KNOWN)),

	/* MRAs. The consumer gets an event for the first one only. */
	ON(SEND_MRA,
	   GOES(IN(REQ_RCVD), IB_CM_MRA_REQ_SENT, IBCM_MRA, NONE),
	   GOES(IN(REP_RCVD), IB_CM_MRA_REP_SENT, IBCM_MRA, NONE),
	   GOES(IN(OWES_APR), IB_CM_OWES_LATE_APR, IBCM_MRA, NONE)),
	ON(PREPARE_MRA,
	   GOES(IN(REQ_RCVD), IB_CM_MRA_REQ_SENT, NONE, NONE),
	   GOES(IN(REP_RCVD), IB_CM_MRA_REP_SENT, NONE, NONE),
	   GOES(IN(OWES_APR), IB_CM_OWES_LATE_APR, NONE, NONE)),
	ON(GOT_MRA_OF_REQ,
	   GOES(IN(REQ_SENT), IB_CM_MRA_REQ_RCVD, NONE, IB_CM_MRA_RECEIVED),
	   STAYS(IN(MRA_REQ_RCVD))),
	ON(GOT_MRA_OF_REP,
	   GOES(IN(REP_SENT), IB_CM_MRA_REP_RCVD, NONE, IB_CM_MRA_RECEIVED),
	   STAYS(IN(MRA_REP_RCVD))),

	/* Alternate paths, one proposal at a time */
	ON(SEND_LAP, GOES(IN(ESTABLISHED), IB_CM_AWAITS_APR, IBCM_LAP, NONE)),
	ON(GOT_LAP, GOES(IN(ESTABLISHED), IB_CM_OWES_APR, NONE, IB_CM_LAP_RECEIVED)),
	ON(GOT_LAP_AGAIN,
	   DUPLICATES(IN(OWES_APR), NONE),
	   DUPLICATES(IN(OWES_LATE_APR), IBCM_MRA),
	   DUPLICATES(IN(ESTABLISHED), IBCM_APR)),
	ON(GOT_MRA_OF_LAP,
	   GOES(IN(AWAITS_APR), IB_CM_AWAITS_LATE_APR, NONE, IB_CM_MRA_RECEIVED),
	   STAYS(IN(AWAITS_LATE_APR))),
	ON(SEND_APR, GOES(LAP_IN, IB_CM_ESTABLISHED, IBCM_APR, NONE)),
	ON(GOT_APR, GOES(LAP_OUT, IB_CM_ESTABLISHED, NONE, IB_CM_APR_RECEIVED)),
	ON(QP_MIGRATED, STAYS(CONNECTED)),

	/* Rejecting. Timewait is for a QP that the other side may have sent to. */
	ON(SEND_REJ,
	   GOES(REQ_OUT | REQ_IN | REP_IN, IB_CM_IDLE, IBCM_REJ, NONE),
	   GOES(REP_OUT, IB_CM_TIMEWAIT, IBCM_REJ, NONE)),
	ON(GOT_REJ,
	   GOES(REQ_OUT | REQ_IN | REP_OUT, IB_CM_IDLE, NONE, IB_CM_REJ_RECEIVED),
	   GOES(REP_IN | CONNECTED | IN(DREQ_SENT), IB_CM_TIMEWAIT, NONE,
		IB_CM_REJ_RECEIVED)),
	ON(GOT_STALE_REJ,
	   GOES(REQ_OUT | PEER_KNOWN | IN(DREQ_SENT), IB_CM_TIMEWAIT, NONE, IB_CM_REJ_RECEIVED)),

	/* Disconnecting */
	ON(SEND_DREQ, GOES(CONNECTED, IB_CM_DREQ_SENT, IBCM_DREQ, NONE)),
	ON(PEER_QP_REUSED, GOES(CONNECTED, IB_CM_DREQ_SENT, IBCM_DREQ, NONE)),
	/* A DREQ may overtake the RTU, or cross our own DREQ. */
	ON(GOT_DREQ,
	   GOES(REP_OUT | CONNECTED | IN(DREQ_SENT), IB_CM_DREQ_RCVD, NONE,
		IB_CM_DREQ_RECEIVED),
	   DUPLICATES(IN(DREQ_RCVD), NONE),
	   DUPLICATES(IN(TIMEWAIT) | IN(IDLE), IBCM_DREP)),
	ON(SEND_DREP, GOES(IN(DREQ_RCVD), IB_CM_TIMEWAIT, IBCM_DREP, NONE)),
	ON(GOT_DREP,
	   GOES(IN(DREQ_SENT) | IN(DREQ_RCVD), IB_CM_TIMEWAIT, NONE, IB_CM_DREP_RECEIVED)),

	/* Service ID resolution */
	ON(SEND_SIDR_REQ, GOES(IN(IDLE), IB_CM_SIDR_REQ_SENT, IBCM_SIDR_REQ, NONE)),
	ON(NEW_SIDR_REQ, GOES(IN(IDLE), IB_CM_SIDR_REQ_RCVD, NONE, IB_CM_SIDR_REQ_RECEIVED)),
	ON(GOT_SIDR_REQ,
	   DUPLICATES(IN(SIDR_REQ_RCVD), NONE),
	   DUPLICATES(IN(IDLE), IBCM_SIDR_REP)),
	ON(SEND_SIDR_REP, GOES(IN(SIDR_REQ_RCVD), IB_CM_IDLE, IBCM_SIDR_REP, NONE)),
	ON(GOT_SIDR_REP, GOES(IN(SIDR_REQ_SENT), IB_CM_IDLE, NONE, IB_CM_SIDR_REP_RECEIVED)),

	/*
	 * Other ways to end. As in Linux, and unlike in the specification, a timeout sends
	 * no REJ.
	 */
	ON(TIMEOUT,
	   GOES(REQ_OUT, IB_CM_IDLE, NONE, IB_CM_REQ_ERROR),
	   GOES(REP_OUT, IB_CM_IDLE, NONE, IB_CM_REP_ERROR),
	   GOES(LAP_OUT, IB_CM_ESTABLISHED, NONE, IB_CM_LAP_ERROR),
	   GOES(IN(SIDR_REQ_SENT), IB_CM_IDLE, NONE, IB_CM_SIDR_REQ_ERROR),
	   GOES(IN(DREQ_SENT), IB_CM_TIMEWAIT, NONE, IB_CM_DREQ_ERROR),
	   GOES(IN(TIMEWAIT), IB_CM_IDLE, NONE, IB_CM_TIMEWAIT_EXIT)),
	ON(DESTROY,
	   GOES(IN(IDLE) | IN(LISTEN) | IN(SIDR_REQ_SENT), IB_CM_IDLE, NONE, NONE),
	   GOES(REQ_OUT | REQ_IN | REP_IN, IB_CM_IDLE, IBCM_REJ, NONE),
	   GOES(REP_OUT, IB_CM_TIMEWAIT, IBCM_REJ, NONE),
	   GOES(CONNECTED, IB_CM_DREQ_SENT, IBCM_DREQ, NONE),
	   GOES(IN(DREQ_RCVD), IB_CM_TIMEWAIT, IBCM_DREP, NONE),
	   GOES(IN(SIDR_REQ_RCVD), IB_CM_IDLE, IBCM_SIDR_REP, NONE),
	   STAYS(IN(DREQ_SENT) | IN(TIMEWAIT))),
	/* For a request whose handler had no memory, and for an XRC target. */
	ON(ABANDON,
	   GOES(REQ_IN | IN(SIDR_REQ_RCVD) | IN(SIDR_REQ_SENT), IB_CM_IDLE, NONE, NONE),
	   GOES(CONNECTED, IB_CM_TIMEWAIT, NONE, NONE)),
	ON(DEVICE_GONE, GOES(ANY, IB_CM_IDLE, NONE, NONE)),
};

static struct outcome cell(int state, int input)
{
	const struct ibcm_cell *cell = ibcm_state_cell(state, input);
	int send = cell->send == IBCM_NO_MSG ? NONE : cell->send;
	int event = cell->event == IBCM_NO_EVENT ? NONE : cell->event;

	if (cell->verdict == IBCM_GO)
		return (struct outcome) { TAKEN, cell->next, send, event };
	if (cell->verdict == IBCM_DUPLICATE)
		return (struct outcome) { DUPLICATE, state, send, NONE };
	EXPECT_EQ(cell->verdict, IBCM_REFUSE);
	return (struct outcome) { REFUSED, state, NONE, NONE };
}

static const char *state_name(int state)
{
	return ibcm_state_name(state);
}

static const char *input_name(int input)
{
	return ibcm_input_name(input);
}

static const struct table table = {
	IBCM_STATES, IBCM_INPUTS, cell, state_name, input_name, known_states, expected,
};

static u32 states_awaiting(enum ibcm_kind kind)
{
	u32 states = 0;

	for (int state = 0; state < IBCM_STATES; state++)
		if (ibcm_state_pending_msg(state) == kind)
			states |= BIT(state);
	return states;
}

static void test_awaits(void)
{
	static const u32 want[IBCM_KINDS] = {
		[IBCM_REQ] = REQ_OUT,
		[IBCM_REP] = REP_OUT,
		[IBCM_LAP] = LAP_OUT,
		[IBCM_DREQ] = IN(DREQ_SENT),
		[IBCM_SIDR_REQ] = IN(SIDR_REQ_SENT),
	};

	tap_case("only REQ, REP, LAP, DREQ and SIDR_REQ are repeated on a timer");
	for (int kind = IBCM_REQ; kind < IBCM_KINDS; kind++) {
		tap_at("%s", ibcm_kind_name(kind));
		EXPECT_EQ(states_awaiting(kind), want[kind]);
	}
}

static void test_owes(void)
{
	tap_case("an MRA or REJ is about the message that we have not answered");
	for (int state = 0; state < IBCM_STATES; state++) {
		tap_at("%s", state_name(state));
		if (BIT(state) & REQ_IN)
			EXPECT_EQ(ibcm_state_unanswered_msg(state), IBCM_ABOUT_REQ);
		else if (BIT(state) & REP_IN)
			EXPECT_EQ(ibcm_state_unanswered_msg(state), IBCM_ABOUT_REP);
		else
			EXPECT_EQ(ibcm_state_unanswered_msg(state), IBCM_ABOUT_OTHER);
	}
}

static void test_finished(void)
{
	tap_case("the peer's QP is free from the start of timewait");
	for (int state = 0; state < IBCM_STATES; state++) {
		tap_at("%s", state_name(state));
		EXPECT_EQ(ibcm_state_is_finished(state),
			  !!(BIT(state) & (IN(IDLE) | IN(TIMEWAIT))));
	}
}

static void test_timeouts(void)
{
	tap_case("the states that run a timer are those that take its end");
	for (int state = 0; state < IBCM_STATES; state++) {
		tap_at("%s", state_name(state));
		EXPECT_EQ(cell(state, IBCM_TIMEOUT).verdict == TAKEN,
			  ibcm_state_pending_msg(state) || state == IB_CM_TIMEWAIT);
	}
}

static void test_destroy(void)
{
	tap_case("every state can be destroyed, and then ends without the peer's help");
	for (int state = 0; state < IBCM_STATES; state++) {
		struct outcome now = cell(state, IBCM_DESTROY);

		tap_at("%s", state_name(state));
		EXPECT_EQ(now.verdict, TAKEN);
		EXPECT_EQ(now.event, NONE);
		/* Two timeouts: that of the DREQ, and then timewait. */
		for (int timers = 0; timers < 2; timers++)
			now = cell(now.next, IBCM_TIMEOUT);
		EXPECT_EQ(now.next, IB_CM_IDLE);
	}
}

static void test_removal(void)
{
	tap_case("every state takes device removal, and leaves no timer running");
	for (int state = 0; state < IBCM_STATES; state++) {
		struct outcome got = cell(state, IBCM_DEVICE_GONE);

		tap_at("%s", state_name(state));
		EXPECT_EQ(got.verdict, TAKEN);
		EXPECT_EQ(got.action, NONE);
		EXPECT_EQ(cell(got.next, IBCM_TIMEOUT).verdict, REFUSED);
	}
}

/* The step starts the timer when it sends the message that its next state awaits. */
static int sends_what_it_awaits(int memory, const struct step *step)
{
	enum ibcm_kind awaited = ibcm_state_pending_msg(step->outcome.next);

	if (awaited)
		EXPECT_EQ(step->outcome.action,
			  awaited == ibcm_state_pending_msg(step->from) ? NONE : (int)awaited);
	return 0;
}

static bool is_final(int event)
{
	return event == IB_CM_REQ_ERROR || event == IB_CM_REP_ERROR ||
	       event == IB_CM_REJ_RECEIVED || event == IB_CM_DREP_RECEIVED ||
	       event == IB_CM_DREQ_ERROR || event == IB_CM_SIDR_REP_RECEIVED ||
	       event == IB_CM_SIDR_REQ_ERROR;
}

/* An id that is idle again may begin another attempt. */
static int one_final_event(int ended, const struct step *step)
{
	int event = step->outcome.event;

	if (ended)
		EXPECT(event == NONE || event == IB_CM_TIMEWAIT_EXIT);
	return step->outcome.next != IB_CM_IDLE && (ended || is_final(event));
}

static int established_once(int established, const struct step *step)
{
	bool now = (BIT(step->outcome.next) & CONNECTED) && !(BIT(step->from) & CONNECTED);

	EXPECT(!(now && established));
	return step->outcome.next != IB_CM_IDLE && (established || now);
}

static int timewait_follows(int memory, const struct step *step)
{
	if (step->outcome.next == IB_CM_IDLE && step->input != IBCM_DEVICE_GONE)
		EXPECT(!(BIT(step->from) & (CONNECTED | IN(DREQ_SENT) | IN(DREQ_RCVD))));
	return 0;
}

int main(void)
{
	table_test(&table);
	test_awaits();
	test_owes();
	test_finished();
	test_timeouts();
	test_destroy();
	test_removal();
	tap_case("a wait for an answer begins with one send of its request");
	table_walk(&table, sends_what_it_awaits);
	tap_case("an attempt has at most one final event, and then only TIMEWAIT_EXIT");
	table_walk(&table, one_final_event);
	tap_case("an attempt is established at most once");
	table_walk(&table, established_once);
	tap_case("a connection ends through timewait, unless its device is gone");
	table_walk(&table, timewait_follows);
	return tap_done();
}
