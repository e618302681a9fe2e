// SPDX-License-Identifier: GPL-2.0
/* SET_OPTION. */
#include <linux/slab.h>
#include <rdma/rdma_cm_ib.h>
#include <rdma/rdma_cm_options.h>

#include "ucm.h"

/* Room for some 900 path records, of which one is used. */
#define UCM_MAX_OPTION_SIZE SZ_64K

static int ucm_set_id_option(struct ucm_id *id, u32 name, const void *value, size_t size)
{
	bool is_byte = name == RDMA_OPTION_ID_TOS || name == RDMA_OPTION_ID_ACK_TIMEOUT;
	bool is_flag = name == RDMA_OPTION_ID_REUSEADDR || name == RDMA_OPTION_ID_AFONLY;

	if (!is_byte && !is_flag)
		return ucm_fail_id(id, CM_REASON_OPTION_UNKNOWN, -CM_ABI_NOT_IMPLEMENTED);
	if (size != (is_byte ? sizeof(u8) : sizeof(int)))
		return ucm_fail_id(id, CM_REASON_OPTION_SIZE, -EINVAL);

	switch (name) {
	case RDMA_OPTION_ID_TOS:
		rdma_set_service_type(id->cm_id, *(const u8 *)value);
		return 0;
	case RDMA_OPTION_ID_ACK_TIMEOUT:
		return rdma_set_ack_timeout(id->cm_id, *(const u8 *)value);
	case RDMA_OPTION_ID_REUSEADDR:
		return rdma_set_reuseaddr(id->cm_id, *(const int *)value);
	default:
		return rdma_set_afonly(id->cm_id, *(const int *)value);
	}
}

static int ucm_apply_ib_path(struct ucm_id *id, struct ib_path_rec_data *record)
{
	struct rdma_cm_event resolved = { .event = RDMA_CM_EVENT_ROUTE_RESOLVED };
	struct sa_path_rec wire = { .rec_type = SA_PATH_REC_TYPE_IB }, path;
	struct rdma_cm_id *cm_id = id->cm_id;
	int ret;

	ib_sa_unpack_path(record->path_rec, &wire);
	path = wire;
	if (rdma_cap_opa_ah(cm_id->device, cm_id->port_num))
		sa_convert_path_ib_to_opa(&path, &wire);

	/* The program expects an event, in its place among the id's others. */
	rdma_lock_handler(cm_id);
	ret = rdma_set_ib_path(cm_id, &path);
	if (!ret)
		ucm_event_handler(cm_id, &resolved);
	rdma_unlock_handler(cm_id);
	return ret;
}

static int ucm_set_ib_path_option(struct ucm_id *id, struct ib_path_rec_data *records, size_t size)
{
	size_t i;

	if (size % sizeof(*records))
		return ucm_fail_id(id, CM_REASON_OPTION_SIZE, -EINVAL);
	/* A resolution may be storing the device, and the port with it. */
	if (!smp_load_acquire(&id->cm_id->device))
		return ucm_fail_id(id, CM_REASON_NO_DEVICE_YET, -EINVAL);
	for (i = 0; i < size / sizeof(*records); i++)
		if (records[i].flags == UCM_PATH_FLAGS)
			return ucm_apply_ib_path(id, &records[i]);
	return ucm_fail_id(id, CM_REASON_BAD_PATH, -EINVAL);
}

static int ucm_dispatch_option(struct ucm_file *file, const struct rdma_ucm_set_option *option,
			       void *value)
{
	struct ucm_id *id = ucm_id_lock(file, option->id);
	int ret;

	if (IS_ERR(id))
		return PTR_ERR(id);
	if (option->level == RDMA_OPTION_ID)
		ret = ucm_set_id_option(id, option->optname, value, option->optlen);
	else if (option->level == RDMA_OPTION_CM)
		ret = ucm_set_cm_option(id, option->optname, value, option->optlen);
	else if (option->level == RDMA_OPTION_IB && option->optname == RDMA_OPTION_IB_PATH)
		ret = ucm_set_ib_path_option(id, value, option->optlen);
	else
		ret = ucm_fail_id(id, CM_REASON_OPTION_UNKNOWN, -CM_ABI_NOT_IMPLEMENTED);
	ucm_id_unlock(id);
	return ret;
}

/* An id whose device has gone takes no command, and has been released below. */
static int ucm_copy_failure_to_user(const struct rdma_ucm_set_option *option, void *value,
				    int status)
{
	static const struct rdma_cm_failure removed = { "DEVICE_REMOVED", .error = ENODEV };

	if (status == -ENXIO && option->optlen == sizeof(removed))
		return ucm_copy_reply(option->optval, &removed, sizeof(removed));
	return status ?: ucm_copy_reply(option->optval, value, option->optlen);
}

int ucm_set_option(struct ucm_command *command)
{
	const struct rdma_ucm_set_option *option = &command->in.set_option;
	void *value;
	int ret;

	if (option->optlen > UCM_MAX_OPTION_SIZE)
		return ucm_fail_command(NULL, CM_REASON_OPTION_SIZE, -EINVAL);
	value = memdup_user(u64_to_user_ptr(option->optval), option->optlen);
	if (IS_ERR(value))
		return ucm_fail_command(NULL,
					PTR_ERR(value) == -ENOMEM ? CM_REASON_NO_MEMORY :
								    CM_REASON_BAD_USER_POINTER,
					PTR_ERR(value));
	ret = ucm_dispatch_option(command->file, option, value);
	if (!ret && option->level == RDMA_OPTION_CM && option->optname == RDMA_OPTION_CM_HANDOFF)
		ucm_handoff_close_fd(value);
	if (option->level == RDMA_OPTION_CM && option->optname == RDMA_OPTION_CM_GET_FAILURE)
		ret = ucm_copy_failure_to_user(option, value, ret);
	kfree(value);
	return ret;
}
