// SPDX-License-Identifier: GPL-2.0
/* Creating and destroying an id, and applying the state table to it. */
#include <cm_common/pending_count.h>
#include <cm_common/rdma_cm_exports.h>
#include <compat/exports.h>
#include <compat/ib_core.h>
#include <compat/kernel.h>

#include "cm_path/hooks.h"
#include "core.h"
#include "multicast/hooks.h"
#include "namespace.h"
#include "port.h"
#include "route/route.h"
#include "transport/transport.h"

static struct kmem_cache *id_cache;
static atomic_t ids;
/* Set once, and read after @ids has dropped to zero. */
static bool destroyed_in_lower_handler;
static bool listing __ro_after_init;

int __init rcm_ids_init(void)
{
	listing = cm_listing_is_safe();
	id_cache = kmem_cache_create("rdma_cm_id", sizeof(struct rcm_id), 0, 0, NULL);
	return id_cache ? 0 : -ENOMEM;
}

void rcm_ids_exit(void)
{
	cm_pending_count_wait(&ids);
	/*
	 * A lower layer's worker that has freed an id in our handler must leave our code first.
	 * For any other call of that handler, the destroy of the lower id has waited.
	 */
	if (READ_ONCE(destroyed_in_lower_handler))
		synchronize_rcu_tasks();
	kmem_cache_destroy(id_cache);
}

/* The id is visible in its namespace at once, but listings skip it while it is IDLE. */
static struct rcm_id *rcm_id_alloc(struct net *net, gfp_t gfp)
{
	struct rcm_id *id = kmem_cache_zalloc(id_cache, gfp);

	if (!id)
		return NULL;
	rcm_dev_addr(id)->net = net;
	spin_lock_init(&id->lock);
	kref_init(&id->ref);
	if (rcm_namespace_enter(id)) {
		kmem_cache_free(id_cache, id);
		return NULL;
	}
	get_net(net);
	atomic_inc(&ids);
	return id;
}

static struct rcm_id *rcm_id_create(struct net *net, rdma_cm_event_handler handler, void *context,
				    enum rdma_ucm_port_space ps, enum ib_qp_type qp_type, gfp_t gfp)
{
	struct rcm_id *id = rcm_id_alloc(net, gfp);

	if (!id)
		return ERR_PTR(rcm_fail(NULL, CM_REASON_NO_MEMORY, -ENOMEM));
	id->since = ktime_get();
	id->pub.event_handler = handler;
	id->pub.context = context;
	id->pub.ps = ps;
	id->pub.qp_type = qp_type;
	id->psn = get_random_u32() >> 8;
	mutex_init(&id->handler_lock);
	mutex_init(&id->call_lock);
	mutex_init(&id->qp_lock);
	cm_evq_init(&id->evq, rcm_event_work);
	INIT_LIST_HEAD(&id->in_device);
	rdma_restrack_new(&id->res, RDMA_RESTRACK_CM_ID);
	return id;
}

/* A NULL @owner is the calling process. */
static struct rdma_cm_id *rcm_id_set_owner(struct rcm_id *id, const char *owner)
{
	if (IS_ERR(id))
		return ERR_CAST(id);
	rdma_restrack_set_name(&id->res, owner);
	id->user = owner ? GLOBAL_ROOT_UID : current_uid();
	return &id->pub;
}

struct rdma_cm_id *__rdma_create_kernel_id(struct net *net, rdma_cm_event_handler event_handler,
					   void *context, enum rdma_ucm_port_space ps,
					   enum ib_qp_type qp_type, const char *caller)
{
	return rcm_id_set_owner(rcm_id_create(net, event_handler, context, ps, qp_type, GFP_KERNEL),
				caller);
}
EXPORT_SYMBOL(__rdma_create_kernel_id);

struct rdma_cm_id *rdma_create_user_id(rdma_cm_event_handler event_handler, void *context,
				       enum rdma_ucm_port_space ps, enum ib_qp_type qp_type)
{
	return rcm_id_set_owner(rcm_id_create(current->nsproxy->net_ns, event_handler, context, ps,
					      qp_type, GFP_KERNEL_ACCOUNT),
				NULL);
}
EXPORT_SYMBOL(rdma_create_user_id);

/*
 * Charge the id to the caller's memory cgroup, when a request's or a socket's id becomes a
 * process's.
 */
void rdma_charge_id(struct rdma_cm_id *pub)
{
	cm_charge_to_caller(to_rcm_id(pub));
}
EXPORT_SYMBOL_GPL(rdma_charge_id);

/* For a kernel consumer's id that stands for a user's socket. Call it before the id is bound. */
void rdma_set_id_user(struct rdma_cm_id *pub, kuid_t uid)
{
	to_rcm_id(pub)->user = uid;
}
EXPORT_SYMBOL_GPL(rdma_set_id_user);

/* The consumer can do without this connection, so the journal leaves out a failure to make it. */
void rdma_set_id_optional(struct rdma_cm_id *pub)
{
	WRITE_ONCE(to_rcm_id(pub)->optional, true);
}
EXPORT_SYMBOL_GPL(rdma_set_id_optional);

/* Create a child for a request, or a wildcard listener's id for one device. */
struct rcm_id *rcm_id_create_like(struct rcm_id *listener, enum ib_qp_type qp_type)
{
	struct rcm_id *id = rcm_id_create(rcm_net(listener), listener->pub.event_handler,
					  listener->pub.context, listener->pub.ps, qp_type,
					  GFP_KERNEL);

	if (IS_ERR(id)) {
		rcm_record_failure(listener, CM_REASON_NO_MEMORY, PTR_ERR(id), NULL);
		return id;
	}
	id->passive = true;
	id->user = listener->user;
	id->keepalive_ms = READ_ONCE(listener->keepalive_ms);
	rdma_restrack_parent_name(&id->res, &listener->res);
	return id;
}

static void rcm_id_free(struct kref *ref)
{
	struct rcm_id *id = container_of(ref, struct rcm_id, ref);

	if (id->parent)
		rcm_id_put(id->parent);
	rcm_route_free(id);
	rcm_service_records_free(id);
	rcm_failure_free(id);
	kfree(id->proxy);
	put_net(rcm_net(id));
	kmem_cache_free(id_cache, id);
	cm_pending_count_dec(&ids);
}

void rcm_id_put(struct rcm_id *id)
{
	kref_put(&id->ref, rcm_id_free);
}

/*
 * Drop a mutex that an event may be waiting for. The event's handler can destroy the id while
 * mutex_unlock() is still touching the mutex, so hold a reference across it.
 */
void rcm_unlock(struct rcm_id *id, struct mutex *lock)
{
	kref_get(&id->ref);
	mutex_unlock(lock);
	rcm_id_put(id);
}

/* Show the id, which now has a device, in "rdma resource show cm_id". */
void rcm_restrack_add(struct rcm_id *id)
{
	if (listing)
		rdma_restrack_add(&id->res);
}

struct rdma_cm_id *rdma_res_to_id(struct rdma_restrack_entry *res)
{
	return &container_of(res, struct rcm_id, res)->pub;
}
EXPORT_SYMBOL(rdma_res_to_id);

/* The peer notices an abandoned connect or request, and the consumer's own log may not say why. */
static void rcm_record_abandoned_connect(struct rcm_id *id)
{
	enum rcm_state state = READ_ONCE(id->state);

	if (state == RCM_CONNECTING)
		rcm_record_failure(id, CM_REASON_CONNECT_ABANDONED, 0, NULL);
	else if (state == RCM_REQUESTED && !READ_ONCE(id->failure))
		rcm_record_failure(id, CM_REASON_REQUEST_ABANDONED, 0, NULL);
}

/* Called by the task that closed the event queue. Drops the consumer's reference. */
void rcm_id_destroy_closed(struct rcm_id *id)
{
	void *conn;

	cm_evq_wait_for_handler(&id->evq);
	rcm_record_abandoned_connect(id);
	rcm_step(id, RCM_DESTROY);
	rcm_namespace_leave(id);
	rcm_timeout_free(id);
	rcm_lookup_cancel(id);
	rcm_service_query_end(id);
	rcm_path_query_end(id);
	if (id->cm_path)
		rcm_cm_path_free(id);
	rcm_neigh_unwatch(id);
	if (!hlist_empty(&id->groups))
		rcm_multicast_leave_all(id);
	rcm_wildcard_stop(id);
	/* This waits for ib_core's readers, which may follow the id to its device and iw_cm id. */
	rdma_restrack_del(&id->res);
	conn = rcm_conn(id);
	if (conn)
		id->transport->release(conn);
	rcm_port_release(id);
	rcm_detach(id);
	rcm_id_put(id);
}

/* The same, from the handler of the lower id, which then destroys that id by its return value. */
void rcm_id_destroy_in_lower_handler(struct rcm_id *id)
{
	WRITE_ONCE(destroyed_in_lower_handler, true);
	rcm_set_conn(id, NULL);
	rcm_id_destroy_closed(id);
}

void rdma_destroy_id(struct rdma_cm_id *pub)
{
	struct rcm_id *id = to_rcm_id(pub);
	bool closed;

	might_sleep();
	spin_lock_irq(&id->lock);
	closed = cm_evq_close(&id->evq);
	spin_unlock_irq(&id->lock);
	if (closed)
		rcm_id_destroy_closed(id);
}
EXPORT_SYMBOL(rdma_destroy_id);

/* The only place where the state changes. The caller delivers the cell's event, if it has one. */
static struct rcm_cell rcm_step_locked(struct rcm_id *id, enum rcm_input input)
{
	struct rcm_cell cell = rcm_cell(id->state, input);

	lockdep_assert_held(&id->lock);
	if (!cell.allowed)
		return cell;
	if (trace_cm_step_enabled())
		trace_cm_step(id, rcm_state_name(id->state), rcm_input_name(input),
			      rcm_state_name(cell.next));
	if (cell.next == id->state)
		return cell;
	if (rcm_is_connected(id))
		rcm_record_end_by_input(id, input);
	rcm_count_state(id, cell.next);
	/* A listing that sees this state also sees the id's owner and addresses. */
	smp_store_release(&id->state, cell.next);
	WRITE_ONCE(id->listed_state.value, rcm_state_listed(cell.next));
	if (cell.next == RCM_ESTABLISHED)
		rcm_count_setup(id);
	if (rcm_is_connected(id))
		rcm_abort_watch(id);
	rcm_monitor_state(id);
	return cell;
}

struct rcm_cell rcm_step(struct rcm_id *id, enum rcm_input input)
{
	struct rcm_cell cell;
	unsigned long flags;

	spin_lock_irqsave(&id->lock, flags);
	cell = rcm_step_locked(id, input);
	spin_unlock_irqrestore(&id->lock, flags);
	return cell;
}

/* The result stays true only while the caller holds a lock that keeps the state from changing. */
bool rcm_allows(struct rcm_id *id, enum rcm_input input)
{
	/* A request is matched against a listener without its lock; see rcm_step_locked(). */
	return rcm_cell(smp_load_acquire(&id->state), input).allowed;
}

int rcm_check(struct rcm_id *id, enum rcm_input input)
{
	return rcm_allows(id, input) ? 0 : rcm_fail(id, CM_REASON_WRONG_STATE, -EINVAL);
}
