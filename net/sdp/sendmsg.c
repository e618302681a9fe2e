// SPDX-License-Identifier: GPL-2.0
/* sendmsg(), and the tx_queue that it writes to. */
#include <linux/uaccess.h>

#include "link.h"

static void sdp_tx_queue_charge(struct sdp_sock *ssk, int memory)
{
	sk_wmem_queued_add(sdp_to_sk(ssk), memory);
}

/* sk_stream_memory_free() calls this after its own test of SO_SNDBUF. */
bool sdp_stream_memory_free(const struct sock *sk, int wake)
{
	return !READ_ONCE(sk->sk_wmem_queued) || !sdp_memory_under_pressure(&sdp_sk(sk)->quota);
}

/* The socket's sk_write_space callback. The kernel also calls it when SO_SNDBUF changes. */
void sdp_write_space(struct sock *sk)
{
	struct socket *sock = sk->sk_socket;

	if (!sock || !sk_stream_is_writeable(sk))
		return;
	sdp_wake_callers(sdp_sk(sk));
	/* Pairs with sdp_poll_is_writeable(), which sets the bit and then tests again. */
	smp_mb();
	if (!test_bit(SOCK_NOSPACE, &sock->flags))
		return;
	clear_bit(SOCK_NOSPACE, &sock->flags);
	wake_up_interruptible_poll(&sock->wq.wait, EPOLLOUT | EPOLLWRNORM | EPOLLWRBAND);
	if (!(sk->sk_shutdown & SEND_SHUTDOWN))
		sk_wake_async(sk, SOCK_WAKE_SPACE, POLL_OUT);
}

/* The send of the oldest message with payload, @len bytes of it, has completed. */
void sdp_tx_queue_complete(struct sdp_sock *ssk, u32 len)
{
	struct sdp_buffer *buffer =
		list_first_entry(&ssk->tx_queue.buffers, struct sdp_buffer, node);

	ssk->tx_queue.completed += len;
	sdp_delivery_update(ssk, len);
	buffer->start += len;
	if (buffer->start == buffer->end) {
		list_del(&buffer->node);
		sdp_tx_queue_charge(ssk, -buffer->size);
		sdp_buffer_put(ssk, buffer);
		sdp_write_space(sdp_to_sk(ssk));
	}
}

void sdp_tx_queue_purge(struct sdp_sock *ssk, struct list_head *to)
{
	list_splice(&ssk->tx_queue.buffers, to);
	memset(&ssk->tx_queue, 0, sizeof(ssk->tx_queue));
	INIT_LIST_HEAD(&ssk->tx_queue.buffers);
	sdp_tx_queue_charge(ssk, -sdp_to_sk(ssk)->sk_wmem_queued);
}

static struct sdp_buffer *sdp_tx_queue_tail_with_space(struct sdp_tx_queue *txq)
{
	struct sdp_buffer *last = list_last_entry(&txq->buffers, struct sdp_buffer, node);

	return !list_empty(&txq->buffers) && sdp_tx_buffer_space(last) ? last : NULL;
}

static u32 sdp_send_buffer_size(struct sock *sk, size_t left)
{
	return left > 2 * SDP_SMALL_BUFFER && READ_ONCE(sk->sk_sndbuf) >= 2 * SDP_LARGE_BUFFER &&
	       !sdp_memory_under_pressure(&sdp_sk(sk)->quota) ? SDP_LARGE_BUFFER : SDP_SMALL_BUFFER;
}

/*
 * Fault the user's pages in with the socket unlocked. Userspace can make a fault last as long as it
 * likes, and removing a device needs the lock.
 */
static int sdp_send_fault_in(struct sdp_sock *ssk, struct iov_iter *iter)
{
	size_t len = min_t(size_t, iov_iter_count(iter), SDP_LARGE_BUFFER), missing;

	if (!user_backed_iter(iter) || fatal_signal_pending(current))
		return -EFAULT;
	sdp_call_end(ssk);
	missing = fault_in_iov_iter_readable(iter, len);
	cond_resched();
	sdp_call_begin(ssk);
	return missing == len ? -EFAULT : 0;
}

/*
 * Copy some of @msg into @buffer, or into a new one if that is NULL. Returns how many bytes were
 * copied, which may be 0, or an errno.
 */
static int sdp_send_copy(struct sdp_sock *ssk, struct msghdr *msg, struct sdp_buffer *buffer)
{
	size_t left = msg_data_left(msg), len;
	struct sdp_tx_queue *txq = &ssk->tx_queue;

	if (!buffer)
		buffer = sdp_buffer_get(ssk, sdp_send_buffer_size(sdp_to_sk(ssk), left), false);
	/*
	 * The failure has put us under memory pressure, so the caller waits for the queue to drain.
	 */
	if (!buffer && !list_empty(&txq->buffers))
		return 0;
	if (!buffer)
		buffer = sdp_buffer_get(ssk, SDP_SMALL_BUFFER, true);
	if (!buffer)
		return sdp_fail(ssk, CM_REASON_NO_MEMORY, -ENOMEM);
	pagefault_disable();
	len = copy_from_iter(buffer->data + buffer->end,
			     min_t(size_t, left, sdp_tx_buffer_space(buffer)), &msg->msg_iter);
	pagefault_enable();
	if (!len) {
		if (!buffer->end)
			sdp_buffer_put(ssk, buffer);
		return sdp_send_fault_in(ssk, &msg->msg_iter);
	}
	if (!buffer->end) {
		list_add_tail(&buffer->node, &txq->buffers);
		sdp_tx_queue_charge(ssk, buffer->size);
	}
	buffer->end += len;
	txq->written += len;
	if (!txq->next)
		txq->next = buffer;
	return len;
}

static int sdp_send_wait_for_space(struct sdp_sock *ssk, long *timeout)
{
	struct sock *sk = sdp_to_sk(ssk);
	int ret;

	ssk->tx_queue.pushed = ssk->tx_queue.written;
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

/* Take one step of a sendmsg(). Returns how many bytes it took, which may be 0, or an errno. */
static ssize_t sdp_send_chunk(struct sdp_sock *ssk, struct msghdr *msg, long *timeout,
			      bool *may_zcopy)
{
	struct sock *sk = sdp_to_sk(ssk);
	struct sdp_buffer *buffer;
	int ret;

	if (READ_ONCE(sdp_error_sk(ssk)->sk_err) || (sk->sk_shutdown & SEND_SHUTDOWN))
		return -EPIPE;
	if (sdp_is_connecting(ssk))
		return sdp_wait(ssk, timeout);
	if (sk->sk_state != TCP_ESTABLISHED && sk->sk_state != TCP_CLOSE_WAIT)
		return -EPIPE;
	if (!msg_data_left(msg))
		return -ENODATA;
	if (ssk->link) {
		ssk->link->resize.idle = false;
		ssk->link->resize.dormant = false;
	}
	sdp_arm_idle_timer(ssk);
	sdp_arm_user_timer(ssk);
	if (*may_zcopy && sdp_source_should_zcopy(ssk, msg, *timeout))
		return sdp_source_send(ssk, msg, timeout, may_zcopy);
	buffer = sdp_tx_queue_tail_with_space(&ssk->tx_queue);
	if (!buffer && !sk_stream_memory_free(sk))
		return sdp_send_wait_for_space(ssk, timeout);
	ret = sdp_send_copy(ssk, msg, buffer);
	/* Let the device start sending while we copy the rest. */
	if (ret > 0 && msg_data_left(msg)) {
		ssk->tx_queue.more = true;
		sdp_progress(ssk);
	}
	return ret;
}

int sdp_sendmsg(struct socket *sock, struct msghdr *msg, size_t len)
{
	struct sock *sk = sock->sk;
	long timeout = sock_sndtimeo(sk, msg->msg_flags & MSG_DONTWAIT);
	struct sdp_sock *ssk = sdp_sk(sk);
	struct sdp_tx_queue *txq = &ssk->tx_queue;
	bool may_zcopy = true;
	size_t accepted = 0;
	ssize_t ret;

	if (msg->msg_flags & MSG_FASTOPEN)
		return -EOPNOTSUPP;
	sdp_call_begin(ssk);
	sk_clear_bit(SOCKWQ_ASYNC_NOSPACE, sk);
	do {
		ret = sdp_send_chunk(ssk, msg, &timeout, &may_zcopy);
		accepted += max_t(ssize_t, ret, 0);
	} while (ret >= 0 && (!accepted || msg_data_left(msg)));

	if (accepted && (msg->msg_flags & MSG_OOB) && txq->next) {
		txq->urgent = true;
		txq->urgent_end = txq->written;
		txq->pushed = txq->written;
	}
	txq->more = msg->msg_flags & MSG_MORE;
	if (accepted || ret == -ENODATA)
		ret = accepted;
	else
		ret = sk_stream_error(sdp_error_sk(ssk), msg->msg_flags, ret);
	sdp_progress(ssk);
	sdp_call_end(ssk);
	return ret;
}
