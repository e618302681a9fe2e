/* SPDX-License-Identifier: GPL-2.0 */
/* rdma_ucm's tracepoints. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM rdma_ucma

#if !defined(RDMA_UCM_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define RDMA_UCM_TRACE_H

#include <cm_common/trace_failure.h>

DEFINE_EVENT(cm_failure_class, ucm_failure,
	     TP_PROTO(const void *id, enum cm_reason reason, int status),
	     TP_ARGS(id, reason, status));

#ifdef CM_WITH_USER_EVENTS
/* An event that userspace has written to its own channel. rdma_cm does not see these. */
TRACE_EVENT(ucm_write_event,
	    TP_PROTO(const void *id, u32 event, int status, u64 arg),
	    TP_ARGS(id, event, status, arg),
	    TP_STRUCT__entry(__field(const void *, id)
			     __field(u32, event)
			     __field(int, status)
			     __field(u64, arg)),
	    TP_fast_assign(__entry->id = id;
			   __entry->event = event;
			   __entry->status = status;
			   __entry->arg = arg;),
	    TP_printk("id=%p event=%u status=%d arg=0x%llx", __entry->id, __entry->event,
		      __entry->status, __entry->arg));
#endif

#endif /* RDMA_UCM_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH rdma_ucm
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
