/* SPDX-License-Identifier: GPL-2.0 */
/* The differences between kernel versions that a verbs driver meets. */
#ifndef CM_COMPAT_DRIVER_H
#define CM_COMPAT_DRIVER_H

#include "unaligned.h"

#ifdef CM_HAVE_LINUX_HEX
#include <linux/hex.h>
#endif

#ifdef CM_HAVE_UMEM_GET_VA
#define cm_umem_get ib_umem_get_va
#else
#define cm_umem_get ib_umem_get
#endif

/*
 * The parameter after the access flags of reg_user_mr. It is NULL unless the driver creates
 * DMA handles.
 */
#ifdef CM_HAVE_DMA_HANDLES
#define CM_REG_USER_MR_PARAMETERS struct ib_dmah *dmah, struct ib_udata *udata
#else
#define CM_REG_USER_MR_PARAMETERS struct ib_udata *udata
#endif

/* What the last argument of the create_cq op points to. */
#ifdef CM_HAVE_CREATE_CQ_BUNDLE
#define cm_create_cq_udata uverbs_attr_bundle
#else
#define cm_create_cq_udata ib_udata
#endif

#endif /* CM_COMPAT_DRIVER_H */
