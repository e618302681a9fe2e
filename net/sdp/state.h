/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SDP_STATE_H
#define SDP_STATE_H

#include "message.h"

enum sdp_state {
	SDP_IDLE,
	SDP_LISTENING,
	SDP_CONNECTING,
	SDP_ACCEPTING,
	SDP_ESTABLISHED,
	SDP_WE_ENDED,		/* we have sent DisConn */
	SDP_PEER_ENDED,
	SDP_BOTH_ENDED,		/* until one knows that the other has all */
	SDP_ABORTING,		/* closed to the program; the last sends are on their way */
	SDP_SUSPENDING,		/* the peer has sent SuspComm */
	SDP_SUSPENDED,		/* we have answered */
	SDP_RESUMING,		/* connecting to the port that it named */
	SDP_CLOSED,
	SDP_STATES
};

enum sdp_input {
	SDP_LISTEN,
	SDP_CONNECT,
	SDP_ADMIT,		/* a listener has made the socket for a request */
	SDP_ABORT,		/* by the program, or on its behalf */
	SDP_REUSE,
	SDP_OPENED,
	SDP_SEND_PAYLOAD,
	SDP_SEND_DISCONN,
	SDP_SEND_SUSP_ACK,
	SDP_GOT_PAYLOAD,
	SDP_GOT_DISCONN,
	SDP_GOT_SUSP_COMM,
	SDP_DRAINED,		/* nothing more has to reach the peer */
	SDP_LINK_LOST,
	SDP_FAULT,		/* a violation, AbortConn, or a lack of resources */
	SDP_TIMEOUT,
	SDP_INPUTS
};

enum sdp_action {
	SDP_NO_ACTION,
	SDP_REPORT_CONNECTED,		/* tell the program or the listener */
	SDP_REPORT_EOF,
	SDP_REPORT_ERROR,		/* with the input's errno */
	SDP_REPORT_EPIPE,		/* after the end of file, only a writer can care */
	SDP_RECONNECT,
};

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
