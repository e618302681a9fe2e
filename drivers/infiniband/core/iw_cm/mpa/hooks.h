/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that iw_cm's core may use of socket handoff. The core calls these functions only for an id
 * for which iwcm_has_handoff() is true. The first three take the place of the driver's iw_connect,
 * iw_accept and iw_reject.
 */
#ifndef IW_CM_MPA_HOOKS_H
#define IW_CM_MPA_HOOKS_H

#include <linux/types.h>

struct iw_cm_conn_param;
struct iwcm_id;

int iwcm_handoff_connect(struct iwcm_id *id, const struct iw_cm_conn_param *param);
int iwcm_handoff_accept(struct iwcm_id *id, const struct iw_cm_conn_param *param);
int iwcm_handoff_reject(struct iwcm_id *id, const void *data, u8 len);
void iwcm_handoff_abort(struct iwcm_id *id);
void iwcm_handoff_destroy_all(struct iwcm_id *id);

#endif /* IW_CM_MPA_HOOKS_H */
