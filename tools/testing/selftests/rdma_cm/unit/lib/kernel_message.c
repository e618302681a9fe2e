// SPDX-License-Identifier: GPL-2.0
/* Encodes the netlink messages that the kernel sends to rdmapmd; see kernel_message.h. */
#include <linux/genetlink.h>
#include <rdma/rdma_cm_netlink.h>
#include <string.h>

#include "kernel_message.h"

static struct nlmsghdr *begin(int type)
{
	static uint32_t buffer[MESSAGE_MAX_SIZE / sizeof(uint32_t)];
	struct nlmsghdr *header = mnl_nlmsg_put_header(memset(buffer, 0, sizeof(buffer)));

	header->nlmsg_type = type;
	return header;
}

static struct nlmsghdr *begin_generic(int family, int command)
{
	struct nlmsghdr *header = begin(family);

	((struct genlmsghdr *)mnl_nlmsg_put_extra_header(header, GENL_HDRLEN))->cmd = command;
	return header;
}

static void put_sockaddr(struct nlmsghdr *header, int type, struct endpoint endpoint)
{
	struct sockaddr_storage address = endpoint_export(endpoint);

	mnl_attr_put(header, type, sizeof(address), &address);
}

static void put_mapping(struct nlmsghdr *header, int local, int flags,
			const struct message *message)
{
	put_sockaddr(header, local, message->local);
	if (message->keep_port)
		mnl_attr_put_u32(header, flags, IWPM_FLAGS_NO_PORT_MAP);
	if (message->role)
		mnl_attr_put_u32(header, IWPM_NLA_ROLE, message->role);
	if (message->interface)
		mnl_attr_put_u32(header, IWPM_NLA_IFINDEX, message->interface);
}

struct nlmsghdr *kernel_request(const struct message *message)
{
	struct nlmsghdr *header = begin(RDMA_NL_GET_TYPE(RDMA_NL_IWCM, message->op));

	header->nlmsg_seq = message->sequence;
	switch (message->op) {
	case RDMA_NL_IWPM_REG_PID:
		mnl_attr_put(header, IWPM_NLA_REG_IBDEV_NAME, MESSAGE_NAME_SIZE, message->device);
		mnl_attr_put_strz(header, IWPM_NLA_REG_ULIB_NAME, "iWarpPortMapperUser");
		break;
	case RDMA_NL_IWPM_ADD_MAPPING:
		put_mapping(header, IWPM_NLA_MANAGE_ADDR, IWPM_NLA_MANAGE_FLAGS, message);
		break;
	case RDMA_NL_IWPM_REMOVE_MAPPING:
		put_mapping(header, IWPM_NLA_MANAGE_ADDR, IWPM_NLA_MANAGE_FLAGS, message);
		if (message->role == IWPM_ROLE_STREAM)
			put_sockaddr(header, IWPM_NLA_REMOVE_MAPPED_ADDR, message->mapped_local);
		break;
	case RDMA_NL_IWPM_QUERY_MAPPING:
		put_mapping(header, IWPM_NLA_QUERY_LOCAL_ADDR, IWPM_NLA_QUERY_FLAGS, message);
		put_sockaddr(header, IWPM_NLA_QUERY_REMOTE_ADDR, message->remote);
		break;
	case RDMA_NL_IWPM_MAPINFO:
		put_mapping(header, IWPM_NLA_MAPINFO_LOCAL_ADDR, IWPM_NLA_MAPINFO_FLAGS, message);
		put_sockaddr(header, IWPM_NLA_MAPINFO_MAPPED_ADDR, message->mapped_local);
		break;
	case RDMA_NL_IWPM_MAPINFO_NUM:
		mnl_attr_put_u32(header, IWPM_NLA_MAPINFO_SEND_NUM, message->count);
		break;
	}
	return header;
}

static void put_ip_and_port(struct nlmsghdr *header, int ip, int port, struct endpoint endpoint)
{
	mnl_attr_put(header, ip, endpoint_ip_size(endpoint), endpoint.ip);
	mnl_attr_put_u32(header, port, endpoint.port);
}

struct nlmsghdr *kernel_outcome(const struct outcome *outcome)
{
	struct nlmsghdr *header = begin_generic(GENL_START_ALLOC, RDMA_CM_CMD_MAPPING_OUTCOME);

	put_ip_and_port(header, RDMA_CM_A_DESTINATION, RDMA_CM_A_DESTINATION_PORT, outcome->asked);
	put_ip_and_port(header, RDMA_CM_A_MAPPED, RDMA_CM_A_MAPPED_PORT, outcome->mapped);
	mnl_attr_put_u32(header, RDMA_CM_A_ERROR, outcome->error);
	return header;
}

static void put_group(struct nlmsghdr *header, int index, const char *name, uint32_t id)
{
	struct nlattr *group = mnl_attr_nest_start(header, index);

	mnl_attr_put_u32(header, CTRL_ATTR_MCAST_GRP_ID, id);
	mnl_attr_put_strz(header, CTRL_ATTR_MCAST_GRP_NAME, name);
	mnl_attr_nest_end(header, group);
}

struct nlmsghdr *kernel_family_event(const struct family_event *event)
{
	int command = event->id || event->group ? CTRL_CMD_NEWFAMILY : CTRL_CMD_DELFAMILY;
	struct nlmsghdr *header = begin_generic(GENL_ID_CTRL, command);
	struct nlattr *groups;

	mnl_attr_put_strz(header, CTRL_ATTR_FAMILY_NAME, RDMA_CM_FAMILY_NAME);
	mnl_attr_put_u16(header, CTRL_ATTR_FAMILY_ID, event->id);
	groups = mnl_attr_nest_start(header, CTRL_ATTR_MCAST_GROUPS);
	put_group(header, 1, RDMA_CM_MCGRP_MONITOR, event->group + 1);
	put_group(header, 2, RDMA_CM_MCGRP_PORT_MAPPER, event->group);
	mnl_attr_nest_end(header, groups);
	return header;
}
