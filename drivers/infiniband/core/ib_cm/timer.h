/* SPDX-License-Identifier: GPL-2.0 */
/* An id's timer. The comment at the top of timer.c explains all of ib_cm's timers. */
#ifndef IB_CM_TIMER_H
#define IB_CM_TIMER_H

struct ibcm_id;

void ibcm_timer_init(struct ibcm_id *id);

/* These need the id's lock. @expires is in jiffies. */
void ibcm_timer_set(struct ibcm_id *id, unsigned long expires);
void ibcm_timer_stop(struct ibcm_id *id);
unsigned long ibcm_timer_lateness(const struct ibcm_id *id);

#endif /* IB_CM_TIMER_H */
