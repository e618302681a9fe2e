// SPDX-License-Identifier: GPL-2.0
/*
 * Automatic path migration (APM). A LAP proposes a new alternate path for an established
 * connection. The path becomes the alternate when the APR accepts it, and becomes the
 * primary path when the QP migrates.
 */
#include <rdma/ib_cache.h>
#include <rdma/ib_cm_path.h>

#include "apm.h"
#include "backoff.h"
#include "codec.h"
#include "id.h"
#include "path.h"
#include "stats.h"
#include "step.h"
#include "tx.h"

/* Copies the service id, P_Key and MTU, which are the same on every path of a QP, to @path. */
static void ibcm_apm_inherit_path_attrs(struct ibcm_id *id, struct sa_path_rec *path)
{
	u16 pkey_index, pkey = 0;
	u32 port_num;

	spin_lock_irq(&id->lock);
	port_num = rdma_ah_get_port_num(&id->data_route.ah);
	pkey_index = id->data_route.pkey_index;
	path->service_id = id->pub.service_id;
	path->mtu = id->qp.mtu;
	spin_unlock_irq(&id->lock);
	ib_get_cached_pkey(id->pub.device, port_num, pkey_index, &pkey);
	path->pkey = cpu_to_be16(pkey);
}

/* An alternate path must have the primary path's MTU, and its P_Key but for membership. */
bool ibcm_apm_paths_compatible(const struct sa_path_rec *primary,
			       const struct sa_path_rec *alternate)
{
	const u16 membership = 0x8000;

	return !(be16_to_cpu(primary->pkey ^ alternate->pkey) & ~membership) &&
	       primary->mtu == alternate->mtu;
}

/*
 * Needs the id's lock. On success the id has taken *@alternate, and the caller frees what
 * is left there.
 */
static int ibcm_apm_send_lap(struct ibcm_id *id, struct ibcm_msg *lap,
			     struct ibcm_alternate **alternate)
{
	int ret;

	if (id->passive)
		return ibcm_fail(id, CM_REASON_NOT_ACTIVE_SIDE, -EINVAL);
	lap->lap.remote_qpn = id->qp.remote_qpn;
	lap->lap.remote_response_timeout = id->retransmit.response_timeout;
	ret = ibcm_step(id, IBCM_SEND_LAP, lap);
	if (ret)
		return ret;
	(*alternate)->ack_timeout = ibcm_ack_timeout((*alternate)->packet_life,
						     id->qp.target_ack_delay);
	swap(id->proposed, *alternate);
	return 0;
}

/**
 * ib_send_cm_lap - propose a new alternate path, on InfiniBand
 * @cm_id: the active side of an established connection
 * @alternate_path: from a port of the same device, with the primary's P_Key and MTU
 * @private_data: for the peer's consumer, or NULL
 * @private_data_len: at most IB_CM_LAP_PRIVATE_DATA_SIZE
 *
 * IB_CM_APR_RECEIVED or IB_CM_LAP_ERROR follows, unless the connection ends.
 * After a good APR, ib_cm_init_qp_attr() for RTS returns the attributes that
 * load the path into the QP.
 *
 * Context: may sleep.
 * Return: 0, or a negative errno and nothing has changed.
 */
int ib_send_cm_lap(struct ib_cm_id *cm_id, struct sa_path_rec *alternate_path,
		   const void *private_data, u8 private_data_len)
{
	struct ibcm_id *id = to_ibcm_id(cm_id);
	struct ibcm_alternate *alternate;
	struct sa_path_rec primary;
	enum cm_reason reason;
	struct ibcm_msg lap;
	int ret;

	ibcm_msg_init(&lap, IBCM_LAP, private_data, private_data_len);
	if (!ibcm_msg_fits(&lap))
		return ibcm_fail(id, CM_REASON_DATA_TOO_LONG, -EINVAL);
	if (READ_ONCE(cm_id->state) != IB_CM_ESTABLISHED)
		return ibcm_fail(id, CM_REASON_WRONG_STATE, -EINVAL);
	if (sa_path_is_roce(alternate_path))
		return ibcm_fail(id, CM_REASON_NEEDS_INFINIBAND, -EINVAL);
	ibcm_apm_inherit_path_attrs(id, &primary);
	if (!ibcm_apm_paths_compatible(&primary, alternate_path))
		return ibcm_fail(id, CM_REASON_ALTERNATE_MISMATCH, -EINVAL);
	alternate = ibcm_alternate_create(id->dev, alternate_path, &reason);
	if (IS_ERR(alternate))
		return ibcm_fail(id, reason, PTR_ERR(alternate));
	ibcm_path_to_wire(alternate_path, cm_id->device->attrs.local_ca_ack_delay, &lap.lap.path);

	spin_lock_irq(&id->lock);
	ret = ibcm_apm_send_lap(id, &lap, &alternate);
	spin_unlock_irq(&id->lock);
	ibcm_alternate_free(alternate);
	return ret;
}
EXPORT_SYMBOL_GPL(ib_send_cm_lap);

/* An APR with @status has been sent or received: adopt the proposed path, or discard it. */
void ibcm_apm_finish_lap(struct ibcm_id *id, enum ib_cm_apr_status status)
{
	if (status == IB_CM_APR_SUCCESS)
		swap(id->alternate, id->proposed);
	else
		ibcm_fail(id, CM_REASON_ALTERNATE_REFUSED, status);
	ibcm_alternate_free(id->proposed);
	id->proposed = NULL;
}

/**
 * ib_send_cm_apr - answer IB_CM_LAP_RECEIVED
 * @cm_id: the id that had the event
 * @status: IB_CM_APR_SUCCESS once the queue pair has the path
 * @info: more about a refusal, or NULL
 * @info_len: at most IB_CM_APR_INFO_LENGTH
 * @private_data: for the peer's consumer, or NULL
 * @private_data_len: at most IB_CM_APR_PRIVATE_DATA_SIZE
 *
 * Until this call, ib_cm_init_qp_attr() for RTS returns the attributes that load
 * the proposed path into the QP.
 *
 * Context: any.
 * Return: 0, or a negative errno and nothing has changed.
 */
int ib_send_cm_apr(struct ib_cm_id *cm_id, enum ib_cm_apr_status status, const void *info,
		   u8 info_len, const void *private_data, u8 private_data_len)
{
	struct ibcm_id *id = to_ibcm_id(cm_id);
	struct ibcm_msg apr;
	unsigned long flags;
	int ret;

	ibcm_msg_init(&apr, IBCM_APR, private_data, private_data_len);
	apr.apr.status = status;
	apr.info = info;
	apr.info_len = info ? info_len : 0;
	if (!ibcm_msg_fits(&apr))
		return ibcm_fail(id, CM_REASON_DATA_TOO_LONG, -EINVAL);
	spin_lock_irqsave(&id->lock, flags);
	ret = ibcm_step(id, IBCM_SEND_APR, &apr);
	if (!ret)
		ibcm_apm_finish_lap(id, status);
	spin_unlock_irqrestore(&id->lock, flags);
	return ret;
}
EXPORT_SYMBOL_GPL(ib_send_cm_apr);

/*
 * Builds rx->alternate from the path in a REQ or LAP. The caller has already set the fields
 * of rx->alternate_path that the message's path does not carry. May sleep.
 */
enum cm_reason ibcm_apm_parse_path(struct ibcm_rx *rx, const struct ibcm_wire_path *wire)
{
	struct ibcm_alternate *alternate;
	enum cm_reason reason;

	ibcm_path_from_wire(wire, rx->wc->wc, &rx->alternate_path);
	alternate = ibcm_alternate_create(rx->sender.port->dev, &rx->alternate_path, &reason);
	if (IS_ERR(alternate))
		return reason;
	alternate->ack_timeout = wire->ack_timeout;
	rx->alternate = alternate;
	return CM_REASON_NONE;
}

enum cm_reason ibcm_apm_parse_lap(struct ibcm_id *id, struct ibcm_rx *rx)
{
	ibcm_apm_inherit_path_attrs(id, &rx->alternate_path);
	return ibcm_apm_parse_path(rx, &rx->msg.lap.path);
}

/*
 * The QP has migrated to its alternate path. Our MADs follow it, unless they have a
 * separate path.
 */
int ibcm_apm_migrate(struct ibcm_id *id)
{
	struct ibcm_alternate *alternate = id->alternate;
	int ret;

	if (!alternate || alternate->migrated)
		return ibcm_fail(id, CM_REASON_NO_ALTERNATE, -EINVAL);
	ret = ibcm_step(id, IBCM_QP_MIGRATED, NULL);
	if (ret)
		return ret;
	swap(id->data_route, alternate->route);
	id->qp.packet_life = alternate->packet_life;
	id->qp.ack_timeout = alternate->ack_timeout;
	alternate->migrated = true;
	if (id->separate_cm_path)
		return 0;
	rdma_destroy_ah_attr(&id->cm_route.ah);
	ibcm_route_copy(&id->cm_route, &id->data_route);
	return 0;
}
