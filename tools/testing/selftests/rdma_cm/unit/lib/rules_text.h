/* SPDX-License-Identifier: GPL-2.0 */
/* The inverse of the preload library's rules_read(). */
#ifndef RULES_TEXT_H
#define RULES_TEXT_H

#include "expect.h"

#include <sdp/rules.h>

/* Returns a string to free(). */
char *rules_text(const struct rules *rules);
void expect_same_rules(const struct rules *got, const struct rules *want);

#endif /* RULES_TEXT_H */
