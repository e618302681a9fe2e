/* SPDX-License-Identifier: GPL-2.0 */
/* What rdma_cm exports for rdma_ucm and SDP alone. The comments are at each definition. */
#ifndef CM_COMMON_RDMA_CM_EXPORTS_H
#define CM_COMMON_RDMA_CM_EXPORTS_H

#include <cm_common/reason.h>
#include <rdma/rdma_cm.h>

/* A listener's backlog and its unread requests. rdma_cm reads both without a lock. */
struct rdma_backlog {
	u32 limit;
	u32 waiting;
};

void rdma_admit_user_ids(struct ib_device *device);
void rdma_evict_user_ids(struct ib_device *device);
void rdma_charge_id(struct rdma_cm_id *id);
void rdma_set_id_user(struct rdma_cm_id *id, kuid_t uid);
void rdma_set_id_optional(struct rdma_cm_id *id);
void rdma_leave_multicast_context(struct rdma_cm_id *id, void *context);

void rdma_share_backlog(struct rdma_cm_id *id, const struct rdma_backlog *backlog);
void rdma_note_failure(struct rdma_cm_id *id, enum cm_reason reason, int status);
void rdma_note_socket_failure(const struct sock *sk, const struct sockaddr *target,
			      enum rdma_ucm_port_space ps, bool accepted, enum cm_reason reason,
			      int status);
void rdma_note_task_failure(enum cm_reason reason, int status);
void rdma_note_request_held(struct rdma_cm_id *child);
void rdma_count_failure(struct net *net, enum cm_reason reason);

#endif /* CM_COMMON_RDMA_CM_EXPORTS_H */
