// SPDX-License-Identifier: GPL-2.0
/* Fault injection for sends that fail in the adapter, so that the sender gets an error. */

#include "send_fault.h"

void hcasim_send_fault_set(struct hcasim_send_fault *fault, enum hcasim_send_failure failure,
			   int skip, int count)
{
	spin_lock_irq(&fault->lock);
	fault->failure = failure;
	fault->skip = skip;
	fault->count = count;
	fault->hits = 0;
	spin_unlock_irq(&fault->lock);
}

/* Returns how the work request that is being posted must fail, if at all. */
enum hcasim_send_failure hcasim_send_fault_next(struct hcasim_send_fault *fault)
{
	enum hcasim_send_failure failure = HCASIM_SEND_WORKS;
	unsigned long flags;

	spin_lock_irqsave(&fault->lock, flags);
	if (fault->skip) {
		fault->skip--;
	} else if (fault->hits < fault->count) {
		fault->hits++;
		failure = fault->failure;
	}
	spin_unlock_irqrestore(&fault->lock, flags);
	return failure;
}

int hcasim_send_fault_hits(struct hcasim_send_fault *fault)
{
	int hits;

	spin_lock_irq(&fault->lock);
	hits = fault->hits;
	spin_unlock_irq(&fault->lock);
	return hits;
}
