// SPDX-License-Identifier: GPL-2.0
/* Parse the attributes of the kernel's netlink messages. */
#include <string.h>
#include <linux/genetlink.h>

#include "rdmacm.h"

/*
 * A listing reads some 20 attributes for each id. libmnl's accessors are calls into a shared
 * library, which would take most of its time, so this file reads the attributes itself.
 */
static const void *payload(const struct nlattr *attr)
{
	return attr + 1;
}

static size_t payload_size(const struct nlattr *attr)
{
	return attr->nla_len - sizeof(*attr);
}

struct reply reply_parse(const struct nlmsghdr *message)
{
	const struct genlmsghdr *genl = NLMSG_DATA(message);
	struct reply reply = { .command = genl->cmd };
	size_t offset = NLMSG_SPACE(GENL_HDRLEN);

	while (offset + sizeof(struct nlattr) <= message->nlmsg_len) {
		const struct nlattr *attr = (const void *)message + offset;

		if (attr->nla_len < sizeof(*attr) || offset + attr->nla_len > message->nlmsg_len)
			break;
		if ((attr->nla_type & NLA_TYPE_MASK) <= RDMA_CM_A_MAX)
			reply.attrs[attr->nla_type & NLA_TYPE_MASK] = attr;
		offset += NLA_ALIGN(attr->nla_len);
	}
	return reply;
}

[[gnu::noreturn]]
static void die_unusable(int type)
{
	die(EXIT_REFUSED, NULL, "the kernel's answer has no usable attribute %d", type);
}

static const void *require_payload(const struct reply *reply, int type, size_t size)
{
	if (!reply->attrs[type] || payload_size(reply->attrs[type]) != size)
		die_unusable(type);
	return payload(reply->attrs[type]);
}

uint32_t reply_u32(const struct reply *reply, int type)
{
	return *(const uint32_t *)require_payload(reply, type, sizeof(uint32_t));
}

uint64_t reply_u64(const struct reply *reply, int type)
{
	uint64_t value;

	/* An attribute is aligned only to four bytes. */
	memcpy(&value, require_payload(reply, type, sizeof(value)), sizeof(value));
	return value;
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
	size_t size = attr ? payload_size(attr) : 0;

	size = size < max_size ? size : max_size;
	if (size)
		memcpy(bytes, payload(attr), size);
	return size;
}

const char *reply_string(const struct reply *reply, int type)
{
	const struct nlattr *attr = reply->attrs[type];
	const char *text = attr ? payload(attr) : NULL;

	if (!attr || !payload_size(attr) || text[payload_size(attr) - 1])
		die_unusable(type);
	return text;
}

void reply_name(const struct reply *reply, int type, char *name, size_t size)
{
	const char *text;

	if (!reply->attrs[type])
		return;
	text = reply_string(reply, type);
	*(char *)mempcpy(name, text, strnlen(text, size - 1)) = 0;
}

const char *reply_address(const struct reply *reply, int type)
{
	bool v6 = reply->attrs[type] && payload_size(reply->attrs[type]) == sizeof(struct in6_addr);
	size_t size = v6 ? sizeof(struct in6_addr) : sizeof(struct in_addr);
	static char text[INET6_ADDRSTRLEN];

	format_address(text, require_payload(reply, type, size), size);
	return text;
}

const char *reply_prefix(const struct reply *reply)
{
	const uint8_t *len = require_payload(reply, RDMA_CM_A_PREFIX_LEN, sizeof(*len));
	static char text[INET6_ADDRSTRLEN + sizeof("/128")];

	snprintf(text, sizeof(text), "%s/%u", reply_address(reply, RDMA_CM_A_PREFIX), *len);
	return text;
}
