// SPDX-License-Identifier: GPL-2.0
/*
 * Connection set-up on iWARP.
 *
 * The connecting side asks the port mapper, opens a TCP connection, and hands it off with Hello as
 * its last streaming message. The accepting side is the first to send in RDMA mode (HelloAck), so
 * it is the MPA Initiator, and the connecting side is the Responder.
 */
#include <rdma/iw_port_mapper.h>
#include <rdma/rdma_cm_handoff.h>

#include "../link.h"
#include "iwarp.h"

enum sdp_iwarp_stage {
	SDP_IWARP_QUERYING,
	SDP_IWARP_TCP_CONNECTING,
	/*
	 * The listener may have closed before our SYN arrived, and a plain TCP server may have
	 * taken its port. So with SDP_MAPPED_ONLY we query again before sending Hello: first for
	 * the listener's own address and then, because iwpmd denies that query, for the service's.
	 */
	SDP_IWARP_RECHECK_LISTENER,
	SDP_IWARP_RECHECK_SERVICE,
	SDP_IWARP_AWAITING_MPA,
	SDP_IWARP_AWAITING_HELLO_ACK,
};

/**
 * struct sdp_iwarp_connect - a connect in progress on iWARP
 * @ssk: the socket, whose lock guards all fields but @answer
 * @stage: what the connect is waiting for
 * @query: the first port mapper query
 * @recheck: a later query, for SDP_MAPPED_ONLY
 * @answer: the answer to the latest query, or NULL; atomic, and set by the query's callback
 * @local: the address of our TCP socket
 * @listener: the address that it connects to
 * @mapped: a port mapper named that address
 * @responder: the id that the TCP socket has been handed off to
 */
struct sdp_iwarp_connect {
	struct sdp_sock *ssk;
	enum sdp_iwarp_stage stage;
	struct iw_port_query *query;
	struct iw_port_query *recheck;
	const struct iw_port_answer *answer;
	union sdp_address local;
	union sdp_address listener;
	bool mapped;
	struct sdp_cm *responder;
};

static void sdp_iwarp_query_done(void *context, const struct iw_port_answer *answer)
{
	struct sdp_iwarp_connect *conn = context;

	/* Pairs with sdp_iwarp_take_answer(). */
	smp_store_release(&conn->answer, answer);
	sdp_queue_work(conn->ssk);
}

static const struct iw_port_answer *sdp_iwarp_take_answer(struct sdp_iwarp_connect *conn)
{
	return xchg(&conn->answer, NULL);
}

static int sdp_iwarp_query_mapper(struct sdp_iwarp_connect *conn, enum sdp_iwarp_stage stage,
				  const union sdp_address *remote)
{
	struct iw_port_query **slot = stage == SDP_IWARP_QUERYING ? &conn->query : &conn->recheck;
	struct iw_port_query *query;

	iw_port_release(*slot);
	*slot = NULL;
	conn->stage = stage;
	query = iw_port_query_for(sdp_net(conn->ssk), sdp_quota_uid(&conn->ssk->quota),
				  &conn->local.any, &remote->any, sdp_iwarp_query_done, conn);
	if (IS_ERR(query))
		return sdp_fail(conn->ssk, CM_REASON_SDP_NOT_MAPPED,
				PTR_ERR(query) == -ENOMEM ? -ENOBUFS : -ECONNREFUSED);
	*slot = query;
	return 0;
}

/* Set the type of service first, because that also sets a priority, which SO_PRIORITY overrides. */
static void sdp_iwarp_set_traffic_class(struct sdp_sock *ssk)
{
	sdp_tcp_set_tos(ssk->tcp, sdp_tos(ssk, &ssk->target));
	sdp_owner_set_mark_priority(ssk);
}

/* Create the TCP socket. The peer sees its port, so use the port that was bound, if possible. */
static int sdp_iwarp_bind_tcp(struct sdp_iwarp_connect *conn)
{
	struct sdp_sock *ssk = conn->ssk;
	struct sdp_tcp *tcp = ERR_PTR(-EADDRINUSE);

	sdp_address_copy(&conn->local, &ssk->cm->id->route.addr.src_addr);
	if (ssk->bound)
		tcp = sdp_tcp_bind(ssk, &conn->local, ssk->tcp_half && ssk->tcp_half->sk_num);
	sdp_address_set_port(&conn->local, 0);
	if (IS_ERR(tcp))
		tcp = sdp_tcp_bind(ssk, &conn->local, false);
	if (IS_ERR(tcp))
		return sdp_fail(ssk, CM_REASON_SDP_TCP_FAILED, -EADDRNOTAVAIL);
	ssk->tcp = tcp;
	sdp_iwarp_set_traffic_class(ssk);
	sdp_tcp_getsockname(tcp, &conn->local);
	if (sdp_is_connecting(ssk) && (!ssk->bound || ssk->tcp_half))
		sdp_set_sock_name(ssk, &conn->local);
	return 0;
}

/* Begin a connect whose route leads through an iWARP device. */
int sdp_iwarp_connect_start(struct sdp_sock *ssk)
{
	struct sdp_iwarp_connect *conn = kzalloc(sizeof(*conn), SDP_GFP);

	if (!conn)
		return sdp_fail(ssk, CM_REASON_NO_MEMORY, -ENOBUFS);
	conn->ssk = ssk;
	ssk->iwarp_connect = conn;
	return sdp_iwarp_bind_tcp(conn) ?:
	       sdp_iwarp_query_mapper(conn, SDP_IWARP_QUERYING, &ssk->target);
}

static int sdp_iwarp_connect_tcp(struct sdp_iwarp_connect *conn,
				 const struct iw_port_answer *answer)
{
	struct sdp_sock *ssk = conn->ssk;
	int ret;

	conn->mapped = answer->verdict == IW_PORT_MAPPED;
	sdp_address_copy(&conn->listener, &answer->address);
	if (answer->verdict == IW_PORT_DENIED || (!conn->mapped && ssk->options.mapped_only) ||
	    !sdp_address_is_reachable(&conn->listener))
		return sdp_fail(ssk, CM_REASON_SDP_NOT_MAPPED, -ECONNREFUSED);
	conn->stage = SDP_IWARP_TCP_CONNECTING;
	sdp_tcp_watch(ssk->tcp, ssk);
	ret = kernel_connect(ssk->tcp->sock, (struct cm_sockaddr *)&conn->listener,
			     sdp_address_len(&conn->listener), O_NONBLOCK);
	return ret && ret != -EINPROGRESS ? sdp_fail(ssk, CM_REASON_SDP_TCP_FAILED, ret) : 0;
}

static int sdp_iwarp_handoff(struct sdp_sock *ssk, struct sdp_cm *cm,
			     struct rdma_handoff_param *param)
{
	int ret;

	sdp_tcp_unwatch(ssk->tcp);
	param->sock = ssk->tcp->sock;
	sdp_delivery_track_tcp(ssk, cm->id->device);
	ret = rdma_handoff(cm->id, param);
	if (ret)
		return sdp_fail(ssk, CM_REASON_SDP_CONNECT_FAILED,
				ret == -ENOTCONN ? -ECONNREFUSED : -ENETUNREACH);
	ssk->tcp->sock = NULL;
	sdp_tcp_close(ssk->tcp);
	ssk->tcp = NULL;
	return 0;
}

static int sdp_iwarp_send_hello(struct sdp_iwarp_connect *conn)
{
	struct sdp_hello hello = sdp_link_local_hello(NULL);
	union sdp_address local = conn->local;
	u8 bytes[SDP_IWARP_HELLO_SIZE];
	struct rdma_handoff_param param = {
		.role = RDMA_HANDOFF_RESPONDER,
		/* Wait as long as possible, since the listener's backlog may be full. */
		.timeout_ms = RDMA_HANDOFF_MAX_TIMEOUT_MS,
		.last_message = bytes,
		.last_message_len = sdp_hello_encode(&hello, SDP_HELLO, true, bytes),
	};

	conn->stage = SDP_IWARP_AWAITING_MPA;
	conn->responder = sdp_cm_create(conn->ssk);
	if (!conn->responder)
		return sdp_fail(conn->ssk, CM_REASON_NO_MEMORY, -ENOBUFS);
	conn->responder->is_responder = true;
	sdp_address_set_port(&local, 0);
	if (rdma_bind_addr(conn->responder->id, &local.any))
		return sdp_fail(conn->ssk, CM_REASON_SDP_CONNECT_FAILED, -EADDRNOTAVAIL);
	return sdp_iwarp_handoff(conn->ssk, conn->responder, &param);
}

static int sdp_iwarp_check_tcp(struct sdp_iwarp_connect *conn)
{
	struct socket *sock = conn->ssk->tcp->sock;
	int state = inet_sk_state_load(sock->sk), ret;

	if (state == TCP_SYN_SENT || state == TCP_SYN_RECV)
		return 0;
	if (state != TCP_ESTABLISHED) {
		ret = sock_error(sock->sk);
		if (ret != -ETIMEDOUT && ret != -EHOSTUNREACH && ret != -ENETUNREACH)
			ret = -ECONNREFUSED;
		return sdp_fail(conn->ssk, CM_REASON_SDP_TCP_FAILED, ret);
	}
	sock->state = SS_CONNECTED;
	if (conn->ssk->options.mapped_only)
		return sdp_iwarp_query_mapper(conn, SDP_IWARP_RECHECK_LISTENER, &conn->listener);
	return sdp_iwarp_send_hello(conn);
}

static int sdp_iwarp_verify_listener(struct sdp_iwarp_connect *conn,
				     const struct iw_port_answer *answer)
{
	union sdp_address named;

	sdp_address_copy(&named, &answer->address);
	if (answer->verdict == IW_PORT_MAPPED && sdp_address_equal(&named, &conn->listener))
		return sdp_iwarp_send_hello(conn);
	if (conn->stage == SDP_IWARP_RECHECK_LISTENER)
		return sdp_iwarp_query_mapper(conn, SDP_IWARP_RECHECK_SERVICE, &conn->ssk->target);
	return sdp_fail(conn->ssk, CM_REASON_SDP_NOT_MAPPED, -ECONNREFUSED);
}

static int sdp_iwarp_accept_mpa(struct sdp_iwarp_connect *conn)
{
	struct sdp_sock *ssk = conn->ssk;
	struct sdp_cm *request;
	int ret;

	sdp_cm_collect_requests(ssk);
	request = list_first_entry_or_null(&ssk->accept_queue.deferred, struct sdp_cm, node);
	if (!request)
		return sdp_cm_has_ended(conn->responder) ?
		       sdp_fail(ssk, conn->responder->reason, -conn->responder->error) : 0;
	sdp_cm_dequeue_request(ssk, request);
	ssk->handoff_cm = request;
	sdp_cm_destroy(conn->responder);
	conn->responder = NULL;
	conn->stage = SDP_IWARP_AWAITING_HELLO_ACK;

	ret = sdp_link_create(ssk, request, false);
	if (!ret && sdp_cm_accept(request, NULL, 0))
		ret = sdp_fail(ssk, CM_REASON_SDP_CONNECT_FAILED, -ECONNREFUSED);
	return ret;
}

/* Take the next step of ssk->iwarp_connect, if it is due. Called by the work item. */
int sdp_iwarp_connect_advance(struct sdp_sock *ssk)
{
	struct sdp_iwarp_connect *conn = ssk->iwarp_connect;
	const struct iw_port_answer *answer = sdp_iwarp_take_answer(conn);

	switch (conn->stage) {
	case SDP_IWARP_QUERYING:
		return answer ? sdp_iwarp_connect_tcp(conn, answer) : 0;
	case SDP_IWARP_TCP_CONNECTING:
		return sdp_iwarp_check_tcp(conn);
	case SDP_IWARP_RECHECK_LISTENER:
	case SDP_IWARP_RECHECK_SERVICE:
		return answer ? sdp_iwarp_verify_listener(conn, answer) : 0;
	case SDP_IWARP_AWAITING_MPA:
		return sdp_iwarp_accept_mpa(conn);
	default:
		return 0;
	}
}

/*
 * Start MPA on a listener's child, which has read its client's Hello and resolved the route back.
 */
int sdp_iwarp_accept_start(struct sdp_sock *ssk)
{
	struct rdma_handoff_param param = { .role = RDMA_HANDOFF_INITIATOR };
	struct sdp_cm *cm = ssk->cm;
	int ret;

	sdp_iwarp_set_traffic_class(ssk);
	ret = sdp_iwarp_handoff(ssk, cm, &param) ?: sdp_link_create(ssk, cm, true);
	if (ret)
		return ret;
	cm->ord = min_t(u16, ssk->hello.ird, U8_MAX);
	cm->ird = min_t(u16, ssk->hello.ord, U8_MAX);
	if (sdp_cm_connect(cm, NULL, 0))
		return sdp_fail(ssk, CM_REASON_SDP_CONNECT_FAILED, -ECONNABORTED);
	sdp_link_apply_hello(ssk->link, &ssk->hello);
	return 0;
}

/*
 * Free what the set-up needed. @status, 0 or a negative errno, is reported to the port mapper,
 * unless it is -ECANCELED, which says nothing about the listener.
 */
void sdp_iwarp_end_setup(struct sdp_sock *ssk, int status)
{
	struct sdp_iwarp_connect *conn = ssk->iwarp_connect;

	sdp_tcp_close(ssk->tcp);
	ssk->tcp = NULL;
	if (!conn)
		return;
	if (conn->mapped && status != -ECANCELED)
		iw_port_report(conn->query, status);
	iw_port_release(conn->query);
	iw_port_release(conn->recheck);
	sdp_cm_destroy(conn->responder);
	kfree(conn);
	ssk->iwarp_connect = NULL;
}
