// SPDX-License-Identifier: GPL-2.0
/*
 * Wrappers for siw's listeners. They handle clients that connect or close before siw is ready for
 * them, that never send an MPA Request, or that overflow the backlog.
 */

/**
 * struct siw_orphan_scan - a scan of a device for clients whose listener has been destroyed
 * @work: runs on siw_cm_wq, whose single thread is the only one to touch such endpoints
 * @sdev: the device; constant
 */
struct siw_orphan_scan {
	struct work_struct work;
	struct siw_device *sdev;
};

/* Restore TCP's callbacks first: a socket that is closing may outlive the listener's endpoint. */
static void siw_release_dead_client(struct socket *sock, struct siw_cep *listener)
{
	struct sock *sk = sock->sk;

	lock_sock(sk);
	write_lock_bh(&sk->sk_callback_lock);
	siw_sk_restore_upcalls(sk, listener);
	write_unlock_bh(&sk->sk_callback_lock);
	release_sock(sk);
	sock_release(sock);
}

/*
 * Replaces kernel_accept(), and skips connections that have already ended, since siw gets no
 * callback for those. One that ends just after this is cleaned up by the MPA timer or, once its
 * Request has been read, by the accept or reject.
 */
static int siw_accept_if_open(struct socket *listener, struct socket **sock, int flags)
{
	for (;;) {
		int ret = kernel_accept(listener, sock, flags);

		if (ret)
			return ret;
		if (READ_ONCE((*sock)->sk->sk_state) == TCP_ESTABLISHED)
			break;
		siw_release_dead_client(*sock, sk_to_cep(listener->sk));
		*sock = NULL;
		cond_resched();
	}
	/* No read may ever block the single thread of siw_cm_wq. */
	WRITE_ONCE((*sock)->sk->sk_rcvtimeo, 0);
	return 0;
}

static bool siw_has_unread_bytes(struct sock *sk)
{
	bool has_bytes;

	lock_sock(sk);
	has_bytes = tcp_inq(sk) > 0;
	release_sock(sk);
	return has_bytes;
}

/*
 * siw reads from a new socket at once if it holds any receive memory. That may be an out-of-order
 * segment, which cannot be read yet.
 */
static bool siw_mpa_request_is_readable(struct socket *sock, const atomic_t *rmem_alloc)
{
	return atomic_read(rmem_alloc) && siw_has_unread_bytes(sock->sk);
}

/*
 * Accept every client that is waiting; runs on siw_cm_wq. siw accepts one client for each work item
 * and has only as many items as the backlog, while TCP queues one more.
 */
static void siw_accept_backlog(struct siw_cep *listener)
{
	u32 waiting = 0;

	siw_cep_set_inuse(listener);
	if (listener->state == SIW_EPSTATE_LISTENING)
		waiting = READ_ONCE(listener->sock->sk->sk_ack_backlog);
	while (waiting--) {
		siw_accept_newconn(listener);
		cond_resched();
	}
	siw_cep_set_free(listener);
}

/*
 * siw's socket listens before its endpoint is LISTENING, and a client that arrives in between is
 * ignored. So queue one accept after the listen.
 */
int siw_guarded_create_listen(struct iw_cm_id *id, int backlog)
{
	int ret = siw_create_listen(id, backlog);
	struct list_head *listeners = id->provider_data;

	if (!ret)
		siw_cm_queue_work(list_last_entry(listeners, struct siw_cep, listenq),
				  SIW_CM_WORK_ACCEPT);
	return ret;
}

static bool siw_awaits_request(const struct siw_cep *cep)
{
	return cep->listen_cep && cep->state == SIW_EPSTATE_AWAIT_MPAREQ;
}

/*
 * Drop a client that has sent no MPA Request; runs on siw_cm_wq. siw's own code for that leaks the
 * endpoint's initial reference.
 */
static void siw_drop_client(struct siw_cep *cep)
{
	struct socket *sock = cep->sock;

	siw_cancel_mpatimer(cep);
	cep->state = SIW_EPSTATE_CLOSED;
	siw_socket_disassoc(sock);
	sock_release(sock);
	cep->sock = NULL;
	siw_cep_put(cep->listen_cep);
	cep->listen_cep = NULL;
	siw_cep_put(cep);
}

static void siw_drop_orphans(struct work_struct *item)
{
	struct siw_device *sdev = container_of(item, struct siw_orphan_scan, work)->sdev;
	struct siw_cep *cep, *next;
	LIST_HEAD(orphans);

	/* Only a listener's endpoint uses listenq otherwise, so it is free for our list. */
	spin_lock_irq(&sdev->lock);
	list_for_each_entry(cep, &sdev->cep_list, devq)
		if (siw_awaits_request(cep) &&
		    READ_ONCE(cep->listen_cep->state) == SIW_EPSTATE_CLOSED)
			list_add(&cep->listenq, &orphans);
	spin_unlock_irq(&sdev->lock);

	list_for_each_entry_safe(cep, next, &orphans, listenq) {
		list_del_init(&cep->listenq);
		siw_drop_client(cep);
	}
}

/* An endpoint holds neither its device nor the module, so no client's may outlive the listener. */
int siw_guarded_destroy_listen(struct iw_cm_id *id)
{
	struct siw_orphan_scan scan = { .sdev = to_siw_dev(id->device) };
	int ret = siw_destroy_listen(id);

	INIT_WORK_ONSTACK(&scan.work, siw_drop_orphans);
	queue_work(siw_cm_wq, &scan.work);
	flush_work(&scan.work);
	destroy_work_on_stack(&scan.work);
	/* Work that the sockets queued before they were dropped still holds their endpoints. */
	flush_workqueue(siw_cm_wq);
	return ret;
}
