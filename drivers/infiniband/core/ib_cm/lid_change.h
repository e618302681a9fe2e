/* SPDX-License-Identifier: GPL-2.0 */
/* Following a peer whose LID has changed. */
#ifndef IB_CM_LID_CHANGE_H
#define IB_CM_LID_CHANGE_H

#include "rx.h"

/**
 * struct ibcm_lid_check - an SA query that checks whether a GID is now at a given LID
 * @work: set up by the caller; it is queued when the query has completed or failed
 * @sender: the LID, and the local port to query from
 * @gid: the GID
 * @confirmed: the result: the SA says that @gid is at that LID
 *
 * The SA query owns the struct from ibcm_lid_check_start() until @work runs, so it needs no
 * lock.
 */
struct ibcm_lid_check {
	struct work_struct work;
	struct ibcm_peer_key sender;
	union ib_gid gid;
	bool confirmed;
};

void ibcm_lid_change_init(void);
void ibcm_lid_change_exit(void);
bool ibcm_lid_may_have_changed(const struct ibcm_id *id, struct ibcm_rx *rx);
enum cm_reason ibcm_rx_defer_for_lid_check(struct ibcm_rx *rx);
enum cm_reason ibcm_lid_check_start(struct ibcm_lid_check *check);
void ibcm_update_peer_lid(struct ibcm_id *id, const struct ibcm_peer_key *sender,
			  const union ib_gid *gid, u32 slid);

#endif /* IB_CM_LID_CHANGE_H */
