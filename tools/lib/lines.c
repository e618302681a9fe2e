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

/* The next line that has a word. False at the end. */
bool next_line(struct reader *reader, struct words *line)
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

void reader_close(struct reader *reader)
{
	fclose(reader->file);
	free(reader->line);
	free(reader->where);
}
