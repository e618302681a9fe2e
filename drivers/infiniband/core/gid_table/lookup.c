// SPDX-License-Identifier: GPL-2.0
/* Looking up a GID entry: through the hints where they are up to date, and otherwise in ib_core. */
#include <rdma/ib_cache.h>

#include "table.h"

/* A query, and where to search. Each of the last three fields is 0 for "anywhere". */
struct gid_search {
	const struct rdma_gid_query *query;
	const struct net *net;
	struct ib_device *ibdev;
	u32 port_num;
};

static __always_inline bool gid_net_can_use(const struct net *net, const struct ib_device *ibdev)
{
	/* A device's own namespace is the usual case, and needs no call. */
	return net_eq(read_pnet(&ibdev->coredev.rdma_net), net) ||
	       rdma_dev_access_netns(ibdev, net);
}

static __always_inline bool gid_search_covers_port(const struct gid_search *search,
						   const struct ib_device *ibdev, u32 port_num)
{
	return (!search->ibdev || search->ibdev == ibdev) &&
	       (!search->port_num || search->port_num == port_num) &&
	       (!search->net || gid_net_can_use(search->net, ibdev));
}

static __always_inline bool gid_search_covers_hint(const struct gid_search *search,
						   const struct gid_hint *hint)
{
	return (search->query->types & BIT(hint->type)) &&
	       gid_search_covers_port(search, hint->ibdev, hint->port_num);
}

static bool gid_query_matches(const struct rdma_gid_query *query, const struct ib_gid_attr *entry)
{
	u16 vlan_id;

	if (!(query->types & BIT(entry->gid_type)) ||
	    !gid_equal(&query->gid, &entry->gid) ||
	    (query->ndev && query->ndev != rcu_access_pointer(entry->ndev)))
		return false;
	return !query->match_vlan ||
	       (!rdma_read_gid_l2_fields(entry, &vlan_id, NULL) && vlan_id == query->vlan_id);
}

/* Keeps the better of @entry and *@best, and drops the other's reference. @entry may be NULL. */
static void gid_search_keep_best(const struct gid_search *search, const struct ib_gid_attr *entry,
				 const struct ib_gid_attr **best)
{
	if (entry && gid_query_matches(search->query, entry) &&
	    (!*best || gid_entry_rank(entry->device, entry->port_num, entry->index) <
			       gid_entry_rank((*best)->device, (*best)->port_num, (*best)->index)))
		swap(entry, *best);
	if (entry)
		rdma_put_gid_attr(entry);
}

static const struct ib_gid_attr *gid_search_hints(const struct gid_search *search)
{
	const struct rdma_gid_query *query = search->query;
	const struct ib_gid_attr *best = NULL;
	struct rhlist_head *list, *node;
	struct gid_hint *hint;

	if (query->ndev) {
		u32 hash = gid_interface_hash(&query->gid, query->ndev);

		hlist_for_each_entry_rcu(hint, gid_interface_chain(hash), by_interface)
			if (hint->interface_hash == hash && gid_search_covers_hint(search, hint))
				gid_search_keep_best(search, gid_hint_get_entry(hint), &best);
	} else {
		list = rhltable_lookup(&gid_hints_by_gid, &query->gid, gid_by_gid_params);
		rhl_for_each_entry_rcu(hint, node, list, by_gid)
			if (gid_search_covers_hint(search, hint))
				gid_search_keep_best(search, gid_hint_get_entry(hint), &best);
	}
	return best;
}

static void gid_search_port(const struct gid_search *search, struct gid_port *port,
			    enum ib_gid_type type, const struct ib_gid_attr **best)
{
	const struct rdma_gid_query *query = search->query;
	const struct ib_gid_attr *entry;
	u32 slot;

	entry = rdma_find_gid_by_port(port->ibdev, &query->gid, type, port->num, query->ndev);
	if (IS_ERR(entry))
		return;
	/*
	 * ib_core cannot search by VLAN, and several VLANs can have the same address. So
	 * check the later slots too.
	 */
	for (slot = entry->index + 1; IS_ERR(entry) || !gid_query_matches(query, entry); slot++) {
		if (!IS_ERR(entry))
			rdma_put_gid_attr(entry);
		if (slot >= port->slots)
			return;
		entry = rdma_get_gid_attr(port->ibdev, port->num, slot);
	}
	gid_search_keep_best(search, entry, best);
}

static const struct ib_gid_attr *gid_search_device(const struct gid_search *search,
						   struct gid_device *dev)
{
	unsigned long types = search->query->types;
	const struct ib_gid_attr *best = NULL;
	unsigned int num, type;

	rdma_for_each_port(dev->ibdev, num)
		if (!best && dev->ports[num].ibdev &&
		    gid_search_covers_port(search, dev->ibdev, num))
			for_each_set_bit(type, &types, IB_GID_TYPE_SIZE)
				gid_search_port(search, &dev->ports[num], type, &best);
	return best;
}

static const struct ib_gid_attr *gid_search_ib_core(const struct gid_search *search)
{
	bool only_infiniband = search->query->types == BIT(IB_GID_TYPE_IB);
	const struct ib_gid_attr *entry = NULL;
	struct gid_device *dev;
	unsigned long index;

	if (search->ibdev) {
		dev = xa_load(&gid_devices, search->ibdev->index);
		return dev ? gid_search_device(search, dev) : NULL;
	}
	xa_for_each_marked(&gid_devices, index, dev,
			   only_infiniband ? GID_HAS_INFINIBAND : XA_PRESENT) {
		entry = gid_search_device(search, dev);
		if (entry)
			break;
	}
	return entry;
}

static noinline const struct ib_gid_attr *gid_search_all(const struct rdma_gid_query *query,
							 const struct net *net,
							 struct ib_device *ibdev, u32 port_num)
{
	const struct gid_search search = { query, net, ibdev, port_num };
	const struct ib_gid_attr *entry;
	struct gid_device *dev;

	if (!gid_hints_are_current())
		return gid_search_ib_core(&search);
	entry = gid_search_hints(&search);
	/*
	 * Only a RoCE port announces every change. So if an InfiniBand GID has no hint, ask
	 * ib_core, and refresh the port on which it finds the GID.
	 */
	if (entry || query->ndev || !(query->types & BIT(IB_GID_TYPE_IB)))
		return entry;

	entry = gid_search_ib_core(&search);
	dev = entry ? xa_load(&gid_devices, entry->device->index) : NULL;
	if (dev)
		gid_port_changed(&dev->ports[entry->port_num]);
	return entry;
}

/*
 * Nearly every lookup on RoCE names its interface, and has one hint for each RoCE version. Unless
 * there is a VLAN to check, the first of those hints decides, and only its slot is read.
 *
 * The caller is in an RCU read-side section, which keeps the devices from being freed.
 */
static __always_inline const struct ib_gid_attr *gid_search_run(const struct rdma_gid_query *query,
								const struct net *net,
								struct ib_device *ibdev,
								u32 port_num)
{
	const struct gid_search search = { query, net, ibdev, port_num };
	const struct ib_gid_attr *entry;
	const struct gid_hint *hint;
	u32 hash;

	if (unlikely(!query->ndev || query->match_vlan || !gid_hints_are_current()))
		return gid_search_all(query, net, ibdev, port_num);
	hash = gid_interface_hash(&query->gid, query->ndev);
	hlist_for_each_entry_rcu(hint, gid_interface_chain(hash), by_interface) {
		if (hint->interface_hash != hash || !gid_search_covers_hint(&search, hint))
			continue;
		/* This fails if the slot has changed, or if only the hashes are equal. */
		entry = gid_hint_get_entry_if(hint, &query->gid, query->ndev);
		return likely(entry) ? entry : gid_search_all(query, net, ibdev, port_num);
	}
	return NULL;
}

/**
 * rdma_gid_table_find - look for an entry on every device
 * @net: only devices that this namespace can use count
 * @query: what to look for
 *
 * Context: any.
 * Return: an entry for rdma_gid_table_put(), or ERR_PTR(-ENOENT). Until it is
 * put, its device cannot finish unregistering and its slot is not used again.
 */
const struct ib_gid_attr *rdma_gid_table_find(const struct net *net,
					      const struct rdma_gid_query *query)
{
	const struct ib_gid_attr *entry;

	rcu_read_lock();
	entry = gid_search_run(query, net, NULL, 0);
	if (entry && !ib_device_try_get(entry->device)) {
		rdma_put_gid_attr(entry);
		entry = NULL;
	}
	rcu_read_unlock();
	return entry ?: ERR_PTR(-ENOENT);
}
EXPORT_SYMBOL_GPL(rdma_gid_table_find);

/**
 * rdma_gid_table_put - drop the references to an entry and its device
 * @entry: from rdma_gid_table_find() or rdma_gid_table_next()
 */
void rdma_gid_table_put(const struct ib_gid_attr *entry)
{
	struct ib_device *ibdev = entry->device;

	rdma_put_gid_attr(entry);
	ib_device_put(ibdev);
}
EXPORT_SYMBOL_GPL(rdma_gid_table_put);

/**
 * rdma_gid_table_find_on - look for an entry on a device that the caller holds
 * @device: the device
 * @port_num: one of its ports, or 0 for any
 * @query: what to look for
 *
 * Context: any.
 * Return: an entry for rdma_put_gid_attr(), or ERR_PTR(-ENOENT).
 */
const struct ib_gid_attr *rdma_gid_table_find_on(struct ib_device *device, u32 port_num,
						 const struct rdma_gid_query *query)
{
	const struct ib_gid_attr *entry;

	rcu_read_lock();
	entry = gid_search_run(query, NULL, device, port_num);
	rcu_read_unlock();
	return entry ?: ERR_PTR(-ENOENT);
}
EXPORT_SYMBOL_GPL(rdma_gid_table_find_on);
