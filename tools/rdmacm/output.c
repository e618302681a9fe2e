// SPDX-License-Identifier: GPL-2.0
/*
 * Print lists of records, either as one line of words for each record or as JSON. A list can have
 * 100,000 records, so the common fields are formatted without printf() and without allocating.
 */
#include <errno.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>

#include "rdmacm.h"

#define BUFFER_SIZE 65536

static struct {
	bool json;
	bool line_open;
	unsigned int record_depth;	/* in JSON, the number of containers around a record */
} out;

void output_set_format(bool json, bool pretty)
{
	static char buffer[BUFFER_SIZE];

	out.json = json;
	json_set_pretty(pretty);
	/* On a terminal too. A command that waits calls output_flush() first. */
	setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
}

bool output_is_json(void)
{
	return out.json;
}

void output_list(const char *name)
{
	if (!out.json)
		return;
	if (name && !json_depth())
		json_open_object(NULL);
	json_close_to(name ? 1 : 0);
	json_open_array(name);
	out.record_depth = json_depth();
}

static void end_line(void)
{
	if (out.line_open)
		putchar_unlocked('\n');
	out.line_open = false;
}

void output_record(void)
{
	end_line();
	if (!out.json)
		return;
	json_close_to(out.record_depth);
	json_open_object(NULL);
}

static void begin_word(void)
{
	if (out.line_open)
		putchar_unlocked(' ');
	out.line_open = true;
}

static void put_word(const char *word)
{
	if (!word)
		return;
	begin_word();
	print_text(word);
}

/* Names can contain terminal control sequences, or bytes that are not valid UTF-8. */
static bool is_plain(char c)
{
	return c >= ' ' && c <= '~' && c != '\\';
}

/* Write as \xNN each byte that is not printable ASCII, is a backslash or is in @also. */
char *escape(const char *text, const char *also)
{
	char *escaped = check_alloc(calloc(strlen(text) + 1, sizeof("\\xff"))), *end = escaped;

	for (; *text; text++) {
		if (is_plain(*text) && !strchr(also, *text))
			*end++ = *text;
		else
			end += sprintf(end, "\\x%02x", (unsigned char)*text);
	}
	return escaped;
}

/* Escape spaces too, or part of a name could pass for the fields that follow it. */
static void put_escaped_word(const char *text)
{
	for (; *text; text++) {
		if (is_plain(*text) && *text != ' ')
			putchar_unlocked(*text);
		else
			printf("\\x%02x", (unsigned char)*text);
	}
}

/* A JSON string holds the text that escape() gives. */
static void put_json_string(const char *key, const char *text)
{
	json_begin_value(key);
	putchar_unlocked('"');
	for (; *text; text++) {
		if (*text == '"')
			print_text("\\\"");
		else if (is_plain(*text))
			putchar_unlocked(*text);
		else
			printf("\\\\x%02x", (unsigned char)*text);
	}
	putchar_unlocked('"');
}

void output_string(const char *key, const char *label, const char *value)
{
	if (out.json) {
		put_json_string(key, value);
		return;
	}
	put_word(label);
	begin_word();
	put_escaped_word(value);
}

char *format_number(char *text, uint64_t value)
{
	char *end = text + 1, *digit;
	uint64_t rest;

	for (rest = value / 10; rest; rest /= 10)
		end++;
	*end = 0;
	for (digit = end; digit > text; value /= 10)
		*--digit = '0' + value % 10;
	return end;
}

void print_number(uint64_t value)
{
	char text[NUMBER_SIZE];

	format_number(text, value);
	print_text(text);
}

void output_number(const char *key, const char *label, uint64_t value)
{
	if (out.json) {
		json_begin_value(key);
	} else {
		put_word(label);
		putchar_unlocked(' ');
	}
	print_number(value);
}

/* In text, a flag is printed as its @label if it is set, and otherwise not at all. */
void output_flag(const char *key, const char *label, bool value)
{
	if (out.json) {
		json_begin_value(key);
		print_text(value ? "true" : "false");
	} else if (value) {
		put_word(label);
	}
}

void output_strings(const char *key, const char *label, const char * const *values, size_t count)
{
	size_t i;

	if (out.json) {
		json_open_array(key);
		for (i = 0; i < count; i++)
			put_json_string(NULL, values[i]);
		json_close_to(json_depth() - 1);
		return;
	}
	if (count)
		put_word(label);
	for (i = 0; i < count; i++) {
		char *escaped = escape(values[i], " ,");

		printf("%c%s", i ? ',' : ' ', escaped);
		free(escaped);
	}
}

/* This prints nothing in text. */
void output_numbers(const char *key, const uint64_t *values, size_t count)
{
	size_t i;

	if (!out.json)
		return;
	json_open_array(key);
	for (i = 0; i < count; i++)
		output_number(NULL, NULL, values[i]);
	json_close_to(json_depth() - 1);
}

/* Three significant digits, or all of a whole number that has more; no trailing zeros. */
const char *format_duration(uint64_t ns)
{
	static const struct {
		const char *name;
		uint64_t ns;
		uint64_t below_ns;
	} units[] = {
		{ "us", 1e3, 999.5e3 }, { "ms", 1e6, 999.5e6 }, { "s", 1e9, 120e9 },
		{ "min", 60e9, 120 * 60e9 }, { "h", 3600e9, 48 * 3600e9 }, { "d", 86400e9, 0 },
	};
	static char text[NUMBER_SIZE + sizeof(".123min")];
	uint64_t scale = 1, step, rounded;
	size_t i = 0;
	char *end;

	while (units[i].below_ns && ns >= units[i].below_ns)
		i++;
	for (step = units[i].ns; scale < 1000 && ns / step < 100; step /= 10)
		scale *= 10;
	rounded = ns / step + (2 * (ns % step) >= step);

	end = format_number(text, rounded / scale);
	if (rounded % scale)
		*end++ = '.';
	while ((rounded %= scale)) {
		scale /= 10;
		*end++ = '0' + rounded / scale;
	}
	stpcpy(end, units[i].name);
	return text;
}

void output_duration(const char *key, const char *label, uint64_t ns)
{
	if (out.json)
		output_number(key, NULL, ns / 1000);
	else
		output_string(key, label, format_duration(ns));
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
	end_line();
	json_close_to(0);
	out.record_depth = 0;
}

void output_abort(void)
{
	if (json_depth())
		__fpurge(stdout);
	fflush(stdout);
}

void output_flush(void)
{
	output_finish();
	if (fflush(stdout))
		die(EXIT_REFUSED, NULL, "cannot write the output: %s", strerror(errno));
}
