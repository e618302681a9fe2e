/* SPDX-License-Identifier: GPL-2.0 */
/*
 * ib_core owns each port's slots and stays the authority. We keep hints, which
 * hold no reference: one that did would keep its slot from being used again.
 */
#ifndef GID_TABLE_TABLE_H
#define GID_TABLE_TABLE_H

#include <linux/rhashtable.h>
#include <rdma/gid_table.h>

/* A hash key, without padding. @ndev is only compared: it may be gone. */
struct gid_key {
	union ib_gid gid;
	const struct net_device *ndev;
};

/* What a slot held when it was last read. Constant, and freed after RCU. */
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
 * struct gid_port - the hints of one port
 * @ibdev: constant; NULL for a port that has no GIDs, such as iWARP's
 * @num: constant
 * @slots: constant
 * @pending_changes: changes that ib_core has announced and @hints may lack
 * @refresh_work: catches up with them
 * @lock: guards @hints
 * @hints: by slot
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

/* Constant while it is in gid_devices. @ports is indexed by port number. */
struct gid_device {
	struct ib_device *ibdev;
	struct ib_event_handler events;
	struct gid_port ports[];
};

/*
 * By ib_core's index, which is the order of registration. Read under RCU or, by
 * those that sleep, under the lock.
 */
extern struct xarray gid_devices;
extern struct rw_semaphore gid_devices_lock;

/* On the devices that have an InfiniBand port. */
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
