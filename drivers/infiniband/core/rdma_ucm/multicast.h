/* SPDX-License-Identifier: GPL-2.0 */
/* Multicast memberships as userspace knows them. */
#ifndef RDMA_UCM_MULTICAST_H
#define RDMA_UCM_MULTICAST_H

#include "id.h"

/**
 * struct ucm_group - one multicast membership of an id
 * @id_node: in the id's list of groups; under the id's command_lock
 * @handle: the number by which userspace names the membership; constant
 * @events_read: how many of the group's events userspace has read; under the file's lock
 * @uid: userspace's own cookie for the membership; constant
 */
struct ucm_group {
	struct list_head id_node;
	u32 handle;
	u32 events_read;
	u64 uid;
};

void ucm_groups_free(struct ucm_id *id);

#endif /* RDMA_UCM_MULTICAST_H */
