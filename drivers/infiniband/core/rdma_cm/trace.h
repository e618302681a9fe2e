/* SPDX-License-Identifier: GPL-2.0 */
/* rdma_cm's tracepoints. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM rdma_cma

#if !defined(RDMA_CM_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define RDMA_CM_TRACE_H

#include <cm_common/trace_failure.h>
#include <cm_common/trace_step.h>
#include <rdma/rdma_cm.h>

DEFINE_EVENT(cm_failure_class, cm_failure,
	     TP_PROTO(const void *id, enum cm_reason reason, int status),
	     TP_ARGS(id, reason, status));

DEFINE_EVENT(cm_step_class, cm_step,
	     TP_PROTO(const void *id, const char *from, const char *input, const char *to),
	     TP_ARGS(id, from, input, to));

/* @serial is the number that "rdmacm show" gives the id. */
TRACE_EVENT(cm_event,
	    TP_PROTO(const void *id, u32 serial, enum rdma_cm_event_type event, int status),
	    TP_ARGS(id, serial, event, status),
	    TP_STRUCT__entry(__field(const void *, id)
			     __field(u32, serial)
			     __field(int, status)
			     __array(char, name, CM_NAME_SIZE)),
	    TP_fast_assign(__entry->id = id;
			   __entry->serial = serial;
			   __entry->status = status;
			   strscpy_pad(__entry->name, rdma_event_msg(event), CM_NAME_SIZE);),
	    TP_printk("id=%p serial=%u status=%d %s", __entry->id, __entry->serial,
		      __entry->status, __entry->name));

#endif /* RDMA_CM_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH rdma_cm
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
