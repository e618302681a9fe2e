// SPDX-License-Identifier: GPL-2.0
/*
 * The port mapper API for stream services and their clients: kernel consumers, such as SDP, that
 * have a TCP socket and no id. <rdma/iw_port_mapper.h> documents the exported functions.
 */
#include <cm_common/user.h>
#include <compat/kernel.h>
#include <rdma/ib_addr.h>
#include <rdma/iw_port_mapper.h>

#include "portmap.h"

/* iwpmd retransmits a query every second, and never reports that it has given up. */
#define IWPMD_QUERY_TIMEOUT	(5 * HZ / 2)

/*
 * Queries have their own workqueue: one may sleep while it probes for a daemon, and that must not
 * delay connection events.
 */
static struct workqueue_struct *iwcm_pm_query_wq;

/*
 * A registered stream service. The addresses are constant; see struct iwcm_pm_mapping for the rest.
 */
struct iw_port_service {
	struct iwcm_pm_mapping mapping;
	struct sockaddr_storage address;
	struct sockaddr_storage real;
};

/**
 * struct iw_port_query - one query for a stream service, and its answer
 * @work: runs to submit the request, again when that is complete, and after iw_port_release(), when
 *	it frees the query. Only this work item uses the fields from @stage to @answer.
 * @stage: how far the query has come
 * @mapping: describes @local to the daemon; never in the table of mappings
 * @request: the request to the daemon, while @stage is QUERY_SUBMITTED
 * @local: the source address of the connection that will be made
 * @remote: the address of the service
 * @answer: the result; constant once @stage is QUERY_DONE
 * @lock: guards @done, and is held while it runs
 * @done: the caller's callback; NULL once the query has been released
 * @context: the argument for @done
 */
struct iw_port_query {
	struct work_struct work;
	enum { QUERY_NEW, QUERY_OTHER_NETNS, QUERY_SUBMITTED, QUERY_DONE } stage;
	struct iwcm_pm_mapping mapping;
	struct iwcm_pm_request request;
	struct sockaddr_storage local;
	struct sockaddr_storage remote;
	struct iw_port_answer answer;
	spinlock_t lock;	/* see above */
	iw_port_answer_fn done;
	void *context;
};

static int iwcm_pm_import_addresses(struct sockaddr_storage *to_a, const struct sockaddr *a,
				    struct sockaddr_storage *to_b, const struct sockaddr *b)
{
	if (a->sa_family != AF_INET && a->sa_family != AF_INET6)
		return iwcm_fail(NULL, CM_REASON_BAD_FAMILY, -EAFNOSUPPORT);
	if (b->sa_family != a->sa_family)
		return iwcm_fail(NULL, CM_REASON_FAMILY_MISMATCH, -EINVAL);
	memcpy(to_a, a, rdma_addr_size(a));
	memcpy(to_b, b, rdma_addr_size(b));
	return 0;
}

static int iwcm_pm_check_port(const struct sockaddr_storage *address)
{
	return *iwcm_addr_port(address) ? 0 : iwcm_fail(NULL, CM_REASON_BAD_VALUE, -EINVAL);
}

/* The caller's socket holds the port already, so the daemon must not try to reserve it. */
static struct iwcm_pm_mapping iwcm_pm_stream_mapping(const struct sockaddr_storage *local,
						     const struct sockaddr_storage *mapped)
{
	return (struct iwcm_pm_mapping) {
		.local = local,
		.mapped = mapped,
		.role = IWPM_ROLE_STREAM,
		.flags = IWPM_FLAGS_NO_PORT_MAP,
	};
}

static bool iwcm_pm_ready_for_streams(void)
{
	return iwcm_pm_daemon_ready(NULL, IWPM_FLAGS_NO_PORT_MAP);
}

bool iw_port_can_redirect(struct net *net)
{
	return net_eq(net, &init_net) && iwcm_pm_ready_for_streams();
}
EXPORT_SYMBOL_GPL(iw_port_can_redirect);

struct iw_port_service *iw_port_register(struct net *net, const struct sockaddr *address,
					 const struct sockaddr *real)
{
	struct iw_port_service *service = kzalloc(sizeof(*service), GFP_KERNEL);
	int ret;

	if (!service)
		return ERR_PTR(iwcm_fail(NULL, CM_REASON_NO_MEMORY, -ENOMEM));
	ret = iwcm_pm_import_addresses(&service->address, address, &service->real, real) ?:
	      iwcm_pm_check_port(&service->address) ?: iwcm_pm_check_port(&service->real);
	if (!ret && net_eq(net, &init_net)) {
		service->mapping = iwcm_pm_stream_mapping(&service->address, &service->real);
		/* Probe for a daemon that started before this module was loaded. */
		iwcm_pm_ready_for_streams();
		iwcm_pm_throttle();
		ret = iwcm_pm_add_service(&service->mapping);
	}
	if (!ret)
		return service;
	kfree(service);
	return ERR_PTR(ret);
}
EXPORT_SYMBOL_GPL(iw_port_register);

void iw_port_unregister(struct iw_port_service *service)
{
	if (service)
		iwcm_pm_remove_mapping(&service->mapping);
	kfree(service);
}
EXPORT_SYMBOL_GPL(iw_port_unregister);

static void iwcm_pm_query_complete(struct iwcm_pm_request *request)
{
	struct iw_port_query *query = container_of(request, struct iw_port_query, request);

	queue_work(iwcm_pm_query_wq, &query->work);
}

static int iwcm_pm_query_submit(struct iw_port_query *query)
{
	/* rdmapmd reports when it gives up on a peer, so it needs no shorter timeout. */
	query->request.timeout = IWCM_PM_TIMEOUT;
	if (!iwcm_pm_daemon_has_roles()) {
		query->request.timeout = IWPMD_QUERY_TIMEOUT;
		iwcm_pm_choose_query_port(&query->local);
	}
	return iwcm_pm_map_async(&query->mapping, &query->remote, &query->request);
}

static enum iw_port_verdict iwcm_pm_query_verdict(struct iw_port_query *query)
{
	const struct sockaddr_storage *mapped = &query->request.reply.remote;
	int status = iwcm_pm_request_finish(&query->request);

	/*
	 * Remove the entry that iwpmd has made for our source address. If iwpmd refused the request
	 * it made none, and an entry for that address is somebody else's.
	 */
	if (!iwcm_pm_daemon_has_roles() && status != -EREMOTEIO &&
	    query->request.generation == iwcm_pm_daemon_generation())
		iwcm_pm_remove_query_entry(&query->mapping);

	if (status == -ECONNREFUSED)
		return IW_PORT_DENIED;
	if (status == -ETIMEDOUT || status == -EHOSTUNREACH)
		return IW_PORT_NO_ANSWER;
	if (status)
		return IW_PORT_NO_DAEMON;
	/* Without this check, the service's own port would be taken for the listener's. */
	if (mapped->ss_family != query->remote.ss_family || !*iwcm_addr_port(mapped)) {
		iwcm_fail(NULL, CM_REASON_MAPPER_BAD_MESSAGE, -EINVAL);
		return IW_PORT_DENIED;
	}
	iwcm_pm_apply_address(&query->answer.address, mapped);
	return IW_PORT_MAPPED;
}

static void iwcm_pm_query_work(struct work_struct *work)
{
	struct iw_port_query *query = container_of(work, struct iw_port_query, work);
	bool first_result = query->stage != QUERY_DONE, released;

	if (query->stage == QUERY_NEW && READ_ONCE(query->done) && iwcm_pm_ready_for_streams() &&
	    !iwcm_pm_query_submit(query)) {
		query->stage = QUERY_SUBMITTED;
		return;
	}
	if (query->stage == QUERY_SUBMITTED)
		query->answer.verdict = iwcm_pm_query_verdict(query);
	query->stage = QUERY_DONE;

	spin_lock_bh(&query->lock);
	released = !query->done;
	if (!released && first_result)
		query->done(query->context, &query->answer);
	spin_unlock_bh(&query->lock);

	if (released) {
		/* Nobody can queue the work again from here on, but it may be queued already. */
		cancel_work(&query->work);
		kfree(query);
	}
}

struct iw_port_query *iw_port_query_for(struct net *net, kuid_t user, const struct sockaddr *local,
					const struct sockaddr *remote, iw_port_answer_fn done,
					void *context)
{
	struct iw_port_query *query = kzalloc(sizeof(*query), GFP_KERNEL);
	int ret;

	if (!query)
		return ERR_PTR(iwcm_fail(NULL, CM_REASON_NO_MEMORY, -ENOMEM));
	ret = iwcm_pm_import_addresses(&query->remote, remote, &query->local, local) ?:
	      iwcm_pm_check_port(&query->remote);
	if (ret) {
		kfree(query);
		return ERR_PTR(ret);
	}
	INIT_WORK(&query->work, iwcm_pm_query_work);
	query->stage = net_eq(net, &init_net) ? QUERY_NEW : QUERY_OTHER_NETNS;
	query->mapping = iwcm_pm_stream_mapping(&query->local, &query->local);
	query->request.user = user;
	query->request.complete = iwcm_pm_query_complete;
	query->answer.verdict = IW_PORT_NO_DAEMON;
	query->answer.address = query->remote;
	spin_lock_init(&query->lock);
	query->done = done;
	query->context = context;
	queue_work(iwcm_pm_query_wq, &query->work);
	return query;
}
EXPORT_SYMBOL_GPL(iw_port_query_for);

struct iw_port_query *iw_port_query(struct net *net, const struct sockaddr *local,
				    const struct sockaddr *remote, iw_port_answer_fn done,
				    void *context)
{
	kuid_t user = cm_accountable_user(current_cred(), current_uid());

	return iw_port_query_for(net, user, local, remote, done, context);
}
EXPORT_SYMBOL_GPL(iw_port_query);

void iw_port_report(struct iw_port_query *query, int status)
{
	if (query->answer.verdict == IW_PORT_MAPPED)
		iwcm_pm_notify_outcome(&query->remote, &query->answer.address, status);
}
EXPORT_SYMBOL_GPL(iw_port_report);

void iw_port_release(struct iw_port_query *query)
{
	if (!query)
		return;
	spin_lock_bh(&query->lock);
	WRITE_ONCE(query->done, NULL);
	queue_work(iwcm_pm_query_wq, &query->work);
	spin_unlock_bh(&query->lock);
}
EXPORT_SYMBOL_GPL(iw_port_release);

int __init iwcm_pm_service_init(void)
{
	iwcm_pm_query_wq = alloc_workqueue("iw_cm_query", CM_WQ_PERCPU, 0);
	return iwcm_pm_query_wq ? 0 : -ENOMEM;
}

/* Every query has been released, but the work items that free them may still be queued. */
void iwcm_pm_service_exit(void)
{
	destroy_workqueue(iwcm_pm_query_wq);
}
