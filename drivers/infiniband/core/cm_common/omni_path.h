/* SPDX-License-Identifier: GPL-2.0 */
/* Recognising Omni-Path ports. */
#ifndef CM_COMMON_OMNI_PATH_H
#define CM_COMMON_OMNI_PATH_H

#include <rdma/ib_verbs.h>

/*
 * Omni-Path has path records of its own, with 32-bit LIDs and larger MTUs. Ours are
 * InfiniBand's and could name the wrong peer there, so no layer serves such a port.
 */
static inline bool cm_is_omni_path(struct ib_device *ibdev, u32 port_num)
{
	return rdma_cap_opa_mad(ibdev, port_num) || rdma_cap_opa_ah(ibdev, port_num);
}

#endif /* CM_COMMON_OMNI_PATH_H */
