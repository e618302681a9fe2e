/* SPDX-License-Identifier: GPL-2.0 */
/* Giving up on a peer sooner than the protocol would. */
#ifndef RDMA_CM_TIMEOUT_H
#define RDMA_CM_TIMEOUT_H

#include <rdma/rdma_cm_options.h>

struct rdma_cm_id;

int rdma_set_connect_timeout(struct rdma_cm_id *id, unsigned int timeout_ms);
int rdma_set_keepalive(struct rdma_cm_id *id, int period_ms);

#endif /* RDMA_CM_TIMEOUT_H */
