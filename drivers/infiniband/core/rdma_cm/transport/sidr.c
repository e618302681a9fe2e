// SPDX-License-Identifier: GPL-2.0
/*
 * The transport for datagram QPs (service ID resolution, SIDR). A "connection" is one request
 * for the peer's QP number and Q_Key, and its reply.
 */
#include "ib.h"

/* 4.096 us times 2 to the RCM_RESPONSE_TIMEOUT. */
#define RESPONSE_TIMEOUT_MS (1 << (RCM_RESPONSE_TIMEOUT - 8))

/* The record of the IPoIB broadcast group of the id's interface. */
int rcm_get_broadcast_group(struct rcm_id *id, struct ib_sa_mcmember_rec *record)
{
	int ret;

	ib_addr_get_mgid(rcm_dev_addr(id), &record->mgid);
	ret = ib_sa_get_mcmember_rec(id->pub.device, id->pub.port_num, &record->mgid, record);
	return ret ? rcm_fail(id, CM_REASON_NO_BROADCAST_GROUP, ret) : 0;
}

static int rcm_default_qkey(struct rcm_id *id, u32 *qkey)
{
	struct ib_sa_mcmember_rec broadcast;
	int ret;

	*qkey = rcm_ps(id)->qkey;
	if (!rcm_ps(id)->shares_ipoib_groups)
		return 0;
	ret = rcm_get_broadcast_group(id, &broadcast);
	if (!ret)
		*qkey = be32_to_cpu(broadcast.qkey);
	return ret;
}

/*
 * Fix the id's Q_Key when it is first needed: @wanted, or the default if that is 0. It cannot
 * change later.
 */
int rcm_set_qkey(struct rcm_id *id, u32 wanted)
{
	u32 qkey = wanted, earlier;
	int ret;

	if (!wanted && !READ_ONCE(id->qkey)) {
		ret = rcm_default_qkey(id, &qkey);
		if (ret)
			return ret;
	}
	earlier = cmpxchg(&id->qkey, 0, qkey);
	if (wanted && earlier && earlier != wanted)
		return rcm_fail(id, CM_REASON_QKEY_MISMATCH, -EINVAL);
	return 0;
}

static void *rcm_sidr_connect(struct rcm_id *id, const struct rdma_conn_param *param,
			      const struct rdma_ucm_ece *ece)
{
	u8 data[IB_CM_SIDR_REQ_PRIVATE_DATA_SIZE];
	struct ib_cm_sidr_req_param req = {
		.service_id = rdma_get_service_id(&id->pub, &rcm_dst(&id->pub)->any),
		.path = id->pub.route.path_rec,
		.sgid_attr = rcm_dev_addr(id)->sgid_attr,
		.timeout_ms = RESPONSE_TIMEOUT_MS,
		.max_cm_retries = RCM_MAX_CM_RETRIES,
		.private_data = data,
		.private_data_len = sizeof(data),
	};
	struct ib_cm_id *lower;
	int ret;

	ret = rcm_ib_request_data(id, param, data, sizeof(data));
	if (ret)
		return ERR_PTR(ret);
	lower = rcm_ib_create_lower(id);
	if (IS_ERR(lower))
		return lower;
	return rcm_ib_lower_or_error(lower, ib_send_cm_sidr_req(lower, &req));
}

static int rcm_sidr_accept(struct rcm_id *id, void *conn, const struct rdma_conn_param *param,
			   const struct rdma_ucm_ece *ece)
{
	struct ib_cm_sidr_rep_param rep = { .status = IB_SIDR_SUCCESS, .ece = *ece };
	int ret = rcm_set_qkey(id, param ? param->qkey : 0);

	if (ret)
		return ret;
	rep.qp_num = id->qp_num.value;
	rep.qkey = READ_ONCE(id->qkey);
	if (param) {
		rep.private_data = param->private_data;
		rep.private_data_len = param->private_data_len;
	}
	return ib_send_cm_sidr_rep(conn, &rep);
}

static int rcm_sidr_reject(struct rcm_id *id, void *conn, const void *data, u8 len, u8 reason)
{
	struct ib_cm_sidr_rep_param rep = {
		.status = IB_SIDR_REJECT,
		.private_data = data,
		.private_data_len = len,
	};

	return ib_send_cm_sidr_rep(conn, &rep);
}

static int rcm_sidr_qp_attr(struct rcm_id *id, void *conn, struct ib_qp_attr *attr, int *mask)
{
	int ret = rcm_ib_port_attr(id, attr, mask) ?: rcm_set_qkey(id, 0);

	if (ret)
		return ret;
	attr->qkey = READ_ONCE(id->qkey);
	*mask |= IB_QP_QKEY;
	return 0;
}

const struct rcm_transport rcm_sidr_transport = {
	.listen = rcm_ib_listen,
	.connect = rcm_sidr_connect,
	.accept = rcm_sidr_accept,
	.reject = rcm_sidr_reject,
	.disconnect = rcm_ib_disconnect,
	.notify = rcm_ib_notify,
	.abort_connect = rcm_ib_abort_connect,
	.qp_attr = rcm_sidr_qp_attr,
	.get_retransmits = rcm_ib_get_retransmits,
	.release = rcm_ib_release,
	.reject_msg = ibcm_reject_msg,
	.consumer_reject_status = IB_CM_REJ_CONSUMER_DEFINED,
	.fixed_reject_code = IB_SIDR_REJECT,
	.has_path_record = true,
	.has_cm_path = true,
	.has_multicast = true,
	.request_name = "sidr_req",
};

enum rcm_input rcm_sidr_rep_received(struct rcm_id *id, const struct ib_cm_event *ib_event,
				     struct rdma_cm_event *event)
{
	const struct ib_cm_sidr_rep_event_param *rep = &ib_event->param.sidr_rep_rcvd;
	struct rdma_ud_param *ud = &event->param.ud;
	struct rdma_ah_attr ah;

	ud->private_data = ib_event->private_data;
	ud->private_data_len = IB_CM_SIDR_REP_PRIVATE_DATA_SIZE;
	if (rep->status != IB_SIDR_SUCCESS) {
		struct rcm_failure_ctx ctx = { .info = rep->info, .info_len = rep->info_len };

		event->status = rcm_fail_ctx(id, CM_REASON_PEER_REJECTED, rep->status, ctx);
		return RCM_GOT_NO_ANSWER;
	}
	event->status = rep->qkey ? rcm_set_qkey(id, rep->qkey) :
				    rcm_fail(id, CM_REASON_QKEY_MISMATCH, -EINVAL);
	if (event->status)
		return RCM_GOT_WRONG_QKEY;

	event->status = ib_init_ah_attr_from_path(id->pub.device, id->pub.port_num,
						  id->pub.route.path_rec, &ah, rep->sgid_attr);
	if (event->status) {
		rcm_fail(id, CM_REASON_BAD_PATH, event->status);
		return RCM_GOT_NO_ANSWER;
	}
	/* We need no reference to the GID entry: ib_cm's id holds one until the handler returns. */
	ud->ah_attr = ah;
	rdma_destroy_ah_attr(&ah);
	ud->qp_num = rep->qpn;
	ud->qkey = rep->qkey;
	return RCM_GOT_ESTABLISHED;
}
