/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that the rest of rdma_cm may call in diag/: recording failures, and telling monitors and
 * statistics what an id does.
 *
 * Unless a comment says otherwise, these work in any context and under any lock. The id must
 * not be one that another thread may have finished destroying.
 */
#ifndef RDMA_CM_DIAG_HOOKS_H
#define RDMA_CM_DIAG_HOOKS_H

#include <cm_common/observer.h>
#include <rdma/rdma_cm_options.h>

#include "../address.h"
#include "../state.h"

struct rcm_id;
struct rcm_namespace;
struct rcm_source;

#define RCM_SETUP_BOUNDS 16

/* Connection set-up times. The last count is for those above all of rcm_setup_bounds_us. */
struct rcm_histogram {
	atomic64_t counts[RCM_SETUP_BOUNDS + 1];
	atomic64_t sum_us;
};

/**
 * struct rcm_journal - the failures of one namespace, or the ends of its connections
 * @lock: guards the rest, and the failure of each id. Interrupts are off, and no
 *	lock nests in it.
 * @entries: struct rcm_journal_entry, the latest first
 * @length: of @entries
 * @last_number: of the entry that was made last
 * @counts: by reason
 */
struct rcm_journal {
	spinlock_t lock;	/* see above */
	struct list_head entries;
	u32 length;
	u64 last_number;
	u64 counts[CM_REASONS];
};

/* Details of a failure that the id does not have. A field left zero is taken from the id. */
struct rcm_failure_ctx {
	enum rdma_cm_step step;
	const union rcm_address *local;
	const union rcm_address *peer;
	const struct rcm_source *source;
	int ifindex;
	int unused_vrf;		/* the ifindex of a VRF that would have reached @peer */
	const void *info;	/* a reject's additional information */
	u8 info_len;
	bool with_data;
};

/* failure.c */
void rcm_trace_and_record_failure(struct rcm_id *id, enum cm_reason reason, int status,
				  const struct rcm_failure_ctx *ctx);
void rcm_record_failure(struct rcm_id *id, enum cm_reason reason, int status,
			const struct rcm_failure_ctx *ctx);
void rcm_failure_free(struct rcm_id *id);
void rcm_journal_refusal(struct net *net, const struct cm_refusal *refusal);
void rcm_journal_unusable_ports(struct rcm_id *id);

/*
 * Trace and record a failure, and return @status. @id may be NULL. A positive @status is a
 * reject code.
 */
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

/* end.c */
void rcm_record_end(struct rcm_id *id, enum cm_reason reason, int status);
void rcm_record_end_by_input(struct rcm_id *id, enum rcm_input input);

/* id_count.c */
void rcm_id_counts_init(void);
void rcm_count_state(struct rcm_id *id, enum rcm_state next);

/* journal.c; process context */
void rcm_journal_init(struct rcm_journal *journal);
void rcm_journal_free(struct rcm_journal *journal);

/* monitor.c; the first two need process context */
void rcm_monitor_init(struct rcm_namespace *ns);
void rcm_monitor_stop(struct rcm_namespace *ns);
void rcm_monitor_state(struct rcm_id *id);
void rcm_monitor_request(struct rcm_id *child);

/* observer.c; may sleep */
void rcm_observer_start(void);
void rcm_observer_stop(void);

/* stats.c */
void rcm_count_setup(struct rcm_id *id);

#endif /* RDMA_CM_DIAG_HOOKS_H */
