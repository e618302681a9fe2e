// SPDX-License-Identifier: GPL-2.0
/*
 * Recording how established connections end. Most ends are no failures, so they have a journal
 * of their own. A connection has one record there, with the first cause that we learn of.
 */
#include "diag.h"

/* Does a failure of an established connection with this reason end it? */
bool rcm_reason_ends_connection(enum cm_reason reason)
{
	switch (reason) {
	case CM_REASON_PEER_SILENT:
	case CM_REASON_PEER_FORGOT:
	case CM_REASON_KILLED:
	case CM_REASON_QP_ERROR:
	case CM_REASON_DATA_UNACKNOWLEDGED:
	case CM_REASON_STALE_CONNECTION:
	case CM_REASON_PEER_REJECTED:
	case CM_REASON_CONNECTION_RESET:
		return true;
	default:
		return false;
	}
}

/* Does nothing if the id has no connection or its end is on record. */
void rcm_record_end(struct rcm_id *id, enum cm_reason reason, int status)
{
	struct rcm_failure end = rcm_make_failure(reason, status, RDMA_CM_STEP_CONNECTED);
	struct rcm_id_info id_info;

	if (!rcm_is_connected(id) || atomic_cmpxchg(&id->end_reason, CM_REASON_NONE, reason))
		return;
	rcm_get_id_info(id, &id_info);
	rcm_journal_add(&rcm_namespace(rcm_net(id))->ends, &end, &id_info);
}

/* The id is about to leave ESTABLISHED because of @input. */
void rcm_record_end_by_input(struct rcm_id *id, enum rcm_input input)
{
	if (input == RCM_DESTROY)
		rcm_record_end(id, CM_REASON_ENDED_BY_DESTROY, 0);
	else if (input == RCM_DEVICE_GONE)
		rcm_record_end(id, CM_REASON_DEVICE_REMOVED, -ENODEV);
	else if (input == RCM_GOT_DISCONNECT)
		rcm_record_end(id, CM_REASON_ENDED_BY_PEER, 0);
}

/*
 * The peer has not answered the disconnect of an id that has been destroyed since. Then the peer
 * or the network is the likely reason why its consumer gave up, so this is a failure. Only the
 * record of its end still describes the id, and only if that is the latest of its kind.
 */
void rcm_record_unanswered_disconnect(struct rcm_namespace *ns, u32 serial)
{
	struct rcm_failure failure = rcm_make_failure(CM_REASON_DISCONNECT_UNANSWERED, -ETIMEDOUT,
						      RDMA_CM_STEP_CONNECTED);
	struct rcm_journal_entry end;

	if (rcm_journal_find_id(&ns->ends, serial, &end) &&
	    (end.failure.reason == CM_REASON_ENDED_BY_DISCONNECT ||
	     end.failure.reason == CM_REASON_ENDED_BY_DESTROY))
		rcm_journal_write(ns, &failure, &end.id_info);
}
