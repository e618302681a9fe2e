/* SPDX-License-Identifier: GPL-2.0 */
/* What a fuzzer is made of. It checks with EXPECT(), and a failed check is a finding. */
#ifndef FUZZ_H
#define FUZZ_H

#include <cm_common/reason.h>
#include <stdlib.h>
#include <string.h>

#include "input.h"
#include "expect.h"

/* Each fuzzer has these two. The first is true if the parser has taken the input. */
bool fuzz_one(const u8 *bytes, size_t len);
void fuzz_seeds(void);

/* For fuzz_seeds(). A seed that is refused would lead nowhere, and is an error. */
void add_seed(const void *bytes, size_t len);
void add_text_seed(const char *text);

/* @reason is in the list, under a name that begins with @prefix. */
void expect_reason(enum cm_reason reason, const char *prefix);

/* What libFuzzer calls, under its own spelling. */
int libfuzzer_start(int *argc, char ***argv) __asm__("LLVMFuzzerInitialize");
int libfuzzer_input(const u8 *bytes, size_t len) __asm__("LLVMFuzzerTestOneInput");

#endif /* FUZZ_H */
