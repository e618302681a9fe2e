// SPDX-License-Identifier: GPL-2.0
/*
 * References to a QP. A connect or an accept names its QP by number, so any task can look up a QP
 * while another task is creating, destroying or connecting it.
 */
#include "siw_guard.h"
#include "siw_verbs.h"

static void siw_qp_set_live(struct siw_qp *qp, bool live)
{
	xa_lock(&qp->sdev->qp_xa);
	WRITE_ONCE(siw_guard_of(qp)->live, live);
	xa_unlock(&qp->sdev->qp_xa);
}

/*
 * siw publishes a QP before the last step that can fail, and on failure frees it even if another
 * task holds it. So lookups ignore the QP until it is marked live.
 */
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
	/*
	 * Wait for a connect in progress. If it fails it puts qp->cep without a lock, and
	 * siw_destroy_qp() would put it again.
	 */
	mutex_lock(&guard->claim);
	mutex_unlock(&guard->claim);

	ret = siw_destroy_qp(base_qp, udata);
	if (guard->last_cep)
		siw_cep_put(guard->last_cep);
	return ret;
}

/*
 * Look up a QP under the xarray's lock. siw_qp_id2obj() relies on RCU instead, but ib_core frees a
 * QP without a grace period.
 */
static struct siw_qp *siw_qp_find_live(struct siw_device *sdev, u32 qpn)
{
	struct siw_qp *qp = xa_load(&sdev->qp_xa, qpn);

	lockdep_assert_held(&sdev->qp_xa.xa_lock);
	return qp && siw_guard_of(qp)->live ? qp : NULL;
}

/*
 * iw_cm calls iw_add_ref right after this op, but the QP could be freed in between. So the
 * reference is taken here, and that iw_add_ref takes none. If two tasks look up one QP at the same
 * time, the second gets NULL.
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
 * Call this before a QP leaves RTS. When siw's send thread meets a malformed work request, it uses
 * qp->cep without the state lock, so that endpoint has to live as long as the QP.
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
