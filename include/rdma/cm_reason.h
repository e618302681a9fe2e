/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RDMA_CM_REASON_H
#define RDMA_CM_REASON_H

/* Names are stable. Numbers are not, and never leave the kernel. */
enum cm_reason {
#define CM_REASON(name) CM_REASON_##name
#include <rdma/cm_reason_list.h>
#undef CM_REASON
	CM_REASONS
};

/* Room for any reason, state or input name in a trace record. */
#define CM_NAME_SIZE 28

static inline const char *cm_reason_name(enum cm_reason reason)
{
	static const char * const names[CM_REASONS] = {
#define CM_REASON(name) #name
#include <rdma/cm_reason_list.h>
#undef CM_REASON
	};

	return names[reason];
}

#endif /* RDMA_CM_REASON_H */
