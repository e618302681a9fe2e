// SPDX-License-Identifier: GPL-2.0
/* Checks SDP's state table against the protocol's sequence and what TCP reports to userspace. */
#include <sdp/state.h>

#include "table.h"

#define KNOWN(state) \
	[SDP_##state] = #state
#define IN(state)	BIT(SDP_##state)
#define ON(input, ...) \
	[SDP_##input] = { #input, { __VA_ARGS__ } }
#define TO(states, next)		GOES(states, SDP_##next, NONE, NONE)
#define TELLS(states, next, action)	GOES(states, SDP_##next, SDP_##action, NONE)

static const char * const known_states[SDP_STATES] = {
	KNOWN(IDLE), KNOWN(LISTENING), KNOWN(CONNECTING), KNOWN(TRYING), KNOWN(ACCEPTING),
	KNOWN(ESTABLISHED), KNOWN(WE_ENDED), KNOWN(PEER_ENDED), KNOWN(BOTH_ENDED), KNOWN(ABORTING),
	KNOWN(SUSPENDING), KNOWN(SUSPENDED), KNOWN(RESUMING), KNOWN(CLOSED),
};

#define RECEIVING	(IN(ESTABLISHED) | IN(WE_ENDED))
#define AT_END_OF_FILE	(IN(PEER_ENDED) | IN(BOTH_ENDED))
#define UNDER_WAY	(IN(CONNECTING) | IN(SUSPENDING) | IN(RESUMING))
#define UNSEEN		(IN(ACCEPTING) | IN(ABORTING))
#define FALLS_BACK	TELLS(IN(TRYING), IDLE, FALL_BACK)

static const struct input_rules expected[SDP_INPUTS] = {
	ON(LISTEN, TO(IN(IDLE), LISTENING)),
	ON(CONNECT, TO(IN(IDLE), CONNECTING)),
	ON(TRY, TO(IN(IDLE), TRYING)),
	ON(ADMIT, TO(IN(IDLE), ACCEPTING)),
	ON(ABORT, TO(IN(IDLE) | IN(LISTENING) | IN(ACCEPTING), CLOSED),
	   TELLS(UNDER_WAY | IN(TRYING) | IN(SUSPENDED), CLOSED, REPORT_ERROR),
	   TELLS(RECEIVING, ABORTING, REPORT_ERROR), TELLS(AT_END_OF_FILE, ABORTING, REPORT_EPIPE)),
	ON(REUSE, TO(IN(CLOSED), IDLE)),
	ON(OPENED, TELLS(IN(CONNECTING) | IN(TRYING) | IN(ACCEPTING), ESTABLISHED,
			 REPORT_CONNECTED),
	   TO(IN(RESUMING), ESTABLISHED)),
	ON(SEND_PAYLOAD, STAYS(IN(ESTABLISHED) | IN(PEER_ENDED))),
	ON(SEND_DISCONN, TO(IN(ESTABLISHED), WE_ENDED), TO(IN(PEER_ENDED), BOTH_ENDED)),
	ON(SEND_SUSP_ACK, TO(IN(SUSPENDING), SUSPENDED)),
	ON(GOT_PAYLOAD, STAYS(RECEIVING)),
	ON(GOT_DISCONN, TELLS(IN(ESTABLISHED), PEER_ENDED, REPORT_EOF),
	   TELLS(IN(WE_ENDED), BOTH_ENDED, REPORT_EOF)),
	ON(GOT_SUSP_COMM, TO(IN(ESTABLISHED), SUSPENDING)),
	ON(DRAINED, TO(AT_END_OF_FILE | IN(ABORTING), CLOSED),
	   TELLS(IN(WE_ENDED), CLOSED, REPORT_ERROR)),
	ON(LINK_LOST, FALLS_BACK, TO(UNSEEN | IN(BOTH_ENDED), CLOSED),
	   TELLS(UNDER_WAY | RECEIVING, CLOSED, REPORT_ERROR),
	   TELLS(IN(PEER_ENDED), CLOSED, REPORT_EPIPE), TELLS(IN(SUSPENDED), RESUMING, RECONNECT)),
	ON(FAULT, FALLS_BACK, TO(UNSEEN, CLOSED),
	   TELLS(IN(IDLE) | IN(LISTENING) | UNDER_WAY | RECEIVING | IN(SUSPENDED), CLOSED,
		 REPORT_ERROR),
	   TELLS(AT_END_OF_FILE, CLOSED, REPORT_EPIPE)),
	/* TIMEOUT comes only once the peer has all our data. Giving up earlier is a FAULT. */
	ON(TIMEOUT, FALLS_BACK, TO(UNSEEN | IN(BOTH_ENDED), CLOSED),
	   TELLS(UNDER_WAY | IN(WE_ENDED), CLOSED, REPORT_ERROR),
	   TELLS(IN(SUSPENDED), RESUMING, RECONNECT)),
};

static struct outcome cell(int state, int input)
{
	struct sdp_cell cell = sdp_cell(state, input);

	if (!cell.allowed)
		return (struct outcome) { REFUSED, state, NONE, NONE };
	return (struct outcome) { TAKEN, cell.next, cell.action ?: NONE, NONE };
}

static const char *state_name(int state)
{
	return sdp_state_name(state);
}

static const char *input_name(int input)
{
	return sdp_input_name(input);
}

static const struct table table = {
	SDP_STATES, SDP_INPUTS, cell, state_name, input_name, known_states, expected,
};

enum told {
	BEGUN = 1,
	END_OF_FILE = 2,
	ERROR = 4,
};

static int no_silent_end(int told, const struct step *step)
{
	int action = step->outcome.action;

	if (step->input == SDP_REUSE)
		return 0;
	if (action == SDP_REPORT_CONNECTED) {
		EXPECT_EQ(told, 0);
		told = BEGUN;
	} else if (action == SDP_REPORT_EOF) {
		EXPECT_EQ(told, BEGUN);
		told |= END_OF_FILE;
	} else if (action == SDP_REPORT_ERROR || action == SDP_REPORT_EPIPE) {
		EXPECT_EQ(told & ~BEGUN, action == SDP_REPORT_ERROR ? 0 : END_OF_FILE);
		told |= ERROR;
	}
	if (action == SDP_FALL_BACK)
		EXPECT_EQ(told, 0);
	if (step->input == SDP_GOT_PAYLOAD)
		EXPECT_EQ(told, BEGUN);
	if (step->outcome.next == SDP_CLOSED)
		EXPECT(told != BEGUN);
	return told;
}

static int nothing_after_disconn(int has_ended, const struct step *step)
{
	if (step->input == SDP_SEND_PAYLOAD || step->input == SDP_SEND_DISCONN)
		EXPECT(!has_ended);
	return step->input != SDP_REUSE && (has_ended || step->input == SDP_SEND_DISCONN);
}

static void test_modes(void)
{
	/* The allowed new modes, by the current mode and by whether a SrcAvail is outstanding. */
	static const u8 allowed[3][2] = {
		[SDP_COMBINED] = { BIT(SDP_BUFFERED) | BIT(SDP_PIPELINED), BIT(SDP_PIPELINED) },
		[SDP_PIPELINED] = { BIT(SDP_COMBINED), BIT(SDP_COMBINED) },
	};

	tap_case("the changes of mode that a source may make");
	for (int from = 0; from < 3; from++) {
		for (int i = 0; i < 16; i++) {
			tap_at("%d to %d", from, i / 2);
			EXPECT_EQ(sdp_source_may_change_mode(from, i / 2, i % 2),
				  allowed[from][i % 2] >> i / 2 & 1);
		}
	}
}

int main(void)
{
	table_test(&table);
	tap_case("a connection ends in an end of file or one error, and no data follows");
	table_walk(&table, no_silent_end);
	tap_case("no payload follows our DisConn");
	table_walk(&table, nothing_after_disconn);
	test_modes();
	return tap_done();
}
