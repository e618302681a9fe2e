/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM rdma_cma

#if !defined(RDMA_CM_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define RDMA_CM_TRACE_H

#include <cm_common/trace_failure.h>
#include <cm_common/trace_step.h>

DEFINE_EVENT(cm_failure_class, cm_failure,
	     TP_PROTO(const void *id, enum cm_reason reason, int status),
	     TP_ARGS(id, reason, status));

DEFINE_EVENT(cm_step_class, cm_step,
	     TP_PROTO(const void *id, const char *from, const char *input, const char *to),
	     TP_ARGS(id, from, input, to));

#endif /* RDMA_CM_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH rdma_cm
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
