/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_CM_TX_CHECK_H
#define IB_CM_TX_CHECK_H

#include <cm_common/quirks.h>

#include "device.h"

/* Does the driver hand its packets to the IP stack, whatever MAC address it was given? */
static inline bool ibcm_port_uses_ip_stack(const struct ibcm_port *port)
{
	return cm_has_quirk(port->dev->ibdev, CM_QUIRK_ROUTES_IN_SOFTWARE);
}

void ibcm_tx_check_init(struct ibcm_port *port);
void ibcm_tx_check_exit(struct ibcm_port *port);

/*
 * In the same RCU section as the post. Fails with -ENODEV if the source GID is gone, and
 * with -ENETDOWN if the message cannot leave just now.
 */
int ibcm_tx_check(struct ibcm_port *port, const struct rdma_ah_attr *ah);

/* Just before each post, and when that has completed or failed. */
void ibcm_tx_note_posted(struct ibcm_port *port);
void ibcm_tx_note_completed(struct ibcm_port *port);

/* next_hop.c; process context */
int ibcm_solicit_next_hop(struct net_device *ndev, const struct sockaddr *src,
			  const struct sockaddr *dst);

#endif /* IB_CM_TX_CHECK_H */
