/* SPDX-License-Identifier: GPL-2.0 */
/* IP address resolution in steps; see resolver.c. */
#ifndef RDMA_CM_RESOLVER_H
#define RDMA_CM_RESOLVER_H

#include "roce_policy.h"

/**
 * struct rcm_resolver - the input and the result of one resolution
 * @src: the source address; routing fills in a zero one
 * @dst: the destination; routing fills in a zero one
 * @own: for a loopback destination, the address that the packets have at both ends, if any
 * @dev_addr: the namespace, and the interface if one is required; routing fills in the rest
 * @bound_dev: if not NULL, the device to stay on; not held
 * @bound_port: the port of @bound_dev
 * @node_type: the only kind of device to consider, or 0 for any
 * @datagram: consider only ports that have UD QPs
 * @infiniband_only: consider only InfiniBand ports
 * @roce: the policy to apply, and then the decision
 * @source: from rcm_resolver_find_port() on, the result. The owner calls rcm_source_put()
 *	on it, also after a failure.
 * @reason: why the last step failed
 *
 * It has one owner at a time, and no lock. It may be copied while @source is empty.
 */
struct rcm_resolver {
	union rcm_address src;
	union rcm_address dst;
	union rcm_address own;
	struct rdma_dev_addr dev_addr;
	struct rcm_device *bound_dev;
	u32 bound_port;
	u8 node_type;
	bool datagram;
	bool infiniband_only;
	struct rcm_roce_decision roce;
	struct rcm_source source;
	enum cm_reason reason;
};

void rcm_resolver_init(struct rcm_resolver *resolver, struct net *net,
		       const union rcm_address *src, const union rcm_address *dst);
void rcm_resolver_init_for_id(struct rcm_resolver *resolver, struct rcm_id *id,
			      const union rcm_address *dst);
int rcm_find_local_netdev(const union rcm_address *src, struct rdma_dev_addr *dev_addr,
			  enum cm_reason *reason);
int rcm_resolver_route(struct rcm_resolver *resolver, bool need_neighbour);
int rcm_resolver_find_port(struct rcm_resolver *resolver);
int rcm_resolver_choose_gid(struct rcm_resolver *resolver);

#endif /* RDMA_CM_RESOLVER_H */
