/* SPDX-License-Identifier: GPL-2.0 */
/*
 * For "rdma resource show cm_id", ib_core reads three fields of our id, at offsets that were
 * compiled into it. ib_core_layout.h has those offsets: from ib_core's BTF or, in a kernel
 * tree, from the header of ours that ib_core is compiled against.
 *
 * Plain padding up to them would waste some 270 bytes of every id. So the id puts a group of
 * its own fields into each of the two large gaps, and these macros pad what is left.
 */
#ifndef CM_COMPAT_LISTING_H
#define CM_COMPAT_LISTING_H

#include <ib_core_layout.h>
#include <rdma/rdma_cm.h>

#include "id_gaps.h"

/* Where a group of pointers can begin after the u32 at @offset. */
#define CM_ID_AFTER_U32(offset) ((int)ALIGN((offset) + sizeof(u32), sizeof(void *)))

enum {
	CM_ID_LEAST_STATE_AT = sizeof(struct rdma_cm_id) + CM_ID_FIRST_GAP,
	CM_ID_LAYOUT_KNOWN =
		IB_CORE_CM_ID_STATE_OFFSET >= CM_ID_LEAST_STATE_AT &&
		IB_CORE_CM_ID_QPN_OFFSET >= CM_ID_AFTER_U32(IB_CORE_CM_ID_STATE_OFFSET) +
					    (int)CM_ID_SECOND_GAP &&
		IB_CORE_CM_ID_RES_OFFSET >= CM_ID_AFTER_U32(IB_CORE_CM_ID_QPN_OFFSET),

	/* If ib_core's layout is unknown or too tight, any will do: ids are then not listed. */
	CM_ID_STATE_AT = CM_ID_LAYOUT_KNOWN ? IB_CORE_CM_ID_STATE_OFFSET : CM_ID_LEAST_STATE_AT,
	CM_ID_QPN_AT = CM_ID_LAYOUT_KNOWN ? IB_CORE_CM_ID_QPN_OFFSET :
					    CM_ID_AFTER_U32(CM_ID_STATE_AT) + CM_ID_SECOND_GAP,
	CM_ID_RES_AT = CM_ID_LAYOUT_KNOWN ? IB_CORE_CM_ID_RES_OFFSET :
					    CM_ID_AFTER_U32(CM_ID_QPN_AT),
};

#define CM_ID_PAD_TO_STATE(group) \
	u8 pad_to_state[CM_ID_STATE_AT - sizeof(struct rdma_cm_id) - sizeof(group)]
#define CM_ID_PAD_TO_QP_NUM(group) \
	u8 pad_to_qp_num[CM_ID_QPN_AT - CM_ID_AFTER_U32(CM_ID_STATE_AT) - sizeof(group)]
#define CM_ID_PAD_TO_RES u8 pad_to_res[CM_ID_RES_AT - CM_ID_QPN_AT - sizeof(u32)]

#define CM_ID_ASSERT_LAYOUT(type)						\
	static_assert(sizeof_field(type, first_gap) <= CM_ID_FIRST_GAP &&	\
		      sizeof_field(type, second_gap) <= CM_ID_SECOND_GAP &&	\
		      offsetof(type, listed_state) == CM_ID_STATE_AT &&		\
		      offsetof(type, qp_num) == CM_ID_QPN_AT &&			\
		      offsetof(type, res) == CM_ID_RES_AT)

#ifdef IB_CORE_BUILD_ID
/* May ids be shown to the ib_core that is loaded? If not, this logs why. */
bool cm_listing_is_safe(void);
#else
static_assert(CM_ID_LAYOUT_KNOWN);

static inline bool cm_listing_is_safe(void)
{
	return true;
}
#endif

#endif /* CM_COMPAT_LISTING_H */
