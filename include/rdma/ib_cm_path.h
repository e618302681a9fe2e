/* SPDX-License-Identifier: GPL-2.0 */
/* What ib_cm can do with paths, beyond <rdma/ib_cm.h>. */
#ifndef RDMA_IB_CM_PATH_H
#define RDMA_IB_CM_PATH_H

#include <rdma/ib_cm.h>

/* Messages that go elsewhere than the data */
int ib_send_cm_req_via(struct ib_cm_id *cm_id, struct ib_cm_req_param *param,
		       struct sa_path_rec *cm_path, const struct ib_gid_attr *cm_sgid_attr);
void ib_cm_listen_for_others(struct ib_cm_id *cm_id);
bool ib_cm_is_for_other(struct ib_cm_id *cm_id);
int ib_send_cm_rep_for(struct ib_cm_id *cm_id, struct ib_cm_rep_param *param, __be64 ca_guid);

/* A path that has turned out to be wrong */
bool ib_cm_withdraw_req(struct ib_cm_id *cm_id);

/* Alternate paths */
int ib_send_cm_lap(struct ib_cm_id *cm_id, struct sa_path_rec *alternate_path,
		   const void *private_data, u8 private_data_len);
int ib_send_cm_apr(struct ib_cm_id *cm_id, enum ib_cm_apr_status status, const void *info,
		   u8 info_len, const void *private_data, u8 private_data_len);

#endif /* RDMA_IB_CM_PATH_H */
