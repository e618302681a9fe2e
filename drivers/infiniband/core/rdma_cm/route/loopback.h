/* SPDX-License-Identifier: GPL-2.0 */
/* Connections to 127.0.0.0/8 and ::1; see loopback.c. */
#ifndef RDMA_CM_LOOPBACK_H
#define RDMA_CM_LOOPBACK_H

#include "resolver.h"

struct ib_cm_id;

int rcm_loopback_route(struct rcm_resolver *resolver);
int rcm_loopback_find_port(struct rcm_resolver *resolver);
int rcm_loopback_ib_dev_addr(const struct rcm_source *source, struct rdma_dev_addr *dev_addr,
			     enum cm_reason *reason);
bool rcm_loopback_is_named(const union rcm_address *local, const union rcm_address *peer);
enum cm_reason rcm_loopback_validate(struct ib_cm_id *lower, const union rcm_address *local,
				     const union rcm_address *peer, struct rdma_dev_addr *dev_addr);

#endif /* RDMA_CM_LOOPBACK_H */
