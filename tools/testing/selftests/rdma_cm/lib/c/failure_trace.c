// SPDX-License-Identifier: GPL-2.0
/* Reads the modules' failure tracepoints from a trace instance; see failure_trace.h. */
#include <fcntl.h>

#include "conn.h"
#include "failure_trace.h"

#define TRACE_PIPE "/sys/kernel/tracing/instances/rdma_cm_test/trace_pipe"

static char trace[65536];
static int trace_fd;

bool modules_are_ours(void)
{
	return !access("/sys/module/rdma_cm/version", F_OK);
}

char *read_trace(void)
{
	size_t len = 0;
	ssize_t got;

	while ((got = read(trace_fd, trace + len, sizeof(trace) - 1 - len)) > 0)
		len += got;
	CHECK_ERRNO(got, EAGAIN);
	trace[len] = '\0';
	return trace;
}

/* librdmacm's first call probes the kernel and may leave a failure, so make it before emptying. */
void start_trace(void)
{
	id_free(id_new(RDMA_PS_TCP));
	if (!modules_are_ours())
		return;
	trace_fd = trace_fd ?: open(TRACE_PIPE, O_RDONLY | O_NONBLOCK);
	CHECK_OK(trace_fd);
	/* Earlier cases may have left any amount. */
	while (read(trace_fd, trace, sizeof(trace)) > 0)
		;
}

void expect_reason(const char *where, const char *event, const char *reason, int status)
{
	char prefix[32], got[32], *record;
	int got_status;

	snprintf(prefix, sizeof(prefix), " %s: ", event);
	record = strstr(read_trace(), prefix);
	if (!record)
		fail(where, "no %s in: %s", event, trace);
	if (sscanf(record, "%*s id=%*s reason=%31s status=%d", got, &got_status) != 2)
		fail(where, "malformed:%s", record);
	if (strcmp(got, reason) || got_status != status)
		fail(where, "%s has %s and %d, not %s and %d", event, got, got_status, reason,
		     status);
}

void expect_any_reason(const char *where, const char *reason)
{
	char field[64];

	snprintf(field, sizeof(field), " reason=%s ", reason);
	if (modules_are_ours() && !strstr(read_trace(), field))
		fail(where, "no %s in: %s", reason, trace);
}
