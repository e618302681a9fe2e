/* SPDX-License-Identifier: GPL-2.0 */
/* The tracepoints of iw_cm. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM iw_cma

#if !defined(IW_CM_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define IW_CM_TRACE_H

#include <cm_common/trace_failure.h>
#include <cm_common/trace_step.h>

DEFINE_EVENT(cm_failure_class, iwcm_failure,
	     TP_PROTO(const void *id, enum cm_reason reason, int status),
	     TP_ARGS(id, reason, status));

DEFINE_EVENT(cm_step_class, iwcm_step,
	     TP_PROTO(const void *id, const char *from, const char *input, const char *to),
	     TP_ARGS(id, from, input, to));

DEFINE_EVENT(cm_step_class, iwcm_mpa_step,
	     TP_PROTO(const void *id, const char *from, const char *input, const char *to),
	     TP_ARGS(id, from, input, to));

TRACE_EVENT(iwcm_message,
	    TP_PROTO(const void *id, bool sent, const char *kind),
	    TP_ARGS(id, sent, kind),
	    TP_STRUCT__entry(__field(const void *, id)
			     __field(bool, sent)
			     __array(char, kind, sizeof("request"))),
	    TP_fast_assign(__entry->id = id;
			   __entry->sent = sent;
			   strscpy_pad(__entry->kind, kind, sizeof(__entry->kind));),
	    TP_printk("%s %s id=%p", __entry->sent ? "sent" : "received", __entry->kind,
		      __entry->id));

#endif /* IW_CM_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH iw_cm
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
