// SPDX-License-Identifier: GPL-2.0
/* The commands that join and leave multicast groups, and the handles of the memberships. */
#include <cm_common/rdma_cm_exports.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "command.h"
#include "event.h"
#include "multicast.h"
#include "user.h"

/* Maps a group's handle to the id that has joined it. The id outlives the entry. */
static DEFINE_XARRAY_ALLOC(ucm_group_owners);

static struct ucm_group *ucm_group_find(struct ucm_id *id, u32 handle)
{
	struct ucm_group *group;

	if (!id->extras)
		return NULL;
	list_for_each_entry(group, &id->extras->groups, id_node)
		if (group->handle == handle)
			return group;
	return NULL;
}

static void ucm_group_free(struct ucm_group *group)
{
	xa_erase(&ucm_group_owners, group->handle);
	kfree(group);
}

static int ucm_group_charge_and_join(struct ucm_id *id, struct ucm_group *group, void *address,
				     u8 join_state)
{
	int ret = ucm_id_add_extras(id);
	enum cm_reason reason;

	if (ret)
		return ret;
	reason = ucm_user_add_group(id->user);
	if (reason)
		return ucm_fail_id(id, reason, -EDQUOT);
	ret = rdma_join_multicast(id->cm_id, address, join_state, group);
	if (ret)
		ucm_user_remove_group(id->user);
	return ret;
}

static void ucm_group_uncharge_and_free(struct ucm_id *id, struct ucm_group *group)
{
	ucm_group_free(group);
	ucm_user_remove_group(id->user);
}

static int ucm_group_join_on_id(struct ucm_file *file, u32 id_handle, struct ucm_group *group,
				void *address, u8 join_state)
{
	struct ucm_id *id = ucm_id_lock(file, id_handle);
	int ret;

	if (IS_ERR(id))
		return PTR_ERR(id);
	/*
	 * The reader of the join event may leave the group at once. Hold the handler lock so that
	 * the handle is stored before that event is queued.
	 */
	rdma_lock_handler(id->cm_id);
	ret = ucm_check_user_event_limit(id) ?:
					  ucm_group_charge_and_join(id, group, address, join_state);
	if (!ret) {
		list_add_tail(&group->id_node, &id->extras->groups);
		/* The slot is reserved, so this cannot fail. */
		xa_store(&ucm_group_owners, group->handle, id, GFP_KERNEL);
	}
	rdma_unlock_handler(id->cm_id);
	ucm_id_unlock(id);
	return ret;
}

static int ucm_group_create(struct ucm_command *command, u32 id_handle, u64 uid, void *address,
			    u8 join_state)
{
	struct ucm_group *group = kzalloc(sizeof(*group), GFP_KERNEL_ACCOUNT);
	struct rdma_ucm_create_id_resp reply;
	int ret;

	if (!group || xa_alloc(&ucm_group_owners, &group->handle, NULL, xa_limit_32b, GFP_KERNEL)) {
		kfree(group);
		return ucm_fail_command(NULL, CM_REASON_NO_MEMORY, -ENOMEM);
	}
	group->uid = uid;
	reply.id = group->handle;
	ret = ucm_copy_reply(command->in.response, &reply, sizeof(reply)) ?:
	      ucm_group_join_on_id(command->file, id_handle, group, address, join_state);
	if (ret)
		ucm_group_free(group);
	return ret;
}

int ucm_join_ip_mcast(struct ucm_command *command)
{
	struct rdma_ucm_join_ip_mcast *in = &command->in.join_ip_mcast;

	if (!rdma_addr_size_in6(&in->addr))
		return ucm_fail_command(NULL, CM_REASON_BAD_ADDRESS_SIZE, -EINVAL);
	return ucm_group_create(command, in->id, in->uid, &in->addr, BIT(FULLMEMBER_JOIN));
}

int ucm_join_mcast(struct ucm_command *command)
{
	struct rdma_ucm_join_mcast *in = &command->in.join_mcast;
	size_t size = rdma_addr_size_kss(&in->addr);
	bool send_only = in->join_flags == RDMA_MC_JOIN_FLAG_SENDONLY_FULLMEMBER;

	if (!size || size != in->addr_size)
		return ucm_fail_command(NULL, CM_REASON_BAD_ADDRESS_SIZE, -EINVAL);
	if (!send_only && in->join_flags != RDMA_MC_JOIN_FLAG_FULLMEMBER)
		return ucm_fail_command(NULL, CM_REASON_BAD_VALUE, -EINVAL);
	return ucm_group_create(command, in->id, in->uid, &in->addr,
				BIT(send_only ? SENDONLY_FULLMEMBER_JOIN : FULLMEMBER_JOIN));
}

static int ucm_group_leave(struct ucm_id *id, u32 handle, u32 *events_read)
{
	struct ucm_group *group = ucm_group_find(id, handle);

	if (!group)
		return ucm_fail_id(id, CM_REASON_HANDLE_UNKNOWN, -ENOENT);
	list_del(&group->id_node);
	rdma_leave_multicast_context(id->cm_id, group);
	ucm_events_discard(id, group);
	*events_read = group->events_read;
	ucm_group_uncharge_and_free(id, group);
	return 0;
}

static int ucm_leave_mcast_locked(struct ucm_command *command)
{
	u32 handle = command->in.destroy_id.id;
	struct ucm_id *id;
	int ret;

	xa_lock(&ucm_group_owners);
	id = xa_load(&ucm_group_owners, handle);
	if (id)
		kref_get(&id->ref);
	xa_unlock(&ucm_group_owners);
	if (!id)
		return ucm_fail_command(NULL, CM_REASON_HANDLE_UNKNOWN, -ENOENT);

	ret = ucm_id_lock_held(command->file, id);
	if (ret)
		return ret;
	ret = ucm_group_leave(id, handle, &command->out.destroy_id.events_reported);
	ucm_id_unlock(id);
	command->reply_len = sizeof(command->out.destroy_id);
	return ret;
}

int ucm_leave_mcast(struct ucm_command *command)
{
	int ret = mutex_lock_killable(&command->file->read_lock);

	if (ret)
		return ret;
	ret = ucm_leave_mcast_locked(command);
	mutex_unlock(&command->file->read_lock);
	return ret;
}

/* Free the groups of a destroyed id. Its events have been discarded already. */
void ucm_groups_free(struct ucm_id *id)
{
	struct ucm_group *group, *next;

	if (!id->extras)
		return;
	list_for_each_entry_safe(group, next, &id->extras->groups, id_node)
		ucm_group_uncharge_and_free(id, group);
}
