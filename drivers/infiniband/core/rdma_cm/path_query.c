// SPDX-License-Identifier: GPL-2.0
/* Route resolution on InfiniBand: asking the subnet administrator for a path. */
#include <cm_common/ticket.h>
#include <compat/kernel.h>

#include "id.h"

/* ib_core cannot cancel a query that it is just sending, and that one holds its id. */
#define MAX_TIMEOUT_MS 60000UL

struct ib_sa_client rcm_sa_client;
static struct cm_tickets tickets = CM_TICKETS_INIT(tickets);

/**
 * struct rcm_path_query - one attempt
 * @id: whose it is; holds a reference until ib_core has called back
 * @query: ib_core's; NULL once it has called back. Under the id's spinlock.
 * @number: of @query
 * @status: 0, or why there is no path
 * @primary: the answer
 * @inbound: between subnets, the way to us, or NULL
 * @outbound: likewise, from us
 *
 * The callback owns the results, and after it the id's mailbox does.
 */
struct rcm_path_query {
	struct rcm_id *id;
	struct ib_sa_query *query;
	int number;
	int status;
	struct sa_path_rec primary;
	struct sa_path_rec *inbound;
	struct sa_path_rec *outbound;
};

/* The SA gives one record, without flags. A local daemon such as ibacm may give three. */
static int sort_records(struct rcm_path_query *query, const struct sa_path_rec *records, int count)
{
	const struct sa_path_rec *record;
	struct sa_path_rec **place;
	int ret = -ENODATA;

	for (record = records; record < records + count; record++) {
		if (!record->flags || (record->flags & IB_PATH_GMP)) {
			query->primary = *record;
			ret = 0;
			continue;
		}
		place = record->flags & IB_PATH_INBOUND ? &query->inbound : &query->outbound;
		if (*place || !(record->flags & (IB_PATH_INBOUND | IB_PATH_OUTBOUND)))
			continue;
		*place = kmemdup(record, sizeof(*record), GFP_KERNEL);
		if (!*place)
			return -ENOMEM;
	}
	return ret;
}

static void answered(int status, struct sa_path_rec *records, cm_path_count_t count, void *context)
{
	struct rcm_path_query *query = cm_ticket_redeem(&tickets, context);
	struct rcm_id *id;

	if (!query)
		return;
	id = query->id;
	query->status = status ?: sort_records(query, records, count);
	spin_lock_irq(&id->lock);
	query->query = NULL;
	spin_unlock_irq(&id->lock);
	rcm_notify(id, RCM_NOTICE_ROUTE_DONE);
	rcm_id_put(id);
}

/* The SA takes a ToS for a class of service, and the top of a flow word for a traffic class. */
static ib_sa_comp_mask add_class(struct rcm_id *id, struct sa_path_rec *wanted)
{
	const union rcm_address *src = rcm_src(&id->pub);

	if (src->any.sa_family == AF_INET) {
		wanted->qos_class = cpu_to_be16(rcm_options(id).tos);
		return IB_SA_PATH_REC_QOS_CLASS;
	}
	wanted->traffic_class = ntohl(src->any.sa_family == AF_IB ? src->ib.sib_flowinfo :
								    src->v6.sin6_flowinfo) >> 20;
	return IB_SA_PATH_REC_TRAFFIC_CLASS;
}

enum cm_reason rcm_sa_reason(int status)
{
	switch (status) {
	case -EAGAIN:
		return CM_REASON_SA_UNKNOWN;
	case -ETIMEDOUT:
		return CM_REASON_SA_SILENT;
	case -EINVAL:
	case -ENODATA:
		return CM_REASON_SA_REFUSED;
	case -ENETRESET:
		return CM_REASON_GROUP_LOST;
	case -ENOMEM:
		return CM_REASON_NO_MEMORY;
	default:
		return CM_REASON_SA_QUERY_FAILED;
	}
}

/* Under call_lock, which the result waits for. */
int rcm_path_query_start(struct rcm_id *id, unsigned long timeout_ms)
{
	struct rcm_path_query *query = kzalloc(sizeof(*query), GFP_KERNEL);
	struct sa_path_rec wanted = {
		.service_id = rdma_get_service_id(&id->pub, &rcm_dst(&id->pub)->any),
		.pkey = cpu_to_be16(ib_addr_get_pkey(rcm_dev_addr(id))),
		.reversible = 1,
		.numb_path = 1,
	};
	ib_sa_comp_mask given = IB_SA_PATH_REC_SERVICE_ID | IB_SA_PATH_REC_PKEY |
				IB_SA_PATH_REC_REVERSIBLE | IB_SA_PATH_REC_NUMB_PATH |
				IB_SA_PATH_REC_SGID | IB_SA_PATH_REC_DGID | add_class(id, &wanted);
	void *ticket = query ? cm_ticket_issue(&tickets, query) : NULL;
	int ret;

	if (!ticket) {
		kfree(query);
		return rcm_fail(id, CM_REASON_NO_MEMORY, -ENOMEM);
	}
	rdma_read_gids(&id->pub, &wanted.sgid, &wanted.dgid);
	query->id = id;
	kref_get(&id->ref);
	ret = ib_sa_path_rec_get(&rcm_sa_client, id->pub.device, id->pub.port_num, &wanted, given,
				 min(timeout_ms, MAX_TIMEOUT_MS), GFP_KERNEL, answered, ticket,
				 &query->query);
	if (ret < 0) {
		rcm_id_put(id);
		kfree(cm_ticket_redeem(&tickets, ticket));
		return rcm_fail(id, rcm_sa_reason(ret), ret);
	}
	query->number = ret;
	id->path_query = query;
	return 0;
}

/* Under call_lock, once the answer is in. Returns the status for the event. */
int rcm_path_query_finish(struct rcm_id *id)
{
	struct rcm_path_query *query = id->path_query;
	int status = query->status;

	if (status) {
		rcm_fail(id, rcm_sa_reason(status), status);
	} else {
		rcm_set_path(id, &query->primary);
		swap(id->pub.route.path_rec_inbound, query->inbound);
		swap(id->pub.route.path_rec_outbound, query->outbound);
	}
	rcm_path_query_free(id);
	return status;
}

/* For a destroy, which does not wait for the callback. */
void rcm_path_query_cancel(struct rcm_id *id)
{
	struct rcm_path_query *query = id->path_query;

	if (!query)
		return;
	/* ib_core frees its query, and gives its number to another, after the callback. */
	spin_lock_irq(&id->lock);
	if (query->query)
		ib_sa_cancel_query(query->number, query->query);
	spin_unlock_irq(&id->lock);
}

void rcm_path_query_free(struct rcm_id *id)
{
	struct rcm_path_query *query = id->path_query;

	if (!query)
		return;
	id->path_query = NULL;
	kfree(query->inbound);
	kfree(query->outbound);
	kfree(query);
}
