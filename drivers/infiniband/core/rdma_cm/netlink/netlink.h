/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RDMA_CM_NETLINK_H
#define RDMA_CM_NETLINK_H

#include <net/genetlink.h>

#include "../route/roce_policy.h"

struct rcm_failure;
struct rcm_portrait;

/* netlink.c */
enum { RCM_NL_GROUP_PORT_MAPPER, RCM_NL_GROUP_MONITOR };

extern struct genl_family rcm_nl_family;

void *rcm_nl_begin_record(struct sk_buff *skb, struct netlink_callback *cb);
int rcm_nl_end_record(struct sk_buff *skb, void *header, int status);
int rcm_nl_dump_ports(struct sk_buff *skb, struct netlink_callback *cb,
		      int (*put)(struct sk_buff *skb, struct netlink_callback *cb,
				 struct rcm_device *dev, u32 num));
int rcm_nl_put_port(struct sk_buff *skb, struct ib_device *ibdev, u32 port_num);
int rcm_nl_put_address(struct sk_buff *skb, int type, const struct rcm_prefix *whole);
int rcm_nl_put_prefix(struct sk_buff *skb, const struct rcm_prefix *prefix);
sa_family_t rcm_nl_family_of(const struct nlattr *address, struct netlink_ext_ack *extack);

static inline int rcm_nl_put_u64(struct sk_buff *skb, int type, u64 value)
{
	return nla_put_u64_64bit(skb, type, value, RDMA_CM_A_PAD);
}

/* A dump that has filled its buffer goes on in the next. */
static inline int rcm_nl_dump_status(struct sk_buff *skb, int status)
{
	return status == -EMSGSIZE && skb->len ? skb->len : status;
}

/* netlink_gid.c */
int rcm_nl_put_gid(struct sk_buff *skb, const struct ib_gid_attr *entry);
int rcm_nl_gid_dump(struct sk_buff *skb, struct netlink_callback *cb);

/* netlink_route.c */
int rcm_nl_route_get(struct sk_buff *skb, struct genl_info *info);

/* netlink_ids.c; the first two return true if there is no room */
int rcm_nl_put_portrait(struct sk_buff *skb, const struct rcm_portrait *who);
int rcm_nl_put_failure(struct sk_buff *skb, const struct rcm_failure *what);
int rcm_nl_id_dump(struct sk_buff *skb, struct netlink_callback *cb);
int rcm_nl_failure_dump(struct sk_buff *skb, struct netlink_callback *cb);

/* monitor.c */
int rcm_nl_monitor_start(struct sk_buff *skb, struct genl_info *info);

/* netlink_stats.c */
int rcm_nl_count_dump(struct sk_buff *skb, struct netlink_callback *cb);
int rcm_nl_setup_dump(struct sk_buff *skb, struct netlink_callback *cb);

/* netlink_timeout.c */
int rcm_nl_timeout_get(struct sk_buff *skb, struct genl_info *info);
int rcm_nl_timeout_set(struct sk_buff *skb, struct genl_info *info);

/* unusable.c */
int rcm_nl_unusable_dump(struct sk_buff *skb, struct netlink_callback *cb);

/* netlink_outcome.c */
extern struct notifier_block rcm_nl_outcome_watcher;

/* netlink_policy.c */
int rcm_nl_port_dump(struct sk_buff *skb, struct netlink_callback *cb);
int rcm_nl_port_set(struct sk_buff *skb, struct genl_info *info);
int rcm_nl_rule_dump(struct sk_buff *skb, struct netlink_callback *cb);
int rcm_nl_rule_add(struct sk_buff *skb, struct genl_info *info);
int rcm_nl_rule_del(struct sk_buff *skb, struct genl_info *info);
int rcm_nl_policy_replace(struct sk_buff *skb, struct genl_info *info);

#endif /* RDMA_CM_NETLINK_H */
