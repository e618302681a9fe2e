// SPDX-License-Identifier: GPL-2.0
/* rdmacm gid: list the GID entries. */
#include <string.h>

#include "rdmacm.h"

static const char usage[] = "Usage: rdmacm gid [ show [ link DEVICE[/PORT] ] [ netdev NAME ] ]\n";

struct filter {
	struct link link;
	unsigned int ifindex;
	bool link_seen;
};

static void gid_show_one(const struct reply *reply, void *context)
{
	struct filter *filter = context;
	const struct link *link = &filter->link;

	if ((*link->device && strcmp(link->device, reply_string(reply, RDMA_CM_A_DEVICE))) ||
	    (link->port && link->port != reply_u32(reply, RDMA_CM_A_PORT)))
		return;
	filter->link_seen = true;
	if (filter->ifindex && (!reply->attrs[RDMA_CM_A_IFINDEX] ||
				filter->ifindex != reply_u32(reply, RDMA_CM_A_IFINDEX)))
		return;
	output_record();
	show_link(reply);
	show_gid_entry(reply);
	show_netdev(reply);
}

static int gid_show(struct words *words)
{
	const char *link = NULL;
	struct filter filter = {};

	while (has_word(words)) {
		if (take_if(words, "link")) {
			filter.link = take_link(words, false);
			link = words->next[-1];
		} else if (take_if(words, "netdev")) {
			filter.ifindex = take_netdev(words);
		} else {
			take_end(words);
		}
	}
	output_list(NULL);
	request_dump(RDMA_CM_CMD_GID_GET, gid_show_one, &filter);
	if (link && !filter.link_seen)
		die(EXIT_REFUSED, NULL, "\"%s\": no such port has an entry", link);
	return EXIT_OK;
}

int gid_main(struct words *words)
{
	static const struct command commands[] = { { "show", gid_show }, { "list", gid_show }, {} };

	return run_command(words, commands, usage);
}
