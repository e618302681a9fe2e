/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RDMA_CM_JOURNAL_H
#define RDMA_CM_JOURNAL_H

#include "id_info.h"

/* One failure, apart from whose it is. */
struct rcm_failure {
	enum cm_reason reason;
	u16 error;
	u16 reject_code;
	u8 step;
	bool remote;
	bool with_data;		/* the reject had private data, so a consumer made it */
	u8 info_len;
	u8 info[RDMA_CM_REJECT_INFO_SIZE];
};

/* A failure and those like it, with the details of the latest. Under the journal's lock. */
struct rcm_journal_entry {
	struct list_head node;
	u64 number;
	u64 times;
	ktime_t real_time;
	struct rcm_failure failure;
	struct rcm_id_info id_info;
};

/* journal.c; all but the first two work in any context */
void rcm_journal_init(struct rcm_journal *journal);
void rcm_journal_free(struct rcm_journal *journal);
void rcm_journal_count(struct rcm_namespace *ns, enum cm_reason reason);
void rcm_journal_write(struct rcm_namespace *ns, const struct rcm_failure *failure,
		       const struct rcm_id_info *id_info);
bool rcm_journal_read(struct rcm_journal *journal, u64 after, struct rcm_journal_entry *copy);

/* failure.c */
struct rcm_failure rcm_make_failure(enum cm_reason reason, int status, enum rdma_cm_step step);

/* diagnose.c */
enum cm_reason rcm_root_cause(enum cm_reason reason, struct net *net, int ifindex,
			      struct ib_device *ibdev, u32 port_num);

#endif /* RDMA_CM_JOURNAL_H */
