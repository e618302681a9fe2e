// SPDX-License-Identifier: GPL-2.0
/* A file as lines of words, where # at a word's start begins a comment. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "text.h"

#define BYTE_ORDER_MARK	"\xef\xbb\xbf"

/* Any more words than a line can have are left for take_end() to find. */
static struct words split(struct reader *reader, char *text)
{
	struct words line = { reader->words, reader->words, reader->where };
	char *word, *rest;

	for (word = strtok_r(text, WORD_SPACES, &rest);
	     word && *word != '#' && line.end < reader->words + MAX_WORDS;
	     word = strtok_r(NULL, WORD_SPACES, &rest))
		*line.end++ = word;
	return line;
}

static void count_line(struct reader *reader)
{
	char *where;

	if (asprintf(&where, "%s:%lu", reader->name, ++reader->number) < 0)
		must(NULL);
	free(reader->where);
	reader->where = where;
}

/* A line ends in LF, CR LF or CR. NULL at the end of the file. */
static char *read_line(struct reader *reader)
{
	char *text, *end;

	if (reader->unread == reader->end) {
		ssize_t length = getline(&reader->line, &reader->room, reader->file);

		if (length < 0)
			return NULL;
		reader->unread = reader->line;
		reader->end = reader->line + length;
	}
	count_line(reader);
	text = reader->unread;
	end = text + strcspn(text, "\r\n");
	if (!*end && end != reader->end)
		die(EXIT_SYNTAX, reader->where, "not plain text; save the file as UTF-8");
	reader->unread = end + (strncmp(end, "\r\n", 2) ? !!*end : 2);
	*end = 0;
	return text;
}

/* The next line that has a word. False at the end. */
bool next_line(struct reader *reader, struct words *line)
{
	char *text;

	while ((text = read_line(reader))) {
		/* Files that were joined have more than one. */
		if (!strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
			text += strlen(BYTE_ORDER_MARK);
		*line = split(reader, text);
		if (has_word(line))
			return true;
	}
	if (ferror(reader->file))
		die(EXIT_SYNTAX, reader->name, "%s", strerror(errno));
	return false;
}

void reader_close(struct reader *reader)
{
	fclose(reader->file);
	free(reader->line);
	free(reader->where);
}
