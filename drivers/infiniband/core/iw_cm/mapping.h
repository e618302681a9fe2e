/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IW_CM_MAPPING_H
#define IW_CM_MAPPING_H

#include <linux/socket.h>
#include <rdma/iw_port_mapper_netlink.h>

/**
 * struct iwcm_mapping - an address that a port mapper daemon has to know
 * @node: in the list for the next daemon, under that list's lock
 * @local: what the consumer asked for
 * @mapped: what is on the wire
 * @role: what the address is for
 * @flags: IWPM_FLAGS_*
 * @roles_only: a daemon that knows no roles is told nothing of it
 *
 * All but @node are fixed while it is listed.
 */
struct iwcm_mapping {
	struct hlist_node node;
	const struct sockaddr_storage *local;
	const struct sockaddr_storage *mapped;
	enum iwpm_role role;
	u32 flags;
	bool roles_only;
};

#endif /* IW_CM_MAPPING_H */
