// SPDX-License-Identifier: GPL-2.0
/* rdmacm roce: the ports' policies, and the rules by destination. */
#include <string.h>

#include "rdmacm.h"

static const char usage[] =
	"Usage: rdmacm roce [ show ]\n"
	"       rdmacm roce set DEVICE/PORT POLICY\n"
	"       rdmacm roce { add | replace } PREFIX POLICY\n"
	"       rdmacm roce delete PREFIX\n"
	"       rdmacm roce { flush | save | restore [ FILE ] }\n"
	"where  POLICY := { default | by-route | v1 | v2 }\n";

static const char * const version_names[] = {
	[RDMA_CM_ROCE_VERSION_V1] = "v1",
	[RDMA_CM_ROCE_VERSION_V2] = "v2",
};

static void show_port(const struct reply *reply, void *context)
{
	uint32_t versions = reply_u32(reply, RDMA_CM_A_VERSIONS), version;
	const char *names[ARRAY_SIZE(version_names)];
	size_t count = 0;

	for (version = 1; version < ARRAY_SIZE(version_names); version <<= 1)
		if (versions & version)
			names[count++] = version_names[version];
	output_record();
	show_link(reply);
	output_string("policy", "policy", policy_of(reply));
	output_strings("versions", "versions", names, count);
	output_string("default", "default", name_of(version_names, ARRAY_SIZE(version_names),
						    reply_u32(reply, RDMA_CM_A_DEFAULT_VERSION)));
}

static void show_rule(const struct reply *reply, void *context)
{
	output_record();
	output_string("prefix", "rule", reply_prefix(reply));
	output_string("policy", "policy", policy_of(reply));
}

static int show(struct words *words)
{
	take_end(words);
	output_list("ports");
	dump(RDMA_CM_CMD_PORT_GET, show_port, NULL);
	output_list("rules");
	dump(RDMA_CM_CMD_RULE_GET, show_rule, NULL);
	return EXIT_OK;
}

static void put_port(struct request *request, struct words *words)
{
	struct link link = take_link(words, true);

	request_blame(request, words->where, words->next[-1]);
	request_put(request, RDMA_CM_A_DEVICE, link.device, strlen(link.device) + 1);
	request_put_u32(request, RDMA_CM_A_PORT, link.port);
	request_put_u32(request, RDMA_CM_A_POLICY, take_policy(words));
}

static void put_rule(struct request *request, struct words *words)
{
	put_prefix(request, words);
	request_put_u32(request, RDMA_CM_A_POLICY, take_policy(words));
}

static int set(struct words *words)
{
	return change(RDMA_CM_CMD_PORT_SET, false, words, put_port);
}

static int add(struct words *words)
{
	return change(RDMA_CM_CMD_RULE_ADD, false, words, put_rule);
}

static int replace(struct words *words)
{
	return change(RDMA_CM_CMD_RULE_ADD, true, words, put_rule);
}

static int delete(struct words *words)
{
	return change(RDMA_CM_CMD_RULE_DEL, false, words, put_prefix);
}

static int flush(struct words *words)
{
	return change(RDMA_CM_CMD_POLICY_REPLACE, false, words, NULL);
}

/* A port that has the default need not exist when the file is restored. */
static void save_port(const struct reply *reply, void *context)
{
	const char *device = reply_string(reply, RDMA_CM_A_DEVICE);

	if (reply_u32(reply, RDMA_CM_A_POLICY) == RDMA_ROCE_POLICY_DEFAULT)
		return;
	if (*device == '#' || strpbrk(device, WORD_SPACES))
		die(EXIT_REFUSED, NULL, "a file cannot hold the name \"%s\"; rename the device",
		    device);
	fprintf(context, "link %s/%u %s\n", device, reply_u32(reply, RDMA_CM_A_PORT),
		policy_of(reply));
}

static void save_rule(const struct reply *reply, void *context)
{
	fprintf(context, "rule %s %s\n", reply_prefix(reply), policy_of(reply));
}

static void save_all(FILE *file)
{
	dump(RDMA_CM_CMD_PORT_GET, save_port, file);
	dump(RDMA_CM_CMD_RULE_GET, save_rule, file);
}

static int save(struct words *words)
{
	return saved_write(words, "roce", save_all);
}

static void read_line(struct request *request, struct words *line)
{
	bool is_link = take_if(line, "link");

	if (!is_link && !take_if(line, "rule"))
		die(EXIT_SYNTAX, line->where, "\"%s\" is neither \"link\" nor \"rule\"",
		    *line->next);
	request_begin_nest(request, is_link ? RDMA_CM_A_PORT_POLICY : RDMA_CM_A_RULE);
	(is_link ? put_port : put_rule)(request, line);
	request_end_nest(request);
}

static int restore(struct words *words)
{
	return saved_restore(words, "roce", RDMA_CM_CMD_POLICY_REPLACE, read_line);
}

int roce_main(struct words *words)
{
	static const struct command commands[] = {
		{ "show", show }, { "list", show }, { "set", set }, { "add", add },
		{ "replace", replace }, { "delete", delete }, { "del", delete },
		{ "flush", flush }, { "save", save }, { "restore", restore }, {}
	};

	return run_command(words, commands, usage);
}
