// SPDX-License-Identifier: GPL-2.0
/*
 * An exhaustive search of how ib_cm's early copies and its handling of duplicates affect
 * the other end, which runs our CM, the distribution's ("stock") or an FPGA's.
 *
 * The network has a limited count of losses and duplicates, so any other duplicate was sent
 * by one of the ends. A client makes two attempts, each with the lowest free QP number. The
 * server may reject its first request, and accepts all others.
 */
#include <stdio.h>

#include "search/ib_consumer.h"

static const char one_request[] = "a server sees each attempt as one request";
static const char no_half_open[] = "our client leaves no half-open id on a server";
static const char second_connects[] = "the second attempt connects";
static const char rejected_stays[] = "a client does not take a REP that it has rejected";
static const char served_again[] = "a retransmitted REQ is served";
static const char clean_end[] = "a connection that a server has established is not rejected";
static const char no_duplicate_rep[] = IB_NO_DUPLICATE_REP;
static const char ends_agree[] = "both ends are connected or neither";

/* What happens between the two attempts. */
enum restart_mode {
	RETRY,			/* a reject, a disconnect, or the client gives up */
	SERVER_RESTARTS,	/* the client keeps its first connection */
	CLIENT_RESTARTS,	/* the server keeps its first connection */
};

static const char * const restart_mode_names[] = {
	[RETRY] = "a retry",
	[SERVER_RESTARTS] = "the server restarts",
	[CLIENT_RESTARTS] = "the client restarts",
};

/* If @refuted is set, only that claim is checked, and the search must find a counterexample. */
struct scenario {
	const char *ends;
	unsigned int client;
	unsigned int server;
	enum restart_mode restart_mode;
	int early;
	int losses;
	int duplicates;
	const char *refuted;
};

#define OURS		"ours to ours", IB_OURS, IB_OURS
#define TO_STOCK	"ours to stock", IB_OURS, IB_STOCK
#define FROM_STOCK	"stock to ours", IB_STOCK, IB_OURS
#define STOCK		"stock to stock", IB_STOCK, IB_STOCK
#define TO_FPGA		"ours to an FPGA", IB_OURS, IB_FPGA
#define FROM_FPGA	"an FPGA to ours", IB_FPGA, IB_OURS

#define NO_RULES	(IB_UNMARKED_COPIES | IB_IGNORES_STRAY_REP | IB_KEEPS_STALE_REQ | \
			 IB_FORGETS_STALE_REP | IB_COPIES_AFTER_STALE | IB_FORGETS_ENDED_REQ)

static const struct scenario scenarios[] = {
	/* The control: stock at both ends must satisfy the claims too. */
	{ STOCK, RETRY, .losses = 1 },
	{ STOCK, SERVER_RESTARTS, .losses = 1 },
	{ STOCK, CLIENT_RESTARTS, .losses = 1 },

	{ TO_STOCK, RETRY, .early = 2, .losses = 1 },
	{ TO_STOCK, RETRY, .duplicates = 1 },
	{ TO_STOCK, SERVER_RESTARTS, .early = 2, .losses = 1, .duplicates = 1 },
	{ TO_STOCK, CLIENT_RESTARTS, .early = 2, .losses = 1, .duplicates = 1 },
	{ FROM_STOCK, RETRY, .early = 2, .losses = 1 },
	{ FROM_STOCK, RETRY, .duplicates = 1 },
	{ FROM_STOCK, SERVER_RESTARTS, .early = 2, .losses = 1, .duplicates = 1 },
	{ FROM_STOCK, CLIENT_RESTARTS, .early = 2, .losses = 1, .duplicates = 1 },
	{ TO_FPGA, RETRY, .early = 2 },
	{ FROM_FPGA, RETRY, .early = 2 },
	{ OURS, RETRY, .early = 2 },
	{ OURS, RETRY, .early = 1, .losses = 1 },
	{ OURS, RETRY, .duplicates = 1 },
	{ OURS, SERVER_RESTARTS, .early = 3, .losses = 1 },
	{ OURS, SERVER_RESTARTS, .early = 2, .duplicates = 2 },
	{ OURS, CLIENT_RESTARTS, .early = 3, .losses = 1 },

	/* Each of our rules is needed: without it, the search must find a fault. */
	{ "none of our rules, to stock", NO_RULES, IB_STOCK, RETRY, .early = 1,
	  .refuted = second_connects },
	{ "unmarked copies to stock", IB_UNMARKED_COPIES, IB_STOCK, RETRY, .early = 1,
	  .refuted = one_request },
	{ "unmarked copies to an FPGA", IB_UNMARKED_COPIES, IB_FPGA, RETRY, .early = 1,
	  .refuted = one_request },
	{ "an FPGA to unmarked copies", IB_FPGA, IB_UNMARKED_COPIES, RETRY, .early = 1,
	  .refuted = no_duplicate_rep },
	{ "stock to unmarked copies", IB_STOCK, IB_UNMARKED_COPIES, SERVER_RESTARTS, .early = 1,
	  .refuted = rejected_stays },
	{ "no REJ for a stray REP", IB_IGNORES_STRAY_REP, IB_STOCK, RETRY, .duplicates = 1,
	  .refuted = no_half_open },
	{ "a REQ is remembered after REJ 10", IB_STOCK, IB_KEEPS_STALE_REQ, SERVER_RESTARTS,
	  .refuted = served_again },
	{ "a stale REP is forgotten", IB_FORGETS_STALE_REP, IB_OURS, SERVER_RESTARTS, .early = 1,
	  .refuted = rejected_stays },
	{ "a second stale REP replaces the first", IB_REPLACES_STALE_REP, IB_OURS, SERVER_RESTARTS,
	  .early = 2, .refuted = rejected_stays },
	{ "copies go on after REJ 10", IB_COPIES_AFTER_STALE, IB_OURS, SERVER_RESTARTS, .early = 1,
	  .refuted = one_request },
	{ "a stray marked REP gets a REJ", IB_REJECTS_MARKED_REP, IB_OURS, RETRY, .early = 1,
	  .refuted = clean_end },
	{ "an ended REQ is forgotten", IB_OURS, IB_FORGETS_ENDED_REQ, RETRY, .early = 1,
	  .refuted = one_request },
}, *scenario;

static struct ib_bounds bounds;

static struct {
	struct consumer consumers[MAX_IDS];
	u8 last_child[2];	/* of each attempt */
	u8 attempts:2;
	u8 restarted:1;
	u8 first_answered:1;	/* by a REJ or DREP, so the server has finished with it */
	u8 began_quiescent:1;	/* nothing was in flight when the second attempt began */
	struct ib_world ib;
} __aligned(8) world;

static void claim(bool holds, const char *what)
{
	if (!scenario->refuted || scenario->refuted == what)
		require(holds, what);
}

static bool is_ours(enum side side)
{
	return !(bounds.quirks[side] & IB_FOREIGN);
}

static bool got_stale_rej(int id)
{
	return world.ib.got_stale_rej & BIT(id);
}

/* Is no message in flight, and does no consumer owe a response? */
static bool is_quiescent(void)
{
	for (int id = ACTIVE; id < MAX_IDS; id++)
		if (world.consumers[id].reply_due)
			return false;
	return !world.ib.in_flight[0].bits;
}

/*
 * Checks that an attempt does not show up as a second request. A stock server forgets a
 * request when it ends. Ours forgets it when its REP is rejected as stale, and then takes a
 * standard REQ for a new one, even the original if an early copy has overtaken it.
 */
static void check_request(int child)
{
	u8 *last = &world.last_child[world.ib.ids[child].remote - ACTIVE];
	bool forgotten = !is_ours(PASSIVE_SIDE) || got_stale_rej(*last);
	bool another_req = world.ib.duplicates || (world.ib.made_by_copy & BIT(*last));

	claim(!*last || world.ib.losses || world.ib.retransmitted || (forgotten && another_req),
	      one_request);
	*last = child;
}

/* A stock client accepts the network's duplicate of a REP that it has rejected, from any server. */
static bool client_may_be_misled(void)
{
	return !is_ours(ACTIVE_SIDE) && world.ib.duplicates;
}

/*
 * Checks that the client has not accepted a REP that it rejected before. That is allowed
 * only if the REJ was lost, because the server's REP is then still valid.
 */
static void check_reply(int id)
{
	int child = world.ib.ids[id].remote;

	if (client_may_be_misled())
		return;
	claim(!got_stale_rej(child), rejected_stays);
	for (const union ib_message *sent = world.ib.in_flight; sent->bits; sent++)
		claim(sent->kind != IBCM_REJ || sent->to != child, rejected_stays);
}

/*
 * The second REQ finds its QP in use if it overtakes the end of the first attempt, if a
 * late duplicate of the first REQ has made another child, or if its client has restarted.
 * That is so between stock ends too.
 */
static bool second_must_connect(void)
{
	bool late_req = world.ib.duplicates || (world.ib.retransmitted && world.ib.early);

	if (scenario->restart_mode != RETRY)
		return scenario->restart_mode == SERVER_RESTARTS;
	return world.began_quiescent || (world.first_answered && !late_req);
}

static int handler(int id, enum ib_cm_event_type event)
{
	consumer_check_event(id, event);
	switch (event) {
	case IB_CM_REQ_RECEIVED:
		check_request(id);
		break;
	case IB_CM_REP_RECEIVED:
		check_reply(id);
		break;
	case IB_CM_REQ_ERROR:
		claim(false, served_again);
		break;
	case IB_CM_REP_ERROR:
		claim(!is_ours(ACTIVE_SIDE), no_half_open);
		break;
	case IB_CM_REJ_RECEIVED:
		claim(id != SECOND_ACTIVE || !second_must_connect(), second_connects);
		/* A standard REP that arrives after the client's timewait gets a REJ. */
		if (id >= CHILD && world.consumers[id].was_established)
			claim(world.ib.late_rep || client_may_be_misled(), clean_end);
		world.first_answered |= id == ACTIVE && !world.consumers[id].was_established;
		break;
	case IB_CM_DREP_RECEIVED:
		world.first_answered |= id == ACTIVE && world.attempts == 1;
		break;
	default:
		break;
	}
	consumer_take_event(id, event);
	return 0;
}

static void begin_attempt(void)
{
	world.began_quiescent = world.attempts && is_quiescent() && !world.ib.losses;
	consumer_ask(ACTIVE + world.attempts++, IBCM_SEND_REQ);
}

static void restart(enum side side)
{
	world.restarted = true;
	ib_restart(side);
	for (int id = 0; id < MAX_IDS; id++)
		if (side_of(id) == side)
			world.consumers[id] = (struct consumer) {};
	if (side == PASSIVE_SIDE)
		consumer_listen();
}

static void offer_call(int id, enum ibcm_input input, bool possible)
{
	while (may(possible && ib_cell(id, input)->verdict == IBCM_GO, "the %s calls %s",
		   id_name(id), ibcm_input_name(input)))
		consumer_call(id, input);
}

/* A consumer may keep an id that has ended for as long as it likes. */
static void consumer_moves(int id)
{
	const struct consumer *consumer = &world.consumers[id];
	bool is_first = id == ACTIVE || (id == CHILD && world.ib.ids[id].remote == ACTIVE);
	bool may_end = scenario->restart_mode == RETRY && is_first;

	while (must(consumer->reply_due, "the %s answers", id_name(id)))
		consumer_answer(id);
	offer_call(id, IBCM_PREPARE_MRA, consumer->reply_due == OWES_REP && !is_ours(PASSIVE_SIDE));
	offer_call(id, IBCM_SEND_REJ, may_end && consumer->reply_due == OWES_REP);
	offer_call(id, IBCM_SEND_DREQ, may_end);
	/* A stock client that gives up ignores the REP, whoever sends it. */
	while (may(consumer->ended || (may_end && consumer->connected) ||
		   (may_end && id == ACTIVE && is_ours(ACTIVE_SIDE)), "the %s is destroyed",
		   id_name(id)))
		consumer_destroy(id, false);
}

static enum ibcm_kind awaited_by(int id)
{
	return ibcm_state_pending_msg(world.ib.ids[id].state);
}

/* A child is half open if it awaits an RTU from an id that no longer awaits its REP. */
static void check_half_open(void)
{
	if (!is_ours(ACTIVE_SIDE) || world.ib.losses || !is_quiescent())
		return;
	for (int id = CHILD; id < CHILD + world.ib.children; id++)
		if (awaited_by(id) == IBCM_REP)
			claim(awaited_by(world.ib.ids[id].remote) == IBCM_REQ, no_half_open);
}

static void moves(void)
{
	enum side side = scenario->restart_mode == SERVER_RESTARTS ? PASSIVE_SIDE : ACTIVE_SIDE;
	bool may_retry = scenario->restart_mode == RETRY ? !world.consumers[ACTIVE].owns :
							   world.restarted;

	check_half_open();
	while (must(!world.attempts, "the client connects"))
		begin_attempt();
	while (may(world.attempts == 1 && may_retry, "the client connects again"))
		begin_attempt();
	while (may(scenario->restart_mode != RETRY && !world.restarted && is_quiescent() &&
		   world.consumers[CHILD].connected,
		   "the %s restarts", side_name(side)))
		restart(side);
	for (int id = ACTIVE; id < CHILD + world.ib.children; id++)
		if (world.consumers[id].owns)
			consumer_moves(id);
	ib_moves();
}

static bool both_keep_their_ids(int id)
{
	return world.consumers[id].owns && world.consumers[world.last_child[id - ACTIVE]].owns;
}

static void check_rest(void)
{
	int id = ACTIVE + world.attempts - 1;
	bool served = false;

	for (int each = ACTIVE; each < MAX_IDS; each++)
		consumer_check_rest(each);
	ib_check_rest();
	if (id == SECOND_ACTIVE && second_must_connect())
		claim(world.consumers[id].connected, second_connects);
	/*
	 * The ends may disagree after a lost REJ, a destroyed id's lost DREQ, or a restart,
	 * because nothing retransmits those or announces the restart.
	 */
	if (world.ib.lost_rej || (world.ib.lost_dreq && !both_keep_their_ids(id)) ||
	    (world.restarted && id == ACTIVE) || client_may_be_misled())
		return;
	for (int child = CHILD; child < MAX_IDS; child++)
		served |= world.consumers[child].connected && world.ib.ids[child].remote == id;
	claim(world.consumers[id].connected == served, ends_agree);
}

static void start(void)
{
	ib_start(&world.ib, &bounds, handler);
	consumers_start(world.consumers);
	consumer_listen();
}

static void run(void)
{
	const struct search search = { &world, sizeof(world), start, moves, ib_settle, check_rest };
	char name[160];

	bounds = (struct ib_bounds) {
		.children = MAX_IDS - CHILD,
		/* One for each loss, and one for a REP that is stale. */
		.retries = scenario->losses + 1,
		.prompt = true,
		.counted = true,
		.losses = scenario->losses,
		.duplicates = scenario->duplicates,
		.early = scenario->early,
		.quirks = { scenario->client, scenario->server },
	};
	snprintf(name, sizeof(name), "%s%s; %s; %d early, %d lost, %d duplicated",
		 scenario->refuted ? "a fault is found: " : "", scenario->ends,
		 restart_mode_names[scenario->restart_mode], bounds.early, bounds.losses,
		 bounds.duplicates);
	if (scenario->refuted)
		search_refute(name, &search, scenario->refuted);
	else
		search_run(name, &search);
}

int main(void)
{
	for (scenario = scenarios; scenario < scenarios + ARRAY_SIZE(scenarios); scenario++)
		run();
	return tap_done();
}
