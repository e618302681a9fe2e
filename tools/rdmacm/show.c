// SPDX-License-Identifier: GPL-2.0
/* rdmacm show: list listeners and connections. */
#include <string.h>

#include "id_info.h"

static const char usage[] = "Usage: rdmacm show [ FILTER ]\n" FILTER_USAGE;

void show_id(const struct id_info *id_info)
{
	output_record();
	output_string("state", NULL, id_info->state);
	output_number("id", "id", id_info->id);
	show_endpoints(id_info);
	show_device_info(id_info);
	if (id_info->qp)
		output_number("qp", "qp", id_info->qp);
	if (strcmp(id_info->state, "listening")) {
		output_flag("passive", "passive", id_info->passive);
		output_number("retries", "retries", id_info->retries);
	} else {
		output_number("backlog", "backlog", id_info->backlog);
	}
	if (id_info->path_mtu)
		output_number("mtu", "mtu", id_info->path_mtu);
	if (id_info->has_waiting)
		output_number("waiting", "waiting", id_info->waiting);
	output_duration("age_us", "age", id_info->age_ns);
	show_owner(id_info);
}

static void show_matching_id(const struct reply *reply, void *filter)
{
	struct id_info id_info;

	read_id_info(reply, &id_info);
	if (filter_matches(filter, &id_info))
		show_id(&id_info);
}

int show_main(struct words *words)
{
	struct filter *filter;

	if (take_if(words, "help"))
		return fputs(usage, stdout) < 0;
	filter = take_filter(words);
	output_list(NULL);
	request_dump_streamed(RDMA_CM_CMD_ID_GET, show_matching_id, filter);
	return EXIT_OK;
}
