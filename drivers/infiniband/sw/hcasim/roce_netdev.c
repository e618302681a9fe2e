// SPDX-License-Identifier: GPL-2.0
/*
 * Binding a RoCE port to a network interface, and taking the port's frames from that
 * interface.
 *
 * A real adapter takes its frames before the IP stack sees them. The nearest we can get is
 * a netfilter hook before routing. The hook needs no socket, so rxe can still bind the RoCE
 * UDP port.
 */

#include <linux/if_arp.h>
#include <linux/netfilter.h>
#include <linux/netfilter_ipv4.h>
#include <linux/netfilter_ipv6.h>
#include <linux/nsproxy.h>
#include <rdma/ib_addr.h>

#include "roce.h"

/* Ports that have an interface. Written under RTNL; also read under RCU. */
static LIST_HEAD(bound_ports);

static bool hcasim_roce_accepts_multicast(struct hcasim_port *port, struct net_device *netdev,
					  enum rdma_network_type network)
{
	struct net_device *own = rcu_dereference(port->netdev);

	if (!own || READ_ONCE(port->phys.state) != IB_PORT_ACTIVE ||
	    port->type == (network == RDMA_NETWORK_ROCE_V1 ? HCASIM_ROCE_V2 : HCASIM_ROCE_V1))
		return false;
	return own == netdev || netdev_has_upper_dev_all_rcu(own, netdev);
}

/*
 * Passes a frame to the ports that it is for. Returns true if it was a unicast to a port,
 * so that the IP stack should not see it. Needs RCU.
 */
static bool hcasim_roce_steal_frame(const struct sk_buff *skb)
{
	enum rdma_network_type network;
	struct hcasim_port *port;
	union ib_gid dgid;

	if (list_empty(&bound_ports) || skb->dev->type != ARPHRD_ETHER ||
	    !skb_mac_header_was_set(skb) || skb->pkt_type == PACKET_OTHERHOST ||
	    !hcasim_roce_destination(skb, &dgid, &network))
		return false;
	if (rdma_is_multicast_addr((struct in6_addr *)&dgid)) {
		/* Ignore the stack's loopback copy of a multicast that was sent on this host. */
		if (skb->pkt_type == PACKET_LOOPBACK)
			return false;
		list_for_each_entry_rcu(port, &bound_ports, bound_node)
			if (hcasim_roce_accepts_multicast(port, skb->dev, network))
				hcasim_roce_rx_enqueue(port, skb, network);
		return false;
	}
	port = hcasim_gid_owner(&dgid, network, skb->dev);
	if (port)
		hcasim_roce_rx_enqueue(port, skb, network);
	return port;
}

static int hcasim_roce_v1_rcv(struct sk_buff *skb, struct net_device *netdev,
			      struct packet_type *type, struct net_device *original)
{
	hcasim_roce_steal_frame(skb);
	consume_skb(skb);
	return NET_RX_SUCCESS;
}

static unsigned int hcasim_roce_v2_hook(void *priv, struct sk_buff *skb,
					const struct nf_hook_state *state)
{
	if (!hcasim_roce_steal_frame(skb))
		return NF_ACCEPT;
	consume_skb(skb);
	return NF_STOLEN;
}

static struct packet_type v1_type = {
	.type = cpu_to_be16(ETH_P_IBOE),
	.func = hcasim_roce_v1_rcv,
};

/* These hooks run last, so that a test's own prerouting rules can drop frames first. */
static const struct nf_hook_ops v2_hooks[] = {
	{
		.hook = hcasim_roce_v2_hook,
		.pf = NFPROTO_IPV4,
		.hooknum = NF_INET_PRE_ROUTING,
		.priority = NF_IP_PRI_LAST,
	}, {
		.hook = hcasim_roce_v2_hook,
		.pf = NFPROTO_IPV6,
		.hooknum = NF_INET_PRE_ROUTING,
		.priority = NF_IP6_PRI_LAST,
	},
};

static int __net_init hcasim_net_init(struct net *net)
{
	return nf_register_net_hooks(net, v2_hooks, ARRAY_SIZE(v2_hooks));
}

static void __net_exit hcasim_net_exit(struct net *net)
{
	nf_unregister_net_hooks(net, v2_hooks, ARRAY_SIZE(v2_hooks));
}

static struct pernet_operations namespace_ops = {
	.init = hcasim_net_init,
	.exit = hcasim_net_exit,
};

/* Needs hcasim_lock. */
void hcasim_roce_follow_link(struct hcasim_port *port)
{
	struct net_device *netdev;
	bool up;

	if (!hcasim_is_roce(port))
		return;
	netdev = rcu_dereference_protected(port->netdev, lockdep_is_held(&hcasim_lock));
	up = port->hca->node.powered && netdev && netif_running(netdev) && netif_carrier_ok(netdev);
	hcasim_phys_port_set_state(&port->phys, up ? IB_PORT_ACTIVE : IB_PORT_DOWN);
}

static void hcasim_roce_set_netdev(struct hcasim_port *port, struct net_device *netdev)
{
	ASSERT_RTNL();
	mutex_lock(&hcasim_lock);
	rcu_assign_pointer(port->netdev, netdev);
	hcasim_roce_follow_link(port);
	mutex_unlock(&hcasim_lock);
}

static void hcasim_roce_unbind_locked(struct hcasim_port *port)
{
	struct net_device *netdev = rtnl_dereference(port->netdev);

	if (!netdev)
		return;
	hcasim_roce_set_netdev(port, NULL);
	list_del_rcu(&port->bound_node);
	if (port->attached)
		ib_device_set_netdev(port->hca->ibdev, NULL, port->phys.num);
	dev_set_allmulti(netdev, -1);
	synchronize_net();
	dev_put(netdev);
}

void hcasim_roce_unbind(struct hcasim_port *port)
{
	rtnl_lock();
	hcasim_roce_unbind_locked(port);
	rtnl_unlock();
}

static int hcasim_roce_bind_locked(struct hcasim_port *port, struct net_device *netdev)
{
	struct hcasim_port *other;
	int err;

	if (!netdev)
		return -ENODEV;
	if (netdev->type != ARPHRD_ETHER)
		return -EMEDIUMTYPE;
	list_for_each_entry(other, &bound_ports, bound_node)
		if (rtnl_dereference(other->netdev) == netdev)
			return other == port ? 0 : -EBUSY;
	/* Receiving all multicasts is simpler than adding a filter entry for each group. */
	err = dev_set_allmulti(netdev, 1);
	if (err)
		return err;
	hcasim_roce_unbind_locked(port);
	dev_hold(netdev);
	hcasim_roce_set_netdev(port, netdev);
	list_add_tail_rcu(&port->bound_node, &bound_ports);
	return 0;
}

/* The HCA must be disabled. @name is looked up in the caller's network namespace. */
int hcasim_roce_bind(struct hcasim_port *port, const char *name)
{
	int err;

	rtnl_lock();
	err = hcasim_roce_bind_locked(port, __dev_get_by_name(current->nsproxy->net_ns, name));
	rtnl_unlock();
	return err;
}

/* Tell ib_core of the interface, before the device is registered. */
int hcasim_roce_attach(struct hcasim_port *port)
{
	struct net_device *netdev;
	int err;

	if (!hcasim_is_roce(port))
		return 0;
	rtnl_lock();
	netdev = rtnl_dereference(port->netdev);
	err = netdev ? ib_device_set_netdev(port->hca->ibdev, netdev, port->phys.num) : -ENODEV;
	port->attached = !err;
	rtnl_unlock();
	return err;
}

/* The port must be down. No frame is queued for it after this returns. */
void hcasim_roce_detach(struct hcasim_port *port)
{
	if (!hcasim_is_roce(port))
		return;
	rtnl_lock();
	port->attached = false;
	synchronize_net();
	rtnl_unlock();
}

static int hcasim_netdev_event(struct notifier_block *block, unsigned long event, void *info)
{
	struct net_device *netdev = netdev_notifier_info_to_dev(info);
	struct hcasim_port *port;

	list_for_each_entry(port, &bound_ports, bound_node) {
		if (rtnl_dereference(port->netdev) != netdev)
			continue;
		/* The event also comes for an interface that only changes its namespace. */
		if (event == NETDEV_UNREGISTER && netdev->reg_state != NETREG_REGISTERED)
			hcasim_roce_unbind_locked(port);
		else if (event == NETDEV_UP || event == NETDEV_DOWN || event == NETDEV_CHANGE)
			hcasim_roce_set_netdev(port, netdev);
		break;
	}
	return NOTIFY_DONE;
}

static struct notifier_block netdev_notifier = {
	.notifier_call = hcasim_netdev_event,
};

int hcasim_roce_init(void)
{
	int err = register_pernet_subsys(&namespace_ops);

	if (err)
		return err;
	err = register_netdevice_notifier(&netdev_notifier);
	if (err) {
		unregister_pernet_subsys(&namespace_ops);
		return err;
	}
	dev_add_pack(&v1_type);
	return 0;
}

void hcasim_roce_exit(void)
{
	unregister_netdevice_notifier(&netdev_notifier);
	unregister_pernet_subsys(&namespace_ops);
	/* This comes last, because its RCU grace period also covers the netfilter hooks. */
	dev_remove_pack(&v1_type);
}
