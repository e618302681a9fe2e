/* SPDX-License-Identifier: GPL-2.0 */
/* A port's netdev. */
#ifndef CM_COMMON_NETDEV_H
#define CM_COMMON_NETDEV_H

#include <rdma/ib_verbs.h>

/*
 * The netdev that the driver has set for a port, or NULL. Every iWARP driver sets one. Not
 * every kernel exports ib_device_get_netdev().
 */
static inline struct net_device *cm_port_netdev_rcu(struct ib_device *ibdev, u32 port_num)
{
	return rcu_dereference(ibdev->port_data[port_num].netdev);
}

#endif /* CM_COMMON_NETDEV_H */
