// SPDX-License-Identifier: GPL-2.0
/*
 * Questions wait here for their turn, and not in a daemon's socket. So few are in
 * flight that a daemon, here or at the peer, answers each promptly, and a question's
 * time runs only once it has been sent. A flood or a silent peer holds up only the
 * same user's questions about the same host.
 */
#include <compat/kernel.h>
#include <linux/hashtable.h>
#include <net/ipv6.h>
#include <net/netlink.h>

#include "portmap.h"

/* In flight: for one user and one host, and in all, which is what rdmapmd has room for. */
#define FLOW_WINDOW	32
#define TOTAL_WINDOW	4096
/* A user may have one in flight for every so many slots that are free. */
#define USER_SHARE	4
#define TICK		(HZ / 10)

/**
 * struct iwcm_asker - a user who has questions
 * @node: in the table of users
 * @turn: among the users with a flow that is ready
 * @ready: the flows that have both a request that waits and room for it
 * @uid: the key
 * @flows: how many point here
 * @in_flight: of all of them
 */
struct iwcm_asker {
	struct hlist_node node;
	struct list_head turn;
	struct list_head ready;
	kuid_t uid;
	unsigned int flows;
	unsigned int in_flight;
};

/**
 * struct iwcm_flow - one user's questions about one host
 * @node: in the table of flows
 * @turn: among its user's ready flows
 * @waiting: the requests that have not been sent, oldest first
 * @asker: part of the key
 * @host: the rest of it; zero for questions that the local daemon answers alone
 * @requests: how many point here
 * @in_flight: of those
 * @answered: in jiffies, when one last was
 */
struct iwcm_flow {
	struct hlist_node node;
	struct list_head turn;
	struct list_head waiting;
	struct iwcm_asker *asker;
	struct in6_addr host;
	unsigned int requests;
	unsigned int in_flight;
	unsigned long answered;
};

/**
 * struct iwcm_request - a question's place in the queue
 * @node: in its flow while it waits, and then in flight
 * @flow: constant
 * @question: NULL once retracted. The slot stays taken while the daemon works on it.
 * @skb: NULL once sent
 * @op: which the answer repeats
 * @sequence: likewise
 * @generation: of the daemon that it was sent to
 * @posted: in jiffies
 * @sent: likewise
 * @patience: likewise; see has_expired()
 */
struct iwcm_request {
	struct list_head node;
	struct iwcm_flow *flow;
	struct iwcm_question *question;
	struct sk_buff *skb;
	int op;
	u32 sequence;
	u32 generation;
	unsigned long posted;
	unsigned long sent;
	unsigned long patience;
};

static void iwcm_expire_requests(struct work_struct *work);

/* Guards all that is in this file. */
static DEFINE_MUTEX(queue_lock);
static DEFINE_HASHTABLE(askers, 6);
static DEFINE_HASHTABLE(flows, 8);
static LIST_HEAD(turns);
static LIST_HEAD(in_flight);
static unsigned int in_flight_count;
static u32 last_sequence;
/* In jiffies, when the daemon last said anything. */
static unsigned long daemon_heard;
/* It has left a question unanswered, and is asked nothing until it speaks again. */
static bool daemon_stalled;

/* Of its own, since those who wait for an answer may fill any other. */
static struct workqueue_struct *expiry_wq;
static DECLARE_DELAYED_WORK(expiry_work, iwcm_expire_requests);

static struct iwcm_asker *find_or_add_asker(kuid_t uid)
{
	struct iwcm_asker *asker;

	hash_for_each_possible(askers, asker, node, __kuid_val(uid))
		if (uid_eq(asker->uid, uid))
			return asker;
	asker = kzalloc(sizeof(*asker), GFP_KERNEL);
	if (!asker)
		return NULL;
	INIT_LIST_HEAD(&asker->turn);
	INIT_LIST_HEAD(&asker->ready);
	asker->uid = uid;
	hash_add(askers, &asker->node, __kuid_val(uid));
	return asker;
}

static struct iwcm_flow *find_or_add_flow(kuid_t uid, const struct sockaddr_storage *remote)
{
	struct in6_addr host = {};
	struct iwcm_flow *flow;
	u32 key;

	if (remote)
		rdma_ip2gid((struct sockaddr *)remote, (union ib_gid *)&host);
	key = ipv6_addr_hash(&host) ^ __kuid_val(uid);
	hash_for_each_possible(flows, flow, node, key)
		if (uid_eq(flow->asker->uid, uid) && ipv6_addr_equal(&flow->host, &host))
			return flow;

	flow = kzalloc(sizeof(*flow), GFP_KERNEL);
	if (flow)
		flow->asker = find_or_add_asker(uid);
	if (!flow || !flow->asker) {
		kfree(flow);
		return NULL;
	}
	flow->asker->flows++;
	INIT_LIST_HEAD(&flow->turn);
	INIT_LIST_HEAD(&flow->waiting);
	flow->host = host;
	flow->answered = jiffies - 1;
	hash_add(flows, &flow->node, key);
	return flow;
}

static void set_listed(struct list_head *node, struct list_head *list, bool listed)
{
	if (!listed)
		list_del_init(node);
	else if (list_empty(node))
		list_add_tail(node, list);
}

/* Such a question is answered at once, and a listen may hold locks that others need meanwhile. */
static bool is_for_local_daemon(const struct iwcm_flow *flow)
{
	return ipv6_addr_any(&flow->host);
}

/* After any change to a flow. It is freed if it has no requests left. */
static void update_flow(struct iwcm_flow *flow)
{
	struct iwcm_asker *asker = flow->asker;

	set_listed(&flow->turn, &asker->ready,
		   !list_empty(&flow->waiting) && flow->in_flight < FLOW_WINDOW);
	if (is_for_local_daemon(flow) && !list_empty(&flow->turn))
		list_move(&flow->turn, &asker->ready);
	set_listed(&asker->turn, &turns, !list_empty(&asker->ready));
	if (flow->requests)
		return;
	hash_del(&flow->node);
	kfree(flow);
	if (--asker->flows)
		return;
	hash_del(&asker->node);
	kfree(asker);
}

static void finish_request(struct iwcm_request *request, int status)
{
	struct iwcm_question *question = request->question;
	struct iwcm_flow *flow = request->flow;

	if (!request->skb) {
		flow->in_flight--;
		flow->asker->in_flight--;
		in_flight_count--;
	}
	list_del(&request->node);
	kfree_skb(request->skb);
	kfree(request);
	flow->requests--;
	update_flow(flow);
	if (!question)
		return;
	question->request = NULL;
	question->status = status;
	question->wake(question);
}

static void send_request(struct iwcm_request *request)
{
	struct iwcm_flow *flow = request->flow;
	struct sk_buff *skb = request->skb;

	/* Both go to the end of their lists. */
	list_del_init(&flow->turn);
	list_del_init(&flow->asker->turn);
	list_move_tail(&request->node, &in_flight);
	flow->in_flight++;
	flow->asker->in_flight++;
	in_flight_count++;
	update_flow(flow);

	request->skb = NULL;
	request->sent = jiffies;
	request->generation = iwcm_mapper_generation();
	/* Zero marks the daemon's messages that answer nothing. */
	request->sequence = ++last_sequence ?: ++last_sequence;
	nlmsg_hdr(skb)->nlmsg_seq = request->sequence;
	if (iwcm_mapper_send_question(skb)) {
		finish_request(request, -ENOTCONN);
		return;
	}
	request->question->generation = request->generation;
	queue_delayed_work(expiry_wq, &expiry_work, TICK);
}

static struct iwcm_request *next_to_send(void)
{
	struct iwcm_asker *asker;
	struct iwcm_flow *flow;

	list_for_each_entry(asker, &turns, turn) {
		flow = list_first_entry(&asker->ready, struct iwcm_flow, turn);
		if (is_for_local_daemon(flow) ||
		    asker->in_flight * USER_SHARE + in_flight_count < TOTAL_WINDOW)
			return list_first_entry(&flow->waiting, struct iwcm_request, node);
	}
	return NULL;
}

static void send_what_fits(void)
{
	struct iwcm_request *request;

	while ((request = next_to_send())) {
		if (daemon_stalled)
			finish_request(request, -ETIMEDOUT);
		else
			send_request(request);
		cond_resched();
	}
}

/*
 * Takes @skb, which is complete but for its sequence number. @remote is NULL unless the
 * daemon has to ask that host. After a success, the question has to be retracted.
 */
int iwcm_question_post(struct iwcm_question *question, struct sk_buff *skb,
		       const struct sockaddr_storage *remote)
{
	struct iwcm_request *request = kzalloc(sizeof(*request), GFP_KERNEL);
	struct iwcm_flow *flow;

	mutex_lock(&queue_lock);
	flow = request ? find_or_add_flow(question->user, remote) : NULL;
	if (!flow) {
		mutex_unlock(&queue_lock);
		kfree(request);
		kfree_skb(skb);
		return iwcm_fail(NULL, CM_REASON_NO_MEMORY, -ENOMEM);
	}
	request->flow = flow;
	request->question = question;
	request->skb = skb;
	request->op = RDMA_NL_GET_OP(nlmsg_hdr(skb)->nlmsg_type);
	request->posted = jiffies;
	request->patience = question->patience;
	question->request = request;
	question->generation = 0;
	question->status = -EINTR;
	list_add_tail(&request->node, &flow->waiting);
	flow->requests++;
	update_flow(flow);
	send_what_fits();
	mutex_unlock(&queue_lock);
	return 0;
}

/* Returns the question's last status. Its wake function is not called after this. */
int iwcm_question_retract(struct iwcm_question *question)
{
	struct iwcm_request *request;
	int status;

	mutex_lock(&queue_lock);
	request = question->request;
	if (request) {
		request->question = NULL;
		if (request->skb)
			finish_request(request, -EINTR);
	}
	mutex_unlock(&queue_lock);

	status = question->status;
	if (!status || status == -EINTR)
		return status;
	if (status == -ENOTCONN)
		return iwcm_fail(NULL, CM_REASON_MAPPER_UNREACHABLE, status);
	if (status == -ETIMEDOUT || status == -EHOSTUNREACH)
		return iwcm_fail(NULL, CM_REASON_MAPPER_SILENT, status);
	return iwcm_fail(NULL, CM_REASON_MAPPER_REFUSED, status);
}

/* For each message of the daemon's. One that answers nothing has a @sequence of 0. */
void iwcm_questions_hear(u32 sequence, int op, int status, const struct iwcm_address_pair *answer)
{
	struct iwcm_request *request;

	mutex_lock(&queue_lock);
	daemon_heard = jiffies;
	daemon_stalled = false;
	list_for_each_entry(request, &in_flight, node) {
		if (request->sequence != sequence || (!status && request->op != op))
			continue;
		request->flow->answered = jiffies;
		if (request->question)
			request->question->answer = *answer;
		finish_request(request, status);
		send_what_fits();
		break;
	}
	mutex_unlock(&queue_lock);
}

/* A daemon has gone. What still waits goes to the next, or fails if there is none. */
void iwcm_questions_abort(void)
{
	struct iwcm_request *request, *next;

	mutex_lock(&queue_lock);
	daemon_stalled = false;
	list_for_each_entry_safe(request, next, &in_flight, node)
		if (request->generation != iwcm_mapper_generation())
			finish_request(request, -ENOTCONN);
	send_what_fits();
	mutex_unlock(&queue_lock);
}

/* A host that answers other questions is busy, and not silent. */
static bool has_expired(const struct iwcm_request *request)
{
	return time_after_eq(jiffies, request->sent + IWCM_MAPPER_TIMEOUT) ||
	       (time_after_eq(jiffies, request->sent + request->patience) &&
		time_after_eq(jiffies, request->flow->answered + request->patience));
}

static void expire_request(struct iwcm_request *request)
{
	struct iwcm_flow *flow = request->flow;
	struct iwcm_request *waiting, *next;

	/* iwpmd leaves other questions unanswered in the ordinary course. */
	if (time_before_eq(daemon_heard, request->sent) &&
	    (iwcm_mapper_knows_roles() || request->op == RDMA_NL_IWPM_REG_PID))
		daemon_stalled = true;
	/* Else each window of them would wait for the same silent host. */
	if (time_after_eq(jiffies, flow->answered + request->patience))
		list_for_each_entry_safe(waiting, next, &flow->waiting, node)
			if (time_after_eq(jiffies, waiting->posted + waiting->patience))
				finish_request(waiting, -ETIMEDOUT);
	finish_request(request, -ETIMEDOUT);
}

static void iwcm_expire_requests(struct work_struct *work)
{
	struct iwcm_request *request, *next;

	mutex_lock(&queue_lock);
	list_for_each_entry_safe(request, next, &in_flight, node)
		if (has_expired(request))
			expire_request(request);
	send_what_fits();
	if (in_flight_count)
		queue_delayed_work(expiry_wq, &expiry_work, TICK);
	mutex_unlock(&queue_lock);
}

int __init iwcm_questions_init(void)
{
	daemon_heard = jiffies;
	/* Storage consumers reconnect while they free memory. */
	expiry_wq = alloc_ordered_workqueue("iw_cm_mapper", WQ_MEM_RECLAIM);
	return expiry_wq ? 0 : -ENOMEM;
}

/* After the last daemon has gone, and every question has been retracted. */
void iwcm_questions_exit(void)
{
	iwcm_questions_abort();
	cancel_delayed_work_sync(&expiry_work);
	destroy_workqueue(expiry_wq);
}
