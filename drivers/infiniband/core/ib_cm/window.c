// SPDX-License-Identifier: GPL-2.0
/*
 * The send window, which paces our messages to each peer.
 *
 * A port's MAD receive queue has 512 entries, and drops whatever does not fit. So at most
 * WINDOW_SLOTS messages to one peer await a response at a time, and the others wait in a
 * fair queue (fair_queue.c). A REP is itself a response, and needs no slot.
 *
 * Many peers may be addresses of one port, and the responses of all come to our own. So once
 * our port has PORT_SLOTS requests in flight, a peer gets only its share of one window. That
 * is at least one slot, so that peers never wait for each other, and a peer that has fallen
 * silent is left out. A peer to which we have a channel knows its load better than we do, and
 * its credit replaces the port's limit.
 *
 * Until the peer has seen the DREQ for a QP number, it rejects any reuse of that number as
 * stale. So a REQ never overtakes a DREQ for its QP number, whichever user or service the
 * DREQ belongs to, and it waits while that DREQ has a slot. A REP is queued only if it
 * would otherwise overtake such a DREQ.
 */
#include <cm_common/ib_cm_exports.h>

#include "fair_queue.h"
#include "id.h"
#include "peer.h"
#include "retransmit.h"
#include "timer.h"
#include "window.h"

#define WINDOW_SLOTS	64
#define PORT_SLOTS	128
#define CREDIT_LIFETIME	(HZ / 2)
/* With this many busy peers, the time that their answers take says something about each. */
#define MANY_PEERS	16
#define MAX_DELAY	(HZ / 2)

/**
 * ib_cm_set_user - set the user whose share of a peer's window the id's messages use
 * @cm_id: any id; until this is called, it counts as root's
 * @uid: the user
 *
 * Context: any.
 */
void ib_cm_set_user(struct ib_cm_id *cm_id, kuid_t uid)
{
	WRITE_ONCE(to_ibcm_id(cm_id)->user, __kuid_val(uid));
}
EXPORT_SYMBOL_GPL(ib_cm_set_user);

static bool ibcm_window_has_credit(const struct ibcm_peer *peer)
{
	return peer->credit_at && jiffies - peer->credit_at < CREDIT_LIFETIME;
}

static bool ibcm_window_has_room(const struct ibcm_peer *peer)
{
	const struct ibcm_port_window *port = &peer->key.port->window;
	u32 used = peer->slots_used + peer->slots_withdrawn;

	if (used >= WINDOW_SLOTS)
		return false;
	if (!peer->slots_used)
		return true;
	if (ibcm_window_has_credit(peer))
		return used < peer->credit;
	/* A peer that is merely late must not get more than it had. */
	if (peer->silent)
		return used < peer->silent_slots || jiffies - peer->silent_at > MAX_DELAY;
	return atomic_read(&port->slots_used) < PORT_SLOTS ||
	       (used + 1) * atomic_read(&port->busy_peers) <= WINDOW_SLOTS;
}

/* Adds the peer's slots to the port's counts, or with a @sign of -1 subtracts them. */
static void ibcm_window_count_in_port(struct ibcm_peer *peer, int sign)
{
	struct ibcm_port_window *port = &peer->key.port->window;

	if (!peer->slots_used)
		return;
	atomic_add(sign, &port->busy_peers);
	atomic_add(sign * peer->slots_used, &port->slots_used);
}

static void ibcm_window_set_silent(struct ibcm_peer *peer, bool silent)
{
	if (peer->silent == silent)
		return;
	ibcm_window_count_in_port(peer, silent ? -1 : 1);
	peer->silent = silent;
	peer->silent_at = jiffies;
	peer->silent_slots = peer->slots_used;
}

static void ibcm_window_count_slot(struct ibcm_peer *peer, int change)
{
	struct ibcm_port_window *port = &peer->key.port->window;

	if (!peer->silent) {
		if (!peer->slots_used || !(peer->slots_used + change))
			atomic_add(change, &port->busy_peers);
		atomic_add(change, &port->slots_used);
	}
	peer->slots_used += change;
}

/*
 * The peer's lock guards every use of queued_dreqs and has interrupts off already, so the
 * plain xarray calls are enough.
 */
static void ibcm_window_unqueue(struct ibcm_peer *peer, struct ibcm_window_slot *slot)
{
	if (slot->state != IBCM_SLOT_QUEUED)
		return;
	peer->slots_wanted--;
	if (slot->kind == IBCM_DREQ)
		xa_cmpxchg(&peer->queued_dreqs, slot->qpn, slot, NULL, 0);
}

static void ibcm_window_take_slot(struct ibcm_peer *peer, struct ibcm_window_slot *slot)
{
	ibcm_window_unqueue(peer, slot);
	slot->seq = ++peer->next_seq;
	list_move_tail(&slot->node, &peer->in_flight);
	WRITE_ONCE(slot->state, IBCM_SLOT_IN_FLIGHT);
	ibcm_window_count_slot(peer, 1);
}

/* Has the admit work given this message a slot, but not posted it yet? */
static bool ibcm_slot_is_unposted(struct ibcm_window_slot *slot)
{
	return READ_ONCE(container_of(slot, struct ibcm_retransmit, slot)->queued);
}

/* Returns the queued or in-flight DREQ that must go before @slot's message, or NULL. */
static struct ibcm_window_slot *ibcm_window_find_blocking_dreq(struct ibcm_peer *peer,
							       const struct ibcm_window_slot *slot)
{
	bool is_req = slot->kind == IBCM_REQ;
	/* A DREQ that waits in a channel could be overtaken by a REP on another route. */
	bool must_be_answered = is_req || ibcm_window_has_credit(peer);
	struct ibcm_window_slot *dreq;

	if (!is_req && slot->kind != IBCM_REP)
		return NULL;
	list_for_each_entry(dreq, &peer->in_flight, node)
		if (dreq->kind == IBCM_DREQ && dreq->qpn == slot->qpn &&
		    (must_be_answered || ibcm_slot_is_unposted(dreq)))
			goto found;
	dreq = xa_load(&peer->queued_dreqs, slot->qpn);
	if (!dreq)
		return NULL;
found:
	if (must_be_answered)
		WRITE_ONCE(dreq->blocks_req, true);
	return dreq;
}

/* Returns the next message to send. If a queued DREQ blocks it, returns that DREQ instead. */
static struct ibcm_window_slot *ibcm_window_choose_next(struct ibcm_peer *peer)
{
	struct ibcm_window_slot *slot, *dreq;
	struct list_head *entry;
	unsigned int blocked;

	/*
	 * Skip a message that an in-flight DREQ blocks. There are at most as many of those
	 * as slots in use, and each such DREQ schedules the admit work again when it frees
	 * its slot.
	 */
	for (blocked = 0; blocked <= peer->slots_used; blocked++) {
		entry = ibcm_fair_queue_next(&peer->queue);
		if (!entry)
			break;
		slot = list_entry(entry, struct ibcm_window_slot, node);
		dreq = ibcm_window_find_blocking_dreq(peer, slot);
		if (!dreq)
			return slot;
		if (dreq->state == IBCM_SLOT_QUEUED)
			return dreq;
	}
	return NULL;
}

/* Gives the next message a slot, and returns its id with the reference that the queue held. */
static struct ibcm_id *ibcm_window_admit_next(struct ibcm_peer *peer)
{
	struct ibcm_window_slot *slot = NULL;

	spin_lock_irq(&peer->lock);
	if (ibcm_window_has_room(peer))
		slot = ibcm_window_choose_next(peer);
	if (slot)
		ibcm_window_take_slot(peer, slot);
	spin_unlock_irq(&peer->lock);
	return slot ? container_of(slot, struct ibcm_id, retransmit.slot) : NULL;
}

void ibcm_window_admit_work(struct work_struct *work)
{
	struct ibcm_peer *peer = container_of(work, struct ibcm_peer, admit_work);
	struct ibcm_id *id;

	while ((id = ibcm_window_admit_next(peer))) {
		spin_lock_irq(&id->lock);
		/* The message may have ended, and another begun, while we held neither lock. */
		if (READ_ONCE(id->retransmit.slot.state) == IBCM_SLOT_IN_FLIGHT)
			ibcm_retransmit_send_queued(id);
		spin_unlock_irq(&id->lock);
		ibcm_id_put(id);
		cond_resched();
	}
	ibcm_peer_put(peer);
}

/*
 * One request for each response wakes both hosts for every message. So while a long backlog
 * waits, let half of the window drain first. That must not hold up another user or service.
 */
static bool ibcm_window_refills_later(const struct ibcm_peer *peer)
{
	return peer->slots_used > WINDOW_SLOTS / 2 && peer->slots_wanted >= WINDOW_SLOTS / 2 &&
	       !ibcm_window_has_credit(peer) && ibcm_fair_queue_has_one_flow(&peer->queue);
}

/* The caller holds a reference to the peer, so the put here cannot be the last. */
static void ibcm_window_schedule_admit(struct ibcm_peer *peer)
{
	if (ibcm_fair_queue_is_idle(&peer->queue) || !ibcm_window_has_room(peer) ||
	    ibcm_window_refills_later(peer))
		return;
	kref_get(&peer->ref);
	if (!queue_work(ibcm_wq, &peer->admit_work))
		ibcm_peer_put(peer);
}

/* Returns false if an allocation fails. The message is then sent unpaced, rather than failing. */
static bool ibcm_window_enqueue(struct ibcm_id *id, u32 user)
{
	struct ibcm_window_slot *slot = &id->retransmit.slot;
	/* A REP waits only for one DREQ, so do not queue it behind its service's backlog. */
	u64 service = slot->kind == IBCM_REP ? 0 : be64_to_cpu(id->pub.service_id);
	struct ibcm_peer *peer = id->peer;

	if (!ibcm_fair_queue_add(&peer->queue, user, service, &slot->node))
		return false;
	if (slot->kind == IBCM_DREQ &&
	    xa_err(xa_store(&peer->queued_dreqs, slot->qpn, slot, GFP_ATOMIC | __GFP_NOWARN))) {
		list_del_init(&slot->node);
		return false;
	}
	kref_get(&id->ref);
	peer->slots_wanted++;
	WRITE_ONCE(slot->state, IBCM_SLOT_QUEUED);
	return true;
}

/* Returns true if the id may send its message now. Otherwise the admit work will send it. */
bool ibcm_window_enter(struct ibcm_id *id, enum ibcm_kind kind)
{
	struct ibcm_window_slot *slot = &id->retransmit.slot;
	struct ibcm_peer *peer = id->peer;
	u32 user = READ_ONCE(id->user);
	bool blocked, queued = false;

	spin_lock(&peer->lock);
	slot->seq = ++peer->next_seq;
	slot->qpn = id->qp.local_qpn;
	slot->kind = kind;
	slot->blocks_req = false;
	blocked = ibcm_window_find_blocking_dreq(peer, slot);
	if (!blocked && kind != IBCM_REP && ibcm_window_has_room(peer) &&
	    !ibcm_fair_queue_has_user(&peer->queue, user))
		ibcm_window_take_slot(peer, slot);
	else if (blocked || kind != IBCM_REP)
		queued = ibcm_window_enqueue(id, user);
	ibcm_window_schedule_admit(peer);
	spin_unlock(&peer->lock);
	return !queued;
}

void ibcm_window_set_credit(const struct ibcm_peer_key *key, u32 credit)
{
	struct ibcm_peer *peer = ibcm_peer_find(key);

	if (!peer)
		return;
	spin_lock_irq(&peer->lock);
	peer->credit = credit;
	peer->credit_at = jiffies;
	ibcm_window_schedule_admit(peer);
	spin_unlock_irq(&peer->lock);
	ibcm_peer_put(peer);
}

static void ibcm_window_note_answer(struct ibcm_port_window *port, unsigned long first_sent)
{
	unsigned long delay = READ_ONCE(port->delay), now = jiffies;

	/* After a silence, the earlier estimate is of another burst. */
	if (now - READ_ONCE(port->answered_at) > HZ)
		delay = 0;
	WRITE_ONCE(port->delay, delay - DIV_ROUND_UP(delay, 8) +
				min_t(unsigned long, now - first_sent, MAX_DELAY));
	WRITE_ONCE(port->answered_at, now);
}

/*
 * With many peers each has few messages in flight, and so shows little of its own progress.
 * But while the port keeps getting answers that have taken long, the id's message is
 * probably in the same queue as they were. Returns how much longer to wait for it, or 0.
 */
unsigned long ibcm_window_queueing_delay(struct ibcm_id *id, unsigned long slot_time)
{
	const struct ibcm_port_window *port = &id->peer->key.port->window;
	unsigned long delay = READ_ONCE(port->delay) / 8, now = jiffies;
	unsigned long age = now - id->retransmit.first_sent;
	unsigned long late = ibcm_timer_lateness(id);

	if (atomic_read(&port->busy_peers) < MANY_PEERS ||
	    READ_ONCE(id->retransmit.slot.blocks_req))
		return 0;
	/* What has kept our timer from running has also kept us from receiving. */
	if (late > slot_time)
		return min(late, age);
	if (now - READ_ONCE(port->answered_at) > delay + slot_time || age >= 3 * delay)
		return 0;
	return min(3 * delay - age, delay + 1);
}

/* Frees the id's slot, or removes it from the queue, if it has either. */
void ibcm_window_leave(struct ibcm_id *id, bool answered)
{
	struct ibcm_window_slot *slot = &id->retransmit.slot;
	struct ibcm_peer *peer = id->peer;

	spin_lock(&peer->lock);
	if (answered) {
		peer->answered_seq = slot->seq;
		peer->answered_at = jiffies;
		ibcm_window_set_silent(peer, false);
		/* After an MRA, the time was the consumer's and not that of a queue. */
		if (slot->state != IBCM_SLOT_QUEUED && !id->retransmit.mra_received)
			ibcm_window_note_answer(&peer->key.port->window, id->retransmit.first_sent);
		if (slot->state == IBCM_SLOT_IN_FLIGHT)
			peer->slot_freed_at = peer->answered_at;
	}
	ibcm_window_unqueue(peer, slot);
	if (slot->state == IBCM_SLOT_QUEUED)
		ibcm_id_put_not_last(id);
	else if (slot->state == IBCM_SLOT_IN_FLIGHT)
		ibcm_window_count_slot(peer, -1);
	list_del_init(&slot->node);
	WRITE_ONCE(slot->state, IBCM_SLOT_NONE);
	ibcm_window_schedule_admit(peer);
	spin_unlock(&peer->lock);
}

/* Frees the slot of a message that has had an MRA, which shows that the peer is alive. */
void ibcm_window_acknowledge(struct ibcm_id *id)
{
	spin_lock(&id->peer->lock);
	ibcm_window_set_silent(id->peer, false);
	spin_unlock(&id->peer->lock);
	ibcm_window_leave(id, false);
}

/* Frees the slot of a message that is still unanswered, and may have been lost. */
void ibcm_window_time_out(struct ibcm_id *id)
{
	struct ibcm_peer *peer = id->peer;

	spin_lock(&peer->lock);
	if (!peer->answered_at || time_before(peer->answered_at, id->retransmit.first_sent))
		ibcm_window_set_silent(peer, true);
	spin_unlock(&peer->lock);
	ibcm_window_leave(id, false);
}

/*
 * Like ibcm_window_leave(), for a message that has been sent and is cancelled before it is
 * answered. Its slot stays in use for up to @slot_time. Otherwise a process that destroys a
 * backlog of ids would free each slot for the id that it destroys next, and the peer would
 * get all of their REQs unpaced, each followed by its REJ. Linux 6.12's own CM can crash on
 * that.
 */
void ibcm_window_withdraw(struct ibcm_id *id, unsigned long slot_time)
{
	struct ibcm_peer *peer = id->peer;

	spin_lock(&peer->lock);
	if (id->retransmit.slot.state == IBCM_SLOT_IN_FLIGHT && !peer->slots_withdrawn++) {
		kref_get(&peer->ref);
		queue_delayed_work(ibcm_wq, &peer->free_withdrawn_work, slot_time);
	}
	spin_unlock(&peer->lock);
	ibcm_window_leave(id, false);
}

void ibcm_window_free_withdrawn_work(struct work_struct *work)
{
	struct ibcm_peer *peer = container_of(work, struct ibcm_peer, free_withdrawn_work.work);

	spin_lock_irq(&peer->lock);
	peer->slots_withdrawn = 0;
	ibcm_window_schedule_admit(peer);
	spin_unlock_irq(&peer->lock);
	ibcm_peer_put(peer);
}

/*
 * Returns true if the peer's latest response was to an older message than this id's. The
 * peer is then working through a queue, and this id's message is probably in that queue and
 * not lost. Also returns the time of that response, and the time at which a response last
 * freed a slot.
 */
bool ibcm_window_peer_is_progressing(struct ibcm_id *id, unsigned long *answered_at,
				     unsigned long *slot_freed)
{
	struct ibcm_peer *peer = id->peer;
	bool progressing;

	spin_lock(&peer->lock);
	progressing = peer->answered_at &&
		 (s32)(peer->answered_seq - id->retransmit.slot.seq) < 0;
	*answered_at = peer->answered_at;
	*slot_freed = peer->slot_freed_at ?: id->retransmit.first_sent;
	spin_unlock(&peer->lock);
	return progressing;
}

/*
 * Limits ib_cm_retransmit_now() to one window of early copies in each @period, because the connect
 * timeouts of a connection storm all expire at once.
 */
bool ibcm_window_allows_forced_copy(struct ibcm_id *id, unsigned long period)
{
	struct ibcm_peer *peer = id->peer;
	bool allowed;

	spin_lock(&peer->lock);
	if (jiffies - peer->forced_copies_at >= period) {
		peer->forced_copies_at = jiffies;
		peer->forced_copies = 0;
	}
	allowed = peer->forced_copies < WINDOW_SLOTS;
	peer->forced_copies += allowed;
	spin_unlock(&peer->lock);
	return allowed;
}
