/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_CM_TX_H
#define IB_CM_TX_H

#include "id.h"

enum ibcm_send_type {
	IBCM_SEND_FIRST,
	IBCM_SEND_RETRANSMIT,	/* the same datagram again */
	IBCM_SEND_EARLY,	/* the same, marked so that only our own CM reads it */
};

/**
 * struct ibcm_tx - one datagram on its way to QP 1; has one owner and no lock
 * @route: where to
 * @mad: unmarked
 * @qpn: of the remote CM
 * @comm_id: of the id that hears of a bad completion, or 0
 * @type: a hello counts as early, but is marked already
 */
struct ibcm_tx {
	struct ibcm_route *route;
	const struct ibcm_mad *mad;
	u32 qpn;
	u32 comm_id;
	enum ibcm_send_type type;
};

/* To the id's peer. Needs the id's lock. A failure is the caller's to report. */
int ibcm_send(struct ibcm_id *id, const struct ibcm_mad *mad, enum ibcm_send_type type);
bool ibcm_route_is_gone(struct ibcm_id *id);

/* These need no id and never sleep. To both a failure is a loss. */
void ibcm_send_reply(struct ibcm_port *port, struct ibcm_route *route, const struct ibcm_mad *mad,
		     enum ibcm_send_type type);
void ibcm_send_hello(struct ibcm_port *port, struct ibcm_route *route, u32 qpn,
		     const struct ibcm_mad *mad);

/* For a datagram that ibcm_tx_hold() has kept back. */
void ibcm_send_held(struct ibcm_port *port, const struct ibcm_tx *tx);

void ibcm_send_completion(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc);

/* tx_hold.c */
void ibcm_tx_hold_init(struct ibcm_port *port);
bool ibcm_tx_hold(struct ibcm_port *port, const struct ibcm_tx *tx);
void ibcm_tx_hold_flush(struct ibcm_port *port);
void ibcm_tx_hold_exit(struct ibcm_port *port);

#endif /* IB_CM_TX_H */
