/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RDMA_CM_SA_PATH_H
#define RDMA_CM_SA_PATH_H

#include <linux/hashtable.h>

#include "../id.h"

/* All that the SA is told. A hash key, without padding. */
struct rcm_path_question {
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
 * @by_question: in the cache, under its lock
 * @by_age: likewise
 * @lock: guards the rest; nests inside the cache's and outside an id's spinlock
 * @waiters: struct rcm_path_waiter
 * @query: ib_core's, until it has called back
 * @number: of @query
 * @status: -EINPROGRESS; then 0, or why there is no path. From then on it is
 *	constant, like what follows @outdated.
 * @outdated: no other id is to have it
 * @answered_at: in jiffies
 * @primary: the answer
 * @inbound: between subnets, the way to us, or NULL
 * @outbound: likewise, from us
 */
struct rcm_sa_path {
	struct kref ref;
	struct rcm_path_question question;
	unsigned long deadline;
	struct hlist_node by_question;
	struct list_head by_age;
	spinlock_t lock;	/* see above */
	struct list_head waiters;
	struct ib_sa_query *query;
	int number;
	int status;
	bool outdated;
	unsigned long answered_at;
	struct sa_path_rec primary;
	struct sa_path_rec *inbound;
	struct sa_path_rec *outbound;
};

/**
 * struct rcm_path_waiter - an id's share in a struct rcm_sa_path
 * @id: is given @notice when the answer comes
 * @notice: an enum rcm_notice
 * @borrowed: the answer was there before the id asked, and no notice comes
 * @path: held; NULL until the id has asked
 * @node: in @path's waiters, under its lock
 */
struct rcm_path_waiter {
	struct rcm_id *id;
	u8 notice;
	bool borrowed;
	struct rcm_sa_path *path;
	struct list_head node;
};

/**
 * struct rcm_path_cache - one device's recent queries
 * @events: of the device, which outdate them all
 * @lock: guards the rest
 * @epoch: counts those events
 * @count: of queries
 * @by_age: oldest first
 * @by_question: at most one for each
 */
struct rcm_path_cache {
	struct ib_event_handler events;
	spinlock_t lock;	/* see above */
	unsigned int epoch;
	unsigned int count;
	struct list_head by_age;
	DECLARE_HASHTABLE(by_question, 7);
};

/* sa_path.c */
int rcm_sa_path_ask(struct rcm_path_waiter *waiter, const struct rcm_path_question *question,
		    unsigned long timeout_ms);
bool rcm_sa_path_join(struct rcm_path_waiter *waiter, struct rcm_sa_path *path,
		      unsigned long timeout_ms, bool may_borrow);
int rcm_sa_path_status(struct rcm_sa_path *path);
void rcm_sa_path_outdate(struct rcm_sa_path *path);
void rcm_sa_path_leave(struct rcm_path_waiter *waiter);
void rcm_sa_path_put(struct rcm_sa_path *path);

/* path_cache.c */
void rcm_path_cache_start(struct rcm_path_cache *cache, struct ib_device *ibdev);
void rcm_path_cache_stop(struct rcm_path_cache *cache);
int rcm_path_cache_ask(struct rcm_path_cache *cache, struct rcm_path_waiter *waiter,
		       const struct rcm_path_question *question, unsigned long timeout_ms,
		       bool may_borrow);

#endif /* RDMA_CM_SA_PATH_H */
