/* SPDX-License-Identifier: GPL-2.0 */
/* Keepalive: finding the connections whose peer has died, or has forgotten them. */
#ifndef IB_CM_KEEPALIVE_H
#define IB_CM_KEEPALIVE_H

#include "rx.h"

/* Needs the id's lock. */
void ibcm_keepalive_leave(struct ibcm_id *id);

/* The receive path calls these with no lock held. */
enum ibcm_rx_result ibcm_keepalive_rx_probe(struct ibcm_rx *rx);
bool ibcm_keepalive_rx_answer(const struct ibcm_rx *rx);

/* Keepalive also covers the wait for a DREP, which a dead peer would stretch to 74 seconds. */
static inline bool ibcm_keepalive_covers(enum ib_cm_state state)
{
	return state == IB_CM_ESTABLISHED || state == IB_CM_DREQ_SENT;
}

#endif /* IB_CM_KEEPALIVE_H */
