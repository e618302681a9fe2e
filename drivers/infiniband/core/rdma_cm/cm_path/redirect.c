// SPDX-License-Identifier: GPL-2.0
/*
 * Redirection. REJ 24 names another CM; the data goes there too, unless it had a
 * path of its own already. REJ 25 names another port for the data, and the same
 * CM is asked again.
 */
#include <rdma/ib_cache.h>
#include <rdma/rdma_cm_path.h>

#include "cm_path.h"

#define CM_CLASS_VERSION 2

/**
 * rdma_redirect - reject a request, and say where to try
 * @pub: a child that has not been answered, on InfiniBand or RoCE
 * @target: where
 *
 * Context: as rdma_reject().
 * Return: 0, or a negative errno and nothing has changed.
 */
int rdma_redirect(struct rdma_cm_id *pub, const struct rdma_cm_redirect *target)
{
	struct ib_class_port_info cm = {
		.base_version = IB_MGMT_BASE_VERSION,
		.class_version = CM_CLASS_VERSION,
		.redirect_lid = cpu_to_be16(target->lid),
		.redirect_pkey = cpu_to_be16(target->pkey),
		.redirect_qp = cpu_to_be32(1),
		.redirect_qkey = cpu_to_be32(IB_QP1_QKEY),
	};
	bool has_gid = !rdma_is_zero_gid((const union ib_gid *)target->gid);
	struct rcm_id *id = to_rcm_id(pub);
	int ret = rcm_check(id, RCM_PREPARE_ANSWER);

	if (ret)
		return ret;
	if (!id->transport->has_cm_path)
		return rcm_fail(id, CM_REASON_NOT_ON_IWARP, -EOPNOTSUPP);
	if (!id->transport->sends_reject_reason)
		return rcm_fail(id, CM_REASON_BAD_QP_TYPE, -EINVAL);
	if (target->lid >= be16_to_cpu(IB_MULTICAST_LID_BASE) ||
	    memchr_inv(target->reserved, 0, sizeof(target->reserved)))
		return rcm_fail(id, CM_REASON_BAD_REDIRECT, -EINVAL);
	memcpy(cm.redirect_gid, target->gid, sizeof(cm.redirect_gid));

	if (target->what == RDMA_CM_REDIRECT_CM && (has_gid || target->lid))
		ret = ib_send_cm_rej(rcm_conn(id), IB_CM_REJ_PORT_CM_REDIRECT, &cm, sizeof(cm),
				     NULL, 0);
	else if (target->what == RDMA_CM_REDIRECT_PORT && has_gid && !target->lid && !target->pkey)
		ret = ib_send_cm_rej(rcm_conn(id), IB_CM_REJ_PORT_REDIRECT, cm.redirect_gid,
				     sizeof(cm.redirect_gid), NULL, 0);
	else
		ret = rcm_fail(id, CM_REASON_BAD_REDIRECT, -EINVAL);
	if (!ret)
		rcm_step(id, RCM_REJECT);
	return ret;
}
EXPORT_SYMBOL_GPL(rdma_redirect);

static int rcm_redirect_to_gid(struct rcm_id *id, const void *bytes, __be16 pkey, u8 resolve)
{
	union rcm_address address;
	union ib_gid gid;

	memcpy(&gid, bytes, sizeof(gid));
	if (rdma_protocol_roce(id->pub.device, id->pub.port_num)) {
		rcm_address_from_gid(&address, &gid);
	} else {
		rcm_address_make_zero(&address, AF_IB);
		memcpy(&address.ib.sib_addr, &gid, sizeof(gid));
		address.ib.sib_pkey = pkey;
	}
	if (rcm_address_is_wildcard(&address) || rdma_is_multicast_addr((struct in6_addr *)&gid))
		return rcm_fail(id, CM_REASON_BAD_REDIRECT, -EINVAL);
	return rcm_resolver_id_start(id, &address, resolve);
}

/* Without a GID we cannot query a path or name a port for the data, so only the CM path changes. */
static int rcm_redirect_to_lid(struct rcm_id *id, struct ib_cm_id *lower,
			       const struct ib_class_port_info *cm)
{
	struct rcm_cm_path *cm_path = id->cm_path;
	struct sa_path_rec path = cm_path->separate ? cm_path->path : id->path;

	if (sa_path_is_roce(&path) || !cm->redirect_lid ||
	    be16_to_cpu(cm->redirect_lid) >= be16_to_cpu(IB_MULTICAST_LID_BASE))
		return rcm_fail(id, CM_REASON_BAD_REDIRECT, -EINVAL);
	sa_path_set_dlid(&path, be16_to_cpu(cm->redirect_lid));
	path.pkey = cm->redirect_pkey ?: path.pkey;
	path.hop_limit = 0;
	rcm_cm_path_set_route(cm_path, &path, NULL);
	return rcm_cm_path_send_req(id, lower);
}

static int rcm_redirect_to_cm(struct rcm_id *id, struct ib_cm_id *lower, const void *info)
{
	struct ib_class_port_info cm;

	memcpy(&cm, info, sizeof(cm));
	lower->remote_cm_qpn = be32_to_cpu(cm.redirect_qp) & IB_QPN_MASK ?: 1;
	if (rdma_is_zero_gid((union ib_gid *)cm.redirect_gid))
		return rcm_redirect_to_lid(id, lower, &cm);
	return rcm_redirect_to_gid(id, cm.redirect_gid, cm.redirect_pkey,
				   id->cm_path->separate ? RCM_RESOLVE_CM_PATH :
						       RCM_RESOLVE_CM_PATH | RCM_RESOLVE_DATA_PATH);
}

/*
 * Called inside an event. Returns true if the connect goes on and the consumer must not see
 * @rej. Otherwise the caller records the failure @why, unless that is NONE.
 */
bool rcm_follow_redirect(struct rcm_id *id, struct ib_cm_id *lower,
			 const struct ib_cm_rej_event_param *rej, enum cm_reason *why)
{
	bool to_cm = rej->reason == IB_CM_REJ_PORT_CM_REDIRECT;
	struct rcm_cm_path *cm_path = id->cm_path;

	*why = CM_REASON_PEER_REJECTED;
	if ((!to_cm && rej->reason != IB_CM_REJ_PORT_REDIRECT) || !rcm_allows(id, RCM_GOT_RESPONSE))
		return false;
	if (!cm_path || !cm_path->max_redirects) {
		*why = CM_REASON_REDIRECT_NOT_ALLOWED;
	} else if (cm_path->redirects == cm_path->max_redirects) {
		*why = CM_REASON_TOO_MANY_REDIRECTS;
	} else if (rej->ari_length < (to_cm ? sizeof(struct ib_class_port_info) :
					      sizeof(union ib_gid))) {
		*why = CM_REASON_BAD_REDIRECT;
	} else {
		*why = CM_REASON_NONE;
		cm_path->redirects++;
		return !(to_cm ? rcm_redirect_to_cm(id, lower, rej->ari) :
				 rcm_redirect_to_gid(id, rej->ari, 0, RCM_RESOLVE_DATA_PATH));
	}
	trace_cm_failure(id, *why, rej->reason);
	return false;
}
