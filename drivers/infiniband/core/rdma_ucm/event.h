/* SPDX-License-Identifier: GPL-2.0 */
/* The queues of events that userspace has not read yet. */
#ifndef RDMA_UCM_EVENT_H
#define RDMA_UCM_EVENT_H

#include "id.h"

struct ucm_group;

int ucm_events_init(void);
void ucm_events_exit(void);
int ucm_check_user_event_limit(struct ucm_id *id);
int ucm_check_event_limits(struct ucm_id *id);
int ucm_event_handler(struct rdma_cm_id *cm_id, struct rdma_cm_event *cm_event);
void ucm_events_discard(struct ucm_id *id, struct ucm_group *only);
void ucm_events_move(struct ucm_id *id, struct ucm_file *from);

#endif /* RDMA_UCM_EVENT_H */
