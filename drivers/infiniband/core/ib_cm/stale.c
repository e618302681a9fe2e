// SPDX-License-Identifier: GPL-2.0
/*
 * Stale connections. A peer that offers a QP to which we are still connected has
 * forgotten that connection, which must end before its packets reach the new one.
 *
 * The protocol names a QP by CA GUID and number alone. But anybody can write those
 * into a message, and cloned hosts and firmware share GUIDs. So a QP is also known by
 * its port's GID, and only a sender that may speak for that port ends a connection.
 */
#include <cm_common/pending_count.h>

#include "hash.h"
#include "rx.h"

/**
 * struct successor - a connection to another's QP, from a LID that is yet to be checked
 * @check: asks the subnet administrator; its work owns this
 * @qp: the one that both connections name
 * @slid: the sender's LID, with its path bits
 * @old_id: the communication id of the connection that has the QP
 * @new_id: that of the one that has gone ahead meanwhile
 */
struct successor {
	struct ibcm_lid_check check;
	struct ibcm_remote_qp qp;
	u32 slid;
	u32 old_id;
	u32 new_id;
};

static void end_as_stale(struct ibcm_id *old)
{
	ibcm_fail(old, CM_REASON_STALE_CONNECTION, 0);
	spin_lock_irq(&old->lock);
	if (ibcm_cell(ibcm_state(old), IBCM_PEER_QP_REUSED)->verdict == IBCM_GO)
		ibcm_step(old, IBCM_PEER_QP_REUSED, NULL);
	spin_unlock_irq(&old->lock);
}

/* Returns it with its index lock held, under which it cannot begin another attempt. */
static struct ibcm_id *find_and_lock(u32 comm_id)
{
	struct ibcm_id *id = ibcm_find(comm_id);

	if (!id)
		return NULL;
	mutex_lock(ibcm_index_lock(id));
	if (be32_to_cpu(id->pub.local_id) == comm_id)
		return id;
	mutex_unlock(ibcm_index_lock(id));
	ibcm_id_put(id);
	return NULL;
}

static void unlock_and_put(struct ibcm_id *id)
{
	mutex_unlock(ibcm_index_lock(id));
	ibcm_id_put(id);
}

static void end_old_connection(struct ibcm_id *old, const struct successor *successor)
{
	if (!old->in_remote_qps || memcmp(&old->remote_qp, &successor->qp, sizeof(successor->qp)) ||
	    ibcm_state_finished(READ_ONCE(old->pub.state)))
		return;
	ibcm_release_remote_qp(old);
	/* Nobody would answer a DREQ at the old LID. */
	ibcm_follow_move(old, &successor->check.sender, &successor->qp.gid, successor->slid);
	end_as_stale(old);
}

static void hand_over_remote_qp(struct successor *successor)
{
	struct ibcm_id *id = find_and_lock(successor->old_id);
	struct ibcm_id *rival;

	if (id) {
		end_old_connection(id, successor);
		unlock_and_put(id);
	}
	id = find_and_lock(successor->new_id);
	if (!id)
		return;
	rival = ibcm_claim_remote_qp(id, successor->qp);
	if (!IS_ERR_OR_NULL(rival))
		ibcm_id_put(rival);
	unlock_and_put(id);
}

static void ibcm_successor_work(struct work_struct *work)
{
	struct successor *successor = container_of(work, struct successor, check.work);
	struct ibcm_port *port = successor->check.sender.port;

	if (successor->check.confirmed)
		hand_over_remote_qp(successor);
	kfree(successor);
	cm_pending_count_dec(&port->parked);
}

/*
 * The peer may have restarted with a new LID. The new connection need not wait to know:
 * the old one's packets go to the old LID.
 */
static void check_new_lid(struct ibcm_id *id, const struct ibcm_rx *rx, u32 old_id)
{
	struct successor *successor = kzalloc(sizeof(*successor), GFP_KERNEL);
	enum cm_reason reason = CM_REASON_TOO_MANY_LOOKUPS;
	struct ibcm_port *port = rx->sender.port;

	if (!successor) {
		ibcm_mishap(id, CM_REASON_NO_MEMORY, 0);
		return;
	}
	INIT_WORK(&successor->check.work, ibcm_successor_work);
	successor->check.sender = rx->sender;
	successor->check.gid = id->remote_qp.gid;
	successor->qp = id->remote_qp;
	successor->slid = rx->wc->wc->slid;
	successor->old_id = old_id;
	successor->new_id = be32_to_cpu(id->pub.local_id);
	if (atomic_inc_return(&port->parked) <= IBCM_MAX_PARKED)
		reason = ibcm_lid_check_start(&successor->check);
	if (!reason)
		return;
	ibcm_mishap(id, reason, 0);
	kfree(successor);
	cm_pending_count_dec(&port->parked);
}

/*
 * We have chosen where a REP's QP is. A REQ can name any port as its own, so its QP is
 * taken to be at its sender; only on one InfiniBand subnet does that GID need checking.
 */
static void locate_remote_qp(struct ibcm_id *id, struct ibcm_remote_qp *qp)
{
	const struct ibcm_route *route = id->passive ? &id->cm_route : &id->data_route;
	struct ibcm_peer_key far_end;

	lockdep_assert_held(&id->lock);
	ibcm_route_far_end(route, ibcm_route_port(id->dev, route), &far_end);
	qp->gid = route->ah.grh.dgid;
	qp->known_by_lid = !ibcm_peer_key_has_gid(&far_end);
}

static bool is_sent_from_qp(const struct ibcm_rx *rx, const struct ibcm_remote_qp *qp)
{
	return !qp->known_by_lid && !memcmp(&rx->sender.gid, &qp->gid, sizeof(qp->gid));
}

/**
 * ibcm_check_stale - enter a connection under the QP that its REQ or REP offers
 * @id: the new connection, whose index lock is held
 * @rx: that message, whose sender is @id's peer
 * @ca_guid: from the message
 * @qpn: likewise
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
	locate_remote_qp(id, &qp);
	via_proxy = !id->passive && id->cm_path_apart;
	spin_unlock_irq(&id->lock);

	old = ibcm_claim_remote_qp(id, qp);
	if (IS_ERR_OR_NULL(old))
		return old ? CM_REASON_NO_MEMORY : CM_REASON_NONE;

	spin_lock_irq(&old->lock);
	old_id = be32_to_cpu(READ_ONCE(old->pub.local_id));
	/* A program can choose any proxy, so its word counts only against the same user. */
	stale = is_sent_from_qp(rx, &qp) || ibcm_is_from_peer(old, rx) ||
		(via_proxy && READ_ONCE(old->user) == READ_ONCE(id->user));
	spin_unlock_irq(&old->lock);

	if (stale)
		end_as_stale(old);
	else if (qp.known_by_lid && !ibcm_peer_key_has_gid(&rx->sender))
		check_new_lid(id, rx, old_id);
	ibcm_id_put(old);
	return stale ? CM_REASON_STALE_CONNECTION : CM_REASON_NONE;
}
