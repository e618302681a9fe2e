// SPDX-License-Identifier: GPL-2.0
/* The two calls that begin an exchange: a REQ and a SIDR request. */
#include <rdma/ib_cache.h>

#include "index.h"

/* All that a new exchange puts into its id, checked before the id is touched. */
struct attempt {
	enum ibcm_input input;
	struct ibcm_peer *peer;
	struct ibcm_route cm_route;
	struct ibcm_route data_route;
	struct ibcm_qp qp;
	__be64 service_id;
	u32 interval_ms;
	u8 max_repeats;
	struct ibcm_msg msg;
};

static struct ibcm_port *port_of_gid(struct ibcm_id *id, const struct ib_gid_attr *gid)
{
	struct ibcm_port *port;

	if (gid->device != id->pub.device)
		return NULL;
	port = &id->dev->ports[gid->port_num];
	return port->dev ? port : NULL;
}

static int route_from_gid(struct ibcm_id *id, struct attempt *attempt,
			  struct sa_path_rec *path, const struct ib_gid_attr *gid)
{
	struct ibcm_route *route = &attempt->cm_route;
	struct ibcm_port *port = port_of_gid(id, gid);
	struct ibcm_peer_key key;
	int ret;

	if (!port)
		return ibcm_fail(id, CM_REASON_NO_RDMA_PORT, -EINVAL);
	ret = ib_find_cached_pkey(gid->device, port->num, be16_to_cpu(path->pkey),
				  &route->pkey_index);
	if (ret)
		return ibcm_fail(id, CM_REASON_NO_PKEY, ret);
	ret = ib_init_ah_attr_from_path(gid->device, port->num, path, &route->ah, gid);
	if (ret)
		return ibcm_fail(id, CM_REASON_BAD_PATH, ret);

	ibcm_peer_key_init(&key, port, &path->dgid, be32_to_cpu(sa_path_get_dlid(path)));
	attempt->peer = ibcm_peer_get(&key);
	return attempt->peer ? 0 : ibcm_fail(id, CM_REASON_NO_MEMORY, -ENOMEM);
}

/* Whatever the result, the attempt is to be ended with discard(). */
static int find_route(struct ibcm_id *id, struct attempt *attempt, struct sa_path_rec *path,
		      const struct ib_gid_attr *gid)
{
	int ret;

	if (gid)
		return route_from_gid(id, attempt, path, gid);
	gid = rdma_find_gid(id->pub.device, &path->sgid, sa_conv_pathrec_to_gid_type(path), NULL);
	if (IS_ERR(gid))
		return ibcm_fail(id, CM_REASON_NO_SOURCE_GID, -EINVAL);
	ret = route_from_gid(id, attempt, path, gid);
	rdma_put_gid_attr(gid);
	return ret;
}

static void discard(struct attempt *attempt)
{
	rdma_destroy_ah_attr(&attempt->cm_route.ah);
	rdma_destroy_ah_attr(&attempt->data_route.ah);
	ibcm_peer_put(attempt->peer);
}

static int check_idle(struct ibcm_id *id, enum ibcm_input input)
{
	if (READ_ONCE(id->dev->gone))
		return ibcm_fail(id, CM_REASON_DEVICE_REMOVED, -ENODEV);
	if (ibcm_cell(READ_ONCE(id->pub.state), input)->verdict != IBCM_GO)
		return ibcm_fail(id, CM_REASON_WRONG_STATE, -EINVAL);
	return 0;
}

/* The attempt takes over what an earlier one left in the id. */
static int commit(struct ibcm_id *id, struct attempt *attempt)
{
	int ret = check_idle(id, attempt->input);

	if (ret)
		return ret;
	swap(id->peer, attempt->peer);
	swap(id->cm_route, attempt->cm_route);
	swap(id->data_route, attempt->data_route);
	id->qp = attempt->qp;
	id->passive = false;
	id->pub.remote_id = 0;
	id->pub.service_id = attempt->service_id;
	id->request.interval_ms = attempt->interval_ms;
	id->request.max_repeats = attempt->max_repeats;
	id->tid = ibcm_new_tid(id, be32_to_cpu(id->pub.local_id));
	return ibcm_step(id, attempt->input, &attempt->msg);
}

static int begin(struct ibcm_id *id, struct attempt *attempt)
{
	int ret;

	if (!ibcm_msg_fits(&attempt->msg))
		return ibcm_fail(id, CM_REASON_DATA_TOO_LONG, -EINVAL);

	mutex_lock(&id->index_lock);
	ret = check_idle(id, attempt->input);
	if (!ret && id->peer && ibcm_index_renew(id))
		ret = ibcm_fail(id, CM_REASON_NO_MEMORY, -ENOMEM);
	if (!ret) {
		spin_lock_irq(&id->lock);
		ret = commit(id, attempt);
		spin_unlock_irq(&id->lock);
	}
	mutex_unlock(&id->index_lock);
	return ret;
}

static void describe_path(const struct ib_cm_req_param *param, u8 ack_timeout,
			  struct ibcm_wire_path *wire)
{
	struct sa_path_rec *path = param->primary_path;

	memcpy(wire->local_gid, &path->sgid, sizeof(wire->local_gid));
	memcpy(wire->remote_gid, &path->dgid, sizeof(wire->remote_gid));
	wire->flow_label = be32_to_cpu(path->flow_label);
	wire->rate = path->rate;
	wire->traffic_class = path->traffic_class;
	wire->hop_limit = path->hop_limit;
	wire->sl = path->sl;
	wire->ack_timeout = ack_timeout;
	wire->subnet_local = path->hop_limit <= 1;
	if (!wire->subnet_local) {
		/* Our LIDs mean nothing there; the peer takes the packet's. */
		wire->local_lid = be16_to_cpu(IB_LID_PERMISSIVE);
		wire->remote_lid = be16_to_cpu(IB_LID_PERMISSIVE);
	} else {
		wire->local_lid = be32_to_cpu(sa_path_get_slid(path));
		wire->remote_lid = be32_to_cpu(sa_path_get_dlid(path));
	}
}

static void describe_req(struct ibcm_id *id, const struct ib_cm_req_param *param,
			 struct attempt *attempt)
{
	struct sa_path_rec *path = param->primary_path;
	struct ibcm_req *req = &attempt->msg.req;

	attempt->qp = (struct ibcm_qp) {
		.type = param->qp_type,
		.local_qpn = param->qp_num & IBCM_24_BITS,
		.rq_psn = param->starting_psn & IBCM_24_BITS,
		.mtu = path->mtu,
		.packet_life = path->packet_life_time,
		.ack_timeout = ibcm_ack_timeout(path->packet_life_time,
						id->pub.device->attrs.local_ca_ack_delay),
		.responder_resources = param->responder_resources,
		.initiator_depth = param->initiator_depth,
		.retry_count = param->retry_count,
	};

	req->service_id = be64_to_cpu(param->service_id);
	req->pkey = be16_to_cpu(path->pkey);
	req->mtu = path->mtu;
	req->remote_response_timeout = param->remote_cm_response_timeout;
	req->local_response_timeout = param->local_cm_response_timeout;
	req->max_cm_retries = attempt->max_repeats;
	req->qp.ca_guid = be64_to_cpu(id->pub.device->node_guid);
	req->qp.qpn = param->qp_num;
	req->qp.starting_psn = param->starting_psn;
	req->qp.initiator_depth = param->initiator_depth;
	req->qp.flow_control = param->flow_control;
	describe_path(param, attempt->qp.ack_timeout, &req->primary);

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

int ib_send_cm_req(struct ib_cm_id *cm_id, struct ib_cm_req_param *param)
{
	struct sa_path_rec *path = param->primary_path;
	struct ibcm_id *id = to_ibcm_id(cm_id);
	struct attempt attempt = {
		.input = IBCM_SEND_REQ,
		.service_id = param->service_id,
		.max_repeats = min_t(u8, param->max_cm_retries, 15),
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
	if (param->alternate_path || param->primary_path_inbound || param->primary_path_outbound)
		return ibcm_fail(id, CM_REASON_NEEDS_INFINIBAND, -EOPNOTSUPP);

	attempt.interval_ms = 2 * ibcm_exponent_ms(path->packet_life_time) +
			      ibcm_exponent_ms(param->remote_cm_response_timeout);
	describe_req(id, param, &attempt);
	ret = find_route(id, &attempt, path, param->ppath_sgid_attr);
	if (!ret) {
		attempt.data_route.pkey_index = attempt.cm_route.pkey_index;
		rdma_copy_ah_attr(&attempt.data_route.ah, &attempt.cm_route.ah);
		ret = begin(id, &attempt);
	}
	discard(&attempt);
	return ret;
}
EXPORT_SYMBOL(ib_send_cm_req);

int ib_send_cm_sidr_req(struct ib_cm_id *cm_id, struct ib_cm_sidr_req_param *param)
{
	struct ibcm_id *id = to_ibcm_id(cm_id);
	struct attempt attempt = {
		.input = IBCM_SEND_SIDR_REQ,
		.service_id = param->service_id,
		.interval_ms = min_t(unsigned long, param->timeout_ms, U32_MAX),
		.max_repeats = param->max_cm_retries,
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
	ret = find_route(id, &attempt, param->path, param->sgid_attr) ?: begin(id, &attempt);
	discard(&attempt);
	return ret;
}
EXPORT_SYMBOL(ib_send_cm_sidr_req);
