// SPDX-License-Identifier: GPL-2.0
/*
 * rnic_habits sits between iw_cm and a driver, by replacing the device's operations. The driver
 * gets ids that belong to this module, so each call and event passes through here. On the way
 * it checks what every real driver needs of iw_cm, and warns if that does not hold.
 */
#include <linux/module.h>
#include <linux/netdevice.h>
#include <rdma/iw_cm.h>

#include "rnic_habits.h"

#define KEEP_ID_JIFFIES	msecs_to_jiffies(20)

static char *netdev;
module_param(netdev, charp, 0444);
MODULE_PARM_DESC(netdev, "The interface of the device, unless that is the scripted one");

/**
 * struct endpoint - a listener or a connection
 * @lower: what the driver takes for iw_cm's id
 * @upper: iw_cm's id, with a reference
 * @ref: held by the driver, by a call and by each late event
 * @call_lock: held through a connect or accept, so that late events follow it
 * @free_work: drops @upper, and frees the endpoint
 * @node: in the list of endpoints, under its lock
 * @qpn: constant; 0 for a listener
 * @aborted: its QP has been moved to the error state; needs no lock
 * @owes_disconnect: for disconnect_after_close; the driver raises one event at a time
 */
struct endpoint {
	struct iw_cm_id lower;
	struct iw_cm_id *upper;
	struct kref ref;
	struct mutex call_lock;	/* see above */
	struct delayed_work free_work;
	struct list_head node;
	u32 qpn;
	bool aborted;
	bool owes_disconnect;
};

/* It belongs to its work item, and holds @endpoint. */
struct late_event {
	struct work_struct work;
	struct endpoint *endpoint;
	struct iw_cm_event event;
	u8 data[U8_MAX];
};

/* The device's original operations and flags. They are set once, before any id can use it. */
static struct {
	typeof_member(struct ib_device, ops) ops;
	struct ib_device *ibdev;
	u32 flags;
	char ifname[IFNAMSIZ];
} driver;

/* This workqueue is ordered, so the events that pass through it keep their order. */
static struct workqueue_struct *late_wq;
static LIST_HEAD(endpoints);
static DEFINE_SPINLOCK(endpoints_lock);

static struct endpoint *shim_to_endpoint(struct iw_cm_id *lower)
{
	return container_of(lower, struct endpoint, lower);
}

static void shim_free_endpoint(struct work_struct *work)
{
	struct endpoint *endpoint = container_of(work, struct endpoint, free_work.work);

	spin_lock(&endpoints_lock);
	list_del(&endpoint->node);
	spin_unlock(&endpoints_lock);
	endpoint->upper->rem_ref(endpoint->upper);
	kfree(endpoint);
	module_put(THIS_MODULE);
}

static void shim_release(struct kref *ref)
{
	queue_delayed_work(late_wq, &container_of(ref, struct endpoint, ref)->free_work,
			   rnic_habits.keeps_id ? KEEP_ID_JIFFIES : 0);
}

static void shim_add_ref_endpoint(struct iw_cm_id *lower)
{
	kref_get(&shim_to_endpoint(lower)->ref);
}

static void shim_rem_ref_endpoint(struct iw_cm_id *lower)
{
	kref_put(&shim_to_endpoint(lower)->ref, shim_release);
}

/* The port is at the same place in both families. */
static __be16 *shim_port_of(struct sockaddr_storage *address)
{
	return &((struct sockaddr_in *)address)->sin_port;
}

static void shim_translate_port(struct sockaddr_storage *address)
{
	if (rnic_habits.own_tcp && address->ss_family)
		*shim_port_of(address) ^= htons(OWN_TCP_PORT_BIT);
}

static int shim_raise_now(struct endpoint *endpoint, struct iw_cm_event *event)
{
	bool disable_bh = rnic_habits.bh_disabled && !irqs_disabled();
	int ret;

	if (disable_bh)
		local_bh_disable();
	ret = endpoint->upper->event_handler(endpoint->upper, event);
	if (disable_bh)
		local_bh_enable();
	return ret;
}

static void shim_late_event_work(struct work_struct *work)
{
	struct late_event *late = container_of(work, struct late_event, work);
	struct endpoint *endpoint = late->endpoint;

	mutex_lock(&endpoint->call_lock);
	shim_raise_now(endpoint, &late->event);
	mutex_unlock(&endpoint->call_lock);
	shim_rem_ref_endpoint(&endpoint->lower);
	kfree(late);
}

static int shim_raise_late(struct endpoint *endpoint, const struct iw_cm_event *event)
{
	struct late_event *late = kmalloc(sizeof(*late), GFP_ATOMIC);

	if (!late)
		return -ENOMEM;
	shim_add_ref_endpoint(&endpoint->lower);
	late->endpoint = endpoint;
	late->event = *event;
	if (event->private_data_len)
		late->event.private_data = memcpy(late->data, event->private_data,
						  event->private_data_len);
	INIT_WORK(&late->work, shim_late_event_work);
	queue_work(late_wq, &late->work);
	return 0;
}

/* DISCONNECT or CLOSE. */
static int shim_raise_end(struct endpoint *endpoint, enum iw_cm_event_type type, int status)
{
	struct iw_cm_event event = { .event = type, .status = status };

	if (rnic_habits.late_close || rnic_habits.late_events)
		return shim_raise_late(endpoint, &event);
	return shim_raise_now(endpoint, &event);
}

static int shim_pass_disconnect(struct endpoint *endpoint, int status)
{
	if (rnic_habits.disconnect_after_close) {
		endpoint->owes_disconnect = true;
		return 0;
	}
	if (rnic_habits.disconnect_twice)
		shim_raise_end(endpoint, IW_CM_EVENT_DISCONNECT, status);
	return shim_raise_end(endpoint, IW_CM_EVENT_DISCONNECT, status);
}

static int shim_pass_close(struct endpoint *endpoint, int status)
{
	int ret;

	if (!status && READ_ONCE(endpoint->aborted))
		status = rnic_habits.abort_status;
	if (status && rnic_habits.reset_in_disconnect) {
		shim_raise_end(endpoint, IW_CM_EVENT_DISCONNECT, status);
		status = 0;
	}
	ret = shim_raise_end(endpoint, IW_CM_EVENT_CLOSE, status);
	if (endpoint->owes_disconnect)
		shim_raise_end(endpoint, IW_CM_EVENT_DISCONNECT, 0);
	return ret;
}

static void shim_drop_scope(struct sockaddr_storage *address)
{
	if (rnic_habits.no_scope && address->ss_family == AF_INET6)
		((struct sockaddr_in6 *)address)->sin6_scope_id = 0;
}

static int shim_pass_request(struct endpoint *listener, struct iw_cm_event *event)
{
	int ret;

	shim_drop_scope(&event->local_addr);
	shim_drop_scope(&event->remote_addr);
	if (rnic_habits.fixed_depths) {
		event->ird = FIXED_DEPTH;
		event->ord = FIXED_DEPTH;
	}
	if (rnic_habits.no_request_ord)
		event->ord = 0;
	ret = shim_raise_now(listener, event);
	WARN_ONCE(ret && rnic_habits.ignores_refusal, "a refused request would never be freed\n");
	return ret;
}

/* A reply or ESTABLISHED. siw has the same status for a reject as for a peer that hangs up. */
static int shim_pass_outcome(struct endpoint *endpoint, struct iw_cm_event *event)
{
	if (event->status == -ECONNRESET || event->status == -ECONNREFUSED)
		event->status = rnic_habits.reject_status ?: event->status;
	else if (event->status == -ETIMEDOUT)
		event->status = rnic_habits.timeout_status ?: event->status;
	if (rnic_habits.no_reply_addresses) {
		memset(&event->local_addr, 0, sizeof(event->local_addr));
		memset(&event->remote_addr, 0, sizeof(event->remote_addr));
	}
	if (rnic_habits.fixed_depths) {
		event->ird = 0;
		event->ord = 0;
	}
	return rnic_habits.late_events ? shim_raise_late(endpoint, event) :
					 shim_raise_now(endpoint, event);
}

static int shim_pass_event(struct iw_cm_id *lower, struct iw_cm_event *from_driver)
{
	static u8 stale_data[U8_MAX] = { [0 ... U8_MAX - 1] = 0xff };
	struct endpoint *endpoint = shim_to_endpoint(lower);
	struct iw_cm_event event = *from_driver;

	if (event.event == IW_CM_EVENT_DISCONNECT)
		return shim_pass_disconnect(endpoint, event.status);
	if (event.event == IW_CM_EVENT_CLOSE)
		return shim_pass_close(endpoint, event.status);

	shim_translate_port(&event.local_addr);
	shim_translate_port(&event.remote_addr);
	if (ZERO_OR_NULL_PTR(event.private_data))
		event.private_data_len = 0;
	if (!event.private_data_len && event.event != IW_CM_EVENT_ESTABLISHED)
		event.private_data = rnic_habits.empty_data_pointer ? stale_data : NULL;
	if (event.event == IW_CM_EVENT_CONNECT_REQUEST)
		return shim_pass_request(endpoint, &event);
	return shim_pass_outcome(endpoint, &event);
}

static struct endpoint *shim_new_endpoint(struct iw_cm_id *upper, u32 qpn)
{
	struct endpoint *endpoint = kzalloc(sizeof(*endpoint), GFP_KERNEL | __GFP_NOFAIL);
	struct iw_cm_id *lower = &endpoint->lower;

	__module_get(THIS_MODULE);
	upper->add_ref(upper);
	endpoint->upper = upper;
	endpoint->qpn = qpn;
	kref_init(&endpoint->ref);
	mutex_init(&endpoint->call_lock);
	INIT_DELAYED_WORK(&endpoint->free_work, shim_free_endpoint);

	*lower = *upper;
	lower->event_handler = shim_pass_event;
	lower->add_ref = shim_add_ref_endpoint;
	lower->rem_ref = shim_rem_ref_endpoint;
	if (rnic_habits.own_tcp) {
		shim_translate_port(&lower->m_local_addr);
		shim_translate_port(&lower->m_remote_addr);
		lower->local_addr = lower->m_local_addr;
		lower->remote_addr = lower->m_remote_addr;
	}
	spin_lock(&endpoints_lock);
	list_add(&endpoint->node, &endpoints);
	spin_unlock(&endpoints_lock);
	return endpoint;
}

/* Drivers take the family from one address of a pair, and all else from the other. */
static bool shim_is_usable(struct sockaddr_storage *plain, struct sockaddr_storage *mapped)
{
	return plain->ss_family && plain->ss_family == mapped->ss_family && *shim_port_of(mapped);
}

static int shim_check_local_address(struct iw_cm_id *upper)
{
	if (WARN_ON(!shim_is_usable(&upper->local_addr, &upper->m_local_addr)))
		return -EINVAL;
	return rnic_habits.ipv4_only && upper->local_addr.ss_family != AF_INET ? -EAFNOSUPPORT : 0;
}

static int shim_connect(struct iw_cm_id *upper, struct iw_cm_conn_param *param)
{
	struct iw_cm_event refusal = {
		.event = IW_CM_EVENT_CONNECT_REPLY,
		.status = rnic_habits.closed_port_status,
	};
	int ret = shim_check_local_address(upper);
	struct endpoint *endpoint;

	if (ret)
		return ret;
	if (!shim_is_usable(&upper->remote_addr, &upper->m_remote_addr))
		return -EINVAL;
	endpoint = shim_new_endpoint(upper, param->qpn);
	mutex_lock(&endpoint->call_lock);
	ret = driver.ops.iw_connect(&endpoint->lower, param);
	if (ret == -ECONNREFUSED && refusal.status)
		ret = shim_raise_late(endpoint, &refusal);
	mutex_unlock(&endpoint->call_lock);
	shim_rem_ref_endpoint(&endpoint->lower);
	return ret;
}

/* A second answer would use what the first has freed. */
static struct endpoint *shim_take_request(struct iw_cm_id *upper, u32 qpn)
{
	struct endpoint *endpoint;

	if (WARN_ON(!upper->provider_data))
		return NULL;
	endpoint = shim_new_endpoint(upper, qpn);
	upper->provider_data = NULL;
	return endpoint;
}

static int shim_accept(struct iw_cm_id *upper, struct iw_cm_conn_param *param)
{
	struct endpoint *endpoint = shim_take_request(upper, param->qpn);
	struct iw_cm_event failure = { .event = IW_CM_EVENT_ESTABLISHED, .status = -ECONNRESET };
	int ret;

	if (!endpoint)
		return -EINVAL;
	WARN_ON(!shim_is_usable(&upper->local_addr, &upper->m_local_addr));
	mutex_lock(&endpoint->call_lock);
	ret = driver.ops.iw_accept(&endpoint->lower, param);
	if (ret == -ECONNRESET && rnic_habits.accept_fails_late) {
		ret = shim_raise_late(endpoint, &failure);
		failure.event = IW_CM_EVENT_CLOSE;
		ret = ret ?: shim_raise_late(endpoint, &failure);
	}
	if (rnic_habits.rewrites_depths)
		swap(param->ird, param->ord);
	mutex_unlock(&endpoint->call_lock);
	shim_rem_ref_endpoint(&endpoint->lower);
	return ret;
}

static int shim_reject(struct iw_cm_id *upper, const void *data, u8 len)
{
	struct endpoint *endpoint = shim_take_request(upper, 0);
	int ret;

	if (!endpoint)
		return -EINVAL;
	ret = driver.ops.iw_reject(&endpoint->lower, data, len);
	shim_rem_ref_endpoint(&endpoint->lower);
	return ret;
}

static int shim_create_listen(struct iw_cm_id *upper, int backlog)
{
	int ret = shim_check_local_address(upper);
	struct endpoint *listener;

	if (ret)
		return ret;
	WARN_ON(upper->provider_data || backlog <= 0);
	listener = shim_new_endpoint(upper, 0);
	ret = driver.ops.iw_create_listen(&listener->lower, backlog);
	if (ret)
		shim_rem_ref_endpoint(&listener->lower);
	else
		upper->provider_data = listener;
	return ret;
}

static int shim_destroy_listen(struct iw_cm_id *upper)
{
	struct endpoint *listener = xchg(&upper->provider_data, NULL);
	int ret;

	if (WARN_ON(!listener))
		return -EINVAL;
	ret = driver.ops.iw_destroy_listen(&listener->lower);
	shim_rem_ref_endpoint(&listener->lower);
	return ret;
}

static int shim_modify_qp(struct ib_qp *qp, struct ib_qp_attr *attr, int mask,
			  struct ib_udata *udata)
{
	struct endpoint *endpoint;

	spin_lock(&endpoints_lock);
	list_for_each_entry(endpoint, &endpoints, node)
		if (endpoint->qpn == qp->qp_num && (mask & IB_QP_STATE) &&
		    attr->qp_state == IB_QPS_ERR)
			WRITE_ONCE(endpoint->aborted, true);
	spin_unlock(&endpoints_lock);
	return driver.ops.modify_qp(qp, attr, mask, udata);
}

int rnic_habits_attach(struct ib_device *ibdev)
{
	if (driver.ibdev)
		return -EBUSY;
	if (ibdev->node_type != RDMA_NODE_RNIC)
		return -EINVAL;
	get_device(&ibdev->dev);
	driver.ibdev = ibdev;
	driver.ops = ibdev->ops;
	driver.flags = ibdev->iw_driver_flags;
	memcpy(driver.ifname, ibdev->iw_ifname, IFNAMSIZ);

	ibdev->ops.iw_connect = shim_connect;
	ibdev->ops.iw_accept = shim_accept;
	ibdev->ops.iw_reject = shim_reject;
	ibdev->ops.iw_create_listen = shim_create_listen;
	ibdev->ops.iw_destroy_listen = shim_destroy_listen;
	ibdev->ops.modify_qp = shim_modify_qp;
	if (rnic_habits.port_mapped)
		ibdev->iw_driver_flags &= ~IW_F_NO_PORT_MAP;
	if (rnic_habits.no_ifname)
		memset(ibdev->iw_ifname, 0, IFNAMSIZ);
	return 0;
}
EXPORT_SYMBOL_GPL(rnic_habits_attach);

static int shim_attach_by_netdev(const char *name)
{
	struct net_device *ndev = dev_get_by_name(&init_net, name);
	struct ib_device *ibdev = ndev ? ib_device_get_by_netdev(ndev, RDMA_DRIVER_UNKNOWN) : NULL;
	int ret;

	dev_put(ndev);
	if (!ibdev)
		return -ENODEV;
	ret = rnic_habits_attach(ibdev);
	ib_device_put(ibdev);
	return ret;
}

static int __init rnic_habits_init(void)
{
	int ret;

	late_wq = alloc_ordered_workqueue(KBUILD_MODNAME, 0);
	if (!late_wq)
		return -ENOMEM;
	ret = netdev ? shim_attach_by_netdev(netdev) : 0;
	if (ret)
		destroy_workqueue(late_wq);
	return ret;
}

/* Each endpoint holds the module, so none is left. */
static void __exit rnic_habits_exit(void)
{
	destroy_workqueue(late_wq);
	if (!driver.ibdev)
		return;
	driver.ibdev->ops = driver.ops;
	driver.ibdev->iw_driver_flags = driver.flags;
	memcpy(driver.ibdev->iw_ifname, driver.ifname, IFNAMSIZ);
	put_device(&driver.ibdev->dev);
}

module_init(rnic_habits_init);
module_exit(rnic_habits_exit);
MODULE_DESCRIPTION("Gives an iWARP device the habits of real ones");
MODULE_LICENSE("GPL");
