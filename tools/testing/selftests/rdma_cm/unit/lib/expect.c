// SPDX-License-Identifier: GPL-2.0
/* Counts the checks of each case, and describes those that fail. */
#include <stdarg.h>
#include <stdio.h>

#include "expect.h"

/* One fault can fail a million checks. */
#define MAX_REPORTS 8

static char name[128], place[128];
static unsigned long checks, failed_checks;
static bool in_case;

static void end_case(void)
{
	if (!checks)
		tap_diagnose("nothing was checked");
	if (failed_checks > MAX_REPORTS)
		tap_diagnose("%lu of %lu checks failed", failed_checks, checks);
	tap_result(checks && !failed_checks, name);
	checks = 0;
	failed_checks = 0;
}

void tap_case(const char *fmt, ...)
{
	va_list args;

	if (in_case)
		end_case();
	else
		tap_begin();
	in_case = true;
	place[0] = '\0';
	va_start(args, fmt);
	vsnprintf(name, sizeof(name), fmt, args);
	va_end(args);
}

void tap_at(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vsnprintf(place, sizeof(place), fmt, args);
	va_end(args);
}

bool tap_case_has_failed(void)
{
	return failed_checks;
}

int tap_done(void)
{
	end_case();
	return tap_end();
}

/* Counts a check. Returns true if it has failed and is still to be described. */
static bool must_report(bool passed)
{
	checks++;
	return !passed && ++failed_checks <= MAX_REPORTS;
}

#define REPORT(file, line, fmt, ...) \
	tap_diagnose("%s:%d: %s%s" fmt, file, line, place, place[0] ? ": " : "", __VA_ARGS__)

bool tap_true(const char *file, int line, const char *what, bool cond)
{
	if (must_report(cond))
		REPORT(file, line, "%s is false", what);
	return cond;
}

bool tap_equal(const char *file, int line, const char *what, long long got, long long want)
{
	if (must_report(got == want))
		REPORT(file, line, "%s is %lld, not %lld", what, got, want);
	return got == want;
}

bool tap_range(const char *file, int line, const char *what, long long got, long long lo,
	       long long hi)
{
	bool passed = got >= lo && got <= hi;

	if (must_report(passed))
		REPORT(file, line, "%s is %lld, not %lld to %lld", what, got, lo, hi);
	return passed;
}

bool tap_memory(const char *file, int line, const char *what, const void *got, const void *want,
		size_t len)
{
	const u8 *g = got, *w = want;
	size_t i = 0;

	while (i < len && g[i] == w[i])
		i++;
	if (must_report(i == len))
		REPORT(file, line, "byte %zu of %s is 0x%02x, not 0x%02x", i, what, g[i], w[i]);
	return i == len;
}
