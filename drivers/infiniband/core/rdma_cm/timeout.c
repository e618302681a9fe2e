// SPDX-License-Identifier: GPL-2.0
/*
 * The connect timeout: an id's own, or else its namespace's. It limits a disconnect too.
 *
 * This is one of rdma_cm's two timers; the other is in route/path_query.c. Each only queues
 * the id's work item. Retransmission is ib_cm's job. If the transport can retransmit on
 * demand, the timer first fires at half the timeout, so that one lost message does not fail
 * the connect.
 */
#include <compat/timer.h>
#include <rdma/rdma_cm_timeout.h>

#include "core.h"
#include "namespace.h"
#include "transport/transport.h"

/**
 * struct rcm_timeout - the connect timeout of an id that has one
 * @id: constant
 * @timer: started and stopped under the id's handler_lock
 * @end: when the timeout expires, in jiffies; under the same lock
 * @first_half: @timer is set for half of the timeout; under the same lock
 * @running_in: the state whose end @timer waits for, or RCM_IDLE; under the same lock
 * @own_ms: the id's own timeout, or 0 for the namespace's; needs no lock
 */
struct rcm_timeout {
	struct rcm_id *id;
	struct timer_list timer;
	unsigned long end;
	bool first_half;
	u8 running_in;
	u32 own_ms;
};

static void rcm_timeout_timer_fn(struct timer_list *timer)
{
	rcm_queue_work(container_of(timer, struct rcm_timeout, timer)->id, RCM_WORK_TIMEOUT);
}

static struct rcm_timeout *rcm_timeout_get(struct rcm_id *id)
{
	struct rcm_timeout *timeout = READ_ONCE(id->timeout), *earlier;

	if (timeout)
		return timeout;
	timeout = kzalloc(sizeof(*timeout), rcm_is_user(id) ? GFP_KERNEL_ACCOUNT : GFP_KERNEL);
	if (!timeout)
		return NULL;
	timeout->id = id;
	timer_setup(&timeout->timer, rcm_timeout_timer_fn, 0);
	earlier = cmpxchg(&id->timeout, NULL, timeout);
	if (earlier)
		kfree(timeout);
	return earlier ?: timeout;
}

/**
 * rdma_set_connect_timeout - limit how long rdma_connect() waits for the peer
 * @pub: an id that has not connected
 * @timeout_ms: up to RDMA_CM_MAX_TIMEOUT_MS; with 0 the namespace's default counts
 *
 * When it expires the id gets RDMA_CM_EVENT_UNREACHABLE with -ETIMEDOUT, as when
 * the protocol gives up, which it never delays. On iWARP the event cannot
 * come before the driver's connect call has returned. A disconnect, and
 * destroying the id or its QP, still wait for the driver's result, and the QP
 * must not be used for another connection.
 *
 * The same time limits the wait for RDMA_CM_EVENT_DISCONNECTED after rdma_disconnect().
 *
 * Context: may sleep.
 * Return: 0, or a negative errno and nothing has changed.
 */
int rdma_set_connect_timeout(struct rdma_cm_id *pub, unsigned int timeout_ms)
{
	struct rcm_id *id = to_rcm_id(pub);
	struct rcm_timeout *timeout;
	int ret = rcm_check(id, RCM_PREPARE_CONNECT);

	if (ret)
		return ret;
	if (timeout_ms > RDMA_CM_MAX_TIMEOUT_MS)
		return rcm_fail(id, CM_REASON_BAD_VALUE, -EINVAL);
	timeout = rcm_timeout_get(id);
	if (!timeout)
		return rcm_fail(id, CM_REASON_NO_MEMORY, -ENOMEM);
	WRITE_ONCE(timeout->own_ms, timeout_ms);
	return 0;
}
EXPORT_SYMBOL_GPL(rdma_set_connect_timeout);

u32 rcm_timeout_ms(struct rcm_id *id)
{
	struct rcm_timeout *timeout = READ_ONCE(id->timeout);
	u32 own_ms = timeout ? READ_ONCE(timeout->own_ms) : 0;

	return own_ms ?: READ_ONCE(rcm_namespace(rcm_net(id))->connect_timeout_ms);
}

/*
 * Returns the timeout in ms, 0 for none, or an errno. After this, rcm_timeout_start() cannot
 * fail.
 */
int rcm_timeout_prepare(struct rcm_id *id)
{
	u32 timeout_ms = rcm_timeout_ms(id);

	if (timeout_ms && !rcm_timeout_get(id))
		return rcm_fail(id, CM_REASON_NO_MEMORY, -ENOMEM);
	return timeout_ms;
}

/*
 * Called only after the driver's connect has returned. While that blocks, an expired timer
 * would keep a worker waiting for handler_lock.
 */
void rcm_timeout_start(struct rcm_id *id, int timeout_ms)
{
	s64 left_ms = timeout_ms - ktime_ms_delta(ktime_get(), id->since);
	unsigned long left = msecs_to_jiffies(max_t(s64, left_ms, 0));
	struct rcm_timeout *timeout = id->timeout;

	lockdep_assert_held(&id->handler_lock);
	timeout->running_in = RCM_CONNECTING;
	timeout->end = jiffies + left;
	timeout->first_half = id->transport->retransmit_now;
	mod_timer(&timeout->timer, timeout->end - (timeout->first_half ? left / 2 : 0));
}

/* Called inside an event, after rdma_disconnect(). A second call does not extend the time. */
int rcm_timeout_start_disconnect(struct rcm_id *id)
{
	int timeout_ms = rcm_is_connected(id) ? rcm_timeout_prepare(id) : 0;

	if (timeout_ms > 0 && id->timeout->running_in != RCM_ESTABLISHED) {
		id->timeout->running_in = RCM_ESTABLISHED;
		mod_timer(&id->timeout->timer, jiffies + msecs_to_jiffies(timeout_ms));
	}
	return 0;
}

/*
 * Stops the timer, unless it runs in @state. It may have queued its work already;
 * rcm_timeout_expired() then does nothing.
 */
void rcm_timeout_note_state(struct rcm_id *id, enum rcm_state state)
{
	struct rcm_timeout *timeout = READ_ONCE(id->timeout);

	if (!timeout || timeout->running_in == RCM_IDLE || timeout->running_in == state)
		return;
	timeout->running_in = RCM_IDLE;
	timer_delete_sync(&timeout->timer);
}

/* For an id that is being destroyed. */
void rcm_timeout_free(struct rcm_id *id)
{
	rcm_timeout_note_state(id, RCM_DESTROYED);
	kfree(id->timeout);
	id->timeout = NULL;
}

/*
 * Called inside an event. A REP that has arrived just ahead of the timer still wins; a REJ may
 * not.
 */
int rcm_timeout_expired(struct rcm_id *id)
{
	struct rcm_timeout *timeout = id->timeout;
	struct rdma_cm_event event = {};

	if (timeout->running_in == RCM_IDLE || timer_pending(&timeout->timer))
		return 0;
	if (timeout->running_in == RCM_ESTABLISHED)
		return rcm_abort(id, CM_REASON_DISCONNECT_UNANSWERED, -ETIMEDOUT);
	if (!rcm_allows(id, RCM_GOT_RESPONSE))
		return 0;
	if (timeout->first_half && time_before(jiffies, timeout->end)) {
		timeout->first_half = false;
		id->transport->retransmit_now(rcm_conn(id));
		mod_timer(&timeout->timer, timeout->end);
		return 0;
	}
	if (!id->transport->abort_connect(rcm_conn(id)))
		return 0;
	event.status = rcm_fail(id, CM_REASON_CONNECT_TIMEOUT, -ETIMEDOUT);
	return rcm_deliver_event(id, RCM_GOT_NO_ANSWER, &event);
}
