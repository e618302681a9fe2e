// SPDX-License-Identifier: GPL-2.0
/*
 * Building MADs and posting them to QP 1, unless a channel takes them (channel.c).
 *
 * Each MAD is posted once, without a timeout in the MAD layer; retransmit.c does the
 * retransmitting. A posted MAD holds no reference to its id, so no id ever waits for a
 * completion or cancels a send.
 */
#include <cm_common/ib_cm_exports.h>

#include "ah_cache.h"
#include "channel.h"
#include "codec.h"
#include "hash.h"
#include "id.h"
#include "path.h"
#include "retransmit.h"
#include "state.h"
#include "stats.h"
#include "trace.h"
#include "tx.h"

/* The service timeout in the MRA that answers a duplicate before the consumer has responded. */
#define MRA_SERVICE_TIMEOUT 24
/* A posted MAD has room for two words, so this flag shares one with its address handle. */
#define FIRST_SEND 1UL
/* A peer is busy if this many requests wait for its window. */
#define BUSY_BACKLOG 32
/* With this many requests in flight, the peer has enough to do while a bundle fills. */
#define CORK_IN_FLIGHT 8

void ibcm_msg_init(struct ibcm_msg *msg, enum ibcm_kind kind, const void *data, u8 data_len)
{
	memset(msg, 0, sizeof(*msg));
	msg->kind = kind;
	msg->data = data;
	msg->data_len = data ? data_len : 0;
}

/* Builds the message of @kind that we send when the consumer has not supplied one. */
void ibcm_default_msg(struct ibcm_id *id, enum ibcm_kind kind, struct ibcm_msg *msg)
{
	ibcm_msg_init(msg, kind, NULL, 0);
	if (kind == IBCM_MRA) {
		msg->mra.service_timeout = MRA_SERVICE_TIMEOUT;
	} else if (kind == IBCM_SIDR_REP) {
		msg->sidr_rep.status = IB_SIDR_REJECT;
	} else if (kind == IBCM_REJ && ibcm_state_pending_msg(ibcm_id_state(id)) == IBCM_REQ) {
		/*
		 * We do not know the peer's communication id, so it finds the request by
		 * our GUID.
		 */
		msg->rej.reason = IB_CM_REJ_TIMEOUT;
		msg->info = &id->pub.device->node_guid;
		msg->info_len = sizeof(id->pub.device->node_guid);
	} else if (kind == IBCM_REJ) {
		msg->rej.reason = IB_CM_REJ_CONSUMER_DEFINED;
	}
}

/* Adds the fields that come from the id to @msg, and encodes it into @mad. */
void ibcm_compose(struct ibcm_id *id, struct ibcm_msg *msg, struct ibcm_mad *mad)
{
	msg->tid = id->tid;
	msg->local_id = be32_to_cpu(id->pub.local_id);
	msg->remote_id = be32_to_cpu(id->pub.remote_id);

	switch (msg->kind) {
	case IBCM_MRA:
		msg->mra.subject = ibcm_state_unanswered_msg(ibcm_id_state(id));
		break;
	case IBCM_REJ:
		msg->rej.subject = ibcm_state_unanswered_msg(ibcm_id_state(id));
		/*
		 * Reject the REQ if the peer has had no REP, which includes one that is
		 * still queued in the window.
		 */
		if (id->pub.state == IB_CM_REQ_RCVD || (id->passive && id->retransmit.queued)) {
			msg->rej.subject = IBCM_ABOUT_REQ;
			msg->local_id = 0;
		}
		break;
	case IBCM_DREQ:
		msg->dreq.remote_qpn = id->qp.remote_qpn;
		break;
	case IBCM_SIDR_REP:
		msg->sidr_rep.service_id = be64_to_cpu(id->pub.service_id);
		break;
	default:
		break;
	}
	ibcm_encode(msg, mad);
}

/*
 * Builds a message of @kind for retransmission, from the saved MAD or from the id's fields.
 * Returns false if there is no such message.
 */
bool ibcm_compose_retransmit(struct ibcm_id *id, enum ibcm_kind kind, struct ibcm_mad *mad)
{
	struct ibcm_msg msg;

	if (id->last_mad && ibcm_mad_kind(id->last_mad) == kind) {
		*mad = *id->last_mad;
		return true;
	}
	if (kind != IBCM_MRA && kind != IBCM_RTU && kind != IBCM_DREQ && kind != IBCM_DREP)
		return false;
	ibcm_default_msg(id, kind, &msg);
	ibcm_compose(id, &msg, mad);
	return true;
}

/* The caller is in an RCU read-side section. */
int ibcm_post_mad(struct ibcm_port *port, const struct ibcm_tx *tx, u32 *ah_uses)
{
	struct ib_mad_agent *agent = rcu_dereference(port->agent);
	struct ib_mad_send_buf *buf;
	struct ibcm_ah *ah;
	int ret;

	if (!agent)
		return -ENODEV;
	ah = tx->hints & IBCM_TX_OWN_AH ? ibcm_ah_get_unshared(port, &tx->route->ah) :
					  ibcm_ah_get(port, &tx->route->ah);
	if (IS_ERR(ah))
		return PTR_ERR(ah);
	*ah_uses = READ_ONCE(ah->uses);
	buf = ib_create_send_mad(agent, tx->qpn, tx->route->pkey_index, 0, IB_MGMT_MAD_HDR,
				 IB_MGMT_MAD_DATA, GFP_ATOMIC, IB_MGMT_BASE_VERSION);
	if (IS_ERR(buf)) {
		ret = PTR_ERR(buf);
		goto undo_ah;
	}
	memcpy(buf->mad, tx->mad, sizeof(*tx->mad));
	if (tx->type == IBCM_SEND_EARLY && ibcm_mad_kind(tx->mad))
		ibcm_mark_early(buf->mad);
	buf->ah = ah->ah;
	buf->context[0] = (void *)(uintptr_t)tx->comm_id;
	buf->context[1] = (void *)((uintptr_t)ah | (tx->type == IBCM_SEND_FIRST ? FIRST_SEND : 0));
	ibcm_tx_note_posted(port);
	ret = ib_post_send_mad(buf, NULL);
	if (!ret)
		return 0;

	ibcm_tx_note_completed(port);
	ib_free_send_mad(buf);
undo_ah:
	ibcm_ah_put(ah, false);
	return ret;
}

static int ibcm_transmit(struct ibcm_port *port, const struct ibcm_tx *tx, bool may_hold)
{
	int ret;

	rcu_read_lock();
	ret = rcu_dereference(port->agent) ? ibcm_tx_check(port, &tx->route->ah) : -ENODEV;
	/* The link may come back, so treat the MAD as lost, just as an adapter would lose it. */
	if (ret == -ENETDOWN)
		ret = 0;
	else if (!ret && !(may_hold && ibcm_tx_hold(port, tx)))
		ret = ibcm_channel_send(port, tx);
	rcu_read_unlock();
	return ret;
}

static int ibcm_transmit_and_count(struct ibcm_port *port, const struct ibcm_tx *tx)
{
	const struct ib_mad_hdr *header = (const void *)tx->mad->bytes;
	enum ibcm_kind kind = ibcm_mad_kind(tx->mad);
	int ret = ibcm_transmit(port, tx, true);

	if (ret)
		return ret;
	ibcm_count_msg(port, IBCM_TX_MSGS, kind);
	if (tx->type != IBCM_SEND_FIRST)
		ibcm_count_msg(port, IBCM_TX_RETRIES, kind);
	trace_icm_message(true, kind, be64_to_cpu(header->tid), tx->comm_id);
	return 0;
}

static u8 ibcm_send_hints(struct ibcm_id *id, enum ibcm_send_type type)
{
	u8 hints = id->reply_hints;

	/* The loss may be due to a stale handle, or to the path that its flow label selects. */
	if (type != IBCM_SEND_FIRST)
		return IBCM_TX_OWN_AH;
	id->reply_hints = 0;
	if (READ_ONCE(id->retransmit.slot.state) != IBCM_SLOT_IN_FLIGHT)
		return hints;
	/* These are only hints, so the peer's lock is not taken. */
	if (data_race(id->peer->slots_wanted) >= BUSY_BACKLOG)
		hints |= IBCM_TX_BUSY;
	if (data_race(id->peer->slots_used) >= CORK_IN_FLIGHT) /* likewise */
		hints |= IBCM_TX_MORE;
	return hints;
}

int ibcm_send(struct ibcm_id *id, const struct ibcm_mad *mad, enum ibcm_send_type type)
{
	struct ibcm_tx tx = {
		.route = &id->cm_route,
		.mad = mad,
		.qpn = id->pub.remote_cm_qpn,
		.comm_id = be32_to_cpu(id->pub.local_id),
		.type = type,
		.hints = ibcm_send_hints(id, type),
	};
	int ret = ibcm_transmit_and_count(ibcm_route_port(id->dev, &id->cm_route), &tx);
	bool is_retransmit = type != IBCM_SEND_FIRST;

	if (ret)
		return ret;
	if (is_retransmit && id->retransmit_count < U8_MAX)
		WRITE_ONCE(id->retransmit_count, id->retransmit_count + 1);
	ibcm_report_message(id, ibcm_mad_kind(mad), true, is_retransmit);
	return 0;
}

/**
 * ib_cm_prepare_send - get ready for the id's next message, while the caller can sleep
 * @cm_id: any id
 *
 * The calls that send a message never sleep. If they have to create an address handle, some
 * drivers spin for a millisecond or more.
 *
 * Context: may sleep.
 */
void ib_cm_prepare_send(struct ib_cm_id *cm_id)
{
	struct ibcm_id *id = to_ibcm_id(cm_id);
	struct ibcm_port *port = NULL;
	struct rdma_ah_attr attr;

	spin_lock_irq(&id->lock);
	if (id->peer && !ibcm_state_is_finished(cm_id->state)) {
		port = ibcm_route_port(id->dev, &id->cm_route);
		if (ibcm_ah_is_cached(port, &id->cm_route.ah))
			port = NULL;
		else
			rdma_copy_ah_attr(&attr, &id->cm_route.ah);
	}
	spin_unlock_irq(&id->lock);
	if (!port)
		return;
	ibcm_ah_prepare(port, &attr);
	rdma_destroy_ah_attr(&attr);
}
EXPORT_SYMBOL_GPL(ib_cm_prepare_send);

/* Has the id's port been closed, or its source GID been deleted? Both are permanent. */
bool ibcm_route_is_gone(struct ibcm_id *id)
{
	struct ibcm_port *port = ibcm_route_port(id->dev, &id->cm_route);
	bool gone;

	rcu_read_lock();
	gone = !rcu_access_pointer(port->agent) ||
	       ibcm_tx_check(port, &id->cm_route.ah) == -ENODEV;
	rcu_read_unlock();
	return gone;
}

static void ibcm_count_send_error(int status)
{
	if (status)
		ibcm_count_error(NULL, CM_REASON_SEND_FAILED, status);
}

void ibcm_send_reply(struct ibcm_port *port, struct ibcm_route *route, const struct ibcm_mad *mad,
		     enum ibcm_send_type type)
{
	struct ibcm_tx tx = { .route = route, .mad = mad, .qpn = 1, .type = type };

	/* Our first answer has been lost; see ibcm_send_hints(). */
	if (type == IBCM_SEND_RETRANSMIT)
		tx.hints = IBCM_TX_OWN_AH;
	ibcm_count_send_error(ibcm_transmit_and_count(port, &tx));
}

void ibcm_send_hello(struct ibcm_port *port, struct ibcm_route *route, u32 qpn,
		     const struct ibcm_mad *mad)
{
	struct ibcm_tx tx = { route, mad, qpn, .type = IBCM_SEND_EARLY, .hints = IBCM_TX_QP1 };

	ibcm_count_send_error(ibcm_transmit(port, &tx, true));
}

/* A keepalive probe or its answer takes no channel, whose failure would pass for the peer's. */
void ibcm_send_probe(struct ibcm_port *port, struct ibcm_route *route, const struct ibcm_mad *mad,
		     enum ibcm_send_type type, u8 hints)
{
	struct ibcm_tx tx = { route, mad, .qpn = 1, .type = type, .hints = hints | IBCM_TX_QP1 };

	ibcm_count_send_error(ibcm_transmit_and_count(port, &tx));
}

void ibcm_send_unbundled(struct ibcm_port *port, struct ibcm_route *route,
			 const struct ibcm_mad *mad, bool may_hold)
{
	struct ibcm_tx tx = { route, mad, .qpn = 1, .type = IBCM_SEND_FIRST, .hints = IBCM_TX_QP1 };

	ibcm_count_send_error(ibcm_transmit(port, &tx, may_hold));
}

void ibcm_send_held(struct ibcm_port *port, const struct ibcm_tx *tx)
{
	ibcm_count_send_error(ibcm_transmit(port, tx, false));
}

/* Is @mad the message that the id still awaits a response to? */
static bool ibcm_mad_is_pending(struct ibcm_id *id, const struct ibcm_mad *mad)
{
	const struct ib_mad_hdr *header = (const void *)mad->bytes;

	return ibcm_state_pending_msg(ibcm_id_state(id)) == ibcm_mad_kind(mad) &&
	       be64_to_cpu(header->tid) == id->tid;
}

static void ibcm_handle_completion_error(struct ib_mad_send_wc *wc)
{
	struct ibcm_id *id = ibcm_hash_find((uintptr_t)wc->send_buf->context[0]);
	bool is_first = (uintptr_t)wc->send_buf->context[1] & FIRST_SEND;

	if (!id) {
		ibcm_count_error(NULL, CM_REASON_SEND_FAILED, wc->status);
		return;
	}
	spin_lock_irq(&id->lock);
	if (is_first && ibcm_mad_is_pending(id, wc->send_buf->mad)) {
		ibcm_fail(id, CM_REASON_SEND_FAILED, wc->status);
		ibcm_retransmit_abort(id, wc->status);
	} else {
		/*
		 * Treat it as a lost packet. It was a retransmission, or a reply that the
		 * peer will ask for again.
		 */
		ibcm_count_error(id, CM_REASON_SEND_FAILED, wc->status);
	}
	spin_unlock_irq(&id->lock);
	ibcm_id_put(id);
}

void ibcm_send_completion(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	struct ibcm_port *port = agent->context;
	bool flushed = wc->status == IB_WC_WR_FLUSH_ERR;

	ibcm_tx_note_completed(port);
	if (READ_ONCE(port->qp1_in_error) != flushed)
		WRITE_ONCE(port->qp1_in_error, flushed);
	/*
	 * A flush is caused by the failure of an earlier send, so this MAD counts as merely
	 * lost.
	 */
	if (wc->status != IB_WC_SUCCESS && !flushed)
		ibcm_handle_completion_error(wc);
	ibcm_ah_put((void *)((uintptr_t)wc->send_buf->context[1] & ~FIRST_SEND), true);
	ib_free_send_mad(wc->send_buf);
}
