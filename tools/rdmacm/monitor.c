// SPDX-License-Identifier: GPL-2.0
/* rdmacm monitor: state changes, messages and failures as they happen. */
#include <ctype.h>
#include <string.h>

#include "failure.h"

/*
 * A destroyed id may still exchange DREQ and DREP, so the ladder waits this long for more
 * messages. The kernel reports those with only the id's number.
 */
#define TEARDOWN_MS	1000
#define REMEMBERED_IDS	4096
#define STATE_WIDTH		18
#define ARROW_WIDTH		32

static const char usage[] =
	"Usage: rdmacm monitor [ count COUNT ] [ FILTER ]\n"
	"       rdmacm monitor ladder [ FILTER ]\n" FILTER_USAGE;

struct event {
	struct failure failure;		/* its time and id_info are valid for every kind of event */
	uint8_t command;
	char message[16];
	bool sent;
	bool repeat;
};

static void monitor_start(void)
{
	subscribe(RDMA_CM_MCGRP_MONITOR);
	request_run(request_new(RDMA_CM_CMD_MONITOR_START, 0), NULL, NULL);
	fputs("Watching this network namespace.\n", stderr);
}

/* Returns false if no event came within the timeout. */
static bool next_event(struct event *event, int timeout_ms)
{
	enum notify_status status;
	struct reply notification;

	while ((status = next_notification(&notification, timeout_ms)) == NOTIFY_OVERRUN) {
		output_record();
		output_string("event", NULL, "lost");
		output_sentence("sentence", "Events came too fast, and some are missing here.");
		output_flush();
	}
	if (status == NOTIFY_TIMEOUT)
		return false;
	*event = (struct event) {
		.command = notification.command,
		.sent = notification.attrs[RDMA_CM_A_SENT],
		.repeat = notification.attrs[RDMA_CM_A_REPEAT],
	};
	read_failure(&notification, &event->failure);
	reply_name(&notification, RDMA_CM_A_MESSAGE, event->message, sizeof(event->message));
	return true;
}

static void show_event(const struct event *event)
{
	const struct id_info *id_info = &event->failure.id_info;

	output_record();
	show_time(event->failure.time_ns, false);
	if (id_info->id)
		output_number("id", "id", id_info->id);
	if (event->command == RDMA_CM_CMD_FAILURE_NTF) {
		output_string("event", NULL, "failure");
		show_failure(&event->failure);
	} else {
		if (event->command == RDMA_CM_CMD_MESSAGE_NTF) {
			output_string("event", NULL, event->sent ? "sent" : "received");
			output_string("message", NULL, event->message);
			output_flag("repeat", "again", event->repeat);
		} else {
			output_string("event", NULL, "state");
			output_string("state", NULL, id_info->state);
		}
		show_endpoints(id_info);
		show_device_info(id_info);
		show_owner(id_info);
	}
	output_flush();
}

/*
 * An event of a destroyed id has nothing but a number for the filter to look at, so it matches if
 * an earlier event of that id did.
 */
static bool event_matches(const struct filter *filter, const struct id_info *id_info)
{
	static uint32_t matched[REMEMBERED_IDS];
	uint32_t *slot = &matched[id_info->id % REMEMBERED_IDS];

	if (filter && id_info->id && !*id_info->state)
		return *slot == id_info->id;
	if (!filter_matches(filter, id_info))
		return false;
	*slot = id_info->id;
	return true;
}

static int list_events(struct words *words)
{
	unsigned int left = take_if(words, "count") ? take_number(words, "a count", 1, ~0U) : 0;
	struct filter *filter = take_filter(words);
	struct event event;

	monitor_start();
	while (next_event(&event, -1)) {
		if (!event_matches(filter, &event.failure.id_info))
			continue;
		show_event(&event);
		if (left && !--left)
			break;
	}
	return EXIT_OK;
}

static void draw_arrow(const struct event *event, char *arrow)
{
	char label[ARROW_WIDTH];
	int length, i;

	length = snprintf(label, sizeof(label), " %s%s ", event->message,
			  event->repeat ? " again" : "");
	for (i = 1; i <= (int)strlen(event->message); i++)
		label[i] = toupper(label[i]);
	memset(arrow, '-', ARROW_WIDTH);
	memcpy(arrow + (ARROW_WIDTH - length) / 2, label, length);
	if (event->sent)
		arrow[ARROW_WIDTH - 1] = '>';
	else
		arrow[0] = '<';
}

static void draw_ladder_line(const struct event *event, uint64_t start_ns)
{
	const struct failure *failure = &event->failure;
	const char *note = *failure->reason ? "failure" : failure->id_info.state;
	char arrow[ARROW_WIDTH + 1] = "";

	if (output_is_json()) {
		show_event(event);
		return;
	}
	if (*event->message) {
		draw_arrow(event, arrow);
		note = "";
	}
	printf("%10.3f %*s |%-*s|\n", (int64_t)(failure->time_ns - start_ns) / 1e6, STATE_WIDTH - 2,
	       note, ARROW_WIDTH, arrow);
	if (*failure->reason)
		output_sentence(NULL, explain_failure(failure));
	output_flush();
}

static void draw_heading(const struct id_info *id_info)
{
	char local[INET6_ADDRSTRLEN + sizeof(" port 4294967295")];

	if (output_is_json())
		return;
	snprintf(local, sizeof(local), "%s port %u", id_info->local.text, id_info->local.port);
	printf("%10s %*s%*s%s port %u\n", "ms", STATE_WIDTH, local, ARROW_WIDTH, "",
	       id_info->peer.text, id_info->peer.port);
}

/* Draw the messages of the first connection that matches the filter, until it is destroyed. */
static int draw_ladder(struct words *words)
{
	struct filter *filter = take_filter(words);
	uint64_t start_ns, end_ns = 0;
	struct event event;
	const struct id_info *id_info = &event.failure.id_info;
	uint32_t id;

	monitor_start();
	do
		next_event(&event, -1);
	while (!*event.message || !*id_info->state || !filter_matches(filter, id_info));
	id = id_info->id;
	start_ns = event.failure.time_ns;
	draw_heading(id_info);
	do {
		if (end_ns && event.failure.time_ns > end_ns)
			break;
		if (id_info->id != id)
			continue;
		draw_ladder_line(&event, start_ns);
		if (end_ns || !strcmp(id_info->state, "destroyed"))
			end_ns = event.failure.time_ns + TEARDOWN_MS * 1000000ULL;
	} while (next_event(&event, end_ns ? TEARDOWN_MS : -1));
	return EXIT_OK;
}

int monitor_main(struct words *words)
{
	if (take_if(words, "help"))
		return fputs(usage, stdout) < 0;
	return take_if(words, "ladder") ? draw_ladder(words) : list_events(words);
}
