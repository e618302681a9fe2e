/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_CM_TX_CHECK_H
#define IB_CM_TX_CHECK_H

#include <cm_common/quirks.h>

#include "device.h"

/* Does the driver hand its packets to the IP stack, whatever MAC address it was given? */
static inline bool ibcm_routes_in_software(const struct ibcm_port *port)
{
	return cm_has_quirk(port->dev->ibdev, CM_QUIRK_ROUTES_IN_SOFTWARE);
}

void ibcm_way_out_open(struct ibcm_port *port);
void ibcm_way_out_close(struct ibcm_port *port);

/*
 * In the same RCU section as the post. Fails with -ENODEV if the source GID is gone, and
 * with -ENETDOWN if the message cannot leave just now.
 */
int ibcm_way_out_check(struct ibcm_port *port, const struct rdma_ah_attr *ah);

/* Just before each post, and when that has completed or failed. */
void ibcm_way_out_enter(struct ibcm_port *port);
void ibcm_way_out_leave(struct ibcm_port *port);

/* next_hop.c; process context */
int ibcm_solicit_next_hop(struct net_device *ndev, const struct sockaddr *src,
			  const struct sockaddr *dst);

#endif /* IB_CM_TX_CHECK_H */
