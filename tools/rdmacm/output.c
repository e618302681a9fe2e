// SPDX-License-Identifier: GPL-2.0
/* Print lists of records, either as one line of words for each record or as JSON. */
#include <ctype.h>
#include <errno.h>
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

void output_set_format(bool json, bool pretty)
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
	out.list = check_alloc(json_object_new_array());
	if (!name) {
		out.root = out.list;
		return;
	}
	out.root = out.root ?: check_alloc(json_object_new_object());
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
	out.record = check_alloc(json_object_new_object());
	if (out.list)
		json_object_array_add(out.list, out.record);
	else
		out.root = out.record;
}

static void put_word(const char *word)
{
	if (word)
		printf("%s%s", out.line_open ? " " : "", word);
	out.line_open |= !!word;
}

/*
 * Write as \xNN each byte that is not printable ASCII, is a backslash or is in @also. Names can
 * contain terminal control sequences, or bytes that are not valid UTF-8.
 */
char *escape(const char *text, const char *also)
{
	char *escaped = check_alloc(calloc(strlen(text) + 1, sizeof("\\xff"))), *end = escaped;

	for (; *text; text++) {
		if (isascii(*text) && isprint(*text) && *text != '\\' && !strchr(also, *text))
			*end++ = *text;
		else
			end += sprintf(end, "\\x%02x", (unsigned char)*text);
	}
	return escaped;
}

void output_string(const char *key, const char *label, const char *value)
{
	/* Escape spaces in text, or part of a name could pass for the fields that follow it. */
	char *escaped = escape(value, out.json ? "" : " ");

	if (!out.json) {
		put_word(label);
		put_word(escaped);
	} else {
		json_object_object_add(out.record, key,
				       check_alloc(json_object_new_string(escaped)));
	}
	free(escaped);
}

void output_number(const char *key, const char *label, uint64_t value)
{
	if (out.json) {
		json_object_object_add(out.record, key, check_alloc(json_object_new_uint64(value)));
		return;
	}
	put_word(label);
	printf(" %llu", (unsigned long long)value);
}

/* In text, a flag is printed as its @label if it is set, and otherwise not at all. */
void output_flag(const char *key, const char *label, bool value)
{
	if (out.json)
		json_object_object_add(out.record, key,
				       check_alloc(json_object_new_boolean(value)));
	else if (value)
		put_word(label);
}

void output_strings(const char *key, const char *label, const char * const *values, size_t count)
{
	struct json_object *array = NULL;
	size_t i;

	if (out.json) {
		array = check_alloc(json_object_new_array());
		json_object_object_add(out.record, key, array);
	} else if (count) {
		put_word(label);
	}
	for (i = 0; i < count; i++) {
		char *escaped = escape(values[i], array ? "" : " ,");

		if (array)
			json_object_array_add(array, check_alloc(json_object_new_string(escaped)));
		else
			printf("%c%s", i ? ',' : ' ', escaped);
		free(escaped);
	}
}

/* This prints nothing in text. */
void output_numbers(const char *key, const uint64_t *values, size_t count)
{
	struct json_object *array;
	size_t i;

	if (!out.json)
		return;
	array = check_alloc(json_object_new_array());
	for (i = 0; i < count; i++)
		json_object_array_add(array, check_alloc(json_object_new_uint64(values[i])));
	json_object_object_add(out.record, key, array);
}

char *format_duration(uint64_t ns)
{
	static const struct {
		const char *name;
		double ns;
		double below;
	} units[] = {
		{ "us", 1e3, 999.5 }, { "ms", 1e6, 999.5 }, { "s", 1e9, 120 },
		{ "min", 60e9, 120 }, { "h", 3600e9, 48 }, { "d", 86400e9, 0 },
	};
	size_t i = 0;
	double value;
	char *text;

	while (units[i].below && ns / units[i].ns >= units[i].below)
		i++;
	value = ns / units[i].ns;
	if (asprintf(&text, value < 1000 - 0.5 ? "%.3g%s" : "%.0f%s", value, units[i].name) < 0)
		check_alloc(NULL);
	return text;
}

void output_duration(const char *key, const char *label, uint64_t ns)
{
	char *text;

	if (out.json) {
		output_number(key, NULL, ns / 1000);
		return;
	}
	text = format_duration(ns);
	output_string(key, label, text);
	free(text);
}

void output_sentence(const char *key, const char *sentence)
{
	char *escaped;

	if (out.json) {
		output_string(key, NULL, sentence);
		return;
	}
	end_line();
	escaped = escape(sentence, "");
	printf("    %s\n", escaped);
	free(escaped);
}

void output_finish(void)
{
	int style = out.pretty ? JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED : 0;

	end_line();
	if (out.root)
		puts(json_object_to_json_string_ext(out.root,
						    style | JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(out.root);
	out.root = NULL;
}

void output_flush(void)
{
	output_finish();
	if (fflush(stdout))
		die(EXIT_REFUSED, NULL, "cannot write the output: %s", strerror(errno));
}
