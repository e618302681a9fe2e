/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IW_CM_MPA_STATE_H
#define IW_CM_MPA_STATE_H

#include <linux/types.h>

enum mpa_state {
	MPA_NEW,
	MPA_HOLDING,		/* an Initiator that has yet to connect */
	MPA_AWAITING_REPLY,
	MPA_AWAITING_REQUEST,
	MPA_OFFERED,		/* the consumer owes an accept or reject */
	MPA_REPLYING,		/* until the Reply is out and any RTR is in */
	MPA_AGREED,		/* the driver is being asked */
	MPA_PARTING,		/* a refusal is on its way out */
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
	MPA_GIVE_UP,		/* a disconnect or destroy would otherwise wait */
	MPA_DESTROY,
	/* The stream */
	MPA_GOT_FRAME,
	MPA_GOT_BAD_TERMS,	/* a sound frame, to which we have to say no */
	MPA_FLUSHED,
	MPA_FAULT,		/* wrong bytes, its end, a timeout; or the driver failed */
	/* The driver */
	MPA_TAKEN,
	MPA_INPUTS
};

enum mpa_action {
	MPA_NO_ACTION,
	MPA_DELIVER_REQUEST,		/* the request, to the listener's consumer */
	MPA_GIVE_TO_DRIVER,
	MPA_FAIL_LISTENER,	/* tell it that this socket brings no request */
	MPA_FAIL_CALL,		/* the connect or accept gets its bad outcome */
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
