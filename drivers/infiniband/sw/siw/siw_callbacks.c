// SPDX-License-Identifier: GPL-2.0
/* The callbacks of siw's sockets. TCP calls each with the socket locked. */

/* siw's take sk_callback_lock, as softirqs do. TCP also calls them with softirqs on. */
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

/* Unlike the callback for all later messages, siw's would receive while the QP is flushed. */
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
 * siw frees the endpoint of a socket that ends, though siw_destroy_listen() still needs a
 * listener's. A connection points at that one too, until siw has accepted it.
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

/* Nobody waits on a socket that is not accepted, and its listener's endpoint may be gone. */
static void siw_cm_llp_error_report(struct sock *sk)
{
	read_lock_bh(&sk->sk_callback_lock);
	if (sk->sk_socket)
		siw_orig_error_report(sk);
	read_unlock_bh(&sk->sk_callback_lock);
}

/* Tell new callbacks what they have missed. The socket is locked. */
static void siw_replay_callbacks(struct sock *sk)
{
	if (tcp_inq(sk) > 0)
		sk->sk_data_ready(sk);
	if (sk->sk_state != TCP_ESTABLISHED)
		sk->sk_state_change(sk);
}

/* The same for an endpoint, if its connection is established. */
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
 * The callbacks use the endpoint's QP and id, which siw lets go of before the socket. After
 * this none is running or will run. sk_user_data stays, for siw_socket_disassoc().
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

/* On siw_cm_wq. The endpoint is not in use, but CLOSED, so nobody else takes its socket. */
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
