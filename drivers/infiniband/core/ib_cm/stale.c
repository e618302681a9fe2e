// SPDX-License-Identifier: GPL-2.0
/*
 * Detection of stale connections. If a peer's REQ or REP offers a QP to which we are still
 * connected, the peer has forgotten that connection. It must be ended before its packets
 * can reach the new one.
 *
 * The protocol identifies a QP by CA GUID and QP number alone. But anybody can write those
 * into a message, and cloned hosts and some firmware share GUIDs. So we also identify a QP
 * by the GID of its port, and only a sender that can speak for that port ends a connection.
 */
#include <cm_common/pending_count.h>

#include "hash.h"
#include "id.h"
#include "lid_change.h"
#include "path.h"
#include "peer.h"
#include "reply_path.h"
#include "rx.h"
#include "stale.h"
#include "state.h"
#include "stats.h"
#include "step.h"

/**
 * struct ibcm_stale_check - a possibly stale connection, while the SA checks the sender's LID
 * @check: the SA query, whose work item owns this struct
 * @qp: the remote QP that both connections name
 * @slid: the sender's LID, with its path bits
 * @old_id: the communication id of the connection that is hashed under @qp
 * @new_id: the communication id of the new connection, which goes ahead meanwhile
 */
struct ibcm_stale_check {
	struct ibcm_lid_check check;
	struct ibcm_remote_qp qp;
	u32 slid;
	u32 old_id;
	u32 new_id;
};

static void ibcm_stale_disconnect(struct ibcm_id *old)
{
	ibcm_fail(old, CM_REASON_STALE_CONNECTION, 0);
	spin_lock_irq(&old->lock);
	/* Our QP is still running, so until the DREP comes the peer's QP number stays stale. */
	old->peer_negotiates = false;
	if (ibcm_state_cell(ibcm_id_state(old), IBCM_PEER_QP_REUSED)->verdict == IBCM_GO)
		ibcm_step(old, IBCM_PEER_QP_REUSED, NULL);
	spin_unlock_irq(&old->lock);
}

/* Returns the id with its hash lock held, which keeps it from beginning another attempt. */
static struct ibcm_id *ibcm_id_find_and_lock(u32 comm_id)
{
	struct ibcm_id *id = ibcm_hash_find(comm_id);

	if (!id)
		return NULL;
	mutex_lock(ibcm_hash_lock(id));
	if (be32_to_cpu(id->pub.local_id) == comm_id)
		return id;
	mutex_unlock(ibcm_hash_lock(id));
	ibcm_id_put(id);
	return NULL;
}

static void ibcm_id_unlock_and_put(struct ibcm_id *id)
{
	mutex_unlock(ibcm_hash_lock(id));
	ibcm_id_put(id);
}

/* Returns false if the old connection has let go of the QP by itself meanwhile. */
static bool ibcm_stale_unhash_old(const struct ibcm_stale_check *stale)
{
	struct ibcm_id *old = ibcm_id_find_and_lock(stale->old_id);
	bool has_qp;

	if (!old)
		return false;
	has_qp = old->hashed_by_remote_qp &&
		 !memcmp(&old->remote_qp, &stale->qp, sizeof(stale->qp)) &&
		 !ibcm_state_is_finished(READ_ONCE(old->pub.state));
	if (has_qp) {
		ibcm_hash_remove_remote_qp(old);
		/* Send the DREQ to the new LID, because nobody would answer it at the old one. */
		ibcm_update_peer_lid(old, &stale->check.sender, &stale->qp.gid, stale->slid);
	}
	ibcm_id_unlock_and_put(old);
	return has_qp;
}

static void ibcm_stale_hash_new(const struct ibcm_stale_check *stale)
{
	struct ibcm_id *id = ibcm_id_find_and_lock(stale->new_id);
	struct ibcm_id *existing;

	if (!id)
		return;
	existing = ibcm_hash_add_remote_qp(id, stale->qp);
	if (!IS_ERR_OR_NULL(existing))
		ibcm_id_put(existing);
	ibcm_id_unlock_and_put(id);
}

/* The DREQ comes last: a peer that has seen it must find its QP taken by the new connection. */
static void ibcm_stale_reassign_remote_qp(const struct ibcm_stale_check *stale)
{
	bool had_qp = ibcm_stale_unhash_old(stale);
	struct ibcm_id *old;

	ibcm_stale_hash_new(stale);
	old = had_qp ? ibcm_id_find_and_lock(stale->old_id) : NULL;
	if (!old)
		return;
	if (!ibcm_state_is_finished(READ_ONCE(old->pub.state)))
		ibcm_stale_disconnect(old);
	ibcm_id_unlock_and_put(old);
}

static void ibcm_stale_check_work(struct work_struct *work)
{
	struct ibcm_stale_check *stale = container_of(work, struct ibcm_stale_check, check.work);
	struct ibcm_port *port = stale->check.sender.port;

	if (stale->check.confirmed)
		ibcm_stale_reassign_remote_qp(stale);
	kfree(stale);
	cm_pending_count_dec(&port->pending_lookups);
}

/*
 * The QP is offered from another LID, so the peer may have restarted with a new one: ask
 * the SA. The new connection need not wait for the result, because the old connection's
 * packets go to the old LID.
 */
static void ibcm_stale_check_start(struct ibcm_id *id, const struct ibcm_rx *rx, u32 old_id)
{
	struct ibcm_stale_check *stale = kzalloc(sizeof(*stale), GFP_KERNEL);
	enum cm_reason reason = CM_REASON_TOO_MANY_LOOKUPS;
	struct ibcm_port *port = rx->sender.port;

	if (!stale) {
		ibcm_count_error(id, CM_REASON_NO_MEMORY, 0);
		return;
	}
	INIT_WORK(&stale->check.work, ibcm_stale_check_work);
	stale->check.sender = rx->sender;
	stale->check.gid = id->remote_qp.gid;
	stale->qp = id->remote_qp;
	stale->slid = rx->wc->wc->slid;
	stale->old_id = old_id;
	stale->new_id = be32_to_cpu(id->pub.local_id);
	if (atomic_inc_return(&port->pending_lookups) <= IBCM_MAX_PENDING_LOOKUPS)
		reason = ibcm_lid_check_start(&stale->check);
	if (!reason)
		return;
	ibcm_count_error(id, reason, 0);
	kfree(stale);
	cm_pending_count_dec(&port->pending_lookups);
}

/*
 * Sets the GID of the port that has the remote QP. For a REP, that is the end of the path
 * that we chose. A REQ can claim any port as its own, so its QP is taken to be at the
 * sender's address. Only within an InfiniBand subnet, where the sender is a LID, is that
 * GID unconfirmed.
 */
static void ibcm_remote_qp_set_gid(struct ibcm_id *id, struct ibcm_remote_qp *qp)
{
	const struct ibcm_route *route = id->passive ? &id->cm_route : &id->data_route;
	struct ibcm_peer_key peer_key;

	lockdep_assert_held(&id->lock);
	ibcm_route_peer_key(route, ibcm_route_port(id->dev, route), &peer_key);
	qp->gid = route->ah.grh.dgid;
	qp->known_by_lid = !ibcm_peer_key_has_gid(&peer_key);
}

static bool ibcm_rx_is_from_qp_port(const struct ibcm_rx *rx, const struct ibcm_remote_qp *qp)
{
	return !qp->known_by_lid && !memcmp(&rx->sender.gid, &qp->gid, sizeof(qp->gid));
}

/**
 * ibcm_check_stale - hash a connection under the QP that its REQ or REP offers
 * @id: the new connection, whose hash lock is held
 * @rx: that message, whose sender is @id's peer
 * @ca_guid: from the message
 * @qpn: from the message
 *
 * Context: may sleep.
 * Return: CM_REASON_STALE_CONNECTION if the message is to be rejected, in which case
 * the old connection is being ended; CM_REASON_NO_MEMORY; or CM_REASON_NONE.
 */
enum cm_reason ibcm_check_stale(struct ibcm_id *id, const struct ibcm_rx *rx, u64 ca_guid, u32 qpn)
{
	struct ibcm_remote_qp qp = { .ca_guid = ca_guid, .qpn = qpn };
	bool via_proxy, stale;
	struct ibcm_id *old;
	u32 old_id;

	spin_lock_irq(&id->lock);
	ibcm_remote_qp_set_gid(id, &qp);
	via_proxy = !id->passive && id->separate_cm_path;
	spin_unlock_irq(&id->lock);

	old = ibcm_hash_add_remote_qp(id, qp);
	if (IS_ERR_OR_NULL(old))
		return old ? CM_REASON_NO_MEMORY : CM_REASON_NONE;

	spin_lock_irq(&old->lock);
	old_id = be32_to_cpu(READ_ONCE(old->pub.local_id));
	/*
	 * Userspace can choose any proxy, so a proxy's REP ends only a connection of the
	 * same user.
	 */
	stale = ibcm_rx_is_from_qp_port(rx, &qp) || ibcm_rx_is_from_peer(old, rx) ||
		(via_proxy && READ_ONCE(old->user) == READ_ONCE(id->user));
	spin_unlock_irq(&old->lock);

	if (stale)
		ibcm_stale_disconnect(old);
	else if (qp.known_by_lid && !ibcm_peer_key_has_gid(&rx->sender))
		ibcm_stale_check_start(id, rx, old_id);
	ibcm_id_put(old);
	return stale ? CM_REASON_STALE_CONNECTION : CM_REASON_NONE;
}
