/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RDMA_CM_MONITOR_H
#define RDMA_CM_MONITOR_H

#include "journal.h"

struct rcm_message {
	const char *kind;
	bool sent;
	bool repeat;
};

void rcm_monitor_init(struct rcm_namespace *ns);
void rcm_monitor_stop(struct rcm_namespace *ns);

/* These work in any context. An id must be fit for rcm_get_id_info(). */
bool rcm_is_monitored(struct rcm_namespace *ns);
void rcm_monitor_state(struct rcm_id *id);
void rcm_monitor_request(struct rcm_id *child);
void rcm_monitor_message(struct rcm_namespace *ns, u32 serial, struct rcm_id *id,
			 const struct rcm_message *message);
void rcm_monitor_failure(struct rcm_namespace *ns, const struct rcm_failure *failure,
			 const struct rcm_id_info *id_info);

#endif /* RDMA_CM_MONITOR_H */
