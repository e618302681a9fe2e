/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CM_COMMON_CENSUS_H
#define CM_COMMON_CENSUS_H

#include <linux/atomic.h>
#include <linux/sched.h>
#include <linux/wait_bit.h>

/*
 * A census counts objects that removal or unloading has to outwait. The
 * counter may be freed as soon as it reaches zero: the wake-up uses only its
 * address.
 */

static inline void cm_census_leave(atomic_t *census)
{
	if (atomic_dec_and_test(census))
		wake_up_var(census);
}

static inline void cm_census_wait_empty(atomic_t *census)
{
	wait_var_event(census, !atomic_read_acquire(census));
}

#endif /* CM_COMMON_CENSUS_H */
