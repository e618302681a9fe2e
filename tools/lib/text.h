/* SPDX-License-Identifier: GPL-2.0 */
/* The parser that all of our tools use for command lines and for configuration files. */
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

/* The exit statuses have the same meanings as in iproute2. */
enum exit_status {
	EXIT_OK,
	EXIT_SYNTAX,
	EXIT_REFUSED,
};

/* The words of a command line, or of one line of a file, that have not been parsed yet. */
struct words {
	char **next;
	char **end;
	const char *where;	/* "FILE:LINE", or NULL */
};

/* An IPv4 or IPv6 address or prefix. */
struct address {
	size_t size;		/* 4 or 16 */
	unsigned char bytes[sizeof(struct in6_addr)];
	unsigned int prefix_len;
	unsigned int scope;
};

/* Reads a file line by line. The caller sets @file and @name, and zeroes the rest. */
struct line_reader {
	FILE *file;
	const char *name;
	unsigned long number;
	char *line;
	size_t line_size;
	char *unread, *end;	/* the part of @line that is still to be returned */
	char *where;
	char *words[MAX_WORDS];
};

/*
 * Each program defines these two. die() reports an error, found at @where, and does not return.
 * check_alloc() returns its argument, or calls die() if that is NULL.
 */
[[gnu::format(printf, 3, 4), gnu::noreturn]]
void die(enum exit_status status, const char *where, const char *format, ...);
void *check_alloc(void *allocated);

/* words.c; the take_*() functions consume words, and call die() if one is missing or wrong */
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
