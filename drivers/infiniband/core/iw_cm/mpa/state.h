/* SPDX-License-Identifier: GPL-2.0 */
/* The states, inputs and actions of the MPA start-up. The table is in state.c. */
#ifndef IW_CM_MPA_STATE_H
#define IW_CM_MPA_STATE_H

#include <linux/types.h>

enum mpa_state {
	MPA_NEW,
	MPA_HOLDING,		/* Initiator: waiting for the consumer's connect */
	MPA_AWAITING_REPLY,
	MPA_AWAITING_REQUEST,
	MPA_OFFERED,		/* Responder: waiting for the consumer's accept or reject */
	MPA_REPLYING,		/* Responder: until the Reply is sent and any RTR has arrived */
	MPA_AGREED,		/* the socket is being given to the driver */
	MPA_PARTING,		/* sending a rejecting Reply or a Terminate before the close */
	MPA_HANDED_OVER,
	MPA_CLOSED,
	MPA_STATES
};

enum mpa_input {
	/* The consumer's calls */
	MPA_INITIATE,
	MPA_RESPOND,
	MPA_CONNECT,
	MPA_ACCEPT,
	MPA_REJECT,
	MPA_GIVE_UP,		/* abort the connect or accept, for a disconnect or destroy */
	MPA_DESTROY,
	/* What happens on the socket */
	MPA_GOT_FRAME,
	MPA_GOT_BAD_TERMS,	/* a valid frame that we have to refuse, or that refuses us */
	MPA_FLUSHED,		/* all our bytes are sent, and any RTR has arrived */
	MPA_FAULT,		/* invalid bytes, a close, a timeout, or a driver error */
	/* The driver has taken the socket */
	MPA_TAKEN,
	MPA_INPUTS
};

enum mpa_action {
	MPA_NO_ACTION,
	MPA_DELIVER_REQUEST,	/* queue a connect request on the listener */
	MPA_GIVE_TO_DRIVER,
	MPA_FAIL_LISTENER,	/* tell the listener that this socket brings no request */
	MPA_FAIL_CALL,		/* report that the connect or accept has failed */
};

/* What one input does in one state. */
struct mpa_cell {
	bool allowed;
	u8 next;
	u8 action;
};

struct mpa_cell iwcm_mpa_cell(enum mpa_state state, enum mpa_input input);
bool iwcm_mpa_state_is_timed(enum mpa_state state);
const char *iwcm_mpa_state_name(enum mpa_state state);
const char *iwcm_mpa_input_name(enum mpa_input input);

#endif /* IW_CM_MPA_STATE_H */
