/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RDMA_CM_USERS_H
#define RDMA_CM_USERS_H

#include <rdma/ib_verbs.h>

void rdma_admit_user_ids(struct ib_device *device);
void rdma_evict_user_ids(struct ib_device *device);

#endif /* RDMA_CM_USERS_H */
