/* SPDX-License-Identifier: GPL-2.0 */
/* Checks a table of names that tracepoints print. */
#ifndef NAMES_H
#define NAMES_H

/* Each of the @count names exists, fits a trace record and differs from the others. */
void expect_names(const char *(*name_of)(int), int count);

#endif /* NAMES_H */
