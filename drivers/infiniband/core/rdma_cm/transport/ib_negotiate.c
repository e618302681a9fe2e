// SPDX-License-Identifier: GPL-2.0
/*
 * The server's say in a RoCE path: its MTU if that is smaller than the client's, and its type
 * of service if the client has none. ib_cm/negotiate.c carries both to a client of ours.
 *
 * The path record is changed under handler_lock, or before the id has had an event. No call
 * sets a path by then, and those who read it take no lock.
 */
#include <cm_common/ib_cm_exports.h>
#include <rdma/ib_cache.h>

#include "../core.h"
#include "../route/tos.h"
#include "ib.h"

/* Marks the id's packets, which leave from @gid, unless its path has a type of service. */
void rcm_ib_adopt_tos(struct rcm_id *id, struct ib_cm_id *lower, const struct ib_gid_attr *gid,
		      u8 tos)
{
	struct sa_path_rec *path = id->pub.route.path_rec;
	struct net_device *ndev;
	u8 sl;

	/* A SIDR request has no path record. */
	if (!tos || (path && path->traffic_class))
		return;
	rcu_read_lock();
	ndev = rdma_read_gid_attr_ndev_rcu(gid);
	sl = IS_ERR(ndev) ? 0 : rcm_tos_to_sl(ndev, tos);
	rcu_read_unlock();

	ib_cm_set_default_class(lower, tos, sl);
	if (path) {
		WRITE_ONCE(path->traffic_class, tos);
		WRITE_ONCE(path->sl, path->sl ?: sl);
	}
}

/*
 * Lowers the MTU of a new child to what the interface of @gid can carry. Returns false if it
 * stays too large, because the client could not be told.
 */
bool rcm_ib_fit_mtu(struct rcm_id *child, struct ib_cm_id *lower, const struct ib_gid_attr *gid)
{
	struct sa_path_rec *path = child->pub.route.path_rec;
	enum ib_mtu mtu = path->mtu;
	struct net_device *ndev;

	rcu_read_lock();
	ndev = rdma_read_gid_attr_ndev_rcu(gid);
	if (!IS_ERR(ndev))
		mtu = iboe_get_mtu(READ_ONCE(ndev->mtu)) ?: IB_MTU_256;
	rcu_read_unlock();

	if (path->mtu <= mtu)
		return true;
	if (!ib_cm_lower_mtu(lower, mtu))
		return false;
	WRITE_ONCE(path->mtu, mtu);
	return true;
}

/* Applies the terms in a REP to the client's path, before its QP moves to RTR. */
void rcm_ib_apply_terms(struct rcm_id *id, struct ib_cm_id *lower,
			const struct ib_cm_rep_event_param *rep)
{
	struct sa_path_rec *path = id->pub.route.path_rec;
	u8 mtu, tos;

	if (!sa_path_is_roce(path) || !ib_cm_get_terms(rep, &mtu, &tos))
		return;
	WRITE_ONCE(path->mtu, min(path->mtu, mtu));
	/* A consumer that has asked for a type of service of 0 keeps that. */
	if (tos == path->traffic_class || rcm_options(id).tos_set)
		return;
	rcm_ib_adopt_tos(id, lower, rcm_dev_addr(id)->sgid_attr, tos);
	/* The RTU needs another address handle than the REQ did. */
	ib_cm_prepare_send(lower);
}
