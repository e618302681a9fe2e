// SPDX-License-Identifier: GPL-2.0
/* The GID tables of RoCE ports, which ib_core fills as it does a real adapter's. */

#include <linux/hashtable.h>
#include <linux/jhash.h>

#include "roce.h"

/* The GIDs of all ports. It is written under hcasim_lock, and read under RCU. */
static DEFINE_HASHTABLE(gids, 13);

static u32 hcasim_gid_hash(const union ib_gid *gid)
{
	return jhash(gid, sizeof(*gid), 0);
}

/* Returns the active port that has @gid on @netdev, or NULL. Needs RCU. */
struct hcasim_port *hcasim_gid_owner(const union ib_gid *gid, enum rdma_network_type network,
				     const struct net_device *netdev)
{
	struct hcasim_gid *entry;

	hash_for_each_possible_rcu(gids, entry, hash, hcasim_gid_hash(gid))
		if (entry->netdev == netdev && entry->network == network &&
		    !memcmp(&entry->gid, gid, sizeof(*gid)) &&
		    READ_ONCE(entry->port->phys.state) == IB_PORT_ACTIVE)
			return entry->port;
	return NULL;
}

static int hcasim_add_gid(const struct ib_gid_attr *attr, void **context)
{
	struct hcasim_gid *entry = kzalloc(sizeof(*entry), GFP_KERNEL);
	int err;

	if (!entry)
		return -ENOMEM;
	entry->gid = attr->gid;
	entry->network = rdma_gid_attr_network_type(attr);
	entry->port = hcasim_port_of(attr->device, attr->port_num);
	entry->netdev = rcu_dereference_protected(attr->ndev, true);

	mutex_lock(&hcasim_lock);
	err = xa_insert(&entry->port->gids, attr->index, entry, GFP_NOIO);
	if (!err)
		hash_add_rcu(gids, &entry->hash, hcasim_gid_hash(&entry->gid));
	mutex_unlock(&hcasim_lock);
	if (err)
		kfree(entry);
	return err;
}

static int hcasim_del_gid(const struct ib_gid_attr *attr, void **context)
{
	struct hcasim_gid *entry;

	mutex_lock(&hcasim_lock);
	entry = xa_erase(&hcasim_port_of(attr->device, attr->port_num)->gids, attr->index);
	if (entry) {
		hash_del_rcu(&entry->hash);
		kfree_rcu(entry, rcu);
	}
	mutex_unlock(&hcasim_lock);
	return 0;
}

const struct ib_device_ops hcasim_gid_ops = {
	.add_gid = hcasim_add_gid,
	.del_gid = hcasim_del_gid,
};
