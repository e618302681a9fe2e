// SPDX-License-Identifier: GPL-2.0
/* A fake of the kernel's netlink family, behind replacements of libmnl's socket functions. */
#include <libmnl/libmnl.h>
#include <linux/genetlink.h>
#include <rdma/rdma_cm_netlink.h>
#include <stdlib.h>
#include <string.h>

#include "fake_kernel.h"

struct fake_kernel kernel;

/* The messages that answer the last request. */
static struct {
	char bytes[2 * sizeof(kernel.settings)] __aligned(4);
	struct nlmsghdr *last;
	struct nlmsghdr *unread;
} answer;

static struct nlmsghdr *add_message(int type, size_t header_size)
{
	void *max_size = answer.last ? mnl_nlmsg_get_payload_tail(answer.last) : answer.bytes;

	answer.last = mnl_nlmsg_put_header(max_size);
	answer.last->nlmsg_type = type;
	mnl_nlmsg_put_extra_header(answer.last, header_size);
	return answer.last;
}

static struct nlmsghdr *add_reply(void)
{
	return add_message(GENL_START_ALLOC, GENL_HDRLEN);
}

static bool is_default_port(const struct nlattr *setting)
{
	const struct nlattr *attr;

	if (mnl_attr_get_type(setting) != RDMA_CM_A_PORT_POLICY)
		return false;
	mnl_attr_for_each_nested(attr, setting) {
		if (mnl_attr_get_type(attr) == RDMA_CM_A_POLICY)
			return mnl_attr_get_u32(attr) == RDMA_ROCE_POLICY_DEFAULT;
	}
	abort();
}

static void keep(const struct nlmsghdr *request, int type)
{
	const struct nlattr *attr;

	mnl_attr_for_each(attr, request, GENL_HDRLEN) {
		if (mnl_attr_get_type(attr) != type || is_default_port(attr))
			continue;
		memcpy(kernel.settings + kernel.size, attr, MNL_ALIGN(attr->nla_len));
		kernel.size += MNL_ALIGN(attr->nla_len);
	}
}

static void replace(const struct nlmsghdr *request)
{
	kernel.changes++;
	kernel.size = 0;
	keep(request, RDMA_CM_A_PORT_POLICY);
	keep(request, RDMA_CM_A_RULE);
	keep(request, RDMA_CM_A_PROXY);
	keep(request, RDMA_CM_A_TIMEOUT);
	keep(request, RDMA_CM_A_KEEPALIVE);
	keep(request, RDMA_CM_A_FIREWALL);
}

/* Add a reply for each stored setting of @type, with the nest's content or the attribute itself. */
static void list(int type)
{
	const struct nlattr *attr;

	mnl_attr_for_each_payload((void *)kernel.settings, kernel.size) {
		size_t skip = attr->nla_type & NLA_F_NESTED ? MNL_ATTR_HDRLEN : 0;

		if (mnl_attr_get_type(attr) == type)
			memcpy(mnl_nlmsg_put_extra_header(add_reply(), attr->nla_len - skip),
			       (const char *)attr + skip, attr->nla_len - skip);
	}
}

static void list_default_port(void)
{
	struct nlmsghdr *reply = add_reply();

	mnl_attr_put_strz(reply, RDMA_CM_A_DEVICE, "untouched");
	mnl_attr_put_u32(reply, RDMA_CM_A_PORT, 1);
	mnl_attr_put_u32(reply, RDMA_CM_A_POLICY, RDMA_ROCE_POLICY_DEFAULT);
}

static void serve(const struct nlmsghdr *request)
{
	switch (((const struct genlmsghdr *)mnl_nlmsg_get_payload(request))->cmd) {
	case RDMA_CM_CMD_POLICY_REPLACE:
	case RDMA_CM_CMD_PROXY_REPLACE:
	case RDMA_CM_CMD_TIMEOUT_SET:
	case RDMA_CM_CMD_KEEPALIVE_SET:
	case RDMA_CM_CMD_FIREWALL_SET:
		replace(request);
		break;
	case RDMA_CM_CMD_PORT_GET:
		list_default_port();
		list(RDMA_CM_A_PORT_POLICY);
		break;
	case RDMA_CM_CMD_RULE_GET:
		list(RDMA_CM_A_RULE);
		break;
	case RDMA_CM_CMD_PROXY_GET:
		list(RDMA_CM_A_PROXY);
		break;
	case RDMA_CM_CMD_TIMEOUT_GET:
		list(RDMA_CM_A_TIMEOUT);
		break;
	case RDMA_CM_CMD_FIREWALL_GET:
		list(RDMA_CM_A_FIREWALL);
		break;
	case RDMA_CM_CMD_KEEPALIVE_GET:
		list(RDMA_CM_A_KEEPALIVE);
		break;
	default:
		abort();
	}
}

/* These take the place of libmnl's, so no socket is opened. */
struct mnl_socket *mnl_socket_open(int bus)
{
	return (struct mnl_socket *)&kernel;
}

int mnl_socket_bind(struct mnl_socket *socket, unsigned int groups, pid_t pid)
{
	return 0;
}

int mnl_socket_setsockopt(const struct mnl_socket *socket, int type, void *value, socklen_t len)
{
	return 0;
}

ssize_t mnl_socket_sendto(const struct mnl_socket *socket, const void *bytes, size_t len)
{
	const struct nlmsghdr *request = bytes;

	answer.last = NULL;
	answer.unread = (void *)answer.bytes;
	if (request->nlmsg_type == GENL_ID_CTRL)
		mnl_attr_put_u16(add_reply(), CTRL_ATTR_FAMILY_ID, GENL_START_ALLOC);
	else
		serve(request);
	add_message(NLMSG_ERROR, sizeof(struct nlmsgerr));
	return len;
}

ssize_t mnl_socket_recvfrom(const struct mnl_socket *socket, void *bytes, size_t max_size)
{
	const struct nlmsghdr *message = answer.unread;

	if (message > answer.last || message->nlmsg_len > max_size)
		abort();
	answer.unread = mnl_nlmsg_get_payload_tail(message);
	memcpy(bytes, message, message->nlmsg_len);
	return message->nlmsg_len;
}
