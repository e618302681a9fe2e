// SPDX-License-Identifier: GPL-2.0
/*
 * A wrapper for the work items of siw_cm_wq, the single thread that runs all of siw's connections.
 */

/*
 * One read can consume the data that two work items were queued for. The second item would then
 * block in its read, and stop the only thread.
 */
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

/* siw would report all the private data that the header has announced, read or not. */
static void siw_hide_partial_reply(struct siw_cep *cep)
{
	siw_cep_set_inuse(cep);
	if (cep->state == SIW_EPSTATE_AWAIT_MPAREP)
		cep->mpa.hdr.params.pd_len = 0;
	siw_cep_set_free(cep);
}

/* siw takes a FIN right after a bare header for a malformed Reply, even if that is a reject. */
static bool siw_has_unread_reply(struct siw_cep *cep)
{
	bool unread = false;

	siw_cep_set_inuse(cep);
	if (cep->sock && cep->state == SIW_EPSTATE_AWAIT_MPAREP) {
		struct sock *sk = cep->sock->sk;

		lock_sock(sk);
		unread = tcp_inq(sk) > 0 &&
			 cep->mpa.bytes_rcvd + tcp_inq(sk) > sizeof(struct mpa_rr);
		release_sock(sk);
	}
	siw_cep_set_free(cep);
	return unread;
}

/*
 * siw ignores data that TCP delivers together with a FIN. Use the close's work item to read it,
 * and then queue the close again. Each round consumes some of the data.
 */
static void siw_read_reply_before_close(struct siw_cm_work *work)
{
	struct siw_cep *cep = work->cep;

	work->type = SIW_CM_WORK_READ_MPAHDR;
	siw_orig_work_handler(&work->work.work);
	if (READ_ONCE(cep->state) != SIW_EPSTATE_CLOSED)
		siw_cm_queue_work(cep, SIW_CM_WORK_PEER_CLOSE);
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
		/*
		 * Free the work item before accepting. A client that arrived when no item was free
		 * is then among those that are accepted now.
		 */
		siw_skip_work(work);
		siw_accept_backlog(cep);
		break;
	case SIW_CM_WORK_READ_MPAHDR:
		/*
		 * Once the connection is established, siw would read here without the socket's
		 * lock.
		 */
		if (READ_ONCE(cep->state) == SIW_EPSTATE_RDMA_MODE || siw_mpa_read_would_block(cep))
			siw_skip_work(work);
		else
			siw_orig_work_handler(item);
		/*
		 * siw ignores data that arrives while the QP is moving to RTS, and a FIN that
		 * arrives while no work item is free.
		 */
		siw_cep_replay_callbacks(cep);
		break;
	case SIW_CM_WORK_PEER_CLOSE:
		if (siw_has_unread_reply(cep)) {
			siw_read_reply_before_close(work);
			break;
		}
		siw_hide_partial_reply(cep);
		/*
		 * Receive first: siw may have ignored, during the accept, what the peer sent before
		 * it closed.
		 */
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
