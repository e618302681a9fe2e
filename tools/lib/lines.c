// SPDX-License-Identifier: GPL-2.0
/*
 * Read a text file as lines of words. A # begins a comment, and a no-break space counts as a
 * space.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "text.h"

#define BYTE_ORDER_MARK	"\xef\xbb\xbf"
/* This often arrives in text that is pasted from a web page. */
#define NO_BREAK_SPACE	"\xc2\xa0"

static size_t space_length(const char *text)
{
	if (!strncmp(text, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)))
		return strlen(NO_BREAK_SPACE);
	return *text && strchr(WORD_SPACES, *text);
}

/*
 * The length of a word of the form DEVICE/PORT, or 0 if @text does not begin with one. Such a
 * word is recognized by its ending, because a device's name may contain # or a no-break space.
 */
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

/*
 * Split @text in place. A line with MAX_WORDS words or more is cut short; no valid line is that
 * long, so take_end() then reports the surplus.
 */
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

/* Returns the next line, or NULL at the end of the file. A line ends in LF, CR LF or CR. */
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

/* Fetch the next line that has at least one word. Returns false at the end of the file. */
bool next_line(struct line_reader *reader, struct words *line)
{
	char *text;

	while ((text = read_line(reader))) {
		/* A byte order mark can begin any line if files have been concatenated. */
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
