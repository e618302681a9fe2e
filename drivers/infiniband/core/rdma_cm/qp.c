// SPDX-License-Identifier: GPL-2.0
/* The queue pair of an id, and the transitions that we make for the consumer. */
#include <compat/ib_core.h>

#include "core.h"
#include "transport/transport.h"

static int rcm_init_qp_attr(struct rcm_id *id, void *conn, struct ib_qp_attr *attr, int *mask)
{
	struct rcm_options options = rcm_options(id);
	int ret = id->transport->qp_attr(id, conn, attr, mask);

	if (ret)
		return ret;
	if ((*mask & IB_QP_TIMEOUT) && options.ack_timeout_set)
		attr->timeout = options.ack_timeout;
	if ((*mask & IB_QP_MIN_RNR_TIMER) && options.min_rnr_timer_set)
		attr->min_rnr_timer = options.min_rnr_timer;
	return 0;
}

int rdma_init_qp_attr(struct rdma_cm_id *pub, struct ib_qp_attr *attr, int *attr_mask)
{
	struct rcm_id *id = to_rcm_id(pub);

	if (!rcm_ibdev(id))
		return rcm_fail(id, CM_REASON_NO_DEVICE_YET, -EINVAL);
	return rcm_init_qp_attr(id, rcm_conn(id), attr, attr_mask);
}
EXPORT_SYMBOL(rdma_init_qp_attr);

static int rcm_modify_qp(struct rcm_id *id, struct ib_qp *qp, struct ib_qp_attr *attr, int mask)
{
	int ret = ib_modify_qp(qp, attr, mask);

	return ret ? rcm_fail(id, CM_REASON_QP_MODIFY_FAILED, ret) : 0;
}

static int rcm_qp_to_state(struct rcm_id *id, void *conn, struct ib_qp *qp, enum ib_qp_state state,
			   const struct rdma_conn_param *depths)
{
	struct ib_qp_attr attr = { .qp_state = state };
	int mask, ret;

	ret = rcm_init_qp_attr(id, conn, &attr, &mask);
	if (ret)
		return ret;
	if (depths) {
		attr.max_dest_rd_atomic = depths->responder_resources;
		attr.max_rd_atomic = depths->initiator_depth;
	}
	return rcm_modify_qp(id, qp, &attr, mask);
}

/*
 * Move the id's QP, if it has one, from INIT up to @last. @depths overrides the RDMA Read
 * depths, and may be NULL.
 */
int rcm_qp_advance(struct rcm_id *id, void *conn, enum ib_qp_state last,
		   const struct rdma_conn_param *depths)
{
	enum ib_qp_state state;
	int ret = 0;

	mutex_lock(&id->qp_lock);
	for (state = IB_QPS_INIT; id->pub.qp && !ret && state <= last; state++)
		ret = rcm_qp_to_state(id, conn, id->pub.qp, state, depths);
	mutex_unlock(&id->qp_lock);
	return ret;
}

int rcm_qp_to_error(struct rcm_id *id)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_ERR };
	int ret = 0;

	mutex_lock(&id->qp_lock);
	if (id->pub.qp)
		ret = rcm_modify_qp(id, id->pub.qp, &attr, IB_QP_STATE);
	mutex_unlock(&id->qp_lock);
	return ret;
}

/* Is the id's QP in error? Only the consumer has seen the completion that says why. */
bool rcm_qp_has_failed(struct rcm_id *id)
{
	struct ib_qp_init_attr init_attr;
	struct ib_qp_attr attr = {};
	bool failed;

	mutex_lock(&id->qp_lock);
	failed = id->pub.qp && !ib_query_qp(id->pub.qp, &attr, IB_QP_STATE, &init_attr) &&
		 (attr.qp_state == IB_QPS_ERR || attr.qp_state == IB_QPS_SQE);
	mutex_unlock(&id->qp_lock);
	return failed;
}

/*
 * Userspace can give any QP number, and may since have used that QP for another connection. So
 * the QP must belong to the id's process, and be connected to the id's peer.
 */
static bool rcm_is_users_qp(struct rcm_id *id, void *conn, struct ib_qp *qp)
{
	struct ib_qp_attr want = { .qp_state = IB_QPS_RTR }, attr = {};
	struct ib_qp_init_attr init_attr;
	int mask;

	if (!CM_RESTRACK_PINS_QP || rdma_is_kernel_res(&qp->res) || !qp->res.task ||
	    !same_thread_group(qp->res.task, id->res.task) || qp->qp_type != id->pub.qp_type)
		return false;
	return id->transport->is_established(conn) &&
	       !id->transport->qp_attr(id, conn, &want, &mask) &&
	       !ib_query_qp(qp, &attr, IB_QP_STATE | IB_QP_DEST_QPN, &init_attr) &&
	       attr.qp_state == IB_QPS_RTS && attr.dest_qp_num == want.dest_qp_num;
}

/*
 * Move the QP of an established connection to the error state, without its consumer having asked.
 * It is looked up by its number: librdmacm gives us nothing else, and some kernel consumers
 * destroy their QP without rdma_destroy_qp().
 */
void rcm_qp_force_error(struct rcm_id *id, void *conn)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_ERR };
	struct rdma_restrack_entry *res;
	struct ib_qp *qp;

	mutex_lock(&id->qp_lock);
	res = rdma_restrack_get_byid(id->pub.device, RDMA_RESTRACK_QP, READ_ONCE(id->qp_num.value));
	if (!IS_ERR(res)) {
		qp = container_of(res, struct ib_qp, res);
		if (rcm_is_user(id) ? rcm_is_users_qp(id, conn, qp) : qp == id->pub.qp)
			rcm_modify_qp(id, qp, &attr, IB_QP_STATE);
		rdma_restrack_put(res);
	}
	mutex_unlock(&id->qp_lock);
}

/* A datagram QP has no peer to wait for, so it goes to RTS at once. */
static int rcm_ud_qp_to_rts(struct rcm_id *id, struct ib_qp *qp)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_RTR };
	int ret = rcm_modify_qp(id, qp, &attr, IB_QP_STATE);

	attr.qp_state = IB_QPS_RTS;
	return ret ?: rcm_modify_qp(id, qp, &attr, IB_QP_STATE | IB_QP_SQ_PSN);
}

int rdma_create_qp(struct rdma_cm_id *pub, struct ib_pd *pd, struct ib_qp_init_attr *init_attr)
{
	struct rcm_id *id = to_rcm_id(pub);
	struct ib_qp *qp;
	int ret;

	if (rcm_ibdev(id) != pd->device)
		return rcm_fail(id, CM_REASON_FOREIGN_PD, -EINVAL);
	init_attr->port_num = pub->port_num;
	qp = ib_create_qp(pd, init_attr);
	if (IS_ERR(qp))
		return rcm_fail(id, CM_REASON_QP_CREATE_FAILED, PTR_ERR(qp));

	ret = rcm_qp_to_state(id, rcm_conn(id), qp, IB_QPS_INIT, NULL);
	if (!ret && pub->qp_type == IB_QPT_UD)
		ret = rcm_ud_qp_to_rts(id, qp);
	if (ret) {
		ib_destroy_qp(qp);
		return ret;
	}

	mutex_lock(&id->qp_lock);
	pub->qp = qp;
	WRITE_ONCE(id->qp_num.value, qp->qp_num);
	id->has_srq = qp->srq;
	mutex_unlock(&id->qp_lock);
	return 0;
}
EXPORT_SYMBOL(rdma_create_qp);

void rdma_destroy_qp(struct rdma_cm_id *pub)
{
	struct rcm_id *id = to_rcm_id(pub);

	/* Consumers' completion handlers follow the pointer until the QP is gone. */
	mutex_lock(&id->qp_lock);
	if (pub->qp)
		ib_destroy_qp(pub->qp);
	pub->qp = NULL;
	mutex_unlock(&id->qp_lock);
}
EXPORT_SYMBOL(rdma_destroy_qp);
