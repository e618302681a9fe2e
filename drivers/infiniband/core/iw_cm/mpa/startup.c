// SPDX-License-Identifier: GPL-2.0
/*
 * The MPA start-up on a socket that was handed off.
 *
 * To the core of iw_cm this file looks like a driver: it takes connect, accept and reject, and
 * raises events, until the real driver has the connection. Every call, socket callback and timeout
 * ends in iwcm_mpa_advance(), which does all that can be done without blocking.
 */
#include "mpa.h"

/* Stands in for an input when nothing has happened. */
#define MPA_NO_INPUT MPA_INPUTS

static void iwcm_handoff_free(struct kref *ref)
{
	struct iwcm_handoff *handoff = container_of(ref, struct iwcm_handoff, ref);

	iwcm_id_put(handoff->id);
	kfree(handoff);
}

void iwcm_handoff_put(struct iwcm_handoff *handoff)
{
	kref_put(&handoff->ref, iwcm_handoff_free);
}

/* Run the work item now. Any context; the caller keeps the handoff alive during the call. */
void iwcm_handoff_queue_work(struct iwcm_stream *stream)
{
	struct iwcm_handoff *handoff = container_of(stream, struct iwcm_handoff, stream);

	kref_get(&handoff->ref);
	if (mod_delayed_work(iwcm_wq, &handoff->work, 0))
		iwcm_handoff_put(handoff);
}

void iwcm_handoff_file_released(struct iwcm_stream *stream)
{
	iwcm_handoff_queue_work(stream);
	iwcm_handoff_put(container_of(stream, struct iwcm_handoff, stream));
}

static void iwcm_mpa_set_error(struct iwcm_handoff *handoff, enum cm_reason reason, int status)
{
	handoff->status = iwcm_fail(handoff->id, reason, status);
}

static enum mpa_input iwcm_mpa_fault(struct iwcm_handoff *handoff, enum cm_reason reason,
				     int status)
{
	iwcm_mpa_set_error(handoff, reason, status);
	return MPA_FAULT;
}

static void iwcm_mpa_queue_frame(struct iwcm_handoff *handoff, struct mpa_frame *frame,
				 const void *data, u8 len)
{
	frame->data = data;
	frame->data_len = len;
	handoff->tx_len += iwcm_mpa_encode(frame, handoff->tx_buf + handoff->tx_len);
}

static void iwcm_mpa_queue_reply(struct iwcm_handoff *handoff, bool rejected, const void *data,
				 u8 len)
{
	struct mpa_frame reply =
		iwcm_mpa_build_reply(&handoff->endpoint, &handoff->peer_frame, &handoff->terms);

	reply.rejected = rejected;
	iwcm_mpa_queue_frame(handoff, &reply, data, len);
}

/*
 * Build an event for the consumer. As in a driver's connect request, the depths are the peer's:
 * @ird limits our own RDMA Reads, and @ord is how many we have to serve.
 */
static struct iw_cm_event iwcm_mpa_build_event(struct iwcm_handoff *handoff,
					       enum iw_cm_event_type type, u16 ird, u16 ord)
{
	struct iw_cm_event event = {
		.event = type,
		.status = handoff->status,
		.local_addr = handoff->local,
		.remote_addr = handoff->remote,
		.ird = min_t(u16, ird, U8_MAX),
		.ord = min_t(u16, ord, U8_MAX),
	};

	/* A Responder gets the private data only once, with the request. */
	if (handoff->initiator || type == IW_CM_EVENT_CONNECT_REQUEST) {
		event.private_data = (void *)handoff->peer_frame.data;
		event.private_data_len = min_t(u16, handoff->peer_frame.data_len, U8_MAX);
	}
	return event;
}

static void iwcm_mpa_fail_listener(struct iwcm_handoff *handoff)
{
	struct iw_cm_event event = iwcm_mpa_build_event(handoff, IW_CM_EVENT_CONNECT_REPLY, 0, 0);

	if (iwcm_queue_socket_lost(handoff->id, &event, &handoff->id_node))
		iwcm_handoff_put(handoff);	/* the listener's list held this reference */
}

static void iwcm_mpa_fail_call(struct iwcm_handoff *handoff)
{
	struct iw_cm_event event = iwcm_mpa_build_event(handoff, IW_CM_EVENT_CONNECT_REPLY,
							handoff->peer_frame.ird,
							handoff->peer_frame.ord);

	iwcm_driver_event(&handoff->id->pub, &event);
}

static enum mpa_input iwcm_mpa_deliver_request(struct iwcm_handoff *handoff)
{
	const struct mpa_frame *request = &handoff->peer_frame;
	u16 ird = handoff->endpoint.caps.max_ord, ord = handoff->endpoint.caps.max_ird;
	struct iw_cm_event event;
	struct iwcm_id *child;

	if (request->enhanced) {
		ird = min(ird, request->ird);
		ord = min(ord, request->ord);
	}
	event = iwcm_mpa_build_event(handoff, IW_CM_EVENT_CONNECT_REQUEST, ird, ord);
	child = iwcm_queue_handoff_request(handoff->id, &event, &handoff->id_node);
	if (IS_ERR(child)) {
		handoff->status = PTR_ERR(child);
		iwcm_mpa_fail_listener(handoff);
		return MPA_FAULT;
	}
	iwcm_id_put(handoff->id);
	handoff->id = child;
	return MPA_NO_INPUT;
}

static enum mpa_input iwcm_mpa_give_to_driver(struct iwcm_handoff *handoff)
{
	enum iw_cm_event_type type =
		handoff->initiator ? IW_CM_EVENT_CONNECT_REPLY : IW_CM_EVENT_ESTABLISHED;
	struct iw_cm_event established =
		iwcm_mpa_build_event(handoff, type, handoff->terms.ord, handoff->terms.ird);
	struct iw_handoff connection = {
		.sock = iwcm_stream_detach(&handoff->stream),
		.qpn = handoff->qpn,
		.initiator = handoff->initiator,
		.terms = handoff->terms,
		.established = &established,
	};
	int ret = handoff->driver->take(&handoff->id->pub, &connection);

	if (!ret)
		return MPA_TAKEN;
	sock_release(connection.sock);
	return iwcm_mpa_fault(handoff, CM_REASON_DRIVER_TAKE_FAILED, ret);
}

/* Carry out a cell's action, and return the input that results from it. */
static enum mpa_input iwcm_mpa_run_action(struct iwcm_handoff *handoff, enum mpa_action action)
{
	switch (action) {
	case MPA_DELIVER_REQUEST:
		return iwcm_mpa_deliver_request(handoff);
	case MPA_GIVE_TO_DRIVER:
		return iwcm_mpa_give_to_driver(handoff);
	case MPA_FAIL_LISTENER:
		iwcm_mpa_fail_listener(handoff);
		break;
	case MPA_FAIL_CALL:
		iwcm_mpa_fail_call(handoff);
		break;
	case MPA_NO_ACTION:
		break;
	}
	return MPA_NO_INPUT;
}

static bool iwcm_mpa_allows(struct iwcm_handoff *handoff, enum mpa_input input)
{
	return input != MPA_NO_INPUT && iwcm_mpa_cell(handoff->state, input).allowed;
}

/* Apply @input, and every input that the actions lead to. No other function changes the state. */
static void iwcm_mpa_step(struct iwcm_handoff *handoff, enum mpa_input input)
{
	lockdep_assert_held(&handoff->lock);
	while (iwcm_mpa_allows(handoff, input)) {
		struct mpa_cell cell = iwcm_mpa_cell(handoff->state, input);

		if (trace_iwcm_mpa_step_enabled())
			trace_iwcm_mpa_step(handoff->id, iwcm_mpa_state_name(handoff->state),
					    iwcm_mpa_input_name(input),
					    iwcm_mpa_state_name(cell.next));
		handoff->state = cell.next;
		handoff->deadline = jiffies + handoff->timeout;
		input = iwcm_mpa_run_action(handoff, cell.action);
	}
}

static bool iwcm_mpa_timed_out(struct iwcm_handoff *handoff)
{
	return iwcm_mpa_state_is_timed(handoff->state) && time_after_eq(jiffies, handoff->deadline);
}

/* Turn a socket call's error into an input. -EAGAIN is a fault only after the deadline. */
static enum mpa_input iwcm_mpa_stream_error(struct iwcm_handoff *handoff, int error)
{
	if (error != -EAGAIN)
		return iwcm_mpa_fault(handoff, CM_REASON_MPA_PEER_CLOSED, -ECONNRESET);
	return iwcm_mpa_timed_out(handoff) ?
		       iwcm_mpa_fault(handoff, CM_REASON_MPA_TIMEOUT, -ETIMEDOUT) :
		       MPA_NO_INPUT;
}

/* An Initiator must send nothing between its Request and our Reply. */
static enum mpa_input iwcm_mpa_check_early_bytes(struct iwcm_handoff *handoff)
{
	int ret = iwcm_stream_check_queued(&handoff->stream, 1);

	if (ret == -EAGAIN)
		return MPA_NO_INPUT;
	return ret ? iwcm_mpa_stream_error(handoff, ret) :
		     iwcm_mpa_fault(handoff, CM_REASON_MPA_EARLY_BYTES, -EPROTO);
}

static int iwcm_mpa_reason_to_errno(enum cm_reason reason)
{
	switch (reason) {
	case CM_REASON_PEER_REJECTED:
		return -ECONNREFUSED;
	case CM_REASON_MPA_BAD_REVISION:
		return -EPROTONOSUPPORT;
	case CM_REASON_MPA_DATA_TOO_LONG:
		return -EMSGSIZE;
	case CM_REASON_MPA_NO_MARKERS:
	case CM_REASON_MPA_NO_CRC:
	case CM_REASON_MPA_NO_RTR:
	case CM_REASON_MPA_IRD_TOO_LOW:
		return -EOPNOTSUPP;
	default:
		return -EPROTO;
	}
}

static enum mpa_input iwcm_mpa_rx_request(struct iwcm_handoff *handoff)
{
	enum cm_reason reason = iwcm_mpa_check_request(&handoff->endpoint, &handoff->peer_frame);

	if (iwcm_mpa_check_early_bytes(handoff) == MPA_FAULT)
		return MPA_FAULT;
	if (!reason)
		return MPA_GOT_FRAME;
	iwcm_mpa_set_error(handoff, reason, iwcm_mpa_reason_to_errno(reason));
	iwcm_mpa_queue_reply(handoff, true, NULL, 0);
	return MPA_GOT_BAD_TERMS;
}

static enum mpa_input iwcm_mpa_rx_reply(struct iwcm_handoff *handoff)
{
	enum cm_reason reason =
		iwcm_mpa_check_reply(&handoff->endpoint, &handoff->peer_frame, &handoff->terms);
	u8 *next = handoff->tx_buf + handoff->tx_len;

	if (!reason)
		return MPA_GOT_FRAME;
	iwcm_mpa_set_error(handoff, reason, iwcm_mpa_reason_to_errno(reason));
	if (reason == CM_REASON_MPA_IRD_TOO_LOW)
		handoff->tx_len +=
			iwcm_mpa_encode_terminate(MPA_TERMINATE_IRD, &handoff->terms, next);
	else if (reason == CM_REASON_MPA_NO_RTR)
		handoff->tx_len +=
			iwcm_mpa_encode_terminate(MPA_TERMINATE_RTR, &handoff->terms, next);
	return MPA_GOT_BAD_TERMS;
}

/* Read the peer's frame and not a byte more, because what follows it belongs to the driver. */
static enum mpa_input iwcm_mpa_read_frame(struct iwcm_handoff *handoff)
{
	enum cm_reason reason;
	size_t missing;
	int ret;

	for (;;) {
		reason = iwcm_mpa_parse(handoff->rx_buf, handoff->rx_len, handoff->initiator,
					&handoff->peer_frame, &missing);
		if (reason)
			return iwcm_mpa_fault(handoff, reason, iwcm_mpa_reason_to_errno(reason));
		if (!missing)
			return handoff->initiator ? iwcm_mpa_rx_reply(handoff) :
						    iwcm_mpa_rx_request(handoff);
		ret = iwcm_stream_recv(&handoff->stream, handoff->rx_buf + handoff->rx_len,
				       missing);
		if (ret < 0)
			return iwcm_mpa_stream_error(handoff, ret);
		handoff->rx_len += ret;
	}
}

static int iwcm_mpa_flush(struct iwcm_handoff *handoff)
{
	int ret;

	while (handoff->tx_sent < handoff->tx_len) {
		ret = iwcm_stream_send(&handoff->stream, handoff->tx_buf + handoff->tx_sent,
				       handoff->tx_len - handoff->tx_sent);
		if (ret < 0)
			return ret;
		handoff->tx_sent += ret;
	}
	return 0;
}

/* Send what is queued, read what the state waits for, and return the resulting input. */
static enum mpa_input iwcm_mpa_poll_stream(struct iwcm_handoff *handoff)
{
	int ret;

	if (!iwcm_mpa_allows(handoff, MPA_FAULT))
		return MPA_NO_INPUT;
	/*
	 * A userspace socket's file has not been released yet. If that lasts, another task took a
	 * reference at the last moment and has kept it.
	 */
	if (!iwcm_stream_was_attached(&handoff->stream))
		return iwcm_mpa_timed_out(handoff) ?
			       iwcm_mpa_fault(handoff, CM_REASON_SOCKET_SHARED, -EBUSY) :
			       MPA_NO_INPUT;
	ret = iwcm_mpa_flush(handoff);
	if (ret)
		return iwcm_mpa_stream_error(handoff, ret);

	switch (handoff->state) {
	case MPA_AWAITING_REPLY:
	case MPA_AWAITING_REQUEST:
		return iwcm_mpa_read_frame(handoff);
	case MPA_OFFERED:
		return iwcm_mpa_check_early_bytes(handoff);
	case MPA_REPLYING:
		/*
		 * The driver reads the RTR message, but we wait until it has arrived, so that no
		 * driver needs a timer for it.
		 */
		ret = iwcm_stream_check_queued(&handoff->stream, iwcm_mpa_rtr_len(&handoff->terms));
		return ret ? iwcm_mpa_stream_error(handoff, ret) : MPA_FLUSHED;
	case MPA_PARTING:
		return MPA_FLUSHED;
	default:
		return MPA_NO_INPUT;
	}
}

/*
 * Apply @input and run the state machine until it has to wait. Then arm the timer, or close the
 * socket if the start-up is over. The caller holds the lock and a reference.
 */
static void iwcm_mpa_advance(struct iwcm_handoff *handoff, enum mpa_input input)
{
	long left;

	do {
		iwcm_mpa_step(handoff, input);
		input = iwcm_mpa_poll_stream(handoff);
	} while (input != MPA_NO_INPUT);

	if (iwcm_mpa_state_is_timed(handoff->state)) {
		left = handoff->deadline - jiffies;
		kref_get(&handoff->ref);
		if (!queue_delayed_work(iwcm_wq, &handoff->work, max(left, 0L)))
			iwcm_handoff_put(handoff);
	} else if (!iwcm_mpa_allows(handoff, MPA_FAULT)) {
		/*
		 * Cancel before closing. In the other order we could cancel the work that was
		 * queued because the socket has just been attached, and it would never be closed.
		 */
		if (cancel_delayed_work(&handoff->work))
			iwcm_handoff_put(handoff);
		iwcm_stream_close(&handoff->stream);
	}
}

static void iwcm_mpa_advance_and_put(struct iwcm_handoff *handoff, enum mpa_input input)
{
	mutex_lock(&handoff->lock);
	iwcm_mpa_advance(handoff, input);
	mutex_unlock(&handoff->lock);
	iwcm_handoff_put(handoff);
}

static void iwcm_handoff_work(struct work_struct *work)
{
	iwcm_mpa_advance_and_put(container_of(work, struct iwcm_handoff, work.work), MPA_NO_INPUT);
}

struct iwcm_handoff *iwcm_handoff_create(struct iwcm_id *id, const void *last_message, size_t len)
{
	size_t tx_size = len + MPA_MAX_FRAME_LEN + MPA_MAX_TERMINATE_LEN;
	struct iwcm_handoff *handoff =
		kzalloc(struct_size(handoff, tx_buf, tx_size), GFP_KERNEL_ACCOUNT);

	if (!handoff)
		return NULL;
	kref_init(&handoff->ref);
	mutex_init(&handoff->lock);
	INIT_DELAYED_WORK(&handoff->work, iwcm_handoff_work);
	kref_get(&id->ref);
	handoff->id = id;
	if (len)
		memcpy(handoff->tx_buf, last_message, len);
	handoff->tx_len = len;
	return handoff;
}

/* Begin the start-up. The caller holds the handoff's lock and has claimed the socket. */
void iwcm_handoff_start(struct iwcm_handoff *handoff)
{
	struct iw_cm_id *pub = &handoff->id->pub;

	if (handoff->initiator) {
		pub->local_addr = handoff->local;
		pub->m_local_addr = handoff->local;
		pub->remote_addr = handoff->remote;
		pub->m_remote_addr = handoff->remote;
	}
	iwcm_mpa_advance(handoff, handoff->initiator ? MPA_INITIATE : MPA_RESPOND);
}

/* Get the handoff of a connection's id, which has exactly one until it is destroyed. */
static struct iwcm_handoff *iwcm_handoff_get_and_lock(struct iwcm_id *id)
{
	struct iwcm_handoff *handoff =
		hlist_entry(id->handoffs.first, struct iwcm_handoff, id_node);

	kref_get(&handoff->ref);
	mutex_lock(&handoff->lock);
	return handoff;
}

static void iwcm_handoff_unlock_and_put(struct iwcm_handoff *handoff)
{
	mutex_unlock(&handoff->lock);
	iwcm_handoff_put(handoff);
}

/*
 * Check that the state allows a call. If the connection has already failed, the call gets the errno
 * of that failure.
 */
static int iwcm_mpa_check_call(struct iwcm_handoff *handoff, enum mpa_input input)
{
	iwcm_mpa_advance(handoff, MPA_NO_INPUT);
	if (iwcm_mpa_allows(handoff, input))
		return 0;
	return handoff->status ?: iwcm_fail(handoff->id, CM_REASON_WRONG_STATE, -EINVAL);
}

static void iwcm_mpa_abort_if_requested(struct iwcm_handoff *handoff)
{
	if (handoff->abort_requested && iwcm_mpa_allows(handoff, MPA_GIVE_UP)) {
		iwcm_mpa_set_error(handoff, CM_REASON_MPA_GIVEN_UP, -ECONNABORTED);
		iwcm_mpa_advance(handoff, MPA_GIVE_UP);
	}
}

static int iwcm_mpa_set_conn_param(struct iwcm_handoff *handoff,
				   const struct iw_cm_conn_param *param)
{
	struct mpa_endpoint *local = &handoff->endpoint;

	if (param->private_data_len > MPA_MAX_CONSUMER_DATA)
		return iwcm_fail(handoff->id, CM_REASON_DATA_TOO_LONG, -EINVAL);
	if (param->ird > local->caps.max_ird || param->ord > local->caps.max_ord ||
	    max(param->ird, param->ord) >= MPA_ANY_DEPTH)
		return iwcm_fail(handoff->id, CM_REASON_BAD_VALUE, -EINVAL);
	local->ird = param->ird;
	local->ord = param->ord;
	handoff->qpn = param->qpn;
	return 0;
}

int iwcm_handoff_connect(struct iwcm_id *id, const struct iw_cm_conn_param *param)
{
	struct iwcm_handoff *handoff = iwcm_handoff_get_and_lock(id);
	int ret = iwcm_mpa_check_call(handoff, MPA_CONNECT) ?:
		  iwcm_mpa_set_conn_param(handoff, param);
	struct mpa_frame request;

	if (!ret) {
		request = iwcm_mpa_build_request(&handoff->endpoint);
		iwcm_mpa_queue_frame(handoff, &request, param->private_data,
				     param->private_data_len);
		iwcm_mpa_advance(handoff, MPA_CONNECT);
		iwcm_mpa_abort_if_requested(handoff);
	}
	iwcm_handoff_unlock_and_put(handoff);
	return ret;
}

/* An accept with bad parameters rejects the request: as with a driver, it cannot be retried. */
int iwcm_handoff_accept(struct iwcm_id *id, const struct iw_cm_conn_param *param)
{
	struct iwcm_handoff *handoff = iwcm_handoff_get_and_lock(id);
	int ret = iwcm_mpa_check_call(handoff, MPA_ACCEPT);

	if (!ret) {
		ret = iwcm_mpa_set_conn_param(handoff, param);
		iwcm_mpa_queue_reply(handoff, ret, param->private_data,
				     ret ? 0 : param->private_data_len);
		iwcm_mpa_advance(handoff, ret ? MPA_REJECT : MPA_ACCEPT);
		iwcm_mpa_abort_if_requested(handoff);
	}
	iwcm_handoff_unlock_and_put(handoff);
	return ret;
}

int iwcm_handoff_reject(struct iwcm_id *id, const void *data, u8 len)
{
	struct iwcm_handoff *handoff = iwcm_handoff_get_and_lock(id);
	int ret = iwcm_mpa_check_call(handoff, MPA_REJECT);

	if (!ret) {
		iwcm_mpa_queue_reply(handoff, true, data, len);
		iwcm_mpa_advance(handoff, MPA_REJECT);
	}
	iwcm_handoff_unlock_and_put(handoff);
	return ret;
}

/*
 * Fail the connect or accept that is in progress. If that call has not reached this file yet, it
 * fails as soon as it does.
 */
void iwcm_handoff_abort(struct iwcm_id *id)
{
	struct iwcm_handoff *handoff = iwcm_handoff_get_and_lock(id);

	handoff->abort_requested = true;
	iwcm_mpa_abort_if_requested(handoff);
	iwcm_handoff_unlock_and_put(handoff);
}

/* Remove a handoff from the id's list, and return it with the list's reference; or NULL. */
static struct iwcm_handoff *iwcm_handoff_unlink_first(struct iwcm_id *id)
{
	struct iwcm_handoff *handoff;

	spin_lock_irq(&id->lock);
	handoff = hlist_entry_safe(id->handoffs.first, struct iwcm_handoff, id_node);
	if (handoff)
		hlist_del(&handoff->id_node);
	spin_unlock_irq(&id->lock);
	return handoff;
}

/*
 * End the handoffs of an id whose event queue is closed. None of them calls the driver afterwards.
 */
void iwcm_handoff_destroy_all(struct iwcm_id *id)
{
	struct iwcm_handoff *handoff;

	while (iwcm_has_handoff(id) && (handoff = iwcm_handoff_unlink_first(id)))
		iwcm_mpa_advance_and_put(handoff, MPA_DESTROY);
}
