// SPDX-License-Identifier: GPL-2.0
/* rdmacm stats: failures by reason, set-up times and the number of ids. */
#include <search.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "id_info.h"

#define MAX_BOUNDS	64
#define BAR_WIDTH	40

static const char usage[] = "Usage: rdmacm stats [ show | prometheus ]\n";

struct histogram {
	const char *transport;
	const char *side;
	size_t bounds;
	uint64_t bounds_us[MAX_BOUNDS];
	uint64_t counts[MAX_BOUNDS + 1];	/* the last counts times above every bound */
	uint64_t total;
	uint64_t sum_us;
};

/* The number of ids that have the same state, device and owner. Those three are the key. */
struct id_group {
	char state[STATE_NAME_SIZE];
	char device[DEVICE_NAME_SIZE];
	char owner[OWNER_NAME_SIZE];
	uint64_t count;
};

static struct histogram read_histogram(const struct reply *reply)
{
	struct histogram histogram = {
		.transport = transport_name(reply_u32(reply, RDMA_CM_A_TRANSPORT)),
		.side = reply->attrs[RDMA_CM_A_PASSIVE] ? "passive" : "active",
		.sum_us = reply_u64(reply, RDMA_CM_A_SUM),
	};
	uint32_t bounds[MAX_BOUNDS];
	size_t i;

	histogram.bounds = reply_bytes(reply, RDMA_CM_A_BOUNDS, bounds, sizeof(bounds)) /
			   sizeof(*bounds);
	reply_bytes(reply, RDMA_CM_A_COUNTS, histogram.counts, sizeof(histogram.counts));
	for (i = 0; i < histogram.bounds; i++)
		histogram.bounds_us[i] = bounds[i];
	for (i = 0; i <= histogram.bounds; i++)
		histogram.total += histogram.counts[i];
	return histogram;
}

static int compare_id_groups(const void *a, const void *b)
{
	return memcmp(a, b, offsetof(struct id_group, count));
}

/* The reply is either a count of ids, or one id. */
static void count_ids(const struct reply *reply, void *tree)
{
	struct id_group *new = check_alloc(calloc(1, sizeof(*new))), **found;
	struct id_info id_info;

	read_id_info(reply, &id_info);
	snprintf(new->state, sizeof(new->state), "%s", id_info.state);
	snprintf(new->device, sizeof(new->device), "%s", id_info.device);
	snprintf(new->owner, sizeof(new->owner), "%s", id_info.owner);
	found = check_alloc(tsearch(new, tree, compare_id_groups));
	(*found)->count += reply_u64_or_0(reply, RDMA_CM_A_COUNT) ?: 1;
	if (*found != new)
		free(new);
}

static void visit_id_group(const void *node, VISIT order, void *context)
{
	void (**show)(const struct id_group *group) = context;

	if (order == postorder || order == leaf)
		(*show)(*(struct id_group * const *)node);
}

static void walk_id_groups(void (*show)(const struct id_group *group))
{
	void *tree = NULL;

	/* After an upgrade, an rdma_cm that keeps no counts stays loaded until the next boot. */
	if (!request_dump_optional(RDMA_CM_CMD_ID_COUNT_GET, count_ids, &tree))
		request_dump_streamed(RDMA_CM_CMD_ID_GET, count_ids, &tree);
	twalk_r(tree, visit_id_group, &show);
	tdestroy(tree, free);
}

/* The text output leaves out reasons whose count is zero. */
static void show_count(const struct reply *reply, void *context)
{
	uint64_t count = reply_u64(reply, RDMA_CM_A_COUNT);

	if (!count && !output_is_json())
		return;
	output_record();
	output_string("reason", "failures", reply_string(reply, RDMA_CM_A_REASON));
	output_number("count", "count", count);
}

static void draw_bars(const struct histogram *histogram)
{
	size_t first = 0, last = histogram->bounds, i;

	while (!histogram->counts[first])
		first++;
	while (!histogram->counts[last])
		last--;
	for (i = first; i <= last; i++) {
		uint64_t bound_us = histogram->bounds_us[i - (i == histogram->bounds)];
		int width = (histogram->counts[i] * BAR_WIDTH + histogram->total - 1) /
			    histogram->total;

		printf("\n    %-5s %5s %10ju%s", i == histogram->bounds ? "over" : "up to",
		       format_duration(bound_us * 1000), (uintmax_t)histogram->counts[i],
		       width ? " " : "");
		while (width--)
			putchar('#');
	}
}

static void show_setups(const struct reply *reply, void *context)
{
	struct histogram histogram = read_histogram(reply);

	if (!histogram.total && !output_is_json())
		return;
	output_record();
	output_string("transport", "setups", histogram.transport);
	output_string("side", NULL, histogram.side);
	output_number("count", "count", histogram.total);
	if (!output_is_json()) {
		output_duration(NULL, "mean", histogram.sum_us * 1000 / histogram.total);
		draw_bars(&histogram);
		return;
	}
	output_number("sum_us", NULL, histogram.sum_us);
	output_numbers("bounds_us", histogram.bounds_us, histogram.bounds);
	output_numbers("counts", histogram.counts, histogram.bounds + 1);
}

static void show_id_group(const struct id_group *group)
{
	output_record();
	output_string("state", "ids", group->state);
	if (*group->device)
		output_string("device", "link", group->device);
	output_string("owner", "owner", group->owner);
	output_number("count", "count", group->count);
}

static int stats_show(struct words *words)
{
	take_end(words);
	output_list("failures");
	request_dump(RDMA_CM_CMD_COUNT_GET, show_count, NULL);
	output_list("setups");
	request_dump(RDMA_CM_CMD_SETUP_GET, show_setups, NULL);
	output_list("ids");
	walk_id_groups(show_id_group);
	return EXIT_OK;
}

static void export_heading(const char *name, const char *type, const char *help)
{
	printf("# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

/* Escape the value as for JSON; Prometheus then needs backslashes and quotes escaped too. */
static void export_label(char before, const char *name, const char *value)
{
	char *escaped = escape(value, ""), *c;

	printf("%c%s=\"", before, name);
	for (c = escaped; *c; c++)
		printf("%s%c", strchr("\\\"", *c) ? "\\" : "", *c);
	putchar('"');
	free(escaped);
}

/* The heading is printed with the first reply, so that a failed request prints nothing. */
static void export_count(const struct reply *reply, void *begun)
{
	if (!*(bool *)begun)
		export_heading("rdma_cm_failures_total", "counter", "Failures, by reason.");
	*(bool *)begun = true;
	fputs("rdma_cm_failures_total", stdout);
	export_label('{', "reason", reply_string(reply, RDMA_CM_A_REASON));
	printf("} %ju\n", (uintmax_t)reply_u64(reply, RDMA_CM_A_COUNT));
}

static void export_series(const struct histogram *histogram, const char *suffix)
{
	printf("rdma_cm_setup_seconds_%s", suffix);
	export_label('{', "transport", histogram->transport);
	export_label(',', "side", histogram->side);
}

static void export_setups(const struct reply *reply, void *context)
{
	struct histogram histogram = read_histogram(reply);
	uint64_t so_far = 0;
	size_t i;

	for (i = 0; i < histogram.bounds; i++) {
		so_far += histogram.counts[i];
		export_series(&histogram, "bucket");
		printf(",le=\"%g\"} %ju\n", histogram.bounds_us[i] / 1e6, (uintmax_t)so_far);
	}
	export_series(&histogram, "bucket");
	printf(",le=\"+Inf\"} %ju\n", (uintmax_t)histogram.total);
	export_series(&histogram, "sum");
	printf("} %.6f\n", histogram.sum_us / 1e6);
	export_series(&histogram, "count");
	printf("} %ju\n", (uintmax_t)histogram.total);
}

static void export_id_group(const struct id_group *group)
{
	fputs("rdma_cm_ids", stdout);
	export_label('{', "state", group->state);
	export_label(',', "device", group->device);
	export_label(',', "owner", group->owner);
	printf("} %ju\n", (uintmax_t)group->count);
}

static int stats_prometheus(struct words *words)
{
	bool begun = false;

	take_end(words);
	if (output_is_json())
		die(EXIT_SYNTAX, NULL, "Prometheus's format is text; \"stats show\" has JSON");
	request_dump(RDMA_CM_CMD_COUNT_GET, export_count, &begun);
	export_heading("rdma_cm_setup_seconds", "histogram",
		       "Time from a connect, or from a request, until it is established.");
	request_dump(RDMA_CM_CMD_SETUP_GET, export_setups, NULL);
	export_heading("rdma_cm_ids", "gauge", "Listeners and connections.");
	walk_id_groups(export_id_group);
	return EXIT_OK;
}

int stats_main(struct words *words)
{
	static const struct command commands[] = { { "show", stats_show },
						   { "prometheus", stats_prometheus },
						   {} };

	return run_command(words, commands, usage);
}
