// SPDX-License-Identifier: GPL-2.0
/*
 * Route resolution on InfiniBand. An id may borrow the answer that another has
 * just had, and no event tells us if the peer's LID has changed since. So the id
 * keeps its share until its REQ is answered. If that takes long it asks again,
 * and sends the REQ anew should the path be another.
 */
#include <rdma/ib_cm_path.h>

#include "../cm_path/cm_path.h"
#include "../device.h"

/* Three early copies have had their chance. */
#define SILENCE			msecs_to_jiffies(300)
#define SECOND_TIMEOUT_MS	4000

/**
 * struct rcm_path_query - an id's path, from the question to the peer's first answer
 * @waiter: its share in a query
 * @silence: runs from the REQ
 * @doubted: @waiter has left the first query, and may have none
 * @question: constant
 * @req: the request, for sending it anew
 * @data: its private data
 *
 * Under the id's call_lock until the route is resolved, then under its handler_lock.
 */
struct rcm_path_query {
	struct rcm_path_waiter waiter;
	struct timer_list silence;
	bool doubted;
	struct rcm_path_question question;
	struct ib_cm_req_param req;
	u8 data[IB_CM_REQ_PRIVATE_DATA_SIZE];
};

/* The SA takes a ToS for a class of service, and the top of a flow word for a traffic class. */
static void make_question(struct rcm_id *id, struct rcm_path_question *question)
{
	const union rcm_address *src = rcm_src(&id->pub);

	*question = (struct rcm_path_question) {
		.service_id = rdma_get_service_id(&id->pub, &rcm_dst(&id->pub)->any),
		.port_num = id->pub.port_num,
		.pkey = cpu_to_be16(ib_addr_get_pkey(rcm_dev_addr(id))),
		.by_qos_class = src->any.sa_family == AF_INET,
	};
	rdma_read_gids(&id->pub, &question->sgid, &question->dgid);
	if (question->by_qos_class)
		question->class = rcm_options(id).tos;
	else if (src->any.sa_family == AF_IB)
		question->class = ntohl(src->ib.sib_flowinfo) >> 20;
	else
		question->class = ntohl(src->v6.sin6_flowinfo) >> 20;
}

/* Only where a REQ will show soon whether the path is still good. */
static bool may_borrow(struct rcm_id *id)
{
	return id->pub.qp_type != IB_QPT_UD && !id->detour && !rcm_wants_detour(id) &&
	       !rcm_is_scout(id);
}

static void silence_over(struct timer_list *timer)
{
	struct rcm_path_query *query = container_of(timer, struct rcm_path_query, silence);

	rcm_notify(query->waiter.id, RCM_NOTICE_PATH_DOUBT);
}

/* Under call_lock, which the result waits for. Unless it is *@done, a notice follows. */
int rcm_path_query_start(struct rcm_id *id, unsigned long timeout_ms, bool *done)
{
	struct rcm_path_query *query = kzalloc(sizeof(*query), GFP_KERNEL);
	int ret;

	if (!query)
		return rcm_fail(id, CM_REASON_NO_MEMORY, -ENOMEM);
	query->waiter.id = id;
	query->waiter.notice = RCM_NOTICE_ROUTE_DONE;
	timer_setup(&query->silence, silence_over, 0);
	make_question(id, &query->question);
	ret = rcm_path_cache_ask(&id->dev->paths, &query->waiter, &query->question, timeout_ms,
				 may_borrow(id));
	if (ret) {
		kfree(query);
		return rcm_fail(id, rcm_sa_reason(ret), ret);
	}
	id->path_query = query;
	*done = query->waiter.borrowed;
	return 0;
}

static struct sa_path_rec *copy_of(const struct sa_path_rec *record)
{
	return record ? kmemdup(record, sizeof(*record), GFP_KERNEL) : NULL;
}

static int take_answer(struct rcm_id *id, const struct rcm_sa_path *path)
{
	struct sa_path_rec *inbound = copy_of(path->inbound), *outbound = copy_of(path->outbound);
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

/* Under call_lock, once the answer is in. Returns the status for the event. */
int rcm_path_query_finish(struct rcm_id *id)
{
	struct rcm_sa_path *path = id->path_query->waiter.path;
	int status = rcm_sa_path_status(path) ?: take_answer(id, path);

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
	timer_delete_sync(&query->silence);
	rcm_sa_path_leave(&query->waiter);
	kfree(query);
}

/* @req has been sent along the id's route, with @status. Passes that on. */
int rcm_path_query_watch(struct rcm_id *id, const struct ib_cm_req_param *req, int status)
{
	struct rcm_path_query *query = id->path_query;

	if (!query || status)
		return status;
	query->req = *req;
	memcpy(query->data, req->private_data, sizeof(query->data));
	mod_timer(&query->silence, jiffies + SILENCE);
	return 0;
}

/* Inside an event. A REJ that is not the listener's may be from the LID's new owner. */
void rcm_path_query_heard(struct rcm_id *id, const struct ib_cm_event *event)
{
	struct rcm_path_query *query = id->path_query;

	if (query && query->waiter.path && event->event == IB_CM_REJ_RECEIVED &&
	    event->param.rej_rcvd.reason != IB_CM_REJ_CONSUMER_DEFINED)
		rcm_sa_path_outdate(query->waiter.path);
	rcm_path_query_end(id);
}

/* True if the path is one to ask for again. */
static bool doubt(struct rcm_path_query *query)
{
	if (query->doubted)
		return true;
	rcm_sa_path_outdate(query->waiter.path);
	if (!query->waiter.borrowed)
		return false;
	rcm_sa_path_leave(&query->waiter);
	query->waiter.notice = RCM_NOTICE_PATH_DOUBT;
	query->doubted = true;
	return true;
}

/* 0 for a path, -EINPROGRESS if another notice follows, or the SA's refusal. */
static int ask_again(struct rcm_id *id, struct rcm_path_query *query)
{
	int status = 0;

	if (!query->waiter.path)
		status = rcm_path_cache_ask(&id->dev->paths, &query->waiter, &query->question,
					    SECOND_TIMEOUT_MS, true);
	status = status ?: rcm_sa_path_status(query->waiter.path);
	if (!status || status == -EINPROGRESS || rcm_sa_reason(status) == CM_REASON_SA_REFUSED)
		return status;
	/* A manager that is moving LIDs may well be silent for a while. */
	rcm_sa_path_leave(&query->waiter);
	mod_timer(&query->silence, jiffies + HZ);
	return -EINPROGRESS;
}

static bool leads_elsewhere(struct sa_path_rec *old, struct sa_path_rec *new)
{
	return sa_path_get_dlid(old) != sa_path_get_dlid(new) ||
	       sa_path_get_slid(old) != sa_path_get_slid(new) || old->sl != new->sl;
}

static int send_anew(struct rcm_id *id, struct rcm_path_query *query)
{
	int ret;

	mutex_lock(&id->call_lock);
	ret = take_answer(id, query->waiter.path);
	mutex_unlock(&id->call_lock);
	if (ret)
		return rcm_fail(id, CM_REASON_NO_MEMORY, ret);
	rcm_ib_aim_request(id, &query->req, query->data);
	return ib_send_cm_req(rcm_conn(id), &query->req);
}

/* Inside an event: the REQ is still unanswered, or the second query has ended. */
int rcm_path_doubt_report(struct rcm_id *id)
{
	struct rcm_path_query *query = id->path_query;
	struct rdma_cm_event event = {};
	int status;

	if (!query)
		return 0;
	if (rcm_allows(id, RCM_GOT_RESPONSE) && doubt(query)) {
		status = ask_again(id, query);
		if (status == -EINPROGRESS)
			return 0;
		if ((status || leads_elsewhere(&id->path, &query->waiter.path->primary)) &&
		    ib_cm_withdraw_req(rcm_conn(id)))
			event.status = status ? rcm_fail(id, CM_REASON_SA_REFUSED, status) :
						send_anew(id, query);
	}
	rcm_path_query_end(id);
	return event.status ? rcm_report(id, RCM_GOT_NO_ANSWER, &event) : 0;
}
