// SPDX-License-Identifier: GPL-2.0
/*
 * Making a connection, in either role. The work item follows the CM's events here;
 * iwarp.c has the steps that only iWARP needs.
 */
#include "iwarp/iwarp.h"
#include "link.h"
#include "iwarp/tcp.h"

static int resolve(struct sdp_sock *ssk, union sdp_address *source)
{
	int ret;

	if (!ssk->cm)
		ssk->cm = sdp_cm_create(ssk);
	if (!ssk->cm)
		return -ENOBUFS;
	if (sdp_tos(ssk, &ssk->target))
		rdma_set_service_type(ssk->cm->id, sdp_tos(ssk, &ssk->target));
	ret = rdma_resolve_addr(ssk->cm->id, source ? &source->any : NULL, &ssk->target.any,
				SDP_RESOLVE_MS);
	if (!ret || ret == -ENOMEM || ret == -EADDRNOTAVAIL)
		return ret;
	return sdp_fail(ssk, CM_REASON_SDP_CONNECT_FAILED, -ENETUNREACH);
}

/* From the address that the socket has already; the port does not matter. */
static int resolve_again(struct sdp_sock *ssk)
{
	union sdp_address source = ssk->local;

	sdp_address_set_port(&source, 0);
	return resolve(ssk, sdp_address_is_any(&source) ? NULL : &source);
}

static void give_up(struct sdp_sock *ssk, int error)
{
	sdp_step(ssk, SDP_FAULT, ssk->state == SDP_CONNECTING ? error : ECONNRESET);
}

/* After SuspComm. */
void sdp_reconnect(struct sdp_sock *ssk)
{
	if (resolve_again(ssk))
		give_up(ssk, ECONNRESET);
}

static int send_hello(struct sdp_sock *ssk)
{
	struct sdp_cm *cm = ssk->cm;
	u8 data[SDP_LONGEST_HELLO];
	struct sdp_hello hello;
	int ret = sdp_link_create(ssk, cm, false);

	if (ret)
		return ret;
	hello = sdp_link_our_hello(ssk->link);
	cm->reads_out = U8_MAX;
	cm->reads_in = U8_MAX;
	if (sdp_cm_connect(cm, data, sdp_hello_encode(&hello, SDP_HELLO, false, data)))
		return sdp_fail(ssk, CM_REASON_SDP_CONNECT_FAILED, -EHOSTUNREACH);
	return 0;
}

static int take_hello_ack(struct sdp_sock *ssk)
{
	struct sdp_cm *cm = ssk->cm;
	struct sdp_hello hello;
	enum cm_reason reason;

	reason = sdp_hello_decode(cm->data, cm->data_len, SDP_HELLO_ACK, false, &hello);
	if (reason)
		return sdp_fail(ssk, reason, -ECONNREFUSED);
	sdp_link_greet(ssk->link, &hello);
	if (sdp_cm_confirm(cm))
		return sdp_fail(ssk, CM_REASON_SDP_CONNECT_FAILED, -ECONNREFUSED);
	ssk->link->live = true;
	sdp_step(ssk, SDP_OPENED, 0);
	return 0;
}

static int answer_hello(struct sdp_sock *ssk)
{
	u8 data[SDP_LONGEST_HELLO];
	struct sdp_hello hello;
	int ret = sdp_link_create(ssk, ssk->cm, true);

	if (ret)
		return ret;
	if (sdp_tos(ssk, &ssk->target))
		rdma_set_service_type(ssk->cm->id, sdp_tos(ssk, &ssk->target));
	hello = sdp_link_our_hello(ssk->link);
	if (sdp_cm_accept(ssk->cm, data, sdp_hello_encode(&hello, SDP_HELLO_ACK, false, data)))
		return sdp_fail(ssk, CM_REASON_SDP_CONNECT_FAILED, -ECONNABORTED);
	sdp_link_greet(ssk->link, &ssk->hello);
	ssk->link->live = true;
	return 0;
}

static int use_route(struct sdp_sock *ssk)
{
	union sdp_address local;

	if (!sdp_cm_suits_interface(ssk->cm, ssk))
		return sdp_fail(ssk, CM_REASON_SDP_OTHER_INTERFACE, -ENETUNREACH);
	if (ssk->state == SDP_ACCEPTING)
		return sdp_iwarp_initiate(ssk);
	if (ssk->state == SDP_CONNECTING) {
		sdp_address_copy(&local, &ssk->cm->id->route.addr.src_addr);
		sdp_show_local(ssk, &local);
	}
	return sdp_cm_is_iwarp(ssk->cm) ? sdp_iwarp_dial(ssk) : send_hello(ssk);
}

/* On iWARP, both sides go on to wait for HelloAck: a reset must not overtake it. */
static void established(struct sdp_link *link)
{
	link->live = true;
	if (!link->accepted)
		return;
	if (link->iwarp)
		sdp_output_hello_ack(link);
	else
		sdp_step(link->ssk, SDP_OPENED, 0);
}

static bool has_event(struct sdp_cm *cm, enum sdp_cm_event event)
{
	return cm && test_and_clear_bit(event, &cm->events);
}

static int advance(struct sdp_sock *ssk)
{
	int ret = 0;

	if (ssk->state == SDP_IDLE && ssk->parent) {
		sdp_step(ssk, SDP_ADMIT, 0);
		ret = ssk->tcp ? resolve_again(ssk) : answer_hello(ssk);
	}
	if (!ret && has_event(ssk->cm, SDP_CM_ROUTE_READY))
		ret = use_route(ssk);
	if (!ret && ssk->dial)
		ret = sdp_iwarp_advance(ssk);
	if (!ret && has_event(ssk->cm, SDP_CM_RESPONSE))
		ret = take_hello_ack(ssk);
	if (!ret && ssk->link && has_event(ssk->link->cm, SDP_CM_ESTABLISHED))
		established(ssk->link);
	return ret;
}

static void ended(struct sdp_sock *ssk, struct sdp_cm *cm)
{
	int error = ssk->state == SDP_LISTENING ? ENETDOWN : ECONNRESET;

	if (ssk->state == SDP_IDLE) {
		/* The address stays, and is bound again if it is needed. */
		sdp_cm_destroy(ssk->cm);
		ssk->cm = NULL;
	} else if (ssk->link && ssk->link->live) {
		bool reset = ssk->was_open && cm->error == ECONNREFUSED;

		sdp_link_break(ssk->link, cm->reason, reset ? -ECONNRESET : -cm->error, ECONNRESET);
	} else {
		/* The id has put these in the journal, with details that we lack. */
		if (cm->reason == CM_REASON_PEER_REJECTED || cm->reason == CM_REASON_NO_ANSWER)
			trace_sdp_failure(ssk, cm->reason, -cm->error);
		else
			sdp_fail(ssk, cm->reason, -cm->error);
		sdp_step(ssk, SDP_FAULT, ssk->state == SDP_CONNECTING ? cm->error : error);
	}
}

/* For the work item, in any state. */
void sdp_set_up(struct sdp_sock *ssk)
{
	/* First, so that no event from before the end is missed. */
	bool over = sdp_cm_has_ended(ssk->cm), handed_over = sdp_cm_has_ended(ssk->handed);
	int ret = advance(ssk);

	if (ret)
		give_up(ssk, -ret);
	else if (handed_over)
		ended(ssk, ssk->handed);
	else if (over)
		ended(ssk, ssk->cm);
}

/* A socket that is bound to both families' wildcard has to choose one now. */
static int bind_for(struct sdp_sock *ssk, sa_family_t family)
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
	return ssk->cm ? 0 : sdp_take_port(ssk);
}

static int start(struct sdp_sock *ssk, const struct sockaddr *address, int len)
{
	struct sock *sk = sdp_to_sk(ssk);
	union sdp_address *target = &ssk->target, source;
	int ret = sdp_address_import(ssk, address, len, target);

	if (ret)
		return ret;
	if (sdp_has_filter(ssk))
		return sdp_fail(ssk, CM_REASON_BAD_VALUE, -EOPNOTSUPP);
	if (!sdp_address_is_reachable(target) ||
	    (target->any.sa_family != sk->sk_family && sk->sk_ipv6only))
		return sdp_fail(ssk, CM_REASON_NO_RDMA_PORT, -ENETUNREACH);
	if (ssk->bound)
		ret = bind_for(ssk, target->any.sa_family);
	else
		memset(&ssk->local, 0, sizeof(ssk->local));
	if (ret)
		return ret;
	ret = resolve(ssk, NULL);
	if (ret) {
		if (!ssk->bound) {
			sdp_cm_destroy(ssk->cm);
			ssk->cm = NULL;
		}
		return ret;
	}
	/* A connection takes no clients, and on iWARP it needs the TCP port itself. */
	sdp_port_unreserve(ssk->cm);
	sdp_owner_note(ssk, sk->sk_socket);
	/* The address may be changing under the CM's hands, but the port is fixed. */
	source = ssk->local;
	source.v4.sin_port = ((struct sockaddr_in *)&ssk->cm->id->route.addr.src_addr)->sin_port;
	sdp_show_local(ssk, &source);
	sdp_show_peer(ssk, target);
	WRITE_ONCE(sk->sk_err, 0);
	WRITE_ONCE(sk->sk_shutdown, 0);
	sdp_step(ssk, SDP_CONNECT, 0);
	return 0;
}

static int connect(struct socket *sock, const struct sockaddr *address, int len, int flags)
{
	struct sock *sk = sock->sk;
	struct sdp_sock *ssk = sdp_sk(sk);
	long timeout = sock_sndtimeo(sk, flags & O_NONBLOCK);
	int unfinished = -EALREADY, ret;

	if (sock->state == SS_UNCONNECTED) {
		if (ssk->state == SDP_CLOSED)
			sdp_reuse(ssk);
		ret = ssk->state == SDP_IDLE ? start(ssk, address, len) : -EISCONN;
		if (ret)
			return ret;
		sock->state = SS_CONNECTING;
		unfinished = -EINPROGRESS;
	} else if (sock->state != SS_CONNECTING) {
		return -EISCONN;
	}
	while (ssk->state == SDP_CONNECTING) {
		ret = sdp_wait(ssk, &timeout);
		if (ret)
			return ret == -EAGAIN ? unfinished : ret;
	}
	/* Another thread has disconnected meanwhile. */
	if (sock->state == SS_UNCONNECTED)
		return sock_error(sk) ?: -ECONNABORTED;
	/* A connection that has come and gone may have left data. */
	if (ssk->was_open) {
		sock->state = SS_CONNECTED;
		return 0;
	}
	ret = sock_error(sk) ?: -ECONNABORTED;
	sock->state = SS_UNCONNECTED;
	sdp_reuse(ssk);
	return ret;
}

int sdp_connect(struct socket *sock, struct cm_sockaddr *address, int len, int flags)
{
	struct sdp_sock *ssk = sdp_sk(sock->sk);
	int ret = 0;

	if (len < (int)sizeof(address->sa_family))
		return -EINVAL;
	sdp_enter(ssk);
	if (address->sa_family == AF_UNSPEC) {
		sock->state = SS_UNCONNECTED;
		sdp_reuse(ssk);
	} else {
		ret = connect(sock, (struct sockaddr *)address, len, flags);
	}
	sdp_leave(ssk);
	return ret;
}
