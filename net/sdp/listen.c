// SPDX-License-Identifier: GPL-2.0
/*
 * listen() and accept(). A connect request gets a child socket, and so a QP, only when the backlog
 * has room for it. The child then completes its connection in its own work item, and never takes
 * the listener's socket lock.
 */
#include <compat/kernel.h>

#include "hybrid/hybrid.h"
#include "iwarp/iwarp.h"
#include "link.h"

/* As in TCP, a backlog of 0 has room for one connection. */
bool sdp_listener_has_room(struct sdp_sock *ssk)
{
	return READ_ONCE(ssk->accept_queue.nr_children) <= sdp_to_sk(ssk)->sk_max_ack_backlog;
}

/*
 * Create a child for a request. The caller then gives it its id or TCP socket, and queues its work.
 */
struct sdp_sock *sdp_listener_create_child(struct sdp_sock *ssk, const union sdp_address *local,
					   const union sdp_address *peer,
					   const struct sdp_hello *hello)
{
	struct sdp_accept_queue *queue = &ssk->accept_queue;
	struct sdp_sock *child;

	if (ssk->hybrid)
		sdp_hybrid_copy_options(ssk);
	if (sdp_has_filter(ssk) || (ssk->hybrid && sdp_hybrid_needs_tcp(ssk))) {
		sdp_fail(ssk, CM_REASON_BAD_VALUE, -EOPNOTSUPP);
		return NULL;
	}
	child = sdp_sock_clone(ssk);
	if (!child) {
		sdp_fail(ssk, CM_REASON_NO_MEMORY, -ENOMEM);
		return NULL;
	}
	sock_hold(sdp_to_sk(ssk));
	child->parent = ssk;
	child->accepted = true;
	child->owner_cred = get_cred(ssk->owner_cred);
	child->hello = *hello;
	child->target = *peer;
	child->local = *local;
	sdp_address_set_port(&child->local, sdp_address_port(&ssk->local));
	sdp_set_sock_name(child, &child->local);
	sdp_set_peer_name(child, peer);

	spin_lock(&queue->lock);
	list_add_tail(&child->child_node, &queue->connecting);
	WRITE_ONCE(queue->nr_children, queue->nr_children + 1);
	spin_unlock(&queue->lock);
	return child;
}

static bool sdp_listener_admit_request(struct sdp_sock *ssk, struct sdp_cm *request)
{
	struct rdma_addr *addresses = &request->id->route.addr;
	union sdp_address local, peer;
	struct sdp_sock *child, *chosen;
	struct sdp_hello hello;
	enum cm_reason reason;

	reason = sdp_hello_decode(request->data, request->data_len, SDP_HELLO, false, &hello);
	sdp_address_copy(&local, &addresses->src_addr);
	sdp_address_copy(&peer, &addresses->dst_addr);
	/*
	 * This also refuses an IPv6 request with v4-mapped addresses, sent to pose as another host.
	 */
	if (!reason && (local.any.sa_family != addresses->src_addr.ss_family ||
			peer.any.sa_family != addresses->dst_addr.ss_family ||
			!sdp_address_is_reachable(&peer)))
		reason = CM_REASON_IP_HEADER_ADDRESS;
	if (!reason && !sdp_cm_matches_bound_dev(request, ssk))
		reason = CM_REASON_SDP_OTHER_INTERFACE;
	if (reason) {
		sdp_fail(ssk, reason, -ECONNREFUSED);
		return false;
	}
	chosen = sdp_firewall_check_request(ssk, &local, &peer, &addresses->dev_addr, &reason);
	if (!chosen) {
		if (reason == CM_REASON_NO_LISTENER)
			rdma_set_id_optional(request->id);
		rdma_note_failure(request->id, reason, -ECONNREFUSED);
		return false;
	}
	if (chosen != ssk) {
		bool passed = sdp_cm_pass_request(chosen, request);

		sdp_hybrid_unlock_listener(chosen);
		return passed;
	}
	child = sdp_listener_create_child(ssk, &local, &peer, &hello);
	if (!child)
		return false;
	/*
	 * Lock the child: a CM event could otherwise start and end it before we are done with it.
	 */
	lock_sock_nested(sdp_to_sk(child), SINGLE_DEPTH_NESTING);
	child->cm = request;
	sdp_cm_set_owner(request, child);
	sdp_queue_work(child);
	release_sock(sdp_to_sk(child));
	return true;
}

/* Admit the waiting requests that the backlog has room for. Called by the work item. */
void sdp_listener_process(struct sdp_sock *ssk)
{
	struct sdp_cm *request, *next;

	sdp_cm_collect_requests(ssk);
	list_for_each_entry_safe(request, next, &ssk->accept_queue.deferred, node) {
		bool gone = sdp_cm_has_ended(request);

		if (!gone && !sdp_listener_has_room(ssk))
			continue;
		sdp_cm_dequeue_request(ssk, request);
		if (gone || !sdp_listener_admit_request(ssk, request))
			sdp_cm_destroy(request);
		cond_resched();
	}
	sdp_tcp_listener_process(ssk);
}

static void sdp_child_abort(struct sdp_sock *child)
{
	list_del_init(&child->child_node);
	/* Hold the child, which may be freed at any time once the bit is set. */
	sock_hold(sdp_to_sk(child));
	/* The reference must be visible before the work item sees the bit. */
	smp_mb__before_atomic();
	set_bit(SDP_CHILD_ABORTED, &child->flags);
	sdp_queue_work(child);
	sock_put(sdp_to_sk(child));
}

/* Make every child that has not been accepted reset its connection. */
void sdp_listener_abort_children(struct sdp_sock *ssk)
{
	struct sdp_accept_queue *queue = &ssk->accept_queue;
	struct sdp_sock *child, *next;

	spin_lock(&queue->lock);
	list_splice_init(&queue->ready, &queue->connecting);
	list_for_each_entry_safe(child, next, &queue->connecting, child_node)
		sdp_child_abort(child);
	WRITE_ONCE(queue->nr_children, 0);
	WRITE_ONCE(sdp_to_sk(ssk)->sk_ack_backlog, 0);
	spin_unlock(&queue->lock);
}

/* The child is connected: offer it to accept(), unless its listener has aborted it. */
void sdp_child_ready(struct sdp_sock *child)
{
	struct sdp_sock *parent = child->parent;
	struct sock *sk = sdp_to_sk(parent);
	bool wanted;

	spin_lock(&parent->accept_queue.lock);
	wanted = !list_empty(&child->child_node);
	if (wanted) {
		list_move_tail(&child->child_node, &parent->accept_queue.ready);
		sk_acceptq_added(sk);
	}
	spin_unlock(&parent->accept_queue.lock);
	if (wanted) {
		sk->sk_data_ready(sk);
		sdp_request_progress(parent);
	}
}

/* The child has failed before it was connected: free its place in the backlog. */
void sdp_child_failed(struct sdp_sock *child)
{
	struct sdp_accept_queue *queue = &child->parent->accept_queue;

	spin_lock(&queue->lock);
	if (!list_empty(&child->child_node)) {
		WRITE_ONCE(queue->nr_children, queue->nr_children - 1);
		sdp_child_abort(child);
	}
	spin_unlock(&queue->lock);
	sdp_queue_work(child->parent);
}

static struct sdp_sock *sdp_accept_dequeue(struct sdp_sock *ssk)
{
	struct sdp_accept_queue *queue = &ssk->accept_queue;
	bool was_full = !sdp_listener_has_room(ssk);
	struct sdp_sock *child;

	spin_lock(&queue->lock);
	child = list_first_entry_or_null(&queue->ready, struct sdp_sock, child_node);
	if (child) {
		list_del_init(&child->child_node);
		WRITE_ONCE(queue->nr_children, queue->nr_children - 1);
		sk_acceptq_removed(sdp_to_sk(ssk));
	}
	spin_unlock(&queue->lock);
	if (child && was_full)
		sdp_queue_work(ssk);
	return child;
}

int sdp_accept(struct socket *sock, struct socket *new, int flags)
{
	long timeout = sock_rcvtimeo(sock->sk, flags & O_NONBLOCK);
	struct sdp_sock *ssk = sdp_sk(sock->sk), *child = NULL;
	int ret = 0;

	sdp_call_begin(ssk);
	while (!ret && !(child = sdp_accept_dequeue(ssk)))
		ret = ssk->state == SDP_LISTENING ? sdp_wait(ssk, &timeout) : -EINVAL;
	sdp_call_end(ssk);
	if (ret)
		return ret;

	lock_sock(sdp_to_sk(child));
	child->parent = NULL;
	cm_route_all_options_to_ops(new, true);
	sock_graft(sdp_to_sk(child), new);
	new->state = SS_CONNECTED;
	sdp_owner_save_cred(child, new);
	/* If this fails, reset: the traffic must not continue as that of the listener's owner. */
	if (sdp_owner_set_cred(child)) {
		sdp_fail(child, CM_REASON_NO_MEMORY, -ENOMEM);
		sdp_step(child, SDP_FAULT, ECONNRESET);
		sdp_queue_work(child);
	}
	release_sock(sdp_to_sk(child));
	sock_put(sock->sk);
	return 0;
}

static int sdp_listen_start(struct sdp_sock *ssk)
{
	int ret;

	if (sdp_has_filter(ssk))
		return sdp_fail(ssk, CM_REASON_BAD_VALUE, -EOPNOTSUPP);
	if (!ssk->bound) {
		memset(&ssk->local, 0, sizeof(ssk->local));
		ssk->local.any.sa_family = sdp_to_sk(ssk)->sk_family;
	}
	ret = ssk->cm ? 0 : sdp_get_port(ssk);
	if (ret)
		return ret;
	ssk->bound = true;
	sdp_owner_save_cred(ssk, sdp_to_sk(ssk)->sk_socket);
	/* The TCP halves of the hybrid listeners hold the number for a shared listener. */
	ret = ssk->is_shared_listener ? 0 : sdp_port_reserve(ssk, true);
	if (ret)
		return ret;
	if (sdp_tos(ssk, &ssk->local))
		rdma_set_service_type(ssk->cm->id, sdp_tos(ssk, &ssk->local));
	/* The TCP listener comes first, because it can be undone and rdma_listen() cannot. */
	ret = sdp_tcp_listener_create(ssk) ?: rdma_listen(ssk->cm->id, 0);
	if (ret) {
		sdp_tcp_listener_destroy(ssk);
		sdp_cm_reject_requests(ssk);
		/*
		 * Go back to the reservation of a socket that is only bound, if that is still
		 * possible.
		 */
		sdp_port_unreserve(ssk->cm);
		if (!ssk->is_shared_listener)
			sdp_port_reserve(ssk, false);
		return ret;
	}
	WRITE_ONCE(sdp_to_sk(ssk)->sk_shutdown, 0);
	sdp_step(ssk, SDP_LISTEN, 0);
	return 0;
}

int sdp_listen(struct socket *sock, int backlog)
{
	struct sdp_sock *ssk = sdp_sk(sock->sk);
	int ret = -EINVAL;

	sdp_call_begin(ssk);
	if (sock->state == SS_UNCONNECTED) {
		if (ssk->state == SDP_CLOSED)
			sdp_reset_to_idle(ssk);
		WRITE_ONCE(sock->sk->sk_max_ack_backlog, backlog);
		ret = ssk->state == SDP_LISTENING ? 0 : sdp_listen_start(ssk);
	}
	if (!ret)
		sdp_queue_work(ssk);
	sdp_call_end(ssk);
	return ret;
}
