// SPDX-License-Identifier: GPL-2.0
/*
 * Notifiers of the IP stack: a neighbour or a bond whose MAC address changes under a QP, and
 * changes of netdevs and addresses that move a wildcard listener to other iWARP devices.
 */
#include <linux/etherdevice.h>
#include <linux/inetdevice.h>
#include <linux/jhash.h>
#include <linux/rtnetlink.h>
#include <net/addrconf.h>
#include <net/neighbour.h>
#include <net/netevent.h>

#include "route.h"

#define NEIGH_BUCKETS 256

/* Active RoCE ids, by interface and destination. The locks nest outside an id's. */
static struct rcm_neigh_bucket {
	spinlock_t lock;	/* guards @ids; taken in softirqs */
	struct hlist_head ids;
} neigh_buckets[NEIGH_BUCKETS];

struct neighbour_key {
	int ifindex;
	const void *address;
	size_t size;
};

static struct neighbour_key rcm_neigh_key_of_id(struct rcm_id *id)
{
	const union rcm_address *dst = rcm_dst(&id->pub);
	int ifindex = rcm_dev_addr(id)->bound_dev_if;

	if (dst->any.sa_family == AF_INET)
		return (struct neighbour_key) { ifindex, &dst->v4.sin_addr, sizeof(__be32) };
	return (struct neighbour_key) { ifindex, &dst->v6.sin6_addr, sizeof(struct in6_addr) };
}

static struct rcm_neigh_bucket *rcm_neigh_bucket(struct neighbour_key key)
{
	return &neigh_buckets[jhash(key.address, key.size, key.ifindex) % NEIGH_BUCKETS];
}

/* The id's destination and interface are final by now. */
void rcm_neigh_watch(struct rcm_id *id)
{
	struct rcm_neigh_bucket *bucket = rcm_neigh_bucket(rcm_neigh_key_of_id(id));

	spin_lock_bh(&bucket->lock);
	hlist_add_head(&id->in_neigh_hash, &bucket->ids);
	spin_unlock_bh(&bucket->lock);
}

void rcm_neigh_unwatch(struct rcm_id *id)
{
	struct rcm_neigh_bucket *bucket;

	if (hlist_unhashed_lockless(&id->in_neigh_hash))
		return;
	bucket = rcm_neigh_bucket(rcm_neigh_key_of_id(id));
	spin_lock_bh(&bucket->lock);
	hlist_del_init(&id->in_neigh_hash);
	spin_unlock_bh(&bucket->lock);
}

static int rcm_neigh_event(struct notifier_block *block, unsigned long event, void *data)
{
	struct neighbour *neighbour = data;
	struct neighbour_key key, own;
	struct rcm_neigh_bucket *bucket;
	u8 mac[MAX_ADDR_LEN];
	struct rcm_id *id;

	if (event != NETEVENT_NEIGH_UPDATE || neighbour->dev->type != ARPHRD_ETHER ||
	    !(READ_ONCE(neighbour->nud_state) & NUD_VALID))
		return NOTIFY_DONE;
	key = (struct neighbour_key) {
		neighbour->dev->ifindex, neighbour->primary_key, neighbour->tbl->key_len
	};
	neigh_ha_snapshot(mac, neighbour, neighbour->dev);

	bucket = rcm_neigh_bucket(key);
	spin_lock_bh(&bucket->lock);
	hlist_for_each_entry(id, &bucket->ids, in_neigh_hash) {
		own = rcm_neigh_key_of_id(id);
		if (own.ifindex == key.ifindex && own.size == key.size &&
		    !memcmp(own.address, key.address, key.size) &&
		    net_eq(rcm_net(id), dev_net(neighbour->dev)) &&
		    !ether_addr_equal_unaligned(rcm_dev_addr(id)->dst_dev_addr, mac))
			rcm_queue_work(id, RCM_WORK_PEER_MAC);
	}
	spin_unlock_bh(&bucket->lock);
	return NOTIFY_OK;
}

static bool rcm_has_stale_bond_mac(struct rcm_id *id, struct net_device *bond)
{
	struct rdma_dev_addr *dev_addr = rcm_dev_addr(id);

	return dev_addr->bound_dev_if == bond->ifindex && net_eq(dev_addr->net, dev_net(bond)) &&
	       memcmp(dev_addr->src_dev_addr, bond->dev_addr, bond->addr_len);
}

static void rcm_follow_netdevs(struct work_struct *work)
{
	/* Moving a netdev takes several steps under the RTNL. Wait until all are done. */
	rtnl_lock();
	rtnl_unlock();
	rcm_wildcards_follow_netdevs();
}

static DECLARE_WORK(follow_work, rcm_follow_netdevs);

/* Works in any context. */
void rcm_queue_follow_netdevs(void)
{
	struct rcm_device *dev = rcm_device_next_marked(NULL, RCM_HAS_IWARP);

	if (!dev)
		return;
	rcm_device_put(dev);
	queue_work(system_long_wq, &follow_work);
}

static int rcm_netdev_event(struct notifier_block *block, unsigned long event, void *data)
{
	struct net_device *ndev = netdev_notifier_info_to_dev(data);
	struct rcm_device *dev = NULL;
	struct rcm_id *id;

	if (event == NETDEV_REGISTER || event == NETDEV_UNREGISTER || event == NETDEV_CHANGEUPPER ||
	    event == NETDEV_CHANGEADDR)
		rcm_queue_follow_netdevs();
	if (event != NETDEV_BONDING_FAILOVER || !netif_is_bond_master(ndev))
		return NOTIFY_DONE;
	while ((dev = rcm_device_next(dev))) {
		spin_lock(&dev->lock);
		list_for_each_entry(id, &dev->ids, in_device)
			if (rcm_has_stale_bond_mac(id, ndev))
				rcm_queue_work(id, RCM_WORK_OWN_MAC);
		spin_unlock(&dev->lock);
	}
	return NOTIFY_OK;
}

static int rcm_address_event(struct notifier_block *block, unsigned long event, void *data)
{
	rcm_queue_follow_netdevs();
	return NOTIFY_DONE;
}

static struct notifier_block ipv4_notifier = { .notifier_call = rcm_address_event };
static struct notifier_block ipv6_notifier = { .notifier_call = rcm_address_event };
static struct notifier_block neighbour_notifier = { .notifier_call = rcm_neigh_event };
static struct notifier_block interface_notifier = { .notifier_call = rcm_netdev_event };

int __init rcm_notifiers_init(void)
{
	size_t i;
	int ret;

	for (i = 0; i < NEIGH_BUCKETS; i++)
		spin_lock_init(&neigh_buckets[i].lock);
	ret = register_netdevice_notifier(&interface_notifier);
	if (ret)
		return ret;
	ret = register_netevent_notifier(&neighbour_notifier);
	if (ret) {
		unregister_netdevice_notifier(&interface_notifier);
		return ret;
	}
	/* These fail only for a notifier that is registered already. */
	register_inetaddr_notifier(&ipv4_notifier);
	register_inet6addr_notifier(&ipv6_notifier);
	return 0;
}

void rcm_notifiers_exit(void)
{
	unregister_inet6addr_notifier(&ipv6_notifier);
	unregister_inetaddr_notifier(&ipv4_notifier);
	unregister_netevent_notifier(&neighbour_notifier);
	unregister_netdevice_notifier(&interface_notifier);
	cancel_work_sync(&follow_work);
}
