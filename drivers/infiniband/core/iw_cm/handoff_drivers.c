// SPDX-License-Identifier: GPL-2.0
/* The drivers that can take a socket. An id holds its device, and so its driver's ops. */
#include <cm_common/quirks.h>

#include "handoff.h"

static DEFINE_XARRAY(drivers);

/**
 * iw_cm_register_handoff - let a driver's devices take TCP connections
 * @ops: has to stay until it is unregistered
 *
 * Return: 0, -EINVAL, -ENOMEM, or -EBUSY if that driver id has ops already.
 */
int iw_cm_register_handoff(const struct iw_handoff_ops *ops)
{
	if (!ops->query || !ops->take)
		return iwcm_fail(NULL, CM_REASON_BAD_VALUE, -EINVAL);
	return xa_insert(&drivers, ops->driver_id, (void *)ops, GFP_KERNEL);
}
EXPORT_SYMBOL_GPL(iw_cm_register_handoff);

/**
 * iw_cm_unregister_handoff - for a driver that has unregistered all its devices
 * @ops: nothing happens if they are not registered
 */
void iw_cm_unregister_handoff(const struct iw_handoff_ops *ops)
{
	xa_cmpxchg(&drivers, ops->driver_id, (void *)ops, NULL, 0);
}
EXPORT_SYMBOL_GPL(iw_cm_unregister_handoff);

const struct iw_handoff_ops *iwcm_handoff_driver(struct ib_device *device)
{
	return xa_load(&drivers, cm_driver_key(device));
}
