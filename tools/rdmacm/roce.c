// SPDX-License-Identifier: GPL-2.0
/* rdmacm roce: manage the RoCE policies of ports, and the rules by destination. */
#include <stdlib.h>
#include <string.h>

#include "rdmacm.h"

static const char usage[] =
	"Usage: rdmacm roce [ show ]\n"
	"       rdmacm roce set DEVICE/PORT POLICY\n"
	"       rdmacm roce { add | replace } PREFIX POLICY\n"
	"       rdmacm roce delete PREFIX\n"
	"       rdmacm roce { flush | save }\n"
	"       rdmacm roce restore [ FILE [ present | link DEVICE ] ]\n"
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

static int roce_show(struct words *words)
{
	take_end(words);
	output_list("ports");
	request_dump(RDMA_CM_CMD_PORT_GET, show_port, NULL);
	output_list("rules");
	request_dump(RDMA_CM_CMD_RULE_GET, show_rule, NULL);
	return EXIT_OK;
}

static void put_port(struct request *request, struct words *words)
{
	struct link link = take_link(words, true);

	request_mark_source(request, words->where, words->next[-1]);
	request_put(request, RDMA_CM_A_DEVICE, link.device, strlen(link.device) + 1);
	request_put_u32(request, RDMA_CM_A_PORT, link.port);
	request_put_u32(request, RDMA_CM_A_POLICY, take_policy(words));
}

static void put_rule(struct request *request, struct words *words)
{
	put_prefix(request, words);
	request_put_u32(request, RDMA_CM_A_POLICY, take_policy(words));
}

static int roce_set(struct words *words)
{
	return send_change(RDMA_CM_CMD_PORT_SET, false, words, put_port);
}

static int roce_add(struct words *words)
{
	return send_change(RDMA_CM_CMD_RULE_ADD, false, words, put_rule);
}

static int roce_replace(struct words *words)
{
	return send_change(RDMA_CM_CMD_RULE_ADD, true, words, put_rule);
}

static int roce_delete(struct words *words)
{
	return send_change(RDMA_CM_CMD_RULE_DEL, false, words, put_prefix);
}

static int roce_flush(struct words *words)
{
	return send_change(RDMA_CM_CMD_POLICY_REPLACE, false, words, NULL);
}

/* Ports with the default policy are not saved, so they need not exist at the restore. */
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

static void roce_save_all(FILE *file)
{
	request_dump(RDMA_CM_CMD_PORT_GET, save_port, file);
	request_dump(RDMA_CM_CMD_RULE_GET, save_rule, file);
}

static int roce_save(struct words *words)
{
	return settings_save(words, "roce", roce_save_all);
}

/* Returns true for "link" and false for "rule". */
static bool take_roce_keyword(struct words *line)
{
	bool is_link = take_if(line, "link");

	if (!is_link && !take_if(line, "rule"))
		die(EXIT_SYNTAX, line->where, "\"%s\" is neither \"link\" nor \"rule\"",
		    *line->next);
	return is_link;
}

static void roce_read_line(struct request *request, struct words *line)
{
	bool is_link = take_roce_keyword(line);

	request_begin_nest(request, is_link ? RDMA_CM_A_PORT_POLICY : RDMA_CM_A_RULE);
	(is_link ? put_port : put_rule)(request, line);
	request_end_nest(request);
}

/*
 * The state of "restore FILE present" and "restore FILE link DEVICE", which boot and udev use.
 * These send only part of the file to the kernel. A mistake in the other lines has to stop them
 * too, so they check every line themselves.
 */
static struct {
	const char *only_device;
	struct known_port {
		struct link link;
		uint32_t versions;
	} *known;
	size_t known_count;
	struct named_port {
		struct link link;
		enum rdma_roce_policy policy;
	} *named;
	size_t named_count;
	struct address prefixes[RDMA_CM_MAX_RULES];
	size_t prefix_count;
} partial;

static void record_known_port(const struct reply *reply, void *context)
{
	struct known_port *port;

	partial.known =
		check_alloc(reallocarray(partial.known, partial.known_count + 1, sizeof(*port)));
	port = &partial.known[partial.known_count++];
	*port = (struct known_port) {
		.link.port = reply_u32(reply, RDMA_CM_A_PORT),
		.versions = reply_u32(reply, RDMA_CM_A_VERSIONS),
	};
	reply_name(reply, RDMA_CM_A_DEVICE, port->link.device, sizeof(port->link.device));
}

static bool is_same_link(const struct link *a, const struct link *b)
{
	return a->port == b->port && !strcmp(a->device, b->device);
}

/*
 * The device that udev has named counts as present. Any other device counts only if rdma_cm knows
 * a RoCE port on it, since it may still be registering.
 */
static bool is_present(const char *device)
{
	for (size_t i = 0; i < partial.known_count; i++)
		if (!strcmp(partial.known[i].link.device, device))
			return true;
	return partial.only_device && !strcmp(partial.only_device, device);
}

/* Returns why the kernel would refuse this port's policy, or NULL. */
static const char *port_policy_error(const struct named_port *port)
{
	uint32_t needed = port->policy == RDMA_ROCE_POLICY_V1 ? RDMA_CM_ROCE_VERSION_V1 :
			  port->policy == RDMA_ROCE_POLICY_V2 ? RDMA_CM_ROCE_VERSION_V2 : 0;

	for (size_t i = 0; i < partial.known_count; i++)
		if (is_same_link(&partial.known[i].link, &port->link))
			return needed & ~partial.known[i].versions ?
			       "the port lacks that RoCE version" : NULL;
	return "the device has no such RoCE port";
}

/* Check a "link" line. Returns false if its device is absent. */
static bool check_port(struct words *line)
{
	const char *word = has_word(line) ? *line->next : NULL, *error = NULL;
	struct named_port port = { .link = take_link(line, true) };
	bool present = is_present(port.link.device);

	port.policy = take_policy(line);
	if (present)
		error = port_policy_error(&port);
	for (size_t i = 0; i < partial.named_count; i++)
		if (is_same_link(&partial.named[i].link, &port.link))
			error = "the port is named twice";
	if (error)
		die(EXIT_SYNTAX, line->where, "\"%s\": %s", word, error);
	partial.named =
		check_alloc(reallocarray(partial.named, partial.named_count + 1, sizeof(port)));
	partial.named[partial.named_count++] = port;
	if (!present && !partial.only_device)
		fprintf(stderr, "%s: \"%s\" is no RoCE port as yet, and is left out\n",
			line->where, word);
	return present;
}

static void check_rule(struct words *line)
{
	struct address prefix = take_exact_prefix(line);
	const char *word = line->next[-1];

	take_policy(line);
	for (size_t i = 0; i < partial.prefix_count; i++)
		if (!memcmp(&partial.prefixes[i], &prefix, sizeof(prefix)))
			die(EXIT_SYNTAX, line->where, "\"%s\": the prefix has a rule already",
			    word);
	if (partial.prefix_count == RDMA_CM_MAX_RULES)
		die(EXIT_SYNTAX, line->where, "the limit is %d rules", RDMA_CM_MAX_RULES);
	partial.prefixes[partial.prefix_count++] = prefix;
}

static void check_and_read_line(struct request *request, struct words *line)
{
	struct words whole = *line;

	if (!take_roce_keyword(line))
		check_rule(line);
	else if (!check_port(line))
		return;
	roce_read_line(request, &whole);
}

static void set_named_port(const struct named_port *port)
{
	struct request *request = request_new(RDMA_CM_CMD_PORT_SET, 0);

	request_put(request, RDMA_CM_A_DEVICE, port->link.device, strlen(port->link.device) + 1);
	request_put_u32(request, RDMA_CM_A_PORT, port->link.port);
	request_put_u32(request, RDMA_CM_A_POLICY, port->policy);
	request_run(request, NULL, NULL);
}

static int roce_restore(struct words *words)
{
	struct words file = *words;
	struct request *request;

	if (words->end - words->next < 2)
		return settings_restore(words, "roce", RDMA_CM_CMD_POLICY_REPLACE, roce_read_line);
	file.end = ++words->next;
	if (take_if(words, "link"))
		partial.only_device = take_word(words, "a device");
	else if (!take_if(words, "present"))
		take_end(words);
	take_end(words);

	request_dump(RDMA_CM_CMD_PORT_GET, record_known_port, NULL);
	request = settings_read(&file, "roce", RDMA_CM_CMD_POLICY_REPLACE, check_and_read_line);
	if (!partial.only_device) {
		request_run(request, NULL, NULL);
		return EXIT_OK;
	}
	request_free(request);
	for (size_t i = 0; i < partial.named_count; i++)
		if (!strcmp(partial.named[i].link.device, partial.only_device))
			set_named_port(&partial.named[i]);
	return EXIT_OK;
}

int roce_main(struct words *words)
{
	static const struct command commands[] = { { "show", roce_show },
						   { "list", roce_show },
						   { "set", roce_set },
						   { "add", roce_add },
						   { "replace", roce_replace },
						   { "delete", roce_delete },
						   { "del", roce_delete },
						   { "flush", roce_flush },
						   { "save", roce_save },
						   { "restore", roce_restore },
						   {} };

	return run_command(words, commands, usage);
}
