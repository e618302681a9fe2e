// SPDX-License-Identifier: GPL-2.0
/* ib_cm_init_qp_attr(): the attributes that move a connection's QP to INIT, RTR and RTS. */
#include <compat/kernel.h>

#include "id.h"
#include "stats.h"
#include "step.h"

static int ibcm_qp_attr_init(const struct ibcm_id *id, struct ib_qp_attr *attr)
{
	attr->port_num = rdma_ah_get_port_num(&id->data_route.ah);
	attr->pkey_index = id->data_route.pkey_index;
	attr->qp_access_flags = IB_ACCESS_REMOTE_WRITE;
	if (id->qp.responder_resources)
		attr->qp_access_flags |= IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_ATOMIC |
					 cm_flush_access(id->pub.device);
	return IB_QP_STATE | IB_QP_PORT | IB_QP_PKEY_INDEX | IB_QP_ACCESS_FLAGS;
}

static bool ibcm_alternate_is_usable(const struct ibcm_alternate *alternate)
{
	return alternate && !alternate->migrated;
}

/* The copy takes no reference to the GID entry. The id's reference covers the caller's use. */
static void ibcm_qp_attr_borrow_ah(const struct ibcm_route *route, struct rdma_ah_attr *ah)
{
	*ah = route->ah;
	if (!(rdma_ah_get_ah_flags(ah) & IB_AH_GRH))
		memset(&ah->grh, 0, sizeof(ah->grh));
}

static int ibcm_qp_attr_alt_path(const struct ibcm_alternate *alternate, struct ib_qp_attr *attr)
{
	ibcm_qp_attr_borrow_ah(&alternate->route, &attr->alt_ah_attr);
	/*
	 * An APR can drop the id's reference to this GID entry at any time, so do not pass
	 * the pointer on. ib_core looks the entry up by its index.
	 */
	attr->alt_ah_attr.grh.sgid_attr = NULL;
	attr->alt_port_num = rdma_ah_get_port_num(&alternate->route.ah);
	attr->alt_pkey_index = alternate->route.pkey_index;
	attr->alt_timeout = alternate->ack_timeout;
	return IB_QP_ALT_PATH;
}

static int ibcm_qp_attr_rearm(struct ib_qp_attr *attr)
{
	attr->path_mig_state = IB_MIG_REARM;
	return IB_QP_PATH_MIG_STATE;
}

static int ibcm_qp_attr_rtr(const struct ibcm_id *id, struct ib_qp_attr *attr)
{
	int mask = IB_QP_STATE | IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN;

	ibcm_qp_attr_borrow_ah(&id->data_route, &attr->ah_attr);
	if (ibcm_alternate_is_usable(id->alternate))
		mask |= ibcm_qp_attr_alt_path(id->alternate, attr);
	attr->path_mtu = id->qp.mtu;
	attr->dest_qp_num = id->qp.remote_qpn;
	attr->rq_psn = id->qp.rq_psn;
	if (id->qp.type != IB_QPT_RC && id->qp.type != IB_QPT_XRC_TGT)
		return mask;
	attr->max_dest_rd_atomic = id->qp.responder_resources;
	attr->min_rnr_timer = 0;
	return mask | IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER;
}

static int ibcm_qp_attr_rts(const struct ibcm_id *id, struct ib_qp_attr *attr)
{
	enum ib_cm_lap_state lap = id->pub.lap_state;
	int mask = IB_QP_STATE | IB_QP_SQ_PSN;

	/* After a LAP the QP is already in RTS, and needs only the new alternate path. */
	if (lap == IB_CM_LAP_RCVD || lap == IB_CM_MRA_LAP_SENT)
		return ibcm_qp_attr_alt_path(id->proposed, attr) | ibcm_qp_attr_rearm(attr);
	if (ibcm_alternate_is_usable(id->alternate) && lap != IB_CM_LAP_UNINIT)
		return ibcm_qp_attr_alt_path(id->alternate, attr) | ibcm_qp_attr_rearm(attr);
	if (ibcm_alternate_is_usable(id->alternate))
		mask |= ibcm_qp_attr_rearm(attr);

	attr->sq_psn = id->qp.sq_psn;
	if (id->qp.type == IB_QPT_UC)
		return mask;
	attr->timeout = id->qp.ack_timeout;
	mask |= IB_QP_TIMEOUT;
	if (id->qp.type == IB_QPT_XRC_TGT)
		return mask;
	attr->retry_cnt = id->qp.retry_count;
	attr->rnr_retry = id->qp.rnr_retry_count;
	attr->max_rd_atomic = id->qp.initiator_depth;
	return mask | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY | IB_QP_MAX_QP_RD_ATOMIC;
}

int ib_cm_init_qp_attr(struct ib_cm_id *cm_id, struct ib_qp_attr *qp_attr, int *qp_attr_mask)
{
	int (*fill)(const struct ibcm_id *id, struct ib_qp_attr *attr);
	enum ibcm_input input = IBCM_ASK_CONNECTED_ATTR;
	struct ibcm_id *id = to_ibcm_id(cm_id);
	unsigned long flags;
	int ret;

	switch (qp_attr->qp_state) {
	case IB_QPS_INIT:
		input = IBCM_ASK_INIT_ATTR;
		fill = ibcm_qp_attr_init;
		break;
	case IB_QPS_RTR:
		fill = ibcm_qp_attr_rtr;
		break;
	case IB_QPS_RTS:
		fill = ibcm_qp_attr_rts;
		break;
	default:
		return ibcm_fail(id, CM_REASON_BAD_QP_STATE, -EINVAL);
	}

	spin_lock_irqsave(&id->lock, flags);
	ret = ibcm_step(id, input, NULL);
	if (!ret)
		*qp_attr_mask = fill(id, qp_attr);
	spin_unlock_irqrestore(&id->lock, flags);
	return ret;
}
EXPORT_SYMBOL(ib_cm_init_qp_attr);
