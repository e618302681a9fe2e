// SPDX-License-Identifier: GPL-2.0
/*
 * Conversions between the three forms of a path: the fields in a REQ or LAP, an SA path
 * record, and a route that packets can be sent on.
 */
#include <rdma/gid_table.h>
#include <rdma/ib_cache.h>

#include "backoff.h"
#include "path.h"
#include "peer.h"

#define PERMISSIVE_LID be16_to_cpu(IB_LID_PERMISSIVE)

/* Writes @path as a message carries it. @ack_delay is the ACK delay of our own device. */
void ibcm_path_to_wire(struct sa_path_rec *path, u8 ack_delay, struct ibcm_wire_path *wire)
{
	memcpy(wire->local_gid, &path->sgid, sizeof(wire->local_gid));
	memcpy(wire->remote_gid, &path->dgid, sizeof(wire->remote_gid));
	wire->flow_label = be32_to_cpu(path->flow_label);
	wire->rate = path->rate;
	wire->traffic_class = path->traffic_class;
	wire->hop_limit = path->hop_limit;
	wire->sl = path->sl;
	wire->ack_timeout = ibcm_ack_timeout(path->packet_life_time, ack_delay);
	wire->subnet_local = path->hop_limit <= 1;
	if (!wire->subnet_local) {
		/* Our LIDs mean nothing in another subnet, so the peer uses those of the packet. */
		wire->local_lid = PERMISSIVE_LID;
		wire->remote_lid = PERMISSIVE_LID;
	} else {
		wire->local_lid = be32_to_cpu(sa_path_get_slid(path));
		wire->remote_lid = be32_to_cpu(sa_path_get_dlid(path));
	}
}

/*
 * Reverses the path in a received message, to give a path record as seen from this end.
 * Where the message has permissive LIDs, those of @packet are used. The record's service
 * id, P_Key and MTU are left as they are.
 */
void ibcm_path_from_wire(const struct ibcm_wire_path *wire, const struct ib_wc *packet,
			 struct sa_path_rec *path)
{
	memcpy(&path->sgid, wire->remote_gid, sizeof(path->sgid));
	memcpy(&path->dgid, wire->local_gid, sizeof(path->dgid));
	path->flow_label = cpu_to_be32(wire->flow_label);
	path->hop_limit = wire->hop_limit;
	path->traffic_class = wire->traffic_class;
	path->reversible = 1;
	path->sl = wire->sl;
	path->mtu_selector = IB_SA_EQ;
	path->rate_selector = IB_SA_EQ;
	path->rate = wire->rate;
	path->packet_life_time_selector = IB_SA_EQ;
	path->packet_life_time = max_t(u8, wire->ack_timeout, 1) - 1;
	if (sa_path_is_roce(path))
		return;

	sa_path_set_dlid(path, wire->local_lid);
	sa_path_set_slid(path, wire->remote_lid);
	if (!wire->subnet_local && wire->local_lid == PERMISSIVE_LID) {
		sa_path_set_dlid(path, packet->slid);
		path->sl = packet->sl;
	}
	if (!wire->subnet_local && wire->remote_lid == PERMISSIVE_LID)
		sa_path_set_slid(path, packet->dlid_path_bits);
}

static int ibcm_route_from_gid(struct ibcm_route *route, struct ibcm_device *dev,
			       struct sa_path_rec *path, const struct ib_gid_attr *gid,
			       enum cm_reason *reason)
{
	int ret;

	*reason = CM_REASON_NO_RDMA_PORT;
	if (gid->device != dev->ibdev || !dev->ports[gid->port_num].dev)
		return -EINVAL;
	*reason = CM_REASON_GID_SLOT_TOO_HIGH;
	if (!rdma_gid_is_addressable(gid))
		return -EOVERFLOW;
	*reason = CM_REASON_NO_PKEY;
	ret = ib_find_cached_pkey(gid->device, gid->port_num, be16_to_cpu(path->pkey),
				  &route->pkey_index);
	if (ret)
		return ret;
	*reason = CM_REASON_BAD_PATH;
	ret = ib_init_ah_attr_from_path(gid->device, gid->port_num, path, &route->ah, gid);
	if (ret)
		return ret;
	route->ah.grh.dgid = path->dgid;
	*reason = CM_REASON_NONE;
	return 0;
}

/*
 * Builds a route from @path. If @gid is NULL, the path's source GID is looked up on all
 * ports of the device. May sleep.
 */
int ibcm_route_init(struct ibcm_route *route, struct ibcm_device *dev, struct sa_path_rec *path,
		    const struct ib_gid_attr *gid, enum cm_reason *reason)
{
	struct rdma_gid_query query = { path->sgid, BIT(sa_conv_pathrec_to_gid_type(path)) };
	int ret;

	if (gid)
		return ibcm_route_from_gid(route, dev, path, gid, reason);
	gid = rdma_gid_table_find_on(dev->ibdev, 0, &query);
	if (IS_ERR(gid)) {
		*reason = CM_REASON_NO_SOURCE_GID;
		return -EINVAL;
	}
	ret = ibcm_route_from_gid(route, dev, path, gid, reason);
	rdma_put_gid_attr(gid);
	return ret;
}

/* @to must not hold a reference to a GID entry. */
void ibcm_route_copy(struct ibcm_route *to, const struct ibcm_route *from)
{
	rdma_copy_ah_attr(&to->ah, &from->ah);
	to->pkey_index = from->pkey_index;
}

/* Computes the key of the peer that @route reaches from @port. */
void ibcm_route_peer_key(const struct ibcm_route *route, struct ibcm_port *port,
			 struct ibcm_peer_key *peer_key)
{
	bool has_grh = rdma_ah_get_ah_flags(&route->ah) & IB_AH_GRH;

	ibcm_peer_key_init(peer_key, port, has_grh ? &route->ah.grh.dgid : &zgid,
			   rdma_ah_get_dlid(&route->ah));
}

/*
 * Does @route lead to @sender? On InfiniBand, the caller must have checked that the message
 * arrived at the route's own device.
 */
bool ibcm_route_leads_to(const struct ibcm_route *route, const struct ibcm_peer_key *sender)
{
	struct ibcm_port *port = sender->port;
	struct ibcm_peer_key peer_key;

	if (route->ah.type != rdma_ah_find_type(port->dev->ibdev, port->num) ||
	    (route->ah.type != RDMA_AH_ATTR_TYPE_ROCE && route->ah.port_num != port->num))
		return false;
	ibcm_route_peer_key(route, port, &peer_key);
	return !memcmp(&peer_key, sender, sizeof(peer_key));
}

/* May sleep. The caller sets the ACK timeout. */
struct ibcm_alternate *ibcm_alternate_create(struct ibcm_device *dev, struct sa_path_rec *path,
					     enum cm_reason *reason)
{
	struct ibcm_alternate *alternate = kzalloc(sizeof(*alternate), GFP_KERNEL);
	int ret;

	*reason = CM_REASON_NO_MEMORY;
	if (!alternate)
		return ERR_PTR(-ENOMEM);
	alternate->packet_life = path->packet_life_time;
	ret = ibcm_route_init(&alternate->route, dev, path, NULL, reason);
	if (!ret)
		return alternate;
	/* A queue pair can move only between the ports of its own device. */
	if (*reason == CM_REASON_NO_SOURCE_GID)
		*reason = CM_REASON_ALTERNATE_OTHER_DEVICE;
	kfree(alternate);
	return ERR_PTR(ret);
}

/* Works in any context. @alternate may be NULL. */
void ibcm_alternate_free(struct ibcm_alternate *alternate)
{
	if (alternate)
		rdma_destroy_ah_attr(&alternate->route.ah);
	kfree(alternate);
}
