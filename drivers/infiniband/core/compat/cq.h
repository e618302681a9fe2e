/* SPDX-License-Identifier: GPL-2.0 */
/* What differs between kernel versions when a completion queue is freed. */
#ifndef CM_COMPAT_CQ_H
#define CM_COMPAT_CQ_H

#include <cm_common/quirks.h>
#include <linux/cpu.h>
#include <linux/interrupt.h>

/*
 * Call this between destroying a QP and its CQs. Old rxe notifies from a tasklet inside the
 * CQ, and frees the CQ even if the tasklet is still queued.
 */
#ifdef CM_RXE_CQ_TASKLET
static inline void cm_empty_tasklet(struct tasklet_struct *tasklet)
{
}

/* A CPU runs its tasklets in order. */
static inline long cm_pass_tasklets(void *unused)
{
	struct tasklet_struct last;

	tasklet_setup(&last, cm_empty_tasklet);
	tasklet_schedule(&last);
	tasklet_kill(&last);
	return 0;
}

static inline void cm_await_notifications(struct ib_device *device)
{
	int cpu;

	if (!cm_has_quirk(device, CM_QUIRK_CQ_NOTIFY_TASKLET))
		return;
	cpus_read_lock();
	for_each_online_cpu(cpu)
		work_on_cpu(cpu, cm_pass_tasklets, NULL);
	cpus_read_unlock();
}
#else
static inline void cm_await_notifications(struct ib_device *device)
{
}
#endif

#endif /* CM_COMPAT_CQ_H */
