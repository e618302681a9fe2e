/* SPDX-License-Identifier: GPL-2.0 */
/*
 * For "rdma resource show cm_id", ib_core reads three fields of our id, at offsets that were
 * compiled into it. ib_core_layout.h has those offsets: from ib_core's BTF or, in a kernel
 * tree, from the header of ours that ib_core is compiled against.
 *
 * Plain padding up to them would waste some 270 bytes of every id. So the id overlays each
 * of the two large gaps with fields of its own, in a union with one of the structs below.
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
	CM_ID_LEAST_QPN_AT = CM_ID_AFTER_U32(IB_CORE_CM_ID_STATE_OFFSET) + CM_ID_SECOND_GAP,
	CM_ID_LEAST_RES_AT = CM_ID_AFTER_U32(IB_CORE_CM_ID_QPN_OFFSET),
	CM_ID_LAYOUT_KNOWN = IB_CORE_CM_ID_STATE_OFFSET - CM_ID_LEAST_STATE_AT >= 0 &&
			     IB_CORE_CM_ID_QPN_OFFSET - CM_ID_LEAST_QPN_AT >= 0 &&
			     IB_CORE_CM_ID_RES_OFFSET - CM_ID_LEAST_RES_AT >= 0,

	/* If ib_core's layout is unknown, any will do: ids are then not listed. */
	CM_ID_STATE_AT = CM_ID_LAYOUT_KNOWN ? IB_CORE_CM_ID_STATE_OFFSET : CM_ID_LEAST_STATE_AT,
	CM_ID_QPN_AT = CM_ID_LAYOUT_KNOWN ? IB_CORE_CM_ID_QPN_OFFSET :
					    CM_ID_AFTER_U32(CM_ID_STATE_AT) + CM_ID_SECOND_GAP,
	CM_ID_RES_AT = CM_ID_LAYOUT_KNOWN ? IB_CORE_CM_ID_RES_OFFSET :
					    CM_ID_AFTER_U32(CM_ID_QPN_AT),
};

/* From the start of the id up to the state that ib_core reads. */
struct cm_listed_state {
	u8 gap[CM_ID_STATE_AT];
	u32 value;
};

/* From there up to the id's restrack entry, with the QP number that ib_core reads. */
struct cm_listed_qp_num {
	u8 gap[CM_ID_QPN_AT - CM_ID_AFTER_U32(CM_ID_STATE_AT)];
	u32 value;
	u8 pad[CM_ID_RES_AT - CM_ID_QPN_AT - sizeof(u32)];
};

/* @first and @second are the last of the id's own fields in each gap. */
#define CM_ID_ASSERT_LAYOUT(type, first, second)					\
	static_assert(offsetofend(type, first) <= CM_ID_LEAST_STATE_AT &&		\
		      offsetofend(type, second) <=					\
		      CM_ID_AFTER_U32(CM_ID_STATE_AT) + CM_ID_SECOND_GAP &&		\
		      offsetof(type, listed_state.value) == CM_ID_STATE_AT &&		\
		      offsetof(type, qp_num.value) == CM_ID_QPN_AT &&			\
		      offsetof(type, res) == CM_ID_RES_AT)

/* The offsets are 0 if the kernel has no BTF. */
static_assert(CM_ID_LAYOUT_KNOWN || !IB_CORE_CM_ID_RES_OFFSET,
	      "the fields that ib_core reads of an id leave no room for ours");

#ifdef IB_CORE_BUILD_ID
/* May ids be shown to the ib_core that is loaded? If not, this logs why. */
bool cm_listing_is_safe(void);
#else
static inline bool cm_listing_is_safe(void)
{
	return true;
}
#endif

#endif /* CM_COMPAT_LISTING_H */
