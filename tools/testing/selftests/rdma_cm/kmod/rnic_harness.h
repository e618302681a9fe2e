/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The checks and types that the cases on the scripted device use.
 *
 * A case states all that must reach the driver and the consumer. After each
 * one, nothing else may have happened, the QP must be free, and every request
 * must have had exactly one answer.
 */
#ifndef RNIC_HARNESS_H
#define RNIC_HARNESS_H

#include <rdma/rdma_cm.h>

#include "rnic.h"

#define REQUEST			{ IW_CM_EVENT_CONNECT_REQUEST }
#define REPLY(status)		{ IW_CM_EVENT_CONNECT_REPLY, status }
#define ESTABLISHED(status)	{ IW_CM_EVENT_ESTABLISHED, status }
#define DISCONNECT(status)	{ IW_CM_EVENT_DISCONNECT, status }
#define CLOSE(status)		{ IW_CM_EVENT_CLOSE, status }
#define EVENTS(...)		((const struct scripted_event []) { __VA_ARGS__, {} })

#define CHECK_EQ(got, want)	rnic_check_eq(__FILE__, __LINE__, #got, got, want)
/* The journal must soon hold exactly @text, counting from the last EXPECT(). */
#define EXPECT(text)		rnic_expect(__FILE__, __LINE__, text)

/* @prepare leads to the state that @body starts from, and is false if it was not reached. */
struct rnic_case {
	const char *name;
	bool (*prepare)(void);
	void (*body)(void);
};

/* Each case runs between @begin, unless that is NULL, and @end, which destroys its ids. */
struct rnic_suite {
	const struct rnic_case *cases;
	size_t count;
	void (*begin)(void);
	void (*end)(void);
};

extern const struct rnic_suite iw_cm_suite, rdma_cm_suite, habit_suite;

bool rnic_check_eq(const char *file, int line, const char *what, long got, long want);
void rnic_expect(const char *file, int line, const char *want);
bool rnic_case_has_failed(void);
bool rnic_on_case_stack(void);

/* The driver's next call raises @events, if any, and returns @result. */
void rnic_script(const struct scripted_event *events, int result);
/* Notes an event that has reached a consumer. */
void rnic_add_event(const char *name, int status, const char *fault);
const char *rnic_cm_event_name(enum rdma_cm_event_type type);
/* For a case that needs no preparing. */
bool rnic_idle(void);
void rnic_replace_device(void);

#endif /* RNIC_HARNESS_H */
