// SPDX-License-Identifier: GPL-2.0
/* Multicast groups. */
#include <cm_common/rdma_cm_exports.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "ucm.h"

/* From a group's handle to its id, which outlives the entry. */
static DEFINE_XARRAY_ALLOC(owners);

static struct ucm_group *find_group(struct ucm_id *id, u32 handle)
{
	struct ucm_group *group;

	if (!id->extras)
		return NULL;
	list_for_each_entry(group, &id->extras->groups, in_id)
		if (group->handle == handle)
			return group;
	return NULL;
}

static void free_group(struct ucm_group *group)
{
	xa_erase(&owners, group->handle);
	kfree(group);
}

static int join_counted(struct ucm_id *id, struct ucm_group *group, void *address, u8 state)
{
	int ret = ucm_id_add_extras(id);
	enum cm_reason reason;

	if (ret)
		return ret;
	reason = ucm_user_add_group(id->user);
	if (reason)
		return ucm_fail(id, reason, -EDQUOT);
	ret = rdma_join_multicast(id->cm_id, address, state, group);
	if (ret)
		ucm_user_remove_group(id->user);
	return ret;
}

static void free_joined(struct ucm_id *id, struct ucm_group *group)
{
	free_group(group);
	ucm_user_remove_group(id->user);
}

static int join_on_id(struct ucm_file *file, u32 id_handle, struct ucm_group *group,
		      void *address, u8 state)
{
	struct ucm_id *id = ucm_id_lock(file, id_handle);
	int ret;

	if (IS_ERR(id))
		return PTR_ERR(id);
	/* Whoever reads the event can leave at once: the handle is there before it. */
	rdma_lock_handler(id->cm_id);
	ret = ucm_events_check_user(id) ?: join_counted(id, group, address, state);
	if (!ret) {
		list_add_tail(&group->in_id, &id->extras->groups);
		xa_store(&owners, group->handle, id, GFP_KERNEL);	/* reserved */
	}
	rdma_unlock_handler(id->cm_id);
	ucm_id_unlock(id);
	return ret;
}

static int join(struct ucm_command *command, u32 id_handle, u64 uid, void *address, u8 state)
{
	struct ucm_group *group = kzalloc(sizeof(*group), GFP_KERNEL_ACCOUNT);
	struct rdma_ucm_create_id_resp reply;
	int ret;

	if (!group || xa_alloc(&owners, &group->handle, NULL, xa_limit_32b, GFP_KERNEL)) {
		kfree(group);
		return ucm_refuse(NULL, CM_REASON_NO_MEMORY, -ENOMEM);
	}
	group->uid = uid;
	reply.id = group->handle;
	ret = ucm_reply(command->in.response, &reply, sizeof(reply)) ?:
	      join_on_id(command->file, id_handle, group, address, state);
	if (ret)
		free_group(group);
	return ret;
}

int ucm_join_ip_mcast(struct ucm_command *command)
{
	struct rdma_ucm_join_ip_mcast *in = &command->in.join_ip_mcast;

	if (!rdma_addr_size_in6(&in->addr))
		return ucm_refuse(NULL, CM_REASON_BAD_ADDRESS_SIZE, -EINVAL);
	return join(command, in->id, in->uid, &in->addr, BIT(FULLMEMBER_JOIN));
}

int ucm_join_mcast(struct ucm_command *command)
{
	struct rdma_ucm_join_mcast *in = &command->in.join_mcast;
	size_t size = rdma_addr_size_kss(&in->addr);
	bool send_only = in->join_flags == RDMA_MC_JOIN_FLAG_SENDONLY_FULLMEMBER;

	if (!size || size != in->addr_size)
		return ucm_refuse(NULL, CM_REASON_BAD_ADDRESS_SIZE, -EINVAL);
	if (!send_only && in->join_flags != RDMA_MC_JOIN_FLAG_FULLMEMBER)
		return ucm_refuse(NULL, CM_REASON_BAD_VALUE, -EINVAL);
	return join(command, in->id, in->uid, &in->addr,
		    BIT(send_only ? SENDONLY_FULLMEMBER_JOIN : FULLMEMBER_JOIN));
}

static int leave(struct ucm_id *id, u32 handle, u32 *events_read)
{
	struct ucm_group *group = find_group(id, handle);

	if (!group)
		return ucm_fail(id, CM_REASON_HANDLE_UNKNOWN, -ENOENT);
	list_del(&group->in_id);
	rdma_leave_multicast_context(id->cm_id, group);
	ucm_events_discard(id, group);
	*events_read = group->events_read;
	free_joined(id, group);
	return 0;
}

static int leave_locked(struct ucm_command *command)
{
	u32 handle = command->in.destroy_id.id;
	struct ucm_id *id;
	int ret;

	xa_lock(&owners);
	id = xa_load(&owners, handle);
	if (id)
		kref_get(&id->ref);
	xa_unlock(&owners);
	if (!id)
		return ucm_refuse(NULL, CM_REASON_HANDLE_UNKNOWN, -ENOENT);

	ret = ucm_id_lock_held(command->file, id);
	if (ret)
		return ret;
	ret = leave(id, handle, &command->out.destroy_id.events_reported);
	ucm_id_unlock(id);
	command->reply_len = sizeof(command->out.destroy_id);
	return ret;
}

int ucm_leave_mcast(struct ucm_command *command)
{
	int ret = mutex_lock_killable(&command->file->read_lock);

	if (ret)
		return ret;
	ret = leave_locked(command);
	mutex_unlock(&command->file->read_lock);
	return ret;
}

/* For an id that is destroyed, and whose events have been discarded. */
void ucm_groups_free(struct ucm_id *id)
{
	struct ucm_group *group, *next;

	if (!id->extras)
		return;
	list_for_each_entry_safe(group, next, &id->extras->groups, in_id)
		free_joined(id, group);
}
