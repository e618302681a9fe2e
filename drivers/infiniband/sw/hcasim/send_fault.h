/* SPDX-License-Identifier: GPL-2.0 */
/* Fault injection for posting sends. */
#ifndef HCASIM_SEND_FAULT_H
#define HCASIM_SEND_FAULT_H

#include <linux/spinlock.h>

enum hcasim_send_failure {
	HCASIM_SEND_WORKS,
	HCASIM_SEND_NO_ROOM,
	HCASIM_SEND_REFUSED,
	HCASIM_SEND_COMPLETION_ERROR,
};

/* Which of an HCA's next sends fail. Posting must not sleep, so a spinlock guards it. */
struct hcasim_send_fault {
	spinlock_t lock; /* innermost, and taken with interrupts off */
	enum hcasim_send_failure failure;
	int skip;
	int count;
	int hits;
};

void hcasim_send_fault_set(struct hcasim_send_fault *fault, enum hcasim_send_failure failure,
			   int skip, int count);
enum hcasim_send_failure hcasim_send_fault_next(struct hcasim_send_fault *fault);
int hcasim_send_fault_hits(struct hcasim_send_fault *fault);

#endif /* HCASIM_SEND_FAULT_H */
