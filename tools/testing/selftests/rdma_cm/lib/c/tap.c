// SPDX-License-Identifier: GPL-2.0
/* Numbers the cases of a program, and prints them as TAP. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "tap.h"

static unsigned int cases, failed_cases;

void tap_begin(void)
{
	/* A sanitizer ends a program without flushing, and fork() would copy a full buffer. */
	setlinebuf(stdout);
	puts("TAP version 13");
}

__printf(2, 0) static void print_line(const char *prefix, const char *fmt, va_list args)
{
	fputs(prefix, stdout);
	vprintf(fmt, args);
	putchar('\n');
}

void tap_diagnose(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	print_line("# ", fmt, args);
	va_end(args);
}

void tap_result(bool passed, const char *name)
{
	printf("%s %u %s\n", passed ? "ok" : "not ok", ++cases, name);
	failed_cases += !passed;
}

int tap_end(void)
{
	printf("1..%u\n", cases);
	return failed_cases ? EXIT_FAILURE : EXIT_SUCCESS;
}

void tap_bail_out(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	print_line("Bail out! ", fmt, args);
	va_end(args);
	exit(EXIT_FAILURE);
}
