// SPDX-License-Identifier: GPL-2.0
/* A network that delivers what is in flight in any order, any number of times, or never. */
#include <string.h>

#include "ib_model.h"

static const struct ib_bounds *bounds;
static struct ib_world *world;

void ib_network_start(struct ib_world *new_world, const struct ib_bounds *new_bounds)
{
	world = new_world;
	bounds = new_bounds;
}

void ib_network_send(union ib_message message)
{
	union ib_message *set = world->in_flight;
	int room = bounds->in_flight ?: IB_MAX_IN_FLIGHT, at = 0;

	note("%s%s is sent", message.marked ? "a marked " : "", ibcm_kind_name(message.kind));
	while (at < room && set[at].bits > message.bits)
		at++;
	/* Unless the network is counted, one message in flight stands for any number of copies. */
	if (!bounds->counted && at < room && set[at].bits == message.bits)
		return;
	if (set[room - 1].bits) {
		require(bounds->in_flight, "a network with no limit has room for all that is sent");
		note("the network is full, and loses it");
		return;
	}
	memmove(&set[at + 1], &set[at], (IB_MAX_IN_FLIGHT - 1 - at) * sizeof(*set));
	set[at] = message;
}

static void remove_in_flight(int at)
{
	union ib_message *set = world->in_flight;

	memmove(&set[at], &set[at + 1], (IB_MAX_IN_FLIGHT - 1 - at) * sizeof(*set));
	set[IB_MAX_IN_FLIGHT - 1].bits = 0;
}

void ib_network_forget(bool (*would_be_dropped)(union ib_message message))
{
	for (int at = 0; at < IB_MAX_IN_FLIGHT && world->in_flight[at].bits; at++)
		if (would_be_dropped(world->in_flight[at]))
			remove_in_flight(at--);
}

static bool counts_losses(void)
{
	return bounds->timely || bounds->counted;
}

static void lose(int at)
{
	if (counts_losses()) {
		world->losses++;
		world->lost_rej |= world->in_flight[at].kind == IBCM_REJ;
		world->lost_dreq |= world->in_flight[at].kind == IBCM_DREQ && bounds->counted;
	}
	remove_in_flight(at);
}

void ib_network_moves(void)
{
	for (int at = 0; at < IB_MAX_IN_FLIGHT && world->in_flight[at].bits; at++) {
		union ib_message message = world->in_flight[at];
		const char *side = side_name(ib_destination(message));
		const char *kind = ibcm_kind_name(message.kind);
		const char *mark = message.marked ? "a marked " : "";

		if (at && message.bits == world->in_flight[at - 1].bits)
			continue;
		while (must(true, "%s%s reaches the %s", mark, kind, side)) {
			remove_in_flight(at);
			ib_receive(message);
		}
		while (may(!bounds->counted || world->duplicates < bounds->duplicates,
			   "a copy of %s%s reaches the %s", mark, kind, side)) {
			world->duplicates += bounds->counted;
			ib_receive(message);
		}
		while (may(!counts_losses() || world->losses < bounds->losses,
			   "%s%s to the %s is lost", mark, kind, side))
			lose(at);
	}
}
