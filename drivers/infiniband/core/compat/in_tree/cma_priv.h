/* SPDX-License-Identifier: GPL-2.0 */
/* What nldev.c and restrack.c read of an id. The rest is rdma_cm/id.h's. */
#ifndef CM_COMPAT_CMA_PRIV_H
#define CM_COMPAT_CMA_PRIV_H

#include <rdma/rdma_cm.h>
#include <rdma/restrack.h>

#include "compat/id_gaps.h"

struct rdma_id_private {
	struct rdma_cm_id id;
	u8 first_gap[CM_ID_FIRST_GAP];
	u32 state;
	u8 second_gap[CM_ID_SECOND_GAP] __aligned(sizeof(void *));
	u32 qp_num;
	struct rdma_restrack_entry res;
};

#endif /* CM_COMPAT_CMA_PRIV_H */
