// SPDX-License-Identifier: GPL-2.0
/* Adding and removing devices, and attaching ids to them. */
#include <cm_common/omni_path.h>
#include <cm_common/rdma_cm_exports.h>
#include <rdma/ib_cache.h>

#include "core.h"
#include "route/route.h"
#include "transport/transport.h"

/* Changed under rcm_wildcards_lock, read under RCU. */
static DEFINE_XARRAY_ALLOC(devices);

static struct rcm_device *rcm_device_get_from(unsigned long index, xa_mark_t mark)
{
	struct rcm_device *dev;

	rcu_read_lock();
	for (dev = xa_find(&devices, &index, ULONG_MAX, mark); dev;
	     dev = xa_find_after(&devices, &index, ULONG_MAX, mark))
		if (refcount_inc_not_zero(&dev->users))
			break;
	rcu_read_unlock();
	return dev;
}

/*
 * Iterate over the devices in the order of their registration, starting from NULL. Puts
 * @previous.
 */
struct rcm_device *rcm_device_next_marked(struct rcm_device *previous, xa_mark_t mark)
{
	struct rcm_device *dev = rcm_device_get_from(previous ? previous->index + 1UL : 0, mark);

	if (previous)
		rcm_device_put(previous);
	return dev;
}

/* Searches the devices that @net can use or, if @net is NULL, all devices. */
struct rcm_device *rcm_device_named(const char *name, const struct net *net)
{
	struct rcm_device *dev = NULL;

	/* A rename frees the string that dev_name() returns, but only overwrites this one. */
	while ((dev = rcm_device_next(dev)))
		if (!strncmp(dev->ibdev->name, name, IB_DEVICE_NAME_MAX) &&
		    (!net || rdma_dev_access_netns(dev->ibdev, net)))
			break;
	return dev;
}

struct rcm_device *rcm_device_get(struct ib_device *ibdev)
{
	struct rcm_device *dev;

	rcu_read_lock();
	dev = ib_get_client_data(ibdev, &rcm_client);
	if (dev && !refcount_inc_not_zero(&dev->users))
		dev = NULL;
	rcu_read_unlock();
	return dev;
}

void rcm_device_put(struct rcm_device *dev)
{
	if (refcount_dec_and_test(&dev->users))
		complete(&dev->unused);
}

/* Does device removal already refuse ids of this kind? Only a hint without the device's lock. */
bool rcm_device_closed_to(struct rcm_device *dev, struct rcm_id *id)
{
	return READ_ONCE(dev->closed) || (READ_ONCE(dev->closed_to_user) && rcm_is_user(id));
}

/*
 * Attach the id to a device until it is destroyed. On success the id takes over the references
 * in @source. The caller holds call_lock or handler_lock until it has changed the state, so
 * that device removal finds the id in a state that has a device.
 */
int rcm_attach(struct rcm_id *id, struct rcm_source *source)
{
	struct rcm_device *dev = source->dev;
	struct ib_device *ibdev = dev->ibdev;
	u32 port_num = source->port_num ?: rdma_start_port(ibdev);
	bool closed;

	if (rcm_ps(id)->infiniband_only && !id->parent && !rdma_protocol_ib(ibdev, port_num))
		return rcm_fail(id, CM_REASON_BAD_PORT_SPACE, -EINVAL);
	if (!id->parent && cm_is_omni_path(ibdev, port_num))
		return rcm_fail(id, CM_REASON_OMNI_PATH, -ENODEV);

	spin_lock(&dev->lock);
	/* A wildcard listener gets no removal event; see rcm_wildcards_take_device(). */
	closed = !id->parent && rcm_device_closed_to(dev, id);
	if (!closed && !id->parent)
		list_add_tail(&id->in_device, &dev->ids);
	spin_unlock(&dev->lock);
	if (closed)
		return rcm_fail(id, CM_REASON_DEVICE_REMOVED, -ENODEV);

	id->dev = dev;
	id->transport = rcm_transport_for(ibdev, port_num, id->pub.qp_type);
	id->pub.port_num = source->port_num;
	rcm_dev_addr(id)->transport = rdma_node_get_transport(ibdev->node_type);
	rcm_dev_addr(id)->sgid_attr = source->gid;
	/* Calls that take no lock read the device first, and then rely on all of the above. */
	smp_store_release(&id->pub.device, ibdev);
	*source = (struct rcm_source) {};
	rcm_restrack_add(id);
	return 0;
}

void rcm_detach(struct rcm_id *id)
{
	struct rcm_source source = { id->dev, id->pub.port_num, rcm_dev_addr(id)->sgid_attr };

	if (!id->dev)
		return;
	spin_lock(&id->dev->lock);
	list_del_init(&id->in_device);
	spin_unlock(&id->dev->lock);
	rcm_source_put(&source);
}

static void rcm_deliver_removal(struct rcm_id *id)
{
	struct rdma_cm_event event = {};
	struct rcm_cell cell;

	if (!rcm_begin_event(id))
		return;
	rcm_fail(id, CM_REASON_DEVICE_REMOVED, 0);
	/* The state must not change between a call's check and its commit. */
	mutex_lock(&id->call_lock);
	cell = rcm_step(id, RCM_DEVICE_GONE);
	mutex_unlock(&id->call_lock);
	rcm_end_event(id, rcm_call_handler(id, cell, &event));
}

static void rcm_device_remove_ids(struct rcm_device *dev, bool user_only)
{
	struct rcm_id *id, *next;
	LIST_HEAD(remaining);

	spin_lock(&dev->lock);
	WRITE_ONCE(dev->closed, dev->closed || !user_only);
	WRITE_ONCE(dev->closed_to_user, true);
	/*
	 * The passive ids of kernel consumers come first. If a client on the same device
	 * disconnected before they were told, ib_isert would destroy its id first and its QP
	 * later, by when the device would be gone.
	 */
	list_for_each_entry_safe(id, next, &dev->ids, in_device)
		if (!user_only && !rcm_is_user(id) && id->passive)
			list_move_tail(&id->in_device, &remaining);
	list_for_each_entry_safe(id, next, &dev->ids, in_device)
		if (!user_only || rcm_is_user(id))
			list_move_tail(&id->in_device, &remaining);

	/* An id that is destroyed meanwhile takes itself off our list. */
	while ((id = list_first_entry_or_null(&remaining, struct rcm_id, in_device))) {
		list_del_init(&id->in_device);
		kref_get(&id->ref);
		spin_unlock(&dev->lock);
		rcm_deliver_removal(id);
		rcm_id_put(id);
		spin_lock(&dev->lock);
	}
	spin_unlock(&dev->lock);
}

/**
 * rdma_evict_user_ids - deliver DEVICE_REMOVAL to userspace ids, ahead of the rest
 * @device: the device
 *
 * ib_uverbs may wait until userspace has closed a device, and ib_core removes it
 * before us if it was loaded after us. A client that was registered after both
 * calls this from its remove callback. Until rdma_admit_user_ids(), no userspace
 * id can be attached to the device.
 */
void rdma_evict_user_ids(struct ib_device *device)
{
	struct rcm_device *dev = rcm_device_get(device);

	if (!dev)
		return;
	rcm_device_remove_ids(dev, true);
	rcm_device_put(dev);
}
EXPORT_SYMBOL_GPL(rdma_evict_user_ids);

/**
 * rdma_admit_user_ids - undo rdma_evict_user_ids() for a device that has stayed
 * @device: the device
 */
void rdma_admit_user_ids(struct ib_device *device)
{
	struct rcm_device *dev = rcm_device_get(device);

	if (!dev)
		return;
	spin_lock(&dev->lock);
	WRITE_ONCE(dev->closed_to_user, false);
	spin_unlock(&dev->lock);
	rcm_device_put(dev);
}
EXPORT_SYMBOL_GPL(rdma_admit_user_ids);

static bool rcm_device_set_defaults(struct rcm_device *dev)
{
	struct ib_device *ibdev = dev->ibdev;
	bool has_cm = false;
	unsigned int num;

	rdma_for_each_port(ibdev, num) {
		has_cm |= rdma_cap_ib_cm(ibdev, num) || rdma_cap_iw_cm(ibdev, num);
		if (rdma_protocol_roce_udp_encap(ibdev, num))
			dev->defaults[num].gid_type = IB_GID_TYPE_ROCE_UDP_ENCAP;
		else if (rdma_protocol_roce_eth_encap(ibdev, num))
			dev->defaults[num].gid_type = IB_GID_TYPE_ROCE;
		else
			dev->defaults[num].gid_type = IB_GID_TYPE_IB;
	}
	return has_cm;
}

static bool rcm_device_has_iwarp(struct ib_device *ibdev)
{
	unsigned int num;

	rdma_for_each_port(ibdev, num)
		if (rdma_protocol_iwarp(ibdev, num))
			return true;
	return false;
}

static int rcm_add_device(struct ib_device *ibdev)
{
	static u32 next_index;
	struct rcm_device *dev;
	int ret;

	dev = kzalloc(struct_size(dev, defaults, rdma_end_port(ibdev) + 1), GFP_KERNEL);
	if (!dev)
		return -ENOMEM;
	dev->ibdev = ibdev;
	dev->has_iwarp = rcm_device_has_iwarp(ibdev);
	refcount_set(&dev->users, 1);
	init_completion(&dev->unused);
	spin_lock_init(&dev->lock);
	INIT_LIST_HEAD(&dev->ids);
	ret = rcm_device_set_defaults(dev) ? rcm_sa_cache_init(&dev->paths, ibdev) : -EOPNOTSUPP;
	if (ret) {
		kfree(dev);
		return ret;
	}

	mutex_lock(&rcm_wildcards_lock);
	ret = xa_alloc_cyclic(&devices, &dev->index, dev, xa_limit_31b, &next_index, GFP_KERNEL);
	if (ret >= 0) {
		if (dev->has_iwarp)
			xa_set_mark(&devices, dev->index, RCM_HAS_IWARP);
		ib_set_client_data(ibdev, &rcm_client, dev);
	}
	mutex_unlock(&rcm_wildcards_lock);
	if (ret >= 0) {
		rcm_wildcards_add_device(dev);
		return 0;
	}
	rcm_sa_cache_exit(&dev->paths);
	kfree(dev);
	return ret;
}

static void rcm_remove_device(struct ib_device *ibdev, void *data)
{
	struct rcm_device *dev = data;
	LIST_HEAD(listeners);

	mutex_lock(&rcm_wildcards_lock);
	xa_erase(&devices, dev->index);
	rcm_wildcards_take_device(dev, &listeners);
	mutex_unlock(&rcm_wildcards_lock);
	rcm_wildcards_destroy(&listeners);
	/* A listener's only socket may have been on this device. */
	if (dev->has_iwarp)
		rcm_queue_follow_netdevs();

	rcm_device_remove_ids(dev, false);
	rcm_device_put(dev);
	wait_for_completion(&dev->unused);
	rcm_sa_cache_exit(&dev->paths);
	ib_set_client_data(ibdev, &rcm_client, NULL);
	kfree_rcu(dev, rcu);
}

struct ib_client rcm_client = {
	.name = "cma",
	.add = rcm_add_device,
	.remove = rcm_remove_device,
};
