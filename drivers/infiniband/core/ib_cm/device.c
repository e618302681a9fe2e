// SPDX-License-Identifier: GPL-2.0
/* The ib_core client: adding and removing devices, and opening the MAD agent of each port. */
#include <cm_common/observer.h>
#include <cm_common/omni_path.h>
#include <cm_common/pending_count.h>

#include "channel.h"
#include "device.h"
#include "id.h"
#include "peer.h"
#include "rx.h"
#include "stats.h"
#include "tx.h"

static atomic_t ibcm_device_count;

static void ibcm_device_release(struct kref *ref)
{
	struct ibcm_device *dev = container_of(ref, struct ibcm_device, ref);

	put_device(&dev->ibdev->dev);
	kfree(dev);
	cm_pending_count_dec(&ibcm_device_count);
}

struct ibcm_device *ibcm_device_get(struct ib_device *ibdev)
{
	struct ibcm_device *dev;

	rcu_read_lock();
	dev = ib_get_client_data(ibdev, &ibcm_client);
	if (dev && READ_ONCE(dev->removed))
		dev = NULL;
	if (dev)
		kref_get(&dev->ref);
	rcu_read_unlock();
	return dev;
}

void ibcm_device_put(struct ibcm_device *dev)
{
	kref_put(&dev->ref, ibcm_device_release);
}

/* Each id holds a reference to its device, so this also waits for every id, timer and work item. */
void ibcm_devices_wait_freed(void)
{
	cm_pending_count_wait(&ibcm_device_count);
}

static int ibcm_port_open(struct ibcm_port *port)
{
	struct ib_port_modify advertise = { .set_port_cap_mask = IB_PORT_CM_SUP };
	struct ib_mad_reg_req reg_req = {
		.mgmt_class = IB_MGMT_CLASS_CM,
		.mgmt_class_version = IBCM_CLASS_VERSION,
	};
	struct ib_device *ibdev = port->dev->ibdev;
	struct ib_mad_agent *agent;
	int ret;

	ret = ibcm_counters_register(port);
	if (ret)
		return ret;

	/* Set these up first, because MADs can arrive as soon as the agent is registered. */
	port->epoch = get_random_u32() ?: 1;
	spin_lock_init(&port->deferred_lock);
	INIT_LIST_HEAD(&port->deferred_requests);
	ibcm_tx_hold_init(port);
	ibcm_ah_cache_init(port);
	ibcm_bundle_qps_init(port);

	__set_bit(IB_MGMT_METHOD_SEND, reg_req.method_mask);
	agent = ib_register_mad_agent(ibdev, port->num, IB_QPT_GSI, &reg_req, 0,
				      ibcm_send_completion, ibcm_rx_mad, port, 0);
	if (IS_ERR(agent)) {
		ibcm_counters_unregister(port);
		return PTR_ERR(agent);
	}
	port->pd = agent->qp->pd;
	port->hi_tid = agent->hi_tid;
	ibcm_tx_check_init(port);
	rcu_assign_pointer(port->agent, agent);

	/* The capability bit only informs the fabric's managers. The CM works without it. */
	ret = ib_modify_port(ibdev, port->num, 0, &advertise);
	if (ret)
		ibdev_warn(ibdev, "ib_cm: port %u works, but cannot advertise its CM: %pe\n",
			   port->num, ERR_PTR(ret));
	return 0;
}

/*
 * If a port cannot be opened, only the connections that would use it fail. We keep the
 * device even if it has no usable port, so that a consumer which listens on every device
 * can still start.
 */
static void ibcm_port_add(struct ibcm_device *dev, u32 num)
{
	struct ibcm_port *port = &dev->ports[num];

	if (cm_is_omni_path(dev->ibdev, num)) {
		ibdev_err(dev->ibdev,
			  "ib_cm: port %u is Omni-Path, on which rdma-cm makes no connections; remove its modules to use it\n",
			  num);
		return;
	}
	port->dev = dev;
	port->num = num;
	port->error = ibcm_port_open(port);
	if (!port->error)
		return;
	port->dev = NULL;
	ibdev_err(dev->ibdev, "ib_cm: port %u has no usable QP 1, and makes no connections: %pe\n",
		  num, ERR_PTR(port->error));
}

/**
 * ib_cm_port_error - ask why a port takes no part in connections
 * @device: a device that the caller holds
 * @port_num: one of its ports
 *
 * Context: any.
 * Return: the error with which opening the port has failed; 0 if it is open, or
 * does not speak this protocol.
 */
int ib_cm_port_error(struct ib_device *device, u32 port_num)
{
	struct ibcm_device *dev;
	int error = 0;

	rcu_read_lock();
	dev = ib_get_client_data(device, &ibcm_client);
	if (dev && rdma_is_port_valid(device, port_num))
		error = dev->ports[port_num].error;
	rcu_read_unlock();
	return error;
}
EXPORT_SYMBOL_GPL(ib_cm_port_error);

/* The open port of a device that the caller holds, or NULL. */
static struct ibcm_port *ibcm_find_open_port(struct ib_device *device, u32 port_num)
{
	struct ibcm_device *dev = ib_get_client_data(device, &ibcm_client);

	if (!dev || !rdma_is_port_valid(device, port_num) ||
	    !rcu_access_pointer(dev->ports[port_num].agent))
		return NULL;
	return &dev->ports[port_num];
}

/**
 * ib_cm_qp1_in_error - ask whether a port's QP 1 is known to have stopped
 * @device: a device that the caller holds
 * @port_num: one of its ports
 *
 * No event announces that. It shows only once a send is flushed, or the QP is queried.
 *
 * Context: any.
 * Return: true if the QP was in the error state when it was last seen.
 */
bool ib_cm_qp1_in_error(struct ib_device *device, u32 port_num)
{
	struct ibcm_port *port;
	bool in_error;

	rcu_read_lock();
	port = ibcm_find_open_port(device, port_num);
	in_error = port && READ_ONCE(port->qp1_in_error);
	rcu_read_unlock();
	return in_error;
}
EXPORT_SYMBOL_GPL(ib_cm_qp1_in_error);

/**
 * ib_cm_query_qp1_in_error - ask the driver whether a port's QP 1 has stopped
 * @device: a device that the caller holds as a later ib_client, which keeps our ports open
 * @port_num: one of its ports
 *
 * Context: may sleep.
 * Return: true if the QP is in the error state.
 */
bool ib_cm_query_qp1_in_error(struct ib_device *device, u32 port_num)
{
	struct ibcm_port *port = ibcm_find_open_port(device, port_num);
	struct ib_qp_init_attr init_attr = {};
	struct ib_qp_attr attr = {};
	struct ib_mad_agent *agent;

	if (!port)
		return false;
	agent = rcu_dereference_protected(port->agent, true);
	if (!ib_query_qp(agent->qp, &attr, IB_QP_STATE, &init_attr))
		WRITE_ONCE(port->qp1_in_error, attr.qp_state == IB_QPS_ERR);
	return READ_ONCE(port->qp1_in_error);
}
EXPORT_SYMBOL_GPL(ib_cm_query_qp1_in_error);

static void ibcm_port_close(struct ibcm_port *port)
{
	struct ib_port_modify withdraw = { .clr_port_cap_mask = IB_PORT_CM_SUP };
	struct ib_mad_agent *agent = rcu_dereference_protected(port->agent, true);

	if (!agent)
		return;
	ibcm_channels_exit(port);
	ibcm_tx_hold_flush(port);
	RCU_INIT_POINTER(port->agent, NULL);
	ib_modify_port(port->dev->ibdev, port->num, 0, &withdraw);
	synchronize_rcu_expedited();
	ibcm_tx_hold_exit(port);
	ibcm_bundle_qps_exit(port);
	/* This waits for the posted MADs to complete, and for the receive handler to return. */
	ib_unregister_mad_agent(agent);
	ibcm_tx_check_exit(port);
	cm_pending_count_wait(&port->pending_lookups);
	ibcm_ah_cache_exit(port);
	ibcm_counters_unregister(port);
}

static void ibcm_device_remove(struct ib_device *ibdev, void *data)
{
	struct ibcm_device *dev = data;
	unsigned int num;

	ib_unregister_event_handler(&dev->events);
	WRITE_ONCE(dev->removed, true);
	/* Do this while the ports can still send, so that DREQs queued in a window go out. */
	ibcm_ids_device_gone(dev);
	rdma_for_each_port(ibdev, num)
		ibcm_port_close(&dev->ports[num]);
	/* Do it again, for the ids that were created by requests arriving meanwhile. */
	ibcm_ids_device_gone(dev);
	ibcm_peers_device_gone(dev);
	/* They are empty now, but each holds a GID entry until its work item has run. */
	cm_pending_count_wait(&dev->keepalive_groups);

	ib_set_client_data(ibdev, &ibcm_client, NULL);
	synchronize_rcu_expedited();
	ibcm_device_put(dev);
}

static bool ibcm_device_has_cm_port(struct ib_device *ibdev)
{
	unsigned int num;

	rdma_for_each_port(ibdev, num)
		if (rdma_cap_ib_cm(ibdev, num))
			return true;
	return false;
}

static void ibcm_device_event(struct ib_event_handler *handler, struct ib_event *event)
{
	struct ibcm_device *dev = container_of(handler, struct ibcm_device, events);
	u32 num = event->element.port_num;

	switch (event->event) {
	case IB_EVENT_PORT_ACTIVE:
	case IB_EVENT_PORT_ERR:
	case IB_EVENT_LID_CHANGE:
	case IB_EVENT_SM_CHANGE:
	case IB_EVENT_CLIENT_REREGISTER:
	case IB_EVENT_GID_CHANGE:
		if (rdma_is_port_valid(dev->ibdev, num) && dev->ports[num].dev)
			ibcm_ah_cache_invalidate(&dev->ports[num]);
		break;
	default:
		break;
	}
}

static int ibcm_device_add(struct ib_device *ibdev)
{
	struct ibcm_device *dev;
	unsigned int num;

	if (!ibcm_device_has_cm_port(ibdev))
		return -EOPNOTSUPP;
	dev = kzalloc(struct_size(dev, ports, rdma_end_port(ibdev) + 1), GFP_KERNEL);
	if (!dev)
		return -ENOMEM;
	kref_init(&dev->ref);
	dev->ibdev = ibdev;
	get_device(&ibdev->dev);
	atomic_inc(&ibcm_device_count);
	ib_set_client_data(ibdev, &ibcm_client, dev);

	rdma_for_each_port(ibdev, num)
		if (rdma_cap_ib_cm(ibdev, num))
			ibcm_port_add(dev, num);
	INIT_IB_EVENT_HANDLER(&dev->events, ibdev, ibcm_device_event);
	ib_register_event_handler(&dev->events);
	return 0;
}

struct ib_client ibcm_client = {
	.name = "cm",
	.add = ibcm_device_add,
	.remove = ibcm_device_remove,
};
