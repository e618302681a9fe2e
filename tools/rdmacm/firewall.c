// SPDX-License-Identifier: GPL-2.0
/* rdmacm firewall: whether the host's rules for TCP ports apply to all RDMA services. */
#include "rdmacm.h"

static const char usage[] =
	"Usage: rdmacm firewall [ show | on | off | save | restore [ FILE ] ]\n";

static void read_setting(const struct reply *reply, void *on)
{
	*(bool *)on = reply_u32(reply, RDMA_CM_A_FIREWALL);
}

static const char *get_setting(void)
{
	bool on = false;

	request_run(request_new(RDMA_CM_CMD_FIREWALL_GET, 0), read_setting, &on);
	return on ? "on" : "off";
}

static void print_setting(FILE *file)
{
	fprintf(file, "firewall %s\n", get_setting());
}

static int firewall_show(struct words *words)
{
	take_end(words);
	output_record();
	output_string("firewall", "firewall", get_setting());
	return EXIT_OK;
}

static void put_on(struct request *request, struct words *words)
{
	request_put_u32(request, RDMA_CM_A_FIREWALL, 1);
}

static void put_off(struct request *request, struct words *words)
{
	request_put_u32(request, RDMA_CM_A_FIREWALL, 0);
}

static int firewall_on(struct words *words)
{
	return send_change(RDMA_CM_CMD_FIREWALL_SET, false, words, put_on);
}

static int firewall_off(struct words *words)
{
	return send_change(RDMA_CM_CMD_FIREWALL_SET, false, words, put_off);
}

static int firewall_save(struct words *words)
{
	return settings_save(words, "firewall", print_setting);
}

static void firewall_read_line(struct request *request, struct words *line)
{
	take_keyword(line, "firewall");
	if (request_has(request, RDMA_CM_A_FIREWALL))
		die(EXIT_SYNTAX, line->where, "\"firewall\" is given twice");
	if (take_if(line, "on"))
		put_on(request, line);
	else if (take_if(line, "off"))
		put_off(request, line);
	else
		die(EXIT_SYNTAX, line->where, "\"%s\" is neither on nor off",
		    take_word(line, "on or off"));
}

/* Unlike the other files, one without a setting is an error: it must not open anything. */
static int firewall_restore(struct words *words)
{
	struct request *request =
		settings_read(words, "firewall", RDMA_CM_CMD_FIREWALL_SET, firewall_read_line);

	if (!request_has(request, RDMA_CM_A_FIREWALL)) {
		request_free(request);
		die(EXIT_SYNTAX, NULL, "the file has no line \"firewall on\" or \"firewall off\"");
	}
	request_run(request, NULL, NULL);
	return EXIT_OK;
}

int firewall_main(struct words *words)
{
	static const struct command commands[] = {
		{ "show", firewall_show }, { "on", firewall_on }, { "off", firewall_off },
		{ "save", firewall_save }, { "restore", firewall_restore }, {}
	};

	return run_command(words, commands, usage);
}
