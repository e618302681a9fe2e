/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the two transports over ib_cm share, with each other and with the features that send a
 * REQ again or need a Q_Key.
 */
#ifndef RDMA_CM_IB_H
#define RDMA_CM_IB_H

#include <rdma/ib_cm.h>

#include "transport.h"

/* A request is sent 16 times, 4.096 us * 2^20 (about 4 s) apart. */
#define RCM_RESPONSE_TIMEOUT	20
#define RCM_MAX_CM_RETRIES	15

/* ib.c */
void *rcm_ib_listen(struct rcm_id *id);
struct ib_cm_id *rcm_ib_create_lower(struct rcm_id *id);
void *rcm_ib_lower_or_error(struct ib_cm_id *lower, int status);
void rcm_ib_own_lower(struct rcm_id *id, struct ib_cm_id *lower);
int rcm_ib_request_data(struct rcm_id *id, const struct rdma_conn_param *param, u8 *data,
			size_t size);
void rcm_ib_set_req_route(struct rcm_id *id, struct ib_cm_req_param *req, u8 *data);
int rcm_ib_send_req(struct rcm_id *id, struct ib_cm_id *lower, struct ib_cm_req_param *req);
int rcm_ib_port_attr(struct rcm_id *id, struct ib_qp_attr *attr, int *mask);
int rcm_ib_disconnect(struct rcm_id *id, void *conn);
int rcm_ib_notify(void *conn, enum ib_event_type event);
bool rcm_ib_abort_connect(void *conn);
u8 rcm_ib_get_retransmits(void *conn, bool *acknowledged);
void rcm_ib_release(void *conn);

/* ib_negotiate.c; none of these waits for anything but a driver */
void rcm_ib_adopt_tos(struct rcm_id *id, struct ib_cm_id *lower, const struct ib_gid_attr *gid,
		      u8 tos);
bool rcm_ib_fit_mtu(struct rcm_id *child, struct ib_cm_id *lower, const struct ib_gid_attr *gid);
void rcm_ib_apply_terms(struct rcm_id *id, struct ib_cm_id *lower,
			const struct ib_cm_rep_event_param *rep);

/* ib_req.c */
int rcm_ib_listen_event(struct ib_cm_id *lower, const struct ib_cm_event *ib_event);
int rcm_ib_prompt_listen_event(struct ib_cm_id *lower, const struct ib_cm_event *ib_event);

/* sidr.c */
enum rcm_input rcm_sidr_rep_received(struct rcm_id *id, const struct ib_cm_event *ib_event,
				     struct rdma_cm_event *event);
int rcm_get_broadcast_group(struct rcm_id *id, struct ib_sa_mcmember_rec *record);
int rcm_set_qkey(struct rcm_id *id, u32 wanted);

#endif /* RDMA_CM_IB_H */
