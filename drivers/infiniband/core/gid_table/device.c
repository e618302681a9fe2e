// SPDX-License-Identifier: GPL-2.0
/* The GID table's ib_core client: adding and removing devices, and watching their events. */
#include "module.h"
#include "table.h"

DEFINE_XARRAY(gid_devices);
DECLARE_RWSEM(gid_devices_lock);

static struct ib_client gid_table_client;

static void gid_device_event(struct ib_event_handler *handler, struct ib_event *event)
{
	struct gid_device *dev = container_of(handler, struct gid_device, events);
	u32 num = event->element.port_num;

	/*
	 * An InfiniBand port's GIDs can also change with PORT_ACTIVE or CLIENT_REREGISTER,
	 * or without any event.
	 */
	if (event->event != IB_EVENT_GID_CHANGE && event->event != IB_EVENT_PORT_ACTIVE &&
	    event->event != IB_EVENT_CLIENT_REREGISTER)
		return;
	if (rdma_is_port_valid(dev->ibdev, num) && dev->ports[num].ibdev)
		gid_port_changed(&dev->ports[num]);
}

static void gid_device_close_ports(struct gid_device *dev)
{
	unsigned int num;

	rdma_for_each_port(dev->ibdev, num)
		gid_port_close(&dev->ports[num]);
}

static int gid_device_open_ports(struct gid_device *dev, bool *has_infiniband)
{
	struct ib_device *ibdev = dev->ibdev;
	int ret = -EOPNOTSUPP;
	unsigned int num;

	rdma_for_each_port(ibdev, num) {
		if (!rdma_ib_or_roce(ibdev, num))
			continue;
		*has_infiniband |= rdma_protocol_ib(ibdev, num);
		ret = gid_port_open(&dev->ports[num], ibdev, num);
		if (ret)
			break;
	}
	return ret;
}

static int gid_device_add(struct ib_device *ibdev)
{
	bool has_infiniband = false;
	struct gid_device *dev;
	unsigned int num;
	int ret;

	dev = kzalloc(struct_size(dev, ports, rdma_end_port(ibdev) + 1), GFP_KERNEL);
	if (!dev)
		return -ENOMEM;
	dev->ibdev = ibdev;
	ret = gid_device_open_ports(dev, &has_infiniband) ?:
	      xa_insert(&gid_devices, ibdev->index, dev, GFP_KERNEL);
	if (ret) {
		gid_device_close_ports(dev);
		kfree(dev);
		return ret;
	}
	if (has_infiniband)
		xa_set_mark(&gid_devices, ibdev->index, GID_HAS_INFINIBAND);
	ib_set_client_data(ibdev, &gid_table_client, dev);

	INIT_IB_EVENT_HANDLER(&dev->events, ibdev, gid_device_event);
	ib_register_event_handler(&dev->events);
	rdma_for_each_port(ibdev, num)
		if (dev->ports[num].ibdev)
			gid_port_changed(&dev->ports[num]);
	return 0;
}

static void gid_device_remove(struct ib_device *ibdev, void *data)
{
	struct gid_device *dev = data;

	down_write(&gid_devices_lock);
	xa_erase(&gid_devices, ibdev->index);
	up_write(&gid_devices_lock);
	ib_unregister_event_handler(&dev->events);
	/*
	 * Wait for running lookups, because they too can call gid_port_changed(). A normal grace
	 * period would take as long as all else in removing an idle device.
	 */
	synchronize_rcu_expedited();
	gid_device_close_ports(dev);
	/* Wait for lookups that found one of the removed hints, and still use its device. */
	synchronize_rcu_expedited();
	kfree(dev);
}

static struct ib_client gid_table_client = {
	.name = "gid_table",
	.add = gid_device_add,
	.remove = gid_device_remove,
};

int __init gid_table_init(void)
{
	int ret = gid_hints_init();

	if (ret)
		return ret;
	ret = ib_register_client(&gid_table_client);
	if (ret)
		gid_hints_exit();
	return ret;
}

void gid_table_exit(void)
{
	ib_unregister_client(&gid_table_client);
	gid_hints_exit();
}
