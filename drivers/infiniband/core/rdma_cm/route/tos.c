// SPDX-License-Identifier: GPL-2.0
/* The type of service of a RoCE path, and the service level that goes with it. */
#include <net/route.h>

#include "route.h"
#include "tos.h"

/* The id's own type of service, or else the default of the port. */
u8 rcm_roce_tos(struct rcm_id *id, struct rcm_device *dev, u32 port_num)
{
	struct rcm_options options = rcm_options(id);

	return options.tos_set ? options.tos : READ_ONCE(dev->defaults[port_num].tos);
}

struct priority_query {
	int priority;
	u8 sl;
};

static int rcm_netdev_priority_to_sl(struct net_device *ndev, struct netdev_nested_priv *context)
{
	struct priority_query *query = context->data;
	struct net_device *real = rdma_vlan_dev_real_dev(ndev) ?: ndev;

	if (netdev_get_num_tc(real))
		query->sl = netdev_get_prio_tc_map(real, query->priority);
	else if (is_vlan_dev(ndev))
		query->sl = (vlan_dev_get_egress_qos_mask(ndev, query->priority) &
			     VLAN_PRIO_MASK) >> VLAN_PRIO_SHIFT;
	/* Non-zero stops the walk of lower devices at the first one. */
	return 1;
}

/* The service level is the priority that the interface would give an IP packet. */
u8 rcm_tos_to_sl(struct net_device *ndev, u8 tos)
{
	struct priority_query query = { .priority = rt_tos2priority(tos) };
	struct netdev_nested_priv context = { .data = &query };

	rcu_read_lock();
	if (is_vlan_dev(ndev) ||
	    !netdev_walk_all_lower_dev_rcu(ndev, rcm_netdev_priority_to_sl, &context))
		rcm_netdev_priority_to_sl(ndev, &context);
	rcu_read_unlock();
	return query.sl;
}
