// SPDX-License-Identifier: GPL-2.0
/*
 * Drop MADs that rxe cannot route: one failed send stops its QP 1 for good, and the port
 * then receives no MADs for anybody. A hardware adapter would just lose the packet.
 *
 * rxe routes each packet only when it processes the send, and the GID table learns of a
 * deleted address late. So on rxe we check that the interface still has the source address,
 * and make the deletion of an address wait for the MADs that have been posted. The wait
 * works for IPv4 only, because IPv6 announces a deletion in atomic context.
 */
#include <linux/etherdevice.h>
#include <linux/inetdevice.h>
#include <linux/wait_bit.h>
#include <net/addrconf.h>
#include <net/sch_generic.h>
#include <rdma/ib_cache.h>

#include "tx.h"

/*
 * How long the deletion of an address waits. rxe stalls behind packets for a dead
 * neighbour, and ARP takes 3 seconds to give up on one.
 */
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
	/* A port's default GID is link-local, and is valid without an address on the interface. */
	return !IS_ENABLED(CONFIG_IPV6) || (ipv6_addr_type(address) & IPV6_ADDR_LINKLOCAL) ||
	       ipv6_chk_addr_and_flags(dev_net(ndev), address, ndev, false, true, 0);
}

/*
 * Can a MAD for @ah leave the port? Returns -ENODEV if the source GID has been deleted, and
 * -ENETDOWN if the MAD cannot leave just now. The caller must post the MAD within the same
 * RCU read-side section.
 */
int ibcm_tx_check(struct ibcm_port *port, const struct rdma_ah_attr *ah)
{
	const struct ib_gid_attr *source = ah->grh.sgid_attr;
	struct net_device *ndev;

	if (ah->type != RDMA_AH_ATTR_TYPE_ROCE || !source)
		return 0;
	ndev = rcu_dereference(source->ndev);
	if (!ndev)
		return -ENODEV;
	/*
	 * A missing address is not a permanent error, because an address also disappears
	 * briefly while it is promoted from secondary to primary.
	 */
	if (!netif_running(ndev) ||
	    (ibcm_port_uses_ip_stack(port) && !ibcm_netdev_has_gid_address(ndev, &source->gid)))
		return -ENETDOWN;
	/* Loopback works without a carrier. */
	if (ether_addr_equal_unaligned(ah->roce.dmac, ndev->dev_addr))
		return 0;
	/* The interface's transmit queues start a little after the carrier comes up. */
	if (!netif_carrier_ok(ndev) || (ibcm_port_uses_ip_stack(port) && qdisc_tx_is_noop(ndev)))
		return -ENETDOWN;
	return 0;
}

/* Call this just before each post, and ibcm_tx_note_completed() when it completes or fails. */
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

/* Waits for the MADs posted so far. Sends complete in order, so later ones add no delay. */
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

/*
 * This runs under the RTNL for the addresses of every namespace, so it must wait only for
 * those of the port itself.
 */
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
	/*
	 * Run before the notifiers of the FIB and the GID table, while both still have the
	 * address.
	 */
	port->inetaddr_notifier.priority = 1;
	register_inetaddr_notifier(&port->inetaddr_notifier);
}

void ibcm_tx_check_exit(struct ibcm_port *port)
{
	if (ibcm_port_uses_ip_stack(port))
		unregister_inetaddr_notifier(&port->inetaddr_notifier);
}
