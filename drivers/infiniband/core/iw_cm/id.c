// SPDX-License-Identifier: GPL-2.0
/* The lifetime of an id: its creation, its steps through the state table, and its destruction. */
#include <cm_common/pending_count.h>

#include "core.h"
#include "mpa/hooks.h"
#include "portmap/hooks.h"

static struct kmem_cache *iwcm_id_cache;
static atomic_t iwcm_id_count;

int __init iwcm_id_cache_init(void)
{
	iwcm_id_cache = kmem_cache_create("iw_cm_id", sizeof(struct iwcm_id), 0, 0, NULL);
	return iwcm_id_cache ? 0 : -ENOMEM;
}

/*
 * Wait for the last id to be freed. A driver holds an id, which has pointers to this module's code,
 * until its connection is gone.
 */
void iwcm_id_cache_exit(void)
{
	cm_pending_count_wait(&iwcm_id_count);
	synchronize_rcu_expedited();
	kmem_cache_destroy(iwcm_id_cache);
}

static void iwcm_id_free(struct kref *ref)
{
	/* The RCU section delays the module's unloading until the wake-up has finished. */
	rcu_read_lock();
	kmem_cache_free(iwcm_id_cache, container_of(ref, struct iwcm_id, ref));
	cm_pending_count_dec(&iwcm_id_count);
	rcu_read_unlock();
}

void iwcm_id_put(struct iwcm_id *id)
{
	kref_put(&id->ref, iwcm_id_free);
}

static void iwcm_driver_add_ref(struct iw_cm_id *pub)
{
	kref_get(&to_iwcm_id(pub)->ref);
}

static void iwcm_driver_rem_ref(struct iw_cm_id *pub)
{
	iwcm_id_put(to_iwcm_id(pub));
}

/* Drop the id's reference to its QP. A driver's destroy_qp blocks until that has happened. */
void iwcm_release_qp(struct iwcm_id *id)
{
	struct ib_qp *qp = NULL;

	spin_lock_irq(&id->lock);
	swap(qp, id->qp);
	spin_unlock_irq(&id->lock);
	if (qp)
		qp->device->ops.iw_rem_ref(qp);
}

static void iwcm_release_work(struct work_struct *work)
{
	struct iwcm_id *id = container_of(work, struct iwcm_id, release_work);
	bool destroy = false;

	iwcm_release_qp(id);
	spin_lock_irq(&id->lock);
	swap(destroy, id->destroy_deferred);
	spin_unlock_irq(&id->lock);
	if (destroy)
		iwcm_id_destroy_closed(id);
	iwcm_id_put(id);
}

/* The connection has ended, or is to be destroyed. The caller holds the lock and a reference. */
void iwcm_queue_release(struct iwcm_id *id)
{
	/* The work item takes the lock before it puts this reference. */
	if (queue_work(iwcm_wq, &id->release_work))
		kref_get(&id->ref);
}

struct iwcm_id *iwcm_id_create(struct ib_device *device, gfp_t gfp)
{
	struct iwcm_id *id;

	if (!ib_device_try_get(device))
		return ERR_PTR(iwcm_fail(NULL, CM_REASON_DEVICE_REMOVED, -ENODEV));
	id = kmem_cache_zalloc(iwcm_id_cache, gfp);
	if (!id) {
		ib_device_put(device);
		return ERR_PTR(iwcm_fail(NULL, CM_REASON_NO_MEMORY, -ENOMEM));
	}
	atomic_inc(&iwcm_id_count);
	id->pub.device = device;
	id->pub.event_handler = iwcm_driver_event;
	id->pub.add_ref = iwcm_driver_add_ref;
	id->pub.rem_ref = iwcm_driver_rem_ref;
	kref_init(&id->ref);
	spin_lock_init(&id->lock);
	cm_evq_init(&id->evq, iwcm_event_work);
	INIT_WORK(&id->release_work, iwcm_release_work);
	return id;
}

struct iw_cm_id *iw_create_cm_id(struct ib_device *device, iw_cm_handler cm_handler,
				 void *context)
{
	struct iwcm_id *id = iwcm_id_create(device, GFP_KERNEL);

	if (IS_ERR(id))
		return ERR_CAST(id);
	id->pub.cm_handler = cm_handler;
	id->pub.context = context;
	return &id->pub;
}
EXPORT_SYMBOL(iw_create_cm_id);

/* Is a connect or accept in progress? Drivers cannot abort one, so a close waits. */
static bool iwcm_close_must_wait(struct iwcm_id *id)
{
	return iwcm_cell(READ_ONCE(id->state), IWCM_DESTROY)->verdict == IWCM_WAIT;
}

/*
 * Apply @input to the id's state. No other function changes the state. Returns the table's cell,
 * whose action the caller must carry out, or NULL if the state does not allow @input now.
 */
const struct iwcm_cell *iwcm_step(struct iwcm_id *id, enum iwcm_input input)
{
	const struct iwcm_cell *cell = iwcm_cell(id->state, input);
	bool had_waiters = iwcm_close_must_wait(id);

	lockdep_assert_held(&id->lock);
	if (cell->verdict != IWCM_ALLOW)
		return NULL;
	if (trace_iwcm_step_enabled())
		trace_iwcm_step(id, iwcm_state_name(id->state), iwcm_input_name(input),
				iwcm_state_name(cell->next));
	iwcm_report_message(id, input, cell);
	WRITE_ONCE(id->state, cell->next);
	if (had_waiters) {
		/* Order the store before wake_up_var(), which looks for waiters without a lock. */
		smp_mb();
		wake_up_var(&id->state);
	}
	return cell;
}

/* Carry out a disconnect or a destroy. An established QP is moved to @qp_state. */
int iwcm_close(struct iwcm_id *id, enum iwcm_input input, enum ib_qp_state qp_state)
{
	const struct ib_device_ops *ops = &id->pub.device->ops;
	struct ib_qp_attr attr = { .qp_state = qp_state };
	const struct iwcm_cell *cell;
	struct ib_qp *qp = NULL;

	spin_lock_irq(&id->lock);
	while (iwcm_close_must_wait(id)) {
		spin_unlock_irq(&id->lock);
		if (iwcm_has_handoff(id))
			iwcm_handoff_abort(id);
		wait_var_event(&id->state, !iwcm_close_must_wait(id));
		spin_lock_irq(&id->lock);
	}
	cell = iwcm_step(id, input);
	if (cell && cell->action == IWCM_CLOSE_QP) {
		/* Take a reference: a CLOSE event may drop the id's own at any moment. */
		qp = id->qp;
		ops->iw_add_ref(qp);
	}
	spin_unlock_irq(&id->lock);

	if (!cell)
		return iwcm_fail(id, CM_REASON_WRONG_STATE, -EINVAL);
	if (qp) {
		/* This fails only if the connection is already going down. */
		ib_modify_qp(qp, &attr, IB_QP_STATE);
		ops->iw_rem_ref(qp);
	} else if (cell->action == IWCM_REJECT_REQUEST && iwcm_has_handoff(id)) {
		iwcm_handoff_reject(id, NULL, 0);
	} else if (cell->action == IWCM_REJECT_REQUEST) {
		ops->iw_reject(&id->pub, NULL, 0);
	} else if (cell->action == IWCM_DESTROY_LISTEN) {
		ops->iw_destroy_listen(&id->pub);
	}
	return 0;
}

void iwcm_unmap(struct iwcm_id *id)
{
	if (iwcm_has_mapping(id))
		iwcm_pm_unmap(id);
}

/*
 * Finish destroying an id. Only the task that closed the event queue calls this. It drops the
 * consumer's reference.
 */
void iwcm_id_destroy_closed(struct iwcm_id *id)
{
	cm_evq_wait_for_handler(&id->evq);
	iwcm_close(id, IWCM_DESTROY, IB_QPS_ERR);
	if (iwcm_has_handoff(id))
		iwcm_handoff_destroy_all(id);
	iwcm_release_qp(id);
	iwcm_discard_events(id);
	iwcm_unmap(id);
	iwcm_keepalive_free(id);
	ib_device_put(id->pub.device);
	iwcm_id_put(id);
}

void iw_destroy_cm_id(struct iw_cm_id *cm_id)
{
	struct iwcm_id *id = to_iwcm_id(cm_id);
	bool closed;

	might_sleep();
	spin_lock_irq(&id->lock);
	closed = cm_evq_close(&id->evq);
	spin_unlock_irq(&id->lock);
	if (closed)
		iwcm_id_destroy_closed(id);
}
EXPORT_SYMBOL(iw_destroy_cm_id);
