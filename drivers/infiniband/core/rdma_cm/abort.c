// SPDX-License-Identifier: GPL-2.0
/*
 * Ending a connection for its consumer: because keepalive has lost the peer, a disconnect has
 * timed out, or the administrator has asked for it.
 *
 * The consumer gets DISCONNECTED at once. The lower id goes on telling the peer for as long as
 * its protocol says, in case the peer comes back.
 */
#include <rdma/rdma_cm_timeout.h>

#include "core.h"
#include "namespace.h"
#include "transport/transport.h"

/* Called inside an event. */
int rcm_abort(struct rcm_id *id, enum cm_reason reason, int status)
{
	struct rdma_cm_event event = { .status = status };
	struct rcm_cell cell;

	if (!rcm_is_connected(id))
		return 0;
	rcm_fail(id, reason, status);
	/* Step first, so that no failure of the teardown replaces that reason. */
	cell = rcm_step(id, RCM_GOT_DISCONNECT);
	id->transport->abort(id, rcm_conn(id));
	id->aborted = true;
	return rcm_call_handler(id, cell, &event);
}

/* Called inside an event. */
int rcm_kill_now(struct rcm_id *id)
{
	struct rdma_cm_event event = {};

	if (!rcm_allows(id, RCM_GOT_RESPONSE) || !id->transport->abort_connect(rcm_conn(id)))
		return rcm_abort(id, CM_REASON_KILLED, -ECONNABORTED);
	event.status = rcm_fail(id, CM_REASON_KILLED, -ECONNABORTED);
	return rcm_deliver_event(id, RCM_GOT_ERROR, &event);
}

/*
 * Has the id's work item end its connection or its connect, since its handler may block. Returns
 * -ENOENT if there is no such id, and -ENOTCONN if it has neither.
 */
int rcm_kill(struct net *net, u32 serial)
{
	unsigned long index = serial;
	struct rcm_id *id = rcm_namespace_get_id(rcm_namespace(net), &index, serial);
	int ret = -ENOTCONN;

	if (!id)
		return -ENOENT;
	spin_lock_irq(&id->lock);
	if (rcm_is_connected(id) || id->state == RCM_CONNECTING || id->state == RCM_RESPONDED) {
		id->killed = true;
		rcm_queue_work_locked(id, RCM_WORK_KILL);
		ret = 0;
	}
	spin_unlock_irq(&id->lock);
	rcm_id_put(id);
	return ret;
}

/* The id's keepalive period in ms, or 0 for none. */
static u32 rcm_keepalive_period(struct rcm_id *id)
{
	int own_ms = READ_ONCE(id->keepalive_ms);

	return own_ms ? max(own_ms, 0) : READ_ONCE(rcm_namespace(rcm_net(id))->keepalive_ms);
}

/* The id has become connected; its lock is held. A kill may have come too late for its connect. */
void rcm_abort_watch(struct rcm_id *id)
{
	if (id->killed)
		rcm_queue_work_locked(id, RCM_WORK_KILL);
	else if (rcm_keepalive_period(id))
		rcm_queue_work_locked(id, RCM_WORK_KEEPALIVE);
}

/* Called inside an event. */
int rcm_keepalive_apply(struct rcm_id *id)
{
	if (rcm_is_connected(id))
		id->transport->set_keepalive(id, rcm_conn(id), rcm_keepalive_period(id));
	return 0;
}

/* The lock orders this with the step to ESTABLISHED, so that one of the two sees the other. */
static void rcm_keepalive_changed(struct rcm_id *id)
{
	unsigned long flags;

	spin_lock_irqsave(&id->lock, flags);
	if (rcm_is_connected(id))
		rcm_queue_work_locked(id, RCM_WORK_KEEPALIVE);
	spin_unlock_irqrestore(&id->lock, flags);
}

/**
 * rdma_set_keepalive - end the connection if its peer dies
 * @pub: an id for a connected QP, in any state. A listener's children inherit the value.
 * @period_ms: from RDMA_CM_MIN_KEEPALIVE_MS to RDMA_CM_MAX_TIMEOUT_MS; 0 for the network
 *	namespace's default; or RDMA_CM_KEEPALIVE_OFF
 *
 * Within twice that time of the peer's death, the id's QP goes to the error state, and the id
 * gets RDMA_CM_EVENT_DISCONNECTED with -ETIMEDOUT. If the peer has restarted or forgotten the
 * connection, the status is -ECONNRESET.
 *
 * Context: any.
 * Return: 0 or -EINVAL.
 */
int rdma_set_keepalive(struct rdma_cm_id *pub, int period_ms)
{
	struct rcm_id *id = to_rcm_id(pub);

	if (pub->qp_type == IB_QPT_UD)
		return rcm_fail(id, CM_REASON_BAD_QP_TYPE, -EINVAL);
	if (period_ms != RDMA_CM_KEEPALIVE_OFF && !rcm_keepalive_is_valid(period_ms))
		return rcm_fail(id, CM_REASON_BAD_VALUE, -EINVAL);
	WRITE_ONCE(id->keepalive_ms, period_ms);
	rcm_keepalive_changed(id);
	return 0;
}
EXPORT_SYMBOL_GPL(rdma_set_keepalive);

/* The default also applies to the connections that exist. May sleep. */
void rcm_keepalive_set_default(struct net *net, u32 period_ms)
{
	struct rcm_namespace *ns = rcm_namespace(net);
	unsigned long serial;
	struct rcm_id *id;

	WRITE_ONCE(ns->keepalive_ms, period_ms);
	for (serial = 0; (id = rcm_namespace_get_id(ns, &serial, ULONG_MAX)); serial++) {
		rcm_keepalive_changed(id);
		rcm_id_put(id);
		cond_resched();
	}
}
