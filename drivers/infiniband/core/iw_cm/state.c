// SPDX-License-Identifier: GPL-2.0
/*
 * The state table of an iWARP id: what each input does in each state. A state refuses every input
 * that it does not list.
 */
#include "state.h"

#define DO(next, action)	{ IWCM_ALLOW, IWCM_##next, IWCM_##action }
#define GO(next)		DO(next, NO_ACTION)
#define WAIT			{ .verdict = IWCM_WAIT }

static const struct iwcm_cell iwcm_state_table[IWCM_STATES][IWCM_INPUTS] = {
	[IWCM_IDLE] = {
		[IWCM_LISTEN]		= GO(LISTENING),
		[IWCM_CONNECT]		= GO(CONNECTING),
		[IWCM_NEW_REQUEST]	= GO(REQUESTED),
		[IWCM_DISCONNECT]	= GO(IDLE),
		[IWCM_DESTROY]		= GO(CLOSED),
		[IWCM_ASK_ATTR]		= GO(IDLE),
		[IWCM_INITIATE]		= GO(IDLE),
		[IWCM_RESPOND]		= GO(RESPONDING),
	},
	[IWCM_LISTENING] = {
		[IWCM_CALL_FAILED]	= GO(IDLE),
		[IWCM_GOT_REQUEST]	= DO(LISTENING, DELIVER),
		[IWCM_DESTROY]		= DO(CLOSED, DESTROY_LISTEN),
	},
	[IWCM_RESPONDING] = {
		[IWCM_RESPOND]		= GO(RESPONDING),
		[IWCM_GOT_REQUEST]	= DO(RESPONDING, DELIVER),
		[IWCM_SOCKET_LOST]	= DO(RESPONDING, DELIVER),
		[IWCM_DESTROY]		= GO(CLOSED),
	},
	[IWCM_CONNECTING] = {
		[IWCM_CALL_FAILED]	= GO(IDLE),
		[IWCM_GOT_REPLY]	= DO(ESTABLISHED, DELIVER),
		[IWCM_GOT_REFUSAL]	= DO(CLOSED, DELIVER),
		[IWCM_GOT_CLOSE]	= DO(CLOSED, DELIVER),
		[IWCM_DISCONNECT]	= WAIT,
		[IWCM_DESTROY]		= WAIT,
		[IWCM_ASK_ATTR]		= GO(CONNECTING),
	},
	[IWCM_REQUESTED] = {
		[IWCM_ACCEPT]		= GO(ACCEPTING),
		[IWCM_REJECT]		= DO(CLOSED, REJECT_REQUEST),
		[IWCM_DESTROY]		= DO(CLOSED, REJECT_REQUEST),
		[IWCM_DISCONNECT]	= GO(REQUESTED),
		[IWCM_ASK_ATTR]		= GO(REQUESTED),
	},
	[IWCM_ACCEPTING] = {
		/* An accept that fails has still used up the request. */
		[IWCM_CALL_FAILED]	= GO(CLOSED),
		[IWCM_GOT_ESTABLISHED]	= DO(ESTABLISHED, DELIVER),
		[IWCM_GOT_REFUSAL]	= DO(CLOSED, DELIVER),
		[IWCM_GOT_DISCONNECT]	= GO(CLOSING),
		[IWCM_GOT_CLOSE]	= DO(CLOSED, DELIVER),
		[IWCM_DISCONNECT]	= WAIT,
		[IWCM_DESTROY]		= WAIT,
		[IWCM_ASK_ATTR]		= GO(ACCEPTING),
	},
	/*
	 * A driver may raise events from inside a call and then fail that call, so the following
	 * states take CALL_FAILED too.
	 */
	[IWCM_ESTABLISHED] = {
		[IWCM_CALL_FAILED]	= GO(CLOSED),
		[IWCM_DISCONNECT]	= DO(CLOSING, CLOSE_QP),
		[IWCM_DESTROY]		= DO(CLOSED, CLOSE_QP),
		[IWCM_GOT_DISCONNECT]	= GO(CLOSING),
		[IWCM_GOT_CLOSE]	= DO(CLOSED, DELIVER),
		[IWCM_ASK_ATTR]		= GO(ESTABLISHED),
	},
	[IWCM_CLOSING] = {
		[IWCM_CALL_FAILED]	= GO(CLOSED),
		[IWCM_GOT_DISCONNECT]	= GO(CLOSING),
		[IWCM_GOT_CLOSE]	= DO(CLOSED, DELIVER),
		[IWCM_DISCONNECT]	= GO(CLOSING),
		[IWCM_DESTROY]		= GO(CLOSED),
	},
	[IWCM_CLOSED] = {
		[IWCM_CALL_FAILED]	= GO(CLOSED),
		[IWCM_DISCONNECT]	= GO(CLOSED),
		[IWCM_DESTROY]		= GO(CLOSED),
		[IWCM_ASK_ATTR]		= GO(CLOSED),
	},
};

const struct iwcm_cell *iwcm_cell(enum iwcm_state state, enum iwcm_input input)
{
	return &iwcm_state_table[state][input];
}

const char *iwcm_state_name(enum iwcm_state state)
{
	static const char * const names[IWCM_STATES] = {
		[IWCM_IDLE] = "IDLE",
		[IWCM_LISTENING] = "LISTENING",
		[IWCM_RESPONDING] = "RESPONDING",
		[IWCM_CONNECTING] = "CONNECTING",
		[IWCM_REQUESTED] = "REQUESTED",
		[IWCM_ACCEPTING] = "ACCEPTING",
		[IWCM_ESTABLISHED] = "ESTABLISHED",
		[IWCM_CLOSING] = "CLOSING",
		[IWCM_CLOSED] = "CLOSED",
	};

	return names[state];
}

const char *iwcm_input_name(enum iwcm_input input)
{
	static const char * const names[IWCM_INPUTS] = {
		[IWCM_LISTEN] = "LISTEN",
		[IWCM_CONNECT] = "CONNECT",
		[IWCM_ACCEPT] = "ACCEPT",
		[IWCM_REJECT] = "REJECT",
		[IWCM_DISCONNECT] = "DISCONNECT",
		[IWCM_DESTROY] = "DESTROY",
		[IWCM_ASK_ATTR] = "ASK_ATTR",
		[IWCM_INITIATE] = "INITIATE",
		[IWCM_RESPOND] = "RESPOND",
		[IWCM_CALL_FAILED] = "CALL_FAILED",
		[IWCM_NEW_REQUEST] = "NEW_REQUEST",
		[IWCM_GOT_REQUEST] = "GOT_REQUEST",
		[IWCM_GOT_REPLY] = "GOT_REPLY",
		[IWCM_GOT_REFUSAL] = "GOT_REFUSAL",
		[IWCM_GOT_ESTABLISHED] = "GOT_ESTABLISHED",
		[IWCM_GOT_DISCONNECT] = "GOT_DISCONNECT",
		[IWCM_GOT_CLOSE] = "GOT_CLOSE",
		[IWCM_SOCKET_LOST] = "SOCKET_LOST",
	};

	return names[input];
}
