// SPDX-License-Identifier: GPL-2.0
/* Write JSON to standard output as it is produced, so that a long list needs no memory. */
#include "rdmacm.h"

#define MAX_DEPTH 8

static struct {
	bool pretty;
	bool has_members;	/* the innermost open array or object */
	unsigned int depth;
	char closers[MAX_DEPTH];
} json;

void json_set_pretty(bool pretty)
{
	json.pretty = pretty;
}

unsigned int json_depth(void)
{
	return json.depth;
}

static void break_line(void)
{
	unsigned int i;

	putchar_unlocked('\n');
	for (i = 0; i < json.depth; i++)
		print_text("  ");
}

void json_begin_value(const char *key)
{
	if (!json.depth)
		return;
	if (json.has_members)
		putchar_unlocked(',');
	json.has_members = true;
	if (json.pretty)
		break_line();
	if (!key)
		return;
	putchar_unlocked('"');
	print_text(key);
	print_text(json.pretty ? "\": " : "\":");
}

static void open_container(const char *key, char opener, char closer)
{
	json_begin_value(key);
	putchar_unlocked(opener);
	json.closers[json.depth++] = closer;
	json.has_members = false;
}

void json_open_array(const char *key)
{
	open_container(key, '[', ']');
}

void json_open_object(const char *key)
{
	open_container(key, '{', '}');
}

void json_close_to(unsigned int depth)
{
	while (json.depth > depth) {
		json.depth--;
		if (json.pretty && json.has_members)
			break_line();
		putchar_unlocked(json.closers[json.depth]);
		json.has_members = true;
		if (!json.depth)
			putchar_unlocked('\n');
	}
}

void json_embed(const char *key, const char *text)
{
	json_begin_value(key);
	/* Only a pretty value has line breaks, and the last one just ends the value. */
	for (; *text; text++) {
		if (*text != '\n')
			putchar_unlocked(*text);
		else if (text[1])
			break_line();
	}
}

void json_reset(void)
{
	json.depth = 0;
}
