/* SPDX-License-Identifier: GPL-2.0 */
/*
 * rdma_cm's state table is the same for every kernel, so it needs names for the events of newer
 * ones. Where the kernel lacks them, no call leads to a cell that has them.
 */
#ifndef CM_COMPAT_EVENTS_H
#define CM_COMPAT_EVENTS_H

#include <rdma/rdma_cm.h>

#ifndef CM_WITH_IB_SERVICE
#define RDMA_CM_EVENT_ADDRINFO_RESOLVED	(RDMA_CM_EVENT_TIMEWAIT_EXIT + 1)
#define RDMA_CM_EVENT_ADDRINFO_ERROR	(RDMA_CM_EVENT_TIMEWAIT_EXIT + 2)
#endif

#endif /* CM_COMPAT_EVENTS_H */
