/* SPDX-License-Identifier: GPL-2.0 */
/*
 * TAP output for every C program that reports cases: the guests' suites, the unit tests and
 * the fuzzers. The plan is printed last, so a program that ends early has none, and its
 * reader counts that as a failure.
 */
#ifndef TAP_H
#define TAP_H

#include <stdbool.h>

#include "compiler.h"

/* Call this before the first output, and before any fork(). */
void tap_begin(void);

/* Prints one line of comment. */
__printf(1, 2) void tap_diagnose(const char *fmt, ...);

/* Reports the next case. */
void tap_result(bool passed, const char *name);

/* Prints the plan, and returns the program's exit status. */
int tap_end(void);

/* Says why the remaining cases cannot run, and exits. */
__printf(1, 2) __noreturn void tap_bail_out(const char *fmt, ...);

#endif /* TAP_H */
