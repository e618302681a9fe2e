/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * Additions to the port mapper's messages in <rdma/rdma_netlink.h>, numbered far from the
 * kernel's own. The kernel sends them only to a daemon that has announced IWPM_FEATURE_ROLES. See
 * Documentation/internals/portmap-protocol.rst.
 */
#ifndef _UAPI_IW_PORT_MAPPER_NETLINK_H
#define _UAPI_IW_PORT_MAPPER_NETLINK_H

enum {
	/* u32 of IWPM_FEATURE_* bits, in each message from the daemon that carries a version */
	IWPM_NLA_FEATURES = 0x1000,
	/* u32, an enum iwpm_role, in ADD_MAPPING, QUERY_MAPPING, REMOVE_MAPPING and MAPINFO */
	IWPM_NLA_ROLE,
	/* struct sockaddr_storage, in REMOVE_MAPPING: the mapped address */
	IWPM_NLA_REMOVE_MAPPED_ADDR,
	/* u32, sent with a role: the interface on which a wildcard listener's port is not mapped */
	IWPM_NLA_IFINDEX,
};

#define IWPM_FEATURE_ROLES	1

enum iwpm_role {
	IWPM_ROLE_UNKNOWN,
	IWPM_ROLE_LISTENER,
	IWPM_ROLE_CONNECTION,
	IWPM_ROLE_STREAM,	/* a stream service, or a query for one */
};

/* The values of a reply's error attribute. All but the last have the same meaning in iwpmd. */
enum {
	IWPM_ERROR_BAD_MESSAGE = 10,
	IWPM_ERROR_CANNOT_MAP = 11,
	IWPM_ERROR_DENIED = 16,
	IWPM_ERROR_NO_ANSWER = 0x1000,
};

#endif /* _UAPI_IW_PORT_MAPPER_NETLINK_H */
