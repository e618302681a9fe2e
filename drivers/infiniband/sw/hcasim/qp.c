// SPDX-License-Identifier: GPL-2.0
/* Queue pairs: creating, modifying, querying and destroying them. */

#include "verbs.h"

#define MAX_TIMER	31
#define MAX_RETRIES	7

void hcasim_qp_event(struct hcasim_qp *qp, enum ib_event_type type)
{
	struct ib_event event = {
		.device = qp->ibqp.device,
		.element.qp = &qp->ibqp,
		.event = type,
	};

	local_bh_disable();
	if (qp->ibqp.event_handler)
		qp->ibqp.event_handler(&event, qp->ibqp.qp_context);
	local_bh_enable();
}

static void hcasim_qp_reset(struct hcasim_qp *qp)
{
	hcasim_send_clear(qp);
	hcasim_rq_clear(&qp->rq);
	kfree(qp->resp.recv);
	qp->resp = (struct hcasim_responder) {};
	qp->req.free_psn = 0;
	qp->attr = (struct ib_qp_attr) { .cap = qp->attr.cap, .port_num = qp->attr.port_num };
	hcasim_cq_purge(qp->ibqp.send_cq, &qp->ibqp);
	if (qp->ibqp.recv_cq != qp->ibqp.send_cq)
		hcasim_cq_purge(qp->ibqp.recv_cq, &qp->ibqp);
}

/* Executes or flushes the posted work requests, as the QP's state requires. */
static void hcasim_qp_run(struct hcasim_qp *qp)
{
	if (qp->attr.qp_state == IB_QPS_RTS)
		hcasim_requester_run(qp);
	else if (qp->attr.qp_state >= IB_QPS_SQE)
		hcasim_send_flush(qp);
	if (qp->attr.qp_state == IB_QPS_ERR)
		hcasim_recv_flush(qp);
}

void hcasim_qp_set_state(struct hcasim_qp *qp, enum ib_qp_state state)
{
	lockdep_assert_held(&hcasim_lock);
	if (state == qp->attr.qp_state)
		return;
	spin_lock_irq(&qp->sq_lock);
	WRITE_ONCE(qp->attr.qp_state, state);
	spin_unlock_irq(&qp->sq_lock);
	qp->req.waiting = HCASIM_IDLE;

	if (state == IB_QPS_RESET)
		hcasim_qp_reset(qp);
	else if (state == IB_QPS_RTS)
		hcasim_requester_start(qp);
	else
		hcasim_qp_run(qp);
	if (state == IB_QPS_ERR && qp->ibqp.srq)
		hcasim_qp_event(qp, IB_EVENT_QP_LAST_WQE_REACHED);
}

/* Sends what has been posted, as a real adapter would have before the consumer's next verb. */
static void hcasim_qp_run_posted(struct hcasim_qp *qp)
{
	if (qp->attr.qp_state == IB_QPS_RTS || qp->attr.qp_state == IB_QPS_SQE)
		hcasim_qp_run(qp);
}

static void hcasim_qp_doorbell_work(struct work_struct *work)
{
	mutex_lock(&hcasim_lock);
	hcasim_qp_run(container_of(work, struct hcasim_qp, doorbell));
	mutex_unlock(&hcasim_lock);
}

static void hcasim_qp_timer_work(struct work_struct *work)
{
	mutex_lock(&hcasim_lock);
	hcasim_requester_timeout(container_of(work, struct hcasim_qp, timer.work));
	mutex_unlock(&hcasim_lock);
}

static bool hcasim_is_mad_qp(const struct ib_qp *ibqp)
{
	return ibqp->qp_type == IB_QPT_SMI || ibqp->qp_type == IB_QPT_GSI;
}

static int hcasim_qp_check_init_attr(struct ib_qp *ibqp, const struct ib_qp_init_attr *init)
{
	const struct ib_qp_cap *cap = &init->cap;

	switch (init->qp_type) {
	case IB_QPT_SMI:
	case IB_QPT_GSI:
		if (!rdma_is_port_valid(ibqp->device, init->port_num))
			return -EINVAL;
		if (init->qp_type == IB_QPT_GSI &&
		    hcasim_port_of(ibqp->device, init->port_num)->defect == HCASIM_NO_QP1)
			return -ETIMEDOUT;
		break;
	case IB_QPT_RC:
	case IB_QPT_UC:
	case IB_QPT_UD:
	case IB_QPT_XRC_INI:
	case IB_QPT_XRC_TGT:
		break;
	default:
		return -EOPNOTSUPP;
	}
	if (init->create_flags || init->rwq_ind_tbl)
		return -EOPNOTSUPP;
	if (cap->max_send_wr > HCASIM_MAX_WR || cap->max_send_sge > HCASIM_MAX_SGE ||
	    cap->max_inline_data > HCASIM_MAX_INLINE)
		return -EINVAL;
	if (!init->srq && (cap->max_recv_wr > HCASIM_MAX_WR || cap->max_recv_sge > HCASIM_MAX_SGE))
		return -EINVAL;
	/* ib_core lets userspace create a QP without these CQs. */
	if (init->qp_type != IB_QPT_XRC_TGT &&
	    ((cap->max_send_wr && !init->send_cq) ||
	     (init->qp_type != IB_QPT_XRC_INI && !init->recv_cq)))
		return -EINVAL;
	return 0;
}

static int hcasim_qp_assign_qpn(struct hcasim_qp *qp)
{
	struct hcasim_hca *hca = qp->hca;
	struct hcasim_qp **slot;

	if (!hcasim_is_mad_qp(&qp->ibqp))
		return min(0, xa_alloc_cyclic(&hca->qps, &qp->ibqp.qp_num, qp,
					      XA_LIMIT(2, IB_MULTICAST_QPN - 1), &hca->next_qpn,
					      GFP_NOIO));
	qp->ibqp.qp_num = qp->ibqp.qp_type == IB_QPT_GSI;
	slot = &hcasim_qp_port(qp)->mad_qps[qp->ibqp.qp_num];
	if (*slot)
		return -EBUSY;
	*slot = qp;
	return 0;
}

static int hcasim_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init,
			    struct ib_udata *udata)
{
	struct hcasim_qp *qp = to_qp(ibqp);
	int err = hcasim_qp_check_init_attr(ibqp, init);

	if (err)
		return err;
	qp->hca = to_hcasim_hca(ibqp->device);
	qp->signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	qp->from_user = udata;
	qp->attr.cap = init->cap;
	if (init->qp_type == IB_QPT_XRC_TGT)
		qp->attr.cap = (struct ib_qp_cap) {};
	qp->attr.port_num = hcasim_is_mad_qp(ibqp) ? init->port_num : 1;
	spin_lock_init(&qp->sq_lock);
	INIT_LIST_HEAD(&qp->sq);
	INIT_LIST_HEAD(&qp->req.active);
	hcasim_rq_init(&qp->rq, init->cap.max_recv_wr, init->cap.max_recv_sge);
	INIT_WORK(&qp->doorbell, hcasim_qp_doorbell_work);
	INIT_DELAYED_WORK(&qp->timer, hcasim_qp_timer_work);

	mutex_lock(&hcasim_lock);
	err = hcasim_qp_assign_qpn(qp);
	mutex_unlock(&hcasim_lock);
	return err;
}

static int hcasim_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct hcasim_qp *qp = to_qp(ibqp);

	mutex_lock(&hcasim_lock);
	hcasim_qp_run_posted(qp);
	if (hcasim_is_mad_qp(ibqp))
		hcasim_qp_port(qp)->mad_qps[ibqp->qp_num] = NULL;
	else
		xa_erase(&qp->hca->qps, ibqp->qp_num);
	hcasim_multicast_detach_all(qp);
	hcasim_qp_set_state(qp, IB_QPS_RESET);
	mutex_unlock(&hcasim_lock);
	cancel_work_sync(&qp->doorbell);
	cancel_delayed_work_sync(&qp->timer);
	return 0;
}

static bool hcasim_path_is_valid(struct ib_device *ibdev, const struct rdma_ah_attr *av,
				 u32 port_num)
{
	return hcasim_av_is_valid(ibdev, av) && rdma_ah_get_port_num(av) == port_num;
}

static bool hcasim_qp_attr_is_valid(struct hcasim_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	u32 port_num = mask & IB_QP_PORT ? attr->port_num : qp->attr.port_num;
	struct ib_device *ibdev = qp->ibqp.device;
	struct hcasim_port *port;

	if (!rdma_is_port_valid(ibdev, port_num))
		return false;
	port = hcasim_port_of(ibdev, port_num);
	if (mask & IB_QP_ALT_PATH &&
	    (!hcasim_path_is_valid(ibdev, &attr->alt_ah_attr, attr->alt_port_num) ||
	     attr->alt_pkey_index >= HCASIM_PKEYS || attr->alt_timeout > MAX_TIMER))
		return false;
	if (mask & IB_QP_PATH_MTU && qp->hca->quirks.strict_mtu &&
	    attr->path_mtu > hcasim_port_mtu(port))
		return false;

	return !((mask & IB_QP_CUR_STATE && attr->cur_qp_state != qp->attr.qp_state) ||
		 (mask & IB_QP_PKEY_INDEX && attr->pkey_index >= hcasim_pkey_count(port)) ||
		 (mask & IB_QP_AV && !hcasim_path_is_valid(ibdev, &attr->ah_attr, port_num)) ||
		 (mask & IB_QP_PATH_MTU &&
		  (attr->path_mtu < IB_MTU_256 || attr->path_mtu > IB_MTU_4096)) ||
		 (mask & IB_QP_DEST_QPN && attr->dest_qp_num > HCASIM_24_BITS) ||
		 (mask & IB_QP_TIMEOUT && attr->timeout > MAX_TIMER) ||
		 (mask & IB_QP_MIN_RNR_TIMER && attr->min_rnr_timer > MAX_TIMER) ||
		 (mask & IB_QP_RETRY_CNT && attr->retry_cnt > MAX_RETRIES) ||
		 (mask & IB_QP_RNR_RETRY && attr->rnr_retry > MAX_RETRIES) ||
		 (mask & IB_QP_MAX_QP_RD_ATOMIC && attr->max_rd_atomic > HCASIM_MAX_READS) ||
		 (mask & IB_QP_MAX_DEST_RD_ATOMIC && attr->max_dest_rd_atomic > HCASIM_MAX_READS) ||
		 (mask & IB_QP_PATH_MIG_STATE && attr->path_mig_state > IB_MIG_ARMED));
}

static void hcasim_qp_store_path(struct ib_qp_attr *own, const struct ib_qp_attr *attr, int mask)
{
	if (mask & IB_QP_PORT)
		own->port_num = attr->port_num;
	if (mask & IB_QP_PKEY_INDEX)
		own->pkey_index = attr->pkey_index;
	if (mask & IB_QP_AV)
		hcasim_av_copy(&own->ah_attr, &attr->ah_attr);
	if (mask & IB_QP_PATH_MTU)
		own->path_mtu = attr->path_mtu;
	if (mask & IB_QP_TIMEOUT)
		own->timeout = attr->timeout;
	if (mask & IB_QP_PATH_MIG_STATE)
		own->path_mig_state = attr->path_mig_state;
	if (mask & IB_QP_ALT_PATH) {
		hcasim_av_copy(&own->alt_ah_attr, &attr->alt_ah_attr);
		own->alt_port_num = attr->alt_port_num;
		own->alt_pkey_index = attr->alt_pkey_index;
		own->alt_timeout = attr->alt_timeout;
	}
}

static void hcasim_qp_store_transport(struct hcasim_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	struct ib_qp_attr *own = &qp->attr;

	if (mask & IB_QP_ACCESS_FLAGS)
		own->qp_access_flags = attr->qp_access_flags;
	if (mask & IB_QP_QKEY)
		own->qkey = qp->ibqp.qp_type == IB_QPT_GSI ? IB_QP1_QKEY : attr->qkey;
	if (mask & IB_QP_DEST_QPN)
		own->dest_qp_num = attr->dest_qp_num;
	if (mask & IB_QP_RQ_PSN)
		qp->resp.psn = attr->rq_psn & HCASIM_24_BITS;
	if (mask & IB_QP_SQ_PSN)
		qp->req.free_psn = attr->sq_psn & HCASIM_24_BITS;
	if (mask & IB_QP_RETRY_CNT)
		own->retry_cnt = attr->retry_cnt;
	if (mask & IB_QP_RNR_RETRY)
		own->rnr_retry = attr->rnr_retry;
	if (mask & IB_QP_MIN_RNR_TIMER)
		own->min_rnr_timer = attr->min_rnr_timer;
	if (mask & IB_QP_MAX_QP_RD_ATOMIC)
		own->max_rd_atomic = attr->max_rd_atomic;
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC)
		own->max_dest_rd_atomic = attr->max_dest_rd_atomic;
}

static int hcasim_qp_modify_locked(struct hcasim_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	enum ib_qp_state state = mask & IB_QP_STATE ? attr->qp_state : qp->attr.qp_state;

	if (mask & ~IB_QP_ATTR_STANDARD_BITS)
		return -EOPNOTSUPP;
	if (state > IB_QPS_ERR ||
	    !ib_modify_qp_is_ok(qp->attr.qp_state, state, qp->ibqp.qp_type, mask) ||
	    !hcasim_qp_attr_is_valid(qp, attr, mask))
		return -EINVAL;
	/* A consumer cannot set ARMED, and can set REARM only if the QP has an alternate path. */
	if (mask & IB_QP_PATH_MIG_STATE && attr->path_mig_state != IB_MIG_MIGRATED &&
	    (attr->path_mig_state == IB_MIG_ARMED ||
	     !(mask & IB_QP_ALT_PATH || qp->attr.alt_port_num)))
		return -EINVAL;
	if (state == IB_QPS_SQD)
		return -EOPNOTSUPP;
	if (mask & IB_QP_PATH_MIG_STATE && attr->path_mig_state == IB_MIG_MIGRATED)
		hcasim_qp_migrate(qp);
	hcasim_qp_store_path(&qp->attr, attr, mask);
	hcasim_qp_store_transport(qp, attr, mask);
	hcasim_qp_set_state(qp, state);
	return 0;
}

static int hcasim_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			    struct ib_udata *udata)
{
	int err;

	mutex_lock(&hcasim_lock);
	hcasim_qp_run_posted(to_qp(ibqp));
	err = hcasim_qp_modify_locked(to_qp(ibqp), attr, mask);
	mutex_unlock(&hcasim_lock);
	return err;
}

static int hcasim_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			   struct ib_qp_init_attr *init)
{
	struct hcasim_qp *qp = to_qp(ibqp);

	mutex_lock(&hcasim_lock);
	*attr = qp->attr;
	attr->cur_qp_state = attr->qp_state;
	attr->sq_psn = qp->req.free_psn;
	attr->rq_psn = qp->resp.psn;
	mutex_unlock(&hcasim_lock);
	*init = (struct ib_qp_init_attr) {
		.qp_context = ibqp->qp_context,
		.send_cq = ibqp->send_cq,
		.recv_cq = ibqp->recv_cq,
		.srq = ibqp->srq,
		.cap = attr->cap,
		.sq_sig_type = qp->signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR,
		.qp_type = ibqp->qp_type,
		.port_num = attr->port_num,
	};
	return 0;
}

const struct ib_device_ops hcasim_qp_ops = {
	.create_qp = hcasim_create_qp,
	.destroy_qp = hcasim_destroy_qp,
	.modify_qp = hcasim_modify_qp,
	.query_qp = hcasim_query_qp,
	INIT_RDMA_OBJ_SIZE(ib_qp, hcasim_qp, ibqp),
};
