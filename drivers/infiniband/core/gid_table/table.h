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

/* A hash key, which has no padding. @ndev is only compared, because it may have been freed. */
struct gid_key {
	union ib_gid gid;
	const struct net_device *ndev;
};

/*
 * What a slot held when it was last read. It never changes, and is freed after an RCU grace
 * period.
 */
struct gid_hint {
	struct gid_key key;
	struct gid_port *port;
	u32 slot;
	enum ib_gid_type type;
	struct rhlist_head by_gid;
	struct rhlist_head by_interface;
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

static inline u32 gid_hash_words(const union ib_gid *gid, unsigned long extra, u32 seed)
{
	u64 hash = ((__force u64)gid->global.subnet_prefix + seed) * GOLDEN_RATIO_64;

	hash = (rol64(hash, 32) ^ (__force u64)gid->global.interface_id ^ extra) * GOLDEN_RATIO_64;
	/* A product carries a difference only upwards, and an address ends in the top byte. */
	return hash_64(hash ^ hash >> 32, 32);
}

static inline u32 gid_hash(const void *gid, u32 len, u32 seed)
{
	return gid_hash_words(gid, 0, seed);
}

static inline u32 gid_key_hash(const void *data, u32 len, u32 seed)
{
	const struct gid_key *key = data;

	return gid_hash_words(&key->gid, (unsigned long)key->ndev, seed);
}

static inline bool gid_hint_matches_entry(const struct gid_hint *hint,
					  const struct ib_gid_attr *entry)
{
	return hint->type == entry->gid_type && hint->key.ndev == rcu_access_pointer(entry->ndev) &&
	       gid_equal(&hint->key.gid, &entry->gid);
}

/* Returns the hint's entry with a reference, or NULL if the slot has changed since. */
static inline const struct ib_gid_attr *gid_hint_get_entry(const struct gid_hint *hint)
{
	const struct ib_gid_attr *entry;

	entry = rdma_get_gid_attr(hint->port->ibdev, hint->port->num, hint->slot);
	if (IS_ERR(entry))
		return NULL;
	if (likely(gid_hint_matches_entry(hint, entry)))
		return entry;
	rdma_put_gid_attr(entry);
	return NULL;
}

/* hints.c */
extern struct rhltable gid_hints_by_gid, gid_hints_by_interface;
/* The sum of all ports' pending_changes. It is raised before a port's, and lowered after it. */
extern atomic_t gid_pending_changes;

static inline bool gid_hints_are_current(void)
{
	/* Pairs with the release in gid_port_changes_done(). */
	return !atomic_read_acquire(&gid_pending_changes);
}

static const __maybe_unused struct rhashtable_params gid_by_gid_params = {
	.head_offset = offsetof(struct gid_hint, by_gid),
	.key_offset = offsetof(struct gid_hint, key.gid),
	.key_len = sizeof(union ib_gid),
	.hashfn = gid_hash,
	.automatic_shrinking = true,
};

static const __maybe_unused struct rhashtable_params gid_by_interface_params = {
	.head_offset = offsetof(struct gid_hint, by_interface),
	.key_offset = offsetof(struct gid_hint, key),
	.key_len = sizeof(struct gid_key),
	.hashfn = gid_key_hash,
	.automatic_shrinking = true,
};

int gid_hints_init(void);
void gid_hints_exit(void);
int gid_port_open(struct gid_port *port, struct ib_device *ibdev, u32 num);
void gid_port_close(struct gid_port *port);
void gid_port_changed(struct gid_port *port);
int gid_port_refresh(struct gid_port *port);

#endif /* GID_TABLE_TABLE_H */
