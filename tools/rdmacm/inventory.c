// SPDX-License-Identifier: GPL-2.0
/* List the RDMA ports and the IP addresses, and find the port of each address. Nothing is sent. */
#include <errno.h>
#include <glob.h>
#include <ifaddrs.h>
#include <limits.h>
#include <net/if.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "prefix.h"
#include "route.h"

#define DEVICES		"/sys/class/infiniband/"

const char *read_first_line(const char *path_format, ...)
{
	static char line[128];
	char path[PATH_MAX];
	va_list args;
	FILE *file;

	va_start(args, path_format);
	vsnprintf(path, sizeof(path), path_format, args);
	va_end(args);
	file = fopen(path, "re");
	if (!file || !fgets(line, sizeof(line), file))
		*line = 0;
	if (file)
		fclose(file);
	*strchrnul(line, '\n') = 0;
	return line;
}

static void read_port(const char *path, struct port *port)
{
	const char *name = path + strlen(DEVICES);
	char *device = port->link.device;

	snprintf(device, sizeof(port->link.device), "%.*s", (int)strcspn(name, "/"), name);
	port->link.port = atoi(strrchr(path, '/') + 1);
	port->state = atoi(read_first_line("%s/state", path));
	if (strstr(read_first_line(DEVICES "%s/node_type", device), "RNIC"))
		port->transport = RDMA_CM_TRANSPORT_IWARP;
	else if (!strcmp(read_first_line("%s/link_layer", path), "Ethernet"))
		port->transport = RDMA_CM_TRANSPORT_ROCE;
	else
		port->transport = RDMA_CM_TRANSPORT_INFINIBAND;
	port->is_siw = strstr(read_first_line(DEVICES "%s/node_desc", device), "Software iWARP");
}

static struct port *find_port(const struct inventory *inventory, const struct id_info *id_info)
{
	struct port *port;

	for (port = inventory->ports; port->link.port; port++)
		if (port->link.port == id_info->port && !strcmp(port->link.device, id_info->device))
			return port;
	return NULL;
}

static void note_unusable(const struct reply *reply, void *inventory)
{
	struct failure failure;
	struct port *port;

	read_failure(reply, &failure);
	port = find_port(inventory, &failure.id_info);
	if (port)
		port->unusable = failure;
}

static void list_ports(struct inventory *inventory)
{
	glob_t paths = {};
	size_t i;

	glob(DEVICES "*/ports/*", 0, NULL, &paths);
	inventory->ports = check_alloc(calloc(paths.gl_pathc + 1, sizeof(struct port)));
	for (i = 0; i < paths.gl_pathc; i++)
		read_port(paths.gl_pathv[i], &inventory->ports[i]);
	globfree(&paths);
	request_dump(RDMA_CM_CMD_UNUSABLE_GET, note_unusable, inventory);
}

struct route_answer {
	struct id_info id_info;
	bool has_proxy;
};

static void note_route(const struct reply *reply, void *context)
{
	struct route_answer *answer = context;

	read_id_info(reply, &answer->id_info);
	answer->has_proxy = reply->attrs[RDMA_CM_A_VIA];
}

/* An interface that is shut down has no route, but the port's first GID entry still names it. */
static const struct port *port_of_netdev(const struct inventory *inventory, uint32_t ifindex)
{
	const struct port *port;

	for (port = inventory->ports; port->link.port; port++)
		if (!strcmp(read_first_line(DEVICES "%s/ports/%u/gid_attrs/ndevs/0",
					    port->link.device, port->link.port),
			    netdev_name(ifindex)))
			return port;
	return NULL;
}

/* A bind would tell the port too, but each one that fails would enter the journal. */
static void find_port_of(const struct inventory *inventory, struct local_address *local)
{
	struct route_query query = { .destination = local->address, .source = local->address };
	struct route_answer answer;

	request_run(route_request(&query), note_route, &answer);
	local->vrf = answer.id_info.vrf;
	local->has_proxy = answer.has_proxy;
	/* In a VRF the route to an own address ends at the VRF's device, so ask for a neighbour. */
	if (local->vrf) {
		query.destination.bytes[local->address.size - 1] ^= 1;
		request_run(route_request(&query), note_route, &answer);
	}
	local->port = find_port(inventory, &answer.id_info);
	if (!local->port && !local->has_link)
		local->port = port_of_netdev(inventory, local->ifindex);
}

static void add_address(struct inventory *inventory, const struct ifaddrs *entry)
{
	struct local_address local = {
		.address = address_of_socket(entry->ifa_addr),
		.ifindex = if_nametoindex(entry->ifa_name),
		.has_link = entry->ifa_flags & IFF_RUNNING,
		.uses_arp = entry->ifa_flags & IFF_UP && !(entry->ifa_flags & IFF_NOARP),
	};
	struct address mask = address_of_socket(entry->ifa_netmask);
	const struct local_address *earlier;
	size_t i;

	if (!local.ifindex || is_link_local(&local.address))
		return;
	for (i = 0; i < mask.size; i++)
		local.address.prefix_len += __builtin_popcount(mask.bytes[i]);
	format_address(local.text, local.address.bytes, local.address.size);
	local.mtu = atoi(read_first_line("/sys/class/net/%s/mtu", netdev_name(local.ifindex)));
	local.hardware =
		atoi(read_first_line("/sys/class/net/%s/type", netdev_name(local.ifindex)));
	find_port_of(inventory, &local);
	local.is_first = true;
	for (earlier = inventory->addresses; earlier->ifindex; earlier++)
		if (earlier->ifindex == local.ifindex && earlier->port == local.port)
			local.is_first = false;
	inventory->addresses[inventory->address_count++] = local;
}

static void list_addresses(struct inventory *inventory)
{
	static const int families[] = { AF_INET, AF_INET6 };
	struct ifaddrs *list, *entry;
	size_t count = 1, i;

	if (getifaddrs(&list))
		die(EXIT_REFUSED, NULL, "cannot list the addresses: %s", strerror(errno));
	for (entry = list; entry; entry = entry->ifa_next)
		count++;
	inventory->addresses = check_alloc(calloc(count, sizeof(struct local_address)));
	for (i = 0; i < ARRAY_SIZE(families); i++)
		for (entry = list; entry; entry = entry->ifa_next)
			if (entry->ifa_addr && entry->ifa_addr->sa_family == families[i] &&
			    !(entry->ifa_flags & IFF_LOOPBACK))
				add_address(inventory, entry);
	freeifaddrs(list);
}

void take_inventory(struct inventory *inventory)
{
	*inventory = (struct inventory) {};
	list_ports(inventory);
	list_addresses(inventory);
}

void free_inventory(struct inventory *inventory)
{
	free(inventory->ports);
	free(inventory->addresses);
}

bool same_subnet(const struct local_address *a, const struct local_address *b)
{
	unsigned int a_len = a->address.prefix_len, b_len = b->address.prefix_len;

	return a->address.size == b->address.size && a->vrf == b->vrf &&
	       a->hardware == b->hardware &&
	       prefix_equal(a->address.bytes, b->address.bytes, a_len < b_len ? a_len : b_len);
}
