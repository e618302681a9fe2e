// SPDX-License-Identifier: GPL-2.0
/*
 * The cache of address handles (AHs). Several adapters create an AH in firmware, and a
 * caller that cannot sleep spins meanwhile: on irdma for at least a millisecond. So the
 * messages to one destination share an AH, which is created beforehand where we may sleep.
 *
 * An AH freezes what the driver looked up when it was created, and pins a slot of the GID
 * table. Each cause for which it can go stale is dealt with:
 *
 * - The peer's MAC address or LID is part of the key, so a new one gets a new AH.
 * - Our own GIDs, LID and port state: ib_core's events invalidate the cache.
 * - Our own MAC address, and the slave of a bond: netdev events invalidate it.
 * - What no event announces, such as a VLAN's priority map: an AH is used for AH_LIFETIME
 *   only, and a retransmission gets an AH of its own.
 */
#include <cm_common/pending_count.h>
#include <linux/hashtable.h>
#include <linux/netdevice.h>

#include "ah_cache.h"
#include "device.h"
#include "words.h"

#define AH_LIFETIME		(2 * HZ)
/* A port caches at most this many, and at most this fraction of what its device can have. */
#define MAX_CACHED_AHS		2048
#define DEVICE_SHARE		16

static DEFINE_HASHTABLE(ibcm_ah_table, 12);
/* Taken with interrupts off, also under an id's or a channel's lock. */
static DEFINE_SPINLOCK(ibcm_ah_lock);
/* An entry of an earlier generation is stale. */
static atomic_t ibcm_ah_generation;

/*
 * On RoCE each connection has a flow label of its own, which only spreads the load. A shared
 * AH has one for its pair of addresses, so that messages stay on one link and in order.
 */
static u32 ibcm_shared_flow_label(const struct ib_global_route *grh)
{
	u64 sum = be64_to_cpu(grh->dgid.global.interface_id);

	if (grh->sgid_attr)
		sum += be64_to_cpu(grh->sgid_attr->gid.global.interface_id);
	return hash_64(sum, ilog2(IB_GRH_FLOWLABEL_MASK + 1)) ?: 1;
}

void ibcm_av_init(struct ibcm_av *av, const struct ibcm_port *port, const struct rdma_ah_attr *attr)
{
	memset(av, 0, sizeof(*av));
	av->port = port;
	av->flags = attr->ah_flags;
	av->sl = attr->sl;
	av->rate = attr->static_rate;
	if (attr->type == RDMA_AH_ATTR_TYPE_ROCE) {
		av->roce = attr->roce;
	} else {
		av->ib.dlid = rdma_ah_get_dlid(attr);
		av->ib.src_path_bits = rdma_ah_get_path_bits(attr);
	}
	if (!(attr->ah_flags & IB_AH_GRH))
		return;
	av->source = attr->grh.sgid_attr;
	av->dgid = attr->grh.dgid;
	av->flow_label = attr->grh.flow_label;
	if (attr->type == RDMA_AH_ATTR_TYPE_ROCE && av->flow_label)
		av->flow_label = ibcm_shared_flow_label(&attr->grh);
	av->hop_limit = attr->grh.hop_limit;
	av->traffic_class = attr->grh.traffic_class;
}

u32 ibcm_av_hash(const struct ibcm_av *av)
{
	return ibcm_hash_words(av, sizeof(*av));
}

bool ibcm_av_equal(const struct ibcm_av *a, const struct ibcm_av *b)
{
	return ibcm_words_equal(a, b, sizeof(*a));
}

bool ibcm_ah_is_current(const struct ibcm_ah *entry)
{
	return entry->generation == (u32)atomic_read(&ibcm_ah_generation) &&
	       time_before(jiffies, entry->expires);
}

/* Needs RCU or ibcm_ah_lock. */
static struct ibcm_ah *ibcm_ah_find(const struct ibcm_av *av)
{
	struct ibcm_ah *entry;

	hash_for_each_possible_rcu(ibcm_ah_table, entry, in_table, ibcm_av_hash(av),
				   lockdep_is_held(&ibcm_ah_lock))
		if (ibcm_av_equal(&entry->av, av) && ibcm_ah_is_current(entry))
			return entry;
	return NULL;
}

/* The caller keeps the port from closing. */
static struct ibcm_ah *ibcm_ah_create(struct ibcm_port *port, struct rdma_ah_attr *attr,
				      bool may_sleep)
{
	struct ibcm_ah *entry = kzalloc(sizeof(*entry), may_sleep ? GFP_KERNEL : GFP_ATOMIC);
	struct ib_ah *ah;

	if (!entry)
		return ERR_PTR(-ENOMEM);
	/* Pairs with the barrier in ibcm_ah_invalidate_all(). */
	entry->generation = atomic_read_acquire(&ibcm_ah_generation);
	ah = rdma_create_ah(port->pd, attr, may_sleep ? RDMA_CREATE_AH_SLEEPABLE : 0);
	if (IS_ERR(ah)) {
		kfree(entry);
		return ERR_CAST(ah);
	}
	entry->ah = ah;
	entry->port = port;
	entry->expires = jiffies + AH_LIFETIME;
	refcount_set(&entry->ref, 1);
	atomic_inc(&port->ah_cache.pending);
	return entry;
}

void ibcm_ah_put(struct ibcm_ah *entry, bool may_sleep)
{
	struct ibcm_port *port = entry->port;

	if (!refcount_dec_and_test(&entry->ref))
		return;
	rdma_destroy_ah(entry->ah, may_sleep ? RDMA_DESTROY_AH_SLEEPABLE : 0);
	kfree_rcu(entry, rcu);
	cm_pending_count_dec(&port->ah_cache.pending);
}

/* The new AH is not cached if the cache is full, or another thread was quicker. */
static struct ibcm_ah *ibcm_ah_create_shared(struct ibcm_port *port,
					     const struct rdma_ah_attr *attr, bool may_sleep)
{
	struct ibcm_ah_cache *cache = &port->ah_cache;
	struct rdma_ah_attr shared = *attr;
	struct ibcm_ah *entry;
	unsigned long flags;
	struct ibcm_av av;

	ibcm_av_init(&av, port, attr);
	shared.grh.flow_label = av.flow_label;
	entry = ibcm_ah_create(port, &shared, may_sleep);
	if (IS_ERR(entry))
		return entry;
	memcpy(&entry->av, &av, sizeof(av));

	spin_lock_irqsave(&ibcm_ah_lock, flags);
	if (cache->room && ibcm_ah_is_current(entry) && !ibcm_ah_find(&av)) {
		WRITE_ONCE(cache->room, cache->room - 1);
		refcount_inc(&entry->ref);
		hash_add_rcu(ibcm_ah_table, &entry->in_table, ibcm_av_hash(&av));
		list_add_tail(&entry->in_port, &cache->entries);
		queue_delayed_work(ibcm_wq, &cache->expire_work, AH_LIFETIME);
	}
	spin_unlock_irqrestore(&ibcm_ah_lock, flags);
	return entry;
}

/* Returns an AH that has exactly @attr. The caller has seen under RCU that the port is open. */
struct ibcm_ah *ibcm_ah_get_unshared(struct ibcm_port *port, struct rdma_ah_attr *attr)
{
	return ibcm_ah_create(port, attr, false);
}

/* The same, but on RoCE the AH has the shared flow label. */
struct ibcm_ah *ibcm_ah_get(struct ibcm_port *port, struct rdma_ah_attr *attr)
{
	struct ibcm_ah *entry;
	struct ibcm_av av;

	ibcm_av_init(&av, port, attr);
	entry = ibcm_ah_find(&av);
	if (entry && refcount_inc_not_zero(&entry->ref)) {
		WRITE_ONCE(entry->uses, READ_ONCE(entry->uses) + 1);
		return entry;
	}
	return ibcm_ah_create_shared(port, attr, false);
}

bool ibcm_ah_is_cached(struct ibcm_port *port, const struct rdma_ah_attr *attr)
{
	struct ibcm_av av;
	bool cached;

	ibcm_av_init(&av, port, attr);
	rcu_read_lock();
	cached = ibcm_ah_find(&av);
	rcu_read_unlock();
	return cached;
}

/*
 * Creates the AH for a send that follows. May sleep. A failure is not reported, because
 * that send tries again.
 */
void ibcm_ah_prepare(struct ibcm_port *port, struct rdma_ah_attr *attr)
{
	struct ibcm_ah *entry;
	bool open;

	if (ibcm_ah_is_cached(port, attr) || !READ_ONCE(port->ah_cache.room))
		return;
	rcu_read_lock();
	open = rcu_dereference(port->agent);
	if (open)
		atomic_inc(&port->ah_cache.pending);
	rcu_read_unlock();
	if (!open)
		return;

	entry = ibcm_ah_create_shared(port, attr, true);
	if (!IS_ERR(entry))
		ibcm_ah_put(entry, true);
	cm_pending_count_dec(&port->ah_cache.pending);
}

/* Entries expire and go stale in about the order in which they were added. */
static struct ibcm_ah *ibcm_ah_remove_oldest(struct ibcm_ah_cache *cache, bool closing)
{
	struct ibcm_ah *entry;

	spin_lock_irq(&ibcm_ah_lock);
	entry = list_first_entry_or_null(&cache->entries, struct ibcm_ah, in_port);
	if (closing) {
		WRITE_ONCE(cache->room, 0);
	} else if (entry && ibcm_ah_is_current(entry)) {
		queue_delayed_work(ibcm_wq, &cache->expire_work,
				   max_t(long, entry->expires - jiffies, 1));
		entry = NULL;
	} else if (entry) {
		WRITE_ONCE(cache->room, cache->room + 1);
	}
	if (entry) {
		hash_del_rcu(&entry->in_table);
		list_del(&entry->in_port);
	}
	spin_unlock_irq(&ibcm_ah_lock);
	return entry;
}

static void ibcm_ah_cache_trim(struct ibcm_ah_cache *cache, bool closing)
{
	struct ibcm_ah *entry;

	while ((entry = ibcm_ah_remove_oldest(cache, closing))) {
		ibcm_ah_put(entry, true);
		cond_resched();
	}
}

static void ibcm_ah_expire_work(struct work_struct *work)
{
	ibcm_ah_cache_trim(container_of(work, struct ibcm_ah_cache, expire_work.work), false);
}

static void ibcm_ah_invalidate_all(void)
{
	/* Whoever reads the new generation also sees the change that caused it. */
	smp_mb__before_atomic();
	atomic_inc(&ibcm_ah_generation);
}

/* Also drops the port's entries, so that the slot of a deleted GID is soon free again. */
void ibcm_ah_cache_invalidate(struct ibcm_port *port)
{
	unsigned long flags;

	spin_lock_irqsave(&ibcm_ah_lock, flags);
	ibcm_ah_invalidate_all();
	if (!list_empty(&port->ah_cache.entries))
		mod_delayed_work(ibcm_wq, &port->ah_cache.expire_work, 0);
	spin_unlock_irqrestore(&ibcm_ah_lock, flags);
}

void ibcm_ah_cache_init(struct ibcm_port *port)
{
	struct ibcm_ah_cache *cache = &port->ah_cache;

	INIT_LIST_HEAD(&cache->entries);
	INIT_DELAYED_WORK(&cache->expire_work, ibcm_ah_expire_work);
	/* Some drivers state no limit. */
	cache->room = min((port->dev->ibdev->attrs.max_ah ?: INT_MAX) / DEVICE_SHARE,
			  MAX_CACHED_AHS);
}

/* Waits until the port has no AH left. Nobody can see it as open any more. */
void ibcm_ah_cache_exit(struct ibcm_port *port)
{
	ibcm_ah_cache_trim(&port->ah_cache, true);
	cancel_delayed_work_sync(&port->ah_cache.expire_work);
	cm_pending_count_wait(&port->ah_cache.pending);
}

/*
 * It does not pay to find out whether the interface is above or below one of our ports: a
 * needless invalidation costs one AH for each peer that is in use.
 */
static int ibcm_ah_netdev_event(struct notifier_block *block, unsigned long event, void *info)
{
	switch (event) {
	case NETDEV_UP:
	case NETDEV_DOWN:
	case NETDEV_CHANGE:
	case NETDEV_CHANGEADDR:
	case NETDEV_CHANGEUPPER:
	case NETDEV_CHANGELOWERSTATE:
	case NETDEV_BONDING_FAILOVER:
		ibcm_ah_invalidate_all();
	}
	return NOTIFY_DONE;
}

/* It runs after the drivers' notifiers, which update what a new AH is made from. */
static struct notifier_block ibcm_ah_netdev_notifier = {
	.notifier_call = ibcm_ah_netdev_event,
	.priority = -1,
};

int __init ibcm_ah_caches_init(void)
{
	return register_netdevice_notifier(&ibcm_ah_netdev_notifier);
}

void ibcm_ah_caches_exit(void)
{
	unregister_netdevice_notifier(&ibcm_ah_netdev_notifier);
}
