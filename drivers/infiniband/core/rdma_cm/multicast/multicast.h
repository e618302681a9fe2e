/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RDMA_CM_GROUP_H
#define RDMA_CM_GROUP_H

#include "../id.h"

/**
 * struct rcm_group - one join of a multicast group
 * @id: whose it is
 * @in_id: under the id's call_lock
 * @address: as the consumer gave it
 * @context: the consumer's
 * @letter: in the id's event queue while there is news; under the id's spinlock
 * @status: the news; likewise
 * @record: what the subnet administrator has answered, or would have; likewise
 * @gid_type: of the source entry
 * @membership: on InfiniBand, ib_core's
 * @igmp_ifindex: on RoCE, the interface that was told of the group, or 0
 *
 * The rest is constant once joined. Leaving shuts the handler out, so a report
 * never sees its group freed.
 */
struct rcm_group {
	struct rcm_id *id;
	struct hlist_node in_id;
	union rcm_address address;
	void *context;
	struct list_head letter;
	int status;
	struct ib_sa_mcmember_rec record;
	enum ib_gid_type gid_type;
	struct ib_sa_multicast *membership;
	int igmp_ifindex;
};

/* multicast.c */
void rcm_group_news(struct rcm_group *group, int status, const struct ib_sa_mcmember_rec *record);

/* multicast_ib.c */
int rcm_group_join_ib(struct rcm_group *group, u8 join_state);

/* multicast_roce.c */
int rcm_group_join_roce(struct rcm_group *group, u8 join_state);
void rcm_group_leave_roce(struct rcm_group *group);

static inline int rcm_group_fail(struct rcm_id *id, enum cm_reason reason, int status)
{
	return rcm_fail_at(id, reason, status, (struct rcm_scene) { RDMA_CM_STEP_MULTICAST });
}

#endif /* RDMA_CM_GROUP_H */
