// SPDX-License-Identifier: GPL-2.0
/*
 * The journal: a namespace's latest failures, which outlive their ids. A failure that recurs
 * takes one entry, so a client that retries for ever does not push other entries out.
 */
#include "diag.h"

#define QUOTA_ENTRIES 48

void rcm_journal_init(struct rcm_journal *journal)
{
	spin_lock_init(&journal->lock);
	INIT_LIST_HEAD(&journal->entries);
}

void rcm_journal_free(struct rcm_journal *journal)
{
	struct rcm_journal_entry *entry, *next;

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

/* The server's port. The client's differs at each attempt, so it is not compared. */
static u16 rcm_journal_service_port(const struct rcm_id_info *id_info)
{
	u16 peers = id_info->passive ? 0 : rcm_address_port(&id_info->peer);

	return peers ?: rcm_address_port(&id_info->local);
}

static bool rcm_journal_same_host(const union rcm_address *a, const union rcm_address *b)
{
	return a->any.sa_family ? rcm_address_equal(a, b) : !b->any.sa_family;
}

static bool rcm_journal_same_port(const struct rcm_id_info *a, const struct rcm_id_info *b)
{
	return a->port_num == b->port_num && !strcmp(a->device, b->device);
}

static bool rcm_journal_entry_matches(const struct rcm_journal_entry *entry,
				      const struct rcm_failure *failure,
				      const struct rcm_id_info *id_info)
{
	return entry->failure.reason == failure->reason && entry->failure.step == failure->step &&
	       entry->failure.error == failure->error &&
	       entry->failure.reject_code == failure->reject_code &&
	       entry->failure.unused_vrf == failure->unused_vrf &&
	       entry->id_info.vrf == id_info->vrf &&
	       entry->id_info.passive == id_info->passive &&
	       entry->id_info.transport == id_info->transport &&
	       ((failure->reason != CM_REASON_NO_QP1 &&
		 failure->reason != CM_REASON_QP1_IN_ERROR) ||
		rcm_journal_same_port(&entry->id_info, id_info)) &&
	       entry->id_info.acknowledged == id_info->acknowledged &&
	       rcm_journal_service_port(&entry->id_info) == rcm_journal_service_port(id_info) &&
	       rcm_journal_same_host(&entry->id_info.peer, &id_info->peer) &&
	       rcm_journal_same_host(&entry->id_info.local, &id_info->local) &&
	       uid_eq(entry->id_info.uid, id_info->uid) &&
	       !strcmp(entry->id_info.owner, id_info->owner);
}

/*
 * Do two failures count against the same QUOTA_ENTRIES? All requests from peers share one
 * quota, and each user but root has one. Root's sockets have one too, since a preloaded
 * application can fail at every connect.
 */
static bool rcm_journal_shares_quota(const struct rcm_id_info *a, const struct rcm_id_info *b)
{
	if (a->passive || b->passive)
		return a->passive == b->passive;
	if (!uid_eq(a->uid, b->uid))
		return false;
	return !uid_eq(a->uid, GLOBAL_ROOT_UID) ||
	       (a->port_space == b->port_space && rcm_port_space(a->port_space)->socket_owner);
}

/* A new entry or, if the journal is full or memory is short, the oldest. NULL if there is none. */
static struct rcm_journal_entry *rcm_journal_make_room(struct rcm_journal *journal)
{
	struct rcm_journal_entry *entry = NULL;

	if (journal->length < RDMA_CM_MAX_FAILURES)
		entry = kmalloc(sizeof(*entry), GFP_ATOMIC | __GFP_NOWARN);
	if (entry) {
		list_add_tail(&entry->node, &journal->entries);
		journal->length++;
	}
	return journal->length ?
		       list_last_entry(&journal->entries, struct rcm_journal_entry, node) :
		       NULL;
}

static struct rcm_journal_entry *rcm_journal_get_entry(struct rcm_journal *journal,
						       const struct rcm_failure *failure,
						       const struct rcm_id_info *id_info)
{
	struct rcm_journal_entry *entry, *oldest_in_quota = NULL;
	unsigned int in_quota = 0;

	list_for_each_entry(entry, &journal->entries, node) {
		if (rcm_journal_entry_matches(entry, failure, id_info))
			return entry;
		if (rcm_journal_shares_quota(&entry->id_info, id_info)) {
			oldest_in_quota = entry;
			in_quota++;
		}
	}
	entry = in_quota < QUOTA_ENTRIES ? rcm_journal_make_room(journal) : oldest_in_quota;
	if (entry) {
		entry->number = ++journal->last_number;
		entry->times = 0;
	}
	return entry;
}

void rcm_journal_add(struct rcm_journal *journal, const struct rcm_failure *failure,
		     const struct rcm_id_info *id_info)
{
	struct rcm_journal_entry *entry;
	unsigned long flags;

	spin_lock_irqsave(&journal->lock, flags);
	journal->counts[failure->reason]++;
	entry = rcm_journal_get_entry(journal, failure, id_info);
	if (entry) {
		list_move(&entry->node, &journal->entries);
		entry->times++;
		entry->real_time = ktime_get_real();
		entry->failure = *failure;
		entry->id_info = *id_info;
	}
	spin_unlock_irqrestore(&journal->lock, flags);
}

void rcm_journal_write(struct rcm_namespace *ns, const struct rcm_failure *failure,
		       const struct rcm_id_info *id_info)
{
	rcm_journal_add(&ns->journal, failure, id_info);
	rcm_monitor_failure(ns, failure, id_info);
}

/* Copy the entry that has the details of the id @serial. Returns false if there is none. */
bool rcm_journal_find_id(struct rcm_journal *journal, u32 serial, struct rcm_journal_entry *copy)
{
	struct rcm_journal_entry *entry;
	unsigned long flags;
	bool found = false;

	spin_lock_irqsave(&journal->lock, flags);
	list_for_each_entry(entry, &journal->entries, node) {
		if (entry->id_info.serial == serial) {
			*copy = *entry;
			found = true;
			break;
		}
	}
	spin_unlock_irqrestore(&journal->lock, flags);
	return found;
}

/*
 * The latest time at which an entry shows the peer's host of @id_info to have answered that local
 * address, or 0. The start of the id's connect or state stands for the time of that answer.
 */
ktime_t rcm_journal_last_answer(struct rcm_journal *journal, const struct rcm_id_info *id_info)
{
	struct rcm_journal_entry *entry;
	const struct rcm_id_info *past;
	unsigned long flags;
	ktime_t latest = 0;

	spin_lock_irqsave(&journal->lock, flags);
	list_for_each_entry(entry, &journal->entries, node) {
		past = &entry->id_info;
		if ((past->state == RCM_ESTABLISHED || past->acknowledged ||
		     entry->failure.reason == CM_REASON_PEER_REJECTED) &&
		    past->roce_version == id_info->roce_version &&
		    rcm_journal_same_port(past, id_info) &&
		    rcm_journal_same_host(&past->peer, &id_info->peer) &&
		    rcm_journal_same_host(&past->local, &id_info->local))
			latest = max(latest, past->since);
	}
	spin_unlock_irqrestore(&journal->lock, flags);
	return latest;
}

/* Copy the entry with the lowest number above @after. Returns false if there is none. */
bool rcm_journal_read(struct rcm_journal *journal, u64 after, struct rcm_journal_entry *copy)
{
	struct rcm_journal_entry *entry, *next = NULL;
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
