/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A count of objects that device removal or module unload has to wait for.
 * Increment it with atomic_inc(). The waiter may free the counter as soon as it
 * reaches zero: the wake-up uses only its address.
 */
#ifndef CM_COMMON_PENDING_COUNT_H
#define CM_COMMON_PENDING_COUNT_H

#include <linux/atomic.h>
#include <linux/sched.h>
#include <linux/wait_bit.h>

static inline void cm_pending_count_dec(atomic_t *count)
{
	if (atomic_dec_and_test(count))
		wake_up_var(count);
}

/* Wait until @count is zero. */
static inline void cm_pending_count_wait(atomic_t *count)
{
	wait_var_event(count, !atomic_read_acquire(count));
}

#endif /* CM_COMMON_PENDING_COUNT_H */
