// SPDX-License-Identifier: GPL-2.0
/*
 * rdma_resolve_ib_service(): ask the subnet administrator (SA) for the service records with an ID
 * or a name. This takes the place of rdma_resolve_addr(): the first record becomes the id's
 * destination.
 */
#include <cm_common/sa_cookie.h>
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>

#include "../port.h"
#include "route.h"

/* The call has no parameter for it. */
#define SERVICE_TIMEOUT_MS	2000
/* As many as fit into the largest reply that userspace can ask for. */
#define MAX_SERVICE_RECORDS	372U

/**
 * struct rcm_service_query - an id's query for service records, until its event
 * @id: the id; constant
 * @memcg: who pays for the records of a userspace id; constant
 * @number: ib_core's number for the query; under the id's call_lock
 * @sa_query: ib_core's query, which is valid while @sa_cookie is set
 * @sa_cookie: NULL once ib_core has called back
 * @status: the result
 * @records: the SA's response, unless @status is an error
 * @count: how many there are
 *
 * rcm_service_lock guards @sa_cookie. The callback writes the last three fields before it queues
 * the id's work, which reads them.
 */
struct rcm_service_query {
	struct rcm_id *id;
	struct mem_cgroup *memcg;
	int number;
	struct ib_sa_query *sa_query;
	void *sa_cookie;
	int status;
	struct sa_service_rec *records;
	unsigned int count;
};

static struct cm_sa_cookies sa_cookies = CM_SA_COOKIES_INIT(sa_cookies);
/* Held from taking a cookie to the last use of its query, so that a destroy need not wait. */
static DEFINE_SPINLOCK(rcm_service_lock);

static void rcm_service_callback(int status, struct sa_service_rec *records, unsigned int count,
				 void *context)
{
	struct sa_service_rec *copy = NULL;
	struct rcm_service_query *query;

	count = min(count, MAX_SERVICE_RECORDS);
	if (!status && !count)
		status = -ENODATA;
	if (!status) {
		copy = kmemdup(records, count * sizeof(*records), GFP_KERNEL);
		status = copy ? 0 : -ENOMEM;
	}

	spin_lock(&rcm_service_lock);
	query = cm_sa_cookie_take(&sa_cookies, context);
	if (query) {
		query->sa_cookie = NULL;
		query->status = status;
		query->count = count;
		swap(query->records, copy);
		rcm_queue_work(query->id, RCM_WORK_SERVICE_DONE);
	}
	spin_unlock(&rcm_service_lock);
	kfree(copy);
}

/* No work is queued after this. It does not wait for ib_core's callback. */
void rcm_service_query_end(struct rcm_id *id)
{
	struct rcm_service_query *query = id->service_query;

	if (!query)
		return;
	spin_lock(&rcm_service_lock);
	if (query->sa_cookie) {
		cm_sa_cookie_take(&sa_cookies, query->sa_cookie);
		if (query->number >= 0)
			ib_sa_cancel_query(query->number, query->sa_query);
	}
	spin_unlock(&rcm_service_lock);
	id->service_query = NULL;
	mem_cgroup_put(query->memcg);
	kfree(query->records);
	kfree(query);
}

/* Returns ib_core's number for the query. With neither an ID nor a name, every record matches. */
static int rcm_service_send_query(struct rcm_service_query *query,
				  const struct rdma_ucm_ib_service *service)
{
	struct rdma_cm_id *pub = &query->id->pub;
	struct sa_service_rec wanted = {};
	ib_sa_comp_mask given = 0;

	if (service->flags & RDMA_USER_CM_IB_SERVICE_FLAG_ID) {
		wanted.id = cpu_to_be64(service->service_id);
		given |= IB_SA_SERVICE_REC_SERVICE_ID;
	}
	if (service->flags & RDMA_USER_CM_IB_SERVICE_FLAG_NAME) {
		/* The SA compares all 64 bytes, and a name ends with a NUL. */
		memcpy(wanted.name, service->service_name,
		       strnlen(service->service_name, sizeof(wanted.name) - 1));
		given |= IB_SA_SERVICE_REC_SERVICE_NAME;
	}
	return ib_sa_service_rec_get(&rcm_sa_client, pub->device, pub->port_num, &wanted, given,
				     SERVICE_TIMEOUT_MS, GFP_KERNEL, rcm_service_callback,
				     query->sa_cookie, &query->sa_query);
}

static int rcm_service_query_start(struct rcm_id *id, const struct rdma_ucm_ib_service *service)
{
	struct rcm_service_query *query;
	int ret;

	if (!id->dev)
		return rcm_fail(id, CM_REASON_NO_DEVICE_YET, -EINVAL);
	if (!rdma_cap_ib_sa(id->pub.device, id->pub.port_num))
		return rcm_fail(id, CM_REASON_NEEDS_INFINIBAND, -EOPNOTSUPP);
	query = kzalloc(sizeof(*query), GFP_KERNEL);
	if (!query)
		return rcm_fail(id, CM_REASON_NO_MEMORY, -ENOMEM);
	id->service_query = query;
	query->id = id;
	if (rcm_is_user(id))
		query->memcg = get_mem_cgroup_from_mm(current->mm);
	query->sa_cookie = cm_sa_cookie_alloc(&sa_cookies, query);
	ret = query->sa_cookie ? rcm_service_send_query(query, service) : -ENOMEM;
	query->number = ret;
	if (ret >= 0)
		return 0;
	rcm_service_query_end(id);
	return rcm_fail(id, rcm_sa_reason(ret), ret);
}

int rdma_resolve_ib_service(struct rdma_cm_id *pub, struct rdma_ucm_ib_service *ibs)
{
	struct rcm_id *id = to_rcm_id(pub);
	int ret;

	mutex_lock(&id->call_lock);
	ret = rcm_check(id, RCM_RESOLVE_SERVICE) ?: rcm_service_query_start(id, ibs);
	if (!ret)
		rcm_step(id, RCM_RESOLVE_SERVICE);
	rcm_unlock(id, &id->call_lock);
	return ret;
}
EXPORT_SYMBOL(rdma_resolve_ib_service);

/*
 * The id's own copy, charged to its cgroup. That can wait for the cgroup's reclaim, which the
 * callback must not do: it would hold up the port's other MADs.
 */
static struct sa_service_rec *rcm_service_records_for_id(const struct rcm_service_query *query)
{
	struct mem_cgroup *previous = set_active_memcg(query->memcg);
	struct sa_service_rec *records;
	unsigned int i;

	records = kmemdup(query->records, query->count * sizeof(*records), GFP_KERNEL_ACCOUNT);
	set_active_memcg(previous);
	/* ib_core leaves this field uninitialized. */
	for (i = 0; records && i < query->count; i++)
		memset(records[i].reserved, 0, sizeof(records[i].reserved));
	return records;
}

static int rcm_service_commit(struct rcm_id *id, const struct rcm_service_query *query)
{
	struct sa_service_rec *records = rcm_service_records_for_id(query);
	struct rdma_route *route = &id->pub.route;
	union rcm_address dst;

	if (!records)
		return -ENOMEM;
	rcm_address_make_zero(&dst, AF_IB);
	dst.ib.sib_pkey = records[0].pkey;
	dst.ib.sib_sid = records[0].id;
	memcpy(&dst.ib.sib_addr, records[0].gid, sizeof(dst.ib.sib_addr));
	rcm_port_set_addresses(id, NULL, &dst);
	rdma_addr_set_dgid(rcm_dev_addr(id), (union ib_gid *)&dst.ib.sib_addr);
	ib_addr_set_pkey(rcm_dev_addr(id), ntohs(records[0].pkey));

	route->service_recs = records;
	/* Userspace can query the records at any time, without our locks. */
	smp_store_release(&route->num_service_recs, query->count);
	return 0;
}

/* Called inside an event, once the SA has responded or the query has failed. */
int rcm_service_complete(struct rcm_id *id)
{
	struct rdma_cm_event event = {};
	struct rcm_cell cell;

	mutex_lock(&id->call_lock);
	if (rcm_allows(id, RCM_SERVICE_FOUND)) {
		event.status = id->service_query->status ?:
			       rcm_service_commit(id, id->service_query);
		if (event.status == -ENODATA)
			rcm_fail(id, CM_REASON_SERVICE_UNKNOWN, event.status);
		else if (event.status)
			rcm_fail(id, rcm_sa_reason(event.status), event.status);
	}
	rcm_service_query_end(id);
	cell = rcm_step(id, event.status ? RCM_SERVICE_NOT_FOUND : RCM_SERVICE_FOUND);
	mutex_unlock(&id->call_lock);
	return rcm_call_handler(id, cell, &event);
}

void rcm_service_records_free(struct rcm_id *id)
{
	kfree(id->pub.route.service_recs);
}
