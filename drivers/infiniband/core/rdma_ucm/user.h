/* SPDX-License-Identifier: GPL-2.0 */
/* Per-user limits on ids, multicast groups and unread events. */
#ifndef RDMA_UCM_USER_H
#define RDMA_UCM_USER_H

#include <cm_common/reason.h>
#include <linux/refcount.h>
#include <linux/uidgid.h>

/**
 * struct ucm_user - what all the files that one uid has opened use together
 * @ref: held by each of the user's files and ids
 * @uid: constant
 * @ids: the number of ids, including those of unread connect requests
 * @groups: the number of multicast memberships; each is also counted in @ids
 * @events: the number of unread events, including connect requests held beyond a backlog
 *
 * The counts are atomic, so no lock guards them.
 */
struct ucm_user {
	refcount_t ref;
	uid_t uid;
	atomic_t ids;
	atomic_t groups;
	atomic_t events;
};

/* The sysctls net.rdma_ucm.max_user_ids and net.rdma_ucm.max_user_events. */
extern int ucm_max_user_ids;
extern int ucm_max_user_events;

struct ucm_user *ucm_user_get(kuid_t kuid);
void ucm_user_put(struct ucm_user *user);
bool ucm_user_may_add_event(struct ucm_user *user);
bool ucm_user_may_write_event(struct ucm_user *user);
bool ucm_user_may_hold_request(struct ucm_user *user);
bool ucm_user_add_id(struct ucm_user *user);
void ucm_user_remove_id(struct ucm_user *user);
enum cm_reason ucm_user_add_group(struct ucm_user *user);
void ucm_user_remove_group(struct ucm_user *user);

#endif /* RDMA_UCM_USER_H */
