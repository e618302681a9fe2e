/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_CM_STATE_H
#define IB_CM_STATE_H

#include <rdma/ib_cm.h>

#include "codec.h"

/* A state is an enum ib_cm_state, or one of these, which consumers see as ESTABLISHED. */
enum {
	IB_CM_AWAITS_APR = IB_CM_SIDR_REQ_RCVD + 1,
	IB_CM_AWAITS_LATE_APR,	/* after an MRA */
	IB_CM_OWES_APR,
	IB_CM_OWES_LATE_APR,
	IBCM_STATES
};

enum ibcm_input {
	/* The consumer's calls */
	IBCM_LISTEN,
	IBCM_SEND_REQ,
	IBCM_SEND_MRA,
	IBCM_PREPARE_MRA,	/* send it only in answer to a repeat */
	IBCM_SEND_REJ,
	IBCM_SEND_REP,
	IBCM_SEND_RTU,
	IBCM_SEND_DREQ,
	IBCM_SEND_DREP,
	IBCM_SEND_SIDR_REQ,
	IBCM_SEND_SIDR_REP,
	IBCM_SEND_LAP,
	IBCM_SEND_APR,
	IBCM_QP_MIGRATED,
	IBCM_QP_GOT_DATA,	/* a packet overtook the RTU */
	IBCM_ASK_INIT_ATTR,
	IBCM_ASK_CONNECTED_ATTR,
	IBCM_DESTROY,
	IBCM_ABANDON,		/* let go without telling the peer */
	/* Messages; only a new id sees a NEW one */
	IBCM_NEW_REQ,
	IBCM_NEW_SIDR_REQ,
	IBCM_GOT_REQ,
	IBCM_GOT_MRA_OF_REQ,
	IBCM_GOT_MRA_OF_REP,
	IBCM_GOT_MRA_OF_LAP,
	IBCM_GOT_REJ,
	IBCM_GOT_STALE_REJ,
	IBCM_GOT_REP,
	IBCM_GOT_RTU,
	IBCM_GOT_DREQ,
	IBCM_GOT_DREP,
	IBCM_GOT_LAP,
	IBCM_GOT_LAP_AGAIN,
	IBCM_GOT_APR,
	IBCM_GOT_SIDR_REQ,
	IBCM_GOT_SIDR_REP,
	/* Neither */
	IBCM_TIMEOUT,		/* the last repeat, or timewait, has run out */
	IBCM_PEER_QP_REUSED,
	IBCM_DEVICE_GONE,
	IBCM_INPUTS
};

enum ibcm_verdict {
	IBCM_REFUSE,	/* a call fails, a message is dropped */
	IBCM_GO,
	IBCM_DUPLICATE,	/* seen before: stay, and answer as before */
};

#define IBCM_NO_EVENT 0xff

/**
 * struct ibcm_cell - what one input does in one state
 * @verdict: an enum ibcm_verdict; if REFUSE, the rest means nothing
 * @next: a state; only for GO
 * @send: an enum ibcm_kind
 * @event: an enum ib_cm_event_type or IBCM_NO_EVENT; only for GO
 */
struct ibcm_cell {
	u8 verdict;
	u8 next;
	u8 send;
	u8 event;
};

const struct ibcm_cell *ibcm_state_cell(unsigned int state, enum ibcm_input input);

/* The message that is repeated in this state until it is answered, if any. */
enum ibcm_kind ibcm_state_pending_msg(unsigned int state);

/* What an MRA or REJ that is sent in this state is about. */
enum ibcm_subject ibcm_state_unanswered_msg(unsigned int state);

/* Is the peer's QP free for another connection? */
static inline bool ibcm_state_is_finished(unsigned int state)
{
	return state == IB_CM_IDLE || state == IB_CM_TIMEWAIT;
}

const char *ibcm_state_name(unsigned int state);
const char *ibcm_input_name(enum ibcm_input input);

#endif /* IB_CM_STATE_H */
