/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IW_CM_STATE_H
#define IW_CM_STATE_H

#include <linux/types.h>

enum iwcm_state {
	IWCM_IDLE,
	IWCM_LISTENING,
	IWCM_RESPONDING,	/* a listener for sockets that are handed off */
	IWCM_CONNECTING,	/* the driver owes us a reply */
	IWCM_REQUESTED,		/* we owe the driver one accept or reject */
	IWCM_ACCEPTING,		/* the driver owes us ESTABLISHED */
	IWCM_ESTABLISHED,
	IWCM_CLOSING,
	IWCM_CLOSED,
	IWCM_STATES
};

enum iwcm_input {
	/* The consumer's calls */
	IWCM_LISTEN,
	IWCM_CONNECT,
	IWCM_ACCEPT,
	IWCM_REJECT,
	IWCM_DISCONNECT,
	IWCM_DESTROY,
	IWCM_ASK_ATTR,
	IWCM_INITIATE,		/* a handoff, in either role */
	IWCM_RESPOND,
	/* The driver failed the listen, connect or accept that has just begun */
	IWCM_CALL_FAILED,
	/* The driver's events; only a new id sees NEW_REQUEST */
	IWCM_NEW_REQUEST,
	IWCM_GOT_REQUEST,
	IWCM_GOT_REPLY,
	IWCM_GOT_REFUSAL,	/* a reply with an error */
	IWCM_GOT_ESTABLISHED,
	IWCM_GOT_DISCONNECT,
	IWCM_GOT_CLOSE,
	/* A Responder's socket has failed before its request */
	IWCM_SOCKET_LOST,
	IWCM_INPUTS
};

enum iwcm_verdict {
	IWCM_REFUSE,	/* a call fails, an event is dropped */
	IWCM_ALLOW,
	IWCM_WAIT,	/* until the driver has moved the state on */
};

enum iwcm_action {
	IWCM_NO_ACTION,
	IWCM_DELIVER,		/* the consumer, of the driver's event */
	IWCM_CLOSE_QP,		/* which makes the driver close the connection */
	IWCM_REJECT_REQUEST,
	IWCM_DESTROY_LISTEN,
};

/* What one input does in one state. @next and @action count only for GO. */
struct iwcm_cell {
	u8 verdict;
	u8 next;
	u8 action;
};

const struct iwcm_cell *iwcm_cell(enum iwcm_state state, enum iwcm_input input);
const char *iwcm_state_name(enum iwcm_state state);
const char *iwcm_input_name(enum iwcm_input input);

#endif /* IW_CM_STATE_H */
