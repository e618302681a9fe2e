/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RDMA_IB_CM_PROMPT_H
#define RDMA_IB_CM_PROMPT_H

#include <rdma/ib_cm.h>

void ib_cm_set_prompt_handler(struct ib_cm_id *cm_id, ib_cm_handler handler);

#endif /* RDMA_IB_CM_PROMPT_H */
