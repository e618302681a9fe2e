// SPDX-License-Identifier: GPL-2.0
/* rdmacm timeout: manage the connect timeout of ids that do not set their own. */
#include "rdmacm.h"

static const char usage[] =
	"Usage: rdmacm timeout [ show ]\n"
	"       rdmacm timeout set TIME\n"
	"       rdmacm timeout { unset | save | restore [ FILE ] }\n"
	"where  TIME := NUMBER{ ms | s | min }\n";

static void read_timeout(const struct reply *reply, void *timeout_ms)
{
	*(uint32_t *)timeout_ms = reply_u32(reply, RDMA_CM_A_TIMEOUT);
}

static uint32_t get_timeout(void)
{
	uint32_t timeout_ms = 0;

	request_run(request_new(RDMA_CM_CMD_TIMEOUT_GET, 0), read_timeout, &timeout_ms);
	return timeout_ms;
}

static void print_timeout(FILE *file)
{
	uint32_t timeout_ms = get_timeout();

	if (timeout_ms)
		fprintf(file, "connect %ums\n", timeout_ms);
	else
		fputs("connect none\n", file);
}

static int timeout_show(struct words *words)
{
	take_end(words);
	if (!output_is_json()) {
		print_timeout(stdout);
		return EXIT_OK;
	}
	output_record();
	output_number("connect_ms", NULL, get_timeout());
	return EXIT_OK;
}

/* In a saved file of format 1, a number without a unit means milliseconds. */
static void put_timeout(struct request *request, struct words *words)
{
	bool lacks_unit = false;
	uint32_t ms = 0;

	if (!take_if(words, "none"))
		ms = take_time_within(words, 1, RDMA_CM_MAX_TIMEOUT_MS,
				      words->where ? &lacks_unit : NULL);
	if (lacks_unit && !has_word(words))
		fprintf(stderr, "Warning: %s: %u is taken as %ums; add the unit ms, s or min\n",
			words->where, ms, ms);
	request_put_u32(request, RDMA_CM_A_TIMEOUT, ms);
}

static void put_none(struct request *request, struct words *words)
{
	request_put_u32(request, RDMA_CM_A_TIMEOUT, 0);
}

static int timeout_set(struct words *words)
{
	return send_change(RDMA_CM_CMD_TIMEOUT_SET, false, words, put_timeout);
}

static int timeout_unset(struct words *words)
{
	return send_change(RDMA_CM_CMD_TIMEOUT_SET, false, words, put_none);
}

static int timeout_save(struct words *words)
{
	return settings_save(words, "timeout", print_timeout);
}

static void timeout_read_line(struct request *request, struct words *line)
{
	take_keyword(line, "connect");
	if (request_has(request, RDMA_CM_A_TIMEOUT))
		die(EXIT_SYNTAX, line->where, "\"connect\" is given twice");
	put_timeout(request, line);
}

static int timeout_restore(struct words *words)
{
	struct request *request =
		settings_read(words, "timeout", RDMA_CM_CMD_TIMEOUT_SET, timeout_read_line);

	if (!request_has(request, RDMA_CM_A_TIMEOUT))
		put_none(request, words);
	request_run(request, NULL, NULL);
	return EXIT_OK;
}

int timeout_main(struct words *words)
{
	static const struct command commands[] = {
		{ "show", timeout_show },	{ "set", timeout_set },
		{ "unset", timeout_unset },	{ "save", timeout_save },
		{ "restore", timeout_restore }, {}
	};

	return run_command(words, commands, usage);
}
