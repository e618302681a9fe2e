// SPDX-License-Identifier: GPL-2.0
/*
 * Consumers of rdma_cm that reject, disconnect and destroy at any time, and hold
 * it to its contract. What one must do follows from its events and calls, never
 * from a state: if it is not told of the end, it keeps its id for ever.
 *
 * An attempt ends once: by REJECTED, UNREACHABLE, CONNECT_ERROR, DISCONNECTED, an
 * error of resolution or DEVICE_REMOVAL, or by a call of its own that says so.
 */
#include "rdma_model.h"

enum call {
	NO_CALL,
	RESOLVE_ADDR,
	RESOLVE_ROUTE,
	HAND_OFF,
	CONNECT,
	ACCEPT,
	ANSWER_DISCONNECT,
};

static const struct rdma_transport *transport;
static struct rdma_world *world;
static bool listener_may_go;

static struct rdma_consumer *consumer_of(int id)
{
	return &world->ids[id].consumer;
}

static void end(struct rdma_consumer *consumer)
{
	require(!consumer->ended, "an attempt ends once");
	consumer->ended = true;
	consumer->next_call = NO_CALL;
	consumer->connected = false;
	consumer->leaving = false;
}

static void establish(struct rdma_consumer *consumer)
{
	require(!consumer->was_established, "a connection is established once");
	consumer->was_established = true;
	consumer->connected = true;
}

static void take_socket_outcome(void)
{
	require(consumer_of(LISTENER)->awaits_socket, "a socket has one outcome");
	consumer_of(LISTENER)->awaits_socket = false;
}

static void take_news(int id, enum rdma_cm_event_type event)
{
	struct rdma_consumer *consumer = consumer_of(id);

	switch ((int)event) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
	case RDMA_CM_EVENT_ADDRINFO_RESOLVED:
		consumer->next_call = RESOLVE_ROUTE;
		break;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		consumer->next_call = transport->hand_off ? HAND_OFF : CONNECT;
		break;
	case RDMA_CM_EVENT_CONNECT_REQUEST:
		if (transport->hand_off)
			take_socket_outcome();
		consumer->next_call = ACCEPT;
		break;
	case RDMA_CM_EVENT_CONNECT_RESPONSE:
		consumer->next_call = ACCEPT;
		break;
	case RDMA_CM_EVENT_ESTABLISHED:
		establish(consumer);
		break;
	case RDMA_CM_EVENT_DISCONNECTED:
		require(consumer->was_established || id != ACTIVE,
			"DISCONNECTED takes the place only of a passive ESTABLISHED");
		end(consumer);
		consumer->awaits_timewait = transport->has_timewait;
		consumer->next_call = transport->has_timewait ? ANSWER_DISCONNECT : NO_CALL;
		break;
	case RDMA_CM_EVENT_ADDR_ERROR:
	case RDMA_CM_EVENT_ADDRINFO_ERROR:
	case RDMA_CM_EVENT_ROUTE_ERROR:
	case RDMA_CM_EVENT_CONNECT_ERROR:
	case RDMA_CM_EVENT_UNREACHABLE:
	case RDMA_CM_EVENT_REJECTED:
		if (id == LISTENER)
			take_socket_outcome();
		else
			end(consumer);
		break;
	default:
		search_fail("only known events come");
	}
}

/* A notice is ADDR_CHANGE, or UNREACHABLE for a changed neighbour: it ends nothing. */
void rdma_consumer_event(int id, enum rdma_cm_event_type event, bool is_notice)
{
	struct rdma_consumer *consumer = consumer_of(id);

	note("enum rdma_cm_event_type %d", event);
	require(!consumer->removed, "no event follows DEVICE_REMOVAL");
	if (event == RDMA_CM_EVENT_DEVICE_REMOVAL) {
		*consumer = (struct rdma_consumer) { .removed = true };
	} else if (event == RDMA_CM_EVENT_TIMEWAIT_EXIT) {
		require(consumer->awaits_timewait, "TIMEWAIT_EXIT comes once, after DISCONNECTED");
		consumer->awaits_timewait = false;
	} else if (is_notice) {
		/* After a failed lookup or call, the id is free to try again. */
		require(!consumer->ended || world->ids[id].state < RCM_CONNECTING,
			"no notice follows the end of a connection");
	} else {
		require(!consumer->ended, "only TIMEWAIT_EXIT and DEVICE_REMOVAL follow the end");
		take_news(id, event);
	}
}

static void accept_peer(int id)
{
	if (!rdma_model_accept(id))
		end(consumer_of(id));
	else if (id == ACTIVE || transport->datagrams)
		establish(consumer_of(id));	/* no event follows */
}

static enum rcm_input way_to_resolve(void)
{
	return transport->has_services && either("it asks for a service") ? RCM_RESOLVE_SERVICE :
									    RCM_RESOLVE_ADDR;
}

static void make_next_call(int id)
{
	struct rdma_consumer *consumer = consumer_of(id);
	enum call call = consumer->next_call;

	consumer->next_call = NO_CALL;
	switch (call) {
	case RESOLVE_ADDR:
		require(rdma_model_start_call(id, way_to_resolve()), "a bound id can resolve");
		break;
	case RESOLVE_ROUTE:
		require(rdma_model_start_call(id, RCM_RESOLVE_ROUTE), "a route can be sought");
		break;
	case HAND_OFF:
		require(rdma_model_start_call(id, RCM_INITIATE), "a route allows a handoff");
		consumer->next_call = CONNECT;
		break;
	case CONNECT:
		if (!rdma_model_connect(id))
			end(consumer);
		break;
	case ACCEPT:
		accept_peer(id);
		break;
	default:
		require(rdma_model_disconnect(id), "DISCONNECTED can be answered");
	}
}

static void reject_peer(int id)
{
	if (rdma_model_reject(id) && !consumer_of(id)->removed)
		end(consumer_of(id));
}

static void disconnect(int id)
{
	struct rdma_consumer *consumer = consumer_of(id);
	bool is_connection = consumer->connected && !transport->datagrams;

	require(rdma_model_disconnect(id) || !is_connection, "a connection can be disconnected");
	consumer->leaving = is_connection;
}

void rdma_consumer_moves(int id)
{
	const struct rdma_consumer *consumer = consumer_of(id);
	bool done = consumer->removed || (consumer->ended && !consumer->awaits_timewait);

	if (transport->is_blocked && transport->is_blocked(id))
		return;
	while (must(consumer->next_call, "the %s makes its next call", id_name(id)))
		make_next_call(id);
	while (may(id != LISTENER, "the %s rejects", id_name(id)))
		reject_peer(id);
	while (may(true, "the %s disconnects", id_name(id)))
		disconnect(id);
	while (may(!done && (id != LISTENER || listener_may_go), "the %s is destroyed early",
		   id_name(id)))
		rdma_model_destroy(id);
	while (must(done, "the %s is destroyed", id_name(id)))
		rdma_model_destroy(id);
}

void rdma_check_rest(void)
{
	require(world->removing == world->removed, "a device's removal ends");
	require(!consumer_of(LISTENER)->awaits_socket, "a socket has an outcome");
	for (int id = ACTIVE; id < IDS; id++) {
		const struct rdma_consumer *consumer = consumer_of(id);

		if (!world->ids[id].allocated)
			continue;
		require(!consumer->awaits_timewait, "TIMEWAIT_EXIT follows DISCONNECTED");
		require(consumer->connected && !consumer->leaving,
			"a consumer is connected and wants to be, or has been told of the end");
	}
}

void rdma_consumers_start(struct rdma_world *new_world, const struct rdma_transport *new_transport,
			  bool new_listener_may_go)
{
	world = new_world;
	transport = new_transport;
	listener_may_go = new_listener_may_go;
	EXPECT(rdma_model_start_call(LISTENER, RCM_BIND));
	EXPECT(rdma_model_start_call(LISTENER, transport->hand_off ? RCM_RESPOND : RCM_LISTEN));
	consumer_of(LISTENER)->awaits_socket = !!transport->hand_off;
	EXPECT(rdma_model_start_call(ACTIVE, RCM_BIND));
	consumer_of(ACTIVE)->next_call = RESOLVE_ADDR;
}
