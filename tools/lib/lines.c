// SPDX-License-Identifier: GPL-2.0
/* A file as lines of words, where # begins a comment and a no-break space is a space. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "text.h"

#define BYTE_ORDER_MARK	"\xef\xbb\xbf"
/* As pasted from a web page. */
#define NO_BREAK_SPACE	"\xc2\xa0"

static size_t space_length(const char *text)
{
	if (!strncmp(text, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)))
		return strlen(NO_BREAK_SPACE);
	return *text && strchr(WORD_SPACES, *text);
}

/* A device's name may hold # or a no-break space. DEVICE/PORT is known by its end. */
static size_t port_name_length(const char *text)
{
	size_t length = strcspn(text, WORD_SPACES), slash = strcspn(text, "/");

	return slash + 1 < length && strspn(text + slash + 1, "0123456789") == length - slash - 1 ?
	       length : 0;
}

static size_t word_length(const struct words *line, const char *text)
{
	size_t length = 0;

	if (*text != '#' && line->end - line->next == 1 && !strcasecmp(*line->next, "link"))
		length = port_name_length(text);
	while (text[length] && text[length] != '#' && !space_length(text + length))
		length++;
	return length;
}

/* Any more words than a line can have are left for take_end() to find. */
static struct words split_line(struct line_reader *reader, char *text)
{
	struct words line = { reader->words, reader->words, reader->where };
	size_t length, space;

	while (line.end < reader->words + MAX_WORDS) {
		while ((space = space_length(text)))
			text += space;
		length = word_length(&line, text);
		if (!length)
			break;
		*line.end++ = text;
		space = space_length(text + length);
		text[length] = 0;
		text += length + space;
	}
	return line;
}

static void advance_line_number(struct line_reader *reader)
{
	char *where;

	if (asprintf(&where, "%s:%lu", reader->name, ++reader->number) < 0)
		check_alloc(NULL);
	free(reader->where);
	reader->where = where;
}

/* A line ends in LF, CR LF or CR. NULL at the end of the file. */
static char *read_line(struct line_reader *reader)
{
	char *text, *end;

	if (reader->unread == reader->end) {
		ssize_t length = getline(&reader->line, &reader->line_size, reader->file);

		if (length < 0)
			return NULL;
		reader->unread = reader->line;
		reader->end = reader->line + length;
	}
	advance_line_number(reader);
	text = reader->unread;
	end = text + strcspn(text, "\r\n");
	if (!*end && end != reader->end)
		die(EXIT_SYNTAX, reader->where, "not plain text; save the file as UTF-8");
	reader->unread = end + (strncmp(end, "\r\n", 2) ? !!*end : 2);
	*end = 0;
	return text;
}

/* The next line that has a word. False at the end. */
bool next_line(struct line_reader *reader, struct words *line)
{
	char *text;

	while ((text = read_line(reader))) {
		/* Files that were joined have more than one. */
		if (!strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
			text += strlen(BYTE_ORDER_MARK);
		*line = split_line(reader, text);
		if (has_word(line))
			return true;
	}
	if (ferror(reader->file))
		die(EXIT_SYNTAX, reader->name, "%s", strerror(errno));
	return false;
}

void reader_close(struct line_reader *reader)
{
	fclose(reader->file);
	free(reader->line);
	free(reader->where);
}
