/* SPDX-License-Identifier: GPL-2.0 */
/* A model of the code that runs ib_cm's table, on two hosts, and of the network between them. */
#ifndef IB_MODEL_H
#define IB_MODEL_H

#include <ib_cm/state.h>

#include "cells.h"
#include "ids.h"

#define IB_MAX_EVENTS		6
#define IB_MAX_IN_FLIGHT	14

/* The only reason code of a REJ that the model distinguishes. */
#define IB_REJ_STALE		1

/* An id's number is its communication id, so 0 is none. */
union ib_message {
	struct {
		u16 kind:4;
		u16 from:3;
		u16 to:3;
		u16 subject:2;	/* of an MRA */
		u16 marked:1;	/* has the attribute id of an early copy */
		/* A REQ's or REP's QP; the transaction of a LAP, its MRA or APR; a REJ's reason */
		u16 number:3;
	};
	u16 bits;
};

/* The fields of struct ibcm_id that matter here. @events holds each event's type plus 1. */
struct ib_id {
	union ib_message last_mad;
	u8 events[IB_MAX_EVENTS];
	u8 state:5;
	u8 remote:3;
	u8 allocated:1;
	u8 delivered:1;
	u8 orphan:1;
	u8 timer:1;
	u8 timed_out:1;
	u8 retries_left:3;
	u8 qp:3;
	u8 remote_qp:3;
	u8 sends_early:1;
	u8 lap:2;
	u8 laps_sent:2;
	u8 lost_sender_key:1;	/* to a later child of the same REQ */
	u8 lingers_long:1;
	u8 dup_filter:3;		/* the sender of a recent REQ, or of a recent stale REP */
};

/* Both hosts and the network. @in_flight is sorted in descending order, so that it is canonical. */
struct ib_world {
	union ib_message in_flight[IB_MAX_IN_FLIGHT];
	u8 children:3;
	u8 losses:2;
	u8 lost_rej:1;
	u8 lost_dreq:1;
	u8 gone:2;		/* a bit for each side */
	/* These are kept only on a counted network. */
	u8 duplicates:2;
	u8 early:3;
	u8 retransmitted:1;	/* a standard timer has fired */
	u8 late_rep:1;		/* a standard REP has come for an id that is freed */
	u8 got_stale_rej;	/* a bit for each id that got a REJ for a stale connection */
	u8 made_by_copy;	/* a bit for each child that an early copy created */
	u8 due[MAX_IDS];	/* the ids with a request, in the order of their timers */
	struct ib_id ids[MAX_IDS];
};

/* How many bytes of @world a search uses. @world must end with a struct ib_world named ib. */
#define IB_WORLD_SIZE(world, bounds) \
	((offsetof(typeof(world), ib.ids[max(CHILD + (bounds)->children, IDS)]) + 7) & ~7UL)

/* How an end differs from ours. */
enum ib_quirk {
	/* Has ib_stock.c's table, forgets a finished request, and knows no early copies. */
	IB_FOREIGN		= BIT(0),
	IB_NO_DUPLICATE_CHECK	= BIT(1),	/* every REQ is a new request */
	/* Each of these takes one of our rules away. */
	IB_UNMARKED_COPIES	= BIT(2),
	IB_IGNORES_STRAY_REP	= BIT(3),
	IB_REJECTS_MARKED_REP	= BIT(4),	/* if no id awaits that REP */
	IB_KEEPS_STALE_REQ	= BIT(5),	/* after its REP got REJ 10 */
	IB_FORGETS_STALE_REP	= BIT(6),	/* as soon as it has sent REJ 10 */
	IB_COPIES_AFTER_STALE	= BIT(7),	/* of its REQ, after it has sent REJ 10 */
	IB_FORGETS_ENDED_REQ	= BIT(8),	/* unless it has a REJ to retransmit */
	IB_REPLACES_STALE_REP	= BIT(9),	/* in its filter, by the next stale one */
};

/* The claim that an end with IB_NO_DUPLICATE_CHECK needs. */
#define IB_NO_DUPLICATE_REP "a client that cannot bear a duplicate REP gets none"

#define IB_OURS		0
#define IB_STOCK	(IB_FOREIGN | IB_IGNORES_STRAY_REP | IB_FORGETS_STALE_REP | \
			 IB_FORGETS_ENDED_REQ)
#define IB_FPGA		(IB_STOCK | IB_NO_DUPLICATE_CHECK)

/**
 * struct ib_bounds - the limits of one search
 * @in_flight: how many different messages can be in flight; a further one is lost. 0
 *	means no limit.
 * @children: how many ids requests can create; further requests are dropped
 * @retries: how often each message is retransmitted
 * @prompt: the handler gets each event at once
 * @serves_anew: a REQ may arrive so late that a finished id of ours takes it for a new
 *	request. Otherwise that happens only once the id is freed, or on a counted network.
 * @timely: timers expire only when nothing else can happen, and at most @losses
 *	messages are lost, so no request may time out. Otherwise any number of messages are
 *	lost, and timers expire at any time.
 * @losses: see @timely and @counted
 * @counted: the network loses at most @losses messages and duplicates at most
 *	@duplicates, so any other copy was sent by one of the ends. Early copies and the end
 *	of timewait come at any time. The other timers expire only when nothing else can
 *	happen: first the short ones, and then the retransmission timers in turn. @children
 *	must be large enough for every request.
 * @duplicates: see @counted
 * @early: how many early copies are sent in all. A network that is not @counted makes
 *	such copies by itself.
 * @quirks: how each side differs from ours, as enum ib_quirk bits
 */
struct ib_bounds {
	int in_flight;
	int children;
	int retries;
	bool prompt;
	bool serves_anew;
	bool timely;
	int losses;
	bool counted;
	int duplicates;
	int early;
	unsigned int quirks[SIDES];
};

extern struct cells ib_cells, ib_stock_cells;

const struct ibcm_cell *ib_stock_cell(unsigned int state, enum ibcm_input input);

/* @handler is the consumer's, and returns as an ib_cm_handler does. */
void ib_start(struct ib_world *world, const struct ib_bounds *bounds,
	      int (*handler)(int id, enum ib_cm_event_type event));
void ib_create(int id);
const struct ibcm_cell *ib_cell(int id, enum ibcm_input input);
bool ib_call(int id, enum ibcm_input input);
void ib_destroy(int id, bool silently);
void ib_remove_device(enum side side);
void ib_restart(enum side side);

/* Call this after the consumer's moves, because on a timely network the timers wait for those. */
void ib_moves(void);
void ib_settle(void);
void ib_check_rest(void);

/* Between ib_model.c and ib_network.c */
void ib_network_start(struct ib_world *world, const struct ib_bounds *bounds);
void ib_network_send(union ib_message message);
void ib_network_moves(void);
void ib_network_forget(bool (*would_be_dropped)(union ib_message message));
void ib_receive(union ib_message message);

static inline enum side ib_destination(union ib_message message)
{
	return message.to ? side_of(message.to) : other_side(side_of(message.from));
}

#endif /* IB_MODEL_H */
