// SPDX-License-Identifier: GPL-2.0
/* Finding a recent query for the same path, so that a storm does not fall on the SA. */
#include <linux/jhash.h>

#include "sa_query.h"

/* For each device. The oldest gives way. */
#define MAX_QUERIES 1024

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

/* Every event of a port or device is rare, and nearly each can change a path. */
static void rcm_sa_cache_device_event(struct ib_event_handler *handler, struct ib_event *event)
{
	rcm_sa_cache_flush(container_of(handler, struct rcm_sa_cache, events));
}

void rcm_sa_cache_init(struct rcm_sa_cache *cache, struct ib_device *ibdev)
{
	spin_lock_init(&cache->lock);
	INIT_LIST_HEAD(&cache->by_age);
	hash_init(cache->by_key);
	INIT_IB_EVENT_HANDLER(&cache->events, ibdev, rcm_sa_cache_device_event);
	ib_register_event_handler(&cache->events);
}

/* When no id is left on the device. */
void rcm_sa_cache_exit(struct rcm_sa_cache *cache)
{
	ib_unregister_event_handler(&cache->events);
	rcm_sa_cache_flush(cache);
}

/* Share a query or start one. Without @may_borrow, only one that is still unanswered. */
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

	ret = rcm_sa_path_query(waiter, key, timeout_ms);
	if (ret)
		return ret;
	spin_lock(&cache->lock);
	if (epoch == cache->epoch)
		rcm_sa_cache_insert(cache, waiter->path);
	spin_unlock(&cache->lock);
	return 0;
}
