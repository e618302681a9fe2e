// SPDX-License-Identifier: GPL-2.0
/*
 * Keeping the hints in step with ib_core's GID tables.
 *
 * ib_core's change event does not say which slot has changed, and is raised under the lock
 * of its table. So the event handler only counts the change, and a work item reads the
 * whole port again. Until it has done so, lookups ask ib_core.
 */
#include <rdma/ib_cache.h>

#include "table.h"

struct rhltable gid_hints_by_gid;
struct hlist_head gid_hints_by_interface[BIT(GID_INTERFACE_BITS)];
atomic_t gid_pending_changes;

/* Guards changes to gid_hints_by_interface. It nests inside a port's lock. */
static DEFINE_SPINLOCK(gid_interface_lock);

int __init gid_hints_init(void)
{
	return rhltable_init(&gid_hints_by_gid, &gid_by_gid_params);
}

void gid_hints_exit(void)
{
	rhltable_destroy(&gid_hints_by_gid);
}

static void gid_port_changes_done(struct gid_port *port, int changes)
{
	atomic_sub(changes, &port->pending_changes);
	atomic_sub_return_release(changes, &gid_pending_changes);
}

/* Records that the port's table has changed, and schedules a refresh. Works in any context. */
void gid_port_changed(struct gid_port *port)
{
	atomic_inc(&gid_pending_changes);
	/* A refresh that counts this change must see the change, and the raised sum. */
	smp_mb__before_atomic();
	atomic_inc(&port->pending_changes);
	schedule_delayed_work(&port->refresh_work, 0);
}

static void gid_hint_remove(struct gid_port *port, u32 slot)
{
	struct gid_hint *hint = port->hints[slot];

	if (!hint)
		return;
	port->hints[slot] = NULL;
	spin_lock(&gid_interface_lock);
	hlist_del_rcu(&hint->by_interface);
	spin_unlock(&gid_interface_lock);
	rhltable_remove(&gid_hints_by_gid, &hint->by_gid, gid_by_gid_params);
	kfree_rcu(hint, rcu);
}

static u64 gid_hint_rank(const struct gid_hint *hint)
{
	return gid_entry_rank(hint->ibdev, hint->port_num, hint->slot);
}

static void gid_hint_add_by_interface(struct gid_hint *hint)
{
	struct hlist_head *chain = gid_interface_chain(hint->interface_hash);
	struct gid_hint *other, *previous = NULL;

	spin_lock(&gid_interface_lock);
	hlist_for_each_entry(other, chain, by_interface)
		if (gid_hint_rank(other) < gid_hint_rank(hint))
			previous = other;
	if (previous)
		hlist_add_behind_rcu(&hint->by_interface, &previous->by_interface);
	else
		hlist_add_head_rcu(&hint->by_interface, chain);
	spin_unlock(&gid_interface_lock);
}

static int gid_hint_add(struct gid_port *port, const struct ib_gid_attr *entry)
{
	struct gid_hint *hint = kzalloc(sizeof(*hint), GFP_KERNEL);
	int ret;

	if (!hint)
		return -ENOMEM;
	hint->gid = entry->gid;
	hint->ndev = rcu_access_pointer(entry->ndev);
	hint->interface_hash = gid_interface_hash(&hint->gid, hint->ndev);
	hint->type = entry->gid_type;
	hint->ibdev = port->ibdev;
	hint->port_num = port->num;
	hint->slot = entry->index;
	port->hints[hint->slot] = hint;
	gid_hint_add_by_interface(hint);
	ret = rhltable_insert(&gid_hints_by_gid, &hint->by_gid, gid_by_gid_params);
	if (ret)
		gid_hint_remove(port, hint->slot);
	return ret;
}

static int gid_port_refresh_slot(struct gid_port *port, u32 slot)
{
	const struct ib_gid_attr *entry = rdma_get_gid_attr(port->ibdev, port->num, slot);
	const struct gid_hint *hint = port->hints[slot];
	int ret = 0;

	if (IS_ERR(entry)) {
		gid_hint_remove(port, slot);
		return 0;
	}
	if (!hint || !gid_entry_is(entry, hint->type, &hint->gid, hint->ndev)) {
		gid_hint_remove(port, slot);
		ret = gid_hint_add(port, entry);
	}
	rdma_put_gid_attr(entry);
	return ret;
}

/* On success, the hints reflect every change that was announced before the call. */
int gid_port_refresh(struct gid_port *port)
{
	/* Pairs with the barrier in gid_port_changed(). */
	int changes = atomic_read_acquire(&port->pending_changes);
	int ret = 0;
	u32 slot;

	lockdep_assert_held(&port->lock);
	if (!changes)
		return 0;
	for (slot = 0; slot < port->slots && !ret; slot++)
		ret = gid_port_refresh_slot(port, slot);
	if (!ret)
		gid_port_changes_done(port, changes);
	return ret;
}

static void gid_port_refresh_work(struct work_struct *work)
{
	struct gid_port *port = container_of(work, struct gid_port, refresh_work.work);

	mutex_lock(&port->lock);
	if (gid_port_refresh(port))
		schedule_delayed_work(&port->refresh_work, HZ);
	mutex_unlock(&port->lock);
}

/* The port has no hints until the first call of gid_port_changed(). */
int gid_port_open(struct gid_port *port, struct ib_device *ibdev, u32 num)
{
	port->slots = ib_port_immutable_read(ibdev, num)->gid_tbl_len;
	port->hints = kvcalloc(port->slots, sizeof(*port->hints), GFP_KERNEL);
	if (!port->hints)
		return -ENOMEM;
	port->ibdev = ibdev;
	port->num = num;
	mutex_init(&port->lock);
	INIT_DELAYED_WORK(&port->refresh_work, gid_port_refresh_work);
	return 0;
}

/*
 * Nothing may call gid_port_changed() any more. Lookups can still reach the device through
 * the hints until an RCU grace period has passed.
 */
void gid_port_close(struct gid_port *port)
{
	u32 slot;

	if (!port->ibdev)
		return;
	cancel_delayed_work_sync(&port->refresh_work);
	for (slot = 0; slot < port->slots; slot++)
		gid_hint_remove(port, slot);
	gid_port_changes_done(port, atomic_read(&port->pending_changes));
	kvfree(port->hints);
}
