// SPDX-License-Identifier: GPL-2.0
/*
 * Running MPA on a socket. To the rest of iw_cm this looks like a driver: it
 * takes connect, accept and reject, and raises events, until the real driver
 * has the connection. Whatever happens, advance() does all that can be done
 * without waiting.
 */
#include "mpa.h"

/* As an input: nothing has happened. */
#define NO_NEWS MPA_INPUTS

static void handoff_free(struct kref *ref)
{
	struct iwcm_handoff *handoff = container_of(ref, struct iwcm_handoff, ref);

	iwcm_id_put(handoff->id);
	kfree(handoff);
}

void iwcm_handoff_put(struct iwcm_handoff *handoff)
{
	kref_put(&handoff->ref, handoff_free);
}

/* In any context. Something else keeps the handoff alive meanwhile. */
void iwcm_stream_stirred(struct iwcm_stream *stream)
{
	struct iwcm_handoff *handoff = container_of(stream, struct iwcm_handoff, stream);

	kref_get(&handoff->ref);
	if (mod_delayed_work(iwcm_wq, &handoff->work, 0))
		iwcm_handoff_put(handoff);
}

void iwcm_stream_file_released(struct iwcm_stream *stream)
{
	iwcm_stream_stirred(stream);
	iwcm_handoff_put(container_of(stream, struct iwcm_handoff, stream));
}

static void note(struct iwcm_handoff *handoff, enum cm_reason reason, int status)
{
	handoff->status = iwcm_fail(handoff->id, reason, status);
}

static enum mpa_input fault(struct iwcm_handoff *handoff, enum cm_reason reason, int status)
{
	note(handoff, reason, status);
	return MPA_FAULT;
}

static void queue_frame(struct iwcm_handoff *handoff, struct mpa_frame *frame, const void *data,
			u8 len)
{
	frame->data = data;
	frame->data_len = len;
	handoff->out_len += mpa_encode(frame, handoff->out + handoff->out_len);
}

static void queue_reply(struct iwcm_handoff *handoff, bool rejected, const void *data, u8 len)
{
	struct mpa_frame reply = mpa_reply(&handoff->end, &handoff->theirs, &handoff->terms);

	reply.rejected = rejected;
	queue_frame(handoff, &reply, data, len);
}

/* As in a driver's request, @ird bounds our own Reads and @ord is what we have to serve. */
static struct iw_cm_event event_of(struct iwcm_handoff *handoff, enum iw_cm_event_type type,
				   u16 ird, u16 ord)
{
	struct iw_cm_event event = {
		.event = type,
		.status = handoff->status,
		.local_addr = handoff->local,
		.remote_addr = handoff->remote,
		.ird = min_t(u16, ird, U8_MAX),
		.ord = min_t(u16, ord, U8_MAX),
	};

	/* A Responder is given the data once, in the request. */
	if (handoff->initiator || type == IW_CM_EVENT_CONNECT_REQUEST) {
		event.private_data = (void *)handoff->theirs.data;
		event.private_data_len = min_t(u16, handoff->theirs.data_len, U8_MAX);
	}
	return event;
}

static void fail_listener(struct iwcm_handoff *handoff)
{
	struct iw_cm_event event = event_of(handoff, IW_CM_EVENT_CONNECT_REPLY, 0, 0);

	if (iwcm_post_socket_lost(handoff->id, &event, &handoff->in_id))
		iwcm_handoff_put(handoff);	/* the list's */
}

static void fail_call(struct iwcm_handoff *handoff)
{
	struct iw_cm_event event = event_of(handoff, IW_CM_EVENT_CONNECT_REPLY,
					    handoff->theirs.ird, handoff->theirs.ord);

	iwcm_driver_event(&handoff->id->pub, &event);
}

static enum mpa_input offer(struct iwcm_handoff *handoff)
{
	const struct mpa_frame *request = &handoff->theirs;
	u16 ird = handoff->end.can.max_ord, ord = handoff->end.can.max_ird;
	struct iw_cm_event event;
	struct iwcm_id *child;

	if (request->enhanced) {
		ird = min(ird, request->ird);
		ord = min(ord, request->ord);
	}
	event = event_of(handoff, IW_CM_EVENT_CONNECT_REQUEST, ird, ord);
	child = iwcm_post_socket_request(handoff->id, &event, &handoff->in_id);
	if (IS_ERR(child)) {
		handoff->status = PTR_ERR(child);
		fail_listener(handoff);
		return MPA_FAULT;
	}
	iwcm_id_put(handoff->id);
	handoff->id = child;
	return NO_NEWS;
}

static enum mpa_input ask_driver(struct iwcm_handoff *handoff)
{
	struct iw_cm_event established =
		event_of(handoff, handoff->initiator ? IW_CM_EVENT_CONNECT_REPLY :
						       IW_CM_EVENT_ESTABLISHED,
			 handoff->terms.ord, handoff->terms.ird);
	struct iw_handoff whole = {
		.sock = iwcm_stream_let_go(&handoff->stream),
		.qpn = handoff->qpn,
		.initiator = handoff->initiator,
		.terms = handoff->terms,
		.established = &established,
	};
	int ret = handoff->driver->take(&handoff->id->pub, &whole);

	if (!ret)
		return MPA_TAKEN;
	sock_release(whole.sock);
	return fault(handoff, CM_REASON_DRIVER_TAKE_FAILED, ret);
}

/* Returns the input that the action leads to. */
static enum mpa_input act(struct iwcm_handoff *handoff, enum mpa_action action)
{
	switch (action) {
	case MPA_OFFER:
		return offer(handoff);
	case MPA_ASK_DRIVER:
		return ask_driver(handoff);
	case MPA_FAIL_LISTENER:
		fail_listener(handoff);
		break;
	case MPA_FAIL_CALL:
		fail_call(handoff);
		break;
	case MPA_NOTHING:
		break;
	}
	return NO_NEWS;
}

static bool allows(struct iwcm_handoff *handoff, enum mpa_input input)
{
	return input != NO_NEWS && mpa_cell(handoff->state, input).allowed;
}

/* The only place where a state changes. */
static void step(struct iwcm_handoff *handoff, enum mpa_input input)
{
	lockdep_assert_held(&handoff->lock);
	while (allows(handoff, input)) {
		struct mpa_cell cell = mpa_cell(handoff->state, input);

		if (trace_iwcm_mpa_step_enabled())
			trace_iwcm_mpa_step(handoff->id, mpa_state_name(handoff->state),
					    mpa_input_name(input), mpa_state_name(cell.next));
		handoff->state = cell.next;
		handoff->deadline = jiffies + handoff->timeout;
		input = act(handoff, cell.action);
	}
}

static bool is_overdue(struct iwcm_handoff *handoff)
{
	return mpa_state_is_timed(handoff->state) && time_after_eq(jiffies, handoff->deadline);
}

/* What an error of the stream means. */
static enum mpa_input held_up(struct iwcm_handoff *handoff, int error)
{
	if (error != -EAGAIN)
		return fault(handoff, CM_REASON_MPA_PEER_CLOSED, -ECONNRESET);
	return is_overdue(handoff) ? fault(handoff, CM_REASON_MPA_TIMEOUT, -ETIMEDOUT) : NO_NEWS;
}

/* Between its Request and our Reply, an Initiator has nothing to say. */
static enum mpa_input check_silence(struct iwcm_handoff *handoff)
{
	int ret = iwcm_stream_expect(&handoff->stream, 1);

	if (ret == -EAGAIN)
		return NO_NEWS;
	return ret ? held_up(handoff, ret) : fault(handoff, CM_REASON_MPA_EARLY_BYTES, -EPROTO);
}

static int status_of(enum cm_reason reason)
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

static enum mpa_input judge_request(struct iwcm_handoff *handoff)
{
	enum cm_reason reason = mpa_judge_request(&handoff->end, &handoff->theirs);

	if (check_silence(handoff) == MPA_FAULT)
		return MPA_FAULT;
	if (!reason)
		return MPA_GOT_FRAME;
	note(handoff, reason, status_of(reason));
	queue_reply(handoff, true, NULL, 0);
	return MPA_GOT_BAD_TERMS;
}

static enum mpa_input judge_reply(struct iwcm_handoff *handoff)
{
	enum cm_reason reason = mpa_judge_reply(&handoff->end, &handoff->theirs, &handoff->terms);
	u8 *next = handoff->out + handoff->out_len;

	if (!reason)
		return MPA_GOT_FRAME;
	note(handoff, reason, status_of(reason));
	if (reason == CM_REASON_MPA_IRD_TOO_LOW)
		handoff->out_len += mpa_encode_terminate(MPA_TERMINATE_IRD, &handoff->terms, next);
	else if (reason == CM_REASON_MPA_NO_RTR)
		handoff->out_len += mpa_encode_terminate(MPA_TERMINATE_RTR, &handoff->terms, next);
	return MPA_GOT_BAD_TERMS;
}

/* Never a byte too many: what follows the frame is the driver's. */
static enum mpa_input read_frame(struct iwcm_handoff *handoff)
{
	enum cm_reason reason;
	size_t missing;
	int ret;

	for (;;) {
		reason = mpa_parse(handoff->in, handoff->in_len, handoff->initiator,
				   &handoff->theirs, &missing);
		if (reason)
			return fault(handoff, reason, status_of(reason));
		if (!missing)
			return handoff->initiator ? judge_reply(handoff) : judge_request(handoff);
		ret = iwcm_stream_receive(&handoff->stream, handoff->in + handoff->in_len, missing);
		if (ret < 0)
			return held_up(handoff, ret);
		handoff->in_len += ret;
	}
}

static int flush(struct iwcm_handoff *handoff)
{
	int ret;

	while (handoff->out_sent < handoff->out_len) {
		ret = iwcm_stream_send(&handoff->stream, handoff->out + handoff->out_sent,
				       handoff->out_len - handoff->out_sent);
		if (ret < 0)
			return ret;
		handoff->out_sent += ret;
	}
	return 0;
}

static enum mpa_input observe(struct iwcm_handoff *handoff)
{
	int ret;

	if (!allows(handoff, MPA_FAULT))
		return NO_NEWS;
	/* Someone got hold of the file at the last moment, and has kept it. */
	if (!iwcm_stream_has_arrived(&handoff->stream))
		return is_overdue(handoff) ? fault(handoff, CM_REASON_SOCKET_SHARED, -EBUSY) :
					     NO_NEWS;
	ret = flush(handoff);
	if (ret)
		return held_up(handoff, ret);

	switch (handoff->state) {
	case MPA_AWAITING_REPLY:
	case MPA_AWAITING_REQUEST:
		return read_frame(handoff);
	case MPA_OFFERED:
		return check_silence(handoff);
	case MPA_REPLYING:
		/* The driver reads the RTR, but we wait for it, so that no driver needs a timer. */
		ret = iwcm_stream_expect(&handoff->stream, mpa_rtr_len(&handoff->terms));
		return ret ? held_up(handoff, ret) : MPA_FLUSHED;
	case MPA_PARTING:
		return MPA_FLUSHED;
	default:
		return NO_NEWS;
	}
}

/* The caller holds a reference. */
static void advance(struct iwcm_handoff *handoff, enum mpa_input input)
{
	long left;

	do {
		step(handoff, input);
		input = observe(handoff);
	} while (input != NO_NEWS);

	if (mpa_state_is_timed(handoff->state)) {
		left = handoff->deadline - jiffies;
		kref_get(&handoff->ref);
		if (!queue_delayed_work(iwcm_wq, &handoff->work, max(left, 0L)))
			iwcm_handoff_put(handoff);
	} else if (!allows(handoff, MPA_FAULT)) {
		/* In this order, or we could cancel the news that the socket has arrived. */
		if (cancel_delayed_work(&handoff->work))
			iwcm_handoff_put(handoff);
		iwcm_stream_close(&handoff->stream);
	}
}

static void advance_and_put(struct iwcm_handoff *handoff, enum mpa_input input)
{
	mutex_lock(&handoff->lock);
	advance(handoff, input);
	mutex_unlock(&handoff->lock);
	iwcm_handoff_put(handoff);
}

static void handoff_work(struct work_struct *work)
{
	advance_and_put(container_of(work, struct iwcm_handoff, work.work), NO_NEWS);
}

struct iwcm_handoff *iwcm_handoff_create(struct iwcm_id *id, const void *last_message, size_t len)
{
	size_t room = len + MPA_MAX_FRAME_LEN + MPA_MAX_TERMINATE_LEN;
	struct iwcm_handoff *handoff = kzalloc(struct_size(handoff, out, room), GFP_KERNEL_ACCOUNT);

	if (!handoff)
		return NULL;
	kref_init(&handoff->ref);
	mutex_init(&handoff->lock);
	INIT_DELAYED_WORK(&handoff->work, handoff_work);
	kref_get(&id->ref);
	handoff->id = id;
	if (len)
		memcpy(handoff->out, last_message, len);
	handoff->out_len = len;
	return handoff;
}

/* With its lock held, once it has the socket. */
void iwcm_handoff_start(struct iwcm_handoff *handoff)
{
	struct iw_cm_id *pub = &handoff->id->pub;

	if (handoff->initiator) {
		pub->local_addr = handoff->local;
		pub->m_local_addr = handoff->local;
		pub->remote_addr = handoff->remote;
		pub->m_remote_addr = handoff->remote;
	}
	advance(handoff, handoff->initiator ? MPA_INITIATE : MPA_RESPOND);
}

/* For the id of a connection, which keeps its one handoff until it is destroyed. */
static struct iwcm_handoff *lock_handoff(struct iwcm_id *id)
{
	struct iwcm_handoff *handoff = hlist_entry(id->handoffs.first, struct iwcm_handoff, in_id);

	kref_get(&handoff->ref);
	mutex_lock(&handoff->lock);
	return handoff;
}

static void unlock_handoff(struct iwcm_handoff *handoff)
{
	mutex_unlock(&handoff->lock);
	iwcm_handoff_put(handoff);
}

/* A call that comes too late gets the error that ended the connection. */
static int check_call(struct iwcm_handoff *handoff, enum mpa_input input)
{
	advance(handoff, NO_NEWS);
	if (allows(handoff, input))
		return 0;
	return handoff->status ?: iwcm_fail(handoff->id, CM_REASON_WRONG_STATE, -EINVAL);
}

static void give_up_if_told(struct iwcm_handoff *handoff)
{
	if (handoff->told_to_give_up && allows(handoff, MPA_GIVE_UP)) {
		note(handoff, CM_REASON_MPA_GIVEN_UP, -ECONNABORTED);
		advance(handoff, MPA_GIVE_UP);
	}
}

static int take_param(struct iwcm_handoff *handoff, const struct iw_cm_conn_param *param)
{
	struct mpa_end *end = &handoff->end;

	if (param->private_data_len > MPA_MAX_CONSUMER_DATA)
		return iwcm_fail(handoff->id, CM_REASON_DATA_TOO_LONG, -EINVAL);
	if (param->ird > end->can.max_ird || param->ord > end->can.max_ord ||
	    max(param->ird, param->ord) >= MPA_ANY_DEPTH)
		return iwcm_fail(handoff->id, CM_REASON_BAD_VALUE, -EINVAL);
	end->ird = param->ird;
	end->ord = param->ord;
	handoff->qpn = param->qpn;
	return 0;
}

int iwcm_handoff_connect(struct iwcm_id *id, const struct iw_cm_conn_param *param)
{
	struct iwcm_handoff *handoff = lock_handoff(id);
	int ret = check_call(handoff, MPA_CONNECT) ?: take_param(handoff, param);
	struct mpa_frame request;

	if (!ret) {
		request = mpa_request(&handoff->end);
		queue_frame(handoff, &request, param->private_data, param->private_data_len);
		advance(handoff, MPA_CONNECT);
		give_up_if_told(handoff);
	}
	unlock_handoff(handoff);
	return ret;
}

/* As with a driver, an accept that fails has answered the request. */
int iwcm_handoff_accept(struct iwcm_id *id, const struct iw_cm_conn_param *param)
{
	struct iwcm_handoff *handoff = lock_handoff(id);
	int ret = check_call(handoff, MPA_ACCEPT);

	if (!ret) {
		ret = take_param(handoff, param);
		queue_reply(handoff, ret, param->private_data, ret ? 0 : param->private_data_len);
		advance(handoff, ret ? MPA_REJECT : MPA_ACCEPT);
		give_up_if_told(handoff);
	}
	unlock_handoff(handoff);
	return ret;
}

int iwcm_handoff_reject(struct iwcm_id *id, const void *data, u8 len)
{
	struct iwcm_handoff *handoff = lock_handoff(id);
	int ret = check_call(handoff, MPA_REJECT);

	if (!ret) {
		queue_reply(handoff, true, data, len);
		advance(handoff, MPA_REJECT);
	}
	unlock_handoff(handoff);
	return ret;
}

/* Give a connect or accept its outcome now, or as soon as that call gets here. */
void iwcm_handoff_give_up(struct iwcm_id *id)
{
	struct iwcm_handoff *handoff = lock_handoff(id);

	handoff->told_to_give_up = true;
	give_up_if_told(handoff);
	unlock_handoff(handoff);
}

/* With the list's reference. */
static struct iwcm_handoff *take_first(struct iwcm_id *id)
{
	struct iwcm_handoff *handoff;

	spin_lock_irq(&id->lock);
	handoff = hlist_entry_safe(id->handoffs.first, struct iwcm_handoff, in_id);
	if (handoff)
		hlist_del(&handoff->in_id);
	spin_unlock_irq(&id->lock);
	return handoff;
}

/* For an id whose event queue is closed. Afterwards none of its handoffs calls the driver. */
void iwcm_handoffs_destroy(struct iwcm_id *id)
{
	struct iwcm_handoff *handoff;

	while (iwcm_hands_off(id) && (handoff = take_first(id)))
		advance_and_put(handoff, MPA_DESTROY);
}
