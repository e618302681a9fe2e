/* SPDX-License-Identifier: GPL-2.0 */
/* XRC QPs on hcasim, whose provider library has no XRC: they are asked of the kernel directly. */
#ifndef XRC_H
#define XRC_H

#include <infiniband/verbs.h>

/*
 * @type is IBV_QPT_XRC_SEND or IBV_QPT_XRC_RECV. The QP serves ibv_modify_qp()
 * and ibv_query_qp(), and goes away with its process.
 */
struct ibv_qp *xrc_qp_new(struct ibv_context *context, enum ibv_qp_type type);

#endif
