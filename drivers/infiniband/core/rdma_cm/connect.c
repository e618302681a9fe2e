// SPDX-License-Identifier: GPL-2.0
/* Connect, accept, reject and disconnect, for every transport. The work is in transport/. */
#include "cm_path/hooks.h"
#include "core.h"
#include "transport/transport.h"

/* If the QP was not made by rdma_create_qp(), the consumer gives its number. */
static void rcm_set_user_qp_num(struct rcm_id *id, const struct rdma_conn_param *param)
{
	if (id->pub.qp || !param)
		return;
	WRITE_ONCE(id->qp_num.value, param->qp_num);
	id->has_srq = param->srq;
}

static int rcm_connect(struct rcm_id *id, struct rdma_conn_param *param,
		       const struct rdma_ucm_ece *ece)
{
	u32 qp_num = id->qp_num.value;
	int ret = rcm_check(id, RCM_CONNECT);
	int timeout_ms;
	void *conn;

	/* Events wait for this lock, so no response is delivered before the state is CONNECTING. */
	lockdep_assert_held(&id->handler_lock);
	if (ret)
		return ret;
	/* A driver's connect can block for minutes, and device removal would wait for each one. */
	if (rcm_device_closed_to(id->dev, id))
		return rcm_fail(id, CM_REASON_DEVICE_REMOVED, -ENODEV);
	if (!id->transport->has_cm_path && rcm_cm_path_in_use(id) && rcm_cm_path_wanted(id))
		return rcm_fail(id, CM_REASON_NOT_ON_IWARP, -EOPNOTSUPP);
	timeout_ms = rcm_timeout_prepare(id);
	if (timeout_ms < 0)
		return timeout_ms;
	id->since = ktime_get();
	rcm_set_user_qp_num(id, param);
	conn = id->transport->connect(id, param, ece);
	if (IS_ERR(conn)) {
		WRITE_ONCE(id->qp_num.value, qp_num);
		return PTR_ERR(conn);
	}
	rcm_set_conn(id, conn);
	rcm_step(id, RCM_CONNECT);
	if (timeout_ms)
		rcm_timeout_start(id, timeout_ms);
	return 0;
}

int rdma_connect_locked(struct rdma_cm_id *id, struct rdma_conn_param *conn_param)
{
	struct rdma_ucm_ece none = {};

	return rcm_connect(to_rcm_id(id), conn_param, &none);
}
EXPORT_SYMBOL(rdma_connect_locked);

int rdma_connect_ece(struct rdma_cm_id *id, struct rdma_conn_param *conn_param,
		     struct rdma_ucm_ece *ece)
{
	int ret;

	rdma_lock_handler(id);
	ret = rcm_connect(to_rcm_id(id), conn_param, ece);
	rdma_unlock_handler(id);
	return ret;
}
EXPORT_SYMBOL(rdma_connect_ece);

int rdma_connect(struct rdma_cm_id *id, struct rdma_conn_param *conn_param)
{
	struct rdma_ucm_ece none = {};

	return rdma_connect_ece(id, conn_param, &none);
}
EXPORT_SYMBOL(rdma_connect);

int rdma_accept_ece(struct rdma_cm_id *pub, struct rdma_conn_param *conn_param,
		    struct rdma_ucm_ece *ece)
{
	struct rcm_id *id = to_rcm_id(pub);
	void *conn = rcm_conn(id);
	int ret;

	lockdep_assert_held(&id->handler_lock);
	if (!rcm_step(id, RCM_ACCEPT).allowed)
		return rcm_fail(id, CM_REASON_WRONG_STATE, -EINVAL);
	rcm_set_user_qp_num(id, conn_param);
	ret = id->transport->accept(id, conn, conn_param, ece);
	if (ret) {
		rcm_step(id, RCM_CALL_FAILED);
		/* Consumers do not reject after a failed accept; they rely on us to. */
		rcm_qp_to_error(id);
		id->transport->reject(id, conn, NULL, 0, IB_CM_REJ_CONSUMER_DEFINED);
	}
	return ret;
}
EXPORT_SYMBOL(rdma_accept_ece);

int rdma_accept(struct rdma_cm_id *id, struct rdma_conn_param *conn_param)
{
	struct rdma_ucm_ece none = {};

	return rdma_accept_ece(id, conn_param, &none);
}
EXPORT_SYMBOL(rdma_accept);

/* Reject and disconnect take no lock: a consumer may hold one that its handler wants. */
static void *rcm_conn_if_allowed(struct rcm_id *id, enum rcm_input input)
{
	void *conn = rcm_conn(id);

	if (conn && rcm_allows(id, input))
		return conn;
	rcm_fail(id, CM_REASON_WRONG_STATE, -EINVAL);
	return NULL;
}

int rdma_reject(struct rdma_cm_id *pub, const void *private_data, u8 private_data_len, u8 reason)
{
	struct rcm_id *id = to_rcm_id(pub);
	void *conn = rcm_conn_if_allowed(id, RCM_REJECT);
	int ret;

	if (!conn)
		return -EINVAL;
	ret = id->transport->reject(id, conn, private_data, private_data_len, reason);
	if (ret)
		return ret;
	if (!id->transport->sends_reject_reason)
		reason = id->transport->fixed_reject_code;
	rcm_record_failure(id, CM_REASON_CONSUMER_REJECTED, reason, NULL);
	rcm_step(id, RCM_REJECT);
	return 0;
}
EXPORT_SYMBOL(rdma_reject);

/* This comes before the disconnect itself, whose event may destroy the id. */
static void rcm_note_disconnect(struct rcm_id *id, void *conn)
{
	enum cm_reason fault = CM_REASON_NONE;

	if (!rcm_is_connected(id))
		return;
	if (rcm_timeout_ms(id))
		rcm_queue_work(id, RCM_WORK_DISCONNECTING);
	/* Otherwise the end has begun already, and the event that is on its way tells why. */
	if (!id->transport->is_established(conn))
		return;
	/* A socket sees its own completions, and records their errors. */
	if (!rcm_ps(id)->socket_owner)
		fault = id->transport->find_fault(id, conn);
	if (fault)
		rcm_fail(id, fault, 0);
	else
		rcm_record_end(id, CM_REASON_ENDED_BY_DISCONNECT, 0);
}

int rdma_disconnect(struct rdma_cm_id *pub)
{
	struct rcm_id *id = to_rcm_id(pub);
	void *conn = rcm_conn_if_allowed(id, RCM_DISCONNECT);

	if (!conn)
		return -EINVAL;
	rcm_note_disconnect(id, conn);
	return id->transport->disconnect(id, conn);
}
EXPORT_SYMBOL(rdma_disconnect);

int rdma_notify(struct rdma_cm_id *pub, enum ib_event_type event)
{
	struct rcm_id *id = to_rcm_id(pub);
	void *conn = rcm_conn(id);

	if (!conn)
		return rcm_fail(id, CM_REASON_WRONG_STATE, -EINVAL);
	return id->transport->notify ? id->transport->notify(conn, event) : 0;
}
EXPORT_SYMBOL(rdma_notify);
