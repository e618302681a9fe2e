// SPDX-License-Identifier: GPL-2.0
/* Parse the attributes of the kernel's netlink messages. */
#include <arpa/inet.h>
#include <string.h>
#include <linux/genetlink.h>

#include "rdmacm.h"

static int index_attr(const struct nlattr *attr, void *context)
{
	struct reply *reply = context;

	if (mnl_attr_get_type(attr) <= RDMA_CM_A_MAX)
		reply->attrs[mnl_attr_get_type(attr)] = attr;
	return MNL_CB_OK;
}

struct reply reply_parse(const struct nlmsghdr *message)
{
	const struct genlmsghdr *genl = mnl_nlmsg_get_payload(message);
	struct reply reply = { .command = genl->cmd };

	mnl_attr_parse(message, GENL_HDRLEN, index_attr, &reply);
	return reply;
}

static const struct nlattr *require_attr(const struct reply *reply, int type,
					 enum mnl_attr_data_type data_type)
{
	if (!reply->attrs[type] || mnl_attr_validate(reply->attrs[type], data_type))
		die(EXIT_REFUSED, NULL, "the kernel's answer has no usable attribute %d", type);
	return reply->attrs[type];
}

uint32_t reply_u32(const struct reply *reply, int type)
{
	return mnl_attr_get_u32(require_attr(reply, type, MNL_TYPE_U32));
}

uint64_t reply_u64(const struct reply *reply, int type)
{
	return mnl_attr_get_u64(require_attr(reply, type, MNL_TYPE_U64));
}

uint32_t reply_u32_or_0(const struct reply *reply, int type)
{
	return reply->attrs[type] ? reply_u32(reply, type) : 0;
}

uint64_t reply_u64_or_0(const struct reply *reply, int type)
{
	return reply->attrs[type] ? reply_u64(reply, type) : 0;
}

size_t reply_bytes(const struct reply *reply, int type, void *bytes, size_t max_size)
{
	const struct nlattr *attr = reply->attrs[type];
	size_t size = attr ? mnl_attr_get_payload_len(attr) : 0;

	size = size < max_size ? size : max_size;
	if (size)
		memcpy(bytes, mnl_attr_get_payload(attr), size);
	return size;
}

const char *reply_string(const struct reply *reply, int type)
{
	return mnl_attr_get_str(require_attr(reply, type, MNL_TYPE_NUL_STRING));
}

void reply_name(const struct reply *reply, int type, char *name, size_t size)
{
	if (reply->attrs[type])
		snprintf(name, size, "%s", reply_string(reply, type));
}

const char *reply_address(const struct reply *reply, int type)
{
	const struct nlattr *attr = require_attr(reply, type, MNL_TYPE_BINARY);
	bool v6 = mnl_attr_get_payload_len(attr) == sizeof(struct in6_addr);
	static char text[INET6_ADDRSTRLEN];

	if (!v6)
		require_attr(reply, type, MNL_TYPE_U32);
	return inet_ntop(v6 ? AF_INET6 : AF_INET, mnl_attr_get_payload(attr), text, sizeof(text));
}

const char *reply_prefix(const struct reply *reply)
{
	static char text[INET6_ADDRSTRLEN + sizeof("/128")];

	snprintf(text, sizeof(text), "%s/%u", reply_address(reply, RDMA_CM_A_PREFIX),
		 mnl_attr_get_u8(require_attr(reply, RDMA_CM_A_PREFIX_LEN, MNL_TYPE_U8)));
	return text;
}
