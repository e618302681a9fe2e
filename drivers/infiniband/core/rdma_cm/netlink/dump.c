// SPDX-License-Identifier: GPL-2.0
/*
 * The dumps of a network namespace's ids, its latest failures, its counts of both, its set-up
 * times and its GID entries. No connection's private data ever reaches this file.
 */
#include <rdma/gid_table.h>
#include <rdma/ib_cache.h>

#include "../diag/diag.h"
#include "../namespace.h"
#include "netlink.h"

static int rcm_nl_put_sockaddr(struct sk_buff *skb, const union rcm_address *address, int ip_type,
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

static int rcm_nl_put_id_addresses(struct sk_buff *skb, const struct rcm_id_info *info)
{
	const union rcm_address *peer = &info->peer;
	bool has_peer = peer->any.sa_family &&
			(!rcm_address_is_zero(peer) || rcm_address_port(peer));

	return rcm_nl_put_sockaddr(skb, &info->local, RDMA_CM_A_SOURCE, RDMA_CM_A_GID,
				   RDMA_CM_A_SOURCE_PORT) ||
	       (has_peer &&
		rcm_nl_put_sockaddr(skb, peer, RDMA_CM_A_DESTINATION, RDMA_CM_A_DESTINATION_GID,
				    RDMA_CM_A_DESTINATION_PORT)) ||
	       (info->local.any.sa_family == AF_IB &&
		rcm_nl_put_u64(skb, RDMA_CM_A_SERVICE_ID, be64_to_cpu(info->local.ib.sib_sid)));
}

static int rcm_nl_put_nonzero(struct sk_buff *skb, int type, u32 value)
{
	return value ? nla_put_u32(skb, type, value) : 0;
}

static int rcm_nl_put_flag_if(struct sk_buff *skb, int type, bool value)
{
	return value ? nla_put_flag(skb, type) : 0;
}

static int rcm_nl_put_name(struct sk_buff *skb, int type, const char *name)
{
	return *name ? nla_put_string(skb, type, name) : 0;
}

static int rcm_nl_put_id_device(struct sk_buff *skb, const struct rcm_id_info *info)
{
	return rcm_nl_put_nonzero(skb, RDMA_CM_A_IFINDEX, info->ifindex) ||
	       rcm_nl_put_nonzero(skb, RDMA_CM_A_VRF, info->vrf) ||
	       rcm_nl_put_name(skb, RDMA_CM_A_DEVICE, info->device) ||
	       rcm_nl_put_nonzero(skb, RDMA_CM_A_PORT, info->port_num) ||
	       rcm_nl_put_nonzero(skb, RDMA_CM_A_TRANSPORT, info->transport) ||
	       rcm_nl_put_nonzero(skb, RDMA_CM_A_VERSION, info->roce_version);
}

static int rcm_nl_put_id_state(struct sk_buff *skb, const struct rcm_id_info *info)
{
	return nla_put_u32(skb, RDMA_CM_A_ID, info->serial) ||
	       nla_put_string(skb, RDMA_CM_A_STATE, rcm_state_name(info->state)) ||
	       rcm_nl_put_nonzero(skb, RDMA_CM_A_QP, info->qp_num) ||
	       rcm_nl_put_nonzero(skb, RDMA_CM_A_PATH_MTU, info->path_mtu) ||
	       rcm_nl_put_nonzero(skb, RDMA_CM_A_RETRIES, info->retransmits) ||
	       rcm_nl_put_flag_if(skb, RDMA_CM_A_ACKNOWLEDGED, info->acknowledged) ||
	       rcm_nl_put_nonzero(skb, RDMA_CM_A_BACKLOG, info->backlog) ||
	       (info->has_waiting && nla_put_u32(skb, RDMA_CM_A_WAITING, info->waiting));
}

/* Put the attributes of an id that do not depend on the reader's namespaces. */
int rcm_nl_put_id_info(struct sk_buff *skb, const struct rcm_id_info *info)
{
	return rcm_nl_put_id_addresses(skb, info) || rcm_nl_put_id_device(skb, info) ||
	       (info->serial && rcm_nl_put_id_state(skb, info)) ||
	       rcm_nl_put_name(skb, RDMA_CM_A_OWNER, info->owner) ||
	       rcm_nl_put_flag_if(skb, RDMA_CM_A_KERNEL, !info->pid && info->owner[0]) ||
	       rcm_nl_put_nonzero(skb, RDMA_CM_A_PORT_SPACE, info->port_space) ||
	       rcm_nl_put_flag_if(skb, RDMA_CM_A_PASSIVE, info->passive) ||
	       rcm_nl_put_flag_if(skb, RDMA_CM_A_DATAGRAM, info->datagram);
}

int rcm_nl_put_failure(struct sk_buff *skb, const struct rcm_failure *failure)
{
	return nla_put_string(skb, RDMA_CM_A_REASON, cm_reason_name(failure->reason)) ||
	       nla_put_u32(skb, RDMA_CM_A_STEP, failure->step) ||
	       rcm_nl_put_flag_if(skb, RDMA_CM_A_REMOTE, failure->remote) ||
	       rcm_nl_put_nonzero(skb, RDMA_CM_A_ERROR, failure->error) ||
	       rcm_nl_put_nonzero(skb, RDMA_CM_A_REJECT_CODE, failure->reject_code) ||
	       rcm_nl_put_flag_if(skb, RDMA_CM_A_REJECT_HAS_DATA, failure->with_data) ||
	       rcm_nl_put_nonzero(skb, RDMA_CM_A_UNUSED_VRF, failure->unused_vrf) ||
	       rcm_nl_put_nonzero(skb, RDMA_CM_A_SILENCE, failure->silence_ms) ||
	       rcm_nl_put_flag_if(skb, RDMA_CM_A_ANSWERED_MEANWHILE, failure->answered_meanwhile) ||
	       (failure->info_len &&
		nla_put(skb, RDMA_CM_A_REJECT_INFO, failure->info_len, failure->info));
}

/*
 * Put the owner's pid and uid as the reader's namespaces number them. Outside the initial pid
 * namespace, the pid can be translated only while the process still exists.
 */
static int rcm_nl_put_pid_uid(struct sk_buff *skb, struct netlink_callback *cb,
			      const struct rcm_id_info *info)
{
	struct user_namespace *users = sk_user_ns(NETLINK_CB(cb->skb).sk);
	pid_t pid = info->pid;

	if (!pid)
		return 0;
	if (task_active_pid_ns(current) != &init_pid_ns) {
		rcu_read_lock();
		pid = pid_vnr(find_pid_ns(pid, &init_pid_ns));
		rcu_read_unlock();
	}
	return rcm_nl_put_nonzero(skb, RDMA_CM_A_PID, pid) ||
	       nla_put_u32(skb, RDMA_CM_A_UID, from_kuid_munged(users, info->uid));
}

/*
 * An idle id has nothing to show yet. The per-device ids of a wildcard listener are left out,
 * since the listener itself is listed.
 */
static bool rcm_nl_id_is_listed(struct rcm_id *id)
{
	/* Pairs with the store in rcm_step_locked(). */
	return smp_load_acquire(&id->state) != RCM_IDLE && !id->parent;
}

/*
 * Copy the details of the first id from *@serial on. Returns false if there is none. The copy's
 * serial is 0 if that id is not to be listed.
 */
static bool rcm_nl_next_id_info(struct rcm_namespace *ns, unsigned long *serial,
				struct rcm_id_info *info)
{
	struct rcm_id *id;

	info->serial = 0;
	xa_lock_irq(&ns->ids);
	id = xa_find(&ns->ids, serial, ULONG_MAX, XA_PRESENT);
	if (id && rcm_nl_id_is_listed(id))
		rcm_get_id_info(id, info);
	xa_unlock_irq(&ns->ids);
	return id;
}

static int rcm_nl_fill_id(struct sk_buff *skb, struct netlink_callback *cb,
			  const struct rcm_id_info *info)
{
	void *header = rcm_nl_begin_record(skb, cb);

	return rcm_nl_end_record(skb, header, !header || rcm_nl_put_id_info(skb, info) ||
				 rcm_nl_put_pid_uid(skb, cb, info) ||
				 rcm_nl_put_u64(skb, RDMA_CM_A_AGE, ktime_get() - info->since));
}

int rdma_cm_nl_id_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct rcm_namespace *ns = rcm_namespace(sock_net(skb->sk));
	unsigned long serial = cb->args[0];
	struct rcm_id_info info;
	int ret = 0;

	while (rcm_nl_next_id_info(ns, &serial, &info)) {
		ret = info.serial ? rcm_nl_fill_id(skb, cb, &info) : 0;
		if (ret)
			break;
		cb->args[0] = ++serial;
		cond_resched();
	}
	return rcm_nl_dump_status(skb, ret);
}

static int rcm_nl_fill_id_count(struct sk_buff *skb, struct netlink_callback *cb,
				const struct rcm_id_counts *counts, enum rcm_state state)
{
	void *header;

	if (!counts->by_state[state])
		return 0;
	header = rcm_nl_begin_record(skb, cb);
	return rcm_nl_end_record(skb, header, !header ||
				 nla_put_string(skb, RDMA_CM_A_STATE, rcm_state_name(state)) ||
				 rcm_nl_put_name(skb, RDMA_CM_A_DEVICE, counts->device) ||
				 rcm_nl_put_name(skb, RDMA_CM_A_OWNER, counts->owner) ||
				 rcm_nl_put_u64(skb, RDMA_CM_A_COUNT, counts->by_state[state]));
}

/* Put all states or none, so that an id which changes between two buffers is not counted twice. */
static int rcm_nl_fill_id_counts(struct sk_buff *skb, struct netlink_callback *cb,
				 const struct rcm_id_counts *counts)
{
	const void *start = skb_tail_pointer(skb);
	enum rcm_state state;
	int ret = 0;

	for (state = 0; state < RCM_STATES && !ret; state++)
		ret = rcm_nl_fill_id_count(skb, cb, counts, state);
	if (ret)
		nlmsg_trim(skb, start);
	return ret;
}

int rdma_cm_nl_id_count_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct rcm_id_counts_cursor *done = (void *)cb->ctx, cursor = *done;
	struct rcm_id_counts counts;
	int ret;

	BUILD_BUG_ON(sizeof(cursor) > sizeof(cb->ctx));
	while (rcm_id_counts_next(sock_net(skb->sk), &cursor, &counts)) {
		ret = rcm_nl_fill_id_counts(skb, cb, &counts);
		if (ret)
			return rcm_nl_dump_status(skb, ret);
		*done = cursor;
		cond_resched();
	}
	return 0;
}

static int rcm_nl_fill_failure(struct sk_buff *skb, struct netlink_callback *cb,
			       const struct rcm_journal_entry *entry)
{
	void *header = rcm_nl_begin_record(skb, cb);

	return rcm_nl_end_record(skb, header, !header ||
				 rcm_nl_put_u64(skb, RDMA_CM_A_TIME, entry->real_time) ||
				 rcm_nl_put_u64(skb, RDMA_CM_A_COUNT, entry->times) ||
				 rcm_nl_put_failure(skb, &entry->failure) ||
				 rcm_nl_put_id_info(skb, &entry->id_info) ||
				 rcm_nl_put_pid_uid(skb, cb, &entry->id_info));
}

static int rcm_nl_dump_journal(struct sk_buff *skb, struct netlink_callback *cb,
			       struct rcm_journal *journal)
{
	struct { u64 number; u32 count; } *done = (void *)cb->ctx;
	struct rcm_journal_entry entry;
	int ret = 0;

	/* Without the count, a steady stream of new failures would keep the dump from ending. */
	while (done->count < RDMA_CM_MAX_FAILURES &&
	       rcm_journal_read(journal, done->number, &entry)) {
		ret = rcm_nl_fill_failure(skb, cb, &entry);
		if (ret)
			break;
		done->number = entry.number;
		done->count++;
	}
	return rcm_nl_dump_status(skb, ret);
}

int rdma_cm_nl_failure_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	return rcm_nl_dump_journal(skb, cb, &rcm_namespace(sock_net(skb->sk))->journal);
}

int rdma_cm_nl_end_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	return rcm_nl_dump_journal(skb, cb, &rcm_namespace(sock_net(skb->sk))->ends);
}

static int rcm_nl_fill_count(struct sk_buff *skb, struct netlink_callback *cb,
			     enum cm_reason reason)
{
	struct rcm_journal *journal = &rcm_namespace(sock_net(skb->sk))->journal;
	void *header = rcm_nl_begin_record(skb, cb);
	u64 count;

	spin_lock_irq(&journal->lock);
	count = journal->counts[reason];
	spin_unlock_irq(&journal->lock);
	return rcm_nl_end_record(skb, header, !header ||
				 nla_put_string(skb, RDMA_CM_A_REASON, cm_reason_name(reason)) ||
				 rcm_nl_put_u64(skb, RDMA_CM_A_COUNT, count));
}

int rdma_cm_nl_count_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	int ret = 0;

	/* args[0] is the last reason that has been sent. Reason 0 is NONE, which is skipped. */
	while (!ret && cb->args[0] + 1 < CM_REASONS) {
		ret = rcm_nl_fill_count(skb, cb, cb->args[0] + 1);
		cb->args[0] += !ret;
	}
	return rcm_nl_dump_status(skb, ret);
}

static int rcm_nl_fill_setup_times(struct sk_buff *skb, struct netlink_callback *cb, u32 transport,
				   bool passive)
{
	struct rcm_namespace *ns = rcm_namespace(sock_net(skb->sk));
	struct rcm_histogram *setups = &ns->setups[transport][passive];
	void *header = rcm_nl_begin_record(skb, cb);
	u64 sum_us = atomic64_read(&setups->sum_us);
	u64 counts[ARRAY_SIZE(setups->counts)];
	size_t i;

	for (i = 0; i < ARRAY_SIZE(counts); i++)
		counts[i] = atomic64_read(&setups->counts[i]);
	return rcm_nl_end_record(skb, header, !header ||
				 nla_put_u32(skb, RDMA_CM_A_TRANSPORT, transport) ||
				 (passive && nla_put_flag(skb, RDMA_CM_A_PASSIVE)) ||
				 nla_put(skb, RDMA_CM_A_BOUNDS, sizeof(rcm_setup_bounds_us),
					 rcm_setup_bounds_us) ||
				 nla_put(skb, RDMA_CM_A_COUNTS, sizeof(counts), counts) ||
				 rcm_nl_put_u64(skb, RDMA_CM_A_SUM, sum_us));
}

int rdma_cm_nl_setup_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	int ret = 0;

	/* args[0] counts the histograms that have been sent: two for each transport. */
	while (!ret && cb->args[0] < 2 * RDMA_CM_TRANSPORT_IWARP) {
		u32 transport = RDMA_CM_TRANSPORT_INFINIBAND + cb->args[0] / 2;
		bool passive = cb->args[0] % 2;

		ret = rcm_nl_fill_setup_times(skb, cb, transport, passive);
		cb->args[0] += !ret;
	}
	return rcm_nl_dump_status(skb, ret);
}

int rcm_nl_put_gid(struct sk_buff *skb, const struct ib_gid_attr *entry)
{
	static const u8 types[] = {
		[RDMA_NETWORK_IB] = RDMA_CM_GID_TYPE_INFINIBAND,
		[RDMA_NETWORK_ROCE_V1] = RDMA_CM_GID_TYPE_ROCE_V1,
		[RDMA_NETWORK_IPV4] = RDMA_CM_GID_TYPE_ROCE_V2_IPV4,
		[RDMA_NETWORK_IPV6] = RDMA_CM_GID_TYPE_ROCE_V2_IPV6,
	};

	return nla_put_u32(skb, RDMA_CM_A_SLOT, entry->index) ?:
	       nla_put(skb, RDMA_CM_A_GID, sizeof(entry->gid), &entry->gid) ?:
	       nla_put_u32(skb, RDMA_CM_A_GID_TYPE, types[rdma_gid_entry_type(entry)]);
}

/* The index of the GID entry's network interface, or 0 if it has none in @net. */
static int rcm_nl_gid_ifindex(const struct ib_gid_attr *entry, const struct net *net)
{
	struct net_device *ndev;
	int ifindex = 0;

	rcu_read_lock();
	ndev = rdma_read_gid_attr_ndev_rcu(entry);
	if (!IS_ERR(ndev) && net_eq(dev_net(ndev), net))
		ifindex = ndev->ifindex;
	rcu_read_unlock();
	return ifindex;
}

static int rcm_nl_fill_gid(struct sk_buff *skb, struct netlink_callback *cb,
			   const struct ib_gid_attr *entry)
{
	int ifindex = rcm_nl_gid_ifindex(entry, sock_net(skb->sk));
	void *header;

	if (!ifindex && entry->gid_type != IB_GID_TYPE_IB)
		return 0;
	header = rcm_nl_begin_record(skb, cb);
	return rcm_nl_end_record(skb, header, !header ||
				 rcm_nl_put_port(skb, entry->device, entry->port_num) ||
				 rcm_nl_put_gid(skb, entry) ||
				 (ifindex && nla_put_u32(skb, RDMA_CM_A_IFINDEX, ifindex)));
}

int rdma_cm_nl_gid_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct rdma_gid_cursor *done = (void *)cb->ctx, cursor = *done;
	const struct ib_gid_attr *entry;
	int ret;

	BUILD_BUG_ON(sizeof(cursor) > sizeof(cb->ctx));
	for (;;) {
		entry = rdma_gid_table_next(sock_net(skb->sk), &cursor);
		if (IS_ERR_OR_NULL(entry))
			return PTR_ERR_OR_ZERO(entry);
		ret = rcm_nl_fill_gid(skb, cb, entry);
		rdma_gid_table_put(entry);
		if (ret)
			return rcm_nl_dump_status(skb, ret);
		*done = cursor;
	}
}

/* A port without a working QP 1 may look active, but no request arrives there. */
static int rcm_nl_put_unusable_port(struct sk_buff *skb, struct netlink_callback *cb,
				    struct rcm_device *dev, u32 num)
{
	int error = ib_cm_port_error(dev->ibdev, num);
	enum cm_reason reason = error ? CM_REASON_NO_QP1 : CM_REASON_QP1_IN_ERROR;
	void *header;

	if (!error && !ib_cm_query_qp1_in_error(dev->ibdev, num))
		return 0;
	header = rcm_nl_begin_record(skb, cb);
	return rcm_nl_end_record(skb, header, !header || rcm_nl_put_port(skb, dev->ibdev, num) ||
				 nla_put_string(skb, RDMA_CM_A_REASON, cm_reason_name(reason)) ||
				 nla_put_u32(skb, RDMA_CM_A_ERROR, -error ?: EIO));
}

int rdma_cm_nl_unusable_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	return rcm_nl_dump_ports(skb, cb, rcm_nl_put_unusable_port);
}
