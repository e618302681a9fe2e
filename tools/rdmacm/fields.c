// SPDX-License-Identifier: GPL-2.0
/* The output fields that several commands share: ports, GID entries and interfaces. */
#include <net/if.h>
#include <time.h>

#include "rdmacm.h"

/* Look up the name of an enum's value. A newer kernel may send values that we do not know. */
const char *name_of(const char * const *names, size_t count, uint32_t value)
{
	return value < count && names[value] ? names[value] : "unknown";
}

const char *policy_of(const struct reply *reply)
{
	return name_of(policy_names, ARRAY_SIZE(policy_names), reply_u32(reply, RDMA_CM_A_POLICY));
}

void output_link(const char *device, uint32_t port)
{
	output_string("device", "link", device);
	if (output_is_json())
		output_number("port", NULL, port);
	else
		printf("/%u", port);
}

void show_link(const struct reply *reply)
{
	output_link(reply_string(reply, RDMA_CM_A_DEVICE), reply_u32(reply, RDMA_CM_A_PORT));
}

void show_gid_entry(const struct reply *reply)
{
	static const char * const types[] = {
		[RDMA_CM_GID_TYPE_INFINIBAND] = "infiniband",
		[RDMA_CM_GID_TYPE_ROCE_V1] = "roce-v1",
		[RDMA_CM_GID_TYPE_ROCE_V2_IPV4] = "roce-v2-ipv4",
		[RDMA_CM_GID_TYPE_ROCE_V2_IPV6] = "roce-v2-ipv6",
	};

	output_number("slot", "slot", reply_u32(reply, RDMA_CM_A_SLOT));
	output_string("gid", "gid", reply_address(reply, RDMA_CM_A_GID));
	output_string("type", "type",
		      name_of(types, ARRAY_SIZE(types), reply_u32(reply, RDMA_CM_A_GID_TYPE)));
}

/* Returns a buffer that the next call overwrites. The last answer is cached for a second. */
const char *netdev_name(uint32_t ifindex)
{
	static char name[IF_NAMESIZE];
	static time_t asked;
	static uint32_t named;

	/* The interface may have gone by now. Name it by its index then, as iproute2 does. */
	if ((ifindex != named || asked != time(NULL)) && !if_indextoname(ifindex, name))
		snprintf(name, sizeof(name), "if%u", ifindex);
	named = ifindex;
	asked = time(NULL);
	return name;
}

void show_netdev(const struct reply *reply)
{
	if (reply->attrs[RDMA_CM_A_IFINDEX])
		output_string("netdev", "netdev", netdev_name(reply_u32(reply, RDMA_CM_A_IFINDEX)));
}

/* Show a route's source address and interface, and whether it goes through a gateway. */
void show_route_source(const struct reply *reply)
{
	output_string("source", "from", reply_address(reply, RDMA_CM_A_SOURCE));
	show_netdev(reply);
	output_flag("gateway", "gateway", reply->attrs[RDMA_CM_A_BY_GATEWAY]);
}
