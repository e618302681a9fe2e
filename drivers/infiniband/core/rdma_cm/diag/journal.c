// SPDX-License-Identifier: GPL-2.0
/*
 * A namespace's latest failures, which outlive their ids. A failure that repeats
 * takes one entry, so a client that tries for ever pushes no other out.
 */
#include <rdma/rdma_cm_sdp.h>

#include "journal.h"
#include "monitor.h"

#define PART_SIZE 48

void rcm_journal_init(struct rcm_journal *journal)
{
	spin_lock_init(&journal->lock);
	INIT_LIST_HEAD(&journal->entries);
}

void rcm_journal_free(struct rcm_journal *journal)
{
	struct rcm_entry *entry, *next;

	list_for_each_entry_safe(entry, next, &journal->entries, node)
		kfree(entry);
}

void rcm_journal_count(struct rcm_namespace *ns, enum cm_reason reason)
{
	unsigned long flags;

	spin_lock_irqsave(&ns->journal.lock, flags);
	ns->journal.counts[reason]++;
	spin_unlock_irqrestore(&ns->journal.lock, flags);
}

/* The client's port differs from try to try. */
static u16 service_port(const struct rcm_portrait *who)
{
	u16 peers = who->passive ? 0 : rcm_address_port(&who->peer);

	return peers ?: rcm_address_port(&who->local);
}

static bool same_host(const union rcm_address *a, const union rcm_address *b)
{
	return a->any.sa_family ? rcm_address_equal(a, b) : !b->any.sa_family;
}

static bool same_port(const struct rcm_portrait *a, const struct rcm_portrait *b)
{
	return a->port_num == b->port_num && !strcmp(a->device, b->device);
}

static bool is_like(const struct rcm_entry *entry, const struct rcm_failure *what,
		    const struct rcm_portrait *who)
{
	return entry->what.reason == what->reason && entry->what.step == what->step &&
	       entry->what.error == what->error && entry->what.reject_code == what->reject_code &&
	       entry->who.passive == who->passive && entry->who.transport == who->transport &&
	       (what->reason != CM_REASON_NO_QP1 || same_port(&entry->who, who)) &&
	       entry->who.acknowledged == who->acknowledged &&
	       service_port(&entry->who) == service_port(who) &&
	       same_host(&entry->who.peer, &who->peer) &&
	       same_host(&entry->who.local, &who->local) &&
	       uid_eq(entry->who.uid, who->uid) && !strcmp(entry->who.owner, who->owner);
}

/*
 * Peers share one part of the journal, and each user but root has one. Root's SDP
 * sockets have a part too, since a preloaded program can fail at every connect.
 */
static bool shares_part(const struct rcm_portrait *a, const struct rcm_portrait *b)
{
	if (a->passive || b->passive)
		return a->passive == b->passive;
	if (!uid_eq(a->uid, b->uid))
		return false;
	return !uid_eq(a->uid, GLOBAL_ROOT_UID) ||
	       (a->port_space == RDMA_PS_SDP && b->port_space == RDMA_PS_SDP);
}

/* Without memory, the oldest entry makes room; NULL if there is none. */
static struct rcm_entry *make_room(struct rcm_journal *journal)
{
	struct rcm_entry *entry = NULL;

	if (journal->length < RDMA_CM_MAX_FAILURES)
		entry = kmalloc(sizeof(*entry), GFP_ATOMIC | __GFP_NOWARN);
	if (entry) {
		list_add_tail(&entry->node, &journal->entries);
		journal->length++;
	}
	return journal->length ? list_last_entry(&journal->entries, struct rcm_entry, node) : NULL;
}

static struct rcm_entry *entry_for(struct rcm_journal *journal, const struct rcm_failure *what,
				   const struct rcm_portrait *who)
{
	struct rcm_entry *entry, *oldest_in_part = NULL;
	unsigned int in_part = 0;

	list_for_each_entry(entry, &journal->entries, node) {
		if (is_like(entry, what, who))
			return entry;
		if (shares_part(&entry->who, who)) {
			oldest_in_part = entry;
			in_part++;
		}
	}
	entry = in_part < PART_SIZE ? make_room(journal) : oldest_in_part;
	if (entry) {
		entry->number = ++journal->last_number;
		entry->times = 0;
	}
	return entry;
}

void rcm_journal_write(struct rcm_namespace *ns, const struct rcm_failure *what,
		       const struct rcm_portrait *who)
{
	struct rcm_journal *journal = &ns->journal;
	struct rcm_entry *entry;
	unsigned long flags;

	spin_lock_irqsave(&journal->lock, flags);
	journal->counts[what->reason]++;
	entry = entry_for(journal, what, who);
	if (entry) {
		list_move(&entry->node, &journal->entries);
		entry->times++;
		entry->real_time = ktime_get_real();
		entry->what = *what;
		entry->who = *who;
	}
	spin_unlock_irqrestore(&journal->lock, flags);
	rcm_monitor_failure(ns, what, who);
}

/* The entry with the lowest number above @after. False if there is none. */
bool rcm_journal_read(struct rcm_journal *journal, u64 after, struct rcm_entry *copy)
{
	struct rcm_entry *entry, *next = NULL;
	unsigned long flags;

	spin_lock_irqsave(&journal->lock, flags);
	list_for_each_entry(entry, &journal->entries, node)
		if (entry->number > after && (!next || entry->number < next->number))
			next = entry;
	if (next)
		*copy = *next;
	spin_unlock_irqrestore(&journal->lock, flags);
	return next;
}
