// SPDX-License-Identifier: GPL-2.0
/*
 * Fill the details of a failure into the pattern of a sentence.
 *
 *	{name}		a detail from the table below
 *	[text]		left out unless every detail in it is known
 *	[text|other]	the same, but replaced by the other text
 *
 * Any detail may be unknown, and no name ever reaches the reader in its place. A "quoted command"
 * ends before its first unknown detail. Elsewhere the table has a phrase that stands for it.
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "failure.h"

#define DETAIL_SIZE	(DEVICE_NAME_SIZE + NUMBER_SIZE)

/* Each of these functions returns the text of a detail, or an empty string if that is unknown. */
static const char *endpoint_text(const struct endpoint *endpoint)
{
	static char text[DETAIL_SIZE];

	if (!endpoint->address.size || !endpoint->port)
		return endpoint->text;
	snprintf(text, sizeof(text), "%s port %u", endpoint->text, endpoint->port);
	return text;
}

static const char *number_text(uint32_t number)
{
	static char text[NUMBER_SIZE];

	format_number(text, number);
	return number ? text : "";
}

static const char *netdev_text(uint32_t ifindex)
{
	return ifindex ? netdev_name(ifindex) : "";
}

static const char *service_port_text(const struct id_info *id_info)
{
	return number_text((id_info->passive ? 0 : id_info->peer.port) ?: id_info->local.port);
}

static const char *time_waited_text(const struct failure *failure)
{
	switch (reason_by_name(failure->reason)) {
	case REASON_CONNECT_TIMEOUT:
		return "within the connect timeout";
	case REASON_CONNECT_ABANDONED:
		return "before the caller gave up";
	default:
		return "";
	}
}

enum detail_kind {
	DETAIL_PEER,
	DETAIL_HOST,
	DETAIL_LOCAL,
	DETAIL_SOURCE,
	DETAIL_PORT,
	DETAIL_SPORT,
	DETAIL_CODE,
	DETAIL_MTU,
	DETAIL_LARGEST,
	DETAIL_NETDEV,
	DETAIL_VRF,
	DETAIL_UNUSED_VRF,
	DETAIL_LINK,
	DETAIL_OWNER,
	DETAIL_ACTION,
	DETAIL_COMPLETION,
	DETAIL_SAME_MAC,
	DETAIL_ERROR,
	DETAIL_SILENCE,
	DETAIL_WHEN,
};

/* The name of each detail, and the phrase for when it is unknown. */
static const struct {
	const char *name;
	const char *phrase;
} details[] = {
	[DETAIL_PEER] = { "peer", "the peer" },
	[DETAIL_HOST] = { "host", "the peer" },
	[DETAIL_LOCAL] = { "local", "the local address" },
	[DETAIL_SOURCE] = { "source", "the source address" },
	[DETAIL_PORT] = { "port", "an unknown number" },
	[DETAIL_SPORT] = { "sport", "an unknown number" },
	[DETAIL_CODE] = { "code", "an unknown number" },
	[DETAIL_MTU] = { "mtu", "an unknown number" },
	[DETAIL_LARGEST] = { "largest", "an unknown number" },
	[DETAIL_NETDEV] = { "netdev", "the interface" },
	[DETAIL_VRF] = { "vrf", "its VRF" },
	[DETAIL_UNUSED_VRF] = { "unused_vrf", "another VRF" },
	[DETAIL_LINK] = { "link", "the device" },
	[DETAIL_OWNER] = { "owner", "the program" },
	[DETAIL_ACTION] = { "action", "do their part" },
	[DETAIL_COMPLETION] = { "completion", "for an unknown cause" },
	[DETAIL_SAME_MAC] = { "same_mac", "another address" },
	[DETAIL_ERROR] = { "error", "for an unknown cause" },
	[DETAIL_SILENCE] = { "silence", "some time" },
	[DETAIL_WHEN] = { "when", "in time" },
};

static const char *detail_text(enum detail_kind kind, const struct failure *failure)
{
	const struct id_info *id_info = &failure->id_info;

	switch (kind) {
	case DETAIL_PEER:
		return endpoint_text(&id_info->peer);
	case DETAIL_HOST:
		return id_info->peer.text;
	case DETAIL_LOCAL:
		return endpoint_text(&id_info->local);
	case DETAIL_SOURCE:
		return id_info->local.text;
	case DETAIL_PORT:
		return service_port_text(id_info);
	case DETAIL_SPORT:
		return number_text(id_info->local.port);
	case DETAIL_CODE:
		return number_text(failure->reject_code);
	case DETAIL_MTU:
		return number_text(id_info->path_mtu);
	case DETAIL_LARGEST:
		return number_text(failure->largest_packet);
	case DETAIL_NETDEV:
		return netdev_text(id_info->ifindex);
	case DETAIL_VRF:
		return netdev_text(id_info->vrf);
	case DETAIL_UNUSED_VRF:
		return netdev_text(failure->unused_vrf);
	case DETAIL_LINK:
		return id_info->device;
	case DETAIL_OWNER:
		return id_info->owner;
	case DETAIL_ACTION:
		return failure->action ?: "";
	case DETAIL_COMPLETION:
		return failure->completion ?: "";
	case DETAIL_SAME_MAC:
		return failure->same_mac;
	case DETAIL_ERROR:
		return failure->error ? strerror(failure->error) : "";
	case DETAIL_SILENCE:
		return failure->silence_ns ? format_duration(failure->silence_ns) : "";
	case DETAIL_WHEN:
		return time_waited_text(failure);
	}
	return "";
}

struct detail {
	const char *text;
	const char *phrase;	/* NULL if no detail has the name */
};

/* Look up the {name} at *@pattern, and move past it. */
static struct detail take_detail(const char **pattern, const struct failure *failure)
{
	const char *name = *pattern + 1;
	size_t length = strcspn(name, "}");
	enum detail_kind kind;

	*pattern = name + length + !!name[length];
	for (kind = 0; kind < ARRAY_SIZE(details); kind++)
		if (!strncmp(name, details[kind].name, length) && !details[kind].name[length])
			return (struct detail) { detail_text(kind, failure), details[kind].phrase };
	return (struct detail) { "", NULL };
}

static bool all_known(const char *pattern, const char *end, const struct failure *failure)
{
	while ((pattern = strchrnul(pattern, '{')) < end)
		if (!*take_detail(&pattern, failure).text)
			return false;
	return true;
}

struct writer {
	FILE *file;
	const struct failure *failure;
	bool has_begun;
	bool in_command;
	bool command_is_cut;
};

static void put_text(struct writer *writer, const char *text, size_t length)
{
	if (writer->command_is_cut)
		return;
	fwrite(text, 1, length, writer->file);
	writer->has_begun = true;
}

static void put_detail(struct writer *writer, struct detail detail)
{
	const char *text = *detail.text ? detail.text : detail.phrase ?: "it";

	if (!*detail.text && !writer->has_begun)
		fputc(toupper(*text++), writer->file);
	put_text(writer, text, strlen(text));
}

static void put_part(struct writer *writer, const char *pattern, const char *end);

/* Returns what follows the closing bracket. */
static const char *put_choice(struct writer *writer, const char *pattern)
{
	const char *bar = pattern + strcspn(pattern, "|]"), *end = strchrnul(bar, ']');

	if (all_known(pattern, bar, writer->failure))
		put_part(writer, pattern, bar);
	else if (bar < end)
		put_part(writer, bar + 1, end);
	return end + !!*end;
}

/* In a command, does the next word have a detail that is unknown? */
static bool word_is_unknown(const char *space, const struct failure *failure)
{
	return !all_known(space, space + 1 + strcspn(space + 1, " \"["), failure);
}

static void put_part(struct writer *writer, const char *pattern, const char *end)
{
	while (pattern < end) {
		if (*pattern == '"') {
			writer->in_command = !writer->in_command;
			writer->command_is_cut = false;
		} else if (*pattern == ' ' && writer->in_command) {
			writer->command_is_cut |= word_is_unknown(pattern, writer->failure);
		}
		if (*pattern == '[')
			pattern = put_choice(writer, pattern + 1);
		else if (*pattern == '{')
			put_detail(writer, take_detail(&pattern, writer->failure));
		else
			put_text(writer, pattern++, 1);
	}
}

void put_sentence(FILE *file, const char *pattern, const struct failure *failure)
{
	put_part(&(struct writer) { .file = file, .failure = failure }, pattern,
		 strchr(pattern, 0));
}

bool pattern_is_valid(const char *pattern)
{
	bool in_choice = false, in_command = false;

	while (*pattern) {
		if (*pattern == '{') {
			if (!take_detail(&pattern, &(struct failure) {}).phrase ||
			    pattern[-1] != '}')
				return false;
			continue;
		}
		if (*pattern == '}' || (in_choice ? *pattern == '[' : !!strchr("|]", *pattern)))
			return false;
		in_choice ^= *pattern == '[' || *pattern == ']';
		in_command ^= *pattern++ == '"';
	}
	return !in_choice && !in_command;
}
