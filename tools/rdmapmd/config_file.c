// SPDX-License-Identifier: GPL-2.0
/*
 * Turn the bytes of a configuration file into a struct config, or into an error. A failed reload
 * must not end the daemon, so die() here jumps back into config_parse().
 */
#include <errno.h>
#include <iconv.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "config.h"
#include "text.h"

/* Everything that config_parse() has allocated, so that it can clean up after a die(). */
static struct parse_state {
	jmp_buf failed;
	struct config_error *error;
	struct config *config;
	char *text;
	struct line_reader reader;
} parse;

void die(enum exit_status status, const char *where, const char *format, ...)
{
	va_list args;

	parse.error->line = parse.reader.number;
	va_start(args, format);
	vsnprintf(parse.error->cause, sizeof(parse.error->cause), format, args);
	va_end(args);
	longjmp(parse.failed, 1);
}

void *check_alloc(void *allocated)
{
	if (!allocated)
		die(EXIT_REFUSED, NULL, "%s", strerror(ENOMEM));
	return allocated;
}

/*
 * Copy @bytes to @text, converting them if they begin with a UTF-16 byte order mark. @text has
 * room for twice @len. Returns the new length.
 */
static size_t decode_to_utf8(const char *bytes, size_t len, char *text)
{
	char *in = (char *)bytes, *out = text;
	size_t out_left = 2 * len;
	iconv_t converter;

	if (len < 2 || (memcmp(bytes, "\xff\xfe", 2) && memcmp(bytes, "\xfe\xff", 2))) {
		memcpy(text, bytes, len);
		return len;
	}
	converter = iconv_open("UTF-8", "UTF-16");
	if (converter != (iconv_t)-1) {
		iconv(converter, &in, &len, &out, &out_left);
		iconv_close(converter);
	}
	if (len)
		die(EXIT_SYNTAX, NULL, "cannot be read as UTF-16; save the file as UTF-8");
	return out - text;
}

static void read_bytes(const char *bytes, size_t len)
{
	if (len > CONFIG_MAX_SIZE)
		die(EXIT_SYNTAX, NULL, "the file is larger than %d bytes", CONFIG_MAX_SIZE);
	parse.config = check_alloc(calloc(1, sizeof(*parse.config)));
	parse.text = check_alloc(calloc(2 * len + 1, 1));
	len = decode_to_utf8(bytes, len, parse.text);
	parse.reader.file = check_alloc(fmemopen(parse.text, len, "r"));
	config_read_lines(parse.config, &parse.reader);
}

struct config *config_parse(const char *bytes, size_t len, struct config_error *error)
{
	*error = (struct config_error) {};
	parse = (struct parse_state) { .error = error, .reader.name = "" };
	if (setjmp(parse.failed)) {
		free(parse.config);
		parse.config = NULL;
	} else {
		read_bytes(bytes, len);
	}
	if (parse.reader.file)
		reader_close(&parse.reader);
	free(parse.text);
	return parse.config;
}
