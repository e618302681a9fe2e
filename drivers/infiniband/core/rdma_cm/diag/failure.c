// SPDX-License-Identifier: GPL-2.0
/*
 * Recording failures. An id keeps its latest for the consumer, and the namespace's journal
 * keeps it for the administrator. Failures that have no id, such as a refused request, go to
 * the journal alone.
 */
#include <cm_common/rdma_cm_exports.h>
#include <net/inet_sock.h>
#include <rdma/ib_cache.h>
#include <rdma/rdma_cm_failure.h>

#include "../device.h"
#include "../transport/ip_header.h"
#include "diag.h"

/* An id points to this if there was no memory to store its failure. */
static struct rcm_failure no_memory = { .reason = CM_REASON_NO_MEMORY, .error = ENOMEM };

static bool rcm_reason_is_reject(enum cm_reason reason)
{
	return reason == CM_REASON_PEER_REJECTED || reason == CM_REASON_CONSUMER_REJECTED ||
	       reason == CM_REASON_REDIRECT_NOT_ALLOWED || reason == CM_REASON_TOO_MANY_REDIRECTS ||
	       reason == CM_REASON_BAD_REDIRECT;
}

struct rcm_failure rcm_make_failure(enum cm_reason reason, int status, enum rdma_cm_step step)
{
	return (struct rcm_failure) {
		.reason = reason,
		.error = status < 0 ? -status : 0,
		.reject_code = status > 0 && rcm_reason_is_reject(reason) ? status : 0,
		.step = step,
		.remote = cm_reason_is_remote(reason, status),
	};
}

static enum rdma_cm_step rcm_step_of_state(enum rcm_state state)
{
	static const u8 steps[RCM_STATES] = {
		[RCM_IDLE] = RDMA_CM_STEP_BIND,
		[RCM_BOUND] = RDMA_CM_STEP_ADDRESS,
		[RCM_LISTENING] = RDMA_CM_STEP_LISTEN,
		[RCM_RESOLVING_ADDR] = RDMA_CM_STEP_ADDRESS,
		[RCM_RESOLVING_SERVICE] = RDMA_CM_STEP_ADDRESS,
		[RCM_ADDR_RESOLVED] = RDMA_CM_STEP_ROUTE,
		[RCM_RESOLVING_ROUTE] = RDMA_CM_STEP_ROUTE,
		[RCM_ROUTE_RESOLVED] = RDMA_CM_STEP_CONNECT,
		[RCM_CONNECTING] = RDMA_CM_STEP_CONNECT,
		[RCM_RESPONDED] = RDMA_CM_STEP_CONNECT,
		[RCM_REQUESTED] = RDMA_CM_STEP_ACCEPT,
		[RCM_ACCEPTED] = RDMA_CM_STEP_ACCEPT,
		[RCM_ESTABLISHED] = RDMA_CM_STEP_CONNECTED,
		[RCM_DISCONNECTED] = RDMA_CM_STEP_CONNECTED,
	};

	return steps[state];
}

/*
 * Store the failure in the id, and return true. But one that has @ended the connection is not
 * replaced, since later failures are only its consequences.
 */
static bool rcm_store_failure(struct rcm_id *id, struct rcm_journal *journal,
			      const struct rcm_failure *failure, bool ended)
{
	unsigned long flags;
	bool kept;

	spin_lock_irqsave(&journal->lock, flags);
	kept = !ended || !id->failure;
	if (!id->failure || (kept && id->failure == &no_memory))
		WRITE_ONCE(id->failure,
			   kmalloc(sizeof(*failure), GFP_ATOMIC | __GFP_NOWARN) ?: &no_memory);
	if (kept && id->failure != &no_memory)
		*id->failure = *failure;
	spin_unlock_irqrestore(&journal->lock, flags);
	return kept;
}

static void rcm_apply_failure_ctx(struct rcm_id_info *id_info, struct net *net,
				  const struct rcm_failure_ctx *ctx)
{
	const struct rcm_source *source = ctx->source;

	if (ctx->local)
		id_info->local = *ctx->local;
	if (ctx->peer)
		id_info->peer = *ctx->peer;
	if (source && source->dev)
		rcm_id_info_set_port(id_info, source->dev->ibdev, source->port_num, NULL);
	if (ctx->ifindex)
		rcm_id_info_set_netdev(id_info, net, ctx->ifindex);
}

/* Record a failure that another module has traced already. @ctx may be NULL. */
void rcm_record_failure(struct rcm_id *id, enum cm_reason reason, int status,
			const struct rcm_failure_ctx *ctx)
{
	struct rcm_namespace *ns = rcm_namespace(rcm_net(id));
	static const struct rcm_failure_ctx plain;
	struct rcm_id_info id_info;
	struct rcm_failure failure;
	struct ib_device *ibdev;
	bool is_news;

	id = id->parent ?: id;
	ctx = ctx ?: &plain;
	if (rcm_reason_ends_connection(reason))
		rcm_record_end(id, reason, status);
	rcm_get_id_info(id, &id_info);
	rcm_apply_failure_ctx(&id_info, ns->net, ctx);
	ibdev = ctx->source && ctx->source->dev ? ctx->source->dev->ibdev : rcm_ibdev(id);
	reason = rcm_root_cause(reason, ns->net, id_info.ifindex, ibdev, id_info.port_num);
	failure = rcm_make_failure(reason, status, ctx->step ?: rcm_step_of_state(id_info.state));
	failure.unused_vrf = ctx->unused_vrf;
	rcm_add_evidence(id, &id_info, &failure);
	failure.with_data = ctx->with_data;
	failure.info_len = min_t(u8, ctx->info_len, sizeof(failure.info));
	if (failure.info_len)
		memcpy(failure.info, ctx->info, failure.info_len);

	is_news = rcm_store_failure(id, &ns->journal, &failure,
				    !rcm_step_of_state(id_info.state) ||
				    id_info.state == RCM_DISCONNECTED);
	if (READ_ONCE(id->optional) && failure.step != RDMA_CM_STEP_CONNECTED)
		return;
	if (is_news)
		rcm_journal_write(ns, &failure, &id_info);
	else
		rcm_journal_count(ns, reason);
}

void rcm_trace_and_record_failure(struct rcm_id *id, enum cm_reason reason, int status,
				  const struct rcm_failure_ctx *ctx)
{
	trace_cm_failure(id, reason, status);
	if (id)
		rcm_record_failure(id, reason, status, ctx);
	else
		rcm_journal_count(rcm_namespace(&init_net), reason);
}

void rcm_failure_free(struct rcm_id *id)
{
	if (id->failure != &no_memory)
		kfree(id->failure);
}

/**
 * rdma_get_failure - ask an id why a call or its connection has failed
 * @pub: any id
 * @out: takes the id's latest failure; the reason is "NONE" if it had none
 *
 * As with errno, success does not clear it. One that has ended the connection
 * is not replaced. It is there before the event that reports it.
 *
 * Context: any.
 * Return: true if the id has had a failure.
 */
bool rdma_get_failure(struct rdma_cm_id *pub, struct rdma_cm_failure *out)
{
	struct rcm_id *id = to_rcm_id(pub);
	struct rcm_journal *journal = &rcm_namespace(rcm_net(id))->journal;
	struct rcm_failure failure = {};
	unsigned long flags;

	spin_lock_irqsave(&journal->lock, flags);
	if (id->failure)
		failure = *id->failure;
	spin_unlock_irqrestore(&journal->lock, flags);

	memset(out, 0, sizeof(*out));
	strscpy(out->reason, cm_reason_name(failure.reason), sizeof(out->reason));
	out->step = failure.step;
	out->remote = failure.remote;
	out->error = failure.error;
	out->reject_code = failure.reject_code;
	out->reject_info_len = failure.info_len;
	memcpy(out->reject_info, failure.info, failure.info_len);
	return failure.reason;
}
EXPORT_SYMBOL_GPL(rdma_get_failure);

/* Record a failure that rdma_ucm has found and traced. */
void rdma_note_failure(struct rdma_cm_id *pub, enum cm_reason reason, int status)
{
	rcm_record_failure(to_rcm_id(pub), reason, status, NULL);
}
EXPORT_SYMBOL_GPL(rdma_note_failure);

/* Count such a failure, if it has no id. */
void rdma_count_failure(struct net *net, enum cm_reason reason)
{
	rcm_journal_count(rcm_namespace(net), reason);
}
EXPORT_SYMBOL_GPL(rdma_count_failure);

/* Record a failure of the calling task that rdma_ucm has traced, and that belongs to no id. */
void rdma_note_task_failure(enum cm_reason reason, int status)
{
	struct rcm_failure failure = rcm_make_failure(reason, status, RDMA_CM_STEP_NONE);
	struct rcm_id_info id_info = {};

	rcm_id_info_set_task(&id_info, current);
	rcm_journal_write(rcm_namespace(current->nsproxy->net_ns), &failure, &id_info);
}
EXPORT_SYMBOL_GPL(rdma_note_task_failure);

/* The child may still be accepted, so this goes to the journal but not into the id. */
void rdma_note_request_held(struct rdma_cm_id *child)
{
	struct rcm_failure failure =
		rcm_make_failure(CM_REASON_REQUEST_HELD, 0, RDMA_CM_STEP_ACCEPT);
	struct rcm_id *id = to_rcm_id(child);
	struct rcm_id_info id_info;

	rcm_get_id_info(id, &id_info);
	rcm_journal_write(rcm_namespace(rcm_net(id)), &failure, &id_info);
}
EXPORT_SYMBOL_GPL(rdma_note_request_held);

/* A service outside our port spaces has no such header, and its private data is never shown. */
static bool rcm_refusal_ip_header(const struct cm_refusal *refusal, struct rcm_ip_header *header)
{
	const struct rcm_port_space *ps = rcm_port_space(refusal->service_id >> 16);

	return ps->number && !rcm_ip_header_decode(ps->ip_header, refusal->private_data, header) &&
	       header->ip_version;
}

static void rcm_refusal_addresses(const struct cm_refusal *refusal, struct rcm_id_info *id_info)
{
	struct rcm_ip_header header;

	if (!rcm_refusal_ip_header(refusal, &header)) {
		id_info->local.ib.sib_family = AF_IB;
		id_info->local.ib.sib_sid = cpu_to_be64(refusal->service_id);
		id_info->local.ib.sib_sid_mask = cpu_to_be64(U64_MAX);
		if (refusal->gid)
			memcpy(&id_info->local.ib.sib_addr, &refusal->gid->gid,
			       sizeof(union ib_gid));
		return;
	}
	id_info->port_space = refusal->service_id >> 16;
	rcm_addresses_from_header(&id_info->local, &id_info->peer, &header, refusal->service_id);
}

/*
 * Record a request that was refused before it had an id. It belongs to @net or, if that is
 * NULL, to the namespace of its netdev or else of its device.
 */
void rcm_journal_refusal(struct net *net, const struct cm_refusal *refusal)
{
	struct rcm_failure failure = rcm_make_failure(refusal->reason, 0, RDMA_CM_STEP_ACCEPT);
	struct rcm_id_info id_info = { .passive = true };
	struct net_device *ndev = NULL;

	rcm_refusal_addresses(refusal, &id_info);
	rcm_id_info_set_port(&id_info, refusal->device, refusal->port_num, refusal->gid);

	rcu_read_lock();
	if (refusal->gid)
		ndev = rdma_read_gid_attr_ndev_rcu(refusal->gid);
	if (!IS_ERR_OR_NULL(ndev)) {
		net = net ?: dev_net(ndev);
		rcm_id_info_set_netdev(&id_info, dev_net(ndev), ndev->ifindex);
	}
	net = maybe_get_net(net ?: read_pnet(&refusal->device->coredev.rdma_net));
	rcu_read_unlock();
	if (!net)
		return;
	if (refusal->reason == CM_REASON_NO_LISTENER &&
	    rcm_port_space(id_info.port_space)->clients_fall_back)
		rcm_journal_count(rcm_namespace(net), refusal->reason);
	else
		rcm_journal_write(rcm_namespace(net), &failure, &id_info);
	put_net(net);
}

/**
 * rdma_note_socket_failure - put a socket's failure where "rdmacm why" finds it
 * @sk: a socket that holds its namespace; it need not have an id yet, or any more
 * @target: where it is connecting to, for as long as @sk has no peer; may be of no family
 * @ps: the port space of its ids, which must be one for sockets
 * @accepted: it is the passive side
 * @reason: why it failed
 * @status: a negative errno, or 0
 *
 * Context: any.
 */
void rdma_note_socket_failure(const struct sock *sk, const struct sockaddr *target,
			      enum rdma_ucm_port_space ps, bool accepted, enum cm_reason reason,
			      int status)
{
	struct rcm_id_info id_info = { .uid = sk->sk_uid, .port_space = ps, .passive = accepted };
	struct rcm_failure failure = rcm_make_failure(reason, status, RDMA_CM_STEP_CONNECTED);
	const void *local = &sk->sk_rcv_saddr, *peer = &sk->sk_daddr;

#if IS_ENABLED(CONFIG_IPV6)
	if (sk->sk_family == AF_INET6) {
		local = &sk->sk_v6_rcv_saddr;
		peer = &sk->sk_v6_daddr;
	}
#endif
	rcm_address_from_ip(&id_info.local, sk->sk_family, local, sk->sk_num);
	rcm_address_from_ip(&id_info.peer, sk->sk_family, peer, ntohs(sk->sk_dport));
	if (!sk->sk_dport && sk->sk_state != TCP_LISTEN)
		rcm_address_import(&id_info.peer, target);
	if (sk->sk_state == TCP_LISTEN)
		failure.step = RDMA_CM_STEP_LISTEN;
	else if (sk->sk_state == TCP_SYN_RECV)
		failure.step = RDMA_CM_STEP_ACCEPT;
	else if (sk->sk_state == TCP_SYN_SENT)
		failure.step = RDMA_CM_STEP_CONNECT;
	strscpy(id_info.owner, rcm_port_space(ps)->socket_owner ?: "", sizeof(id_info.owner));
	rcm_journal_write(rcm_namespace(sock_net(sk)), &failure, &id_info);
}
EXPORT_SYMBOL_GPL(rdma_note_socket_failure);

/*
 * @id has begun to listen. Record each port on which ib_cm has no QP 1: such a port may look
 * active, but no request ever arrives there. The listen still succeeds.
 */
void rcm_journal_unusable_ports(struct rcm_id *id)
{
	struct rcm_id *listener = id->parent ?: id;
	struct ib_device *ibdev = id->pub.device;
	struct rcm_id_info id_info;
	struct rcm_failure failure;
	unsigned int num;
	int error;

	rdma_for_each_port(ibdev, num) {
		error = ib_cm_port_error(ibdev, num);
		if (!error || (id->pub.port_num && id->pub.port_num != num))
			continue;
		trace_cm_failure(listener, CM_REASON_NO_QP1, error);
		failure = rcm_make_failure(CM_REASON_NO_QP1, error, RDMA_CM_STEP_LISTEN);
		rcm_get_id_info(listener, &id_info);
		rcm_id_info_set_port(&id_info, ibdev, num, NULL);
		rcm_journal_write(rcm_namespace(rcm_net(listener)), &failure, &id_info);
	}
}
