/* SPDX-License-Identifier: GPL-2.0 */
/* Commands and files of words, as all of our tools read them. */
#ifndef TOOLS_TEXT_H
#define TOOLS_TEXT_H

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#endif

#define WORD_SPACES		" \t\r\n\f\v"
#define MAX_WORDS		64

/* As in iproute2. */
enum exit_status {
	EXIT_OK,
	EXIT_SYNTAX,
	EXIT_REFUSED,
};

/* What is left of a command line, or of a line of a file. */
struct words {
	char **next;
	char **end;
	const char *where;	/* "FILE:LINE", or NULL */
};

/* An address, or a prefix. */
struct address {
	size_t size;		/* 4 or 16 */
	unsigned char bytes[sizeof(struct in6_addr)];
	unsigned int prefix_len;
	unsigned int scope;
};

/* Set @file and @name, and zero the rest. */
struct line_reader {
	FILE *file;
	const char *name;
	unsigned long number;
	char *line;
	size_t line_size;
	char *unread, *end;	/* within @line */
	char *where;
	char *words[MAX_WORDS];
};

/* The program has these two. */
[[gnu::format(printf, 3, 4), gnu::noreturn]]
void die(enum exit_status status, const char *where, const char *format, ...);
void *check_alloc(void *allocated);

/* words.c; a take_*() calls die() if the word is missing or wrong */
bool has_word(const struct words *words);
const char *take_word(struct words *words, const char *what);
bool take_if(struct words *words, const char *keyword);
void take_keyword(struct words *words, const char *keyword);
void take_end(struct words *words);
struct address take_address(struct words *words, bool may_have_scope);
struct address take_prefix(struct words *words);
struct address take_exact_prefix(struct words *words);
uint64_t take_time(struct words *words, bool *lacks_unit);
unsigned int take_time_within(struct words *words, unsigned int min_ms, unsigned int max_ms,
			      bool *lacks_unit);
bool parse_number(const char *text, unsigned long max, unsigned int *number);
bool parse_address(const char *text, size_t length, struct address *address);

/* lines.c */
bool next_line(struct line_reader *reader, struct words *line);
void reader_close(struct line_reader *reader);

#endif
