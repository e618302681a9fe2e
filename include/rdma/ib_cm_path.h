/* SPDX-License-Identifier: GPL-2.0 */
/* What ib_cm can do with paths, beyond <rdma/ib_cm.h>. */
#ifndef RDMA_IB_CM_PATH_H
#define RDMA_IB_CM_PATH_H

#include <rdma/ib_cm.h>

int ib_send_cm_lap(struct ib_cm_id *cm_id, struct sa_path_rec *alternate_path,
		   const void *private_data, u8 private_data_len);
int ib_send_cm_apr(struct ib_cm_id *cm_id, enum ib_cm_apr_status status, const void *info,
		   u8 info_len, const void *private_data, u8 private_data_len);

#endif /* RDMA_IB_CM_PATH_H */
