/* SPDX-License-Identifier: GPL-2.0 */
/* The sender of a received MAD, and the address to which a reply is sent. */
#ifndef IB_CM_REPLY_PATH_H
#define IB_CM_REPLY_PATH_H

#include "rx.h"

/* The most neighbour lookups and LID checks that one port has in progress. */
#define IBCM_MAX_PENDING_LOOKUPS 1024

bool ibcm_rx_identify_sender(struct ibcm_rx *rx, struct ibcm_port *port);
bool ibcm_reply_path_resolve(struct ibcm_rx *rx, enum ibcm_rx_result *otherwise);
void ibcm_rx_supersede_deferred(const struct ibcm_rx *rx);
void ibcm_rx_defer(struct ibcm_rx *rx);

#endif /* IB_CM_REPLY_PATH_H */
