/* SPDX-License-Identifier: GPL-2.0 */
/* The cache of address handles. */
#ifndef IB_CM_AH_CACHE_H
#define IB_CM_AH_CACHE_H

#include <rdma/ib_verbs.h>

struct ibcm_port;

/*
 * Everything that decides where and how a packet is sent. It is a hash key, so
 * ibcm_av_init() zeroes the padding. The pointers are only compared.
 */
struct ibcm_av {
	const struct ibcm_port *port;
	const struct ib_gid_attr *source;
	union ib_gid dgid;
	union {
		struct ib_ah_attr ib;
		struct roce_ah_attr roce;
	};
	u32 flow_label;
	u8 flags;
	u8 sl;
	u8 rate;
	u8 hop_limit;
	u8 traffic_class;
};

/**
 * struct ibcm_ah - an address handle that many messages may share
 * @ah: the driver's handle
 * @ref: held by the cache, and by each send until it has completed
 * @uses: how often the cache has handed it out; a lost update does no harm
 * @av: the key
 * @port: whose cache counts it
 * @generation: of the host's network configuration, from before @ah was created
 * @expires: when the cache drops it, in jiffies
 * @in_table: for lookups, which use RCU
 * @in_port: in the port's list, oldest first
 * @rcu: frees the struct
 *
 * ibcm_ah_lock guards the two lists. The fields from @av to @expires are constant.
 */
struct ibcm_ah {
	struct ib_ah *ah;
	refcount_t ref;
	u32 uses;
	struct ibcm_av av;
	struct ibcm_port *port;
	u32 generation;
	unsigned long expires;
	struct hlist_node in_table;
	struct list_head in_port;
	struct rcu_head rcu;
};

/**
 * struct ibcm_ah_cache - a port's part of the cache
 * @entries: each a struct ibcm_ah; under ibcm_ah_lock
 * @room: how many more entries are allowed; under the same lock
 * @pending: counts the port's handles, cached or not, and those being created
 * @expire_work: drops the entries that have expired or are stale
 */
struct ibcm_ah_cache {
	struct list_head entries;
	u32 room;
	atomic_t pending;
	struct delayed_work expire_work;
};

int ibcm_ah_caches_init(void);
void ibcm_ah_caches_exit(void);
void ibcm_ah_cache_init(struct ibcm_port *port);
void ibcm_ah_cache_invalidate(struct ibcm_port *port);
void ibcm_ah_cache_exit(struct ibcm_port *port);

void ibcm_av_init(struct ibcm_av *av, const struct ibcm_port *port,
		  const struct rdma_ah_attr *attr);
u32 ibcm_av_hash(const struct ibcm_av *av);
bool ibcm_av_equal(const struct ibcm_av *a, const struct ibcm_av *b);

bool ibcm_ah_is_current(const struct ibcm_ah *entry);
bool ibcm_ah_is_cached(struct ibcm_port *port, const struct rdma_ah_attr *attr);
void ibcm_ah_prepare(struct ibcm_port *port, struct rdma_ah_attr *attr);
struct ibcm_ah *ibcm_ah_get(struct ibcm_port *port, struct rdma_ah_attr *attr);
struct ibcm_ah *ibcm_ah_get_unshared(struct ibcm_port *port, struct rdma_ah_attr *attr);
void ibcm_ah_put(struct ibcm_ah *entry, bool may_sleep);

#endif /* IB_CM_AH_CACHE_H */
