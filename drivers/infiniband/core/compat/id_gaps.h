/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The space that an id needs ahead of the state and the QP number that ib_core reads; see
 * listing.h. No lock is kept there, so the sizes do not depend on the kernel's configuration.
 */
#ifndef CM_COMPAT_ID_GAPS_H
#define CM_COMPAT_ID_GAPS_H

#include <rdma/ib_sa.h>

#define CM_ID_FIRST_GAP		(sizeof(struct sa_path_rec) + 8)
#define CM_ID_SECOND_GAP	(16 * sizeof(void *) + 8)

#endif /* CM_COMPAT_ID_GAPS_H */
