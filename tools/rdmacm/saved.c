// SPDX-License-Identifier: GPL-2.0
/*
 * Saved settings, format 1: lines of words, where # at a word's start begins a
 * comment. The first line says what the file holds, so that an empty or a wrong
 * one does not wipe out what is set.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "rdmacm.h"

#define FORMAT		"1"
#define MAX_WORDS	8
#define BYTE_ORDER_MARK	"\xef\xbb\xbf"

struct reader {
	FILE *file;
	const char *name;
	unsigned long number;
	char *line;
	size_t room;
	char *where;
	char *words[MAX_WORDS];
};

/* Nothing is written until all is known: a heading alone would restore to nothing. */
int saved_write(struct words *words, const char *object, void (*put_lines)(FILE *file))
{
	size_t size;
	char *text;
	FILE *file;

	take_end(words);
	if (output_is_json())
		die(EXIT_SYNTAX, NULL, "a saved file is text; \"%s show\" has JSON", object);
	file = must(open_memstream(&text, &size));
	fprintf(file, "rdmacm %s format %s\n", object, FORMAT);
	put_lines(file);
	if (fclose(file))
		must(NULL);
	fputs(text, stdout);
	free(text);
	return EXIT_OK;
}

/* Any more words than a line can have are left for take_end() to find. */
static struct words split(struct reader *reader, char *text)
{
	struct words line = { reader->words, reader->words, reader->where };
	char *word, *rest;

	for (word = strtok_r(text, SAVED_SPACES, &rest);
	     word && *word != '#' && line.end < reader->words + MAX_WORDS;
	     word = strtok_r(NULL, SAVED_SPACES, &rest))
		*line.end++ = word;
	return line;
}

/* The next line that has a word. False at the end. */
static bool next_line(struct reader *reader, struct words *line)
{
	ssize_t length;
	char *text, *end;

	while ((length = getline(&reader->line, &reader->room, reader->file)) >= 0) {
		text = reader->line;
		free(reader->where);
		if (asprintf(&reader->where, "%s:%lu", reader->name, ++reader->number) < 0)
			must(NULL);
		if ((size_t)length != strlen(text))
			die(EXIT_SYNTAX, reader->where, "not plain text; save the file as UTF-8");
		/* Behind a comment, lines that end in CR alone would go unnoticed. */
		end = strchrnul(text, '\r');
		if (end[strspn(end, "\r\n")])
			die(EXIT_SYNTAX, reader->where, "lines must end in LF or CR LF, not in CR");
		if (reader->number == 1 && !strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
			text += strlen(BYTE_ORDER_MARK);
		*line = split(reader, text);
		if (has_word(line))
			return true;
	}
	if (ferror(reader->file))
		die(EXIT_SYNTAX, reader->name, "%s", strerror(errno));
	return false;
}

static void read_heading(struct reader *reader, const char *object)
{
	struct words line = { .where = reader->name };

	if (!next_line(reader, &line) || !take_if(&line, "rdmacm") || !take_if(&line, object) ||
	    !take_if(&line, "format"))
		die(EXIT_SYNTAX, reader->where ?: reader->name,
		    "the file does not begin with \"rdmacm %s format %s\"", object, FORMAT);
	if (!take_if(&line, FORMAT))
		die(EXIT_SYNTAX, line.where, "format \"%s\" is unknown; this version reads %s",
		    take_word(&line, "the format's number"), FORMAT);
	take_end(&line);
}

/* The file takes the place of all that is set, in one request. */
int saved_restore(struct words *words, const char *object, uint8_t command,
		  void (*read_line)(struct request *request, struct words *line))
{
	struct reader reader = { .file = stdin, .name = "(standard input)" };
	struct request *request = request_new(command, 0);
	struct words line;

	if (has_word(words) && !take_if(words, "-")) {
		reader.name = take_word(words, "a file");
		reader.file = fopen(reader.name, "re");
		if (!reader.file)
			die(EXIT_SYNTAX, reader.name, "%s", strerror(errno));
	}
	take_end(words);
	read_heading(&reader, object);
	while (next_line(&reader, &line)) {
		read_line(request, &line);
		take_end(&line);
	}
	fclose(reader.file);
	free(reader.line);
	free(reader.where);
	request_run(request, NULL, NULL);
	return EXIT_OK;
}
