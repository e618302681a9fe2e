/* SPDX-License-Identifier: GPL-2.0 */
/* The transmit path: tx.c, and tx_check.c and tx_hold.c, which protect QP 1 on rxe. */
#ifndef IB_CM_TX_H
#define IB_CM_TX_H

#include <cm_common/quirks.h>

#include "id.h"

enum ibcm_send_type {
	IBCM_SEND_FIRST,
	IBCM_SEND_RETRANSMIT,	/* the same MAD again */
	IBCM_SEND_EARLY,	/* the same MAD, marked so that any other CM drops it */
};

#define IBCM_TX_BUSY	BIT(0)	/* many messages will take this route: set up a channel */
#define IBCM_TX_MORE	BIT(1)	/* another message follows soon, and can share a bundle */
#define IBCM_TX_QP1	BIT(2)	/* it must not take a channel */
#define IBCM_TX_OWN_AH	BIT(3)	/* on QP 1 it must not share an address handle */

/**
 * struct ibcm_tx - one MAD on its way to the peer; it has a single owner and needs no lock
 * @route: the destination
 * @mad: the MAD, not yet marked as an early copy
 * @qpn: the QP number of the remote CM
 * @comm_id: the communication id of the id that is told of a completion error, or 0
 * @type: the type of send. A hello has IBCM_SEND_EARLY, but needs no marking.
 * @hints: IBCM_TX_* bits
 */
struct ibcm_tx {
	struct ibcm_route *route;
	const struct ibcm_mad *mad;
	u32 qpn;
	u32 comm_id;
	enum ibcm_send_type type;
	u8 hints;
};

/* tx.c: building messages. The last three need the id's lock to read its state. */
void ibcm_msg_init(struct ibcm_msg *msg, enum ibcm_kind kind, const void *data, u8 data_len);
void ibcm_default_msg(struct ibcm_id *id, enum ibcm_kind kind, struct ibcm_msg *msg);
void ibcm_compose(struct ibcm_id *id, struct ibcm_msg *msg, struct ibcm_mad *mad);
bool ibcm_compose_retransmit(struct ibcm_id *id, enum ibcm_kind kind, struct ibcm_mad *mad);

/* tx.c: sending to an id's peer, under the id's lock. The caller reports any failure. */
int ibcm_send(struct ibcm_id *id, const struct ibcm_mad *mad, enum ibcm_send_type type);
bool ibcm_route_is_gone(struct ibcm_id *id);

/*
 * tx.c: sending without an id. These never sleep, and count a failure as a lost packet. The
 * last two send a MAD that a channel has given back, or that ibcm_tx_hold() held back.
 */
void ibcm_send_reply(struct ibcm_port *port, struct ibcm_route *route, const struct ibcm_mad *mad,
		     enum ibcm_send_type type);
void ibcm_send_hello(struct ibcm_port *port, struct ibcm_route *route, u32 qpn,
		     const struct ibcm_mad *mad);
void ibcm_send_probe(struct ibcm_port *port, struct ibcm_route *route, const struct ibcm_mad *mad,
		     enum ibcm_send_type type, u8 hints);
void ibcm_send_unbundled(struct ibcm_port *port, struct ibcm_route *route,
			 const struct ibcm_mad *mad, bool may_hold);
void ibcm_send_held(struct ibcm_port *port, const struct ibcm_tx *tx);

/* tx.c: for channel.c. Also tells how often the MAD's address handle has been shared. */
int ibcm_post_mad(struct ibcm_port *port, const struct ibcm_tx *tx, u32 *ah_uses);

/* tx.c: the MAD agent's send handler. */
void ibcm_send_completion(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc);

/* Does the driver hand its packets to the IP stack, whatever MAC address it was given? */
static inline bool ibcm_port_uses_ip_stack(const struct ibcm_port *port)
{
	return cm_has_quirk(port->dev->ibdev, CM_QUIRK_ROUTES_IN_SOFTWARE);
}

/* tx_check.c */
void ibcm_tx_check_init(struct ibcm_port *port);
void ibcm_tx_check_exit(struct ibcm_port *port);
int ibcm_tx_check(struct ibcm_port *port, const struct rdma_ah_attr *ah);
void ibcm_tx_note_posted(struct ibcm_port *port);
void ibcm_tx_note_completed(struct ibcm_port *port);

/* tx_hold.c */
void ibcm_tx_hold_init(struct ibcm_port *port);
bool ibcm_tx_hold(struct ibcm_port *port, const struct ibcm_tx *tx);
void ibcm_tx_hold_flush(struct ibcm_port *port);
void ibcm_tx_hold_exit(struct ibcm_port *port);

#endif /* IB_CM_TX_H */
