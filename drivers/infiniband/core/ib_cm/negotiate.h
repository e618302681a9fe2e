/* SPDX-License-Identifier: GPL-2.0 */
/* Negotiating the MTU and the traffic class of a RoCE connection. */
#ifndef IB_CM_NEGOTIATE_H
#define IB_CM_NEGOTIATE_H

#include <linux/types.h>

struct ibcm_id;
struct ibcm_rep;
struct ibcm_route;

/* These need the id's lock. */
u32 ibcm_negotiate_req_tid(const struct ibcm_id *id);
void ibcm_negotiate_req_received(struct ibcm_id *id);
void ibcm_negotiate_fill_rep(const struct ibcm_id *id, struct ibcm_rep *rep);
void ibcm_negotiate_rep_received(struct ibcm_id *id, const struct ibcm_rep *rep);

bool ibcm_drep_may_be_overtaken(struct ibcm_id *id);
void ibcm_route_default_class(struct ibcm_route *route, u8 traffic_class, u8 sl);

#endif /* IB_CM_NEGOTIATE_H */
