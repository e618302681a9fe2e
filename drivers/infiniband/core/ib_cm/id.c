// SPDX-License-Identifier: GPL-2.0
/*
 * The lifetime of an id: creation, destruction, and its time as an orphan.
 *
 * Destroying an id never waits for the peer. If the exchange is not over, the id becomes an
 * orphan: it has no consumer any more, and its timer keeps it alive to retransmit its DREQ,
 * to sit out timewait, or to linger so that it recognises duplicates of its request.
 */
#include "codec.h"
#include "device.h"
#include "event.h"
#include "hash.h"
#include "id.h"
#include "keepalive.h"
#include "listen.h"
#include "path.h"
#include "peer.h"
#include "retransmit.h"
#include "rx.h"
#include "state.h"
#include "stats.h"
#include "step.h"
#include "timer.h"

/*
 * How long an orphan lingers. If the consumer saw the request and rejected it, the id
 * lingers for as long as the sender may retransmit the request. It lingers just long enough
 * for the early copies if it sent any other final response, if it ended without a timewait,
 * or if too many ids already linger for the long time. The limit applies to each enum
 * ibcm_linger on each device.
 */
#define LINGER_LONG_TIME	(120 * HZ)
#define LINGER_SHORT_TIME	(2 * HZ)
#define MAX_LINGERING_IDS	8192

static struct kmem_cache *ibcm_id_cache;

int __init ibcm_ids_init(void)
{
	ibcm_id_cache = kmem_cache_create("ib_cm_id", sizeof(struct ibcm_id), 0, 0, NULL);
	return ibcm_id_cache ? 0 : -ENOMEM;
}

void ibcm_ids_exit(void)
{
	rcu_barrier();
	kmem_cache_destroy(ibcm_id_cache);
}

struct ibcm_id *ibcm_id_create(struct ib_device *ibdev, ib_cm_handler handler, void *context)
{
	struct ibcm_device *dev = ibcm_device_get(ibdev);
	struct ibcm_id *id;

	if (!dev)
		return ERR_PTR(ibcm_fail(NULL, CM_REASON_NO_RDMA_PORT, -ENODEV));
	id = kmem_cache_zalloc(ibcm_id_cache, GFP_KERNEL);
	if (!id) {
		ibcm_device_put(dev);
		return ERR_PTR(ibcm_fail(NULL, CM_REASON_NO_MEMORY, -ENOMEM));
	}
	id->pub.cm_handler = handler;
	id->pub.context = context;
	id->pub.device = ibdev;
	id->pub.remote_cm_qpn = 1;
	id->dev = dev;
	kref_init(&id->ref);
	spin_lock_init(&id->lock);
	cm_evq_init(&id->evq, ibcm_event_work);
	ibcm_timer_init(id);
	INIT_LIST_HEAD(&id->retransmit.slot.node);

	if (ibcm_hash_add(id)) {
		ibcm_id_put(id);
		return ERR_PTR(ibcm_fail(NULL, CM_REASON_NO_MEMORY, -ENOMEM));
	}
	return id;
}

struct ib_cm_id *ib_create_cm_id(struct ib_device *device, ib_cm_handler cm_handler,
				 void *context)
{
	struct ibcm_id *id = ibcm_id_create(device, cm_handler, context);

	return IS_ERR(id) ? ERR_CAST(id) : &id->pub;
}
EXPORT_SYMBOL(ib_create_cm_id);

static void ibcm_id_free_rcu(struct rcu_head *rcu)
{
	kmem_cache_free(ibcm_id_cache, container_of(rcu, struct ibcm_id, rcu));
}

/* Releases the id's routes as early as possible, since each pins an entry of the GID table. */
void ibcm_id_drop_routes(struct ibcm_id *id)
{
	rdma_destroy_ah_attr(&id->cm_route.ah);
	rdma_destroy_ah_attr(&id->data_route.ah);
	/*
	 * Keep the struct, because messages from the alternate path's address still count
	 * as the peer's.
	 */
	if (id->alternate)
		rdma_destroy_ah_attr(&id->alternate->route.ah);
	ibcm_alternate_free(id->proposed);
	id->proposed = NULL;
}

static atomic_t *ibcm_linger_count(struct ibcm_id *id, enum ibcm_linger linger)
{
	if (linger == IBCM_LINGER_DREQ)
		return &id->dev->lingering_dreqs;
	return linger == IBCM_LINGER_LONG ? &id->dev->lingering_long : &id->dev->lingering_short;
}

static void ibcm_id_release(struct kref *ref)
{
	struct ibcm_id *id = container_of(ref, struct ibcm_id, ref);
	struct ibcm_device *dev = id->dev;

	ibcm_hash_remove(id);
	ibcm_id_drop_routes(id);
	ibcm_peer_put(id->peer);
	kfree(id->alternate);
	kfree(id->last_mad);
	if (id->linger)
		atomic_dec(ibcm_linger_count(id, id->linger));
	call_rcu(&id->rcu, ibcm_id_free_rcu);
	ibcm_device_put(dev);
}

void ibcm_id_put(struct ibcm_id *id)
{
	kref_put(&id->ref, ibcm_id_release);
}

/* For a caller that holds another reference. Unlike ibcm_id_put(), this works in any context. */
void ibcm_id_put_not_last(struct ibcm_id *id)
{
	refcount_dec(&id->ref.refcount);
}

/* Keeps an orphan alive for a while. Returns false if the device's limit has been reached. */
static bool ibcm_id_linger(struct ibcm_id *id, enum ibcm_linger linger)
{
	if (!atomic_add_unless(ibcm_linger_count(id, linger), 1, MAX_LINGERING_IDS))
		return false;
	id->linger = linger;
	ibcm_timer_set(id, jiffies + (linger == IBCM_LINGER_LONG ? LINGER_LONG_TIME :
								   LINGER_SHORT_TIME));
	return true;
}

/* May an orphan go on retransmitting its DREQ? Each device limits how many do. */
bool ibcm_id_linger_for_dreq(struct ibcm_id *id)
{
	if (!id->linger &&
	    atomic_add_unless(ibcm_linger_count(id, IBCM_LINGER_DREQ), 1, MAX_LINGERING_IDS))
		id->linger = IBCM_LINGER_DREQ;
	return id->linger;
}

static void ibcm_id_linger_for_duplicates(struct ibcm_id *id, bool abandoned)
{
	enum ibcm_kind last = id->last_mad ? ibcm_mad_kind(id->last_mad) : IBCM_NO_MSG;

	if (READ_ONCE(id->dev->removed))
		return;
	if (last == IBCM_REJ || last == IBCM_SIDR_REP) {
		if (!id->delivered || !ibcm_id_linger(id, IBCM_LINGER_LONG))
			ibcm_id_linger(id, IBCM_LINGER_SHORT);
	} else if (id->passive && !abandoned && !id->outlasts_early_copies) {
		ibcm_id_linger(id, IBCM_LINGER_SHORT);
	}
}

/* From here on, only the timer or the window's queue keeps the id alive. */
static void ibcm_id_make_orphan(struct ibcm_id *id, bool abandoned)
{
	WRITE_ONCE(id->orphan, true);
	ibcm_keepalive_leave(id);
	if (id->pub.state == IB_CM_DREQ_SENT) {
		ibcm_retransmit_orphaned(id);
	} else if (id->pub.state == IB_CM_TIMEWAIT) {
		ibcm_start_timewait(id);
	} else {
		ibcm_id_drop_routes(id);
		ibcm_id_linger_for_duplicates(id, abandoned);
	}
}

/*
 * Destroys an id whose event queue the caller has closed, and drops the consumer's
 * reference. With @silently, a request that has not been answered gets no REJ, so that its
 * sender retransmits it.
 */
void ibcm_id_destroy_closed(struct ibcm_id *id, bool silently)
{
	struct ibcm_rx *rx, *next;
	LIST_HEAD(undelivered);

	cm_evq_wait_for_handler(&id->evq);
	if (id->is_listener)
		ibcm_listen_queues_destroy(id);

	spin_lock_irq(&id->lock);
	/* An XRC target's QP is shared, and outlives the id that connected it. */
	if (id->pub.state == IB_CM_ESTABLISHED)
		silently = id->qp.type == IB_QPT_XRC_TGT;
	silently = silently && ibcm_state_cell(ibcm_id_state(id), IBCM_ABANDON)->verdict == IBCM_GO;
	if (silently)
		ibcm_step(id, IBCM_ABANDON, NULL);
	ibcm_step(id, IBCM_DESTROY, NULL);
	ibcm_id_make_orphan(id, silently);
	list_splice_init(&id->evq.events, &undelivered);
	spin_unlock_irq(&id->lock);

	list_for_each_entry_safe(rx, next, &undelivered, node) {
		if (rx->child)
			ibcm_id_destroy(rx->child, false);
		ibcm_rx_free(rx);
	}
	ibcm_id_put(id);
}

/* Destroys the id, unless another caller is already doing so. */
void ibcm_id_destroy(struct ibcm_id *id, bool silently)
{
	bool closed;

	spin_lock_irq(&id->lock);
	closed = cm_evq_close(&id->evq);
	spin_unlock_irq(&id->lock);
	if (closed)
		ibcm_id_destroy_closed(id, silently);
}

void ib_destroy_cm_id(struct ib_cm_id *cm_id)
{
	struct ibcm_id *id = to_ibcm_id(cm_id);

	might_sleep();
	if (ibcm_listener_drop_owner(id))
		ibcm_id_destroy(id, false);
}
EXPORT_SYMBOL(ib_destroy_cm_id);

static void ibcm_id_device_gone(struct ibcm_id *id)
{
	spin_lock_irq(&id->lock);
	if (id->pub.state == IB_CM_DREQ_SENT)
		ibcm_retransmit_send_queued(id);
	ibcm_step(id, IBCM_DEVICE_GONE, NULL);
	ibcm_timer_stop(id);
	ibcm_id_drop_routes(id);
	spin_unlock_irq(&id->lock);
}

/* Ends the exchange of every id of @dev. A DREQ that is queued in a window is sent first. */
void ibcm_ids_device_gone(struct ibcm_device *dev)
{
	ibcm_hash_walk_ids(dev, ibcm_id_device_gone);
}
