/* SPDX-License-Identifier: GPL-2.0 */
/* Delivery of events to the consumer. These functions take the id's lock themselves. */
#ifndef IB_CM_EVENT_H
#define IB_CM_EVENT_H

#include <linux/workqueue.h>

struct ibcm_id;

void ibcm_event_work(struct work_struct *work);
bool ibcm_prompt_begin(struct ibcm_id *id);
void ibcm_prompt_end(struct ibcm_id *id);

#endif /* IB_CM_EVENT_H */
