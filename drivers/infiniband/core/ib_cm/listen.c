// SPDX-License-Identifier: GPL-2.0
/* Listeners, which are looked up by device and service id, and their listen queues. */
#include <linux/hashtable.h>
#include <rdma/ib_cm_path.h>

#include "event.h"
#include "id.h"
#include "listen.h"
#include "rx.h"
#include "state.h"
#include "stats.h"
#include "step.h"

/*
 * Readers use RCU. The lock also guards struct ibcm_listen, and is taken before an id's
 * lock.
 */
static DEFINE_HASHTABLE(ibcm_listeners, 10);
static DEFINE_SPINLOCK(ibcm_listeners_lock);

static struct ibcm_id *ibcm_listener_lookup(struct ib_device *ibdev, u64 service_id)
{
	struct ibcm_id *id;

	hash_for_each_possible_rcu(ibcm_listeners, id, listen.node, service_id,
				   lockdep_is_held(&ibcm_listeners_lock))
		if (id->pub.device == ibdev && id->pub.service_id == cpu_to_be64(service_id))
			return id;
	return NULL;
}

struct ibcm_id *ibcm_listener_find(struct ib_device *ibdev, u64 service_id)
{
	struct ibcm_id *id;

	rcu_read_lock();
	id = ibcm_listener_lookup(ibdev, service_id);
	if (id && !kref_get_unless_zero(&id->ref))
		id = NULL;
	rcu_read_unlock();
	return id;
}

static int ibcm_listener_insert(struct ibcm_id *id, __be64 service_id)
{
	static u64 assigned;
	int ret = 0;

	lockdep_assert_held(&ibcm_listeners_lock);
	spin_lock(&id->lock);
	if (id->is_listener || ibcm_state_cell(ibcm_id_state(id), IBCM_LISTEN)->verdict != IBCM_GO)
		ret = ibcm_fail(id, CM_REASON_WRONG_STATE, -EINVAL);
	else if (service_id == IB_CM_ASSIGN_SERVICE_ID)
		service_id |= cpu_to_be64(++assigned);
	else if ((service_id & IB_SERVICE_ID_AGN_MASK) == IB_CM_ASSIGN_SERVICE_ID)
		ret = ibcm_fail(id, CM_REASON_SERVICE_RESERVED, -EINVAL);
	else if (ibcm_listener_lookup(id->pub.device, be64_to_cpu(service_id)))
		ret = ibcm_fail(id, CM_REASON_SERVICE_IN_USE, -EBUSY);

	if (!ret) {
		ibcm_step(id, IBCM_LISTEN, NULL);
		id->pub.service_id = service_id;
		id->listen = (struct ibcm_listen) { .owners = 1 };
		WRITE_ONCE(id->is_listener, true);
		hash_add_rcu(ibcm_listeners, &id->listen.node, be64_to_cpu(service_id));
	}
	spin_unlock(&id->lock);
	return ret;
}

int ib_cm_listen(struct ib_cm_id *cm_id, __be64 service_id)
{
	unsigned long flags;
	int ret;

	spin_lock_irqsave(&ibcm_listeners_lock, flags);
	ret = ibcm_listener_insert(to_ibcm_id(cm_id), service_id);
	spin_unlock_irqrestore(&ibcm_listeners_lock, flags);
	return ret;
}
EXPORT_SYMBOL(ib_cm_listen);

/**
 * ib_cm_insert_listen - listen on a service id, sharing a listener if there is one
 * @device: where to listen
 * @cm_handler: must be the handler of a listener that is to be shared
 * @service_id: what to listen for
 *
 * Return: an id without a context, to be destroyed once for each call; or an
 * error pointer.
 */
struct ib_cm_id *ib_cm_insert_listen(struct ib_device *device, ib_cm_handler cm_handler,
				     __be64 service_id)
{
	struct ibcm_id *id = ibcm_id_create(device, cm_handler, NULL);
	struct ibcm_id *shared;
	int ret = 0;

	if (IS_ERR(id))
		return ERR_CAST(id);

	spin_lock_irq(&ibcm_listeners_lock);
	shared = ibcm_listener_lookup(device, be64_to_cpu(service_id));
	if (!shared)
		ret = ibcm_listener_insert(id, service_id);
	else if (shared->pub.cm_handler == cm_handler && !shared->pub.context)
		shared->listen.owners++;
	else
		ret = ibcm_fail(shared, CM_REASON_SERVICE_IN_USE, -EINVAL);
	spin_unlock_irq(&ibcm_listeners_lock);

	if (shared || ret)
		ibcm_id_destroy(id, false);
	if (ret)
		return ERR_PTR(ret);
	return shared ? &shared->pub : &id->pub;
}
EXPORT_SYMBOL(ib_cm_insert_listen);

/**
 * ib_cm_listen_for_others - let a listener take requests whose path ends at another device
 * @cm_id: the listener. The setting is permanent, and applies to all consumers that
 *	share it.
 *
 * From then on its handler must call ib_cm_is_for_other() for each request, and must reject
 * with IB_CM_REJ_INVALID_GID if it does not know the path's source.
 *
 * Context: any.
 */
void ib_cm_listen_for_others(struct ib_cm_id *cm_id)
{
	struct ibcm_id *id = to_ibcm_id(cm_id);

	if (READ_ONCE(id->is_listener))
		WRITE_ONCE(id->listen.for_others, true);
}
EXPORT_SYMBOL_GPL(ib_cm_listen_for_others);

/**
 * ib_cm_is_for_other - does the path of this id's request end at another device?
 * @cm_id: any id
 *
 * If so, ib_cm_init_qp_attr() returns the attributes for a QP on that device. The port,
 * P_Key index, GID index and MAC address are the exception: the other device has to choose
 * those itself.
 *
 * Context: any.
 * Return: true if the id must be accepted with ib_send_cm_rep_for().
 */
bool ib_cm_is_for_other(struct ib_cm_id *cm_id)
{
	return to_ibcm_id(cm_id)->for_other;
}
EXPORT_SYMBOL_GPL(ib_cm_is_for_other);

/*
 * One of the id's owners destroys it. Returns true if the id should really be destroyed,
 * because that was its last owner or it is not a listener.
 */
bool ibcm_listener_drop_owner(struct ibcm_id *id)
{
	bool last;

	if (!READ_ONCE(id->is_listener))
		return true;
	spin_lock_irq(&ibcm_listeners_lock);
	last = !--id->listen.owners;
	if (last)
		hash_del_rcu(&id->listen.node);
	spin_unlock_irq(&ibcm_listeners_lock);
	return last;
}

/*
 * Listen queues hold the requests that wait for a listener's handler.
 *
 * One listener serves every address and network namespace on its device, and behind it
 * these belong to different consumers. So a listener has a queue for each local address
 * that has received a request. A queue is an id of which only the event queue is used. The
 * requests in one queue are delivered one after another, so they do not each block a
 * worker, and a handler that sleeps delays no other queue.
 */

/* The most requests that wait in one listen queue. Further ones are dropped. */
#define LISTEN_QUEUE_MAX_BACKLOG 16384

/*
 * The key is the port and an index into its GID table (RoCE) or P_Key table (InfiniBand),
 * so the size of those tables limits how many queues a listener can have.
 */
static u32 ibcm_listen_queue_key(const struct ibcm_rx *rx)
{
	const struct ib_gid_attr *gid = rx->reply_path.ah.grh.sgid_attr;
	bool roce = rx->reply_path.ah.type == RDMA_AH_ATTR_TYPE_ROCE;

	return rx->sender.port->num << 16 | (roce ? gid->index : rx->reply_path.pkey_index);
}

/*
 * Returns the queue for @key with a reference. If there is none, *@spare becomes that
 * queue; without a spare the result is NULL.
 */
static struct ibcm_id *ibcm_listen_queue_find(struct ibcm_id *listener, u32 key,
					      struct ibcm_id **spare)
{
	struct ibcm_id *queue;

	lockdep_assert_held(&listener->lock);
	if (listener->evq.closed)
		return ERR_PTR(-ECONNREFUSED);
	hlist_for_each_entry(queue, &listener->listen.queues, listen_queue.node)
		if (queue->listen_queue.key == key)
			break;
	if (!queue && *spare) {
		swap(queue, *spare);
		queue->listen_queue =
			(struct ibcm_listen_queue) { .listener = listener, .key = key };
		hlist_add_head(&queue->listen_queue.node, &listener->listen.queues);
	}
	if (queue)
		kref_get(&queue->ref);
	return queue;
}

static struct ibcm_id *ibcm_listen_queue_get(struct ibcm_id *listener, u32 key)
{
	struct ibcm_id *queue, *spare = NULL;

	for (;;) {
		spin_lock_irq(&listener->lock);
		queue = ibcm_listen_queue_find(listener, key, &spare);
		spin_unlock_irq(&listener->lock);
		if (queue)
			break;
		spare = ibcm_id_create(listener->pub.device, NULL, NULL);
		if (IS_ERR(spare))
			return spare;
	}
	if (spare)
		ibcm_id_destroy(spare, false);
	return queue;
}

/* Queues a request for @listener. On success the queue owns @rx, and may have freed it. */
enum cm_reason ibcm_listen_queue_add(struct ibcm_id *listener, struct ibcm_rx *rx)
{
	struct ibcm_id *queue = ibcm_listen_queue_get(listener, ibcm_listen_queue_key(rx));
	enum cm_reason reason = CM_REASON_NONE;
	bool prompt;

	if (IS_ERR(queue))
		return PTR_ERR(queue) == -ENOMEM ? CM_REASON_NO_MEMORY : CM_REASON_NO_LISTENER;
	WRITE_ONCE(queue->prompt_handler, READ_ONCE(listener->prompt_handler));
	prompt = ibcm_prompt_begin(queue);
	spin_lock_irq(&queue->lock);
	if (queue->listen_queue.backlog >= LISTEN_QUEUE_MAX_BACKLOG)
		reason = CM_REASON_BACKLOG_FULL;
	else if (cm_evq_add(&queue->evq, &rx->node, ibcm_wq, &queue->ref))
		queue->listen_queue.backlog++;
	else
		reason = CM_REASON_NO_LISTENER;
	spin_unlock_irq(&queue->lock);
	if (prompt)
		ibcm_prompt_end(queue);
	ibcm_id_put(queue);
	return reason;
}

/*
 * For a listener whose event queue is closed. Waits for running handlers, and rejects the
 * requests that are still queued.
 */
void ibcm_listen_queues_destroy(struct ibcm_id *listener)
{
	struct hlist_node *next;
	struct ibcm_id *queue;

	hlist_for_each_entry_safe(queue, next, &listener->listen.queues, listen_queue.node)
		ibcm_id_destroy(queue, false);
}
