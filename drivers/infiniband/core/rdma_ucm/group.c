// SPDX-License-Identifier: GPL-2.0
/*
 * Multicast groups. rdma_cm's context for a join is the group's handle and not
 * a pointer: it leaves by address, and of two joins to one address it may keep
 * the other one.
 */
#include <linux/slab.h>
#include <linux/xarray.h>

#include "ucm.h"

/* From a group's handle to its id, which outlives the entry. */
static DEFINE_XARRAY_ALLOC(owners);

/* Needs the id's command_lock or its file's lock. */
struct ucm_group *ucm_group_find(struct ucm_id *id, u32 handle)
{
	struct ucm_group *group;

	list_for_each_entry_reverse(group, &id->groups, in_id)
		if (group->handle == handle)
			return group;
	return NULL;
}

static void free_group(struct ucm_group *group)
{
	xa_erase(&owners, group->handle);
	kfree(group);
}

static void unlink_group(struct ucm_id *id, struct ucm_group *group)
{
	spin_lock(&id->file->lock);
	list_del(&group->in_id);
	spin_unlock(&id->file->lock);
}

static int join_on_id(struct ucm_file *file, u32 id_handle, struct ucm_group *group, u8 state)
{
	struct ucm_id *id = ucm_id_lock(file, id_handle);
	int ret;

	if (IS_ERR(id))
		return PTR_ERR(id);
	spin_lock(&file->lock);
	list_add_tail(&group->in_id, &id->groups);
	spin_unlock(&file->lock);

	/* With the handler shut out, no event can find a group whose join then fails. */
	rdma_lock_handler(id->cm_id);
	ret = rdma_join_multicast(id->cm_id, (struct sockaddr *)&group->address, state,
				  (void *)(uintptr_t)group->handle);
	if (ret)
		unlink_group(id, group);
	else
		xa_store(&owners, group->handle, id, GFP_KERNEL);	/* reserved */
	rdma_unlock_handler(id->cm_id);
	ucm_id_unlock(id);
	return ret;
}

static int join(struct ucm_command *command, u32 id_handle, u64 uid, const void *address,
		size_t size, u8 state)
{
	struct ucm_group *group = kzalloc(sizeof(*group), GFP_KERNEL_ACCOUNT);
	struct rdma_ucm_create_id_resp reply;
	int ret;

	if (!group || xa_alloc(&owners, &group->handle, NULL, xa_limit_32b, GFP_KERNEL)) {
		kfree(group);
		return ucm_fail(NULL, CM_REASON_NO_MEMORY, -ENOMEM);
	}
	group->uid = uid;
	memcpy(&group->address, address, size);
	reply.id = group->handle;
	ret = ucm_reply(command->in.response, &reply, sizeof(reply)) ?:
	      join_on_id(command->file, id_handle, group, state);
	if (ret)
		free_group(group);
	return ret;
}

int ucm_join_ip_mcast(struct ucm_command *command)
{
	struct rdma_ucm_join_ip_mcast *in = &command->in.join_ip_mcast;
	size_t size = rdma_addr_size_in6(&in->addr);

	if (!size)
		return ucm_fail(NULL, CM_REASON_BAD_ADDRESS_SIZE, -EINVAL);
	return join(command, in->id, in->uid, &in->addr, size, BIT(FULLMEMBER_JOIN));
}

int ucm_join_mcast(struct ucm_command *command)
{
	struct rdma_ucm_join_mcast *in = &command->in.join_mcast;
	size_t size = rdma_addr_size_kss(&in->addr);
	bool send_only = in->join_flags == RDMA_MC_JOIN_FLAG_SENDONLY_FULLMEMBER;

	if (!size || size != in->addr_size)
		return ucm_fail(NULL, CM_REASON_BAD_ADDRESS_SIZE, -EINVAL);
	if (!send_only && in->join_flags != RDMA_MC_JOIN_FLAG_FULLMEMBER)
		return ucm_fail(NULL, CM_REASON_BAD_VALUE, -EINVAL);
	return join(command, in->id, in->uid, &in->addr, size,
		    BIT(send_only ? SENDONLY_FULLMEMBER_JOIN : FULLMEMBER_JOIN));
}

static int leave(struct ucm_id *id, u32 handle, u32 *events_read)
{
	struct ucm_group *group = ucm_group_find(id, handle);

	if (!group)
		return ucm_fail(id, CM_REASON_HANDLE_UNKNOWN, -ENOENT);
	unlink_group(id, group);
	rdma_leave_multicast(id->cm_id, (struct sockaddr *)&group->address);
	ucm_events_discard(id, group);
	*events_read = group->events_read;
	free_group(group);
	return 0;
}

int ucm_leave_mcast(struct ucm_command *command)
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
		return ucm_fail(NULL, CM_REASON_HANDLE_UNKNOWN, -ENOENT);

	ret = ucm_id_lock_held(command->file, id);
	if (ret)
		return ret;
	ret = leave(id, handle, &command->out.destroy_id.events_reported);
	ucm_id_unlock(id);
	command->reply_len = sizeof(command->out.destroy_id);
	return ret;
}

/* For an id that is destroyed, and whose events have been discarded. */
void ucm_groups_free(struct ucm_id *id)
{
	struct ucm_group *group, *next;

	list_for_each_entry_safe(group, next, &id->groups, in_id)
		free_group(group);
}
