// SPDX-License-Identifier: GPL-2.0
/* What the keepalive suites share. */
#include <stdarg.h>

#include "keepalive_checks.h"

int id_set_keepalive(struct rdma_cm_id *id, int period_ms)
{
	return rdma_set_option(id, RDMA_OPTION_CM, RDMA_OPTION_CM_KEEPALIVE, &period_ms,
			       sizeof(period_ms));
}

void check_reason(const char *where, struct rdma_cm_id *id, const char *reason)
{
	struct rdma_cm_failure failure = {};

	CHECK_OK(rdma_set_option(id, RDMA_OPTION_CM, RDMA_OPTION_CM_GET_FAILURE, &failure,
				 sizeof(failure)));
	if (strcmp(failure.reason, reason))
		fail(where, "the reason is %s, not %s", failure.reason, reason);
}

void expect_end(const char *where, struct rdma_cm_id *id, const char *reason, int status, int ms)
{
	expect_event(where, id, RDMA_CM_EVENT_DISCONNECTED, status, ms);
	check_reason(where, id, reason);
}

void expect_why(const char *pattern, const char *arguments_fmt, ...)
{
	char arguments[128];
	va_list args;

	va_start(args, arguments_fmt);
	vsnprintf(arguments, sizeof(arguments), arguments_fmt, args);
	va_end(args);
	shell("rdmacm why %s | grep -Eq '%s' || ! rdmacm why %s", arguments, pattern, arguments);
}
