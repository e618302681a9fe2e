/* SPDX-License-Identifier: GPL-2.0 */
/* The states, inputs and actions of an SDP socket. The table is in state.c. */
#ifndef SDP_STATE_H
#define SDP_STATE_H

#include "message.h"

enum sdp_state {
	SDP_IDLE,
	SDP_LISTENING,
	SDP_CONNECTING,
	SDP_TRYING,		/* connecting, with TCP to fall back on */
	SDP_ACCEPTING,
	SDP_ESTABLISHED,
	SDP_WE_ENDED,		/* we have sent DisConn */
	SDP_PEER_ENDED,		/* the peer has sent DisConn */
	SDP_BOTH_ENDED,		/* both have; waiting for the DisConns to be acknowledged */
	SDP_ABORTING,		/* closed for userspace; the last sends are completing */
	SDP_SUSPENDING,		/* the peer has sent SuspComm */
	SDP_SUSPENDED,		/* we have sent SuspCommAck */
	SDP_RESUMING,		/* connecting to the port that SuspComm named */
	SDP_CLOSED,
	SDP_STATES
};

enum sdp_input {
	SDP_LISTEN,
	SDP_CONNECT,
	SDP_TRY,
	SDP_ADMIT,		/* a listener has created this socket for a request */
	SDP_ABORT,		/* userspace aborts the connection, or we do on its behalf */
	SDP_REUSE,		/* a closed socket may connect or listen again */
	SDP_OPENED,		/* the set-up is complete */
	SDP_SEND_PAYLOAD,
	SDP_SEND_DISCONN,
	SDP_SEND_SUSP_ACK,
	SDP_GOT_PAYLOAD,
	SDP_GOT_DISCONN,
	SDP_GOT_SUSP_COMM,
	SDP_DRAINED,		/* nothing more has to reach the peer */
	SDP_LINK_LOST,		/* the QP has failed, or the CM has disconnected */
	SDP_FAULT,		/* a protocol violation, AbortConn, or a lack of resources */
	SDP_TIMEOUT,
	SDP_INPUTS
};

enum sdp_action {
	SDP_NO_ACTION,
	SDP_REPORT_CONNECTED,	/* wake connect(), or offer the child to accept() */
	SDP_REPORT_EOF,
	SDP_REPORT_ERROR,	/* set sk_err to the errno that came with the input */
	SDP_REPORT_EPIPE,	/* set sk_err to EPIPE: after EOF, only a writer can care */
	SDP_RECONNECT,
	SDP_FALL_BACK,		/* connect by TCP instead */
};

/* What one input does in one state. */
struct sdp_cell {
	bool allowed;
	u8 next;
	u8 action;
};

struct sdp_cell sdp_cell(enum sdp_state state, enum sdp_input input);
const char *sdp_state_name(enum sdp_state state);
const char *sdp_input_name(enum sdp_input input);
bool sdp_source_may_change_mode(enum sdp_mode from, unsigned int to, bool advert_open);

#endif /* SDP_STATE_H */
