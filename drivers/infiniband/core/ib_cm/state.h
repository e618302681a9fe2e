/* SPDX-License-Identifier: GPL-2.0 */
/* The states and inputs of the InfiniBand CM protocol, and the table that relates them. */
#ifndef IB_CM_STATE_H
#define IB_CM_STATE_H

#include <rdma/ib_cm.h>

#include "codec.h"

/* A state is an enum ib_cm_state, or one of these, which consumers see as ESTABLISHED. */
enum {
	IB_CM_AWAITS_APR = IB_CM_SIDR_REQ_RCVD + 1,
	IB_CM_AWAITS_LATE_APR,	/* the peer has sent an MRA for our LAP */
	IB_CM_OWES_APR,
	IB_CM_OWES_LATE_APR,
	IBCM_STATES
};

enum ibcm_input {
	/* The consumer's calls */
	IBCM_LISTEN,
	IBCM_SEND_REQ,
	IBCM_SEND_MRA,
	IBCM_PREPARE_MRA,	/* send the MRA only in reply to a duplicate */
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
	IBCM_QP_GOT_DATA,	/* a data packet has arrived before the RTU */
	IBCM_ASK_INIT_ATTR,
	IBCM_ASK_CONNECTED_ATTR,
	IBCM_DESTROY,
	IBCM_ABANDON,		/* end the exchange without telling the peer */
	/*
	 * Received messages. The two NEW inputs are for the child that a request has just
	 * created.
	 */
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
	/* Timers and other internal events */
	IBCM_TIMEOUT,		/* the last retransmission, or timewait, has timed out */
	IBCM_PEER_QP_REUSED,
	IBCM_DEVICE_GONE,
	IBCM_INPUTS
};

enum ibcm_verdict {
	IBCM_REFUSE,	/* a call fails, a message is dropped */
	IBCM_GO,
	IBCM_DUPLICATE,	/* stay in the state; retransmit the response */
};

#define IBCM_NO_EVENT 0xff

/**
 * struct ibcm_cell - what one input does in one state
 * @verdict: an enum ibcm_verdict; for IBCM_REFUSE the other fields are unused
 * @next: the next state; only for IBCM_GO
 * @send: the enum ibcm_kind of the message to send, or IBCM_NO_MSG
 * @event: an enum ib_cm_event_type for the consumer, or IBCM_NO_EVENT; only for
 *	IBCM_GO
 */
struct ibcm_cell {
	u8 verdict;
	u8 next;
	u8 send;
	u8 event;
};

const struct ibcm_cell *ibcm_state_cell(unsigned int state, enum ibcm_input input);

/* Returns the message that is retransmitted in this state until it is answered, if any. */
enum ibcm_kind ibcm_state_pending_msg(unsigned int state);

/* Returns the received message that an MRA or REJ sent in this state refers to. */
enum ibcm_subject ibcm_state_unanswered_msg(unsigned int state);

/* Has the exchange finished, so that the peer's QP is free for another connection? */
static inline bool ibcm_state_is_finished(unsigned int state)
{
	return state == IB_CM_IDLE || state == IB_CM_TIMEWAIT;
}

const char *ibcm_state_name(unsigned int state);
const char *ibcm_input_name(enum ibcm_input input);

#endif /* IB_CM_STATE_H */
