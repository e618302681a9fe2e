// SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR BSD-3-Clause)
/* Do not edit directly, auto-generated from: */
/*	Documentation/netlink/specs/rdma_cm.yaml */
/* YNL-GEN kernel source */

#include <net/netlink.h>
#include <net/genetlink.h>

#include "genl.h"

#include <uapi/rdma/rdma_cm_netlink.h>
#include <rdma_cm/netlink/genl_ops.h>
#include <rdma/rdma_cm_options.h>
#include <rdma/rdma_cm_options.h>

/* Common nested types */
const struct nla_policy rdma_cm_port_policy_nl_policy[RDMA_CM_A_POLICY + 1] = {
	[RDMA_CM_A_DEVICE] = { .type = NLA_NUL_STRING, .len = 63, },
	[RDMA_CM_A_PORT] = { .type = NLA_U32, },
	[RDMA_CM_A_POLICY] = NLA_POLICY_RANGE(NLA_U32, 1, 4),
};

const struct nla_policy rdma_cm_proxy_nl_policy[RDMA_CM_A_REPLACE + 1] = {
	[RDMA_CM_A_PREFIX] = { .type = NLA_BINARY, },
	[RDMA_CM_A_PREFIX_LEN] = { .type = NLA_U8, },
	[RDMA_CM_A_VIA] = { .type = NLA_BINARY, },
	[RDMA_CM_A_REPLACE] = { .type = NLA_FLAG, },
};

const struct nla_policy rdma_cm_rule_nl_policy[RDMA_CM_A_REPLACE + 1] = {
	[RDMA_CM_A_PREFIX] = { .type = NLA_BINARY, },
	[RDMA_CM_A_PREFIX_LEN] = { .type = NLA_U8, },
	[RDMA_CM_A_POLICY] = NLA_POLICY_RANGE(NLA_U32, 1, 4),
	[RDMA_CM_A_REPLACE] = { .type = NLA_FLAG, },
};

/* RDMA_CM_CMD_PORT_SET - do */
static const struct nla_policy rdma_cm_port_set_nl_policy[RDMA_CM_A_POLICY + 1] = {
	[RDMA_CM_A_DEVICE] = { .type = NLA_NUL_STRING, .len = 63, },
	[RDMA_CM_A_PORT] = { .type = NLA_U32, },
	[RDMA_CM_A_POLICY] = NLA_POLICY_RANGE(NLA_U32, 1, 4),
};

/* RDMA_CM_CMD_RULE_ADD - do */
static const struct nla_policy rdma_cm_rule_add_nl_policy[RDMA_CM_A_REPLACE + 1] = {
	[RDMA_CM_A_PREFIX] = { .type = NLA_BINARY, },
	[RDMA_CM_A_PREFIX_LEN] = { .type = NLA_U8, },
	[RDMA_CM_A_POLICY] = NLA_POLICY_RANGE(NLA_U32, 1, 4),
	[RDMA_CM_A_REPLACE] = { .type = NLA_FLAG, },
};

/* RDMA_CM_CMD_RULE_DEL - do */
static const struct nla_policy rdma_cm_rule_del_nl_policy[RDMA_CM_A_PREFIX_LEN + 1] = {
	[RDMA_CM_A_PREFIX] = { .type = NLA_BINARY, },
	[RDMA_CM_A_PREFIX_LEN] = { .type = NLA_U8, },
};

/* RDMA_CM_CMD_POLICY_REPLACE - do */
static const struct nla_policy rdma_cm_policy_replace_nl_policy[RDMA_CM_A_RULE + 1] = {
	[RDMA_CM_A_PORT_POLICY] = NLA_POLICY_NESTED(rdma_cm_port_policy_nl_policy),
	[RDMA_CM_A_RULE] = NLA_POLICY_NESTED(rdma_cm_rule_nl_policy),
};

/* RDMA_CM_CMD_ROUTE_GET - do */
static const struct nla_policy rdma_cm_route_get_nl_policy[RDMA_CM_A_SOURCE + 1] = {
	[RDMA_CM_A_DESTINATION] = { .type = NLA_BINARY, },
	[RDMA_CM_A_SOURCE] = { .type = NLA_BINARY, },
	[RDMA_CM_A_IFINDEX] = NLA_POLICY_MIN(NLA_S32, 1),
	[RDMA_CM_A_POLICY] = NLA_POLICY_RANGE(NLA_U32, 1, 4),
};

/* RDMA_CM_CMD_PROXY_ADD - do */
static const struct nla_policy rdma_cm_proxy_add_nl_policy[RDMA_CM_A_REPLACE + 1] = {
	[RDMA_CM_A_PREFIX] = { .type = NLA_BINARY, },
	[RDMA_CM_A_PREFIX_LEN] = { .type = NLA_U8, },
	[RDMA_CM_A_VIA] = { .type = NLA_BINARY, },
	[RDMA_CM_A_REPLACE] = { .type = NLA_FLAG, },
};

/* RDMA_CM_CMD_PROXY_DEL - do */
static const struct nla_policy rdma_cm_proxy_del_nl_policy[RDMA_CM_A_PREFIX_LEN + 1] = {
	[RDMA_CM_A_PREFIX] = { .type = NLA_BINARY, },
	[RDMA_CM_A_PREFIX_LEN] = { .type = NLA_U8, },
};

/* RDMA_CM_CMD_PROXY_REPLACE - do */
static const struct nla_policy rdma_cm_proxy_replace_nl_policy[RDMA_CM_A_PROXY + 1] = {
	[RDMA_CM_A_PROXY] = NLA_POLICY_NESTED(rdma_cm_proxy_nl_policy),
};

/* RDMA_CM_CMD_TIMEOUT_SET - do */
static const struct nla_policy rdma_cm_timeout_set_nl_policy[RDMA_CM_A_TIMEOUT + 1] = {
	[RDMA_CM_A_TIMEOUT] = { .type = NLA_U32, },
};

/* RDMA_CM_CMD_KEEPALIVE_SET - do */
static const struct nla_policy rdma_cm_keepalive_set_nl_policy[RDMA_CM_A_KEEPALIVE + 1] = {
	[RDMA_CM_A_KEEPALIVE] = { .type = NLA_U32, },
};

/* RDMA_CM_CMD_ID_KILL - do */
static const struct nla_policy rdma_cm_id_kill_nl_policy[RDMA_CM_A_ID + 1] = {
	[RDMA_CM_A_ID] = { .type = NLA_U32, },
};

/* RDMA_CM_CMD_FIREWALL_SET - do */
static const struct nla_policy rdma_cm_firewall_set_nl_policy[RDMA_CM_A_FIREWALL + 1] = {
	[RDMA_CM_A_FIREWALL] = { .type = NLA_U32, },
};

/* Ops table for rdma_cm */
const struct genl_split_ops rdma_cm_nl_ops[27] = {
	{
		.cmd	= RDMA_CM_CMD_GID_GET,
		.dumpit	= rdma_cm_nl_gid_get_dumpit,
		.flags	= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd	= RDMA_CM_CMD_PORT_GET,
		.dumpit	= rdma_cm_nl_port_get_dumpit,
		.flags	= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd		= RDMA_CM_CMD_PORT_SET,
		.doit		= rdma_cm_nl_port_set_doit,
		.policy		= rdma_cm_port_set_nl_policy,
		.maxattr	= RDMA_CM_A_POLICY,
		.flags		= GENL_UNS_ADMIN_PERM | GENL_CMD_CAP_DO,
	},
	{
		.cmd	= RDMA_CM_CMD_RULE_GET,
		.dumpit	= rdma_cm_nl_rule_get_dumpit,
		.flags	= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd		= RDMA_CM_CMD_RULE_ADD,
		.doit		= rdma_cm_nl_rule_add_doit,
		.policy		= rdma_cm_rule_add_nl_policy,
		.maxattr	= RDMA_CM_A_REPLACE,
		.flags		= GENL_UNS_ADMIN_PERM | GENL_CMD_CAP_DO,
	},
	{
		.cmd		= RDMA_CM_CMD_RULE_DEL,
		.doit		= rdma_cm_nl_rule_del_doit,
		.policy		= rdma_cm_rule_del_nl_policy,
		.maxattr	= RDMA_CM_A_PREFIX_LEN,
		.flags		= GENL_UNS_ADMIN_PERM | GENL_CMD_CAP_DO,
	},
	{
		.cmd		= RDMA_CM_CMD_POLICY_REPLACE,
		.doit		= rdma_cm_nl_policy_replace_doit,
		.policy		= rdma_cm_policy_replace_nl_policy,
		.maxattr	= RDMA_CM_A_RULE,
		.flags		= GENL_UNS_ADMIN_PERM | GENL_CMD_CAP_DO,
	},
	{
		.cmd		= RDMA_CM_CMD_ROUTE_GET,
		.doit		= rdma_cm_nl_route_get_doit,
		.policy		= rdma_cm_route_get_nl_policy,
		.maxattr	= RDMA_CM_A_SOURCE,
		.flags		= GENL_CMD_CAP_DO,
	},
	{
		.cmd	= RDMA_CM_CMD_PROXY_GET,
		.dumpit	= rdma_cm_nl_proxy_get_dumpit,
		.flags	= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd		= RDMA_CM_CMD_PROXY_ADD,
		.doit		= rdma_cm_nl_proxy_add_doit,
		.policy		= rdma_cm_proxy_add_nl_policy,
		.maxattr	= RDMA_CM_A_REPLACE,
		.flags		= GENL_UNS_ADMIN_PERM | GENL_CMD_CAP_DO,
	},
	{
		.cmd		= RDMA_CM_CMD_PROXY_DEL,
		.doit		= rdma_cm_nl_proxy_del_doit,
		.policy		= rdma_cm_proxy_del_nl_policy,
		.maxattr	= RDMA_CM_A_PREFIX_LEN,
		.flags		= GENL_UNS_ADMIN_PERM | GENL_CMD_CAP_DO,
	},
	{
		.cmd		= RDMA_CM_CMD_PROXY_REPLACE,
		.doit		= rdma_cm_nl_proxy_replace_doit,
		.policy		= rdma_cm_proxy_replace_nl_policy,
		.maxattr	= RDMA_CM_A_PROXY,
		.flags		= GENL_UNS_ADMIN_PERM | GENL_CMD_CAP_DO,
	},
	{
		.cmd	= RDMA_CM_CMD_ID_GET,
		.dumpit	= rdma_cm_nl_id_get_dumpit,
		.flags	= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd	= RDMA_CM_CMD_FAILURE_GET,
		.dumpit	= rdma_cm_nl_failure_get_dumpit,
		.flags	= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd	= RDMA_CM_CMD_COUNT_GET,
		.dumpit	= rdma_cm_nl_count_get_dumpit,
		.flags	= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd	= RDMA_CM_CMD_SETUP_GET,
		.dumpit	= rdma_cm_nl_setup_get_dumpit,
		.flags	= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd	= RDMA_CM_CMD_TIMEOUT_GET,
		.doit	= rdma_cm_nl_timeout_get_doit,
		.flags	= GENL_CMD_CAP_DO,
	},
	{
		.cmd		= RDMA_CM_CMD_TIMEOUT_SET,
		.doit		= rdma_cm_nl_timeout_set_doit,
		.policy		= rdma_cm_timeout_set_nl_policy,
		.maxattr	= RDMA_CM_A_TIMEOUT,
		.flags		= GENL_UNS_ADMIN_PERM | GENL_CMD_CAP_DO,
	},
	{
		.cmd	= RDMA_CM_CMD_MONITOR_START,
		.doit	= rdma_cm_nl_monitor_start_doit,
		.flags	= GENL_UNS_ADMIN_PERM | GENL_CMD_CAP_DO,
	},
	{
		.cmd	= RDMA_CM_CMD_UNUSABLE_GET,
		.dumpit	= rdma_cm_nl_unusable_get_dumpit,
		.flags	= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd	= RDMA_CM_CMD_ID_COUNT_GET,
		.dumpit	= rdma_cm_nl_id_count_get_dumpit,
		.flags	= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd	= RDMA_CM_CMD_KEEPALIVE_GET,
		.doit	= rdma_cm_nl_keepalive_get_doit,
		.flags	= GENL_CMD_CAP_DO,
	},
	{
		.cmd		= RDMA_CM_CMD_KEEPALIVE_SET,
		.doit		= rdma_cm_nl_keepalive_set_doit,
		.policy		= rdma_cm_keepalive_set_nl_policy,
		.maxattr	= RDMA_CM_A_KEEPALIVE,
		.flags		= GENL_UNS_ADMIN_PERM | GENL_CMD_CAP_DO,
	},
	{
		.cmd		= RDMA_CM_CMD_ID_KILL,
		.doit		= rdma_cm_nl_id_kill_doit,
		.policy		= rdma_cm_id_kill_nl_policy,
		.maxattr	= RDMA_CM_A_ID,
		.flags		= GENL_UNS_ADMIN_PERM | GENL_CMD_CAP_DO,
	},
	{
		.cmd	= RDMA_CM_CMD_END_GET,
		.dumpit	= rdma_cm_nl_end_get_dumpit,
		.flags	= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd	= RDMA_CM_CMD_FIREWALL_GET,
		.doit	= rdma_cm_nl_firewall_get_doit,
		.flags	= GENL_CMD_CAP_DO,
	},
	{
		.cmd		= RDMA_CM_CMD_FIREWALL_SET,
		.doit		= rdma_cm_nl_firewall_set_doit,
		.policy		= rdma_cm_firewall_set_nl_policy,
		.maxattr	= RDMA_CM_A_FIREWALL,
		.flags		= GENL_UNS_ADMIN_PERM | GENL_CMD_CAP_DO,
	},
};

static const struct genl_multicast_group rdma_cm_nl_mcgrps[] = {
	[RDMA_CM_NLGRP_PORT_MAPPER] = { "port-mapper", },
	[RDMA_CM_NLGRP_MONITOR] = { "monitor", },
};
