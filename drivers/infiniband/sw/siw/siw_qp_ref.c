// SPDX-License-Identifier: GPL-2.0
/*
 * A QP's lifetime. A connect or an accept names its QP by number, so any task can do that
 * while the QP is being created, destroyed or connected by another.
 */
#include "siw_guard.h"
#include "siw_verbs.h"

static void siw_qp_set_live(struct siw_qp *qp, bool live)
{
	xa_lock(&qp->sdev->qp_xa);
	WRITE_ONCE(siw_guard_of(qp)->live, live);
	xa_unlock(&qp->sdev->qp_xa);
}

/* siw publishes a QP before its last step that can fail, and then frees it whoever holds it. */
int siw_guarded_create_qp(struct ib_qp *base_qp, struct ib_qp_init_attr *attrs,
			  struct ib_udata *udata)
{
	struct siw_qp *qp = to_siw_qp(base_qp);
	int ret = siw_create_qp(base_qp, attrs, udata);

	if (ret)
		return ret;
	mutex_init(&siw_guard_of(qp)->claim);
	siw_qp_set_live(qp, true);
	return 0;
}

int siw_guarded_destroy_qp(struct ib_qp *base_qp, struct ib_udata *udata)
{
	struct siw_guarded_qp *guard = siw_guard_of(to_siw_qp(base_qp));
	int ret;

	siw_qp_set_live(&guard->qp, false);
	/* A connect that fails puts qp->cep without a lock, and siw_destroy_qp() would too. */
	mutex_lock(&guard->claim);
	mutex_unlock(&guard->claim);

	ret = siw_destroy_qp(base_qp, udata);
	if (guard->last_cep)
		siw_cep_put(guard->last_cep);
	return ret;
}

/* siw_qp_id2obj() relies on RCU, but ib_core frees a QP without a grace period. */
static struct siw_qp *siw_qp_find_live(struct siw_device *sdev, u32 qpn)
{
	struct siw_qp *qp = xa_load(&sdev->qp_xa, qpn);

	lockdep_assert_held(&sdev->qp_xa.xa_lock);
	return qp && siw_guard_of(qp)->live ? qp : NULL;
}

/*
 * iw_cm follows this op with iw_add_ref at once, but that is too late. So the reference is
 * taken here, and that call takes none. Of two tasks that want one QP, only one can have it.
 */
struct ib_qp *siw_guarded_get_qp(struct ib_device *device, int qpn)
{
	struct siw_device *sdev = to_siw_dev(device);
	struct ib_qp *found = NULL;
	struct siw_qp *qp;

	xa_lock(&sdev->qp_xa);
	qp = siw_qp_find_live(sdev, qpn);
	if (qp && !READ_ONCE(siw_guard_of(qp)->lookup_task)) {
		WRITE_ONCE(siw_guard_of(qp)->lookup_task, current);
		siw_qp_get(qp);
		found = &qp->base_qp;
	}
	xa_unlock(&sdev->qp_xa);
	return found;
}

void siw_guarded_add_ref(struct ib_qp *base_qp)
{
	struct siw_guarded_qp *guard = siw_guard_of(to_siw_qp(base_qp));

	if (in_task() && READ_ONCE(guard->lookup_task) == current)
		WRITE_ONCE(guard->lookup_task, NULL);
	else
		siw_qp_get(&guard->qp);
}

/**
 * siw_qp_claim - get the sole right to give a QP an endpoint
 * @device: a device of siw's
 * @qpn: the QP's number
 *
 * Return: the QP, for siw_qp_unclaim(); or NULL if there is none, it is being destroyed, or
 * it belongs to another connection.
 */
struct siw_qp *siw_qp_claim(struct ib_device *device, u32 qpn)
{
	struct siw_device *sdev = to_siw_dev(device);
	struct siw_qp *qp;
	bool usable;

	xa_lock(&sdev->qp_xa);
	qp = siw_qp_find_live(sdev, qpn);
	if (qp)
		siw_qp_get(qp);
	xa_unlock(&sdev->qp_xa);
	if (!qp)
		return NULL;
	if (!mutex_trylock(&siw_guard_of(qp)->claim)) {
		siw_qp_put(qp);
		return NULL;
	}

	down_read(&qp->state_lock);
	usable = READ_ONCE(siw_guard_of(qp)->live) && !qp->cep;
	up_read(&qp->state_lock);
	if (usable)
		return qp;
	siw_qp_unclaim(qp);
	return NULL;
}

void siw_qp_unclaim(struct siw_qp *qp)
{
	mutex_unlock(&siw_guard_of(qp)->claim);
	siw_qp_put(qp);
}

/*
 * Call before a QP leaves RTS. siw's send thread, when it meets a malformed work request,
 * uses qp->cep without the state lock; so that endpoint has to last as long as the QP.
 */
void siw_qp_keep_cep(struct siw_qp *qp)
{
	struct siw_guarded_qp *guard = siw_guard_of(qp);

	lockdep_assert_held_write(&qp->state_lock);
	if (guard->last_cep)
		return;
	guard->last_cep = READ_ONCE(qp->cep);
	if (guard->last_cep)
		siw_cep_get(guard->last_cep);
}
