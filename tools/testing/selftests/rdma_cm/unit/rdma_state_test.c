// SPDX-License-Identifier: GPL-2.0
/* rdma_cm's state table, against what its consumers expect. */
#include <rdma_cm/state.h>

#include "table.h"

#define KNOWN(state) \
	[RCM_##state] = #state
#define IN(state)	BIT(RCM_##state)
#define ON(input, ...) \
	[RCM_##input] = { #input, { __VA_ARGS__ } }

#define MOVES(states, next)		GOES(states, RCM_##next, NONE, NONE)
#define TELLS(states, next, event)	GOES(states, RCM_##next, NONE, RDMA_CM_EVENT_##event)
#define NOTES(states, event)		GOES(states, SAME, NONE, RDMA_CM_EVENT_##event)

static const char * const known_states[RCM_STATES] = {
	KNOWN(IDLE), KNOWN(BOUND), KNOWN(LISTENING), KNOWN(RESOLVING_ADDR), KNOWN(ADDR_RESOLVED),
	KNOWN(RESOLVING_ROUTE), KNOWN(ROUTE_RESOLVED), KNOWN(CONNECTING), KNOWN(RESPONDED),
	KNOWN(REQUESTED), KNOWN(ACCEPTED), KNOWN(ESTABLISHED), KNOWN(DISCONNECTED), KNOWN(FAILED),
	KNOWN(REMOVED), KNOWN(DESTROYED), KNOWN(RESOLVING_SERVICE),
};

#define LOOKING_UP	(IN(RESOLVING_ADDR) | IN(RESOLVING_SERVICE))
#define ROUTED		(IN(RESOLVING_ROUTE) | IN(ROUTE_RESOLVED))
#define UNCONNECTED	(IN(BOUND) | IN(LISTENING) | LOOKING_UP | IN(ADDR_RESOLVED) | ROUTED)
#define PEERS_TURN	(IN(CONNECTING) | IN(ACCEPTED))
#define OUR_TURN	(IN(REQUESTED) | IN(RESPONDED))
#define CONNECTION	(PEERS_TURN | OUR_TURN | IN(ESTABLISHED))
#define ENDED		(IN(DISCONNECTED) | IN(FAILED))
#define HAS_DEVICE	(UNCONNECTED | CONNECTION | ENDED)
#define EXISTS		(IN(IDLE) | HAS_DEVICE | IN(REMOVED))
/* Where a datagram id can go after a join: it is no child, and gets no REP. */
#define MEMBER		(UNCONNECTED | IN(CONNECTING) | IN(ESTABLISHED))

static const struct input_rules expected[RCM_INPUTS] = {
	/* A listen or a lookup on an idle id is two inputs: it binds first. */
	ON(BIND, MOVES(IN(IDLE), BOUND)),
	ON(SET_AFONLY, STAYS(IN(IDLE) | IN(BOUND))),
	ON(CONFIGURE, STAYS(IN(IDLE) | IN(BOUND))),
	ON(REUSE_ON, STAYS(EXISTS & ~IN(LISTENING))),
	ON(REUSE_OFF, STAYS(IN(IDLE))),

	/* The active side */
	ON(RESOLVE_ADDR, MOVES(IN(BOUND), RESOLVING_ADDR)),
	ON(ADDR_FOUND, TELLS(IN(RESOLVING_ADDR), ADDR_RESOLVED, ADDR_RESOLVED)),
	ON(ADDR_NOT_FOUND, TELLS(IN(RESOLVING_ADDR), BOUND, ADDR_ERROR)),
	ON(RESOLVE_SERVICE, MOVES(IN(BOUND), RESOLVING_SERVICE)),
	ON(SERVICE_FOUND, TELLS(IN(RESOLVING_SERVICE), ADDR_RESOLVED, ADDRINFO_RESOLVED)),
	ON(SERVICE_NOT_FOUND, TELLS(IN(RESOLVING_SERVICE), BOUND, ADDRINFO_ERROR)),
	ON(RESOLVE_ROUTE, MOVES(IN(ADDR_RESOLVED), RESOLVING_ROUTE)),
	ON(ROUTE_FOUND, TELLS(IN(RESOLVING_ROUTE), ROUTE_RESOLVED, ROUTE_RESOLVED)),
	ON(ROUTE_NOT_FOUND, TELLS(IN(RESOLVING_ROUTE), ADDR_RESOLVED, ROUTE_ERROR)),
	ON(SET_PATH, MOVES(IN(ADDR_RESOLVED), ROUTE_RESOLVED)),
	ON(PREPARE_CONNECT, STAYS(IN(IDLE) | (UNCONNECTED & ~IN(LISTENING)))),
	ON(CONNECT, MOVES(IN(ROUTE_RESOLVED), CONNECTING)),
	ON(GOT_RESPONSE, TELLS(IN(CONNECTING), RESPONDED, CONNECT_RESPONSE)),
	ON(GOT_WRONG_QKEY, TELLS(IN(CONNECTING), FAILED, ADDR_ERROR)),

	/* The passive side. The event is the child's, never the listener's. */
	ON(LISTEN, MOVES(IN(BOUND), LISTENING)),
	ON(GOT_REQUEST, STAYS(IN(LISTENING))),
	ON(NEW_REQUEST, TELLS(IN(IDLE), REQUESTED, CONNECT_REQUEST)),
	ON(PREPARE_ANSWER, STAYS(IN(REQUESTED))),

	/* Socket handoff. A Responder takes any number, and outlives their failures. */
	ON(INITIATE, STAYS(IN(ROUTE_RESOLVED))),
	ON(RESPOND, MOVES(IN(BOUND) | IN(LISTENING), LISTENING)),
	ON(SOCKET_LOST, NOTES(IN(LISTENING), CONNECT_ERROR)),

	/* Either side. No ESTABLISHED follows the accept of a response. */
	ON(ACCEPT,
	   MOVES(IN(REQUESTED), ACCEPTED),
	   MOVES(IN(RESPONDED), ESTABLISHED)),
	/* Only right after LISTEN or ACCEPT. */
	ON(CALL_FAILED,
	   MOVES(IN(LISTENING), BOUND),
	   MOVES(IN(ACCEPTED) | IN(ESTABLISHED), FAILED)),
	ON(GOT_ESTABLISHED, TELLS(PEERS_TURN, ESTABLISHED, ESTABLISHED)),
	ON(GOT_ERROR, TELLS(PEERS_TURN, FAILED, CONNECT_ERROR)),
	ON(GOT_NO_ANSWER, TELLS(PEERS_TURN, FAILED, UNREACHABLE)),
	ON(GOT_REJECT, TELLS(CONNECTION, FAILED, REJECTED)),
	/* Teardown keeps working while a removal waits for the destroy. */
	ON(REJECT,
	   MOVES(PEERS_TURN | OUR_TURN, FAILED),
	   STAYS(IN(REMOVED))),
	ON(DISCONNECT, STAYS(IN(LISTENING) | CONNECTION | ENDED | IN(REMOVED))),
	/* It can take the place of ESTABLISHED. */
	/* An active consumer takes DISCONNECTED to mean that it had been established. */
	ON(GOT_DISCONNECT,
	   TELLS(IN(ACCEPTED) | IN(ESTABLISHED), DISCONNECTED, DISCONNECTED),
	   TELLS(IN(CONNECTING), FAILED, CONNECT_ERROR)),
	ON(TIMEWAIT_OVER, NOTES(IN(DISCONNECTED), TIMEWAIT_EXIT)),

	/* Multicast */
	ON(JOIN, STAYS(IN(BOUND) | IN(ADDR_RESOLVED))),
	ON(JOINED, NOTES(MEMBER, MULTICAST_JOIN)),
	ON(JOIN_FAILED, NOTES(MEMBER, MULTICAST_ERROR)),

	/* The network and the device. Only an active id watches its neighbour. */
	ON(OWN_MAC_CHANGED, NOTES(UNCONNECTED | CONNECTION, ADDR_CHANGE)),
	ON(PEER_MAC_CHANGED,
	   NOTES(ROUTED | IN(CONNECTING) | IN(RESPONDED) | IN(ESTABLISHED), UNREACHABLE)),
	ON(DEVICE_GONE, TELLS(HAS_DEVICE, REMOVED, DEVICE_REMOVAL)),
	ON(DESTROY, MOVES(EXISTS, DESTROYED)),
};

static struct outcome cell(int state, int input)
{
	struct rcm_cell cell = rcm_cell(state, input);
	int event = cell.event == RCM_NO_EVENT ? NONE : cell.event;

	if (cell.allowed)
		return (struct outcome) { TAKEN, cell.next, NONE, event };
	return (struct outcome) { REFUSED, state, NONE, NONE };
}

static const char *state_name(int state)
{
	return rcm_state_name(state);
}

static const char *input_name(int input)
{
	return rcm_input_name(input);
}

static const struct table table = {
	RCM_STATES, RCM_INPUTS, cell, state_name, input_name, known_states, expected,
};

static void test_listing(void)
{
	/* By the number that iproute2 turns into a name. */
	static const u32 listed_as[] = {
		[0] = IN(IDLE),
		[1] = LOOKING_UP,
		[2] = IN(ADDR_RESOLVED),
		[3] = IN(RESOLVING_ROUTE),
		[4] = IN(ROUTE_RESOLVED),
		[5] = CONNECTION | IN(FAILED),
		[6] = IN(DISCONNECTED),
		[7] = IN(BOUND),
		[8] = IN(LISTENING),
		[9] = IN(REMOVED),
		[10] = IN(DESTROYED),
	};

	tap_case("every state has the number that the rdma tool knows it by");
	for (int state = 0; state < RCM_STATES; state++) {
		u32 number = rcm_state_listed(state);

		tap_at("%s", state_name(state));
		if (EXPECT(number < ARRAY_SIZE(listed_as)))
			EXPECT(listed_as[number] & BIT(state));
	}
}

static void test_destroy(void)
{
	tap_case("every state can be destroyed, and then takes nothing");
	for (int state = 0; state < RCM_STATES; state++) {
		struct outcome got = cell(state, RCM_DESTROY);

		tap_at("%s", state_name(state));
		EXPECT_EQ(got.next, RCM_DESTROYED);
		EXPECT_EQ(got.event, NONE);
	}
	for (int input = 0; input < RCM_INPUTS; input++) {
		tap_at("%s", input_name(input));
		EXPECT_EQ(cell(RCM_DESTROYED, input).verdict, REFUSED);
	}
}

static void test_removal(void)
{
	tap_case("every state that can have a device reports its removal");
	for (int state = 0; state < RCM_STATES; state++) {
		if (BIT(state) & (IN(IDLE) | IN(REMOVED) | IN(DESTROYED)))
			continue;
		tap_at("%s", state_name(state));
		EXPECT_EQ(cell(state, RCM_DEVICE_GONE).event, RDMA_CM_EVENT_DEVICE_REMOVAL);
	}
}

/* Consumers make calls while they hold a lock that their handler takes. */
static int calls_are_silent(int memory, const struct step *step)
{
	if (step->input <= RCM_CALL_FAILED)
		EXPECT_EQ(step->outcome.event, NONE);
	return 0;
}

static bool is_final(const struct step *step)
{
	switch (step->outcome.event) {
	case RDMA_CM_EVENT_REJECTED:
	case RDMA_CM_EVENT_DISCONNECTED:
		return true;
	case RDMA_CM_EVENT_CONNECT_ERROR:
		return step->input != RCM_SOCKET_LOST;
	case RDMA_CM_EVENT_UNREACHABLE:
		return step->input != RCM_PEER_MAC_CHANGED;
	case RDMA_CM_EVENT_ADDR_ERROR:
		return step->input != RCM_ADDR_NOT_FOUND;
	default:
		return false;
	}
}

static int one_final_event(int ended, const struct step *step)
{
	int event = step->outcome.event;

	if (ended)
		EXPECT(event == NONE || event == RDMA_CM_EVENT_TIMEWAIT_EXIT ||
		       event == RDMA_CM_EVENT_DEVICE_REMOVAL);
	return ended || is_final(step) || step->input == RCM_REJECT;
}

static int timewait_follows_disconnect(int disconnected, const struct step *step)
{
	if (step->outcome.event == RDMA_CM_EVENT_TIMEWAIT_EXIT)
		EXPECT(disconnected);
	return disconnected || step->outcome.event == RDMA_CM_EVENT_DISCONNECTED;
}

static int removal_is_last(int removed, const struct step *step)
{
	if (removed)
		EXPECT_EQ(step->outcome.event, NONE);
	return removed || step->outcome.event == RDMA_CM_EVENT_DEVICE_REMOVAL;
}

/* 9p hits a BUG() otherwise. */
static int progress_in_order(int reached, const struct step *step)
{
	static const u8 stages[] = {
		[RDMA_CM_EVENT_ADDR_RESOLVED] = 1,
		[RDMA_CM_EVENT_ADDRINFO_RESOLVED] = 1,
		[RDMA_CM_EVENT_ROUTE_RESOLVED] = 2,
		[RDMA_CM_EVENT_CONNECT_REQUEST] = 2,
		[RDMA_CM_EVENT_CONNECT_RESPONSE] = 3,
		[RDMA_CM_EVENT_ESTABLISHED] = 3,
	};
	int event = step->outcome.event;

	/* It stands in for route resolution, and has no event. */
	if (step->input == RCM_SET_PATH)
		event = RDMA_CM_EVENT_ROUTE_RESOLVED;
	if (event == NONE || event >= ARRAY_SIZE(stages) || !stages[event])
		return reached;
	EXPECT_EQ(reached, event == RDMA_CM_EVENT_CONNECT_REQUEST ? 0 : stages[event] - 1);
	return stages[event];
}

int main(void)
{
	table_test(&table);
	test_listing();
	test_destroy();
	test_removal();
	tap_case("no call delivers an event");
	table_walk(&table, calls_are_silent);
	tap_case("after a final event or our reject, only TIMEWAIT_EXIT and DEVICE_REMOVAL");
	table_walk(&table, one_final_event);
	tap_case("TIMEWAIT_EXIT comes only after DISCONNECTED");
	table_walk(&table, timewait_follows_disconnect);
	tap_case("DEVICE_REMOVAL comes once, and last");
	table_walk(&table, removal_is_last);
	tap_case("address, route and connection are reported once each, in that order");
	table_walk(&table, progress_in_order);
	return tap_done();
}
