// SPDX-License-Identifier: GPL-2.0
/* Wrappers for the callbacks of siw's sockets. TCP calls each with the socket locked. */

/*
 * siw's callbacks take sk_callback_lock, which softirqs take too, without disabling them. TCP also
 * calls them from process context, so we disable softirqs here.
 */
static void siw_call_bh(void (*callback)(struct sock *sk), struct sock *sk)
{
	local_bh_disable();
	callback(sk);
	local_bh_enable();
}

static void siw_cm_llp_data_ready(struct sock *sk)
{
	siw_call_bh(siw_orig_cm_data_ready, sk);
}

static void siw_qp_data_ready_bh(struct sock *sk)
{
	siw_call_bh(siw_qp_llp_data_ready, sk);
}

static void siw_qp_write_space_bh(struct sock *sk)
{
	siw_call_bh(siw_qp_llp_write_space, sk);
}

/*
 * siw's callback for the RTR message does not take the QP's state lock, as the one for all later
 * messages does. It would receive while the QP is being flushed.
 */
static void siw_rtr_data_ready(struct sock *sk)
{
	struct siw_qp *qp = sk_to_qp(sk);

	if (!down_read_trylock(&qp->state_lock))
		return;
	if (qp->attrs.state == SIW_QP_STATE_RTS)
		siw_call_bh(siw_orig_rtr_data_ready, sk);
	up_read(&qp->state_lock);
}

/*
 * When a socket's connection ends, siw frees the endpoint in its sk_user_data. That is wrong for a
 * listener, whose endpoint siw_destroy_listen() still needs, and for a connection that siw has not
 * accepted yet, which still points to the listener's endpoint. So for such sockets only the change
 * to ESTABLISHED is passed on.
 */
static void siw_cm_llp_state_change(struct sock *sk)
{
	struct siw_cep *cep;
	bool has_own_cep;

	read_lock_bh(&sk->sk_callback_lock);
	cep = sk_to_cep(sk);
	has_own_cep = cep && sk->sk_socket && sk->sk_socket == READ_ONCE(cep->sock) &&
		      READ_ONCE(cep->state) != SIW_EPSTATE_LISTENING;
	read_unlock_bh(&sk->sk_callback_lock);
	if (has_own_cep || sk->sk_state == TCP_ESTABLISHED)
		siw_call_bh(siw_orig_state_change, sk);
}

/*
 * Skip a socket that has not been accepted. Nobody waits on it, and it points to the listener's
 * endpoint, which may have been freed.
 */
static void siw_cm_llp_error_report(struct sock *sk)
{
	read_lock_bh(&sk->sk_callback_lock);
	if (sk->sk_socket)
		siw_orig_error_report(sk);
	read_unlock_bh(&sk->sk_callback_lock);
}

/*
 * Call newly installed callbacks for any data or close that they have missed. The socket is locked.
 */
static void siw_replay_callbacks(struct sock *sk)
{
	if (tcp_inq(sk) > 0)
		sk->sk_data_ready(sk);
	if (sk->sk_state != TCP_ESTABLISHED)
		sk->sk_state_change(sk);
}

/* Replay the missed callbacks of an endpoint, if its connection is established. */
static void siw_cep_replay_callbacks(struct siw_cep *cep)
{
	siw_cep_set_inuse(cep);
	if (cep->sock && cep->state == SIW_EPSTATE_RDMA_MODE) {
		lock_sock(cep->sock->sk);
		siw_replay_callbacks(cep->sock->sk);
		release_sock(cep->sock->sk);
	}
	siw_cep_set_free(cep);
}

/*
 * Restore TCP's callbacks. siw's use the endpoint's QP and id, which siw releases before the
 * socket. On return none of them is running or will run. sk_user_data stays set, because
 * siw_socket_disassoc() needs it.
 */
static void siw_stop_callbacks(struct siw_cep *cep)
{
	struct sock *sk;

	if (!cep->sock)
		return;
	sk = cep->sock->sk;
	lock_sock(sk);
	write_lock_bh(&sk->sk_callback_lock);
	siw_sk_restore_upcalls(sk, cep);
	sk->sk_user_data = cep;
	write_unlock_bh(&sk->sk_callback_lock);
	release_sock(sk);
}

/*
 * Replaces siw_qp_llp_close() on siw_cm_wq. The endpoint is not marked in use, but it is CLOSED, so
 * no other task takes its socket.
 */
static void siw_close_qp(struct siw_cep *cep, struct siw_qp *qp)
{
	siw_stop_callbacks(cep);
	siw_qp_close_and_flush(qp);
}

void siw_qp_cm_drop(struct siw_qp *qp, int schedule)
{
	struct siw_cep *cep = READ_ONCE(qp->cep);

	if (cep && !schedule) {
		siw_cep_set_inuse(cep);
		if (cep->state != SIW_EPSTATE_CLOSED)
			siw_stop_callbacks(cep);
		siw_cep_set_free(cep);
	}
	siw_orig_qp_cm_drop(qp, schedule);
}
