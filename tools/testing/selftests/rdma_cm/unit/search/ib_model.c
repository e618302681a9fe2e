// SPDX-License-Identifier: GPL-2.0
/*
 * A model of the code around ib_cm's state table. Each part follows the file of ib_cm that
 * its heading names.
 */
#include <errno.h>
#include <string.h>

#include "ib_model.h"

#define NO_INPUT IBCM_INPUTS

static int (*handler)(int id, enum ib_cm_event_type event);
static const struct ib_bounds *bounds;
static struct ib_world *world;
static struct ib_id *ids_end;

static bool is_listed(int state, int input)
{
	return ibcm_state_cell(state, input)->verdict != IBCM_REFUSE;
}

static bool stock_lists(int state, int input)
{
	return ib_stock_cell(state, input)->verdict != IBCM_REFUSE;
}

static const char *state_name(int state)
{
	return ibcm_state_name(state);
}

static const char *input_name(int input)
{
	return ibcm_input_name(input);
}

struct cells ib_cells = { "ib_cm", IBCM_STATES, IBCM_INPUTS, is_listed, state_name, input_name };
struct cells ib_stock_cells = {
	"the stock end", IBCM_STATES, IBCM_INPUTS, stock_lists, state_name, input_name
};

static int number_of(const struct ib_id *id)
{
	return id - world->ids;
}

static bool is_passive(const struct ib_id *id)
{
	return side_of(number_of(id)) == PASSIVE_SIDE;
}

static bool is_gone(enum side side)
{
	return world->gone & BIT(side);
}

static bool side_has(enum side side, enum ib_quirk quirk)
{
	return bounds->quirks[side] & quirk;
}

static bool has(const struct ib_id *id, enum ib_quirk quirk)
{
	return side_has(side_of(number_of(id)), quirk);
}

static const struct ibcm_cell *cell_of(const struct ib_id *id, enum ibcm_input input)
{
	return has(id, IB_FOREIGN) ? ib_stock_cell(id->state, input) :
				     ibcm_state_cell(id->state, input);
}

const struct ibcm_cell *ib_cell(int number, enum ibcm_input input)
{
	return cell_of(&world->ids[number], input);
}

static void reach(const struct ib_id *id, enum ibcm_input input)
{
	cells_reach(has(id, IB_FOREIGN) ? &ib_stock_cells : &ib_cells, id->state, input);
}

static bool goes(const struct ib_id *id, enum ibcm_input input)
{
	return cell_of(id, input)->verdict == IBCM_GO;
}

static void queue_event(struct ib_id *id, int event)
{
	size_t count = strnlen((char *)id->events, IB_MAX_EVENTS);

	if (event == IBCM_NO_EVENT || id->orphan)
		return;
	require(count < IB_MAX_EVENTS, "few events wait for one id");
	id->events[count] = event + 1;
}

/* tx.c */

static union ib_message compose(const struct ib_id *id, enum ibcm_kind kind)
{
	union ib_message message = { .kind = kind, .from = number_of(id), .to = id->remote };

	if (kind == IBCM_MRA)
		message.subject = ibcm_state_unanswered_msg(id->state);
	if (kind == IBCM_REJ && id->state == IB_CM_REQ_RCVD)
		message.from = 0;
	if (kind == IBCM_REQ || kind == IBCM_REP)
		message.number = id->qp;
	if (kind == IBCM_LAP || kind == IBCM_APR || message.subject == IBCM_ABOUT_OTHER)
		message.number = id->lap;
	return message;
}

static bool needs_saving(enum ibcm_kind kind)
{
	return kind != IBCM_RTU && kind != IBCM_DREQ && kind != IBCM_DREP;
}

/* Returns all zeros if the id has no such message to retransmit. */
static union ib_message compose_retransmit(const struct ib_id *id, enum ibcm_kind kind)
{
	if (kind && id->last_mad.kind == kind)
		return id->last_mad;
	if (kind == IBCM_MRA || !needs_saving(kind))
		return compose(id, kind);
	return (union ib_message) {};
}

/*
 * Sends @message marked as an early copy. Between two of our ends, a network that
 * duplicates by itself needs no marks: a marked message does nothing that a plain one, or
 * its loss, could not do.
 */
static void send_marked(const struct ib_id *id, union ib_message message)
{
	message.marked = !has(id, IB_FOREIGN | IB_UNMARKED_COPIES) &&
			 (bounds->counted || side_has(ib_destination(message), IB_FOREIGN));
	ib_network_send(message);
}

/* step.c */

/* All requests have the same interval, so the one that was sent last is due last. */
static void set_due(const struct ib_id *id, bool is_due)
{
	u8 *place = memchr(world->due, number_of(id), MAX_IDS);

	if (!bounds->counted || number_of(id) == LISTENER)
		return;
	if (place)
		memmove(place, place + 1, strlen((char *)place));
	if (is_due)
		world->due[strlen((char *)world->due)] = number_of(id);
}

static void set_timer(struct ib_id *id, bool running, int retries)
{
	set_due(id, false);
	id->timer = running;
	id->timed_out = false;
	id->retries_left = retries;
	id->sends_early = false;
}

static void send_message(struct ib_id *id, const struct ibcm_cell *cell, bool stale)
{
	union ib_message message;

	if (cell->send == IBCM_DREQ)
		id->lap = 0;
	if (cell->send == IBCM_LAP)
		id->lap = ++id->laps_sent;
	message = compose(id, cell->send);
	if (stale)
		message.number = IB_REJ_STALE;
	if (cell->send == IBCM_DREQ && ibcm_state_pending_msg(id->state))
		set_timer(id, false, 0);
	if (ibcm_state_pending_msg(cell->next) == cell->send) {
		require(!id->timer && !id->timed_out, "an id has one request at a time");
		set_timer(id, true, bounds->retries);
		set_due(id, true);
		id->sends_early = bounds->early && !has(id, IB_FOREIGN);
	}
	ib_network_send(message);
	id->last_mad.bits = needs_saving(cell->send) ? message.bits : 0;
}

static void change_state(struct ib_id *id, const struct ibcm_cell *cell)
{
	if (id->state == cell->next)
		return;
	if (ibcm_state_pending_msg(id->state) && !ibcm_state_pending_msg(cell->next)) {
		set_timer(id, false, 0);
		if (!cell->send)
			id->last_mad.bits = 0;
	}
	if (cell->next == IB_CM_TIMEWAIT)
		set_timer(id, true, 0);
	if (cell->next == IB_CM_IDLE)
		id->lap = 0;
	id->state = cell->next;
}

/* Applies @input. Returns the cell, or NULL if the state does not accept the input. */
static const struct ibcm_cell *step_as(struct ib_id *id, enum ibcm_input input, bool stale)
{
	const struct ibcm_cell *cell = cell_of(id, input);

	if (cell->verdict != IBCM_GO)
		return NULL;
	reach(id, input);
	note("%s, %s: %s, %s -> %s", has(id, IB_FOREIGN) ? "foreign CM" : "ib_cm",
	     id_name(number_of(id)), state_name(id->state), input_name(input),
	     state_name(cell->next));
	if (cell->send)
		send_message(id, cell, stale);
	change_state(id, cell);
	return cell;
}

static const struct ibcm_cell *step(struct ib_id *id, enum ibcm_input input)
{
	return step_as(id, input, false);
}

/* calls.c. A consumer takes the lowest QP that no other has. */

static int free_qp(const struct ib_id *id)
{
	unsigned int taken = BIT(0);

	for (const struct ib_id *other = world->ids; other < ids_end; other++)
		if (!other->orphan && is_passive(other) == is_passive(id))
			taken |= BIT(other->qp);
	return __builtin_ctz(~taken);
}

bool ib_call(int number, enum ibcm_input input)
{
	struct ib_id *id = &world->ids[number];
	const struct ibcm_cell *cell;

	if (!goes(id, input) || is_gone(side_of(number)))
		return false;
	if (input == IBCM_SEND_REQ || input == IBCM_SEND_REP)
		id->qp = free_qp(id);
	if (input == IBCM_PREPARE_MRA)
		id->last_mad = compose(id, IBCM_MRA);
	cell = step(id, input);
	if (input == IBCM_QP_GOT_DATA)
		queue_event(id, cell->event);
	return true;
}

/* id.c */

void ib_create(int number)
{
	world->ids[number] = (struct ib_id) { .allocated = true, .delivered = number < CHILD };
}

static void make_orphan(struct ib_id *id, bool abandoned)
{
	bool has_answer = id->last_mad.kind == IBCM_REJ || id->last_mad.kind == IBCM_SIDR_REP;
	bool lingers = id->remote && is_passive(id) && !abandoned &&
			 !has(id, IB_FORGETS_ENDED_REQ);

	if (id->state == IB_CM_TIMEWAIT) {
		set_timer(id, true, 0);
	} else if (id->state == IB_CM_DREQ_SENT) {
		id->timer = true;
		id->timed_out = false;
		/*
		 * An orphan sends only early copies. On other networks, the retransmissions
		 * stand for those.
		 */
		if (bounds->counted) {
			id->retries_left = 0;
			set_due(id, false);
		}
	} else if (!has(id, IB_FOREIGN) && (has_answer || lingers)) {
		set_timer(id, !is_gone(side_of(number_of(id))), 0);
		id->lingers_long = bounds->counted && has_answer && id->delivered;
	}
	id->orphan = true;
	id->delivered = false;
	memset(id->events, 0, sizeof(id->events));
}

void ib_destroy(int number, bool silently)
{
	struct ib_id *id = &world->ids[number];

	if (number == LISTENER)
		for (int child = CHILD; child < CHILD + bounds->children; child++)
			if (world->ids[child].events[0] && !world->ids[child].delivered)
				ib_destroy(child, false);
	silently = silently && step(id, IBCM_ABANDON);
	require(step(id, IBCM_DESTROY), "every state can be destroyed");
	make_orphan(id, silently);
}

void ib_remove_device(enum side side)
{
	world->gone |= BIT(side);
	for (struct ib_id *id = world->ids; id < ids_end; id++) {
		if (!id->allocated || side_of(number_of(id)) != side)
			continue;
		step(id, IBCM_DEVICE_GONE);
		set_timer(id, false, 0);
	}
}

void ib_restart(enum side side)
{
	for (struct ib_id *id = world->ids; id < ids_end; id++) {
		if (side_of(number_of(id)) != side)
			continue;
		set_timer(id, false, 0);
		memset(id, 0, sizeof(*id));
	}
}

/* hash.c */

static struct ib_id *find_by_sender(int sender)
{
	for (struct ib_id *id = &world->ids[CHILD]; id < ids_end; id++)
		if (id->allocated && id->remote == sender && !id->lost_sender_key &&
		    !(has(id, IB_FOREIGN) && ibcm_state_is_finished(id->state)))
			return id;
	return NULL;
}

/* Returns true if another connection has the peer's @qp, and ends that connection. */
static bool add_remote_qp(struct ib_id *id, int qp)
{
	for (struct ib_id *existing = world->ids; existing < ids_end; existing++) {
		if (existing->remote_qp != qp || is_passive(existing) != is_passive(id) ||
		    ibcm_state_is_finished(existing->state) ||
		    (existing->orphan && !has(id, IB_FOREIGN)))
			continue;
		step(existing, IBCM_PEER_QP_REUSED);
		return true;
	}
	id->remote_qp = qp;
	return false;
}

/* rx_msg.c */

static enum ibcm_input msg_to_input(const struct ib_id *id, union ib_message message)
{
	static const u8 plain[IBCM_KINDS] = {
		[IBCM_REQ] = IBCM_GOT_REQ,
		[IBCM_RTU] = IBCM_GOT_RTU,
		[IBCM_DREQ] = IBCM_GOT_DREQ,
		[IBCM_DREP] = IBCM_GOT_DREP,
		[IBCM_REP] = IBCM_GOT_REP,
		[IBCM_SIDR_REQ] = IBCM_GOT_SIDR_REQ,
		[IBCM_SIDR_REP] = IBCM_GOT_SIDR_REP,
	};
	bool current_lap = id->lap && message.number == id->lap;

	switch (message.kind) {
	case IBCM_MRA:
		if (message.subject == IBCM_ABOUT_REQ)
			return IBCM_GOT_MRA_OF_REQ;
		if (message.subject == IBCM_ABOUT_REP)
			return IBCM_GOT_MRA_OF_REP;
		return current_lap ? IBCM_GOT_MRA_OF_LAP : NO_INPUT;
	case IBCM_REJ:
		return message.number == IB_REJ_STALE ? IBCM_GOT_STALE_REJ : IBCM_GOT_REJ;
	case IBCM_LAP:
		return current_lap ? IBCM_GOT_LAP_AGAIN : IBCM_GOT_LAP;
	case IBCM_APR:
		return current_lap ? IBCM_GOT_APR : NO_INPUT;
	default:
		return plain[message.kind];
	}
}

static void reply_without_id(union ib_message message, enum ibcm_kind kind, int reason)
{
	ib_network_send((union ib_message) {
		.kind = kind, .from = message.to, .to = message.from, .number = reason,
	});
}

static bool is_answered_without_id(union ib_message message)
{
	if (message.kind != IBCM_REP)
		return message.kind == IBCM_DREQ;
	return !side_has(ACTIVE_SIDE, IB_IGNORES_STRAY_REP) &&
	       (!message.marked || side_has(ACTIVE_SIDE, IB_REJECTS_MARKED_REP));
}

static bool is_for(const struct ib_id *id, union ib_message message)
{
	if (!id || !id->allocated)
		return false;
	if (id->remote)
		return message.from == id->remote;
	return message.kind != IBCM_REP || !ibcm_state_is_finished(id->state);
}

static void unknown_connection(union ib_message message)
{
	if (is_answered_without_id(message))
		reply_without_id(message, message.kind == IBCM_DREQ ? IBCM_DREP : IBCM_REJ, 0);
}

/* Returns true if @rep names a QP that is still connected, or was when @rep first arrived. */
static bool refuse_stale_rep(struct ib_id *id, union ib_message rep)
{
	if (id->dup_filter != rep.from) {
		if (!add_remote_qp(id, rep.number))
			return false;
		/*
		 * The filter holds only one REP, so drop a second one, which will be
		 * retransmitted.
		 */
		if (id->dup_filter && !has(id, IB_REPLACES_STALE_REP))
			return true;
	}
	if (!has(id, IB_FORGETS_STALE_REP))
		id->dup_filter = rep.from;
	if (!has(id, IB_COPIES_AFTER_STALE))
		id->sends_early = false;
	reply_without_id(rep, IBCM_REJ, IB_REJ_STALE);
	return true;
}

static void rx_step(struct ib_id *id, union ib_message message, enum ibcm_input input)
{
	if (message.kind == IBCM_REP && refuse_stale_rep(id, message))
		return;
	if (input == IBCM_GOT_STALE_REJ || input == IBCM_GOT_REP)
		id->dup_filter = 0;
	if (input == IBCM_GOT_STALE_REJ && bounds->counted)
		world->got_stale_rej |= BIT(number_of(id));
	if (message.kind == IBCM_MRA)
		id->sends_early = false;
	if (message.kind == IBCM_REP)
		id->remote = message.from;
	if (message.kind == IBCM_DREQ || message.kind == IBCM_LAP)
		id->lap = message.number;
	queue_event(id, step(id, input)->event);
	if (id->orphan && id->state == IB_CM_DREQ_RCVD)
		step(id, IBCM_DESTROY);
}

static void apply_message(struct ib_id *id, union ib_message message)
{
	enum ibcm_input input;
	union ib_message resent;

	if (!is_for(id, message)) {
		unknown_connection(message);
		return;
	}
	input = msg_to_input(id, message);
	if (input == NO_INPUT || cell_of(id, input)->verdict == IBCM_REFUSE)
		return;
	if (goes(id, input)) {
		rx_step(id, message, input);
		return;
	}
	reach(id, input);
	resent = compose_retransmit(id, cell_of(id, input)->send);
	if (resent.kind == IBCM_REP)
		send_marked(id, resent);
	else if (resent.bits)
		ib_network_send(resent);
}

/* rx_req.c */

static void rx_new_req(union ib_message request, struct ib_id *first)
{
	bool is_sidr = request.kind == IBCM_SIDR_REQ, stale;
	bool listens = world->ids[LISTENER].state == IB_CM_LISTEN;
	const struct ibcm_cell *cell;
	struct ib_id *child;

	if (world->children == bounds->children) {
		require(!bounds->counted, "the search has a child for each new request");
		return;
	}
	child = &world->ids[CHILD + world->children++];
	ib_create(number_of(child));
	child->remote = request.from;
	if (bounds->counted && !has(child, IB_FOREIGN))
		child->dup_filter = request.from;
	if (request.marked)
		world->made_by_copy |= BIT(number_of(child));
	if (first)
		first->lost_sender_key = true;
	cell = step(child, is_sidr ? IBCM_NEW_SIDR_REQ : IBCM_NEW_REQ);
	require(cell, "a new id takes a request");
	/* Only another stack looks for a stale connection before it looks for a listener. */
	stale = !is_sidr && !has(child, IB_NO_DUPLICATE_CHECK) &&
		(listens || has(child, IB_FOREIGN)) && add_remote_qp(child, request.number);
	if (stale || !listens) {
		step_as(child, is_sidr ? IBCM_SEND_SIDR_REP : IBCM_SEND_REJ, stale);
		ib_destroy(number_of(child), true);
	} else if (!bounds->timely && !bounds->counted && either("the listen queue is full")) {
		ib_destroy(number_of(child), true);
	} else {
		queue_event(child, cell->event);
	}
}

static bool is_duplicate(const struct ib_id *first, union ib_message request)
{
	if (has(first, IB_NO_DUPLICATE_CHECK))
		return false;
	if (has(first, IB_FOREIGN | IB_KEEPS_STALE_REQ) ||
	    (!ibcm_state_is_finished(first->state) && !first->orphan))
		return true;
	if (request.kind == IBCM_SIDR_REQ)
		return first->last_mad.kind == IBCM_SIDR_REP;
	if (first->last_mad.kind == IBCM_REJ || request.marked)
		return true;
	if (bounds->counted)
		return first->dup_filter;
	return !bounds->serves_anew || either("it comes too soon to be a retransmission");
}

void ib_receive(union ib_message message)
{
	struct ib_id *id = message.to ? &world->ids[message.to] : find_by_sender(message.from);
	bool is_request = message.kind == IBCM_REQ || message.kind == IBCM_SIDR_REQ;

	if (message.marked && side_has(ib_destination(message), IB_FOREIGN)) {
		note("its attribute is unknown there");
		return;
	}
	if (message.kind == IBCM_REP && !message.marked && !id->allocated)
		world->late_rep |= bounds->counted;
	if (message.kind == IBCM_REP && has(id, IB_NO_DUPLICATE_CHECK))
		require(id->remote != message.from, IB_NO_DUPLICATE_REP);
	if (is_request && (!id || !is_duplicate(id, message)))
		rx_new_req(message, id);
	else
		apply_message(id, message);
}

/* timer.c and retransmit.c */

static void retransmit(struct ib_id *id)
{
	union ib_message resent = compose_retransmit(id, ibcm_state_pending_msg(id->state));

	require(resent.bits, "a request can be made again");
	id->retries_left--;
	set_due(id, true);
	world->retransmitted |= bounds->counted;
	ib_network_send(resent);
}

static void send_early_copy(struct ib_id *id)
{
	world->early++;
	send_marked(id, compose_retransmit(id, ibcm_state_pending_msg(id->state)));
}

/* Nobody answers a LAP for a connection that has ended. */
static bool deserves_answer(const struct ib_id *id)
{
	enum ibcm_kind request = ibcm_state_pending_msg(id->state);

	return request == IBCM_LAP ? goes(&world->ids[id->remote], IBCM_SEND_DREQ) : request;
}

static void expire(struct ib_id *id)
{
	set_timer(id, false, 0);
	if (!goes(id, IBCM_TIMEOUT))
		return;
	require(!bounds->timely || !deserves_answer(id), "a timely network brings an answer");
	if (id->orphan)
		step(id, IBCM_TIMEOUT);
	else
		id->timed_out = true;
}

/* Timers that wait until nothing else can happen expire in this order. */
enum { ANY_TIME, SHORT_LINGER, NEXT_REQUEST, LATER };

/*
 * On a timely network, the timer with the most retries left expires first, and timewait
 * last. On a counted network, timewait may be shorter than a message's delay, except that a
 * passive orphan of ours makes it long enough.
 */
static int rank_of(const struct ib_id *id)
{
	if (bounds->timely)
		return LATER + bounds->retries - id->retries_left;
	if (!bounds->counted)
		return ANY_TIME;
	if (id->state == IB_CM_TIMEWAIT &&
	    (!id->orphan || !is_passive(id) || has(id, IB_FORGETS_ENDED_REQ)))
		return ANY_TIME;
	if (ibcm_state_pending_msg(id->state) && !id->orphan)
		return world->due[0] == number_of(id) ? NEXT_REQUEST : LATER;
	return id->lingers_long ? LATER : SHORT_LINGER;
}

static void timer_moves(int rank)
{
	for (struct ib_id *id = world->ids; id < ids_end; id++) {
		while (must(id->timer && rank_of(id) == rank, "the timer of the %s fires",
			    id_name(number_of(id)))) {
			if (id->retries_left)
				retransmit(id);
			else
				expire(id);
		}
		while (must(id->dup_filter && rank == (bounds->counted ? SHORT_LINGER : ANY_TIME),
			    "half an interval passes for the %s", id_name(number_of(id))))
			id->dup_filter = 0;
		while (may(id->sends_early && world->early < bounds->early && rank == ANY_TIME,
			   "the %s sends an early copy", id_name(number_of(id))))
			send_early_copy(id);
	}
}

/* event.c */

static bool has_event(const struct ib_id *id)
{
	return id->events[0] || id->timed_out;
}

static void deliver_next_event(struct ib_id *id)
{
	int event, verdict;

	if (id->events[0]) {
		event = id->events[0] - 1;
		memmove(id->events, id->events + 1, IB_MAX_EVENTS - 1);
		id->events[IB_MAX_EVENTS - 1] = 0;
	} else {
		require(goes(id, IBCM_TIMEOUT), "a timer that has run out finds its state");
		id->timed_out = false;
		event = step(id, IBCM_TIMEOUT)->event;
		require(event != IBCM_NO_EVENT, "a timeout has an event");
	}
	id->delivered = true;
	verdict = handler(number_of(id), event);
	if (verdict)
		ib_destroy(number_of(id), verdict == -ENOMEM && event == IB_CM_REQ_RECEIVED);
}

void ib_moves(void)
{
	for (struct ib_id *id = world->ids; id < ids_end; id++)
		while (must(has_event(id), "the %s gets its next event", id_name(number_of(id))))
			deliver_next_event(id);
	ib_network_moves();
	timer_moves(ANY_TIME);
	for (int rank = SHORT_LINGER; rank <= LATER + bounds->retries && search_is_quiet(); rank++)
		timer_moves(rank);
}

/* Would @message be dropped, now and at any later time? Discarding it early saves states. */
static bool would_be_dropped(union ib_message message)
{
	if ((message.marked && !bounds->counted) || is_gone(ib_destination(message)))
		return true;
	if (!message.to)
		return !bounds->counted && world->children == bounds->children &&
		       !find_by_sender(message.from);
	return !is_answered_without_id(message) && !world->ids[message.to].allocated;
}

/*
 * Delivers prompt events, and frees each orphan whose timer has stopped, since only that
 * holds it.
 */
void ib_settle(void)
{
	for (struct ib_id *id = world->ids; id < ids_end; id++) {
		while (bounds->prompt && has_event(id))
			deliver_next_event(id);
		if (!id->orphan || id->timer)
			continue;
		require(id->state == IB_CM_IDLE, "an id is idle when it is freed");
		memset(id, 0, sizeof(*id));
	}
	ib_network_forget(would_be_dropped);
}

void ib_check_rest(void)
{
	for (struct ib_id *id = world->ids; id < ids_end; id++) {
		require(!id->allocated || id->delivered, "only a consumer keeps an id allocated");
		require(!ibcm_state_pending_msg(id->state), "a request ends");
	}
}

void ib_start(struct ib_world *new_world, const struct ib_bounds *new_bounds,
	      int (*new_handler)(int id, enum ib_cm_event_type event))
{
	world = new_world;
	bounds = new_bounds;
	handler = new_handler;
	ids_end = &world->ids[CHILD + bounds->children];
	ib_network_start(world, bounds);
}
