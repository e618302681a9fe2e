// SPDX-License-Identifier: GPL-2.0
/*
 * Taking a snapshot of an id, for listings, monitors and the journal. The caller may hold any
 * of the id's locks, so we take none. An address that is just changing may come out half old,
 * which is harmless in a display.
 */
#include <cm_common/observer.h>
#include <cm_common/rdma_cm_exports.h>
#include <linux/cred.h>
#include <net/l3mdev.h>

#include "../transport/transport.h"
#include "diag.h"

enum rdma_cm_transport rcm_transport_of(const struct ib_device *ibdev, u32 port_num)
{
	port_num = port_num ?: rdma_start_port(ibdev);
	if (rdma_protocol_iwarp(ibdev, port_num))
		return RDMA_CM_TRANSPORT_IWARP;
	return rdma_protocol_roce(ibdev, port_num) ? RDMA_CM_TRANSPORT_ROCE :
						     RDMA_CM_TRANSPORT_INFINIBAND;
}

void rcm_id_info_set_port(struct rcm_id_info *id_info, struct ib_device *ibdev, u32 port_num,
			  const struct ib_gid_attr *gid)
{
	strscpy_pad(id_info->device, ibdev->name, sizeof(id_info->device));
	id_info->port_num = port_num;
	id_info->transport = rcm_transport_of(ibdev, port_num);
	if (gid && id_info->transport == RDMA_CM_TRANSPORT_ROCE)
		id_info->roce_version = gid->gid_type == IB_GID_TYPE_ROCE_UDP_ENCAP ?
					 RDMA_CM_ROCE_VERSION_V2 : RDMA_CM_ROCE_VERSION_V1;
}

void rcm_id_info_set_netdev(struct rcm_id_info *id_info, struct net *net, int ifindex)
{
	id_info->ifindex = ifindex;
	id_info->vrf = l3mdev_master_ifindex_by_index(net, ifindex);
}

/* A resolver id is shown with the owner of the id that it serves, which outlives it. */
static struct rcm_id *rcm_owning_id(struct rcm_id *id)
{
	return id->is_resolver_id ? id->pub.context : id;
}

struct rcm_owner rcm_owner_of(struct rcm_id *id)
{
	id = rcm_owning_id(id);
	if (rcm_is_user(id))
		return (struct rcm_owner) { .task = id->res.task };
	return (struct rcm_owner) { .module = id->res.kern_name };
}

/* @name must be zeroed. A task's name that is being changed may come out mixed, but terminated. */
void rcm_owner_name(struct rcm_owner owner, char name[RCM_OWNER_NAME_SIZE])
{
	if (owner.task)
		data_race(memcpy(name, owner.task->comm, TASK_COMM_LEN - 1)); /* see above */
	else if (owner.module)
		strscpy(name, owner.module, RCM_OWNER_NAME_SIZE);
}

void rcm_id_info_set_task(struct rcm_id_info *id_info, struct task_struct *task)
{
	rcm_owner_name((struct rcm_owner) { .task = task }, id_info->owner);
	id_info->pid = task_tgid_nr(task);
	id_info->uid = task_uid(task);
}

static void rcm_id_info_owner(struct rcm_id *id, struct rcm_id_info *id_info)
{
	struct rcm_owner owner = rcm_owner_of(id);

	if (owner.task) {
		rcm_id_info_set_task(id_info, owner.task);
		return;
	}
	rcm_owner_name(owner, id_info->owner);
	id_info->uid = rcm_owning_id(id)->user;
}

static void rcm_id_info_backlog(struct rcm_id *id, struct rcm_id_info *id_info)
{
	const struct rdma_backlog *shared = READ_ONCE(id->shared_backlog);

	id_info->has_waiting = shared;
	/* A second rdma_listen() may be changing it. */
	id_info->backlog = shared ? READ_ONCE(shared->limit) : max(data_race(id->backlog), 0);
	id_info->waiting = shared ? READ_ONCE(shared->waiting) : 0;
}

/* These are only displayed, so no lock keeps a call from changing them meanwhile. */
static void rcm_id_info_addresses(struct rcm_id *id, struct rcm_id_info *id_info)
{
	id_info->local = data_race(*rcm_src(&id->pub)); /* races with a bind */
	id_info->peer = data_race(*rcm_dst(&id->pub)); /* races with a resolve */
	/* This races with both. */
	rcm_id_info_set_netdev(id_info, rcm_net(id), data_race(rcm_dev_addr(id)->bound_dev_if));
}

static u16 rcm_id_info_path_mtu(struct rcm_id *id)
{
	struct rdma_route *route = &id->pub.route;

	/* Pairs with the store in rcm_set_path(). */
	if (!smp_load_acquire(&route->num_pri_alt_paths))
		return 0;
	/* The two ends may just be agreeing on a smaller one. */
	return max(ib_mtu_enum_to_int(data_race(READ_ONCE(route->path_rec)->mtu)), 0);
}

/* The RoCE version comes from the path, since the GID entry may be released at any time. */
static void rcm_id_info_connection(struct rcm_id *id, struct rcm_id_info *id_info)
{
	/* Pairs with the store in rcm_set_path(). */
	bool has_path = smp_load_acquire(&id->pub.route.num_pri_alt_paths);
	/* It is used only if there is a path. */
	enum sa_path_rec_type type = data_race(id->path.rec_type);
	void *conn = rcm_conn(id);

	if (id_info->transport == RDMA_CM_TRANSPORT_ROCE && has_path)
		id_info->roce_version = type == SA_PATH_REC_TYPE_ROCE_V2 ?
					 RDMA_CM_ROCE_VERSION_V2 : RDMA_CM_ROCE_VERSION_V1;
	id_info->path_mtu = rcm_id_info_path_mtu(id);
	if (conn && id->transport->get_retransmits)
		id_info->retransmits = id->transport->get_retransmits(conn, &id_info->acknowledged);
}

/* For an id that has not yet released its owner, its device or its lower id. */
void rcm_get_id_info(struct rcm_id *id, struct rcm_id_info *id_info)
{
	struct ib_device *ibdev = rcm_ibdev(id);

	memset(id_info, 0, sizeof(*id_info));
	id_info->state = READ_ONCE(id->state);
	id_info->since = data_race(id->since); /* may be that of the next state */
	rcm_id_info_addresses(id, id_info);
	id_info->serial = id->serial;
	id_info->qp_num = READ_ONCE(id->qp_num.value);
	id_info->port_space = id->pub.ps;
	id_info->passive = id->passive;
	id_info->datagram = id->pub.qp_type == IB_QPT_UD;
	rcm_id_info_owner(id, id_info);
	if (ibdev)
		rcm_id_info_set_port(id_info, ibdev, id->pub.port_num, NULL);
	if (id_info->state == RCM_LISTENING)
		rcm_id_info_backlog(id, id_info);
	else if (ibdev)
		rcm_id_info_connection(id, id_info);
}

/**
 * rdma_share_backlog - let administrators see how full a listener is
 * @pub: an id that listens
 * @backlog: must stay valid until the id is destroyed
 */
void rdma_share_backlog(struct rdma_cm_id *pub, const struct rdma_backlog *backlog)
{
	/* A listing reads through this pointer without a lock. */
	smp_store_release(&to_rcm_id(pub)->shared_backlog, backlog);
}
EXPORT_SYMBOL_GPL(rdma_share_backlog);
