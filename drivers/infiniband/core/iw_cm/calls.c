// SPDX-License-Identifier: GPL-2.0
/*
 * The consumer's calls: listen, connect, accept, reject and disconnect. Each one steps the state
 * table and then calls the driver, or mpa/ if a socket has been handed off to the id.
 */
#include <cm_common/iw_cm_exports.h>

#include "core.h"
#include "mpa/hooks.h"
#include "portmap/hooks.h"

/*
 * How many connect requests a listener may queue beyond its backlog. A queued request waits only
 * for the consumer's handler to be free, and the alternative is to reset its connection.
 */
#define IWCM_EXTRA_REQUEST_SLOTS 1024

/* Apply @input under the id's lock. Returns false, and reports it, if the state refuses. */
static bool iwcm_lock_and_step(struct iwcm_id *id, enum iwcm_input input)
{
	unsigned long flags;
	bool allowed;

	spin_lock_irqsave(&id->lock, flags);
	allowed = iwcm_step(id, input);
	spin_unlock_irqrestore(&id->lock, flags);
	if (!allowed)
		iwcm_fail(id, CM_REASON_WRONG_STATE, -EINVAL);
	return allowed;
}

/* The driver uses these addresses: the consumer's own, unless a port mapper changes them. */
static void iwcm_init_mapped_addrs(struct iw_cm_id *cm_id)
{
	cm_id->m_local_addr = cm_id->local_addr;
	cm_id->m_remote_addr = cm_id->remote_addr;
}

int iw_cm_listen(struct iw_cm_id *cm_id, int backlog)
{
	struct iwcm_id *id = to_iwcm_id(cm_id);
	int ret;

	if (backlog <= 0)
		backlog = READ_ONCE(iwcm_default_backlog);
	if (!iwcm_lock_and_step(id, IWCM_LISTEN))
		return -EINVAL;
	spin_lock_irq(&id->lock);
	id->request_slots =
		min(backlog, INT_MAX - IWCM_EXTRA_REQUEST_SLOTS) + IWCM_EXTRA_REQUEST_SLOTS;
	spin_unlock_irq(&id->lock);

	iwcm_init_mapped_addrs(cm_id);
	ret = iwcm_pm_map(id, false);
	if (ret) {
		iwcm_lock_and_step(id, IWCM_CALL_FAILED);
		return ret;
	}
	ret = cm_id->device->ops.iw_create_listen(cm_id, backlog);
	if (!ret)
		return 0;
	iwcm_unmap(id);
	iwcm_lock_and_step(id, IWCM_CALL_FAILED);
	return iwcm_fail(id, CM_REASON_DRIVER_LISTEN_FAILED, ret);
}
EXPORT_SYMBOL(iw_cm_listen);

/*
 * Begin a connect or an accept: take a reference to the QP, allocate the event for the result and
 * step the table. The event queue stays paused until iwcm_finish_call(), so that the consumer sees
 * no event from a call that fails.
 */
static int iwcm_begin_call(struct iwcm_id *id, enum iwcm_input input, u32 qpn)
{
	struct iwcm_event *result = kzalloc(sizeof(*result), GFP_KERNEL);
	struct ib_device *device = id->pub.device;
	struct ib_qp *qp;
	bool allowed;

	if (!result)
		return iwcm_fail(id, CM_REASON_NO_MEMORY, -ENOMEM);
	/* A driver's iw_get_qp takes no reference, so the consumer must keep the QP alive. */
	qp = device->ops.iw_get_qp(device, qpn);
	if (!qp) {
		kfree(result);
		return iwcm_fail(id, CM_REASON_QP_UNKNOWN, -EINVAL);
	}
	device->ops.iw_add_ref(qp);

	spin_lock_irq(&id->lock);
	allowed = iwcm_step(id, input);
	if (allowed) {
		id->qp = qp;
		id->result_event = result;
		cm_evq_pause(&id->evq);
	}
	spin_unlock_irq(&id->lock);
	if (allowed)
		return 0;

	device->ops.iw_rem_ref(qp);
	kfree(result);
	return iwcm_fail(id, CM_REASON_WRONG_STATE, -EINVAL);
}

/*
 * Undo iwcm_begin_call() if @ret is an error, and resume the event queue. @reason is CM_REASON_NONE
 * for a handoff, which has reported its own reason.
 */
static int iwcm_finish_call(struct iwcm_id *id, int ret, enum cm_reason reason)
{
	if (ret) {
		iwcm_same_host_connect_done(id, false);
		iwcm_lock_and_step(id, IWCM_CALL_FAILED);
		iwcm_release_qp(id);
		iwcm_discard_events(id);
		iwcm_unmap(id);
		if (reason)
			iwcm_fail(id, reason, ret);
	}
	iwcm_resume_events(id, false);
	return ret;
}

int iw_cm_connect(struct iw_cm_id *cm_id, struct iw_cm_conn_param *iw_param)
{
	struct iwcm_id *id = to_iwcm_id(cm_id);
	int ret = iwcm_begin_call(id, IWCM_CONNECT, iw_param->qpn);

	if (ret)
		return ret;
	if (iwcm_has_handoff(id))
		return iwcm_finish_call(id, iwcm_handoff_connect(id, iw_param), CM_REASON_NONE);
	iwcm_init_mapped_addrs(cm_id);
	/*
	 * A port clash at the port mapper only leaves the id unmapped. It must not fail the
	 * connect, because the consumer may not have chosen the port.
	 */
	if (!iwcm_pm_daemon_is_absent())
		iwcm_pm_map(id, true);
	iwcm_same_host_connecting(id);
	ret = cm_id->device->ops.iw_connect(cm_id, iw_param);
	if (ret && cm_id->mapped)
		iwcm_pm_report_connect(id, ret);
	return iwcm_finish_call(id, ret, CM_REASON_DRIVER_CONNECT_FAILED);
}
EXPORT_SYMBOL(iw_cm_connect);

/**
 * iw_cm_abort_connect - abandon a connect that is in progress
 * @cm_id: any id whose iw_cm_connect() has returned
 *
 * Drivers cannot abort a connect, so the CONNECT_REPLY event still comes whenever the driver raises
 * it. If that event reports success, the connection is already being closed.
 *
 * Context: may sleep.
 * Return: false if the driver has replied already; nothing has changed then.
 */
bool iw_cm_abort_connect(struct iw_cm_id *cm_id)
{
	struct iwcm_id *id = to_iwcm_id(cm_id);
	bool connecting;

	spin_lock_irq(&id->lock);
	connecting = id->state == IWCM_CONNECTING;
	if (connecting)
		WRITE_ONCE(id->given_up, true);
	spin_unlock_irq(&id->lock);
	if (connecting && iwcm_has_handoff(id))
		iwcm_handoff_abort(id);
	return connecting;
}
EXPORT_SYMBOL_GPL(iw_cm_abort_connect);

int iw_cm_accept(struct iw_cm_id *cm_id, struct iw_cm_conn_param *iw_param)
{
	struct iwcm_id *id = to_iwcm_id(cm_id);
	int ret = iwcm_begin_call(id, IWCM_ACCEPT, iw_param->qpn);
	enum cm_reason reason = CM_REASON_NONE;
	struct iwcm_id *connecting;

	if (ret)
		return ret;
	connecting = iwcm_same_host_accepting(id);
	if (iwcm_has_handoff(id)) {
		ret = iwcm_handoff_accept(id, iw_param);
	} else {
		ret = cm_id->device->ops.iw_accept(cm_id, iw_param);
		reason = CM_REASON_DRIVER_ACCEPT_FAILED;
	}
	if (connecting)
		iwcm_same_host_accept_done(connecting);
	return iwcm_finish_call(id, ret, reason);
}
EXPORT_SYMBOL(iw_cm_accept);

int iw_cm_reject(struct iw_cm_id *cm_id, const void *private_data, u8 private_data_len)
{
	struct iwcm_id *id = to_iwcm_id(cm_id);
	int ret;

	if (!iwcm_lock_and_step(id, IWCM_REJECT))
		return -EINVAL;
	if (iwcm_has_handoff(id))
		return iwcm_handoff_reject(id, private_data, private_data_len);
	ret = cm_id->device->ops.iw_reject(cm_id, private_data, private_data_len);
	return ret ? iwcm_fail(id, CM_REASON_DRIVER_REJECT_FAILED, ret) : 0;
}
EXPORT_SYMBOL(iw_cm_reject);

int iw_cm_disconnect(struct iw_cm_id *cm_id, int abrupt)
{
	return iwcm_close(to_iwcm_id(cm_id), IWCM_DISCONNECT, abrupt ? IB_QPS_ERR : IB_QPS_SQD);
}
EXPORT_SYMBOL(iw_cm_disconnect);

/* Has neither end begun to close the connection? The consumer may not have been told yet. */
bool iw_cm_is_established(struct iw_cm_id *cm_id)
{
	return READ_ONCE(to_iwcm_id(cm_id)->state) == IWCM_ESTABLISHED;
}
EXPORT_SYMBOL_GPL(iw_cm_is_established);

/* A consumer can close by changing its QP's state, of which we see only the CLOSE event. */
bool iw_cm_peer_has_closed(struct iw_cm_id *cm_id)
{
	return READ_ONCE(to_iwcm_id(cm_id)->peer_closed);
}
EXPORT_SYMBOL_GPL(iw_cm_peer_has_closed);

int iw_cm_init_qp_attr(struct iw_cm_id *cm_id, struct ib_qp_attr *qp_attr, int *qp_attr_mask)
{
	struct iwcm_id *id = to_iwcm_id(cm_id);
	enum ib_qp_state wanted = qp_attr->qp_state;

	if (wanted != IB_QPS_INIT && wanted != IB_QPS_RTR && wanted != IB_QPS_RTS)
		return iwcm_fail(id, CM_REASON_BAD_QP_STATE, -EINVAL);
	if (!iwcm_lock_and_step(id, IWCM_ASK_ATTR))
		return -EINVAL;

	/* The driver moves the QP to RTS itself, so RTS needs no attributes. */
	*qp_attr_mask = 0;
	if (wanted != IB_QPS_RTS) {
		qp_attr->qp_access_flags = IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE;
		*qp_attr_mask = IB_QP_STATE | IB_QP_ACCESS_FLAGS;
	}
	return 0;
}
EXPORT_SYMBOL(iw_cm_init_qp_attr);

const char *__attribute_const__ iwcm_reject_msg(int reason)
{
	switch (reason) {
	case -ECONNREFUSED:
		return "refused by the peer";
	case -ECONNRESET:
		return "reset by the peer";
	case -ETIMEDOUT:
		return "no answer from the peer";
	default:
		return "unknown reject code";
	}
}
EXPORT_SYMBOL(iwcm_reject_msg);
