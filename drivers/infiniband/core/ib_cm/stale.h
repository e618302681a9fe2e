/* SPDX-License-Identifier: GPL-2.0 */
/* Detection of stale connections. */
#ifndef IB_CM_STALE_H
#define IB_CM_STALE_H

#include "rx.h"

enum cm_reason ibcm_check_stale(struct ibcm_id *id, const struct ibcm_rx *rx, u64 ca_guid, u32 qpn);

#endif /* IB_CM_STALE_H */
