/* SPDX-License-Identifier: GPL-2.0 */
/* Assertions and clocks. A failed check ends the process: each case has its own. */
#ifndef CHECK_H
#define CHECK_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "compiler.h"

/* A uid with no rights. */
#define NOBODY 65534

/* The time limit for what should happen at once. It is below the 4 s of a CM retransmission. */
#define PROMPT_MS	3000
/* How long a case waits before it concludes that nothing has happened. */
#define QUIET_MS	150

#define HERE		__FILE__ ":" __stringify(__LINE__)

#define CHECK(cond)		check_true(HERE, #cond, cond)
#define CHECK_EQ(got, want)	check_eq(HERE, #got, got, want)
#define CHECK_RANGE(got, lo, hi) check_range(HERE, #got, got, lo, hi)
#define CHECK_MEM(got, want, len) check_mem(HERE, #got, got, want, len)
/* For calls that return a negative number and set errno. */
#define CHECK_OK(call)		check_errno(HERE, #call, call, 0)
#define CHECK_ERRNO(call, err)	check_errno(HERE, #call, call, err)
/* The @len bytes at @got are @used bytes of pattern() and then zeros. */
#define CHECK_PADDED(got, used, len) check_padded(HERE, #got, got, used, len)

__printf(2, 3) __noreturn void fail(const char *where, const char *fmt, ...);
void check_true(const char *where, const char *what, bool cond);
void check_range(const char *where, const char *what, long long got, long long lo, long long hi);
void check_eq(const char *where, const char *what, long long got, long long want);
void check_mem(const char *where, const char *what, const void *got, const void *want, size_t len);
void check_errno(const char *where, const char *what, long ret, int err);
void check_padded(const char *where, const char *what, const void *got, size_t used, size_t len);

/* 256 bytes, none of them zero, so that data and padding cannot be confused. */
const uint8_t *pattern(void);

/* Returns @count divided by $SLOWDOWN, the factor by which a slow kernel's clocks are slowed. */
int scaled(int count);

long long now_us(void);
long long now_ms(void);
void sleep_ms(int ms);
bool readable(int fd, int ms);

#endif
