/* SPDX-License-Identifier: GPL-2.0 */
/* Our state for each RDMA device. */
#ifndef RDMA_CM_DEVICE_H
#define RDMA_CM_DEVICE_H

#include "route/sa_cache.h"

/* An administrator's defaults for a port. Read and written without a lock. */
struct rcm_port_defaults {
	enum ib_gid_type gid_type;
	u8 tos;
};

/**
 * struct rcm_device - our state for one RDMA device
 * @ibdev: constant
 * @has_iwarp: constant
 * @index: constant; grows in the order of registration
 * @users: held by each id on the device and by lookups; removal waits for zero
 * @unused: completed when @users is zero
 * @lock: guards the next three; nests outside an id's spinlock
 * @ids: the ids that get DEVICE_REMOVAL
 * @closed: removal has begun, and no id can be attached
 * @closed_to_user: the same for userspace ids, whose removal begins earlier
 * @paths: on InfiniBand, recent path queries; has a lock of its own
 * @rcu: lookups take no lock
 * @defaults: indexed by port number
 */
struct rcm_device {
	struct ib_device *ibdev;
	bool has_iwarp;
	u32 index;
	refcount_t users;
	struct completion unused;
	spinlock_t lock;	/* see above */
	struct list_head ids;
	bool closed;
	bool closed_to_user;
	struct rcm_sa_cache paths;
	struct rcu_head rcu;
	struct rcm_port_defaults defaults[];
};

/* Where an id's packets come from. Holds the device, and the GID entry if any. */
struct rcm_source {
	struct rcm_device *dev;
	u32 port_num;
	const struct ib_gid_attr *gid;
};

/* device.c; each device that is returned has to be put */
#define RCM_HAS_IWARP XA_MARK_1

extern struct ib_client rcm_client;

struct rcm_device *rcm_device_get(struct ib_device *ibdev);
struct rcm_device *rcm_device_named(const char *name, const struct net *net);
struct rcm_device *rcm_device_next_marked(struct rcm_device *previous, xa_mark_t mark);
void rcm_device_put(struct rcm_device *dev);
bool rcm_device_closed_to(struct rcm_device *dev, struct rcm_id *id);
int rcm_attach(struct rcm_id *id, struct rcm_source *source);
void rcm_detach(struct rcm_id *id);

static inline struct rcm_device *rcm_device_next(struct rcm_device *previous)
{
	return rcm_device_next_marked(previous, XA_PRESENT);
}

#endif /* RDMA_CM_DEVICE_H */
