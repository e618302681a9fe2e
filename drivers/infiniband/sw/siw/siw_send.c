// SPDX-License-Identifier: GPL-2.0
/*
 * Builds the kernel's siw_qp_tx.c, with some of its names redefined to call our wrappers.
 *
 * After each segment siw checks whether the connection is ending, and if so fails the work request,
 * even if that segment was its last. A peer that closes as soon as it has received a message would
 * thus make that very message fail. The wrappers complete it successfully.
 */
#include <linux/sched/mm.h>
#include <net/tcp.h>

#include "siw_guard.h"
#include "siw_verbs.h"

/* An FPDU up to this size is taken to be a bare header, or a consumer's control message. */
#define SIW_CONTROL_SIZE 128

/*
 * In a full memory cgroup, any TCP send starts the OOM killer. A consumer such as SDP has to answer
 * its peer even then, and that must not get the process killed. So small sends from kernel threads
 * may exceed the limit.
 */
static bool siw_may_exceed_cgroup(const struct sock *sk, size_t len)
{
#ifdef CONFIG_MEMCG
	return sk->sk_memcg && len <= SIW_CONTROL_SIZE && (current->flags & PF_KTHREAD);
#else
	return false;
#endif
}

/*
 * Replaces kernel_sendmsg(), and notes when a work request has been sent completely. siw sets
 * MSG_EOR only on the call that ends an FPDU with data. Shorter FPDUs do not have the problem.
 */
static int siw_tx_sendmsg(struct socket *sock, struct msghdr *msg, struct kvec *iov, size_t count,
			  size_t len)
{
	struct siw_qp *qp = sk_to_qp(sock->sk);
	bool last = (msg->msg_flags & MSG_EOR) &&
		    (qp->tx_ctx.pkt.ctrl.ddp_rdmap_ctrl & DDP_FLAG_LAST);
	bool exceeds = siw_may_exceed_cgroup(sock->sk, len);
	unsigned int flags = exceeds ? memalloc_noreclaim_save() : 0;
	int ret = kernel_sendmsg(sock, msg, iov, count, len);

	if (exceeds)
		memalloc_noreclaim_restore(flags);
	siw_guard_of(qp)->wqe_fully_sent = last && ret == len;
	return ret;
}

/*
 * siw calls this after each work request that has succeeded. After a failure it sends nothing more.
 */
static int siw_tx_activate_next(struct siw_qp *qp)
{
	siw_guard_of(qp)->wqe_fully_sent = false;
	return siw_activate_tx(qp);
}

static int siw_tx_complete(struct siw_qp *qp, struct siw_sqe *sqe, u32 bytes,
			   enum siw_wc_status status)
{
	if (!siw_guard_of(qp)->wqe_fully_sent)
		return siw_sqe_complete(qp, sqe, bytes, status);
	if (sqe->flags & SIW_WQE_SIGNALLED)
		return siw_sqe_complete(qp, sqe, bytes, SIW_WC_SUCCESS);
	return 0;
}

static void siw_tx_error_event(struct siw_qp *qp, enum ib_event_type type)
{
	if (!siw_guard_of(qp)->wqe_fully_sent)
		siw_qp_event(qp, type);
}

/*
 * Replaces siw_qp_cm_drop() on the send path, here and in siw_verbs.c, and always defers to
 * siw_cm_wq. That path does not hold the QP's lock for writing, so if it released the socket
 * itself, another thread could still be sending on it.
 */
void siw_qp_cm_drop_later(struct siw_qp *qp, int schedule)
{
	siw_qp_cm_drop(qp, 1);
}

#define siw_qp_cm_drop siw_qp_cm_drop_later
#define kernel_sendmsg siw_tx_sendmsg
#define siw_activate_tx siw_tx_activate_next
#define siw_sqe_complete siw_tx_complete
#define siw_qp_event siw_tx_error_event
#include "siw_qp_tx.c"

/*
 * siw_verbs.c calls this in place of siw_qp_sq_process(). In a system call, siw copies a short
 * message through the caller's mapping with the QP locked. A page fault can take for ever, and
 * siw_cm_wq's single thread may need that lock. So use the MR's pinned pages, as siw does for every
 * other message.
 */
int siw_sq_process_pinned(struct siw_qp *qp)
{
	qp->tx_ctx.in_syscall = 0;
	return siw_qp_sq_process(qp);
}
