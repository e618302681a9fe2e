/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The functions of iw_cm's core. The features in mpa/ and portmap/ may call any of them. The
 * core calls a feature only through that folder's hooks.h.
 */
#ifndef IW_CM_CORE_H
#define IW_CM_CORE_H

#include "id.h"
#include "trace.h"

/* main.c */
extern struct workqueue_struct *iwcm_wq;
extern int iwcm_default_backlog;

/* report.c */
void iwcm_report_failure(const struct iwcm_id *id, enum cm_reason reason, int status);
void iwcm_report_message(const struct iwcm_id *id, enum iwcm_input input,
			 const struct iwcm_cell *cell);

/* Report a failure with its reason, and return @status. @id may be NULL. */
static inline int iwcm_fail(const struct iwcm_id *id, enum cm_reason reason, int status)
{
	iwcm_report_failure(id, reason, status);
	return status;
}

/* id.c */
int iwcm_id_cache_init(void);
void iwcm_id_cache_exit(void);
struct iwcm_id *iwcm_id_create(struct ib_device *device, gfp_t gfp);
void iwcm_id_put(struct iwcm_id *id);
const struct iwcm_cell *iwcm_step(struct iwcm_id *id, enum iwcm_input input);
int iwcm_close(struct iwcm_id *id, enum iwcm_input input, enum ib_qp_state qp_state);
void iwcm_release_qp(struct iwcm_id *id);
void iwcm_queue_release(struct iwcm_id *id);
void iwcm_unmap(struct iwcm_id *id);
void iwcm_id_destroy_closed(struct iwcm_id *id);

/* event.c */
int iwcm_driver_event(struct iw_cm_id *pub, struct iw_cm_event *event);
struct iwcm_id *iwcm_queue_handoff_request(struct iwcm_id *listener, struct iw_cm_event *event,
					   struct hlist_node *handoff);
bool iwcm_queue_socket_lost(struct iwcm_id *listener, struct iw_cm_event *event,
			    struct hlist_node *handoff);
void iwcm_event_work(struct work_struct *work);
void iwcm_pause_events(struct iwcm_id *id);
void iwcm_resume_events(struct iwcm_id *id, bool may_sleep);
void iwcm_discard_events(struct iwcm_id *id);

/* keepalive.c */
int iwcm_keepalive_error(struct iwcm_id *id);
void iwcm_keepalive_free(struct iwcm_id *id);

/* same_host.c */
void iwcm_same_host_init(void);
void iwcm_same_host_connecting(struct iwcm_id *id);
struct iwcm_id *iwcm_same_host_accepting(struct iwcm_id *child);
void iwcm_same_host_accept_done(struct iwcm_id *connecting);
void iwcm_same_host_connect_done(struct iwcm_id *id, bool may_sleep);

#endif /* IW_CM_CORE_H */
