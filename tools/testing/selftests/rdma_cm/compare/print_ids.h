/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Prints what librdmacm reports, as " key=value" words. Values that differ from run to run are
 * replaced by names, so that two stacks that behave alike print the same.
 */
#ifndef PRINT_IDS_H
#define PRINT_IDS_H

#include "conn.h"

/* Call this first. It forgets the QP numbers and PSNs that have been shown. */
void show_reset(bool on_iwarp);

void show_addr(const char *key, union addr addr);
/* The id's device, addresses and path. */
void show_route(struct rdma_cm_id *id);
void show_qp(struct rdma_cm_id *id);
void show_qp_attr(struct rdma_cm_id *id, const struct ibv_qp_attr *attr);
/* The event's private data and parameters. */
void show_param(const struct rdma_cm_event *event);

#endif
