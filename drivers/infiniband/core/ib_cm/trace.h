/* SPDX-License-Identifier: GPL-2.0 */
/* ib_cm's tracepoints: failures, changes of state, messages, hellos and channels. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM ib_cma

#if !defined(IB_CM_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define IB_CM_TRACE_H

#include <cm_common/trace_failure.h>
#include <cm_common/trace_step.h>

#include "codec.h"

DEFINE_EVENT(cm_failure_class, icm_failure,
	     TP_PROTO(const void *id, enum cm_reason reason, int status),
	     TP_ARGS(id, reason, status));

DEFINE_EVENT(cm_step_class, icm_step,
	     TP_PROTO(const void *id, const char *from, const char *input, const char *to),
	     TP_ARGS(id, from, input, to));

DEFINE_EVENT(cm_step_class, icm_channel,
	     TP_PROTO(const void *id, const char *from, const char *input, const char *to),
	     TP_ARGS(id, from, input, to));

/*
 * A message has been sent or received. @comm_id is our communication id. It is 0 for a
 * received message that does not carry it, and for the reply to a duplicate.
 */
TRACE_EVENT(icm_message,
	    TP_PROTO(bool sent, enum ibcm_kind kind, u64 tid, u32 comm_id),
	    TP_ARGS(sent, kind, tid, comm_id),
	    TP_STRUCT__entry(__field(u64, tid)
			     __field(bool, sent)
			     __array(char, kind, sizeof("sidr_req"))
			     __field(u32, comm_id)),
	    TP_fast_assign(__entry->tid = tid;
			   __entry->comm_id = comm_id;
			   __entry->sent = sent;
			   strscpy_pad(__entry->kind, ibcm_kind_name(kind),
				       sizeof(__entry->kind));),
	    TP_printk("%s %s tid=%016llx comm_id=%08x", __entry->sent ? "sent" : "received",
		      __entry->kind, __entry->tid, __entry->comm_id));

/* A hello has arrived. Its sender is a GID on RoCE and a LID on InfiniBand. */
TRACE_EVENT(icm_hello,
	    TP_PROTO(const u8 *gid, u32 lid, const struct ibcm_hello *hello),
	    TP_ARGS(gid, lid, hello),
	    TP_STRUCT__entry(__array(u8, gid, IBCM_GID_SIZE)
			     __field(u32, lid)
			     __field(u32, features)
			     __field(u32, epoch)
			     __field(bool, is_reply)),
	    TP_fast_assign(memcpy(__entry->gid, gid, IBCM_GID_SIZE);
			   __entry->lid = lid;
			   __entry->features = hello->features;
			   __entry->epoch = hello->epoch;
			   __entry->is_reply = hello->is_reply;),
	    TP_printk("%s gid=%pI6c lid=%u features=%#x epoch=%08x",
		      __entry->is_reply ? "reply" : "request", __entry->gid, __entry->lid,
		      __entry->features, __entry->epoch));

#endif /* IB_CM_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH ib_cm
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
