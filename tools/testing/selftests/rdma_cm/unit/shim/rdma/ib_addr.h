/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SHIM_RDMA_IB_ADDR_H
#define SHIM_RDMA_IB_ADDR_H

#include <sys/socket.h>
#include <rdma/ib_verbs.h>

struct rdma_dev_addr {
	u8 unused;
};

#endif /* SHIM_RDMA_IB_ADDR_H */
