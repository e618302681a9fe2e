// SPDX-License-Identifier: GPL-2.0
/*
 * The state table of an SDP socket: what each input does in each state. A state refuses every input
 * that it does not list. If that input is a message, the peer has violated the protocol.
 */
#include "state.h"

#define GO(next)		{ true, SDP_##next, SDP_NO_ACTION }
#define DO(next, action)	{ true, SDP_##next, SDP_##action }

static const struct sdp_cell sdp_state_table[SDP_STATES][SDP_INPUTS] = {
	[SDP_IDLE] = {
		[SDP_LISTEN]		= GO(LISTENING),
		[SDP_CONNECT]		= GO(CONNECTING),
		[SDP_TRY]		= GO(TRYING),
		[SDP_ADMIT]		= GO(ACCEPTING),
		[SDP_ABORT]		= GO(CLOSED),
		[SDP_FAULT]		= DO(CLOSED, REPORT_ERROR),
	},
	[SDP_LISTENING] = {
		[SDP_ABORT]		= GO(CLOSED),
		[SDP_FAULT]		= DO(CLOSED, REPORT_ERROR),
	},
	[SDP_CONNECTING] = {
		[SDP_OPENED]		= DO(ESTABLISHED, REPORT_CONNECTED),
		[SDP_ABORT]		= DO(CLOSED, REPORT_ERROR),
		[SDP_LINK_LOST]		= DO(CLOSED, REPORT_ERROR),
		[SDP_FAULT]		= DO(CLOSED, REPORT_ERROR),
		[SDP_TIMEOUT]		= DO(CLOSED, REPORT_ERROR),
	},
	[SDP_TRYING] = {
		[SDP_OPENED]		= DO(ESTABLISHED, REPORT_CONNECTED),
		[SDP_ABORT]		= DO(CLOSED, REPORT_ERROR),
		[SDP_LINK_LOST]		= DO(IDLE, FALL_BACK),
		[SDP_FAULT]		= DO(IDLE, FALL_BACK),
		[SDP_TIMEOUT]		= DO(IDLE, FALL_BACK),
	},
	[SDP_ACCEPTING] = {
		[SDP_OPENED]		= DO(ESTABLISHED, REPORT_CONNECTED),
		[SDP_ABORT]		= GO(CLOSED),
		[SDP_LINK_LOST]		= GO(CLOSED),
		[SDP_FAULT]		= GO(CLOSED),
		[SDP_TIMEOUT]		= GO(CLOSED),
	},
	[SDP_ESTABLISHED] = {
		[SDP_SEND_PAYLOAD]	= GO(ESTABLISHED),
		[SDP_SEND_DISCONN]	= GO(WE_ENDED),
		[SDP_GOT_PAYLOAD]	= GO(ESTABLISHED),
		[SDP_GOT_DISCONN]	= DO(PEER_ENDED, REPORT_EOF),
		[SDP_GOT_SUSP_COMM]	= GO(SUSPENDING),
		[SDP_ABORT]		= DO(ABORTING, REPORT_ERROR),
		[SDP_LINK_LOST]		= DO(CLOSED, REPORT_ERROR),
		[SDP_FAULT]		= DO(CLOSED, REPORT_ERROR),
	},
	[SDP_WE_ENDED] = {
		[SDP_GOT_PAYLOAD]	= GO(WE_ENDED),
		[SDP_GOT_DISCONN]	= DO(BOTH_ENDED, REPORT_EOF),
		[SDP_ABORT]		= DO(ABORTING, REPORT_ERROR),
		[SDP_LINK_LOST]		= DO(CLOSED, REPORT_ERROR),
		[SDP_FAULT]		= DO(CLOSED, REPORT_ERROR),
		/*
		 * These close an orphan whose peer has received everything. We send no AbortConn,
		 * which would be an error at the peer.
		 */
		[SDP_DRAINED]		= DO(CLOSED, REPORT_ERROR),
		[SDP_TIMEOUT]		= DO(CLOSED, REPORT_ERROR),
	},
	[SDP_PEER_ENDED] = {
		[SDP_DRAINED]		= GO(CLOSED),
		[SDP_SEND_PAYLOAD]	= GO(PEER_ENDED),
		[SDP_SEND_DISCONN]	= GO(BOTH_ENDED),
		[SDP_ABORT]		= DO(ABORTING, REPORT_EPIPE),
		[SDP_LINK_LOST]		= DO(CLOSED, REPORT_EPIPE),
		[SDP_FAULT]		= DO(CLOSED, REPORT_EPIPE),
	},
	[SDP_BOTH_ENDED] = {
		[SDP_DRAINED]		= GO(CLOSED),
		[SDP_ABORT]		= DO(ABORTING, REPORT_EPIPE),
		[SDP_LINK_LOST]		= GO(CLOSED),
		[SDP_FAULT]		= DO(CLOSED, REPORT_EPIPE),
		[SDP_TIMEOUT]		= GO(CLOSED),
	},
	[SDP_ABORTING] = {
		[SDP_DRAINED]		= GO(CLOSED),
		[SDP_LINK_LOST]		= GO(CLOSED),
		[SDP_FAULT]		= GO(CLOSED),
		[SDP_TIMEOUT]		= GO(CLOSED),
	},
	[SDP_SUSPENDING] = {
		[SDP_SEND_SUSP_ACK]	= GO(SUSPENDED),
		[SDP_ABORT]		= DO(CLOSED, REPORT_ERROR),
		[SDP_LINK_LOST]		= DO(CLOSED, REPORT_ERROR),
		[SDP_FAULT]		= DO(CLOSED, REPORT_ERROR),
		[SDP_TIMEOUT]		= DO(CLOSED, REPORT_ERROR),
	},
	[SDP_SUSPENDED] = {
		[SDP_LINK_LOST]		= DO(RESUMING, RECONNECT),
		[SDP_TIMEOUT]		= DO(RESUMING, RECONNECT),
		[SDP_ABORT]		= DO(CLOSED, REPORT_ERROR),
		[SDP_FAULT]		= DO(CLOSED, REPORT_ERROR),
	},
	[SDP_RESUMING] = {
		[SDP_OPENED]		= GO(ESTABLISHED),
		[SDP_ABORT]		= DO(CLOSED, REPORT_ERROR),
		[SDP_LINK_LOST]		= DO(CLOSED, REPORT_ERROR),
		[SDP_FAULT]		= DO(CLOSED, REPORT_ERROR),
		[SDP_TIMEOUT]		= DO(CLOSED, REPORT_ERROR),
	},
	[SDP_CLOSED] = {
		[SDP_REUSE]		= GO(IDLE),
	},
};

struct sdp_cell sdp_cell(enum sdp_state state, enum sdp_input input)
{
	return sdp_state_table[state][input];
}

/* May the data source change from mode @from to @to? Only the sink may leave Buffered mode. */
bool sdp_source_may_change_mode(enum sdp_mode from, unsigned int to, bool advert_open)
{
	if (from == SDP_COMBINED)
		return to == SDP_PIPELINED || (to == SDP_BUFFERED && !advert_open);
	return from == SDP_PIPELINED && to == SDP_COMBINED;
}

const char *sdp_state_name(enum sdp_state state)
{
	static const char * const names[SDP_STATES] = {
		[SDP_IDLE] = "IDLE",
		[SDP_LISTENING] = "LISTENING",
		[SDP_CONNECTING] = "CONNECTING",
		[SDP_TRYING] = "TRYING",
		[SDP_ACCEPTING] = "ACCEPTING",
		[SDP_ESTABLISHED] = "ESTABLISHED",
		[SDP_WE_ENDED] = "WE_ENDED",
		[SDP_PEER_ENDED] = "PEER_ENDED",
		[SDP_BOTH_ENDED] = "BOTH_ENDED",
		[SDP_ABORTING] = "ABORTING",
		[SDP_SUSPENDING] = "SUSPENDING",
		[SDP_SUSPENDED] = "SUSPENDED",
		[SDP_RESUMING] = "RESUMING",
		[SDP_CLOSED] = "CLOSED",
	};

	return names[state];
}

const char *sdp_input_name(enum sdp_input input)
{
	static const char * const names[SDP_INPUTS] = {
		[SDP_LISTEN] = "LISTEN",
		[SDP_CONNECT] = "CONNECT",
		[SDP_TRY] = "TRY",
		[SDP_ADMIT] = "ADMIT",
		[SDP_ABORT] = "ABORT",
		[SDP_REUSE] = "REUSE",
		[SDP_OPENED] = "OPENED",
		[SDP_SEND_PAYLOAD] = "SEND_PAYLOAD",
		[SDP_SEND_DISCONN] = "SEND_DISCONN",
		[SDP_SEND_SUSP_ACK] = "SEND_SUSP_ACK",
		[SDP_GOT_PAYLOAD] = "GOT_PAYLOAD",
		[SDP_GOT_DISCONN] = "GOT_DISCONN",
		[SDP_GOT_SUSP_COMM] = "GOT_SUSP_COMM",
		[SDP_DRAINED] = "DRAINED",
		[SDP_LINK_LOST] = "LINK_LOST",
		[SDP_FAULT] = "FAULT",
		[SDP_TIMEOUT] = "TIMEOUT",
	};

	return names[input];
}
