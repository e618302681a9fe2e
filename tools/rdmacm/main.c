// SPDX-License-Identifier: GPL-2.0
/*
 * rdmacm administers the RDMA connection manager. This file parses the global options and calls
 * the object's entry point; rdmacm(8) describes the commands.
 */
#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cm_common/module.h>

#include "rdmacm.h"

static const char usage[] =
	"Usage: rdmacm [ OPTIONS ] OBJECT { COMMAND | help }\n"
	"where  OBJECT  := { show | why | ping | check | monitor | stats | status | reasons |\n"
	"                    kill | timeout | keepalive | firewall | gid | proxy | roce |\n"
	"                    route | sdp }\n"
	"       OPTIONS := { -j[son] | -p[retty] | -n[etns] NAME | -a[ll] |\n"
	"                    -V[ersion] | -h[elp] }\n";

void die(enum exit_status status, const char *where, const char *format, ...)
{
	va_list args;

	output_abort();
	fprintf(stderr, "Error: %s%s", where ?: "", where ? ": " : "");
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fputc('\n', stderr);
	exit(status);
}

void *check_alloc(void *allocated)
{
	if (!allocated)
		die(EXIT_REFUSED, NULL, "out of memory");
	return allocated;
}

/* Run the command that the next word names. If there is no word, run the first command. */
int run_command(struct words *words, const struct command *commands, const char *help)
{
	const struct command *command;

	if (!has_word(words))
		return commands->run(words);
	if (take_if(words, "help")) {
		fputs(help, stdout);
		return EXIT_OK;
	}
	for (command = commands; command->name; command++)
		if (take_if(words, command->name))
			return command->run(words);
	fprintf(stderr, "Error: \"%s\" is unknown\n%s", *words->next, help);
	return EXIT_SYNTAX;
}

static int run_object(struct words *words)
{
	static const struct command objects[] = {
		{ "check", check_main },
		{ "gid", gid_main },
		{ "keepalive", keepalive_main },
		{ "firewall", firewall_main },
		{ "kill", kill_main },
		{ "monitor", monitor_main },
		{ "ping", ping_main },
		{ "proxy", proxy_main },
		{ "reasons", reasons_main },
		{ "roce", roce_main },
		{ "route", route_main },
		{ "sdp", sdp_main },
		{ "show", show_main },
		{ "stats", stats_main },
		{ "status", status_main },
		{ "timeout", timeout_main },
		{ "why", why_main },
		{}
	};

	return run_command(words, objects, usage);
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", .val = 'j' },
		{ "pretty", .val = 'p' },
		{ "netns", required_argument, .val = 'n' },
		{ "all", .val = 'a' },
		{ "Version", .val = 'V' },
		{ "help", .val = 'h' },
		{}
	};
	bool json = false, pretty = false, all = false;
	const char *netns = NULL;
	struct words words;
	int option;

	while ((option = getopt_long_only(argc, argv, "+jpn:aVh", options, NULL)) != -1) {
		json |= option == 'j';
		pretty |= option == 'p';
		all |= option == 'a';
		netns = option == 'n' ? optarg : netns;
		if (option == 'V')
			return puts("rdmacm " CM_MODULE_VERSION) < 0;
		if (option == 'h')
			return fputs(usage, stdout) < 0;
		if (option == '?')
			break;
	}
	if (option == '?' || optind == argc) {
		fputs(usage, stderr);
		return EXIT_SYNTAX;
	}
	output_set_format(json, pretty);
	words = (struct words) { argv + optind, argv + argc, NULL };
	if (all && netns)
		die(EXIT_SYNTAX, NULL, "-all and -netns exclude each other");
	if (all && take_if(&words, "monitor"))
		die(EXIT_SYNTAX, NULL, "monitor watches one namespace; choose it with -n");
	if (netns)
		enter_namespace(netns);
	return all ? run_in_all_namespaces(run_object, &words) : run_object(&words);
}

int main(int argc, char **argv)
{
	int status = run(argc, argv);

	output_finish();
	/*
	 * A failed write must fail the command, or a truncated saved file would pass for
	 * complete.
	 */
	if (fflush(stdout) || ferror(stdout))
		die(EXIT_REFUSED, NULL, "cannot write the output: %s", strerror(errno));
	return status;
}
