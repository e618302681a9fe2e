// SPDX-License-Identifier: GPL-2.0
/* Parse and encode the netlink messages between the daemon and the kernel. */
#include <libmnl/libmnl.h>
#include <linux/genetlink.h>
#include <rdma/rdma_cm_netlink.h>
#include <string.h>

#include "message.h"

#define LIBRARY_NAME "iWarpPortMapperUser"

/* A sequence of attributes. A read that fails returns zeroes, and records the first @error. */
struct attr_reader {
	const char *start;
	const char *end;
	const char *error;
};

static struct attr_reader read_body(const struct nlmsghdr *header, size_t skip)
{
	const char *start = (const char *)header;

	if (header->nlmsg_len < NLMSG_HDRLEN + skip)
		return (struct attr_reader) { start, start, "truncated" };
	return (struct attr_reader) { start + NLMSG_HDRLEN + skip, start + header->nlmsg_len,
				      NULL };
}

static struct attr_reader read_nest(const struct nlattr *nest)
{
	const char *start = mnl_attr_get_payload(nest);

	return (struct attr_reader) { start, start + mnl_attr_get_payload_len(nest), NULL };
}

/* Returns the attribute after @previous, the first one if that is NULL, or NULL at the end. */
static const struct nlattr *next_attr(const struct attr_reader *reader,
				      const struct nlattr *previous)
{
	const struct nlattr *attr = previous ? mnl_attr_next(previous) :
					       (const void *)reader->start;

	return mnl_attr_ok(attr, reader->end - (const char *)attr) ? attr : NULL;
}

static const struct nlattr *find_attr(const struct attr_reader *reader, int type)
{
	const struct nlattr *attr = NULL;

	do
		attr = next_attr(reader, attr);
	while (attr && mnl_attr_get_type(attr) != type);
	return attr;
}

static void set_error(struct attr_reader *reader, const char *what)
{
	reader->error = reader->error ?: what;
}

static void get_attr(struct attr_reader *reader, int type, void *value, size_t size)
{
	const struct nlattr *attr = find_attr(reader, type);

	memset(value, 0, size);
	if (!attr)
		set_error(reader, "an attribute is missing");
	else if (mnl_attr_get_payload_len(attr) != size)
		set_error(reader, "an attribute has the wrong size");
	else
		memcpy(value, mnl_attr_get_payload(attr), size);
}

static uint32_t get_u32(struct attr_reader *reader, int type)
{
	uint32_t value;

	get_attr(reader, type, &value, sizeof(value));
	return value;
}

static uint32_t get_optional_u32(struct attr_reader *reader, int type)
{
	return find_attr(reader, type) ? get_u32(reader, type) : 0;
}

static void get_name(struct attr_reader *reader, int type, char name[MESSAGE_NAME_SIZE])
{
	const struct nlattr *attr = find_attr(reader, type);
	size_t len = attr ? mnl_attr_get_payload_len(attr) : 0;

	memset(name, 0, MESSAGE_NAME_SIZE);
	if (attr)
		memcpy(name, mnl_attr_get_payload(attr),
		       len < MESSAGE_NAME_SIZE ? len : MESSAGE_NAME_SIZE - 1);
	else
		set_error(reader, "an attribute is missing");
}

static bool has_name(struct attr_reader *reader, int type, const char *expected)
{
	char name[MESSAGE_NAME_SIZE];

	get_name(reader, type, name);
	return !strcmp(name, expected);
}

static struct endpoint get_sockaddr(struct attr_reader *reader, int type)
{
	struct sockaddr_storage address;
	struct endpoint endpoint = {};

	get_attr(reader, type, &address, sizeof(address));
	if (!endpoint_import(&endpoint, &address))
		set_error(reader, "an address is not IP");
	return endpoint;
}

static void get_mapping(struct attr_reader *reader, int local, int flags, struct message *out)
{
	uint32_t role = get_optional_u32(reader, IWPM_NLA_ROLE);

	out->local = get_sockaddr(reader, local);
	out->keep_port = get_optional_u32(reader, flags) & IWPM_FLAGS_NO_PORT_MAP;
	out->interface = get_optional_u32(reader, IWPM_NLA_IFINDEX);
	if (role > IWPM_ROLE_STREAM)
		set_error(reader, "unknown role");
	else
		out->role = role;
}

static struct endpoint get_same_family(struct attr_reader *reader, int type, struct endpoint local)
{
	struct endpoint endpoint = get_sockaddr(reader, type);

	if (endpoint.family != local.family)
		set_error(reader, "the addresses are of two families");
	return endpoint;
}

const char *message_parse(const struct nlmsghdr *header, struct message *out)
{
	struct attr_reader reader = read_body(header, 0);

	*out = (struct message) {
		.op = RDMA_NL_GET_OP(header->nlmsg_type),
		.sequence = header->nlmsg_seq,
	};
	if (RDMA_NL_GET_CLIENT(header->nlmsg_type) != RDMA_NL_IWCM)
		return "not for a port mapper";

	switch (out->op) {
	case RDMA_NL_IWPM_REG_PID:
		get_name(&reader, IWPM_NLA_REG_IBDEV_NAME, out->device);
		if (!has_name(&reader, IWPM_NLA_REG_ULIB_NAME, LIBRARY_NAME))
			set_error(&reader, "for another library");
		break;
	case RDMA_NL_IWPM_ADD_MAPPING:
		get_mapping(&reader, IWPM_NLA_MANAGE_ADDR, IWPM_NLA_MANAGE_FLAGS, out);
		break;
	case RDMA_NL_IWPM_REMOVE_MAPPING:
		get_mapping(&reader, IWPM_NLA_MANAGE_ADDR, IWPM_NLA_MANAGE_FLAGS, out);
		if (out->role == IWPM_ROLE_STREAM)
			out->mapped_local =
				get_same_family(&reader, IWPM_NLA_REMOVE_MAPPED_ADDR, out->local);
		break;
	case RDMA_NL_IWPM_QUERY_MAPPING:
		get_mapping(&reader, IWPM_NLA_QUERY_LOCAL_ADDR, IWPM_NLA_QUERY_FLAGS, out);
		out->remote = get_same_family(&reader, IWPM_NLA_QUERY_REMOTE_ADDR, out->local);
		break;
	case RDMA_NL_IWPM_MAPINFO:
		get_mapping(&reader, IWPM_NLA_MAPINFO_LOCAL_ADDR, IWPM_NLA_MAPINFO_FLAGS, out);
		out->mapped_local =
			get_same_family(&reader, IWPM_NLA_MAPINFO_MAPPED_ADDR, out->local);
		break;
	case RDMA_NL_IWPM_MAPINFO_NUM:
		out->count = get_u32(&reader, IWPM_NLA_MAPINFO_SEND_NUM);
		break;
	case RDMA_NL_IWPM_HELLO:
		break;
	default:
		return "unknown operation";
	}
	return reader.error;
}

static struct endpoint get_ip_and_port(struct attr_reader *reader, int ip_type, int port_type)
{
	const struct nlattr *attr = find_attr(reader, ip_type);
	bool is_v4 = attr && mnl_attr_get_payload_len(attr) == sizeof(struct in_addr);
	struct endpoint endpoint = { .family = is_v4 ? AF_INET : AF_INET6 };

	get_attr(reader, ip_type, endpoint.ip, endpoint_ip_size(endpoint));
	return endpoint_with_port(endpoint, get_u32(reader, port_type));
}

static int command_of(const struct nlmsghdr *header)
{
	return ((const struct genlmsghdr *)mnl_nlmsg_get_payload(header))->cmd;
}

const char *outcome_parse(const struct nlmsghdr *header, struct outcome *out)
{
	struct attr_reader reader = read_body(header, GENL_HDRLEN);

	if (reader.error || command_of(header) != RDMA_CM_CMD_MAPPING_OUTCOME)
		return "not an outcome";
	out->asked = get_ip_and_port(&reader, RDMA_CM_A_DESTINATION, RDMA_CM_A_DESTINATION_PORT);
	out->mapped = get_ip_and_port(&reader, RDMA_CM_A_MAPPED, RDMA_CM_A_MAPPED_PORT);
	out->error = get_u32(&reader, RDMA_CM_A_ERROR);
	return reader.error;
}

static uint32_t find_group(const struct nlattr *list)
{
	struct attr_reader groups = read_nest(list);

	for (const struct nlattr *attr = next_attr(&groups, NULL); attr;
	     attr = next_attr(&groups, attr)) {
		struct attr_reader group = read_nest(attr);

		if (has_name(&group, CTRL_ATTR_MCAST_GRP_NAME, RDMA_CM_MCGRP_PORT_MAPPER))
			return get_u32(&group, CTRL_ATTR_MCAST_GRP_ID);
	}
	return 0;
}

const char *family_event_parse(const struct nlmsghdr *header, struct family_event *out)
{
	struct attr_reader reader = read_body(header, GENL_HDRLEN);
	const struct nlattr *groups = find_attr(&reader, CTRL_ATTR_MCAST_GROUPS);

	*out = (struct family_event) {};
	if (!has_name(&reader, CTRL_ATTR_FAMILY_NAME, RDMA_CM_FAMILY_NAME))
		return "about another family";
	if (command_of(header) == CTRL_CMD_DELFAMILY)
		return NULL;
	if (command_of(header) != CTRL_CMD_NEWFAMILY)
		return "about a part of the family";
	get_attr(&reader, CTRL_ATTR_FAMILY_ID, &out->id, sizeof(out->id));
	out->group = groups ? find_group(groups) : 0;
	return reader.error;
}

static void put_sockaddr(struct nlmsghdr *header, int type, struct endpoint endpoint)
{
	struct sockaddr_storage address = endpoint_export(endpoint);

	mnl_attr_put(header, type, sizeof(address), &address);
}

static void put_version(struct nlmsghdr *header, int type)
{
	mnl_attr_put_u16(header, type, IWPM_UABI_VERSION);
	mnl_attr_put_u32(header, IWPM_NLA_FEATURES, IWPM_FEATURE_ROLES);
}

static struct nlmsghdr *begin_message(void *buffer, int type)
{
	/* Zero the whole buffer, because libmnl does not clear the padding of attributes. */
	struct nlmsghdr *header = mnl_nlmsg_put_header(memset(buffer, 0, MESSAGE_MAX_SIZE));

	header->nlmsg_type = type;
	header->nlmsg_flags = NLM_F_REQUEST;
	return header;
}

struct nlmsghdr *message_encode(const struct message *message, void *buffer)
{
	struct nlmsghdr *header =
		begin_message(buffer, RDMA_NL_GET_TYPE(RDMA_NL_IWCM, message->op));

	switch (message->op) {
	case RDMA_NL_IWPM_REG_PID:
		mnl_attr_put_u32(header, IWPM_NLA_RREG_PID_SEQ, message->sequence);
		mnl_attr_put_strz(header, IWPM_NLA_RREG_IBDEV_NAME, message->device);
		mnl_attr_put_strz(header, IWPM_NLA_RREG_ULIB_NAME, LIBRARY_NAME);
		put_version(header, IWPM_NLA_RREG_ULIB_VER);
		mnl_attr_put_u16(header, IWPM_NLA_RREG_PID_ERR, message->error);
		break;
	case RDMA_NL_IWPM_ADD_MAPPING:
		mnl_attr_put_u32(header, IWPM_NLA_RMANAGE_MAPPING_SEQ, message->sequence);
		put_sockaddr(header, IWPM_NLA_RMANAGE_ADDR, message->local);
		put_sockaddr(header, IWPM_NLA_RMANAGE_MAPPED_LOC_ADDR, message->mapped_local);
		mnl_attr_put_u16(header, IWPM_NLA_RMANAGE_MAPPING_ERR, message->error);
		break;
	case RDMA_NL_IWPM_QUERY_MAPPING:
	case RDMA_NL_IWPM_REMOTE_INFO:
		mnl_attr_put_u32(header, IWPM_NLA_RQUERY_MAPPING_SEQ, message->sequence);
		put_sockaddr(header, IWPM_NLA_RQUERY_LOCAL_ADDR, message->local);
		put_sockaddr(header, IWPM_NLA_RQUERY_REMOTE_ADDR, message->remote);
		put_sockaddr(header, IWPM_NLA_RQUERY_MAPPED_LOC_ADDR, message->mapped_local);
		put_sockaddr(header, IWPM_NLA_RQUERY_MAPPED_REM_ADDR, message->mapped_remote);
		mnl_attr_put_u16(header, IWPM_NLA_RQUERY_MAPPING_ERR, message->error);
		break;
	case RDMA_NL_IWPM_HANDLE_ERR:
		mnl_attr_put_u32(header, IWPM_NLA_ERR_SEQ, message->sequence);
		mnl_attr_put_u16(header, IWPM_NLA_ERR_CODE, message->error);
		break;
	case RDMA_NL_IWPM_MAPINFO:
		mnl_attr_put_strz(header, IWPM_NLA_MAPINFO_ULIB_NAME, LIBRARY_NAME);
		put_version(header, IWPM_NLA_MAPINFO_ULIB_VER);
		break;
	case RDMA_NL_IWPM_MAPINFO_NUM:
		mnl_attr_put_u32(header, IWPM_NLA_MAPINFO_SEQ, message->sequence);
		mnl_attr_put_u32(header, IWPM_NLA_MAPINFO_SEND_NUM, message->count);
		mnl_attr_put_u32(header, IWPM_NLA_MAPINFO_ACK_NUM, message->count);
		break;
	case RDMA_NL_IWPM_HELLO:
		put_version(header, IWPM_NLA_HELLO_ABI_VERSION);
		break;
	}
	return header;
}

struct nlmsghdr *family_request_encode(void *buffer)
{
	struct nlmsghdr *header = begin_message(buffer, GENL_ID_CTRL);
	struct genlmsghdr *generic = mnl_nlmsg_put_extra_header(header, sizeof(*generic));

	generic->cmd = CTRL_CMD_GETFAMILY;
	mnl_attr_put_strz(header, CTRL_ATTR_FAMILY_NAME, RDMA_CM_FAMILY_NAME);
	return header;
}
