/* SPDX-License-Identifier: GPL-2.0 */
/* The differences between the kernel versions that we support. */
#ifndef CM_COMPAT_KERNEL_H
#define CM_COMPAT_KERNEL_H

#include <linux/sysctl.h>
#include <rdma/ib_verbs.h>

/* Each test is for the feature and not for a version, so backports pass it. */

/* The array's size, not an empty last entry, ends a sysctl table. */
#ifdef register_sysctl
#define CM_SYSCTL_ENTRIES(count) (count)
#else
#define CM_SYSCTL_ENTRIES(count) ((count) + 1)
#endif

/* The access flags that let a peer flush to persistent memory on @device. */
static inline int cm_flush_access(const struct ib_device *device)
{
#ifdef CM_HAVE_FLUSH_ACCESS
	if (device->attrs.device_cap_flags &
	    (IB_DEVICE_FLUSH_GLOBAL | IB_DEVICE_FLUSH_PERSISTENT))
		return IB_ACCESS_FLUSH_GLOBAL | IB_ACCESS_FLUSH_PERSISTENT;
#endif
	return 0;
}

#endif /* CM_COMPAT_KERNEL_H */
