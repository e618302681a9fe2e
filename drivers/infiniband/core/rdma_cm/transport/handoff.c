// SPDX-License-Identifier: GPL-2.0
/*
 * Socket handoff. An Initiator has its iw_cm id from the handoff on, and then
 * connects as usual. A Responder's id becomes a listener that gets its
 * connections from the consumer, not from the driver.
 */
#include <rdma/iw_cm_handoff.h>
#include <rdma/rdma_cm_handoff.h>

#include "../core.h"
#include "../port.h"
#include "iwarp.h"

static int rcm_handoff_socket_lost(struct rcm_id *listener, struct iw_cm_event *iw_event)
{
	struct sockaddr *peer = (struct sockaddr *)&iw_event->remote_addr;
	struct rdma_cm_event event = {
		.status = iw_event->status,
		.param.conn.private_data = peer,
		.param.conn.private_data_len = rdma_addr_size(peer),
	};

	if (!rcm_begin_event(listener))
		return 0;
	return rcm_end_lower_event(listener, rcm_deliver_event(listener, RCM_SOCKET_LOST, &event));
}

static int rcm_handoff_responder_event(struct iw_cm_id *lower, struct iw_cm_event *iw_event)
{
	struct rcm_id *listener = lower->context;

	/* Wait for the first rdma_handoff(), which may not have made the id a listener yet. */
	mutex_lock(&listener->call_lock);
	mutex_unlock(&listener->call_lock);
	if (iw_event->event != IW_CM_EVENT_CONNECT_REQUEST)
		return rcm_handoff_socket_lost(listener, iw_event);
	return rcm_iwarp_listen_event(lower, iw_event);
}

static int rcm_handoff_first(struct rcm_id *id, const struct rdma_handoff_param *param,
			     bool initiator)
{
	struct iw_cm_id *lower;
	int ret;

	lower = rcm_iwarp_create_lower(id,
				       initiator ? rcm_iwarp_event : rcm_handoff_responder_event);
	if (IS_ERR(lower))
		return PTR_ERR(lower);
	lower->remote_addr = id->pub.route.addr.dst_addr;
	ret = iw_cm_handoff(lower, rcm_net(id), param);
	if (ret) {
		iw_destroy_cm_id(lower);
		return ret;
	}
	if (initiator)
		rcm_port_set_addresses(id, (union rcm_address *)&lower->local_addr,
				       (union rcm_address *)&lower->remote_addr);
	id->uses_handoff = true;
	rcm_set_conn(id, lower);
	return 0;
}

static int rcm_handoff(struct rcm_id *id, const struct rdma_handoff_param *param)
{
	bool initiator = param->role == RDMA_HANDOFF_INITIATOR;
	enum rcm_input input = initiator ? RCM_INITIATE : RCM_RESPOND;
	void *conn = rcm_conn(id);
	int ret;

	if (!initiator && param->role != RDMA_HANDOFF_RESPONDER)
		return rcm_fail(id, CM_REASON_BAD_VALUE, -EINVAL);
	ret = rcm_check(id, input);
	if (ret)
		return ret;
	if (!id->dev)
		return rcm_fail(id, CM_REASON_NO_DEVICE_YET, -EINVAL);
	if (id->transport != &rcm_iwarp_transport)
		return rcm_fail(id, CM_REASON_NEEDS_IWARP, -EOPNOTSUPP);
	if (rcm_device_closed_to(id->dev, id))
		return rcm_fail(id, CM_REASON_DEVICE_REMOVED, -ENODEV);

	ret = conn ? iw_cm_handoff(conn, rcm_net(id), param) :
		     rcm_handoff_first(id, param, initiator);
	if (!ret)
		rcm_step(id, input);
	return ret;
}

/**
 * rdma_handoff - convert an established TCP connection to iWARP
 * @pub: for an Initiator, an id whose route is resolved between the socket's two
 *	IP addresses; rdma_connect() comes next. For a Responder, an id that is
 *	bound to the socket's local IP address. It gets one CONNECT_REQUEST or
 *	CONNECT_ERROR for each socket, and may be given any number.
 * @param: the socket and the role
 *
 * Context: may sleep, but does not wait for the peer. May be called from the
 * id's handler.
 * Return: 0 if the socket has been consumed. Otherwise nothing has changed.
 */
int rdma_handoff(struct rdma_cm_id *pub, const struct rdma_handoff_param *param)
{
	struct rcm_id *id = to_rcm_id(pub);
	int ret;

	mutex_lock(&id->call_lock);
	ret = rcm_handoff(id, param);
	rcm_unlock(id, &id->call_lock);
	return ret;
}
EXPORT_SYMBOL_GPL(rdma_handoff);
