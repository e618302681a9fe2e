/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The generic netlink family: the helpers that build its messages. The handlers of the commands
 * are declared in genl.h, which "make netlink" generates from the YAML specification.
 */
#ifndef RDMA_CM_NETLINK_H
#define RDMA_CM_NETLINK_H

#include "../route/roce_policy.h"
#include "genl.h"

struct rcm_failure;
struct rcm_id_info;

/* family.c */
extern struct genl_family rcm_nl_family;

void *rcm_nl_begin_record(struct sk_buff *skb, struct netlink_callback *cb);
int rcm_nl_end_record(struct sk_buff *skb, void *header, int status);
int rcm_nl_dump_ports(struct sk_buff *skb, struct netlink_callback *cb,
		      int (*put)(struct sk_buff *skb, struct netlink_callback *cb,
				 struct rcm_device *dev, u32 num));
int rcm_nl_put_port(struct sk_buff *skb, struct ib_device *ibdev, u32 port_num);
int rcm_nl_put_address(struct sk_buff *skb, int type, const struct rcm_prefix *address);
int rcm_nl_put_prefix(struct sk_buff *skb, const struct rcm_prefix *prefix);
sa_family_t rcm_nl_family_of(const struct nlattr *address, struct netlink_ext_ack *extack);

static inline int rcm_nl_put_u64(struct sk_buff *skb, int type, u64 value)
{
	return nla_put_u64_64bit(skb, type, value, RDMA_CM_A_PAD);
}

/* The return value of a dump handler. If the buffer is full, netlink calls the handler again. */
static inline int rcm_nl_dump_status(struct sk_buff *skb, int status)
{
	return status == -EMSGSIZE && skb->len ? skb->len : status;
}

/* dump.c; these return non-zero if the message has no room */
int rcm_nl_put_gid(struct sk_buff *skb, const struct ib_gid_attr *entry);
int rcm_nl_put_id_info(struct sk_buff *skb, const struct rcm_id_info *info);
int rcm_nl_put_failure(struct sk_buff *skb, const struct rcm_failure *failure);

/* portmap.c */
struct iw_cm_outcome;
void rcm_nl_notify_mapping_outcome(const struct iw_cm_outcome *outcome);

#endif /* RDMA_CM_NETLINK_H */
