/* SPDX-License-Identifier: GPL-2.0 */
/* Automatic path migration: alternate paths, and the LAP and APR that change them. */
#ifndef IB_CM_APM_H
#define IB_CM_APM_H

#include "rx.h"

bool ibcm_apm_paths_compatible(const struct sa_path_rec *primary,
			       const struct sa_path_rec *alternate);

/* These may sleep. */
enum cm_reason ibcm_apm_parse_path(struct ibcm_rx *rx, const struct ibcm_wire_path *wire);
enum cm_reason ibcm_apm_parse_lap(struct ibcm_id *id, struct ibcm_rx *rx);

/* These need the id's lock. */
void ibcm_apm_finish_lap(struct ibcm_id *id, enum ib_cm_apr_status status);
int ibcm_apm_migrate(struct ibcm_id *id);

#endif /* IB_CM_APM_H */
