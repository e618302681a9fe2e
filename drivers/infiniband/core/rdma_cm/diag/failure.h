/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Naming a failure: to the tracepoint, the id and the journal. All of these work
 * in any context and under any lock, unless it says otherwise. The id must not
 * be one that another thread may have finished destroying.
 */
#ifndef RDMA_CM_PRIVATE_FAILURE_H
#define RDMA_CM_PRIVATE_FAILURE_H

#include <cm_common/observer.h>
#include <rdma/rdma_cm_options.h>

#include "../address.h"

struct rcm_id;
struct rcm_source;

/* What a site knows of its failure that the id does not say. Zero leaves it to the id. */
struct rcm_failure_ctx {
	enum rdma_cm_step step;
	const union rcm_address *local;
	const union rcm_address *peer;
	const struct rcm_source *source;
	int ifindex;
	const void *info;	/* of a reject */
	u8 info_len;
	bool with_data;
};

/* failure.c */
void rcm_trace_and_record_failure(struct rcm_id *id, enum cm_reason reason, int status,
				  const struct rcm_failure_ctx *ctx);
void rcm_record_failure(struct rcm_id *id, enum cm_reason reason, int status,
			const struct rcm_failure_ctx *ctx);
void rcm_failure_free(struct rcm_id *id);

/* These pass the status on. @id may be NULL. A positive status is a reject's code. */
static inline int rcm_fail_ctx(struct rcm_id *id, enum cm_reason reason, int status,
			       struct rcm_failure_ctx ctx)
{
	rcm_trace_and_record_failure(id, reason, status, &ctx);
	return status;
}

static inline int rcm_fail(struct rcm_id *id, enum cm_reason reason, int status)
{
	rcm_trace_and_record_failure(id, reason, status, NULL);
	return status;
}

/* diagnose.c; may sleep */
int rcm_fail_to_resolve(struct rcm_id *id, enum cm_reason reason, int status,
			const union rcm_address *dst);

/* refusal.c; @net may be NULL */
void rcm_journal_refusal(struct net *net, const struct cm_refusal *refusal);

/* unusable.c */
void rcm_journal_unusable_ports(struct rcm_id *id);

/* observer.c */
void rcm_observer_start(void);
void rcm_observer_stop(void);

#endif /* RDMA_CM_PRIVATE_FAILURE_H */
