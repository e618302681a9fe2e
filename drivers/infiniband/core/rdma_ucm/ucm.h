/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The objects behind /dev/infiniband/rdma_cm. Locks, outermost first:
 *
 *	file->read_lock, id->command_lock, rdma_cm's handler lock, file->lock
 *
 * An event handler takes only the last, and only the first is held across a
 * copy to or from the program. So a page fault that never ends stalls neither a
 * handler nor the removal of a device.
 */
#ifndef RDMA_UCM_UCM_H
#define RDMA_UCM_UCM_H

#include <cm_common/errno.h>
#include <cm_common/rdma_cm_exports.h>
#include <linux/kref.h>
#include <linux/mutex.h>
#include <linux/nsproxy.h>
#include <linux/wait.h>

#include "trace.h"

/* The one kind of path record that a program gives or gets. */
#define UCM_PATH_FLAGS (IB_PATH_GMP | IB_PATH_PRIMARY | IB_PATH_BIDIRECTIONAL)

/**
 * struct ucm_user - what the files that one uid has opened have together
 * @ref: held by each file and each id
 * @uid: constant
 * @ids: with those of unread requests
 * @groups: multicast memberships, which are among @ids too
 * @events: unread, with the requests that are held
 */
struct ucm_user {
	refcount_t ref;
	uid_t uid;
	atomic_t ids;
	atomic_t groups;
	atomic_t events;
};

/**
 * struct ucm_file - one open file: an event channel
 * @read_lock: guards @ids, and whatever takes an event out of @events. A reader
 *	holds it from its first look at an event until the event is counted.
 * @ids: those that have a handle on this file
 * @lock: guards @events, and the lists and counts of the ids on this file
 * @events: unread, oldest first
 * @readers: woken when an event arrives
 * @user: who opened it; constant
 */
struct ucm_file {
	struct mutex read_lock;	/* see above */
	struct list_head ids;
	spinlock_t lock;	/* see above */
	struct list_head events;
	wait_queue_head_t readers;
	struct ucm_user *user;
};

/**
 * struct ucm_extras - what the many ids of connections can do without
 * @held: a listener's requests beyond its backlog, oldest first; under its file's lock
 * @backlog: its unread requests, with those in @held; changes under the same lock
 * @groups: struct ucm_group; under the id's command_lock
 */
struct ucm_extras {
	struct list_head held;
	struct rdma_backlog backlog;
	struct list_head groups;
};

/**
 * struct ucm_id - an rdma_cm id as a program knows it
 * @ref: held by the handle (or the unread request), by each command and by a late release
 * @handle: constant once given out
 * @command_lock: one command at a time; guards @cm_id and @destroyed
 * @cm_id: NULL once it has been released
 * @destroyed: the handle has been withdrawn
 * @device_gone: set by the handler; commands fail from then on
 * @peer_withdrew: set by the handler if the peer has withdrawn an unaccepted request
 * @reports_events: events are passed on. Under the handler lock, like @uid.
 * @listening: under @command_lock
 * @uid: the program's name for the id
 * @user: whom it and its events count for, also after a migration; constant
 * @file: NULL until the request has been read. Changes under @command_lock, the
 *	handler lock and the lock of the handles, so any of them keeps it still.
 * @file_node: in @file's ids
 * @events: its unread events, in the order of the file's
 * @extras: NULL until it listens or joins; set once, under @command_lock
 * @events_read: the program has to acknowledge as many
 */
struct ucm_id {
	struct kref ref;
	u32 handle;
	struct mutex command_lock;	/* see above */
	struct rdma_cm_id *cm_id;
	bool destroyed;
	bool device_gone;
	bool peer_withdrew;
	bool reports_events;
	bool listening;
	u32 events_read;
	u64 uid;
	struct ucm_user *user;
	struct ucm_file *file;
	struct list_head file_node;
	struct list_head events;
	struct ucm_extras *extras;
};

/* One multicast join. @events_read is under the file's lock; the rest is constant. */
struct ucm_group {
	struct list_head id_node;
	u32 handle;
	u32 events_read;
	u64 uid;
};

/* A command as copied from the program, and the reply that is copied back. */
struct ucm_command {
	struct ucm_file *file;
	/* The id that the command names, locked, if its table entry says where. */
	struct ucm_id *id;
	u16 in_len;
	u16 out_len;
	/* How much of @out to copy back after success. */
	size_t reply_len;
	union {
		struct rdma_ucm_create_id create_id;
		struct rdma_ucm_destroy_id destroy_id;
		struct rdma_ucm_bind_ip bind_ip;
		struct rdma_ucm_bind bind;
		struct rdma_ucm_resolve_ip resolve_ip;
		struct rdma_ucm_resolve_addr resolve_addr;
		struct rdma_ucm_resolve_route resolve_route;
		struct rdma_ucm_query query;
		struct rdma_ucm_connect connect;
		struct rdma_ucm_listen listen;
		struct rdma_ucm_accept accept;
		struct rdma_ucm_reject reject;
		struct rdma_ucm_disconnect disconnect;
		struct rdma_ucm_init_qp_attr init_qp_attr;
		struct rdma_ucm_get_event get_event;
		struct rdma_ucm_set_option set_option;
		struct rdma_ucm_notify notify;
		struct rdma_ucm_join_ip_mcast join_ip_mcast;
		struct rdma_ucm_join_mcast join_mcast;
		struct rdma_ucm_migrate_id migrate_id;
		/* Every command that has a reply, but CREATE_ID, begins with its address. */
		__aligned_u64 response;
	} in;
	union {
		struct rdma_ucm_destroy_id_resp destroy_id;
		struct rdma_ucm_migrate_resp migrate_id;
		struct rdma_ucm_query_route_resp route;
		struct rdma_ucm_query_addr_resp addr;
		struct ib_uverbs_qp_attr qp_attr;
	} out;
	bool nonblocking;
};

extern struct workqueue_struct *ucm_wq;
extern int ucm_max_backlog;
extern int ucm_max_user_ids;
extern int ucm_max_user_events;
extern const struct file_operations ucm_fops;

/* Name a failure that is not the id's own, and pass its status on. @id may be NULL. */
static inline int ucm_fail_command(const struct ucm_id *id, enum cm_reason reason, int status)
{
	trace_ucm_failure(id, reason, status);
	rdma_count_failure(current->nsproxy->net_ns, reason);
	return status;
}

/* The same for a command that has its @id locked. */
static inline int ucm_fail_id(const struct ucm_id *id, enum cm_reason reason, int status)
{
	trace_ucm_failure(id, reason, status);
	rdma_note_failure(id->cm_id, reason, status);
	return status;
}

/* file.c */
int ucm_copy_reply(u64 address, const void *reply, size_t len);

/* id.c */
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
int ucm_create_id(struct ucm_command *command);
int ucm_destroy_id(struct ucm_command *command);
int ucm_migrate_id(struct ucm_command *command);

/* user.c */
struct ucm_user *ucm_user_get(kuid_t kuid);
void ucm_user_put(struct ucm_user *user);
bool ucm_user_may_add_event(struct ucm_user *user);
bool ucm_user_may_hold_request(struct ucm_user *user);
bool ucm_user_add_id(struct ucm_user *user);
void ucm_user_remove_id(struct ucm_user *user);
enum cm_reason ucm_user_add_group(struct ucm_user *user);
void ucm_user_remove_group(struct ucm_user *user);

/* event.c */
int ucm_events_init(void);
void ucm_events_exit(void);
int ucm_check_user_event_limit(struct ucm_id *id);
int ucm_check_event_limits(struct ucm_id *id);
int ucm_event_handler(struct rdma_cm_id *cm_id, struct rdma_cm_event *cm_event);
int ucm_get_event(struct ucm_command *command);
void ucm_events_discard(struct ucm_id *id, struct ucm_group *only);
void ucm_events_move(struct ucm_id *id, struct ucm_file *from);

/* setup.c */
int ucm_bind_ip(struct ucm_command *command);
int ucm_bind(struct ucm_command *command);
int ucm_resolve_ip(struct ucm_command *command);
int ucm_resolve_addr(struct ucm_command *command);
int ucm_resolve_route(struct ucm_command *command);
int ucm_prepare_listen(struct ucm_id *id, int backlog);
int ucm_finish_listen(struct ucm_id *id, int status);
int ucm_listen(struct ucm_command *command);
int ucm_connect(struct ucm_command *command);
int ucm_accept(struct ucm_command *command);
int ucm_reject(struct ucm_command *command);
int ucm_disconnect(struct ucm_command *command);
int ucm_notify(struct ucm_command *command);

/* query.c */
int ucm_query_route(struct ucm_command *command);
int ucm_query(struct ucm_command *command);
int ucm_init_qp_attr(struct ucm_command *command);

/* option.c */
int ucm_set_option(struct ucm_command *command);
int ucm_set_cm_option(struct ucm_id *id, u32 name, void *value, size_t size);

/* group.c */
int ucm_join_ip_mcast(struct ucm_command *command);
int ucm_join_mcast(struct ucm_command *command);
int ucm_leave_mcast(struct ucm_command *command);
void ucm_groups_free(struct ucm_id *id);

/* handoff.c */
int ucm_opt_handoff(struct ucm_id *id, void *value, size_t size);
void ucm_handoff_close_fd(const void *value);

#endif /* RDMA_UCM_UCM_H */
