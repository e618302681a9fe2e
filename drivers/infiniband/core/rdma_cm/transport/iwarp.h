/* SPDX-License-Identifier: GPL-2.0 */
/* What the iWARP transport shares with socket handoff. */
#ifndef RDMA_CM_IWARP_H
#define RDMA_CM_IWARP_H

#include <rdma/iw_cm.h>

#include "transport.h"

struct iw_cm_id *rcm_iwarp_create_lower(struct rcm_id *id, iw_cm_handler handler);

/* The handlers of a connection and of a listener. */
int rcm_iwarp_event(struct iw_cm_id *lower, struct iw_cm_event *iw_event);
int rcm_iwarp_listen_event(struct iw_cm_id *lower, struct iw_cm_event *iw_event);

#endif /* RDMA_CM_IWARP_H */
