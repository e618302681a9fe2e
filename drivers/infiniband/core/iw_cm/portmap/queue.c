// SPDX-License-Identifier: GPL-2.0
/*
 * The queue of requests to the port mapper daemon.
 *
 * Requests wait here for their turn, and not in the daemon's socket. Few enough are in flight that
 * the local daemon and the peer's can answer each one promptly, and a request's timeout starts only
 * when it is sent. Users, and each user's destination hosts, are served round-robin. So a flood of
 * requests or a silent peer delays only that user's requests about that host.
 */
#include <compat/kernel.h>
#include <linux/hashtable.h>
#include <net/ipv6.h>
#include <net/netlink.h>

#include "portmap.h"

/* The most requests in flight: for one flow, and in total, which is what rdmapmd has room for. */
#define FLOW_WINDOW	32
#define TOTAL_WINDOW	4096
/* A user may have one request in flight for every USER_SHARE free slots of the total window. */
#define USER_SHARE	4
#define EXPIRY_INTERVAL	(HZ / 10)

/**
 * struct iwcm_pm_user - a user who has requests in the queue
 * @node: in iwcm_pm_users
 * @ready_node: in iwcm_pm_ready_users, while @ready is not empty
 * @ready: the user's flows that have a waiting request and room in their window
 * @uid: the hash key
 * @flows: how many flows the user has
 * @in_flight: how many requests are in flight, in all those flows
 */
struct iwcm_pm_user {
	struct hlist_node node;
	struct list_head ready_node;
	struct list_head ready;
	kuid_t uid;
	unsigned int flows;
	unsigned int in_flight;
};

/**
 * struct iwcm_pm_flow - one user's requests about one remote host
 * @node: in the hash table of flows
 * @ready_node: in the user's list of ready flows
 * @waiting: the entries that have not been sent yet, oldest first
 * @user: the first part of the hash key
 * @host: the second part; zero for requests that the local daemon answers by itself
 * @entries: how many entries the flow has
 * @in_flight: how many of them have been sent
 * @last_reply: when one of them last got a reply, in jiffies
 */
struct iwcm_pm_flow {
	struct hlist_node node;
	struct list_head ready_node;
	struct list_head waiting;
	struct iwcm_pm_user *user;
	struct in6_addr host;
	unsigned int entries;
	unsigned int in_flight;
	unsigned long last_reply;
};

/**
 * struct iwcm_pm_entry - a request's entry in the queue
 * @node: in the flow's waiting list, and once it has been sent, in the in_flight list
 * @flow: the flow that it belongs to; constant
 * @request: NULL once the sender has stopped waiting. The entry still takes up its place in the
 *	window for as long as the daemon works on it.
 * @skb: the message; NULL once it has been sent
 * @op: the netlink operation, which the reply must match
 * @sequence: the sequence number, which the reply must match
 * @generation: the generation of the daemon that it was sent to
 * @submitted: when it was queued, in jiffies
 * @sent: when it was sent, in jiffies
 * @timeout: the request's timeout; see iwcm_pm_entry_has_expired()
 */
struct iwcm_pm_entry {
	struct list_head node;
	struct iwcm_pm_flow *flow;
	struct iwcm_pm_request *request;
	struct sk_buff *skb;
	int op;
	u32 sequence;
	u32 generation;
	unsigned long submitted;
	unsigned long sent;
	unsigned long timeout;
};

static void iwcm_pm_expire_work_fn(struct work_struct *work);

/* Guards every variable and every structure in this file. */
static DEFINE_MUTEX(iwcm_pm_queue_lock);
static DEFINE_HASHTABLE(iwcm_pm_users, 6);
static DEFINE_HASHTABLE(flows, 8);
static LIST_HEAD(iwcm_pm_ready_users);
static LIST_HEAD(in_flight);
static unsigned int in_flight_count;
static u32 iwcm_pm_last_sequence;
/* When the daemon last sent any message, in jiffies. */
static unsigned long iwcm_pm_last_rx;
/* The daemon has let a request time out. New requests fail until it sends a message again. */
static bool iwcm_pm_daemon_stalled;

/* Expiry has its own workqueue, because tasks that wait for a reply may fill any other. */
static struct workqueue_struct *iwcm_pm_expiry_wq;
static DECLARE_DELAYED_WORK(iwcm_pm_expiry_work, iwcm_pm_expire_work_fn);

static struct iwcm_pm_user *iwcm_pm_get_user(kuid_t uid)
{
	struct iwcm_pm_user *user;

	hash_for_each_possible(iwcm_pm_users, user, node, __kuid_val(uid))
		if (uid_eq(user->uid, uid))
			return user;
	user = kzalloc(sizeof(*user), GFP_KERNEL);
	if (!user)
		return NULL;
	INIT_LIST_HEAD(&user->ready_node);
	INIT_LIST_HEAD(&user->ready);
	user->uid = uid;
	hash_add(iwcm_pm_users, &user->node, __kuid_val(uid));
	return user;
}

static struct iwcm_pm_flow *iwcm_pm_get_flow(kuid_t uid, const struct sockaddr_storage *remote)
{
	struct in6_addr host = {};
	struct iwcm_pm_flow *flow;
	u32 key;

	if (remote)
		rdma_ip2gid((struct sockaddr *)remote, (union ib_gid *)&host);
	key = ipv6_addr_hash(&host) ^ __kuid_val(uid);
	hash_for_each_possible(flows, flow, node, key)
		if (uid_eq(flow->user->uid, uid) && ipv6_addr_equal(&flow->host, &host))
			return flow;

	flow = kzalloc(sizeof(*flow), GFP_KERNEL);
	if (flow)
		flow->user = iwcm_pm_get_user(uid);
	if (!flow || !flow->user) {
		kfree(flow);
		return NULL;
	}
	flow->user->flows++;
	INIT_LIST_HEAD(&flow->ready_node);
	INIT_LIST_HEAD(&flow->waiting);
	flow->host = host;
	flow->last_reply = jiffies - 1;
	hash_add(flows, &flow->node, key);
	return flow;
}

static void iwcm_pm_set_listed(struct list_head *node, struct list_head *list, bool listed)
{
	if (!listed)
		list_del_init(node);
	else if (list_empty(node))
		list_add_tail(node, list);
}

/*
 * Does the local daemon answer this flow's requests by itself? They go ahead of the user's others,
 * because the reply comes at once and a listen may meanwhile hold locks that other tasks need.
 */
static bool iwcm_pm_flow_is_local(const struct iwcm_pm_flow *flow)
{
	return ipv6_addr_any(&flow->host);
}

/* Update the ready lists after any change to @flow, and free it if it has no entries left. */
static void iwcm_pm_update_flow(struct iwcm_pm_flow *flow)
{
	struct iwcm_pm_user *user = flow->user;

	iwcm_pm_set_listed(&flow->ready_node, &user->ready,
			   !list_empty(&flow->waiting) && flow->in_flight < FLOW_WINDOW);
	if (iwcm_pm_flow_is_local(flow) && !list_empty(&flow->ready_node))
		list_move(&flow->ready_node, &user->ready);
	iwcm_pm_set_listed(&user->ready_node, &iwcm_pm_ready_users, !list_empty(&user->ready));
	if (flow->entries)
		return;
	hash_del(&flow->node);
	kfree(flow);
	if (--user->flows)
		return;
	hash_del(&user->node);
	kfree(user);
}

static void iwcm_pm_complete_entry(struct iwcm_pm_entry *entry, int status)
{
	struct iwcm_pm_request *request = entry->request;
	struct iwcm_pm_flow *flow = entry->flow;

	if (!entry->skb) {
		flow->in_flight--;
		flow->user->in_flight--;
		in_flight_count--;
	}
	list_del(&entry->node);
	kfree_skb(entry->skb);
	kfree(entry);
	flow->entries--;
	iwcm_pm_update_flow(flow);
	if (!request)
		return;
	request->entry = NULL;
	request->status = status;
	request->complete(request);
}

static void iwcm_pm_send_entry(struct iwcm_pm_entry *entry)
{
	struct iwcm_pm_flow *flow = entry->flow;
	struct sk_buff *skb = entry->skb;

	/* Round-robin: iwcm_pm_update_flow() puts the flow and its user back at the tail. */
	list_del_init(&flow->ready_node);
	list_del_init(&flow->user->ready_node);
	list_move_tail(&entry->node, &in_flight);
	flow->in_flight++;
	flow->user->in_flight++;
	in_flight_count++;
	iwcm_pm_update_flow(flow);

	entry->skb = NULL;
	entry->sent = jiffies;
	entry->generation = iwcm_pm_daemon_generation();
	/* Skip zero, which marks a message from the daemon that is not a reply. */
	entry->sequence = ++iwcm_pm_last_sequence ?: ++iwcm_pm_last_sequence;
	nlmsg_hdr(skb)->nlmsg_seq = entry->sequence;
	if (iwcm_pm_send_request(skb)) {
		iwcm_pm_complete_entry(entry, -ENOTCONN);
		return;
	}
	entry->request->generation = entry->generation;
	queue_delayed_work(iwcm_pm_expiry_wq, &iwcm_pm_expiry_work, EXPIRY_INTERVAL);
}

static struct iwcm_pm_entry *iwcm_pm_next_entry(void)
{
	struct iwcm_pm_user *user;
	struct iwcm_pm_flow *flow;

	list_for_each_entry(user, &iwcm_pm_ready_users, ready_node) {
		flow = list_first_entry(&user->ready, struct iwcm_pm_flow, ready_node);
		if (iwcm_pm_flow_is_local(flow) ||
		    user->in_flight * USER_SHARE + in_flight_count < TOTAL_WINDOW)
			return list_first_entry(&flow->waiting, struct iwcm_pm_entry, node);
	}
	return NULL;
}

static void iwcm_pm_run_queue(void)
{
	struct iwcm_pm_entry *entry;

	while ((entry = iwcm_pm_next_entry())) {
		if (iwcm_pm_daemon_stalled)
			iwcm_pm_complete_entry(entry, -ETIMEDOUT);
		else
			iwcm_pm_send_entry(entry);
		cond_resched();
	}
}

/*
 * Queue a request. This consumes @skb, which is complete but for its sequence number. @remote is
 * the host that the daemon has to ask, or NULL. After a success, the caller must call
 * iwcm_pm_request_finish().
 */
int iwcm_pm_request_submit(struct iwcm_pm_request *request, struct sk_buff *skb,
			   const struct sockaddr_storage *remote)
{
	struct iwcm_pm_entry *entry = kzalloc(sizeof(*entry), GFP_KERNEL);
	struct iwcm_pm_flow *flow;

	mutex_lock(&iwcm_pm_queue_lock);
	flow = entry ? iwcm_pm_get_flow(request->user, remote) : NULL;
	if (!flow) {
		mutex_unlock(&iwcm_pm_queue_lock);
		kfree(entry);
		kfree_skb(skb);
		return iwcm_fail(NULL, CM_REASON_NO_MEMORY, -ENOMEM);
	}
	entry->flow = flow;
	entry->request = request;
	entry->skb = skb;
	entry->op = RDMA_NL_GET_OP(nlmsg_hdr(skb)->nlmsg_type);
	entry->submitted = jiffies;
	entry->timeout = request->timeout;
	request->entry = entry;
	request->generation = 0;
	request->status = -EINTR;
	list_add_tail(&entry->node, &flow->waiting);
	flow->entries++;
	iwcm_pm_update_flow(flow);
	iwcm_pm_run_queue();
	mutex_unlock(&iwcm_pm_queue_lock);
	return 0;
}

/*
 * Cancel @request if it is not complete, and return its status. Its completion callback is not
 * called after this.
 */
int iwcm_pm_request_finish(struct iwcm_pm_request *request)
{
	struct iwcm_pm_entry *entry;
	int status;

	mutex_lock(&iwcm_pm_queue_lock);
	entry = request->entry;
	if (entry) {
		entry->request = NULL;
		if (entry->skb)
			iwcm_pm_complete_entry(entry, -EINTR);
	}
	mutex_unlock(&iwcm_pm_queue_lock);

	status = request->status;
	if (!status || status == -EINTR)
		return status;
	if (status == -ENOTCONN)
		return iwcm_fail(NULL, CM_REASON_MAPPER_UNREACHABLE, status);
	if (status == -ETIMEDOUT || status == -EHOSTUNREACH)
		return iwcm_fail(NULL, CM_REASON_MAPPER_SILENT, status);
	return iwcm_fail(NULL, CM_REASON_MAPPER_REFUSED, status);
}

/* Called for every message from the daemon. @sequence is 0 if the message is not a reply. */
void iwcm_pm_queue_handle_reply(u32 sequence, int op, int status,
				const struct iwcm_address_pair *reply)
{
	struct iwcm_pm_entry *entry;

	mutex_lock(&iwcm_pm_queue_lock);
	iwcm_pm_last_rx = jiffies;
	iwcm_pm_daemon_stalled = false;
	list_for_each_entry(entry, &in_flight, node) {
		if (entry->sequence != sequence || (!status && entry->op != op))
			continue;
		entry->flow->last_reply = jiffies;
		if (entry->request)
			entry->request->reply = *reply;
		iwcm_pm_complete_entry(entry, status);
		iwcm_pm_run_queue();
		break;
	}
	mutex_unlock(&iwcm_pm_queue_lock);
}

/*
 * The daemon has exited: fail what is in flight. The waiting requests go to the next daemon, or
 * fail if there is none.
 */
void iwcm_pm_queue_daemon_lost(void)
{
	struct iwcm_pm_entry *entry, *next;

	mutex_lock(&iwcm_pm_queue_lock);
	iwcm_pm_daemon_stalled = false;
	list_for_each_entry_safe(entry, next, &in_flight, node)
		if (entry->generation != iwcm_pm_daemon_generation())
			iwcm_pm_complete_entry(entry, -ENOTCONN);
	iwcm_pm_run_queue();
	mutex_unlock(&iwcm_pm_queue_lock);
}

/*
 * A host that replies to the flow's other requests is busy rather than silent, so the request's own
 * timeout does not apply to it. IWCM_PM_TIMEOUT always does.
 */
static bool iwcm_pm_entry_has_expired(const struct iwcm_pm_entry *entry)
{
	return time_after_eq(jiffies, entry->sent + IWCM_PM_TIMEOUT) ||
	       (time_after_eq(jiffies, entry->sent + entry->timeout) &&
		time_after_eq(jiffies, entry->flow->last_reply + entry->timeout));
}

static void iwcm_pm_expire_entry(struct iwcm_pm_entry *entry)
{
	struct iwcm_pm_flow *flow = entry->flow;
	struct iwcm_pm_entry *waiting, *next;

	/*
	 * A daemon that has sent nothing since is stalled. For iwpmd this follows only from
	 * REG_PID, since it is normal for iwpmd to leave other requests unanswered.
	 */
	if (time_before_eq(iwcm_pm_last_rx, entry->sent) &&
	    (iwcm_pm_daemon_has_roles() || entry->op == RDMA_NL_IWPM_REG_PID))
		iwcm_pm_daemon_stalled = true;
	/*
	 * Expire the flow's overdue waiting requests too. Otherwise each window of them would wait
	 * in turn for the same silent host.
	 */
	if (time_after_eq(jiffies, flow->last_reply + entry->timeout))
		list_for_each_entry_safe(waiting, next, &flow->waiting, node)
			if (time_after_eq(jiffies, waiting->submitted + waiting->timeout))
				iwcm_pm_complete_entry(waiting, -ETIMEDOUT);
	iwcm_pm_complete_entry(entry, -ETIMEDOUT);
}

static void iwcm_pm_expire_work_fn(struct work_struct *work)
{
	struct iwcm_pm_entry *entry, *next;

	mutex_lock(&iwcm_pm_queue_lock);
	list_for_each_entry_safe(entry, next, &in_flight, node)
		if (iwcm_pm_entry_has_expired(entry))
			iwcm_pm_expire_entry(entry);
	iwcm_pm_run_queue();
	if (in_flight_count)
		queue_delayed_work(iwcm_pm_expiry_wq, &iwcm_pm_expiry_work, EXPIRY_INTERVAL);
	mutex_unlock(&iwcm_pm_queue_lock);
}

int __init iwcm_pm_queue_init(void)
{
	iwcm_pm_last_rx = jiffies;
	/* WQ_MEM_RECLAIM, because storage consumers reconnect during memory reclaim. */
	iwcm_pm_expiry_wq = alloc_ordered_workqueue("iw_cm_mapper", WQ_MEM_RECLAIM);
	return iwcm_pm_expiry_wq ? 0 : -ENOMEM;
}

/* Called after the daemon has been forgotten and every request has been finished. */
void iwcm_pm_queue_exit(void)
{
	iwcm_pm_queue_daemon_lost();
	cancel_delayed_work_sync(&iwcm_pm_expiry_work);
	destroy_workqueue(iwcm_pm_expiry_wq);
}
