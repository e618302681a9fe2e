// SPDX-License-Identifier: GPL-2.0
/*
 * Deciding on which iWARP devices a wildcard listener should listen. Network namespaces may
 * share a device, but a driver's listener takes a TCP port without knowing which namespace it
 * is for.
 */
#include <cm_common/netdev.h>
#include <cm_common/quirks.h>
#include <linux/etherdevice.h>
#include <linux/nsproxy.h>

#include "../route/route.h"
#include "transport.h"

struct upper_search {
	struct net *net;
	struct net_device *own;
};

/*
 * An adapter accepts a container's connections only at its own MAC address, which rules out
 * macvlan.
 */
static int rcm_iwarp_upper_is_usable(struct net_device *upper, struct netdev_nested_priv *priv)
{
	const struct upper_search *search = priv->data;

	return net_eq(dev_net(upper), search->net) &&
	       (net_eq(search->net, &init_net) ||
		ether_addr_equal(upper->dev_addr, search->own->dev_addr));
}

static bool rcm_iwarp_has_upper_in(struct net *net, struct net_device *own)
{
	struct upper_search search = { net, own };
	struct netdev_nested_priv priv = { .data = &search };

	return netdev_walk_all_upper_dev_rcu(own, rcm_iwarp_upper_is_usable, &priv);
}

static bool rcm_netdev_has_iwarp_device(struct net_device *ndev)
{
	struct rcm_device *dev = NULL;
	unsigned int num;
	bool found = false;

	while ((dev = rcm_device_next_marked(dev, RCM_HAS_IWARP)))
		rdma_for_each_port(dev->ibdev, num)
			found |= cm_port_netdev_rcu(dev->ibdev, num) == ndev;
	return found;
}

/*
 * A driver that listens on a socket binds it to its netdev's ifindex, in the listener's own
 * namespace. So it also serves a VLAN there that happens to have the same ifindex.
 */
static enum rcm_listen_need rcm_iwarp_socket_listen_need(struct net *net, struct ib_device *ibdev,
							 struct net_device *own)
{
	struct net_device *same_index = dev_get_by_index_rcu(net, own->ifindex);

	/* Listen now, since we could not create a socket in @net when the netdev moves there. */
	if (!same_index)
		return cm_has_quirk(ibdev, CM_QUIRK_REMOVED_ON_NETDEV_MOVE) ? RCM_LISTEN_NEVER :
									      RCM_LISTEN_IF_FREE;
	if (rcm_iwarp_port_for(ibdev, same_index) && !rcm_netdev_has_iwarp_device(same_index))
		return RCM_LISTEN_IF_FREE;
	return RCM_LISTEN_NEVER;
}

static enum rcm_listen_need rcm_iwarp_port_listen_need(struct net *net, struct ib_device *ibdev,
						       u32 port_num)
{
	struct net_device *own = cm_port_netdev_rcu(ibdev, port_num);

	if (!net_eq(net, &init_net) && cm_has_quirk(ibdev, CM_QUIRK_LISTENS_IN_INIT_NET_ONLY))
		return RCM_LISTEN_NEVER;
	if (net_eq(own ? dev_net(own) : &init_net, net))
		return RCM_LISTEN_ALWAYS;
	if (!own)
		return RCM_LISTEN_NEVER;
	if (cm_has_quirk(ibdev, CM_QUIRK_LISTENS_BY_SOCKET))
		return rcm_iwarp_socket_listen_need(net, ibdev, own);
	return rcm_iwarp_has_upper_in(net, own) ? RCM_LISTEN_ALWAYS : RCM_LISTEN_NEVER;
}

/* A driver listens on all ports of a device, so one port that needs it is enough. */
enum rcm_listen_need rcm_iwarp_wildcard_need(struct net *net, struct ib_device *ibdev)
{
	enum rcm_listen_need need = RCM_LISTEN_NEVER;
	unsigned int num;

	rcu_read_lock();
	rdma_for_each_port(ibdev, num)
		need = max(need, rcm_iwarp_port_listen_need(net, ibdev, num));
	rcu_read_unlock();
	return need;
}

/* Does the whole connection run on a TCP socket of the host, whatever its interface? */
bool rcm_iwarp_uses_host_tcp(struct ib_device *ibdev)
{
	return cm_has_quirk(ibdev, CM_QUIRK_SENDS_COMPLETE_IN_HOST_TCP);
}

/* The device on which the listener has a socket of the host, or NULL. */
static struct rcm_device *rcm_iwarp_socket_device(struct rcm_id *listener)
{
	struct rcm_id *id;

	if (listener->dev && rcm_iwarp_uses_host_tcp(listener->dev->ibdev))
		return listener->dev;
	list_for_each_entry(id, &listener->per_device, in_wildcards)
		if (rcm_iwarp_uses_host_tcp(id->dev->ibdev))
			return id->dev;
	return NULL;
}

/*
 * Should a listener on one loopback or non-local address listen on @dev? An adapter listens
 * while its interface has the address. A socket of the host serves the address wherever it is,
 * so one is enough. It is made before the address exists, because it may not be possible later:
 * see rcm_iwarp_caller_is_in_net().
 */
bool rcm_iwarp_address_needs(struct rcm_id *listener, struct rcm_device *dev)
{
	const union rcm_address *address = rcm_src(&listener->pub);
	bool host_tcp = rcm_iwarp_uses_host_tcp(dev->ibdev), needed;
	struct rcm_device *has_socket = rcm_iwarp_socket_device(listener);
	struct net_device *ndev;

	lockdep_assert_held(&rcm_wildcards_lock);
	if (host_tcp && has_socket)
		return dev == has_socket;
	if (rcm_address_is_loopback(address))
		return host_tcp;
	rcu_read_lock();
	/* No notifier tells us when an address stops being tentative. */
	ndev = rcm_address_netdev_rcu(rcm_net(listener), address, true);
	dev_hold(ndev);
	rcu_read_unlock();
	needed = ndev ? rcm_iwarp_port_for(dev->ibdev, ndev) : host_tcp && !listener->dev;
	dev_put(ndev);
	return needed;
}

/* A driver creates its socket in the namespace of the calling task, not in the id's. */
bool rcm_iwarp_caller_is_in_net(struct net *net, struct ib_device *ibdev)
{
	return !cm_has_quirk(ibdev, CM_QUIRK_LISTENS_BY_SOCKET) ||
	       net_eq(current->nsproxy->net_ns, net);
}
