/* SPDX-License-Identifier: GPL-2.0 */
/* The states and inputs of an id. The table itself is in state.c. */
#ifndef RDMA_CM_STATE_H
#define RDMA_CM_STATE_H

#include <compat/events.h>

enum rcm_state {
	RCM_IDLE,
	RCM_BOUND,
	RCM_LISTENING,
	RCM_RESOLVING_ADDR,
	RCM_RESOLVING_SERVICE,
	RCM_ADDR_RESOLVED,
	RCM_RESOLVING_ROUTE,
	RCM_ROUTE_RESOLVED,
	RCM_CONNECTING,
	RCM_RESPONDED,		/* the REP is in, and the consumer owes the RTU */
	RCM_REQUESTED,		/* a child that the consumer has not answered */
	RCM_ACCEPTED,
	RCM_ESTABLISHED,
	RCM_DISCONNECTED,
	RCM_FAILED,		/* rejected by either side, or given up */
	RCM_REMOVED,
	RCM_DESTROYED,
	RCM_STATES
};

enum rcm_input {
	/* The consumer's calls */
	RCM_BIND,
	RCM_LISTEN,
	RCM_RESOLVE_ADDR,
	RCM_RESOLVE_SERVICE,
	RCM_RESOLVE_ROUTE,
	RCM_SET_PATH,
	RCM_CONNECT,
	RCM_ACCEPT,
	RCM_REJECT,
	RCM_DISCONNECT,
	RCM_JOIN,
	RCM_REUSE_ON,
	RCM_REUSE_OFF,
	RCM_SET_AFONLY,
	RCM_CONFIGURE,		/* an option that resolving or listening depends on */
	RCM_PREPARE_CONNECT,
	RCM_PREPARE_ANSWER,
	RCM_INITIATE,		/* a socket handoff, in either role */
	RCM_RESPOND,
	RCM_DESTROY,
	/* A listen or accept that has begun cannot be finished */
	RCM_CALL_FAILED,
	/* What happens to the id; only a new one sees NEW_REQUEST */
	RCM_ADDR_FOUND,
	RCM_ADDR_NOT_FOUND,
	RCM_SERVICE_FOUND,
	RCM_SERVICE_NOT_FOUND,
	RCM_ROUTE_FOUND,
	RCM_ROUTE_NOT_FOUND,
	RCM_GOT_REQUEST,
	RCM_NEW_REQUEST,
	RCM_GOT_RESPONSE,
	RCM_GOT_ESTABLISHED,
	RCM_GOT_REJECT,
	RCM_GOT_ERROR,
	RCM_GOT_WRONG_QKEY,
	RCM_GOT_NO_ANSWER,
	RCM_GOT_DISCONNECT,
	RCM_SOCKET_LOST,	/* a handed-off socket closed without a request */
	RCM_TIMEWAIT_OVER,
	RCM_JOINED,
	RCM_JOIN_FAILED,
	RCM_OWN_MAC_CHANGED,
	RCM_PEER_MAC_CHANGED,
	RCM_DEVICE_GONE,
	RCM_INPUTS
};

#define RCM_NO_EVENT 0xff

/**
 * struct rcm_cell - what one input does in one state
 * @allowed: if not, a call fails or an event is dropped
 * @next: an enum rcm_state
 * @event: an enum rdma_cm_event_type, or RCM_NO_EVENT
 */
struct rcm_cell {
	bool allowed;
	u8 next;
	u8 event;
};

struct rcm_cell rcm_cell(enum rcm_state state, enum rcm_input input);

/* The number by which "rdma resource show" knows the state. */
u32 rcm_state_listed(enum rcm_state state);

const char *rcm_state_name(enum rcm_state state);
const char *rcm_input_name(enum rcm_input input);

#endif /* RDMA_CM_STATE_H */
