// SPDX-License-Identifier: GPL-2.0
/* Finding the id of this host that has sent a received request. */
#include <cm_common/ib_cm_exports.h>

#include "hash.h"
#include "id.h"

static bool ibcm_request_is_pending(const struct ibcm_id *id)
{
	return id->pub.state == IB_CM_REQ_SENT || id->pub.state == IB_CM_MRA_REQ_RCVD ||
	       id->pub.state == IB_CM_SIDR_REQ_SENT;
}

static u64 ibcm_own_sender_tag(struct ib_cm_id *cm_id, bool on_any_port)
{
	struct ibcm_id *child = to_ibcm_id(cm_id), *sender;
	struct ibcm_peer *peer;
	__be32 comm_id;
	u64 tag = 0;

	spin_lock_irq(&child->lock);
	comm_id = cm_id->remote_id;
	peer = child->peer;
	spin_unlock_irq(&child->lock);

	sender = ibcm_hash_find(be32_to_cpu(comm_id));
	if (!sender)
		return 0;
	spin_lock_irq(&sender->lock);
	if (ibcm_request_is_pending(sender) && (on_any_port || sender->peer == peer))
		tag = READ_ONCE(sender->tag);
	spin_unlock_irq(&sender->lock);
	ibcm_id_put(sender);
	return tag;
}

/**
 * ib_cm_own_sender_tag - find the id of this host that a request says it is from
 * @cm_id: the new id of a REQ or SIDR REQ, in its listener's handler
 *
 * A packet's source address can be forged, but a communication id is random and
 * known only to the receiver of its request. So the result is proof of origin
 * only if the caller then finds that this id has sent its request to this host.
 *
 * Context: process context; does not sleep.
 * Return: the tag of the id that has the request's communication id and awaits
 * an answer from the request's sender; or 0.
 */
u64 ib_cm_own_sender_tag(struct ib_cm_id *cm_id)
{
	return ibcm_own_sender_tag(cm_id, false);
}
EXPORT_SYMBOL_GPL(ib_cm_own_sender_tag);

/* Does an id of this host, on whichever port, await the answer to the request of @cm_id? */
bool ib_cm_is_from_own_host(struct ib_cm_id *cm_id)
{
	return ibcm_own_sender_tag(cm_id, true);
}
EXPORT_SYMBOL_GPL(ib_cm_is_from_own_host);
