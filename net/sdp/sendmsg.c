// SPDX-License-Identifier: GPL-2.0
/* sendmsg() and the outbox. */
#include <linux/uaccess.h>

#include "link.h"

static void charge(struct sdp_sock *ssk, int memory)
{
	sk_wmem_queued_add(sdp_to_sk(ssk), memory);
}

/* What sk_stream_memory_free() asks, beside SO_SNDBUF. */
bool sdp_outbox_may_grow(const struct sock *sk, int wake)
{
	return !READ_ONCE(sk->sk_wmem_queued) || !sdp_memory_is_short(&sdp_sk(sk)->payer);
}

/* Also after SO_SNDBUF has changed. */
void sdp_write_space(struct sock *sk)
{
	struct socket *sock = sk->sk_socket;

	if (!sock || !sk_stream_is_writeable(sk))
		return;
	sdp_wake_callers(sdp_sk(sk));
	/* Pairs with poll(), which sets the bit and then looks again. */
	smp_mb();
	if (!test_bit(SOCK_NOSPACE, &sock->flags))
		return;
	clear_bit(SOCK_NOSPACE, &sock->flags);
	wake_up_interruptible_poll(&sock->wq.wait, EPOLLOUT | EPOLLWRNORM | EPOLLWRBAND);
	if (!(sk->sk_shutdown & SEND_SHUTDOWN))
		sk_wake_async(sk, SOCK_WAKE_SPACE, POLL_OUT);
}

/* The oldest message with payload has completed. */
void sdp_outbox_complete(struct sdp_sock *ssk, u32 len)
{
	struct sdp_buffer *buffer = list_first_entry(&ssk->out.buffers, struct sdp_buffer, link);

	ssk->out.completed += len;
	sdp_delivery_update(ssk, len);
	buffer->start += len;
	if (buffer->start == buffer->end) {
		list_del(&buffer->link);
		charge(ssk, -buffer->size);
		sdp_buffer_put(ssk, buffer);
		sdp_write_space(sdp_to_sk(ssk));
	}
}

void sdp_outbox_purge(struct sdp_sock *ssk, struct list_head *to)
{
	list_splice(&ssk->out.buffers, to);
	memset(&ssk->out, 0, sizeof(ssk->out));
	INIT_LIST_HEAD(&ssk->out.buffers);
	charge(ssk, -sdp_to_sk(ssk)->sk_wmem_queued);
}

static struct sdp_buffer *open_buffer(struct sdp_outbox *out)
{
	struct sdp_buffer *last = list_last_entry(&out->buffers, struct sdp_buffer, link);

	return !list_empty(&out->buffers) && sdp_outbox_room(last) ? last : NULL;
}

static u32 size_for(struct sock *sk, size_t left)
{
	return left > 2 * SDP_SMALL_BUFFER && READ_ONCE(sk->sk_sndbuf) >= 2 * SDP_LARGE_BUFFER &&
	       !sdp_memory_is_short(&sdp_sk(sk)->payer) ? SDP_LARGE_BUFFER : SDP_SMALL_BUFFER;
}

/* A fault may take as long as a program likes, and a device's removal needs the lock. */
static int fault_in(struct sdp_sock *ssk, struct iov_iter *iter)
{
	size_t len = min_t(size_t, iov_iter_count(iter), SDP_LARGE_BUFFER), missing;

	if (!user_backed_iter(iter) || fatal_signal_pending(current))
		return -EFAULT;
	sdp_leave(ssk);
	missing = fault_in_iov_iter_readable(iter, len);
	cond_resched();
	sdp_enter(ssk);
	return missing == len ? -EFAULT : 0;
}

/* Copy some of @msg, into @buffer or a new one. Returns how much, which may be nothing. */
static int copy_some(struct sdp_sock *ssk, struct msghdr *msg, struct sdp_buffer *buffer)
{
	size_t left = msg_data_left(msg), len;
	struct sdp_outbox *out = &ssk->out;

	if (!buffer)
		buffer = sdp_buffer_get(ssk, size_for(sdp_to_sk(ssk), left), false);
	/* Memory now counts as short, so the caller waits until the outbox has drained. */
	if (!buffer && !list_empty(&out->buffers))
		return 0;
	if (!buffer)
		buffer = sdp_buffer_get(ssk, SDP_SMALL_BUFFER, true);
	if (!buffer)
		return sdp_fail(ssk, CM_REASON_NO_MEMORY, -ENOMEM);
	pagefault_disable();
	len = copy_from_iter(buffer->data + buffer->end,
			     min_t(size_t, left, sdp_outbox_room(buffer)), &msg->msg_iter);
	pagefault_enable();
	if (!len) {
		if (!buffer->end)
			sdp_buffer_put(ssk, buffer);
		return fault_in(ssk, &msg->msg_iter);
	}
	if (!buffer->end) {
		list_add_tail(&buffer->link, &out->buffers);
		charge(ssk, buffer->size);
	}
	buffer->end += len;
	out->written += len;
	if (!out->next)
		out->next = buffer;
	return len;
}

static int wait_for_room(struct sdp_sock *ssk, long *timeout)
{
	struct sock *sk = sdp_to_sk(ssk);
	int ret;

	ssk->out.pushed = ssk->out.written;
	sdp_progress(ssk);
	if (sk_stream_memory_free(sk) || (sk->sk_shutdown & SEND_SHUTDOWN))
		return 0;
	ret = sdp_wait(ssk, timeout);
	if (ret == -EAGAIN) {
		sk_set_bit(SOCKWQ_ASYNC_NOSPACE, sk);
		set_bit(SOCK_NOSPACE, &sk->sk_socket->flags);
	}
	return ret;
}

/* Returns how much has been taken, which may be nothing yet. */
static ssize_t send_some(struct sdp_sock *ssk, struct msghdr *msg, long *timeout, bool *may_offer)
{
	struct sock *sk = sdp_to_sk(ssk);
	struct sdp_buffer *buffer;
	int ret;

	if (sk->sk_err || (sk->sk_shutdown & SEND_SHUTDOWN))
		return -EPIPE;
	if (ssk->state == SDP_CONNECTING)
		return sdp_wait(ssk, timeout);
	if (sk->sk_state != TCP_ESTABLISHED && sk->sk_state != TCP_CLOSE_WAIT)
		return -EPIPE;
	if (!msg_data_left(msg))
		return -ENODATA;
	if (ssk->link)
		ssk->link->sizes.resting = false;
	sdp_note_activity(ssk);
	if (*may_offer && sdp_source_suits(ssk, msg, *timeout))
		return sdp_source_send(ssk, msg, timeout, may_offer);
	buffer = open_buffer(&ssk->out);
	if (!buffer && !sk_stream_memory_free(sk))
		return wait_for_room(ssk, timeout);
	ret = copy_some(ssk, msg, buffer);
	/* Let the device begin. */
	if (ret > 0 && msg_data_left(msg)) {
		ssk->out.more = true;
		sdp_progress(ssk);
	}
	return ret;
}

int sdp_sendmsg(struct socket *sock, struct msghdr *msg, size_t len)
{
	struct sock *sk = sock->sk;
	long timeout = sock_sndtimeo(sk, msg->msg_flags & MSG_DONTWAIT);
	struct sdp_sock *ssk = sdp_sk(sk);
	struct sdp_outbox *out = &ssk->out;
	bool may_offer = true;
	size_t taken = 0;
	ssize_t ret;

	if (msg->msg_flags & MSG_FASTOPEN)
		return -EOPNOTSUPP;
	sdp_enter(ssk);
	sk_clear_bit(SOCKWQ_ASYNC_NOSPACE, sk);
	do {
		ret = send_some(ssk, msg, &timeout, &may_offer);
		taken += max_t(ssize_t, ret, 0);
	} while (ret >= 0 && (!taken || msg_data_left(msg)));

	if (taken && (msg->msg_flags & MSG_OOB) && out->next) {
		out->urgent = true;
		out->urgent_end = out->written;
		out->pushed = out->written;
	}
	out->more = msg->msg_flags & MSG_MORE;
	if (taken || ret == -ENODATA)
		ret = taken;
	else
		ret = sk_stream_error(sk, msg->msg_flags, ret);
	sdp_progress(ssk);
	sdp_leave(ssk);
	return ret;
}
