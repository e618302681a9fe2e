// SPDX-License-Identifier: GPL-2.0
/*
 * Posting nothing that cannot leave. Where an adapter would lose the packet, rxe stops
 * QP 1 for good, and the port is then deaf for everyone.
 *
 * rxe routes each packet when it gets to it, and the GID table follows the addresses
 * late. So for rxe the address itself is looked up, and its deletion waits for what has
 * been posted. That works for IPv4 only: IPv6 announces a deletion in atomic context.
 */
#include <linux/etherdevice.h>
#include <linux/inetdevice.h>
#include <linux/wait_bit.h>
#include <net/addrconf.h>
#include <net/sch_generic.h>
#include <rdma/ib_cache.h>

#include "tx.h"

/* rxe stalls behind packets for a dead neighbour, which ARP takes 3 s to give up. */
#define DRAIN_TIMEOUT	(5 * HZ)

static bool ibcm_netdev_has_ipv4(struct net_device *ndev, __be32 address)
{
	struct in_device *in_dev = __in_dev_get_rcu(ndev);
	const struct in_ifaddr *ifa;

	if (!in_dev)
		return false;
	in_dev_for_each_ifa_rcu(ifa, in_dev)
		if (ifa->ifa_local == address)
			return true;
	return false;
}

static bool ibcm_netdev_has_gid_address(struct net_device *ndev, const union ib_gid *gid)
{
	const struct in6_addr *address = (const struct in6_addr *)gid;

	if (ipv6_addr_v4mapped(address))
		return ibcm_netdev_has_ipv4(ndev, address->s6_addr32[3]);
	/* A port's default GID needs no address. */
	return !IS_ENABLED(CONFIG_IPV6) || (ipv6_addr_type(address) & IPV6_ADDR_LINKLOCAL) ||
	       ipv6_chk_addr_and_flags(dev_net(ndev), address, ndev, false, true, 0);
}

int ibcm_tx_check(struct ibcm_port *port, const struct rdma_ah_attr *ah)
{
	const struct ib_gid_attr *source = ah->grh.sgid_attr;
	struct net_device *ndev;

	if (ah->type != RDMA_AH_ATTR_TYPE_ROCE || !source)
		return 0;
	ndev = rcu_dereference(source->ndev);
	if (!ndev)
		return -ENODEV;
	/* No lasting error yet: an address is also missed while it is being promoted. */
	if (!netif_running(ndev) ||
	    (ibcm_port_uses_ip_stack(port) && !ibcm_netdev_has_gid_address(ndev, &source->gid)))
		return -ENETDOWN;
	/* A port may reach itself without a cable. */
	if (ether_addr_equal_unaligned(ah->roce.dmac, ndev->dev_addr))
		return 0;
	/* The queues start a little after the carrier has come. */
	if (!netif_carrier_ok(ndev) || (ibcm_port_uses_ip_stack(port) && qdisc_tx_is_noop(ndev)))
		return -ENETDOWN;
	return 0;
}

void ibcm_tx_note_posted(struct ibcm_port *port)
{
	if (ibcm_port_uses_ip_stack(port))
		atomic_inc(&port->tx_posted);
}

void ibcm_tx_note_completed(struct ibcm_port *port)
{
	if (!ibcm_port_uses_ip_stack(port))
		return;
	atomic_inc(&port->tx_completed);
	/* wake_up_var() looks for waiters without a lock. */
	smp_mb__after_atomic();
	wake_up_var(&port->tx_completed);
}

/* Sends complete in order, so later ones do not prolong this. */
static void ibcm_tx_wait_for_posted(struct ibcm_port *port)
{
	int posted;

	/* Wait until each sender that still saw the address has posted. */
	synchronize_net();
	posted = atomic_read(&port->tx_posted);
	wait_var_event_timeout(&port->tx_completed, atomic_read(&port->tx_completed) - posted >= 0,
			       DRAIN_TIMEOUT);
}

static bool ibcm_port_has_address(struct ibcm_port *port, const struct in_ifaddr *ifa)
{
	const struct ib_gid_attr *entry;
	union ib_gid gid;

	ipv6_addr_set_v4mapped(ifa->ifa_local, (struct in6_addr *)&gid);
	entry = rdma_find_gid_by_port(port->dev->ibdev, &gid, IB_GID_TYPE_ROCE_UDP_ENCAP, port->num,
				      ifa->ifa_dev->dev);
	if (IS_ERR(entry))
		return false;
	rdma_put_gid_attr(entry);
	return true;
}

/* Under the RTNL, for every namespace: only the port's own addresses may cost any time. */
static int ibcm_inetaddr_event(struct notifier_block *block, unsigned long event, void *ifa)
{
	struct ibcm_port *port = container_of(block, struct ibcm_port, inetaddr_notifier);

	if (event == NETDEV_DOWN && ibcm_port_has_address(port, ifa))
		ibcm_tx_wait_for_posted(port);
	return NOTIFY_DONE;
}

void ibcm_tx_check_init(struct ibcm_port *port)
{
	if (!ibcm_port_uses_ip_stack(port))
		return;
	port->inetaddr_notifier.notifier_call = ibcm_inetaddr_event;
	/* Ahead of the FIB and of the GID table, which both still have the address then. */
	port->inetaddr_notifier.priority = 1;
	register_inetaddr_notifier(&port->inetaddr_notifier);
}

void ibcm_tx_check_exit(struct ibcm_port *port)
{
	if (ibcm_port_uses_ip_stack(port))
		unregister_inetaddr_notifier(&port->inetaddr_notifier);
}
