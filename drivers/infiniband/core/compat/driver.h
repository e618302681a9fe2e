/* SPDX-License-Identifier: GPL-2.0 */
/* The differences between kernel versions that a verbs driver meets. */
#ifndef CM_COMPAT_DRIVER_H
#define CM_COMPAT_DRIVER_H

#ifdef CM_HAVE_LINUX_UNALIGNED
#include <linux/unaligned.h>
#else
#include <asm/unaligned.h>
#endif

/* What the last argument of the create_cq op points to. */
#ifdef CM_HAVE_CREATE_CQ_BUNDLE
#define cm_create_cq_udata uverbs_attr_bundle
#else
#define cm_create_cq_udata ib_udata
#endif

#endif /* CM_COMPAT_DRIVER_H */
