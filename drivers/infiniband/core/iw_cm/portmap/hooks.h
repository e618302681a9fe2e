/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IW_CM_MAPPING_H
#define IW_CM_MAPPING_H

#include <linux/socket.h>
#include <linux/uidgid.h>
#include <rdma/iw_port_mapper_netlink.h>

/**
 * struct iwcm_pm_mapping - an address that a port mapper daemon has to know
 * @node: in the table for the next daemon
 * @local: what the consumer asked for
 * @mapped: what is on the wire
 * @role: what the address is for
 * @user: who has asked for it
 * @flags: IWPM_FLAGS_*
 * @ifindex: unless 0, the one interface on which a wildcard listener keeps its port
 * @roles_only: a daemon that knows no roles is told nothing of it
 * @pending: an id whose question is still open
 * @hidden: a stream service that iwpmd would confuse with an id
 *
 * The table's lock guards @node, @pending and @hidden. The rest is fixed while it is
 * listed and not pending.
 */
struct iwcm_pm_mapping {
	struct hlist_node node;
	const struct sockaddr_storage *local;
	const struct sockaddr_storage *mapped;
	enum iwpm_role role;
	kuid_t user;
	u32 flags;
	int ifindex;
	bool roles_only;
	bool pending;
	bool hidden;
};

#endif /* IW_CM_MAPPING_H */
