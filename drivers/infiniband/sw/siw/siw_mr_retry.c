// SPDX-License-Identifier: GPL-2.0
/*
 * A version of siw_mr_add_mem() that does not fail for lack of memory.
 *
 * If that function fails, siw_alloc_mr() leaks its page list, and siw_reg_user_mr() leaks the pages
 * that it has pinned. Freeing them here would be a double free under a siw in which that is fixed.
 * But only two small allocations can fail, so we retry until they succeed.
 */
#include <linux/sched/mm.h>

#include "siw_guard.h"

/* The limit on MRs is far below the number of STags, so -ENOMEM never means that those ran out. */
int siw_mr_add_mem_nofail(struct siw_mr *mr, struct ib_pd *pd, void *mem_obj, u64 start, u64 len,
			  int rights)
{
	for (;;) {
		int ret = siw_mr_add_mem(mr, pd, mem_obj, start, len, rights);

		if (ret != -ENOMEM)
			return ret;
		memalloc_retry_wait(GFP_KERNEL);
	}
}
