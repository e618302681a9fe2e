// SPDX-License-Identifier: GPL-2.0
/* Each part follows the file of rdma_cm that its heading names. */
#include <string.h>

#include "rdma_model.h"

static const struct rdma_transport *transport;
static struct rdma_world *world;
static bool with_removal;

static bool is_listed(int state, int input)
{
	return rcm_cell(state, input).allowed;
}

static const char *state_name(int state)
{
	return rcm_state_name(state);
}

static const char *input_name(int input)
{
	return rcm_input_name(input);
}

struct cells rdma_cells = { "rdma_cm", RCM_STATES, RCM_INPUTS, is_listed, state_name, input_name };

static bool is_removing(int id)
{
	return world->removing & BIT(side_of(id));
}

/* id.c */

bool rdma_allows(int id, enum rcm_input input)
{
	return world->ids[id].allocated && is_listed(world->ids[id].state, input);
}

static bool check(int id, enum rcm_input input)
{
	if (!rdma_allows(id, input))
		return false;
	cells_reach(&rdma_cells, world->ids[id].state, input);
	return true;
}

static struct rcm_cell step(int id, enum rcm_input input)
{
	u8 *state = &world->ids[id].state;
	struct rcm_cell cell = rcm_cell(*state, input);

	if (!check(id, input))
		return (struct rcm_cell) {};
	note("rdma_cm, %s: %s, %s -> %s", id_name(id), state_name(*state), input_name(input),
	     state_name(cell.next));
	*state = cell.next;
	return cell;
}

void rdma_model_destroy(int id)
{
	bool has_conn = world->ids[id].has_conn;

	step(id, RCM_DESTROY);
	require(world->ids[id].state == RCM_DESTROYED, "every state can be destroyed");
	memset(&world->ids[id], 0, sizeof(world->ids[id]));
	if (has_conn)
		transport->release(id);
}

/* events.c */

void rdma_report(int id, enum rcm_input input)
{
	struct rcm_cell cell = step(id, input);

	if (!cell.allowed || cell.event == RCM_NO_EVENT)
		return;
	if (cell.next != RCM_CONNECTING)
		world->ids[id].deadline = false;
	rdma_consumer_event(id, cell.event,
			    input == RCM_OWN_MAC_CHANGED || input == RCM_PEER_MAC_CHANGED);
}

/* bind.c, resolve.c, route.c, listen.c and handoff.c */

bool rdma_model_start_call(int id, enum rcm_input input)
{
	if (!step(id, input).allowed)
		return false;
	if (input == RCM_LISTEN)
		transport->listen(id);
	else if (input == RCM_INITIATE || input == RCM_RESPOND)
		transport->hand_off(id);
	else
		return true;
	world->ids[id].has_conn = true;
	return true;
}

bool rdma_offer_child(int id)
{
	if (!check(LISTENER, RCM_GOT_REQUEST) || is_removing(id))
		return false;
	world->ids[id] = (struct rdma_id) { .allocated = true, .has_conn = true };
	rdma_report(id, RCM_NEW_REQUEST);
	return true;
}

static void lookup_moves(int id, enum rcm_state state, enum rcm_input found, enum rcm_input failed)
{
	while (must(world->ids[id].state == state, "a lookup ends"))
		rdma_report(id, either("it has failed") ? failed : found);
}

/* connect.c */

bool rdma_model_connect(int id)
{
	if (!rdma_allows(id, RCM_CONNECT) || is_removing(id) || !transport->connect(id))
		return false;
	world->ids[id].has_conn = true;
	world->ids[id].deadline = true;
	step(id, RCM_CONNECT);
	return true;
}

bool rdma_model_accept(int id)
{
	if (!step(id, RCM_ACCEPT).allowed)
		return false;
	if (transport->accept(id))
		return true;
	step(id, RCM_CALL_FAILED);
	transport->reject(id);
	return false;
}

static bool has_conn_for(int id, enum rcm_input input)
{
	return world->ids[id].has_conn && check(id, input);
}

bool rdma_model_reject(int id)
{
	if (!has_conn_for(id, RCM_REJECT) || !transport->reject(id))
		return false;
	step(id, RCM_REJECT);
	return true;
}

bool rdma_model_disconnect(int id)
{
	if (!has_conn_for(id, RCM_DISCONNECT))
		return false;
	transport->disconnect(id);
	return true;
}

/* deadline.c. Most ids have no timeout, so nothing may depend on it. */

static void deadline_moves(int id)
{
	while (may(world->ids[id].deadline, "the connect timeout is over")) {
		world->ids[id].deadline = false;
		if (rdma_allows(id, RCM_GOT_RESPONSE) && transport->give_up(id))
			rdma_report(id, RCM_GOT_NO_ANSWER);
	}
}

/* device.c */

static void removal_moves(enum side side)
{
	bool in_use = false;

	while (may(with_removal && !world->removing, "the %s begins to lose its device",
		   side_name(side)))
		world->removing = BIT(side);
	if (!(world->removing & ~world->removed & BIT(side)))
		return;
	for (int id = 0; id < IDS; id++) {
		if (side_of(id) != side || !world->ids[id].allocated)
			continue;
		in_use = true;
		while (must(rdma_allows(id, RCM_DEVICE_GONE), "the %s is evicted", id_name(id)))
			rdma_report(id, RCM_DEVICE_GONE);
	}
	while (must(!in_use, "the device of the %s is gone", side_name(side))) {
		world->removed = BIT(side);
		if (transport->remove_device)
			transport->remove_device(side);
	}
}

void rdma_moves(void)
{
	for (int id = 0; id < IDS; id++) {
		if (!world->ids[id].allocated)
			continue;
		rdma_consumer_moves(id);
		lookup_moves(id, RCM_RESOLVING_ADDR, RCM_ADDR_FOUND, RCM_ADDR_NOT_FOUND);
		lookup_moves(id, RCM_RESOLVING_SERVICE, RCM_SERVICE_FOUND, RCM_SERVICE_NOT_FOUND);
		lookup_moves(id, RCM_RESOLVING_ROUTE, RCM_ROUTE_FOUND, RCM_ROUTE_NOT_FOUND);
		deadline_moves(id);
		while (may(rdma_allows(id, RCM_OWN_MAC_CHANGED), "a bond fails over"))
			rdma_report(id, RCM_OWN_MAC_CHANGED);
		while (may(id == ACTIVE && rdma_allows(id, RCM_PEER_MAC_CHANGED),
			   "a neighbour changes"))
			rdma_report(id, RCM_PEER_MAC_CHANGED);
	}
	removal_moves(ACTIVE_SIDE);
	removal_moves(PASSIVE_SIDE);
}

void rdma_start(struct rdma_world *new_world, const struct rdma_transport *new_transport,
		bool removal)
{
	world = new_world;
	transport = new_transport;
	with_removal = removal;
	world->ids[LISTENER].allocated = true;
	world->ids[ACTIVE].allocated = true;
	rdma_consumers_start(world, transport, removal);
}
