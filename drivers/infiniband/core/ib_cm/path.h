/* SPDX-License-Identifier: GPL-2.0 */
/* Paths, routes and alternate paths. */
#ifndef IB_CM_PATH_H
#define IB_CM_PATH_H

#include <rdma/ib_sa.h>

#include "peer.h"

/*
 * An address that packets are sent to, under the lock of whatever contains it. It holds a
 * reference to the source GID entry, if there is one. The destination GID is set even if
 * packets have no GRH.
 */
struct ibcm_route {
	struct rdma_ah_attr ah;
	u16 pkey_index;
};

/**
 * struct ibcm_alternate - a QP's alternate path; under its id's lock
 * @route: where packets go on this path
 * @packet_life: the packet lifetime in its path record
 * @ack_timeout: the QP's ACK timeout on this path
 * @migrated: the QP has migrated, and @route now holds the path that it left
 */
struct ibcm_alternate {
	struct ibcm_route route;
	u8 packet_life;
	u8 ack_timeout;
	bool migrated;
};

void ibcm_path_to_wire(struct sa_path_rec *path, u8 ack_delay, struct ibcm_wire_path *wire);
void ibcm_path_from_wire(const struct ibcm_wire_path *wire, const struct ib_wc *packet,
			 struct sa_path_rec *path);

int ibcm_route_init(struct ibcm_route *route, struct ibcm_device *dev, struct sa_path_rec *path,
		    const struct ib_gid_attr *gid, enum cm_reason *reason);
void ibcm_route_copy(struct ibcm_route *to, const struct ibcm_route *from);
void ibcm_route_peer_key(const struct ibcm_route *route, struct ibcm_port *port,
			 struct ibcm_peer_key *peer_key);
bool ibcm_route_leads_to(const struct ibcm_route *route, const struct ibcm_peer_key *sender);

struct ibcm_alternate *ibcm_alternate_create(struct ibcm_device *dev, struct sa_path_rec *path,
					     enum cm_reason *reason);
void ibcm_alternate_free(struct ibcm_alternate *alternate);

static inline struct ibcm_port *ibcm_route_port(struct ibcm_device *dev,
						const struct ibcm_route *route)
{
	return &dev->ports[rdma_ah_get_port_num(&route->ah)];
}

#endif /* IB_CM_PATH_H */
