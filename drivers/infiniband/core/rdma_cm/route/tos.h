/* SPDX-License-Identifier: GPL-2.0 */
/* The type of service of a RoCE path, and the service level that goes with it. */
#ifndef RDMA_CM_TOS_H
#define RDMA_CM_TOS_H

#include <linux/types.h>

struct net_device;
struct rcm_device;
struct rcm_id;

/* Neither sleeps. */
u8 rcm_roce_tos(struct rcm_id *id, struct rcm_device *dev, u32 port_num);
u8 rcm_tos_to_sl(struct net_device *ndev, u8 tos);

#endif /* RDMA_CM_TOS_H */
