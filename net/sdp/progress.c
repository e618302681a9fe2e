// SPDX-License-Identifier: GPL-2.0
/*
 * Polling the link, and who does it.
 *
 * A completion wakes any task that is in a system call on the socket, and that task polls for
 * itself. Only if there is none is the socket's work item queued. The work item also handles all CM
 * events and timers.
 */
#include <compat/socket.h>
#include <linux/sched/mm.h>
#include <net/tcp.h>

#include "iwarp/iwarp.h"
#include "link.h"
#include "namespace.h"

/* How many rounds one call of sdp_progress() polls before it leaves the rest to the work item. */
#define SDP_POLL_BUDGET	8

struct workqueue_struct *sdp_wq;

/* Queue the socket's work item. Any context; the caller must know that the socket is referenced. */
void sdp_queue_work(struct sdp_sock *ssk)
{
	sock_hold(sdp_to_sk(ssk));
	if (!queue_work(sdp_wq, &ssk->work))
		__sock_put(sdp_to_sk(ssk));
}

/* Have sdp_progress() called soon, by a caller or by the work item. Same rules as above. */
void sdp_request_progress(struct sdp_sock *ssk)
{
	set_bit(SDP_NEEDS_PROGRESS, &ssk->flags);
	/* Pairs with sdp_call_stop_polling(): either we see the caller, or it sees the bit. */
	smp_mb__after_atomic();
	if (atomic_read(&ssk->callers))
		wake_up(&ssk->wait);
	else
		sdp_queue_work(ssk);
}

static bool sdp_peer_acked_disconn(struct sdp_link *link)
{
	return link->ssk->state == SDP_BOTH_ENDED &&
	       (s32)(link->credit.acked - link->disconn_seq) >= 0;
}

/*
 * Have we acknowledged the peer's DisConn? A DREQ can overtake our device's ACKs, and a peer that
 * fails sends one too. So before we disconnect, we say in a message that we have received
 * everything. On iWARP, TCP's FIN says that.
 */
static bool sdp_acked_peer_disconn(struct sdp_link *link)
{
	return link->iwarp ||
	       (!sdp_link_in_flight(link) &&
		!(link->disconn_ack_pending && sdp_credit_allows_control(&link->credit)));
}

/* Can the connection be closed, because nothing more has to reach the peer? */
static bool sdp_link_is_drained(struct sdp_link *link)
{
	if (link->ssk->state == SDP_ABORTING)
		return !link->abort_pending && !sdp_link_in_flight(link);
	if (link->ssk->state == SDP_BOTH_ENDED)
		return sdp_peer_acked_disconn(link) && sdp_acked_peer_disconn(link);
	return sdp_orphan_may_close_early(link->ssk);
}

/* After both DisConns, losing the link is an error only if the peer may lack some of our data. */
static bool sdp_may_have_lost_data(struct sdp_link *link)
{
	return link->ssk->state == SDP_BOTH_ENDED && sdp_undelivered(link->ssk) &&
	       !sdp_peer_acked_disconn(link);
}

/*
 * An orphan at the peer that stops waiting for our DisConn just disconnects; an abort would have
 * sent AbortConn. As on TCP, an application that is slow to read must see no error for that.
 */
static bool sdp_peer_orphan_timed_out(struct sdp_link *link)
{
	/* We may see the flush that follows a disconnect before the CM's event. */
	bool flushed = link->fault.reason == CM_REASON_SDP_LINK_FAILED &&
		       link->fault.status == IB_WC_WR_FLUSH_ERR;

	return link->ssk->state == SDP_PEER_ENDED && !sdp_undelivered(link->ssk) &&
	       (flushed || link->fault.reason == CM_REASON_SDP_PEER_LEFT);
}

static void sdp_apply_fault(struct sdp_link *link)
{
	struct sdp_fault fault = link->fault;
	struct sdp_sock *ssk = link->ssk;

	if (sdp_may_have_lost_data(link))
		fault.input = SDP_FAULT;
	else if (sdp_peer_orphan_timed_out(link))
		fault.input = SDP_DRAINED;
	if (sdp_cell(ssk->state, fault.input).action != SDP_NO_ACTION || fault.input == SDP_FAULT)
		sdp_fail(ssk, fault.reason, fault.status);
	/* Userspace sees a protocol error as a reset, because TCP has no errno for it. */
	if (fault.error == EPROTO) {
		sdp_count(ssk, SDP_PROTOCOL_ERRORS, 1);
		fault.error = ECONNRESET;
	}
	if (sdp_is_connecting(ssk) && fault.error == ECONNRESET)
		fault.error = ECONNREFUSED;
	sdp_step(ssk, fault.input, fault.error);
}

/*
 * Must the send CQ be armed? Most send completions can wait until the next event, or until the idle
 * timer.
 */
static bool sdp_needs_send_completions(struct sdp_link *link)
{
	struct sdp_sock *ssk = link->ssk;
	struct sock *sk = sdp_to_sk(ssk);

	if (link->sink.read_len || link->probe_posted ||
	    link->source.state == SDP_SOURCE_INVALIDATING)
		return true;
	return sdp_link_in_flight(link) &&
	       (ssk->tx_queue.next || !sdp_link_send_room(link) || link->sink.awaits_room ||
		link->source.state == SDP_SOURCE_QUEUED ||
		!sk_stream_is_writeable(sk) || (sk->sk_shutdown & SEND_SHUTDOWN) ||
		ssk->state == SDP_SUSPENDING || ssk->state == SDP_ACCEPTING);
}

/* Poll, send and rearm once. Returns true if another round is needed; else the link may be gone. */
static bool sdp_progress_once(struct sdp_link *link)
{
	struct sdp_sock *ssk = link->ssk;

	if (!sdp_link_poll(link)) {
		sdp_apply_fault(link);
		return false;
	}
	if (sdp_link_is_drained(link)) {
		sdp_step(ssk, SDP_DRAINED, 0);
		return false;
	}
	if (link->got_hello) {
		sdp_rx_update_pressure(ssk);
		sdp_sink_post_read(link);
		sdp_link_refill_recvs(link);
		sdp_output(link);
	}
	/* Do not wake the reader just for the one byte that comes in a SrcAvail. */
	if (!link->sink.read_len || link->sink.read_any)
		sdp_rx_queue_publish(ssk);
	return sdp_link_arm_cqs(link, sdp_needs_send_completions(link)) || link->fault.reason;
}

/* Process the completions and send what is due. The socket may be CLOSED afterwards. */
void sdp_progress(struct sdp_sock *ssk)
{
	int rounds = SDP_POLL_BUDGET;

	test_and_clear_bit(SDP_NEEDS_PROGRESS, &ssk->flags);
	if (!ssk->link || !ssk->link->qp_ready)
		return;
	while (sdp_progress_once(ssk->link)) {
		if (!--rounds) {
			sdp_queue_work(ssk);
			break;
		}
	}
}

/* Lock the socket for a system call. Until sdp_call_end(), this task does the polling. */
void sdp_call_begin(struct sdp_sock *ssk)
{
	lock_sock(sdp_to_sk(ssk));
	atomic_inc(&ssk->callers);
}

/* Leave the polling to the work item again, but keep the socket locked. */
void sdp_call_stop_polling(struct sdp_sock *ssk)
{
	atomic_dec(&ssk->callers);
	/* Pairs with sdp_request_progress(). */
	smp_mb__after_atomic();
	if (test_bit(SDP_NEEDS_PROGRESS, &ssk->flags))
		sdp_progress(ssk);
}

void sdp_call_end(struct sdp_sock *ssk)
{
	sdp_call_stop_polling(ssk);
	release_sock(sdp_to_sk(ssk));
}

/*
 * Drop the lock and sleep until something may have changed, then poll. Only for use between
 * sdp_call_begin() and sdp_call_end().
 */
void sdp_sleep(struct sdp_sock *ssk, unsigned int task_state, long *timeout)
{
	DEFINE_WAIT(wait);
	bool needs_progress;

	prepare_to_wait(&ssk->wait, &wait, task_state);
	/*
	 * Test the bit before unlocking. On a listener, the lock's next holder could clear it and
	 * wake nobody.
	 */
	needs_progress = test_bit(SDP_NEEDS_PROGRESS, &ssk->flags);
	release_sock(sdp_to_sk(ssk));
	if (!needs_progress)
		*timeout = schedule_timeout(*timeout);
	finish_wait(&ssk->wait, &wait);
	cond_resched();
	lock_sock(sdp_to_sk(ssk));
	sdp_progress(ssk);
}

/* Like sdp_sleep(), but returns TCP's errno if the call has timed out or has a signal pending. */
int sdp_wait(struct sdp_sock *ssk, long *timeout)
{
	if (!*timeout)
		return -EAGAIN;
	if (signal_pending(current))
		return sock_intr_errno(*timeout);
	sdp_sleep(ssk, TASK_INTERRUPTIBLE, timeout);
	return 0;
}

void sdp_wake_callers(struct sdp_sock *ssk)
{
	/* No barrier is needed: waiters join the queue under the socket's lock, which we hold. */
	if (waitqueue_active(&ssk->wait))
		wake_up(&ssk->wait);
}

static void sdp_sock_work(struct work_struct *work)
{
	struct sdp_sock *ssk = container_of(work, struct sdp_sock, work);
	struct sock *sk = sdp_to_sk(ssk);
	struct mem_cgroup *old;

	lock_sock(sk);
	if (!ssk->reaped) {
		old = set_active_memcg(ssk->memcg);
		if (test_and_clear_bit(SDP_CHILD_ABORTED, &ssk->flags)) {
			sdp_step(ssk, SDP_ABORT, ECONNRESET);
			sdp_orphan(ssk);
		}
		if (!CM_OPS_SEE_ALL_OPTIONS && ssk->hybrid && !ssk->orphan)
			sdp_hybrid_copy_options(ssk);
		sdp_handle_cm_events(ssk);
		sdp_timers_run(ssk);
		if (ssk->state == SDP_LISTENING)
			sdp_listener_process(ssk);
		sdp_progress(ssk);
		set_active_memcg(old);
	}
	sdp_unlock_and_reap(ssk);
	sock_put(sk);
}

void sdp_progress_init(struct sdp_sock *ssk)
{
	INIT_WORK(&ssk->work, sdp_sock_work);
	init_waitqueue_head(&ssk->wait);
	sdp_timers_init(ssk);
}
