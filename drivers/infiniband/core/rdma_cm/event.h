/* SPDX-License-Identifier: GPL-2.0 */
/* Delivering events to the consumer's handler; see event.c. */
#ifndef RDMA_CM_EVENT_H
#define RDMA_CM_EVENT_H

#include "id.h"

/*
 * What an id's work item can be asked to do. Each is one bit in the id, so queueing it needs
 * no memory. If several are pending, they are done in this order.
 */
enum rcm_work {
	RCM_WORK_ADDR_DONE,
	RCM_WORK_SERVICE_DONE,
	RCM_WORK_ROUTE_DONE,
	RCM_WORK_PATH_RECHECK,
	RCM_WORK_RESOLVER_ID_DONE,
	RCM_WORK_TIMEOUT,
	RCM_WORK_DISCONNECTING,
	RCM_WORK_KEEPALIVE,
	RCM_WORK_KILL,
	RCM_WORK_OWN_MAC,
	RCM_WORK_PEER_MAC,
};

extern struct workqueue_struct *rcm_wq;

bool rcm_begin_event(struct rcm_id *id);
bool rcm_begin_prompt_event(struct rcm_id *id);
int rcm_call_handler(struct rcm_id *id, struct rcm_cell cell, struct rdma_cm_event *event);
int rcm_deliver_event(struct rcm_id *id, enum rcm_input input, struct rdma_cm_event *event);
void rcm_end_event(struct rcm_id *id, int handler_ret);
int rcm_end_lower_event(struct rcm_id *id, int handler_ret);
void rcm_begin_first_event(struct rcm_id *child);
void rcm_queue_work_locked(struct rcm_id *id, enum rcm_work work);
void rcm_queue_work(struct rcm_id *id, enum rcm_work work);
void rcm_end_call(struct rcm_id *id, bool done, enum rcm_work work);
void rcm_event_work(struct work_struct *work);

#endif /* RDMA_CM_EVENT_H */
