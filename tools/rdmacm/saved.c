// SPDX-License-Identifier: GPL-2.0
/*
 * Saved settings, format 1. The first line says what the file holds, so that an
 * empty or a wrong one does not wipe out what is set.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "rdmacm.h"

#define FORMAT		"1"

/* Nothing is written until all is known: a heading alone would restore to nothing. */
int settings_save(struct words *words, const char *object, void (*put_lines)(FILE *file))
{
	size_t size;
	char *text;
	FILE *file;

	take_end(words);
	if (output_is_json())
		die(EXIT_SYNTAX, NULL, "a saved file is text; \"%s show\" has JSON", object);
	file = check_alloc(open_memstream(&text, &size));
	fprintf(file, "rdmacm %s format %s\n", object, FORMAT);
	put_lines(file);
	if (fclose(file))
		check_alloc(NULL);
	fputs(text, stdout);
	free(text);
	return EXIT_OK;
}

static void read_heading(struct line_reader *reader, const char *object)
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
struct request *settings_read(struct words *words, const char *object, uint8_t command,
			      void (*read_line)(struct request *request, struct words *line))
{
	struct line_reader reader = { .file = stdin, .name = "(standard input)" };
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
	reader_close(&reader);
	return request;
}

int settings_restore(struct words *words, const char *object, uint8_t command,
		     void (*read_line)(struct request *request, struct words *line))
{
	request_run(settings_read(words, object, command, read_line), NULL, NULL);
	return EXIT_OK;
}
