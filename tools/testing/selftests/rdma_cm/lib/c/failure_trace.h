/* SPDX-License-Identifier: GPL-2.0 */
/* The reasons that failures leave in the trace. The calling script runs trace_failures. */
#ifndef FAILURE_TRACE_H
#define FAILURE_TRACE_H

#include "check.h"

/* The first record of the tracepoint @event since the last check has this reason and status. */
#define EXPECT_REASON(event, reason, status) expect_reason(HERE, #event, #reason, status)
/* Any module has traced @reason since the last check. It always passes on the stock modules. */
#define EXPECT_ANY_REASON(reason) expect_any_reason(HERE, #reason)

bool modules_are_ours(void);
void start_trace(void);
/* Returns all that was traced since the last call. */
char *read_trace(void);
void expect_reason(const char *where, const char *event, const char *reason, int status);
void expect_any_reason(const char *where, const char *reason);

#endif
