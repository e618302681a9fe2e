/* SPDX-License-Identifier: GPL-2.0 */
/* The tracepoints of SDP. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM sdp

#if !defined(SDP_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define SDP_TRACE_H

#include <cm_common/trace_failure.h>
#include <cm_common/trace_step.h>

#include "message.h"

DEFINE_EVENT(cm_failure_class, sdp_failure,
	     TP_PROTO(const void *id, enum cm_reason reason, int status),
	     TP_ARGS(id, reason, status));

DEFINE_EVENT(cm_step_class, sdp_step,
	     TP_PROTO(const void *id, const char *from, const char *input, const char *to),
	     TP_ARGS(id, from, input, to));

TRACE_EVENT(sdp_message,
	    TP_PROTO(const void *id, bool sent, const struct sdp_message *message),
	    TP_ARGS(id, sent, message),
	    TP_STRUCT__entry(__field(const void *, id)
			     __field(u32, seq)
			     __field(u32, ack)
			     __field(u32, payload)
			     __field(u32, size)
			     __field(u16, bufs)
			     __field(u8, flags)
			     __field(bool, sent)
			     __array(char, name, CM_NAME_SIZE)),
	    TP_fast_assign(__entry->id = id;
			   __entry->seq = message->seq;
			   __entry->ack = message->ack;
			   __entry->payload = message->payload;
			   __entry->size = message->size;
			   __entry->bufs = message->bufs;
			   __entry->flags = message->flags;
			   __entry->sent = sent;
			   strscpy_pad(__entry->name, sdp_message_name(message->mid),
				       CM_NAME_SIZE);),
	    TP_printk("id=%p %s %s seq=%u ack=%u bufs=%u flags=%#x payload=%u size=%u",
		      __entry->id, __entry->sent ? "sent" : "got", __entry->name, __entry->seq,
		      __entry->ack, __entry->bufs, __entry->flags, __entry->payload,
		      __entry->size));

#endif /* SDP_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH sdp
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
