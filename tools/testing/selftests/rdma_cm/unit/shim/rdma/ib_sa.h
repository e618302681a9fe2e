/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SHIM_RDMA_IB_SA_H
#define SHIM_RDMA_IB_SA_H

struct sa_path_rec;

#endif /* SHIM_RDMA_IB_SA_H */
