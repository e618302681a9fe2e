// SPDX-License-Identifier: GPL-2.0
/* Iterating over all GID entries, in the order in which lookups prefer them. */
#include <rdma/ib_cache.h>

#include "table.h"

static const struct ib_gid_attr *gid_walk_port(struct gid_port *port, u32 *slot)
{
	const struct ib_gid_attr *entry = NULL;
	int ret;

	if (!port->ibdev)
		return NULL;
	/* An InfiniBand port's GIDs can change without an event, so always read them again. */
	if (!*slot && rdma_protocol_ib(port->ibdev, port->num))
		gid_port_changed(port);
	mutex_lock(&port->lock);
	ret = gid_port_refresh(port);
	for (; !ret && !entry && *slot < port->slots; ++*slot)
		if (port->hints[*slot])
			entry = gid_hint_get_entry(port->hints[*slot]);
	mutex_unlock(&port->lock);
	return ret ? ERR_PTR(ret) : entry;
}

static const struct ib_gid_attr *gid_walk_device(struct gid_device *dev,
						 struct rdma_gid_cursor *cursor)
{
	const struct ib_gid_attr *entry;

	for (; cursor->port_num <= rdma_end_port(dev->ibdev); cursor->port_num++) {
		entry = gid_walk_port(&dev->ports[cursor->port_num], &cursor->slot);
		if (entry)
			return entry;
		cursor->slot = 0;
	}
	return NULL;
}

/**
 * rdma_gid_table_next - get the next entry of the table
 * @net: only devices that this namespace can use count
 * @cursor: the position, which is moved past the entry that is returned
 *
 * An entry that exists throughout a walk is returned once.
 *
 * Context: may sleep.
 * Return: an entry for rdma_gid_table_put(); NULL at the end; or ERR_PTR(-ENOMEM).
 */
const struct ib_gid_attr *rdma_gid_table_next(const struct net *net, struct rdma_gid_cursor *cursor)
{
	const struct ib_gid_attr *entry = NULL;
	struct gid_device *dev;
	unsigned long index;

	down_read(&gid_devices_lock);
	xa_for_each_start(&gid_devices, index, dev, cursor->device_index) {
		if (index != cursor->device_index)
			*cursor = (struct rdma_gid_cursor) { .device_index = index };
		if (!rdma_dev_access_netns(dev->ibdev, net) || !ib_device_try_get(dev->ibdev))
			continue;
		entry = gid_walk_device(dev, cursor);
		if (IS_ERR_OR_NULL(entry))
			ib_device_put(dev->ibdev);
		if (entry)
			break;
	}
	up_read(&gid_devices_lock);
	return entry;
}
EXPORT_SYMBOL_GPL(rdma_gid_table_next);
