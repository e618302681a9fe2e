/* SPDX-License-Identifier: GPL-2.0 */
/* Asking an id why it has failed. */
#ifndef RDMA_CM_FAILURE_H
#define RDMA_CM_FAILURE_H

#include <rdma/rdma_cm.h>
#include <rdma/rdma_cm_options.h>

bool rdma_get_failure(struct rdma_cm_id *id, struct rdma_cm_failure *failure);

#endif /* RDMA_CM_FAILURE_H */
