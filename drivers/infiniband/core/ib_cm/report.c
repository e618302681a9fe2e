// SPDX-License-Identifier: GPL-2.0
/* Telling the tracepoints and the observer of failures and messages. */
#include <cm_common/observer.h>

#include "receive.h"

static const struct cm_observer __rcu *observer;

void ib_cm_set_observer(const struct cm_observer *new)
{
	rcu_assign_pointer(observer, new);
	if (!new)
		synchronize_rcu();
}
EXPORT_SYMBOL_GPL(ib_cm_set_observer);

void ib_cm_set_tag(struct ib_cm_id *cm_id, u64 tag)
{
	/* The observer finds its own id by the tag, and must see that id whole. */
	smp_wmb();
	WRITE_ONCE(to_ibcm_id(cm_id)->tag, tag);
}
EXPORT_SYMBOL_GPL(ib_cm_set_tag);

u8 ib_cm_repeats(struct ib_cm_id *cm_id, bool *acknowledged)
{
	struct ibcm_id *id = to_ibcm_id(cm_id);

	/* For display: a stale value does no harm. */
	*acknowledged = !READ_ONCE(id->listens) && data_race(id->request.acknowledged);
	return READ_ONCE(id->repeats);
}
EXPORT_SYMBOL_GPL(ib_cm_repeats);

static u64 tag_of(const struct ibcm_id *id)
{
	return id ? READ_ONCE(id->tag) : 0;
}

void ibcm_mishap(const struct ibcm_id *id, enum cm_reason reason, int status)
{
	trace_icm_failure(id, reason, status);
	cm_observe(observer, count, tag_of(id), reason);
}

void ibcm_report_failure(const struct ibcm_id *id, enum cm_reason reason, int status)
{
	/* If its consumer lets go just now, the observer gets a tag that it no longer knows. */
	if (!id || data_race(id->orphan)) {
		ibcm_mishap(id, reason, status);
		return;
	}
	trace_icm_failure(id, reason, status);
	cm_observe(observer, failed, tag_of(id), reason, status);
}

void ibcm_report_refusal(const struct ibcm_rx *rx, enum cm_reason reason)
{
	const struct ibcm_msg *msg = &rx->msg;
	struct cm_refusal refusal = {
		.device = rx->sender.port->dev->ibdev,
		.port_num = rx->sender.port->num,
		.gid = rx->back.ah.grh.sgid_attr,
		.service_id = msg->kind == IBCM_REQ ? msg->req.service_id :
						      msg->sidr_req.service_id,
		.private_data = msg->data,
		.reason = reason,
	};

	if (!ibcm_is_request(rx)) {
		ibcm_mishap(NULL, reason, 0);
		return;
	}
	trace_icm_failure(rx->child, reason, 0);
	cm_observe(observer, refused, &refusal);
}

void ibcm_report_message(const struct ibcm_id *id, enum ibcm_kind kind, bool sent, bool repeat)
{
	u64 tag = tag_of(id);

	if (tag)
		cm_observe(observer, message, tag, ibcm_kind_name(kind), sent, repeat);
}
