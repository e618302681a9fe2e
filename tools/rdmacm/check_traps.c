// SPDX-License-Identifier: GPL-2.0
/* The settings with which a port connects to itself, and yet fails its peers. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/fib_rules.h>
#include <linux/rtnetlink.h>

#include "check.h"
#include "prefix.h"

/* What the kernel subtracts from an interface's MTU for RoCE's headers. */
#define ROCE_HEADER_ROOM	96
/* The headers of the largest packet over IPv4: IP, UDP, BTH, RETH, immediate data and ICRC. */
#define ROCE_IPV4_HEADERS	64
#define ROCE_IPV6_HEADERS	84
#define MIN_PATH_MTU		256
#define MAX_PATH_MTU		4096

#define ADVICE_ARP_FLUX \
	"%s is in the same subnet and also answers ARP for %s, so peers may send to the wrong port, which drops their packets (ARP flux): set net.ipv4.conf.all.arp_ignore=1 and net.ipv4.conf.all.arp_announce=2."
#define ADVICE_NO_ROOM \
	"The interface's MTU of %u leaves no room for RoCE's headers, so the path MTU is %u: for %u, raise it to %u here and on the switches."
#define ADVICE_MTUS_DIFFER \
	"The interface has the MTU %u, but %s in the same subnet has %u, and a peer with the distribution's modules fails large transfers if its MTU differs: give the whole subnet one MTU."
#define ADVICE_ROUTE_MTU \
	"The route %s has the MTU %u, but RoCE goes by the interface and sends up to %u bytes, so large transfers that way may fail: try them with \"rdmacm ping\", and lower the interface's MTU if they do."
#define ADVICE_OVERSIZED \
	"Connections have a larger path MTU than the interface's MTU of %u can carry, so their large transfers fail: find them with \"rdmacm show dev %s\", and raise the MTU or reconnect them."
#define ADVICE_PLAIN_SIW \
	"This listener is on the kernel's own siw, where a TCP client that connects and closes at once, as a port scanner does, can crash the host: let only trusted hosts reach the port, or build siw with this project's fixes."

static int netdev_setting(const char *netdev, const char *name)
{
	return atoi(read_first_line("/proc/sys/net/ipv4/conf/%s/%s", netdev, name));
}

struct rule_search {
	const struct address *source;
	bool found;
};

static void match_source_rule(const struct nlmsghdr *message, void *context)
{
	const struct fib_rule_hdr *rule = mnl_nlmsg_get_payload(message);
	const struct nlattr *prefix = find_attr(message, sizeof(*rule), FRA_SRC);
	struct rule_search *search = context;

	if (prefix && prefix_equal(mnl_attr_get_payload(prefix), search->source->bytes,
				   rule->src_len))
		search->found = true;
}

static bool has_source_rule(const struct local_address *local)
{
	struct rule_search search = { .source = &local->address };

	dump_routing(RTM_GETRULE, AF_INET, match_source_rule, &search);
	return search.found;
}

/*
 * Does the interface of @other answer ARP requests for @local? With arp_filter, the interface that
 * has the route answers. Unless a rule selects by source, that is the same one for all addresses.
 */
static bool answers_for(const struct local_address *other, const struct local_address *local)
{
	const char *netdev = netdev_name(other->ifindex);
	int all = netdev_setting("all", "arp_ignore"), own = netdev_setting(netdev, "arp_ignore");
	int ignore = all > own ? all : own;

	if (!other->uses_arp || ignore == 1 || ignore == 2 || ignore == 8)
		return false;
	if (!netdev_setting("all", "arp_filter") && !netdev_setting(netdev, "arp_filter"))
		return true;
	return !has_source_rule(local) && !has_source_rule(other);
}

static const struct local_address *find_arp_rival(const struct inventory *inventory,
						  const struct local_address *local)
{
	const struct local_address *other;

	for (other = inventory->addresses; other->ifindex; other++)
		if (other->ifindex != local->ifindex && same_subnet(local, other) &&
		    answers_for(other, local))
			return other;
	return NULL;
}

/* siw is spared: the host's TCP takes a packet for any of its addresses on any interface. */
void check_arp(const struct inventory *inventory)
{
	const struct local_address *local, *rival;
	uint32_t reported = 0;

	for (local = inventory->addresses; local->ifindex; local++) {
		if (!local->port || local->port->is_siw || !local->uses_arp ||
		    local->address.size != sizeof(struct in_addr) || local->ifindex == reported)
			continue;
		rival = find_arp_rival(inventory, local);
		if (!rival)
			continue;
		reported = local->ifindex;
		begin_finding(VERDICT_FAULT, "arp", local->port, local);
		advise(ADVICE_ARP_FLUX, netdev_name(rival->ifindex), local->text);
	}
	if (!reported)
		begin_finding(VERDICT_OK, "arp", NULL, NULL);
}

static bool is_roce(const struct local_address *local)
{
	return local->port && local->port->transport == RDMA_CM_TRANSPORT_ROCE;
}

/* The largest path MTU that fits in @room bytes, or 0. */
static uint32_t path_mtu_within(int room)
{
	int mtu = MAX_PATH_MTU;

	while (mtu >= MIN_PATH_MTU && mtu > room)
		mtu /= 2;
	return mtu >= MIN_PATH_MTU ? mtu : 0;
}

static uint32_t path_mtu_of(const struct local_address *local)
{
	return path_mtu_within((int)local->mtu - ROCE_HEADER_ROOM);
}

struct mtu_check {
	const struct inventory *inventory;
	unsigned int findings;
	/* For each address: the connections of its interface whose packets no longer fit. */
	unsigned int *oversized;
};

static void begin_mtu_finding(struct mtu_check *check, enum verdict verdict,
			      const struct local_address *local)
{
	check->findings++;
	begin_finding(verdict, "mtu", local ? local->port : NULL, local);
}

static const struct local_address *roce_address_of(const struct inventory *inventory,
						   uint32_t ifindex)
{
	const struct local_address *local;

	for (local = inventory->addresses; local->ifindex; local++)
		if (local->ifindex == ifindex && is_roce(local))
			return local;
	return NULL;
}

static void check_interface_mtu(struct mtu_check *check, const struct local_address *local)
{
	uint32_t mtu = path_mtu_of(local), nominal = path_mtu_within(local->mtu);
	const struct local_address *other;

	if (mtu && mtu < nominal) {
		begin_mtu_finding(check, VERDICT_WARNING, local);
		advise(ADVICE_NO_ROOM, local->mtu, mtu, nominal, nominal + ROCE_HEADER_ROOM);
	}
	for (other = check->inventory->addresses; other->ifindex; other++) {
		if (!is_roce(other) || !same_subnet(local, other) || path_mtu_of(other) >= mtu)
			continue;
		begin_mtu_finding(check, VERDICT_WARNING, local);
		advise(ADVICE_MTUS_DIFFER, local->mtu, netdev_name(other->ifindex), other->mtu);
		break;
	}
}

static uint32_t route_mtu(const struct nlmsghdr *message)
{
	const struct nlattr *metrics = find_attr(message, sizeof(struct rtmsg), RTA_METRICS), *attr;

	if (metrics)
		mnl_attr_for_each_nested(attr, metrics)
			if (mnl_attr_get_type(attr) == RTAX_MTU)
				return mnl_attr_get_u32(attr);
	return 0;
}

static void check_route_mtu(const struct nlmsghdr *message, void *context)
{
	const struct rtmsg *route = mnl_nlmsg_get_payload(message);
	const struct nlattr *oif = find_attr(message, sizeof(*route), RTA_OIF);
	const struct nlattr *prefix = find_attr(message, sizeof(*route), RTA_DST);
	uint32_t headers = route->rtm_family == AF_INET ? ROCE_IPV4_HEADERS : ROCE_IPV6_HEADERS;
	char text[INET6_ADDRSTRLEN + sizeof("/128")] = "default";
	uint32_t mtu = route_mtu(message);
	const struct local_address *local;
	struct mtu_check *check = context;

	local = mtu && oif ? roce_address_of(check->inventory, mnl_attr_get_u32(oif)) : NULL;
	if (!local || mtu >= path_mtu_of(local) + headers)
		return;
	if (prefix) {
		format_address(text, mnl_attr_get_payload(prefix),
			       mnl_attr_get_payload_len(prefix));
		sprintf(strchr(text, 0), "/%u", route->rtm_dst_len);
	}
	begin_mtu_finding(check, VERDICT_WARNING, local);
	advise(ADVICE_ROUTE_MTU, text, mtu, path_mtu_of(local) + headers);
}

static void count_oversized(const struct reply *reply, void *context)
{
	struct mtu_check *check = context;
	const struct local_address *local;
	struct id_info id_info;

	read_id_info(reply, &id_info);
	if (strcmp(id_info.state, "established"))
		return;
	local = roce_address_of(check->inventory, id_info.ifindex);
	if (local && id_info.path_mtu > path_mtu_of(local))
		check->oversized[local - check->inventory->addresses]++;
}

static void check_connection_mtus(struct mtu_check *check)
{
	const struct inventory *inventory = check->inventory;
	size_t i;

	check->oversized = check_alloc(calloc(inventory->address_count + 1, sizeof(int)));
	request_dump_streamed(RDMA_CM_CMD_ID_GET, count_oversized, check);
	for (i = 0; i < inventory->address_count; i++) {
		const struct local_address *local = &inventory->addresses[i];

		if (!check->oversized[i])
			continue;
		begin_mtu_finding(check, VERDICT_FAULT, local);
		output_number("connections", "connections", check->oversized[i]);
		advise(ADVICE_OVERSIZED, local->mtu, netdev_name(local->ifindex));
	}
	free(check->oversized);
}

/* This is only a warning, since the peer may have been put right since. */
static void check_past_mismatches(struct mtu_check *check)
{
	size_t count, i;
	struct failure *failures = fetch_failures(&count);

	for (i = 0; i < count; i++) {
		if (reason_by_name(failures[i].reason) != REASON_MTU_MISMATCH)
			continue;
		begin_mtu_finding(check, VERDICT_WARNING, NULL);
		show_time(failures[i].time_ns, true);
		advise_on_failure(&failures[i]);
	}
	free(failures);
}

void check_mtus(const struct inventory *inventory)
{
	struct mtu_check check = { .inventory = inventory };
	const struct local_address *local;

	for (local = inventory->addresses; local->ifindex; local++)
		if (is_roce(local) && local->is_first)
			check_interface_mtu(&check, local);
	dump_routing(RTM_GETROUTE, AF_INET, check_route_mtu, &check);
	dump_routing(RTM_GETROUTE, AF_INET6, check_route_mtu, &check);
	check_connection_mtus(&check);
	check_past_mismatches(&check);
	if (!check.findings)
		begin_finding(VERDICT_OK, "mtu", NULL, NULL);
}

struct siw_check {
	const struct inventory *inventory;
	unsigned int findings;
};

/* A listener without a device listens on all of them. */
static const struct port *siw_port_of(const struct inventory *inventory, const char *device)
{
	const struct port *port;

	for (port = inventory->ports; port->link.port; port++)
		if (port->is_siw && (!*device || !strcmp(device, port->link.device)))
			return port;
	return NULL;
}

static void check_siw_listener(const struct reply *reply, void *context)
{
	struct siw_check *check = context;
	const struct port *port;
	struct id_info id_info;

	read_id_info(reply, &id_info);
	port = siw_port_of(check->inventory, id_info.device);
	if (!port || strcmp(id_info.state, "listening") || id_info.datagram)
		return;
	check->findings++;
	begin_finding(VERDICT_WARNING, "siw", port, NULL);
	show_endpoints(&id_info);
	show_owner(&id_info);
	advise(ADVICE_PLAIN_SIW);
}

/* Only our siw calls functions of iw_cm, and so holds that module. */
void check_siw(const struct inventory *inventory)
{
	struct siw_check check = { .inventory = inventory };

	if (!siw_port_of(inventory, ""))
		return;
	if (!access("/sys/module/siw/initstate", F_OK) &&
	    access("/sys/module/iw_cm/holders/siw", F_OK))
		request_dump_streamed(RDMA_CM_CMD_ID_GET, check_siw_listener, &check);
	if (!check.findings)
		begin_finding(VERDICT_OK, "siw", NULL, NULL);
}
