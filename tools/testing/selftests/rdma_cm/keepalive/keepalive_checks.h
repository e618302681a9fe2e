/* SPDX-License-Identifier: GPL-2.0 */
/* What the keepalive suites share. */
#ifndef KEEPALIVE_CHECKS_H
#define KEEPALIVE_CHECKS_H

#include <rdma/rdma_cm_options.h>

#include "conn.h"

#define PERIOD_MS	3000

/* The id gets DISCONNECTED with this status within @ms, and has this reason. */
#define EXPECT_END(id, reason, status, ms)	expect_end(HERE, id, #reason, status, ms)
#define CHECK_REASON(id, reason)		check_reason(HERE, id, #reason)

int id_set_keepalive(struct rdma_cm_id *id, int period_ms);
void check_reason(const char *where, struct rdma_cm_id *id, const char *reason);
void expect_end(const char *where, struct rdma_cm_id *id, const char *reason, int status, int ms);
/* "rdmacm why ARGUMENTS" must print a line that matches the extended regular expression. */
__printf(2, 3) void expect_why(const char *pattern, const char *arguments_fmt, ...);

#endif
