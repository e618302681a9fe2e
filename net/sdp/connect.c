// SPDX-License-Identifier: GPL-2.0
/*
 * Connection set-up, on the connecting and on the accepting side: connect(), and the handling of CM
 * events in the socket's work item. On InfiniBand and RoCE, Hello travels in the REQ and HelloAck
 * in the REP. iwarp/connect.c has the steps that only iWARP needs.
 */
#include "hybrid/hybrid.h"
#include "iwarp/iwarp.h"
#include "link.h"

static int sdp_resolve_addr(struct sdp_sock *ssk, union sdp_address *source)
{
	int ret;

	if (!ssk->cm)
		ssk->cm = sdp_cm_create(ssk);
	if (!ssk->cm)
		return -ENOBUFS;
	if (sdp_tos(ssk, &ssk->target))
		rdma_set_service_type(ssk->cm->id, sdp_tos(ssk, &ssk->target));
	ret = rdma_resolve_addr(ssk->cm->id, source ? &source->any : NULL, &ssk->target.any,
				SDP_RESOLVE_TIMEOUT_MS);
	if (!ret || ret == -ENOMEM || ret == -EADDRNOTAVAIL)
		return ret;
	return sdp_fail(ssk, CM_REASON_SDP_CONNECT_FAILED, -ENETUNREACH);
}

/* Resolve the target from the local IP address that the socket already has, and any port. */
static int sdp_resolve_from_local(struct sdp_sock *ssk)
{
	union sdp_address source = ssk->local;

	sdp_address_set_port(&source, 0);
	return sdp_resolve_addr(ssk, sdp_address_is_any(&source) ? NULL : &source);
}

static void sdp_connect_fail(struct sdp_sock *ssk, int error)
{
	sdp_step(ssk, SDP_FAULT, sdp_is_connecting(ssk) ? error : ECONNRESET);
}

/* Connect again, to the port that the peer's SuspComm named. */
void sdp_reconnect(struct sdp_sock *ssk)
{
	if (sdp_resolve_from_local(ssk))
		sdp_connect_fail(ssk, ECONNRESET);
}

static int sdp_send_hello_req(struct sdp_sock *ssk)
{
	struct sdp_cm *cm = ssk->cm;
	u8 data[SDP_MAX_HELLO_SIZE];
	struct sdp_hello hello;
	int ret = sdp_link_create(ssk, cm, false);

	if (ret)
		return ret;
	hello = sdp_link_local_hello(ssk->link);
	cm->ord = U8_MAX;
	cm->ird = U8_MAX;
	if (sdp_cm_connect(cm, data, sdp_hello_encode(&hello, SDP_HELLO, false, data)))
		return sdp_fail(ssk, CM_REASON_SDP_CONNECT_FAILED, -EHOSTUNREACH);
	return 0;
}

static int sdp_rx_hello_ack_rep(struct sdp_sock *ssk)
{
	struct sdp_cm *cm = ssk->cm;
	struct sdp_hello hello;
	enum cm_reason reason;

	reason = sdp_hello_decode(cm->data, cm->data_len, SDP_HELLO_ACK, false, &hello);
	if (reason)
		return sdp_fail(ssk, reason, -ECONNREFUSED);
	sdp_link_apply_hello(ssk->link, &hello);
	if (sdp_cm_send_rtu(cm))
		return sdp_fail(ssk, CM_REASON_SDP_CONNECT_FAILED, -ECONNREFUSED);
	ssk->link->qp_ready = true;
	sdp_step(ssk, SDP_OPENED, 0);
	return 0;
}

static int sdp_send_hello_ack_rep(struct sdp_sock *ssk)
{
	u8 data[SDP_MAX_HELLO_SIZE];
	struct sdp_hello hello;
	int ret = sdp_link_create(ssk, ssk->cm, true);

	if (ret)
		return ret;
	if (sdp_tos(ssk, &ssk->target))
		rdma_set_service_type(ssk->cm->id, sdp_tos(ssk, &ssk->target));
	hello = sdp_link_local_hello(ssk->link);
	if (sdp_cm_accept(ssk->cm, data, sdp_hello_encode(&hello, SDP_HELLO_ACK, false, data)))
		return sdp_fail(ssk, CM_REASON_SDP_CONNECT_FAILED, -ECONNABORTED);
	sdp_link_apply_hello(ssk->link, &ssk->hello);
	ssk->link->qp_ready = true;
	return 0;
}

static int sdp_handle_route_resolved(struct sdp_sock *ssk)
{
	union sdp_address local;

	if (!sdp_cm_matches_bound_dev(ssk->cm, ssk))
		return sdp_fail(ssk, CM_REASON_SDP_OTHER_INTERFACE, -ENETUNREACH);
	if (ssk->state == SDP_ACCEPTING)
		return sdp_iwarp_accept_start(ssk);
	if (sdp_is_connecting(ssk)) {
		sdp_address_copy(&local, &ssk->cm->id->route.addr.src_addr);
		sdp_set_sock_name(ssk, &local);
	}
	return sdp_firewall_check_connect(ssk) ?:
	       (sdp_cm_is_iwarp(ssk->cm) ? sdp_iwarp_connect_start(ssk) : sdp_send_hello_req(ssk));
}

/*
 * Handle the CM's ESTABLISHED event. On iWARP the socket opens later: one side waits for HelloAck
 * to arrive and the other for its send to complete, so that a reset cannot overtake it.
 */
static void sdp_handle_established(struct sdp_link *link)
{
	link->qp_ready = true;
	if (!link->accepted)
		return;
	if (link->iwarp)
		sdp_output_hello_ack(link);
	else
		sdp_step(link->ssk, SDP_OPENED, 0);
}

static bool sdp_cm_take_event(struct sdp_cm *cm, enum sdp_cm_event event)
{
	return cm && test_and_clear_bit(event, &cm->events);
}

static int sdp_connect_advance(struct sdp_sock *ssk)
{
	int ret = 0;

	if (ssk->state == SDP_IDLE && ssk->parent) {
		sdp_step(ssk, SDP_ADMIT, 0);
		ret = ssk->tcp ? sdp_resolve_from_local(ssk) : sdp_send_hello_ack_rep(ssk);
	}
	if (!ret && sdp_cm_take_event(ssk->cm, SDP_CM_ROUTE_READY))
		ret = sdp_handle_route_resolved(ssk);
	if (!ret && ssk->iwarp_connect)
		ret = sdp_iwarp_connect_advance(ssk);
	if (!ret && sdp_cm_take_event(ssk->cm, SDP_CM_RESPONSE))
		ret = sdp_rx_hello_ack_rep(ssk);
	if (!ret && ssk->link && sdp_cm_take_event(ssk->link->cm, SDP_CM_ESTABLISHED))
		sdp_handle_established(ssk->link);
	return ret;
}

static void sdp_handle_cm_ended(struct sdp_sock *ssk, struct sdp_cm *cm)
{
	int error = ssk->state == SDP_LISTENING ? ENETDOWN : ECONNRESET;

	if (ssk->state == SDP_IDLE) {
		/* The socket keeps its address, and binds a new id to it when it needs one. */
		sdp_cm_destroy(ssk->cm);
		ssk->cm = NULL;
	} else if (ssk->link && ssk->link->qp_ready) {
		bool reset = ssk->was_connected && cm->error == ECONNREFUSED;

		sdp_link_set_lost(ssk->link, cm->reason, reset ? -ECONNRESET : -cm->error,
				  ECONNRESET);
	} else {
		/* rdma_cm has already put these in the journal, with details that we lack. */
		if (cm->reason == CM_REASON_PEER_REJECTED || cm->reason == CM_REASON_NO_ANSWER)
			trace_sdp_failure(ssk, cm->reason, -cm->error);
		else
			sdp_fail(ssk, cm->reason, -cm->error);
		sdp_step(ssk, SDP_FAULT, sdp_is_connecting(ssk) ? cm->error : error);
	}
}

/*
 * Act on the events that the socket's ids have recorded. The work item calls this in every state.
 */
void sdp_handle_cm_events(struct sdp_sock *ssk)
{
	/* Test for the end first, so that no event from before the end is missed. */
	bool cm_ended = sdp_cm_has_ended(ssk->cm);
	bool handoff_ended = sdp_cm_has_ended(ssk->handoff_cm);
	int ret = sdp_connect_advance(ssk);

	if (ret)
		sdp_connect_fail(ssk, -ret);
	else if (handoff_ended)
		sdp_handle_cm_ended(ssk, ssk->handoff_cm);
	else if (cm_ended)
		sdp_handle_cm_ended(ssk, ssk->cm);
}

/* Make sure that the socket has a bound id of @family. A dual-stack wildcard is narrowed to it. */
static int sdp_bind_for_family(struct sdp_sock *ssk, sa_family_t family)
{
	u16 port = sdp_address_port(&ssk->local);

	if (ssk->local.any.sa_family != family) {
		if (!sdp_address_is_any(&ssk->local))
			return -ENETUNREACH;
		sdp_cm_destroy(ssk->cm);
		ssk->cm = NULL;
		memset(&ssk->local, 0, sizeof(ssk->local));
		ssk->local.any.sa_family = family;
		sdp_address_set_port(&ssk->local, port);
	}
	return ssk->cm ? 0 : sdp_get_port(ssk);
}

/* Begin to connect an IDLE socket to ssk->target. After an error it is still IDLE. */
int sdp_connect_to_target(struct sdp_sock *ssk)
{
	struct sock *sk = sdp_to_sk(ssk);
	union sdp_address *target = &ssk->target, source;
	int ret = 0;

	if (sdp_has_filter(ssk))
		return sdp_fail(ssk, CM_REASON_BAD_VALUE, -EOPNOTSUPP);
	if (!sdp_address_is_reachable(target) ||
	    (target->any.sa_family != sk->sk_family && sk->sk_ipv6only))
		return sdp_fail(ssk, CM_REASON_NO_RDMA_PORT, -ENETUNREACH);
	if (ssk->bound)
		ret = sdp_bind_for_family(ssk, target->any.sa_family);
	else
		memset(&ssk->local, 0, sizeof(ssk->local));
	if (ret)
		return ret;
	ret = sdp_resolve_addr(ssk, NULL);
	if (ret) {
		if (!ssk->bound) {
			sdp_cm_destroy(ssk->cm);
			ssk->cm = NULL;
		}
		return ret;
	}
	/* A connection needs no reservation, and on iWARP its own TCP socket needs the port. */
	sdp_port_unreserve(ssk->cm);
	sdp_owner_save_cred(ssk, sk->sk_socket);
	/* rdma_cm may be changing the id's IP address right now, but its port is already fixed. */
	source = ssk->local;
	source.v4.sin_port = ((struct sockaddr_in *)&ssk->cm->id->route.addr.src_addr)->sin_port;
	sdp_set_sock_name(ssk, &source);
	sdp_set_peer_name(ssk, target);
	WRITE_ONCE(sdp_error_sk(ssk)->sk_err, 0);
	WRITE_ONCE(sk->sk_shutdown, 0);
	sdp_step(ssk, ssk->may_fall_back ? SDP_TRY : SDP_CONNECT, 0);
	return 0;
}

/* A cgroup's program may refuse the connect, or change @address. */
int sdp_connect_start(struct sdp_sock *ssk, struct sockaddr *address, int len)
{
	int ret = sdp_address_import(ssk, address, len, &ssk->target) ?:
		  sdp_firewall_run_connect_hook(ssk, address, len) ?:
		  sdp_address_import(ssk, address, len, &ssk->target);

	if (ret)
		return ret;
	return ssk->hybrid ? sdp_hybrid_connect_start(ssk, address, len) :
			     sdp_connect_to_target(ssk);
}

static int sdp_connect_locked(struct socket *sock, struct sockaddr *address, int len, int flags)
{
	struct sock *sk = sock->sk;
	struct sdp_sock *ssk = sdp_sk(sk);
	long timeout = sock_sndtimeo(sk, flags & O_NONBLOCK);
	int pending_errno = -EALREADY, ret;

	if (sock->state == SS_UNCONNECTED) {
		if (ssk->state == SDP_CLOSED)
			sdp_reset_to_idle(ssk);
		/* A hybrid socket starts its connect itself, so another thread has ended that. */
		if (ssk->hybrid && ssk->state == SDP_IDLE)
			return -ECONNABORTED;
		ret = ssk->state == SDP_IDLE ? sdp_connect_start(ssk, address, len) : -EISCONN;
		if (ret)
			return ret;
		sock->state = SS_CONNECTING;
		pending_errno = -EINPROGRESS;
	} else if (sock->state != SS_CONNECTING) {
		return -EISCONN;
	}
	while (sdp_is_connecting(ssk)) {
		ret = sdp_wait(ssk, &timeout);
		if (ret)
			return ret == -EAGAIN ? pending_errno : ret;
	}
	/* Another thread has disconnected the socket while we slept. */
	if (sock->state == SS_UNCONNECTED)
		return sock_error(sdp_error_sk(ssk)) ?: -ECONNABORTED;
	/*
	 * Succeed even if the connection has already ended, because it may have left data to read.
	 */
	if (ssk->was_connected) {
		sock->state = SS_CONNECTED;
		return 0;
	}
	ret = sock_error(sdp_error_sk(ssk)) ?: -ECONNABORTED;
	sock->state = SS_UNCONNECTED;
	sdp_reset_to_idle(ssk);
	return ret;
}

int sdp_connect(struct socket *sock, struct cm_sockaddr *address, int len, int flags)
{
	struct sdp_sock *ssk = sdp_sk(sock->sk);
	int ret = 0;

	if (len < (int)sizeof(address->sa_family))
		return -EINVAL;
	sdp_call_begin(ssk);
	if (address->sa_family == AF_UNSPEC) {
		sock->state = SS_UNCONNECTED;
		sdp_reset_to_idle(ssk);
	} else {
		ret = sdp_connect_locked(sock, (struct sockaddr *)address, len, flags);
	}
	sdp_call_end(ssk);
	return ret;
}
