// SPDX-License-Identifier: GPL-2.0
/*
 * The table of peers, and each peer's RTT estimates. There is one struct ibcm_peer for each
 * remote CM. It exists while an id talks to that CM, and for a minute after we last sent it
 * a hello.
 */
#include <linux/ktime.h>
#include <linux/rhashtable.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_cache.h>

#include "fair_queue.h"
#include "hello.h"
#include "id.h"
#include "peer.h"
#include "rtt.h"
#include "window.h"

#define HELLO_STATE_LIFETIME (60 * HZ)

static struct rhashtable ibcm_peers;

static const struct rhashtable_params peer_params = {
	.head_offset = offsetof(struct ibcm_peer, node),
	.key_offset = offsetof(struct ibcm_peer, key),
	.key_len = sizeof(struct ibcm_peer_key),
	.automatic_shrinking = true,
};

int __init ibcm_peers_init(void)
{
	return rhashtable_init(&ibcm_peers, &peer_params);
}

void ibcm_peers_exit(void)
{
	rhashtable_destroy(&ibcm_peers);
}

static bool ibcm_gid_is_behind_router(struct ibcm_port *port, const union ib_gid *gid)
{
	union ib_gid own;

	return gid->global.subnet_prefix && !rdma_link_local_addr((struct in6_addr *)gid) &&
	       !rdma_query_gid(port->dev->ibdev, port->num, 0, &own) &&
	       gid->global.subnet_prefix != own.global.subnet_prefix;
}

/* @gid is zero if the packets have no GRH. Works in any context. */
void ibcm_peer_key_init(struct ibcm_peer_key *key, struct ibcm_port *port,
			const union ib_gid *gid, u32 lid)
{
	u8 lmc = 0;

	memset(key, 0, sizeof(*key));
	key->port = port;
	if (rdma_protocol_roce(port->dev->ibdev, port->num) ||
	    ibcm_gid_is_behind_router(port, gid)) {
		key->gid = *gid;
		return;
	}
	/* The peer's LMC is unknown, so use ours: a subnet manager gives all ports the same. */
	ib_get_cached_lmc(port->dev->ibdev, port->num, &lmc);
	key->lid = lid >> lmc << lmc;
}

struct ibcm_peer *ibcm_peer_find(const struct ibcm_peer_key *key)
{
	struct ibcm_peer *peer;

	rcu_read_lock();
	peer = rhashtable_lookup(&ibcm_peers, key, peer_params);
	if (peer && !kref_get_unless_zero(&peer->ref))
		peer = NULL;
	rcu_read_unlock();
	return peer;
}

/* Works in any context. */
void ibcm_peer_note_lost_channel(const struct ibcm_peer_key *key)
{
	struct ibcm_peer *peer;

	rcu_read_lock();
	peer = rhashtable_lookup(&ibcm_peers, key, peer_params);
	if (peer)
		WRITE_ONCE(peer->channel_lost_at, jiffies);
	rcu_read_unlock();
}

static void ibcm_peer_expire_work(struct work_struct *work)
{
	ibcm_peer_put(container_of(work, struct ibcm_peer, expire_work.work));
}

/*
 * Keeps the peer for HELLO_STATE_LIFETIME from now, even if no id is left. The caller holds
 * a reference. Works in any context.
 */
void ibcm_peer_extend_lifetime(struct ibcm_peer *peer)
{
	kref_get(&peer->ref);
	if (mod_delayed_work(ibcm_wq, &peer->expire_work, HELLO_STATE_LIFETIME))
		refcount_dec(&peer->ref.refcount);
}

/* Cuts short the timers of the device's peers. No id of the device can send any more. */
void ibcm_peers_device_gone(struct ibcm_device *dev)
{
	struct rhashtable_iter walk;
	struct ibcm_peer *peer;

	rhashtable_walk_enter(&ibcm_peers, &walk);
	rhashtable_walk_start(&walk);
	while ((peer = rhashtable_walk_next(&walk))) {
		if (IS_ERR(peer) || peer->dev != dev)
			continue;
		/*
		 * This work must still run, because it leads to freeing what is left of the
		 * fair queue.
		 */
		if (cancel_delayed_work(&peer->free_withdrawn_work))
			queue_delayed_work(ibcm_wq, &peer->free_withdrawn_work, 0);
		if (cancel_delayed_work(&peer->expire_work))
			ibcm_peer_put(peer);
	}
	rhashtable_walk_stop(&walk);
	rhashtable_walk_exit(&walk);
}

/* Finds or creates a peer. May sleep. Returns NULL if an allocation fails. */
struct ibcm_peer *ibcm_peer_get(const struct ibcm_peer_key *key)
{
	struct ibcm_peer *peer = ibcm_peer_find(key);
	struct ibcm_peer *existing;

	if (peer)
		return peer;
	peer = kzalloc(sizeof(*peer), GFP_KERNEL);
	if (!peer)
		return NULL;
	peer->key = *key;
	peer->dev = key->port->dev;
	kref_get(&peer->dev->ref);
	kref_init(&peer->ref);
	atomic_set(&peer->generation, get_random_u32());
	spin_lock_init(&peer->lock);
	ibcm_fair_queue_init(&peer->queue);
	xa_init(&peer->queued_dreqs);
	INIT_LIST_HEAD(&peer->in_flight);
	INIT_WORK(&peer->admit_work, ibcm_window_admit_work);
	INIT_DELAYED_WORK(&peer->free_withdrawn_work, ibcm_window_free_withdrawn_work);
	INIT_DELAYED_WORK(&peer->expire_work, ibcm_peer_expire_work);

	rcu_read_lock();
	for (;;) {
		existing = rhashtable_lookup_get_insert_fast(&ibcm_peers, &peer->node, peer_params);
		if (IS_ERR_OR_NULL(existing) || kref_get_unless_zero(&existing->ref))
			break;
		/* That peer's refcount has dropped to zero, so replace it. */
		rhashtable_remove_fast(&ibcm_peers, &existing->node, peer_params);
	}
	rcu_read_unlock();
	if (!existing)
		return peer;
	ibcm_device_put(peer->dev);
	kfree(peer);
	return IS_ERR(existing) ? NULL : existing;
}

static void ibcm_peer_release(struct kref *ref)
{
	struct ibcm_peer *peer = container_of(ref, struct ibcm_peer, ref);

	rhashtable_remove_fast(&ibcm_peers, &peer->node, peer_params);
	ibcm_device_put(peer->dev);
	kfree_rcu(peer, rcu);
}

void ibcm_peer_put(struct ibcm_peer *peer)
{
	if (peer)
		kref_put(&peer->ref, ibcm_peer_release);
}

/* The per-peer RTT estimate for each message class. rtt.c has the arithmetic. */

static enum ibcm_rtt_class ibcm_rtt_class_of(const struct ibcm_id *id)
{
	switch (id->retransmit.slot.kind) {
	case IBCM_REP:
		return IBCM_RTT_CLASS_REP;
	case IBCM_DREQ:
		return IBCM_RTT_CLASS_DREQ;
	default:
		return IBCM_RTT_CLASS_REQ;
	}
}

static struct ibcm_rtt *ibcm_peer_rtt(struct ibcm_id *id)
{
	return &id->peer->rtt_classes[ibcm_rtt_class_of(id)].rtt;
}

static u32 ibcm_now_ms(void)
{
	return ktime_to_ms(ktime_get_coarse());
}

u32 ibcm_peer_rto(struct ibcm_id *id)
{
	u32 rto_ms;

	spin_lock(&id->peer->lock);
	rto_ms = ibcm_rtt_rto(ibcm_peer_rtt(id), ibcm_now_ms());
	spin_unlock(&id->peer->lock);
	return rto_ms;
}

/*
 * May the id send an early copy now? If a later message of the same class has been
 * answered, or a channel to the peer has failed since ours was sent, ours was probably lost,
 * so it may. Otherwise the copy is a probe, and must fit the budget for probes.
 */
bool ibcm_peer_rtt_allows_early_copy(struct ibcm_id *id)
{
	struct ibcm_peer *peer = id->peer;
	unsigned long lost_at = READ_ONCE(peer->channel_lost_at);
	bool allowed;

	if (lost_at && time_in_range(lost_at, id->retransmit.first_sent, jiffies))
		return true;
	spin_lock(&peer->lock);
	allowed = (s32)(peer->rtt_classes[ibcm_rtt_class_of(id)].answered_seq -
			id->retransmit.slot.seq) > 0 ||
		  ibcm_rtt_take_probe(ibcm_peer_rtt(id), ibcm_now_ms());
	spin_unlock(&peer->lock);
	return allowed;
}

/*
 * The pending message has been answered @age_ms after its first send. If it was
 * retransmitted, the response may be for any of the sends, unless an MRA showed that the
 * peer already had the message.
 */
void ibcm_peer_rtt_answered(struct ibcm_id *id, u32 age_ms)
{
	struct ibcm_retransmit *rtx = &id->retransmit;

	spin_lock(&id->peer->lock);
	ibcm_hello_peer_is_alive(id->peer);
	id->peer->rtt_classes[ibcm_rtt_class_of(id)].answered_seq = rtx->slot.seq;
	if ((rtx->backoff.retransmits || rtx->backoff.early_sent) && !rtx->mra_received)
		ibcm_rtt_ambiguous_sample(ibcm_peer_rtt(id), ibcm_now_ms(), age_ms);
	else
		ibcm_rtt_sample(ibcm_peer_rtt(id), ibcm_now_ms(), age_ms);
	spin_unlock(&id->peer->lock);
}

void ibcm_peer_rtt_mra_received(struct ibcm_id *id, u32 age_ms)
{
	spin_lock(&id->peer->lock);
	ibcm_rtt_peer_busy(ibcm_peer_rtt(id), ibcm_now_ms(), age_ms);
	spin_unlock(&id->peer->lock);
}
