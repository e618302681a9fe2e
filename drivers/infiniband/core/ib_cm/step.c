// SPDX-License-Identifier: GPL-2.0
/*
 * Applying a cell of the state table to an id: sending the cell's message, starting or
 * stopping the timer, and changing the state. Nothing else changes an id's state.
 */
#include "backoff.h"
#include "id.h"
#include "keepalive.h"
#include "retransmit.h"
#include "state.h"
#include "stats.h"
#include "step.h"
#include "timer.h"
#include "trace.h"
#include "tx.h"

/* Limits an orphan's timewait, because the peer chooses the length and may choose hours. */
#define MAX_ORPHAN_TIMEWAIT_MS 10000U
/*
 * How late an early copy can arrive. The peer may choose a far shorter timewait, so a
 * passive orphan waits at least this long. It equals the timewait that rdma_cm chooses on
 * RoCE.
 */
#define EARLY_COPY_LIFETIME_MS 512U

static void ibcm_save_last_mad(struct ibcm_id *id, struct ibcm_mad *mad)
{
	kfree(id->last_mad);
	id->last_mad = mad;
}

/* An RTU, DREQ or DREP without private data can be built again from the id's fields. */
static bool ibcm_msg_needs_saving(const struct ibcm_msg *msg)
{
	return msg->data_len ||
	       (msg->kind != IBCM_RTU && msg->kind != IBCM_DREQ && msg->kind != IBCM_DREP);
}

/* Sends the cell's message, and saves it for retransmission. @msg is NULL for the default. */
static int ibcm_step_send(struct ibcm_id *id, const struct ibcm_cell *cell, struct ibcm_msg *msg)
{
	/*
	 * A teardown goes ahead even if its message cannot be sent, which counts as a lost
	 * packet.
	 */
	bool is_teardown = ibcm_state_is_finished(cell->next) || cell->send == IBCM_DREQ;
	struct ibcm_mad mad, *copy = NULL;
	struct ibcm_msg default_msg;
	int ret = 0;

	if (!msg) {
		ibcm_default_msg(id, cell->send, &default_msg);
		msg = &default_msg;
	}
	if (cell->send == IBCM_DREQ || cell->send == IBCM_LAP)
		id->tid = ibcm_new_tid(id, get_random_u32());
	ibcm_compose(id, msg, &mad);

	if (ibcm_msg_needs_saving(msg)) {
		copy = kmemdup(&mad, sizeof(mad), GFP_ATOMIC);
		if (!copy && !is_teardown)
			return ibcm_fail(id, CM_REASON_NO_MEMORY, -ENOMEM);
	}

	/* A DREQ replaces a pending LAP. */
	if (cell->send == IBCM_DREQ && ibcm_state_pending_msg(ibcm_id_state(id)))
		ibcm_retransmit_stop(id, false);
	if (ibcm_state_pending_msg(cell->next) == cell->send) {
		ret = ibcm_retransmit_start(id, &mad);
	} else if (!id->retransmit.queued || id->passive) {	/* no REJ for a queued REQ */
		ret = ibcm_send(id, &mad, IBCM_SEND_FIRST);
		if (ret)
			ibcm_fail(id, CM_REASON_SEND_FAILED, ret);
	}
	if (ret && !is_teardown) {
		kfree(copy);
		return ret;
	}
	ibcm_save_last_mad(id, copy);
	return 0;
}

/* Starts the timewait timer. It is called again if the id becomes an orphan in TIMEWAIT. */
void ibcm_start_timewait(struct ibcm_id *id)
{
	u32 declared = ibcm_exponent_to_ms(id->qp.ack_timeout), length = declared;

	if (id->orphan) {
		/*
		 * No route is needed any more, since a duplicate is answered on its own
		 * reply path.
		 */
		ibcm_id_drop_routes(id);
		length = clamp(length, id->passive ? EARLY_COPY_LIFETIME_MS : 0U,
			       MAX_ORPHAN_TIMEWAIT_MS);
		if (id->timer_armed && length == declared)
			return;
	}
	id->outlasts_early_copies = length >= EARLY_COPY_LIFETIME_MS;
	ibcm_timer_set(id, jiffies + msecs_to_jiffies(length));
}

static bool ibcm_input_is_msg(enum ibcm_input input)
{
	return input >= IBCM_GOT_REQ && input <= IBCM_GOT_SIDR_REP;
}

/* The inverse of ibcm_id_state(). */
static void ibcm_set_state(struct ibcm_id *id, unsigned int state)
{
	static const u8 lap_states[IBCM_STATES] = {
		[IB_CM_AWAITS_APR] = IB_CM_LAP_SENT,
		[IB_CM_AWAITS_LATE_APR] = IB_CM_MRA_LAP_RCVD,
		[IB_CM_OWES_APR] = IB_CM_LAP_RCVD,
		[IB_CM_OWES_LATE_APR] = IB_CM_MRA_LAP_SENT,
	};

	if (lap_states[state])
		id->pub.lap_state = lap_states[state];
	else if (state == IB_CM_IDLE)
		id->pub.lap_state = IB_CM_LAP_UNINIT;
	else if (id->pub.lap_state != IB_CM_LAP_UNINIT)
		id->pub.lap_state = IB_CM_LAP_IDLE;
	WRITE_ONCE(id->pub.state, lap_states[state] ? IB_CM_ESTABLISHED : state);
}

/* Does the id end while its peer may think that it is connected? Keepalive has to find that out. */
static bool ibcm_step_leaves_peer_connected(unsigned int from, enum ibcm_input input,
					    unsigned int to)
{
	enum ibcm_kind pending = ibcm_state_pending_msg(from);

	return (pending == IBCM_REP || pending == IBCM_DREQ) && ibcm_state_is_finished(to) &&
	       !ibcm_input_is_msg(input);
}

static void ibcm_step_change_state(struct ibcm_id *id, enum ibcm_input input,
				   const struct ibcm_cell *cell)
{
	unsigned int from = ibcm_id_state(id), to = cell->next;

	if (trace_icm_step_enabled())
		trace_icm_step(id, ibcm_state_name(from), ibcm_input_name(input),
			       ibcm_state_name(to));
	if (from == to)
		return;

	if (ibcm_state_pending_msg(from) && !ibcm_state_pending_msg(to)) {
		ibcm_retransmit_stop(id, ibcm_input_is_msg(input));
		if (!cell->send)
			ibcm_save_last_mad(id, NULL);
	}
	if (to == IB_CM_TIMEWAIT)
		ibcm_start_timewait(id);
	if (ibcm_step_leaves_peer_connected(from, input, to))
		atomic_inc(&id->peer->generation);
	ibcm_set_state(id, to);
	if (id->keepalive && !ibcm_keepalive_covers(id->pub.state))
		ibcm_keepalive_leave(id);
}

/*
 * Applies @input to the id. @msg is the consumer's version of the message that the cell
 * sends, or NULL for the default. The caller delivers the cell's event. On error nothing
 * has changed.
 */
int ibcm_step(struct ibcm_id *id, enum ibcm_input input, struct ibcm_msg *msg)
{
	const struct ibcm_cell *cell = ibcm_state_cell(ibcm_id_state(id), input);
	int ret;

	lockdep_assert_held(&id->lock);
	if (cell->verdict != IBCM_GO)
		return ibcm_fail(id, CM_REASON_WRONG_STATE, -EINVAL);
	if (cell->send) {
		ret = ibcm_step_send(id, cell, msg);
		if (ret)
			return ret;
	}
	ibcm_step_change_state(id, input, cell);
	return 0;
}

/* Like ibcm_step() for a cell that sends nothing, but saves @msg as the reply to a duplicate. */
int ibcm_step_and_save_mad(struct ibcm_id *id, enum ibcm_input input, struct ibcm_msg *msg)
{
	struct ibcm_mad *mad = kmalloc(sizeof(*mad), GFP_ATOMIC);
	int ret;

	if (!mad)
		return ibcm_fail(id, CM_REASON_NO_MEMORY, -ENOMEM);
	ibcm_compose(id, msg, mad);
	ret = ibcm_step(id, input, NULL);
	if (ret)
		kfree(mad);
	else
		ibcm_save_last_mad(id, mad);
	return ret;
}
