// SPDX-License-Identifier: GPL-2.0
/*
 * Ids and their handles: CREATE_ID, DESTROY_ID and MIGRATE_ID. A handle is published last and
 * withdrawn first, so a command finds either a complete id or none.
 */
#include <compat/kernel.h>
#include <linux/file.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "command.h"
#include "event.h"
#include "multicast.h"
#include "user.h"

/* All files share one table of handles, because an id keeps its handle when it migrates. */
static DEFINE_XARRAY_ALLOC(ucm_handles);
static struct kmem_cache *ucm_id_cache;

int __init ucm_ids_init(void)
{
	ucm_id_cache =
		kmem_cache_create("rdma_ucm_id", sizeof(struct ucm_id), 0, SLAB_ACCOUNT, NULL);
	return ucm_id_cache ? 0 : -ENOMEM;
}

void ucm_ids_exit(void)
{
	kmem_cache_destroy(ucm_id_cache);
}

/* Destroy the rdma_cm id; no handler runs afterwards. The caller holds command_lock. */
static void ucm_id_release_locked(struct ucm_id *id)
{
	if (id->cm_id)
		rdma_destroy_id(id->cm_id);
	id->cm_id = NULL;
}

/* Destroy the rdma_cm id of an id that never got a handle, or whose device has gone. */
void ucm_id_release(struct ucm_id *id)
{
	mutex_lock(&id->command_lock);
	ucm_id_release_locked(id);
	mutex_unlock(&id->command_lock);
}

/*
 * The work item of ucm_id_defer_release(). It holds a reference to @id, and only the work
 * function uses it. Device removal is too rare to justify a work item in every id.
 */
struct ucm_deferred_release {
	struct work_struct work;
	struct ucm_id *id;
};

static void ucm_id_release_work(struct work_struct *work)
{
	struct ucm_deferred_release *release =
		container_of(work, struct ucm_deferred_release, work);

	ucm_id_release(release->id);
	ucm_id_put(release->id);
	kfree(release);
}

/*
 * Destroy the rdma_cm id on device removal, so that the removal need not wait for userspace. The
 * caller is the event handler, which must not wait for command_lock, so a work item does it.
 */
void ucm_id_defer_release(struct ucm_id *id)
{
	struct ucm_deferred_release *release = kmalloc(sizeof(*release), GFP_KERNEL | __GFP_NOFAIL);

	WRITE_ONCE(id->device_gone, true);
	kref_get(&id->ref);
	release->id = id;
	INIT_WORK(&release->work, ucm_id_release_work);
	queue_work(ucm_wq, &release->work);
}

/* Sets @reason only if it returns NULL. */
struct ucm_id *ucm_id_alloc(struct ucm_user *user, enum cm_reason *reason)
{
	struct ucm_id *id;

	if (!ucm_user_add_id(user)) {
		*reason = CM_REASON_TOO_MANY_IDS;
		return NULL;
	}
	id = kmem_cache_zalloc(ucm_id_cache, GFP_KERNEL);
	if (!id) {
		ucm_user_remove_id(user);
		*reason = CM_REASON_NO_MEMORY;
		return NULL;
	}
	id->user = user;
	kref_init(&id->ref);
	mutex_init(&id->command_lock);
	INIT_LIST_HEAD(&id->events);
	return id;
}

/*
 * The id of a connect request was allocated by a kernel worker, outside any memory cgroup. Charge
 * it to the process that reads the request.
 */
void ucm_id_charge(struct ucm_id *child)
{
	cm_charge_to_caller(child);
	mutex_lock(&child->command_lock);
	if (child->cm_id)
		rdma_charge_id(child->cm_id);
	mutex_unlock(&child->command_lock);
}

int ucm_id_add_extras(struct ucm_id *id)
{
	struct ucm_extras *extras;

	lockdep_assert_held(&id->command_lock);
	if (id->extras)
		return 0;
	extras = kzalloc(sizeof(*extras), GFP_KERNEL_ACCOUNT);
	if (!extras)
		return ucm_fail_id(id, CM_REASON_NO_MEMORY, -ENOMEM);
	INIT_LIST_HEAD(&extras->held);
	INIT_LIST_HEAD(&extras->groups);
	id->extras = extras;
	return 0;
}

static void ucm_id_free(struct kref *ref)
{
	struct ucm_id *id = container_of(ref, struct ucm_id, ref);

	ucm_user_remove_id(id->user);
	kfree(id->extras);
	kmem_cache_free(ucm_id_cache, id);
}

void ucm_id_put(struct ucm_id *id)
{
	kref_put(&id->ref, ucm_id_free);
}

int ucm_handle_reserve(struct ucm_id *id)
{
	if (xa_alloc(&ucm_handles, &id->handle, NULL, xa_limit_32b, GFP_KERNEL))
		return ucm_fail_command(id, CM_REASON_NO_MEMORY, -ENOMEM);
	return 0;
}

void ucm_handle_cancel(struct ucm_id *id)
{
	xa_erase(&ucm_handles, id->handle);
}

/* The handle takes over the caller's reference. The caller holds the file's read_lock. */
void ucm_handle_publish(struct ucm_id *id, struct ucm_file *file)
{
	lockdep_assert_held(&file->read_lock);
	list_add_tail(&id->file_node, &file->ids);
	xa_lock(&ucm_handles);
	id->file = file;
	/* The slot is reserved, so this allocates nothing. */
	__xa_store(&ucm_handles, id->handle, id, GFP_NOWAIT);
	xa_unlock(&ucm_handles);
}

/*
 * Returns the id with a new reference. With @withdraw, later lookups fail, and the caller gets
 * the handle's own reference instead.
 */
static struct ucm_id *ucm_handle_lookup(struct ucm_file *file, u32 handle, bool withdraw)
{
	struct ucm_id *id;

	xa_lock(&ucm_handles);
	id = xa_load(&ucm_handles, handle);
	if (!id)
		id = ERR_PTR(ucm_fail_command(NULL, CM_REASON_HANDLE_UNKNOWN, -ENOENT));
	else if (id->file != file)
		id = ERR_PTR(ucm_fail_command(id, CM_REASON_HANDLE_FOREIGN, -EINVAL));
	else if (withdraw)
		/* The slot stays reserved. */
		__xa_store(&ucm_handles, handle, NULL, GFP_NOWAIT);
	else
		kref_get(&id->ref);
	xa_unlock(&ucm_handles);
	return id;
}

/* Lock an id to which the caller holds a reference. On error, that reference is dropped. */
int ucm_id_lock_held(struct ucm_file *file, struct ucm_id *id)
{
	int ret = 0;

	if (mutex_lock_killable(&id->command_lock)) {
		ucm_id_put(id);
		return -EINTR;
	}
	if (id->destroyed)
		ret = ucm_fail_command(id, CM_REASON_HANDLE_UNKNOWN, -ENOENT);
	else if (id->file != file)
		ret = ucm_fail_command(id, CM_REASON_HANDLE_FOREIGN, -EINVAL);
	else if (READ_ONCE(id->device_gone))
		ret = ucm_fail_command(id, CM_REASON_DEVICE_REMOVED, -ENXIO);
	if (ret)
		ucm_id_unlock(id);
	return ret;
}

/* Until ucm_id_unlock(), the id stays on @file and keeps its rdma_cm id. */
struct ucm_id *ucm_id_lock(struct ucm_file *file, u32 handle)
{
	struct ucm_id *id = ucm_handle_lookup(file, handle, false);
	int ret = PTR_ERR_OR_ZERO(id) ?: ucm_id_lock_held(file, id);

	return ret ? ERR_PTR(ret) : id;
}

void ucm_id_unlock(struct ucm_id *id)
{
	mutex_unlock(&id->command_lock);
	ucm_id_put(id);
}

static int ucm_qp_type_for_port_space(const struct rdma_ucm_create_id *create)
{
	switch (create->ps) {
	case RDMA_PS_TCP:
		return IB_QPT_RC;
	case RDMA_PS_UDP:
	case RDMA_PS_IPOIB:
		return IB_QPT_UD;
	case RDMA_PS_IB:
		return create->qp_type;
	default:
		return ucm_fail_command(NULL, CM_REASON_BAD_PORT_SPACE, -EINVAL);
	}
}

static int ucm_id_create_cm_id(struct ucm_id *id, const struct rdma_ucm_create_id *create,
			       int qp_type)
{
	struct rdma_ucm_create_id_resp reply = { .id = id->handle };
	struct rdma_cm_id *cm_id;
	int ret;

	ret = ucm_copy_reply(create->response, &reply, sizeof(reply));
	if (ret)
		return ret;
	cm_id = rdma_create_user_id(ucm_event_handler, id, create->ps, qp_type);
	if (IS_ERR(cm_id))
		return PTR_ERR(cm_id);
	id->cm_id = cm_id;
	id->uid = create->uid;
	id->reports_events = true;
	return 0;
}

int ucm_create_id(struct ucm_command *command)
{
	int qp_type = ucm_qp_type_for_port_space(&command->in.create_id);
	enum cm_reason reason;
	struct ucm_id *id;
	int ret;

	if (qp_type < 0)
		return qp_type;
	id = ucm_id_alloc(command->file->user, &reason);
	if (!id)
		return ucm_fail_command(NULL, reason,
					reason == CM_REASON_NO_MEMORY ? -ENOMEM : -EDQUOT);
	ret = ucm_handle_reserve(id);
	if (ret)
		goto undo_id;
	ret = ucm_id_create_cm_id(id, &command->in.create_id, qp_type);
	if (ret)
		goto undo_handle;

	mutex_lock(&command->file->read_lock);
	ucm_handle_publish(id, command->file);
	mutex_unlock(&command->file->read_lock);
	return 0;

undo_handle:
	ucm_handle_cancel(id);
undo_id:
	ucm_id_put(id);
	return ret;
}

/* Destroy an id whose handle has been withdrawn. Returns how many of its events were read. */
static u32 ucm_id_destroy(struct ucm_id *id)
{
	struct ucm_file *file;
	u32 events_read;

	mutex_lock(&id->command_lock);
	id->destroyed = true;
	ucm_id_release_locked(id);
	file = id->file;
	mutex_unlock(&id->command_lock);

	mutex_lock(&file->read_lock);
	ucm_events_discard(id, NULL);
	list_del(&id->file_node);
	events_read = id->events_read;
	mutex_unlock(&file->read_lock);

	ucm_groups_free(id);
	ucm_handle_cancel(id);
	ucm_id_put(id);
	return events_read;
}

int ucm_destroy_id(struct ucm_command *command)
{
	struct ucm_id *id = ucm_handle_lookup(command->file, command->in.destroy_id.id, true);

	if (IS_ERR(id))
		return PTR_ERR(id);
	command->out.destroy_id.events_reported = ucm_id_destroy(id);
	command->reply_len = sizeof(command->out.destroy_id);
	return 0;
}

/* The file is being closed, so no command is running on it or migrating an id from it. */
void ucm_destroy_file_ids(struct ucm_file *file)
{
	struct ucm_id *id, *next;

	/*
	 * Destroying an id waits for its iWARP connect to end, and that connect may be waiting
	 * for a listener or an unaccepted request of this same file. Destroy those first.
	 */
	list_for_each_entry_safe(id, next, &file->ids, file_node)
		if (id->listening || !id->reports_events)
			ucm_id_destroy(ucm_handle_lookup(file, id->handle, true));
	list_for_each_entry_safe(id, next, &file->ids, file_node) {
		ucm_id_destroy(ucm_handle_lookup(file, id->handle, true));
		cond_resched();
	}
}

static int ucm_id_move_to_file(struct ucm_id *id, struct ucm_file *to)
{
	struct ucm_file *from = id->file;
	bool withdrawn;

	rdma_lock_handler(id->cm_id);
	/* A destroy that has withdrawn the handle relies on the id staying on its file. */
	xa_lock(&ucm_handles);
	withdrawn = xa_load(&ucm_handles, id->handle) != id;
	if (!withdrawn)
		id->file = to;
	xa_unlock(&ucm_handles);
	if (!withdrawn) {
		ucm_events_move(id, from);
		list_move_tail(&id->file_node, &to->ids);
	}
	rdma_unlock_handler(id->cm_id);
	return withdrawn ? ucm_fail_command(id, CM_REASON_HANDLE_UNKNOWN, -ENOENT) : 0;
}

static int ucm_migrate_locked(struct ucm_command *command, struct ucm_file *from)
{
	struct ucm_id *id = ucm_id_lock(from, command->in.migrate_id.id);
	int ret;

	if (IS_ERR(id))
		return PTR_ERR(id);
	ret = from == command->file ? 0 : ucm_id_move_to_file(id, command->file);
	command->out.migrate_id.events_reported = id->events_read;
	command->reply_len = sizeof(command->out.migrate_id);
	ucm_id_unlock(id);
	return ret;
}

static int ucm_lock_files_and_migrate(struct ucm_command *command, struct ucm_file *from)
{
	struct ucm_file *first = min(from, command->file), *second = max(from, command->file);
	int ret = -EINTR;

	if (mutex_lock_killable(&first->read_lock))
		return ret;
	if (first == second) {
		ret = ucm_migrate_locked(command, from);
	} else if (!mutex_lock_killable_nested(&second->read_lock, SINGLE_DEPTH_NESTING)) {
		ret = ucm_migrate_locked(command, from);
		mutex_unlock(&second->read_lock);
	}
	mutex_unlock(&first->read_lock);
	return ret;
}

int ucm_migrate_id(struct ucm_command *command)
{
	struct file *from = fget(command->in.migrate_id.fd);
	int ret;

	if (!from)
		return ucm_fail_command(NULL, CM_REASON_BAD_DESCRIPTOR, -ENOENT);
	if (from->f_op == &ucm_fops)
		ret = ucm_lock_files_and_migrate(command, from->private_data);
	else
		ret = ucm_fail_command(NULL, CM_REASON_BAD_DESCRIPTOR, -EINVAL);
	fput(from);
	return ret;
}
