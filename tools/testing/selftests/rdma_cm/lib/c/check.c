// SPDX-License-Identifier: GPL-2.0
/* The assertions and clocks of check.h. */
#include <poll.h>
#include <stdarg.h>
#include <time.h>

#include "check.h"

void fail(const char *where, const char *fmt, ...)
{
	char text[512];
	va_list ap;

	va_start(ap, fmt);
	vsnprintf(text, sizeof(text), fmt, ap);
	va_end(ap);
	dprintf(STDERR_FILENO, "# %s: %s\n", where, text);
	_exit(EXIT_FAILURE);
}

void check_true(const char *where, const char *what, bool cond)
{
	if (!cond)
		fail(where, "%s is false", what);
}

void check_eq(const char *where, const char *what, long long got, long long want)
{
	if (got != want)
		fail(where, "%s is %lld (%#llx), not %lld (%#llx)", what, got, got, want, want);
}

void check_range(const char *where, const char *what, long long got, long long lo, long long hi)
{
	if (got < lo || got > hi)
		fail(where, "%s is %lld, not %lld to %lld", what, got, lo, hi);
}

void check_mem(const char *where, const char *what, const void *got, const void *want, size_t len)
{
	const uint8_t *g = got, *w = want;

	for (size_t i = 0; i < len; i++)
		if (g[i] != w[i])
			fail(where, "byte %zu of %s is %#x, not %#x", i, what, g[i], w[i]);
}

void check_errno(const char *where, const char *what, long ret, int err)
{
	int got = ret < 0 ? errno : 0;

	if (got != err || (ret < 0 && !got))
		fail(where, "%s gave \"%s\", not \"%s\"", what, strerror(got), strerror(err));
}

void check_padded(const char *where, const char *what, const void *got, size_t used, size_t len)
{
	uint8_t want[256] = {};

	memcpy(want, pattern(), used);
	check_mem(where, what, got, want, len);
}

const uint8_t *pattern(void)
{
	static uint8_t bytes[256];

	if (!bytes[0])
		for (size_t i = 0; i < sizeof(bytes); i++)
			bytes[i] = i * 7 % 255 + 1;
	return bytes;
}

int scaled(int count)
{
	const char *factor = getenv("SLOWDOWN");

	return factor ? count / atoi(factor) : count;
}

long long now_us(void)
{
	struct timespec ts;

	clock_gettime(CLOCK_MONOTONIC, &ts);
	return ts.tv_sec * 1000000LL + ts.tv_nsec / 1000;
}

long long now_ms(void)
{
	return now_us() / 1000;
}

void sleep_ms(int ms)
{
	poll(NULL, 0, ms);
}

bool readable(int fd, int ms)
{
	struct pollfd pfd = { .fd = fd, .events = POLLIN };
	int ret = poll(&pfd, 1, ms < 0 ? 0 : ms);

	CHECK_OK(ret);
	return ret;
}
