/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_CM_SEND_H
#define IB_CM_SEND_H

#include "id.h"

/* To the id's peer. Needs the id's lock. */
int ibcm_send(struct ibcm_id *id, const struct ibcm_mad *mad, bool repeat);

/* To QP 1 at the end of @route. Never sleeps. */
int ibcm_send_answer(struct ibcm_port *port, struct ibcm_route *route,
		     const struct ibcm_mad *mad, bool repeat);

void ibcm_send_done(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc);

#endif /* IB_CM_SEND_H */
