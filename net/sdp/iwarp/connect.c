// SPDX-License-Identifier: GPL-2.0
/*
 * Making a connection on iWARP. The side that connects asks the port mapper, opens a
 * TCP connection, and hands it off with Hello as its last streaming message. The side
 * that accepts sends first in RDMA mode, so it is MPA's Initiator.
 */
#include <rdma/iw_port_mapper.h>
#include <rdma/rdma_cm_handoff.h>

#include "iwarp.h"
#include "../link.h"
#include "tcp.h"

enum stage {
	ASKING,
	CONNECTING,
	/*
	 * The listener may have closed before our SYN, and a plain TCP server taken
	 * its port. So SDP_MAPPED_ONLY asks again before it says Hello: for the
	 * listener's own address and, as iwpmd denies that, then for the service.
	 */
	CHECKING_LISTENER,
	CHECKING_SERVICE,
	AWAITING_MPA,
	AWAITING_HELLO_ACK,
};

/**
 * struct sdp_dial - a connect in progress; the socket's lock guards it
 * @ssk: the socket
 * @stage: what it waits for
 * @query: the first
 * @check: a later one
 * @answer: to the last of them, or NULL; its callback writes it
 * @local: the TCP socket's address
 * @listener: where that connects to
 * @mapped: a mapper has named that address
 * @responder: the id that has been given the TCP socket
 */
struct sdp_dial {
	struct sdp_sock *ssk;
	enum stage stage;
	struct iw_port_query *query;
	struct iw_port_query *check;
	const struct iw_port_answer *answer;
	union sdp_address local;
	union sdp_address listener;
	bool mapped;
	struct sdp_cm *responder;
};

static void answered(void *context, const struct iw_port_answer *answer)
{
	struct sdp_dial *dial = context;

	/* Pairs with take_answer(). */
	smp_store_release(&dial->answer, answer);
	sdp_kick(dial->ssk);
}

static const struct iw_port_answer *take_answer(struct sdp_dial *dial)
{
	return xchg(&dial->answer, NULL);
}

static int ask(struct sdp_dial *dial, enum stage stage, const union sdp_address *remote)
{
	struct iw_port_query **slot = stage == ASKING ? &dial->query : &dial->check, *query;

	iw_port_release(*slot);
	*slot = NULL;
	dial->stage = stage;
	query = iw_port_query_for(sdp_net(dial->ssk), sdp_payer_user(&dial->ssk->payer),
				  &dial->local.any, &remote->any, answered, dial);
	if (IS_ERR(query))
		return sdp_fail(dial->ssk, CM_REASON_SDP_NOT_MAPPED,
				PTR_ERR(query) == -ENOMEM ? -ENOBUFS : -ECONNREFUSED);
	*slot = query;
	return 0;
}

/* In this order, since a type of service brings a priority of its own. */
static void set_traffic_class(struct sdp_sock *ssk)
{
	sdp_tcp_set_tos(ssk->tcp, sdp_tos(ssk, &ssk->target));
	sdp_owner_give_marks(ssk);
}

/* The peer sees the TCP socket's port, so that is the program's if it can be. */
static int bind_tcp(struct sdp_dial *dial)
{
	struct sdp_sock *ssk = dial->ssk;
	struct sdp_tcp *tcp = ERR_PTR(-EADDRINUSE);

	sdp_address_copy(&dial->local, &ssk->cm->id->route.addr.src_addr);
	if (ssk->bound)
		tcp = sdp_tcp_bind(ssk, &dial->local, false);
	sdp_address_set_port(&dial->local, 0);
	if (IS_ERR(tcp))
		tcp = sdp_tcp_bind(ssk, &dial->local, false);
	if (IS_ERR(tcp))
		return sdp_fail(ssk, CM_REASON_SDP_TCP_FAILED, -EADDRNOTAVAIL);
	ssk->tcp = tcp;
	set_traffic_class(ssk);
	sdp_tcp_local(tcp, &dial->local);
	if (!ssk->bound && ssk->state == SDP_CONNECTING)
		sdp_show_local(ssk, &dial->local);
	return 0;
}

/* The socket's route leads through an iWARP device. */
int sdp_iwarp_dial(struct sdp_sock *ssk)
{
	struct sdp_dial *dial = kzalloc(sizeof(*dial), SDP_GFP);

	if (!dial)
		return sdp_fail(ssk, CM_REASON_NO_MEMORY, -ENOBUFS);
	dial->ssk = ssk;
	ssk->dial = dial;
	return bind_tcp(dial) ?: ask(dial, ASKING, &ssk->target);
}

static int connect_tcp(struct sdp_dial *dial, const struct iw_port_answer *answer)
{
	struct sdp_sock *ssk = dial->ssk;
	int ret;

	dial->mapped = answer->verdict == IW_PORT_MAPPED;
	sdp_address_copy(&dial->listener, &answer->address);
	if (answer->verdict == IW_PORT_DENIED || (!dial->mapped && ssk->options.mapped_only) ||
	    !sdp_address_is_reachable(&dial->listener))
		return sdp_fail(ssk, CM_REASON_SDP_NOT_MAPPED, -ECONNREFUSED);
	dial->stage = CONNECTING;
	sdp_tcp_watch(ssk->tcp, ssk);
	ret = kernel_connect(ssk->tcp->sock, (struct cm_sockaddr *)&dial->listener,
			     sdp_address_len(&dial->listener), O_NONBLOCK);
	return ret && ret != -EINPROGRESS ? sdp_fail(ssk, CM_REASON_SDP_TCP_FAILED, ret) : 0;
}

static int hand_off(struct sdp_sock *ssk, struct sdp_cm *cm, struct rdma_handoff_param *param)
{
	int ret;

	sdp_tcp_unwatch(ssk->tcp);
	param->sock = ssk->tcp->sock;
	/* First, since the socket may be gone as soon as it is handed off. */
	sdp_delivery_follow_tcp(ssk, cm->id->device, param->sock->sk);
	ret = rdma_handoff(cm->id, param);
	if (ret)
		return sdp_fail(ssk, CM_REASON_SDP_CONNECT_FAILED,
				ret == -ENOTCONN ? -ECONNREFUSED : -ENETUNREACH);
	ssk->tcp->sock = NULL;
	sdp_tcp_close(ssk->tcp);
	ssk->tcp = NULL;
	return 0;
}

static int say_hello(struct sdp_dial *dial)
{
	struct sdp_hello hello = sdp_link_our_hello(NULL);
	union sdp_address local = dial->local;
	u8 bytes[SDP_IWARP_HELLO_SIZE];
	struct rdma_handoff_param param = {
		.role = RDMA_HANDOFF_RESPONDER,
		/* The listener's backlog may be full. */
		.timeout_ms = RDMA_HANDOFF_MAX_TIMEOUT_MS,
		.last_message = bytes,
		.last_message_len = sdp_hello_encode(&hello, SDP_HELLO, true, bytes),
	};

	dial->stage = AWAITING_MPA;
	dial->responder = sdp_cm_create(dial->ssk);
	if (!dial->responder)
		return sdp_fail(dial->ssk, CM_REASON_NO_MEMORY, -ENOBUFS);
	dial->responder->awaits_one = true;
	sdp_address_set_port(&local, 0);
	if (rdma_bind_addr(dial->responder->id, &local.any))
		return sdp_fail(dial->ssk, CM_REASON_SDP_CONNECT_FAILED, -EADDRNOTAVAIL);
	return hand_off(dial->ssk, dial->responder, &param);
}

static int follow_tcp(struct sdp_dial *dial)
{
	struct socket *sock = dial->ssk->tcp->sock;
	int state = inet_sk_state_load(sock->sk), ret;

	if (state == TCP_SYN_SENT || state == TCP_SYN_RECV)
		return 0;
	if (state != TCP_ESTABLISHED) {
		ret = sock_error(sock->sk);
		if (ret != -ETIMEDOUT && ret != -EHOSTUNREACH && ret != -ENETUNREACH)
			ret = -ECONNREFUSED;
		return sdp_fail(dial->ssk, CM_REASON_SDP_TCP_FAILED, ret);
	}
	sock->state = SS_CONNECTED;
	if (dial->ssk->options.mapped_only)
		return ask(dial, CHECKING_LISTENER, &dial->listener);
	return say_hello(dial);
}

static int follow_check(struct sdp_dial *dial, const struct iw_port_answer *answer)
{
	union sdp_address named;

	sdp_address_copy(&named, &answer->address);
	if (answer->verdict == IW_PORT_MAPPED && sdp_address_equal(&named, &dial->listener))
		return say_hello(dial);
	if (dial->stage == CHECKING_LISTENER)
		return ask(dial, CHECKING_SERVICE, &dial->ssk->target);
	return sdp_fail(dial->ssk, CM_REASON_SDP_NOT_MAPPED, -ECONNREFUSED);
}

static int answer_mpa(struct sdp_dial *dial)
{
	struct sdp_sock *ssk = dial->ssk;
	struct sdp_cm *request;
	int ret;

	sdp_cm_collect_requests(ssk);
	request = list_first_entry_or_null(&ssk->queue.held, struct sdp_cm, link);
	if (!request)
		return sdp_cm_has_ended(dial->responder) ?
		       sdp_fail(ssk, dial->responder->reason, -dial->responder->error) : 0;
	sdp_cm_unhold(ssk, request);
	ssk->handed = request;
	sdp_cm_destroy(dial->responder);
	dial->responder = NULL;
	dial->stage = AWAITING_HELLO_ACK;

	ret = sdp_link_create(ssk, request, false);
	if (!ret && sdp_cm_accept(request, NULL, 0))
		ret = sdp_fail(ssk, CM_REASON_SDP_CONNECT_FAILED, -ECONNREFUSED);
	return ret;
}

/* For the work item, while there is a dial. */
int sdp_iwarp_advance(struct sdp_sock *ssk)
{
	struct sdp_dial *dial = ssk->dial;
	const struct iw_port_answer *answer = take_answer(dial);

	switch (dial->stage) {
	case ASKING:
		return answer ? connect_tcp(dial, answer) : 0;
	case CONNECTING:
		return follow_tcp(dial);
	case CHECKING_LISTENER:
	case CHECKING_SERVICE:
		return answer ? follow_check(dial, answer) : 0;
	case AWAITING_MPA:
		return answer_mpa(dial);
	default:
		return 0;
	}
}

/* A listener's child has its route back to the client, whose Hello has been read. */
int sdp_iwarp_initiate(struct sdp_sock *ssk)
{
	struct rdma_handoff_param param = { .role = RDMA_HANDOFF_INITIATOR };
	struct sdp_cm *cm = ssk->cm;
	int ret;

	set_traffic_class(ssk);
	ret = hand_off(ssk, cm, &param) ?: sdp_link_create(ssk, cm, true);
	if (ret)
		return ret;
	cm->reads_out = min_t(u16, ssk->hello.ird, U8_MAX);
	cm->reads_in = min_t(u16, ssk->hello.ord, U8_MAX);
	if (sdp_cm_connect(cm, NULL, 0))
		return sdp_fail(ssk, CM_REASON_SDP_CONNECT_FAILED, -ECONNABORTED);
	sdp_link_greet(ssk->link, &ssk->hello);
	return 0;
}

/* The set-up is over, with 0 or a negative errno; -ECANCELED says nothing of the listener. */
void sdp_iwarp_stop(struct sdp_sock *ssk, int status)
{
	struct sdp_dial *dial = ssk->dial;

	sdp_tcp_close(ssk->tcp);
	ssk->tcp = NULL;
	if (!dial)
		return;
	if (dial->mapped && status != -ECANCELED)
		iw_port_report(dial->query, status);
	iw_port_release(dial->query);
	iw_port_release(dial->check);
	sdp_cm_destroy(dial->responder);
	kfree(dial);
	ssk->dial = NULL;
}
