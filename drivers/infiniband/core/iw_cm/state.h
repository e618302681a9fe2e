/* SPDX-License-Identifier: GPL-2.0 */
/* The states, inputs and actions of an iWARP id. The table is in state.c. */
#ifndef IW_CM_STATE_H
#define IW_CM_STATE_H

#include <linux/types.h>

enum iwcm_state {
	IWCM_IDLE,
	IWCM_LISTENING,
	IWCM_RESPONDING,	/* a listener that takes handed-off sockets */
	IWCM_CONNECTING,	/* waiting for the driver's CONNECT_REPLY */
	IWCM_REQUESTED,		/* waiting for the consumer to accept or reject */
	IWCM_ACCEPTING,		/* waiting for the driver's ESTABLISHED */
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
	IWCM_ASK_ATTR,		/* iw_cm_init_qp_attr() */
	IWCM_INITIATE,		/* a socket is handed off, and we are the MPA Initiator */
	IWCM_RESPOND,		/* a socket is handed off, and we are the MPA Responder */
	/* The driver failed the listen, connect or accept that has just begun */
	IWCM_CALL_FAILED,
	/* The driver's events. A request is GOT_REQUEST to the listener, NEW_REQUEST to its id. */
	IWCM_NEW_REQUEST,
	IWCM_GOT_REQUEST,
	IWCM_GOT_REPLY,
	IWCM_GOT_REFUSAL,	/* a CONNECT_REPLY with an error status */
	IWCM_GOT_ESTABLISHED,
	IWCM_GOT_DISCONNECT,
	IWCM_GOT_CLOSE,
	/* A socket that was handed off to a Responder failed before its MPA Request */
	IWCM_SOCKET_LOST,
	IWCM_INPUTS
};

enum iwcm_verdict {
	IWCM_REFUSE,	/* a call fails, and an event is dropped */
	IWCM_ALLOW,
	IWCM_WAIT,	/* the call sleeps until a driver event changes the state */
};

enum iwcm_action {
	IWCM_NO_ACTION,
	IWCM_DELIVER,		/* queue the driver's event for the consumer */
	IWCM_CLOSE_QP,		/* take the QP out of RTS, which closes the connection */
	IWCM_REJECT_REQUEST,
	IWCM_DESTROY_LISTEN,
};

/* What one input does in one state. @next and @action are valid only with IWCM_ALLOW. */
struct iwcm_cell {
	u8 verdict;
	u8 next;
	u8 action;
};

const struct iwcm_cell *iwcm_cell(enum iwcm_state state, enum iwcm_input input);
const char *iwcm_state_name(enum iwcm_state state);
const char *iwcm_input_name(enum iwcm_input input);

#endif /* IW_CM_STATE_H */
