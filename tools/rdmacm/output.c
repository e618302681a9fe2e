// SPDX-License-Identifier: GPL-2.0
/* Lists of records: a line of words for each, or JSON. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <json-c/json.h>

#include "rdmacm.h"

static struct {
	bool json;
	bool pretty;
	bool line_open;
	struct json_object *root;
	struct json_object *list;
	struct json_object *record;
} out;

void output_choose(bool json, bool pretty)
{
	out.json = json;
	out.pretty = pretty;
}

bool output_is_json(void)
{
	return out.json;
}

void output_list(const char *name)
{
	if (!out.json)
		return;
	out.list = must(json_object_new_array());
	if (!name) {
		out.root = out.list;
		return;
	}
	out.root = out.root ?: must(json_object_new_object());
	json_object_object_add(out.root, name, out.list);
}

static void end_line(void)
{
	if (out.line_open)
		putchar('\n');
	out.line_open = false;
}

void output_record(void)
{
	end_line();
	if (!out.json)
		return;
	out.record = must(json_object_new_object());
	json_object_array_add(out.list, out.record);
}

static void put_word(const char *word)
{
	if (word)
		printf("%s%s", out.line_open ? " " : "", word);
	out.line_open |= !!word;
}

/* An interface's name can hold bytes that a terminal acts on, or that are no UTF-8. */
static char *escape(const char *text)
{
	char *escaped = must(calloc(strlen(text) + 1, sizeof("\\xff"))), *end = escaped;

	for (; *text; text++) {
		if (isascii(*text) && isprint(*text) && *text != '\\')
			*end++ = *text;
		else
			end += sprintf(end, "\\x%02x", (unsigned char)*text);
	}
	return escaped;
}

void output_string(const char *key, const char *label, const char *value)
{
	char *escaped = escape(value);

	if (!out.json) {
		put_word(label);
		put_word(escaped);
	} else {
		json_object_object_add(out.record, key, must(json_object_new_string(escaped)));
	}
	free(escaped);
}

void output_number(const char *key, const char *label, uint64_t value)
{
	if (out.json) {
		json_object_object_add(out.record, key, must(json_object_new_uint64(value)));
		return;
	}
	put_word(label);
	printf(" %llu", (unsigned long long)value);
}

/* In text, @label alone, and only if @value. */
void output_flag(const char *key, const char *label, bool value)
{
	if (out.json)
		json_object_object_add(out.record, key, must(json_object_new_boolean(value)));
	else if (value)
		put_word(label);
}

void output_strings(const char *key, const char *label, const char * const *values, size_t count)
{
	struct json_object *array;
	size_t i;

	if (!out.json) {
		put_word(label);
		for (i = 0; i < count; i++)
			printf("%c%s", i ? ',' : ' ', values[i]);
		return;
	}
	array = must(json_object_new_array());
	for (i = 0; i < count; i++)
		json_object_array_add(array, must(json_object_new_string(values[i])));
	json_object_object_add(out.record, key, array);
}

void output_finish(void)
{
	int style = out.pretty ? JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED : 0;

	end_line();
	if (out.root)
		puts(json_object_to_json_string_ext(out.root,
						    style | JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(out.root);
}
