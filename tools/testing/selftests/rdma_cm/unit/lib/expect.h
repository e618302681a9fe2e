/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Cases and checks for the unit tests and the fuzzers. A failed check is reported, and its
 * case goes on. lib/c/tap.h prints the results.
 */
#ifndef EXPECT_H
#define EXPECT_H

#include <lib/c/tap.h>
#include <linux/kernel.h>

/* Each is true if the check passed. */
#define EXPECT(cond)			tap_true(__FILE__, __LINE__, #cond, cond)
#define EXPECT_EQ(got, want)		tap_equal(__FILE__, __LINE__, #got, got, want)
#define EXPECT_IN(got, lo, hi)		tap_range(__FILE__, __LINE__, #got, got, lo, hi)
#define EXPECT_MEM(got, want, len)	tap_memory(__FILE__, __LINE__, #got, got, want, len)

/* Starts a case, and ends the one before it. A case that checks nothing fails. */
__printf(1, 2) void tap_case(const char *fmt, ...);

/* Says where in a loop the case is. Shown only beside a failure. */
__printf(1, 2) void tap_at(const char *fmt, ...);

bool tap_case_has_failed(void);

/* Ends the last case and prints the plan. Returns the exit status. */
int tap_done(void);

bool tap_true(const char *file, int line, const char *what, bool cond);
bool tap_equal(const char *file, int line, const char *what, long long got, long long want);
bool tap_range(const char *file, int line, const char *what, long long got, long long lo,
	       long long hi);
bool tap_memory(const char *file, int line, const char *what, const void *got, const void *want,
		size_t len);

#endif /* EXPECT_H */
