// SPDX-License-Identifier: GPL-2.0
/*
 * Live news for the netlink group. It arises under spinlocks and in interrupts,
 * where no socket's filter should run, so a work item sends it.
 */
#include "../netlink/netlink.h"
#include "../transport/transport.h"
#include "monitor.h"

#define MAX_WAITING	4096
#define NEWS_SIZE	640

static void tell_news(struct work_struct *work)
{
	struct rcm_namespace *ns = container_of(work, struct rcm_namespace, tell_news);
	struct sk_buff *skb;

	while ((skb = skb_dequeue(&ns->news))) {
		genlmsg_multicast_netns(&rcm_nl_family, ns->net, skb, 0, RDMA_CM_NLGRP_MONITOR,
					GFP_KERNEL);
		cond_resched();
	}
	if (atomic_xchg(&ns->news_lost, 0))
		genl_set_err(&rcm_nl_family, ns->net, 0, RDMA_CM_NLGRP_MONITOR, -ENOBUFS);
}

void rcm_monitor_init(struct rcm_namespace *ns)
{
	skb_queue_head_init(&ns->news);
	INIT_WORK(&ns->tell_news, tell_news);
}

void rcm_monitor_stop(struct rcm_namespace *ns)
{
	cancel_work_sync(&ns->tell_news);
	skb_queue_purge(&ns->news);
}

/*
 * Netlink knows only whether the group has members in any namespace, and any user can
 * make one. So a monitor asks too, after it has joined.
 */
int rdma_cm_nl_monitor_start_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct rcm_namespace *ns = rcm_namespace(genl_info_net(info));

	while (!atomic_inc_return(&ns->watched))
		;
	return 0;
}

bool rcm_is_monitored(struct rcm_namespace *ns)
{
	/* Whoever has asked is then seen to be a member. */
	int watched = atomic_read_acquire(&ns->watched);

	if (!watched)
		return false;
	if (genl_has_listeners(&rcm_nl_family, ns->net, RDMA_CM_NLGRP_MONITOR) > 0)
		return true;
	atomic_cmpxchg(&ns->watched, watched, 0);
	return false;
}

/* One of the three, or with only @who a change of state. */
struct news {
	u32 serial;
	const struct rcm_portrait *who;
	const struct rcm_message *message;
	const struct rcm_failure *failure;
};

static int put_message(struct sk_buff *skb, const struct rcm_message *message)
{
	return nla_put_string(skb, RDMA_CM_A_MESSAGE, message->kind) ||
	       (message->sent && nla_put_flag(skb, RDMA_CM_A_SENT)) ||
	       (message->repeat && nla_put_flag(skb, RDMA_CM_A_REPEAT));
}

static int put_news(struct sk_buff *skb, const struct news *news)
{
	u8 command = news->failure ? RDMA_CM_CMD_FAILURE_NTF :
		     news->message ? RDMA_CM_CMD_MESSAGE_NTF : RDMA_CM_CMD_STATE_NTF;
	void *header = genlmsg_put(skb, 0, 0, &rcm_nl_family, 0, command);

	return rcm_nl_end_record(skb, header, !header ||
				 rcm_nl_put_u64(skb, RDMA_CM_A_TIME, ktime_get_real_ns()) ||
				 (news->who ? rcm_nl_put_portrait(skb, news->who) :
					      nla_put_u32(skb, RDMA_CM_A_ID, news->serial)) ||
				 (news->message && put_message(skb, news->message)) ||
				 (news->failure && rcm_nl_put_failure(skb, news->failure)));
}

static void post(struct rcm_namespace *ns, const struct news *news)
{
	struct sk_buff *skb = NULL;

	if (skb_queue_len_lockless(&ns->news) < MAX_WAITING)
		skb = genlmsg_new(NEWS_SIZE, GFP_ATOMIC | __GFP_NOWARN);
	if (skb && !put_news(skb, news)) {
		skb_queue_tail(&ns->news, skb);
	} else {
		nlmsg_free(skb);
		atomic_set(&ns->news_lost, 1);
	}
	queue_work(rcm_wq, &ns->tell_news);
}

/* For a namespace that is monitored. @id is NULL once it has been destroyed. */
void rcm_monitor_message(struct rcm_namespace *ns, u32 serial, struct rcm_id *id,
			 const struct rcm_message *message)
{
	struct rcm_portrait who;

	if (id)
		rcm_portray(id, &who);
	post(ns, &(struct news) { serial, id ? &who : NULL, message });
}

void rcm_monitor_state(struct rcm_id *id)
{
	struct rcm_namespace *ns = rcm_namespace(rcm_net(id));

	if (!id->parent && rcm_is_monitored(ns))
		rcm_monitor_message(ns, id->serial, id, NULL);
}

/* The layer below had this message before it had a tag for it. */
void rcm_monitor_request(struct rcm_id *child)
{
	struct rcm_namespace *ns = rcm_namespace(rcm_net(child));
	struct rcm_message request = { "req" };

	if (!rcm_is_monitored(ns))
		return;
	if (child->transport == &rcm_iwarp_transport)
		request.kind = "request";
	else if (child->transport == &rcm_sidr_transport)
		request.kind = "sidr_req";
	rcm_monitor_message(ns, child->serial, child, &request);
}

void rcm_monitor_failure(struct rcm_namespace *ns, const struct rcm_failure *what,
			 const struct rcm_portrait *who)
{
	if (rcm_is_monitored(ns))
		post(ns, &(struct news) { .who = who, .failure = what });
}
