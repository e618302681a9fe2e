/* SPDX-License-Identifier: GPL-2.0 */
/* The tracepoint that names the reason for each failed command. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM rdma_ucma

#if !defined(RDMA_UCM_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define RDMA_UCM_TRACE_H

#include <cm_common/trace_failure.h>

DEFINE_EVENT(cm_failure_class, ucm_failure,
	     TP_PROTO(const void *id, enum cm_reason reason, int status),
	     TP_ARGS(id, reason, status));

#endif /* RDMA_UCM_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH rdma_ucm
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
