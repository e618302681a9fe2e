// SPDX-License-Identifier: GPL-2.0
/* One sentence for a failure, with its details filled in: what happened, and what to check. */
#include <stdlib.h>
#include <string.h>

#include "failure.h"

enum reason reason_by_name(const char *name)
{
	enum reason reason;

	for (reason = REASON_NONE; reason < REASONS; reason++)
		if (!strcasecmp(reason_names[reason], name))
			return reason;
	return REASON_NONE;
}

static void put_endpoint(FILE *text, const struct endpoint *endpoint, const char *unknown)
{
	fputs(endpoint->address.size ? endpoint->text : unknown, text);
	if (endpoint->port)
		fprintf(text, " port %u", endpoint->port);
}

static void put_number(FILE *text, uint32_t number, const char *unknown)
{
	if (number)
		fprintf(text, "%u", number);
	else
		fputs(unknown, text);
}

static const char *time_waited(const struct failure *failure)
{
	switch (reason_by_name(failure->reason)) {
	case REASON_CONNECT_TIMEOUT:
		return "within the connect timeout";
	case REASON_CONNECT_ABANDONED:
		return "before the caller gave up";
	default:
		return "in time";
	}
}

static void put_placeholder(FILE *text, const char *key, const struct failure *failure)
{
	const struct id_info *id_info = &failure->id_info;

	if (!strcmp(key, "peer"))
		put_endpoint(text, &id_info->peer, "PEER");
	else if (!strcmp(key, "local"))
		put_endpoint(text, &id_info->local, "ADDRESS");
	else if (!strcmp(key, "host"))
		fputs(*id_info->peer.text ? id_info->peer.text : "PEER", text);
	else if (!strcmp(key, "source"))
		fputs(*id_info->local.text ? id_info->local.text : "ADDRESS", text);
	else if (!strcmp(key, "port"))
		put_number(text, (id_info->passive ? 0 : id_info->peer.port) ?: id_info->local.port,
			   "PORT");
	else if (!strcmp(key, "sport"))
		put_number(text, id_info->local.port, "PORT");
	else if (!strcmp(key, "code"))
		put_number(text, failure->reject_code, "CODE");
	else if (!strcmp(key, "netdev"))
		fputs(id_info->ifindex ? netdev_name(id_info->ifindex) : "NETDEV", text);
	else if (!strcmp(key, "link"))
		fputs(*id_info->device ? id_info->device : "DEVICE", text);
	else if (!strcmp(key, "owner"))
		fputs(*id_info->owner ? id_info->owner : "OWNER", text);
	else if (!strcmp(key, "error"))
		fputs(failure->error ? strerror(failure->error) : "an error", text);
	else if (!strcmp(key, "when"))
		fputs(time_waited(failure), text);
	else
		fprintf(text, "{%s}", key);
}

const char *explain_failure(const struct failure *failure)
{
	enum reason reason = reason_by_name(failure->reason);
	const char *special = sentence_by_details(reason, failure);
	char *pattern = check_alloc(strdup(special ?: reason_sentences[reason]));
	static char *sentence;
	char *rest = pattern;
	size_t size;
	FILE *text;

	free(sentence);
	text = check_alloc(open_memstream(&sentence, &size));
	while (rest) {
		fputs(strsep(&rest, "{"), text);
		if (rest)
			put_placeholder(text, strsep(&rest, "}"), failure);
	}
	if (fclose(text))
		check_alloc(NULL);
	free(pattern);
	return sentence;
}
