// SPDX-License-Identifier: GPL-2.0
/* recvmsg() and the inbox. Urgent data behaves as in Linux's TCP. */
#include <linux/uaccess.h>

#include "sock.h"

#define FAULT_IN_AT_ONCE	SZ_256K
#define SQUEEZE_RETRY		HZ

/* Takes @buffer over. Any two neighbours in the inbox hold more than the first has room for. */
void sdp_inbox_add(struct sdp_sock *ssk, struct sdp_buffer *buffer)
{
	struct sdp_inbox *in = &ssk->in;
	struct sdp_buffer *last = list_last_entry(&in->buffers, struct sdp_buffer, link);
	u32 len = buffer->end - buffer->start;

	in->queued += len;
	if (!list_empty(&in->buffers) && len <= last->size - last->end) {
		memcpy(last->data + last->end, buffer->data + buffer->start, len);
		last->end += len;
		sdp_buffer_put(ssk, buffer);
		return;
	}
	list_add_tail(&buffer->link, &in->buffers);
	WRITE_ONCE(in->memory, in->memory + buffer->size);
}

static void consume(struct sdp_sock *ssk, u32 len)
{
	struct sdp_inbox *in = &ssk->in;
	struct sdp_buffer *buffer = list_first_entry(&in->buffers, struct sdp_buffer, link);

	if (in->urgency && in->mark - in->taken < len)
		WRITE_ONCE(in->urgency, SDP_NOT_URGENT);
	WRITE_ONCE(in->taken, in->taken + len);
	buffer->start += len;
	if (buffer->start < buffer->end)
		return;
	list_del(&buffer->link);
	WRITE_ONCE(in->memory, in->memory - buffer->size);
	sdp_buffer_put(ssk, buffer);
	set_bit(SDP_NEWS, &ssk->flags);
}

bool sdp_inbox_at_mark(struct sdp_sock *ssk)
{
	struct sdp_inbox *in = &ssk->in;

	return READ_ONCE(in->urgency) && READ_ONCE(in->mark) == READ_ONCE(in->taken);
}

static bool skips_next_byte(struct sdp_sock *ssk)
{
	return sdp_inbox_at_mark(ssk) && !sock_flag(sdp_to_sk(ssk), SOCK_URGINLINE);
}

void sdp_inbox_announce_urgent(struct sdp_sock *ssk)
{
	ssk->in.urgent_coming = true;
	sk_send_sigurg(sdp_to_sk(ssk));
}

/* The urgent byte will be @ahead bytes into what is added next. An older one turns ordinary. */
void sdp_inbox_mark_urgent(struct sdp_sock *ssk, u8 byte, u32 ahead)
{
	struct sdp_inbox *in = &ssk->in;

	if (!in->urgent_coming)
		sk_send_sigurg(sdp_to_sk(ssk));
	if (skips_next_byte(ssk)) {
		WRITE_ONCE(in->arrived, in->queued);
		consume(ssk, 1);
	}
	in->urgent_coming = false;
	in->urgent_byte = byte;
	WRITE_ONCE(in->mark, in->queued + ahead);
	WRITE_ONCE(in->urgency, SDP_URGENT_UNREAD);
}

/* Also without the lock. */
bool sdp_inbox_is_readable(struct sdp_sock *ssk)
{
	s32 unread = READ_ONCE(ssk->in.arrived) - READ_ONCE(ssk->in.taken) - skips_next_byte(ssk);

	return unread > 0 &&
	       (unread >= sock_rcvlowat(sdp_to_sk(ssk), 0, INT_MAX) || sdp_inbox_room(ssk) <= 0);
}

/* Nothing tells a socket that memory is back, so one that holds data looks again. */
void sdp_inbox_follow_memory(struct sdp_sock *ssk)
{
	bool was_squeezed = ssk->in.squeezed;
	struct sock *sk = sdp_to_sk(ssk);

	WRITE_ONCE(ssk->in.squeezed, sdp_memory_is_short(&ssk->payer));
	if (!ssk->in.squeezed || !ssk->in.memory)
		return;
	if (!test_bit(SDP_TIMER_RETRY, &ssk->timers))
		sdp_timer_set(ssk, SDP_TIMER_RETRY, SQUEEZE_RETRY);
	/* SO_RCVLOWAT can no longer be reached. */
	if (!was_squeezed && sdp_inbox_is_readable(ssk))
		sk->sk_data_ready(sk);
}

/* Let the program see what has been added. */
void sdp_inbox_publish(struct sdp_sock *ssk)
{
	struct sock *sk = sdp_to_sk(ssk);

	if (ssk->in.arrived == ssk->in.queued)
		return;
	WRITE_ONCE(ssk->in.arrived, ssk->in.queued);
	sdp_wake_callers(ssk);
	if (sdp_inbox_is_readable(ssk) || ssk->in.urgency == SDP_URGENT_UNREAD)
		sk->sk_data_ready(sk);
}

void sdp_inbox_purge(struct sdp_sock *ssk)
{
	struct sdp_inbox *in = &ssk->in;

	sdp_buffers_free(ssk, &in->buffers);
	WRITE_ONCE(in->memory, 0);
	WRITE_ONCE(in->arrived, in->queued);
	WRITE_ONCE(in->taken, in->queued);
	WRITE_ONCE(in->urgency, SDP_NOT_URGENT);
	in->urgent_coming = false;
}

/* For FIONREAD. */
u32 sdp_inbox_unread(struct sdp_sock *ssk)
{
	struct sdp_inbox *in = &ssk->in;
	u32 unread = in->arrived - in->taken;

	if (in->urgency && !sock_flag(sdp_to_sk(ssk), SOCK_URGINLINE))
		return min(unread, in->mark - in->taken);
	return unread;
}

/* A call in progress. Others may read while it sleeps, so it keeps no pointers. */
struct reading {
	struct msghdr *msg;
	size_t wanted;
	size_t done;
	u32 peeked;
	int flags;
};

/* See the same in send.c. */
static int fault_in(struct sdp_sock *ssk, struct iov_iter *iter, size_t len)
{
	size_t missing;

	if (!user_backed_iter(iter) || fatal_signal_pending(current))
		return -EFAULT;
	sdp_leave(ssk);
	missing = fault_in_iov_iter_writeable(iter, len);
	cond_resched();
	sdp_enter(ssk);
	return missing == len ? -EFAULT : 0;
}

static void pass(struct sdp_sock *ssk, struct reading *reading, u32 len)
{
	if (reading->flags & MSG_PEEK)
		reading->peeked += len;
	else
		consume(ssk, len);
}

/* Copy up to @most bytes, which are there, as far as they are in one buffer. */
static int copy_some(struct sdp_sock *ssk, struct reading *reading, u32 most)
{
	struct iov_iter *iter = &reading->msg->msg_iter;
	u32 skip = reading->peeked, len;
	struct sdp_buffer *buffer;

	buffer = list_first_entry(&ssk->in.buffers, struct sdp_buffer, link);
	while (skip >= buffer->end - buffer->start) {
		skip -= buffer->end - buffer->start;
		buffer = list_next_entry(buffer, link);
	}
	len = min(most, buffer->end - buffer->start - skip);
	if (!(reading->flags & MSG_TRUNC)) {
		pagefault_disable();
		len = copy_to_iter(buffer->data + buffer->start + skip, len, iter);
		pagefault_enable();
	}
	if (!len)
		return fault_in(ssk, iter, min_t(u32, most, FAULT_IN_AT_ONCE));
	reading->done += len;
	pass(ssk, reading, len);
	return 0;
}

/* Read what is there. Returns 1 if the call has to end, and 0 if it might wait for more. */
static int read_present(struct sdp_sock *ssk, struct reading *reading)
{
	struct sdp_inbox *in = &ssk->in;
	int ret = 0;

	while (!ret && reading->done < reading->wanted) {
		u32 at = in->taken + reading->peeked;
		s32 present = in->arrived - at, to_mark = in->mark - at;

		if (present <= 0)
			return 0;
		if (in->urgency && !to_mark && reading->done)
			return 1;
		if (in->urgency && !to_mark && !sock_flag(sdp_to_sk(ssk), SOCK_URGINLINE)) {
			pass(ssk, reading, 1);
			continue;
		}
		if (in->urgency && to_mark > 0)
			present = min(present, to_mark);
		present = min_t(size_t, present, reading->wanted - reading->done);
		ret = copy_some(ssk, reading, present);
	}
	return ret ?: 1;
}

/* Why no more will come: 1 for the end of the file, or an errno. Otherwise 0. */
static int stream_end(struct sock *sk, bool has_read)
{
	if (has_read)
		return sk->sk_err || sk->sk_state == TCP_CLOSE || (sk->sk_shutdown & RCV_SHUTDOWN);
	if (sock_flag(sk, SOCK_DONE))
		return 1;
	if (sk->sk_err)
		return sock_error(sk);
	if (sk->sk_shutdown & RCV_SHUTDOWN)
		return 1;
	return sk->sk_state == TCP_CLOSE || sk->sk_state == TCP_LISTEN ? -ENOTCONN : 0;
}

static int read_stream(struct sdp_sock *ssk, struct msghdr *msg, size_t len, int flags)
{
	struct reading reading = { .msg = msg, .wanted = len, .flags = flags };
	struct sock *sk = sdp_to_sk(ssk);
	size_t enough = sock_rcvlowat(sk, flags & MSG_WAITALL, len);
	long timeout = sock_rcvtimeo(sk, flags & MSG_DONTWAIT);
	int ret;

	while (!(ret = read_present(ssk, &reading)) && reading.done < enough) {
		/* The peer may be waiting for the room that we have made. */
		if (test_bit(SDP_NEWS, &ssk->flags)) {
			sdp_progress(ssk);
			continue;
		}
		ret = stream_end(sk, reading.done);
		if (ret)
			break;
		sk_set_bit(SOCKWQ_ASYNC_WAITDATA, sk);
		ret = sdp_wait(ssk, &timeout);
		sk_clear_bit(SOCKWQ_ASYNC_WAITDATA, sk);
		if (ret)
			break;
	}
	return reading.done ?: min(ret, 0);
}

static int take_urgent(struct sdp_sock *ssk, int flags)
{
	struct sock *sk = sdp_to_sk(ssk);
	struct sdp_inbox *in = &ssk->in;

	if (sk->sk_state == TCP_LISTEN)
		return -ENOTCONN;
	if (sock_flag(sk, SOCK_URGINLINE))
		return -EINVAL;
	if (in->urgent_coming)
		return sk->sk_shutdown & RCV_SHUTDOWN ? -ENODATA : -EAGAIN;
	if (in->urgency != SDP_URGENT_UNREAD)
		return -EINVAL;
	if (!(flags & MSG_PEEK))
		WRITE_ONCE(in->urgency, SDP_URGENT_READ);
	return in->urgent_byte;
}

static int read_urgent(struct sdp_sock *ssk, struct msghdr *msg, size_t len, int flags)
{
	int ret;
	u8 byte;

	sdp_enter(ssk);
	ret = take_urgent(ssk, flags);
	sdp_leave(ssk);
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
		return read_urgent(ssk, msg, len, flags);
	sdp_enter(ssk);
	ret = read_stream(ssk, msg, len, flags);
	sdp_leave(ssk);
	return ret;
}
