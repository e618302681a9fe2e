// SPDX-License-Identifier: GPL-2.0
/*
 * rdma_resolve_route(): the path record of a connection. On RoCE it is made here, on
 * InfiniBand it comes from the SA (path_query.c), and iWARP has none.
 */
#include <rdma/rdma_cm_ib.h>

#include "../transport/transport.h"
#include "route.h"
#include "tos.h"

#define ROCE_PACKET_LIFE 16

/* RoCE v2 derives the UDP source port from the flow label, which spreads flows over links. */
static __be32 rcm_roce_flow_label(struct rcm_id *id)
{
	const union rcm_address *src = rcm_src(&id->pub);
	u32 label = 0;

	if (src->any.sa_family == AF_INET6)
		label = ntohl(src->v6.sin6_flowinfo) & IB_GRH_FLOWLABEL_MASK;
	label = label ?: 31 * rcm_address_port(src) + rcm_address_port(rcm_dst(&id->pub));
	return htonl(label & IB_GRH_FLOWLABEL_MASK);
}

/* Add to @path what only the IP stack knows. Returns the netdev, held. */
static struct net_device *rcm_path_add_ethernet(struct rcm_id *id, struct sa_path_rec *path)
{
	struct rdma_dev_addr *dev_addr = rcm_dev_addr(id);
	struct net_device *ndev = dev_get_by_index(rcm_net(id), dev_addr->bound_dev_if);

	if (!ndev || !dev_addr->sgid_attr) {
		dev_put(ndev);
		return ERR_PTR(rcm_fail(id, CM_REASON_NO_NETDEV, -ENODEV));
	}
	path->rec_type = sa_conv_gid_to_pathrec_type(dev_addr->sgid_attr->gid_type);
	path->roce.route_resolved = false;
	sa_path_set_dmac(path, dev_addr->dst_dev_addr);
	return ndev;
}

static int rcm_make_roce_path(struct rcm_id *id, struct sa_path_rec *path)
{
	struct rcm_options options = rcm_options(id);
	struct net_device *ndev;

	*path = (struct sa_path_rec) {
		.hop_limit = rcm_dev_addr(id)->hoplimit,
		.traffic_class = rcm_roce_tos(id, id->dev, id->pub.port_num),
		.reversible = 1,
		.pkey = cpu_to_be16(IB_DEFAULT_PKEY_FULL),
		.mtu_selector = IB_SA_EQ,
		.rate_selector = IB_SA_EQ,
		.rate = IB_RATE_PORT_CURRENT,
		.packet_life_time_selector = IB_SA_EQ,
		/* An ack timeout is about twice the packet life. */
		.packet_life_time = options.ack_timeout ? options.ack_timeout - 1 :
							  ROCE_PACKET_LIFE,
	};
	ndev = rcm_path_add_ethernet(id, path);
	if (IS_ERR(ndev))
		return PTR_ERR(ndev);
	path->sl = rcm_tos_to_sl(ndev, path->traffic_class);
	path->mtu = iboe_get_mtu(READ_ONCE(ndev->mtu));
	dev_put(ndev);
	if (!path->mtu)
		return rcm_fail(id, CM_REASON_MTU_TOO_SMALL, -EINVAL);

	rdma_read_gids(&id->pub, &path->sgid, &path->dgid);
	if (path->rec_type == SA_PATH_REC_TYPE_ROCE_V2)
		path->flow_label = rcm_roce_flow_label(id);
	return 0;
}

void rcm_set_path(struct rcm_id *id, const struct sa_path_rec *path)
{
	id->path = *path;
	id->pub.route.path_rec = &id->path;
	/* Userspace can query the route at any time, without our locks. */
	smp_store_release(&id->pub.route.num_pri_alt_paths, 1);
}

/* Consumers expect the alternate path right after the primary, and the id has room for only one. */
int rcm_set_alternate_path(struct rcm_id *id, const struct sa_path_rec *path)
{
	struct rdma_route *route = &id->pub.route;
	struct sa_path_rec *both = kmalloc_array(2, sizeof(*both), GFP_KERNEL);

	if (!both)
		return rcm_fail(id, CM_REASON_NO_MEMORY, -ENOMEM);
	both[0] = *route->path_rec;
	both[1] = *path;
	/* "rdmacm show" reads the MTU through this pointer, without our locks. */
	smp_store_release(&route->path_rec, both);
	/* Whoever sees two paths must not look for the second behind the id's own. */
	smp_store_release(&route->num_pri_alt_paths, 2);
	return 0;
}

void rcm_route_free(struct rcm_id *id)
{
	struct rdma_route *route = &id->pub.route;

	if (route->path_rec != &id->path)
		kfree(route->path_rec);
	kfree(route->path_rec_inbound);
	kfree(route->path_rec_outbound);
}

/* Called inside an event, when the route is resolved or the SA query has failed. */
int rcm_route_complete(struct rcm_id *id)
{
	struct rdma_cm_event event = {};
	struct rcm_cell cell;

	mutex_lock(&id->call_lock);
	if (id->path_query)
		event.status = rcm_path_query_finish(id);
	cell = rcm_step(id, event.status ? RCM_ROUTE_NOT_FOUND : RCM_ROUTE_FOUND);
	mutex_unlock(&id->call_lock);
	return rcm_call_handler(id, cell, &event);
}

static int rcm_resolve_route(struct rcm_id *id, unsigned long timeout_ms, bool *done)
{
	struct sa_path_rec path;
	int ret;

	if (!id->transport->has_path_record)
		return 0;
	if (!rdma_protocol_roce(id->pub.device, id->pub.port_num))
		return rcm_path_query_start(id, timeout_ms, done);
	ret = rcm_make_roce_path(id, &path);
	if (ret)
		return ret;
	rcm_set_path(id, &path);
	rcm_neigh_watch(id);
	return 0;
}

int rdma_resolve_route(struct rdma_cm_id *pub, unsigned long timeout_ms)
{
	struct rcm_id *id = to_rcm_id(pub);
	bool done = true;
	int ret;

	if (!timeout_ms)
		return rcm_fail(id, CM_REASON_BAD_VALUE, -EINVAL);
	mutex_lock(&id->call_lock);
	ret = rcm_check(id, RCM_RESOLVE_ROUTE) ?: rcm_resolve_route(id, timeout_ms, &done);
	if (!ret)
		rcm_step(id, RCM_RESOLVE_ROUTE);
	rcm_end_call(id, !ret && done, RCM_WORK_ROUTE_DONE);
	return ret;
}
EXPORT_SYMBOL(rdma_resolve_route);

static int rcm_set_user_path(struct rcm_id *id, struct sa_path_rec path)
{
	struct net_device *ndev;

	if (rdma_protocol_roce(id->pub.device, id->pub.port_num)) {
		ndev = rcm_path_add_ethernet(id, &path);
		if (IS_ERR(ndev))
			return PTR_ERR(ndev);
		dev_put(ndev);
	}
	rcm_set_path(id, &path);
	rcm_step(id, RCM_SET_PATH);
	return 0;
}

int rdma_set_ib_path(struct rdma_cm_id *pub, struct sa_path_rec *path_rec)
{
	struct rcm_id *id = to_rcm_id(pub);
	int ret;

	mutex_lock(&id->call_lock);
	ret = rcm_check(id, RCM_SET_PATH) ?: rcm_set_user_path(id, *path_rec);
	mutex_unlock(&id->call_lock);
	return ret;
}
EXPORT_SYMBOL(rdma_set_ib_path);
