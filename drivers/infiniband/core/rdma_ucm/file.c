// SPDX-License-Identifier: GPL-2.0
/*
 * The file operations. write() copies a command from userspace, checks its sizes against a table,
 * locks the id that it names and calls its handler.
 */
#include <cm_common/user.h>
#include <linux/fs.h>
#include <linux/nospec.h>
#include <linux/poll.h>
#include <linux/slab.h>
#include <rdma/ib.h>

#include "command.h"
#include "user.h"

enum ucm_command_needs {
	UCM_NEEDS_NOTHING,	/* the command has no id, or its handler looks the id up */
	UCM_NEEDS_ID,
	UCM_NEEDS_DEVICE,
};

/**
 * struct ucm_command_type - how to check and run one command
 * @run: the handler
 * @size: the size of the command's input
 * @min_size: if not 0, userspace may send only this much, and the rest is then zero
 * @min_reply: the smallest reply buffer that userspace may offer
 * @id_offset: where the input has the id's handle
 * @needs: whether that id is locked for the handler, and whether it must have a device
 */
struct ucm_command_type {
	int (*run)(struct ucm_command *command);
	u16 size;
	u16 min_size;
	u16 min_reply;
	u16 id_offset;
	enum ucm_command_needs needs;
};

#define INPUT(name) sizeof(struct rdma_ucm_##name)
#define ID_OF(name) offsetof(struct rdma_ucm_##name, id)
#define UP_TO(name, member) offsetof(struct rdma_ucm_##name, member)

static const struct ucm_command_type ucm_command_types[] = {
	[RDMA_USER_CM_CMD_CREATE_ID] = {
		ucm_create_id, INPUT(create_id),
		.min_reply = sizeof(struct rdma_ucm_create_id_resp),
	},
	[RDMA_USER_CM_CMD_DESTROY_ID] = {
		ucm_destroy_id, INPUT(destroy_id),
		.min_reply = sizeof(struct rdma_ucm_destroy_id_resp),
	},
	[RDMA_USER_CM_CMD_BIND_IP] = {
		ucm_bind_ip, INPUT(bind_ip), .id_offset = ID_OF(bind_ip), UCM_NEEDS_ID,
	},
	[RDMA_USER_CM_CMD_RESOLVE_IP] = {
		ucm_resolve_ip, INPUT(resolve_ip), .id_offset = ID_OF(resolve_ip), UCM_NEEDS_ID,
	},
	[RDMA_USER_CM_CMD_RESOLVE_ROUTE] = {
		ucm_resolve_route, INPUT(resolve_route),
		.id_offset = ID_OF(resolve_route), UCM_NEEDS_DEVICE,
	},
	[RDMA_USER_CM_CMD_QUERY_ROUTE] = {
		ucm_query_route, INPUT(query), .min_reply = UP_TO(query_route_resp, ibdev_index),
		.id_offset = ID_OF(query), UCM_NEEDS_ID,
	},
	[RDMA_USER_CM_CMD_CONNECT] = {
		ucm_connect, INPUT(connect), UP_TO(connect, ece),
		.id_offset = ID_OF(connect), UCM_NEEDS_DEVICE,
	},
	[RDMA_USER_CM_CMD_LISTEN] = {
		ucm_listen, INPUT(listen), .id_offset = ID_OF(listen), UCM_NEEDS_ID,
	},
	[RDMA_USER_CM_CMD_ACCEPT] = {
		ucm_accept, INPUT(accept), UP_TO(accept, ece),
		.id_offset = ID_OF(accept), UCM_NEEDS_DEVICE,
	},
	[RDMA_USER_CM_CMD_REJECT] = {
		ucm_reject, INPUT(reject), .id_offset = ID_OF(reject), UCM_NEEDS_DEVICE,
	},
	[RDMA_USER_CM_CMD_DISCONNECT] = {
		ucm_disconnect, INPUT(disconnect), .id_offset = ID_OF(disconnect), UCM_NEEDS_DEVICE,
	},
	[RDMA_USER_CM_CMD_INIT_QP_ATTR] = {
		ucm_init_qp_attr, INPUT(init_qp_attr),
		.min_reply = sizeof(struct ib_uverbs_qp_attr),
		.id_offset = ID_OF(init_qp_attr), UCM_NEEDS_DEVICE,
	},
	[RDMA_USER_CM_CMD_GET_EVENT] = {
		ucm_get_event, INPUT(get_event), .min_reply = UP_TO(event_resp, reserved),
	},
	[RDMA_USER_CM_CMD_SET_OPTION] = { ucm_set_option, INPUT(set_option) },
	[RDMA_USER_CM_CMD_NOTIFY] = {
		ucm_notify, INPUT(notify), .id_offset = ID_OF(notify), UCM_NEEDS_ID,
	},
	[RDMA_USER_CM_CMD_JOIN_IP_MCAST] = {
		ucm_join_ip_mcast, INPUT(join_ip_mcast),
		.min_reply = sizeof(struct rdma_ucm_create_id_resp),
	},
	[RDMA_USER_CM_CMD_LEAVE_MCAST] = {
		ucm_leave_mcast, INPUT(destroy_id),
		.min_reply = sizeof(struct rdma_ucm_destroy_id_resp),
	},
	[RDMA_USER_CM_CMD_MIGRATE_ID] = {
		ucm_migrate_id, INPUT(migrate_id),
		.min_reply = sizeof(struct rdma_ucm_migrate_resp),
	},
	[RDMA_USER_CM_CMD_QUERY] = {
		ucm_query, INPUT(query), .id_offset = ID_OF(query), UCM_NEEDS_ID,
	},
	[RDMA_USER_CM_CMD_BIND] = {
		ucm_bind, INPUT(bind), .id_offset = ID_OF(bind), UCM_NEEDS_ID,
	},
	[RDMA_USER_CM_CMD_RESOLVE_ADDR] = {
		ucm_resolve_addr, INPUT(resolve_addr),
		.id_offset = ID_OF(resolve_addr), UCM_NEEDS_ID,
	},
	[RDMA_USER_CM_CMD_JOIN_MCAST] = {
		ucm_join_mcast, INPUT(join_mcast),
		.min_reply = sizeof(struct rdma_ucm_create_id_resp),
	},
#ifdef CM_WITH_SERVICE_COMMAND
	[RDMA_USER_CM_CMD_RESOLVE_IB_SERVICE] = {
		ucm_resolve_ib_service, INPUT(resolve_ib_service),
		.id_offset = ID_OF(resolve_ib_service), UCM_NEEDS_ID,
	},
#endif
#ifdef CM_WITH_USER_EVENTS
	[RDMA_USER_CM_CMD_WRITE_CM_EVENT] = {
		ucm_write_cm_event, INPUT(write_cm_event),
		.id_offset = ID_OF(write_cm_event), UCM_NEEDS_ID,
	},
#endif
};

int ucm_copy_reply(u64 address, const void *reply, size_t len)
{
	if (copy_to_user(u64_to_user_ptr(address), reply, len))
		return ucm_fail_command(NULL, CM_REASON_BAD_USER_POINTER, -EFAULT);
	return 0;
}

static int ucm_run_on_id(const struct ucm_command_type *type, struct ucm_command *command)
{
	u32 handle = *(u32 *)((u8 *)&command->in + type->id_offset);
	struct ucm_id *id = ucm_id_lock(command->file, handle);
	int ret;

	if (IS_ERR(id))
		return PTR_ERR(id);
	command->id = id;
	/* An address resolution may be running. This pairs with its store of the device. */
	if (type->needs == UCM_NEEDS_DEVICE && !smp_load_acquire(&id->cm_id->device))
		ret = ucm_fail_id(id, CM_REASON_NO_DEVICE_YET, -EINVAL);
	else
		ret = type->run(command);
	ucm_id_unlock(id);
	return ret;
}

/* @input_len is how many bytes userspace has written after the header. */
static int ucm_run_command(const struct ucm_command_type *type, struct ucm_command *command,
			   const char __user *input, size_t input_len)
{
	size_t size = type->min_size ? min(command->in_len, type->size) : type->size;
	int ret;

	if (command->out_len < type->min_reply)
		return ucm_fail_command(NULL, CM_REASON_REPLY_TOO_SMALL, -ENOSPC);
	if (size < type->min_size || size > input_len)
		return ucm_fail_command(NULL, CM_REASON_COMMAND_TRUNCATED, -EINVAL);
	if (copy_from_user(&command->in, input, size))
		return ucm_fail_command(NULL, CM_REASON_BAD_USER_POINTER, -EFAULT);

	ret = type->needs ? ucm_run_on_id(type, command) : type->run(command);
	if (!ret && command->reply_len)
		ret = ucm_copy_reply(command->in.response, command->large_reply ?: &command->out,
				     min_t(size_t, command->reply_len, command->out_len));
	kvfree(command->large_reply);
	return ret;
}

/* fork() copies the credentials, so this is what a program that listens and daemonizes gets. */
static int ucm_refuse_foreign_task(void)
{
	char comm[TASK_COMM_LEN];

	get_task_comm(comm, current);
	pr_warn_once("rdma_ucm: %*pE[%d] may not use an event channel that was opened before a fork, an exec or a change of credentials; \"rdmacm why\" lists further cases\n",
		     (int)strlen(comm), comm, task_tgid_nr(current));
	trace_ucm_failure(NULL, CM_REASON_FOREIGN_CREDENTIALS, -EACCES);
	rdma_note_task_failure(CM_REASON_FOREIGN_CREDENTIALS, -EACCES);
	return -EACCES;
}

static ssize_t ucm_write(struct file *filp, const char __user *buf, size_t len, loff_t *pos)
{
	struct ucm_command command = {
		.file = filp->private_data,
		.nonblocking = filp->f_flags & O_NONBLOCK,
	};
	const struct ucm_command_type *type;
	struct rdma_ucm_cmd_hdr header;

	/*
	 * This write() stores replies through pointers in the command, so a process must not be
	 * tricked into making it on a file that another has opened.
	 */
	if (!ib_safe_file_access(filp))
		return ucm_refuse_foreign_task();
	if (len < sizeof(header))
		return ucm_fail_command(NULL, CM_REASON_COMMAND_TRUNCATED, -EINVAL);
	if (copy_from_user(&header, buf, sizeof(header)))
		return ucm_fail_command(NULL, CM_REASON_BAD_USER_POINTER, -EFAULT);
	if (header.cmd >= ARRAY_SIZE(ucm_command_types))
		return ucm_fail_command(NULL, CM_REASON_COMMAND_UNKNOWN, -EINVAL);
	if (header.in > len - sizeof(header))
		return ucm_fail_command(NULL, CM_REASON_COMMAND_TRUNCATED, -EINVAL);
	type = &ucm_command_types[array_index_nospec(header.cmd, ARRAY_SIZE(ucm_command_types))];
	if (!type->run)
		return ucm_fail_command(NULL, CM_REASON_COMMAND_UNKNOWN, -CM_ABI_NOT_IMPLEMENTED);

	command.in_len = header.in;
	command.out_len = header.out;
	return ucm_run_command(type, &command, buf + sizeof(header), len - sizeof(header)) ?: len;
}

static __poll_t ucm_poll(struct file *filp, struct poll_table_struct *wait)
{
	struct ucm_file *file = filp->private_data;
	bool ready;

	poll_wait(filp, &file->readers, wait);
	spin_lock(&file->lock);
	ready = !list_empty(&file->events);
	spin_unlock(&file->lock);
	return ready ? EPOLLIN | EPOLLRDNORM : 0;
}

static int ucm_open(struct inode *inode, struct file *filp)
{
	struct ucm_file *file = kzalloc(sizeof(*file), GFP_KERNEL_ACCOUNT);

	if (file)
		file->user = ucm_user_get(cm_accountable_user(filp->f_cred, filp->f_cred->uid));
	if (!file || !file->user) {
		kfree(file);
		return ucm_fail_command(NULL, CM_REASON_NO_MEMORY, -ENOMEM);
	}
	mutex_init(&file->read_lock);
	spin_lock_init(&file->lock);
	INIT_LIST_HEAD(&file->ids);
	INIT_LIST_HEAD(&file->events);
	init_waitqueue_head(&file->readers);
	filp->private_data = file;
	return stream_open(inode, filp);
}

static int ucm_close(struct inode *inode, struct file *filp)
{
	struct ucm_file *file = filp->private_data;

	ucm_destroy_file_ids(file);
	ucm_user_put(file->user);
	kfree(file);
	return 0;
}

const struct file_operations ucm_fops = {
	.owner = THIS_MODULE,
	.open = ucm_open,
	.release = ucm_close,
	.write = ucm_write,
	.poll = ucm_poll,
};
