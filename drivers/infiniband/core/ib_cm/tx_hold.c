// SPDX-License-Identifier: GPL-2.0
/*
 * Holding MADs back on rxe until their next hop is resolved.
 *
 * A packet that waits for ARP or neighbour discovery counts against its QP, and rxe stalls
 * a QP that has 64 such packets. On QP 1, a few dead peers would then stop the MADs to all
 * other peers. So such MADs wait here instead, in order, for as long as the IP stack would
 * have kept them.
 *
 * Senders run with interrupts off and cannot look up a route. They only check for a valid
 * neighbour entry with the destination's own address. Everything else, including any peer
 * behind a router, is left to a work item.
 */
#include <compat/ipv6.h>
#include <linux/delay.h>
#include <linux/etherdevice.h>
#include <net/addrconf.h>
#include <net/arp.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_cache.h>

#include "next_hop.h"
#include "path.h"
#include "tx.h"

/*
 * How long a MAD is held. It matches the IP stack's default of three probes a second apart.
 * Together with the window, this limits the memory that held MADs use.
 */
#define HOLD_TIME	(3 * HZ)
/* How long closing a port waits for next hops to be resolved. */
#define FLUSH_TIME	(HZ / 10)

/**
 * struct ibcm_hold_dest - the held MADs for one remote address
 * @node: in the port's list of destinations
 * @messages: each a struct ibcm_held_mad, oldest first
 * @unresolved: the work item has found that the next hop is not resolved
 * @since: when this struct was created, in jiffies
 * @next_try: when the work item checks the next hop again; only the work item uses it
 * @source: the source GID entry, with a reference; constant
 * @gid: the remote address; constant
 *
 * The lock of the port's struct ibcm_hold_queue guards the fields that change.
 */
struct ibcm_hold_dest {
	struct list_head node;
	struct list_head messages;
	bool unresolved;
	unsigned long since;
	unsigned long next_try;
	const struct ib_gid_attr *source;
	union ib_gid gid;
};

/* A held MAD. Only @node changes, under the queue's lock. @tx points at @route and @mad. */
struct ibcm_held_mad {
	struct list_head node;
	unsigned long expires;
	struct ibcm_tx tx;
	struct ibcm_route route;
	struct ibcm_mad mad;
};

static bool ibcm_has_valid_neighbour(struct net_device *ndev, const union ib_gid *gid)
{
	const struct in6_addr *address = (const struct in6_addr *)gid;
	struct neighbour *neighbour = NULL;

	if (ipv6_addr_v4mapped(address))
		neighbour = __ipv4_neigh_lookup_noref(ndev, (__force u32)address->s6_addr32[3]);
	else if (IS_ENABLED(CONFIG_IPV6) && ipv6_mod_enabled())
		neighbour = cm_ipv6_neigh_lookup_noref(ndev, address);
	return neighbour && (READ_ONCE(neighbour->nud_state) & NUD_VALID);
}

/*
 * Once the interface is given, IPv4 treats any address as on-link. IPv6 needs a route, and
 * rxe stops QP 1 if there is none. A route cannot be looked up with interrupts off, so IPv6
 * MADs always go through the work item.
 */
static bool ibcm_needs_route_lookup(const union ib_gid *gid)
{
	return !ipv6_addr_v4mapped((const struct in6_addr *)gid);
}

/*
 * rxe loops a packet for its own MAC address back, without a neighbour. It still needs a route,
 * which an IPv6 address may lack once the host has given it up.
 */
static bool ibcm_loops_back(struct net_device *ndev, const struct rdma_ah_attr *ah)
{
	const union ib_gid *gid = &ah->grh.dgid;

	if (!ether_addr_equal_unaligned(ah->roce.dmac, ndev->dev_addr))
		return false;
	/* ibcm_tx_check() has looked at the source. */
	if (!ibcm_needs_route_lookup(gid) || !memcmp(gid, &ah->grh.sgid_attr->gid, sizeof(*gid)))
		return true;
	return IS_ENABLED(CONFIG_IPV6) &&
	       ipv6_chk_addr(dev_net(ndev), (const struct in6_addr *)gid, NULL, 0);
}

static struct ibcm_hold_dest *ibcm_hold_dest_find(struct ibcm_hold_queue *held,
						  const struct ib_global_route *grh)
{
	struct ibcm_hold_dest *dest;

	list_for_each_entry(dest, &held->destinations, node)
		if (dest->source == grh->sgid_attr &&
		    !memcmp(&dest->gid, &grh->dgid, sizeof(dest->gid)))
			return dest;
	return NULL;
}

static struct ibcm_hold_dest *ibcm_hold_dest_add(struct ibcm_hold_queue *held,
						 const struct ib_global_route *grh)
{
	struct ibcm_hold_dest *dest = kzalloc(sizeof(*dest), GFP_ATOMIC | __GFP_NOWARN);

	if (!dest)
		return NULL;
	INIT_LIST_HEAD(&dest->messages);
	dest->since = jiffies;
	dest->next_try = dest->since;
	dest->gid = grh->dgid;
	dest->source = grh->sgid_attr;
	rdma_hold_gid_attr(dest->source);
	list_add_tail(&dest->node, &held->destinations);
	mod_delayed_work(ibcm_wq, &held->work, 0);
	return dest;
}

/*
 * Returns false if an allocation fails. While the next hop is unresolved an early copy is
 * dropped, because its original is already waiting here.
 */
static bool ibcm_hold_enqueue(struct ibcm_hold_dest *dest, const struct ibcm_tx *tx)
{
	struct ibcm_held_mad *message;

	if (dest->unresolved && tx->type == IBCM_SEND_EARLY)
		return true;
	message = kzalloc(sizeof(*message), GFP_ATOMIC | __GFP_NOWARN);
	if (!message)
		return false;
	message->expires = jiffies + HOLD_TIME;
	message->mad = *tx->mad;
	ibcm_route_copy(&message->route, tx->route);
	message->tx = *tx;
	message->tx.mad = &message->mad;
	message->tx.route = &message->route;
	list_add_tail(&message->node, &dest->messages);
	return true;
}

/*
 * Holds a copy of @tx if necessary, or returns false if the caller should post it now. The
 * caller is in an RCU read-side section, and has seen that the port is open.
 */
bool ibcm_tx_hold(struct ibcm_port *port, const struct ibcm_tx *tx)
{
	const struct rdma_ah_attr *ah = &tx->route->ah;
	struct ibcm_hold_queue *held = &port->tx_hold;
	struct ibcm_hold_dest *dest;
	struct net_device *ndev;
	unsigned long flags;
	bool taken, valid;

	if (!ibcm_port_uses_ip_stack(port) || !ah->grh.sgid_attr)
		return false;
	ndev = rcu_dereference(ah->grh.sgid_attr->ndev);
	if (!ndev || ibcm_loops_back(ndev, ah))
		return false;

	spin_lock_irqsave(&held->lock, flags);
	valid = ibcm_has_valid_neighbour(ndev, &ah->grh.dgid);
	dest = ibcm_hold_dest_find(held, &ah->grh);
	if (!dest && (!valid || ibcm_needs_route_lookup(&ah->grh.dgid))) {
		dest = ibcm_hold_dest_add(held, &ah->grh);
	} else if (dest && valid && dest->unresolved) {
		dest->unresolved = false;
		mod_delayed_work(ibcm_wq, &held->work, 0);
	}
	taken = dest && ibcm_hold_enqueue(dest, tx);
	spin_unlock_irqrestore(&held->lock, flags);
	return taken;
}

static int ibcm_hold_dest_solicit(const struct ibcm_hold_dest *dest)
{
	union {
		struct sockaddr any;
		struct sockaddr_in6 largest;
	} src, dst;
	struct net_device *ndev;
	int ret = -ENODEV;

	rdma_gid2ip(&src.any, &dest->source->gid);
	rdma_gid2ip(&dst.any, &dest->gid);
	rcu_read_lock();
	ndev = rcu_dereference(dest->source->ndev);
	if (ndev)
		ret = ibcm_solicit_next_hop(ndev, &src.any, &dst.any);
	rcu_read_unlock();
	return ret;
}

/*
 * Removes and returns the oldest MAD; with @only_expired, only if it has expired. Needs the
 * queue's lock.
 */
static struct ibcm_held_mad *ibcm_hold_dequeue(struct ibcm_hold_dest *dest, bool only_expired)
{
	struct ibcm_held_mad *message =
		list_first_entry_or_null(&dest->messages, struct ibcm_held_mad, node);

	if (!message || (only_expired && time_before(jiffies, message->expires)))
		return NULL;
	list_del(&message->node);
	return message;
}

/*
 * Posts the destination's MADs if @status is 0, drops the expired ones if it is
 * -EWOULDBLOCK, and otherwise drops them all. Needs the queue's lock, and releases it for
 * each MAD. The destination stays on the list until it is empty, so that no new MAD
 * overtakes an older one.
 */
static void ibcm_hold_dest_drain(struct ibcm_port *port, struct ibcm_hold_dest *dest, int status)
	__must_hold(&port->tx_hold.lock)
{
	struct ibcm_held_mad *message;

	dest->unresolved = status;
	while ((message = ibcm_hold_dequeue(dest, status == -EWOULDBLOCK))) {
		spin_unlock_irq(&port->tx_hold.lock);
		if (!status)
			ibcm_send_held(port, &message->tx);
		rdma_destroy_ah_attr(&message->route.ah);
		kfree(message);
		cond_resched();
		spin_lock_irq(&port->tx_hold.lock);
	}
}

static void ibcm_hold_dest_free(struct ibcm_hold_dest *dest)
{
	list_del(&dest->node);
	rdma_put_gid_attr(dest->source);
	kfree(dest);
}

static void ibcm_tx_hold_work(struct work_struct *work)
{
	struct ibcm_port *port = container_of(work, struct ibcm_port, tx_hold.work.work);
	struct ibcm_hold_queue *held = &port->tx_hold;
	struct ibcm_hold_dest *dest, *next;
	long delay = MAX_SCHEDULE_TIMEOUT;
	int status;

	spin_lock_irq(&held->lock);
	list_for_each_entry_safe(dest, next, &held->destinations, node) {
		if (!dest->unresolved || time_after_eq(jiffies, dest->next_try)) {
			spin_unlock_irq(&held->lock);
			status = ibcm_hold_dest_solicit(dest);
			spin_lock_irq(&held->lock);
			ibcm_hold_dest_drain(port, dest, status);
			/*
			 * The polling interval is an eighth of the time waited so far, up
			 * to 125 ms.
			 */
			dest->next_try = jiffies + 1 + min(jiffies - dest->since, 1UL * HZ) / 8;
		}
		if (!list_empty(&dest->messages))
			delay = min_t(long, delay, dest->next_try - jiffies);
		else
			ibcm_hold_dest_free(dest);
	}
	if (delay != MAX_SCHEDULE_TIMEOUT)
		queue_delayed_work(ibcm_wq, &held->work, max(delay, 0L));
	spin_unlock_irq(&held->lock);
}

void ibcm_tx_hold_init(struct ibcm_port *port)
{
	spin_lock_init(&port->tx_hold.lock);
	INIT_LIST_HEAD(&port->tx_hold.destinations);
	INIT_DELAYED_WORK(&port->tx_hold.work, ibcm_tx_hold_work);
}

/*
 * Gives the held MADs a short time to leave before the port closes, because nothing will
 * retransmit the DREQs of a device that is being removed.
 */
void ibcm_tx_hold_flush(struct ibcm_port *port)
{
	unsigned long end = jiffies + FLUSH_TIME;

	flush_delayed_work(&port->tx_hold.work);
	while (!list_empty_careful(&port->tx_hold.destinations) && time_before(jiffies, end))
		msleep(20);
}

/* Drops all held MADs. No sender can see the port as open any more. */
void ibcm_tx_hold_exit(struct ibcm_port *port)
{
	struct ibcm_hold_dest *dest, *next;

	cancel_delayed_work_sync(&port->tx_hold.work);
	spin_lock_irq(&port->tx_hold.lock);
	list_for_each_entry_safe(dest, next, &port->tx_hold.destinations, node) {
		ibcm_hold_dest_drain(port, dest, -ENODEV);
		ibcm_hold_dest_free(dest);
	}
	spin_unlock_irq(&port->tx_hold.lock);
}
