// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the VRF that a failed connect was meant for. An id enters a VRF only by binding to an
 * address in it. "ip vrf exec" acts on sockets alone, so the ids of a program that runs under it
 * are still routed by the main table.
 */
#include <linux/cgroup.h>
#include <net/l3mdev.h>

#include "../route/resolver.h"
#include "diag.h"

/* "ip vrf exec" moves its program to a cgroup whose path ends in this and the VRF's name. */
#define VRF_CGROUP	"/vrf/"
/* Each VRF that has a route costs a search for its port, so only this many are tried. */
#define MAX_CANDIDATES	16

/* Write the last two levels of the task's cgroup path, if they fit. The caller holds RCU. */
static bool rcm_cgroup_path_tail(struct task_struct *task, char *tail, int size)
{
#ifdef CONFIG_CGROUPS
	struct cgroup *cgroup = task_dfl_cgroup(task);
	int len;

	if (cgroup->level < 2)
		return false;
	len = kernfs_path_from_node(cgroup->kn, cgroup_parent(cgroup_parent(cgroup))->kn, tail,
				    size);
	return len > 0 && len < size;
#else
	return false;
#endif
}

/* The ifindex of the VRF that "ip vrf identify" would name for @task, or 0. */
int rcm_vrf_of_task(struct net *net, struct task_struct *task)
{
	char tail[sizeof(VRF_CGROUP) + IFNAMSIZ];
	struct net_device *ndev = NULL;
	int ifindex;

	rcu_read_lock();
	if (rcm_cgroup_path_tail(task, tail, sizeof(tail)) && str_has_prefix(tail, VRF_CGROUP))
		ndev = dev_get_by_name_rcu(net, tail + strlen(VRF_CGROUP));
	ifindex = ndev && netif_is_l3_master(ndev) ? ndev->ifindex : 0;
	rcu_read_unlock();
	return ifindex;
}

/* A lookup that finds nothing in a VRF's table goes on to the main table, which does not count. */
static bool rcm_route_in_vrf(struct rcm_resolver *resolver, struct net *net, int vrf,
			     const union rcm_address *dst)
{
	rcm_resolver_init(resolver, net, NULL, dst);
	resolver->dev_addr.bound_dev_if = vrf;
	return !rcm_resolver_route(resolver, false) &&
	       l3mdev_master_ifindex_by_index(net, resolver->dev_addr.bound_dev_if) == vrf;
}

/* The ifindex of a VRF that routes @dst through an RDMA port, or 0. May sleep. */
int rcm_vrf_that_reaches(struct net *net, const union rcm_address *dst)
{
	int candidates[MAX_CANDIDATES], count = 0, i;
	struct rcm_resolver resolver;
	struct net_device *ndev;
	bool served;

	rcu_read_lock();
	for_each_netdev_rcu(net, ndev)
		if (count < MAX_CANDIDATES && netif_is_l3_master(ndev) &&
		    rcm_route_in_vrf(&resolver, net, ndev->ifindex, dst))
			candidates[count++] = ndev->ifindex;
	rcu_read_unlock();

	for (i = 0; i < count; i++) {
		served = rcm_route_in_vrf(&resolver, net, candidates[i], dst) &&
			 !rcm_resolver_find_port(&resolver);
		rcm_source_put(&resolver.source);
		if (served)
			return candidates[i];
	}
	return 0;
}
