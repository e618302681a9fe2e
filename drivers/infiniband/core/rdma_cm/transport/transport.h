/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RDMA_CM_TRANSPORT_H
#define RDMA_CM_TRANSPORT_H

#include <rdma/ib_cm.h>

#include "../id.h"

/*
 * What differs between the ways to connect. @conn is the id of the layer below;
 * listen and connect return a new one, or an error pointer.
 */
struct rcm_transport {
	void *(*listen)(struct rcm_id *id);
	void *(*connect)(struct rcm_id *id, const struct rdma_conn_param *param,
			 const struct rdma_ucm_ece *ece);
	int (*accept)(struct rcm_id *id, void *conn, const struct rdma_conn_param *param,
		      const struct rdma_ucm_ece *ece);
	int (*reject)(struct rcm_id *id, void *conn, const void *data, u8 len, u8 reason);
	int (*disconnect)(struct rcm_id *id, void *conn);
	/* Half of a connect's time is over. NULL if the transport has no use for that. */
	void (*retransmit_now)(void *conn);
	/* Of a connect. False if its answer has come. */
	bool (*abort_connect)(void *conn);
	/* Here @conn is NULL until a connection has been started. */
	int (*qp_attr)(struct rcm_id *id, void *conn, struct ib_qp_attr *attr, int *mask);
	void (*release)(void *conn);
};

extern const struct rcm_transport rcm_ib_transport;
extern const struct rcm_transport rcm_sidr_transport;
extern const struct rcm_transport rcm_iwarp_transport;

/* An id that the layer below could not make had no tag to tell of that by. */
static inline void *rcm_lower_create_failed(struct rcm_id *id, void *error)
{
	enum cm_reason reason = CM_REASON_DEVICE_REMOVED;

	if (PTR_ERR(error) == -ENOMEM)
		reason = CM_REASON_NO_MEMORY;
	else if (PTR_ERR(error) != -ENODEV)
		reason = CM_REASON_SERVICE_IN_USE;
	rcm_record_failure(id, reason, PTR_ERR(error), NULL);
	return error;
}

/* The timers and retries of InfiniBand and RoCE: 16 sends, 4 s apart. */
#define RCM_RESPONSE_TIMEOUT	20
#define RCM_MAX_CM_RETRIES	15

/* ib.c, also for SIDR */
void *rcm_ib_listen(struct rcm_id *id);
struct ib_cm_id *rcm_ib_create_lower(struct rcm_id *id);
void *rcm_ib_lower_or_error(struct ib_cm_id *lower, int status);
void rcm_ib_own_lower(struct rcm_id *id, struct ib_cm_id *lower);
int rcm_ib_request_data(struct rcm_id *id, const struct rdma_conn_param *param, u8 *data,
			size_t size);
void rcm_ib_set_req_route(struct rcm_id *id, struct ib_cm_req_param *req, u8 *data);
int rcm_ib_port_attr(struct rcm_id *id, struct ib_qp_attr *attr, int *mask);
int rcm_ib_disconnect(struct rcm_id *id, void *conn);
bool rcm_ib_abort_connect(void *conn);
void rcm_ib_release(void *conn);

/* sidr.c */
enum rcm_input rcm_sidr_rep_received(struct rcm_id *id, const struct ib_cm_event *ib_event,
				     struct rdma_cm_event *event);
int rcm_get_broadcast_group(struct rcm_id *id, struct ib_sa_mcmember_rec *record);
int rcm_set_qkey(struct rcm_id *id, u32 wanted);

/* ib_request.c */
int rcm_ib_listen_event(struct ib_cm_id *lower, const struct ib_cm_event *ib_event);
int rcm_ib_prompt_listen_event(struct ib_cm_id *lower, const struct ib_cm_event *ib_event);

#endif /* RDMA_CM_TRANSPORT_H */
