// SPDX-License-Identifier: GPL-2.0
/* rdmacm kill: end the connections that match a filter, and list them. */
#include <stdlib.h>
#include <string.h>

#include "id_info.h"

static const char usage[] = "Usage: rdmacm kill FILTER\n" FILTER_USAGE;

struct victims {
	const struct filter *filter;
	struct id_info *all;
	size_t count;
};

static void collect_victim(const struct reply *reply, void *context)
{
	struct victims *victims = context;
	struct id_info id_info;

	read_id_info(reply, &id_info);
	if (!filter_matches(victims->filter, &id_info))
		return;
	victims->all = check_alloc(reallocarray(victims->all, victims->count + 1, sizeof(id_info)));
	victims->all[victims->count++] = id_info;
}

/* Returns false if the id has nothing to end, as a listener, or has just gone. */
static bool kill_id(uint32_t id)
{
	struct request *request = request_new(RDMA_CM_CMD_ID_KILL, 0);

	request_put_u32(request, RDMA_CM_A_ID, id);
	return request_run_if_present(request);
}

int kill_main(struct words *words)
{
	struct victims victims = {};
	size_t killed = 0, i;

	if (take_if(words, "help"))
		return fputs(usage, stdout) < 0;
	victims.filter = take_filter(words);
	if (!victims.filter)
		die(EXIT_SYNTAX, NULL,
		    "kill needs a filter, such as \"dst ADDRESS\" or \"id NUMBER\"");
	/* No id has the number 0. This reports a lack of rights even if nothing matches. */
	kill_id(0);
	request_dump_streamed(RDMA_CM_CMD_ID_GET, collect_victim, &victims);
	output_list(NULL);
	for (i = 0; i < victims.count; i++) {
		if (!kill_id(victims.all[i].id))
			continue;
		show_id(&victims.all[i]);
		killed++;
	}
	if (!killed && !output_is_json())
		fputs("No connection matches.\n", stderr);
	free(victims.all);
	return EXIT_OK;
}
