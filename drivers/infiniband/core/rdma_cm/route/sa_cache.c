// SPDX-License-Identifier: GPL-2.0
/* Finding a recent query for the same path, so that a storm does not fall on the SA. */
#include <linux/jhash.h>

#include "sa_query.h"

/* For each device. The oldest gives way. */
#define MAX_QUERIES 1024

static u32 hash_of(const struct rcm_path_question *question)
{
	return jhash(question, sizeof(*question), 0);
}

static struct rcm_sa_path *find(struct rcm_path_cache *cache,
				const struct rcm_path_question *question)
{
	struct rcm_sa_path *path;

	hash_for_each_possible(cache->by_question, path, by_question, hash_of(question))
		if (!memcmp(&path->question, question, sizeof(*question)))
			return path;
	return NULL;
}

static void drop(struct rcm_path_cache *cache, struct rcm_sa_path *path)
{
	hash_del(&path->by_question);
	list_del(&path->by_age);
	cache->count--;
	rcm_sa_path_put(path);
}

static void insert(struct rcm_path_cache *cache, struct rcm_sa_path *path)
{
	struct rcm_sa_path *earlier = find(cache, &path->question);

	if (earlier)
		drop(cache, earlier);
	else if (cache->count == MAX_QUERIES)
		drop(cache, list_first_entry(&cache->by_age, struct rcm_sa_path, by_age));
	kref_get(&path->ref);
	hash_add(cache->by_question, &path->by_question, hash_of(&path->question));
	list_add_tail(&path->by_age, &cache->by_age);
	cache->count++;
}

static void drop_all(struct rcm_path_cache *cache)
{
	struct rcm_sa_path *path, *next;

	spin_lock(&cache->lock);
	list_for_each_entry_safe(path, next, &cache->by_age, by_age)
		drop(cache, path);
	cache->epoch++;
	spin_unlock(&cache->lock);
}

/* Every event of a port or device is rare, and nearly each can change a path. */
static void device_event(struct ib_event_handler *handler, struct ib_event *event)
{
	drop_all(container_of(handler, struct rcm_path_cache, events));
}

void rcm_path_cache_start(struct rcm_path_cache *cache, struct ib_device *ibdev)
{
	spin_lock_init(&cache->lock);
	INIT_LIST_HEAD(&cache->by_age);
	hash_init(cache->by_question);
	INIT_IB_EVENT_HANDLER(&cache->events, ibdev, device_event);
	ib_register_event_handler(&cache->events);
}

/* When no id is left on the device. */
void rcm_path_cache_stop(struct rcm_path_cache *cache)
{
	ib_unregister_event_handler(&cache->events);
	drop_all(cache);
}

/* Share a query or start one. Without @may_borrow, only one that is still unanswered. */
int rcm_path_cache_ask(struct rcm_path_cache *cache, struct rcm_path_waiter *waiter,
		       const struct rcm_path_question *question, unsigned long timeout_ms,
		       bool may_borrow)
{
	struct rcm_sa_path *path;
	unsigned int epoch;
	bool joined;
	int ret;

	spin_lock(&cache->lock);
	path = find(cache, question);
	joined = path && rcm_sa_path_join(waiter, path, timeout_ms, may_borrow);
	epoch = cache->epoch;
	spin_unlock(&cache->lock);
	if (joined)
		return 0;

	ret = rcm_sa_path_ask(waiter, question, timeout_ms);
	if (ret)
		return ret;
	spin_lock(&cache->lock);
	if (epoch == cache->epoch)
		insert(cache, waiter->path);
	spin_unlock(&cache->lock);
	return 0;
}
