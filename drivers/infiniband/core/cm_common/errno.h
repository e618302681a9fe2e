/* SPDX-License-Identifier: GPL-2.0 */
/* An errno that the ABI dictates. */
#ifndef CM_COMMON_ERRNO_H
#define CM_COMMON_ERRNO_H

#include <linux/errno.h>

/*
 * For an unknown option, query or command. New interfaces must not use this errno, but here it
 * is ABI: userspace probes for features by it.
 */
#define CM_ABI_NOT_IMPLEMENTED ENOSYS

#endif /* CM_COMMON_ERRNO_H */
