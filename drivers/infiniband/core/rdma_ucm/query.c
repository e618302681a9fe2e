// SPDX-License-Identifier: GPL-2.0
/*
 * The commands that only read an id: QUERY_ROUTE, QUERY and INIT_QP_ATTR. Each handler is called
 * with its id locked and its reply zeroed.
 */
#include <rdma/ib.h>
#include <rdma/ib_marshall.h>

#include "command.h"

#define UCM_MAX_PATHS 2

static_assert(sizeof(struct rdma_ucm_query_path_resp) +
	      UCM_MAX_PATHS * sizeof(struct ib_path_rec_data) <=
	      sizeof_field(struct ucm_command, out));

/* Address resolution may be giving the id its device at this moment. */
static struct ib_device *ucm_load_device(struct rdma_cm_id *cm_id)
{
	/* Pairs with rdma_cm's store, which comes after that of the port. */
	return smp_load_acquire(&cm_id->device);
}

static int ucm_load_path_count(struct rdma_route *route)
{
	/* Pairs with rdma_cm's store, which comes after that of the records. */
	return min(smp_load_acquire(&route->num_pri_alt_paths), UCM_MAX_PATHS);
}

static u16 ucm_export_address(void *reply, size_t reply_size, struct sockaddr_storage *address)
{
	size_t size = min_t(size_t, rdma_addr_size((struct sockaddr *)address), reply_size);

	memcpy(reply, address, size);
	return size;
}

static u16 ucm_get_pkey(struct rdma_cm_id *cm_id)
{
	return ib_addr_get_pkey(&cm_id->route.addr.dev_addr);
}

static void ucm_export_paths(struct rdma_cm_id *cm_id, struct rdma_ucm_query_route_resp *reply)
{
	struct ib_user_path_rec *first = &reply->ib_route[0];
	u32 i;

	reply->num_paths = ucm_load_path_count(&cm_id->route);
	for (i = 0; i < reply->num_paths; i++)
		ib_copy_path_rec_to_user(&reply->ib_route[i], &cm_id->route.path_rec[i]);
	if (reply->num_paths)
		return;
	rdma_read_gids(cm_id, (union ib_gid *)first->sgid, (union ib_gid *)first->dgid);
	if (rdma_protocol_roce(cm_id->device, cm_id->port_num))
		first->pkey = cpu_to_be16(IB_DEFAULT_PKEY_FULL);
	else if (rdma_protocol_ib(cm_id->device, cm_id->port_num))
		first->pkey = cpu_to_be16(ucm_get_pkey(cm_id));
}

int ucm_query_route(struct ucm_command *command)
{
	struct rdma_ucm_query_route_resp *reply = &command->out.route;
	struct rdma_cm_id *cm_id = command->id->cm_id;
	struct ib_device *device = ucm_load_device(cm_id);

	command->reply_len = sizeof(*reply);
	ucm_export_address(&reply->src_addr, sizeof(reply->src_addr), &cm_id->route.addr.src_addr);
	ucm_export_address(&reply->dst_addr, sizeof(reply->dst_addr), &cm_id->route.addr.dst_addr);
	if (!device)
		return 0;
	reply->node_guid = (__force u64)device->node_guid;
	reply->ibdev_index = device->index;
	reply->port_num = cm_id->port_num;
	ucm_export_paths(cm_id, reply);
	return 0;
}

static void ucm_query_device(struct rdma_cm_id *cm_id, struct rdma_ucm_query_addr_resp *reply)
{
	struct ib_device *device = ucm_load_device(cm_id);

	if (!device)
		return;
	reply->node_guid = (__force u64)device->node_guid;
	reply->ibdev_index = device->index;
	reply->port_num = cm_id->port_num;
	reply->pkey = (__force u16)cpu_to_be16(ucm_get_pkey(cm_id));
}

static void ucm_query_addresses(struct rdma_cm_id *cm_id, struct rdma_ucm_query_addr_resp *reply)
{
	reply->src_size = ucm_export_address(&reply->src_addr, sizeof(reply->src_addr),
					     &cm_id->route.addr.src_addr);
	reply->dst_size = ucm_export_address(&reply->dst_addr, sizeof(reply->dst_addr),
					     &cm_id->route.addr.dst_addr);
}

static void ucm_export_as_sockaddr_ib(struct rdma_cm_id *cm_id, struct sockaddr_storage *address,
				      const union ib_gid *gid, u16 pkey, struct sockaddr_ib *reply)
{
	if (address->ss_family == AF_IB) {
		memcpy(reply, address, sizeof(*reply));
		return;
	}
	reply->sib_family = AF_IB;
	reply->sib_pkey = (__force __be16)pkey;
	reply->sib_sid = rdma_get_service_id(cm_id, (struct sockaddr *)address);
	memcpy(&reply->sib_addr, gid, sizeof(*gid));
}

static void ucm_query_gids(struct rdma_cm_id *cm_id, struct rdma_ucm_query_addr_resp *reply)
{
	struct rdma_addr *addr = &cm_id->route.addr;
	union ib_gid sgid, dgid;

	rdma_read_gids(cm_id, &sgid, &dgid);
	reply->src_size = sizeof(struct sockaddr_ib);
	reply->dst_size = sizeof(struct sockaddr_ib);
	ucm_export_as_sockaddr_ib(cm_id, &addr->src_addr, &sgid, reply->pkey,
				  (void *)&reply->src_addr);
	ucm_export_as_sockaddr_ib(cm_id, &addr->dst_addr, &dgid, reply->pkey,
				  (void *)&reply->dst_addr);
}

/* num_paths in the reply counts all paths, even if fewer records fit into the buffer. */
static int ucm_query_paths(struct ucm_command *command)
{
	struct rdma_route *route = &command->id->cm_id->route;
	struct rdma_ucm_query_path_resp *reply = (void *)&command->out;
	u32 i;

	if (command->out_len < sizeof(*reply))
		return ucm_fail_id(command->id, CM_REASON_REPLY_TOO_SMALL, -ENOSPC);
	reply->num_paths = ucm_load_path_count(route);
	for (i = 0; i < reply->num_paths; i++) {
		struct sa_path_rec path = route->path_rec[i];

		if (struct_size(reply, path_data, i + 1) > command->out_len)
			break;
		sa_convert_path_opa_to_ib(&path, &route->path_rec[i]);
		reply->path_data[i].flags = UCM_PATH_FLAGS;
		ib_sa_pack_path(&path, reply->path_data[i].path_rec);
	}
	command->reply_len = struct_size(reply, path_data, i);
	return 0;
}

#ifdef CM_WITH_SERVICE_QUERY
/* As with paths, the reply counts all records, even if fewer fit into the buffer. */
static int ucm_query_services(struct ucm_command *command)
{
	struct rdma_route *route = &command->id->cm_id->route;
	/* Pairs with rdma_cm's store, which comes after that of the records. */
	size_t count = smp_load_acquire(&route->num_service_recs), fitting;
	struct rdma_ucm_query_ib_service_resp *reply;

	/* Both have the layout of the record on the wire. */
	BUILD_BUG_ON(sizeof(*reply->recs) != sizeof(*route->service_recs));
	if (command->out_len < sizeof(*reply))
		return ucm_fail_id(command->id, CM_REASON_REPLY_TOO_SMALL, -ENOSPC);
	if (!count)
		return ucm_fail_id(command->id, CM_REASON_SERVICE_NOT_RESOLVED, -ENODATA);
	fitting = min(count, (command->out_len - sizeof(*reply)) / sizeof(*reply->recs));
	reply = kvzalloc(struct_size(reply, recs, fitting), GFP_KERNEL_ACCOUNT);
	if (!reply)
		return ucm_fail_id(command->id, CM_REASON_NO_MEMORY, -ENOMEM);
	reply->num_service_recs = count;
	memcpy(reply->recs, route->service_recs, flex_array_size(reply, recs, fitting));
	command->large_reply = reply;
	command->reply_len = struct_size(reply, recs, fitting);
	return 0;
}
#endif

int ucm_query(struct ucm_command *command)
{
	struct rdma_ucm_query_addr_resp *reply = &command->out.addr;
	struct rdma_cm_id *cm_id = command->id->cm_id;
	u32 option = command->in.query.option;

	if (option == RDMA_USER_CM_QUERY_PATH)
		return ucm_query_paths(command);
#ifdef CM_WITH_SERVICE_QUERY
	if (option == RDMA_USER_CM_QUERY_IB_SERVICE)
		return ucm_query_services(command);
#endif
	if (option != RDMA_USER_CM_QUERY_ADDR && option != RDMA_USER_CM_QUERY_GID)
		return ucm_fail_id(command->id, CM_REASON_OPTION_UNKNOWN, -CM_ABI_NOT_IMPLEMENTED);
	if (command->out_len < offsetof(struct rdma_ucm_query_addr_resp, ibdev_index))
		return ucm_fail_id(command->id, CM_REASON_REPLY_TOO_SMALL, -ENOSPC);

	ucm_query_device(cm_id, reply);
	if (option == RDMA_USER_CM_QUERY_ADDR)
		ucm_query_addresses(cm_id, reply);
	else
		ucm_query_gids(cm_id, reply);
	command->reply_len = sizeof(*reply);
	return 0;
}

int ucm_init_qp_attr(struct ucm_command *command)
{
	struct ib_qp_attr attr = { .qp_state = command->in.init_qp_attr.qp_state };
	struct ib_uverbs_qp_attr *reply = &command->out.qp_attr;
	struct rdma_cm_id *cm_id = command->id->cm_id;
	int mask, ret;

	if (command->in.init_qp_attr.qp_state > IB_QPS_ERR)
		return ucm_fail_id(command->id, CM_REASON_BAD_QP_STATE, -EINVAL);
	ret = rdma_init_qp_attr(cm_id, &attr, &mask);
	if (ret)
		return ret;
	ib_copy_qp_attr_to_user(cm_id->device, reply, &attr);
	reply->qp_attr_mask = mask;
	command->reply_len = sizeof(*reply);
	return 0;
}
