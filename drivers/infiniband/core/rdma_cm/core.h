/* SPDX-License-Identifier: GPL-2.0 */
/* The functions of this folder's files that have no header of their own. */
#ifndef RDMA_CM_CORE_H
#define RDMA_CM_CORE_H

#include "device.h"
#include "event.h"

/* bind.c */
int rcm_bind(struct rcm_id *id, union rcm_address *src, const union rcm_address *dst);

/* listen.c */
extern struct mutex rcm_wildcards_lock;

void rcm_wildcards_add_device(struct rcm_device *dev);
void rcm_wildcards_follow_netdevs(void);
void rcm_wildcards_take_device(struct rcm_device *dev, struct list_head *taken);
void rcm_wildcards_destroy(struct list_head *taken);
void rcm_wildcard_stop(struct rcm_id *listener);
int rcm_offer_child(struct rcm_id *child, struct rcm_source *source, void *conn,
		    struct rdma_cm_event *event);

/* options.c */
struct rcm_options rcm_options(struct rcm_id *id);

/* qp.c */
int rcm_qp_advance(struct rcm_id *id, void *conn, enum ib_qp_state last,
		   const struct rdma_conn_param *depths);
int rcm_qp_to_error(struct rcm_id *id);

/* timeout.c; all but the last need handler_lock */
int rcm_timeout_prepare(struct rcm_id *id);
void rcm_timeout_start(struct rcm_id *id, int timeout_ms);
void rcm_timeout_stop(struct rcm_id *id);
int rcm_timeout_expired(struct rcm_id *id);
void rcm_timeout_free(struct rcm_id *id);

/* configfs.c */
#if IS_ENABLED(CONFIG_INFINIBAND_ADDR_TRANS_CONFIGFS)
int rcm_configfs_init(void);
void rcm_configfs_exit(void);
#else
static inline int rcm_configfs_init(void) { return 0; }
static inline void rcm_configfs_exit(void) { }
#endif

#endif /* RDMA_CM_CORE_H */
