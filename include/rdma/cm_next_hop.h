/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RDMA_CM_NEXT_HOP_H
#define RDMA_CM_NEXT_HOP_H

#include <rdma/ib_addr.h>

int rdma_resolve_ip_now(struct sockaddr *src, const struct sockaddr *dst,
			struct rdma_dev_addr *addr);
int rdma_route_ip(struct sockaddr *src, const struct sockaddr *dst, struct rdma_dev_addr *addr);

#endif /* RDMA_CM_NEXT_HOP_H */
