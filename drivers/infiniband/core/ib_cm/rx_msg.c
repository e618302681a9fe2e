// SPDX-License-Identifier: GPL-2.0
/*
 * Receiving a message for an exchange that has begun: find its id, validate the sender and
 * the contents, and apply the state table. A duplicate changes no state, and is answered by
 * retransmitting our last response.
 */
#include <linux/jhash.h>

#include "apm.h"
#include "backoff.h"
#include "codec.h"
#include "event.h"
#include "hash.h"
#include "id.h"
#include "lid_change.h"
#include "negotiate.h"
#include "path.h"
#include "reply_path.h"
#include "retransmit.h"
#include "rx.h"
#include "stale.h"
#include "state.h"
#include "stats.h"
#include "step.h"
#include "trace.h"
#include "tx.h"

static u32 ibcm_lap_path_hash(const struct ibcm_msg *lap)
{
	return jhash(&lap->lap.path, sizeof(lap->lap.path), 0);
}

/* Returns the state table's input for @msg, or IBCM_INPUTS if no state accepts the message. */
static enum ibcm_input ibcm_msg_to_input(const struct ibcm_id *id, const struct ibcm_msg *msg)
{
	bool current_lap = id->pub.lap_state != IB_CM_LAP_UNINIT && msg->tid == id->tid;

	switch (msg->kind) {
	case IBCM_REQ:
		return IBCM_GOT_REQ;
	case IBCM_MRA:
		if (msg->mra.subject == IBCM_ABOUT_REQ)
			return IBCM_GOT_MRA_OF_REQ;
		if (msg->mra.subject == IBCM_ABOUT_REP)
			return IBCM_GOT_MRA_OF_REP;
		return current_lap ? IBCM_GOT_MRA_OF_LAP : IBCM_INPUTS;
	case IBCM_REJ:
		return msg->rej.reason == IB_CM_REJ_STALE_CONN ? IBCM_GOT_STALE_REJ : IBCM_GOT_REJ;
	case IBCM_REP:
		return IBCM_GOT_REP;
	case IBCM_RTU:
		return IBCM_GOT_RTU;
	case IBCM_DREQ:
		return IBCM_GOT_DREQ;
	case IBCM_DREP:
		return IBCM_GOT_DREP;
	case IBCM_LAP:
		if (!id->passive)
			return IBCM_INPUTS;
		return current_lap && ibcm_lap_path_hash(msg) == id->lap_path_hash ?
		       IBCM_GOT_LAP_AGAIN : IBCM_GOT_LAP;
	case IBCM_APR:
		return current_lap ? IBCM_GOT_APR : IBCM_INPUTS;
	case IBCM_SIDR_REQ:
		return IBCM_GOT_SIDR_REQ;
	case IBCM_SIDR_REP:
		return IBCM_GOT_SIDR_REP;
	default:
		return IBCM_INPUTS;
	}
}

/* Does @rx come from the id's peer? Needs the id's lock. */
bool ibcm_rx_is_from_peer(const struct ibcm_id *id, const struct ibcm_rx *rx)
{
	/*
	 * An IP address identifies the sender on whichever device the MAD arrives, as in a
	 * bond. A LID is valid only on the id's own device.
	 */
	if (rx->gid_type == IB_GID_TYPE_IB && rx->sender.port->dev != id->dev)
		return false;
	if (ibcm_route_leads_to(&id->cm_route, &rx->sender))
		return true;
	/*
	 * The peer's MADs may move to the alternate path before ours, after ours, or
	 * without ours.
	 */
	return id->alternate && (ibcm_route_leads_to(&id->alternate->route, &rx->sender) ||
				 ibcm_route_leads_to(&id->data_route, &rx->sender));
}

static enum cm_reason ibcm_validate_msg(const struct ibcm_id *id, const struct ibcm_msg *msg)
{
	u32 remote_comm_id = be32_to_cpu(id->pub.remote_id);
	enum ibcm_input input = ibcm_msg_to_input(id, msg);

	/* The id may have begun a new attempt since it was looked up. */
	if (msg->remote_id ? msg->remote_id != be32_to_cpu(id->pub.local_id) : !id->passive)
		return CM_REASON_WRONG_COMM_ID;
	/* Until the REP, the active side does not know the peer's id. */
	if (remote_comm_id && msg->local_id != remote_comm_id)
		return CM_REASON_WRONG_COMM_ID;
	/* A REP is too late once the attempt has ended without one. */
	if (msg->kind == IBCM_REP && !remote_comm_id && ibcm_state_is_finished(id->pub.state))
		return CM_REASON_WRONG_COMM_ID;
	if ((msg->kind == IBCM_DREQ && msg->dreq.remote_qpn != id->qp.local_qpn) ||
	    (msg->kind == IBCM_LAP && msg->lap.remote_qpn != id->qp.local_qpn))
		return CM_REASON_WRONG_QPN;
	if (input == IBCM_INPUTS || (msg->kind == IBCM_REP && id->passive) ||
	    ibcm_state_cell(ibcm_id_state(id), input)->verdict == IBCM_REFUSE)
		return CM_REASON_MAD_UNEXPECTED;
	return CM_REASON_NONE;
}

/* Returns the reason why @rx must not be applied to @id, if any. Needs the id's lock. */
static enum cm_reason ibcm_validate_rx(const struct ibcm_id *id, const struct ibcm_rx *rx)
{
	if (!id->peer || !ibcm_rx_is_from_peer(id, rx))
		return CM_REASON_WRONG_SENDER;
	return ibcm_validate_msg(id, &rx->msg);
}

/* The reply retraces @rx. If that packet had no traffic class, it gets @traffic_class and @sl. */
static enum ibcm_rx_result ibcm_rx_reply(struct ibcm_rx *rx, const struct ibcm_mad *mad,
					 enum ibcm_send_type type, u8 traffic_class, u8 sl)
{
	enum ibcm_rx_result result = IBCM_RX_DONE;

	if (!ibcm_reply_path_resolve(rx, &result))
		return result;
	ibcm_route_default_class(&rx->reply_path, traffic_class, sl);
	if (type != IBCM_SEND_RETRANSMIT)
		ibcm_ah_prepare(rx->sender.port, &rx->reply_path.ah);
	ibcm_send_reply(rx->sender.port, &rx->reply_path, mad, type);
	return IBCM_RX_DONE;
}

/* Sends a reply that belongs to no id. The caller has set the fields specific to its kind. */
static enum ibcm_rx_result ibcm_rx_reply_without_id(struct ibcm_rx *rx, struct ibcm_msg *msg)
{
	struct ibcm_mad mad;

	msg->tid = rx->msg.tid;
	msg->local_id = rx->msg.remote_id;
	msg->remote_id = rx->msg.local_id;
	ibcm_encode(msg, &mad);
	return ibcm_rx_reply(rx, &mad, IBCM_SEND_FIRST, 0, 0);
}

static enum ibcm_rx_result ibcm_reject_rep(struct ibcm_rx *rx, enum ib_cm_rej_reason code)
{
	struct ibcm_msg rej = {
		.kind = IBCM_REJ,
		.rej = { .subject = IBCM_ABOUT_REP, .reason = code },
	};

	return ibcm_rx_reply_without_id(rx, &rej);
}

/*
 * Handles a message for a connection that we do not have. A DREQ gets a DREP, because the
 * connection is indeed closed. A REP gets a REJ. Otherwise its sender would stay half open
 * until it timed out, and would meanwhile reject our QP number as stale. An early copy of a
 * REP gets no REJ, because it may belong to a connection that was made and has since ended.
 */
static enum ibcm_rx_result ibcm_rx_unknown_connection(const struct ibcm_id *id, struct ibcm_rx *rx,
						      enum cm_reason reason)
{
	struct ibcm_msg drep = { .kind = IBCM_DREP };

	if (rx->msg.kind == IBCM_DREQ)
		return ibcm_rx_reply_without_id(rx, &drep);
	if (rx->msg.kind == IBCM_REP && !rx->early &&
	    ibcm_reject_rep(rx, IB_CM_REJ_INVALID_COMM_ID) == IBCM_RX_DEFER)
		return IBCM_RX_DEFER;
	return ibcm_rx_drop(id, reason);
}

static u32 ibcm_rep_qpn(const struct ibcm_id *id, const struct ibcm_rep *rep)
{
	return id->qp.type == IB_QPT_XRC_INI ? rep->qp.eecn : rep->qp.qpn;
}

/* Copies what the id needs from a valid message, before its state changes. */
static void ibcm_update_id_from_msg(struct ibcm_id *id, struct ibcm_rx *rx)
{
	const struct ibcm_msg *msg = &rx->msg;
	const struct ibcm_rep *rep = &msg->rep;

	if (msg->kind == IBCM_MRA) {
		ibcm_retransmit_mra_received(id, msg->mra.service_timeout, rx->early);
	} else if (msg->kind == IBCM_DREQ) {
		id->tid = msg->tid;
	} else if (msg->kind == IBCM_LAP) {
		id->tid = msg->tid;
		id->lap_path_hash = ibcm_lap_path_hash(msg);
		swap(id->proposed, rx->alternate);
	} else if (msg->kind == IBCM_APR) {
		ibcm_apm_finish_lap(id, msg->apr.status);
	} else if (msg->kind == IBCM_REJ) {
		/*
		 * Only trace this. The consumer decides whether it is a failure, since it
		 * may follow a redirect.
		 */
		trace_icm_failure(id, CM_REASON_PEER_REJECTED, msg->rej.reason);
		/*
		 * A peer that rejects our REP as stale goes on retransmitting its REQ,
		 * which must then count as a new request.
		 */
		if (msg->rej.reason == IB_CM_REJ_STALE_CONN)
			ibcm_duplicate_filter_arm(&id->dup_filter, 0);
	} else if (msg->kind == IBCM_REP) {
		id->pub.remote_id = cpu_to_be32(msg->local_id);
		id->qp.remote_qpn = ibcm_rep_qpn(id, rep);
		id->qp.sq_psn = rep->qp.starting_psn;
		id->qp.initiator_depth = rep->qp.responder_resources;
		id->qp.responder_resources = rep->qp.initiator_depth;
		id->qp.rnr_retry_count = rep->qp.rnr_retry_count;
		id->qp.ack_timeout = ibcm_ack_timeout(id->qp.packet_life, rep->target_ack_delay);
		id->qp.target_ack_delay = rep->target_ack_delay;
		ibcm_negotiate_rep_received(id, rep);
		if (rep->failover) {
			ibcm_alternate_free(id->alternate);
			id->alternate = NULL;
		}
		if (id->alternate)
			id->alternate->ack_timeout = ibcm_ack_timeout(id->alternate->packet_life,
								      rep->target_ack_delay);
	}
}

/* Applies a message that is not a duplicate, and queues its event. Needs the id's lock. */
static enum ibcm_rx_result ibcm_rx_step(struct ibcm_id *id, struct ibcm_rx *rx,
					enum ibcm_input input)
{
	const struct ibcm_cell *cell = ibcm_state_cell(ibcm_id_state(id), input);

	ibcm_update_id_from_msg(id, rx);
	id->original_expected = rx->early;
	id->reply_hints = rx->msg.kind == IBCM_REP || rx->msg.kind == IBCM_DREQ ?
			  rx->reply_hints : 0;
	ibcm_step(id, input, NULL);
	/*
	 * An orphan has no consumer to answer a DREQ that crossed its own, so send the DREP
	 * here.
	 */
	if (id->orphan && id->pub.state == IB_CM_DREQ_RCVD)
		ibcm_step(id, IBCM_DESTROY, NULL);
	if (cell->event == IBCM_NO_EVENT)
		return IBCM_RX_DONE;
	rx->event = cell->event;
	return cm_evq_add(&id->evq, &rx->node, ibcm_wq, &id->ref) ?
	       IBCM_RX_QUEUED : IBCM_RX_DONE;
}

/*
 * Decides whether the reply to a duplicate is marked as an early copy. Needs the id's lock.
 *
 * A REP is always marked, because some other CMs mishandle a second REP that comes before
 * the standard retransmission is due.
 *
 * An MRA is marked unless it answers a real retransmission, because an unmarked MRA makes
 * the peer defer its next retransmission for a minute. So it is marked if the duplicate
 * is an early copy, or is the original message arriving after its own early copy.
 */
static enum ibcm_send_type ibcm_duplicate_reply_type(struct ibcm_id *id,
						     const struct ibcm_rx *duplicate,
						     enum ibcm_kind kind)
{
	if (kind == IBCM_MRA && !duplicate->early && id->original_expected) {
		id->original_expected = false;
		return IBCM_SEND_EARLY;
	}
	if (kind == IBCM_REP || (kind == IBCM_MRA && duplicate->early))
		return IBCM_SEND_EARLY;
	return IBCM_SEND_RETRANSMIT;
}

/* Validates @rx against @id, and then applies it or answers it as a duplicate. */
enum ibcm_rx_result ibcm_rx_msg_apply(struct ibcm_id *id, struct ibcm_rx *rx)
{
	enum ibcm_rx_result result = IBCM_RX_DONE;
	const struct ibcm_cell *cell;
	enum ibcm_send_type type;
	enum ibcm_input input;
	bool duplicate = false;
	bool has_reply = false;
	enum cm_reason reason;
	u8 traffic_class, sl;
	struct ibcm_mad mad;

	spin_lock_irq(&id->lock);
	reason = ibcm_validate_rx(id, rx);
	if (reason == CM_REASON_WRONG_SENDER && id->peer && !ibcm_validate_msg(id, &rx->msg) &&
	    ibcm_lid_may_have_changed(id, rx))
		result = IBCM_RX_DEFER;
	/*
	 * Do not answer a duplicate REP while an orphan retransmits its DREQ. The RTU would
	 * establish the connection on another stack, which drops those marked
	 * retransmissions and would never close it.
	 */
	if (!reason && rx->msg.kind == IBCM_REP && id->linger == IBCM_LINGER_DREQ)
		reason = CM_REASON_WRONG_COMM_ID;
	if (!reason) {
		input = ibcm_msg_to_input(id, &rx->msg);
		cell = ibcm_state_cell(ibcm_id_state(id), input);
		duplicate = cell->verdict == IBCM_DUPLICATE;
		ibcm_report_message(id, rx->msg.kind, false, duplicate);
		if (duplicate) {
			has_reply = (cell->send != IBCM_REP || ibcm_early_copy_allowed(id)) &&
				    ibcm_compose_retransmit(id, cell->send, &mad);
			type = ibcm_duplicate_reply_type(id, rx, cell->send);
			traffic_class = id->cm_route.ah.grh.traffic_class;
			sl = id->cm_route.ah.sl;
		} else {
			result = ibcm_rx_step(id, rx, input);
		}
	}
	spin_unlock_irq(&id->lock);

	if (result == IBCM_RX_DEFER)
		return result;
	if (reason == CM_REASON_WRONG_COMM_ID)
		return ibcm_rx_unknown_connection(id, rx, reason);
	if (reason)
		return ibcm_rx_drop(id, reason);
	if (has_reply) {
		((struct ib_mad_hdr *)mad.bytes)->tid = cpu_to_be64(rx->msg.tid);
		ibcm_report_message(id, cell->send, true, cell->send != IBCM_MRA);
		result = ibcm_rx_reply(rx, &mad, type, traffic_class, sl);
		/*
		 * Never defer an early copy of a request. By the time it came back its id
		 * might be gone, and it would pass for a new request.
		 */
		if (rx->early && ibcm_rx_is_request(rx))
			result = IBCM_RX_DONE;
	}
	if (duplicate && result == IBCM_RX_DONE)
		ibcm_count_msg(rx->sender.port, IBCM_RX_DUPLICATES, rx->msg.kind);
	return result;
}

/*
 * Handles a REP, which has to be checked for a stale connection first.
 *
 * If the REP is stale we reject it and go on retransmitting our REQ, because the peer's QP
 * may be free by the next retransmission. Early copies would come too soon for that, so
 * they stop. The sender of the REP ends its id when it gets our REJ, so a duplicate of that
 * REP which is still in flight must be rejected too. The duplicate filter holds only one
 * such REP. While it is armed, a second stale REP is dropped without a REJ.
 */
static enum ibcm_rx_result ibcm_rx_rep(struct ibcm_id *id, struct ibcm_rx *rx)
{
	const struct ibcm_rep *rep = &rx->msg.rep;
	enum cm_reason reason = CM_REASON_NONE;
	bool is_first, filter_armed, was_rejected;

	lockdep_assert_held(ibcm_hash_lock(id));
	spin_lock_irq(&id->lock);
	is_first = !ibcm_validate_rx(id, rx) &&
		   ibcm_state_pending_msg(ibcm_id_state(id)) == IBCM_REQ;
	filter_armed = ibcm_duplicate_filter_is_armed(&id->dup_filter);
	was_rejected = filter_armed && id->dup_filter.key == rx->msg.local_id;
	spin_unlock_irq(&id->lock);

	if (is_first && was_rejected)
		return ibcm_reject_rep(rx, IB_CM_REJ_STALE_CONN);
	if (is_first)
		reason = ibcm_check_stale(id, rx, rep->qp.ca_guid, ibcm_rep_qpn(id, rep));
	if (!reason)
		return ibcm_rx_msg_apply(id, rx);
	if (reason != CM_REASON_STALE_CONNECTION || filter_armed)
		return ibcm_rx_drop(id, reason);

	spin_lock_irq(&id->lock);
	id->dup_filter.key = rx->msg.local_id;
	ibcm_duplicate_filter_arm(&id->dup_filter, id->retransmit.interval_ms / 2);
	ibcm_early_copies_stop(id);
	spin_unlock_irq(&id->lock);
	return ibcm_reject_rep(rx, IB_CM_REJ_STALE_CONN);
}

/* Handles a LAP. If we cannot use its path, we send the APR without asking the consumer. */
static enum ibcm_rx_result ibcm_rx_lap(struct ibcm_id *id, struct ibcm_rx *rx)
{
	struct ibcm_msg apr = { .kind = IBCM_APR, .apr.status = IB_CM_APR_INVALID_GID };
	enum cm_reason parse_error, reason;

	if (rx->gid_type != IB_GID_TYPE_IB)
		return ibcm_rx_drop(id, CM_REASON_NEEDS_INFINIBAND);
	parse_error = rx->alternate ? CM_REASON_NONE : ibcm_apm_parse_lap(id, rx);
	if (!parse_error)
		return ibcm_rx_msg_apply(id, rx);

	spin_lock_irq(&id->lock);
	reason = ibcm_validate_rx(id, rx);
	spin_unlock_irq(&id->lock);
	ibcm_rx_drop(id, reason ?: parse_error);
	if (reason || parse_error == CM_REASON_NO_MEMORY)
		return IBCM_RX_DONE;
	return ibcm_rx_reply_without_id(rx, &apr);
}

/* Handles any message but a REQ or SIDR REQ. */
enum ibcm_rx_result ibcm_rx_msg(struct ibcm_rx *rx)
{
	const struct ibcm_msg *msg = &rx->msg;
	enum ibcm_rx_result result;
	struct ibcm_id *id;
	bool prompt;

	/* A peer that gives up before it gets our REP does not know our communication id. */
	if (msg->kind == IBCM_REJ && !msg->remote_id)
		id = ibcm_hash_find_by_sender(&rx->sender, msg->local_id, false);
	else
		id = ibcm_hash_find(msg->remote_id);

	if (!id)
		return ibcm_rx_unknown_connection(NULL, rx, CM_REASON_UNKNOWN_COMM_ID);

	prompt = ibcm_prompt_begin(id);
	if (rx->sender_confirmed) {
		mutex_lock(ibcm_hash_lock(id));
		ibcm_update_peer_lid(id, &rx->sender, &rx->claimed_gid, rx->wc->wc->slid);
		mutex_unlock(ibcm_hash_lock(id));
	}
	if (msg->kind == IBCM_LAP) {
		result = ibcm_rx_lap(id, rx);
	} else if (msg->kind == IBCM_REP) {
		mutex_lock(ibcm_hash_lock(id));
		result = ibcm_rx_rep(id, rx);
		mutex_unlock(ibcm_hash_lock(id));
	} else {
		result = ibcm_rx_msg_apply(id, rx);
	}
	if (prompt)
		ibcm_prompt_end(id);
	ibcm_id_put(id);
	return result;
}
