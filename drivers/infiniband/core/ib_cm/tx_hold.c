// SPDX-License-Identifier: GPL-2.0
/*
 * Holding MADs back on rxe until their next hop is resolved.
 *
 * A packet that waits for ARP or neighbour discovery counts against its QP, and with
 * 64 of them rxe stalls the QP. On QP 1, a few dead peers would silence the port for
 * everybody. So such messages wait here, in order, for as long as the IP stack would
 * have kept them.
 *
 * Senders have interrupts off and cannot look up a route. They only look for a valid
 * neighbour with the destination's own address, and leave the rest, routed peers
 * included, to a work item.
 */
#include <compat/ipv6.h>
#include <linux/delay.h>
#include <linux/etherdevice.h>
#include <net/arp.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_cache.h>

#include "next_hop.h"
#include "path.h"
#include "tx.h"

/* The IP stack's default: three probes a second apart. With the window, it bounds the memory. */
#define HOLD_TIME	(3 * HZ)
/* How long a port that closes waits for live next hops. */
#define FLUSH_TIME	(HZ / 10)

/**
 * struct ibcm_hold_dest - one remote address; under the lock of the port's struct ibcm_hold_queue
 * @node: in the port's list
 * @messages: struct ibcm_held_mad, oldest first
 * @unresolved: the work has found that its next hop is not resolved
 * @since: when it was made, in jiffies
 * @next_try: when the work looks at it again; only the work uses it
 * @source: constant, and held
 * @gid: constant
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

/* Constant, but for @node. @tx points at @route and @mad. */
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
 * Given an interface, IPv4 takes any address to be on the link. IPv6 needs a route, without
 * which rxe stops QP 1, and that cannot be looked up with interrupts off.
 */
static bool ibcm_needs_route_lookup(const union ib_gid *gid)
{
	return !ipv6_addr_v4mapped((const struct in6_addr *)gid);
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

/* False if memory is short. An early copy is not worth keeping beside its original. */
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

/* Under RCU, with the port open. False if the caller is to post @tx now. */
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
	/* rxe loops these back itself. */
	if (!ndev || ether_addr_equal_unaligned(ah->roce.dmac, ndev->dev_addr))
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

/* The oldest message, unless @only_expired spares it. Needs the lock. */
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
 * Post the messages if @status is 0, drop the expired ones if it is -EWOULDBLOCK, and
 * else drop all. Needs the lock, and drops it meanwhile. The destination stays listed
 * until it is empty, so that no new message overtakes an older one.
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
			/* Polling adds at most an eighth to the wait. */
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

/* Nothing will retransmit the DREQs of a device that is being removed. */
void ibcm_tx_hold_flush(struct ibcm_port *port)
{
	unsigned long end = jiffies + FLUSH_TIME;

	flush_delayed_work(&port->tx_hold.work);
	while (!list_empty_careful(&port->tx_hold.destinations) && time_before(jiffies, end))
		msleep(20);
}

/* Once no sender can see the port open. */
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
