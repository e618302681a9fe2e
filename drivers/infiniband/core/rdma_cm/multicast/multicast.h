/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RDMA_CM_MULTICAST_H
#define RDMA_CM_MULTICAST_H

#include "../route/route.h"
#include "hooks.h"

/**
 * struct rcm_multicast - one join of a multicast group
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
struct rcm_multicast {
	struct rcm_id *id;
	struct hlist_node in_id;
	union rcm_address address;
	void *context;
	struct list_head event_node;
	int status;
	struct ib_sa_mcmember_rec record;
	enum ib_gid_type gid_type;
	struct ib_sa_multicast *membership;
	int igmp_ifindex;
};

/* core.c */
void rcm_multicast_queue_event(struct rcm_multicast *group, int status,
			       const struct ib_sa_mcmember_rec *record);

/* ib.c */
int rcm_multicast_join_ib(struct rcm_multicast *group, u8 join_state);

/* roce.c */
int rcm_multicast_join_roce(struct rcm_multicast *group, u8 join_state);
void rcm_multicast_leave_roce(struct rcm_multicast *group);

static inline int rcm_multicast_fail(struct rcm_id *id, enum cm_reason reason, int status)
{
	return rcm_fail_ctx(id, reason, status, (struct rcm_failure_ctx){ RDMA_CM_STEP_MULTICAST });
}

#endif /* RDMA_CM_MULTICAST_H */
