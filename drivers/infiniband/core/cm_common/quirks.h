/* SPDX-License-Identifier: GPL-2.0 */
/* What holds for some drivers only. Documentation/api/drivers.rst has what holds for all. */
#ifndef CM_COMMON_QUIRKS_H
#define CM_COMMON_QUIRKS_H

#include <rdma/ib_verbs.h>

/*
 * Is byte_len of QP 1's receive completions the true length, with the GRH? Nothing else
 * in the kernel needs it to be, and qedr's leaves the GRH out. So this lists only drivers
 * on which it has been seen to be right.
 */
static inline bool cm_mad_length_is_exact(const struct ib_device *ibdev)
{
	return ibdev->ops.driver_id == RDMA_DRIVER_RXE;
}

/* siw completes a send once the host's TCP socket has queued it, and goes on using that socket. */
static inline bool cm_sends_complete_in_host_tcp(const struct ib_device *ibdev)
{
	return ibdev->ops.driver_id == RDMA_DRIVER_SIW;
}

/* Does an iWARP listener take its connections from a socket of the host's TCP? */
static inline bool cm_listens_by_socket(const struct ib_device *ibdev)
{
	return ibdev->ops.driver_id == RDMA_DRIVER_SIW || ibdev->ops.driver_id == RDMA_DRIVER_ERDMA;
}

/* siw removes a device whose interface moves to another namespace. */
static inline bool cm_outlives_netdev_move(const struct ib_device *ibdev)
{
	return ibdev->ops.driver_id != RDMA_DRIVER_SIW;
}

/* These look up a wildcard's addresses, or the route to its client, in init_net alone. */
static inline bool cm_listens_for_init_net_only(const struct ib_device *ibdev)
{
	return ibdev->ops.driver_id == RDMA_DRIVER_CXGB4 ||
	       ibdev->ops.driver_id == RDMA_DRIVER_IRDMA;
}

#endif /* CM_COMMON_QUIRKS_H */
