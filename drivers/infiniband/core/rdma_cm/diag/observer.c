// SPDX-License-Identifier: GPL-2.0
/*
 * What ib_cm and iw_cm report about an id, by its tag. The id may be gone, and its namespace
 * too.
 */
#include "diag.h"

static void rcm_observe_count(u64 tag, enum cm_reason reason)
{
	struct rcm_namespace *ns = rcm_namespace_of_tag(tag);

	if (ns)
		rcm_journal_count(ns, reason);
}

static void rcm_observe_failure(u64 tag, enum cm_reason reason, int status)
{
	struct rcm_namespace *ns = rcm_namespace_of_tag(tag);
	unsigned long flags;
	struct rcm_id *id;

	if (!ns)
		return;
	xa_lock_irqsave(&ns->ids, flags);
	id = xa_load(&ns->ids, lower_32_bits(tag));
	if (id)
		rcm_record_failure(id, reason, status, NULL);
	else
		rcm_journal_count(ns, reason);
	xa_unlock_irqrestore(&ns->ids, flags);
}

static void rcm_observe_message(u64 tag, const char *kind, bool sent, bool retransmitted)
{
	struct rcm_namespace *ns = rcm_any_is_monitored() ? rcm_namespace_of_tag(tag) : NULL;
	struct rcm_message passed = { kind, sent, retransmitted };
	unsigned long flags;

	if (!ns || !rcm_is_monitored(ns))
		return;
	xa_lock_irqsave(&ns->ids, flags);
	rcm_monitor_message(ns, lower_32_bits(tag), xa_load(&ns->ids, lower_32_bits(tag)), &passed);
	xa_unlock_irqrestore(&ns->ids, flags);
}

static void rcm_observe_refusal(const struct cm_refusal *refusal)
{
	rcm_journal_refusal(NULL, refusal);
}

static void rcm_observe_unanswered(u64 tag)
{
	struct rcm_namespace *ns = rcm_namespace_of_tag(tag);

	if (ns)
		rcm_record_unanswered_disconnect(ns, lower_32_bits(tag));
}

static const struct cm_observer observer = {
	.failed = rcm_observe_failure,
	.count = rcm_observe_count,
	.message = rcm_observe_message,
	.refused = rcm_observe_refusal,
	.unanswered = rcm_observe_unanswered,
};

void rcm_observer_start(void)
{
	ib_cm_set_observer(&observer);
	iw_cm_set_observer(&observer);
}

void rcm_observer_stop(void)
{
	ib_cm_set_observer(NULL);
	iw_cm_set_observer(NULL);
}
