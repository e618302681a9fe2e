/* SPDX-License-Identifier: GPL-2.0 */
/* Applying the state table to an id. All of these need the id's lock. */
#ifndef IB_CM_STEP_H
#define IB_CM_STEP_H

#include "state.h"

struct ibcm_id;

int ibcm_step(struct ibcm_id *id, enum ibcm_input input, struct ibcm_msg *msg);
int ibcm_step_and_save_mad(struct ibcm_id *id, enum ibcm_input input, struct ibcm_msg *msg);
void ibcm_start_timewait(struct ibcm_id *id);

#endif /* IB_CM_STEP_H */
