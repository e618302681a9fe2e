// SPDX-License-Identifier: GPL-2.0
/*
 * What the objects that are settings share: sending one change to the kernel, and saving and
 * restoring all of an object's settings.
 *
 * The first line of a saved file names the object and the format, so that restoring an empty or a
 * wrong file does not wipe out the settings.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "rdmacm.h"

#define FORMAT		"1"

void put_prefix(struct request *request, struct words *words)
{
	struct address prefix = take_prefix(words);
	uint8_t len = prefix.prefix_len;

	request_mark_source(request, words->where, words->next[-1]);
	request_put(request, RDMA_CM_A_PREFIX, prefix.bytes, prefix.size);
	request_put(request, RDMA_CM_A_PREFIX_LEN, &len, sizeof(len));
}

/* @put, unless NULL, turns the command's words into attributes. */
int send_change(uint8_t command, bool replace, struct words *words,
		void (*put)(struct request *request, struct words *words))
{
	struct request *request = request_new(command, 0);

	if (replace)
		request_put(request, RDMA_CM_A_REPLACE, "", 0);
	if (put)
		put(request, words);
	take_end(words);
	request_run(request, NULL, NULL);
	return EXIT_OK;
}

/*
 * The output is collected first and written only if it is complete. A file with nothing but its
 * first line is valid, and restoring it would clear all settings.
 */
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

/* Parse a saved file into one request, which replaces all settings of the object. */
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
