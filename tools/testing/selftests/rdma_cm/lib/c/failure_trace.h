/* SPDX-License-Identifier: GPL-2.0 */
/* The reasons that failures leave in the trace. The calling script runs trace_failures. */
#ifndef FAILURE_TRACE_H
#define FAILURE_TRACE_H

#include "check.h"

/* The layer's first failure since the last check is this one. */
#define EXPECT_REASON(event, reason, status) expect_reason(HERE, #event, #reason, status)
/* Some layer has had this one since then. The distribution's modules name none, and pass. */
#define EXPECT_ANY_REASON(reason) expect_any_reason(HERE, #reason)

bool modules_are_ours(void);
void start_trace(void);
/* All that was traced since the last call. */
char *read_trace(void);
void expect_reason(const char *where, const char *event, const char *reason, int status);
void expect_any_reason(const char *where, const char *reason);

#endif
