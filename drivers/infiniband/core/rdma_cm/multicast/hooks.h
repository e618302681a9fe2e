/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that the rest of rdma_cm may call in multicast/, and only for an id that has joined a
 * group.
 */
#ifndef RDMA_CM_MULTICAST_HOOKS_H
#define RDMA_CM_MULTICAST_HOOKS_H

#include "../id.h"

int rcm_multicast_deliver_event(struct rcm_id *id, struct list_head *event_node);
void rcm_multicast_leave_all(struct rcm_id *id);

#endif /* RDMA_CM_MULTICAST_HOOKS_H */
