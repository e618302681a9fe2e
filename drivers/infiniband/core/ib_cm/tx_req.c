// SPDX-License-Identifier: GPL-2.0
/* Sending a REQ or a SIDR REQ: the consumer's calls that begin an exchange. */
#include <rdma/ib_cm_path.h>

#include "apm.h"
#include "backoff.h"
#include "codec.h"
#include "hash.h"
#include "id.h"
#include "negotiate.h"
#include "path.h"
#include "peer.h"
#include "state.h"
#include "stats.h"
#include "step.h"

/*
 * Everything that a new exchange puts into its id. It is built and validated here first, so
 * that a call which fails leaves the id unchanged. Only the calling thread uses it.
 */
struct ibcm_attempt {
	enum ibcm_input input;
	struct ibcm_peer *peer;
	struct ibcm_route cm_route;
	struct ibcm_route data_route;
	struct ibcm_alternate *alternate;
	struct ibcm_qp qp;
	__be64 service_id;
	u32 interval_ms;
	u8 max_retries;
	u8 response_timeout;
	bool separate_cm_path;
	struct ibcm_msg msg;
};

/* The caller must call ibcm_attempt_cleanup() afterwards, even if this fails. */
static int ibcm_attempt_init_cm_route(struct ibcm_id *id, struct ibcm_attempt *attempt,
				      struct sa_path_rec *path, const struct ib_gid_attr *gid)
{
	struct ibcm_route *route = &attempt->cm_route;
	struct ibcm_peer_key key;
	enum cm_reason reason;
	int ret;

	ret = ibcm_route_init(route, id->dev, path, gid, &reason);
	if (ret)
		return ibcm_fail(id, reason, ret);
	ibcm_ah_prepare(ibcm_route_port(id->dev, route), &route->ah);
	ibcm_route_peer_key(route, ibcm_route_port(id->dev, route), &key);
	attempt->peer = ibcm_peer_get(&key);
	return attempt->peer ? 0 : ibcm_fail(id, CM_REASON_NO_MEMORY, -ENOMEM);
}

static void ibcm_attempt_cleanup(struct ibcm_attempt *attempt)
{
	rdma_destroy_ah_attr(&attempt->cm_route.ah);
	rdma_destroy_ah_attr(&attempt->data_route.ah);
	ibcm_alternate_free(attempt->alternate);
	ibcm_peer_put(attempt->peer);
}

static int ibcm_check_idle(struct ibcm_id *id, enum ibcm_input input)
{
	if (READ_ONCE(id->dev->removed))
		return ibcm_fail(id, CM_REASON_DEVICE_REMOVED, -ENODEV);
	if (ibcm_state_cell(READ_ONCE(id->pub.state), input)->verdict != IBCM_GO)
		return ibcm_fail(id, CM_REASON_WRONG_STATE, -EINVAL);
	return 0;
}

/*
 * Moves the attempt into the id and sends its message. What an earlier attempt left in the
 * id is swapped into @attempt, for the caller to clean up. Needs the id's lock.
 */
static int ibcm_attempt_commit(struct ibcm_id *id, struct ibcm_attempt *attempt)
{
	int ret = ibcm_check_idle(id, attempt->input);

	if (ret)
		return ret;
	swap(id->peer, attempt->peer);
	swap(id->cm_route, attempt->cm_route);
	swap(id->data_route, attempt->data_route);
	swap(id->alternate, attempt->alternate);
	id->qp = attempt->qp;
	id->separate_cm_path = attempt->separate_cm_path;
	id->for_other = false;
	id->passive = false;
	id->peer_negotiates = false;
	id->dup_filter = (struct ibcm_duplicate_filter) { .expires = jiffies };
	id->pub.remote_id = 0;
	id->pub.service_id = attempt->service_id;
	id->retransmit.interval_ms = attempt->interval_ms;
	id->retransmit.max_retries = attempt->max_retries;
	id->retransmit.response_timeout = attempt->response_timeout;
	id->tid = ibcm_new_tid(id, ibcm_negotiate_req_tid(id));
	return ibcm_step(id, attempt->input, &attempt->msg);
}

/* An id that has a peer has been used before, and first gets a new communication id. */
static int ibcm_attempt_start(struct ibcm_id *id, struct ibcm_attempt *attempt)
{
	int ret;

	if (!ibcm_msg_fits(&attempt->msg))
		return ibcm_fail(id, CM_REASON_DATA_TOO_LONG, -EINVAL);

	mutex_lock(ibcm_hash_lock(id));
	ret = ibcm_check_idle(id, attempt->input);
	if (!ret && id->peer && ibcm_hash_renew_comm_id(id))
		ret = ibcm_fail(id, CM_REASON_NO_MEMORY, -ENOMEM);
	if (!ret) {
		spin_lock_irq(&id->lock);
		ret = ibcm_attempt_commit(id, attempt);
		spin_unlock_irq(&id->lock);
	}
	mutex_unlock(ibcm_hash_lock(id));
	return ret;
}

static void ibcm_attempt_fill_req(struct ibcm_id *id, const struct ib_cm_req_param *param,
				  struct ibcm_attempt *attempt)
{
	struct sa_path_rec *path = param->primary_path;
	u8 ack_delay = id->pub.device->attrs.local_ca_ack_delay;
	struct ibcm_req *req = &attempt->msg.req;

	attempt->qp = (struct ibcm_qp) {
		.type = param->qp_type,
		.local_qpn = param->qp_num & IBCM_24_BITS,
		.rq_psn = param->starting_psn & IBCM_24_BITS,
		.mtu = path->mtu,
		.packet_life = path->packet_life_time,
		.ack_timeout = ibcm_ack_timeout(path->packet_life_time, ack_delay),
		.responder_resources = param->responder_resources,
		.initiator_depth = param->initiator_depth,
		.retry_count = param->retry_count,
	};

	req->service_id = be64_to_cpu(param->service_id);
	req->pkey = be16_to_cpu(path->pkey);
	req->mtu = path->mtu;
	req->remote_response_timeout = param->remote_cm_response_timeout;
	req->local_response_timeout = param->local_cm_response_timeout;
	req->max_cm_retries = attempt->max_retries;
	req->qp.ca_guid = be64_to_cpu(id->pub.device->node_guid);
	req->qp.qpn = param->qp_num;
	req->qp.starting_psn = param->starting_psn;
	req->qp.initiator_depth = param->initiator_depth;
	req->qp.flow_control = param->flow_control;
	ibcm_path_to_wire(path, ack_delay, &req->primary);
	if (param->alternate_path)
		ibcm_path_to_wire(param->alternate_path, ack_delay, &req->alternate);

	/* An XRC initiator only sends. */
	if (param->qp_type == IB_QPT_XRC_INI) {
		req->transport = IBCM_TRANSPORT_EXTENDED;
		req->extended_transport = IBCM_EXTENDED_XRC;
		return;
	}
	req->transport = param->qp_type == IB_QPT_UC ? IBCM_TRANSPORT_UC : IBCM_TRANSPORT_RC;
	req->retry_count = param->retry_count;
	req->qp.responder_resources = param->responder_resources;
	req->qp.rnr_retry_count = param->rnr_retry_count;
	req->qp.srq = param->srq;
}

/* Between subnets, the inbound and the outbound data may go through different routers. */
static void ibcm_attempt_set_router_lids(const struct ib_cm_req_param *param,
					 struct ibcm_attempt *attempt)
{
	struct ibcm_wire_path *wire = &attempt->msg.req.primary;
	struct sa_path_rec *inbound = param->primary_path_inbound;
	struct sa_path_rec *outbound = param->primary_path_outbound;

	if (attempt->data_route.ah.type != RDMA_AH_ATTR_TYPE_IB)
		return;
	if (inbound && !wire->subnet_local)
		wire->local_lid = be32_to_cpu(sa_path_get_dlid(inbound));
	if (outbound && sa_path_get_dlid(outbound))
		rdma_ah_set_dlid(&attempt->data_route.ah, be32_to_cpu(sa_path_get_dlid(outbound)));
}

static int ibcm_attempt_init_data_routes(struct ibcm_id *id, struct ibcm_attempt *attempt,
					 const struct ib_cm_req_param *param)
{
	struct ibcm_alternate *alternate;
	enum cm_reason reason;
	int ret = 0;

	if (attempt->separate_cm_path)
		ret = ibcm_route_init(&attempt->data_route, id->dev, param->primary_path,
				      param->ppath_sgid_attr, &reason);
	else
		ibcm_route_copy(&attempt->data_route, &attempt->cm_route);
	if (ret)
		return ibcm_fail(id, reason, ret);
	ibcm_attempt_set_router_lids(param, attempt);
	if (!param->alternate_path)
		return 0;

	if (!ibcm_apm_paths_compatible(param->primary_path, param->alternate_path))
		return ibcm_fail(id, CM_REASON_ALTERNATE_MISMATCH, -EINVAL);
	alternate = ibcm_alternate_create(id->dev, param->alternate_path, &reason);
	if (IS_ERR(alternate))
		return ibcm_fail(id, reason, PTR_ERR(alternate));
	attempt->alternate = alternate;
	return 0;
}

/**
 * ib_send_cm_req_via - connect through a CM that is not at the end of the primary path
 * @cm_id: as for ib_send_cm_req()
 * @param: as for ib_send_cm_req()
 * @cm_path: from a port of the same device to that CM; NULL for the primary path
 * @cm_sgid_attr: the source GID entry of @cm_path, or NULL to have it looked up
 *
 * Every message of the connection takes @cm_path, and only messages from the
 * other end of that path are accepted.
 *
 * Context: may sleep.
 * Return: 0, or a negative errno and nothing has changed.
 */
int ib_send_cm_req_via(struct ib_cm_id *cm_id, struct ib_cm_req_param *param,
		       struct sa_path_rec *cm_path, const struct ib_gid_attr *cm_sgid_attr)
{
	struct sa_path_rec *path = param->primary_path;
	struct ibcm_id *id = to_ibcm_id(cm_id);
	struct ibcm_attempt attempt = {
		.input = IBCM_SEND_REQ,
		.service_id = param->service_id,
		.max_retries = min_t(u8, param->max_cm_retries, 15),
		.response_timeout = param->remote_cm_response_timeout,
		.separate_cm_path = cm_path,
		.msg = {
			.kind = IBCM_REQ,
			.data = param->private_data,
			.data_len = param->private_data ? param->private_data_len : 0,
			.ece_vendor = param->ece.vendor_id,
			.ece_options = param->ece.attr_mod,
		},
	};
	int ret;

	if (!path)
		return ibcm_fail(id, CM_REASON_BAD_PATH, -EINVAL);
	if (param->qp_type != IB_QPT_RC && param->qp_type != IB_QPT_UC &&
	    param->qp_type != IB_QPT_XRC_INI)
		return ibcm_fail(id, CM_REASON_BAD_QP_TYPE, -EINVAL);

	if (!cm_path) {
		cm_path = path;
		cm_sgid_attr = param->ppath_sgid_attr;
	}
	attempt.interval_ms = 2 * ibcm_exponent_to_ms(cm_path->packet_life_time) +
			      ibcm_exponent_to_ms(param->remote_cm_response_timeout);
	ibcm_attempt_fill_req(id, param, &attempt);
	ret = ibcm_attempt_init_cm_route(id, &attempt, cm_path, cm_sgid_attr) ?:
		      ibcm_attempt_init_data_routes(id, &attempt, param)      ?:
		      ibcm_attempt_start(id, &attempt);
	ibcm_attempt_cleanup(&attempt);
	return ret;
}
EXPORT_SYMBOL_GPL(ib_send_cm_req_via);

int ib_send_cm_req(struct ib_cm_id *cm_id, struct ib_cm_req_param *param)
{
	return ib_send_cm_req_via(cm_id, param, NULL, NULL);
}
EXPORT_SYMBOL(ib_send_cm_req);

int ib_send_cm_sidr_req(struct ib_cm_id *cm_id, struct ib_cm_sidr_req_param *param)
{
	struct ibcm_id *id = to_ibcm_id(cm_id);
	struct ibcm_attempt attempt = {
		.input = IBCM_SEND_SIDR_REQ,
		.service_id = param->service_id,
		.interval_ms = min_t(unsigned long, param->timeout_ms, U32_MAX),
		.max_retries = param->max_cm_retries,
		.msg = {
			.kind = IBCM_SIDR_REQ,
			.data = param->private_data,
			.data_len = param->private_data ? param->private_data_len : 0,
			.sidr_req.service_id = be64_to_cpu(param->service_id),
		},
	};
	int ret;

	if (!param->path)
		return ibcm_fail(id, CM_REASON_BAD_PATH, -EINVAL);
	attempt.msg.sidr_req.pkey = be16_to_cpu(param->path->pkey);
	ret = ibcm_attempt_init_cm_route(id, &attempt, param->path, param->sgid_attr) ?:
		      ibcm_attempt_start(id, &attempt);
	ibcm_attempt_cleanup(&attempt);
	return ret;
}
EXPORT_SYMBOL(ib_send_cm_sidr_req);
