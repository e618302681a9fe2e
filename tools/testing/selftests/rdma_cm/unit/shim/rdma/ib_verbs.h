/* SPDX-License-Identifier: GPL-2.0 */
/* What the borrowed headers embed or name. No layout here is the kernel's. */
#ifndef SHIM_RDMA_IB_VERBS_H
#define SHIM_RDMA_IB_VERBS_H

#include <linux/kernel.h>

struct ib_device;
struct ib_pd;
struct ib_qp_attr;
struct ib_qp_init_attr;
struct net;
struct rdma_restrack_entry;

enum ib_event_type { IB_EVENT_COMM_EST };
enum ib_mtu { IB_MTU_256 = 1, IB_MTU_4096 = 5 };
enum ib_qp_type { IB_QPT_SMI };
enum ib_wc_status { IB_WC_SUCCESS };

union ib_gid {
	u8 raw[16];
};

struct rdma_ah_attr {
	u8 unused;
};

struct work_struct {
	u8 unused;
};

#endif /* SHIM_RDMA_IB_VERBS_H */
