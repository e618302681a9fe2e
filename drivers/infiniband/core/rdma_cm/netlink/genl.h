/* SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR BSD-3-Clause) */
/* Do not edit directly, auto-generated from: */
/*	Documentation/netlink/specs/rdma_cm.yaml */
/* YNL-GEN kernel header */

#ifndef _LINUX_RDMA_CM_GEN_H
#define _LINUX_RDMA_CM_GEN_H

#include <net/netlink.h>
#include <net/genetlink.h>

#include <uapi/rdma/rdma_cm_netlink.h>
#include <rdma_cm/netlink/genl_ops.h>
#include <rdma/rdma_cm_options.h>
#include <rdma/rdma_cm_options.h>

/* Common nested types */
extern const struct nla_policy rdma_cm_port_policy_nl_policy[RDMA_CM_A_POLICY + 1];
extern const struct nla_policy rdma_cm_proxy_nl_policy[RDMA_CM_A_REPLACE + 1];
extern const struct nla_policy rdma_cm_rule_nl_policy[RDMA_CM_A_REPLACE + 1];

/* Ops table for rdma_cm */
extern const struct genl_split_ops rdma_cm_nl_ops[27];

int rdma_cm_nl_gid_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int rdma_cm_nl_port_get_dumpit(struct sk_buff *skb,
			       struct netlink_callback *cb);
int rdma_cm_nl_port_set_doit(struct sk_buff *skb, struct genl_info *info);
int rdma_cm_nl_rule_get_dumpit(struct sk_buff *skb,
			       struct netlink_callback *cb);
int rdma_cm_nl_rule_add_doit(struct sk_buff *skb, struct genl_info *info);
int rdma_cm_nl_rule_del_doit(struct sk_buff *skb, struct genl_info *info);
int rdma_cm_nl_policy_replace_doit(struct sk_buff *skb, struct genl_info *info);
int rdma_cm_nl_route_get_doit(struct sk_buff *skb, struct genl_info *info);
int rdma_cm_nl_proxy_get_dumpit(struct sk_buff *skb,
				struct netlink_callback *cb);
int rdma_cm_nl_proxy_add_doit(struct sk_buff *skb, struct genl_info *info);
int rdma_cm_nl_proxy_del_doit(struct sk_buff *skb, struct genl_info *info);
int rdma_cm_nl_proxy_replace_doit(struct sk_buff *skb, struct genl_info *info);
int rdma_cm_nl_id_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int rdma_cm_nl_failure_get_dumpit(struct sk_buff *skb,
				  struct netlink_callback *cb);
int rdma_cm_nl_count_get_dumpit(struct sk_buff *skb,
				struct netlink_callback *cb);
int rdma_cm_nl_setup_get_dumpit(struct sk_buff *skb,
				struct netlink_callback *cb);
int rdma_cm_nl_timeout_get_doit(struct sk_buff *skb, struct genl_info *info);
int rdma_cm_nl_timeout_set_doit(struct sk_buff *skb, struct genl_info *info);
int rdma_cm_nl_monitor_start_doit(struct sk_buff *skb, struct genl_info *info);
int rdma_cm_nl_unusable_get_dumpit(struct sk_buff *skb,
				   struct netlink_callback *cb);
int rdma_cm_nl_id_count_get_dumpit(struct sk_buff *skb,
				   struct netlink_callback *cb);
int rdma_cm_nl_keepalive_get_doit(struct sk_buff *skb, struct genl_info *info);
int rdma_cm_nl_keepalive_set_doit(struct sk_buff *skb, struct genl_info *info);
int rdma_cm_nl_id_kill_doit(struct sk_buff *skb, struct genl_info *info);
int rdma_cm_nl_end_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int rdma_cm_nl_firewall_get_doit(struct sk_buff *skb, struct genl_info *info);
int rdma_cm_nl_firewall_set_doit(struct sk_buff *skb, struct genl_info *info);

enum {
	RDMA_CM_NLGRP_PORT_MAPPER,
	RDMA_CM_NLGRP_MONITOR,
};

#endif /* _LINUX_RDMA_CM_GEN_H */
