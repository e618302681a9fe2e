/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The class of every layer's trace event for a step through its state table.
 * A trace header is read several times, so there is no include guard.
 */
#include <cm_common/reason.h>
#include <linux/tracepoint.h>

DECLARE_EVENT_CLASS(cm_step_class,
		    TP_PROTO(const void *id, const char *from, const char *input,
			     const char *to),
		    TP_ARGS(id, from, input, to),
		    TP_STRUCT__entry(__field(const void *, id)
				     __array(char, from, CM_NAME_SIZE)
				     __array(char, input, CM_NAME_SIZE)
				     __array(char, to, CM_NAME_SIZE)),
		    TP_fast_assign(__entry->id = id;
				   strscpy_pad(__entry->from, from, CM_NAME_SIZE);
				   strscpy_pad(__entry->input, input, CM_NAME_SIZE);
				   strscpy_pad(__entry->to, to, CM_NAME_SIZE);),
		    TP_printk("id=%p from=%s input=%s to=%s", __entry->id,
			      __entry->from, __entry->input, __entry->to));
