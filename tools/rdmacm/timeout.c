// SPDX-License-Identifier: GPL-2.0
/* rdmacm timeout and rdmacm keepalive: manage the times for ids that do not set their own. */
#include "rdmacm.h"

#define USAGE						\
	"Usage: rdmacm %1$s [ show ]\n"			\
	"       rdmacm %1$s set TIME\n"			\
	"       rdmacm %1$s { unset | save | restore [ FILE ] }\n"	\
	"where  TIME := NUMBER{ ms | s | min }\n"

struct time_setting {
	const char *object;
	const char *keyword;	/* precedes the time in the output and in a saved file */
	const char *json_key;
	uint8_t get_command;
	uint8_t set_command;
	uint16_t attribute;
	uint32_t min_ms;
	bool unit_is_optional;	/* in a saved file, a bare number means milliseconds */
};

static const struct time_setting connect_timeout = {
	.object = "timeout",
	.keyword = "connect",
	.json_key = "connect_ms",
	.get_command = RDMA_CM_CMD_TIMEOUT_GET,
	.set_command = RDMA_CM_CMD_TIMEOUT_SET,
	.attribute = RDMA_CM_A_TIMEOUT,
	.min_ms = 1,
	.unit_is_optional = true,
};

static const struct time_setting keepalive_period = {
	.object = "keepalive",
	.keyword = "period",
	.json_key = "period_ms",
	.get_command = RDMA_CM_CMD_KEEPALIVE_GET,
	.set_command = RDMA_CM_CMD_KEEPALIVE_SET,
	.attribute = RDMA_CM_A_KEEPALIVE,
	.min_ms = RDMA_CM_MIN_KEEPALIVE_MS,
};

/* The one that the command line has named. */
static const struct time_setting *setting;

static void read_time(const struct reply *reply, void *ms)
{
	*(uint32_t *)ms = reply_u32(reply, setting->attribute);
}

static uint32_t get_time(void)
{
	uint32_t ms = 0;

	request_run(request_new(setting->get_command, 0), read_time, &ms);
	return ms;
}

static void print_time(FILE *file)
{
	uint32_t ms = get_time();

	if (ms)
		fprintf(file, "%s %ums\n", setting->keyword, ms);
	else
		fprintf(file, "%s none\n", setting->keyword);
}

static int time_show(struct words *words)
{
	take_end(words);
	if (!output_is_json()) {
		print_time(stdout);
		return EXIT_OK;
	}
	output_record();
	output_number(setting->json_key, NULL, get_time());
	return EXIT_OK;
}

static void put_time(struct request *request, struct words *words)
{
	bool lacks_unit = false;
	uint32_t ms = 0;

	if (!take_if(words, "none"))
		ms = take_time_within(words, setting->min_ms, RDMA_CM_MAX_TIMEOUT_MS,
				      words->where && setting->unit_is_optional ? &lacks_unit :
										  NULL);
	if (lacks_unit && !has_word(words))
		fprintf(stderr, "Warning: %s: %u is taken as %ums; add the unit ms, s or min\n",
			words->where, ms, ms);
	request_put_u32(request, setting->attribute, ms);
}

static void put_none(struct request *request, struct words *words)
{
	request_put_u32(request, setting->attribute, 0);
}

static int time_set(struct words *words)
{
	return send_change(setting->set_command, false, words, put_time);
}

static int time_unset(struct words *words)
{
	return send_change(setting->set_command, false, words, put_none);
}

static int time_save(struct words *words)
{
	return settings_save(words, setting->object, print_time);
}

static void time_read_line(struct request *request, struct words *line)
{
	take_keyword(line, setting->keyword);
	if (request_has(request, setting->attribute))
		die(EXIT_SYNTAX, line->where, "\"%s\" is given twice", setting->keyword);
	put_time(request, line);
}

static int time_restore(struct words *words)
{
	struct request *request =
		settings_read(words, setting->object, setting->set_command, time_read_line);

	if (!request_has(request, setting->attribute))
		put_none(request, words);
	request_run(request, NULL, NULL);
	return EXIT_OK;
}

static int time_main(struct words *words, const struct time_setting *named)
{
	static const struct command commands[] = {
		{ "show", time_show },		{ "set", time_set },
		{ "unset", time_unset },	{ "save", time_save },
		{ "restore", time_restore },	{}
	};
	char usage[256];

	setting = named;
	snprintf(usage, sizeof(usage), USAGE, setting->object);
	return run_command(words, commands, usage);
}

int timeout_main(struct words *words)
{
	return time_main(words, &connect_timeout);
}

int keepalive_main(struct words *words)
{
	return time_main(words, &keepalive_period);
}
