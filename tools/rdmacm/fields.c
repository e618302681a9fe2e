// SPDX-License-Identifier: GPL-2.0
/* The output fields that several commands share: addresses, ports, GID entries and interfaces. */
#include <arpa/inet.h>
#include <net/if.h>
#include <time.h>

#include "rdmacm.h"

#define CACHED_NETDEVS 256

/* Look up the name of an enum's value. A newer kernel may send values that we do not know. */
const char *name_of(const char * const *names, size_t count, uint32_t value)
{
	return value < count && names[value] ? names[value] : "unknown";
}

/* For IPv4, inet_ntop() calls sprintf(), which takes as long as all other fields of an id. */
void format_address(char text[INET6_ADDRSTRLEN], const unsigned char *bytes, size_t size)
{
	size_t i;

	if (size != sizeof(struct in_addr)) {
		inet_ntop(AF_INET6, bytes, text, INET6_ADDRSTRLEN);
		return;
	}
	for (i = 0; i < size; i++) {
		if (i)
			*text++ = '.';
		text = format_number(text, bytes[i]);
	}
}

const char *policy_of(const struct reply *reply)
{
	return name_of(policy_names, ARRAY_SIZE(policy_names), reply_u32(reply, RDMA_CM_A_POLICY));
}

void output_link(const char *device, uint32_t port)
{
	output_string("device", "link", device);
	if (output_is_json()) {
		output_number("port", NULL, port);
		return;
	}
	putchar_unlocked('/');
	print_number(port);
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

/* Returns a buffer that the next call may overwrite. Answers are cached for a second. */
const char *netdev_name(uint32_t ifindex)
{
	static struct netdev {
		char name[IF_NAMESIZE];
		uint32_t ifindex;
		time_t asked;
	} cache[CACHED_NETDEVS];
	struct netdev *netdev = &cache[ifindex % CACHED_NETDEVS];
	time_t now = time(NULL);

	if (netdev->ifindex == ifindex && netdev->asked == now)
		return netdev->name;
	/* The interface may have gone by now. Name it by its index then, as iproute2 does. */
	if (!if_indextoname(ifindex, netdev->name))
		snprintf(netdev->name, sizeof(netdev->name), "if%u", ifindex);
	netdev->ifindex = ifindex;
	netdev->asked = now;
	return netdev->name;
}

void output_vrf(uint32_t ifindex)
{
	if (ifindex)
		output_string("vrf", "vrf", netdev_name(ifindex));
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
	output_vrf(reply_u32_or_0(reply, RDMA_CM_A_VRF));
	output_flag("gateway", "gateway", reply->attrs[RDMA_CM_A_BY_GATEWAY]);
}
