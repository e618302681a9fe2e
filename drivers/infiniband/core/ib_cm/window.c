// SPDX-License-Identifier: GPL-2.0
/*
 * Pacing. A port's MAD receive ring has 512 slots and drops what does not fit,
 * so only WINDOW_SLOTS requests to one peer are unanswered at a time and the
 * others wait in a fair queue. A REP is an answer and needs no slot.
 *
 * Until the peer has let a QP number go, it rejects its reuse as stale. So a REQ
 * never overtakes a DREQ for its QP number, whichever user or service that is
 * for, and waits while that DREQ has a slot. A REP joins the queue only so as
 * not to overtake such a DREQ.
 */
#include <cm_common/ib_cm_exports.h>

#include "id.h"

#define WINDOW_SLOTS 64

/**
 * ib_cm_set_user - say whose turn the id's requests take in a peer's window
 * @cm_id: any id; until this call it is root's
 * @uid: that user
 *
 * Context: any.
 */
void ib_cm_set_user(struct ib_cm_id *cm_id, kuid_t uid)
{
	WRITE_ONCE(to_ibcm_id(cm_id)->user, __kuid_val(uid));
}
EXPORT_SYMBOL_GPL(ib_cm_set_user);

static bool has_room(const struct ibcm_peer *peer)
{
	return peer->slots_used + peer->slots_withdrawn < WINDOW_SLOTS;
}

/* The peer's lock covers all use of waiting_dreqs, and has interrupts off already. */
static void forget_waiting_dreq(struct ibcm_peer *peer, struct ibcm_ticket *ticket)
{
	if (ticket->kind == IBCM_DREQ && ticket->place == IBCM_WAITING)
		xa_cmpxchg(&peer->waiting_dreqs, ticket->qpn, ticket, NULL, 0);
}

static void take_slot(struct ibcm_peer *peer, struct ibcm_ticket *ticket)
{
	forget_waiting_dreq(peer, ticket);
	ticket->serial = ++peer->next_serial;
	list_move_tail(&ticket->node, &peer->admitted);
	WRITE_ONCE(ticket->place, IBCM_ADMITTED);
	peer->slots_used++;
}

/* Has the work admitted it, and yet to post it? */
static bool is_in_transit(struct ibcm_ticket *ticket)
{
	return READ_ONCE(container_of(ticket, struct ibcm_request, ticket)->unsent);
}

/* The DREQ, waiting or admitted, that has to go before @ticket; or NULL. */
static struct ibcm_ticket *find_blocker(struct ibcm_peer *peer, const struct ibcm_ticket *ticket)
{
	bool is_req = ticket->kind == IBCM_REQ;
	struct ibcm_ticket *dreq;

	if (!is_req && ticket->kind != IBCM_REP)
		return NULL;
	list_for_each_entry(dreq, &peer->admitted, node)
		if (dreq->kind == IBCM_DREQ && dreq->qpn == ticket->qpn &&
		    (is_req || is_in_transit(dreq)))
			goto found;
	dreq = xa_load(&peer->waiting_dreqs, ticket->qpn);
	if (!dreq)
		return NULL;
found:
	if (is_req)
		WRITE_ONCE(dreq->blocks_req, true);
	return dreq;
}

static struct ibcm_ticket *choose_next(struct ibcm_peer *peer)
{
	struct ibcm_ticket *ticket, *dreq;
	struct list_head *entry;
	unsigned int blocked;

	/* No more can be blocked than hold a slot. Each of those brings us back as it leaves. */
	for (blocked = 0; blocked <= peer->slots_used; blocked++) {
		entry = ibcm_fair_queue_next(&peer->waiting);
		if (!entry)
			break;
		ticket = list_entry(entry, struct ibcm_ticket, node);
		dreq = find_blocker(peer, ticket);
		if (!dreq)
			return ticket;
		if (dreq->place == IBCM_WAITING)
			return dreq;
	}
	return NULL;
}

/* Returns it with the reference that the window held. */
static struct ibcm_id *admit_next(struct ibcm_peer *peer)
{
	struct ibcm_ticket *ticket = NULL;

	spin_lock_irq(&peer->lock);
	if (has_room(peer))
		ticket = choose_next(peer);
	if (ticket)
		take_slot(peer, ticket);
	spin_unlock_irq(&peer->lock);
	return ticket ? container_of(ticket, struct ibcm_id, request.ticket) : NULL;
}

void ibcm_window_admit_work(struct work_struct *work)
{
	struct ibcm_peer *peer = container_of(work, struct ibcm_peer, admit);
	struct ibcm_id *id;

	while ((id = admit_next(peer))) {
		spin_lock_irq(&id->lock);
		/* The request may have ended, and another begun, in between. */
		if (READ_ONCE(id->request.ticket.place) == IBCM_ADMITTED)
			ibcm_request_send_waiting(id);
		spin_unlock_irq(&id->lock);
		ibcm_id_put(id);
		cond_resched();
	}
	ibcm_peer_put(peer);
}

/* The caller holds the peer, so the put cannot be the last. */
static void admit_if_room(struct ibcm_peer *peer)
{
	if (ibcm_fair_queue_is_idle(&peer->waiting) || !has_room(peer))
		return;
	kref_get(&peer->ref);
	if (!queue_work(ibcm_wq, &peer->admit))
		ibcm_peer_put(peer);
}

/* False if memory is short: it is better to send unpaced than to fail. */
static bool enqueue(struct ibcm_id *id, u32 user)
{
	struct ibcm_ticket *ticket = &id->request.ticket;
	/* A REP waits for one DREQ, and not behind all that its service has. */
	u64 service = ticket->kind == IBCM_REP ? 0 : be64_to_cpu(id->pub.service_id);
	struct ibcm_peer *peer = id->peer;

	if (!ibcm_fair_queue_add(&peer->waiting, user, service, &ticket->node))
		return false;
	if (ticket->kind == IBCM_DREQ &&
	    xa_err(xa_store(&peer->waiting_dreqs, ticket->qpn, ticket,
			    GFP_ATOMIC | __GFP_NOWARN))) {
		list_del_init(&ticket->node);
		return false;
	}
	kref_get(&id->ref);
	WRITE_ONCE(ticket->place, IBCM_WAITING);
	return true;
}

/* True if the request may go now. Otherwise the window will send it. */
bool ibcm_window_enter(struct ibcm_id *id, enum ibcm_kind kind)
{
	struct ibcm_ticket *ticket = &id->request.ticket;
	struct ibcm_peer *peer = id->peer;
	u32 user = READ_ONCE(id->user);
	bool blocked, waits = false;

	spin_lock(&peer->lock);
	ticket->serial = ++peer->next_serial;
	ticket->qpn = id->qp.local_qpn;
	ticket->kind = kind;
	ticket->blocks_req = false;
	blocked = find_blocker(peer, ticket);
	if (!blocked && kind != IBCM_REP && has_room(peer) &&
	    !ibcm_fair_queue_has_user(&peer->waiting, user))
		take_slot(peer, ticket);
	else if (blocked || kind != IBCM_REP)
		waits = enqueue(id, user);
	admit_if_room(peer);
	spin_unlock(&peer->lock);
	return !waits;
}

/* Give up the slot or the place in the queue, if the id has either. */
void ibcm_window_leave(struct ibcm_id *id, bool answered)
{
	struct ibcm_ticket *ticket = &id->request.ticket;
	struct ibcm_peer *peer = id->peer;

	spin_lock(&peer->lock);
	if (answered) {
		peer->answered_serial = ticket->serial;
		peer->answered_at = jiffies;
		if (ticket->place == IBCM_ADMITTED)
			peer->slot_freed_at = peer->answered_at;
	}
	forget_waiting_dreq(peer, ticket);
	if (ticket->place == IBCM_WAITING)
		ibcm_id_put_not_last(id);
	else if (ticket->place == IBCM_ADMITTED)
		peer->slots_used--;
	list_del_init(&ticket->node);
	WRITE_ONCE(ticket->place, IBCM_OUTSIDE);
	admit_if_room(peer);
	spin_unlock(&peer->lock);
}

/*
 * Leave with a request that is on its way and unanswered. Its slot stays taken for up to
 * @slot_time. Otherwise a program that destroys a backlog of ids would free each slot for
 * the id that it destroys next, and the peer would get all of them unpaced, each REQ with
 * its REJ. Linux 6.12's own CM can crash on that.
 */
void ibcm_window_withdraw(struct ibcm_id *id, unsigned long slot_time)
{
	struct ibcm_peer *peer = id->peer;

	spin_lock(&peer->lock);
	if (id->request.ticket.place == IBCM_ADMITTED && !peer->slots_withdrawn++) {
		kref_get(&peer->ref);
		queue_delayed_work(ibcm_wq, &peer->free_withdrawn, slot_time);
	}
	spin_unlock(&peer->lock);
	ibcm_window_leave(id, false);
}

void ibcm_window_free_withdrawn_work(struct work_struct *work)
{
	struct ibcm_peer *peer = container_of(work, struct ibcm_peer, free_withdrawn.work);

	spin_lock_irq(&peer->lock);
	peer->slots_withdrawn = 0;
	admit_if_room(peer);
	spin_unlock_irq(&peer->lock);
	ibcm_peer_put(peer);
}

/*
 * If the peer's latest answer was to an older request than this id's, then the
 * peer is working through a queue and this one is probably in it, not lost.
 */
bool ibcm_window_is_moving(struct ibcm_id *id, unsigned long *since, unsigned long *slot_freed)
{
	struct ibcm_peer *peer = id->peer;
	bool moving;

	spin_lock(&peer->lock);
	moving = peer->answered_at &&
		 (s32)(peer->answered_serial - id->request.ticket.serial) < 0;
	*since = peer->answered_at;
	*slot_freed = peer->slot_freed_at ?: id->request.first_sent;
	spin_unlock(&peer->lock);
	return moving;
}

/* A storm's timeouts come all at once, so only a window's worth is hurried in @period. */
bool ibcm_window_allows_hurry(struct ibcm_id *id, unsigned long period)
{
	struct ibcm_peer *peer = id->peer;
	bool allowed;

	spin_lock(&peer->lock);
	if (jiffies - peer->hurried_at >= period) {
		peer->hurried_at = jiffies;
		peer->hurried = 0;
	}
	allowed = peer->hurried < WINDOW_SLOTS;
	peer->hurried += allowed;
	spin_unlock(&peer->lock);
	return allowed;
}
