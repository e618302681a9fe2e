/* SPDX-License-Identifier: GPL-2.0 */
/* Neighbour resolution for the transmit path. next_hop.c also has exports for rdma_cm. */
#ifndef IB_CM_NEXT_HOP_H
#define IB_CM_NEXT_HOP_H

#include <linux/netdevice.h>

/* Needs process context. */
int ibcm_solicit_next_hop(struct net_device *ndev, const struct sockaddr *src,
			  const struct sockaddr *dst);

#endif /* IB_CM_NEXT_HOP_H */
