/* SPDX-License-Identifier: GPL-2.0 */
/* TAP output for every test module that reports cases. A script reads it from a seq_file. */
#ifndef KMOD_TAP_H
#define KMOD_TAP_H

#include <linux/seq_file.h>

/* Prints one line of comment. */
#define tap_diagnose(out, fmt, ...)	seq_printf(out, "# " fmt "\n", ##__VA_ARGS__)

static inline void tap_begin(struct seq_file *out, size_t cases)
{
	seq_printf(out, "TAP version 13\n1..%zu\n", cases);
}

/* Cases are numbered from 1. */
static inline void tap_result(struct seq_file *out, size_t number, bool passed, const char *name)
{
	seq_printf(out, "%s %zu %s\n", passed ? "ok" : "not ok", number, name);
}

#endif /* KMOD_TAP_H */
