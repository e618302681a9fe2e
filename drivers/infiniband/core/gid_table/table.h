/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The GID table: an index that finds a GID entry of any device without a search through
 * every port.
 *
 * ib_core owns each port's table of slots, and remains the authority on them. We keep a
 * hint for each slot, which records what the slot held when we last read it. A hint holds
 * no reference to the entry, because a reference would keep ib_core from reusing the slot.
 */
#ifndef GID_TABLE_TABLE_H
#define GID_TABLE_TABLE_H

#include <linux/hash.h>
#include <linux/rhashtable.h>
#include <rdma/gid_table.h>
#include <rdma/ib_cache.h>

/*
 * What a slot held when it was last read. It never changes, and is freed after an RCU grace
 * period. @ndev is only compared, because it may have been freed.
 */
struct gid_hint {
	struct hlist_node by_interface;
	u32 interface_hash;
	enum ib_gid_type type;
	struct ib_device *ibdev;
	u32 port_num;
	u32 slot;
	union ib_gid gid;
	const struct net_device *ndev;
	struct rhlist_head by_gid;
	struct rcu_head rcu;
};

/**
 * struct gid_port - the hints for one port
 * @ibdev: the device, or NULL for a port that has no GIDs, such as an iWARP port;
 *	constant
 * @num: the port number; constant
 * @slots: the size of the port's GID table; constant
 * @pending_changes: how many changes ib_core has announced that @hints may not reflect
 *	yet
 * @refresh_work: reads the port's table again after a change
 * @lock: guards @hints
 * @hints: the hint for each slot, or NULL where the slot is empty
 */
struct gid_port {
	struct ib_device *ibdev;
	u32 num;
	u32 slots;
	atomic_t pending_changes;
	struct delayed_work refresh_work;
	struct mutex lock;	/* see above */
	struct gid_hint **hints;
};

/*
 * A device. Its own fields are constant while it is in gid_devices. @ports is indexed by
 * port number.
 */
struct gid_device {
	struct ib_device *ibdev;
	struct ib_event_handler events;
	struct gid_port ports[];
};

/*
 * The devices by their ib_core index, which is the order of registration. Readers use RCU
 * or, if they sleep, gid_devices_lock.
 */
extern struct xarray gid_devices;
extern struct rw_semaphore gid_devices_lock;

/* In gid_devices, this marks the devices that have an InfiniBand port. */
#define GID_HAS_INFINIBAND XA_MARK_1

/*
 * ib_core finds an entry in one of a port's first slots very quickly. To keep up with that, a
 * lookup hashes and compares whole words, inline, instead of calling jhash() and memcmp().
 */
static inline bool gid_equal(const union ib_gid *a, const union ib_gid *b)
{
	return a->global.interface_id == b->global.interface_id &&
	       a->global.subnet_prefix == b->global.subnet_prefix;
}

static inline u32 gid_hash_words(const union ib_gid *gid, unsigned long extra)
{
	u64 hash = ((__force u64)gid->global.subnet_prefix + extra) * GOLDEN_RATIO_64;

	/* A product carries a difference only upwards, so only its top bits are well mixed. */
	return hash_64(rol64(hash, 32) ^ be64_to_cpu(gid->global.interface_id), 32);
}

static inline u32 gid_hash(const void *gid, u32 len, u32 seed)
{
	return swab32(gid_hash_words(gid, seed));
}

static inline u32 gid_interface_hash(const union ib_gid *gid, const struct net_device *ndev)
{
	return gid_hash_words(gid, (unsigned long)ndev);
}

/* Of several entries that match, the one with the lowest rank is returned. */
static inline u64 gid_entry_rank(const struct ib_device *ibdev, u32 port_num, u32 slot)
{
	return (u64)ibdev->index << 32 | port_num << 16 | slot;
}

static inline bool gid_entry_is(const struct ib_gid_attr *entry, enum ib_gid_type type,
				const union ib_gid *gid, const struct net_device *ndev)
{
	return entry->gid_type == type && rcu_access_pointer(entry->ndev) == ndev &&
	       gid_equal(&entry->gid, gid);
}

/* Returns the entry in the hint's slot with a reference, or NULL unless it has @gid and @ndev. */
static inline const struct ib_gid_attr *gid_hint_get_entry_if(const struct gid_hint *hint,
							      const union ib_gid *gid,
							      const struct net_device *ndev)
{
	const struct ib_gid_attr *entry;

	entry = rdma_get_gid_attr(hint->ibdev, hint->port_num, hint->slot);
	if (IS_ERR(entry))
		return NULL;
	if (likely(gid_entry_is(entry, hint->type, gid, ndev)))
		return entry;
	rdma_put_gid_attr(entry);
	return NULL;
}

/* Returns the hint's entry with a reference, or NULL if the slot has changed since. */
static inline const struct ib_gid_attr *gid_hint_get_entry(const struct gid_hint *hint)
{
	return gid_hint_get_entry_if(hint, &hint->gid, hint->ndev);
}

/* hints.c */
extern struct rhltable gid_hints_by_gid;

/*
 * The hints by GID and netdev, read under RCU. Each chain is in the order of rank, so a lookup ends
 * at its first match. An rhashtable has no such order, and its lookup alone would make us slower
 * than ib_core's search of a small table.
 */
#define GID_INTERFACE_BITS 12
extern struct hlist_head gid_hints_by_interface[BIT(GID_INTERFACE_BITS)];

static inline struct hlist_head *gid_interface_chain(u32 hash)
{
	return &gid_hints_by_interface[hash >> (32 - GID_INTERFACE_BITS)];
}

/* The sum of all ports' pending_changes. It is raised before a port's, and lowered after it. */
extern atomic_t gid_pending_changes;

static inline bool gid_hints_are_current(void)
{
	/* Pairs with the release in gid_port_changes_done(). */
	return !atomic_read_acquire(&gid_pending_changes);
}

static const __maybe_unused struct rhashtable_params gid_by_gid_params = {
	.head_offset = offsetof(struct gid_hint, by_gid),
	.key_offset = offsetof(struct gid_hint, gid),
	.key_len = sizeof(union ib_gid),
	.hashfn = gid_hash,
	.automatic_shrinking = true,
};

int gid_hints_init(void);
void gid_hints_exit(void);
int gid_port_open(struct gid_port *port, struct ib_device *ibdev, u32 num);
void gid_port_close(struct gid_port *port);
void gid_port_changed(struct gid_port *port);
int gid_port_refresh(struct gid_port *port);

#endif /* GID_TABLE_TABLE_H */
