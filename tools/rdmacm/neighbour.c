// SPDX-License-Identifier: GPL-2.0
/* Look for the sign of ARP flux in the neighbour table: two addresses with one MAC address. */
#include <stdlib.h>
#include <string.h>
#include <linux/neighbour.h>
#include <linux/rtnetlink.h>

#include "failure.h"

/* An IPoIB address is the longest. */
#define MAX_MAC_SIZE	20

struct neighbour {
	struct in_addr address;
	unsigned char mac[MAX_MAC_SIZE];
};

struct neighbours {
	uint32_t ifindex;
	struct neighbour *all;
	size_t count;
};

static void collect_neighbour(const struct nlmsghdr *message, void *context)
{
	const struct ndmsg *header = mnl_nlmsg_get_payload(message);
	const struct nlattr *address = find_attr(message, sizeof(*header), NDA_DST);
	const struct nlattr *mac = find_attr(message, sizeof(*header), NDA_LLADDR);
	struct neighbours *list = context;
	struct neighbour *entry;

	if ((uint32_t)header->ndm_ifindex != list->ifindex || header->ndm_state & NUD_NOARP ||
	    !address || !mac || mnl_attr_get_payload_len(mac) > MAX_MAC_SIZE)
		return;
	list->all = check_alloc(reallocarray(list->all, list->count + 1, sizeof(*list->all)));
	entry = &list->all[list->count++];
	*entry = (struct neighbour) { .address.s_addr = mnl_attr_get_u32(address) };
	memcpy(entry->mac, mnl_attr_get_payload(mac), mnl_attr_get_payload_len(mac));
}

void find_same_mac(uint32_t ifindex, const struct address *address, char text[INET6_ADDRSTRLEN])
{
	const struct neighbour *peer = NULL, *entry;
	struct neighbours list = { .ifindex = ifindex };
	size_t i;

	dump_routing(RTM_GETNEIGH, AF_INET, collect_neighbour, &list);
	for (i = 0; i < list.count; i++)
		if (!memcmp(&list.all[i].address, address->bytes, sizeof(struct in_addr)))
			peer = &list.all[i];
	for (i = 0; peer && i < list.count; i++) {
		entry = &list.all[i];
		if (entry != peer && !memcmp(entry->mac, peer->mac, sizeof(peer->mac)))
			format_address(text, (const void *)&entry->address, sizeof(entry->address));
	}
	free(list.all);
}
