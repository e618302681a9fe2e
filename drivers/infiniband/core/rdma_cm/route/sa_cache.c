// SPDX-License-Identifier: GPL-2.0
/*
 * Path queries to the subnet administrator (SA). Ids that want the same path share one query,
 * and for a short time its response, so that a connection storm does not overload the SA.
 */
#include <cm_common/sa_cookie.h>
#include <compat/kernel.h>
#include <linux/jhash.h>

#include "route.h"
#include "sa_cache.h"

/* ib_core cannot cancel a query that it is just sending, and a query keeps the module loaded. */
#define MAX_TIMEOUT_MS	60000UL
#define MAX_SLACK_MS	250UL
#define SA_CACHE_LIFETIME	(2 * HZ)

/* For each device. The oldest entry is evicted. */
#define MAX_QUERIES 1024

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

static void rcm_sa_path_free(struct kref *ref)
{
	struct rcm_sa_path *path = container_of(ref, struct rcm_sa_path, ref);

	kfree(path->inbound);
	kfree(path->outbound);
	kfree(path);
}

void rcm_sa_path_put(struct rcm_sa_path *path)
{
	kref_put(&path->ref, rcm_sa_path_free);
}

/* The SA gives one record, without flags. A local daemon such as ibacm may give three. */
static int rcm_sa_store_records(struct rcm_sa_path *path, const struct sa_path_rec *records,
				int count)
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

/* Tells the waiters, and drops the query's reference. */
static void rcm_sa_path_end_query(struct rcm_sa_path *path, int status)
{
	struct rcm_path_waiter *waiter;

	spin_lock(&path->lock);
	path->query = NULL;
	path->status = status;
	path->responded_at = jiffies;
	if (!list_empty(&path->waiters))
		rcm_sa_pacer_query_ended(&path->port->pacer);
	list_for_each_entry(waiter, &path->waiters, node)
		rcm_queue_work(waiter->id, waiter->work);
	spin_unlock(&path->lock);
	rcm_sa_path_put(path);
}

static void rcm_sa_path_callback(int status, struct sa_path_rec *records, cm_path_count_t count,
				 void *context)
{
	struct rcm_sa_path *path = cm_sa_cookie_take(&sa_cookies, context);

	if (path)
		rcm_sa_path_end_query(path, status ?: rcm_sa_store_records(path, records, count));
}

/* A query lasts a little longer than its first id asks for, so that later ids can share it. */
static unsigned long rcm_sa_timeout_with_slack(unsigned long timeout_ms)
{
	timeout_ms = min(timeout_ms, MAX_TIMEOUT_MS);
	return timeout_ms + min(timeout_ms / 8, MAX_SLACK_MS);
}

static int rcm_sa_send_query(struct rcm_sa_path *path, unsigned long timeout_ms, void *sa_cookie)
{
	const struct rcm_path_key *key = &path->key;
	struct sa_path_rec wanted = {
		.sgid = key->sgid,
		.dgid = key->dgid,
		.service_id = key->service_id,
		.pkey = key->pkey,
		.reversible = 1,
		.numb_path = 1,
	};
	ib_sa_comp_mask given = IB_SA_PATH_REC_SERVICE_ID | IB_SA_PATH_REC_PKEY |
				IB_SA_PATH_REC_REVERSIBLE | IB_SA_PATH_REC_NUMB_PATH |
				IB_SA_PATH_REC_SGID | IB_SA_PATH_REC_DGID;

	if (key->by_qos_class) {
		wanted.qos_class = cpu_to_be16(key->class);
		given |= IB_SA_PATH_REC_QOS_CLASS;
	} else {
		wanted.traffic_class = key->class;
		given |= IB_SA_PATH_REC_TRAFFIC_CLASS;
	}
	return ib_sa_path_rec_get(&rcm_sa_client, path->port->ibdev, key->port_num, &wanted, given,
				  timeout_ms, GFP_KERNEL, rcm_sa_path_callback, sa_cookie,
				  &path->query);
}

/* The caller holds the path's lock. Once ib_core has called back, it reuses the number. */
static void rcm_sa_path_cancel_query(struct rcm_sa_path *path)
{
	if (path->number >= 0 && path->query)
		ib_sa_cancel_query(path->number, path->query);
}

/* On success, the callback takes over the query's reference. The caller holds another. */
static int rcm_sa_path_send(struct rcm_sa_path *path, unsigned long timeout_ms)
{
	void *sa_cookie = cm_sa_cookie_alloc(&sa_cookies, path);
	int ret;

	if (!sa_cookie)
		return -ENOMEM;
	ret = rcm_sa_send_query(path, timeout_ms, sa_cookie);
	if (ret < 0) {
		cm_sa_cookie_take(&sa_cookies, sa_cookie);
		return ret;
	}
	spin_lock(&path->lock);
	path->number = ret;
	/* The last waiter may have left while the pacer was sending. */
	if (list_empty(&path->waiters))
		rcm_sa_path_cancel_query(path);
	spin_unlock(&path->lock);
	return 0;
}

static void rcm_sa_path_send_held(struct rcm_paced_query *paced)
{
	struct rcm_sa_path *path = container_of(paced, struct rcm_sa_path, paced);
	long left = path->deadline - jiffies;
	int ret;

	kref_get(&path->ref);
	ret = rcm_sa_path_send(path, jiffies_to_msecs(max(left, 1L)));
	if (ret)
		rcm_sa_path_end_query(path, ret);
	rcm_sa_path_put(path);
}

/* Start a new query. The waiter's work may be queued before this returns. */
static int rcm_sa_path_query(struct rcm_sa_port *port, struct rcm_path_waiter *waiter,
			     const struct rcm_path_key *key, unsigned long timeout_ms)
{
	struct rcm_sa_path *path = kzalloc(sizeof(*path), GFP_KERNEL);
	int ret = 0;

	if (!path)
		return -ENOMEM;
	timeout_ms = rcm_sa_timeout_with_slack(timeout_ms);
	kref_init(&path->ref);
	kref_get(&path->ref);
	path->key = *key;
	path->port = port;
	path->deadline = jiffies + msecs_to_jiffies(timeout_ms);
	path->number = -1;
	path->status = -EINPROGRESS;
	spin_lock_init(&path->lock);
	INIT_LIST_HEAD(&path->waiters);
	list_add(&waiter->node, &path->waiters);

	if (rcm_sa_pacer_admit(&port->pacer, &path->paced, timeout_ms))
		ret = rcm_sa_path_send(path, timeout_ms);
	if (ret) {
		rcm_sa_pacer_query_ended(&port->pacer);
		kfree(path);
		return ret;
	}
	waiter->path = path;
	waiter->from_cache = false;
	return 0;
}

/* A shared query must time out neither before the id's own timeout nor long after it. */
static bool rcm_sa_deadline_suits(const struct rcm_sa_path *path, unsigned long timeout_ms)
{
	unsigned long now = jiffies;

	return time_in_range(path->deadline,
			     now + msecs_to_jiffies(min(timeout_ms, MAX_TIMEOUT_MS)),
			     now + msecs_to_jiffies(rcm_sa_timeout_with_slack(timeout_ms)));
}

/* Add @waiter to @path. Returns false if it cannot use that query. */
bool rcm_sa_path_join(struct rcm_path_waiter *waiter, struct rcm_sa_path *path,
		      unsigned long timeout_ms, bool may_use_cached)
{
	bool suits;

	spin_lock(&path->lock);
	if (path->invalid)
		suits = false;
	else if (path->status == -EINPROGRESS)
		suits = rcm_sa_deadline_suits(path, timeout_ms);
	else
		suits = may_use_cached && !path->status &&
			jiffies - path->responded_at < SA_CACHE_LIFETIME;
	if (suits) {
		kref_get(&path->ref);
		list_add_tail(&waiter->node, &path->waiters);
		waiter->path = path;
		waiter->from_cache = !path->status;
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

void rcm_sa_path_invalidate(struct rcm_sa_path *path)
{
	spin_lock(&path->lock);
	path->invalid = true;
	spin_unlock(&path->lock);
}

/* The waiter's work is not queued after this. It does not wait for ib_core's callback. */
void rcm_sa_path_leave(struct rcm_path_waiter *waiter)
{
	struct rcm_sa_path *path = waiter->path;
	bool was_held = false;

	if (!path)
		return;
	spin_lock(&path->lock);
	list_del(&waiter->node);
	if (path->status == -EINPROGRESS && list_empty(&path->waiters)) {
		path->invalid = true;
		was_held = rcm_sa_pacer_cancel(&path->port->pacer, &path->paced);
		if (!was_held)
			rcm_sa_pacer_query_abandoned(&path->port->pacer);
		rcm_sa_path_cancel_query(path);
	}
	spin_unlock(&path->lock);
	if (was_held)
		rcm_sa_path_put(path);
	waiter->path = NULL;
	rcm_sa_path_put(path);
}

static u32 rcm_sa_cache_hash(const struct rcm_path_key *key)
{
	return jhash(key, sizeof(*key), 0);
}

static struct rcm_sa_path *rcm_sa_cache_find(struct rcm_sa_cache *cache,
					     const struct rcm_path_key *key)
{
	struct rcm_sa_path *path;

	hash_for_each_possible(cache->by_key, path, by_key, rcm_sa_cache_hash(key))
		if (!memcmp(&path->key, key, sizeof(*key)))
			return path;
	return NULL;
}

static void rcm_sa_cache_remove(struct rcm_sa_cache *cache, struct rcm_sa_path *path)
{
	hash_del(&path->by_key);
	list_del(&path->by_age);
	cache->count--;
	rcm_sa_path_put(path);
}

static void rcm_sa_cache_insert(struct rcm_sa_cache *cache, struct rcm_sa_path *path)
{
	struct rcm_sa_path *earlier = rcm_sa_cache_find(cache, &path->key);

	if (earlier)
		rcm_sa_cache_remove(cache, earlier);
	else if (cache->count == MAX_QUERIES)
		rcm_sa_cache_remove(cache,
				    list_first_entry(&cache->by_age, struct rcm_sa_path, by_age));
	kref_get(&path->ref);
	hash_add(cache->by_key, &path->by_key, rcm_sa_cache_hash(&path->key));
	list_add_tail(&path->by_age, &cache->by_age);
	cache->count++;
}

static void rcm_sa_cache_flush(struct rcm_sa_cache *cache)
{
	struct rcm_sa_path *path, *next;

	spin_lock(&cache->lock);
	list_for_each_entry_safe(path, next, &cache->by_age, by_age)
		rcm_sa_cache_remove(cache, path);
	cache->epoch++;
	spin_unlock(&cache->lock);
}

/* Port and device events are rare, and nearly all of them can change a path. */
static void rcm_sa_cache_device_event(struct ib_event_handler *handler, struct ib_event *event)
{
	rcm_sa_cache_flush(container_of(handler, struct rcm_sa_cache, events));
}

int rcm_sa_cache_init(struct rcm_sa_cache *cache, struct ib_device *ibdev)
{
	unsigned int num;

	cache->ports = kcalloc(rdma_end_port(ibdev) + 1, sizeof(*cache->ports), GFP_KERNEL);
	if (!cache->ports)
		return -ENOMEM;
	rdma_for_each_port(ibdev, num) {
		cache->ports[num].ibdev = ibdev;
		rcm_sa_pacer_init(&cache->ports[num].pacer, rcm_sa_path_send_held);
	}
	spin_lock_init(&cache->lock);
	INIT_LIST_HEAD(&cache->by_age);
	hash_init(cache->by_key);
	INIT_IB_EVENT_HANDLER(&cache->events, ibdev, rcm_sa_cache_device_event);
	ib_register_event_handler(&cache->events);
	return 0;
}

/* Called when no id is left on the device. */
void rcm_sa_cache_exit(struct rcm_sa_cache *cache)
{
	unsigned int num;

	ib_unregister_event_handler(&cache->events);
	rcm_sa_cache_flush(cache);
	rdma_for_each_port(cache->events.device, num)
		rcm_sa_pacer_exit(&cache->ports[num].pacer);
	kfree(cache->ports);
}

/* Share a query or start one. Without @may_use_cached, only a pending query is shared. */
int rcm_sa_cache_query(struct rcm_sa_cache *cache, struct rcm_path_waiter *waiter,
		       const struct rcm_path_key *key, unsigned long timeout_ms,
		       bool may_use_cached)
{
	struct rcm_sa_path *path;
	unsigned int epoch;
	bool joined;
	int ret;

	spin_lock(&cache->lock);
	path = rcm_sa_cache_find(cache, key);
	joined = path && rcm_sa_path_join(waiter, path, timeout_ms, may_use_cached);
	epoch = cache->epoch;
	spin_unlock(&cache->lock);
	if (joined)
		return 0;

	ret = rcm_sa_path_query(&cache->ports[key->port_num], waiter, key, timeout_ms);
	if (ret)
		return ret;
	spin_lock(&cache->lock);
	if (epoch == cache->epoch)
		rcm_sa_cache_insert(cache, waiter->path);
	spin_unlock(&cache->lock);
	return 0;
}
