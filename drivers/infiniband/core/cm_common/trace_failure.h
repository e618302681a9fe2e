/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The class of every layer's trace event for a named failure.
 * A trace header is read several times, so there is no include guard.
 */
#include <cm_common/reason.h>
#include <linux/tracepoint.h>

DECLARE_EVENT_CLASS(cm_failure_class,
		    TP_PROTO(const void *id, enum cm_reason reason, int status),
		    TP_ARGS(id, reason, status),
		    TP_STRUCT__entry(__field(const void *, id)
				     __field(int, status)
				     __array(char, reason, CM_NAME_SIZE)),
		    TP_fast_assign(__entry->id = id;
				   __entry->status = status;
				   strscpy_pad(__entry->reason, cm_reason_name(reason),
					       CM_NAME_SIZE);),
		    TP_printk("id=%p reason=%s status=%d",
			      __entry->id, __entry->reason, __entry->status));
