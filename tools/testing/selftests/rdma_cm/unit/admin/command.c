// SPDX-License-Identifier: GPL-2.0
/* A replacement for rdmacm's main.c, in which die() returns to the test instead of exiting. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "command.h"

char error_message[256];

/*
 * rdmacm relies on exit() to release @request and @reader. Here they would leak, so the linker's
 * --wrap lets us record and release them.
 */
static struct running {
	jmp_buf ended;
	enum exit_status status;
	struct request *request;
	struct line_reader *reader;
} running;

typeof(request_new) __real_request_new;
typeof(next_line) __real_next_line;
typeof(reader_close) __real_reader_close;

struct request *__wrap_request_new(uint8_t command, uint16_t flags)
{
	running.request = __real_request_new(command, flags);
	return running.request;
}

bool __wrap_next_line(struct line_reader *reader, struct words *line)
{
	running.reader = reader;
	return __real_next_line(reader, line);
}

void __wrap_reader_close(struct line_reader *reader)
{
	running.reader = NULL;
	__real_reader_close(reader);
}

void die(enum exit_status status, const char *where, const char *format, ...)
{
	int len = snprintf(error_message, sizeof(error_message), "%.64s: ", where ?: "");
	va_list args;

	va_start(args, format);
	vsnprintf(error_message + len, sizeof(error_message) - len, format, args);
	va_end(args);
	if (running.reader) {
		reader_close(running.reader);
		request_free(running.request);
	}
	running.status = status;
	longjmp(running.ended, 1);
}

void *check_alloc(void *allocated)
{
	if (!allocated)
		abort();
	return allocated;
}

int run_command(struct words *words, const struct command *commands, const char *usage)
{
	while (!take_if(words, commands->name))
		commands++;
	return commands->run(words);
}

static enum exit_status run(int (*object)(struct words *words), char *verb)
{
	running = (struct running) {};
	*error_message = 0;
	if (setjmp(running.ended))
		return running.status;
	return object(&(struct words) { &verb, &verb + 1 });
}

enum exit_status restore(int (*object)(struct words *words), const void *bytes, size_t len)
{
	FILE *real = stdin;
	enum exit_status status;

	stdin = check_alloc(fmemopen((void *)bytes, len, "r"));
	status = run(object, "restore");
	stdin = real;
	return status;
}

char *save(int (*object)(struct words *words))
{
	FILE *real = stdout;
	enum exit_status status;
	size_t size;
	char *text;

	stdout = check_alloc(open_memstream(&text, &size));
	status = run(object, "save");
	fclose(stdout);
	stdout = real;
	if (status == EXIT_OK)
		return text;
	free(text);
	return NULL;
}
