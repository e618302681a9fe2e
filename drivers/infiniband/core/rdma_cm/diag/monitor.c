// SPDX-License-Identifier: GPL-2.0
/*
 * Notifications for "rdmacm monitor". They arise under spinlocks and in interrupts, where a
 * receiving socket's filter must not run, so a work item sends them to the netlink group.
 */
#include "../netlink/netlink.h"
#include "../transport/transport.h"
#include "diag.h"

#define MAX_QUEUED	4096
#define NOTIFICATION_SIZE	640

atomic_t rcm_monitored_namespaces;

static void rcm_monitor_work(struct work_struct *work)
{
	struct rcm_namespace *ns = container_of(work, struct rcm_namespace, monitor_work);
	struct sk_buff *skb;

	while ((skb = skb_dequeue(&ns->monitor_queue))) {
		genlmsg_multicast_netns(&rcm_nl_family, ns->net, skb, 0, RDMA_CM_NLGRP_MONITOR,
					GFP_KERNEL);
		cond_resched();
	}
	if (atomic_xchg(&ns->monitor_overrun, 0))
		genl_set_err(&rcm_nl_family, ns->net, 0, RDMA_CM_NLGRP_MONITOR, -ENOBUFS);
}

void rcm_monitor_init(struct rcm_namespace *ns)
{
	skb_queue_head_init(&ns->monitor_queue);
	INIT_WORK(&ns->monitor_work, rcm_monitor_work);
}

void rcm_monitor_stop(struct rcm_namespace *ns)
{
	if (atomic_xchg(&ns->monitored, 0))
		atomic_dec(&rcm_monitored_namespaces);
	cancel_work_sync(&ns->monitor_work);
	skb_queue_purge(&ns->monitor_queue);
}

/*
 * Netlink knows only whether the group has members in any namespace, and any user can create a
 * namespace and join. So a monitor also sends this command, after joining, to turn on its own
 * namespace.
 */
int rdma_cm_nl_monitor_start_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct rcm_namespace *ns = rcm_namespace(genl_info_net(info));
	int old = atomic_read(&ns->monitored);

	/* Count the namespace first, so that the count is never too low. */
	atomic_inc(&rcm_monitored_namespaces);
	while (!atomic_try_cmpxchg(&ns->monitored, &old, old % INT_MAX + 1))
		;
	if (old)
		atomic_dec(&rcm_monitored_namespaces);
	return 0;
}

bool rcm_is_monitored(struct rcm_namespace *ns)
{
	/* A monitor that has sent its command is then also seen as a member of the group. */
	int monitored = atomic_read_acquire(&ns->monitored);

	if (!monitored)
		return false;
	if (genl_has_listeners(&rcm_nl_family, ns->net, RDMA_CM_NLGRP_MONITOR) > 0)
		return true;
	if (atomic_cmpxchg(&ns->monitored, monitored, 0) == monitored)
		atomic_dec(&rcm_monitored_namespaces);
	return false;
}

/* A failure, a message or, with neither, a change of state. Lives on the stack. */
struct rcm_notification {
	u32 serial;
	const struct rcm_id_info *id_info;
	const struct rcm_message *message;
	const struct rcm_failure *failure;
};

static int rcm_monitor_put_message(struct sk_buff *skb, const struct rcm_message *message)
{
	return nla_put_string(skb, RDMA_CM_A_MESSAGE, message->kind) ||
	       (message->sent && nla_put_flag(skb, RDMA_CM_A_SENT)) ||
	       (message->retransmitted && nla_put_flag(skb, RDMA_CM_A_REPEAT));
}

static int rcm_monitor_put_notification(struct sk_buff *skb, const struct rcm_notification *ntf)
{
	u8 command = ntf->failure ? RDMA_CM_CMD_FAILURE_NTF :
		     ntf->message ? RDMA_CM_CMD_MESSAGE_NTF : RDMA_CM_CMD_STATE_NTF;
	void *header = genlmsg_put(skb, 0, 0, &rcm_nl_family, 0, command);
	bool failed;

	failed = !header || rcm_nl_put_u64(skb, RDMA_CM_A_TIME, ktime_get_real_ns()) ||
		 (ntf->id_info ? rcm_nl_put_id_info(skb, ntf->id_info) :
				 nla_put_u32(skb, RDMA_CM_A_ID, ntf->serial)) ||
		 (ntf->message && rcm_monitor_put_message(skb, ntf->message)) ||
		 (ntf->failure && rcm_nl_put_failure(skb, ntf->failure));
	return rcm_nl_end_record(skb, header, failed);
}

static void rcm_monitor_queue(struct rcm_namespace *ns, const struct rcm_notification *ntf)
{
	struct sk_buff *skb = NULL;

	if (skb_queue_len_lockless(&ns->monitor_queue) < MAX_QUEUED)
		skb = genlmsg_new(NOTIFICATION_SIZE, GFP_ATOMIC | __GFP_NOWARN);
	if (skb && !rcm_monitor_put_notification(skb, ntf)) {
		skb_queue_tail(&ns->monitor_queue, skb);
	} else {
		nlmsg_free(skb);
		atomic_set(&ns->monitor_overrun, 1);
	}
	queue_work(rcm_wq, &ns->monitor_work);
}

/* The caller has checked rcm_is_monitored(). @id is NULL if it has been destroyed. */
void rcm_monitor_message(struct rcm_namespace *ns, u32 serial, struct rcm_id *id,
			 const struct rcm_message *message)
{
	struct rcm_id_info id_info;

	if (id)
		rcm_get_id_info(id, &id_info);
	rcm_monitor_queue(ns, &(struct rcm_notification) { serial, id ? &id_info : NULL, message });
}

void rcm_monitor_state(struct rcm_id *id)
{
	struct rcm_namespace *ns;

	if (!rcm_any_is_monitored() || id->parent)
		return;
	ns = rcm_namespace(rcm_net(id));
	if (rcm_is_monitored(ns))
		rcm_monitor_message(ns, id->serial, id, NULL);
}

/* Report the request that created @child. The lower layer received it before it had a tag. */
void rcm_monitor_request(struct rcm_id *child)
{
	struct rcm_namespace *ns = rcm_namespace(rcm_net(child));
	struct rcm_message request = { child->transport->request_name };

	if (rcm_is_monitored(ns))
		rcm_monitor_message(ns, child->serial, child, &request);
}

void rcm_monitor_failure(struct rcm_namespace *ns, const struct rcm_failure *failure,
			 const struct rcm_id_info *id_info)
{
	struct rcm_notification ntf = { .id_info = id_info, .failure = failure };

	if (rcm_is_monitored(ns))
		rcm_monitor_queue(ns, &ntf);
}
