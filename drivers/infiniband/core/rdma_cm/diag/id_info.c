// SPDX-License-Identifier: GPL-2.0
/*
 * Describing an id. This happens under any of its locks and so takes none: an
 * address that is just changing may come out half old, which harms nobody.
 */
#include <cm_common/observer.h>
#include <cm_common/rdma_cm_exports.h>
#include <linux/cred.h>

#include "../cm_path/cm_path.h"
#include "../transport/transport.h"
#include "id_info.h"

enum rdma_cm_transport rcm_transport_of(const struct ib_device *ibdev, u32 port_num)
{
	port_num = port_num ?: rdma_start_port(ibdev);
	if (rdma_protocol_iwarp(ibdev, port_num))
		return RDMA_CM_TRANSPORT_IWARP;
	return rdma_protocol_roce(ibdev, port_num) ? RDMA_CM_TRANSPORT_ROCE :
						     RDMA_CM_TRANSPORT_INFINIBAND;
}

void rcm_portray_port(struct rcm_portrait *portrait, struct ib_device *ibdev, u32 port_num,
		      const struct ib_gid_attr *gid)
{
	strscpy_pad(portrait->device, ibdev->name, sizeof(portrait->device));
	portrait->port_num = port_num;
	portrait->transport = rcm_transport_of(ibdev, port_num);
	if (gid && portrait->transport == RDMA_CM_TRANSPORT_ROCE)
		portrait->roce_version = gid->gid_type == IB_GID_TYPE_ROCE_UDP_ENCAP ?
					 RDMA_CM_ROCE_VERSION_V2 : RDMA_CM_ROCE_VERSION_V1;
}

static void portray_owner(struct rcm_id *id, struct rcm_portrait *portrait)
{
	struct task_struct *task = id->res.task;

	if (!rcm_is_program(id)) {
		strscpy(portrait->owner, id->res.kern_name ?: "", sizeof(portrait->owner));
		portrait->uid = id->user;
		return;
	}
	/* A name that is being changed may come out mixed, but terminated. */
	data_race(memcpy(portrait->owner, task->comm, TASK_COMM_LEN - 1));
	portrait->pid = task_tgid_nr(task);
	portrait->uid = task_uid(task);
}

static void portray_backlog(struct rcm_id *id, struct rcm_portrait *portrait)
{
	const struct rdma_backlog *shared = READ_ONCE(id->shared_backlog);

	portrait->has_waiting = shared;
	/* A second rdma_listen() may be changing it. */
	portrait->backlog = shared ? READ_ONCE(shared->limit) : max(data_race(id->backlog), 0);
	portrait->waiting = shared ? READ_ONCE(shared->waiting) : 0;
}

/* These are only displayed, so no lock keeps a call from changing them meanwhile. */
static void portray_addresses(struct rcm_id *id, struct rcm_portrait *portrait)
{
	portrait->local = data_race(*rcm_src(&id->pub)); /* against a bind */
	portrait->peer = data_race(*rcm_dst(&id->pub)); /* against a resolution */
	portrait->ifindex = data_race(rcm_dev_addr(id)->bound_dev_if); /* against either */
}

/* The source entry may be let go at any time; the path is part of the id. */
static void portray_connection(struct rcm_id *id, struct rcm_portrait *portrait)
{
	/* It counts only once the route is there. */
	enum sa_path_rec_type type = data_race(id->path.rec_type);
	void *conn = rcm_conn(id);

	if (portrait->transport == RDMA_CM_TRANSPORT_ROCE &&
	    READ_ONCE(id->pub.route.num_pri_alt_paths))
		portrait->roce_version = type == SA_PATH_REC_TYPE_ROCE_V2 ?
					 RDMA_CM_ROCE_VERSION_V2 : RDMA_CM_ROCE_VERSION_V1;
	if (conn && id->transport != &rcm_iwarp_transport)
		portrait->repeats = ib_cm_repeats(conn, &portrait->acknowledged);
}

/* In any context, for an id that still has its owner, its device and its lower id. */
void rcm_portray(struct rcm_id *id, struct rcm_portrait *portrait)
{
	struct ib_device *ibdev = rcm_ibdev(id);

	memset(portrait, 0, sizeof(*portrait));
	portrait->state = READ_ONCE(id->state);
	portrait->since = data_race(id->since); /* may be that of the next state */
	portray_addresses(id, portrait);
	portrait->serial = id->serial;
	portrait->qp_num = READ_ONCE(id->qp_num);
	portrait->port_space = id->pub.ps;
	portrait->passive = id->passive;
	portrait->datagram = id->pub.qp_type == IB_QPT_UD;
	/* A scout works for the owner of its id, which outlives it. */
	portray_owner(rcm_is_scout(id) ? id->pub.context : id, portrait);
	if (ibdev)
		rcm_portray_port(portrait, ibdev, id->pub.port_num, NULL);
	if (portrait->state == RCM_LISTENING)
		portray_backlog(id, portrait);
	else if (ibdev)
		portray_connection(id, portrait);
}

/**
 * rdma_share_backlog - let administrators see how full a listener is
 * @pub: an id that listens
 * @backlog: stays in place until the id is destroyed
 */
void rdma_share_backlog(struct rdma_cm_id *pub, const struct rdma_backlog *backlog)
{
	WRITE_ONCE(to_rcm_id(pub)->shared_backlog, backlog);
}
EXPORT_SYMBOL_GPL(rdma_share_backlog);
