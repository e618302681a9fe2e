/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RDMA_CM_SA_CACHE_H
#define RDMA_CM_SA_CACHE_H

#include <linux/hashtable.h>

#include "../event.h"

/* All that the SA is told. A hash key, without padding. */
struct rcm_path_key {
	union ib_gid sgid;
	union ib_gid dgid;
	__be64 service_id;
	u32 port_num;
	__be16 pkey;
	bool by_qos_class;	/* else by traffic class */
	u8 class;
};

/**
 * struct rcm_sa_path - one query for a path, and then its answer
 * @ref: held by the cache, by ib_core until it has called back, and by each id
 * @question: constant
 * @deadline: constant: when ib_core gives up, in jiffies
 * @by_key: in the cache, under its lock
 * @by_age: likewise
 * @lock: guards the rest; nests inside the cache's and outside an id's spinlock
 * @waiters: struct rcm_path_waiter
 * @query: ib_core's, until it has called back
 * @number: of @query
 * @status: -EINPROGRESS; then 0, or why there is no path. From then on it is
 *	constant, like what follows @outdated.
 * @outdated: no other id is to have it
 * @responded_at: in jiffies
 * @primary: the answer
 * @inbound: between subnets, the way to us, or NULL
 * @outbound: likewise, from us
 */
struct rcm_sa_path {
	struct kref ref;
	struct rcm_path_key key;
	unsigned long deadline;
	struct hlist_node by_key;
	struct list_head by_age;
	spinlock_t lock;	/* see above */
	struct list_head waiters;
	struct ib_sa_query *query;
	int number;
	int status;
	bool invalid;
	unsigned long responded_at;
	struct sa_path_rec primary;
	struct sa_path_rec *inbound;
	struct sa_path_rec *outbound;
};

/**
 * struct rcm_path_waiter - an id's share in a struct rcm_sa_path
 * @id: is given @notice when the answer comes
 * @notice: an enum rcm_work
 * @borrowed: the answer was there before the id asked, and no notice comes
 * @path: held; NULL until the id has asked
 * @node: in @path's waiters, under its lock
 */
struct rcm_path_waiter {
	struct rcm_id *id;
	u8 work;
	bool from_cache;
	struct rcm_sa_path *path;
	struct list_head node;
};

/**
 * struct rcm_sa_cache - one device's recent queries
 * @events: of the device, which outdate them all
 * @lock: guards the rest
 * @epoch: counts those events
 * @count: of queries
 * @by_age: oldest first
 * @by_key: at most one for each
 */
struct rcm_sa_cache {
	struct ib_event_handler events;
	spinlock_t lock;	/* see above */
	unsigned int epoch;
	unsigned int count;
	struct list_head by_age;
	DECLARE_HASHTABLE(by_key, 7);
};

/* sa_path.c */
int rcm_sa_path_query(struct rcm_path_waiter *waiter, const struct rcm_path_key *key,
		      unsigned long timeout_ms);
bool rcm_sa_path_join(struct rcm_path_waiter *waiter, struct rcm_sa_path *path,
		      unsigned long timeout_ms, bool may_use_cached);
int rcm_sa_path_status(struct rcm_sa_path *path);
void rcm_sa_path_invalidate(struct rcm_sa_path *path);
void rcm_sa_path_leave(struct rcm_path_waiter *waiter);
void rcm_sa_path_put(struct rcm_sa_path *path);

/* path_cache.c */
void rcm_sa_cache_init(struct rcm_sa_cache *cache, struct ib_device *ibdev);
void rcm_sa_cache_exit(struct rcm_sa_cache *cache);
int rcm_sa_cache_query(struct rcm_sa_cache *cache, struct rcm_path_waiter *waiter,
		       const struct rcm_path_key *key, unsigned long timeout_ms,
		       bool may_use_cached);

#endif /* RDMA_CM_SA_CACHE_H */
