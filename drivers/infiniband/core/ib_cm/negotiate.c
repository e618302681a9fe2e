// SPDX-License-Identifier: GPL-2.0
/*
 * Negotiating the MTU and the traffic class of a RoCE connection. The protocol lets the
 * client dictate both, though on RoCE no SA has told it anything about the server's end.
 *
 * A REQ of ours is recognisable by its transaction id. The REP to such a REQ states the
 * server's *terms*: the MTU and the traffic class of its QP. A hello cannot serve here,
 * because the server must know at the first REQ, and must never be wrong about a client
 * that has rebooted into another CM. See Documentation/internals/negotiation.rst.
 */
#include <cm_common/ib_cm_exports.h>
#include <net/inet_ecn.h>

#include "codec.h"
#include "id.h"
#include "negotiate.h"

static bool ibcm_is_roce(const struct ibcm_id *id)
{
	return id->data_route.ah.type == RDMA_AH_ATTR_TYPE_ROCE;
}

/* Returns the lower half of the transaction id for the id's REQ or SIDR REQ. */
u32 ibcm_negotiate_req_tid(const struct ibcm_id *id)
{
	u32 comm_id = be32_to_cpu(id->pub.local_id);

	return ibcm_is_roce(id) ? ibcm_negotiating_tid(comm_id) : comm_id;
}

/* The new child @id has its routes, and the REQ's ids. */
void ibcm_negotiate_req_received(struct ibcm_id *id)
{
	u32 marked = ibcm_negotiating_tid(be32_to_cpu(id->pub.remote_id));

	id->peer_negotiates = ibcm_is_roce(id) && lower_32_bits(id->tid) == marked;
}

void ibcm_negotiate_fill_rep(const struct ibcm_id *id, struct ibcm_rep *rep)
{
	if (id->peer_negotiates)
		rep->qp.qkey = ibcm_encode_terms(id->qp.mtu, id->data_route.ah.grh.traffic_class);
}

/* Both QPs must have one MTU, so that is not left to the consumer. The traffic class is. */
void ibcm_negotiate_rep_received(struct ibcm_id *id, const struct ibcm_rep *rep)
{
	u8 mtu, traffic_class;

	if (!ibcm_is_roce(id) || !ibcm_decode_terms(rep->qp.qkey, &mtu, &traffic_class))
		return;
	id->qp.mtu = min(id->qp.mtu, mtu);
	id->peer_negotiates = true;
}

/*
 * A client that has taken our traffic class sends its DREP in that class, and its next REQ in
 * none. So the REQ can arrive first, and offer the same QP without being stale. The consumer
 * has stopped our QP before it sent the DREQ, so no packet can reach the new connection.
 */
bool ibcm_drep_may_be_overtaken(struct ibcm_id *id)
{
	bool overtaken;

	spin_lock_irq(&id->lock);
	overtaken = id->pub.state == IB_CM_DREQ_SENT && id->peer_negotiates;
	spin_unlock_irq(&id->lock);
	return overtaken;
}

/*
 * Gives a RoCE route @traffic_class if it has none, and then @sl if it has none either. The
 * ECN bits do not count, because a route that is made from a packet has that packet's.
 */
void ibcm_route_default_class(struct ibcm_route *route, u8 traffic_class, u8 sl)
{
	struct rdma_ah_attr *ah = &route->ah;

	if (!traffic_class || ah->type != RDMA_AH_ATTR_TYPE_ROCE ||
	    (ah->grh.traffic_class & ~INET_ECN_MASK))
		return;
	ah->grh.traffic_class = traffic_class;
	ah->sl = ah->sl ?: sl;
}

/**
 * ib_cm_lower_mtu - use a smaller MTU than a REQ asks for, if its sender can be told
 * @cm_id: the id of a REQ that has not been answered
 * @mtu: below the REQ's
 *
 * Context: process.
 * Return: true if both QPs will use @mtu; false if nothing has changed.
 */
bool ib_cm_lower_mtu(struct ib_cm_id *cm_id, enum ib_mtu mtu)
{
	struct ibcm_id *id = to_ibcm_id(cm_id);
	bool negotiates;

	spin_lock_irq(&id->lock);
	negotiates = id->peer_negotiates;
	if (negotiates)
		id->qp.mtu = mtu;
	spin_unlock_irq(&id->lock);
	return negotiates;
}
EXPORT_SYMBOL_GPL(ib_cm_lower_mtu);

/**
 * ib_cm_set_default_class - mark the messages and the data of a RoCE id that has no class
 * @cm_id: an id whose QP has yet to reach RTR
 * @traffic_class: for each of its routes that has none
 * @sl: for each of those routes that has no service level either
 *
 * Context: process.
 */
void ib_cm_set_default_class(struct ib_cm_id *cm_id, u8 traffic_class, u8 sl)
{
	struct ibcm_id *id = to_ibcm_id(cm_id);

	spin_lock_irq(&id->lock);
	ibcm_route_default_class(&id->cm_route, traffic_class, sl);
	ibcm_route_default_class(&id->data_route, traffic_class, sl);
	spin_unlock_irq(&id->lock);
}
EXPORT_SYMBOL_GPL(ib_cm_set_default_class);

/**
 * ib_cm_get_terms - read the terms in a REP that has arrived on RoCE
 * @rep: the event's parameters
 * @mtu: takes the server's MTU. Ours has been lowered to that, if it was larger.
 * @traffic_class: takes the server's traffic class
 *
 * Context: any.
 * Return: false if the REP states none, as with any other CM.
 */
bool ib_cm_get_terms(const struct ib_cm_rep_event_param *rep, u8 *mtu, u8 *traffic_class)
{
	return ibcm_decode_terms(rep->remote_qkey, mtu, traffic_class);
}
EXPORT_SYMBOL_GPL(ib_cm_get_terms);
