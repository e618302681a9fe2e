// SPDX-License-Identifier: GPL-2.0
/* Parse and print the kernel's description of an id. */
#include <ctype.h>
#include <rdma/rdma_user_cm.h>

#include "id_info.h"

#define PORT_SPACE_SDP	1

const char * const transport_names[] = {
	[RDMA_CM_TRANSPORT_INFINIBAND] = "infiniband",
	[RDMA_CM_TRANSPORT_ROCE] = "roce",
	[RDMA_CM_TRANSPORT_IWARP] = "iwarp",
};

const char *transport_name(uint32_t transport)
{
	return name_of(transport_names, ARRAY_SIZE(transport_names), transport);
}

void set_endpoint(struct endpoint *endpoint, const struct address *address, uint32_t port)
{
	*endpoint = (struct endpoint) { .address = *address, .port = port };
	if (address->size)
		format_address(endpoint->text, address->bytes, address->size);
}

static void read_endpoint(const struct reply *reply, int ip, int gid, int port,
			  struct endpoint *endpoint)
{
	struct address address = {};

	address.size = reply_bytes(reply, reply->attrs[ip] ? ip : gid, address.bytes,
				   sizeof(address.bytes));
	set_endpoint(endpoint, &address, reply_u32_or_0(reply, port));
}

void read_id_info(const struct reply *reply, struct id_info *id_info)
{
	char *c;

	*id_info = (struct id_info) {
		.service_id = reply_u64_or_0(reply, RDMA_CM_A_SERVICE_ID),
		.age_ns = reply_u64_or_0(reply, RDMA_CM_A_AGE),
		.id = reply_u32_or_0(reply, RDMA_CM_A_ID),
		.pid = reply_u32_or_0(reply, RDMA_CM_A_PID),
		.uid = reply_u32_or_0(reply, RDMA_CM_A_UID),
		.ifindex = reply_u32_or_0(reply, RDMA_CM_A_IFINDEX),
		.vrf = reply_u32_or_0(reply, RDMA_CM_A_VRF),
		.path_mtu = reply_u32_or_0(reply, RDMA_CM_A_PATH_MTU),
		.port = reply_u32_or_0(reply, RDMA_CM_A_PORT),
		.transport = reply_u32_or_0(reply, RDMA_CM_A_TRANSPORT),
		.version = reply_u32_or_0(reply, RDMA_CM_A_VERSION),
		.port_space = reply_u32_or_0(reply, RDMA_CM_A_PORT_SPACE),
		.qp = reply_u32_or_0(reply, RDMA_CM_A_QP),
		.retries = reply_u32_or_0(reply, RDMA_CM_A_RETRIES),
		.backlog = reply_u32_or_0(reply, RDMA_CM_A_BACKLOG),
		.waiting = reply_u32_or_0(reply, RDMA_CM_A_WAITING),
		.has_uid = reply->attrs[RDMA_CM_A_UID],
		.has_waiting = reply->attrs[RDMA_CM_A_WAITING],
		.kernel = reply->attrs[RDMA_CM_A_KERNEL],
		.passive = reply->attrs[RDMA_CM_A_PASSIVE],
		.datagram = reply->attrs[RDMA_CM_A_DATAGRAM],
		.acknowledged = reply->attrs[RDMA_CM_A_ACKNOWLEDGED],
	};
	read_endpoint(reply, RDMA_CM_A_SOURCE, RDMA_CM_A_GID, RDMA_CM_A_SOURCE_PORT,
		      &id_info->local);
	read_endpoint(reply, RDMA_CM_A_DESTINATION, RDMA_CM_A_DESTINATION_GID,
		      RDMA_CM_A_DESTINATION_PORT, &id_info->peer);
	reply_name(reply, RDMA_CM_A_OWNER, id_info->owner, sizeof(id_info->owner));
	reply_name(reply, RDMA_CM_A_DEVICE, id_info->device, sizeof(id_info->device));
	reply_name(reply, RDMA_CM_A_STATE, id_info->state, sizeof(id_info->state));
	for (c = id_info->state; *c; c++)
		*c = *c == '_' ? '-' : tolower(*c);
}

static void show_endpoint(const char *key, const char *port_key, const struct endpoint *endpoint)
{
	if (!endpoint->address.size)
		return;
	output_string(key, key, endpoint->text);
	output_number(port_key, "port", endpoint->port);
}

static const char *port_space_name(uint32_t space)
{
	switch (space) {
	case RDMA_PS_TCP:
		return "tcp";
	case RDMA_PS_UDP:
		return "udp";
	case RDMA_PS_IB:
		return "ib";
	case RDMA_PS_IPOIB:
		return "ipoib";
	case PORT_SPACE_SDP:
		return "sdp";
	default:
		return "unknown";
	}
}

void show_endpoints(const struct id_info *id_info)
{
	char text[sizeof("0x0123456789abcdef")];

	show_endpoint("local", "local_port", &id_info->local);
	show_endpoint("peer", "peer_port", &id_info->peer);
	if (id_info->port_space && (id_info->port_space != RDMA_PS_TCP || output_is_json()))
		output_string("port_space", "ps", port_space_name(id_info->port_space));
	if (!id_info->service_id)
		return;
	snprintf(text, sizeof(text), "%#jx", (uintmax_t)id_info->service_id);
	output_string("service_id", "service", text);
}

void show_device_info(const struct id_info *id_info)
{
	if (id_info->port)
		output_link(id_info->device, id_info->port);
	else if (*id_info->device)
		output_string("device", "link", id_info->device);
	if (id_info->ifindex)
		output_string("netdev", "netdev", netdev_name(id_info->ifindex));
	output_vrf(id_info->vrf);
	if (id_info->transport)
		output_string("transport", "transport", transport_name(id_info->transport));
	if (id_info->version)
		output_string("version", NULL,
			      id_info->version == RDMA_CM_ROCE_VERSION_V1 ? "v1" : "v2");
}

void show_owner(const struct id_info *id_info)
{
	if (!*id_info->owner)
		return;
	output_string("owner", "owner", id_info->owner);
	output_flag("kernel", "kernel", id_info->kernel);
	if (id_info->pid)
		output_number("pid", "pid", id_info->pid);
	if (id_info->has_uid)
		output_number("uid", "uid", id_info->uid);
}
