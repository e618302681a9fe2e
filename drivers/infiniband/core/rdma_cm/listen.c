// SPDX-License-Identifier: GPL-2.0
/*
 * Listeners. A listener that is bound to a wildcard address has no device. It listens through
 * one hidden id on each device that can serve it; consumers never see those per-device ids.
 *
 * A listener on a loopback address works in the same way, and so does one under
 * ip_nonlocal_bind, whose address may appear on any device. If that address was there at the
 * bind, the listener has a device, and per-device ids on the others. All of these count as
 * wildcard listeners here; rcm_port_find_listener() gives each only its own requests.
 */
#include "core.h"
#include "port.h"
#include "route/route.h"
#include "transport/transport.h"

/*
 * Guards the list of wildcard listeners, each one's per_device list, and the set of devices.
 * Nothing waits for a handler while holding it.
 */
DEFINE_MUTEX(rcm_wildcards_lock);
static LIST_HEAD(wildcards);

static int rcm_listen_on_device(struct rcm_id *id)
{
	void *conn = id->transport->listen(id);

	if (IS_ERR_OR_NULL(conn))
		return PTR_ERR_OR_ZERO(conn);
	rcm_set_conn(id, conn);
	rcm_journal_unusable_ports(id);
	return 0;
}

static enum rcm_listen_need rcm_wildcard_need(struct rcm_id *listener, struct rcm_device *dev)
{
	enum rcm_listen_need need = RCM_LISTEN_ALWAYS;
	struct ib_device *ibdev = dev->ibdev;

	if (dev == listener->dev || !rcm_may_use(listener, ibdev) ||
	    (rcm_src(&listener->pub)->any.sa_family == AF_IB &&
	     !rdma_cap_ib_cm(ibdev, rdma_start_port(ibdev))))
		return RCM_LISTEN_NEVER;
	if (dev->has_iwarp)
		need = rcm_iwarp_wildcard_need(rcm_net(listener), ibdev);
	if (dev->has_iwarp && !rcm_address_is_zero(rcm_src(&listener->pub)) &&
	    (need != RCM_LISTEN_ALWAYS || !rcm_iwarp_address_needs(listener, dev)))
		return RCM_LISTEN_NEVER;
	/* A listener that has a device of its own does not fail for the sake of another. */
	return listener->dev && need == RCM_LISTEN_ALWAYS ? RCM_LISTEN_IF_FREE : need;
}

static bool rcm_wildcard_listens_on(struct rcm_id *listener, struct rcm_device *dev)
{
	struct rcm_id *id;

	list_for_each_entry(id, &listener->per_device, in_wildcards)
		if (id->dev == dev)
			return true;
	return false;
}

static int rcm_wildcard_listen_on(struct rcm_id *listener, struct rcm_device *dev)
{
	struct rcm_source source;
	struct rcm_id *id;
	int ret;

	id = rcm_id_create_like(listener, listener->pub.qp_type);
	if (IS_ERR(id))
		return PTR_ERR(id);
	kref_get(&listener->ref);
	id->parent = listener;
	id->options = rcm_options(listener);
	id->backlog = listener->backlog;
	*rcm_src(&id->pub) = *rcm_src(&listener->pub);
	rcm_step(id, RCM_BIND);
	rcm_step(id, RCM_LISTEN);

	rcm_source_hold(&source, dev, 0, NULL);
	ret = rcm_attach(id, &source) ?: rcm_listen_on_device(id);
	rcm_source_put(&source);
	if (ret)
		rdma_destroy_id(&id->pub);	/* it has no handler to wait for */
	else
		list_add_tail(&id->in_wildcards, &listener->per_device);
	return ret;
}

static int rcm_wildcard_extend(struct rcm_id *listener, struct rcm_device *dev)
{
	enum rcm_listen_need need = rcm_wildcard_need(listener, dev);
	int ret;

	lockdep_assert_held(&rcm_wildcards_lock);
	if (need == RCM_LISTEN_NEVER || rcm_wildcard_listens_on(listener, dev) ||
	    !rcm_iwarp_caller_is_in_net(rcm_net(listener), dev->ibdev))
		return 0;
	ret = rcm_wildcard_listen_on(listener, dev);
	return need == RCM_LISTEN_ALWAYS ? ret : 0;
}

/*
 * A listener that fails on this device keeps its other devices, and does not stop other
 * listeners.
 */
static void rcm_wildcards_extend(struct rcm_device *dev)
{
	struct rcm_id *listener;
	int ret;

	list_for_each_entry(listener, &wildcards, in_wildcards) {
		ret = rcm_wildcard_extend(listener, dev);
		if (ret)
			ibdev_warn_ratelimited(dev->ibdev,
					       "rdma_cm: cannot listen on port %u: %pe\n",
					       listener->port, ERR_PTR(ret));
	}
}

/*
 * Stop listening where it is no longer needed. This comes before listening on new devices,
 * because another listener or device may need the same TCP port.
 */
static void rcm_wildcards_prune(void)
{
	struct rcm_id *listener, *id, *next;
	LIST_HEAD(taken);

	mutex_lock(&rcm_wildcards_lock);
	list_for_each_entry(listener, &wildcards, in_wildcards)
		list_for_each_entry_safe(id, next, &listener->per_device, in_wildcards)
			if (id->dev->has_iwarp &&
			    rcm_wildcard_need(listener, id->dev) == RCM_LISTEN_NEVER)
				list_move_tail(&id->in_wildcards, &taken);
	mutex_unlock(&rcm_wildcards_lock);
	rcm_wildcards_destroy(&taken);
}

void rcm_wildcards_add_device(struct rcm_device *dev)
{
	if (dev->has_iwarp)
		rcm_wildcards_prune();
	mutex_lock(&rcm_wildcards_lock);
	rcm_wildcards_extend(dev);
	mutex_unlock(&rcm_wildcards_lock);
}

/*
 * Called after a netdev or an address has moved, or a netdev has been stacked on another.
 * Drivers take the RTNL in here.
 */
void rcm_wildcards_follow_netdevs(void)
{
	struct rcm_device *dev = NULL;

	rcm_wildcards_prune();
	mutex_lock(&rcm_wildcards_lock);
	while ((dev = rcm_device_next_marked(dev, RCM_HAS_IWARP)))
		rcm_wildcards_extend(dev);
	mutex_unlock(&rcm_wildcards_lock);
}

void rcm_wildcards_take_device(struct rcm_device *dev, struct list_head *taken)
{
	struct rcm_id *listener, *id, *next;

	lockdep_assert_held(&rcm_wildcards_lock);
	list_for_each_entry(listener, &wildcards, in_wildcards)
		list_for_each_entry_safe(id, next, &listener->per_device, in_wildcards)
			if (id->dev == dev)
				list_move_tail(&id->in_wildcards, taken);
}

void rcm_wildcards_destroy(struct list_head *taken)
{
	struct rcm_id *id, *next;

	list_for_each_entry_safe(id, next, taken, in_wildcards) {
		list_del_init(&id->in_wildcards);
		rdma_destroy_id(&id->pub);
	}
}

/* Does nothing for an id that is no wildcard listener. */
void rcm_wildcard_stop(struct rcm_id *listener)
{
	LIST_HEAD(taken);

	if (!listener->is_wildcard)
		return;
	mutex_lock(&rcm_wildcards_lock);
	list_del_init(&listener->in_wildcards);
	list_splice_init(&listener->per_device, &taken);
	mutex_unlock(&rcm_wildcards_lock);
	WRITE_ONCE(listener->is_wildcard, false);
	rcm_wildcards_destroy(&taken);
}

static int rcm_wildcard_listen(struct rcm_id *listener)
{
	struct rcm_device *dev = NULL;
	int ret = 0;

	WRITE_ONCE(listener->is_wildcard, true);
	INIT_LIST_HEAD(&listener->per_device);
	mutex_lock(&rcm_wildcards_lock);
	list_add_tail(&listener->in_wildcards, &wildcards);
	while (!ret && (dev = rcm_device_next(dev)))
		ret = rcm_wildcard_extend(listener, dev);
	mutex_unlock(&rcm_wildcards_lock);
	if (ret) {
		rcm_device_put(dev);
		rcm_wildcard_stop(listener);
	}
	return ret;
}

static int rcm_listen(struct rcm_id *id, int backlog)
{
	bool reuseaddr;
	int ret;

	/* The state changes first: requests can arrive at once, and it freezes the options. */
	if (!rcm_step(id, RCM_LISTEN).allowed)
		return rcm_fail(id, CM_REASON_WRONG_STATE, -EINVAL);
	reuseaddr = rcm_options(id).reuseaddr;
	id->backlog = backlog;
	ret = rcm_port_make_exclusive(id);
	if (!ret && id->dev)
		ret = rcm_listen_on_device(id);
	if (!ret && (!id->dev || rcm_may_bind_nonlocal(id, rcm_src(&id->pub))))
		ret = rcm_wildcard_listen(id);
	if (ret) {
		WRITE_ONCE(id->options.reuseaddr, reuseaddr);
		rcm_step(id, RCM_CALL_FAILED);
	}
	return ret;
}

int rdma_listen(struct rdma_cm_id *pub, int backlog)
{
	struct rcm_id *id = to_rcm_id(pub);
	union rcm_address any;
	int ret = 0;

	rcm_address_make_zero(&any, AF_INET);
	mutex_lock(&id->call_lock);
	if (rcm_allows(id, RCM_BIND))
		ret = rcm_bind(id, &any, NULL);
	ret = ret ?: rcm_listen(id, backlog);
	mutex_unlock(&id->call_lock);
	return ret;
}
EXPORT_SYMBOL(rdma_listen);

/*
 * Called inside the listener's event. Deliver CONNECT_REQUEST for a child whose addresses are
 * set and whose lower id @conn already points to it. Returns what the handler of @conn has to
 * return; unless that is 0, the child has been destroyed.
 */
int rcm_offer_child(struct rcm_id *child, struct rcm_source *source, void *conn,
		    struct rdma_cm_event *event)
{
	int ret;

	rcm_begin_first_event(child);
	ret = rcm_attach(child, source);
	rcm_source_put(source);
	if (!ret) {
		rcm_set_conn(child, conn);
		rcm_monitor_request(child);
		ret = rcm_deliver_event(child, RCM_NEW_REQUEST, event);
	}
	return rcm_end_lower_event(child, ret);
}
