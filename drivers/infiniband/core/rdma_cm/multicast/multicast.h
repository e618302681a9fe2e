/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of multicast/ share. The rest of rdma_cm uses hooks.h. */
#ifndef RDMA_CM_MULTICAST_H
#define RDMA_CM_MULTICAST_H

#include "../route/route.h"
#include "hooks.h"

/**
 * struct rcm_multicast - one join of a multicast group
 * @id: the id that has joined
 * @in_id: in the id's groups; under its call_lock
 * @address: as the consumer gave it
 * @context: the consumer's
 * @event_node: in the id's event queue while an event is pending; under the id's spinlock
 * @status: of that event; under the same lock
 * @record: the SA's member record or, on RoCE, one that we make; under the same lock
 * @gid_type: of the source GID entry
 * @membership: on InfiniBand, ib_core's handle
 * @igmp_ifindex: on RoCE, the interface on which we have joined by IGMP, or 0
 *
 * The rest is constant once joined. Leaving takes handler_lock, so a group is not
 * freed while its event is being delivered.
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
