/* SPDX-License-Identifier: GPL-2.0 */
/* What rdma_ucm needs of rdma_cm beyond the interface of kernel consumers. */
#ifndef RDMA_CM_USERS_H
#define RDMA_CM_USERS_H

#include <rdma/rdma_cm.h>

void rdma_admit_user_ids(struct ib_device *device);
void rdma_evict_user_ids(struct ib_device *device);
void rdma_leave_multicast_context(struct rdma_cm_id *id, void *context);

#endif /* RDMA_CM_USERS_H */
