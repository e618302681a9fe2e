// SPDX-License-Identifier: GPL-2.0
/* Showing a namespace's counts of failures, and its set-up times. */
#include "../namespace.h"
#include "netlink.h"

static int list_count(struct sk_buff *skb, struct netlink_callback *cb, enum cm_reason reason)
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

int rcm_nl_count_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	int ret = 0;

	while (!ret && cb->args[0] + 1 < CM_REASONS) {
		ret = list_count(skb, cb, cb->args[0] + 1);
		cb->args[0] += !ret;
	}
	return rcm_nl_dump_status(skb, ret);
}

static int list_setups(struct sk_buff *skb, struct netlink_callback *cb, u32 transport,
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

int rcm_nl_setup_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	int ret = 0;

	while (!ret && cb->args[0] < 2 * RDMA_CM_TRANSPORT_IWARP) {
		ret = list_setups(skb, cb, RDMA_CM_TRANSPORT_INFINIBAND + cb->args[0] / 2,
				  cb->args[0] % 2);
		cb->args[0] += !ret;
	}
	return rcm_nl_dump_status(skb, ret);
}
