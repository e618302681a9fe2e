// SPDX-License-Identifier: GPL-2.0
/* Showing a namespace's ids and its journal. No private data ever comes this far. */
#include "../diag/journal.h"
#include "netlink.h"

static int put_end(struct sk_buff *skb, const union rcm_address *address, int ip_type,
		   int gid_type, int port_type)
{
	int ret;

	if (address->any.sa_family == AF_INET)
		ret = nla_put_in_addr(skb, ip_type, address->v4.sin_addr.s_addr);
	else if (address->any.sa_family == AF_INET6)
		ret = nla_put_in6_addr(skb, ip_type, &address->v6.sin6_addr);
	else if (address->any.sa_family == AF_IB)
		ret = nla_put(skb, gid_type, sizeof(address->ib.sib_addr), &address->ib.sib_addr);
	else
		return 0;
	return ret ?: nla_put_u32(skb, port_type, rcm_address_port(address));
}

static int put_ends(struct sk_buff *skb, const struct rcm_portrait *who)
{
	const union rcm_address *peer = &who->peer;
	bool has_peer = peer->any.sa_family &&
			(!rcm_address_is_zero(peer) || rcm_address_port(peer));

	return put_end(skb, &who->local, RDMA_CM_A_SOURCE, RDMA_CM_A_GID, RDMA_CM_A_SOURCE_PORT) ||
	       (has_peer && put_end(skb, peer, RDMA_CM_A_DESTINATION, RDMA_CM_A_DESTINATION_GID,
				    RDMA_CM_A_DESTINATION_PORT)) ||
	       (who->local.any.sa_family == AF_IB &&
		rcm_nl_put_u64(skb, RDMA_CM_A_SERVICE_ID, be64_to_cpu(who->local.ib.sib_sid)));
}

static int put_if_set(struct sk_buff *skb, int type, u32 value)
{
	return value ? nla_put_u32(skb, type, value) : 0;
}

static int put_flag_if(struct sk_buff *skb, int type, bool value)
{
	return value ? nla_put_flag(skb, type) : 0;
}

static int put_place(struct sk_buff *skb, const struct rcm_portrait *who)
{
	return put_if_set(skb, RDMA_CM_A_IFINDEX, who->ifindex) ||
	       (who->device[0] && nla_put_string(skb, RDMA_CM_A_DEVICE, who->device)) ||
	       put_if_set(skb, RDMA_CM_A_PORT, who->port_num) ||
	       put_if_set(skb, RDMA_CM_A_TRANSPORT, who->transport) ||
	       put_if_set(skb, RDMA_CM_A_VERSION, who->roce_version);
}

static int put_progress(struct sk_buff *skb, const struct rcm_portrait *who)
{
	return nla_put_u32(skb, RDMA_CM_A_ID, who->serial) ||
	       nla_put_string(skb, RDMA_CM_A_STATE, rcm_state_name(who->state)) ||
	       put_if_set(skb, RDMA_CM_A_QP, who->qp_num) ||
	       put_if_set(skb, RDMA_CM_A_RETRIES, who->repeats) ||
	       put_flag_if(skb, RDMA_CM_A_ACKNOWLEDGED, who->acknowledged) ||
	       put_if_set(skb, RDMA_CM_A_BACKLOG, who->backlog) ||
	       (who->has_waiting && nla_put_u32(skb, RDMA_CM_A_WAITING, who->waiting));
}

/* All that is the same for every reader. */
int rcm_nl_put_portrait(struct sk_buff *skb, const struct rcm_portrait *who)
{
	return put_ends(skb, who) || put_place(skb, who) ||
	       (who->serial && put_progress(skb, who)) ||
	       (who->owner[0] && nla_put_string(skb, RDMA_CM_A_OWNER, who->owner)) ||
	       put_flag_if(skb, RDMA_CM_A_KERNEL, !who->pid && who->owner[0]) ||
	       put_if_set(skb, RDMA_CM_A_PORT_SPACE, who->port_space) ||
	       put_flag_if(skb, RDMA_CM_A_PASSIVE, who->passive) ||
	       put_flag_if(skb, RDMA_CM_A_DATAGRAM, who->datagram);
}

int rcm_nl_put_failure(struct sk_buff *skb, const struct rcm_failure *what)
{
	return nla_put_string(skb, RDMA_CM_A_REASON, cm_reason_name(what->reason)) ||
	       nla_put_u32(skb, RDMA_CM_A_STEP, what->step) ||
	       put_flag_if(skb, RDMA_CM_A_REMOTE, what->remote) ||
	       put_if_set(skb, RDMA_CM_A_ERROR, what->error) ||
	       put_if_set(skb, RDMA_CM_A_REJECT_CODE, what->reject_code) ||
	       put_flag_if(skb, RDMA_CM_A_REJECT_HAS_DATA, what->with_data) ||
	       (what->info_len && nla_put(skb, RDMA_CM_A_REJECT_INFO, what->info_len, what->info));
}

/* In the reader's own numbers. Inside a pid namespace, only a living process has one. */
static int put_process(struct sk_buff *skb, struct netlink_callback *cb,
		       const struct rcm_portrait *who)
{
	struct user_namespace *users = sk_user_ns(NETLINK_CB(cb->skb).sk);
	pid_t pid = who->pid;

	if (!pid)
		return 0;
	if (task_active_pid_ns(current) != &init_pid_ns) {
		rcu_read_lock();
		pid = pid_vnr(find_pid_ns(pid, &init_pid_ns));
		rcu_read_unlock();
	}
	return put_if_set(skb, RDMA_CM_A_PID, pid) ||
	       nla_put_u32(skb, RDMA_CM_A_UID, from_kuid_munged(users, who->uid));
}

/* An idle id has nothing to show yet, and a wildcard listener is shown once. */
static bool is_shown(struct rcm_id *id)
{
	/* Pairs with the store in rcm_step_locked(). */
	return smp_load_acquire(&id->state) != RCM_IDLE && !id->parent;
}

/* False at the end. The portrait's serial is 0 for an id that is not shown. */
static bool portray_next(struct rcm_namespace *ns, unsigned long *serial, struct rcm_portrait *who)
{
	struct rcm_id *id;

	who->serial = 0;
	xa_lock_irq(&ns->ids);
	id = xa_find(&ns->ids, serial, ULONG_MAX, XA_PRESENT);
	if (id && is_shown(id))
		rcm_portray(id, who);
	xa_unlock_irq(&ns->ids);
	return id;
}

static int list_id(struct sk_buff *skb, struct netlink_callback *cb, const struct rcm_portrait *who)
{
	void *header = rcm_nl_begin_record(skb, cb);

	return rcm_nl_end_record(skb, header, !header || rcm_nl_put_portrait(skb, who) ||
				 put_process(skb, cb, who) ||
				 rcm_nl_put_u64(skb, RDMA_CM_A_AGE, ktime_get() - who->since));
}

int rcm_nl_id_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct rcm_namespace *ns = rcm_namespace(sock_net(skb->sk));
	unsigned long serial = cb->args[0];
	struct rcm_portrait who;
	int ret = 0;

	while (portray_next(ns, &serial, &who)) {
		ret = who.serial ? list_id(skb, cb, &who) : 0;
		if (ret)
			break;
		cb->args[0] = ++serial;
		cond_resched();
	}
	return rcm_nl_dump_status(skb, ret);
}

static int list_failure(struct sk_buff *skb, struct netlink_callback *cb,
			const struct rcm_entry *entry)
{
	void *header = rcm_nl_begin_record(skb, cb);

	return rcm_nl_end_record(skb, header, !header ||
				 rcm_nl_put_u64(skb, RDMA_CM_A_TIME, entry->real_time) ||
				 rcm_nl_put_u64(skb, RDMA_CM_A_COUNT, entry->times) ||
				 rcm_nl_put_failure(skb, &entry->what) ||
				 rcm_nl_put_portrait(skb, &entry->who) ||
				 put_process(skb, cb, &entry->who));
}

int rcm_nl_failure_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct rcm_journal *journal = &rcm_namespace(sock_net(skb->sk))->journal;
	struct { u64 number; u32 count; } *done = (void *)cb->ctx;
	struct rcm_entry entry;
	int ret = 0;

	/* The count ends a dump that new entries keep ahead of. */
	while (done->count < RDMA_CM_MAX_FAILURES &&
	       rcm_journal_read(journal, done->number, &entry)) {
		ret = list_failure(skb, cb, &entry);
		if (ret)
			break;
		done->number = entry.number;
		done->count++;
	}
	return rcm_nl_dump_status(skb, ret);
}
