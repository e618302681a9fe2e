// SPDX-License-Identifier: GPL-2.0
/*
 * Flushing a QP when its connection ends. Each RDMA Read must then complete exactly once, but siw
 * can complete one twice, or never. In the second case even ib_drain_qp() does not wait for it, and
 * the consumer never frees the MR.
 */
#include "siw_guard.h"

/* Correct the state that would mislead siw_sq_flush(). Nothing may be sent afterwards. */
static void siw_prepare_sq_flush(struct siw_qp *qp)
{
	struct siw_wqe *wqe = tx_wqe(qp);

	/*
	 * A faulty Read Response empties its entry in the outbound read queue (ORQ), and the flush
	 * would stop at that entry. Skip it.
	 */
	while (qp->attrs.orq_size && (s32)(qp->orq_put - qp->orq_get) > 0 && siw_orq_empty(qp))
		qp->orq_get++;

	/*
	 * A queued Read is already in the ORQ, unless it is waiting for room there. Mark it as in
	 * progress, so that it is flushed from the ORQ only.
	 */
	if (wqe->wr_status == SIW_WR_QUEUED && !qp->tx_ctx.orq_fence &&
	    (tx_type(wqe) == SIW_OP_READ || tx_type(wqe) == SIW_OP_READ_LOCAL_INV))
		wqe->wr_status = SIW_WR_INPROGRESS;
}

static int siw_qp_leave_rts(struct siw_qp *qp, struct siw_qp_attrs *attrs,
			    enum siw_qp_attr_mask mask)
{
	int ret;

	siw_qp_keep_cep(qp);
	/*
	 * The move to TERMINATE flushes nothing, and siw sends no Terminate message if a send seems
	 * to be in progress. So do not mark one as such beforehand.
	 */
	if (attrs->state != SIW_QP_STATE_TERMINATE)
		siw_prepare_sq_flush(qp);
	ret = siw_qp_modify(qp, attrs, mask);

	/* siw has flushed the send queue only if the new state is ERROR. */
	siw_prepare_sq_flush(qp);
	siw_sq_flush(qp);
	return ret;
}

/*
 * Move a QP that never reached RTS to ERROR. siw would also put qp->cep here, but a connect that is
 * failing puts it too, so we leave that reference for later.
 */
static int siw_qp_fail_unconnected(struct siw_qp *qp, struct siw_qp_attrs *attrs,
				   enum siw_qp_attr_mask mask)
{
	int ret = siw_qp_modify(qp, attrs, mask & ~SIW_QP_ATTR_STATE);

	siw_rq_flush(qp);
	qp->attrs.state = SIW_QP_STATE_ERROR;
	return ret;
}

/* siw_verbs.c calls this in place of siw_qp_modify(). */
int siw_qp_modify_and_flush(struct siw_qp *qp, struct siw_qp_attrs *attrs,
			    enum siw_qp_attr_mask mask)
{
	lockdep_assert_held_write(&qp->state_lock);
	if (mask & SIW_QP_ATTR_STATE) {
		if (qp->attrs.state == SIW_QP_STATE_RTS && attrs->state > SIW_QP_STATE_RTS)
			return siw_qp_leave_rts(qp, attrs, mask);
		if (qp->attrs.state < SIW_QP_STATE_RTS && attrs->state == SIW_QP_STATE_ERROR)
			return siw_qp_fail_unconnected(qp, attrs, mask);
	}
	return siw_qp_modify(qp, attrs, mask);
}

/*
 * Flush the QP, and then call siw_qp_llp_close(). That function takes the state lock itself, so if
 * the QP were still in RTS, a Read could be posted just before it does.
 */
void siw_qp_close_and_flush(struct siw_qp *qp)
{
	down_write(&qp->state_lock);
	if (qp->attrs.state == SIW_QP_STATE_RTS) {
		siw_qp_keep_cep(qp);
		qp->attrs.state = SIW_QP_STATE_ERROR;
		siw_prepare_sq_flush(qp);
		siw_sq_flush(qp);
		siw_rq_flush(qp);
	}
	up_write(&qp->state_lock);
	siw_qp_llp_close(qp);
}
