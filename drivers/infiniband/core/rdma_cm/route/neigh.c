// SPDX-License-Identifier: GPL-2.0
/* Changes in the IP stack that outdate the MAC addresses in a QP, or a wildcard's devices. */
#include <linux/etherdevice.h>
#include <linux/jhash.h>
#include <linux/rtnetlink.h>
#include <net/neighbour.h>
#include <net/netevent.h>

#include "../device.h"

#define BUCKETS 256

/* Active RoCE ids, by interface and destination. The locks nest outside an id's. */
static struct bucket {
	spinlock_t lock;	/* guards @ids; taken in softirqs */
	struct hlist_head ids;
} buckets[BUCKETS];

struct neighbour_key {
	int ifindex;
	const void *address;
	size_t size;
};

static struct neighbour_key key_of_id(struct rcm_id *id)
{
	const union rcm_address *dst = rcm_dst(&id->pub);
	int ifindex = rcm_dev_addr(id)->bound_dev_if;

	if (dst->any.sa_family == AF_INET)
		return (struct neighbour_key) { ifindex, &dst->v4.sin_addr, sizeof(__be32) };
	return (struct neighbour_key) { ifindex, &dst->v6.sin6_addr, sizeof(struct in6_addr) };
}

static struct bucket *bucket_of(struct neighbour_key key)
{
	return &buckets[jhash(key.address, key.size, key.ifindex) % BUCKETS];
}

/* The id's destination and interface are final by now. */
void rcm_watch_neighbour(struct rcm_id *id)
{
	struct bucket *bucket = bucket_of(key_of_id(id));

	spin_lock_bh(&bucket->lock);
	hlist_add_head(&id->in_watch, &bucket->ids);
	spin_unlock_bh(&bucket->lock);
}

void rcm_unwatch_neighbour(struct rcm_id *id)
{
	struct bucket *bucket;

	if (hlist_unhashed_lockless(&id->in_watch))
		return;
	bucket = bucket_of(key_of_id(id));
	spin_lock_bh(&bucket->lock);
	hlist_del_init(&id->in_watch);
	spin_unlock_bh(&bucket->lock);
}

static int neighbour_event(struct notifier_block *block, unsigned long event, void *data)
{
	struct neighbour *neighbour = data;
	struct neighbour_key key, own;
	struct bucket *bucket;
	u8 mac[MAX_ADDR_LEN];
	struct rcm_id *id;

	if (event != NETEVENT_NEIGH_UPDATE || neighbour->dev->type != ARPHRD_ETHER ||
	    !(READ_ONCE(neighbour->nud_state) & NUD_VALID))
		return NOTIFY_DONE;
	key = (struct neighbour_key) {
		neighbour->dev->ifindex, neighbour->primary_key, neighbour->tbl->key_len
	};
	neigh_ha_snapshot(mac, neighbour, neighbour->dev);

	bucket = bucket_of(key);
	spin_lock_bh(&bucket->lock);
	hlist_for_each_entry(id, &bucket->ids, in_watch) {
		own = key_of_id(id);
		if (own.ifindex == key.ifindex && own.size == key.size &&
		    !memcmp(own.address, key.address, key.size) &&
		    net_eq(rcm_net(id), dev_net(neighbour->dev)) &&
		    !ether_addr_equal_unaligned(rcm_dev_addr(id)->dst_dev_addr, mac))
			rcm_notify(id, RCM_NOTICE_PEER_MAC);
	}
	spin_unlock_bh(&bucket->lock);
	return NOTIFY_OK;
}

static bool has_old_mac_of(struct rcm_id *id, struct net_device *bond)
{
	struct rdma_dev_addr *dev_addr = rcm_dev_addr(id);

	return dev_addr->bound_dev_if == bond->ifindex && net_eq(dev_addr->net, dev_net(bond)) &&
	       memcmp(dev_addr->src_dev_addr, bond->dev_addr, bond->addr_len);
}

static void rcm_follow_netdevs(struct work_struct *work)
{
	/* A move has several steps, and ends when the RTNL is let go. */
	rtnl_lock();
	rtnl_unlock();
	rcm_wildcards_follow_netdevs();
}

static DECLARE_WORK(follow_work, rcm_follow_netdevs);

static void follow_netdevs_soon(void)
{
	struct rcm_device *dev = rcm_device_next_marked(NULL, RCM_HAS_IWARP);

	if (!dev)
		return;
	rcm_device_put(dev);
	queue_work(system_long_wq, &follow_work);
}

static int interface_event(struct notifier_block *block, unsigned long event, void *data)
{
	struct net_device *ndev = netdev_notifier_info_to_dev(data);
	struct rcm_device *dev = NULL;
	struct rcm_id *id;

	if (event == NETDEV_REGISTER || event == NETDEV_UNREGISTER || event == NETDEV_CHANGEUPPER ||
	    event == NETDEV_CHANGEADDR)
		follow_netdevs_soon();
	if (event != NETDEV_BONDING_FAILOVER || !netif_is_bond_master(ndev))
		return NOTIFY_DONE;
	while ((dev = rcm_device_next(dev))) {
		spin_lock(&dev->lock);
		list_for_each_entry(id, &dev->ids, in_device)
			if (has_old_mac_of(id, ndev))
				rcm_notify(id, RCM_NOTICE_OWN_MAC);
		spin_unlock(&dev->lock);
	}
	return NOTIFY_OK;
}

static struct notifier_block neighbour_notifier = { .notifier_call = neighbour_event };
static struct notifier_block interface_notifier = { .notifier_call = interface_event };

int __init rcm_watch_init(void)
{
	size_t i;
	int ret;

	for (i = 0; i < BUCKETS; i++)
		spin_lock_init(&buckets[i].lock);
	ret = register_netdevice_notifier(&interface_notifier);
	if (ret)
		return ret;
	ret = register_netevent_notifier(&neighbour_notifier);
	if (ret)
		unregister_netdevice_notifier(&interface_notifier);
	return ret;
}

void rcm_watch_exit(void)
{
	unregister_netevent_notifier(&neighbour_notifier);
	unregister_netdevice_notifier(&interface_notifier);
	cancel_work_sync(&follow_work);
}
