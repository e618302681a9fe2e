// SPDX-License-Identifier: GPL-2.0
/* The port mapper for consumers that have a TCP socket and no id. */
#include <cm_common/user.h>
#include <compat/kernel.h>
#include <rdma/ib_addr.h>
#include <rdma/iw_port_mapper.h>

#include "portmap.h"

/* iwpmd repeats a request every second, and never says that it has given up. */
#define IWPMD_PATIENCE	(5 * HZ / 2)

/* A query's work may sleep until a daemon has registered, which events must not wait for. */
static struct workqueue_struct *query_wq;

/* Fixed, but for what struct iwcm_mapping says. */
struct iw_port_service {
	struct iwcm_mapping mapping;
	struct sockaddr_storage address;
	struct sockaddr_storage real;
};

/**
 * struct iw_port_query - one question and its answer
 * @work: runs to ask, when the question has ended, and after the release,
 *	when it frees the query. It alone uses what follows, down to @answer.
 * @stage: how far it has come
 * @mapping: describes @local to the daemon, and is never listed
 * @question: in flight while ASKED
 * @local: the connection's source
 * @remote: the service
 * @answer: fixed once ANSWERED
 * @lock: guards @done, and is held while it runs
 * @done: NULL once released
 * @context: for @done
 */
struct iw_port_query {
	struct work_struct work;
	enum { UNASKED, UNASKABLE, ASKED, ANSWERED } stage;
	struct iwcm_mapping mapping;
	struct iwcm_question question;
	struct sockaddr_storage local;
	struct sockaddr_storage remote;
	struct iw_port_answer answer;
	spinlock_t lock;	/* see above */
	iw_port_answer_fn done;
	void *context;
};

static int import_pair(struct sockaddr_storage *to_a, const struct sockaddr *a,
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

static int check_port(const struct sockaddr_storage *address)
{
	return *iwcm_port_of(address) ? 0 : iwcm_fail(NULL, CM_REASON_BAD_VALUE, -EINVAL);
}

/* The caller's socket holds the port, so the daemon must not try to. */
static struct iwcm_mapping stream_mapping(const struct sockaddr_storage *local,
					  const struct sockaddr_storage *mapped)
{
	return (struct iwcm_mapping) {
		.local = local,
		.mapped = mapped,
		.role = IWPM_ROLE_STREAM,
		.flags = IWPM_FLAGS_NO_PORT_MAP,
	};
}

static bool daemon_is_ready(void)
{
	return iwcm_mapper_ready(NULL, IWPM_FLAGS_NO_PORT_MAP);
}

bool iw_port_can_redirect(struct net *net)
{
	return net_eq(net, &init_net) && daemon_is_ready();
}
EXPORT_SYMBOL_GPL(iw_port_can_redirect);

struct iw_port_service *iw_port_register(struct net *net, const struct sockaddr *address,
					 const struct sockaddr *real)
{
	struct iw_port_service *service = kzalloc(sizeof(*service), GFP_KERNEL);
	int ret;

	if (!service)
		return ERR_PTR(iwcm_fail(NULL, CM_REASON_NO_MEMORY, -ENOMEM));
	ret = import_pair(&service->address, address, &service->real, real) ?:
	      check_port(&service->address) ?: check_port(&service->real);
	if (!ret && net_eq(net, &init_net)) {
		service->mapping = stream_mapping(&service->address, &service->real);
		/* Finds a daemon that is older than this module. */
		daemon_is_ready();
		iwcm_mapper_catch_up();
		ret = iwcm_publish(&service->mapping);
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
		iwcm_withdraw(&service->mapping);
	kfree(service);
}
EXPORT_SYMBOL_GPL(iw_port_unregister);

static void wake_query(struct iwcm_question *question)
{
	struct iw_port_query *query = container_of(question, struct iw_port_query, question);

	queue_work(query_wq, &query->work);
}

static int post_query(struct iw_port_query *query)
{
	/* rdmapmd says when it has given up. */
	query->question.patience = IWCM_MAPPER_TIMEOUT;
	if (!iwcm_mapper_knows_roles()) {
		query->question.patience = IWPMD_PATIENCE;
		iwcm_choose_query_port(&query->local);
	}
	return iwcm_mapper_post(&query->mapping, &query->remote, &query->question);
}

static enum iw_port_verdict take_answer(struct iw_port_query *query)
{
	const struct sockaddr_storage *mapped = &query->question.answer.remote;
	int status = iwcm_question_retract(&query->question);

	/* iwpmd has made an entry for our end. After a refusal, it would be another's. */
	if (!iwcm_mapper_knows_roles() && status != -EREMOTEIO &&
	    query->question.generation == iwcm_mapper_generation())
		iwcm_remove_query_entry(&query->mapping);

	if (status == -ECONNREFUSED)
		return IW_PORT_DENIED;
	if (status == -ETIMEDOUT || status == -EHOSTUNREACH)
		return IW_PORT_NO_ANSWER;
	if (status)
		return IW_PORT_NO_DAEMON;
	/* Else the service's own port would pass for the listener's. */
	if (mapped->ss_family != query->remote.ss_family || !*iwcm_port_of(mapped)) {
		iwcm_fail(NULL, CM_REASON_MAPPER_BAD_MESSAGE, -EINVAL);
		return IW_PORT_DENIED;
	}
	iwcm_adopt_address(&query->answer.address, mapped);
	return IW_PORT_MAPPED;
}

static void query_work(struct work_struct *work)
{
	struct iw_port_query *query = container_of(work, struct iw_port_query, work);
	bool is_news = query->stage != ANSWERED, released;

	if (query->stage == UNASKED && READ_ONCE(query->done) && daemon_is_ready() &&
	    !post_query(query)) {
		query->stage = ASKED;
		return;
	}
	if (query->stage == ASKED)
		query->answer.verdict = take_answer(query);
	query->stage = ANSWERED;

	spin_lock_bh(&query->lock);
	released = !query->done;
	if (!released && is_news)
		query->done(query->context, &query->answer);
	spin_unlock_bh(&query->lock);

	if (released) {
		/* Whoever could queue it again has done so by now. */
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
	ret = import_pair(&query->remote, remote, &query->local, local) ?:
	      check_port(&query->remote);
	if (ret) {
		kfree(query);
		return ERR_PTR(ret);
	}
	INIT_WORK(&query->work, query_work);
	query->stage = net_eq(net, &init_net) ? UNASKED : UNASKABLE;
	query->mapping = stream_mapping(&query->local, &query->local);
	query->question.user = user;
	query->question.wake = wake_query;
	query->answer.verdict = IW_PORT_NO_DAEMON;
	query->answer.address = query->remote;
	spin_lock_init(&query->lock);
	query->done = done;
	query->context = context;
	queue_work(query_wq, &query->work);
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
		iwcm_report_outcome(&query->remote, &query->answer.address, status);
}
EXPORT_SYMBOL_GPL(iw_port_report);

void iw_port_release(struct iw_port_query *query)
{
	if (!query)
		return;
	spin_lock_bh(&query->lock);
	WRITE_ONCE(query->done, NULL);
	queue_work(query_wq, &query->work);
	spin_unlock_bh(&query->lock);
}
EXPORT_SYMBOL_GPL(iw_port_release);

int __init iwcm_queries_init(void)
{
	query_wq = alloc_workqueue("iw_cm_query", CM_WQ_PERCPU, 0);
	return query_wq ? 0 : -ENOMEM;
}

/* All have been released, but some may not be freed yet. */
void iwcm_queries_exit(void)
{
	destroy_workqueue(query_wq);
}
