// SPDX-License-Identifier: GPL-2.0
/*
 * The commands that bind, resolve, listen, connect, accept, reject and disconnect. Each handler
 * is called with its id locked.
 */
#include <rdma/ib.h>
#include <rdma/ib_cm.h>

#include "command.h"
#include "event.h"

/* An iWARP driver's own backlog also needs room for the requests that we hold beyond ours. */
#define UCM_MIN_DRIVER_BACKLOG 128

static int ucm_fail_address_size(struct ucm_command *command)
{
	return ucm_fail_id(command->id, CM_REASON_BAD_ADDRESS_SIZE, -EINVAL);
}

static bool ucm_address_size_matches(struct __kernel_sockaddr_storage *address, u16 size)
{
	return size && size == rdma_addr_size_kss(address);
}

int ucm_bind_ip(struct ucm_command *command)
{
	struct sockaddr_in6 *address = &command->in.bind_ip.addr;

	if (!rdma_addr_size_in6(address))
		return ucm_fail_address_size(command);
	return rdma_bind_addr(command->id->cm_id, (struct sockaddr *)address);
}

int ucm_bind(struct ucm_command *command)
{
	struct rdma_ucm_bind *bind = &command->in.bind;

	if (bind->reserved || !ucm_address_size_matches(&bind->addr, bind->addr_size))
		return ucm_fail_address_size(command);
	return rdma_bind_addr(command->id->cm_id, (struct sockaddr *)&bind->addr);
}

int ucm_resolve_ip(struct ucm_command *command)
{
	struct rdma_ucm_resolve_ip *resolve = &command->in.resolve_ip;

	if (!rdma_addr_size_in6(&resolve->dst_addr) ||
	    (resolve->src_addr.sin6_family && !rdma_addr_size_in6(&resolve->src_addr)))
		return ucm_fail_address_size(command);
	return ucm_check_event_limits(command->id) ?:
	       rdma_resolve_addr(command->id->cm_id, (struct sockaddr *)&resolve->src_addr,
				 (struct sockaddr *)&resolve->dst_addr, resolve->timeout_ms);
}

int ucm_resolve_addr(struct ucm_command *command)
{
	struct rdma_ucm_resolve_addr *resolve = &command->in.resolve_addr;

	if (resolve->reserved || !ucm_address_size_matches(&resolve->dst_addr, resolve->dst_size) ||
	    (resolve->src_size && !ucm_address_size_matches(&resolve->src_addr, resolve->src_size)))
		return ucm_fail_address_size(command);
	return ucm_check_event_limits(command->id) ?:
	       rdma_resolve_addr(command->id->cm_id, (struct sockaddr *)&resolve->src_addr,
				 (struct sockaddr *)&resolve->dst_addr, resolve->timeout_ms);
}

#ifdef CM_WITH_SERVICE_COMMAND
int ucm_resolve_ib_service(struct ucm_command *command)
{
	return ucm_check_event_limits(command->id) ?:
	       rdma_resolve_ib_service(command->id->cm_id, &command->in.resolve_ib_service.ibs);
}
#endif

int ucm_resolve_route(struct ucm_command *command)
{
	return ucm_check_event_limits(command->id) ?:
	       rdma_resolve_route(command->id->cm_id, command->in.resolve_route.timeout_ms);
}

/*
 * Set the backlog before the call that makes the id a listener, since requests can arrive before
 * that call returns. An id that is listening already keeps its backlog.
 */
int ucm_prepare_listen(struct ucm_id *id, int backlog)
{
	int ret = ucm_id_add_extras(id);

	if (ret || id->listening)
		return ret;
	spin_lock(&id->file->lock);
	WRITE_ONCE(id->extras->backlog.limit, max(backlog, 1));
	spin_unlock(&id->file->lock);
	return 0;
}

/* @status is the result of the call that was to make the id a listener, and is returned. */
int ucm_finish_listen(struct ucm_id *id, int status)
{
	if (status)
		return status;
	id->listening = true;
	rdma_share_backlog(id->cm_id, &id->extras->backlog);
	return 0;
}

int ucm_listen(struct ucm_command *command)
{
	int max_backlog = READ_ONCE(ucm_max_backlog);
	int backlog = command->in.listen.backlog;
	struct ucm_id *id = command->id;
	int ret;

	if (backlog <= 0 || backlog > max_backlog)
		backlog = max_backlog;
	ret = ucm_prepare_listen(id, backlog);
	if (ret)
		return ret;
	/* A max_backlog of 0 leaves the choice to iw_cm. */
	ret = rdma_listen(id->cm_id, backlog ? max(backlog, UCM_MIN_DRIVER_BACKLOG) : 0);
	return ucm_finish_listen(id, ret);
}

static struct rdma_conn_param ucm_import_conn_param(struct rdma_cm_id *cm_id,
						    const struct rdma_ucm_conn_param *given)
{
	return (struct rdma_conn_param) {
		.private_data = given->private_data,
		.private_data_len = given->private_data_len,
		.qp_num = given->qp_num & IB_QPN_MASK,
		.qkey = cm_id->route.addr.src_addr.ss_family == AF_IB ? given->qkey : 0,
		.srq = given->srq,
		.responder_resources = given->responder_resources,
		.initiator_depth = given->initiator_depth,
		.flow_control = given->flow_control,
		.retry_count = given->retry_count,
		.rnr_retry_count = given->rnr_retry_count,
	};
}

int ucm_connect(struct ucm_command *command)
{
	struct rdma_ucm_connect *connect = &command->in.connect;
	struct rdma_cm_id *cm_id = command->id->cm_id;
	struct rdma_conn_param param = ucm_import_conn_param(cm_id, &connect->conn_param);

	if (!connect->conn_param.valid)
		return ucm_fail_id(command->id, CM_REASON_NO_PARAMETERS, -EINVAL);
	return rdma_connect_ece(cm_id, &param, &connect->ece);
}

int ucm_accept(struct ucm_command *command)
{
	struct rdma_ucm_accept *accept = &command->in.accept;
	struct ucm_id *id = command->id;
	struct rdma_conn_param param = ucm_import_conn_param(id->cm_id, &accept->conn_param);
	bool valid = accept->conn_param.valid;
	int ret;

	/* Hold the handler lock, so that the id's next event finds the uid already set. */
	rdma_lock_handler(id->cm_id);
	ret = rdma_accept_ece(id->cm_id, valid ? &param : NULL, &accept->ece);
	if (!ret && valid) {
		id->uid = accept->uid;
		id->reports_events = true;
	}
	rdma_unlock_handler(id->cm_id);
	return ret;
}

int ucm_reject(struct ucm_command *command)
{
	struct rdma_ucm_reject *reject = &command->in.reject;
	u8 reason = reject->reason ?: IB_CM_REJ_CONSUMER_DEFINED;

	if (reason != IB_CM_REJ_CONSUMER_DEFINED && reason != IB_CM_REJ_VENDOR_OPTION_NOT_SUPPORTED)
		return ucm_fail_id(command->id, CM_REASON_BAD_VALUE, -EINVAL);
	return rdma_reject(command->id->cm_id, reject->private_data, reject->private_data_len,
			   reason);
}

int ucm_disconnect(struct ucm_command *command)
{
	return rdma_disconnect(command->id->cm_id);
}

int ucm_notify(struct ucm_command *command)
{
	return rdma_notify(command->id->cm_id, command->in.notify.event);
}
