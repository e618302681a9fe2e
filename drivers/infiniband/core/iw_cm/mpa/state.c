// SPDX-License-Identifier: GPL-2.0
/*
 * The state table of the MPA start-up: what each input does in each state. A state refuses every
 * input that it does not list.
 */
#include "state.h"

#define DO(next, action)	{ true, MPA_##next, MPA_##action }
#define GO(next)		DO(next, NO_ACTION)

static const struct mpa_cell iwcm_mpa_state_table[MPA_STATES][MPA_INPUTS] = {
	[MPA_NEW] = {
		[MPA_INITIATE]		= GO(HOLDING),
		[MPA_RESPOND]		= GO(AWAITING_REQUEST),
	},
	/*
	 * In HOLDING and OFFERED no call is pending, so the consumer's next call reports a fault.
	 */
	[MPA_HOLDING] = {
		[MPA_CONNECT]		= GO(AWAITING_REPLY),
		[MPA_FAULT]		= GO(CLOSED),
		[MPA_DESTROY]		= GO(CLOSED),
	},
	[MPA_AWAITING_REPLY] = {
		[MPA_GOT_FRAME]		= DO(AGREED, GIVE_TO_DRIVER),
		[MPA_GOT_BAD_TERMS]	= DO(PARTING, FAIL_CALL),
		[MPA_FAULT]		= DO(CLOSED, FAIL_CALL),
		[MPA_GIVE_UP]		= DO(CLOSED, FAIL_CALL),
	},
	[MPA_AWAITING_REQUEST] = {
		[MPA_GOT_FRAME]		= DO(OFFERED, DELIVER_REQUEST),
		[MPA_GOT_BAD_TERMS]	= DO(PARTING, FAIL_LISTENER),
		[MPA_FAULT]		= DO(CLOSED, FAIL_LISTENER),
		[MPA_DESTROY]		= GO(CLOSED),
	},
	[MPA_OFFERED] = {
		[MPA_ACCEPT]		= GO(REPLYING),
		[MPA_REJECT]		= GO(PARTING),
		[MPA_FAULT]		= GO(CLOSED),
	},
	[MPA_REPLYING] = {
		[MPA_FLUSHED]		= DO(AGREED, GIVE_TO_DRIVER),
		[MPA_FAULT]		= DO(CLOSED, FAIL_CALL),
		[MPA_GIVE_UP]		= DO(CLOSED, FAIL_CALL),
	},
	[MPA_AGREED] = {
		[MPA_TAKEN]		= GO(HANDED_OVER),
		[MPA_FAULT]		= DO(CLOSED, FAIL_CALL),
	},
	/* This state can outlast the id's destruction, so that a rejection is still sent. */
	[MPA_PARTING] = {
		[MPA_FLUSHED]		= GO(CLOSED),
		[MPA_FAULT]		= GO(CLOSED),
	},
};

struct mpa_cell iwcm_mpa_cell(enum mpa_state state, enum mpa_input input)
{
	return iwcm_mpa_state_table[state][input];
}

/* A state is timed if it waits for the peer. */
bool iwcm_mpa_state_is_timed(enum mpa_state state)
{
	return state == MPA_AWAITING_REPLY || state == MPA_AWAITING_REQUEST ||
	       state == MPA_REPLYING || state == MPA_PARTING;
}

const char *iwcm_mpa_state_name(enum mpa_state state)
{
	static const char * const names[MPA_STATES] = {
		[MPA_NEW] = "NEW",
		[MPA_HOLDING] = "HOLDING",
		[MPA_AWAITING_REPLY] = "AWAITING_REPLY",
		[MPA_AWAITING_REQUEST] = "AWAITING_REQUEST",
		[MPA_OFFERED] = "OFFERED",
		[MPA_REPLYING] = "REPLYING",
		[MPA_AGREED] = "AGREED",
		[MPA_PARTING] = "PARTING",
		[MPA_HANDED_OVER] = "HANDED_OVER",
		[MPA_CLOSED] = "CLOSED",
	};

	return names[state];
}

const char *iwcm_mpa_input_name(enum mpa_input input)
{
	static const char * const names[MPA_INPUTS] = {
		[MPA_INITIATE] = "INITIATE",
		[MPA_RESPOND] = "RESPOND",
		[MPA_CONNECT] = "CONNECT",
		[MPA_ACCEPT] = "ACCEPT",
		[MPA_REJECT] = "REJECT",
		[MPA_GIVE_UP] = "GIVE_UP",
		[MPA_DESTROY] = "DESTROY",
		[MPA_GOT_FRAME] = "GOT_FRAME",
		[MPA_GOT_BAD_TERMS] = "GOT_BAD_TERMS",
		[MPA_FLUSHED] = "FLUSHED",
		[MPA_FAULT] = "FAULT",
		[MPA_TAKEN] = "TAKEN",
	};

	return names[input];
}
