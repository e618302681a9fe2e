// SPDX-License-Identifier: GPL-2.0
/* recvmsg(), and the rx_queue that it reads from. Urgent data behaves as in Linux's TCP. */
#include <linux/uaccess.h>

#include "link.h"

#define SDP_FAULT_IN_CHUNK		SZ_256K
#define SDP_PRESSURE_RECHECK_DELAY	HZ

static void sdp_rx_queue_append(struct sdp_rx_queue *rxq, struct sdp_buffer *buffer)
{
	list_add_tail(&buffer->node, &rxq->buffers);
	WRITE_ONCE(rxq->memory, rxq->memory + sdp_buffer_truesize(buffer->size));
}

/* Returns a buffer at the end of the queue to copy the data of @buffer to, or NULL. */
static struct sdp_buffer *sdp_rx_queue_tail_for(struct sdp_sock *ssk, struct sdp_buffer *buffer)
{
	struct sdp_rx_queue *rxq = &ssk->rx_queue;
	struct sdp_buffer *last;

	if (list_empty(&rxq->buffers))
		return NULL;
	last = list_last_entry(&rxq->buffers, struct sdp_buffer, node);
	if (buffer->end - buffer->start <= last->size - last->end)
		return last;
	if (buffer->size != SDP_TINY_BUFFER)
		return NULL;
	last = sdp_buffer_get(ssk, SDP_SMALL_BUFFER, false);
	if (last)
		sdp_rx_queue_append(rxq, last);
	return last;
}

/*
 * Append @buffer's data and consume @buffer. Data that fits is copied into the last buffer, so that
 * many small messages cannot tie up many buffers.
 */
void sdp_rx_queue_add(struct sdp_sock *ssk, struct sdp_buffer *buffer)
{
	struct sdp_buffer *last = sdp_rx_queue_tail_for(ssk, buffer);
	u32 len = buffer->end - buffer->start;

	ssk->rx_queue.queued += len;
	if (!last) {
		sdp_rx_queue_append(&ssk->rx_queue, buffer);
		return;
	}
	memcpy(last->data + last->end, buffer->data + buffer->start, len);
	last->end += len;
	sdp_buffer_put(ssk, buffer);
}

static void sdp_rx_queue_consume(struct sdp_sock *ssk, u32 len)
{
	struct sdp_rx_queue *rxq = &ssk->rx_queue;
	struct sdp_buffer *buffer = list_first_entry(&rxq->buffers, struct sdp_buffer, node);

	if (rxq->urgent_state && rxq->urgent_mark - rxq->consumed < len)
		WRITE_ONCE(rxq->urgent_state, SDP_NOT_URGENT);
	WRITE_ONCE(rxq->consumed, rxq->consumed + len);
	buffer->start += len;
	if (buffer->start < buffer->end)
		return;
	list_del(&buffer->node);
	WRITE_ONCE(rxq->memory, rxq->memory - sdp_buffer_truesize(buffer->size));
	sdp_buffer_put(ssk, buffer);
	if (ssk->link && sdp_link_awaits_rx_space(ssk->link))
		set_bit(SDP_NEEDS_PROGRESS, &ssk->flags);
}

bool sdp_rx_at_urgent_mark(struct sdp_sock *ssk)
{
	struct sdp_rx_queue *rxq = &ssk->rx_queue;

	return READ_ONCE(rxq->urgent_state) &&
	       READ_ONCE(rxq->urgent_mark) == READ_ONCE(rxq->consumed);
}

static bool sdp_rx_skips_urgent_byte(struct sdp_sock *ssk)
{
	return sdp_rx_at_urgent_mark(ssk) && !sock_flag(sdp_to_sk(ssk), SOCK_URGINLINE);
}

void sdp_rx_announce_urgent(struct sdp_sock *ssk)
{
	ssk->rx_queue.urgent_announced = true;
	sk_send_sigurg(sdp_to_sk(ssk));
}

/*
 * Note an urgent byte that will be @ahead bytes into the next data that is added. An earlier urgent
 * byte becomes ordinary data.
 */
void sdp_rx_mark_urgent(struct sdp_sock *ssk, u8 byte, u32 ahead)
{
	struct sdp_rx_queue *rxq = &ssk->rx_queue;

	if (!rxq->urgent_announced)
		sk_send_sigurg(sdp_to_sk(ssk));
	if (sdp_rx_skips_urgent_byte(ssk)) {
		WRITE_ONCE(rxq->published, rxq->queued);
		sdp_rx_queue_consume(ssk, 1);
	}
	rxq->urgent_announced = false;
	rxq->urgent_byte = byte;
	WRITE_ONCE(rxq->urgent_mark, rxq->queued + ahead);
	WRITE_ONCE(rxq->urgent_state, SDP_URGENT_UNREAD);
}

/* poll() calls this without the socket's lock. */
bool sdp_rx_queue_is_readable(struct sdp_sock *ssk)
{
	s32 unread = READ_ONCE(ssk->rx_queue.published) - READ_ONCE(ssk->rx_queue.consumed) -
		     sdp_rx_skips_urgent_byte(ssk);

	return unread > 0 && (unread >= sock_rcvlowat(sdp_to_sk(ssk), 0, INT_MAX) ||
			      sdp_rx_queue_space(ssk) <= 0);
}

/*
 * Recheck the memory pressure. Nothing notifies a socket when it ends, so one that holds data sets
 * a timer to look again.
 */
void sdp_rx_update_pressure(struct sdp_sock *ssk)
{
	bool had_pressure = ssk->rx_queue.under_pressure;
	struct sock *sk = sdp_to_sk(ssk);

	WRITE_ONCE(ssk->rx_queue.under_pressure, sdp_memory_under_pressure(&ssk->quota));
	if (!ssk->rx_queue.under_pressure || !ssk->rx_queue.memory)
		return;
	if (!test_bit(SDP_TIMER_RETRY, &ssk->timers))
		sdp_timer_set(ssk, SDP_TIMER_RETRY, SDP_PRESSURE_RECHECK_DELAY);
	/*
	 * Under pressure the queue cannot grow to SO_RCVLOWAT, so it may just have become readable.
	 */
	if (!had_pressure && sdp_rx_queue_is_readable(ssk))
		sk->sk_data_ready(sk);
}

/* Make the queued data visible to readers, and wake them. */
void sdp_rx_queue_publish(struct sdp_sock *ssk)
{
	struct sock *sk = sdp_to_sk(ssk);

	if (ssk->rx_queue.published == ssk->rx_queue.queued)
		return;
	WRITE_ONCE(ssk->rx_queue.published, ssk->rx_queue.queued);
	sdp_wake_callers(ssk);
	if (sdp_rx_queue_is_readable(ssk) || ssk->rx_queue.urgent_state == SDP_URGENT_UNREAD)
		sk->sk_data_ready(sk);
}

void sdp_rx_queue_purge(struct sdp_sock *ssk)
{
	struct sdp_rx_queue *rxq = &ssk->rx_queue;

	sdp_buffers_free(ssk, &rxq->buffers);
	WRITE_ONCE(rxq->memory, 0);
	WRITE_ONCE(rxq->published, rxq->queued);
	WRITE_ONCE(rxq->consumed, rxq->queued);
	WRITE_ONCE(rxq->urgent_state, SDP_NOT_URGENT);
	rxq->urgent_announced = false;
}

/* Returns the value for SIOCINQ (FIONREAD). */
u32 sdp_rx_queue_inq(struct sdp_sock *ssk)
{
	struct sdp_rx_queue *rxq = &ssk->rx_queue;
	u32 unread = rxq->published - rxq->consumed;

	if (rxq->urgent_state && !sock_flag(sdp_to_sk(ssk), SOCK_URGINLINE))
		return min(unread, rxq->urgent_mark - rxq->consumed);
	return unread;
}

/*
 * The state of one recvmsg() call. Other tasks may read while it sleeps, so it keeps no pointers
 * into the queue.
 */
struct sdp_recv_call {
	struct msghdr *msg;
	size_t wanted;
	size_t done;
	u32 peeked;
	int flags;
};

/* Fault the user's pages in with the socket unlocked; see sdp_send_fault_in(). */
static int sdp_recv_fault_in(struct sdp_sock *ssk, struct iov_iter *iter, size_t len)
{
	size_t missing;

	if (!user_backed_iter(iter) || fatal_signal_pending(current))
		return -EFAULT;
	sdp_call_end(ssk);
	missing = fault_in_iov_iter_writeable(iter, len);
	cond_resched();
	sdp_call_begin(ssk);
	return missing == len ? -EFAULT : 0;
}

static void sdp_recv_advance(struct sdp_sock *ssk, struct sdp_recv_call *call, u32 len)
{
	if (call->flags & MSG_PEEK)
		call->peeked += len;
	else
		sdp_rx_queue_consume(ssk, len);
}

/* Copy up to @max_len bytes, all of which are queued, but stop at the end of one buffer. */
static int sdp_recv_copy(struct sdp_sock *ssk, struct sdp_recv_call *call, u32 max_len)
{
	struct iov_iter *iter = &call->msg->msg_iter;
	u32 skip = call->peeked, len;
	struct sdp_buffer *buffer;

	buffer = list_first_entry(&ssk->rx_queue.buffers, struct sdp_buffer, node);
	while (skip >= buffer->end - buffer->start) {
		skip -= buffer->end - buffer->start;
		buffer = list_next_entry(buffer, node);
	}
	len = min(max_len, buffer->end - buffer->start - skip);
	if (!(call->flags & MSG_TRUNC)) {
		pagefault_disable();
		len = copy_to_iter(buffer->data + buffer->start + skip, len, iter);
		pagefault_enable();
	}
	if (!len)
		return sdp_recv_fault_in(ssk, iter, min_t(u32, max_len, SDP_FAULT_IN_CHUNK));
	call->done += len;
	sdp_recv_advance(ssk, call, len);
	return 0;
}

/* Read what is queued. Returns 1 if the call must end, 0 if it may wait for more, or an errno. */
static int sdp_recv_queued(struct sdp_sock *ssk, struct sdp_recv_call *call)
{
	struct sdp_rx_queue *rxq = &ssk->rx_queue;
	int ret = 0;

	while (!ret && call->done < call->wanted) {
		u32 at = rxq->consumed + call->peeked;
		s32 avail = rxq->published - at, to_mark = rxq->urgent_mark - at;

		if (avail <= 0)
			return 0;
		if (rxq->urgent_state && !to_mark && call->done)
			return 1;
		if (rxq->urgent_state && !to_mark && !sock_flag(sdp_to_sk(ssk), SOCK_URGINLINE)) {
			sdp_recv_advance(ssk, call, 1);
			continue;
		}
		if (rxq->urgent_state && to_mark > 0)
			avail = min(avail, to_mark);
		avail = min_t(size_t, avail, call->wanted - call->done);
		ret = sdp_recv_copy(ssk, call, avail);
	}
	return ret ?: 1;
}

/* Returns 1 at the end of the file, an errno after a failure, or 0 if more data may come. */
static int sdp_recv_check_end(struct sdp_sock *ssk, bool has_data)
{
	int error = READ_ONCE(sdp_error_sk(ssk)->sk_err);
	struct sock *sk = sdp_to_sk(ssk);

	if (has_data)
		return error || sk->sk_state == TCP_CLOSE || (sk->sk_shutdown & RCV_SHUTDOWN);
	if (sock_flag(sk, SOCK_DONE))
		return 1;
	error = sock_error(sdp_error_sk(ssk));
	if (error)
		return error;
	if (sk->sk_shutdown & RCV_SHUTDOWN)
		return 1;
	return sk->sk_state == TCP_CLOSE || sk->sk_state == TCP_LISTEN ? -ENOTCONN : 0;
}

static int sdp_recv_stream(struct sdp_sock *ssk, struct msghdr *msg, size_t len, int flags)
{
	struct sdp_recv_call call = { .msg = msg, .wanted = len, .flags = flags };
	struct sock *sk = sdp_to_sk(ssk);
	size_t target = sock_rcvlowat(sk, flags & MSG_WAITALL, len);
	long timeout = sock_rcvtimeo(sk, flags & MSG_DONTWAIT);
	int ret;

	while (!(ret = sdp_recv_queued(ssk, &call)) && call.done < target) {
		/* Before sleeping, give the peer credit for the space that we have freed. */
		if (test_bit(SDP_NEEDS_PROGRESS, &ssk->flags)) {
			sdp_progress(ssk);
			continue;
		}
		ret = sdp_recv_check_end(ssk, call.done);
		if (ret)
			break;
		sk_set_bit(SOCKWQ_ASYNC_WAITDATA, sk);
		ret = sdp_wait(ssk, &timeout);
		sk_clear_bit(SOCKWQ_ASYNC_WAITDATA, sk);
		if (ret)
			break;
	}
	return call.done ?: min(ret, 0);
}

static int sdp_recv_urgent_byte(struct sdp_sock *ssk, int flags)
{
	struct sock *sk = sdp_to_sk(ssk);
	struct sdp_rx_queue *rxq = &ssk->rx_queue;

	if (sk->sk_state == TCP_LISTEN)
		return -ENOTCONN;
	if (sock_flag(sk, SOCK_URGINLINE))
		return -EINVAL;
	if (rxq->urgent_announced)
		return sk->sk_shutdown & RCV_SHUTDOWN ? -ENODATA : -EAGAIN;
	if (rxq->urgent_state != SDP_URGENT_UNREAD)
		return -EINVAL;
	if (!(flags & MSG_PEEK))
		WRITE_ONCE(rxq->urgent_state, SDP_URGENT_READ);
	return rxq->urgent_byte;
}

static int sdp_recv_urgent(struct sdp_sock *ssk, struct msghdr *msg, size_t len, int flags)
{
	int ret;
	u8 byte;

	sdp_call_begin(ssk);
	ret = sdp_recv_urgent_byte(ssk, flags);
	sdp_call_end(ssk);
	if (ret < 0)
		return ret == -ENODATA ? 0 : ret;
	byte = ret;
	msg->msg_flags |= MSG_OOB | (len ? 0 : MSG_TRUNC);
	if (!len || (flags & MSG_TRUNC))
		return !!len;
	return memcpy_to_msg(msg, &byte, 1) ?: 1;
}

int sdp_recvmsg(struct socket *sock, struct msghdr *msg, size_t len, int flags)
{
	struct sdp_sock *ssk = sdp_sk(sock->sk);
	int ret;

	if (flags & MSG_ERRQUEUE)
		return -EAGAIN;
	if (flags & MSG_OOB)
		return sdp_recv_urgent(ssk, msg, len, flags);
	sdp_call_begin(ssk);
	ret = sdp_recv_stream(ssk, msg, len, flags);
	sdp_call_end(ssk);
	return ret;
}
