// SPDX-License-Identifier: GPL-2.0
/*
 * An exhaustive search of ib_cm's state table, running at one end or at both, with
 * consumers that may make any call at any time.
 */
#include <errno.h>

#include "search/ib_consumer.h"

/* What consumers do besides connecting, answering, disconnecting and destroying. */
enum {
	SIDR		= BIT(0),
	MRA		= BIT(1),
	LAP		= BIT(2),
	RECONNECT	= BIT(3),	/* a new id, the same QP; only destroy rejects */
	REMOVAL		= BIT(4),	/* of one device, or of the listener */
	ABANDON		= BIT(5),	/* a handler with no memory; an XRC target's destroy */
	OVERLAP		= BIT(6),	/* RECONNECT during a disconnect; no early destroy */
};

#define MAX_LAPS 2

static const struct scenario {
	const char *name;
	unsigned int features;
	struct ib_bounds bounds;
} scenarios[] = {
	{ "a connection", MRA | ABANDON, { .children = 1, .retries = 1 } },
	{ "a late REQ makes a second child", MRA, { .in_flight = 2, .children = 2 } },
	{ "a REQ is served anew", MRA,
	  { .in_flight = 2, .children = 2, .prompt = true, .serves_anew = true } },
	{ "a device or the listener goes", MRA | REMOVAL, { .in_flight = 3, .children = 1 } },
	{ "alternate paths", LAP | MRA | REMOVAL | ABANDON,
	  { .in_flight = 3, .children = 1, .prompt = true } },
	{ "a QP is used again", RECONNECT, { .in_flight = 2, .children = 2, .prompt = true } },
	{ "a REP is stale", RECONNECT | OVERLAP,
	  { .in_flight = 2, .children = 2, .prompt = true } },
	{ "SIDR", SIDR | REMOVAL | ABANDON, { .children = 2, .retries = 2 } },
	{ "a connection on a timely network", MRA,
	  { .children = 1, .retries = 1, .timely = true, .losses = 1 } },
	/* A LAP that overtakes the RTU is dropped, which costs a retransmission. */
	{ "alternate paths on a timely network", LAP,
	  { .children = 1, .retries = 2, .prompt = true, .timely = true, .losses = 1 } },
	{ "SIDR on a timely network", SIDR,
	  { .children = 1, .retries = 2, .timely = true, .losses = 2 } },
	{ "a stock client", MRA, { .children = 1, .retries = 1, .quirks = { IB_STOCK, IB_OURS } } },
	{ "a stock server", MRA,
	  { .in_flight = 2, .children = 2, .prompt = true, .quirks = { IB_OURS, IB_STOCK } } },
	{ "a stock client uses a QP again", RECONNECT,
	  { .in_flight = 2, .children = 2, .prompt = true, .quirks = { IB_STOCK, IB_OURS } } },
	{ "a QP is used again with a stock server", RECONNECT,
	  { .in_flight = 2, .children = 2, .prompt = true, .quirks = { IB_OURS, IB_STOCK } } },
	{ "a stock server's REP is stale", RECONNECT | OVERLAP,
	  { .in_flight = 2, .children = 2, .prompt = true, .quirks = { IB_OURS, IB_STOCK } } },
}, *scenario;

static struct {
	struct consumer consumers[IDS];
	u8 attempts;
	struct ib_world ib;
} __aligned(8) world;

static bool has(unsigned int feature)
{
	return scenario->features & feature;
}

static int handler(int id, enum ib_cm_event_type event)
{
	bool is_request = event == IB_CM_REQ_RECEIVED || event == IB_CM_SIDR_REQ_RECEIVED;

	consumer_check_event(id, event);
	if (is_request && has(ABANDON) && either("the consumer has no memory")) {
		if (has(MRA) && either("it has asked for time"))
			ib_call(id, IBCM_SEND_MRA);
		return -ENOMEM;
	}
	consumer_take_event(id, event);
	return 0;
}

static void offer_call(int id, enum ibcm_input input, bool possible)
{
	while (may(possible && ib_cell(id, input)->verdict,
		   "the %s calls %s", id_name(id), ibcm_input_name(input)))
		consumer_call(id, input);
}

static void exchange_moves(int id)
{
	const struct consumer *consumer = &world.consumers[id];
	const struct ib_id *lower = &world.ib.ids[id];
	bool is_active = side_of(id) == ACTIVE_SIDE;
	/* Most consumers ignore a LAP. */
	bool may_ignore = consumer->reply_due == OWES_APR && !scenario->bounds.timely;

	while (may(may_ignore, "the %s answers", id_name(id)))
		consumer_answer(id);
	while (must(consumer->reply_due && !may_ignore, "the %s answers", id_name(id)))
		consumer_answer(id);
	offer_call(id, IBCM_SEND_MRA, has(MRA) && consumer->reply_due);
	offer_call(id, IBCM_PREPARE_MRA, has(MRA) && consumer->reply_due);
	offer_call(id, IBCM_SEND_REJ, !has(RECONNECT));
	offer_call(id, IBCM_SEND_DREQ, true);
	offer_call(id, IBCM_SEND_DREP, true);
	offer_call(id, IBCM_QP_GOT_DATA, !scenario->bounds.timely);
	offer_call(id, IBCM_QP_MIGRATED, has(LAP));
	offer_call(id, IBCM_ASK_INIT_ATTR, true);
	offer_call(id, IBCM_ASK_CONNECTED_ATTR, true);
	offer_call(id, IBCM_ABANDON, has(ABANDON) && has(SIDR) && is_active);
	offer_call(id, IBCM_SEND_LAP,
		   has(LAP) && is_active && !consumer->awaits_apr && lower->laps_sent < MAX_LAPS);
	while (may(has(ABANDON) && consumer->connected, "the %s is destroyed as an XRC target",
		   id_name(id)))
		consumer_destroy(id, true);
}

static void begin_attempt(void)
{
	consumer_ask(ACTIVE + world.attempts++, has(SIDR) ? IBCM_SEND_SIDR_REQ : IBCM_SEND_REQ);
}

static void moves(void)
{
	const struct consumer *first = &world.consumers[ACTIVE];
	bool may_reconnect = has(OVERLAP) ? first->disconnecting : !first->owns;

	while (must(!world.attempts, "the active side connects"))
		begin_attempt();
	while (may(has(RECONNECT) && world.attempts == 1 && may_reconnect,
		   "the active side connects again"))
		begin_attempt();
	for (enum side side = 0; side < SIDES; side++)
		while (may(has(REMOVAL) && world.attempts && !world.ib.gone,
			   "the %s loses its device", side_name(side)))
			ib_remove_device(side);

	for (int id = 0; id < IDS; id++) {
		const struct consumer *consumer = &world.consumers[id];
		/* ib_cm has no event for device removal: a consumer learns of it from ib_core. */
		bool done = (consumer->ended && !consumer->awaits_timewait) ||
			    (world.ib.gone & BIT(side_of(id)));

		if (!consumer->owns)
			continue;
		if (id != LISTENER)
			exchange_moves(id);
		while (may(!done && (id == LISTENER ? has(REMOVAL) : !has(OVERLAP)),
			   "the %s is destroyed early", id_name(id)))
			consumer_destroy(id, false);
		while (must(done, "the %s is destroyed", id_name(id)))
			consumer_destroy(id, false);
	}
	ib_moves();
}

static void check_rest(void)
{
	for (int id = ACTIVE; id < IDS; id++)
		consumer_check_rest(id);
	/*
	 * A REJ that follows a REP is never retransmitted, so the ends can disagree if it
	 * is lost.
	 */
	if (scenario->bounds.timely && !world.ib.lost_rej)
		require(world.consumers[ACTIVE].connected == world.consumers[CHILD].connected,
			"on a timely network, both ends are connected or neither");
	ib_check_rest();
}

static void start(void)
{
	ib_start(&world.ib, &scenario->bounds, handler);
	consumers_start(world.consumers);
	consumer_listen();
}

#define IN(state)	BIT(IB_CM_##state)
#define PROPOSING	(IN(AWAITS_APR) | IN(AWAITS_LATE_APR))
#define ASKED		(IN(OWES_APR) | IN(OWES_LATE_APR))

/* For each input, the states whose cell no search is expected to reach. */
static const u32 missed[IBCM_INPUTS] = {
	/* Only the active side proposes a path, and these messages go to the other side. */
	[IBCM_GOT_REQ] = PROPOSING,
	[IBCM_GOT_RTU] = PROPOSING,
	[IBCM_GOT_REP] = ASKED,
	/* A server does not reject a connection that it has seen established. */
	[IBCM_GOT_REJ] = IN(AWAITS_LATE_APR),
	/* A server finds a REQ stale before it sends a REP. A client finds only a REP stale. */
	[IBCM_GOT_STALE_REJ] = IN(REQ_RCVD) | IN(MRA_REQ_SENT) | IN(REP_RCVD) | IN(MRA_REP_SENT) |
	/* No search uses a QP again together with MRAs or LAPs. */
			       IN(MRA_REQ_RCVD) | PROPOSING | ASKED,
	[IBCM_PEER_QP_REUSED] = PROPOSING | ASKED,
};

static const u32 stock_missed[IBCM_INPUTS] = {
	/* Here only a full listen queue abandons a request, before a consumer has seen it. */
	[IBCM_ABANDON] = IN(MRA_REQ_SENT),
	/* No search uses a QP again together with MRAs. */
	[IBCM_GOT_STALE_REJ] = IN(MRA_REQ_RCVD),
};

int main(void)
{
	struct search search = { &world, 0, start, moves, ib_settle, check_rest };

	for (scenario = scenarios; scenario < scenarios + ARRAY_SIZE(scenarios); scenario++) {
		search.size = IB_WORLD_SIZE(world, &scenario->bounds);
		search_run(scenario->name, &search);
	}
	cells_check(&ib_cells, missed);
	cells_check(&ib_stock_cells, stock_missed);
	return tap_done();
}
