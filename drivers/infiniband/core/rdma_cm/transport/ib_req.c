// SPDX-License-Identifier: GPL-2.0
/* An incoming REQ or SIDR request: validate its addresses, find its listener, create the child. */
#include <cm_common/ib_cm_exports.h>
#include <cm_common/tcp_flow.h>
#include <net/ip6_route.h>
#include <net/ip_fib.h>
#include <rdma/gid_table.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_cm_path.h>

#include "../namespace.h"
#include "../port.h"
#include "../route/loopback.h"
#include "../route/tos.h"
#include "ib.h"
#include "ip_header.h"

/* A REQ or SIDR request, as its receiver sees it. Lives on the handler's stack. */
struct rcm_request {
	struct ib_device *ibdev;
	u32 port_num;
	u16 pkey;				/* from the message: some mlx5 use one BTH P_Key */
	enum ib_qp_type qp_type;
	__be64 service_id;
	const struct sa_path_rec *path;		/* NULL for SIDR */
	const struct sa_path_rec *alternate;	/* NULL for most */
	const struct ib_gid_attr *gid;		/* where the packet arrived, if known */
	bool proxied;				/* @local and @path name another device */
	bool prompt;				/* we are in ib_cm's receive worker */
	union rcm_address local;
	union rcm_address peer;
	struct rdma_dev_addr dev_addr;		/* holds its net, once that is set */
	struct rdma_cm_event event;
	const void *private_data;		/* all of it */
};

/* The listener, if there is one, has not failed and may be being destroyed, so only trace it. */
static void rcm_req_record(const struct rcm_request *request, const struct rcm_id *listener,
			   enum cm_reason reason, int status)
{
	struct cm_refusal refusal = {
		.device = request->ibdev,
		.port_num = request->port_num,
		.gid = request->gid,
		.service_id = be64_to_cpu(request->service_id),
		.private_data = request->private_data,
		.reason = reason,
	};

	trace_cm_failure(listener, reason, status);
	rcm_journal_refusal(request->dev_addr.net, &refusal);
}

static int rcm_req_refuse(const struct rcm_request *request, const struct rcm_id *listener,
			  enum cm_reason reason, int status)
{
	rcm_req_record(request, listener, reason, status);
	return status;
}

static void rcm_req_parse(const struct ib_cm_event *ib_event, struct rcm_request *request)
{
	const struct ib_cm_req_event_param *req = &ib_event->param.req_rcvd;

	request->port_num = req->port;
	/* A request for another device names a partition that this port need not be in. */
	request->pkey = request->proxied ? req->bth_pkey : be16_to_cpu(req->primary_path->pkey);
	request->qp_type = req->qp_type;
	request->path = req->primary_path;
	request->alternate = req->alternate_path;
	request->gid = req->ppath_sgid_attr;
	request->event.ece = req->ece;
	request->event.param.conn = (struct rdma_conn_param) {
		.private_data = ib_event->private_data,
		.private_data_len = IB_CM_REQ_PRIVATE_DATA_SIZE,
		.qp_num = req->remote_qpn,
		.srq = req->srq,
		.responder_resources = req->responder_resources,
		.initiator_depth = req->initiator_depth,
		.flow_control = req->flow_control,
		.retry_count = req->retry_count,
		.rnr_retry_count = req->rnr_retry_count,
	};
}

static void rcm_sidr_req_parse(const struct ib_cm_event *ib_event, struct rcm_request *request)
{
	const struct ib_cm_sidr_req_event_param *req = &ib_event->param.sidr_req_rcvd;

	request->port_num = req->port;
	request->pkey = req->pkey;
	request->qp_type = IB_QPT_UD;
	request->gid = req->sgid_attr;
	request->event.param.ud.private_data = ib_event->private_data;
	request->event.param.ud.private_data_len = IB_CM_SIDR_REQ_PRIVATE_DATA_SIZE;
}

static void rcm_req_set_ib_addresses(struct rcm_request *request)
{
	struct sockaddr_ib *local = &request->local.ib, *peer = &request->peer.ib;
	const struct sa_path_rec *path = request->path;

	local->sib_family = AF_IB;
	local->sib_pkey = htons(request->pkey);
	local->sib_sid = request->service_id;
	local->sib_sid_mask = cpu_to_be64(U64_MAX);
	peer->sib_family = AF_IB;
	request->dev_addr.net = get_net(&init_net);
	if (!path)
		return;
	local->sib_pkey = path->pkey;
	local->sib_flowinfo = path->flow_label;
	memcpy(&local->sib_addr, &path->sgid, sizeof(local->sib_addr));
	peer->sib_pkey = path->pkey;
	peer->sib_flowinfo = path->flow_label;
	memcpy(&peer->sib_addr, &path->dgid, sizeof(peer->sib_addr));
}

static bool rcm_ipv4_is_endpoint(__be32 address)
{
	return !ipv4_is_zeronet(address) && !ipv4_is_loopback(address) &&
	       !ipv4_is_lbcast(address);
}

static enum cm_reason rcm_validate_reverse_path_v4(const struct rcm_request *request,
						   struct net_device *ndev)
{
	struct flowi4 flow = {
		.flowi4_oif = ndev->ifindex,
		.saddr = request->local.v4.sin_addr.s_addr,
		.daddr = request->peer.v4.sin_addr.s_addr,
	};
	struct fib_result route;

	if (!rcm_ipv4_is_endpoint(flow.saddr) || !rcm_ipv4_is_endpoint(flow.daddr) ||
	    ipv4_is_multicast(flow.saddr))
		return CM_REASON_IP_HEADER_ADDRESS;
	if (fib_lookup(dev_net(ndev), &flow, &route, 0) || !fib_info_nh_uses_dev(route.fi, ndev))
		return CM_REASON_ASYMMETRIC_ROUTE;
	return CM_REASON_NONE;
}

static enum cm_reason rcm_validate_reverse_path_v6(struct rcm_request *request,
						   struct net_device *ndev)
{
	struct sockaddr_in6 *local = &request->local.v6, *peer = &request->peer.v6;
	struct rt6_info *route;
	bool same;

	/* Without IPv6 there is no table to look in, whatever the peer claims. */
	if (!ipv6_mod_enabled())
		return CM_REASON_IP_HEADER_ADDRESS;
	if (rcm_address_is_link_local(&request->local))
		local->sin6_scope_id = ndev->ifindex;
	if (rcm_address_is_link_local(&request->peer))
		peer->sin6_scope_id = ndev->ifindex;
	route = rt6_lookup(dev_net(ndev), &peer->sin6_addr, &local->sin6_addr, ndev->ifindex, NULL,
			   rt6_need_strict(&peer->sin6_addr));
	if (!route)
		return CM_REASON_ASYMMETRIC_ROUTE;
	same = route->rt6i_idev && route->rt6i_idev->dev == ndev;
	ip6_rt_put(route);
	return same ? CM_REASON_NONE : CM_REASON_ASYMMETRIC_ROUTE;
}

static struct net_device *rcm_req_get_netdev(const struct rcm_request *request)
{
	struct net_device *ndev = NULL;

	if (!rdma_protocol_roce(request->ibdev, request->port_num))
		return ib_get_net_dev_by_params(request->ibdev, request->port_num, request->pkey,
						request->path && !request->proxied ?
						&request->path->sgid : NULL,
						&request->local.any);
	rcu_read_lock();
	ndev = rdma_read_gid_attr_ndev_rcu(request->gid);
	if (IS_ERR(ndev))
		ndev = NULL;
	dev_hold(ndev);
	rcu_read_unlock();
	return ndev;
}

/* The netdev is released before we return: a consumer's handler may take long, or delete it. */
static enum cm_reason rcm_req_validate_netdev(struct rcm_request *request)
{
	struct net_device *ndev = rcm_req_get_netdev(request);
	struct rdma_dev_addr *dev_addr = &request->dev_addr;
	enum cm_reason reason;

	/* A proxy on InfiniBand needs no address of its own. */
	if (!ndev && request->proxied && request->path->rec_type == SA_PATH_REC_TYPE_IB) {
		dev_addr->net = get_net(&init_net);
		return CM_REASON_NONE;
	}
	if (!ndev)
		return CM_REASON_NO_NETDEV;
	/* An interface that is up does not change its namespace under RCU. */
	rcu_read_lock();
	if (request->proxied)
		reason = CM_REASON_NONE;
	else if (!(ndev->flags & IFF_UP))
		reason = CM_REASON_LINK_DOWN;
	else if (request->local.any.sa_family == AF_INET)
		reason = rcm_validate_reverse_path_v4(request, ndev);
	else
		reason = rcm_validate_reverse_path_v6(request, ndev);
	dev_addr->net = maybe_get_net(dev_net(ndev));
	dev_addr->bound_dev_if = ndev->ifindex;
	if (!reason && (!dev_addr->net || rdma_translate_ip(&request->local.any, dev_addr)))
		reason = CM_REASON_NO_NETDEV;
	rcu_read_unlock();
	dev_put(ndev);
	return reason;
}

static bool rcm_gid_matches_address(const union ib_gid *gid, union rcm_address *address)
{
	union ib_gid own;

	return !rdma_ip2gid(&address->any, &own) && !memcmp(gid, &own, sizeof(own));
}

/*
 * On RoCE the IP addresses in the private data should be the GIDs of the path. That is
 * enforced where somebody trusts them: a proxy's endpoints are matched against the path
 * while its consumer sees the addresses, and some port spaces vouch for the peer.
 */
static bool rcm_req_addresses_contradict_path(struct rcm_request *request,
					      const struct rcm_port_space *ps)
{
	const struct sa_path_rec *path = request->path;

	if (!path || path->rec_type == SA_PATH_REC_TYPE_IB)
		return false;
	if (request->proxied && !rcm_gid_matches_address(&path->sgid, &request->local))
		return true;
	return (request->proxied || ps->peer_matches_path) &&
	       !rcm_gid_matches_address(&path->dgid, &request->peer);
}

static enum cm_reason rcm_req_parse_addresses(struct ib_cm_id *lower, struct rcm_request *request)
{
	const struct rcm_port_space *ps = rcm_port_space(be64_to_cpu(request->service_id) >> 16);
	/* param.ud has its private data at the same offsets as param.conn. */
	struct rdma_conn_param *param = &request->event.param.conn;
	struct rcm_ip_header header;
	enum cm_reason reason;

	reason = rcm_ip_header_decode(ps->ip_header, request->private_data, &header);
	if (reason)
		return reason;
	if (!header.ip_version) {
		if (rcm_req_addresses_contradict_path(request, ps))
			return CM_REASON_IP_HEADER_ADDRESS;
		rcm_req_set_ib_addresses(request);
		return CM_REASON_NONE;
	}
	rcm_addresses_from_header(&request->local, &request->peer, &header,
				  be64_to_cpu(request->service_id));
	param->private_data += ps->ip_header->prefix_size;
	param->private_data_len -= ps->ip_header->prefix_size;
	if (rcm_req_addresses_contradict_path(request, ps))
		return CM_REASON_IP_HEADER_ADDRESS;
	if (rcm_loopback_is_named(&request->local, &request->peer))
		return rcm_loopback_validate(lower, &request->local, &request->peer,
					     &request->dev_addr);
	return rcm_req_validate_netdev(request);
}

static bool rcm_req_arrived_at_local_address(struct rcm_request *request)
{
	return request->gid && rdma_protocol_roce(request->ibdev, request->port_num) &&
	       rcm_gid_matches_address(&request->gid->gid, &request->local);
}

/* We reply in the RoCE version of the request, whatever our own policy is. */
static enum cm_reason rcm_req_find_source(struct rcm_request *request, struct rcm_source *source)
{
	enum ib_gid_type type = request->gid ? request->gid->gid_type : IB_GID_TYPE_IB;

	*source = (struct rcm_source) { rcm_device_get(request->ibdev), request->port_num };
	if (!source->dev)
		return CM_REASON_DEVICE_REMOVED;
	if (request->local.any.sa_family == AF_IB || request->proxied ||
	    rcm_address_is_loopback(&request->local) || rcm_req_arrived_at_local_address(request)) {
		if (request->gid)
			rdma_hold_gid_attr(request->gid);
		source->gid = request->gid;
	} else if (rcm_source_find_entry(source, &request->local, &request->dev_addr, type)) {
		return CM_REASON_NO_SOURCE_GID;
	}
	if (source->gid && !rdma_gid_is_addressable(source->gid))
		return CM_REASON_GID_SLOT_TOO_HIGH;
	return CM_REASON_NONE;
}

static void rcm_req_set_child_addresses(struct rcm_id *child, struct rcm_id *listener,
					struct rcm_request *request)
{
	struct rdma_dev_addr *dev_addr = &request->dev_addr;
	struct sockaddr_ib *local = &request->local.ib;

	if (request->local.any.sa_family == AF_IB) {
		if (!request->path)
			local->sib_addr = rcm_src(&listener->pub)->ib.sib_addr;
		dev_addr->dev_type = ARPHRD_INFINIBAND;
		rdma_addr_set_sgid(dev_addr, (union ib_gid *)&local->sib_addr);
		ib_addr_set_pkey(dev_addr, ntohs(local->sib_pkey));
	}
	if (request->proxied && request->path->rec_type == SA_PATH_REC_TYPE_IB) {
		dev_addr->dev_type = ARPHRD_INFINIBAND;
		rdma_addr_set_sgid(dev_addr, (union ib_gid *)&request->path->sgid);
		ib_addr_set_pkey(dev_addr, ntohs(request->path->pkey));
	}
	if (request->path) {
		rcm_set_path(child, request->path);
		rdma_addr_set_dgid(dev_addr, &child->path.dgid);
	}
	*rcm_dev_addr(child) = *dev_addr;
	*rcm_src(&child->pub) = request->local;
	*rcm_dst(&child->pub) = request->peer;
}

static struct rcm_id *rcm_req_create_child(struct rcm_id *listener, struct rcm_request *request)
{
	struct rcm_id *child = rcm_id_create_like(listener, request->qp_type);

	if (IS_ERR(child))
		return child;
	rcm_req_set_child_addresses(child, listener, request);
	if (!request->alternate || !rcm_set_alternate_path(child, request->alternate))
		return child;
	rdma_destroy_id(&child->pub);
	return ERR_PTR(-ENOMEM);
}

/*
 * On InfiniBand the SA has chosen the path for both ends, so this is for RoCE alone. A proxy
 * does not know the MTU of the device that it answers for.
 *
 * A mismatch goes to the journal but not into an id, since the request goes on. It is recorded
 * before the accept, which it causes to fail on some adapters.
 */
static void rcm_req_negotiate(struct rcm_id *child, struct rcm_id *listener, struct ib_cm_id *lower,
			      const struct rcm_request *request, struct rcm_device *dev)
{
	if (!rdma_protocol_roce(request->ibdev, request->port_num))
		return;
	rcm_ib_adopt_tos(child, lower, request->gid,
			 rcm_roce_tos(listener, dev, request->port_num));
	if (request->path && !request->proxied && !rcm_ib_fit_mtu(child, lower, request->gid))
		rcm_req_record(request, listener, CM_REASON_MTU_MISMATCH, 0);
}

/* The owner of a socket asks the firewall itself, whatever the setting. */
static enum cm_reason rcm_req_check_firewall(struct rcm_id *listener, struct ib_cm_id *lower,
					     struct rcm_request *request)
{
	bool is_socket = rcm_ps(listener)->socket_owner;
	struct rdma_tcp_flow flow = {
		.net = request->dev_addr.net,
		.local = &request->local.any,
		.peer = &request->peer.any,
		.ifindex = request->dev_addr.bound_dev_if,
		.inbound = true,
	};

	if (!(is_socket || READ_ONCE(rcm_namespace(flow.net)->firewall)) || !request->path ||
	    request->proxied || rcm_src(&listener->pub)->any.sa_family == AF_IB)
		return CM_REASON_NONE;
	/* A client must not get past the rules by naming no address, ours, or on RoCE another's. */
	if (request->local.any.sa_family == AF_IB)
		return CM_REASON_FIREWALL_REFUSED;
	if (rdma_tcp_flow_is_local(&flow) ? !ib_cm_is_from_own_host(lower) :
	    request->path->rec_type != SA_PATH_REC_TYPE_IB &&
	    !rcm_gid_matches_address(&request->path->dgid, &request->peer))
		return CM_REASON_IP_HEADER_ADDRESS;
	return is_socket ? CM_REASON_NONE : rdma_firewall_check(&flow);
}

static int rcm_req_offer_child(struct rcm_id *listener, struct ib_cm_id *lower,
			       struct rcm_request *request)
{
	struct rcm_source source;
	enum cm_reason reason;
	struct rcm_id *child;

	if (!rcm_allows(listener, RCM_GOT_REQUEST))
		return rcm_req_refuse(request, listener, CM_REASON_NO_LISTENER, -ECONNREFUSED);
	if (listener->pub.qp_type && listener->pub.qp_type != request->qp_type)
		return rcm_req_refuse(request, listener, CM_REASON_QP_TYPE_MISMATCH, -EINVAL);
	reason = rcm_req_check_firewall(listener, lower, request);
	if (reason)
		return rcm_req_refuse(request, listener, reason, -ECONNREFUSED);
	reason = rcm_req_find_source(request, &source);
	child = reason ? ERR_PTR(rcm_req_refuse(request, listener, reason, -ENODEV)) :
			 rcm_req_create_child(listener, request);
	if (IS_ERR(child)) {
		rcm_source_put(&source);
		return PTR_ERR(child);
	}
	rcm_req_negotiate(child, listener, lower, request, source.dev);
	rcm_ib_own_lower(child, lower);
	return rcm_offer_child(child, &source, lower, &request->event);
}

static int rcm_req_deliver(struct ib_cm_id *lower, struct rcm_request *request)
{
	struct rcm_listen_key key = {
		.net = request->dev_addr.net,
		.service_id = be64_to_cpu(request->service_id),
		.address = &request->local,
		.ibdev = request->ibdev,
		.port_num = request->port_num,
		.other = request->proxied ? request->path : NULL,
		.arrival = request->gid,
	};
	struct rcm_id *listener = rcm_port_find_listener(&key);
	int ret;

	if (!listener && request->proxied) {
		ret = rcm_req_refuse(request, NULL, CM_REASON_ENDPOINT_NOT_NAMED, -ECONNREFUSED);
		/* Send the REJ that a device without any proxy would send. */
		ib_send_cm_rej(lower, IB_CM_REJ_INVALID_GID, NULL, 0, NULL, 0);
		return ret;
	}
	if (!listener)
		return rcm_req_refuse(request, NULL, CM_REASON_NO_LISTENER, -ECONNREFUSED);
	if (request->prompt ? rcm_begin_prompt_event(listener) : rcm_begin_event(listener)) {
		ret = rcm_req_offer_child(listener, lower, request);
		rcm_end_event(listener, 0);
	} else if (request->prompt) {
		ret = -EWOULDBLOCK;
	} else {
		ret = rcm_req_refuse(request, listener, CM_REASON_NO_LISTENER, -ECONNREFUSED);
	}
	rcm_id_put(listener);
	return ret;
}

static int rcm_req_handle(struct ib_cm_id *lower, const struct ib_cm_event *ib_event, bool prompt)
{
	struct rcm_request request = { .ibdev = lower->device, .service_id = lower->service_id };
	enum cm_reason reason;
	int ret;

	request.prompt = prompt;
	request.private_data = ib_event->private_data;
	request.proxied = ib_cm_is_for_other(lower);
	if (ib_event->event == IB_CM_REQ_RECEIVED)
		rcm_req_parse(ib_event, &request);
	else
		rcm_sidr_req_parse(ib_event, &request);
	reason = rcm_req_parse_addresses(lower, &request);
	ret = reason ? rcm_req_refuse(&request, NULL, reason, -EINVAL) :
		       rcm_req_deliver(lower, &request);
	if (request.dev_addr.net)
		put_net(request.dev_addr.net);
	return ret;
}

/* The handler of every ib_cm listener. An error makes ib_cm reject the request. */
int rcm_ib_listen_event(struct ib_cm_id *lower, const struct ib_cm_event *ib_event)
{
	return rcm_req_handle(lower, ib_event, false);
}

/*
 * The same from ib_cm's receive path, which must not block. That rules out InfiniBand, where
 * finding the netdev takes locks of ib_core and IPoIB.
 */
int rcm_ib_prompt_listen_event(struct ib_cm_id *lower, const struct ib_cm_event *ib_event)
{
	if (ib_event->event != IB_CM_REQ_RECEIVED || ib_cm_is_for_other(lower) ||
	    !sa_path_is_roce(ib_event->param.req_rcvd.primary_path))
		return -EWOULDBLOCK;
	return rcm_req_handle(lower, ib_event, true);
}
