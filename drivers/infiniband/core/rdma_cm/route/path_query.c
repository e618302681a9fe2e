// SPDX-License-Identifier: GPL-2.0
/*
 * Route resolution on InfiniBand. An id may use a path from the SA cache, but no event tells
 * us if the peer's LID has changed since. So the id keeps its query until the peer responds to
 * its REQ. If that takes long, it rechecks: it queries the SA again and, if the path has
 * changed, withdraws the REQ and sends a new one.
 */
#include <compat/timer.h>
#include <rdma/ib_cm_path.h>

#include "../cm_path/hooks.h"
#include "../transport/ib.h"
#include "route.h"

/* By then ib_cm has retransmitted the REQ three times. */
#define RECHECK_DELAY			msecs_to_jiffies(300)
#define RECHECK_TIMEOUT_MS	4000

/**
 * struct rcm_path_query - an id's path, from the SA query to the peer's first response
 * @waiter: the id's use of a shared query
 * @req_timer: started when the REQ is sent; queues RCM_WORK_PATH_RECHECK
 * @rechecking: @waiter has left the first query, and may have no query at all
 * @key: constant
 * @req: the request, for sending it along another path
 * @data: its private data
 *
 * The id's call_lock guards it until the route is resolved, and then its handler_lock.
 */
struct rcm_path_query {
	struct rcm_path_waiter waiter;
	struct timer_list req_timer;
	bool rechecking;
	struct rcm_path_key key;
	struct ib_cm_req_param req;
	u8 data[IB_CM_REQ_PRIVATE_DATA_SIZE];
};

/*
 * The SA gets an IPv4 ToS as the QoS class, and otherwise the top of the flow info as the
 * traffic class.
 */
static void rcm_path_query_key(struct rcm_id *id, struct rcm_path_key *key)
{
	const union rcm_address *src = rcm_src(&id->pub);

	*key = (struct rcm_path_key) {
		.service_id = rdma_get_service_id(&id->pub, &rcm_dst(&id->pub)->any),
		.port_num = id->pub.port_num,
		.pkey = cpu_to_be16(ib_addr_get_pkey(rcm_dev_addr(id))),
		.by_qos_class = src->any.sa_family == AF_INET,
	};
	rdma_read_gids(&id->pub, &key->sgid, &key->dgid);
	if (key->by_qos_class)
		key->class = rcm_options(id).tos;
	else if (src->any.sa_family == AF_IB)
		key->class = ntohl(src->ib.sib_flowinfo) >> 20;
	else
		key->class = ntohl(src->v6.sin6_flowinfo) >> 20;
}

/* A cached path is safe only if a REQ along it will soon show whether it is still valid. */
static bool rcm_may_use_cached_path(struct rcm_id *id)
{
	return id->pub.qp_type != IB_QPT_UD && !rcm_cm_path_in_use(id) && !id->is_resolver_id;
}

static void rcm_path_query_req_timer_fn(struct timer_list *timer)
{
	struct rcm_path_query *query = container_of(timer, struct rcm_path_query, req_timer);

	rcm_queue_work(query->waiter.id, RCM_WORK_PATH_RECHECK);
}

/*
 * The caller holds call_lock, which the result waits for. Unless *@done is set, the id's work
 * item gets RCM_WORK_ROUTE_DONE later.
 */
int rcm_path_query_start(struct rcm_id *id, unsigned long timeout_ms, bool *done)
{
	struct rcm_path_query *query = kzalloc(sizeof(*query), GFP_KERNEL);
	int ret;

	if (!query)
		return rcm_fail(id, CM_REASON_NO_MEMORY, -ENOMEM);
	query->waiter.id = id;
	query->waiter.work = RCM_WORK_ROUTE_DONE;
	timer_setup(&query->req_timer, rcm_path_query_req_timer_fn, 0);
	rcm_path_query_key(id, &query->key);
	ret = rcm_sa_cache_query(&id->dev->paths, &query->waiter, &query->key, timeout_ms,
				 rcm_may_use_cached_path(id));
	if (ret) {
		kfree(query);
		return rcm_fail(id, rcm_sa_reason(ret), ret);
	}
	id->path_query = query;
	*done = query->waiter.from_cache;
	return 0;
}

static struct sa_path_rec *rcm_path_rec_dup(const struct sa_path_rec *record)
{
	return record ? kmemdup(record, sizeof(*record), GFP_KERNEL) : NULL;
}

static int rcm_path_query_commit(struct rcm_id *id, const struct rcm_sa_path *path)
{
	struct sa_path_rec *inbound = rcm_path_rec_dup(path->inbound),
			   *outbound = rcm_path_rec_dup(path->outbound);
	bool copied = !inbound == !path->inbound && !outbound == !path->outbound;

	lockdep_assert_held(&id->call_lock);
	if (copied) {
		rcm_set_path(id, &path->primary);
		swap(id->pub.route.path_rec_inbound, inbound);
		swap(id->pub.route.path_rec_outbound, outbound);
	}
	kfree(inbound);
	kfree(outbound);
	return copied ? 0 : -ENOMEM;
}

/* Called under call_lock, once the SA has responded. Returns the status for the event. */
int rcm_path_query_finish(struct rcm_id *id)
{
	struct rcm_sa_path *path = id->path_query->waiter.path;
	int status = rcm_sa_path_status(path) ?: rcm_path_query_commit(id, path);

	if (status)
		rcm_fail(id, rcm_sa_reason(status), status);
	if (status || id->pub.qp_type == IB_QPT_UD)
		rcm_path_query_end(id);
	return status;
}

void rcm_path_query_end(struct rcm_id *id)
{
	struct rcm_path_query *query = id->path_query;

	if (!query)
		return;
	id->path_query = NULL;
	timer_delete_sync(&query->req_timer);
	rcm_sa_path_leave(&query->waiter);
	kfree(query);
}

/* @req has been sent along the id's route. Keep a copy, in case the path has to be changed. */
void rcm_path_query_req_sent(struct rcm_id *id, const struct ib_cm_req_param *req)
{
	struct rcm_path_query *query = id->path_query;

	query->req = *req;
	memcpy(query->data, req->private_data, sizeof(query->data));
	mod_timer(&query->req_timer, jiffies + RECHECK_DELAY);
}

/* Called inside an event. A REJ that no consumer has sent may come from the LID's new owner. */
void rcm_path_query_peer_responded(struct rcm_id *id, const struct ib_cm_event *event)
{
	struct rcm_path_query *query = id->path_query;

	if (query && query->waiter.path && event->event == IB_CM_REJ_RECEIVED &&
	    event->param.rej_rcvd.reason != IB_CM_REJ_CONSUMER_DEFINED)
		rcm_sa_path_invalidate(query->waiter.path);
	rcm_path_query_end(id);
}

/* Returns true if the path should be queried again. */
static bool rcm_path_query_begin_recheck(struct rcm_path_query *query)
{
	if (query->rechecking)
		return true;
	rcm_sa_path_invalidate(query->waiter.path);
	if (!query->waiter.from_cache)
		return false;
	rcm_sa_path_leave(&query->waiter);
	query->waiter.work = RCM_WORK_PATH_RECHECK;
	query->rechecking = true;
	return true;
}

/* Returns 0 for a path, the SA's refusal, or -EINPROGRESS if the work will be queued again. */
static int rcm_path_query_again(struct rcm_id *id, struct rcm_path_query *query)
{
	int status = 0;

	if (!query->waiter.path)
		status = rcm_sa_cache_query(&id->dev->paths, &query->waiter, &query->key,
					    RECHECK_TIMEOUT_MS, true);
	status = status ?: rcm_sa_path_status(query->waiter.path);
	if (!status || status == -EINPROGRESS || rcm_sa_reason(status) == CM_REASON_SA_REFUSED)
		return status;
	/* A subnet manager that is moving LIDs may not respond for a while, so try again. */
	rcm_sa_path_leave(&query->waiter);
	mod_timer(&query->req_timer, jiffies + HZ);
	return -EINPROGRESS;
}

static bool rcm_path_has_changed(struct sa_path_rec *old, struct sa_path_rec *new)
{
	return sa_path_get_dlid(old) != sa_path_get_dlid(new) ||
	       sa_path_get_slid(old) != sa_path_get_slid(new) || old->sl != new->sl;
}

static int rcm_path_query_restart_req(struct rcm_id *id, struct rcm_path_query *query)
{
	int ret;

	mutex_lock(&id->call_lock);
	ret = rcm_path_query_commit(id, query->waiter.path);
	mutex_unlock(&id->call_lock);
	if (ret)
		return rcm_fail(id, CM_REASON_NO_MEMORY, ret);
	rcm_ib_set_req_route(id, &query->req, query->data);
	return ib_send_cm_req(rcm_conn(id), &query->req);
}

/* Called inside an event: the REQ still has no response, or the second query has ended. */
int rcm_path_query_recheck(struct rcm_id *id)
{
	struct rcm_path_query *query = id->path_query;
	struct rdma_cm_event event = {};
	int status;

	if (!query)
		return 0;
	if (rcm_allows(id, RCM_GOT_RESPONSE) && rcm_path_query_begin_recheck(query)) {
		status = rcm_path_query_again(id, query);
		if (status == -EINPROGRESS)
			return 0;
		if ((status || rcm_path_has_changed(&id->path, &query->waiter.path->primary)) &&
		    ib_cm_withdraw_req(rcm_conn(id)))
			event.status = status ? rcm_fail(id, CM_REASON_SA_REFUSED, status) :
						rcm_path_query_restart_req(id, query);
	}
	rcm_path_query_end(id);
	return event.status ? rcm_deliver_event(id, RCM_GOT_NO_ANSWER, &event) : 0;
}
