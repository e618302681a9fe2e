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

struct rhltable gid_hints_by_gid, gid_hints_by_interface;
atomic_t gid_pending_changes;

int __init gid_hints_init(void)
{
	int ret = rhltable_init(&gid_hints_by_gid, &gid_by_gid_params);

	if (ret)
		return ret;
	ret = rhltable_init(&gid_hints_by_interface, &gid_by_interface_params);
	if (ret)
		rhltable_destroy(&gid_hints_by_gid);
	return ret;
}

void gid_hints_exit(void)
{
	rhltable_destroy(&gid_hints_by_interface);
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
	rhltable_remove(&gid_hints_by_interface, &hint->by_interface, gid_by_interface_params);
	rhltable_remove(&gid_hints_by_gid, &hint->by_gid, gid_by_gid_params);
	kfree_rcu(hint, rcu);
}

static int gid_hint_add(struct gid_port *port, const struct ib_gid_attr *entry)
{
	struct gid_hint *hint = kzalloc(sizeof(*hint), GFP_KERNEL);
	int ret;

	if (!hint)
		return -ENOMEM;
	hint->key.gid = entry->gid;
	hint->key.ndev = rcu_access_pointer(entry->ndev);
	hint->port = port;
	hint->slot = entry->index;
	hint->type = entry->gid_type;
	port->hints[hint->slot] = hint;
	ret = rhltable_insert(&gid_hints_by_gid, &hint->by_gid, gid_by_gid_params) ?:
	      rhltable_insert(&gid_hints_by_interface, &hint->by_interface,
			      gid_by_interface_params);
	if (ret)
		gid_hint_remove(port, hint->slot);
	return ret;
}

static int gid_port_refresh_slot(struct gid_port *port, u32 slot)
{
	const struct ib_gid_attr *entry = rdma_get_gid_attr(port->ibdev, port->num, slot);
	int ret = 0;

	if (IS_ERR(entry)) {
		gid_hint_remove(port, slot);
		return 0;
	}
	if (!port->hints[slot] || !gid_hint_matches_entry(port->hints[slot], entry)) {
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
 * Nothing may call gid_port_changed() any more. Lookups can still reach the port through
 * its hints until an RCU grace period has passed.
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
