// SPDX-License-Identifier: GPL-2.0
/*
 * SET_OPTION: the kernel's levels RDMA_OPTION_ID and RDMA_OPTION_IB, and our own level
 * RDMA_OPTION_CM. In this file @value is always a kernel copy of the option's value.
 */
#include <linux/fdtable.h>
#include <linux/nospec.h>
#include <linux/slab.h>
#include <rdma/rdma_cm_failure.h>
#include <rdma/rdma_cm_handoff.h>
#include <rdma/rdma_cm_ib.h>
#include <rdma/rdma_cm_options.h>
#include <rdma/rdma_cm_path.h>
#include <rdma/rdma_cm_roce.h>
#include <rdma/rdma_cm_timeout.h>

#include "command.h"
#include "event.h"

/* This is room for about 900 path records, although only one of them is ever used. */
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

	/* Userspace expects ROUTE_RESOLVED. The handler lock orders it among the id's events. */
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
	/* An address resolution may be running. This pairs with its store of the device. */
	if (!smp_load_acquire(&id->cm_id->device))
		return ucm_fail_id(id, CM_REASON_NO_DEVICE_YET, -EINVAL);
	for (i = 0; i < size / sizeof(*records); i++)
		if (records[i].flags == UCM_PATH_FLAGS)
			return ucm_apply_ib_path(id, &records[i]);
	return ucm_fail_id(id, CM_REASON_BAD_PATH, -EINVAL);
}

static int ucm_opt_roce_policy(struct ucm_id *id, void *value, size_t size)
{
	return rdma_set_roce_policy(id->cm_id, *(int *)value);
}

static int ucm_opt_cm_address(struct ucm_id *id, void *value, size_t size)
{
	if (size < sizeof(struct sockaddr) || size < rdma_addr_size(value))
		return ucm_fail_id(id, CM_REASON_BAD_ADDRESS_SIZE, -EINVAL);
	return rdma_set_cm_address(id->cm_id, value);
}

static int ucm_opt_cm_path(struct ucm_id *id, void *value, size_t size)
{
	struct sa_path_rec path = { .rec_type = SA_PATH_REC_TYPE_IB };

	ib_sa_unpack_path(value, &path);
	return rdma_set_cm_path(id->cm_id, &path);
}

static int ucm_opt_max_redirects(struct ucm_id *id, void *value, size_t size)
{
	return rdma_set_max_redirects(id->cm_id, *(int *)value);
}

static int ucm_opt_proxy_for(struct ucm_id *id, void *value, size_t size)
{
	if (size % sizeof(struct rdma_cm_endpoint))
		return ucm_fail_id(id, CM_REASON_OPTION_SIZE, -EINVAL);
	/* Check in the initial user namespace, because all namespaces share ib_cm's listener. */
	if (!capable(CAP_NET_ADMIN))
		return ucm_fail_id(id, CM_REASON_NEEDS_NET_ADMIN, -EPERM);
	return rdma_set_proxy_for(id->cm_id, value, size / sizeof(struct rdma_cm_endpoint));
}

static int ucm_opt_proxy_identity(struct ucm_id *id, void *value, size_t size)
{
	return rdma_set_proxy_identity(id->cm_id, value);
}

static int ucm_opt_redirect(struct ucm_id *id, void *value, size_t size)
{
	return rdma_redirect(id->cm_id, value);
}

static int ucm_opt_connect_timeout(struct ucm_id *id, void *value, size_t size)
{
	return rdma_set_connect_timeout(id->cm_id, *(int *)value);
}

static int ucm_opt_keepalive(struct ucm_id *id, void *value, size_t size)
{
	return rdma_set_keepalive(id->cm_id, *(int *)value);
}

static int ucm_opt_get_failure(struct ucm_id *id, void *value, size_t size)
{
	rdma_get_failure(id->cm_id, value);
	return 0;
}

static int ucm_opt_handoff(struct ucm_id *id, void *value, size_t size)
{
	const struct rdma_handoff_option *option = value;
	struct rdma_handoff_param param = {};
	int ret;

	if (size < sizeof(*option))
		return ucm_fail_id(id, CM_REASON_OPTION_SIZE, -EINVAL);
	param.fd = option->fd;
	param.role = option->role;
	param.flags = option->flags;
	param.timeout_ms = option->timeout_ms;
	param.last_message = option + 1;
	param.last_message_len = size - sizeof(*option);
	if (param.role != RDMA_HANDOFF_RESPONDER)
		return rdma_handoff(id->cm_id, &param);

	ret = ucm_prepare_listen(id, READ_ONCE(ucm_max_backlog));
	/* Each socket whose start-up fails queues an event, which the backlog does not limit. */
	ret = ret ?: ucm_check_event_limits(id) ?: rdma_handoff(id->cm_id, &param);
	return ucm_finish_listen(id, ret);
}

/*
 * Close the descriptor of a socket that was handed off. No lock may be held: another thread may
 * have replaced the descriptor with a file whose close blocks.
 */
static void ucm_handoff_close_fd(const void *value)
{
	const struct rdma_handoff_option *option = value;

	close_fd(option->fd);
}

static const struct {
	int (*set)(struct ucm_id *id, void *value, size_t size);
	size_t size;	/* the size that the value must have, or 0 if @set checks that */
} ucm_cm_options[] = {
	[RDMA_OPTION_CM_ROCE_POLICY] = { ucm_opt_roce_policy, sizeof(int) },
	[RDMA_OPTION_CM_ADDRESS] = { ucm_opt_cm_address },
	[RDMA_OPTION_CM_PATH] = { ucm_opt_cm_path,
				  sizeof_field(struct ib_path_rec_data, path_rec) },
	[RDMA_OPTION_CM_MAX_REDIRECTS] = { ucm_opt_max_redirects, sizeof(int) },
	[RDMA_OPTION_CM_PROXY_FOR] = { ucm_opt_proxy_for },
	[RDMA_OPTION_CM_PROXY_IDENTITY] = { ucm_opt_proxy_identity,
					    sizeof(struct rdma_cm_identity) },
	[RDMA_OPTION_CM_REDIRECT] = { ucm_opt_redirect, sizeof(struct rdma_cm_redirect) },
	[RDMA_OPTION_CM_CONNECT_TIMEOUT] = { ucm_opt_connect_timeout, sizeof(int) },
	[RDMA_OPTION_CM_GET_FAILURE] = { ucm_opt_get_failure, sizeof(struct rdma_cm_failure) },
	[RDMA_OPTION_CM_KEEPALIVE] = { ucm_opt_keepalive, sizeof(int) },
	[RDMA_OPTION_CM_HANDOFF] = { ucm_opt_handoff },
};

static int ucm_set_cm_option(struct ucm_id *id, u32 name, void *value, size_t size)
{
	if (name >= ARRAY_SIZE(ucm_cm_options))
		return ucm_fail_id(id, CM_REASON_OPTION_UNKNOWN, -CM_ABI_NOT_IMPLEMENTED);
	name = array_index_nospec(name, ARRAY_SIZE(ucm_cm_options));
	if (!ucm_cm_options[name].set)
		return ucm_fail_id(id, CM_REASON_OPTION_UNKNOWN, -CM_ABI_NOT_IMPLEMENTED);
	if (ucm_cm_options[name].size && size != ucm_cm_options[name].size)
		return ucm_fail_id(id, CM_REASON_OPTION_SIZE, -EINVAL);
	return ucm_cm_options[name].set(id, value, size);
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

/*
 * Finish RDMA_OPTION_CM_GET_FAILURE. After device removal every command fails with ENXIO and the
 * rdma_cm id is gone, so the answer for that case is supplied here.
 */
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
	ret = PTR_ERR_OR_ZERO(value);
	if (ret == -ENOMEM)
		return ucm_fail_command(NULL, CM_REASON_NO_MEMORY, ret);
	if (ret)
		return ucm_fail_command(NULL, CM_REASON_BAD_USER_POINTER, ret);
	ret = ucm_dispatch_option(command->file, option, value);
	if (!ret && option->level == RDMA_OPTION_CM && option->optname == RDMA_OPTION_CM_HANDOFF)
		ucm_handoff_close_fd(value);
	if (option->level == RDMA_OPTION_CM && option->optname == RDMA_OPTION_CM_GET_FAILURE)
		ret = ucm_copy_failure_to_user(option, value, ret);
	kfree(value);
	return ret;
}
