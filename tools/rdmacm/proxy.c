// SPDX-License-Identifier: GPL-2.0
/* rdmacm proxy: manage the rules that send a destination's CM messages to another host. */
#include "rdmacm.h"

static const char usage[] =
	"Usage: rdmacm proxy [ show ]\n"
	"       rdmacm proxy { add | replace } DEVICE via PROXY\n"
	"       rdmacm proxy delete DEVICE\n"
	"       rdmacm proxy { flush | save | restore [ FILE ] }\n"
	"where  DEVICE is an IP address or a prefix, and PROXY an IP address\n";

static void proxy_show_one(const struct reply *reply, void *context)
{
	output_record();
	output_string("prefix", NULL, reply_prefix(reply));
	output_string("via", "via", reply_address(reply, RDMA_CM_A_VIA));
}

static int proxy_show(struct words *words)
{
	take_end(words);
	output_list(NULL);
	request_dump(RDMA_CM_CMD_PROXY_GET, proxy_show_one, NULL);
	return EXIT_OK;
}

static void put_proxy(struct request *request, struct words *words)
{
	struct address via;

	put_prefix(request, words);
	take_keyword(words, "via");
	via = take_address(words, false);
	request_mark_source(request, words->where, words->next[-1]);
	request_put(request, RDMA_CM_A_VIA, via.bytes, via.size);
}

static int proxy_add(struct words *words)
{
	return send_change(RDMA_CM_CMD_PROXY_ADD, false, words, put_proxy);
}

static int proxy_replace(struct words *words)
{
	return send_change(RDMA_CM_CMD_PROXY_ADD, true, words, put_proxy);
}

static int proxy_delete(struct words *words)
{
	return send_change(RDMA_CM_CMD_PROXY_DEL, false, words, put_prefix);
}

static int proxy_flush(struct words *words)
{
	return send_change(RDMA_CM_CMD_PROXY_REPLACE, false, words, NULL);
}

static void proxy_save_one(const struct reply *reply, void *context)
{
	fprintf(context, "proxy %s", reply_prefix(reply));
	fprintf(context, " via %s\n", reply_address(reply, RDMA_CM_A_VIA));
}

static void proxy_save_all(FILE *file)
{
	request_dump(RDMA_CM_CMD_PROXY_GET, proxy_save_one, file);
}

static int proxy_save(struct words *words)
{
	return settings_save(words, "proxy", proxy_save_all);
}

static void proxy_read_line(struct request *request, struct words *line)
{
	take_keyword(line, "proxy");
	request_begin_nest(request, RDMA_CM_A_PROXY);
	put_proxy(request, line);
	request_end_nest(request);
}

static int proxy_restore(struct words *words)
{
	return settings_restore(words, "proxy", RDMA_CM_CMD_PROXY_REPLACE, proxy_read_line);
}

int proxy_main(struct words *words)
{
	static const struct command commands[] = {
		{ "show", proxy_show },	      { "list", proxy_show },
		{ "add", proxy_add },	      { "replace", proxy_replace },
		{ "delete", proxy_delete },   { "del", proxy_delete },
		{ "flush", proxy_flush },     { "save", proxy_save },
		{ "restore", proxy_restore }, {}
	};

	return run_command(words, commands, usage);
}
