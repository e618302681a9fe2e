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

#include <linux/rhashtable.h>
#include <rdma/gid_table.h>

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

/* hints.c */
extern struct rhltable gid_hints_by_gid, gid_hints_by_interface;

static const __maybe_unused struct rhashtable_params gid_by_gid_params = {
	.head_offset = offsetof(struct gid_hint, by_gid),
	.key_offset = offsetof(struct gid_hint, key.gid),
	.key_len = sizeof(union ib_gid),
	.automatic_shrinking = true,
};

static const __maybe_unused struct rhashtable_params gid_by_interface_params = {
	.head_offset = offsetof(struct gid_hint, by_interface),
	.key_offset = offsetof(struct gid_hint, key),
	.key_len = sizeof(struct gid_key),
	.automatic_shrinking = true,
};

int gid_hints_init(void);
void gid_hints_exit(void);
bool gid_hints_are_current(void);
const struct ib_gid_attr *gid_hint_get_entry(const struct gid_hint *hint);
int gid_port_open(struct gid_port *port, struct ib_device *ibdev, u32 num);
void gid_port_close(struct gid_port *port);
void gid_port_changed(struct gid_port *port);
int gid_port_refresh(struct gid_port *port);

#endif /* GID_TABLE_TABLE_H */
