// SPDX-License-Identifier: GPL-2.0
/* Listeners, by device and service id. */
#include <linux/hashtable.h>
#include <rdma/ib_cm_path.h>

#include "id.h"
#include "rx.h"

/* Readers use RCU. The lock also guards each id's listen fields; it nests outside an id's. */
static DEFINE_HASHTABLE(listeners, 10);
static DEFINE_SPINLOCK(listeners_lock);

static struct ibcm_id *lookup(struct ib_device *ibdev, u64 service_id)
{
	struct ibcm_id *id;

	hash_for_each_possible_rcu(listeners, id, listen.node, service_id,
				   lockdep_is_held(&listeners_lock))
		if (id->pub.device == ibdev && id->pub.service_id == cpu_to_be64(service_id))
			return id;
	return NULL;
}

struct ibcm_id *ibcm_listener_find(struct ib_device *ibdev, u64 service_id)
{
	struct ibcm_id *id;

	rcu_read_lock();
	id = lookup(ibdev, service_id);
	if (id && !kref_get_unless_zero(&id->ref))
		id = NULL;
	rcu_read_unlock();
	return id;
}

static int insert(struct ibcm_id *id, __be64 service_id)
{
	static u64 assigned;
	int ret = 0;

	lockdep_assert_held(&listeners_lock);
	spin_lock(&id->lock);
	if (id->listens || ibcm_cell(ibcm_state(id), IBCM_LISTEN)->verdict != IBCM_GO)
		ret = ibcm_fail(id, CM_REASON_WRONG_STATE, -EINVAL);
	else if (service_id == IB_CM_ASSIGN_SERVICE_ID)
		service_id |= cpu_to_be64(++assigned);
	else if ((service_id & IB_SERVICE_ID_AGN_MASK) == IB_CM_ASSIGN_SERVICE_ID)
		ret = ibcm_fail(id, CM_REASON_SERVICE_RESERVED, -EINVAL);
	else if (lookup(id->pub.device, be64_to_cpu(service_id)))
		ret = ibcm_fail(id, CM_REASON_SERVICE_IN_USE, -EBUSY);

	if (!ret) {
		ibcm_step(id, IBCM_LISTEN, NULL);
		id->pub.service_id = service_id;
		id->listen = (struct ibcm_listen) { .sharers = 1 };
		WRITE_ONCE(id->listens, true);
		hash_add_rcu(listeners, &id->listen.node, be64_to_cpu(service_id));
	}
	spin_unlock(&id->lock);
	return ret;
}

int ib_cm_listen(struct ib_cm_id *cm_id, __be64 service_id)
{
	unsigned long flags;
	int ret;

	spin_lock_irqsave(&listeners_lock, flags);
	ret = insert(to_ibcm_id(cm_id), service_id);
	spin_unlock_irqrestore(&listeners_lock, flags);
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

	spin_lock_irq(&listeners_lock);
	shared = lookup(device, be64_to_cpu(service_id));
	if (!shared)
		ret = insert(id, service_id);
	else if (shared->pub.cm_handler == cm_handler && !shared->pub.context)
		shared->listen.sharers++;
	else
		ret = ibcm_fail(shared, CM_REASON_SERVICE_IN_USE, -EINVAL);
	spin_unlock_irq(&listeners_lock);

	if (shared || ret)
		ibcm_id_destroy(id, false);
	if (ret)
		return ERR_PTR(ret);
	return shared ? &shared->pub : &id->pub;
}
EXPORT_SYMBOL(ib_cm_insert_listen);

/**
 * ib_cm_listen_for_others - let a listener have requests whose path names another device
 * @cm_id: the listener; this holds for all that share it, and for good
 *
 * Its handler has to ask ib_cm_is_for_other() from then on, and to reject with
 * IB_CM_REJ_INVALID_GID where it does not know the path's source.
 *
 * Context: any.
 */
void ib_cm_listen_for_others(struct ib_cm_id *cm_id)
{
	struct ibcm_id *id = to_ibcm_id(cm_id);

	if (READ_ONCE(id->listens))
		WRITE_ONCE(id->listen.for_others, true);
}
EXPORT_SYMBOL_GPL(ib_cm_listen_for_others);

/**
 * ib_cm_is_for_other - does this id's request name another device?
 * @cm_id: any id
 *
 * If so, ib_cm_init_qp_attr() gives that device's attributes, but for the port,
 * P_Key index, GID index and MAC address, which it has to choose itself.
 *
 * Context: any.
 * Return: true if the id is to be accepted with ib_send_cm_rep_for().
 */
bool ib_cm_is_for_other(struct ib_cm_id *cm_id)
{
	return to_ibcm_id(cm_id)->for_other;
}
EXPORT_SYMBOL_GPL(ib_cm_is_for_other);

/* One of the id's owners lets go. True if it was the last, or the id no listener. */
bool ibcm_listener_leave(struct ibcm_id *id)
{
	bool last;

	if (!READ_ONCE(id->listens))
		return true;
	spin_lock_irq(&listeners_lock);
	last = !--id->listen.sharers;
	if (last)
		hash_del_rcu(&id->listen.node);
	spin_unlock_irq(&listeners_lock);
	return last;
}

/*
 * Where a listener's requests wait. One listener serves every address and
 * namespace on its device, and those have different consumers above. So it has a
 * desk for each local address that is asked: an id that is only an event queue.
 * Requests at one desk are delivered in a row, without a blocked worker for
 * each, and a handler that sleeps delays no other desk.
 */

/* Requests that wait at one desk; more are dropped. */
#define MAX_WAITING 16384

/* Table slots, so a listener's desks are as few as its device's entries. */
static u32 key_of(const struct ibcm_rx *rx)
{
	const struct ib_gid_attr *gid = rx->back.ah.grh.sgid_attr;
	bool roce = rx->back.ah.type == RDMA_AH_ATTR_TYPE_ROCE;

	return rx->sender.port->num << 16 | (roce ? gid->index : rx->back.pkey_index);
}

/* Installs *@spare, if there is one, in place of a desk that is missing. */
static struct ibcm_id *find_desk(struct ibcm_id *listener, u32 key, struct ibcm_id **spare)
{
	struct ibcm_id *desk;

	lockdep_assert_held(&listener->lock);
	if (listener->evq.closed)
		return ERR_PTR(-ECONNREFUSED);
	hlist_for_each_entry(desk, &listener->listen.desks, desk.node)
		if (desk->desk.key == key)
			break;
	if (!desk && *spare) {
		swap(desk, *spare);
		desk->desk = (struct ibcm_desk) { .listener = listener, .key = key };
		hlist_add_head(&desk->desk.node, &listener->listen.desks);
	}
	if (desk)
		kref_get(&desk->ref);
	return desk;
}

static struct ibcm_id *get_desk(struct ibcm_id *listener, u32 key)
{
	struct ibcm_id *desk, *spare = NULL;

	for (;;) {
		spin_lock_irq(&listener->lock);
		desk = find_desk(listener, key, &spare);
		spin_unlock_irq(&listener->lock);
		if (desk)
			break;
		spare = ibcm_id_create(listener->pub.device, NULL, NULL);
		if (IS_ERR(spare))
			return spare;
	}
	if (spare)
		ibcm_id_destroy(spare, false);
	return desk;
}

enum cm_reason ibcm_desk_post(struct ibcm_id *listener, struct ibcm_rx *rx)
{
	struct ibcm_id *desk = get_desk(listener, key_of(rx));
	enum cm_reason reason = CM_REASON_NONE;
	bool prompt;

	if (IS_ERR(desk))
		return PTR_ERR(desk) == -ENOMEM ? CM_REASON_NO_MEMORY : CM_REASON_NO_LISTENER;
	WRITE_ONCE(desk->prompt_handler, READ_ONCE(listener->prompt_handler));
	prompt = ibcm_prompt_begin(desk);
	spin_lock_irq(&desk->lock);
	if (desk->desk.waiting >= MAX_WAITING)
		reason = CM_REASON_BACKLOG_FULL;
	else if (cm_evq_add(&desk->evq, &rx->letter, ibcm_wq, &desk->ref))
		desk->desk.waiting++;
	else
		reason = CM_REASON_NO_LISTENER;
	spin_unlock_irq(&desk->lock);
	if (prompt)
		ibcm_prompt_end(desk);
	ibcm_id_put(desk);
	return reason;
}

/* For a closed listener. Waits for the handlers, and rejects what still waits. */
void ibcm_desks_destroy(struct ibcm_id *listener)
{
	struct hlist_node *next;
	struct ibcm_id *desk;

	hlist_for_each_entry_safe(desk, next, &listener->listen.desks, desk.node)
		ibcm_id_destroy(desk, false);
}
