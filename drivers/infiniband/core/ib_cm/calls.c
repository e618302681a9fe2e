// SPDX-License-Identifier: GPL-2.0
/*
 * The consumer's calls on an exchange that has begun: REP, RTU, MRA, REJ, DREQ, DREP and
 * SIDR REP, and the events of the QP. None of them sleeps. The calls that begin an exchange
 * are in tx_req.c, and those for alternate paths are in apm.c.
 */
#include <cm_common/ib_cm_exports.h>
#include <compat/exports.h>
#include <rdma/ib_cm.h>
#include <rdma/ib_cm_path.h>

#include "apm.h"
#include "codec.h"
#include "id.h"
#include "negotiate.h"
#include "retransmit.h"
#include "state.h"
#include "stats.h"
#include "step.h"
#include "tx.h"

/* Applies the consumer's call to the state table. @msg is the message that the call sends. */
static int ibcm_call(struct ib_cm_id *cm_id, enum ibcm_input input, struct ibcm_msg *msg)
{
	struct ibcm_id *id = to_ibcm_id(cm_id);
	unsigned long flags;
	int ret;

	if (!ibcm_msg_fits(msg))
		return ibcm_fail(id, CM_REASON_DATA_TOO_LONG, -EINVAL);
	spin_lock_irqsave(&id->lock, flags);
	if (input == IBCM_PREPARE_MRA)
		ret = ibcm_step_and_save_mad(id, input, msg);
	else
		ret = ibcm_step(id, input, msg);
	spin_unlock_irqrestore(&id->lock, flags);
	return ret;
}

static int ibcm_call_with_data(struct ib_cm_id *cm_id, enum ibcm_input input, enum ibcm_kind kind,
			       const void *data, u8 data_len)
{
	struct ibcm_msg msg;

	ibcm_msg_init(&msg, kind, data, data_len);
	return ibcm_call(cm_id, input, &msg);
}

static void ibcm_fill_rep(const struct ibcm_id *id, const struct ib_cm_rep_param *param,
			  struct ibcm_rep *rep)
{
	rep->target_ack_delay = id->pub.device->attrs.local_ca_ack_delay;
	rep->failover = id->qp.ignored_alternate ? IBCM_FAILOVER_UNSUPPORTED :
						param->failover_accepted;
	rep->qp.starting_psn = param->starting_psn;
	rep->qp.responder_resources = param->responder_resources;
	rep->qp.rnr_retry_count = param->rnr_retry_count;
	/* An XRC target only receives, and always through a shared queue. */
	if (id->qp.type == IB_QPT_XRC_TGT) {
		rep->qp.eecn = param->qp_num;
		rep->qp.srq = 1;
		return;
	}
	rep->qp.qpn = param->qp_num;
	rep->qp.initiator_depth = param->initiator_depth;
	rep->qp.flow_control = param->flow_control;
	rep->qp.srq = param->srq;
}

static int ibcm_send_rep(struct ibcm_id *id, struct ib_cm_rep_param *param, __be64 ca_guid)
{
	u32 qpn = param->qp_num & IBCM_24_BITS;
	struct ibcm_msg msg;
	unsigned long flags;
	int ret;

	ibcm_msg_init(&msg, IBCM_REP, param->private_data, param->private_data_len);
	if (!ibcm_msg_fits(&msg))
		return ibcm_fail(id, CM_REASON_DATA_TOO_LONG, -EINVAL);
	msg.ece_vendor = param->ece.vendor_id;
	msg.ece_options = param->ece.attr_mod;
	msg.rep.qp.ca_guid = be64_to_cpu(ca_guid);

	spin_lock_irqsave(&id->lock, flags);
	ibcm_fill_rep(id, param, &msg.rep);
	ibcm_negotiate_fill_rep(id, &msg.rep);
	/*
	 * The window reads the QP number during the step, so set it now and restore it on
	 * failure.
	 */
	swap(id->qp.local_qpn, qpn);
	ret = ibcm_step(id, IBCM_SEND_REP, &msg);
	if (ret) {
		id->qp.local_qpn = qpn;
	} else {
		id->qp.rq_psn = param->starting_psn & IBCM_24_BITS;
		id->qp.responder_resources = param->responder_resources;
		id->qp.initiator_depth = param->initiator_depth;
	}
	spin_unlock_irqrestore(&id->lock, flags);
	return ret;
}

int ib_send_cm_rep(struct ib_cm_id *cm_id, struct ib_cm_rep_param *param)
{
	struct ibcm_id *id = to_ibcm_id(cm_id);

	if (id->for_other)
		return ibcm_fail(id, CM_REASON_PROXY_NO_IDENTITY, -EINVAL);
	return ibcm_send_rep(id, param, cm_id->device->node_guid);
}
EXPORT_SYMBOL(ib_send_cm_rep);

/**
 * ib_send_cm_rep_for - accept in the name of another device
 * @cm_id: of a request for that device
 * @param: with that device's queue pair number and starting PSN
 * @ca_guid: its node GUID, by which the peer tells its queue pairs from others'
 *
 * Context: any.
 * Return: 0, or a negative errno and nothing has changed.
 */
int ib_send_cm_rep_for(struct ib_cm_id *cm_id, struct ib_cm_rep_param *param, __be64 ca_guid)
{
	struct ibcm_id *id = to_ibcm_id(cm_id);

	if (!id->for_other)
		return ibcm_fail(id, CM_REASON_NOT_FOR_OTHER, -EINVAL);
	if (!ca_guid)
		return ibcm_fail(id, CM_REASON_PROXY_NO_IDENTITY, -EINVAL);
	return ibcm_send_rep(id, param, ca_guid);
}
EXPORT_SYMBOL_GPL(ib_send_cm_rep_for);

int ib_send_cm_rtu(struct ib_cm_id *cm_id, const void *private_data, u8 private_data_len)
{
	return ibcm_call_with_data(cm_id, IBCM_SEND_RTU, IBCM_RTU, private_data, private_data_len);
}
EXPORT_SYMBOL(ib_send_cm_rtu);

int ib_send_cm_dreq(struct ib_cm_id *cm_id, const void *private_data, u8 private_data_len)
{
	return ibcm_call_with_data(cm_id, IBCM_SEND_DREQ, IBCM_DREQ, private_data,
				   private_data_len);
}
EXPORT_SYMBOL(ib_send_cm_dreq);

int ib_send_cm_drep(struct ib_cm_id *cm_id, const void *private_data, u8 private_data_len)
{
	return ibcm_call_with_data(cm_id, IBCM_SEND_DREP, IBCM_DREP, private_data,
				   private_data_len);
}
EXPORT_SYMBOL(ib_send_cm_drep);

int ib_send_cm_rej(struct ib_cm_id *cm_id, enum ib_cm_rej_reason reason, void *ari,
		   u8 ari_length, const void *private_data, u8 private_data_len)
{
	struct ibcm_msg msg;

	ibcm_msg_init(&msg, IBCM_REJ, private_data, private_data_len);
	msg.rej.reason = reason;
	msg.info = ari;
	msg.info_len = ari ? ari_length : 0;
	return ibcm_call(cm_id, IBCM_SEND_REJ, &msg);
}
EXPORT_SYMBOL(ib_send_cm_rej);

/**
 * ib_cm_withdraw_req - cancel a REQ, unless the peer has responded to it
 * @cm_id: any id
 *
 * Context: any.
 * Return: true if the id is idle again, and no event of that REQ will come.
 */
bool ib_cm_withdraw_req(struct ib_cm_id *cm_id)
{
	struct ibcm_id *id = to_ibcm_id(cm_id);
	unsigned long flags;
	bool withdrawn;

	spin_lock_irqsave(&id->lock, flags);
	withdrawn = cm_id->state == IB_CM_REQ_SENT && !ibcm_step(id, IBCM_SEND_REJ, NULL);
	spin_unlock_irqrestore(&id->lock, flags);
	return withdrawn;
}
EXPORT_SYMBOL_GPL(ib_cm_withdraw_req);

/**
 * ib_cm_retransmit_now - send an early copy of an unanswered REQ now, if it has had none yet
 * @cm_id: any id
 *
 * This is for a consumer that is about to give up. The first early copy to a busy peer can
 * be seconds away, and only a copy can make up for a lost REQ or make the peer send an MRA.
 * A peer that runs another CM gets nothing before the standard retransmission.
 *
 * Context: process.
 */
void ib_cm_retransmit_now(struct ib_cm_id *cm_id)
{
	struct ibcm_id *id = to_ibcm_id(cm_id);

	spin_lock_irq(&id->lock);
	if (cm_id->state == IB_CM_REQ_SENT)
		ibcm_early_copy_force(id);
	spin_unlock_irq(&id->lock);
}
EXPORT_SYMBOL_GPL(ib_cm_retransmit_now);

/**
 * ib_cm_abort_connect - stop waiting for the answer to a REQ or SIDR request
 * @cm_id: any id
 *
 * Unlike ib_cm_withdraw_req(), this also works after the peer has sent an MRA.
 *
 * Context: any.
 * Return: true if the id is idle now. A REJ or SIDR reply may still be delivered.
 */
bool ib_cm_abort_connect(struct ib_cm_id *cm_id)
{
	struct ibcm_id *id = to_ibcm_id(cm_id);
	enum ibcm_kind awaited;
	unsigned long flags;
	bool idle;

	spin_lock_irqsave(&id->lock, flags);
	awaited = ibcm_state_pending_msg(ibcm_id_state(id));
	if (awaited == IBCM_REQ)
		ibcm_step(id, IBCM_SEND_REJ, NULL);
	else if (awaited == IBCM_SIDR_REQ)
		ibcm_step(id, IBCM_ABANDON, NULL);
	idle = cm_id->state == IB_CM_IDLE;
	spin_unlock_irqrestore(&id->lock, flags);
	return idle;
}
EXPORT_SYMBOL_GPL(ib_cm_abort_connect);

int ib_send_cm_mra(struct ib_cm_id *cm_id, u8 service_timeout, const void *private_data,
		   u8 private_data_len)
{
	bool on_duplicate = service_timeout & IB_CM_MRA_FLAG_DELAY;
	struct ibcm_msg msg;

	ibcm_msg_init(&msg, IBCM_MRA, private_data, private_data_len);
	msg.mra.service_timeout = service_timeout;
	return ibcm_call(cm_id, on_duplicate ? IBCM_PREPARE_MRA : IBCM_SEND_MRA, &msg);
}
EXPORT_SYMBOL(ib_send_cm_mra);

int ib_prepare_cm_mra(struct ib_cm_id *cm_id)
{
	struct ibcm_msg msg;

	ibcm_default_msg(to_ibcm_id(cm_id), IBCM_MRA, &msg);
	return ibcm_call(cm_id, IBCM_PREPARE_MRA, &msg);
}
EXPORT_SYMBOL(ib_prepare_cm_mra);

int ib_send_cm_sidr_rep(struct ib_cm_id *cm_id, struct ib_cm_sidr_rep_param *param)
{
	struct ibcm_msg msg;

	ibcm_msg_init(&msg, IBCM_SIDR_REP, param->private_data, param->private_data_len);
	msg.sidr_rep.status = param->status;
	msg.sidr_rep.qpn = param->qp_num;
	msg.sidr_rep.qkey = param->qkey;
	msg.info = param->info;
	msg.info_len = param->info ? param->info_length : 0;
	msg.ece_vendor = param->ece.vendor_id;
	msg.ece_options = param->ece.attr_mod;
	return ibcm_call(cm_id, IBCM_SEND_SIDR_REP, &msg);
}
EXPORT_SYMBOL(ib_send_cm_sidr_rep);

static int ibcm_notify_comm_est(struct ibcm_id *id)
{
	const struct ibcm_cell *cell = ibcm_state_cell(ibcm_id_state(id), IBCM_QP_GOT_DATA);
	struct ibcm_rx *rx;

	/* The RTU arrived before the QP's event. That is normal, so no failure is reported. */
	if (id->pub.state == IB_CM_ESTABLISHED)
		return -EISCONN;
	if (cell->verdict != IBCM_GO)
		return ibcm_fail(id, CM_REASON_WRONG_STATE, -EINVAL);
	rx = kzalloc(sizeof(*rx), GFP_ATOMIC);
	if (!rx)
		return ibcm_fail(id, CM_REASON_NO_MEMORY, -ENOMEM);
	rx->event = cell->event;
	ibcm_step(id, IBCM_QP_GOT_DATA, NULL);
	if (!cm_evq_add(&id->evq, &rx->node, ibcm_wq, &id->ref))
		kfree(rx);
	return 0;
}

/* This may run in an interrupt: drivers raise QP events there, and consumers pass them on. */
int ib_cm_notify(struct ib_cm_id *cm_id, enum ib_event_type event)
{
	struct ibcm_id *id = to_ibcm_id(cm_id);
	unsigned long flags;
	int ret;

	if (event != IB_EVENT_COMM_EST && event != IB_EVENT_PATH_MIG)
		return ibcm_fail(id, CM_REASON_BAD_VALUE, -EINVAL);
	spin_lock_irqsave(&id->lock, flags);
	ret = event == IB_EVENT_COMM_EST ? ibcm_notify_comm_est(id) : ibcm_apm_migrate(id);
	spin_unlock_irqrestore(&id->lock, flags);
	return ret;
}
EXPORT_SYMBOL(ib_cm_notify);

/* What each reason code in a REJ means, for consumers' log messages. */
static const char * const ibcm_reject_texts[] = {
	[IB_CM_REJ_NO_QP] = "peer has no QP to spare",
	[IB_CM_REJ_NO_EEC] = "peer has no EE context to spare",
	[IB_CM_REJ_NO_RESOURCES] = "peer is out of resources",
	[IB_CM_REJ_TIMEOUT] = "peer gave up waiting",
	[IB_CM_REJ_UNSUPPORTED] = "request not supported",
	[IB_CM_REJ_INVALID_COMM_ID] = "unknown communication ID",
	[IB_CM_REJ_INVALID_COMM_INSTANCE] = "communication ID and QP do not match",
	[IB_CM_REJ_INVALID_SERVICE_ID] = "nothing listens on that service ID",
	[IB_CM_REJ_INVALID_TRANSPORT_TYPE] = "transport type not served",
	[IB_CM_REJ_STALE_CONN] = "QP is still in an earlier connection",
	[IB_CM_REJ_RDC_NOT_EXIST] = "no such reliable datagram channel",
	[IB_CM_REJ_INVALID_GID] = "GID of the primary path refused",
	[IB_CM_REJ_INVALID_LID] = "LID of the primary path refused",
	[IB_CM_REJ_INVALID_SL] = "service level of the primary path refused",
	[IB_CM_REJ_INVALID_TRAFFIC_CLASS] = "traffic class of the primary path refused",
	[IB_CM_REJ_INVALID_HOP_LIMIT] = "hop limit of the primary path refused",
	[IB_CM_REJ_INVALID_PACKET_RATE] = "packet rate of the primary path refused",
	[IB_CM_REJ_INVALID_FLOW_LABEL] = "flow label of the primary path refused",
	[IB_CM_REJ_INVALID_ALT_GID] = "GID of the alternate path refused",
	[IB_CM_REJ_INVALID_ALT_LID] = "LID of the alternate path refused",
	[IB_CM_REJ_INVALID_ALT_SL] = "service level of the alternate path refused",
	[IB_CM_REJ_INVALID_ALT_TRAFFIC_CLASS] = "traffic class of the alternate path refused",
	[IB_CM_REJ_INVALID_ALT_HOP_LIMIT] = "hop limit of the alternate path refused",
	[IB_CM_REJ_INVALID_ALT_PACKET_RATE] = "packet rate of the alternate path refused",
	[IB_CM_REJ_INVALID_ALT_FLOW_LABEL] = "flow label of the alternate path refused",
	[IB_CM_REJ_PORT_CM_REDIRECT] = "redirected to another port and CM",
	[IB_CM_REJ_PORT_REDIRECT] = "redirected to another port",
	[IB_CM_REJ_INVALID_MTU] = "path MTU refused",
	[IB_CM_REJ_INSUFFICIENT_RESP_RESOURCES] = "too few responder resources",
	[IB_CM_REJ_CONSUMER_DEFINED] = "refused by the peer's application",
	[IB_CM_REJ_INVALID_RNR_RETRY] = "RNR retry count refused",
	[IB_CM_REJ_DUPLICATE_LOCAL_COMM_ID] = "communication ID already in use",
	[IB_CM_REJ_INVALID_CLASS_VERSION] = "CM class version not supported",
	[IB_CM_REJ_VENDOR_OPTION_NOT_SUPPORTED] = "vendor option not supported",
};

const char *__attribute_const__ ibcm_reject_msg(int reason)
{
	if (reason < 0 || reason >= ARRAY_SIZE(ibcm_reject_texts) || !ibcm_reject_texts[reason])
		return "unknown reject code";
	return ibcm_reject_texts[reason];
}
EXPORT_SYMBOL(ibcm_reject_msg);
