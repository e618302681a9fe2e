// SPDX-License-Identifier: GPL-2.0
/* The life of an id: creation, destruction, and its time as an orphan. */
#include "hash.h"
#include "rx.h"

/*
 * A request that the consumer saw and refused is remembered for as long as its
 * sender may repeat it. Any other last answer, those past the limit, and a request
 * that has ended without a timewait, are remembered across the early copies. The
 * limit is for each kind, per device.
 */
#define LONG_MEMORY	(120 * HZ)
#define SHORT_MEMORY	(2 * HZ)
#define MAX_MEMORIES	8192

static struct kmem_cache *id_cache;

int __init ibcm_ids_init(void)
{
	id_cache = kmem_cache_create("ib_cm_id", sizeof(struct ibcm_id), 0, 0, NULL);
	return id_cache ? 0 : -ENOMEM;
}

void ibcm_ids_exit(void)
{
	rcu_barrier();
	kmem_cache_destroy(id_cache);
}

struct ibcm_id *ibcm_id_create(struct ib_device *ibdev, ib_cm_handler handler, void *context)
{
	struct ibcm_device *dev = ibcm_device_get(ibdev);
	struct ibcm_id *id;

	if (!dev)
		return ERR_PTR(ibcm_fail(NULL, CM_REASON_NO_RDMA_PORT, -ENODEV));
	id = kmem_cache_zalloc(id_cache, GFP_KERNEL);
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
	cm_evq_init(&id->evq, ibcm_mailbox_work);
	ibcm_timer_init(id);
	INIT_LIST_HEAD(&id->request.ticket.node);

	if (ibcm_index_add(id)) {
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

static void id_free(struct rcu_head *rcu)
{
	kmem_cache_free(id_cache, container_of(rcu, struct ibcm_id, rcu));
}

/* A route pins a slot of the port's GID table. */
void ibcm_id_drop_routes(struct ibcm_id *id)
{
	rdma_destroy_ah_attr(&id->cm_route.ah);
	rdma_destroy_ah_attr(&id->data_route.ah);
	/* Its far end still counts as a sender. */
	if (id->alternate)
		rdma_destroy_ah_attr(&id->alternate->route.ah);
	ibcm_alternate_free(id->proposed);
	id->proposed = NULL;
}

static atomic_t *count_of(struct ibcm_id *id, enum ibcm_memory memory)
{
	if (memory == IBCM_DREQ_MEMORY)
		return &id->dev->long_dreqs;
	return memory == IBCM_LONG_MEMORY ? &id->dev->long_memories : &id->dev->short_memories;
}

static void id_release(struct kref *ref)
{
	struct ibcm_id *id = container_of(ref, struct ibcm_id, ref);
	struct ibcm_device *dev = id->dev;

	ibcm_index_remove(id);
	ibcm_id_drop_routes(id);
	ibcm_peer_put(id->peer);
	kfree(id->alternate);
	kfree(id->kept);
	if (id->remembered)
		atomic_dec(count_of(id, id->remembered));
	call_rcu(&id->rcu, id_free);
	ibcm_device_put(dev);
}

void ibcm_id_put(struct ibcm_id *id)
{
	kref_put(&id->ref, id_release);
}

void ibcm_id_put_not_last(struct ibcm_id *id)
{
	refcount_dec(&id->ref.refcount);
}

static bool remember(struct ibcm_id *id, enum ibcm_memory memory)
{
	if (!atomic_add_unless(count_of(id, memory), 1, MAX_MEMORIES))
		return false;
	id->remembered = memory;
	ibcm_timer_set(id, jiffies + (memory == IBCM_LONG_MEMORY ? LONG_MEMORY : SHORT_MEMORY));
	return true;
}

/* May an orphan whose DREQ is unanswered go on with it? */
bool ibcm_id_keep_dreq(struct ibcm_id *id)
{
	if (!id->remembered && atomic_add_unless(count_of(id, IBCM_DREQ_MEMORY), 1, MAX_MEMORIES))
		id->remembered = IBCM_DREQ_MEMORY;
	return id->remembered;
}

static void remember_request(struct ibcm_id *id, bool abandoned)
{
	enum ibcm_kind last = id->kept ? ibcm_mad_kind(id->kept) : IBCM_NO_MSG;

	if (READ_ONCE(id->dev->gone))
		return;
	if (last == IBCM_REJ || last == IBCM_SIDR_REP) {
		if (!id->announced || !remember(id, IBCM_LONG_MEMORY))
			remember(id, IBCM_SHORT_MEMORY);
	} else if (id->passive && !abandoned && !id->outlived_copies) {
		remember(id, IBCM_SHORT_MEMORY);
	}
}

/* From here on only the timer or the window keeps the id alive. */
static void make_orphan(struct ibcm_id *id, bool abandoned)
{
	WRITE_ONCE(id->orphan, true);
	if (id->pub.state == IB_CM_DREQ_SENT) {
		ibcm_request_orphaned(id);
	} else if (id->pub.state == IB_CM_TIMEWAIT) {
		ibcm_start_timewait(id);
	} else {
		ibcm_id_drop_routes(id);
		remember_request(id, abandoned);
	}
}

/*
 * For whoever closed the event queue. Drops the consumer's reference. @silently
 * leaves an unanswered request unanswered, so that its sender tries again.
 */
void ibcm_id_destroy_closed(struct ibcm_id *id, bool silently)
{
	struct ibcm_rx *rx, *next;
	LIST_HEAD(unread);

	cm_evq_wait_for_handler(&id->evq);
	if (id->listens)
		ibcm_desks_destroy(id);

	spin_lock_irq(&id->lock);
	/* An XRC target's QP is shared, and outlives the id that connected it. */
	if (id->pub.state == IB_CM_ESTABLISHED)
		silently = id->qp.type == IB_QPT_XRC_TGT;
	silently = silently && ibcm_cell(ibcm_state(id), IBCM_ABANDON)->verdict == IBCM_GO;
	if (silently)
		ibcm_step(id, IBCM_ABANDON, NULL);
	ibcm_step(id, IBCM_DESTROY, NULL);
	make_orphan(id, silently);
	list_splice_init(&id->evq.events, &unread);
	spin_unlock_irq(&id->lock);

	list_for_each_entry_safe(rx, next, &unread, letter) {
		if (rx->child)
			ibcm_id_destroy(rx->child, false);
		ibcm_rx_free(rx);
	}
	ibcm_id_put(id);
}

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
	if (ibcm_listener_leave(id))
		ibcm_id_destroy(id, false);
}
EXPORT_SYMBOL(ib_destroy_cm_id);

static void tell_device_gone(struct ibcm_id *id)
{
	spin_lock_irq(&id->lock);
	if (id->pub.state == IB_CM_DREQ_SENT)
		ibcm_request_send_waiting(id);
	ibcm_step(id, IBCM_DEVICE_GONE, NULL);
	ibcm_timer_stop(id);
	ibcm_id_drop_routes(id);
	spin_unlock_irq(&id->lock);
}

void ibcm_ids_device_gone(struct ibcm_device *dev)
{
	ibcm_visit_ids(dev, tell_device_gone);
}
