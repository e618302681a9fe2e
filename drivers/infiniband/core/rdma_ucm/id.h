/* SPDX-License-Identifier: GPL-2.0 */
/* An rdma_cm id as userspace knows it: its handle, its lifetime and its locking. */
#ifndef RDMA_UCM_ID_H
#define RDMA_UCM_ID_H

#include <cm_common/errno.h>
#include <linux/kref.h>
#include <linux/nsproxy.h>
#include <cm_common/rdma_cm_exports.h>

#include "file.h"
#include "trace.h"

/**
 * struct ucm_extras - the part of an id that only listeners and multicast members need
 * @held: a listener's connect requests beyond its backlog, oldest first; under its file's lock
 * @backlog: counts its unread requests, including those in @held; written under the same lock
 * @groups: a list of struct ucm_group; under the id's command_lock
 *
 * It is allocated separately to keep the ids of connections, which are far more numerous, small.
 */
struct ucm_extras {
	struct list_head held;
	struct rdma_backlog backlog;
	struct list_head groups;
};

/**
 * struct ucm_id - an rdma_cm id that belongs to userspace
 * @ref: held by the handle (or by the unread connect request), by each running command and by
 *	a deferred release
 * @handle: the number by which userspace names the id; constant once it is given out
 * @command_lock: allows one command at a time; guards @cm_id and @destroyed
 * @cm_id: the rdma_cm id, or NULL once that has been destroyed
 * @destroyed: the handle has been withdrawn
 * @device_gone: set by the event handler on device removal; commands fail from then on
 * @peer_withdrew: set by the event handler if the peer rejects a request that is not yet accepted
 * @reports_events: events are queued for userspace. For the id of a connect request this is
 *	false until the accept has supplied @uid. Both are under rdma_cm's handler lock.
 * @listening: the id is a listener; under @command_lock
 * @events_read: how many of the id's events userspace has read, and so has to acknowledge;
 *	written under the file's lock
 * @cm_events_unread: how many of @events are not ones that userspace has written; under the
 *	file's lock
 * @uid: userspace's own cookie for the id, which each event carries; not a user id
 * @user: whose limits the id and its events count against, even after a migration; constant
 * @file: NULL until userspace has read the connect request. It changes only with @command_lock,
 *	the handler lock and the lock of the handle table all held, so any one keeps it stable.
 * @file_node: in the list of ids of @file
 * @events: the id's unread events, in the order of the file's queue; under the file's lock
 * @extras: NULL until the id listens or joins a group; set once, under @command_lock
 */
struct ucm_id {
	struct kref ref;
	u32 handle;
	struct mutex command_lock;	/* described above */
	struct rdma_cm_id *cm_id;
	bool destroyed;
	bool device_gone;
	bool peer_withdrew;
	bool reports_events;
	bool listening;
	u32 events_read;
	u32 cm_events_unread;
	u64 uid;
	struct ucm_user *user;
	struct ucm_file *file;
	struct list_head file_node;
	struct list_head events;
	struct ucm_extras *extras;
};

extern struct workqueue_struct *ucm_wq;

/*
 * Trace and count a failed command without recording the failure on an id, and return @status.
 * @id is only for the trace, and may be NULL.
 */
static inline int ucm_fail_command(const struct ucm_id *id, enum cm_reason reason, int status)
{
	trace_ucm_failure(id, reason, status);
	rdma_count_failure(current->nsproxy->net_ns, reason);
	return status;
}

/* Trace a failed command, record it as the latest failure of the locked @id, and return @status. */
static inline int ucm_fail_id(const struct ucm_id *id, enum cm_reason reason, int status)
{
	trace_ucm_failure(id, reason, status);
	rdma_note_failure(id->cm_id, reason, status);
	return status;
}

int ucm_ids_init(void);
void ucm_ids_exit(void);
struct ucm_id *ucm_id_alloc(struct ucm_user *user, enum cm_reason *reason);
void ucm_id_charge(struct ucm_id *child);
int ucm_id_add_extras(struct ucm_id *id);
void ucm_id_put(struct ucm_id *id);
int ucm_handle_reserve(struct ucm_id *id);
void ucm_handle_cancel(struct ucm_id *id);
void ucm_handle_publish(struct ucm_id *id, struct ucm_file *file);
struct ucm_id *ucm_id_lock(struct ucm_file *file, u32 handle);
int ucm_id_lock_held(struct ucm_file *file, struct ucm_id *id);
void ucm_id_unlock(struct ucm_id *id);
void ucm_id_release(struct ucm_id *id);
void ucm_id_defer_release(struct ucm_id *id);
void ucm_destroy_file_ids(struct ucm_file *file);

#endif /* RDMA_UCM_ID_H */
