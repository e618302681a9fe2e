// SPDX-License-Identifier: GPL-2.0
/* What is done before and after each work item of siw's one connection thread. */

/* One read can take what two items were queued for. The second would stop siw's one thread. */
static bool siw_mpa_read_would_block(struct siw_cep *cep)
{
	bool would_block = false;

	siw_cep_set_inuse(cep);
	if (cep->sock && (siw_awaits_request(cep) || cep->state == SIW_EPSTATE_AWAIT_MPAREP)) {
		struct sock *sk = cep->sock->sk;

		lock_sock(sk);
		would_block = sk->sk_state == TCP_ESTABLISHED && tcp_inq(sk) <= 0;
		release_sock(sk);
	}
	siw_cep_set_free(cep);
	return would_block;
}

static void siw_skip_work(struct siw_cm_work *work)
{
	struct siw_cep *cep = work->cep;

	siw_put_work(work);
	siw_cep_put(cep);
}

static void siw_cm_work_handler(struct work_struct *item)
{
	struct siw_cm_work *work = container_of(item, struct siw_cm_work, work.work);
	struct siw_cep *cep = work->cep;

	siw_cep_get(cep);
	switch (work->type) {
	case SIW_CM_WORK_ACCEPT:
		/* Free the item first: a client that found none is then among those waiting. */
		siw_skip_work(work);
		siw_accept_backlog(cep);
		break;
	case SIW_CM_WORK_READ_MPAHDR:
		/* Once established, siw would read without the socket's lock. */
		if (READ_ONCE(cep->state) == SIW_EPSTATE_RDMA_MODE || siw_mpa_read_would_block(cep))
			siw_skip_work(work);
		else
			siw_orig_work_handler(item);
		/* Data is ignored while the QP goes to RTS, and a FIN while no item is free. */
		siw_cep_replay_callbacks(cep);
		break;
	case SIW_CM_WORK_PEER_CLOSE:
		/* What the peer sent before it closed may have been ignored during the accept. */
		siw_cep_replay_callbacks(cep);
		fallthrough;
	case SIW_CM_WORK_MPATIMEOUT:
		if (siw_awaits_request(cep))
			siw_drop_client(cep);
		fallthrough;
	default:
		siw_orig_work_handler(item);
	}
	siw_cep_put(cep);
}
