// SPDX-License-Identifier: GPL-2.0
/*
 * rdmacm why lists the latest failures, or the latest ends of connections. rdmacm reasons explains
 * every possible reason.
 */
#include <stdlib.h>
#include <string.h>

#include "failure.h"

#define DEFAULT_COUNT	10

static const char usage[] =
	"Usage: rdmacm why [ ended ] [ last COUNT | all ] [ FILTER ]\n" FILTER_USAGE;

int why_main(struct words *words)
{
	size_t wanted = DEFAULT_COUNT, count, matching = 0, i;
	struct failure *failures;
	struct filter *filter;
	bool ends;

	if (take_if(words, "help"))
		return fputs(usage, stdout) < 0;
	ends = take_if(words, "ended");
	if (take_if(words, "all"))
		wanted = RDMA_CM_MAX_FAILURES;
	else if (take_if(words, "last"))
		wanted = take_number(words, "a count", 1, RDMA_CM_MAX_FAILURES);
	filter = take_filter(words);

	failures = fetch_journal(ends ? RDMA_CM_CMD_END_GET : RDMA_CM_CMD_FAILURE_GET, &count);
	for (i = 0; i < count; i++)
		if (filter_matches(filter, &failures[i].id_info))
			failures[matching++] = failures[i];
	output_list(NULL);
	for (i = matching > wanted ? matching - wanted : 0; i < matching; i++)
		show_past_failure(&failures[i]);
	if (!count && !output_is_json())
		fputs(ends ? "No connection has ended in this network namespace.\n" :
			     "Nothing has failed in this network namespace.\n"
			     "\"rdmacm why ended\" says who has ended connections.\n", stderr);
	free(failures);
	return EXIT_OK;
}

static void show_reason(enum reason reason)
{
	struct failure failure = {};

	set_reason(&failure, reason);
	output_record();
	output_string("reason", NULL, failure.reason);
	output_sentence("sentence", explain_failure(&failure));
}

int reasons_main(struct words *words)
{
	enum reason reason = REASON_NONE;

	if (take_if(words, "help"))
		return fputs("Usage: rdmacm reasons [ NAME ]\n", stdout) < 0;
	if (has_word(words)) {
		reason = reason_by_name(*words->next);
		if (!reason)
			die(EXIT_SYNTAX, NULL, "\"%s\" is not a reason", *words->next);
		words->next++;
	}
	take_end(words);
	output_list(NULL);
	if (reason)
		show_reason(reason);
	else
		while (++reason < REASONS)
			show_reason(reason);
	return EXIT_OK;
}
