// SPDX-License-Identifier: GPL-2.0
/* The option that hands a socket off. */
#include <linux/fdtable.h>
#include <rdma/rdma_cm_handoff.h>

#include "ucm.h"

int ucm_opt_handoff(struct ucm_id *id, void *value, size_t size)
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
	/* Each socket that fails leaves an event, which no backlog counts. */
	ret = ret ?: ucm_check_event_limits(id) ?: rdma_handoff(id->cm_id, &param);
	return ucm_finish_listen(id, ret);
}

/* With no lock held: another thread may have put a file there whose close blocks. */
void ucm_handoff_close_fd(const void *value)
{
	const struct rdma_handoff_option *option = value;

	close_fd(option->fd);
}
