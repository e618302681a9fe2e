/* SPDX-License-Identifier: GPL-2.0 */
/* Channels, which carry the messages for a busy peer in bundles instead of to its QP 1. */
#ifndef IB_CM_CHANNEL_H
#define IB_CM_CHANNEL_H

#include <rdma/ib_verbs.h>

#include "bundle.h"

struct ibcm_port;
struct ibcm_rx;
struct ibcm_tx;

bool ibcm_channels_enabled(void);
void ibcm_channels_exit(struct ibcm_port *port);

/* For tx.c. The caller has seen under RCU that the port is open. */
int ibcm_channel_send(struct ibcm_port *port, const struct ibcm_tx *tx);

/* For the receive path, which holds no lock. */
void ibcm_channel_rx_hello(const struct ibcm_rx *rx, const struct ibcm_hello *hello);
void ibcm_channel_rx_probe(struct ibcm_port *port, struct ib_wc *wc, struct ib_grh *grh,
			   const struct ibcm_bundle_header *probe);
void ibcm_channel_rx_ack(struct ibcm_port *port, struct ib_wc *wc, struct ib_grh *grh,
			 const struct ibcm_bundle_header *ack);

#endif /* IB_CM_CHANNEL_H */
