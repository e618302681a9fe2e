/* SPDX-License-Identifier: GPL-2.0 */
/* The memory cgroup that the calling script has made; see lib/sh/cgroup.sh. */
#ifndef CGROUP_H
#define CGROUP_H

/* Moves this process into it. */
void cgroup_enter(void);
/* The slab objects that it is charged for, in bytes. */
long cgroup_kernel_memory(void);
/* Leaves it, and waits until that has grown from @before by at least @due. */
void cgroup_expect_charge(long before, long due);

#endif
