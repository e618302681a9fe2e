/* SPDX-License-Identifier: GPL-2.0 */
/* Shared path queries to the subnet administrator (SA), and the cache of their responses. */
#ifndef RDMA_CM_SA_CACHE_H
#define RDMA_CM_SA_CACHE_H

#include <linux/hashtable.h>

#include "../event.h"
#include "sa_pacer.h"

/* Everything that goes into a query. It is a hash key, so it must have no padding. */
struct rcm_path_key {
	union ib_gid sgid;
	union ib_gid dgid;
	__be64 service_id;
	u32 port_num;
	__be16 pkey;
	bool by_qos_class;	/* else by traffic class */
	u8 class;
};

/* A port as the source of path queries. @ibdev is constant, and @pacer has its own lock. */
struct rcm_sa_port {
	struct ib_device *ibdev;
	struct rcm_sa_pacer pacer;
};

/**
 * struct rcm_sa_path - one path query, and then its response
 * @ref: held by the cache, by each waiter, and by the query until it has ended
 * @key: constant
 * @port: constant; valid only while there is a waiter, or the pacer is sending the query
 * @paced: belongs to that port's pacer
 * @deadline: constant: when ib_core times the query out, in jiffies
 * @by_key: in the cache's hash table, under the cache's lock
 * @by_age: in the cache's list, under the same lock
 * @lock: guards the rest; nests inside the cache's lock and outside an id's spinlock
 * @waiters: a list of struct rcm_path_waiter
 * @query: ib_core's query, until it has called back
 * @number: ib_core's id for @query; negative until that has been sent
 * @status: -EINPROGRESS; then 0, or why there is no path. From then on it is
 *	constant, and so are the fields after @invalid.
 * @invalid: no further id may use it
 * @responded_at: in jiffies
 * @primary: the path
 * @inbound: between subnets, the path towards us, or NULL
 * @outbound: between subnets, the path away from us, or NULL
 */
struct rcm_sa_path {
	struct kref ref;
	struct rcm_path_key key;
	struct rcm_sa_port *port;
	struct rcm_paced_query paced;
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
 * struct rcm_path_waiter - an id that uses a struct rcm_sa_path
 * @id: constant
 * @work: the enum rcm_work that is queued for @id when the SA responds
 * @from_cache: the response was there already, so no work is queued
 * @path: held; NULL until the id has made its query
 * @node: in the waiters of @path, under its lock
 *
 * But for @node, it is guarded like the struct rcm_path_query that contains it.
 */
struct rcm_path_waiter {
	struct rcm_id *id;
	u8 work;
	bool from_cache;
	struct rcm_sa_path *path;
	struct list_head node;
};

/**
 * struct rcm_sa_cache - one device's recent path queries
 * @events: any event of the device empties the cache
 * @ports: constant; indexed by port number
 * @lock: guards the rest
 * @epoch: counts those events
 * @count: how many queries are cached
 * @by_age: the queries, oldest first
 * @by_key: the same, with at most one for each key
 */
struct rcm_sa_cache {
	struct ib_event_handler events;
	struct rcm_sa_port *ports;
	spinlock_t lock;	/* see above */
	unsigned int epoch;
	unsigned int count;
	struct list_head by_age;
	DECLARE_HASHTABLE(by_key, 7);
};

/* The cache's entries */
bool rcm_sa_path_join(struct rcm_path_waiter *waiter, struct rcm_sa_path *path,
		      unsigned long timeout_ms, bool may_use_cached);
int rcm_sa_path_status(struct rcm_sa_path *path);
void rcm_sa_path_invalidate(struct rcm_sa_path *path);
void rcm_sa_path_leave(struct rcm_path_waiter *waiter);
void rcm_sa_path_put(struct rcm_sa_path *path);

/* The cache */
int rcm_sa_cache_init(struct rcm_sa_cache *cache, struct ib_device *ibdev);
void rcm_sa_cache_exit(struct rcm_sa_cache *cache);
int rcm_sa_cache_query(struct rcm_sa_cache *cache, struct rcm_path_waiter *waiter,
		       const struct rcm_path_key *key, unsigned long timeout_ms,
		       bool may_use_cached);

#endif /* RDMA_CM_SA_CACHE_H */
