// SPDX-License-Identifier: GPL-2.0
/* Reporting of failures and messages to the tracepoints and to rdma_cm's observer. */
#include <cm_common/observer.h>

#include "core.h"

static const struct cm_observer __rcu *iwcm_observer;

void iw_cm_set_observer(const struct cm_observer *new)
{
	rcu_assign_pointer(iwcm_observer, new);
	if (!new)
		synchronize_rcu_expedited();
}
EXPORT_SYMBOL_GPL(iw_cm_set_observer);

void iw_cm_set_tag(struct iw_cm_id *cm_id, u64 tag)
{
	/* The observer looks up its own id by the tag, and must find that id fully set up. */
	smp_wmb();
	WRITE_ONCE(to_iwcm_id(cm_id)->tag, tag);
}
EXPORT_SYMBOL_GPL(iw_cm_set_tag);

void iwcm_report_failure(const struct iwcm_id *id, enum cm_reason reason, int status)
{
	trace_iwcm_failure(id, reason, status);
	if (!id)
		cm_observe(iwcm_observer, count, 0, reason);
	else if (reason == CM_REASON_DRIVER_EVENT_UNEXPECTED || READ_ONCE(id->given_up))
		cm_observe(iwcm_observer, count, READ_ONCE(id->tag), reason);
	else
		cm_observe(iwcm_observer, failed, READ_ONCE(id->tag), reason, status);
}

/*
 * Report the message that corresponds to a step, if there is one. The driver owns the wire, so we
 * infer each message from the call or the event that goes with it.
 */
void iwcm_report_message(const struct iwcm_id *id, enum iwcm_input input,
			 const struct iwcm_cell *cell)
{
	static const char * const received[IWCM_INPUTS] = {
		[IWCM_NEW_REQUEST] = "request",
		[IWCM_GOT_REPLY] = "reply",
		[IWCM_GOT_REFUSAL] = "refusal",
		[IWCM_GOT_CLOSE] = "close",
	};
	const char *kind = received[input];
	u64 tag = READ_ONCE(id->tag);
	bool sent = !kind;

	if (input == IWCM_CONNECT)
		kind = "request";
	else if (input == IWCM_ACCEPT)
		kind = "reply";
	else if (cell->action == IWCM_REJECT_REQUEST)
		kind = "refusal";
	else if (cell->action == IWCM_CLOSE_QP)
		kind = "close";
	if (!kind)
		return;
	trace_iwcm_message(id, sent, kind);
	if (tag)
		cm_observe(iwcm_observer, message, tag, kind, sent, false);
}
