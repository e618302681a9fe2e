/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CM_COMMON_TICKET_H
#define CM_COMMON_TICKET_H

#include <linux/xarray.h>

/*
 * ib_core calls back twice for an SA query whose answer crosses a repeat that
 * is then cancelled or fails. So the callback's context is not a pointer but a
 * ticket, which is good once.
 */

struct cm_tickets {
	struct xarray booth;
	u32 next;	/* under the lock of @booth */
};

#define CM_TICKETS_INIT(name) { .booth = XARRAY_INIT((name).booth, XA_FLAGS_ALLOC1) }

/* NULL if there is no memory. */
static inline void *cm_ticket_issue(struct cm_tickets *tickets, void *object)
{
	u32 number;

	if (xa_alloc_cyclic(&tickets->booth, &number, object, xa_limit_31b, &tickets->next,
			    GFP_KERNEL) < 0)
		return NULL;
	return xa_mk_value(number);
}

/* The object, or NULL if the ticket has been used. */
static inline void *cm_ticket_redeem(struct cm_tickets *tickets, void *ticket)
{
	return xa_erase(&tickets->booth, xa_to_value(ticket));
}

#endif /* CM_COMMON_TICKET_H */
