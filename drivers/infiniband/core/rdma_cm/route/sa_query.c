// SPDX-License-Identifier: GPL-2.0
/* Asking the subnet administrator for a path, on behalf of any number of ids. */
#include <cm_common/sa_cookie.h>
#include <compat/kernel.h>

#include "sa_query.h"

/* ib_core cannot cancel a query that it is just sending, and that one holds the module. */
#define MAX_TIMEOUT_MS	60000UL
#define MAX_SLACK_MS	250UL
#define ANSWER_LIFE	(2 * HZ)

struct ib_sa_client rcm_sa_client;
static struct cm_sa_cookies sa_cookies = CM_SA_COOKIES_INIT(sa_cookies);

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

static void path_free(struct kref *ref)
{
	struct rcm_sa_path *path = container_of(ref, struct rcm_sa_path, ref);

	kfree(path->inbound);
	kfree(path->outbound);
	kfree(path);
}

void rcm_sa_path_put(struct rcm_sa_path *path)
{
	kref_put(&path->ref, path_free);
}

/* The SA gives one record, without flags. A local daemon such as ibacm may give three. */
static int sort_records(struct rcm_sa_path *path, const struct sa_path_rec *records, int count)
{
	const struct sa_path_rec *record;
	struct sa_path_rec **place;
	int ret = -ENODATA;

	for (record = records; record < records + count; record++) {
		if (!record->flags || (record->flags & IB_PATH_GMP)) {
			path->primary = *record;
			ret = 0;
			continue;
		}
		place = record->flags & IB_PATH_INBOUND ? &path->inbound : &path->outbound;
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
	struct rcm_sa_path *path = cm_sa_cookie_take(&sa_cookies, context);
	struct rcm_path_waiter *waiter;

	if (!path)
		return;
	status = status ?: sort_records(path, records, count);
	spin_lock(&path->lock);
	path->query = NULL;
	path->status = status;
	path->answered_at = jiffies;
	list_for_each_entry(waiter, &path->waiters, node)
		rcm_notify(waiter->id, waiter->notice);
	spin_unlock(&path->lock);
	rcm_sa_path_put(path);
}

/* A query lasts a little longer than its first id asks, so that it also suits the next ones. */
static unsigned long with_slack(unsigned long timeout_ms)
{
	timeout_ms = min(timeout_ms, MAX_TIMEOUT_MS);
	return timeout_ms + min(timeout_ms / 8, MAX_SLACK_MS);
}

static int send_query(struct rcm_sa_path *path, struct ib_device *ibdev, unsigned long timeout_ms,
		      void *sa_cookie)
{
	const struct rcm_path_question *question = &path->question;
	struct sa_path_rec wanted = {
		.sgid = question->sgid,
		.dgid = question->dgid,
		.service_id = question->service_id,
		.pkey = question->pkey,
		.reversible = 1,
		.numb_path = 1,
	};
	ib_sa_comp_mask given = IB_SA_PATH_REC_SERVICE_ID | IB_SA_PATH_REC_PKEY |
				IB_SA_PATH_REC_REVERSIBLE | IB_SA_PATH_REC_NUMB_PATH |
				IB_SA_PATH_REC_SGID | IB_SA_PATH_REC_DGID;

	if (question->by_qos_class) {
		wanted.qos_class = cpu_to_be16(question->class);
		given |= IB_SA_PATH_REC_QOS_CLASS;
	} else {
		wanted.traffic_class = question->class;
		given |= IB_SA_PATH_REC_TRAFFIC_CLASS;
	}
	return ib_sa_path_rec_get(&rcm_sa_client, ibdev, question->port_num, &wanted, given,
				  timeout_ms, GFP_KERNEL, answered, sa_cookie, &path->query);
}

/* Start a new query. The notice may come before this returns. */
int rcm_sa_path_ask(struct rcm_path_waiter *waiter, const struct rcm_path_question *question,
		    unsigned long timeout_ms)
{
	struct rcm_sa_path *path = kzalloc(sizeof(*path), GFP_KERNEL);
	void *sa_cookie = path ? cm_sa_cookie_alloc(&sa_cookies, path) : NULL;
	int ret;

	if (!sa_cookie) {
		kfree(path);
		return -ENOMEM;
	}
	kref_init(&path->ref);
	kref_get(&path->ref);
	path->question = *question;
	path->deadline = jiffies + msecs_to_jiffies(with_slack(timeout_ms));
	path->status = -EINPROGRESS;
	spin_lock_init(&path->lock);
	INIT_LIST_HEAD(&path->waiters);
	list_add(&waiter->node, &path->waiters);

	ret = send_query(path, waiter->id->pub.device, with_slack(timeout_ms), sa_cookie);
	if (ret < 0) {
		kfree(cm_sa_cookie_take(&sa_cookies, sa_cookie));
		return ret;
	}
	path->number = ret;
	waiter->path = path;
	waiter->borrowed = false;
	return 0;
}

/* A failure must come neither before the id's own timeout nor long after. */
static bool deadline_suits(const struct rcm_sa_path *path, unsigned long timeout_ms)
{
	unsigned long now = jiffies;

	return time_in_range(path->deadline,
			     now + msecs_to_jiffies(min(timeout_ms, MAX_TIMEOUT_MS)),
			     now + msecs_to_jiffies(with_slack(timeout_ms)));
}

/* False if @path is of no use to this waiter. */
bool rcm_sa_path_join(struct rcm_path_waiter *waiter, struct rcm_sa_path *path,
		      unsigned long timeout_ms, bool may_borrow)
{
	bool suits;

	spin_lock(&path->lock);
	if (path->outdated)
		suits = false;
	else if (path->status == -EINPROGRESS)
		suits = deadline_suits(path, timeout_ms);
	else
		suits = may_borrow && !path->status && jiffies - path->answered_at < ANSWER_LIFE;
	if (suits) {
		kref_get(&path->ref);
		list_add_tail(&waiter->node, &path->waiters);
		waiter->path = path;
		waiter->borrowed = !path->status;
	}
	spin_unlock(&path->lock);
	return suits;
}

int rcm_sa_path_status(struct rcm_sa_path *path)
{
	int status;

	spin_lock(&path->lock);
	status = path->status;
	spin_unlock(&path->lock);
	return status;
}

void rcm_sa_path_outdate(struct rcm_sa_path *path)
{
	spin_lock(&path->lock);
	path->outdated = true;
	spin_unlock(&path->lock);
}

/* No notice is given after this. It does not wait for ib_core's callback. */
void rcm_sa_path_leave(struct rcm_path_waiter *waiter)
{
	struct rcm_sa_path *path = waiter->path;

	if (!path)
		return;
	spin_lock(&path->lock);
	list_del(&waiter->node);
	/* ib_core frees its query, and gives its number to another, after the callback. */
	if (path->query && list_empty(&path->waiters)) {
		path->outdated = true;
		ib_sa_cancel_query(path->number, path->query);
	}
	spin_unlock(&path->lock);
	waiter->path = NULL;
	rcm_sa_path_put(path);
}
