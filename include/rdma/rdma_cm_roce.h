/* SPDX-License-Identifier: GPL-2.0 */
/* Choosing an id's RoCE version. */
#ifndef RDMA_CM_ROCE_H
#define RDMA_CM_ROCE_H

#include <rdma/rdma_cm.h>
#include <rdma/rdma_cm_options.h>

int rdma_set_roce_policy(struct rdma_cm_id *id, enum rdma_roce_policy policy);

#endif /* RDMA_CM_ROCE_H */
